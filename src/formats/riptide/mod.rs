//! A Riptide evidence pack.

pub mod number;
mod paths;
pub mod result;
pub mod rules;
pub mod shell;

use super::{Candidate, Format, files};
use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding, Outcome};
use crate::pipeline::request::Request;
use crate::read::control::Control;
use crate::read::paths::{ENTRY, MANIFEST};
use crate::source::{ReadError, Root, SafePath};
use crate::util::digest::Digest;

pub const FORMAT: Format = Format {
    name: "riptide",
    looks_for: "a Riptide pack (manifest.json with a canonical_hash)",
    markers: &[&["canonical_hash", "invariant_firings"]],
    claims,
    nested_in,
    verify,
    ..Format::DEFAULTS
};

const SCRIPT: &str = "rerun.sh";

fn claims<'a>(file: &Candidate<'a>) -> Option<&'a str> {
    let own_name = file.name == "manifest.json";
    let told = file.sniffer.has("canonical_hash") && (own_name || file.sniffer.has("invariant_firings"));
    (told || (own_name && file.has_sibling(SCRIPT))).then_some(file.name)
}

/// Riptide leaves its pack in `.riptide/pack/NAME`, beside the files that it refers to. An archive has to hold both.
fn nested_in(root: &Root) -> Option<SafePath> {
    let packs = root.found_in(&SafePath::new(".riptide/pack").ok()?).ok()?;
    let [only] = packs.as_slice() else { return None };
    only.safe.clone()
}

fn verify(root: &Root, path: &SafePath, request: &Request) -> Outcome {
    let mut outcome = Outcome::default();
    let Some(document) = outcome.read_json(root, path, &MANIFEST, Code::BundleJsonInvalid) else { return outcome };
    let manifest = document.root();
    outcome.name = manifest.get("run_id").str().map(str::to_owned);
    outcome.detail("manifestSha256", outcome.control_files.first().map(|file| file.sha256.hex()));
    let indexes = ["inputs/paths.json", "outputs/paths.json"].map(|name| object(&mut outcome, root, name));
    let indexes = indexes.each_ref().map(|index| index.as_ref().map(Document::root));
    outcome.findings.extend(rules::of_indexes(manifest, indexes));

    let result = paths::check(&mut outcome, root, manifest, indexes, request);
    outcome.detail("resultSha256", result.as_ref().map(|(_, bytes)| Digest::sha256(bytes).hex()));
    let result = result.and_then(|(path, bytes)| {
        outcome.accept(Document::parse(path.as_str(), bytes, Quoting::Never, Code::RiptideFileInvalid))
    });
    let hash =
        result.as_ref().and_then(|result| outcome.accept(result::canonical_hash(result.root()))).map(|hash| hash.hex());
    outcome.detail("canonicalHash", hash.clone());
    if let Some((result, hash)) = result.as_ref().zip(hash.as_ref()) {
        rules::of_result(&mut outcome, manifest, result.root(), hash);
    }
    for name in ["summary.md", "trace.md", SCRIPT] {
        let Some(bytes) = outcome.read_named(root, name, &ENTRY) else { continue };
        outcome.findings.extend(hash.iter().flat_map(|hash| rules::repeated_hashes(name, &bytes, hash)));
        outcome.findings.extend((name == SCRIPT).then(|| rules::script(name, &bytes)).flatten());
    }
    provenance(&mut outcome, root, manifest);
    outcome.checked.push("the result's canonical hash, wherever the pack states it".into());
    outcome.checked.push("the manifest's firings and figures, the indexed paths, and the syntax of rerun.sh".into());
    outcome.not_checked.push("the inputs' content, which the pack does not pin; what rerun.sh does; the prose".into());
    outcome.not_checked.push("the text and severity of expression invariants, which the hash leaves out".into());
    files::set_replay_hash(outcome, request)
}

fn object(outcome: &mut Outcome, root: &Root, name: &str) -> Option<Document> {
    let document = outcome.read_json(root, &SafePath::new(name).ok()?, &ENTRY, Code::RiptideFileInvalid)?;
    outcome.findings.extend(
        (!document.root().is_object()).then(|| document.root().expected(Code::RiptideFileInvalid, "an object")),
    );
    Some(document)
}

fn provenance(outcome: &mut Outcome, root: &Root, manifest: Node<'_>) {
    const NAME: &str = "provenance.json";
    if SafePath::new(NAME).is_ok_and(|path| root.kind(&path) != Err(ReadError::Missing)) {
        object(outcome, root, NAME);
    } else if ["proof_level", "proof_level.level", "proof.level"].iter().all(|keys| manifest.at(keys).float().is_none())
    {
        outcome.findings.push(Finding::new(
            Code::RiptideProvenanceMissing,
            "the pack has no provenance.json, and states no proof level",
        ));
    }
}
