//! Bare signatures, as OpenSSL and cosign make them, under PEM public keys.

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::pkcs8::DecodePublicKey;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::traits::PublicKeyParts;

use super::armour::{self, Block};
use super::ed25519::Streams;
use super::{Detached, Scheme};
use crate::trust::key::{Key, RawKey, SHORTEST_RSA_BITS, Weak};
use crate::trust::key_file::{KeyFile, KeyFileError};
use crate::trust::signature::{Parsed, Signature};
use crate::trust::verification::{Verdict, Verification};
use crate::trust::{Message, SignatureError, Signer, TrustPolicy};
use crate::util::digest::{Algorithm, Digest};
use crate::util::text;

pub const CLAIM: &str = "a key such as cosign.pub, without saying which (--trust FILE)";

pub struct Pem;

pub(super) struct PemKey {
    pub der: Vec<u8>,
    public: PublicKey,
}

enum PublicKey {
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
    Rsa(rsa::PublicKey),
}

impl Scheme for Pem {
    fn parse_keys(&self, _: &[u8], text: &str) -> Option<Result<KeyFile, KeyFileError>> {
        let (blocks, has_prose) = armour::blocks(text);
        if blocks.is_empty() {
            return None;
        }
        let mut file = KeyFile { has_prose, ..KeyFile::default() };
        for block in blocks {
            file.add(block.line, parse_key(block));
        }
        Some(Ok(file))
    }

    fn parse_signatures(&self, bytes: &[u8], text: &str) -> Option<Result<Parsed, SignatureError>> {
        let is_text = std::str::from_utf8(bytes).is_ok_and(|text| !text.contains(['\0', '\u{1}', '\u{2}']));
        let signature = match text::base64(text.as_bytes()) {
            Some(decoded) => decoded,
            // Text may have the length of a raw signature, but no raw signature is text.
            None if !is_text => bytes.to_vec(),
            None => Vec::new(),
        };
        if is_cms(&signature) || ["-----BEGIN PKCS7", "-----BEGIN CMS"].iter().any(|start| text.starts_with(start)) {
            let why = "it is a PKCS #7 signature. Check it with `openssl cms -verify`";
            return Some(Err(SignatureError::Unsupported(why.into())));
        }
        if !is_bare_signature(&signature) {
            return None;
        }
        let signature = Signature::detached(CLAIM.into(), BareSignature(signature));
        Some(Ok(Parsed { is_bare: true, ..Parsed::of(vec![signature]) }))
    }
}

pub fn is_bare_signature(bytes: &[u8]) -> bool {
    let is_rsa = (SHORTEST_RSA_BITS / 8..=1024).contains(&bytes.len()) && bytes.len().is_multiple_of(32);
    // One of 1,024 bits never counts, but is read so that its key can be named.
    let is_weak_rsa = bytes.len() == 128;
    // Ed25519's signatures are as long as the fixed form of P-256.
    is_rsa || is_weak_rsa || bytes.len() == 64 || p384_signature(bytes).is_some()
}

/// Whether DER begins with the object identifier of signed data.
fn is_cms(bytes: &[u8]) -> bool {
    const SIGNED_DATA: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
    memchr::memmem::find(text::upto(bytes, 16), SIGNED_DATA).is_some()
}

/// A key's id is the first 16 hex digits of the SHA-256 of its DER form.
fn parse_key(Block { label, bytes, .. }: Block<'_>) -> Result<Key, String> {
    if label != "PUBLIC KEY" && label != "RSA PUBLIC KEY" {
        let found = ["SIGNATURE", "CERTIFICATE"]
            .into_iter()
            .find(|known| label.contains(known))
            .unwrap_or("block of another kind");
        return Err(format!("expected a public key, found a {}", found.to_lowercase()));
    }
    let mut der = bytes.ok_or("the PEM block is damaged or cut short")?;
    if let Ok(key) = rsa::PublicKey::from_pkcs1_der(&der) {
        let wrapped = rsa::pkcs8::EncodePublicKey::to_public_key_der(&key);
        der = wrapped.map_err(|_| "the RSA key cannot be encoded")?.into_vec();
    }
    let (public, raw) = PublicKey::from_der(&der)?;
    let id = Digest::sha256(&der).hex().chars().take(16).collect();
    if matches!(&public, PublicKey::Rsa(key) if (key.n().bit_width() as usize) < SHORTEST_RSA_BITS) {
        return Ok(Key::weak(id, public, format!("an RSA key needs at least {SHORTEST_RSA_BITS} bits")));
    }
    Ok(Key::new(id, format!("pem {}", BASE64_STANDARD.encode(&der)), vec![raw], PemKey { der, public }))
}

impl PublicKey {
    fn from_der(der: &[u8]) -> Result<(Self, RawKey), String> {
        if let Ok(key) = ed25519_dalek::VerifyingKey::from_public_key_der(der) {
            if key.is_weak() {
                return Err("anyone can forge a signature under this Ed25519 key".into());
            }
            return Ok((Self::Ed25519(key), RawKey::of(key.as_bytes())));
        }
        if let Ok(key) = p256::ecdsa::VerifyingKey::from_public_key_der(der) {
            return Ok((Self::P256(key), RawKey::of_point(key.to_sec1_point(true).as_bytes())));
        }
        if let Ok(key) = p384::ecdsa::VerifyingKey::from_public_key_der(der) {
            return Ok((Self::P384(key), RawKey::of_point(key.to_sec1_point(true).as_bytes())));
        }
        let key = rsa::PublicKey::from_public_key_der(der);
        let key = key.map_err(|_| "expected an Ed25519, P-256, P-384 or RSA key")?;
        let raw = RawKey::of(&key.n_bytes());
        Ok((Self::Rsa(key), raw))
    }

