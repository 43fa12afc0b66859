//! The files of a bundle that are not entries: the index, the signature, a stored report, and strays.

use std::collections::{BTreeSet, HashSet};

use crate::base::digest::{Algorithm, Digest};
use crate::format::bundle::{Manifest, Version};
use crate::options::Options;
use crate::report::{Code, Finding, Outcome, Severity};
use crate::rules::{archive_index, hashes, paths};
use crate::schema::{Document, Node, Quoting};
use crate::source::{Fault, Kind, Root, SafePath};
use crate::verify::inventory::{Spellings, normalization_warning};

/// Reads the file that the manifest names at `node`.
fn read_named(
    outcome: &mut Outcome,
    root: &Root,
    node: Node<'_>,
    role: &paths::Role,
    endings: &[&str],
) -> Option<(SafePath, Vec<u8>)> {
    let mut path = outcome.accept(role.admit_node(node, endings))?;
    if let Some(on_disk) = Spellings::new(root).on_disk(&path).filter(|on_disk| *on_disk != path) {
        outcome.findings.push(normalization_warning(&on_disk));
        path = on_disk;
    }
    let bytes = outcome
        .accept(root.read(&path).map_err(|fault| role.refuse(path.as_str(), &fault).against(node.place()).into()))?;
    outcome.pin(&path, &bytes);
    Some((path, bytes))
}

pub fn index(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>) -> Option<Document> {
    let (path, bytes) = read_named(outcome, root, manifest.index?.get("path"), &paths::INDEX, &[".json"])?;
    let document =
        outcome.accept(Document::parse(path.as_str(), bytes, Quoting::Masked, Code::ArchiveIndexJsonInvalid))?;
    outcome.findings.extend(archive_index::check(manifest, &document));
    Some(document)
}

pub fn signature(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>, _options: &Options) {
    let declared =
        manifest.signature.filter(|section| manifest.declares_signature() && section.get("signaturePath").exists());
    let Some(section) = declared else {
        return outcome.not_checked.push("the signature: there is none, so nothing shows who made this bundle".into());
    };
    let Some((path, bytes)) =
        read_named(outcome, root, section.get("signaturePath"), &paths::SIGNATURE, &[".sig", ".jsonl"])
    else {
        return;
    };
    let pinned = section.get("signatureSha256");
    if let Some(listed) = pinned.str().and_then(|hex| Digest::parse(Algorithm::Sha256, hex)) {
        let changed = hashes::digest(path.as_str(), &listed, &[Digest::sha256(&bytes)], Code::SignatureHashMismatch);
        outcome.findings.extend(changed.map(|finding| finding.against(pinned.place())));
    }
    outcome.findings.push(
        Finding::new(Code::SignatureNotChecked, "the bundle is signed, but no key was given").in_file(path.as_str()),
    );
    outcome.not_checked.push("the signature: no key was given, so nothing shows who made this bundle".into());
}

/// The path of a stored report, if one is there.
pub fn stored_report(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>) -> Option<SafePath> {
    let node = manifest.archive?.get("reportPath");
    let path = outcome.accept(paths::REPORT.admit_node(node, &[".json"]))?;
    let fault = match root.kind(&path) {
        Ok(Kind::File) => return Some(path),
        Err(Fault::Missing) => return None,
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
