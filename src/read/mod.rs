//! Reads each file for the hasher, the secret scan and the parser.

pub mod buffer;
pub mod changes;
pub mod content;
pub mod control;
pub mod files;
pub mod hashing;
pub mod paths;
pub mod scan;
pub mod unicode_names;
