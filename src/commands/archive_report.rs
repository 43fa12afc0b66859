//! The archive report: a summary of a verdict, which is itself checked before the verdict is settled.

use serde_json::{Map, Value, json};

use crate::formats::bundle;
use crate::formats::bundle::rules::archive::LARGEST_REPORT;
use crate::json::{self, Document, Quoting};
use crate::model::items::NAMED_ITEMS;
use crate::model::{Clean, Code, Entry, Finding, MASK, Replay, Verdict};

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

fn size_limit(report: &Verdict) -> Option<usize> {
    let declared = report.details.get("archive").and_then(|archive| archive.get("maxReportBytes")?.as_u64());
    declared.and_then(|bytes| bytes.min(LARGEST_REPORT.unsigned_abs()).try_into().ok())
}

/// What is wrong with the summary that this verdict would have.
pub fn audit(report: &Verdict) -> Vec<Finding> {
    let text = format!("{:#}", *summary(report));
    let mut findings = Vec::new();
    if let Some(limit) = size_limit(report).filter(|limit| text.len() > *limit) {
        let message = format!("expected a report of at most {limit} bytes (maxReportBytes), found a larger one");
        findings.push(Finding::new(Code::ArchiveReportTooLarge, message));
    }
    let is_secret = |finding: &Finding| finding.is_error() && finding.code.name().ends_with("secret-like-content");
    if text.contains(MASK) && report.findings().iter().any(is_secret) {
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

/// A section of the verification report without its codes. `newer` leads to the part that an older bundle version
/// lacks, and the first key on the way that is missing becomes null.
fn section(report: &Verdict, name: &str, newer: &[&str]) -> Value {
    let Some(Value::Object(mut section)) = report.details.get(name).cloned() else { return Value::Null };
    section.shift_remove("codes");
    let mut object = &mut section;
    for key in newer {
        match object.entry(*key).or_insert(Value::Null) {
            Value::Object(inner) => object = inner,
            _ => break,
        }
    }
    section.into()
}

/// Bundles up to version 1.2.0 keep the report that their users' tools read.
fn keeps_version_1_1(report: &Verdict) -> bool {
    ["", bundle::NAME].contains(&report.format)
        && !matches!(report.release.format_version.as_deref(), Some("1.3.0" | "1.4.0"))
}

pub fn summary(report: &Verdict) -> Clean<Value> {
    let summary = version_1_1(report);
    Clean::new(if keeps_version_1_1(report) { summary } else { version_1_2(report, summary) })
}

fn version_1_2(report: &Verdict, mut summary: Value) -> Value {
    let row = |entry: &Entry| json!({"id": entry.id, "kind": entry.kind, "status": entry.status.name(), "counts": entry.counts_json()});
    set(&mut summary, "reportVersion", json!("1.2.0"));
    set(&mut summary, "format", json!(report.format));
    set(&mut summary, "entries", report.entries_by_urgency().into_iter().take(LONGEST_LIST).map(row).collect());
    set(&mut summary, "signatureCheck", report.signature.to_json());
    set(&mut summary, "warnings", json!(report.warnings()));
    set(&mut summary, "waivers", json!(report.waivers()));
    set(&mut summary, "inputs", json!(report.inputs));
    set(&mut summary, "notChecked", json!(report.checks().not_checked()));
    for key in ["canonicalHash", "completeness"] {
        if let Some(value) = report.details.get(key) {
            set(&mut summary, key, value.clone());
        }
    }
    if !report.review.gates.is_empty() {
        set(&mut summary, "gates", json!(report.review.gates));
    }
    let limit = size_limit(report).unwrap_or(LARGEST_REPORT as usize);
    let Some(changes) = report.review.changes_json(NAMED_ITEMS) else {
        return cut_to_size(summary, report.entries.len(), limit);
    };
    let mut with_changes = summary.clone();
    set(&mut with_changes, "changes", changes);
    let with_changes = cut_to_size(with_changes, report.entries.len(), limit);
    if format!("{with_changes:#}\n").len() <= limit {
        return with_changes;
    }
    // A manifest's limit was chosen without this key in mind, so the key goes before the report is refused.
    set(&mut summary, "changes", Value::Null);
    cut_to_size(summary, report.entries.len(), limit)
}

fn set(summary: &mut Value, key: &str, value: Value) {
    if let Value::Object(members) = summary {
        members.insert(key.to_owned(), value);
    }
}

/// Cuts every list to the greatest length at which the report is within the limit, and says what was cut.
fn cut_to_size(mut summary: Value, entry_count: usize, limit: usize) -> Value {
    let length = |list: &str| summary.pointer(list).and_then(Value::as_array).map_or(0, Vec::len);
    let lengths = LISTS.map(|list| if list == "/entries" { entry_count } else { length(list) });
    let cut = |summary: &mut Value, most: usize| {
        let mut lost = Map::new();
        for (list, length) in LISTS.into_iter().zip(lengths) {
            if let Some(Value::Array(items)) = summary.pointer_mut(list)
                && length > most
            {
                items.truncate(most);
                lost.insert(list.trim_start_matches('/').replace('/', "."), (length - most).into());
            }
        }
        set(summary, "truncated", lost.into());
    };
    cut(&mut summary, LONGEST_LIST);
    // Masks and escapes change the size.
    let mut summary = Clean::new(summary).reopen();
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

/// The archive report of version 1.1.0, to which 1.2.0 only adds.
fn version_1_1(report: &Verdict) -> Value {
    let mut ids: Vec<_> = report.entries.iter().map(|entry| entry.id.as_str()).collect();
    ids.sort_unstable();
    let next = if report.ok() {
        "Keep this report with the bundle until its retention ends."
    } else {
        "Do not rely on this bundle until verify-evidence-bundle accepts it and these codes are gone."
    };
    json!({
        "reportVersion": "1.1.0",
        "bundleId": report.release.name,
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
