//! An elizaOS bundle whose manifest, `meta.json` and certification have been read.

use std::borrow::Cow;

use super::documents::{self, CERTIFICATION, META};
use super::{certification, rollup};
use crate::formats::repeats::repeats;
use crate::formats::{CrossCheck, Inventory, Loaded, Options, ReadFiles, UnlistedFiles};
use crate::json::{self, Document, Node};
use crate::kinds::Context;
use crate::model::{Code, Finding, FindingList, Inspection, Ledger, ReleaseInfo, quote};
use crate::read::paths::{self, Role};
use crate::read::{ExpectedFile, Input, JsonRules, Loader, Parsing, digest_mismatch};
use crate::source::{ReadError, SafePath};
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;

const META_FILE: Role =
    Role { not_file: Code::MetaMismatch, missing: Code::MetaMismatch, unreadable: Code::MetaMismatch, ..paths::ENTRY };

pub struct LoadedRun<'a> {
    options: Options<'a>,
    manifest: Document,
    meta: Option<Document>,
    /// Absent if there is none, or if it does not have the right shape.
    certification: Option<Document>,
}

impl<'a> LoadedRun<'a> {
    pub fn load(loader: &mut Loader<'_>, path: &SafePath, options: Options<'a>) -> Option<Self> {
        let manifest = loader.json(path, &paths::MANIFEST, JsonRules::manifest(Code::BundleJsonInvalid).large())?;
        let (root, artifacts) = (manifest.root(), manifest.root().get("artifacts"));
        if let Err(limit) = limits::ENTRIES.check(artifacts.items().len()) {
            loader.report(Finding::past(limit, "the manifest").at(artifacts.place()));
            return None;
        }
        let shape = json::ELIZAOS_MANIFEST.check(root, Code::BundleSchemaInvalid);
        let is_unusable = json::gave_up(&shape);
        loader.report_all(shape);
        if is_unusable {
            return None;
        }
        let canonical = documents::canonical_bytes(root, &[], Code::BundleSchemaInvalid);
        if !canonical.is_ok_and(|bytes| loader.sha256_of(path) == Some(&Digest::sha256(&bytes))) {
            let message = "expected sorted keys, no spaces and one final line feed";
            loader.report(Finding::new(Code::ManifestNotCanonical, message).in_file(path.as_str()));
        }
        if artifacts.is_array() && artifacts.items().len() == 0 {
            loader.report(artifacts.finding(Code::NothingListed, "the manifest lists no artifact"));
        }
        let meta = load_meta(loader, root);
        let certification = certification::load(loader, options.elizaos.certification.as_deref());
        Some(Self { options, manifest, meta, certification })
    }

    fn meta(&self) -> Option<Node<'_>> {
        self.meta.as_ref().map(Document::root)
    }
}

