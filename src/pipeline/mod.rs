//! The stages of a verification. Every command that verifies anything goes through [`examine`].

pub mod baseline;
pub mod branch;
pub mod builder;
pub mod detect;
pub mod discover;
mod expectations;
pub mod further_signatures;
mod location;
pub mod loose;
mod neighbours;
mod open;
mod pass;
mod pins;
mod read;
mod replay;
pub mod reports;
mod request;
mod secrets;
pub mod signatures;
mod snapshot;
mod stored;
mod subjects;
pub mod trust;
mod unlisted;

use serde_json::{Value, json};

pub use self::location::{Location, Store};
pub use self::open::{git_rejection, open, open_folder, open_repository, unreachable_target};
pub use self::pass::read_entries;
use self::pass::{Pass, Run};
pub use self::request::{Request, Revision, Subject};
use crate::model::Outcome;
use crate::model::items::ReportFile;
use crate::policy::gates::Allowances;
use crate::source::{Root, Target};
use crate::util::time;

/// What was found about a target, before the caller's waivers are applied.
pub struct Examination {
    pub outcome: Outcome,
    /// The folder of the manifest.
    pub root: Root,
    /// What the format keeps to compare the target with another.
    pub record: Value,
    /// The ids of entries that the outcome does not list itself, as on a branch with many bundles.
    pub other_ids: Vec<String>,
    pub reports: Vec<ReportFile>,
    pub allowances: Allowances,
}

pub fn verify_target(target: &Target, request: &Request) -> Outcome {
    let Examination { outcome, other_ids, .. } = examine(target, request);
    apply_waivers(outcome, &other_ids, request)
}

/// Runs every check on a target that is open. Only waivers and the sanitizer come after it.
pub fn examine(target: &Target, request: &Request) -> Examination {
    if let Some(branch) = branch::at(target, request) {
        return branch::examine(&branch, request);
    }
    // Detect the format.
    let target = detect::enter_nested(target, request);
    let manifest = match detect::manifest(&target, request) {
        Ok(manifest) => manifest,
        Err(findings) => return Run::rejected(findings, request).close(&target),
    };

    let mut run = read_target(&manifest, &target, request);

    // What the caller expects comes after the replay hash, so that no flag changes the hash.
    if run.outcome.manifest_path().is_some() {
        check_expectations(&mut run, &target.root, request);
    }

    // Close the ledger: whatever was asked for and not done is now an error.
    run.close(&target)
}

/// Loads the manifest, reads the files, cross-checks them, and decides whom to trust. Then it does all that again.
fn read_target(manifest: &detect::Manifest, target: &Target, request: &Request) -> Run {
    let mut run = pass::run(manifest, &target.root, request, Pass::First);
    replay::check(&mut run, manifest, &target.root, request);
    neighbours::check(&mut run, manifest, target, request);
    stored::check(&mut run, &target.root, request);
    reports::warn(&mut run, request);
    run
}

fn check_expectations(run: &mut Run, root: &Root, request: &Request) {
    expectations::check(run, request);
    subjects::check(run, request);
    builder::check(run, root, request);
    baseline::check(run, request);
    if !request.is_baseline {
        run.outcome.review.shipped = reports::shipped(run, request);
        run.allowances = reports::judge(&mut run.outcome, &run.reports, request, &mut run.ledger);
    }
}

/// The report on a target that could not even be opened.
pub fn reject(mut outcome: Outcome, request: &Request) -> Outcome {
    let mut ledger = request.open_ledger();
    ledger.abandon();
    outcome.checks = ledger.close("this target", &mut outcome.findings);
    apply_waivers(outcome, &[], request)
}

/// Settles the severities, and records what the verdict was computed from.
pub fn apply_waivers(mut outcome: Outcome, other_ids: &[String], request: &Request) -> Outcome {
    outcome.findings.extend_from_slice(request.trust.warnings());
    request.severities().apply(&mut outcome, other_ids);
    outcome.findings.sort_by_key(|finding| finding.severity);
    let manifest = json!(outcome.control_files.first().map(|manifest| &manifest.sha256));
    let mut record = |key: &str, value| outcome.inputs.insert(key.to_owned(), value);
    record("version", json!(env!("CARGO_PKG_VERSION")));
    record("manifestSha256", manifest);
    record("policySha256", json!(request.policy.sha256));
    record("keyIds", json!(request.trust.key_ids()));
    if let Some(sha256) = request.trust.roots().sha256() {
        record("trustedRootSha256", json!(sha256));
    }
    if request.is_now_given {
        record("now", json!(time::format(request.now)));
    }
    if let Some(revision) = &request.revision {
        record("commit", json!(revision.commit.to_string()));
    }
    outcome
}

#[cfg(test)]
mod tests;
