//! Public keys, and signatures under them. Nothing here can sign.

mod allowed_signers;
pub mod schemes;

use self::schemes::{minisign, pem, ssh};
use std::path::Path;

pub use self::schemes::pem::{ed25519_fingerprint, verifies_ed25519};

use crate::model::Clean;
use crate::source::host;
use crate::util::text;
use crate::util::time::Time;

pub const NAMESPACE: &str = "evidence-bundle";

#[derive(Debug)]
pub struct Key {
    /// The fingerprint, as the key's own tool shows it.
    pub id: String,
    material: Material,
    /// False if an allowed-signers file keeps the key to other namespaces.
    for_our_namespace: bool,
    pub identity: Option<String>,
    pub not_before: Option<Time>,
    pub not_after: Option<Time>,
}

#[derive(Debug)]
enum Material {
    Ssh(ssh_key::PublicKey),
    Minisign(minisign_verify::PublicKey),
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
}

#[derive(Debug)]
pub enum SignatureError {
    Invalid(String),
    Untrusted(String),
    Expired(String),
}

impl Key {
    fn new(id: String, material: Material) -> Self {
        Self { id, material, for_our_namespace: true, identity: None, not_before: None, not_after: None }
    }
}

/// The keys in a file. An error names the line, and never shows the file's content.
pub fn load(path: &Path) -> Result<Vec<Key>, String> {
    let name = Clean::typed_path(path).reopen();
    let bytes = host::read(path).map_err(|fault| format!("the key file {name} {fault}"))?;
    parse(&bytes).map_err(|(line, why)| format!("{name}:{line}: {why}"))
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Key>, (usize, String)> {
    let text = text::to_utf8(bytes);
    refuse_private(&text).map_err(|why| (1, why))?;
    let text = String::from_utf8_lossy(&text);
    let keys = if text.contains("-----BEGIN ") {
        pem::keys(&text)?
    } else if minisign::is_key_file(&text) {
        minisign::keys(&text)?
    } else {
        allowed_signers::keys(&text)?
    };
    if keys.is_empty() { Err((1, "expected a public key, found none that can be used".into())) } else { Ok(keys) }
}

pub fn refuse_private(text: &[u8]) -> Result<(), String> {
    let marks: [&[u8]; 5] =
        [b"PRIVATE KEY-----", b"PRIVATE KEY BLOCK-----", b"PuTTY-User-Key-File", b"\nRWRTY0Iy", b"\nRWQAAEIy"];
    if marks.iter().any(|mark| memchr::memmem::find(text, mark).is_some()) {
        return Err("this is a private key. Keep it secret, and give the public key (often a .pub file) instead".into());
    }
    Ok(())
}

/// The id of the trusted key that signed `payload`.
pub fn verify(
    payload: &[u8],
    signature: &[u8],
    keys: &[Key],
    identity: Option<&str>,
    now: Time,
) -> Result<String, SignatureError> {
    let text = text::to_utf8(signature);
    let lines: Vec<_> =
        str::from_utf8(&text).unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let signers = match lines.first() {
        Some(first) if first.starts_with("-----BEGIN SSH SIGNATURE") => ssh::signers(payload, &lines.join("\n"), keys),
        Some(first) if first.starts_with("untrusted comment:") => minisign::signers(payload, &lines.join("\n"), keys),
        _ => pem::signers(payload, signature, keys),
    };
    admit(signers?, identity, now)
}

/// Of the keys that made a signature, one that is trusted for this identity at this time.
pub fn admit(signers: Vec<&Key>, identity: Option<&str>, now: Time) -> Result<String, SignatureError> {
    let mut refusal = SignatureError::Untrusted("it was made by a key that is not among the trusted ones".into());
    for key in signers {
        let id = &key.id;
        let lapsed = key
            .not_after
            .filter(|end| now > *end)
            .map(|end| format!("the key {id} was valid until {}", end.date_naive()));
        let early = key
            .not_before
            .filter(|start| now < *start)
            .map(|start| format!("the key {id} is valid from {}", start.date_naive()));
        refusal = match lapsed.or(early) {
            _ if !key.for_our_namespace => {
                SignatureError::Untrusted(format!("the key {id} is not allowed to sign in this namespace"))
            }
            _ if key.identity.is_some() && key.identity.as_deref() != identity => {
                SignatureError::Untrusted(format!("the key {id} is trusted for another identity only"))
            }
            Some(why) => SignatureError::Expired(why),
            None => return Ok(id.clone()),
        };
    }
    Err(refusal)
}

pub fn does_not_match() -> SignatureError {
    SignatureError::Invalid("it does not fit: what it signs has changed since".into())
}
