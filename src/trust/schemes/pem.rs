//! Bare Ed25519 and P-256 signatures, as OpenSSL and cosign make them, under PEM public keys.

use ed25519_dalek::pkcs8::DecodePublicKey;
use p256::ecdsa::signature::Verifier;

use crate::trust::{Key, Material, SignatureError};
use crate::util::digest::Digest;
use crate::util::text;

pub fn keys(text: &str) -> Result<Vec<Key>, (usize, String)> {
    let blocks = text.match_indices("-----BEGIN ").map(|(at, _)| {
        key(text.get(at..).unwrap_or_default()).map_err(|why| (text::line_at(text.as_bytes(), at), why.to_owned()))
    });
    blocks.collect()
}

fn key(block: &str) -> Result<Key, &'static str> {
    let body = block
        .strip_prefix("-----BEGIN PUBLIC KEY-----")
        .ok_or("expected a PUBLIC KEY block, found another kind of block")?;
    let der = body
        .split_once("-----END")
        .and_then(|(body, _)| text::base64(body.as_bytes()))
        .ok_or("the PEM block is damaged or cut short")?;
    let ed25519 =
        ed25519_dalek::VerifyingKey::from_public_key_der(&der).ok().filter(|key| !key.is_weak()).map(Material::Ed25519);
    let material = ed25519.or_else(|| p256::ecdsa::VerifyingKey::from_public_key_der(&der).ok().map(Material::P256));
    Ok(Key::new(
        Digest::sha256(&der).hex().chars().take(16).collect(),
        material.ok_or("expected an Ed25519 or P-256 key")?,
    ))
}

/// The id of a PEM Ed25519 key: the first 16 hex digits of the SHA-256 of its DER form.
pub fn ed25519_fingerprint(key: &Key) -> Option<&str> {
    matches!(key.material, Material::Ed25519(_)).then_some(&key.id)
}

pub fn verifies_ed25519(key: &Key, payload: &[u8], signature: &[u8]) -> bool {
    let (Material::Ed25519(key), Ok(signature)) = (&key.material, ed25519_dalek::Signature::from_slice(signature))
    else {
        return false;
    };
    key.verify_strict(payload, &signature).is_ok()
}

fn p256_signature(bytes: &[u8]) -> Option<p256::ecdsa::Signature> {
    p256::ecdsa::Signature::from_der(bytes).or_else(|_| p256::ecdsa::Signature::from_slice(bytes)).ok()
}

pub fn signers<'a>(payload: &[u8], file: &[u8], keys: &'a [Key]) -> Result<Vec<&'a Key>, SignatureError> {
    let decoded = text::base64(&text::to_utf8(file));
    let signature = [Some(file), decoded.as_deref()]
        .into_iter()
        .flatten()
        .find(|bytes| bytes.len() == 64 || p256_signature(bytes).is_some());
    let signature = signature
        .ok_or_else(|| SignatureError::Invalid("expected an SSH, minisign, Ed25519 or P-256 signature".into()))?;
    let candidates: Vec<_> =
        keys.iter().filter(|key| matches!(key.material, Material::Ed25519(_) | Material::P256(_))).collect();
    let signed = |key: &&Key| match &key.material {
        Material::P256(key) => {
            p256_signature(signature).is_some_and(|signature| key.verify(payload, &signature).is_ok())
        }
        _ => verifies_ed25519(key, payload, signature),
    };
    let signers: Vec<_> = candidates.iter().copied().filter(signed).collect();
    // A bare signature names no key, so the two causes cannot be told apart. The graver one is reported.
    if signers.is_empty() && !candidates.is_empty() {
        return Err(SignatureError::Invalid(
            "it fits no trusted key: what it signs has changed, or another key made it".into(),
        ));
    }
    Ok(signers)
}
