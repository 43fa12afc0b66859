//! The public API, on which the commands are built too. It is a promise, so it wraps the inner types rather than
//! exposing them.

mod artifact;
mod change;
mod commands;
mod download;
mod error;
mod evidence;
mod report;
mod trust;
mod verifier;

pub use self::artifact::{Artifact, Image};
pub use self::download::Download;
pub use self::error::Error;
pub use self::evidence::Evidence;
pub use self::report::{Entry, Finding, Format, Gate, Report, Signer};
pub use self::trust::Trust;
pub use self::verifier::Verifier;
