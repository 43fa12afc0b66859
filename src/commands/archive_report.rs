//! The archive report: a summary that is built from the sanitized report, and is itself checked before it is shown.

use serde_json::{Map, Value, json};

use crate::formats::bundle::rules::archive::LARGEST_REPORT;
use crate::json::{self, Document, Quoting};
use crate::model::{Clean, Code, Entry, Finding, MASK, Outcome, Replay, Report};

/// The lists that grow with a bundle. The verdict's own codes and the waivers are never cut.
const LISTS: [&str; 5] = [
    "/entries",
    "/verification/entryIds",
    "/verification/regression/codes",
    "/archive/index/entryIds",
    "/archive/index/codes",
];
/// No longer list would fit into the largest report.
const LONGEST_LIST: usize = 2500;

/// The report with the archive report's own findings added, and the summary.
pub fn build(outcome: Outcome) -> (Report, Clean<Value>) {
    let report = Report::new(outcome);
    let faults = faults(&report, &summary(&report));
    let mut outcome = report.reopen();
    outcome.findings.splice(..0, faults);
    let report = Report::new(outcome);
    let summary = Clean::new(summary(&report));
    (report, summary)
}

fn size_limit(report: &Report) -> Option<usize> {
    let declared = report.details.get("archive").and_then(|archive| archive.get("maxReportBytes")?.as_u64());
    declared.and_then(|bytes| bytes.min(LARGEST_REPORT.unsigned_abs()).try_into().ok())
}

fn faults(report: &Report, summary: &Value) -> Vec<Finding> {
    let text = format!("{summary:#}");
    let mut findings = Vec::new();
    if let Some(limit) = size_limit(report).filter(|limit| text.len() > *limit) {
        let message = format!("expected a report of at most {limit} bytes (maxReportBytes), found a larger one");
        findings.push(Finding::new(Code::ArchiveReportTooLarge, message));
    }
    if text.contains(MASK)
        && report
            .findings
            .iter()
            .any(|finding| finding.is_error() && finding.code.name().ends_with("secret-like-content"))
    {
        findings.push(Finding::new(Code::ArchiveReportSecretLikeContent, "a value that the report copies was masked"));
    }
    if report.replay == Replay::Differed {
        findings.push(Finding::new(Code::ArchiveReportNondeterministic, "the two passes would give different reports"));
    }
    match Document::parse("archive report", text.into_bytes(), Quoting::Never, Code::Schema) {
        Ok(document) => findings.extend(json::ARCHIVE_REPORT.check(document.root(), Code::Schema)),
        Err(finding) => findings.push(*finding),
    }
    findings
}

/// A section of the verification report without its codes, and with null for the part that an older version lacks.
fn section(report: &Report, name: &str, newer: &[&str]) -> Value {
    let Some(Value::Object(mut section)) = report.details.get(name).cloned() else { return Value::Null };
    section.shift_remove("codes");
    newer.iter().try_fold(&mut section, |object, key| object.entry(*key).or_insert(Value::Null).as_object_mut());
    section.into()
}

/// Bundles up to version 1.2.0 keep the report that their users' tools read.
fn is_classic(report: &Report) -> bool {
    ["", crate::formats::bundle::FORMAT.name].contains(&report.format)
        && report.claims.format_version.as_deref() != Some("1.3.0")
}

fn summary(report: &Report) -> Value {
    let mut summary = classic(report);
    if is_classic(report) {
        return summary;
    }
    let row = |entry: &Entry| json!({"id": entry.id, "kind": entry.kind, "status": entry.status.name(), "counts": entry.counts_json()});
    let added = json!({
        "reportVersion": "1.2.0",
        "format": report.format,
        "entries": report.entries_by_urgency().into_iter().take(LONGEST_LIST).map(row).collect::<Value>(),
        "signatureCheck": report.signature.to_json(),
        "warnings": report.warnings(),
        "waivers": report.waivers,
        "inputs": report.inputs,
        "notChecked": report.not_checked,
    });
    let derived = ["canonicalHash", "completeness"].into_iter().filter_map(|key| report.details.get_key_value(key));
    let added = added.as_object().into_iter().flatten().chain(derived).map(|(key, value)| (key.clone(), value.clone()));
    summary.as_object_mut().into_iter().zip([added]).for_each(|(summary, added)| summary.extend(added));
    fit(summary, report.entries.len(), size_limit(report).unwrap_or(LARGEST_REPORT as usize))
}

/// Cuts every list to the greatest length at which the report fits, and says what was cut.
fn fit(mut summary: Value, entry_count: usize, limit: usize) -> Value {
    let length = |list: &str| summary.pointer(list).and_then(Value::as_array).map_or(0, Vec::len);
    let lengths = LISTS.map(|list| if list == "/entries" { entry_count } else { length(list) });
    let cut = |summary: &mut Value, most: usize| {
        let mut lost = Map::new();
        for (list, length) in LISTS.into_iter().zip(lengths).filter(|(_, length)| *length > most) {
            summary.pointer_mut(list).and_then(Value::as_array_mut).into_iter().for_each(|items| items.truncate(most));
            lost.insert(list.trim_start_matches('/').replace('/', "."), (length - most).into());
        }
        summary.as_object_mut().map(|summary| summary.insert("truncated".into(), lost.into()));
    };
    cut(&mut summary, LONGEST_LIST);
    let fits = |most: &usize| {
        let mut trial = summary.clone();
        cut(&mut trial, *most);
        format!("{trial:#}\n").len() <= limit
    };
    if !fits(&LONGEST_LIST) {
        let most = Vec::from_iter(1..LONGEST_LIST).partition_point(fits);
        cut(&mut summary, most);
    }
    summary
}

fn classic(report: &Report) -> Value {
    let mut ids: Vec<_> = report.entries.iter().map(|entry| entry.id.as_str()).collect();
    ids.sort_unstable();
    let next = match report.ok() {
        true => "Keep this report with the bundle until its retention ends.",
        false => "Do not rely on this bundle until verify-evidence-bundle accepts it and these codes are gone.",
    };
    json!({
        "reportVersion": "1.1.0",
        "bundleId": report.name,
        "core": report.details.get("core"),
        "verification": {
            "status": report.status(),
            "entryCount": ids.len(),
            "entryIds": ids,
            "codes": report.codes(),
            "replayHash": report.replay_hash,
            "regression": report.details.get("regression"),
        },
        "retention": section(report, "retention", &["expiryAdvisory"]),
        "provenance": section(report, "provenance", &["signature", "verificationPlan"]),
        "archive": section(report, "archive", &["index"]),
        "changedState": {"changed": false, "summary": "Files were only read to make this report."},
        "recommendedNextAction": next,
    })
}
