//! `evidence diff`: what changed from one release to the next, and whether anything got worse.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::formats;
use crate::formats::bundle::rules::regression;
use crate::model::{Area, Change, Code, Entry, Finding, Outcome, Severity, Status, Table};
use crate::pipeline::baseline::Baseline;
use crate::pipeline::{self, Examination, Request};
use crate::policy::gates::Allowances;

/// The policy's requirements are for the later release, as they are in `verify --baseline`.
pub fn diff(old: &Path, new: &Path, request: &Request) -> Outcome {
    // To compare is not to vouch, so a draft that is not signed yet may be compared.
    let request =
        Request { allow_unsigned: !request.trust.requires_signature(), needs_sha256: true, ..request.clone() };
    let baseline = Arc::new(Baseline {
        is_previous_release: false,
        ..Baseline::load(&pipeline::Location::on_disk(old), &request)
    });
    let request = Request { baseline: Some(Arc::clone(&baseline)), ..request };
    let before = &baseline.outcome;
    let mut ledger = request.open_ledger();
    let (mut after, record, allowances) =
        match pipeline::open(new, &request).map(|target| pipeline::examine(&target, &request)) {
            Ok(Examination { outcome, record, allowances, .. }) => (outcome, record, allowances),
            Err(rejection) => {
                ledger.abandon();
                (*rejection, Value::Null, Allowances::default())
            }
        };
    ledger.include(std::mem::take(&mut after.checks));

    // How the entries fare is judged against the earlier release, not against what the later one says of that.
    let is_about_statuses =
        |code| matches!(code, Code::EntryNotPassing | Code::StatusRegression | Code::MissingBaselineEntry);
    let is_kept = |finding: &Finding| {
        let is_about_change = finding.code.area() == Area::Comparison || finding.code == Code::LicenseUnknown;
        is_about_change
            || (finding.is_error() && !is_about_statuses(finding.code) && finding.code != Code::BaselineInvalid)
    };
    let mut findings = Vec::from_iter(baseline.rejection());
    let (kept, mut failures): (Vec<_>, Vec<_>) = after.findings.drain(..).partition(is_kept);
    findings.extend(kept);
    for finding in &mut findings {
        finding.accept_entry();
    }
    if baseline.is_readable() && after.replay_hash.is_some() {
        let mut worse = regressions(&baseline, &mut after, &record, &request);
        allowances.apply(&mut worse, &after.entries, None);
        // A test may begin to fail in an entry that is new, or that had failed already, so that no status gets worse.
        let reported: HashSet<_> = worse.iter().filter_map(|finding| finding.entry.as_ref()).collect();
        failures.retain(|finding| {
            let is_unreported = |id| allowances.newly_failing.contains(id) && !reported.contains(id);
            finding.code == Code::EntryNotPassing && finding.entry.as_ref().is_some_and(is_unreported)
        });
        let is_judged = request.is_gated() || request.policy.waivers.iter().any(|waiver| waiver.is_for_items());
        let severity = if is_judged { Severity::Error } else { Severity::Warning };
        findings.extend(failures.into_iter().map(|finding| finding.severity(severity)));
        findings.extend(worse);
        ledger.also_done("each entry against the earlier release");
    }

    findings.extend_from_slice(request.trust.warnings());
    let checks = ledger.close("the later release", &mut findings);
    let (review, waived_items) = (std::mem::take(&mut after.review), std::mem::take(&mut after.waived_items));
    let mut outcome =
        Outcome { format: after.format, findings, checks, review, waived_items, ..changes(before, &after) };
    outcome.review.shipped.clear();
    let ids: Vec<_> = before.entries.iter().chain(&after.entries).map(|entry| entry.id.clone()).collect();
    request.severities().apply(&mut outcome, &ids);
    // The policy is written for `verify`, which has findings that a comparison does not.
    outcome.findings.retain(|finding| finding.code != Code::WaiverUnused);
    let verdict = if !outcome.ok() {
        "rejected the change"
    } else if outcome
        .findings
        .iter()
        .any(|finding| finding.code.area() == Area::Comparison || finding.code == Code::EntryNotPassing)
    {
        "regressions that only warn"
    } else if outcome.findings.iter().any(|finding| finding.code.area() == Area::Regression) {
        "only waived regressions"
    } else {
        "no regression"
    };
    outcome.headline = Some(format!("{verdict} from {} to {}", name(before), name(&after)));
    outcome
}

fn name(side: &Outcome) -> &str {
    side.release.version.as_deref().or(side.release.name.as_deref()).unwrap_or("?")
}

/// Also marks each entry of `after` with how it has changed.
fn regressions(baseline: &Baseline, after: &mut Outcome, record: &Value, request: &Request) -> Vec<Finding> {
    let (before, mut findings) = (&baseline.outcome, Vec::new());
    if before.format != after.format || before.release.project != after.release.project {
        findings.push(Finding::new(Code::BaselineVersionMismatch, "the two are not of the same format and project"));
    }
    let earlier = baseline.entries_beside(&after.entries, request.is_gated() || !after.release.has_former_statuses());
    let by_entries = regression::against_release(&earlier, &mut after.entries);
    let by_format = formats::named(after.format).and_then(|format| format.regressions(&baseline.record, record));
    findings.extend(by_format.unwrap_or(by_entries));
    findings
}

struct Row<'a> {
    change: &'static str,
    entry: &'a Entry,
    before: Option<Status>,
    after: Option<Status>,
}

/// An outcome that has only the table of changes, and the same as JSON.
fn changes(before: &Outcome, after: &Outcome) -> Outcome {
    let kept: HashSet<_> = after.entries.iter().map(|entry| &entry.id).collect();
    let mut all = Vec::new();
    for entry in before.entries.iter().filter(|entry| !kept.contains(&entry.id)) {
        all.push(Row { change: "removed", entry, before: Some(entry.status), after: None });
    }
    for entry in &after.entries {
        let Some(change) = entry.change else { continue };
        let before = match change {
            Change::Same => continue,
            Change::Added => None,
            Change::Changed => Some(entry.status),
            Change::Better(was) | Change::Worse(was) => Some(was),
        };
        all.push(Row { change: change.name(), entry, before, after: Some(entry.status) });
    }

    let shown = |status: Option<Status>| status.map_or("-", Status::name).to_owned();
    let (mut outcome, mut rows) = (Outcome::default(), Vec::new());
    for change in ["removed", "worse", "better", "added", "changed"] {
        let mut ids = Vec::new();
        for Row { entry, before, after, .. } in all.iter().filter(|row| row.change == change) {
            ids.push(entry.id.as_str());
            rows.push(vec![change.to_owned(), entry.id.clone(), entry.kind.to_string(), shown(*before), shown(*after)]);
        }
        outcome.detail(change, ids);
    }
    outcome.tables.push(Table { title: "Changes", header: &["change", "entry", "kind", "before", "after"], rows });
    outcome
}
