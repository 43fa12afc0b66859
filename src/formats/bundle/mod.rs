//! One pass over a bundle of our own.

pub mod entries;
mod files;
pub mod manifest;
pub mod rules;
mod sections;
mod signature;

use self::manifest::{MANIFEST_NAME, Manifest};
use self::rules::{MANIFEST_RULES, regression};
use super::Format;
use crate::json;
use crate::model::{Code, Finding, Outcome, ReleaseInfo};
use crate::pipeline::replay;
use crate::pipeline::request::Request;
use crate::read::control::Control;
use crate::read::{paths, scan};
use crate::source::{Root, SafePath};
use crate::util::{limits, parallel};

pub const VERSION_KEY: &str = "bundleVersion";

pub const FORMAT: Format = Format {
    name: "bundle",
    looks_for: "an evidence bundle (evidence-bundle.json, or JSON with a bundleVersion)",
    replays: true,
    markers: &[&[VERSION_KEY]],
    claims: |file| (file.sniffer.has(VERSION_KEY) || file.name == MANIFEST_NAME).then_some(file.name),
    verify,
    flags: &["--trust", "--scan-secrets"],
    ..Format::DEFAULTS
};

/// What keeps a JSON file of no known format from being a manifest.
pub fn why_not(root: &Root, file: &SafePath) -> Vec<Finding> {
    let mut outcome = Outcome::default();
    if let Some(document) = outcome.read_json(root, file, &paths::MANIFEST, Code::BundleJsonInvalid) {
        let finding =
            Finding::new(Code::BundleSchemaInvalid, "expected a JSON object with the key `bundleVersion`, found none");
        outcome.findings.push(finding.in_file(document.path()));
    }
    outcome.findings
}

fn verify(root: &Root, path: &SafePath, request: &Request) -> Outcome {
    let mut outcome = Outcome::default();
    let Some(document) = outcome.read_json(root, path, &paths::MANIFEST, Code::BundleJsonInvalid) else {
        return outcome;
    };
    let manifest = Manifest::new(document.root());
    if let Err(limit) = limits::ENTRIES.check(manifest.entries().len()) {
        outcome.findings.push(Finding::past(limit, "the manifest").at(manifest.root.get("entries").place()));
        return outcome;
    }
    let shape = || json::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid);
    let (faults, (leaks, mut of_index, index)) = parallel::both(request.jobs, shape, || {
        let (leaks, mut of_index) = (scan::in_manifest(&document), Outcome::default());
        let index = files::index(&mut of_index, root, &manifest);
        compile_ahead(&manifest);
        (leaks, of_index, index)
    });
    let hopeless = json::gave_up(&faults) || !manifest.root.is_object();
    outcome.findings.extend(faults.into_iter().chain(leaks));
    if hopeless {
        return outcome;
    }
    outcome.findings.extend(MANIFEST_RULES.iter().flat_map(|rule| rule(&manifest, request)));
    outcome.claims = claims(&manifest);
    outcome.name = manifest.root.get("bundleId").str().map(str::to_owned);

    outcome.findings.append(&mut of_index.findings);
    outcome.control_files.append(&mut of_index.control_files);
    signature::check(&mut outcome, root, &manifest, request);
    let stored_report = files::stored_report(&mut outcome, root, &manifest);
    let Some(listed) = entries::check(&mut outcome, root, &manifest, request) else { return outcome };
    let regressions = regression::check_entries(&manifest, &mut outcome.entries);
    outcome.findings.extend(regressions);
    files::unlisted(&mut outcome, root, &manifest, &listed, stored_report);

    let mut hashed = sections::hashed(&manifest, index.as_ref(), &outcome.findings);
    outcome.replay_hash = replay::hash(&hashed, &outcome.entries);
    hashed.append(&mut outcome.details);
    outcome.details = hashed;
    sections::describe(&mut outcome, &manifest);
    outcome
}

/// Compiling schemas is most of the time that a small bundle takes, so the spare core starts on the first entry's.
fn compile_ahead(manifest: &Manifest<'_>) {
    let kind = manifest.entries().next().and_then(|entry| entry.kind().str());
    json::SCHEMAS.iter().filter(|schema| Some(schema.name) == kind).for_each(|schema| _ = schema.compile());
}

fn claims(manifest: &Manifest<'_>) -> ReleaseInfo {
    let text = |keys| manifest.root.at(keys).str().map(str::to_owned);
    ReleaseInfo {
        format_version: text("bundleVersion"),
        project: text("core.id"),
        version: text("core.currentVersion"),
        previous_version: text("core.previousVersion"),
        commit: manifest.source_commit().map(str::to_owned),
        created: manifest.generated_at.time(),
        retain_until: manifest.retention.and_then(|retention| retention.get("retainUntil").time()),

        graded: true,
        status: None,
    }
}