    /// The digests that it may sign. Ed25519 signs the bytes themselves.
    fn algorithms(&self) -> &'static [Algorithm] {
        match self {
            Self::Ed25519(_) => &[],
            Self::P256(_) | Self::Rsa(_) => &[Algorithm::Sha256],
            Self::P384(_) => &[Algorithm::Sha384, Algorithm::Sha256],
        }
    }

    fn verifies(&self, digest: &[u8], signature: &[u8]) -> bool {
        match self {
            Self::Ed25519(_) => false,
            Self::P256(key) => {
                p256_signature(signature).is_some_and(|parsed| key.verify_prehash(digest, &parsed).is_ok())
            }
            Self::P384(key) => {
                p384_signature(signature).is_some_and(|parsed| key.verify_prehash(digest, &parsed).is_ok())
            }
            Self::Rsa(key) => key.verify(rsa::Pkcs1v15Sign::new::<sha2::Sha256>(), digest, signature).is_ok(),
        }
    }
}

fn p256_signature(bytes: &[u8]) -> Option<p256::ecdsa::Signature> {
    p256::ecdsa::Signature::from_der(bytes).or_else(|_| p256::ecdsa::Signature::from_slice(bytes)).ok()
}

/// The DER form of a P-256 signature parses as one of these too.
fn p384_signature(bytes: &[u8]) -> Option<p384::ecdsa::Signature> {
    p384::ecdsa::Signature::from_der(bytes).or_else(|_| p384::ecdsa::Signature::from_slice(bytes)).ok()
}

/// It names neither its key nor its algorithm, so every key is tried.
pub struct BareSignature(pub Vec<u8>);

impl Detached for BareSignature {
    fn start<'a>(&'a self, policy: &'a TrustPolicy) -> Verification<'a> {
        let keys = policy.keys::<PemKey>();
        let (mut streams, mut algorithms) = (Streams::default(), Vec::new());
        for (key, PemKey { public, .. }) in &keys {
            algorithms.extend(public.algorithms());
            if let (PublicKey::Ed25519(public), Ok(signature)) = (public, self.0.as_slice().try_into()) {
                streams.add(key, public, &signature);
            }
        }
        if !policy.keys::<Weak<PublicKey>>().is_empty() {
            algorithms.push(Algorithm::Sha256);
        }
        let is_streamed = !streams.is_empty();
        let finish = move |streams: Streams<'a>, message: Message<'_>| {
            let streamed = if message.has_bytes { streams.finish() } else { None };
            if let Some(key) = streamed.or_else(|| self.signer_of_digest(&keys, message)) {
                return Ok(Signer::of_key("pem", key));
            }
            if is_streamed {
                message.require_bytes()?;
            }
            for algorithm in keys.iter().flat_map(|(_, key)| key.public.algorithms()) {
                message.digest(*algorithm)?;
            }
            let has_signed =
                |weak: &PublicKey| message.digest(Algorithm::Sha256).is_ok_and(|digest| weak.verifies(digest, &self.0));
            Err(policy.weak_signer(has_signed).unwrap_or_else(|| no_key_matches(policy)))
        };
        let mut verification = Verification::streamed(streams, Streams::update, finish);
        (verification.algorithms, verification.is_streamed) = (algorithms, is_streamed);
        verification
    }
}

impl BareSignature {
    fn signer_of_digest<'a>(&self, keys: &[(&'a Key, &PemKey)], message: Message<'_>) -> Option<&'a Key> {
        for (key, PemKey { public, .. }) in keys {
            let mut digests = public.algorithms().iter().filter_map(|algorithm| message.digest(*algorithm).ok());
            if digests.any(|digest| public.verifies(digest, &self.0)) {
                return Some(key);
            }
        }
        None
    }
}

pub(super) fn no_key_matches(policy: &TrustPolicy) -> SignatureError {
    if policy.keys::<PemKey>().is_empty() {
        return SignatureError::Untrusted("it was made by a PEM key, and no such key is trusted".into());
    }
    // The two causes cannot be told apart, so we report the graver one.
    SignatureError::Unverified("it matches no trusted key: what it signs has changed, or another key made it".into())
}

/// Checks a bare Ed25519 signature that stands in a document, beside the id of its key.
pub fn verify_named_ed25519(payload: &[u8], key_id: &str, base64: &str, policy: &TrustPolicy) -> Verdict {
    let Some(signature) = text::base64(base64.as_bytes()) else {
        return Err(SignatureError::Damaged("expected an Ed25519 signature in base64".into()));
    };
    for (key, PemKey { public, .. }) in policy.keys() {
        if let PublicKey::Ed25519(public) = public
            && key.id == key_id
        {
            let signature = ed25519_dalek::Signature::from_slice(&signature);
            let holds = signature.is_ok_and(|signature| public.verify_strict(payload, &signature).is_ok());
            return if holds { Ok(Signer::of_key("pem", key)) } else { Err(SignatureError::Mismatch) };
        }
    }
    Err(SignatureError::Untrusted("it was made by a key that is not among the trusted ones".into()))
}
