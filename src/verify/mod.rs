//! Runs a verification: finds the format, reads the files, runs the rules twice, and applies the caller's terms.

pub mod archive_report;
mod detect;
mod formats;
mod inventory;
mod replay;

use std::path::Path;

use serde_json::json;

pub use formats::FORMATS;

use crate::base::time;
use crate::options::Options;
use crate::report::{Clean, Outcome, Severity};
use crate::rules::{expectations, paths};
use crate::source::Target;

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

pub fn target(target: &Target, options: &Options) -> Outcome {
    let outcome = match detect::manifest(target, options) {
        Ok((format, manifest)) => {
            let pass = || Outcome { format: format.name, ..(format.verify)(&target.root, &manifest, options) };
            replay::run(pass, options.replay.unwrap_or(format.replays))
        }
        Err(findings) => Outcome::of(findings),
    };
    judge(outcome, options)
}

/// The caller's terms come after the replay hash, so that they never change it.
fn judge(mut outcome: Outcome, options: &Options) -> Outcome {
    if outcome.manifest_path().is_some() {
        outcome.findings.extend(expectations::unanswered(&outcome.claims, options));
    }
    if options.strict {
        outcome.findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
    }
    outcome.findings.sort_by_key(|finding| finding.severity);
    record_inputs(&mut outcome, options);
    outcome
}

fn record_inputs(outcome: &mut Outcome, options: &Options) {
    let mut inputs = vec![
        ("version", json!(env!("CARGO_PKG_VERSION"))),
        ("manifestSha256", json!(outcome.control_files.first().map(|manifest| &manifest.sha256))),
        ("policySha256", json!(null)),
        ("keyIds", json!([])),
    ];
    inputs.extend(options.now_given.then(|| ("now", json!(time::format(options.now)))));
    outcome.inputs.extend(inputs.into_iter().map(|(key, value)| (key.to_owned(), value)));
}

#[cfg(test)]
mod tests;
