//! The commands that print something other than a verdict, and batches. Whatever they verify goes through a `Run`.

pub mod archive_report;
pub mod batch;
pub mod diff;
pub mod draft;
pub mod facts;
pub mod fixtures;
#[cfg(feature = "git")]
pub mod links;
pub mod merge;
pub mod pack;
pub mod payload;
#[cfg(feature = "git")]
pub mod publish;
pub mod retention;
mod scanned;
pub mod verified_files;

pub use self::scanned::ScannedBytes;
