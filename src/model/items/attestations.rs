//! What an in-toto statement is about, and who says so.

use std::sync::Arc;

use crate::model::{AttestedSubject, SignerInfo};
use crate::util::digest::Digest;

#[derive(Debug)]
pub struct Attestation {
    /// One statement may be about thousands of downloads, each of which has it as a report.
    pub subjects: Arc<[AttestedSubject]>,
    pub predicate_type: String,
    pub builder: Option<String>,
    pub source: Option<String>,
    /// Whether it is a test result or a verification summary that reports a failure.
    pub says_failed: bool,
    /// As JSON. This and `envelope` are only kept if something will ask who says what.
    pub predicate: Option<Box<str>>,
    /// The JSON that holds its signatures, and the SHA-256 of the payload that it was read from.
    pub envelope: Option<(Box<str>, Digest)>,
    /// Whoever is trusted, and has signed this very statement.
    pub signer: Option<SignerInfo>,
}
