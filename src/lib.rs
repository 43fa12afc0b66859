//! A read-only, offline verifier of release evidence.
//!
//! A [`Verifier`] holds the caller's options, such as a policy and whom to [`Trust`]. It can
//! [`verify`](Verifier::verify) a bundle, [`check`](Verifier::check) the reports of a CI job, and
//! [verify a download](Verifier::verify_download). The [`Evidence`] may lie on disk, in a git commit or in memory.
//!
//! Each gives a [`Report`], whose [`Finding`]s say what is wrong. Evidence that is bad or absent is a report that
//! fails, and not an [`Error`]. Everything in a report is sanitized: it holds no secret, home path or control character.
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
//!
//! # Features
//!
//! All four are on by default. Without one, whatever needs it is refused by the feature's name, and never passed.
//!
//! | feature | what it adds |
//! |---|---|
//! | `cli` | The three programs. It needs `git`. |
//! | `git` | Evidence in a commit, and looking a commit up in a repository. |
//! | `openpgp` | OpenPGP keys and signatures. |
//! | `sigstore` | Sigstore bundles and identities. |

// Code that only a feature uses is left to the linker, rather than marked item by item.
#![cfg_attr(not(all(feature = "cli", feature = "openpgp", feature = "sigstore")), allow(dead_code, unused_imports))]

mod api;
#[cfg(feature = "cli")]
mod cli;
mod commands;
mod expression;
mod facts;
mod formats;
mod gather;
mod json;
mod judge;
mod kinds;
mod model;
mod options;
mod policy;
mod read;
mod render;
mod run;
mod secrets;
mod source;
mod trust;
mod util;

pub use api::{
    Artifact, Download, Entry, Error, Evidence, Finding, Format, Gate, Image, Report, Signer, Trust, Verifier,
};

/// The entry points of this package's binaries. They are no part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod programs {
    pub use crate::cli::{archive_report, evidence, verify_evidence_bundle};
}
