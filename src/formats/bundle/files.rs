//! The files of a bundle that are not entries: the index, a stored report, and strays.

use std::collections::{BTreeSet, HashSet};

use super::manifest::{Manifest, Version};
use super::rules::archive_index;
use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding, Outcome, Severity, quote};
use crate::read::paths;
use crate::read::unicode_names::Spellings;
use crate::source::{Kind, ReadError, Root, SafePath};

/// Reads the file that the manifest names at `node`.
pub fn read_declared(
    outcome: &mut Outcome,
    root: &Root,
    node: Node<'_>,
    role: &paths::Role,
    endings: &[&str],
) -> Option<(SafePath, Vec<u8>)> {
    let mut path = outcome.accept(role.admit_node(node, endings))?;
    if let Some(on_disk) = Spellings::new(root).on_disk(&path).filter(|on_disk| *on_disk != path) {
        outcome.findings.push(paths::other_normal_form(&on_disk));
        path = on_disk;
    }
    let bytes = outcome
        .accept(root.read(&path).map_err(|fault| role.refuse(path.as_str(), &fault).against(node.place()).into()))?;
    outcome.pin(path.as_str(), &bytes);
    Some((path, bytes))
}

pub fn index(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>) -> Option<Document> {
    let (path, bytes) = read_declared(outcome, root, manifest.index?.get("path"), &paths::INDEX, &[".json"])?;
    let document =
        outcome.accept(Document::parse(path.as_str(), bytes, Quoting::Masked, Code::ArchiveIndexJsonInvalid))?;
    outcome.findings.extend(archive_index::check(manifest, &document));
    Some(document)
}

/// The path of a stored report, if one is there.
pub fn stored_report(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>) -> Option<SafePath> {
    let node = manifest.archive?.get("reportPath");
    let path = outcome.accept(paths::REPORT.admit_node(node, &[".json"]))?;
    let fault = match root.kind(&path) {
        Ok(Kind::File) => return Some(path),
        Err(ReadError::Missing) => return None,
        Ok(other) => other.fault(),
        Err(fault) => fault,
    };
    outcome.findings.push(paths::REPORT.refuse(path.as_str(), &fault).against(node.place()));
    None
}

pub fn unlisted(
    outcome: &mut Outcome,
    root: &Root,
    manifest: &Manifest<'_>,
    listed: &[SafePath],
    stored_report: Option<SafePath>,
) {
    if let Some(path) =
        stored_report.as_ref().filter(|path| manifest.version >= Version::V1_3 && !listed.contains(path))
    {
        let message = format!("{} is a stored report, which nothing pins", quote(path.as_str()));
        outcome.findings.push(Finding::new(Code::StoredReportUnverified, message).in_file(path.as_str()));
    }
    let control = outcome.control_files.iter().map(|file| file.path.as_str());
    let known: HashSet<&str> = listed.iter().chain(&stored_report).map(SafePath::as_str).chain(control).collect();
    let (found, severity) = if manifest.version >= Version::V1_3 {
        (root.walk(), Severity::Error)
    } else {
        let folders: BTreeSet<_> = listed.iter().map(SafePath::parent).collect();
        (Ok(folders.iter().flat_map(|folder| root.found_in(folder).unwrap_or_default()).collect()), Severity::Warning)
    };
    let findings = match found {
        Ok(found) => paths::unlisted(&found, |path| known.contains(path.as_str()), severity),
        Err(fault) => vec![paths::ENTRY.refuse(".", &fault)],
    };
    outcome.findings.extend(findings);
}
