//! The public API. It is a promise, so it wraps the inner types rather than exposing them.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::pipeline::Request;
use crate::render::json;
use crate::util::time::Time;
use crate::{model, pipeline};

/// The options under which targets are judged.
#[derive(Clone, Debug)]
#[must_use]
pub struct Verifier(Request);

impl Verifier {
    /// A verifier that judges expiry as of `now`. It never reads the clock itself.
    pub fn new(now: SystemTime) -> Self {
        let seconds = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().try_into().ok();
        let now = seconds.and_then(Time::from_timestamp_secs).unwrap_or(Time::MAX_UTC);
        Self(Request::at(now))
    }

    /// Rejects evidence for any other version.
    pub fn expect_version(self, version: &str) -> Self {
        Self(Request { expect_version: Some(version.to_owned()), ..self.0 })
    }

    /// Rejects evidence for any other commit. The id needs at least seven digits.
    pub fn expect_commit(self, commit: &str) -> Self {
        Self(Request { expect_commit: Some(commit.to_owned()), ..self.0 })
    }

    /// Whether warnings reject too.
    pub fn strict(self, strict: bool) -> Self {
        Self(Request { strict, ..self.0 })
    }

    /// Verifies a manifest, or the folder that holds one.
    pub fn verify(&self, target: impl AsRef<Path>) -> Report {
        Report(model::Report::new(pipeline::verify(target.as_ref(), &self.0)))
    }
}

/// The verdict on one target. Only a verification can make one.
#[derive(Debug)]
#[must_use]
pub struct Report(model::Report);

impl Report {
    /// Whether the target verified.
    pub fn ok(&self) -> bool {
        self.0.ok()
    }

    /// The codes of the errors, sorted, each once.
    pub fn codes(&self) -> Vec<String> {
        self.0.codes()
    }

    /// The codes of the warnings, sorted, each once.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    /// The errors, then the warnings.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.0.findings.iter().map(Finding)
    }

    /// The hash that a later verification of the same evidence repeats, unless the manifest could not be read.
    pub fn replay_hash(&self) -> Option<String> {
        self.0.replay_hash.as_ref().map(|hash| hash.hex())
    }

    /// The document that `verify-evidence-bundle --json` prints.
    pub fn to_json(&self) -> String {
        #[expect(
            clippy::expect_used,
            reason = "every key of a report is a string, and writing to a string cannot fail"
        )]
        serde_json::to_string_pretty(&json::verification(&self.0)).expect("a report is JSON")
    }
}

/// One thing that is wrong.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a>(&'a model::Finding);

impl<'a> Finding<'a> {
    /// The code, without a suffix.
    pub fn code(self) -> &'a str {
        self.0.code.name()
    }

    /// Whether it rejects the target; otherwise it is a warning.
    pub fn is_error(self) -> bool {
        self.0.is_error()
    }

    /// What was expected and what was found. The wording may change between releases.
    pub fn message(self) -> &'a str {
        &self.0.message
    }

    /// The file, from the bundle's root.
    pub fn path(self) -> Option<&'a str> {
        self.0.place.path.as_deref()
    }

    /// The line in that file, from 1.
    pub fn line(self) -> Option<usize> {
        self.0.place.line
    }
}
