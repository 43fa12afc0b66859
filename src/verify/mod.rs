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
pub mod merge;
mod replay;
pub mod retention;
mod subjects;
mod terms;

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path};

use serde_json::json;

use crate::base::time;
use crate::options::Options;
use crate::report::{Clean, Code, Finding, Outcome, quote};
use crate::rules::{expectations, paths, policy, waivers};
use crate::source::git::Repository;
use crate::source::{Fault, Root, Target, Unopened};

/// Verifies what the caller named.
pub fn path(path: &Path, options: &Options) -> Outcome {
    open(path, options).map_or_else(|refusal| conclude(*refusal, options), |opened| named(&opened, path, options))
}

/// The root of a commit's tree may be an evidence branch.
fn is_branch(opened: &Target, path: &Path, options: &Options) -> bool {
    options.revision.is_some()
        && path.components().all(|part| part == Component::CurDir)
        && branch::marker(&opened.root).is_some()
}

fn named(opened: &Target, path: &Path, options: &Options) -> Outcome {
    let Some(revision) = &options.revision else { return target(opened, options) };
    if let Some(marker) = branch::marker(&opened.root).filter(|_| is_branch(opened, path, options)) {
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

pub fn open(path: &Path, options: &Options) -> Result<Target, Box<Outcome>> {
    let opened = match &options.revision {
        Some(revision) => Target::in_commit(&revision.repository, revision.commit, path).map_err(Unopened::Fault),
        None => Target::open(path),
    };
    opened.map_err(|unopened| match unopened {
        Unopened::Fault(fault) => unreachable_target(path, &fault),
        Unopened::Archive(findings) => Outcome::of(findings).into(),
    })
}

pub fn open_folder(path: &Path) -> Result<Root, Box<Outcome>> {
    let fault =
        |fault| if path.is_file() { Fault::Unreadable("it is a file, and a folder is needed".into()) } else { fault };
    Target::folder(path).map(|target| target.root).map_err(|error| unreachable_target(path, &fault(error)))
}

pub fn unreachable_target(path: &Path, fault: &Fault) -> Box<Outcome> {
    Outcome::of(vec![paths::MANIFEST.refuse(&Clean::typed_path(path), fault)]).into()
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
    let target = detect::enter_emitted_pack(target, options);
    let mut outcome = match detect::manifest(&target, options) {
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
        target.findings.into_iter().filter(|finding| !met.contains(&(finding.code, finding.place.path.clone()))),
    );
    if outcome.manifest_path().is_some() {
        demand(&mut outcome, options);
    }
    conclude(outcome, options)
}

/// The caller's terms come after the replay hash, so that they never change it.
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
    let key_ids: BTreeSet<_> = options.keys.iter().map(|key| &key.id).collect();
    let mut inputs = vec![
        ("version", json!(env!("CARGO_PKG_VERSION"))),
        ("manifestSha256", json!(outcome.control_files.first().map(|manifest| &manifest.sha256))),
        ("policySha256", json!(options.policy.sha256)),
        ("keyIds", json!(key_ids)),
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
