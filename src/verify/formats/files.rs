//! The inventory check for formats whose entries are plain files, known by their paths.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::base::digest::{Algorithm, Digest};
use crate::options::Options;
use crate::report::{Code, Entry, Finding, Outcome, Status};
use crate::rules::secrets;
use crate::source::{Content, Root};
use crate::verify::inventory::{self, Listed, Seen};
use crate::verify::replay;

/// What `--scan-secrets` made of a file.
#[derive(Default)]
pub struct Scan {
    pub findings: Vec<Finding>,
    pub binary: bool,
}

impl Scan {
    pub fn of(path: &str, content: &mut Content<'_>, options: &Options) -> Self {
        match options.scan_secrets.then(|| secrets::in_stream(path, content, |_| {})) {
            Some(findings) => Self { binary: findings.is_none(), findings: findings.unwrap_or_default() },
            None => Self::default(),
        }
    }
}

pub fn read(root: &Root, listed: &mut [Listed<'_>], options: &Options) -> Vec<Seen<Scan>> {
    inventory::check(root, listed, options, |_, path, content| Ok(Scan::of(path.as_str(), content, options)))
}

/// Adds a row for each file, and its findings.
pub fn add_rows(outcome: &mut Outcome, listed: &[Listed<'_>], seen: Vec<Seen<Scan>>, options: &Options) {
    let binary = seen.iter().flat_map(|seen| &seen.file).filter(|file| file.value.binary).count();
    outcome.entries.reserve_exact(listed.len());
    for (listed, Seen { file, mut findings }) in listed.iter().zip(seen) {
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
    if options.scan_secrets {
        secrets::note_unscanned(outcome, binary);
    }
}

/// The names of the algorithms that a list uses, with a warning for each weak one.
pub fn algorithms(outcome: &mut Outcome, listed: &[Listed<'_>]) -> String {
    let used: BTreeSet<Algorithm> = listed.iter().flat_map(|file| &file.digests).map(Digest::algorithm).collect();
    for weak in used.iter().filter(|algorithm| algorithm.is_weak()) {
        let first = listed.iter().find(|file| file.digests.iter().any(|digest| digest.algorithm() == *weak));
        let finding = Finding::new(Code::WeakAlgorithm, format!("{} shows damage, but not forgery", weak.name()));
        outcome.findings.push(finding.at(first.map(|file| file.origin.place("")).unwrap_or_default()));
    }
    used.iter().map(|algorithm| algorithm.name()).collect::<Vec<_>>().join(" and ")
}

/// Ends a pass over a format of others by giving it a replay hash.
pub fn seal(mut outcome: Outcome, options: &Options) -> Outcome {
    outcome.replay_hash = replay::hash_of_pins(&outcome);
    if !options.scan_secrets {
        outcome.not_checked.push("secrets (--scan-secrets)".into());
    }
    outcome
}
