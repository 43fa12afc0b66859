//! The archive index against the manifest.

use std::collections::HashMap;

use super::retention::Advisory;
use super::{Constant, constants};
use crate::formats::bundle::manifest::{ListedEntry, Manifest};
use crate::json::{self, Document, Node};
use crate::model::{Code, Finding, quote};

use crate::util::limits;

/// The keys that have the same place in both documents.
const SHARED: &[(&str, Code)] = &[
    ("bundleId", Code::ArchiveIndexBundleMismatch),
    ("generatedAt", Code::ArchiveIndexGeneratedAtMismatch),
    ("core.currentVersion", Code::ArchiveIndexCurrentVersionMismatch),
    ("core.previousVersion", Code::ArchiveIndexPreviousVersionMismatch),
    ("retention.retainUntil", Code::ArchiveIndexRetentionMismatch),
    ("provenance.sourceTag", Code::ArchiveIndexProvenanceMismatch),
    ("provenance.signature.status", Code::ArchiveIndexProvenanceMismatch),
    ("provenance.signature.verificationPlan.status", Code::ArchiveIndexProvenanceMismatch),
];

pub fn check(manifest: &Manifest<'_>, document: &Document) -> Vec<Finding> {
    let index = document.root();
    if let Err(limit) = limits::ENTRIES.check(ListedEntry::all_in(index).len()) {
        return vec![Finding::past(limit, "the index").at(index.get("entries").place())];
    }
    let mut findings = json::ARCHIVE_INDEX.check(index, Code::ArchiveIndexSchema);

    if json::gave_up(&findings) || !index.is_object() {
        return findings;
    }
    let unchanged = [("changed", Constant::Flag(false), Code::ArchiveIndexChangedStateDetected)];
    findings.extend(constants(index.get("changedState"), &unchanged));
    for (keys, code) in SHARED {
        let (copy, original) = (index.at(keys), manifest.root.at(keys));
        let same_instant = copy.time().is_some() && copy.time() == original.time();
        if original.exists() && copy.str() != original.str() && !same_instant {
            findings.push(differs(copy, original, *code));
        }
    }
    let advisory = [("status", Constant::Text(Advisory::of(manifest).0.name()), Code::ArchiveIndexAdvisoryMismatch)];
    findings.extend(constants(index.at("retention.advisory"), &advisory));
    findings.extend(entries(manifest, index));
    findings
}

fn differs(copy: Node<'_>, original: Node<'_>, code: Code) -> Finding {
    copy.expected(code, format!("{} as in the manifest", original.found())).against(original.place())
}

fn entries(manifest: &Manifest<'_>, index: Node<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    // For each id, the manifest's entry and how often the index has yet to list it.
    let mut open: HashMap<&str, (ListedEntry<'_>, usize)> = HashMap::with_capacity(manifest.entries().len());
    manifest.entries().for_each(|entry| open.entry(entry.id()).or_insert((entry, 0)).1 += 1);
    for copy in ListedEntry::all_in(index) {
        let Some((original, owed @ 1..)) = open.get_mut(copy.id()) else {
            let message = format!("the index lists {} more often than the manifest does", quote(copy.id()));
            findings.push(copy.0.get("id").finding(Code::ArchiveIndexEntryMismatch, message).for_entry(copy.id()));
            continue;
        };
        *owed -= 1;
        for field in [ListedEntry::kind, ListedEntry::sha256, ListedEntry::expected_status] {
            let (ours, theirs) = (field(copy), field(*original));
            if !ours.str().unwrap_or_default().eq_ignore_ascii_case(theirs.str().unwrap_or_default()) {
                findings.push(
                    differs(ours, theirs, Code::ArchiveIndexEntryMetadataMismatch)
                        .detail(copy.id())
                        .for_entry(copy.id()),
                );
            }
        }
    }
    for entry in manifest.entries().filter(|entry| open.remove(entry.id()).is_some_and(|(_, owed)| owed > 0)) {
        let finding = index
            .get("entries")
            .finding(Code::ArchiveIndexEntryMismatch, format!("the index lacks {}", quote(entry.id())));
        findings.push(finding.against(entry.0.get("id").place()).for_entry(entry.id()));
    }
    findings
}
