//! Reads certificates from a key file, and merges the copies of each.

use std::collections::HashMap;
use std::sync::Arc;

use pgp::packet::{Packet, Signature, SignatureType};
use pgp::ser::Serialize;
use pgp::types::{KeyDetails, Tag};

use super::certificate::{Certificate, UNREADABLE, check_usable, raw_key};
use super::packets::{self, CutShort, Piece, issuer, may_be_by, names_as_issuer};
use super::revocation;
use crate::trust::key::Key;
use crate::trust::key_file::{KeyFile, KeyFileError, PRIVATE, UNREADABLE_REVOCATION};
use crate::trust::schemes::armour;

const DAMAGED: &str = "the OpenPGP key is damaged or cut short";

/// A revocation, which may belong to a key anywhere in this file or another.
struct Revocation {
    bytes: Vec<u8>,
    /// Absent if it cannot be read.
    signature: Option<Signature>,
}

pub fn parse(bytes: &[u8], text: &str) -> Option<Result<KeyFile, KeyFileError>> {
    let mut file = KeyFile::default();
    if bytes.get(8..12) == Some(b"KBXf") {
        return Some(Err((1, "this is a keybox of GnuPG. Export the keys with `gpg --export`".into())));
    }
    if text.contains("-----BEGIN PGP PUBLIC KEY BLOCK") {
        let blocks;
        (blocks, file.has_prose) = armour::blocks(text);
        for block in blocks {
            match block.bytes {
                Some(bytes) if block.label.starts_with("PGP ") => {
                    if let Err(error) = read_block(&bytes, block.line, &mut file) {
                        return Some(Err(error));
                    }
                }
                Some(_) => file.add(block.line, Err("expected an OpenPGP key, found another kind of block".into())),
                None => file.add(block.line, Err(DAMAGED.into())),
            }
        }
        return Some(Ok(file));
    }
    let is_binary = std::str::from_utf8(bytes).is_err();
    match packets::split(bytes).next()? {
        Ok(Piece { tag: Tag::PublicKey | Tag::SecretKey | Tag::Signature, .. }) if is_binary => {
            Some(read_block(bytes, 1, &mut file).map(|()| file))
        }
        _ => None,
    }
}

/// What the signatures that come next are about.
enum Part {
    Primary,
    User(Vec<u8>),
    Subkey(Vec<u8>),
    Other,
}

fn read_block(bytes: &[u8], line: usize, file: &mut KeyFile) -> Result<(), KeyFileError> {
    let (mut current, mut part) = (None::<Certificate>, Part::Other);
    for piece in packets::split(bytes) {
        let Piece { tag, body, packet } = match piece {
            Ok(piece) => piece,
            Err(CutShort { is_in_revocation: true }) => return Err((line, UNREADABLE_REVOCATION.into())),
            Err(CutShort { .. }) => {
                // What is missing may be a revocation, so the last certificate cannot be used.
                file.add(line, Err(DAMAGED.into()));
                return Ok(());
            }
        };
        if let Some(what) = packets::revocation_type(tag, &body) {
            let revocation = Revocation::of(body, packet);
            if current.is_none() && revocation.signature.is_none() {
                return Err((line, UNREADABLE_REVOCATION.into()));
            }
            revocation.place(what, current.as_mut(), file);
            continue;
        }
        match (tag, packet, &mut current) {
            (Tag::SecretKey | Tag::SecretSubkey, ..) => return Err((line, PRIVATE.into())),
            (Tag::PublicKey, packet, _) => {
                if let Some(finished) = current.take() {
                    file.add(line, Ok(key_of(finished)));
                }
                match packet {
                    Some(Packet::PublicKey(primary)) => {
                        (current, part) = (Some(Certificate::new(primary)), Part::Primary)
                    }
                    _ => file.add(line, Err("the OpenPGP key is damaged, or of a kind that is not supported".into())),
                }
            }
            (_, Some(Packet::Signature(signature)), Some(certificate)) => attach(signature, &part, certificate),
            (_, Some(Packet::UserId(user)), Some(certificate)) => {
                part = Part::User(user.id().to_vec());
                certificate.users.entry(user.id().to_vec()).or_insert((user, Vec::new()));
            }
            (_, Some(Packet::PublicSubkey(subkey)), Some(certificate)) => {
                let fingerprint = subkey.fingerprint().as_bytes().to_vec();
                part = Part::Subkey(fingerprint.clone());
                certificate.subkeys.entry(fingerprint).or_insert((subkey, Vec::new()));
            }
            (Tag::UserId | Tag::UserAttribute | Tag::PublicSubkey, ..) => part = Part::Other,
            _ => {}
        }
    }
    if let Some(finished) = current {
        file.add(line, Ok(key_of(finished)));
    }
    Ok(())
}

