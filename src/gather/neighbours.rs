//! Evidence that lies beside or beneath a manifest which does not pin it. It must not be passed over just because
//! that manifest came first.

use std::collections::HashSet;

use super::detect::{self, Manifest};
use super::discover::{self, Archive, Item};
use super::pass::Pass;
use super::{Evidence, Gatherer, pins};
use crate::formats::checksums::{self, Line};
use crate::formats::{Purpose, Rank};
use crate::model::{Code, Entry, Finding, FindingList, Findings, Severity, quote};
use crate::read::{ScanMode, paths};
use crate::source::{Kind, Member, ReadError, Root, SafePath, Scope, Target, archive};

pub fn check(pass: &mut Pass, manifest: &Manifest, target: &Target, gatherer: &Gatherer<'_>) {
    let Pass { evidence, unpinned, has_no_other_files, .. } = pass;
    if target.scope == Scope::Manifest || (*has_no_other_files && unpinned.is_empty()) {
        return;
    }
    let outcome = &evidence.outcome;
    let read =
        outcome.entries.iter().map(|entry| &entry.path).chain(outcome.control_files.iter().map(|file| &file.path));
    let pinned: HashSet<&str> = read.filter(|path| !unpinned.contains(*path)).map(String::as_str).collect();
    let beside = manifests_beside(manifest, &target.root, &pinned, gatherer);
    let mut findings = FindingList::default();
    if target.scope == Scope::Tree && manifest.owns_folder() {
        report_evidence_beneath(&target.root, &pinned, gatherer, &mut findings);
    }
    let mut others: Vec<_> = match beside {
        Ok(others) => others.into_iter().map(|other| (SafePath::root(), other)).collect(),
        Err(finding) => return evidence.findings.push(*finding),
    };
    // A search of the whole tree comes to these folders by itself.
    if target.scope == Scope::Folder {
        others.extend(nested_manifests(&target.root, &pinned, gatherer));
    }
    for (folder, other) in others {
        if findings.is_full() {
            break;
        }
        if !folder.is_root() || !repeats_entries(&other, &outcome.entries, &target.root, gatherer) {
            // A neighbour is never handed on with the target.
            let scan = gatherer.needs.scan.map(|mode| if mode == ScanMode::Export { ScanMode::On } else { mode });
            let neighbour = gather(&folder, &other, &target.root, scan, gatherer);
            findings.extend(findings_against(&neighbour, &folder, &other, "beside the manifest"));
        }
        let (name, format) = (quote(folder.join(&other.path).as_str()), other.format.name());
        evidence.ledger.also_done(format!("that {name} ({format}) beside it is intact, but not who made that"));
    }
    if gatherer.kind.is_some() {
        evidence.ledger.skipped("evidence of other formats in the same folder, which --kind leaves out");
    }
    evidence.findings.extend(findings.finish("the evidence beside the manifest"));
}

/// The targets that a tool has left below the folder, which would be the target if the folder had no manifest.
fn nested_manifests(root: &Root, pinned: &HashSet<&str>, gatherer: &Gatherer<'_>) -> Vec<(SafePath, Manifest)> {
    let mut manifests = Vec::new();
    for folder in detect::nested_folders(root) {
        if let Ok(manifest) = detect::manifest(&Target::of(root.enter(&folder)), gatherer)
            && !pinned.contains(folder.join(&manifest.path).as_str())
        {
            manifests.push((folder, manifest));
        }
    }
    manifests
}

fn manifests_beside(
    own: &Manifest,
    root: &Root,
    pinned: &HashSet<&str>,
    gatherer: &Gatherer<'_>,
) -> Result<Vec<Manifest>, Box<Finding>> {
    let mut members = root.list(&SafePath::root()).map_err(|error| paths::ENTRY.refuse(".", &error))?;
    members.retain(|member| !pinned.contains(member.name.as_str()) && !is_link_within_folder(root, member));
    let mut others = detect::manifests_of(&detect::probe_files(root, &members, |_| true, Purpose::Search, gatherer));
    others.retain(|other| !pinned.contains(other.path.as_str()) && !is_copy_of(other, own));
    // Manifests of equal rank are ambiguous for one target, and under `--recursive` each is a target of its own.
    if !own.owns_folder() {
        let is_peer = |other: &Manifest| other.format.rank() == own.format.rank();
        let is_promising = |manifest: &Manifest| detect::is_promising(manifest.path.as_str());
        others.retain(|other| !(is_peer(other) && is_promising(other) == is_promising(own)));
    }
    Ok(pins::without_pinned_lists(root, others, gatherer))
}

