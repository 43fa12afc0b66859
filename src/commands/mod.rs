//! What the commands do beyond verifying one target. Whatever they verify goes through the pipeline.

pub mod archive_report;
pub mod artifact;
pub mod batch;
pub mod check;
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
use crate::model::{Finding, Outcome, Rejection};

fn refused(findings: impl IntoIterator<Item = Finding>) -> Rejection {
    Outcome::of(findings.into_iter().collect()).into()
}
