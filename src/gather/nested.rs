//! The bundles and checksum lists beneath a folder of reports. A report that was changed or removed after one of them had
//! pinned it is no evidence.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::detect::{self, Manifest};
use super::{Evidence, Gatherer, neighbours, pins};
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

/// `pinned` has the files that the target's own manifest lists. All files have been scanned already. It gives the files that
/// are known to be no reports: the manifests, and the plain files of bundles.
pub fn check(
    evidence: &mut Evidence,
    mut pinned: HashSet<SafePath>,
    target: &Target,
    gatherer: &Gatherer<'_>,
) -> HashSet<SafePath> {
    let (mut all, mut labelled, mut amount) = (Vec::new(), HashMap::new(), 0);
    let rows =
        evidence.outcome.entries.iter().filter(|row| row.kind == kinds::FILE.name && !target.leaves_out(&row.path));
    let (files, mut known) = (rows.filter_map(|row| SafePath::found(&row.path).ok()).collect(), HashSet::new());
    for (folder, manifest) in manifests_among(files, target, gatherer) {
        known.insert(folder.join(&manifest.path));
        if manifest.format.rank() == Rank::Document {
            continue;
        }
        // Each may pin the same files, so the work stops where its findings could no longer be shown.
        if crate::util::limits::ENTRIES.check(amount).is_err() {
            evidence.findings.push(Finding::too_many("the manifests in the folder"));
            return known;
        }
        let nested = neighbours::gather(&folder, &manifest, &target.root, Some(ScanMode::Off), gatherer);
        let findings = neighbours::findings_against(&nested, &folder, &manifest, "in the folder");
        let has_a_file = nested.outcome.entries.iter().any(|row| row.bytes.is_some());
        amount += findings.len();
        all.push(Nested { path: folder.join(&manifest.path), findings, has_a_file });
        let own_files = nested.outcome.control_files.iter().filter_map(|file| SafePath::found(&file.path).ok());
        known.extend(own_files.map(|path| folder.join(&path)));
        for row in nested.outcome.entries {
            let Ok(path) = SafePath::found(&row.path).map(|path| folder.join(&path)) else { continue };
            let is_own_kind = gatherer.custom_kinds.iter().any(|kind| kind.name == row.kind);
            if is_own_kind || (!row.kind.starts_with("x-") && !manifest.format.is_only_a_list()) {
                known.insert(path.clone());
            }
            if is_own_kind && row.bytes.is_some() {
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
    known
}

/// The manifests among these files, and what they list. A mere list of digests says nothing of what its files are.
pub fn manifests_and_entries(files: Vec<SafePath>, target: &Target, gatherer: &Gatherer<'_>) -> HashSet<SafePath> {
    let mut found = HashSet::new();
    for (folder, manifest) in manifests_among(files, target, gatherer) {
        if !manifest.format.is_only_a_list() {
            let listed = pins::pinned_by(&manifest, &target.root.enter(&folder), gatherer);
            found.extend(listed.iter().map(|path| folder.join(path)));
        }
        found.insert(folder.join(&manifest.path));
    }
    found
}

/// Each with its folder.
fn manifests_among(files: Vec<SafePath>, target: &Target, gatherer: &Gatherer<'_>) -> Vec<(SafePath, Manifest)> {
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in files {
        let member = Member { name: path.name().to_owned(), kind: Kind::File, exact: true };
        folders.entry(path.parent()).or_default().push(member);
    }
    let (search, mut found) = (gatherer.for_search(), Vec::<(SafePath, Manifest)>::new());
    for (folder, members) in folders {
        let probed = detect::probe_files(&target.root.enter(&folder), &members, |_| true, Purpose::Search, &search);
        let (mut manifests, first) = (detect::manifests_of(&probed), found.len());
        manifests.sort_by_key(|manifest| (manifest.format.rank(), !detect::is_promising(manifest.path.as_str())));
        for manifest in manifests {
            if !found.iter().skip(first).any(|(_, earlier)| neighbours::is_copy_of(&manifest, earlier)) {
                found.push((folder.clone(), manifest));
            }
        }
    }
    found
}

/// A policy's own kinds are only known by the label that a bundle gives them.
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
