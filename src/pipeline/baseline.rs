//! `--baseline`: a release against the one before it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::loose::{self, Gathered};
use super::pass::Run;
use super::{Examination, Location, Request};
use crate::formats::bundle::rules::regression;
use crate::kinds;
use crate::model::items::ReportFile;
use crate::model::{Area, Check, Code, Entry, Finding, Ledger, Outcome, Rejection, quote};

/// An earlier release that has been verified.
#[derive(Debug)]
pub struct Baseline {
    pub outcome: Outcome,
    pub record: Value,
    pub reports: Vec<ReportFile>,
    /// Whether it must be the very release that the manifest names as its previous one, entry by entry.
    pub is_previous_release: bool,
}

impl Baseline {
    /// Verifies it under the caller's keys, kinds and waivers, but without what is asked of the later release.
    pub fn load(location: &Location, request: &Request) -> Self {
        match location.open(&own_request(request)) {
            Ok((target, request)) => {
                let Examination { outcome, record, reports, .. } = super::examine(&target, &request);
                Self { record, ..Self::of(outcome, reports, &request) }
            }
            Err(rejection) => Self::rejected(rejection),
        }
    }

    /// The same for reports that may have no manifest.
    pub fn of_reports(location: &Location, request: &Request) -> Self {
        let request = own_request(request);
        let Gathered { mut outcome, reports, .. } = loose::gather(location, &request);
        loose::refuse_if_empty(&mut outcome, &reports);
        Self { is_previous_release: false, ..Self::of(outcome, reports, &request) }
    }

    fn rejected(rejection: Rejection) -> Self {
        Self { outcome: *rejection, record: Value::Null, reports: Vec::new(), is_previous_release: true }
    }

    fn of(mut outcome: Outcome, reports: Vec<ReportFile>, request: &Request) -> Self {
        // A failure that was accepted then is a part of the baseline now.
        let has_reports: HashSet<_> = reports.iter().map(|file| &file.id).collect();
        let is_about_report = |finding: &Finding| finding.entry.as_ref().is_some_and(|id| has_reports.contains(id));
        outcome.findings.retain(|finding| match finding.code {
            Code::EntryNotPassing => false,
            // The gates or the waivers of its time may have allowed this.
            Code::StatusRegression => !is_about_report(finding) || request.policy.sha256.is_none(),
            _ => true,
        });
        for finding in &mut outcome.findings {
            finding.accept_entry();
        }
        Self {
            outcome: super::apply_waivers(outcome, &[], request),
            record: Value::Null,
            reports,
            is_previous_release: true,
        }
    }

    /// Whether its entries were read, so that there is something to compare with.
    pub fn is_readable(&self) -> bool {
        self.outcome.replay_hash.is_some()
    }

    /// Its entries, as far as possible in the terms of a later release. `is_judged_as_today` says whether that
    /// release has today's statuses.
    pub fn entries_beside(&self, later: &[Entry], is_judged_as_today: bool) -> Vec<Entry> {
        let mut entries = self.outcome.entries.clone();
        if !self.outcome.release.has_former_statuses() || !is_judged_as_today {
            return entries;
        }
        // If a file was read as two kinds, the later one is that which it really has.
        let reports: HashMap<_, _> = self.reports.iter().map(|file| (&file.id, &file.report)).collect();
        let later_kinds: HashMap<_, _> = later.iter().map(|entry| (&entry.id, &entry.kind)).collect();
        for entry in &mut entries {
            let report = reports.get(&entry.id);
            if let Some(report) = report {
                entry.status = report.items.status();
            }
            if let Some(kind) = later_kinds.get(&entry.id)
                && (entry.kind == kinds::FILE.name || report.is_some_and(|report| report.kind == **kind))
            {
                entry.kind.clone_from(kind);
            }
        }
        entries
    }

    /// Records that it was used, and rejects the later release if it does not verify.
    pub fn record_use(&self, outcome: &mut Outcome, ledger: &mut Ledger) {
        let manifest = self.outcome.control_files.first().map(|file| &file.sha256);
        outcome.inputs.insert("baselineSha256".into(), json!(manifest));
        outcome.findings.extend(self.rejection());
        if !self.is_readable() {
            ledger.blocked(Check::Baseline);
        } else if !self.is_previous_release {
            ledger.done(Check::Baseline, "the reports against the baseline's, item by item");
        }
    }

    /// The finding for a baseline that does not verify.
    pub fn rejection(&self) -> Option<Finding> {
        if self.outcome.ok() {
            return None;
        }
        let codes: Vec<_> = self.outcome.codes().into_iter().take(10).collect();
        let mut message = format!("the baseline is rejected: {}", codes.join(", "));
        if let Some(first) = self.outcome.findings.iter().find(|finding| finding.is_error()) {
            message += &format!(" ({})", first.message);
        }
        let finding = Finding::new(Code::BaselineInvalid, message);
        // Waiving this one finding must not lift what could not be waived in the baseline itself.
        let mut errors = self.outcome.findings.iter().filter(|finding| finding.is_error());
        Some(if errors.all(Finding::is_waivable) { finding } else { finding.unwaivable() })
    }

    pub fn fingerprint(&self) -> Value {
        let manifests: Vec<_> = self.outcome.control_files.iter().map(|file| &file.sha256).collect();
        json!([manifests, self.outcome.replay_hash, self.outcome.codes()])
    }
}

fn own_request(request: &Request) -> Request {
    Request {
        trust: request.trust.for_baseline().into(),
        allow_unsigned: request.allow_unsigned,
        policy: request.policy.without_requirements().into(),
        replay: request.replay,
        needs_sha256: true,
        is_baseline: true,
        kind: request.kind.clone(),
        ..Request::with_reader(request.now, request.reader.clone())
    }
}

pub fn check(run: &mut Run, request: &Request) {
    let Some(baseline) = &request.baseline else { return };
    let (before, outcome) = (&baseline.outcome, &mut run.outcome);
    baseline.record_use(outcome, &mut run.ledger);
    if !baseline.is_readable() || !baseline.is_previous_release {
        return;
    }
    let release = |project: &Option<String>, version: &Option<String>| {
        Some(format!("{} {}", project.as_ref()?, version.as_ref()?))
    };
    let expected = release(&outcome.release.project, &outcome.release.previous_version);
    let found = release(&before.release.project, &before.release.version);
    let shown = |release: &Option<String>| release.as_deref().map_or("none".into(), quote);
    if expected.is_none() || expected != found {
        let message = format!("expected {} as the baseline, found {}", shown(&expected), shown(&found));
        outcome.findings.push(Finding::new(Code::BaselineVersionMismatch, message));
    }
    let name = found.unwrap_or_else(|| "--baseline".into());
    run.ledger.done(Check::Baseline, format!("regressions against the bundle of {name}"));

    // The manifest has a baseline of its own, which has often shown the same regression already.
    let regressions = outcome.findings.iter().filter(|finding| finding.code.area() == Area::Regression);
    let known: HashSet<_> = regressions.map(|finding| (finding.code, finding.entry.clone())).collect();
    let earlier =
        baseline.entries_beside(&outcome.entries, request.is_gated() || !outcome.release.has_former_statuses());
    for finding in regression::against_release(&earlier, &mut outcome.entries) {
        if !known.contains(&(finding.code, finding.entry.clone())) {
            outcome.findings.push(finding);
        }
    }
}
