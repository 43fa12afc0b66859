//! DSSE envelopes under the caller's PEM keys.

use std::sync::Arc;

use super::schemes::{Detached, Envelope, pem, sigstore};
use super::signature::Signature;
use super::statement::Statement;
use super::verification::Verdict;
use super::{SignatureError, Signer, TrustPolicy};
use crate::json::Node;
use crate::util::{limits, text};

const WITHOUT_TIME: &str = "it is a bare envelope with a certificate, and holds no signed time at which to check that. \
                            Get its Sigstore bundle, or use slsa-verifier, which asks the log";

/// One signature for each in the envelope. `scheme` is the name under which the signers are reported.
pub fn parse(envelope: Node<'_>, scheme: &'static str) -> Result<Vec<Signature>, SignatureError> {
    let damaged = || SignatureError::damaged("the DSSE envelope");
    let decode = |node: Node<'_>| node.str().and_then(|base64| text::base64(base64.as_bytes())).ok_or_else(damaged);
    let (payload_type, payload) =
        (envelope.get("payloadType").str().ok_or_else(damaged)?, decode(envelope.get("payload"))?);
    let statement = Arc::new(Statement::parse(payload_type, &payload)?);
    let header = format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len());
    let signed: Arc<[u8]> = [header.as_bytes(), &payload].concat().into();

    // Each signature hashes the whole payload.
    limits::STREAMED_SIGNATURES.check(envelope.get("signatures").items().len())?;
    let mut signatures = Vec::new();
    for item in envelope.get("signatures").items() {
        let certificate = item.get("cert").str().filter(|certificate| !certificate.is_empty());
        let claim = certificate.and_then(sigstore::claim_of_pem).unwrap_or_else(|| pem::CLAIM.into());
        let signature = pem::BareSignature(decode(item.get("sig"))?);
        let envelope =
            KeyedEnvelope { signed: signed.clone(), signature, has_certificate: certificate.is_some(), scheme };
        signatures.push(Signature::attestation(Some(claim), statement.clone(), envelope));
    }
    if signatures.is_empty() {
        signatures.push(unsigned(statement));
    }
    Ok(signatures)
}

/// A statement that nobody signed. It has subjects, but can never have a signer.
pub fn unsigned(statement: Arc<Statement>) -> Signature {
    Signature::attestation(None, statement, Unsigned)
}

struct Unsigned;

impl Envelope for Unsigned {
    fn signer(&self, _: &TrustPolicy) -> Verdict {
        Err(SignatureError::Untrusted("it is a statement that nobody has signed".into()))
    }
}

struct KeyedEnvelope {
    signed: Arc<[u8]>,
    signature: pem::BareSignature,
    has_certificate: bool,
    scheme: &'static str,
}

impl Envelope for KeyedEnvelope {
    fn signer(&self, policy: &TrustPolicy) -> Verdict {
        match self.signature.start(policy).run(&self.signed) {
            Ok(signer) => Ok(Signer { scheme: self.scheme, ..signer }),
            Err(_) if self.has_certificate => Err(SignatureError::Unsupported(WITHOUT_TIME.into())),
            Err(error) => Err(error),
        }
    }
}
