//! A read-only, offline verifier of release evidence.
//!
//! A [`Verifier`] holds the caller's options. It reads a target and gives a [`Report`], whose
//! [`Finding`]s say what is wrong. A bad or absent target is a report that fails, not an error.
//! Everything in a report is sanitized: it holds no secret, home path or control character.
//!
//! ```
//! use std::time::SystemTime;
//! use evidence_bundle::Verifier;
//!
//! let verifier = Verifier::new(SystemTime::now()).expect_version("0.5.0");
//! let report = verifier.verify("tests/fixtures/evidence-bundles/invalid-hash");
//!
//! assert!(!report.ok());
//! assert_eq!(report.codes(), ["hash-mismatch"]);
//! for finding in report.findings() {
//!     println!("{}: {}", finding.code(), finding.message());
//! }
//! ```

mod api;
mod cli;
mod commands;
mod facts;
mod formats;
mod json;
mod kinds;
mod model;
mod pipeline;
mod policy;
mod read;
mod render;
mod secrets;
mod source;
mod trust;
mod util;

pub use api::{Finding, Report, Verifier};

/// The entry points of this package's binaries. They are no part of the library's API.
#[doc(hidden)]
pub mod programs {
    pub use crate::cli::{archive_report, evidence, verify_evidence_bundle};
}
