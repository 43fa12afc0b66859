//! What one run learned about one target, and shows beside its verdict.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::artifact::{self, Artifact, PassedOver};
use super::review::Review;
use super::{Entry, Finding, SignatureCheck, Status};
use crate::util::digest::Digest;
use crate::util::time::Time;

#[derive(Debug, Default)]
pub struct Outcome {
    /// The `--kind` of the target; empty if none was recognised.
    pub format: &'static str,
    pub entries: Vec<Entry>,
    /// The same files, if they are downloads.
    pub artifacts: Vec<Artifact>,
    pub passed_over: PassedOver,
    /// The files that describe the entries, manifest first.
    pub control_files: Vec<FileDigest>,
    pub release: ReleaseInfo,
    /// The format's own keys of the JSON report.
    pub details: Map<String, Value>,
    pub replay_hash: Option<Digest>,
    pub replay: Replay,
    pub signature: SignatureCheck,
    /// What a reviewer reads beside the verdict, as label and text.
    pub facts: Vec<(&'static str, String)>,
    pub tables: Vec<Table>,
    pub review: Review,
    /// How many items each waiver has excused, by its number in the policy.
    pub waived_items: BTreeMap<usize, usize>,

    /// The first line of a result that is not a verification.
    pub headline: Option<String>,

    /// The audit record: what the verdict was computed from.
    pub inputs: Map<String, Value>,
    /// Of the policy's files and of the flags that relax them. It is absent without a policy.
    pub applied_policy: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDigest {
    pub path: String,
    pub sha256: Digest,
    pub bytes: u64,
}

/// What a target says of itself that a caller can ask about. A format leaves out what it lacks.
#[derive(Clone, Debug, Default)]
pub struct ReleaseInfo {
    /// What the target calls itself.
    pub name: Option<String>,
    pub format_version: Option<String>,
    pub project: Option<String>,
    pub version: Option<String>,
    pub previous_version: Option<String>,
    pub commit: Option<String>,
    pub tag: Option<String>,
    pub created: Option<Time>,
    pub retain_until: Option<Time>,
    /// Whether the entries' statuses come from their content.
    pub has_entry_statuses: bool,
    /// The status of the target as a whole, in a format that has one.
    pub status: Option<Status>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Replay {
    #[default]
    Skipped,
    Same,
    Differed,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub title: &'static str,
    pub header: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

impl Outcome {
    pub fn format_name(&self) -> &'static str {
        if self.format.is_empty() { "unknown" } else { self.format }
    }

    /// How a message names the target.
    pub(super) fn title(&self) -> String {
        match self.format {
            "reports" => "these reports".into(),
            "artifact" => "a download".into(),
            "image" => "an image".into(),
            _ => format!("the format `{}`", self.format_name()),
        }
    }

    /// The entries that need attention come first, so that a list which is cut still shows them.
    pub fn entries_by_urgency(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        // A plain file keeps its place when a later version learns to read it as a report.
        let is_plain = |entry: &Entry| entry.counts.is_empty() || entry.kind == "file";
        entries.sort_by_key(|entry| (entry.codes.is_empty(), entry.status.rank(), is_plain(entry)));
        entries
    }

    /// What is said of each download follows from the settled findings.
    pub(super) fn conclude_downloads(&mut self, findings: &[Finding]) {
        if !self.is_of_downloads() {
            return;
        }
        artifact::conclude(&mut self.artifacts, findings);
        for (entry, artifact) in self.entries.iter_mut().zip(&self.artifacts) {
            entry.status = if artifact.ok() { Status::Pass } else { Status::Fail };
            entry.codes = artifact.codes.iter().map(|code| (*code).to_owned()).collect();
        }
        let (PassedOver { exempt, ignored, left_out }, refused) = (&self.passed_over, self.refused().count());
        let counts = json!({
            "admitted": self.artifacts.len() - refused,
            "refused": refused,
            "exempt": exempt.len(),
            "ignored": ignored.len(),
            "leftOut": left_out,
        });
        let all = [("artifactCounts", counts), ("exempt", json!(exempt)), ("ignored", json!(ignored))];
        self.details.extend(all.map(|(key, value)| (key.to_owned(), value)));
        self.detail("artifacts", self.artifacts.iter().map(Artifact::to_json).collect::<Value>());
    }

    pub fn is_of_downloads(&self) -> bool {
        self.format == "artifact"
    }

    pub fn admitted(&self) -> impl Iterator<Item = &Artifact> {
        self.artifacts.iter().filter(|artifact| artifact.ok())
    }

    pub fn refused(&self) -> impl Iterator<Item = &Artifact> {
        self.artifacts.iter().filter(|artifact| !artifact.ok())
    }

    pub fn manifest_path(&self) -> Option<&str> {
        self.control_files.first().map(|file| file.path.as_str())
    }

    pub fn detail(&mut self, key: &str, value: impl Into<Value>) {
        self.details.insert(key.to_owned(), value.into());
    }
}
