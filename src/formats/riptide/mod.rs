//! A Riptide evidence pack.

mod firings;
mod number;
mod paths;
mod result;
mod rules;
mod shell;

use serde_json::{Map, Value};

use self::paths::IndexedFiles;
use super::{Candidate, CrossCheck, Format, Inventory, Loaded, Options, ReadFiles};
use crate::json::{Document, Node};
use crate::kinds::sniffer::Markers;
use crate::model::{Code, Finding, Ledger, ReleaseInfo};
use crate::read::paths::{ENTRY, MANIFEST};
use crate::read::{JsonRules, Loader};
use crate::source::{ReadError, SafePath};
use crate::util::digest::Digest;

const SCRIPT: &str = "rerun.sh";
const PROVENANCE: &str = "provenance.json";

pub struct Riptide;

impl Format for Riptide {
    fn name(&self) -> &'static str {
        "riptide"
    }

    fn description(&self) -> &'static str {
        "a Riptide pack (manifest.json with a canonical_hash)"
    }

    fn markers(&self) -> Markers {
        &[&["canonical_hash", "invariant_firings"]]
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        let is_manifest = if file.name == "manifest.json" {
            file.sniffer.has("canonical_hash") || file.root.has(SCRIPT)
        } else {
            file.sniffer.shows(self.markers())
        };
        is_manifest.then_some(file.name)
    }

    /// Riptide leaves its pack in `.riptide/pack/NAME`, beside the files that it refers to. An archive has to hold both.
    fn nest(&self) -> Option<SafePath> {
        Some(SafePath::fixed(".riptide/pack"))
    }

    fn load<'a>(&self, loader: &mut Loader<'_>, path: &SafePath, _: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        let document = loader.json(path, &MANIFEST, JsonRules::manifest(Code::BundleJsonInvalid))?;
        let manifest = document.root();
        let indexes = ["inputs/paths.json", "outputs/paths.json"].map(|name| load_object(loader, name));
        let indexes = indexes.each_ref().map(|index| index.as_ref().map(Document::root));
        loader.report_all(rules::check_indexes(manifest, indexes));
        let mut pack = LoadedPack {
            name: manifest.get("run_id").str().map(str::to_owned),
            has_indexes: indexes.iter().all(|index| index.is_some_and(Node::is_object)),
            files: IndexedFiles::find(loader, manifest, indexes),
            details: Map::new(),
        };
        pack.details.insert("manifestSha256".into(), loader.sha256_of(path).map(Digest::hex).into());
        pack.details.insert("resultSha256".into(), pack.files.result_sha256.as_ref().map(Digest::hex).into());
        let hash = pack.check_result(loader, manifest);
        check_texts(loader, hash.as_deref());
        check_provenance(loader, manifest);
        Some(Box::new(pack))
    }
}

struct LoadedPack {
    name: Option<String>,
    has_indexes: bool,
    files: IndexedFiles,
    details: Map<String, Value>,
}

impl LoadedPack {
    /// Compares the manifest with the result, and gives the result's canonical hash.
    fn check_result(&mut self, loader: &mut Loader<'_>, manifest: Node<'_>) -> Option<String> {
        self.details.insert("canonicalHash".into(), Value::Null);
        let hashed = match self.files.result.take()? {
            Ok(result) => result::canonical_hash(result.root()).map(|hash| (hash.hex(), result)),
            Err(finding) => Err(finding),
        };
        // The hash is all that pins a pack, so no waiver may stand in for it.
        let (hash, result) = loader.ok(hashed.map_err(|finding| finding.unwaivable().into()))?;
        self.details.insert("canonicalHash".into(), hash.clone().into());
        // These parts are copied to be compared.
        for key in ["summary", "simulation_boundaries"] {
            loader.ok(result.root().get(key).check_is_small())?;
        }
        loader.report_all(rules::check_result(manifest, result.root(), &hash));
        let firings = firings::check(manifest, result.root());
        loader.report_all(firings.findings);
        self.details.insert("invariantFirings".into(), firings.fired.into());
        Some(hash)
    }
}

impl Loaded for LoadedPack {
    fn inventory(&self) -> Inventory<'_> {
        let release = ReleaseInfo { name: self.name.clone(), ..ReleaseInfo::default() };
        Inventory { release, ..Inventory::of(self.files.inside_the_pack(), "file") }
    }

    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let mut entries = self.files.outside_the_pack();
        entries.extend(read.plain_rows());
        // Nothing in the pack pins these files, so the replay hash does.
        let digests = entries.iter().filter_map(|entry| entry.sha256.as_ref()).chain(&self.files.result_sha256);
        let record = digests.map(Digest::hex).collect();
        let has_hash = self.details.get("canonicalHash").is_some_and(Value::is_string);
        if has_hash {
            ledger.also_done("the result's canonical hash, wherever the pack states it");
            ledger.also_done("the manifest's firings and figures, and the syntax of rerun.sh");
        }
        if self.has_indexes {
            ledger.also_done("that the indexed paths exist");
        } else {
            ledger.skipped("the paths of an index that could not be read");
        }
        ledger.skipped("the inputs' content, which the pack does not pin; what rerun.sh does; the prose");
        ledger.skipped("the text and severity of expression invariants, which the hash leaves out");
        CrossCheck { details: self.details.clone(), record, verified: usize::from(has_hash), ..CrossCheck::of(entries) }
    }
}

fn load_object(loader: &mut Loader<'_>, name: &'static str) -> Option<Document> {
    let document = loader.json(&SafePath::fixed(name), &ENTRY, JsonRules::manifest(Code::RiptideFileInvalid))?;
    if !document.root().is_object() {
        loader.report(document.root().expected(Code::RiptideFileInvalid, "an object").unwaivable());
    }
    Some(document)
}

fn check_texts(loader: &mut Loader<'_>, hash: Option<&str>) {
    for name in ["summary.md", "trace.md", SCRIPT] {
        let bytes = loader.bytes(&SafePath::fixed(name), &ENTRY);
        let Some(bytes) = loader.ok(bytes) else { continue };
        if let Some(hash) = hash {
            loader.report_all(rules::check_stated_hashes(name, &bytes, hash));
        }
        if name == SCRIPT {
            loader.report_all(rules::check_script(name, &bytes));
        }
    }
}

fn check_provenance(loader: &mut Loader<'_>, manifest: Node<'_>) {
    let has_proof_level =
        ["proof_level", "proof_level.level", "proof.level"].iter().any(|keys| manifest.at(keys).float().is_some());
    if loader.root().kind(&SafePath::fixed(PROVENANCE)) != Err(ReadError::Missing) {
        load_object(loader, PROVENANCE);
    } else if !has_proof_level {
        let message = "the pack has no provenance.json, and states no proof level";
        loader.report(Finding::new(Code::RiptideProvenanceMissing, message));
    }
}