/// A copy such as `evidence-bundle.json.bak` or `SHA256SUMS.old` is an earlier state, and no claim of its own.
pub fn is_copy_of(other: &Manifest, own: &Manifest) -> bool {
    let is_alike = (own.owns_folder() && other.owns_folder()) || other.path.as_str().starts_with(own.path.as_str());
    is_alike && !detect::is_promising(other.path.as_str())
}

/// Such a link is only another name for a file that is looked at anyway.
pub fn is_link_within_folder(root: &Root, member: &Member) -> bool {
    if member.kind != Kind::Symlink {
        return false;
    }
    let real = SafePath::found(&member.name).ok().and_then(|link| root.real_path(&link));
    real.is_some_and(|real| real.parent() == root.real_path(&SafePath::root()).as_deref())
}

/// Whether a list only gives digests that the entries have just been found to have, so that none has to be read again.
fn repeats_entries(other: &Manifest, entries: &[Entry], root: &Root, gatherer: &Gatherer<'_>) -> bool {
    if other.format.rank() != Rank::List || gatherer.needs.scan.is_some_and(|mode| mode != ScanMode::Off) {
        return false;
    }
    let Ok(bytes) = gatherer.reader.whole(root, &other.path) else { return false };
    let read: HashSet<_> = entries.iter().map(|entry| (Some(entry.path.as_str()), entry.sha256.as_ref())).collect();
    let is_read = |line: &Line| read.contains(&(line.path.as_deref(), Some(&line.digest)));
    checksums::has_only_lines(other.path.name(), &bytes, is_read)
}

/// Reads another manifest, which lies in `folder`, only to see that its files are intact.
pub fn gather(
    folder: &SafePath,
    other: &Manifest,
    root: &Root,
    scan: Option<ScanMode>,
    gatherer: &Gatherer<'_>,
) -> Evidence {
    let target = Target::of_file(root.enter(folder), other.path.clone());
    super::manifest_in(&target, other, &gatherer.for_neighbour(other.format.name(), scan))
}

/// What a neighbour has against the target. That its MD5 is weak, for example, is its own business. `place` says where
/// it lies.
pub fn findings_against(neighbour: &Evidence, folder: &SafePath, other: &Manifest, place: &str) -> Vec<Finding> {
    let (name, mut findings) = (quote(folder.join(&other.path).as_str()), Findings::default());
    for finding in neighbour.findings.iter().filter(|finding| finding.is_error() || finding.code == Code::EntrySkipped)
    {
        findings.push(Finding { message: format!("{} (by {name} {place})", finding.message), ..finding.clone() });
    }
    findings.move_below(folder.as_str());
    findings.to_vec()
}

/// `--recursive` does not enter a bundle, since everything in it is the bundle's. But some formats do not have to
/// list every file, and then another bundle could lie there unseen.
fn report_evidence_beneath(root: &Root, pinned: &HashSet<&str>, gatherer: &Gatherer<'_>, findings: &mut FindingList) {
    for found in discover::within_bundle(root, pinned, gatherer) {
        let (name, mut severity) = (found.path.as_str(), Severity::Warning);
        let what = match (&found.item, root.disk_path(&found.path)) {
            (Item::Archive { is_pinned: true }, _) => continue,
            (Item::Archive { .. }, Some(path)) => match discover::in_archive(&path, false, gatherer) {
                Archive::NoEvidence => continue,
                Archive::Holds(..) => "holds evidence",
                Archive::Unreadable => {
                    severity = Severity::Error;
                    "is an archive that cannot be read"
                }
            },
            (Item::Archive { .. }, None) if archive::has_package_name(found.path.name()) => continue,
            (Item::Link, _) if leads_into(root, &found.path) => continue,
            (Item::Link, _) => "is a link that leads out of the bundle",
            (Item::NeverOpened(_), _) => "has a .env folder or archive, which is never opened",
            (Item::Unsearchable(error @ ReadError::Limit(_)), _) => {
                findings.push(paths::ENTRY.refuse(&found.path.to_string(), error));
                continue;
            }
            _ => "may be evidence",
        };
        let message =
            format!("{} {what}. It lies inside this bundle, which does not pin it", quote(&found.path.to_string()));
        findings.push(Finding::new(Code::EvidenceNotVerified, message).in_file(name).severity(severity));
    }
}

fn leads_into(root: &Root, link: &SafePath) -> bool {
    let (destination, folder) = (root.real_path(link), root.real_path(&SafePath::root()));
    destination.zip(folder).is_some_and(|(destination, folder)| destination.starts_with(folder))
}
