//! One Sigstore bundle, under a certificate or under one of the caller's keys.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;
use sigstore_verify::crypto::{SigningScheme, parse_certificate_info, verify_signature_prehashed};
use sigstore_verify::tsa;
use sigstore_verify::types::bundle::MessageSignature;
use sigstore_verify::types::{
    ArtifactDigest, Bundle, DerPublicKey, HashAlgorithm, MediaType, SignatureBytes, SignatureContent,
};
use sigstore_verify::{CertificateError, Error, PublicKeyVerificationPolicy, TransparencyLogError, VerificationResult};

use super::certificate::{claim, describe};
use super::roots::Root;
use crate::json::Node;
use crate::model::quote;
use crate::trust::error::CHANGED;
use crate::trust::schemes::pem::{self, BareSignature, PemKey};
use crate::trust::schemes::{Detached, Envelope};
use crate::trust::signature::Signature;
use crate::trust::signer::Credential;
use crate::trust::statement::Statement;
use crate::trust::verification::{Verdict, Verification};
use crate::trust::{Message, SignatureError, Signer, TrustPolicy, dsse};
use crate::util::digest::Algorithm;
use crate::util::time::Time;

const SCHEME: &str = "sigstore";
const ALGORITHMS: [(HashAlgorithm, Algorithm); 3] = [
    (HashAlgorithm::Sha2256, Algorithm::Sha256),
    (HashAlgorithm::Sha2512, Algorithm::Sha512),
    (HashAlgorithm::Sha2384, Algorithm::Sha384),
];

fn damaged() -> SignatureError {
    SignatureError::damaged("the Sigstore bundle")
}

pub fn parse(item: Node<'_>) -> Result<Vec<Signature>, SignatureError> {
    let media_type = item.get("mediaType").str().ok_or_else(damaged)?;
    if media_type.parse::<MediaType>().is_err() {
        if !media_type.starts_with("application/vnd.dev.sigstore.bundle") {
            return Err(damaged());
        }
        let why = format!("it is a Sigstore bundle of the version {}, and we know 0.1 to 0.3", quote(media_type));
        return Err(SignatureError::Unsupported(why));
    }
    let bundle: Bundle = serde_json::from_value(item.to_value()).map_err(|_| damaged())?;
    // The crate insists on a signed time, which only a certificate needs.
    if matches!(bundle.content, SignatureContent::DsseEnvelope(_)) && is_only_keyed(&bundle) {
        return dsse::parse(item.get("dsseEnvelope"), SCHEME);
    }
    Ok(vec![of_bundle(bundle)?])
}

pub fn of_value(value: Value) -> Result<Signature, SignatureError> {
    of_bundle(serde_json::from_value(value).map_err(|_| damaged())?)
}

fn of_bundle(bundle: Bundle) -> Result<Signature, SignatureError> {
    match &bundle.content {
        SignatureContent::MessageSignature(signature) => {
            let (bare, signature) = (BareSignature(signature.signature.as_bytes().to_vec()), signature.clone());
            Ok(Signature::detached(claim_of(&bundle, None)?, MessageBundle { bundle, signature, bare }))
        }
        SignatureContent::DsseEnvelope(envelope) => {
            let statement = Arc::new(Statement::parse(&envelope.payload_type, envelope.payload.as_bytes())?);
            let claim = claim_of(&bundle, Some(&statement))?;
            Ok(Signature::attestation(Some(claim), statement.clone(), AttestationBundle { bundle, statement }))
        }
        _ => Err(damaged()),
    }
}

fn claim_of(bundle: &Bundle, statement: Option<&Statement>) -> Result<String, SignatureError> {
    let Some(der) = bundle.signing_certificate() else { return Ok(pem::CLAIM.to_owned()) };
    match describe(&parse_certificate_info(der).map_err(|_| damaged())?, statement) {
        Some(certificate) => Ok(claim(&certificate)),
        None => Err(SignatureError::Unsupported("its certificate has no identity or no issuer".into())),
    }
}

/// Whether the bundle has no certificate, no log entry and no timestamp.
fn is_only_keyed(bundle: &Bundle) -> bool {
    let material = &bundle.verification_material;
    bundle.signing_certificate().is_none()
        && material.tlog_entries.is_empty()
        && material.timestamp_verification_data.rfc3161_timestamps.is_empty()
}

