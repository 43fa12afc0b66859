//! Runs a verification: finds the format, reads the files, runs the rules twice, and applies the caller's terms.

pub mod archive_report;
pub mod baseline;
pub mod batch;
pub mod branch;
pub mod detect;
pub mod discover;
pub mod fixtures;
pub mod formats;
pub mod inventory;
pub mod links;
pub mod look;
pub mod merge;
mod opening;
mod replay;
pub mod retention;
mod spellings;
mod subjects;
mod terms;

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

pub use self::opening::{git_refusal, open, open_folder, open_repository};
use crate::base::time;
use crate::options::Options;
use crate::report::{Code, Finding, Outcome};
use crate::rules::{expectations, policy, waivers};
use crate::source::Target;

/// Verifies what the caller named.
pub fn path(path: &Path, options: &Options) -> Outcome {
    open(path, options).map_or_else(|refusal| conclude(*refusal, options), |opened| named(&opened, path, options))
}

fn named(opened: &Target, path: &Path, options: &Options) -> Outcome {
    let Some(revision) = &options.revision else { return target(opened, options) };
    if let Some(marker) = branch::at(opened, path, options) {
        return branch::verify(&opened.root, marker, revision, options);
    }
    let mut outcome = target(opened, options);
    let misplaced = || {
        Finding::new(
            Code::OptionNotApplicable,
            "--since needs the root of an evidence branch as its target, and this has no marker",
        )
    };
    outcome.findings.splice(..0, revision.since.as_ref().map(|_| misplaced()));
    outcome
}

pub fn target(target: &Target, options: &Options) -> Outcome {
    at_root(&detect::enter_nested(target, options), options)
}

/// Verifies a target whose root is the folder of its manifest.
pub fn at_root(target: &Target, options: &Options) -> Outcome {
    let mut outcome = match detect::manifest(target, options) {
        Ok((format, manifest)) => {
            let pass = || Outcome { format: format.name, ..(format.verify)(&target.root, &manifest, options) };
            let mut outcome = replay::run(&target.root, pass, options.replay.unwrap_or(format.replays));
            terms::answer_for(format, &target.root, &mut outcome, options);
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
        demand(&mut outcome, options);
    }
    conclude(outcome, options)
}

/// These come after the replay hash, so that they never change it.
fn demand(outcome: &mut Outcome, options: &Options) {
    outcome.findings.extend(expectations::unanswered(&outcome.claims, options));
    outcome.findings.extend(policy::check(outcome, options));
    subjects::check(outcome, options);
    baseline::check(outcome, options);
}

pub fn conclude(mut outcome: Outcome, options: &Options) -> Outcome {
    waivers::apply(&mut outcome, options);
    outcome.findings.sort_by_key(|finding| finding.severity);
    record_inputs(&mut outcome, options);
    outcome
}

fn record_inputs(outcome: &mut Outcome, options: &Options) {
    let mut inputs = vec![
        ("version", json!(env!("CARGO_PKG_VERSION"))),
        ("manifestSha256", json!(outcome.control_files.first().map(|manifest| &manifest.sha256))),
        ("policySha256", json!(options.policy.sha256)),
        ("keyIds", json!(options.key_ids())),
    ];
    inputs.extend(options.now_given.then(|| ("now", json!(time::format(options.now)))));
    if let Some(revision) = &options.revision {
        inputs.push(("commit", json!(revision.commit.to_string())));
        outcome.checked.push(format!("as stored in the commit {}", revision.commit));
    }
    outcome.inputs.extend(inputs.into_iter().map(|(key, value)| (key.to_owned(), value)));
}

#[cfg(test)]
mod tests;
