//! Loose files that we do not understand, and those that the caller says are no evidence.

use std::collections::{BTreeSet, HashSet};

use super::{Evidence, Gatherer, nested};
use crate::model::{Code, Finding, FindingList, Severity, quote};
use crate::source::{Kind, SafePath, Target};

/// The files that a pattern names. No manifest is among them, and nothing that a bundle lists.
pub(super) fn ignored(target: &Target, gatherer: &Gatherer<'_>) -> BTreeSet<String> {
    if gatherer.ignore.is_empty() {
        return BTreeSet::new();
    }
    if let Some(file) = &target.file {
        return [file.to_string()].into_iter().filter(|path| is_ignored(path, gatherer)).collect();
    }
    // A folder that cannot be searched is reported when its reports are looked for.
    let mut found = target.root.walk_except(&[".git"]).unwrap_or_default();
    found.retain(|item| item.kind != Kind::Folder && !target.leaves_out(&item.path));
    let files = found.iter().filter(|item| item.kind == Kind::File).filter_map(|item| item.safe.clone());
    let pinned = nested::manifests_and_entries(files.collect(), target, gatherer);
    found.retain(|item| {
        is_ignored(&item.path, gatherer) && item.safe.as_ref().is_none_or(|path| !pinned.contains(path))
    });
    found.into_iter().map(|item| item.path).collect()
}

fn is_ignored(path: &str, gatherer: &Gatherer<'_>) -> bool {
    gatherer.ignore.names_path(path)
}

/// `known` has the manifests, and the files that they vouch are plain ones.
pub(super) fn refuse(evidence: &mut Evidence, known: &HashSet<SafePath>, gatherer: &Gatherer<'_>) {
    let mut findings = FindingList::default();
    for (file, unknown) in std::mem::take(&mut evidence.unknown) {
        if SafePath::found(&file).is_ok_and(|file| known.contains(&file)) {
            continue;
        }
        if unknown.path != file && is_ignored(&unknown.path, gatherer) {
            evidence
                .ledger
                .skipped(format!("the members of {} that are no report, and are to be ignored", quote(&file)));
            continue;
        }
        let message = format!("{} {}", quote(&unknown.path), unknown.why);
        findings.push(Finding::new(Code::ReportNotRecognised, message).in_file(&file).for_entry(&file));
    }
    evidence.findings.extend(findings.finish("the folder"));
}

/// A draft lists them as plain files, which whoever signs it should know. `is_named` says whether the caller has chosen so.
pub fn warn(evidence: &mut Evidence, is_named: impl Fn(&str) -> bool) {
    const HELP: &str = "It is listed as a plain file, so no gate sees what it says. If it is a report, have the tool write a \
                        format that we read. If it is none, name it with `--entry ID=PATH`.";
    let mut findings = FindingList::default();
    for (file, unknown) in std::mem::take(&mut evidence.unknown).into_iter().filter(|(file, _)| !is_named(file)) {
        let finding = Finding::new(Code::ReportNotRecognised, format!("{} {}", quote(&unknown.path), unknown.why));
        findings.push(finding.in_file(&file).severity(Severity::Warning).help(HELP));
    }
    evidence.findings.extend(findings.finish("the folder"));
}
