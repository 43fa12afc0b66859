//! The caller's flags that a format does not answer itself. None of them passes in silence.

use super::request::Request;
use super::signatures;
use crate::formats::Format;
use crate::model::{Code, Finding, Outcome, quote};
use crate::policy::requirements;
use crate::read::{paths, scan};
use crate::source::{ReadError, Root, SafePath};
use crate::util::digest::{Algorithm, Hasher};

pub fn answer_for(format: &Format, root: &Root, outcome: &mut Outcome, request: &Request) {
    if outcome.replay_hash.is_none() {
        return;
    }
    let left = |flag: &str| !format.flags.contains(&flag);
    let given = [
        ("--signature", request.signature.is_some()),
        ("--certification", request.certification.is_some()),
        ("--required-tier", request.required_tier.is_some()),
        ("--requirements", request.requirements.is_some()),
    ];
    for (flag, _) in given.into_iter().filter(|(flag, given)| *given && left(flag)) {
        outcome.findings.push(Finding::new(
            Code::OptionNotApplicable,
            format!("{flag} cannot be checked in the format `{}`", format.name),
        ));
    }
    if left("--trust") {
        signatures::absent(
            outcome,
            request,
            "This format has no signature. List its files in a signed bundle: see `evidence draft`.",
        );
    }
    let stale = request
        .max_age
        .filter(|_| left("--max-age"))
        .and_then(|most| requirements::staleness(outcome.claims.created, Some(most), request.now));
    outcome.findings.extend(stale.map(|why| Finding::new(Code::PolicyTooOld, why)));
    if let Some((history, commit)) = request.repository.as_ref().zip(outcome.claims.commit.as_ref()) {
        match history.message_of(commit) {
            Some(_) => outcome.checked.push("that the repository has the commit".into()),
            None => outcome
                .findings
                .push(Finding::new(Code::CommitNotFound, format!("the repository has no commit {}", quote(commit)))),
        }
    }
    if request.scan_secrets && left("--scan-secrets") {
        scan_control_files(root, outcome, request.jobs);
    }
}

fn scan_control_files(root: &Root, outcome: &mut Outcome, jobs: usize) {
    let pins = &outcome.control_files;
    let paths: Vec<_> = pins.iter().map(SafePath::of_pin).collect();
    let scans = root.read_each(
        &paths.iter().collect::<Vec<_>>(),
        jobs,
        |_| Hasher::new([Algorithm::Sha256]),
        |index, mut content| {
            let pin = pins.get(index).ok_or(ReadError::Missing)?;
            let findings = scan::in_stream(&pin.path, &mut content, |_| {}).unwrap_or_default();
            content
                .finish()?
                .contains(&pin.sha256)
                .then_some(findings)
                .ok_or(ReadError::Unreadable("it changed during the run".into()))
        },
    );
    let findings = scans
        .into_iter()
        .zip(pins)
        .flat_map(|(scan, pin)| scan.unwrap_or_else(|fault| vec![paths::ENTRY.refuse(&pin.path, &fault)]));
    outcome.findings.extend(findings);
    outcome.checked.push("secrets in text files".into());
}