/// A key needs no signed time, so its bundle loses the time stamps of services that no root knows. One that is damaged,
/// or that stamps another signature, stays and is refused.
fn without_unknown_stamps<'a>(bundle: &'a Bundle, signature: &SignatureBytes, policy: &TrustPolicy) -> Cow<'a, Bundle> {
    if bundle.signing_certificate().is_some() || is_only_keyed(bundle) {
        return Cow::Borrowed(bundle);
    }
    // Roots that cannot be used are reported when the bundle is verified.
    let Ok(roots) = policy.roots().all() else { return Cow::Borrowed(bundle) };
    let mut bundle = bundle.clone();
    bundle.verification_material.timestamp_verification_data.rfc3161_timestamps.retain(|stamp| {
        roots.iter().flat_map(|root| &root.clocks).any(|clock| {
            let time = tsa::verify_timestamp_for_authority(&stamp.signed_timestamp, signature, clock);
            !matches!(time, Err(tsa::Error::SignatureInvalid(_) | tsa::Error::UnsupportedHashAlgorithm(_)))
        })
    });
    Cow::Owned(bundle)
}

struct MessageBundle {
    bundle: Bundle,
    signature: MessageSignature,
    bare: BareSignature,
}

impl Detached for MessageBundle {
    fn start<'a>(&'a self, policy: &'a TrustPolicy) -> Verification<'a> {
        let stated = self.signature.message_digest.as_ref();
        let theirs = stated.map_or(HashAlgorithm::Sha2256, |stated| stated.algorithm);
        let Some((_, algorithm)) = ALGORITHMS.into_iter().find(|(known, _)| *known == theirs) else {
            return Verification::failed(damaged());
        };
        let digest_of = move |message: Message<'_>| {
            let digest = message.digest(algorithm)?;
            if stated.is_some_and(|stated| stated.digest.as_bytes() != digest) {
                return Err(SignatureError::AboutAnotherFile);
            }
            ArtifactDigest::new(theirs, digest.to_vec()).map_err(|_| damaged())
        };
        let bundle = without_unknown_stamps(&self.bundle, &self.signature.signature, policy);
        if !is_only_keyed(&bundle) {
            return Verification::by_digests(vec![algorithm], move |message| {
                verify(&bundle, &digest_of(message)?, None, policy)
            });
        }
        let mut verification = self.bare.start(policy).then(move |verdict, message| {
            let digest = digest_of(message)?;
            let signer = verdict.or_else(|error| self.prehashed_ed25519_signer(&digest, policy).ok_or(error))?;
            Ok(Signer { scheme: SCHEME, ..signer })
        });
        verification.algorithms.push(algorithm);
        verification
    }
}

impl MessageBundle {
    /// With an Ed25519 key, Sigstore's clients sign the file's SHA-512 digest.
    fn prehashed_ed25519_signer(&self, digest: &ArtifactDigest, policy: &TrustPolicy) -> Option<Signer> {
        let holds = |key: &PemKey| {
            let (key, signature) = (DerPublicKey::new(key.der.clone()), &self.signature.signature);
            verify_signature_prehashed(&key, digest.as_bytes(), signature, SigningScheme::Ed25519Ph).is_ok()
        };
        let (key, _) = policy.keys::<PemKey>().into_iter().find(|(_, key)| holds(key))?;
        Some(Signer::of_key(SCHEME, key))
    }
}

struct AttestationBundle {
    bundle: Bundle,
    statement: Arc<Statement>,
}

impl Envelope for AttestationBundle {
    /// The crate wants a digest to find among the subjects. Any of them will do, since the caller has compared the file.
    fn signer(&self, policy: &TrustPolicy) -> Verdict {
        let SignatureContent::DsseEnvelope(envelope) = &self.bundle.content else { return Err(damaged()) };
        let bundle = without_unknown_stamps(&self.bundle, &envelope.signature.sig, policy);
        if is_only_keyed(&bundle) {
            let signature = BareSignature(envelope.signature.sig.as_bytes().to_vec());
            let signer = signature.start(policy).run(&envelope.pae())?;
            return Ok(Signer { scheme: SCHEME, ..signer });
        }
        for (theirs, ours) in ALGORITHMS {
            if let Some(digest) = self.statement.digests().find(|digest| digest.algorithm() == ours) {
                let digest = ArtifactDigest::new(theirs, digest.as_bytes().to_vec()).map_err(|_| damaged())?;
                return verify(&bundle, &digest, Some(&self.statement), policy);
            }
        }
        Err(SignatureError::Unsupported("its subjects have no SHA-256 or SHA-512 digest".into()))
    }
}

