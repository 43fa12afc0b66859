//! A build without the feature `sigstore`. DSSE envelopes under the caller's own keys still verify.

use std::path::Path;

use serde_json::Value;

use crate::json::Node;
use crate::source::PolicyFiles;
use crate::trust::SignatureError;
use crate::trust::schemes::armour::Block;
use crate::trust::signature::Signature;
use crate::util::digest::Digest;

const ABSENT: &str = "this build has no feature `sigstore`, which is needed to read it";

#[derive(Debug, Default)]
pub struct TrustedRoots;

impl TrustedRoots {
    pub fn load(_: &Path, _: &PolicyFiles) -> Result<Self, String> {
        Err(format!("the trusted root cannot be used: {ABSENT}"))
    }

    pub fn sha256(&self) -> Option<&Digest> {
        None
    }
}

pub fn parse(_: Node<'_>) -> Result<Vec<Signature>, SignatureError> {
    Err(SignatureError::Unsupported(ABSENT.into()))
}

pub fn of_value(_: Value) -> Result<Signature, SignatureError> {
    Err(SignatureError::Unsupported(ABSENT.into()))
}

pub fn read_certificate(_: &Block<'_>) -> Option<()> {
    None
}

pub fn claim_of_pem(_: &str) -> Option<String> {
    None
}