impl Loaded for LoadedRun<'_> {
    fn inventory(&self) -> Inventory<'_> {
        let manifest = self.manifest.root();
        let (files, findings) = artifacts(manifest);
        let release = ReleaseInfo {
            name: manifest.get("runId").str().map(str::to_owned),
            created: manifest.get("createdAt").time(),
            commit: self.meta().and_then(|meta| meta.get("commit").str()).map(str::to_owned),
            ..ReleaseInfo::default()
        };
        let documents = self.certification.iter().chain(&self.meta);
        Inventory {
            unlisted: UnlistedFiles::RefusedWithEmptyFolders,
            tolerated: vec![META, CERTIFICATION],
            signed: certification::signed(self.certification.as_ref()),
            release,
            commits: documents.map(|document| document.root().get("commit")).collect(),
            findings,
            ..Inventory::of(files, "artifact")
        }
    }

    fn inspect(
        &self,
        file: &ExpectedFile<'_>,
        input: &mut Input<'_>,
        _: &Context<'_>,
    ) -> Result<Option<Inspection>, ReadError> {
        let Some(result_file) = file.object().and_then(rollup::ResultFile::of) else { return Ok(None) };
        result_file.inspect(input).map(Some)
    }

    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let mut checked = CrossCheck::of(read.plain_rows());
        for (row, (expected, result)) in checked.entries.iter_mut().zip(read.entries()) {
            let kind = expected.object().and_then(|artifact| artifact.get("kind").str());
            row.kind = Cow::Owned(kind.unwrap_or_default().to_owned());
            if result.file.as_ref().is_some_and(|file| file.is_hard_linked) {
                let finding = Finding::new(Code::Hardlink, format!("{} has another name", quote(&row.path)));
                checked.findings.push(finding.in_file(&row.path).for_entry(&row.id));
            }
        }
        if let Some(meta) = self.meta() {
            let text = |key| meta.get(key).str().unwrap_or("?");
            checked.facts.push(("commit", format!("{} (branch {})", text("commit"), text("branch"))));
            let run = format!("tier {}, runner {}, started {}", text("tier"), text("runner"), text("startedAt"));
            checked.facts.push(("run", run));
            checked.verified += 1;
            ledger.also_done("meta.json: its digest, its shape and its run");
        } else {
            ledger.skipped("meta.json, which could not be read");
        }
        let run = certification::Run { manifest: self.manifest.root(), meta: self.meta(), read, options: self.options };
        checked.findings.extend(run.check(self.certification.as_ref(), ledger));
        checked
    }
}

fn load_meta(loader: &mut Loader<'_>, manifest: Node<'_>) -> Option<Document> {
    let (path, pinned) = (SafePath::fixed(META), manifest.get("metaSha256"));
    let read = loader.try_json(&path, &META_FILE, JsonRules::evidence(Code::MetaInvalid));
    // The digest is compared as soon as the file could be read, even if it is not JSON.
    let parsed = loader.ok(read)?;
    if let Some(listed) = pinned.str().and_then(|hex| Digest::parse(Algorithm::Sha256, hex)) {
        let found = Vec::from_iter(loader.sha256_of(&path).cloned());
        if let Some(finding) = digest_mismatch(META, &listed, &found, Code::MetaMismatch) {
            loader.report(finding.against(pinned.place()));
        }
    }
    let document = loader.ok(parsed)?;
    let run = document.root().get("runId");
    loader.report_all(json::ELIZAOS_META.check(document.root(), Code::MetaInvalid));
    if run.str() != manifest.get("runId").str() {
        let finding = run.finding(Code::MetaMismatch, "the runId is not the manifest's");
        loader.report(finding.against(manifest.get("runId").place()));
    }
    Some(document)
}

/// The artifacts that may be opened, each once, and why the others may not.
fn artifacts(manifest: Node<'_>) -> (Vec<ExpectedFile<'_>>, Vec<Finding>) {
    let (mut files, mut findings) = (Vec::new(), FindingList::default());
    for artifact in manifest.get("artifacts").items() {
        match paths::ENTRY.admit_node(artifact.get("path"), &[]) {
            Ok(path) => {
                let parsing = if rollup::ResultFile::of(artifact).is_some() { Parsing::Content } else { Parsing::None };
                files.push(ExpectedFile { parsing, ..ExpectedFile::listed_by(artifact, path) });
            }
            Err(finding) => findings.push(*finding),
        }
    }
    let repeated = repeats(files.iter().map(|file| Some(&file.path)));
    for (index, file) in files.iter().enumerate() {
        if let Some(first) = repeated.get(&index).and_then(|first| files.get(*first)) {
            let finding = paths::listed_twice(file.path.as_str()).at(file.origin.place("path"));
            findings.push(finding.against(first.origin.place("path")));
        }
    }
    let first_listings = files.into_iter().enumerate().filter(|(index, _)| !repeated.contains_key(index));
    (first_listings.map(|(_, file)| file).collect(), findings.finish("the manifest"))
}
