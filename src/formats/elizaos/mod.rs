//! An elizaOS evidence bundle.

mod certification;
pub mod documents;
pub mod rollup;
pub mod verdicts;

use std::borrow::Cow;
use std::collections::HashSet;

use self::documents::{CERTIFICATION, MANIFEST, META};
use super::files::{self, Scan};
use super::{Candidate, Format};
use crate::json::{self, Document, Node, Quoting};
use crate::model::{Code, Finding, Outcome, Severity, quote};
use crate::pipeline::request::Request;
use crate::read;
use crate::read::control::Control;
use crate::read::files::{ExpectedFile, FileResult, Origin};
use crate::read::{changes, paths, scan};
use crate::secrets::Scanner;
use crate::source::{Kind, Root, SafePath, folders_above};
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;
use crate::util::text::count;

pub const FORMAT: Format = Format {
    name: "elizaos",
    looks_for: "an elizaOS bundle (manifest.json with runId and artifacts)",
    markers: &[&["metaSha256"], &["runId", "artifacts"], &["bundleSha"], &["canonical_hash"]],
    claims,
    verify,
    flags: &["--trust", "--certification", "--required-tier", "--requirements", "--max-age"],
    ..Format::DEFAULTS
};

fn claims<'a>(file: &Candidate<'a>) -> Option<&'a str> {
    let has = |key| file.sniffer.has(key);
    let broken =
        file.name == MANIFEST && !has("canonical_hash") && file.has_sibling(META) && !file.has_sibling("rerun.sh");
    if has("metaSha256") || (has("runId") && has("artifacts")) || broken {
        return Some(file.name);
    }
    (file.is_target && has("bundleSha")).then_some(MANIFEST)
}

fn verify(root: &Root, path: &SafePath, request: &Request) -> Outcome {
    let mut outcome = Outcome::default();
    let Some(document) = outcome.read_json(root, path, &paths::MANIFEST, Code::BundleJsonInvalid) else {
        return outcome;
    };
    let manifest = document.root();
    if let Err(limit) = limits::ENTRIES.check(manifest.get("artifacts").items().len()) {
        outcome.findings.push(Finding::past(limit, "the manifest").at(manifest.get("artifacts").place()));
        return outcome;
    }
    outcome.findings = json::ELIZAOS_MANIFEST.check(manifest, Code::BundleSchemaInvalid);
    if json::gave_up(&outcome.findings) {
        return outcome;
    }
    let canonical =
        documents::canonical_bytes(manifest, &[], Code::BundleSchemaInvalid).ok().map(|bytes| Digest::sha256(&bytes));
    if canonical.as_ref() != outcome.control_files.first().map(|stored| &stored.sha256) {
        outcome.findings.push(
            Finding::new(Code::ManifestNotCanonical, "expected sorted keys, no spaces and one final line feed")
                .in_file(path.as_str()),
        );
    }
    outcome.name = manifest.get("runId").str().map(str::to_owned);
    outcome.claims.created = manifest.get("createdAt").time();
    let meta = meta(&mut outcome, root, manifest);
    let subjects = artifacts(&mut outcome, root, manifest, request);
    outcome.checked.push(format!(
        "size and SHA-256 of {}, and that there is no other file",
        count(outcome.entries.len(), "artifact")
    ));
    outcome.checked.push("meta.json: its digest, its shape and its run".into());
    certification::check(&mut outcome, root, meta.as_ref().map(Document::root), subjects, request);
    files::set_replay_hash(outcome, request)
}

fn meta(outcome: &mut Outcome, root: &Root, manifest: Node<'_>) -> Option<Document> {
    let pinned = manifest.get("metaSha256");
    let bytes = outcome.read_named(root, META, &paths::META)?;
    if let Some(listed) = pinned.str().and_then(|hex| Digest::parse(Algorithm::Sha256, hex)) {
        outcome.findings.extend(
            changes::digest(META, &listed, &[Digest::sha256(&bytes)], Code::MetaMismatch)
                .map(|finding| finding.against(pinned.place())),
        );
    }
    let document = outcome.accept(Document::parse(META, bytes, Quoting::Never, Code::MetaInvalid))?;
    let meta = document.root();
    outcome.findings.extend(json::ELIZAOS_META.check(meta, Code::MetaInvalid));
    if meta.get("runId").str() != manifest.get("runId").str() {
        outcome.findings.push(
            meta.get("runId")
                .finding(Code::MetaMismatch, "the runId is not the manifest's")
                .against(manifest.get("runId").place()),
        );
    }
    let text = |key| meta.get(key).str().unwrap_or("?");
    outcome.claims.commit = meta.get("commit").str().map(str::to_owned);
    outcome.facts.push(("commit", format!("{} (branch {})", text("commit"), text("branch"))));
    outcome
        .facts
        .push(("run", format!("tier {}, runner {}, started {}", text("tier"), text("runner"), text("startedAt"))));
    Some(document)
}

