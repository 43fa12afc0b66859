//! What holds for every entry of a manifest, whatever its kind.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};

use crate::formats::bundle::manifest::{Listing, Manifest, Version};
use crate::model::{Code, Finding, Severity, Status, quote};

/// For each entry whose id an earlier one has, its number and the finding.
pub fn repeated_ids(manifest: &Manifest<'_>) -> Vec<(usize, Finding)> {
    let mut first = HashMap::with_capacity(manifest.entries().len());
    let repeated = manifest.entries().enumerate().filter_map(|(number, entry)| {
        let id = entry.0.get("id");
        match first.entry(id.str()?) {
            Vacant(slot) => {
                slot.insert(number);
                None
            }
            Occupied(earlier) => {
                let finding =
                    id.finding(Code::DuplicateEntryId, format!("an earlier entry has the id {} too", id.found()));
                Some((number, finding.against(manifest.root.get("entries").item(*earlier.get()).get("id").place())))
            }
        }
    });
    repeated.collect()
}

/// The status that an entry's content shows, against what the manifest expects and what a release needs.
pub fn status(manifest: &Manifest<'_>, entry: Listing<'_>, path: &str, found: Status) -> Vec<Finding> {
    let mut findings = Vec::new();
    let expected = entry.expected_status();
    let as_expected = expected.is(found.name());
    if !as_expected {
        let message = format!("{}: expected the status {}, found `{found}`", quote(path), expected.found());
        findings.push(Finding::new(Code::StatusMismatch, message).in_file(path).against(expected.place()));
    }
    let binding = manifest.version >= Version::V1_3 && !manifest.is_synthetic();
    if !found.is_passing() && (binding || as_expected) {
        let finding =
            Finding::new(Code::EntryNotPassing, format!("the entry {} has the status `{found}`", quote(entry.id())));
        findings.push(finding.in_file(path).severity(if binding { Severity::Error } else { Severity::Warning }));
    }
    findings
}
