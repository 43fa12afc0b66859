//! One in-toto statement: its subjects, and the verdict that its predicate may carry.

use std::sync::Arc;

use super::predicates::{self, Predicate};
use super::provenance;
use crate::json::Node;
use crate::kinds::{Context, Invalid, invalid};
use crate::model::items::Attestation;
use crate::model::{AttestedSubject, Finding};
use crate::trust::predicate::{is_provenance, says_failed};
use crate::util::digest::{Algorithm, Digest};

pub fn read(
    statement: Node<'_>,
    context: &Context<'_>,
    findings: &mut Vec<Finding>,
) -> Result<(Attestation, Predicate), Invalid> {
    if !statement.get("_type").str().is_some_and(|name| name.starts_with("https://in-toto.io/Statement/")) {
        return Err(invalid(statement, "an in-toto statement, with its `_type`"));
    }
    let (subjects, predicate_type) = (statement.get("subject"), statement.get("predicateType"));
    if subjects.items().len() == 0 {
        return Err(invalid(subjects, "a list of one or more subjects"));
    }
    let subjects = subjects.items().map(read_subject).collect::<Result<_, _>>()?;
    let predicate_type = predicate_type.str().ok_or_else(|| invalid(predicate_type, "a `predicateType`"))?;
    let predicate = statement.get("predicate");
    if let Some(commit) = context.commit
        && is_provenance(predicate_type)
    {
        findings.extend(provenance::check_commit(predicate, commit));
    }
    of_parts(subjects, predicate_type, predicate, context)
}

pub fn of_parts(
    subjects: Arc<[AttestedSubject]>,
    predicate_type: &str,
    predicate: Node<'_>,
    context: &Context<'_>,
) -> Result<(Attestation, Predicate), Invalid> {
    let attestation = Attestation {
        subjects,
        predicate_type: predicate_type.to_owned(),
        builder: provenance::builder(predicate).map(str::to_owned),
        source: provenance::source(predicate).map(str::to_owned),
        says_failed: says_failed(predicate_type, predicate),
        predicate: predicate.source().filter(|_| context.keeps_statements && predicate.is_set()).map(Box::from),
        envelope: None,
        signer: None,
    };
    Ok((attestation, predicates::read(predicate_type, predicate, context)?))
}

fn read_subject(subject: Node<'_>) -> Result<AttestedSubject, Invalid> {
    let set = subject.get("digest");
    if set.members().len() == 0 {
        return Err(invalid(subject, "a subject with a digest"));
    }
    let mut digests = Vec::new();
    for (name, hex) in set.members() {
        if let Some(algorithm) = Algorithm::named_in_attestation(name) {
            let digest = hex.str().and_then(|hex| Digest::parse(algorithm, hex));
            digests.push(digest.ok_or_else(|| invalid(hex, "a digest in hex"))?);
        }
    }
    Ok(AttestedSubject { name: subject.get("name").str().unwrap_or_default().to_owned(), digests })
}
