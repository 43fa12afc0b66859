//! An evidence branch as a target: its history, and every bundle on its tip.

mod history;
pub mod marker;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Component, Path};

use serde_json::{Value, json};

use self::marker::{is_marker, markers};
use super::discover;
use super::request::{Request, Revision};
use super::signatures;
use crate::model::{Code, Entry, Finding, Outcome, Status, quote};
use crate::policy::file::Policy;
use crate::read::paths;
use crate::source::{Kind, Root, SafePath, Target};
use crate::util::digest::Digest;
use crate::util::text::count;

/// The marker that a tree holds, and whether it has the right bytes.
pub fn marker(root: &Root) -> Option<(&'static str, bool)> {
    markers().into_iter().find_map(|(name, sha256)| {
        let path = SafePath::new(name).ok().filter(|path| root.kind(path).is_ok())?;
        Some((name, root.read(&path).is_ok_and(|bytes| Digest::sha256(&bytes).hex() == sha256)))
    })
}

/// The marker, if the caller named the root of a commit's tree, and that is an evidence branch.
pub fn at(target: &Target, path: &Path, request: &Request) -> Option<(&'static str, bool)> {
    let is_root = request.revision.is_some() && path.components().all(|part| part == Component::CurDir);
    is_root.then(|| marker(&target.root))?
}

pub fn verify(root: &Root, (marker, genuine): (&str, bool), revision: &Revision, request: &Request) -> Outcome {
    let mut outcome = Outcome { format: "evidence-branch", name: Some(revision.name.clone()), ..Outcome::default() };
    if !genuine {
        outcome.findings.push(
            Finding::new(Code::BranchMarkerInvalid, format!("`{marker}` does not have the bytes of a marker"))
                .in_file(marker),
        );
    }
    if let Err(fault) = history::check(&mut outcome, revision, marker) {
        outcome.findings.extend(super::git_refusal(fault).findings);
    }
    let pinned = bundles(&mut outcome, root, request);
    let found =
        root.walk().map_err(|fault| outcome.findings.push(paths::ENTRY.refuse(".", &fault))).unwrap_or_default();
    outcome
        .findings
        .extend(found.iter().filter_map(|item| Some(paths::ENTRY.refuse(&item.path, item.fault.as_ref()?))));
    let loose: Vec<_> = found
        .iter()
        .filter(|item| item.kind != Kind::Folder && !is_marker(&item.path) && !pinned.contains(&item.path))
        .collect();
    outcome.findings.extend(loose.iter().map(|item| {
        Finding::new(Code::ContentNotChecked, format!("no manifest pins {}", quote(&item.path))).in_file(&item.path)
    }));
    outcome
        .not_checked
        .extend((!loose.is_empty()).then(|| format!("{} that no manifest pins", count(loose.len(), "file"))));
    if outcome.entries.is_empty() {
        // With no bundle to answer them, the caller's demands are not met.
        signatures::absent(&mut outcome, request, "Publish a signed bundle to the branch.");
        super::apply_policy(&mut outcome, request);
    }
    super::apply_waivers(outcome, request)
}

/// Verifies each bundle, and gives the paths that they pin.
fn bundles(outcome: &mut Outcome, root: &Root, request: &Request) -> HashSet<String> {
    // Severities are settled once, for the branch as a whole.
    let policy = Policy { waivers: Vec::new(), ..Policy::clone(&request.policy) };
    let each = Request { strict: false, accept: Vec::new(), policy: policy.into(), ..request.clone() };
    let (mut pinned, mut summaries) = (HashSet::new(), Vec::new());
    for found in discover::beneath(root, None, request).iter().filter(|found| found.fault.is_none()) {
        let (mut bundle, name) = (super::target(&found.target(root), &each), found.path().to_string());
        let placed =
            |path: &str| if found.folder.is_root() { path.to_owned() } else { format!("{}/{path}", found.folder) };
        pinned.extend(
            bundle
                .control_files
                .iter()
                .map(|file| &file.path)
                .chain(bundle.entries.iter().map(|entry| &entry.path))
                .map(|path| placed(path)),
        );
        bundle.findings.retain(|finding| {
            finding.code != Code::UnlistedFile
                || !finding.place.path.as_deref().is_some_and(|path| is_marker(&placed(path)))
        });
        summaries.push(json!({"target": name, "format": bundle.format, "replayHash": bundle.replay_hash, "signatureCheck": bundle.signature.to_json()}));
        outcome.entries.push(Entry {
            status: if bundle.ok() { Status::Pass } else { Status::Fail },
            codes: bundle.codes(),
            counts: vec![("entries", bundle.entries.len() as u64)],
            ..Entry::unread(&name, &name, Cow::Borrowed(bundle.format))
        });
        for mut finding in bundle.findings {
            finding.place.path = Some(finding.place.path.as_deref().map_or_else(|| name.clone(), placed));
            finding.claim.iter_mut().for_each(|claim| claim.path = claim.path.as_deref().map(placed));
            outcome.findings.push(finding);
        }
        outcome.not_checked.extend(bundle.not_checked);
    }
    outcome.not_checked.sort_unstable();
    outcome.not_checked.dedup();
    outcome.checked.push(format!("{} on the tip", count(summaries.len(), "bundle")));
    // The verdict of each bundle is among the branch's own, where waivers have been applied.
    outcome.detail("published", Value::Array(summaries));
    pinned
}
