//! What the content of one file says.

use super::{Counts, Finding, Status};
use crate::util::digest::Digest;

#[derive(Debug, Default)]
pub struct Inspection {
    /// Absent if the content is too broken to show one.
    pub status: Option<Status>,
    pub facts: Facts,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub counts: Counts,
    /// The artifacts that an attestation is about.
    pub subjects: Vec<AttestedSubject>,
    /// A result that a reviewer must give a verdict on.
    pub result: Option<NamedResult>,
}

#[derive(Debug)]
pub struct AttestedSubject {
    pub name: String,
    /// Only those of the algorithms that we know.
    pub digests: Vec<Digest>,
}

#[derive(Debug)]
pub struct NamedResult {
    pub name: String,
    pub passes: bool,
}

impl Inspection {
    pub fn of(status: Status, counts: Counts) -> Self {
        Self { status: Some(status), facts: Facts { counts, ..Facts::default() }, findings: Vec::new() }
    }

    /// For content that is not of its kind.
    pub fn broken(why: Finding) -> Self {
        Self { findings: vec![why], ..Self::default() }
    }
}
