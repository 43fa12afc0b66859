//! A file for each way of signing.

pub mod minisign;
pub mod pem;
pub mod ssh;
