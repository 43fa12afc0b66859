//! Whether a key of a certificate could sign at a given time.
//!
//! The newest self-signature says what a key may do and when it expires, even if it is newer than the signature in
//! question: a key's owner renews it, and exports no longer hold the older ones.

use chrono::TimeDelta;
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{PublicSubkey, RevocationCode, Signature, SignatureType, SubpacketData, UserId};
use pgp::types::{ExpirationDuration, KeyDetails, PublicParams, Tag};

use super::certificate::{Certificate, check_usable, raw_key};
use super::packets::{names_as_issuer, time};
use crate::model::Code;
use crate::trust::SignatureError;
use crate::trust::key::RawKey;
use crate::util::time::Time;

/// What the certificate says of a key that could sign.
pub struct Valid {
    pub user_id: Option<String>,
    /// Why the key could not sign any more today.
    pub warning: Option<(Code, String)>,
}

/// `key` is the primary key or one of the subkeys.
pub fn check(
    certificate: &Certificate,
    key: &dyn KeyDetails,
    signed_at: Time,
    now: Time,
) -> Result<Valid, SignatureError> {
    let id = certificate.fingerprint();
    let unusable = |why: &str| SignatureError::Untrusted(format!("the key {id} cannot have signed: {why}"));
    let mut revocations = primary_revocations(certificate);
    let subkey = certificate.subkeys.get(key.fingerprint().as_bytes());
    if let Some((subkey, signatures)) = subkey {
        revocations.extend(subkey_revocations(certificate, subkey, signatures));
    }
    if revocations.iter().any(|revocation| is_hard(revocation)) {
        return Err(SignatureError::Revoked(format!("the key {id} is revoked, so none of its signatures counts")));
    }

    let (user, mut bindings) = self_signatures(certificate);
    if bindings.is_empty() {
        return Err(unusable("it has no valid self-signature"));
    }
    let mut ends = ends_of(&certificate.primary, &bindings);
    if let Some((subkey, signatures)) = subkey {
        check_usable(subkey).map_err(|why| unusable(&why))?;
        bindings = vec![subkey_binding(certificate, subkey, signatures).map_err(unusable)?];
        ends.extend(ends_of(subkey, &bindings));
    }
    if bindings.iter().find(|binding| has_key_flags(binding)).is_some_and(|binding| !binding.key_flags().sign()) {
        return Err(unusable("it is not meant for signing"));
    }

    let day = signed_at.date_naive();
    if signed_at < time(key.created_at()) {
        return Err(SignatureError::Expired(format!("it is dated {day}, before the key {id} was made")));
    }
    let mut warning = None;
    if let Some(end) = ends.into_iter().min() {
        let expired = format!("the key {id} expired on {}", end.date_naive());
        if signed_at >= end {
            return Err(SignatureError::Expired(format!("{expired}, before it signed on {day}")));
        }
        if now >= end {
            warning = Some((Code::SignatureKeyExpired, format!("{expired}, after it signed on {day}")));
        }
    }
    if let Some(end) = revocations.iter().filter_map(|revocation| revocation.created()).map(time).min() {
        let retired = format!("the key {id} was retired on {}", end.date_naive());
        if signed_at >= end {
            return Err(SignatureError::Revoked(format!("{retired}, before it signed on {day}")));
        }
        warning = Some((Code::SignatureKeyRevoked, format!("{retired}, after it signed on {day}")));
    }
    Ok(Valid { user_id: user.map(|user| String::from_utf8_lossy(user.id()).into_owned()), warning })
}

/// The keys of a certificate that sign nothing, whenever they claim to have.
pub fn revoked_keys(certificate: &Certificate) -> Vec<RawKey> {
    if primary_revocations(certificate).into_iter().any(is_hard) {
        return certificate.keys().map(|key| raw_key(key)).collect();
    }
    let mut revoked = Vec::new();
    for (subkey, signatures) in certificate.subkeys.values() {
        if subkey_revocations(certificate, subkey, signatures).into_iter().any(is_hard) {
            revoked.push(raw_key(subkey));
        }
    }
    revoked
}

/// Whoever has stolen a key can date a signature as they like. Only two reasons say that it was not stolen.
fn is_hard(revocation: &Signature) -> bool {
    let is_orderly =
        matches!(revocation.revocation_reason_code(), Some(RevocationCode::KeySuperseded | RevocationCode::KeyRetired));
    !is_orderly || revocation.created().is_none()
}

fn of_type(signatures: &[Signature], wanted: SignatureType) -> impl Iterator<Item = &Signature> {
    signatures.iter().filter(move |signature| signature.typ() == Some(wanted))
}

fn primary_revocations(certificate: &Certificate) -> Vec<&Signature> {
    let holds = |revocation: &&Signature| {
        revocation.verify_key(&certificate.primary).is_ok()
            || cannot_be_verified(revocation, certificate)
            || is_by_designated_revoker(revocation, certificate)
    };
    of_type(&certificate.signatures, SignatureType::KeyRevocation).filter(holds).collect()
}

