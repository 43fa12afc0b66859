//! An in-toto statement: the files that an attestation is about.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{SignatureError, predicate};
use crate::json::Node;
use crate::json::{Document, Quoting};
use crate::model::{AttestedSubject, Code, quote};
use crate::util::digest::{Algorithm, Digest};

pub struct Statement {
    pub predicate_type: String,
    pub says_failed: bool,
    /// The SHA-256 of the signed bytes that it was read from.
    pub payload: Option<Digest>,
    /// With their strong digests only.
    pub subjects: Arc<[AttestedSubject]>,
    /// As JSON.
    pub predicate: Box<str>,
    numbers_by_digest: HashMap<Digest, Vec<usize>>,
    algorithms: BTreeSet<Algorithm>,
}

impl Statement {
    /// Reads the payload of a DSSE envelope. The type is signed with it, so that other JSON cannot pass for a statement.
    pub fn parse(payload_type: &str, payload: &[u8]) -> Result<Self, SignatureError> {
        if !payload_type.starts_with("application/vnd.in-toto") {
            let why = format!("it is an envelope of the type {}, and no in-toto attestation", quote(payload_type));
            return Err(SignatureError::Unsupported(why));
        }
        let document = Document::parse("", payload.to_vec(), Quoting::Never, Code::SignatureInvalid);
        let statement = document.ok().and_then(|document| Self::read(document.root()));
        let statement = statement.map(|statement| statement.with_payload(Digest::sha256(payload)));
        statement.ok_or_else(|| SignatureError::damaged("the in-toto statement"))
    }

    pub fn read(root: Node<'_>) -> Option<Self> {
        if !root.get("_type").str()?.starts_with("https://in-toto.io/Statement/") {
            return None;
        }
        let (mut subjects, mut numbers_by_digest) = (Vec::new(), HashMap::<Digest, Vec<usize>>::new());
        for subject in root.get("subject").items() {
            let mut digests = Vec::new();
            for (name, hex) in subject.get("digest").members() {
                if let Some(algorithm) = Algorithm::named(name).filter(|algorithm| !algorithm.is_weak()) {
                    let digest = Digest::parse(algorithm, hex.str()?)?;
                    numbers_by_digest.entry(digest.clone()).or_default().push(subjects.len());
                    digests.push(digest);
                }
            }
            subjects.push(AttestedSubject { name: subject.get("name").str().unwrap_or_default().to_owned(), digests });
        }
        let algorithms = numbers_by_digest.keys().map(Digest::algorithm).collect();
        let predicate_type = root.get("predicateType").str()?.to_owned();
        let says_failed = predicate::says_failed(&predicate_type, root.get("predicate"));
        let (subjects, predicate) = (subjects.into(), root.get("predicate").source().unwrap_or("null").into());
        Some(Self { predicate_type, says_failed, payload: None, subjects, predicate, numbers_by_digest, algorithms })
    }

    pub fn with_payload(self, sha256: Digest) -> Self {
        Self { payload: Some(sha256), ..self }
    }

    pub fn algorithms(&self) -> Vec<Algorithm> {
        self.algorithms.iter().copied().collect()
    }

    pub fn digests(&self) -> impl Iterator<Item = &Digest> {
        self.subjects.iter().flat_map(|subject| &subject.digests)
    }

    pub fn subject_names(&self) -> impl Iterator<Item = &str> {
        self.subjects.iter().map(|subject| subject.name.as_str())
    }

    /// The names of the subjects that are this file. A subject with several digests must agree in all that we have.
    pub fn names_of(&self, digests: &[Digest]) -> Option<Vec<String>> {
        let agrees = |stated: &Digest| digests.iter().all(|own| own.algorithm() != stated.algorithm() || own == stated);
        let numbers: BTreeSet<_> =
            digests.iter().filter_map(|digest| self.numbers_by_digest.get(digest)).flatten().collect();
        let mut names = Vec::new();
        for subject in numbers.into_iter().filter_map(|number| self.subjects.get(*number)) {
            if subject.digests.iter().all(agrees) {
                names.push(subject.name.clone());
            }
        }
        if names.is_empty() { None } else { Some(names) }
    }
}
