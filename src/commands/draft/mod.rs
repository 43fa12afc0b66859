//! A manifest for a folder. The verifier's own rules read the files, so a draft holds what they will find.

mod ids;
mod plan;
mod template;

pub use self::template::Release;
use self::template::SIGNATURE_NAME;
use super::scanned::pretty;
use super::{ScannedBytes, refused};
use crate::formats::bundle::LoadedBundle;
use crate::formats::bundle::manifest::{MANIFEST_NAME, Manifest};
use crate::formats::bundle::rules::{self, regression};
use crate::json::{self, Document, Quoting};
use crate::model::items::ReportFile;
use crate::model::{Code, Entry, Finding, Ledger, Outcome, Rejection, Severity};
use crate::pipeline::{self, Request};
use crate::policy::{Policy, Requirements};
use crate::read::paths;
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

pub fn draft(root: &Root, input: &DraftInput<'_>, request: &Request) -> Result<ScannedBytes, Rejection> {
    let found = root.walk().map_err(|error| refused([paths::ENTRY.refuse(".", &error)]))?;
    let mut findings = Vec::new();
    let files = files_to_list(found, input, &mut findings);
    let planned = plan::entries(root, &files, input, request, &mut findings);
    drop(files);
    if planned.is_empty() && findings.is_empty() {
        let finding = Finding::new(Code::EntryMissing, "the folder holds no file to list");
        return Err(refused([finding.help("Put the evidence into it first.")]));
    }

    let (mut outcome, reports) = read_planned(root, planned, input, request)?;
    outcome.findings.splice(..0, findings);
    let mut before = Vec::new();
    if let Some(baseline) = &request.baseline {
        before = baseline.entries_beside(&outcome.entries, true);
        for finding in regression::against_release(&before, &mut outcome.entries) {
            let help = "The bundle will be rejected for this, unless the policy waives it.";
            outcome.findings.push(finding.severity(Severity::Warning).help(help));
        }
    }
    check_policy(&mut outcome, &reports, request);
    request.severities().apply(&mut outcome, &[]);
    // The policy is written for `verify`, which has findings that a draft does not.
    // But if a secret stops the draft, a waiver that missed it may be the cause.
    let has_secret = outcome.findings.iter().any(|finding| finding.secret.is_some() && finding.is_error());
    outcome.findings.retain(|finding| finding.code != Code::WaiverUnused || has_secret);
    if !outcome.ok() {
        return Err(refused(outcome.findings));
    }

    let bytes = pretty(&input.release.manifest(&outcome.entries, &before));
    drop((outcome.entries, before));
    let document = parse(bytes.clone())?;
    outcome.findings.extend(json::MANIFEST.check(document.root(), Code::BundleSchemaInvalid));
    outcome.findings.extend(rules::check_manifest(&Manifest::new(document.root()), request.now));
    ScannedBytes::derived_from(&document, rules::secrets::in_manifest, bytes, outcome.findings)
}

/// Reads the files through a manifest that lists them without digests, which gives their digests and statuses.
fn read_planned(
    root: &Root,
    planned: Vec<Entry>,
    input: &DraftInput<'_>,
    request: &Request,
) -> Result<(Outcome, Vec<ReportFile>), Rejection> {
    let document = parse(pretty(&input.release.manifest(&planned, &[])))?;
    drop(planned);
    let provisional = LoadedBundle::provisional(document, request.format_options());
    let (mut outcome, reports) = pipeline::read_entries(&provisional, root, request);
    outcome.findings.retain(|finding| finding.code != Code::StatusMismatch);
    for finding in &mut outcome.findings {
        // The provisional manifest is never printed, so no finding may point into it.
        finding.related = None;
        if finding.code == Code::EntryNotPassing {
            finding.severity = Severity::Error;
        }
    }
    Ok((outcome, reports))
}

/// A draft must meet every gate and requirement of the policy but the signature, which can only be made from the draft.
/// The policy's keys are of use only for the signature of a baseline.
fn check_policy(outcome: &mut Outcome, reports: &[ReportFile], request: &Request) {
    let has_baseline = request.baseline.is_some();
    let asks_more_than_a_signer = !request.trust.terms_checked().is_empty() || request.trust.requires_provenance();
    if request.policy.require.signature
        || asks_more_than_a_signer
        || (request.trust.requires_signature() && !has_baseline)
    {
        let message = "the policy requires a signature, which a draft cannot have yet";
        outcome.findings.push(Finding::new(Code::PolicyNotApplied, message));
    }
    if request.policy.gates.needs_baseline() && !has_baseline && !request.is_first_release {
        let message = "the policy has gates that need a baseline, and the draft has none";
        let help =
            "Give --baseline, or --no-baseline for a first release. Verifying the bundle will need one of them too.";
        outcome.findings.push(Finding::new(Code::PolicyNotApplied, message).help(help));
    }
    let require = Requirements { signature: false, ..request.policy.require.clone() };
    let mut ledger = Ledger::open([require.checks(), request.policy.gates.checks(!has_baseline)].concat());
    let policy = Policy { require, ..Policy::clone(&request.policy) }.into();
    pipeline::reports::judge(
        outcome,
        reports,
        &Request { policy, is_first_release: !has_baseline, ..request.clone() },
        &mut ledger,
    );
    outcome.checks = ledger.close("a draft", &mut outcome.findings);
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
