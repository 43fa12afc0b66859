//! The archive report: a summary that is built from the sanitized report, and is itself checked before it is shown.

use serde_json::{Value, json};

use crate::report::{Clean, Code, Finding, MASK, Outcome, Replay, Report};
use crate::rules::archive::LARGEST_REPORT;
use crate::schema::{self, Document, Quoting};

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
        Ok(document) => findings.extend(schema::ARCHIVE_REPORT.check(document.root(), Code::Schema)),
        Err(finding) => findings.push(*finding),
    }
    findings
}

/// A section of the verification report without its codes, and with null for the part that an older version lacks.
fn section(report: &Report, name: &str, newer: &[&str]) -> Value {
    let Some(Value::Object(mut section)) = report.details.get(name).cloned() else { return Value::Null };
    section.shift_remove("codes");
    newer.iter().fold(Some(&mut section), |object, key| object?.entry(*key).or_insert(Value::Null).as_object_mut());
    section.into()
}

fn summary(report: &Report) -> Value {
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
