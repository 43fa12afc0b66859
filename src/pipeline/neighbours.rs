//! Evidence that lies beside or beneath a manifest which does not pin it. It must not be passed over just because
//! that manifest came first.

use std::collections::HashSet;

use super::detect::{self, Manifest};
use super::discover::{self, Item};
use super::pass::Run;
use super::{Request, examine};
use crate::formats::Occasion;
use crate::model::{Code, Finding, quote};
use crate::policy::Policy;
use crate::read::paths;
use crate::source::{Kind, Member, Root, SafePath, Scope, Target};

pub fn check(run: &mut Run, manifest: &Manifest, target: &Target, request: &Request) {
    let is_all_accounted_for = run.has_no_other_files && run.unpinned.is_empty();
    if target.scope == Scope::Manifest || !run.is_complete() || is_all_accounted_for {
        return;
    }
    let outcome = &run.outcome;
    let read =
        outcome.entries.iter().map(|entry| &entry.path).chain(outcome.control_files.iter().map(|file| &file.path));
    let pinned: HashSet<&str> = read.filter(|path| !run.unpinned.contains(*path)).map(String::as_str).collect();
    let beside = manifests_beside(manifest, &target.root, &pinned, request);
    let mut findings = Vec::new();
    if target.scope == Scope::Tree && manifest.owns_folder() {
        findings = evidence_beneath(&target.root, &pinned, request);
    }
    match beside {
        Ok(others) => {
            for other in others {
                findings.extend(verify_beside(&other, &target.root, request));
                let (name, format) = (quote(other.path.as_str()), other.format.name());
                run.ledger.also_done(format!("that {name} ({format}) beside it is intact, but not who made that"));
            }
        }
        Err(finding) => findings.push(*finding),
    }
    run.outcome.findings.extend(findings);
}

fn manifests_beside(
    own: &Manifest,
    root: &Root,
    pinned: &HashSet<&str>,
    request: &Request,
) -> Result<Vec<Manifest>, Box<Finding>> {
    let mut members = root.list(&SafePath::root()).map_err(|error| paths::ENTRY.refuse(".", &error))?;
    members.retain(|member| !pinned.contains(member.name.as_str()) && !is_link_within_folder(root, member));
    let mut others = detect::manifests_of(&detect::look_into(root, &members, |_| true, Occasion::Search, request));
    // A copy such as `evidence-bundle.json.bak` is an earlier state of this bundle, and no claim of its own.
    let is_copy =
        |other: &Manifest| own.owns_folder() && other.owns_folder() && !detect::is_promising(other.path.as_str());
    others.retain(|other| !pinned.contains(other.path.as_str()) && !is_copy(other));
    // Manifests of equal rank are ambiguous for one target, and under `--recursive` each is a target of its own.
    if !own.owns_folder() {
        let is_peer = |other: &Manifest| other.format.rank() == own.format.rank();
        let is_promising = |manifest: &Manifest| detect::is_promising(manifest.path.as_str());
        others.retain(|other| !(is_peer(other) && is_promising(other) == is_promising(own)));
    }
    Ok(others)
}

/// Such a link is only another name for a file that is looked at anyway.
pub fn is_link_within_folder(root: &Root, member: &Member) -> bool {
    if member.kind != Kind::Symlink {
        return false;
    }
    let real = SafePath::found(&member.name).ok().and_then(|link| root.real_path(&link));
    real.is_some_and(|real| real.parent() == root.real_path(&SafePath::root()).as_deref())
}

/// Checks that another manifest in the folder holds. The caller's keys and expectations are for the target alone.
fn verify_beside(other: &Manifest, root: &Root, request: &Request) -> Vec<Finding> {
    let request = Request {
        kind: Some(other.format.name().to_owned()),
        policy: Policy { kinds: request.policy.kinds.clone(), ..Policy::default() }.into(),
        allow_unsigned: true,
        ignore_missing: request.ignore_missing,
        replay: Some(false),
        ..Request::with_reader(request.now, request.reader.clone())
    };
    let mut findings = examine(&Target::of_file(root.clone(), other.path.clone()), &request).outcome.findings;
    // Its warnings, such as that MD5 is weak, say nothing against the target.
    findings.retain(|finding| finding.is_error() || finding.code == Code::EntrySkipped);
    for finding in &mut findings {
        finding.message = format!("{} (by {} beside the manifest)", finding.message, quote(other.path.as_str()));
    }
    findings
}

/// `--recursive` does not enter a bundle, since everything in it is the bundle's. But some formats do not have to
/// list every file, and then another bundle could lie there unseen.
fn evidence_beneath(root: &Root, pinned: &HashSet<&str>, request: &Request) -> Vec<Finding> {
    let mut findings = Vec::new();
    for found in discover::within_bundle(root, pinned, request) {
        let is_evidence = match &found.item {
            Item::Manifest { .. } | Item::Leftover(_) | Item::Unsearchable(_) => true,
            Item::Archive { is_pinned: true } | Item::Link => false,
            Item::Archive { is_pinned: false } => match root.disk_path(&found.path) {
                Some(path) => !matches!(discover::in_archive(&path, false, request), discover::Archive::NoEvidence),
                None => true,
            },
        };
        if is_evidence {
            let message = format!("{} lies inside this bundle, which does not pin it", quote(found.path.as_str()));
            findings.push(Finding::new(Code::EvidenceNotVerified, message).in_file(found.path.as_str()));
        }
    }
    findings
}
