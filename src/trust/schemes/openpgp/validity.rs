//! Whether a key of a certificate could sign at a given time.
//!
//! The newest self-signature says what a key may do and when it expires, even if it is newer than the signature in
//! question: a key's owner renews it, and exports no longer hold the older ones.

use chrono::TimeDelta;
use pgp::packet::{PublicSubkey, Signature, SignatureType, SubpacketData, UserId};
use pgp::types::{ExpirationDuration, KeyDetails, Tag};

use super::certificate::{Certificate, check_usable};
use super::packets::{signed_subpackets, time};
use super::revocation::{Revocations, is_hard};
use crate::model::Code;
use crate::trust::SignatureError;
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
    if let Some(why) = certificate.unusable {
        return Err(SignatureError::Revoked(format!("the key {id} {why}, so none of its signatures counts")));
    }
    let (all, subkey) = (Revocations::of(certificate), certificate.subkeys.get(key.fingerprint().as_bytes()));
    let mut revocations: Vec<_> = all.of_primary().collect();
    if let Some((subkey, _)) = subkey {
        revocations.extend(all.of_subkey(subkey));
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

fn of_type(signatures: &[Signature], wanted: SignatureType) -> impl Iterator<Item = &Signature> {
    signatures.iter().filter(move |signature| signature.typ() == Some(wanted))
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
        let revocations =
            certificate.revocations.values().filter(|found| found.typ() == Some(SignatureType::CertRevocation));
        let holds = |signature: &Signature| signature.verify_certification(primary, Tag::UserId, user).is_ok();
        if let Some(binding) = newest(signatures.iter().chain(revocations), holds)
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
