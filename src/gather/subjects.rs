//! `--subject`: whether the evidence is about the file that is shipped.

use std::collections::{BTreeSet, HashSet};

use super::pass::Pass;
use super::{Gatherer, Subject};
use crate::model::{Check, Code, Finding, quote};
use crate::read::MatchedDigest;
use crate::source::ReadError;
use crate::util::digest::Algorithm;

pub fn check(Pass { evidence, matched, .. }: &mut Pass, gatherer: &Gatherer<'_>) {
    let algorithms = matched.iter().map(MatchedDigest::algorithm).collect();
    for subject in gatherer.subjects.iter() {
        let name = quote(&subject.name);
        match is_covered(subject, matched, &algorithms) {
            Ok(true) => evidence.ledger.done(Check::Subjects, format!("that the evidence covers {name}")),
            Ok(false) => {
                evidence
                    .ledger
                    .done(Check::Subjects, format!("the digest of {name}, which the evidence does not have"));
                let message = format!("the subject {name} is not among the files that the evidence pins or attests");
                evidence.findings.push(Finding::new(Code::SubjectNotCovered, message));
            }
            Err(error) => {
                let finding = Finding::new(Code::SubjectNotCovered, format!("the subject {name} {error}"));
                evidence.findings.push(evidence.ledger.cannot_check(Check::Subjects, finding));
            }
        }
    }
}

fn is_covered(
    subject: &Subject,
    matched: &HashSet<MatchedDigest>,
    algorithms: &BTreeSet<Algorithm>,
) -> Result<bool, ReadError> {
    let file = subject.file.as_ref().map_err(ReadError::clone)?;
    for algorithm in algorithms {
        if matched.contains(&file.digest(*algorithm)?) {
            return Ok(true);
        }
    }
    Ok(false)
}
