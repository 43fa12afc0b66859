//! `--baseline`: a release against the one before it.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::pass::Run;
use super::{Examination, Request};
use crate::formats::bundle::rules::regression;
use crate::model::{Area, Check, Code, Finding, Outcome, quote};

/// An earlier release that has been verified.
#[derive(Debug)]
pub struct Baseline {
    pub outcome: Outcome,
    pub record: Value,
}

impl Baseline {
    /// Verifies it under the caller's keys, kinds and waivers, but without what is asked of the later release.
    pub fn load(path: &Path, request: &Request) -> Self {
        let request = Request {
            trust: request.trust.for_baseline().into(),
            allow_unsigned: request.allow_unsigned,
            policy: request.policy.without_requirements().into(),
            replay: request.replay,
            needs_sha256: true,
            kind: request.kind.clone(),
            ..Request::with_reader(request.now, request.reader.clone())
        };
        let (mut outcome, record) = match super::open(path, &request).map(|target| super::examine(&target, &request)) {
            Ok(Examination { outcome, record, .. }) => (outcome, record),
            Err(rejection) => (*rejection, Value::Null),
        };
        // A failure that was accepted then is a part of the baseline now.
        outcome.findings.retain(|finding| finding.code != Code::EntryNotPassing);
        for finding in &mut outcome.findings {
            finding.accept_entry();
        }
        Self { outcome: super::apply_waivers(outcome, &[], &request), record }
    }

    /// Whether its entries were read, so that there is something to compare with.
    pub fn is_readable(&self) -> bool {
        self.outcome.replay_hash.is_some()
    }

    /// The finding for a baseline that does not verify.
    pub fn rejection(&self) -> Option<Finding> {
        if self.outcome.ok() {
            return None;
        }
        let codes: Vec<_> = self.outcome.codes().into_iter().take(10).collect();
        let finding = Finding::new(Code::BaselineInvalid, format!("the baseline is rejected: {}", codes.join(", ")));
        // Waiving this one finding must not lift what could not be waived in the baseline itself.
        let mut errors = self.outcome.findings.iter().filter(|finding| finding.is_error());
        Some(if errors.all(Finding::is_waivable) { finding } else { finding.unwaivable() })
    }

    pub fn fingerprint(&self) -> Value {
        let manifests: Vec<_> = self.outcome.control_files.iter().map(|file| &file.sha256).collect();
        json!([manifests, self.outcome.replay_hash, self.outcome.codes()])
    }
}

pub fn check(run: &mut Run, request: &Request) {
    let Some(baseline) = &request.baseline else { return };
    let (before, outcome) = (&baseline.outcome, &mut run.outcome);
    outcome.inputs.insert("baselineSha256".into(), json!(before.control_files.first().map(|file| &file.sha256)));
    outcome.findings.extend(baseline.rejection());
    if !baseline.is_readable() {
        return run.ledger.blocked(Check::Baseline);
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
    for finding in regression::against_release(&before.entries, &mut outcome.entries) {
        if !known.contains(&(finding.code, finding.entry.clone())) {
            outcome.findings.push(finding);
        }
    }
}
