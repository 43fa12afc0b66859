//! This release against the one before it.

use std::collections::HashMap;

use crate::format::bundle::Manifest;
use crate::options::Options;
use crate::report::{Code, Entry, Finding, Status, quote};

pub fn check_versions(manifest: &Manifest<'_>, _: &Options) -> Vec<Finding> {
    let pairs = [
        ("baselineVersion", manifest.previous_version, Code::BaselineVersionMismatch),
        ("targetVersion", manifest.current_version, Code::TargetVersionMismatch),
    ];
    let mut findings = Vec::new();
    for (key, original, code) in pairs {
        let copy = manifest.regression.get(key);
        if copy.exists() && original.exists() && copy.str() != original.str() {
            findings.push(copy.expected(code, format!("{} as in core", original.found())).against(original.place()));
        }
    }
    findings
}

/// The entries against the baseline that the manifest itself records.
pub fn check_entries(manifest: &Manifest<'_>, entries: &[Entry]) -> Vec<Finding> {
    let baseline = manifest.regression.get("baselineEntries").items();
    let by_id = if baseline.len() == 0 { HashMap::new() } else { by_id(entries) };
    let regressed = baseline.filter_map(|before| {
        let (id, status) = (before.get("id").str()?, before.get("status"));
        let finding = compare(id, Status::parse(status.str()?)?, by_id.get(id).copied())?;
        Some(if by_id.contains_key(id) {
            finding.against(status.place())
        } else {
            finding.at(before.get("id").place())
        })
    });
    regressed.collect()
}

/// Of entries that share an id, the first.
pub fn by_id(entries: &[Entry]) -> HashMap<&str, &Entry> {
    entries.iter().rev().map(|entry| (entry.id.as_str(), entry)).collect()
}

pub fn compare(id: &str, before: Status, now: Option<&Entry>) -> Option<Finding> {
    let finding = match now {
        None => Finding::new(
            Code::MissingBaselineEntry,
            format!("the baseline has the entry {}, and this release does not", quote(id)),
        ),
        Some(now) if now.status.rank() < before.rank() => {
            let message =
                format!("{} got worse: expected {before} as in the baseline, found {}", quote(id), now.status);
            Finding::new(Code::StatusRegression, message).in_file(&now.path)
        }
        Some(_) => return None,
    };
    Some(finding.detail(id).for_entry(id))
}
