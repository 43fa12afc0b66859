//! What the bytes say, before any rule is held against it.

use std::collections::HashSet;

use serde_json::Value;

use crate::facts::entries::Regression;
use crate::model::items::ReportFile;
use crate::model::{ContentStatus, Extent, Findings, Ledger, Outcome, Place, ReleaseInfo, Unknown};
use crate::source::{SafePath, Target};

#[derive(Default)]
pub struct Evidence {
    pub outcome: Outcome,
    /// Gathering adds those about integrity, secrets and signatures.
    pub findings: Findings,
    pub ledger: Ledger,
    pub extent: Extent,
    /// One for each manifest and each path of loose reports. Without any there is nothing to judge.
    pub parts: Vec<Part>,
    pub reports: Vec<ReportFile>,
    pub documents: Vec<super::Document>,
    /// What may be a report that we do not know, with the path of the file that it is or lies in.
    pub unknown: Vec<(String, Unknown)>,
    pub archives_with_manifests: Vec<SafePath>,
    /// Whether the reports have all their items, and not only their totals and the first few that fail.
    pub has_items: bool,
    pub statuses: Vec<ContentStatus>,
    /// Against the baseline that the manifest itself records.
    pub regressions: Vec<Regression>,
    /// What the format keeps to compare the target with another.
    pub record: Value,
    /// The ids of entries that the outcome does not list itself, as on a branch with many bundles.
    pub other_ids: Vec<String>,
    /// Whether the caller named a file in the folder that the outcome's paths start from.
    pub names_file: bool,
}

/// What one part of the evidence says of itself.
#[derive(Default)]
pub struct Part {
    pub release: ReleaseInfo,
    pub is_signed: bool,
    /// Finding a place takes a walk through the whole manifest, so these two are only kept if they are expected.
    pub version: Option<Statement>,
    pub commits: Vec<Statement>,
}

pub struct Statement {
    pub value: String,
    pub place: Place,
}

impl Evidence {
    /// For a target that could not be read.
    pub fn stopped(why: impl Into<Findings>) -> Self {
        Self { findings: why.into(), ..Self::default() }
    }

    /// The paths of its entries, its manifests and its signatures.
    pub(super) fn files(&self) -> impl Iterator<Item = &String> {
        let Outcome { entries, control_files, .. } = &self.outcome;
        entries.iter().map(|row| &row.path).chain(control_files.iter().map(|file| &file.path))
    }

    pub(super) fn begin(target: &Target) -> Self {
        let mut evidence = Self { names_file: target.file.is_some(), ..Self::default() };
        if let Some(revision) = &target.revision {
            evidence.ledger.also_done(format!("as stored in the commit {}", revision.commit));
            evidence.outcome.inputs.insert("commit".into(), revision.commit.to_string().into());
        }
        evidence
    }

    /// A link in an archive fails whether or not the format has met it, but it is reported only once.
    pub(super) fn with_findings_of_archive(mut self, target: &Target) -> Self {
        let errors = self.findings.iter().filter(|finding| finding.is_error() && !target.findings.is_empty());
        let met: HashSet<_> = errors.map(|finding| (finding.code, finding.place.path.clone())).collect();
        for finding in &target.findings {
            if !met.contains(&(finding.code, finding.place.path.clone())) {
                self.findings.push(finding.clone());
            }
        }
        self
    }
}
