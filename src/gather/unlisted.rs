//! Files that lie in a target although its manifest does not list them.

use std::collections::{BTreeSet, HashSet};

use super::pass::Pass;
use crate::formats::{Inventory, UnlistedFiles};
use crate::model::{Code, FileDigest, Finding, FindingList, Severity, quote};
use crate::read::{Loader, paths};
use crate::source::{Kind, ReadError, Target, WalkEntry, folders_above};

pub fn check(
    inventory: &Inventory<'_>,
    signatures: &[FileDigest],
    target: &Target,
    loader: &mut Loader<'_>,
    Pass { evidence, has_no_other_files, .. }: &mut Pass,
) -> Vec<Finding> {
    if inventory.unlisted == UnlistedFiles::Ignored {
        return Vec::new();
    }
    let listed = inventory.files.iter().map(|file| file.path.as_str());
    let control_files = evidence.outcome.control_files.iter().chain(signatures).map(|file| file.path.as_str());
    let tolerated = inventory.tolerated.iter().copied().chain(target.left_out.iter().map(String::as_str));
    let known: HashSet<&str> = listed.chain(control_files).chain(tolerated).collect();
    let mut findings = FindingList::default();
    if inventory.unlisted == UnlistedFiles::WarnBesideEntries {
        let folders: BTreeSet<_> = inventory.files.iter().map(|file| file.path.parent()).collect();
        // This only warns, and an entry in a folder that is missing has an error of its own.
        for found in folders.iter().flat_map(|folder| loader.root().found_in(folder)) {
            report_unknown(&found, &known, Severity::Warning, &mut findings);
            if findings.is_full() {
                break;
            }
        }
        return findings.finish("the target");
    }
    let found = match loader.walk() {
        Ok(found) => found,
        Err(error) => return vec![paths::ENTRY.refuse(".", &error)],
    };
    report_unknown(&found, &known, Severity::Error, &mut findings);
    if inventory.unlisted == UnlistedFiles::RefusedWithEmptyFolders {
        report_empty_folders(&found, &known, &mut findings);
    }
    let findings = findings.finish("the target");
    *has_no_other_files = findings.is_empty();
    if findings.is_empty() {
        evidence.ledger.also_done("that there is no other file");
    }
    findings
}

fn report_unknown(found: &[WalkEntry], known: &HashSet<&str>, severity: Severity, findings: &mut FindingList) {
    for item in found {
        if let Some(error) = &item.error {
            findings.push(paths::ENTRY.refuse(&item.path, error).severity(severity));
        }
        // A name that the path rule refuses cannot be listed, and a folder of such a name was not entered.
        if item.safe.as_ref().is_some_and(|path| item.kind == Kind::Folder || known.contains(path.as_str())) {
            continue;
        }
        let finding = Finding::new(Code::UnlistedFile, format!("{} is here, but is not listed", quote(&item.path)));
        findings.push(finding.in_file(&item.path).severity(severity));
        if item.kind == Kind::Symlink && severity == Severity::Error {
            findings.push(paths::ENTRY.refuse(&item.path, &ReadError::Symlink));
        }
    }
}

fn report_empty_folders(found: &[WalkEntry], known: &HashSet<&str>, findings: &mut FindingList) {
    let paths = found.iter().map(|item| item.path.as_str()).chain(known.iter().copied());
    let in_use: HashSet<_> = paths.flat_map(folders_above).collect();
    for item in found {
        if item.kind == Kind::Folder && item.safe.is_some() && !in_use.contains(item.path.as_str()) {
            let message = format!("{} is an empty folder", quote(&item.path));
            findings.push(Finding::new(Code::UnlistedFile, message).in_file(&item.path));
        }
    }
}
