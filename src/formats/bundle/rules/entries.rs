//! What holds for every entry of a manifest, whatever its kind.

use std::collections::HashMap;

use crate::formats::Options;
use crate::formats::bundle::manifest::{ListedEntry, Manifest};
use crate::model::{BundleVersion, Code, Finding, Severity, Status, quote};

/// For each entry whose id an earlier one has, its number and the finding.
pub fn repeated_ids(manifest: &Manifest<'_>) -> Vec<(usize, Finding)> {
    let mut first_numbers = HashMap::with_capacity(manifest.entries().len());
    let mut repeats = Vec::new();
    for (number, entry) in manifest.entries().enumerate() {
        let node = entry.0.get("id");
        let Some(id) = node.str() else { continue };
        let first = *first_numbers.entry(id).or_insert(number);
        if first != number {
            let finding =
                node.finding(Code::DuplicateEntryId, format!("an earlier entry has the id {} too", node.found()));
            repeats.push((number, finding.against(manifest.root.get("entries").item(first).get("id").place())));
        }
    }
    repeats
}

/// Whether a failed or blocked entry is an error. Before version 1.3.0 it only warns, unless a gate is set.
///
/// A test fixture may hold failed entries on purpose. But any manifest can call itself a fixture, so that only
/// counts for a caller who does not rely on the evidence.
pub fn failures_reject(manifest: &Manifest<'_>, options: Options<'_>) -> bool {
    options.is_gated || (manifest.version >= BundleVersion::V1_3 && (options.is_relied_on || !manifest.is_synthetic()))
}

/// Compares the status that an entry's content shows with what the manifest expects and what a release needs.
pub fn status(entry: ListedEntry<'_>, path: &str, found: Status, failures_reject: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    let expected = entry.expected_status();
    let is_as_expected = expected.is(found.name());
    if !is_as_expected {
        let message = format!("{}: expected the status {}, found `{found}`", quote(path), expected.found());
        findings.push(Finding::new(Code::StatusMismatch, message).in_file(path).against(expected.place()));
    }
    if !found.is_passing() && (failures_reject || is_as_expected) {
        let severity = if failures_reject { Severity::Error } else { Severity::Warning };
        findings.push(Finding::not_passing(entry.id(), path, found).severity(severity));
    }
    findings
}