/// Checks the files, and gives the subjects that they make for a certification.
fn artifacts(outcome: &mut Outcome, root: &Root, manifest: Node<'_>, request: &Request) -> Vec<rollup::Subject> {
    let list = manifest.get("artifacts");
    if list.is_array() && list.items().len() == 0 {
        outcome.findings.push(list.finding(Code::NothingListed, "the manifest lists no artifact"));
    }
    let admitted = list.items().filter_map(|artifact| {
        Some(ExpectedFile::of(artifact, outcome.accept(paths::ENTRY.admit_node(artifact.get("path"), &[]))?))
    });
    let mut listed: Vec<_> = admitted.collect();
    let (repeats, findings): (HashSet<_>, Vec<_>) = read::files::repeated(&listed).into_iter().unzip();
    outcome.findings.extend(findings);
    listed =
        listed.into_iter().enumerate().filter(|(index, _)| !repeats.contains(index)).map(|(_, file)| file).collect();

    let nodes: Vec<_> =
        listed.iter().map(|file| if let Origin::Json(node) = file.origin { node } else { list }).collect();
    let seen = read::files::check(root, &mut listed, request, |index, path, content| {
        let Some(judge) = nodes.get(index).and_then(|artifact| rollup::judge_of(*artifact)) else {
            return Ok((Scan::of(path.as_str(), content, request), None));
        };
        let bytes = content.whole()?;
        let findings =
            if request.scan_secrets { scan::in_text(path.as_str(), Scanner::of(&bytes)) } else { Vec::new() };
        Ok((Scan { findings, binary: false }, judge(bytes)))
    });
    let mut subjects = Vec::new();
    let scans = seen.into_iter().zip(&listed).map(|(FileResult { file, mut findings }, listed)| {
        let path = listed.path.as_str();
        let linked = file.as_ref().is_some_and(|file| file.hard_linked);
        findings.extend(
            linked.then(|| Finding::new(Code::Hardlink, format!("{} has another name", quote(path))).in_file(path)),
        );
        let scan = |(scan, subject): (Scan, Option<_>)| {
            subjects.extend(subject);
            scan
        };
        FileResult { file: file.map(|file| file.map(scan)), findings }
    });
    let scans = scans.collect();
    files::add_rows(outcome, &listed, scans, request);
    for (row, artifact) in outcome.entries.iter_mut().zip(nodes) {
        row.kind = Cow::Owned(artifact.get("kind").str().unwrap_or_default().to_owned());
    }
    unlisted(outcome, root, &listed);
    subjects
}

fn unlisted(outcome: &mut Outcome, root: &Root, listed: &[ExpectedFile<'_>]) {
    let found = match root.walk() {
        Ok(found) => found,
        Err(fault) => return outcome.findings.push(paths::ENTRY.refuse(".", &fault)),
    };
    let own = [outcome.manifest_path().unwrap_or_default(), META, CERTIFICATION];
    let known: HashSet<_> = listed.iter().map(|file| file.path.as_str()).chain(own).collect();
    let mut findings = paths::unlisted(&found, |path| known.contains(path.as_str()), Severity::Error);
    let paths = found.iter().map(|item| item.path.as_str()).chain(known.iter().copied());
    let in_use: HashSet<_> = paths.flat_map(folders_above).collect();
    let empty = found
        .iter()
        .filter(|item| item.kind == Kind::Folder && item.safe.is_some() && !in_use.contains(item.path.as_str()));
    findings.extend(empty.map(|folder| {
        Finding::new(Code::UnlistedFile, format!("{} is an empty folder", quote(&folder.path))).in_file(&folder.path)
    }));
    outcome.findings.extend(findings);
}
