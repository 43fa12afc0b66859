//! One pass over a bundle of our own.

pub mod entries;
mod files;
mod sections;
mod signature;
mod subjects;

use super::Format;
use super::control::Control;
use crate::base::{limits, parallel};
use crate::format::bundle::{MANIFEST_NAME, Manifest};
use crate::options::Options;
use crate::report::{Claims, Code, Finding, Outcome};
use crate::rules::{MANIFEST_RULES, paths, regression, secrets};
use crate::schema;
use crate::source::{Root, SafePath};
use crate::verify::replay;

pub const TELLING_KEY: &str = "bundleVersion";

pub const FORMAT: Format = Format {
    name: "bundle",
    looks_for: "an evidence bundle (evidence-bundle.json, or JSON with a bundleVersion)",
    replays: true,
    signs: &[&[TELLING_KEY]],
    claims: |file| (file.outline.has(TELLING_KEY) || file.name == MANIFEST_NAME).then_some(file.name),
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

fn verify(root: &Root, path: &SafePath, options: &Options) -> Outcome {
    let mut outcome = Outcome::default();
    let Some(document) = outcome.read_json(root, path, &paths::MANIFEST, Code::BundleJsonInvalid) else {
        return outcome;
    };
    let manifest = Manifest::new(document.root());
    if let Err(limit) = limits::ENTRIES.check(manifest.entries().len()) {
        outcome.findings.push(Finding::past(limit, "the manifest").at(manifest.root.get("entries").place()));
        return outcome;
    }
    let shape = || schema::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid);
    let (faults, (leaks, mut of_index, index)) = parallel::both(options.jobs, shape, || {
        let (leaks, mut of_index) = (secrets::in_manifest(&document), Outcome::default());
        let index = files::index(&mut of_index, root, &manifest);
        compile_ahead(&manifest);
        (leaks, of_index, index)
    });
    let hopeless = schema::gave_up(&faults) || !manifest.root.is_object();
    outcome.findings.extend(faults.into_iter().chain(leaks));
    if hopeless {
        return outcome;
    }
    outcome.findings.extend(MANIFEST_RULES.iter().flat_map(|rule| rule(&manifest, options)));
    outcome.claims = claims(&manifest);
    outcome.name = manifest.root.get("bundleId").str().map(str::to_owned);

    outcome.findings.append(&mut of_index.findings);
    outcome.control_files.append(&mut of_index.control_files);
    signature::check(&mut outcome, root, &manifest, options);
    let stored_report = files::stored_report(&mut outcome, root, &manifest);
    let Some(listed) = entries::check(&mut outcome, root, &manifest, options) else { return outcome };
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
    schema::SCHEMAS.iter().filter(|schema| Some(schema.name) == kind).for_each(|schema| _ = schema.compile());
}

fn claims(manifest: &Manifest<'_>) -> Claims {
    let text = |keys| manifest.root.at(keys).str().map(str::to_owned);
    Claims {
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
