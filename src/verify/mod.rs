//! Runs a verification: finds the format, reads the files, runs the rules twice, and applies the caller's terms.

pub mod archive_report;
pub mod baseline;
pub mod detect;
pub mod formats;
pub mod inventory;
pub mod links;
mod replay;
mod subjects;
mod terms;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use crate::base::time;
use crate::options::Options;
use crate::report::{Clean, Code, Finding, Outcome, quote};
use crate::rules::{expectations, paths, policy, waivers};
use crate::source::git::Repository;
use crate::source::{Fault, Root, Target};

pub fn path(path: &Path, options: &Options) -> Outcome {
    match open(path) {
        Ok(opened) => target(&opened, options),
        Err(refusal) => judge(*refusal, options),
    }
}

pub fn open(path: &Path) -> Result<Target, Box<Outcome>> {
    Target::open(path)
        .map_err(|fault| Outcome::of(vec![paths::MANIFEST.refuse(&Clean::typed_path(path), &fault)]).into())
}

/// Opens a target that must be a folder.
pub fn open_folder(path: &Path) -> Result<Root, Box<Outcome>> {
    let Target { root, file: None } = open(path)? else {
        let message = format!("expected a folder at {}", quote(&Clean::typed_path(path)));
        return Err(
            Outcome::of(vec![Finding::new(Code::BundleNotFound, message).help("Name a folder that exists.")]).into()
        );
    };
    Ok(root)
}

pub fn open_repository(folder: &Path) -> Result<Repository, Box<Outcome>> {
    Repository::enclosing(folder)
        .map_err(|why| git_refusal(Fault::Unreadable(format!("--repo {}: {why}", quote(&Clean::typed_path(folder))))))
}

pub fn git_refusal(fault: Fault) -> Box<Outcome> {
    let finding = match fault {
        Fault::Unreadable(why) => Finding::new(Code::RepositoryUnreadable, why),
        other => paths::MANIFEST.refuse("the repository", &other).at(Default::default()),
    };
    Outcome::of(vec![finding]).into()
}

pub fn target(target: &Target, options: &Options) -> Outcome {
    let outcome = match detect::manifest(target, options) {
        Ok((format, manifest)) => {
            let pass = || Outcome { format: format.name, ..(format.verify)(&target.root, &manifest, options) };
            let mut outcome = replay::run(pass, options.replay.unwrap_or(format.replays));
            terms::answer_for(format, &target.root, &mut outcome, options);
            outcome
        }
        Err(findings) => Outcome::of(findings),
    };
    judge(outcome, options)
}

/// The caller's terms come after the replay hash, so that they never change it.
fn judge(mut outcome: Outcome, options: &Options) -> Outcome {
    if outcome.manifest_path().is_some() {
        outcome.findings.extend(expectations::unanswered(&outcome.claims, options));
        outcome.findings.extend(policy::check(&outcome, options));
        subjects::check(&mut outcome, options);
        baseline::check(&mut outcome, options);
    }
    waivers::apply(&mut outcome, options);
    outcome.findings.sort_by_key(|finding| finding.severity);
    record_inputs(&mut outcome, options);
    outcome
}

fn record_inputs(outcome: &mut Outcome, options: &Options) {
    let key_ids: BTreeSet<_> = options.keys.iter().map(|key| &key.id).collect();
    let mut inputs = vec![
        ("version", json!(env!("CARGO_PKG_VERSION"))),
        ("manifestSha256", json!(outcome.control_files.first().map(|manifest| &manifest.sha256))),
        ("policySha256", json!(options.policy.sha256)),
        ("keyIds", json!(key_ids)),
    ];
    inputs.extend(options.now_given.then(|| ("now", json!(time::format(options.now)))));
    outcome.inputs.extend(inputs.into_iter().map(|(key, value)| (key.to_owned(), value)));
}

#[cfg(test)]
mod tests;
