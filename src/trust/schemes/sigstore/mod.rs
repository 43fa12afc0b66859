//! Sigstore. The `sigstore-verify` crate checks the certificate, the log and the times; whose certificate it is, and
//! what an attestation is about, is read here.

#[cfg(not(feature = "sigstore"))]
mod absent;
#[cfg(feature = "sigstore")]
mod bundle;
#[cfg(feature = "sigstore")]
mod certificate;
mod cosign2;
mod forms;
#[cfg(feature = "sigstore")]
mod roots;

#[cfg(not(feature = "sigstore"))]
use self::absent as bundle;
#[cfg(not(feature = "sigstore"))]
pub use self::absent::{TrustedRoots, claim_of_pem, read_certificate};
#[cfg(feature = "sigstore")]
pub use self::{
    certificate::{claim_of_pem, read_certificate},
    roots::TrustedRoots,
};
use super::{Scheme, armour};
use crate::trust::SignatureError;
use crate::trust::key_file::{KeyFile, KeyFileError};
use crate::trust::signature::{Parsed, Signature};
use crate::util::text;

const WITHOUT_TIME: &str = "a .sig with a certificate holds no signed time at which to check that certificate. \
                            Get a Sigstore bundle, or use `cosign verify-blob`, which asks the log";

pub struct Sigstore;

impl Scheme for Sigstore {
    /// It has no keys of its own, and takes those of PEM.
    fn parse_keys(&self, _: &[u8], _: &str) -> Option<Result<KeyFile, KeyFileError>> {
        None
    }

    fn parse_signatures(&self, bytes: &[u8], text: &str) -> Option<Result<Parsed, SignatureError>> {
        // A raw signature may begin with a bracket by chance, but it is no text.
        if text.starts_with(['{', '[']) && !text::decode(bytes).is_malformed {
            return Some(forms::parse(text));
        }
        let pem = certificate_pem(text)?;
        let (blocks, has_other_text) = armour::blocks(&pem);
        let has_other_content = has_other_text || blocks.iter().any(|block| read_certificate(block).is_none());
        let signature = Signature {
            claim: claim_of_pem(&pem),
            ..Signature::unusable(SignatureError::Unsupported(WITHOUT_TIME.into()))
        };
        Some(Ok(Parsed { is_certificate: true, has_other_content, ..Parsed::of(vec![signature]) }))
    }
}

fn certificate_pem(text: &str) -> Option<String> {
    Some(pem_text(text)).filter(|pem| pem.starts_with("-----BEGIN CERTIFICATE-----"))
}

/// cosign writes a certificate as PEM, and then encodes that in base64 once more.
fn pem_text(text: &str) -> String {
    let decoded = text::base64(text.as_bytes()).and_then(|bytes| String::from_utf8(bytes).ok());
    decoded.unwrap_or_else(|| text.to_owned())
}
