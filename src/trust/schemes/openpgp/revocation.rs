//! Which revocations hold for a key.
//!
//! Key servers reorder packets, so a revocation's place says nothing. Each is tried on every part of its certificate.

use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{PublicSubkey, RevocationCode, Signature, SignatureType, SignatureVersionSpecific, SubpacketData};
use pgp::ser::Serialize;
use pgp::types::{KeyDetails, KeyVersion, PublicParams};

use super::certificate::{Certificate, raw_key};
use super::packets::{names_as_issuer, signed_subpackets};
use crate::trust::key::RawKey;

/// The keys of a certificate that sign nothing, whenever they claim to have.
pub fn revoked_keys(certificate: &Certificate) -> Vec<RawKey> {
    let revocations = Revocations::of(certificate);
    if certificate.unusable.is_some() || revocations.of_primary().any(is_hard) {
        return certificate.keys().map(|key| raw_key(key)).collect();
    }
    let mut revoked = Vec::new();
    for (subkey, _) in certificate.subkeys.values() {
        if revocations.of_subkey(subkey).any(is_hard) {
            revoked.push(raw_key(subkey));
        }
    }
    revoked
}

/// Whoever has stolen a key can date a signature as they like. Only two reasons say that it was not stolen.
pub fn is_hard(revocation: &Signature) -> bool {
    let is_orderly =
        matches!(revocation.revocation_reason_code(), Some(RevocationCode::KeySuperseded | RevocationCode::KeyRetired));
    !is_orderly || revocation.created().is_none()
}

pub struct Revocations<'a> {
    certificate: &'a Certificate,
    /// Each with whether it counts unverified.
    all: Vec<(&'a Signature, bool)>,
}

impl<'a> Revocations<'a> {
    pub fn of(certificate: &'a Certificate) -> Self {
        let with_standing = |revocation| {
            let counts_unverified =
                cannot_be_verified(revocation, certificate) || is_by_designated_revoker(revocation, certificate);
            (revocation, counts_unverified)
        };
        Self { certificate, all: certificate.revocations.values().map(with_standing).collect() }
    }

    pub fn of_primary(&self) -> impl Iterator<Item = &'a Signature> {
        self.holding(SignatureType::KeyRevocation, |revocation, counts_unverified| {
            counts_unverified || revocation.verify_key(&self.certificate.primary).is_ok()
        })
    }

    pub fn of_subkey(&self, subkey: &PublicSubkey) -> impl Iterator<Item = &'a Signature> {
        let primary = &self.certificate.primary;
        self.holding(SignatureType::SubkeyRevocation, move |revocation, counts_unverified| {
            if counts_unverified {
                return is_about(revocation, self.certificate, subkey) != Some(false);
            }
            revocation.verify_subkey_binding(primary, subkey).is_ok()
        })
    }

    fn holding(
        &self,
        wanted: SignatureType,
        holds: impl Fn(&Signature, bool) -> bool,
    ) -> impl Iterator<Item = &'a Signature> {
        let of_type = self.all.iter().filter(move |(revocation, _)| revocation.typ() == Some(wanted));
        of_type
            .filter(move |(revocation, unverified)| holds(revocation, *unverified))
            .map(|(revocation, _)| *revocation)
    }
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

/// A revocation does not name its subkey, but it states the first two bytes of the digest that it signs. That proves
/// nothing, and only tells the subkeys apart. The digest is that of section 5.2.4 of RFC 9580.
fn is_about(revocation: &Signature, certificate: &Certificate, subkey: &PublicSubkey) -> Option<bool> {
    let config = revocation.config()?;
    let mut hasher = config.hash_alg.new_hasher().ok()?;
    if let SignatureVersionSpecific::V6 { salt } = &config.version_specific {
        hasher.update(salt);
    }
    hasher.update(&framed(&certificate.primary)?);
    hasher.update(&framed(subkey)?);
    let length = config.hash_signature_data(&mut hasher).ok()?;
    hasher.update(&config.trailer(length).ok()?);
    Some(hasher.finalize().starts_with(&revocation.signed_hash_value()?))
}

/// A key as a signature hashes it.
fn framed(key: &(impl KeyDetails + Serialize)) -> Option<Vec<u8>> {
    let body = key.to_bytes().ok()?;
    if key.version() == KeyVersion::V6 {
        return Some([&[0x9b][..], &u32::try_from(body.len()).ok()?.to_be_bytes(), &body].concat());
    }
    Some([&[0x99][..], &u16::try_from(body.len()).ok()?.to_be_bytes(), &body].concat())
}
