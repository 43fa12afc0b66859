//! An evidence branch as a target: its history, and every bundle on its tip.

#[cfg(feature = "git")]
mod history;
pub mod marker;

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::json;

use self::marker::{MARKERS, Marker, is_marker};
use super::discover::{self, Item, Search};
use super::{Evidence, Gatherer, Part, trust};
use crate::formats::Leftover;
use crate::model::{Check, Code, Entry, Extent, Finding, FindingList, Severity, Status, quote};
use crate::read::{self, ExpectedFile, Origin, paths};
use crate::source::{Kind, PathCount, Revision, SafePath, Scope, Target, WalkEntry};
use crate::util::limits::{self, Limit};
use crate::util::memory::Total;
use crate::util::text::count;

pub struct Branch<'a> {
    tip: &'a Target,
    revision: &'a Revision,
    marker: Marker,
}

/// The branch, if the caller named the whole tree of a commit, and that has a marker.
pub fn at<'a>(target: &'a Target, gatherer: &Gatherer<'_>) -> Option<Branch<'a>> {
    let revision = target.revision.as_ref().filter(|_| target.is_commit_root)?;
    Some(Branch { tip: target, revision, marker: Marker::find(&target.root, &gatherer.reader)? })
}

/// Each bundle is a release of its own, so `each` gathers and judges it by itself. The verdict is the whole branch's.
pub fn gather(branch: &Branch<'_>, gatherer: &Gatherer<'_>, each: &dyn Fn(&Target) -> Evidence) -> Evidence {
    let Branch { tip, revision, marker } = branch;
    let mut evidence = Evidence::begin(tip);
    evidence.outcome.format = "evidence-branch";
    evidence.outcome.release.name = Some(revision.name.clone());
    if !marker.is_genuine {
        let message = format!("`{}` does not have the bytes of a marker", marker.name);
        evidence.findings.push(Finding::new(Code::BranchMarkerInvalid, message).in_file(marker.name));
    }
    #[cfg(feature = "git")]
    match history::check(&mut evidence, revision, marker.name, gatherer.since) {
        Ok(commits) => evidence.extent = Extent::of(commits),
        Err(error) => {
            evidence.findings.append(super::git_rejection(error));
            evidence.ledger.blocked(Check::History);
        }
    }
    let (mut listed, mut findings) = (Listed::default(), FindingList::default());
    // A small tree can repeat a bundle millions of times, so its files are counted before any bundle is verified.
    match tip.root.walk() {
        Ok(found) => match gather_bundles(tip, gatherer, each, &mut listed, &mut findings, &mut evidence) {
            Ok(()) => {
                let loose = report_loose_files(found, &listed.files, &mut findings, &mut evidence);
                scan(loose, tip, gatherer, &mut findings);
            }
            Err(limit) => findings.push(Finding::past(limit, "the branch")),
        },
        Err(error) => findings.push(paths::ENTRY.refuse(".", &error)),
    }
    evidence.findings.extend(findings.finish("the branch"));
    if evidence.outcome.entries.is_empty() {
        // With no bundle to answer them, the branch itself is held to the caller's expectations.
        trust::unsigned("Publish a signed bundle to the branch.", gatherer, &mut evidence);
        evidence.parts.push(Part::default());
    }
    evidence
}

/// What the bundles on the tip list.
#[derive(Default)]
struct Listed {
    /// From the root of the branch.
    files: HashSet<String>,
    count: PathCount,
}

