//! This release against the one before it.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::formats::bundle::manifest::Manifest;
use crate::model::{Change, Code, Entry, Finding, Status, quote};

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

/// The entries against the baseline that the manifest itself records.
pub fn against_own_baseline(manifest: &Manifest<'_>, entries: &mut [Entry]) -> Vec<Finding> {
    let baseline = manifest.regression.get("baselineEntries").items();
    if baseline.len() == 0 {
        return Vec::new();
    }
    let numbers = numbers_of(entries, baseline.clone().map(|before| before.get("id").str().unwrap_or_default()));
    let regressed = baseline.zip(numbers).filter_map(|(before, number)| {
        let (id, status) = (before.get("id").str()?, before.get("status"));
        let finding = compare(id, Status::parse(status.str()?)?, number.and_then(|number| entries.get_mut(number)))?;
        Some(if number.is_some() { finding.against(status.place()) } else { finding.at(before.get("id").place()) })
    });
    regressed.collect()
}

/// The entries against those of the previous release's real bundle.
pub fn against_release(before: &[Entry], entries: &mut [Entry]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (old, number) in before.iter().zip(numbers_of(entries, before.iter().map(|old| old.id.as_str()))) {
        let mut new = number.and_then(|number| entries.get_mut(number));
        findings.extend(compare(&old.id, old.status, new.as_deref_mut()));
        let Some(new) = new else { continue };
        if new.kind != old.kind {
            let message = format!(
                "{}: expected the kind {} as in the baseline, found {}",
                quote(&old.id),
                quote(&old.kind),
                quote(&new.kind)
            );
            findings.push(
                Finding::new(Code::BaselineKindChanged, message).in_file(&new.path).detail(&old.id).for_entry(&old.id),
            );
        }
        if new.change == Some(Change::Same) && (new.sha256 != old.sha256 || new.kind != old.kind) {
            new.change = Some(Change::Changed);
        }
    }
    findings
}

/// For each id, the number of the first entry that has it. Until it is compared, each entry counts as added.
fn numbers_of<'a>(entries: &mut [Entry], ids: impl Iterator<Item = &'a str>) -> Vec<Option<usize>> {
    entries.iter_mut().for_each(|entry| entry.change = Some(Change::Added));
    let numbers: HashMap<_, _> =
        entries.iter().enumerate().rev().map(|(number, entry)| (entry.id.as_str(), number)).collect();
    ids.map(|id| numbers.get(id).copied()).collect()
}

fn compare(id: &str, before: Status, now: Option<&mut Entry>) -> Option<Finding> {
    let Some(now) = now else {
        let message = format!("the baseline has the entry {}, and this release does not", quote(id));
        return Some(Finding::new(Code::MissingBaselineEntry, message).detail(id).for_entry(id));
    };
    let order = now.status.rank().cmp(&before.rank());
    now.change = Some(match order {
        Ordering::Less => Change::Worse(before),
        Ordering::Equal => Change::Same,
        Ordering::Greater => Change::Better(before),
    });
    order.is_lt().then(|| {
        let message = format!("{} got worse: expected {before} as in the baseline, found {}", quote(id), now.status);
        Finding::new(Code::StatusRegression, message).in_file(&now.path).detail(id).for_entry(id)
    })
}
