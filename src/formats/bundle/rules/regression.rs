//! The baseline that a manifest itself records.

use crate::facts::entries::{self, Regression};
use crate::formats::bundle::manifest::Manifest;
use crate::model::{Code, Entry, FINDINGS_BUDGET, Finding, Place, Status};

pub fn check_versions(manifest: &Manifest<'_>) -> Vec<Finding> {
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

/// The same readers gave both the baseline's statuses and the recorded ones, so `rows` have the recorded ones.
pub fn against_own_baseline(manifest: &Manifest<'_>, rows: &mut [Entry]) -> Vec<Regression> {
    // The schema has reported a baseline entry that lacks its id or its status.
    let listed = manifest.regression.get("baselineEntries").items();
    let before: Vec<_> =
        listed.filter_map(|old| Some((old, old.get("id").str()?, Status::parse(old.get("status").str()?)?))).collect();
    if before.is_empty() {
        return Vec::new();
    }
    let mut placed = 0;
    let place = |number: usize, is_gone| {
        placed += 1;
        let Some((old, ..)) = before.get(number) else { return Place::default() };
        let node = old.get(if is_gone { "id" } else { "status" });
        if placed < FINDINGS_BUDGET { node.place() } else { node.position() }
    };
    entries::compare(before.iter().map(|(_, id, status)| (*id, *status)), rows, place).0
}