fn gather_bundles(
    tip: &Target,
    gatherer: &Gatherer<'_>,
    each: &dyn Fn(&Target) -> Evidence,
    listed: &mut Listed,
    findings: &mut FindingList,
    evidence: &mut Evidence,
) -> Result<(), Limit> {
    let (tip, mut published) = (Target { left_out: MARKERS.map(str::to_owned).into(), ..tip.clone() }, Vec::new());
    for found in discover::beneath(&tip.root, Search::ByContent, gatherer) {
        if let Item::Leftover(Leftover { what, severity: Severity::Error }) = found.item {
            let finding = Finding::new(Code::EvidenceNotVerified, format!("{} {what}", quote(found.path.as_str())));
            findings.push(finding.in_file(found.path.as_str()).severity(Severity::Error));
        }
        if let Item::Unsearchable(error) = &found.item {
            findings.push(paths::ENTRY.refuse(&found.path.to_string(), error).unwaivable());
        }
        let (Item::Manifest { folder, .. }, Some(target)) = (&found.item, found.target(&tip, Scope::Folder)) else {
            continue;
        };
        let (name, judged) = (found.path.to_string(), each(&target));
        let bundle = &judged.outcome;
        for row in &bundle.entries {
            listed.count.add(folder.as_str().len() + row.path.len().max(row.id.len()))?;
        }
        let paths =
            bundle.control_files.iter().map(|file| &file.path).chain(bundle.entries.iter().map(|row| &row.path));
        listed.files.extend(paths.map(|path| from_the_root(folder, path)));
        evidence.other_ids.extend(bundle.entries.iter().map(|entry| entry.id.clone()));
        published.push(json!({
            "target": name,
            "format": bundle.format,
            "replayHash": bundle.replay_hash,
            "signatureCheck": bundle.signature.to_json(),
        }));
        let sha256 =
            bundle.control_files.first().filter(|_| gatherer.needs.sha256).map(|manifest| manifest.sha256.clone());
        include_bundle(judged, &name, folder, findings, evidence);
        if let Some(row) = evidence.outcome.entries.last_mut() {
            row.sha256 = sha256;
        }
        if findings.is_full() {
            return Ok(());
        }
    }
    evidence.ledger.also_done(format!("{} on the tip", count(published.len(), "bundle")));
    evidence.outcome.detail("published", published);
    Ok(())
}

fn from_the_root(folder: &SafePath, path: &str) -> String {
    if folder.is_root() { path.to_owned() } else { format!("{folder}/{path}") }
}

/// Gives a bundle its row, and makes its findings and its ledger the branch's.
fn include_bundle(
    mut bundle: Evidence,
    name: &str,
    folder: &SafePath,
    findings: &mut FindingList,
    branch: &mut Evidence,
) {
    let is_ok = !bundle.findings.has_error() && bundle.extent != Extent::Stopped;
    branch.outcome.entries.push(Entry {
        status: if is_ok { Status::Pass } else { Status::Fail },
        codes: Finding::listed_codes(&bundle.findings, Severity::Error),
        counts: vec![("entries", bundle.outcome.entries.len() as u64)],
        ..Entry::unread(name, name, Cow::Borrowed(bundle.outcome.format))
    });
    bundle.findings.move_below(folder.as_str());
    bundle.findings.default_to_file(name);
    findings.extend(bundle.findings.iter().cloned());
    for (waiver, items) in bundle.outcome.waived_items {
        *branch.outcome.waived_items.entry(waiver).or_default() += items;
    }
    branch.other_ids.append(&mut bundle.other_ids);
    branch.extent = branch.extent.and(bundle.extent);
    branch.ledger.include(bundle.ledger.without_routine());
}

fn report_loose_files(
    found: Vec<WalkEntry>,
    listed: &HashSet<String>,
    findings: &mut FindingList,
    evidence: &mut Evidence,
) -> Vec<SafePath> {
    let (mut loose, mut files) = (0, Vec::new());
    for item in found {
        if let Some(error) = &item.error {
            findings.push(paths::ENTRY.refuse(&item.path, error));
        }
        // A folder whose name the path rule refuses was not entered, so it stands for its files.
        let is_searched_folder = item.kind == Kind::Folder && item.safe.is_some();
        if !is_searched_folder && !is_marker(&item.path) && !listed.contains(&item.path) {
            let message = format!("no manifest pins {}", quote(&item.path));
            findings.push(Finding::new(Code::ContentNotChecked, message).in_file(&item.path));
            loose += 1;
            files.extend(item.safe.filter(|_| item.kind == Kind::File));
        }
    }
    if loose > 0 {
        evidence.ledger.skipped(format!("{} that no manifest pins", count(loose, "file")));
    }
    files
}

/// A secret on the branch is published whether or not a manifest pins its file.
fn scan(paths: Vec<SafePath>, tip: &Target, gatherer: &Gatherer<'_>, findings: &mut FindingList) {
    let Some(mode) = gatherer.needs.scan else { return };
    let files: Vec<_> = paths.into_iter().map(|path| ExpectedFile::new(path, [], Origin::Found)).collect();
    let (files, bytes) = (Vec::from_iter(&files), Total::within(limits::FINDING_BYTES));
    for result in read::read_files(&gatherer.reader, &tip.root, &files, mode, &bytes, |_| None, |_, _| Ok(None)) {
        findings.extend(result.findings.into_iter().chain(result.unhashed));
    }
    if bytes.check().is_err() {
        findings.push(Finding::too_many("the branch"));
    }
}
