//! What an in-toto statement is about, and who says so.

use crate::model::AttestedSubject;

#[derive(Debug)]
pub struct Attestation {
    pub subjects: Vec<AttestedSubject>,
    pub predicate_type: String,
    pub builder: Option<String>,
    pub source: Option<String>,
    /// Whether it is a test result or a verification summary that reports a failure.
    pub says_failed: bool,
}
