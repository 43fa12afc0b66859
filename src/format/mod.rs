//! Types and parsers for what we read. They say what a file holds; the rules say what is wrong with that.

pub mod bundle;
pub mod outline;
pub mod policy;
