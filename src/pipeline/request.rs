//! How the caller wants a target judged. Nothing in here ever comes from the target.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use chrono::TimeDelta;

use crate::json::Document;
use crate::policy::file::Policy;
use crate::source::git::{History, ObjectId, Repository};
use crate::trust::Key;
use crate::util::time::Time;

#[derive(Clone, Debug)]
pub struct Request {
    pub now: Time,
    /// Only a time that the caller chose goes into the report; the clock would make it differ.
    pub now_given: bool,
    pub expect_version: Option<String>,
    pub expect_commit: Option<String>,
    pub strict: bool,
    /// Absent: as the format prefers.
    pub replay: Option<bool>,
    pub jobs: usize,
    /// The format to read the target as, whatever it looks like.
    pub kind: Option<String>,
    /// From `--trust` and from the policy. If there is one, a signature is required.
    pub keys: Arc<[Key]>,
    pub allow_unsigned: bool,
    pub policy: Arc<Policy>,
    pub accept: Vec<String>,
    pub subjects: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    /// Whether each file's SHA-256 is needed, also where a list gives another digest.
    pub needs_sha256: bool,
    /// For the formats of others; our own bundles are always scanned.
    pub scan_secrets: bool,
    pub max_age: Option<TimeDelta>,
    /// The repository to look commits up in.
    pub repository: Option<Arc<dyn History>>,
    /// With `--ref`, a target is a path in this commit's tree.
    pub revision: Option<Revision>,
    pub ignore_missing: bool,
    pub signature: Option<PathBuf>,
    pub certification: Option<PathBuf>,
    pub required_tier: Option<String>,
    pub requirements: Option<Arc<Document>>,
}

#[derive(Clone, Debug)]
pub struct Revision {
    pub repository: Arc<Repository>,
    /// As the caller typed it. It is resolved once, so that a branch that moves meanwhile changes nothing.
    pub name: String,
    pub commit: ObjectId,
    pub since: Option<String>,
}

impl Request {
    pub fn key_ids(&self) -> BTreeSet<&str> {
        self.keys.iter().map(|key| key.id.as_str()).collect()
    }

    /// What must be the same in all shards of a run. The moment, the threads and paths may differ.
    pub fn terms(&self) -> serde_json::Value {
        let flags = [self.strict, self.allow_unsigned, self.scan_secrets, self.ignore_missing];
        let texts = [&self.expect_version, &self.expect_commit, &self.kind, &self.required_tier];
        serde_json::json!([
            env!("CARGO_PKG_VERSION"),
            self.policy.sha256,
            self.key_ids(),
            flags,
            texts,
            self.accept,
            self.max_age.map(|age| age.num_seconds())
        ])
    }

    pub fn at(now: Time) -> Self {
        Self {
            now,
            now_given: false,
            expect_version: None,
            expect_commit: None,
            strict: false,
            replay: None,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            kind: None,
            keys: Arc::new([]),
            allow_unsigned: false,
            policy: Arc::default(),
            accept: Vec::new(),
            subjects: Vec::new(),
            baseline: None,
            needs_sha256: false,
            scan_secrets: false,
            max_age: None,
            repository: None,
            revision: None,
            ignore_missing: false,
            signature: None,
            certification: None,
            required_tier: None,
            requirements: None,
        }
    }
}
