//! What the content of one file says.

use super::items::{Items, ParsedReport};
use super::{Counts, Finding, Status, Waivability};
use crate::util::digest::Digest;

#[derive(Debug, Default)]
pub struct Inspection {
    /// Absent if the content is too broken to show one.
    pub status: Option<Status>,
    pub facts: Facts,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// The built-in kind that it was read as, unless that is `file`.
    pub kind: Option<&'static str>,
    pub counts: Counts,
    /// For the kinds that are read item by item. The first is of the file's own kind, and the others lie inside it.
    pub reports: Vec<ParsedReport>,
    /// Whether nothing was done with the content but to see that it is not a report.
    pub is_plain_file: bool,
    /// The kinds that the content shows, other than the one that it was read as.
    pub shown_kinds: Vec<&'static str>,
    /// A result that a reviewer must give a verdict on.
    pub result: Option<NamedResult>,
    /// Whether it is an archive or is compressed, so that reports may lie inside it.
    pub is_archive: bool,
    /// Whether a bundle or a checksum list lies among the reports in it.
    pub has_manifest: bool,
    pub unknown: Vec<Unknown>,
    /// The members of an archive that the caller's rules judge as JSON, each with its path.
    pub documents: Vec<(String, Vec<u8>)>,
}

/// A file, or a part of one, that may be a report in a format that we do not read.
#[derive(Debug)]
pub struct Unknown {
    /// A member has the path of its archive before its own.
    pub path: String,
    /// As in "is JSON of no format that we know".
    pub why: String,
}

impl Facts {
    /// The artifacts that an attestation is about.
    pub fn subjects(&self) -> impl Iterator<Item = &AttestedSubject> + Clone {
        let attestations = self.reports.iter().flat_map(|report| match &report.items {
            Items::Attestations(all) => all.as_slice(),
            _ => &[],
        });
        attestations.flat_map(|attestation| &*attestation.subjects)
    }
}

#[derive(Debug)]
pub struct AttestedSubject {
    pub name: String,
    /// Only those of the algorithms that we know.
    pub digests: Vec<Digest>,
}

#[derive(Debug)]
pub struct NamedResult {
    pub name: String,
    pub passes: bool,
}

impl Inspection {
    pub fn of(status: Status, counts: Counts) -> Self {
        Self { status: Some(status), facts: Facts { counts, ..Facts::default() }, findings: Vec::new() }
    }

    pub const fn of_plain_file() -> Self {
        let facts = Facts {
            kind: None,
            counts: Vec::new(),
            reports: Vec::new(),
            documents: Vec::new(),
            is_plain_file: true,
            shown_kinds: Vec::new(),
            result: None,
            is_archive: false,
            has_manifest: false,
            unknown: Vec::new(),
        };
        Self { status: Some(Status::Pass), facts, findings: Vec::new() }
    }

    /// Whether it says no more than `of_plain_file` does.
    pub fn is_only_plain(&self) -> bool {
        self.facts.is_plain_file && !self.has_details() && self.status == Some(Status::Pass)
    }

    pub fn says_nothing(&self) -> bool {
        self.status.is_none() && self.facts.kind.is_none() && !self.has_details()
    }

    fn has_details(&self) -> bool {
        let Facts {
            kind: _,
            counts,
            reports,
            is_plain_file: _,
            shown_kinds,
            result,
            is_archive,
            has_manifest: _,
            unknown,
            documents,
        } = &self.facts;
        let has_facts = !counts.is_empty() || !reports.is_empty() || !shown_kinds.is_empty() || result.is_some();
        has_facts || *is_archive || !unknown.is_empty() || !documents.is_empty() || !self.findings.is_empty()
    }

    pub fn of_report(report: ParsedReport) -> Self {
        let mut inspection = Self::of(report.items.status(), report.items.counts());
        // `push` would make room for four reports in every file.
        inspection.facts.reports = vec![report];
        inspection
    }

    /// Adds a report that lies inside the file. The file's status is the worst of them all.
    pub fn add_report(&mut self, report: ParsedReport) {
        self.status = self.status.map(|own| std::cmp::min_by_key(own, report.items.status(), |status| status.rank()));
        self.facts.reports.push(report);
    }

    /// What the report's items take in memory.
    pub fn item_bytes(&self) -> u64 {
        let documents = self.facts.documents.iter().map(|(path, bytes)| (path.len() + bytes.len()) as u64);
        self.facts.reports.iter().map(|report| report.items.bytes()).chain(documents).sum()
    }

    /// Otherwise a failed report could be broken on purpose, to pass under a waiver for broken reports.
    pub fn treat_broken_as_failed(&mut self) {
        if self.status.is_none() {
            for finding in &mut self.findings {
                finding.waivability = finding.waivability.max(Waivability::IfEntryIsAccepted);
            }
        }
    }

    /// For content that is not of its kind.
    pub fn broken(why: Finding) -> Self {
        Self { findings: vec![why], ..Self::default() }
    }
}
