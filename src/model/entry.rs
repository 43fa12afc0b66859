//! The row of a report for one listed file.

use std::borrow::Cow;

use serde_json::Value;

use super::Place;
use crate::util::digest::Digest;

#[derive(Clone, Debug)]
pub struct Entry {
    pub id: String,
    pub path: String,
    pub kind: Cow<'static, str>,
    pub status: Status,
    /// Of the bytes that were read, not of those that were promised.
    pub sha256: Option<Digest>,
    pub bytes: Option<u64>,
    pub counts: Counts,
    pub codes: Vec<String>,
    /// Absent if there is no baseline.
    pub change: Option<Change>,
    /// What people read in place of the status of a scan that the policy decides on.
    pub shown_as: Option<&'static str>,
}

impl Entry {
    /// A row for a file that has yet to be read.
    pub fn unread(id: &str, path: &str, kind: Cow<'static, str>) -> Self {
        let (id, path) = (id.to_owned(), path.to_owned());
        Self {
            id,
            path,
            kind,
            status: Status::Fail,
            sha256: None,
            bytes: None,
            counts: Vec::new(),
            codes: Vec::new(),
            change: None,
            shown_as: None,
        }
    }

    /// The codes stay sorted, and each is there once.
    pub fn add_code(&mut self, code: &str) {
        if let Err(place) = self.codes.binary_search_by_key(&code, String::as_str) {
            // There may be millions of rows, and few have a second code.
            self.codes.reserve_exact(1);
            self.codes.insert(place, code.to_owned());
        }
    }

    pub fn counts_json(&self) -> Value {
        self.counts.iter().copied().collect()
    }
}

/// What the content of an entry shows, where that is a failure or not what the manifest records.
#[derive(Debug)]
pub struct ContentStatus {
    /// The number of the entry's row.
    pub row: usize,
    /// Absent if the content is too broken to show one.
    pub status: Option<Status>,
    /// The status that it may not be worse than, and where the manifest says so.
    pub recorded: Option<(Status, Place)>,
}

pub type Counts = Vec<(&'static str, u64)>;

/// An entry against the previous release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Added,
    /// The same status and, where the baseline's digest is known, the same bytes.
    Same,
    Changed,
    Better(Status),
    Worse(Status),
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Same => "same",
            Self::Changed => "changed",
            Self::Better(_) => "better",
            Self::Worse(_) => "worse",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Complete,
    Pass,
    Partial,
    Warn,
    Blocked,
    Failed,
    Fail,
}

impl Status {
    pub fn parse(name: &str) -> Option<Self> {
        use Status::*;
        [Complete, Pass, Partial, Warn, Blocked, Failed, Fail].into_iter().find(|status| status.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Pass => "pass",
            Self::Partial => "partial",
            Self::Warn => "warn",
            Self::Blocked => "blocked",
            Self::Failed => "failed",
            Self::Fail => "fail",
        }
    }

    pub fn rank(self) -> u8 {
        match self {
            Self::Complete | Self::Pass => 3,
            Self::Partial | Self::Warn => 2,
            Self::Blocked => 1,
            Self::Failed | Self::Fail => 0,
        }
    }

    pub fn is_passing(self) -> bool {
        self.rank() >= Self::Warn.rank()
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
