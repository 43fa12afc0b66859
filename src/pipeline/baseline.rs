//! One release against another: `--baseline` and `evidence diff`.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::request::Request;
use crate::formats::Format;
use crate::formats::bundle::rules::regression;
use crate::model::{Area, Change, Code, Entry, Finding, Outcome, Severity, Table, quote};
use crate::policy::file::Policy;

/// Verifies another release under the same keys, kinds and waivers, but without what is asked of this one.
pub fn load(path: &Path, request: &Request) -> Outcome {
    let policy = Policy { require: Default::default(), ..Policy::clone(&request.policy) };
    let terms = Request {
        keys: request.keys.clone(),
        allow_unsigned: request.allow_unsigned,
        policy: policy.into(),
        replay: request.replay,
        jobs: request.jobs,
        needs_sha256: true,
        kind: request.kind.clone(),
        ..Request::at(request.now)
    };
    let mut outcome = super::path(path, &terms);
    // A failure that was accepted then is a part of the baseline now.
    outcome.findings.retain(|finding| finding.code != Code::EntryNotPassing);
    outcome
}

pub fn invalid(before: &Outcome) -> Option<Finding> {
    let codes: Vec<_> = before.codes().into_iter().take(10).collect();
    (!before.ok())
        .then(|| Finding::new(Code::BaselineInvalid, format!("the baseline is rejected: {}", codes.join(", "))))
}

pub fn check(outcome: &mut Outcome, request: &Request) {
    let Some(before) = request.baseline.as_deref().map(|path| load(path, request)) else { return };
    outcome
        .inputs
        .insert("baselineSha256".into(), json!(before.control_files.first().map(|manifest| &manifest.sha256)));
    outcome.findings.extend(invalid(&before));
    if before.replay_hash.is_none() {
        return;
    }
    let release = |project: &Option<String>, version: &Option<String>| {
        Some(format!("{} {}", project.as_ref()?, version.as_ref()?))
    };
    let expected = release(&outcome.claims.project, &outcome.claims.previous_version);
    let found = release(&before.claims.project, &before.claims.version);
    if expected.is_none() || expected != found {
        let [expected, found] =
            [expected, found].map(|release| release.map_or("none".into(), |release| quote(&release)));
        outcome.findings.push(Finding::new(
            Code::BaselineVersionMismatch,
            format!("expected {expected} as the baseline, found {found}"),
        ));
    } else {
        outcome.checked.push(format!("regressions against the bundle of {}", found.unwrap_or_default()));
    }
    let known: HashSet<_> = outcome
        .findings
        .iter()
        .filter(|finding| finding.code.area() == Area::Regression)
        .map(Finding::full_code)
        .collect();
    let regressions = regression::against_release(&before.entries, &mut outcome.entries);
    outcome.findings.extend(regressions.into_iter().filter(|finding| !known.contains(&finding.full_code())));
}

pub fn diff(old: &Path, new: &Path, request: &Request) -> Outcome {
    // To compare is not to vouch, so a draft that is not signed yet may be compared.
    let request = Request { allow_unsigned: request.keys.is_empty(), ..request.clone() };
    let (before, mut after) = (load(old, &request), load(new, &request));
    let mut findings = Vec::from_iter(invalid(&before));
    let own_baseline = |finding: &Finding| matches!(finding.code, Code::StatusRegression | Code::MissingBaselineEntry);
    findings.extend(after.findings.drain(..).filter(|finding| finding.is_error() && !own_baseline(finding)));
    if before.replay_hash.is_some() && after.replay_hash.is_some() {
        if (before.format, &before.claims.project) != (after.format, &after.claims.project) {
            findings
                .push(Finding::new(Code::BaselineVersionMismatch, "the two are not of the same format and project"));
        }
        let by_entries = regression::against_release(&before.entries, &mut after.entries);
        findings.extend(
            Format::named(after.format)
                .and_then(|format| format.regressions)
                .map_or(by_entries, |own| own(&before, &after)),
        );
    }
    let mut outcome = Outcome { format: after.format, findings, ..changes(&before, &after) };
    crate::policy::waivers::apply(&mut outcome, &request);
    outcome.findings.retain(|finding| finding.severity == Severity::Error || finding.code != Code::WaiverUnused);
    let name = |side: &Outcome| side.claims.version.clone().or(side.name.clone()).unwrap_or_else(|| "?".into());
    outcome.headline = Some(format!(
        "{} from {} to {}",
        if outcome.ok() { "no regression" } else { "rejected the change" },
        name(&before),
        name(&after)
    ));
    outcome
}

fn changes(before: &Outcome, after: &Outcome) -> Outcome {
    let kept: HashSet<_> = after.entries.iter().map(|entry| &entry.id).collect();
    let removed = before
        .entries
        .iter()
        .filter(|entry| !kept.contains(&entry.id))
        .map(|entry| ("removed", entry, Some(entry.status), None));
    let present = after.entries.iter().filter_map(|entry: &Entry| match entry.change? {
        Change::Same => None,
        Change::Added => Some(("added", entry, None, Some(entry.status))),
        change @ (Change::Better(was) | Change::Worse(was)) => {
            Some((change.name(), entry, Some(was), Some(entry.status)))
        }
        Change::Changed => Some(("changed", entry, Some(entry.status), Some(entry.status))),
    });
    let all: Vec<_> = removed.chain(present).collect();
    let (mut outcome, mut rows) = (Outcome::default(), Vec::new());
    for name in ["removed", "worse", "better", "added", "changed"] {
        let these = || all.iter().filter(|(change, ..)| *change == name);
        outcome.detail(name, these().map(|(_, entry, ..)| entry.id.as_str()).collect::<Value>());
        let shown = |status: &Option<crate::model::Status>| status.map_or("-", |status| status.name()).to_owned();
        rows.extend(these().map(|(_, entry, was, is)| {
            vec![name.to_owned(), entry.id.clone(), entry.kind.to_string(), shown(was), shown(is)]
        }));
    }
    outcome.tables.push(Table { title: "Changes", header: &["change", "entry", "kind", "before", "after"], rows });
    outcome
}
