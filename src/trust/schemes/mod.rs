//! The ways of signing. To add one, write a file that implements [`Scheme`] and put it first in [`SCHEMES`].

pub mod minisign;
pub mod pem;
pub mod ssh;

use super::{Key, KeyFileError, SignatureError};
use crate::util::text;

/// The first scheme that recognises a file reads it. SSH is last, because it takes every key file that is left.
pub static SCHEMES: &[&dyn Scheme] = &[&minisign::Minisign, &pem::Pem, &ssh::Ssh];

/// A scheme says who signed. It does not decide whether they are trusted.
pub trait Scheme: Sync {
    /// How a message names its signatures.
    fn name(&self) -> &'static str;

    fn recognises_keys(&self, text: &str) -> bool;

    fn parse_keys(&self, text: &str) -> Result<Vec<Key>, KeyFileError>;

    fn recognises_signature(&self, file: &SignatureFile<'_>) -> bool;

    /// Those of `keys` under which the signature of `payload` is valid.
    fn signers<'a>(
        &self,
        payload: &[u8],
        file: &SignatureFile<'_>,
        keys: &'a [Key],
    ) -> Result<Vec<&'a Key>, SignatureError>;
}

pub struct SignatureFile<'a> {
    pub bytes: &'a [u8],
    /// The file without blank lines, indentation and carriage returns. It is empty if the file is not text.
    pub text: String,
}

impl<'a> SignatureFile<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let decoded = text::decode(bytes);
        if decoded.is_malformed {
            return Self { bytes, text: String::new() };
        }
        let lines: Vec<_> = decoded.text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        Self { bytes, text: lines.join("\n") }
    }
}

pub fn unknown_signature() -> SignatureError {
    let names: Vec<_> = SCHEMES.iter().map(|scheme| scheme.name()).collect();
    SignatureError::Invalid(format!("expected a signature of one of these kinds: {}", names.join(", ")))
}
