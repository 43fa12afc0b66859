//! A manifest for a folder. The verifier's own rules read the files, so a draft holds what they will find.

mod ids;
mod plan;
mod template;

pub use self::template::Release;
use self::template::SIGNATURE_NAME;
use super::ScannedBytes;
use super::scanned::pretty;
use crate::formats::bundle::LoadedBundle;
use crate::formats::bundle::manifest::{MANIFEST_NAME, Manifest};
use crate::formats::bundle::rules;
use crate::gather;
use crate::json::{self, Document, Quoting};
use crate::model::{Code, Finding, Outcome, Refusal, Rejection};
use crate::read::paths;
use crate::run::Run;
use crate::source::{Root, SafePath, WalkEntry};
use crate::trust::names;

/// `--entry ID[:KIND]=PATH`.
#[derive(Clone, Debug)]
pub struct EntryChoice {
    pub id: String,
    pub kind: Option<String>,
    pub path: String,
}

pub struct DraftInput<'a> {
    pub release: Release,
    pub named: Vec<EntryChoice>,
    pub baseline: Option<&'a Outcome>,
    /// Whether a file is the one that the manifest is being written to.
    pub is_output: &'a dyn Fn(&str) -> bool,
}

pub fn draft(root: &Root, input: &DraftInput<'_>, run: &Run<'_>) -> Result<ScannedBytes, Refusal> {
    let found = root.walk().map_err(|error| paths::ENTRY.refuse(".", &error))?;
    let (gatherer, mut findings) = (run.gatherer(), Vec::new());
    let files = files_to_list(found, input, &mut findings);
    let planned = plan::entries(root, &files, input, &gatherer, &mut findings);
    drop(files);
    if planned.is_empty() && findings.is_empty() {
        let finding = Finding::new(Code::EntryMissing, "the folder holds no file to list");
        return Err(finding.help("Put the evidence into it first.").into());
    }

    // Reading the files through a manifest that lists them without digests gives their digests and statuses.
    let document = parse(pretty(&input.release.manifest(&planned, &[])))?;
    drop(planned);
    let mut evidence = gather::draft(&LoadedBundle::provisional(document, gatherer.format_options()), root, &gatherer);
    evidence.findings.extend(findings);
    gather::unknown::warn(&mut evidence, |path| input.named.iter().any(|choice| choice.path == path));
    let verdict = run.verdict(evidence);
    if !verdict.ok() {
        return Err(Box::new(verdict));
    }

    let before = input.baseline.map_or(&[][..], |baseline| &baseline.entries);
    let (bytes, mut findings) =
        (pretty(&input.release.manifest(&verdict.entries, before)), verdict.findings().to_vec());
    drop(verdict);
    let document = parse(bytes.clone())?;
    findings.extend(json::MANIFEST.check(document.root(), Code::BundleSchemaInvalid));
    findings.extend(rules::check_manifest(&Manifest::new(document.root()), gatherer.now));
    ScannedBytes::derived_from(&document, rules::secrets::in_manifest, bytes, findings)
}

fn parse(bytes: Vec<u8>) -> Result<Document, Rejection> {
    Ok(Document::parse("(draft)", bytes, Quoting::Masked, Code::BundleJsonInvalid)?)
}

fn files_to_list(found: Vec<WalkEntry>, input: &DraftInput<'_>, findings: &mut Vec<Finding>) -> Vec<SafePath> {
    let mut files = Vec::new();
    for item in found {
        match paths::listable(item) {
            Err(finding) => findings.push(*finding),
            Ok(None) => {}
            // A fixture declares no signature, so one that lies there would be unlisted.
            Ok(Some(path)) if path.as_str() == SIGNATURE_NAME && !input.release.is_fixture() => {}
            Ok(Some(path)) if is_further_signature(path.as_str(), input) => {}
            Ok(Some(path)) if path.as_str() == MANIFEST_NAME || (input.is_output)(path.as_str()) => {}
            Ok(Some(path)) => files.push(path),
        }
    }
    files
}

/// A file of such a name stays an entry if the caller or the baseline has it as one.
fn is_further_signature(path: &str, input: &DraftInput<'_>) -> bool {
    let mut before = input.baseline.into_iter().flat_map(|baseline| &baseline.entries);
    names::is_further_signature(path)
        && !input.release.is_fixture()
        && !input.named.iter().any(|choice| choice.path == path)
        && !before.any(|entry| entry.path == path)
}
