//! Types and parsers for what we read. They say what a file holds; the rules say what is wrong with that.

pub mod bagit;
pub mod branch;
pub mod bundle;
pub mod checksums;
pub mod elizaos;
pub mod orcy;
pub mod outline;
pub mod policy;
pub mod riptide;
pub mod shell;
pub mod trailers;
