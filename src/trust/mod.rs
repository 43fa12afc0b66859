//! Public keys, and signatures under them. Nothing here can sign.
//!
//! A scheme says which of the caller's keys made a signature. `decide` says whether that is enough,
//! and only it can build a [`Trusted`].

mod allowed_signers;
mod decide;
mod key;
mod schemes;

use std::path::Path;

pub use self::decide::Trusted;
use self::decide::decide;
pub use self::key::Key;
use self::schemes::{SCHEMES, SignatureFile, pem, ssh};
use crate::model::Clean;
use crate::source::host;
use crate::util::text;
use crate::util::time::Time;

/// The SSH namespace of our signatures. A signature that the same key made for another purpose does not count.
pub const NAMESPACE: &str = "evidence-bundle";

pub enum Signature {
    /// The bytes of a signature file, in any scheme.
    File(Vec<u8>),
    /// A bare signature that stands in a document, beside the id of the PEM key that made it.
    Ed25519 { key_id: String, base64: String },
}

#[derive(Debug)]
pub enum SignatureError {
    /// The signature is damaged, or does not match what it signs.
    Invalid(String),
    /// No key that the caller trusts for this purpose made it.
    Untrusted(String),
    /// A trusted key made it, but the key is not valid now.
    Expired(String),
}

impl SignatureError {
    fn mismatch() -> Self {
        Self::Invalid("it does not match: what it signs has changed since".into())
    }
}

/// A line of a key file, and what is wrong with it. It never shows the file's content.
type KeyFileError = (usize, String);

/// The keys in a file.
pub fn load(path: &Path) -> Result<Vec<Key>, String> {
    let name = Clean::typed_path(path).reopen();
    let bytes = host::read(path).map_err(|error| format!("the key file {name} {error}"))?;
    parse(&bytes).map_err(|(line, why)| format!("{name}:{line}: {why}"))
}

/// The keys in a file's bytes. There is at least one.
pub fn parse(bytes: &[u8]) -> Result<Vec<Key>, KeyFileError> {
    // A malformed byte may stand in a comment. Within a key, it makes that key fail to parse.
    let text = text::decode(bytes).text;
    refuse_private(text.as_bytes()).map_err(|why| (1, why))?;
    if let Some(scheme) = SCHEMES.iter().find(|scheme| scheme.recognises_keys(&text)) {
        let keys = scheme.parse_keys(&text)?;
        if !keys.is_empty() {
            return Ok(keys);
        }
    }
    Err((1, "expected a public key, found none that can be used".into()))
}

/// Fails if the text holds a private key, so that no later error can quote it.
pub fn refuse_private(text: &[u8]) -> Result<(), String> {
    // The last two begin minisign's secret keys, with and without a password.
    let markers: [&[u8]; 5] =
        [b"PRIVATE KEY-----", b"PRIVATE KEY BLOCK-----", b"PuTTY-User-Key-File", b"\nRWRTY0Iy", b"\nRWQAAEIy"];
    if markers.iter().any(|marker| memchr::memmem::find(text, marker).is_some()) {
        return Err("this is a private key. Keep it secret, and give the public key (often a .pub file) instead".into());
    }
    Ok(())
}

/// Checks that one of `keys` signed `payload`, and that it is trusted for `identity` at the time `now`.
pub fn verify(
    payload: &[u8],
    signature: &Signature,
    keys: &[Key],
    identity: Option<&str>,
    now: Time,
) -> Result<Trusted, SignatureError> {
    let signers = match signature {
        Signature::File(bytes) => {
            let file = SignatureFile::new(bytes);
            let Some(scheme) = SCHEMES.iter().find(|scheme| scheme.recognises_signature(&file)) else {
                return Err(schemes::unknown_signature());
            };
            scheme.signers(payload, &file, keys)?
        }
        Signature::Ed25519 { key_id, base64 } => pem::named_ed25519_signers(payload, key_id, base64, keys)?,
    };
    decide(&signers, identity, now)
}

/// Whether a file that starts with `head` is an SSH signature in our namespace. It says nothing of its validity.
pub fn is_bundle_signature(head: &[u8]) -> bool {
    ssh::claims_our_namespace(&SignatureFile::new(head))
}

#[cfg(test)]
mod tests;