/// `statement` is the one in the bundle's envelope, if it has that.
fn verify(bundle: &Bundle, digest: &ArtifactDigest, statement: Option<&Statement>, policy: &TrustPolicy) -> Verdict {
    // Every root is tried. The order only decides whose complaint is shown, so the likeliest comes first.
    let has_entries = !bundle.verification_material.tlog_entries.is_empty();
    let mut roots: Vec<_> = policy.roots().all()?.iter().collect();
    roots.sort_by_key(|root| root.has_log != has_entries);
    let mut first_error = None;
    for root in roots {
        let verdict = match bundle.signing_certificate() {
            Some(_) => verify_keyless(bundle, digest, statement, root),
            None => verify_keyed(bundle, digest, root, policy),
        };
        match verdict {
            Ok(signer) => return Ok(signer),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.unwrap_or_else(damaged))
}

fn verify_keyless(bundle: &Bundle, digest: &ArtifactDigest, statement: Option<&Statement>, root: &Root) -> Verdict {
    let result = root.verifier.verify(digest.clone(), bundle, &root.keyless).map_err(|error| explain(&error))?;
    let certificate = result.certificate().and_then(|info| describe(info, statement)).ok_or_else(damaged)?;
    Ok(Signer { signed_at: signed_at(&result), ..Signer::new(SCHEME, Credential::Certificate(certificate)) })
}

/// Under the caller's own key a bundle needs no log entry, but one that it has must hold.
fn verify_keyed(bundle: &Bundle, digest: &ArtifactDigest, root: &Root, policy: &TrustPolicy) -> Verdict {
    let mut refusal = pem::no_key_matches(policy);
    for (key, PemKey { der, .. }) in policy.keys() {
        let mut terms = PublicKeyVerificationPolicy::new(DerPublicKey::new(der.clone()));
        if bundle.verification_material.tlog_entries.is_empty() {
            terms = terms.skip_tlog_unsafe();
        }
        match root.verifier.verify(digest.clone(), bundle, &terms) {
            Ok(result) => return Ok(Signer { signed_at: signed_at(&result), ..Signer::of_key(SCHEME, key) }),
            // These only say that this key is not the one.
            Err(Error::SignatureInvalid { .. } | Error::Crypto(_) | Error::UnsupportedArtifact(_)) => {}
            Err(error) => refusal = explain(&error),
        }
    }
    Err(refusal)
}

fn signed_at(result: &VerificationResult) -> Option<Time> {
    Time::from_timestamp_secs(result.verified_timestamps().iter().min()?.as_second())
}

fn explain(error: &Error) -> SignatureError {
    const OTHER_ROOT: &str = "If it comes from a private or a newer instance, give that with --trusted-root";
    let why = quote(&error.to_string());
    match error {
        Error::SignatureInvalid { .. } | Error::ArtifactMismatch { .. } => SignatureError::Unverified(CHANGED.into()),
        Error::Certificate(CertificateError::ChainInvalid(_) | CertificateError::NoValidAuthority { .. })
        | Error::TransparencyLog(TransparencyLogError::UnknownLog { .. }) => {
            SignatureError::Untrusted(format!("no trusted root vouches for it: {why}. {OTHER_ROOT}"))
        }
        Error::Timestamp(_) => SignatureError::Unverified(format!("its time cannot be verified: {why}. {OTHER_ROOT}")),
        Error::Bundle(sigstore_verify::bundle::Error::MissingCheckpoint) => SignatureError::Unsupported(
            "its proof of inclusion has no checkpoint, so only the log itself can confirm it".into(),
        ),
        Error::UnsupportedBundle(_) | Error::UnsupportedArtifact(_) => SignatureError::Unsupported(why),
        _ => SignatureError::Unverified(format!("it does not hold: {why}")),
    }
}
