//! A certificate: a primary key with its user ids, its subkeys and the signatures on them. Nothing in it is verified yet.

use std::collections::BTreeMap;

use pgp::packet::{PublicKey, PublicSubkey, Signature, UserId};
use pgp::ser::Serialize;
use pgp::types::{EddsaLegacyPublicParams, KeyDetails, KeyVersion, PublicParams, VerifyingKey};

use crate::trust::key::{RawKey, SHORTEST_RSA_BITS};
use crate::util::digest::Digest;

/// Each revocation is tried on every part of its certificate, so their number has a limit.
const MOST_REVOCATIONS: usize = 256;
pub const UNREADABLE: &str = "has a revocation that cannot be read";

#[derive(Clone)]
pub struct Certificate {
    pub primary: PublicKey,
    /// Signatures on the primary key alone.
    pub signatures: Vec<Signature>,
    /// Those of all its parts, by their bytes.
    pub revocations: BTreeMap<Vec<u8>, Signature>,
    /// Why we cannot tell whether it is revoked.
    pub unusable: Option<&'static str>,
    pub users: BTreeMap<Vec<u8>, (UserId, Vec<Signature>)>,
    /// By their fingerprints.
    pub subkeys: BTreeMap<Vec<u8>, (PublicSubkey, Vec<Signature>)>,
}

impl Certificate {
    pub fn new(primary: PublicKey) -> Self {
        let (revocations, users, subkeys) = Default::default();
        Self { primary, signatures: Vec::new(), revocations, unusable: None, users, subkeys }
    }

    pub fn add_revocation(&mut self, bytes: Vec<u8>, revocation: Signature) {
        if self.revocations.len() < MOST_REVOCATIONS {
            self.revocations.insert(bytes, revocation);
        } else if !self.revocations.contains_key(&bytes) {
            self.unusable = Some("has more than 256 revocations, which is too many to check");
        }
    }

    pub fn fingerprint(&self) -> String {
        format!("{:X}", self.primary.fingerprint())
    }

    pub fn merge(&mut self, copy: Self) {
        self.signatures.extend(copy.signatures);
        self.unusable = self.unusable.or(copy.unusable);
        for (bytes, revocation) in copy.revocations {
            self.add_revocation(bytes, revocation);
        }
        for (name, (user, signatures)) in copy.users {
            self.users.entry(name).or_insert((user, Vec::new())).1.extend(signatures);
        }
        for (fingerprint, (subkey, signatures)) in copy.subkeys {
            self.subkeys.entry(fingerprint).or_insert((subkey, Vec::new())).1.extend(signatures);
        }
    }

    /// The primary key, and then each subkey.
    pub fn keys(&self) -> impl Iterator<Item = &dyn VerifyingKey> {
        let subkeys = self.subkeys.values().map(|(subkey, _)| subkey as &dyn VerifyingKey);
        std::iter::once(&self.primary as &dyn VerifyingKey).chain(subkeys)
    }

    /// It differs between two copies if one has a signature that the other lacks.
    pub fn digest(&self) -> Digest {
        let on_users = self.users.values().flat_map(|(_, signatures)| signatures);
        let on_subkeys = self.subkeys.values().flat_map(|(_, signatures)| signatures);
        let all = self.signatures.iter().chain(self.revocations.values()).chain(on_users).chain(on_subkeys);
        let mut packets: Vec<_> = all.filter_map(|signature| signature.to_bytes().ok()).collect();
        packets.extend(self.unusable.map(Vec::from));
        packets.sort_unstable();
        packets.dedup();
        Digest::sha256(&packets.concat())
    }
}

/// The key's numbers, as they stand in its packet.
fn numbers(key: &dyn KeyDetails) -> Option<Vec<u8>> {
    key.public_params().to_bytes().ok()
}

/// The length in bits of the number that `bytes` start with, and that number.
fn first_number(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (bits, rest) = bytes.split_first_chunk()?;
    let bits = usize::from(u16::from_be_bytes(*bits));
    Some((bits, rest.get(..bits.div_ceil(8))?))
}

pub fn raw_key(key: &dyn KeyDetails) -> RawKey {
    let raw = numbers(key).and_then(|numbers| match key.public_params() {
        PublicParams::RSA(_) => Some(RawKey::of(first_number(&numbers)?.1)),
        PublicParams::ECDSA(_) | PublicParams::EdDSALegacy(_) => {
            let (length, rest) = numbers.split_first()?;
            let after_curve = rest.get(usize::from(*length)..)?;
            Some(RawKey::of_point(first_number(after_curve)?.1))
        }
        _ => Some(RawKey::of(&numbers)),
    });
    raw.unwrap_or_else(|| RawKey::of(key.fingerprint().as_bytes()))
}

/// Fails if the key is too weak to rely on, or of a kind that cannot be checked.
pub fn check_usable(key: &dyn KeyDetails) -> Result<(), String> {
    if !matches!(key.version(), KeyVersion::V4 | KeyVersion::V6) {
        return Err("only OpenPGP keys of the versions 4 and 6 are supported".into());
    }
    match key.public_params() {
        PublicParams::RSA(_) | PublicParams::DSA(_) => {
            let bits = numbers(key).and_then(|numbers| Some(first_number(&numbers)?.0));
            if bits < Some(SHORTEST_RSA_BITS) {
                return Err(format!("an RSA or DSA key needs at least {SHORTEST_RSA_BITS} bits"));
            }
            Ok(())
        }
        PublicParams::ECDSA(curve) if curve.is_supported() => Ok(()),
        PublicParams::EdDSALegacy(EddsaLegacyPublicParams::Ed25519 { .. })
        | PublicParams::Ed25519(_)
        | PublicParams::Ed448(_) => Ok(()),
        _ => Err("its algorithm or curve is not supported".into()),
    }
}
