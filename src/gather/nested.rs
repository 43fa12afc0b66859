//! The bundles and checksum lists beneath a folder of reports. A report that was changed or removed after one of them had
//! pinned it is no evidence.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::detect::{self, Manifest};
use super::{Evidence, Gatherer, neighbours};
use crate::formats::{Purpose, Rank};
use crate::kinds;
use crate::model::{ContentStatus, Entry, Finding, FindingList};
use crate::read::ScanMode;
use crate::source::{Kind, Member, SafePath, Target};

struct Nested {
    path: SafePath,
    findings: Vec<Finding>,
    has_a_file: bool,
}

/// `pinned` has the files that the target's own manifest lists. All files have been scanned already.
pub fn check(evidence: &mut Evidence, mut pinned: HashSet<SafePath>, target: &Target, gatherer: &Gatherer<'_>) {
    let (mut all, mut labelled, mut amount) = (Vec::new(), HashMap::new(), 0);
    for (folder, manifest) in manifests_among(&evidence.outcome.entries, target, gatherer) {
        // Each may pin the same files, so the work stops where its findings could no longer be shown.
        if crate::util::limits::ENTRIES.check(amount).is_err() {
            evidence.findings.push(Finding::too_many("the manifests in the folder"));
            return;
        }
        let nested = neighbours::gather(&folder, &manifest, &target.root, Some(ScanMode::Off), gatherer);
        let findings = neighbours::findings_against(&nested, &folder, &manifest, "in the folder");
        let has_a_file = nested.outcome.entries.iter().any(|row| row.bytes.is_some());
        amount += findings.len();
        all.push(Nested { path: folder.join(&manifest.path), findings, has_a_file });
        for row in nested.outcome.entries {
            let Ok(path) = SafePath::found(&row.path).map(|path| folder.join(&path)) else { continue };
            if row.kind != kinds::FILE.name && row.bytes.is_some() {
                labelled.insert(path.to_string(), row);
            }
            pinned.insert(path);
        }
    }
    let mut findings = FindingList::default();
    // A bundle may keep the manifest of another release, or a list of what is shipped, without any of their files.
    for nested in all.into_iter().filter(|nested| nested.has_a_file || !pinned.contains(&nested.path)) {
        findings.extend(nested.findings);
        evidence
            .ledger
            .also_done("that the bundles and checksum lists in the folder are intact, but not who made them");
    }
    evidence.findings.extend(findings.finish("the manifests in the folder"));
    take_labels(evidence, &labelled);
}

/// Each with its folder.
fn manifests_among(rows: &[Entry], target: &Target, gatherer: &Gatherer<'_>) -> Vec<(SafePath, Manifest)> {
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in rows.iter().filter(|row| row.kind == kinds::FILE.name && !target.leaves_out(&row.path)) {
        if let Ok(path) = SafePath::found(&row.path) {
            let member = Member { name: path.name().to_owned(), kind: Kind::File, exact: true };
            folders.entry(path.parent()).or_default().push(member);
        }
    }
    let (search, mut found) = (gatherer.for_search(), Vec::<(SafePath, Manifest)>::new());
    for (folder, members) in folders {
        let probed = detect::probe_files(&target.root.enter(&folder), &members, |_| true, Purpose::Search, &search);
        let (mut manifests, first) = (detect::manifests_of(&probed), found.len());
        manifests.sort_by_key(|manifest| (manifest.format.rank(), !detect::is_promising(manifest.path.as_str())));
        for manifest in manifests.into_iter().filter(|manifest| manifest.format.rank() != Rank::Document) {
            if !found.iter().skip(first).any(|(_, earlier)| neighbours::is_copy_of(&manifest, earlier)) {
                found.push((folder.clone(), manifest));
            }
        }
    }
    found
}

/// Some kinds, such as a policy's own, are only known by the label that a bundle gives them.
fn take_labels(evidence: &mut Evidence, labelled: &HashMap<String, Entry>) {
    for (number, row) in evidence.outcome.entries.iter_mut().enumerate() {
        if let Some(entry) = labelled.get(&row.path).filter(|_| row.kind == kinds::FILE.name && row.status.is_passing())
        {
            (row.kind, row.status) = (entry.kind.clone(), entry.status);
            if !row.status.is_passing() {
                evidence.statuses.push(ContentStatus { row: number, status: Some(row.status), recorded: None });
            }
        }
    }
}
