//! Bare Ed25519 and P-256 signatures, as OpenSSL and cosign make them, under PEM public keys.

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::pkcs8::DecodePublicKey;
use p256::ecdsa::signature::Verifier;

use super::{Scheme, SignatureFile};
use crate::trust::{Key, KeyFileError, SignatureError};
use crate::util::digest::Digest;
use crate::util::text;

const BEGIN: &str = "-----BEGIN ";

pub struct Pem;

enum PublicKey {
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
}

impl Scheme for Pem {
    fn name(&self) -> &'static str {
        "bare Ed25519 or P-256"
    }

    fn recognises_keys(&self, text: &str) -> bool {
        text.contains(BEGIN)
    }

    fn parse_keys(&self, text: &str) -> Result<Vec<Key>, KeyFileError> {
        let mut keys = Vec::new();
        for (at, _) in text.match_indices(BEGIN) {
            match parse_key(text.get(at..).unwrap_or_default()) {
                Ok(key) => keys.push(key),
                Err(why) => return Err((text::line_at(text.as_bytes(), at), why.into())),
            }
        }
        Ok(keys)
    }

    fn recognises_signature(&self, file: &SignatureFile<'_>) -> bool {
        // Another scheme's signature may be cut short to the length of a bare one.
        !file.text.starts_with(BEGIN) && bare_signature(file).is_some()
    }

    fn signers<'a>(
        &self,
        payload: &[u8],
        file: &SignatureFile<'_>,
        keys: &'a [Key],
    ) -> Result<Vec<&'a Key>, SignatureError> {
        let signature = bare_signature(file).ok_or_else(super::unknown_signature)?;
        let (mut signers, mut has_pem_key) = (Vec::new(), false);
        for key in keys {
            let Some(public) = key.material::<PublicKey>() else { continue };
            has_pem_key = true;
            if public.verifies(payload, &signature) {
                signers.push(key);
            }
        }
        // A bare signature names no key, so the two causes cannot be told apart. We report the graver one.
        if has_pem_key && signers.is_empty() {
            let why = "it matches no trusted key: what it signs has changed, or another key made it";
            return Err(SignatureError::Invalid(why.into()));
        }
        Ok(signers)
    }
}

/// The Ed25519 keys with the id `key_id`, after checking the signature under each.
pub fn named_ed25519_signers<'a>(
    payload: &[u8],
    key_id: &str,
    base64: &str,
    keys: &'a [Key],
) -> Result<Vec<&'a Key>, SignatureError> {
    let Some(signature) = text::base64(base64.as_bytes()) else {
        return Err(SignatureError::Invalid("expected an Ed25519 signature in base64".into()));
    };
    let mut signers = Vec::new();
    for key in keys.iter().filter(|key| key.id == key_id) {
        let Some(public @ PublicKey::Ed25519(_)) = key.material() else { continue };
        if !public.verifies(payload, &signature) {
            return Err(SignatureError::mismatch());
        }
        signers.push(key);
    }
    Ok(signers)
}

impl PublicKey {
    fn from_der(der: &[u8]) -> Option<Self> {
        match ed25519_dalek::VerifyingKey::from_public_key_der(der) {
            // Anyone can forge a signature under a weak key.
            Ok(key) if key.is_weak() => None,
            Ok(key) => Some(Self::Ed25519(key)),
            Err(_) => p256::ecdsa::VerifyingKey::from_public_key_der(der).ok().map(Self::P256),
        }
    }

    fn verifies(&self, payload: &[u8], signature: &[u8]) -> bool {
        match self {
            Self::Ed25519(key) => ed25519_dalek::Signature::from_slice(signature)
                .is_ok_and(|signature| key.verify_strict(payload, &signature).is_ok()),
            Self::P256(key) => {
                p256_signature(signature).is_some_and(|signature| key.verify(payload, &signature).is_ok())
            }
        }
    }
}

/// Reads the block that `text` starts with. A key's id is the first 16 hex digits of the SHA-256 of its DER form.
fn parse_key(text: &str) -> Result<Key, &'static str> {
    const DAMAGED: &str = "the PEM block is damaged or cut short";
    let rest = text
        .strip_prefix("-----BEGIN PUBLIC KEY-----")
        .ok_or("expected a PUBLIC KEY block, found another kind of block")?;
    let (body, _) = rest.split_once("-----END").ok_or(DAMAGED)?;
    let der = text::base64(body.as_bytes()).ok_or(DAMAGED)?;
    let public = PublicKey::from_der(&der).ok_or("expected an Ed25519 or P-256 key")?;
    let id = Digest::sha256(&der).hex().chars().take(16).collect();
    Ok(Key::new(id, format!("pem {}", BASE64_STANDARD.encode(&der)), public))
}

/// The signature that a file holds, as raw bytes or in base64.
fn bare_signature(file: &SignatureFile<'_>) -> Option<Vec<u8>> {
    let is_signature = |bytes: &[u8]| bytes.len() == ed25519_dalek::SIGNATURE_LENGTH || p256_signature(bytes).is_some();
    if is_signature(file.bytes) {
        return Some(file.bytes.to_vec());
    }
    text::base64(file.text.as_bytes()).filter(|bytes| is_signature(bytes))
}

fn p256_signature(bytes: &[u8]) -> Option<p256::ecdsa::Signature> {
    p256::ecdsa::Signature::from_der(bytes).or_else(|_| p256::ecdsa::Signature::from_slice(bytes)).ok()
}
