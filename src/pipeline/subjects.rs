//! `--subject`: whether the evidence is about the file that is shipped.

use std::collections::BTreeSet;

use super::request::Request;
use crate::model::{Clean, Code, Finding, Outcome, quote};
use crate::source::host;
use crate::util::digest::{Algorithm, Digest};

pub fn check(outcome: &mut Outcome, request: &Request) {
    let algorithms: BTreeSet<_> = outcome.attested.iter().map(Digest::algorithm).chain([Algorithm::Sha256]).collect();
    for path in &request.subjects {
        let name = quote(&Clean::typed_path(path));
        let known = |digest: &Digest| {
            outcome.attested.contains(digest)
                || outcome.entries.iter().any(|entry| entry.sha256.as_ref() == Some(digest))
        };
        let why = match host::digests(path, algorithms.iter().copied()) {
            Ok(digests) if digests.iter().any(known) => {
                outcome.checked.push(format!("that the evidence covers {name}"));
                continue;
            }
            Ok(_) => "is not among the files that the evidence pins or attests".into(),
            Err(fault) => fault.to_string(),
        };
        outcome.findings.push(Finding::new(Code::SubjectNotCovered, format!("the subject {name} {why}")));
    }
}