/// Other people's certifications are dropped: the caller trusts the key by naming it, and not through them.
fn attach(signature: Signature, part: &Part, certificate: &mut Certificate) {
    if !may_be_by(&signature, &certificate.primary) {
        return;
    }
    let list = match part {
        Part::Primary => Some(&mut certificate.signatures),
        Part::User(name) => certificate.users.get_mut(name).map(|(_, signatures)| signatures),
        Part::Subkey(fingerprint) => certificate.subkeys.get_mut(fingerprint).map(|(_, signatures)| signatures),
        Part::Other => None,
    };
    if let Some(list) = list {
        list.push(signature);
    }
}

impl Revocation {
    fn of(bytes: Vec<u8>, packet: Option<Packet>) -> Self {
        let signature = match packet {
            Some(Packet::Signature(signature)) if is_understood(&signature, &bytes) == Some(true) => Some(signature),
            _ => None,
        };
        Self { bytes, signature }
    }

    /// Adds it to the certificate in which it stands. It is also kept by itself, among the keys if it may be another
    /// certificate's.
    fn place(self, what: SignatureType, current: Option<&mut Certificate>, file: &mut KeyFile) {
        let is_own = current.as_ref().is_some_and(|certificate| self.names(certificate));
        let names_nobody_else = |certificate: &Certificate| {
            is_own || self.signature.as_ref().is_some_and(|signature| may_be_by(signature, &certificate.primary))
        };
        if let Some(certificate) = current {
            // Other people withdraw their certifications of a user id, which play no part.
            if what == SignatureType::CertRevocation && !names_nobody_else(certificate) {
                return;
            }
            self.add_to(certificate);
        }
        let id = self.signature.as_ref().map(issuer).unwrap_or_default();
        let list = if is_own { &mut file.own_revocations } else { &mut file.keys };
        list.push(Key::new(id, "openpgp revocation".into(), Vec::new(), self));
    }

    /// One that cannot be read still holds its issuer's key id, if only as a part of the fingerprint.
    fn names(&self, certificate: &Certificate) -> bool {
        match &self.signature {
            Some(signature) => names_as_issuer(signature, &certificate.primary),
            None => memchr::memmem::find(&self.bytes, certificate.primary.legacy_key_id().as_ref()).is_some(),
        }
    }

    fn add_to(&self, certificate: &mut Certificate) {
        match &self.signature {
            Some(signature) => certificate.add_revocation(self.bytes.clone(), signature.clone()),
            None => certificate.unusable = Some(UNREADABLE),
        }
    }
}

/// Whether the crate can hash the signed part of a signature, as it was written. If not, a genuine revocation would
/// look like a forged one.
fn is_understood(signature: &Signature, bytes: &[u8]) -> Option<bool> {
    let config = signature.config()?;
    let length = config.hash_signature_data(&mut config.hash_alg.new_hasher().ok()?).ok()?;
    Some(signature.to_bytes().ok()?.starts_with(bytes.get(..length)?))
}

fn key_of(certificate: Certificate) -> Key {
    let id = certificate.fingerprint();
    match check_usable(&certificate.primary) {
        Ok(()) => Key::new(id.clone(), id, vec![raw_key(&certificate.primary)], certificate),
        Err(why) => Key::weak(id, certificate, why),
    }
}

/// An older copy of a key must not hide a revocation or an expiry that a newer one has.
pub fn merge_copies(keys: &mut [&mut Key]) {
    let mut merged: HashMap<String, Certificate> = HashMap::new();
    for key in keys.iter() {
        let Some(copy) = key.material::<Certificate>() else { continue };
        match merged.get_mut(&key.id) {
            Some(known) => known.merge(copy.clone()),
            None => _ = merged.insert(key.id.clone(), copy.clone()),
        }
    }
    for revocation in keys.iter().filter_map(|key| key.material::<Revocation>()) {
        for certificate in merged.values_mut().filter(|certificate| revocation.names(certificate)) {
            revocation.add_to(certificate);
        }
    }
    let finish = |(id, certificate): (String, Certificate)| {
        let raw_keys = certificate.keys().map(|key| raw_key(key)).collect();
        let (encoded, revoked) =
            (format!("openpgp {id} {}", certificate.digest()), revocation::revoked_keys(&certificate));
        (id.clone(), Key { revoked, material: Arc::new(certificate), ..Key::new(id, encoded, raw_keys, ()) })
    };
    let merged: HashMap<_, _> = merged.into_iter().map(finish).collect();
    for key in keys.iter_mut().filter(|key| key.material::<Certificate>().is_some()) {
        if let Some(whole) = merged.get(&key.id) {
            **key = whole.clone();
        }
    }
}
