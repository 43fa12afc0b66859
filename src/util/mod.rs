//! Small tools that know nothing of bundles.

pub mod decoder;
pub mod digest;
pub mod held;
pub mod limits;
pub mod memory;
pub mod parallel;
pub mod pattern;
pub mod pattern_index;
pub mod progress;
pub mod text;
pub mod time;
