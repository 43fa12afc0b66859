//! What holds for the certification of an elizaOS bundle.

pub mod certification;
pub mod rollup;
