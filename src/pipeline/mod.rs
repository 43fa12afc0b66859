//! Runs a verification: finds the format, reads the files, runs the rules twice, and applies the caller's terms.

pub mod baseline;
pub mod branch;
pub mod detect;
pub mod discover;
pub mod expectations;
pub mod open;
pub mod replay;
pub mod request;
pub mod signatures;
mod subjects;
mod terms;

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

pub use self::open::{git_refusal, open, open_folder, open_repository};
use self::request::Request;
use crate::model::{Code, Finding, Outcome};
use crate::policy::{requirements, waivers};
use crate::source::Target;
use crate::util::time;

/// Verifies what the caller named.
pub fn path(path: &Path, request: &Request) -> Outcome {
    open(path, request)
        .map_or_else(|refusal| apply_waivers(*refusal, request), |opened| verify_target(&opened, path, request))
}

pub fn verify_target(opened: &Target, path: &Path, request: &Request) -> Outcome {
    let Some(revision) = &request.revision else { return target(opened, request) };
    if let Some(marker) = branch::at(opened, path, request) {
        return branch::verify(&opened.root, marker, revision, request);
    }
    let mut outcome = target(opened, request);
    let misplaced = || {
        Finding::new(
            Code::OptionNotApplicable,
            "--since needs the root of an evidence branch as its target, and this has no marker",
        )
    };
    outcome.findings.splice(..0, revision.since.as_ref().map(|_| misplaced()));
    outcome
}

pub fn target(target: &Target, request: &Request) -> Outcome {
    verify_root(&detect::enter_nested(target, request), request)
}

/// Verifies a target whose root is the folder of its manifest.
pub fn verify_root(target: &Target, request: &Request) -> Outcome {
    let mut outcome = match detect::manifest(target, request) {
        Ok((format, manifest)) => {
            let pass = || Outcome { format: format.name, ..(format.verify)(&target.root, &manifest, request) };
            let mut outcome = replay::run(&target.root, pass, request.replay.unwrap_or(format.replays));
            terms::answer_for(format, &target.root, &mut outcome, request);
            outcome
        }
        Err(findings) => Outcome::of(findings),
    };
    // A link in an archive fails, whether or not the format has met it.
    let met: HashSet<_> = outcome
        .findings
        .iter()
        .filter(|finding| finding.is_error() && !target.findings.is_empty())
        .map(|finding| (finding.code, finding.place.path.clone()))
        .collect();
    outcome.findings.extend(
        target.findings.iter().filter(|finding| !met.contains(&(finding.code, finding.place.path.clone()))).cloned(),
    );
    if outcome.manifest_path().is_some() {
        apply_policy(&mut outcome, request);
    }
    apply_waivers(outcome, request)
}

/// These come after the replay hash, so that they never change it.
fn apply_policy(outcome: &mut Outcome, request: &Request) {
    outcome.findings.extend(expectations::unanswered(&outcome.claims, request));
    outcome.findings.extend(requirements::check(outcome, request));
    subjects::check(outcome, request);
    baseline::check(outcome, request);
}

pub fn apply_waivers(mut outcome: Outcome, request: &Request) -> Outcome {
    waivers::apply(&mut outcome, request);
    outcome.findings.sort_by_key(|finding| finding.severity);
    record_inputs(&mut outcome, request);
    outcome
}

fn record_inputs(outcome: &mut Outcome, request: &Request) {
    let mut inputs = vec![
        ("version", json!(env!("CARGO_PKG_VERSION"))),
        ("manifestSha256", json!(outcome.control_files.first().map(|manifest| &manifest.sha256))),
        ("policySha256", json!(request.policy.sha256)),
        ("keyIds", json!(request.key_ids())),
    ];
    inputs.extend(request.now_given.then(|| ("now", json!(time::format(request.now)))));
    if let Some(revision) = &request.revision {
        inputs.push(("commit", json!(revision.commit.to_string())));
        outcome.checked.push(format!("as stored in the commit {}", revision.commit));
    }
    outcome.inputs.extend(inputs.into_iter().map(|(key, value)| (key.to_owned(), value)));
}

#[cfg(test)]
mod tests;
