//! The inventory check for formats whose entries are plain files, known by their paths.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::model::{Code, Entry, Finding, Outcome, Status};
use crate::pipeline::replay;
use crate::pipeline::request::Request;
use crate::read::content::Content;
use crate::read::files::{self, ExpectedFile, FileResult};
use crate::read::scan;
use crate::source::Root;
use crate::util::digest::{Algorithm, Digest};

/// What `--scan-secrets` made of a file.
#[derive(Default)]
pub struct Scan {
    pub findings: Vec<Finding>,
    pub binary: bool,
}

impl Scan {
    pub fn of(path: &str, content: &mut Content<'_>, request: &Request) -> Self {
        match request.scan_secrets.then(|| scan::in_stream(path, content, |_| {})) {
            Some(findings) => Self { binary: findings.is_none(), findings: findings.unwrap_or_default() },
            None => Self::default(),
        }
    }
}

pub fn read(root: &Root, listed: &mut [ExpectedFile<'_>], request: &Request) -> Vec<FileResult<Scan>> {
    files::check(root, listed, request, |_, path, content| Ok(Scan::of(path.as_str(), content, request)))
}

/// Adds a row for each file, and its findings.
pub fn add_rows(outcome: &mut Outcome, listed: &[ExpectedFile<'_>], seen: Vec<FileResult<Scan>>, request: &Request) {
    let binary = seen.iter().flat_map(|seen| &seen.file).filter(|file| file.value.binary).count();
    outcome.entries.reserve_exact(listed.len());
    for (listed, FileResult { file, mut findings }) in listed.iter().zip(seen) {
        let path = listed.path.as_str();
        let mut row = Entry::unread(path, path, Cow::Borrowed("file"));
        if let Some(file) = file {
            (row.sha256, row.bytes) = (file.sha256, Some(file.size));
            findings.extend(file.value.findings);
        }
        if !findings.is_empty() {
            row.codes = Finding::error_codes(&findings);
        }
        row.status = match (row.codes.is_empty(), row.bytes) {
            (true, Some(_)) => Status::Pass,
            (true, None) => Status::Blocked,
            (false, _) => Status::Fail,
        };
        outcome.findings.extend(findings.into_iter().map(|finding| finding.for_entry(path)));
        outcome.entries.push(row);
    }
    if request.scan_secrets {
        scan::note_unscanned(outcome, binary);
    }
}

/// The names of the algorithms that a list uses, with a warning for each weak one.
pub fn algorithms(outcome: &mut Outcome, listed: &[ExpectedFile<'_>]) -> String {
    let used: BTreeSet<Algorithm> = listed.iter().flat_map(|file| &file.digests).map(Digest::algorithm).collect();
    for weak in used.iter().filter(|algorithm| algorithm.is_weak()) {
        let first = listed.iter().find(|file| file.digests.iter().any(|digest| digest.algorithm() == *weak));
        let finding = Finding::new(Code::WeakAlgorithm, format!("{} shows damage, but not forgery", weak.name()));
        outcome.findings.push(finding.at(first.map(|file| file.origin.place("")).unwrap_or_default()));
    }
    used.iter().map(|algorithm| algorithm.name()).collect::<Vec<_>>().join(" and ")
}

/// Ends a pass over a format of others by giving it a replay hash.
pub fn set_replay_hash(mut outcome: Outcome, request: &Request) -> Outcome {
    outcome.replay_hash = replay::hash_of_pins(&outcome);
    if !request.scan_secrets {
        outcome.not_checked.push("secrets (--scan-secrets)".into());
    }
    outcome
}
