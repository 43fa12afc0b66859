//! Reads certificates from a key file, and merges the copies of each.

use std::collections::HashMap;
use std::sync::Arc;

use pgp::packet::{Packet, Signature, SignatureType};
use pgp::types::{KeyDetails, Tag};

use super::certificate::{Certificate, check_usable, raw_key};
use super::packets::{self, issuer, names_as_issuer};
use super::validity;
use crate::trust::key::Key;
use crate::trust::key_file::{KeyFile, KeyFileError, PRIVATE};
use crate::trust::schemes::armour;

const DAMAGED: &str = "the OpenPGP key is damaged or cut short";

/// A revocation certificate, which may belong to a key anywhere in this file or another.
struct Revocation(Signature);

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
        Ok((Tag::PublicKey | Tag::SecretKey | Tag::Signature, _)) if is_binary => {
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
    for packet in packets::split(bytes) {
        let Ok((tag, packet)) = packet else {
            // What is missing may be a revocation, so the last certificate cannot be used.
            file.add(line, Err(DAMAGED.into()));
            return Ok(());
        };
        match (tag, packet, &mut current) {
            (Tag::SecretKey | Tag::SecretSubkey, ..) => return Err((line, PRIVATE.into())),
            (Tag::PublicKey, packet, _) => {
                if let Some(finished) = current.take() {
                    file.add(line, key_of(finished));
                }
                match packet {
                    Some(Packet::PublicKey(primary)) => {
                        (current, part) = (Some(Certificate::new(primary)), Part::Primary)
                    }
                    _ => file.add(line, Err("the OpenPGP key is damaged, or of a kind that is not supported".into())),
                }
            }
            (_, Some(Packet::Signature(signature)), current) => {
                let is_own = current.as_ref().is_some_and(|own| names_as_issuer(&signature, &own.primary));
                if signature.typ() == Some(SignatureType::KeyRevocation) && !is_own {
                    let revocation = Revocation(signature.clone());
                    file.keys.push(Key::new(issuer(&signature), "openpgp revocation".into(), Vec::new(), revocation));
                }
                if let Some(certificate) = current {
                    attach(signature, &part, certificate);
                }
            }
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
        file.add(line, key_of(finished));
    }
    Ok(())
}

/// Other people's certifications are dropped: the caller trusts the key by naming it, and not through them.
fn attach(signature: Signature, part: &Part, certificate: &mut Certificate) {
    if signature.typ() == Some(SignatureType::KeyRevocation) {
        return certificate.signatures.push(signature);
    }
    let names_nobody = signature.issuer_fingerprint().is_empty() && signature.issuer_key_id().is_empty();
    if !names_nobody && !names_as_issuer(&signature, &certificate.primary) {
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

fn key_of(certificate: Certificate) -> Result<Key, String> {
    check_usable(&certificate.primary)?;
    let id = certificate.fingerprint();
    Ok(Key::new(id.clone(), id, vec![raw_key(&certificate.primary)], certificate))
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
    for Revocation(signature) in keys.iter().filter_map(|key| key.material()) {
        for certificate in merged.values_mut().filter(|certificate| names_as_issuer(signature, &certificate.primary)) {
            certificate.signatures.push(signature.clone());
        }
    }
    let finish = |(id, certificate): (String, Certificate)| {
        let raw_keys = certificate.keys().map(|key| raw_key(key)).collect();
        let (encoded, revoked) =
            (format!("openpgp {id} {}", certificate.digest()), validity::revoked_keys(&certificate));
        (id.clone(), Key { revoked, material: Arc::new(certificate), ..Key::new(id, encoded, raw_keys, ()) })
    };
    let merged: HashMap<_, _> = merged.into_iter().map(finish).collect();
    for key in keys.iter_mut().filter(|key| key.material::<Certificate>().is_some()) {
        if let Some(whole) = merged.get(&key.id) {
            **key = whole.clone();
        }
    }
}