fn subkey_revocations<'a>(
    certificate: &Certificate,
    subkey: &PublicSubkey,
    all: &'a [Signature],
) -> Vec<&'a Signature> {
    let holds = |revocation: &&Signature| {
        revocation.verify_subkey_binding(&certificate.primary, subkey).is_ok()
            || cannot_be_verified(revocation, certificate)
    };
    of_type(all, SignatureType::SubkeyRevocation).filter(holds).collect()
}

/// The crate refuses a short digest under an elliptic-curve key. To ignore such a revocation would be to trust the key.
fn cannot_be_verified(revocation: &Signature, certificate: &Certificate) -> bool {
    let is_short = revocation.hash_alg().and_then(HashAlgorithm::digest_size).is_none_or(|bytes| bytes < 32);
    let is_rsa = matches!(certificate.primary.public_params(), PublicParams::RSA(_));
    is_short && !is_rsa && names_as_issuer(revocation, &certificate.primary)
}

/// A key may name another that can revoke it. We seldom have that other key, so its word is taken unverified.
fn is_by_designated_revoker(revocation: &Signature, certificate: &Certificate) -> bool {
    let on_users = certificate.users.values().flat_map(|(_, signatures)| signatures);
    certificate.signatures.iter().chain(on_users).flat_map(signed_subpackets).any(|subpacket| {
        let SubpacketData::RevocationKey(revoker) = subpacket else { return false };
        revocation.issuer_key_id().iter().any(|id| revoker.fingerprint.ends_with(id.as_ref()))
            || revocation.issuer_fingerprint().iter().any(|issuer| issuer.as_bytes() == revoker.fingerprint.as_slice())
    })
}

pub fn signed_subpackets(signature: &Signature) -> impl Iterator<Item = &SubpacketData> {
    signature.config().into_iter().flat_map(|config| config.hashed_subpackets()).map(|subpacket| &subpacket.data)
}

fn has_key_flags(binding: &Signature) -> bool {
    signed_subpackets(binding).any(|subpacket| matches!(subpacket, SubpacketData::KeyFlags(_)))
}

fn newest<'a>(
    signatures: impl Iterator<Item = &'a Signature>,
    holds: impl Fn(&Signature) -> bool,
) -> Option<&'a Signature> {
    let mut signatures: Vec<_> = signatures.collect();
    // Of two in the same second, a revocation wins.
    signatures.sort_by_key(|signature| {
        (signature.created().map(time), signature.typ() == Some(SignatureType::CertRevocation))
    });
    signatures.into_iter().rfind(|signature| holds(signature))
}

/// The user id to show, and the self-signatures that describe the primary key: the newest on the key itself, and then
/// the newest on a user id that is not revoked.
fn self_signatures(certificate: &Certificate) -> (Option<&UserId>, Vec<&Signature>) {
    let primary = &certificate.primary;
    let mut users = Vec::new();
    for (user, signatures) in certificate.users.values() {
        let holds = |signature: &Signature| signature.verify_certification(primary, Tag::UserId, user).is_ok();
        if let Some(binding) = newest(signatures.iter(), holds)
            && binding.typ() != Some(SignatureType::CertRevocation)
        {
            users.push((user, binding));
        }
    }
    let direct =
        newest(of_type(&certificate.signatures, SignatureType::Key), |signature| signature.verify_key(primary).is_ok());
    let on_user = users.iter().map(|(_, binding)| *binding).max_by_key(|binding| binding.created().map(time));
    let shown = users.iter().min_by_key(|(_, binding)| !binding.is_primary()).map(|(user, _)| *user);
    (shown, direct.into_iter().chain(on_user).collect())
}

/// The subkey must have signed the primary key in turn. Otherwise anyone could claim another person's subkey.
fn subkey_binding<'a>(
    certificate: &Certificate,
    subkey: &PublicSubkey,
    all: &'a [Signature],
) -> Result<&'a Signature, &'static str> {
    let holds = |binding: &Signature| binding.verify_subkey_binding(&certificate.primary, subkey).is_ok();
    let binding = newest(of_type(all, SignatureType::SubkeyBinding), holds).ok_or("its subkey is not bound to it")?;
    match binding.embedded_signature() {
        Some(back) if back.verify_primary_key_binding(subkey, &certificate.primary).is_ok() => Ok(binding),
        _ => Err("its subkey has no valid back-signature"),
    }
}

/// When the key expires by these self-signatures, and when they do themselves.
fn ends_of(key: &dyn KeyDetails, bindings: &[&Signature]) -> Vec<Time> {
    let mut ends = Vec::new();
    for binding in bindings {
        ends.extend(after(time(key.created_at()), binding.key_expiration_time()));
        ends.extend(end_of_signature(binding));
    }
    ends
}

pub fn end_of_signature(signature: &Signature) -> Option<Time> {
    after(time(signature.created()?), signature.signature_expiration_time())
}

fn after(start: Time, duration: Option<ExpirationDuration>) -> Option<Time> {
    Some(start + TimeDelta::seconds(duration?.as_secs()?.into()))
}
