//! OpenPGP. The `pgp` crate parses packets and checks their mathematics; what a certificate means is decided here.

mod certificate;
mod keyring;
mod packets;
mod revocation;
mod signature;
mod validity;

use pgp::packet::Packet;
use pgp::types::Tag;

use self::packets::Piece;
use super::{Scheme, armour, pem};
use crate::trust::key::Key;
use crate::trust::key_file::{KeyFile, KeyFileError};
use crate::trust::signature::Parsed;
use crate::trust::{SignatureError, inline};
use crate::util::limits;

const MESSAGE: &str = "it is an OpenPGP message that holds the signed data itself. \
                       Check it with `gpgv --output`, or get a detached signature";

pub struct OpenPgp;

impl Scheme for OpenPgp {
    fn parse_keys(&self, bytes: &[u8], text: &str) -> Option<Result<KeyFile, KeyFileError>> {
        keyring::parse(bytes, text)
    }

    fn merge_copies(&self, keys: &mut [&mut Key]) {
        keyring::merge_copies(keys);
    }

    fn parse_signatures(&self, bytes: &[u8], text: &str) -> Option<Result<Parsed, SignatureError>> {
        match inline::split(bytes) {
            Some(Ok(inline)) => {
                let parsed = parse_armoured(&String::from_utf8_lossy(&inline.signature));
                return Some(parsed.map(|parsed| Parsed {
                    message: Some(inline.message),
                    is_message_text: true,
                    ..parsed
                }));
            }
            Some(Err((line, why))) => return Some(Err(SignatureError::Damaged(format!("on line {line}, {why}")))),
            None if text.contains("-----BEGIN PGP ") => return Some(parse_armoured(text)),
            None => {}
        }
        // A bare signature of another scheme may begin like a packet by chance, but it does not parse as one.
        match packets::split(bytes).next()?.ok()? {
            Piece { packet: Some(Packet::Signature(first)), .. } if first.created().is_some() => {
                Some(parse_binary(bytes))
            }
            Piece { tag: Tag::OnePassSignature | Tag::CompressedData, .. } if !pem::is_bare_signature(bytes) => {
                Some(Err(SignatureError::Unsupported(MESSAGE.into())))
            }
            _ => None,
        }
    }
}

fn parse_armoured(text: &str) -> Result<Parsed, SignatureError> {
    let (blocks, has_other_content) = armour::blocks(text);
    let mut bytes = Vec::new();
    for block in blocks {
        if block.label.starts_with("PGP PUBLIC KEY") {
            return Err(SignatureError::Damaged("it is a public key, and no signature".into()));
        }
        bytes.extend(block.bytes.ok_or_else(damaged)?);
    }
    Ok(Parsed { has_other_content, ..parse_binary(&bytes)? })
}

fn parse_binary(bytes: &[u8]) -> Result<Parsed, SignatureError> {
    let mut signatures = Vec::new();
    for piece in packets::split(bytes) {
        let Piece { tag, packet, .. } = piece.map_err(|_| damaged())?;
        match (tag, packet) {
            (_, Some(Packet::Signature(packet))) => signatures.push(signature::of(packet)),
            (Tag::OnePassSignature | Tag::CompressedData | Tag::LiteralData, _) if signatures.is_empty() => {
                return Err(SignatureError::Unsupported(MESSAGE.into()));
            }
            _ => return Err(damaged()),
        }
        limits::SIGNATURES.check(signatures.len())?;
    }
    Ok(Parsed::of(signatures))
}

fn damaged() -> SignatureError {
    SignatureError::damaged("the OpenPGP signature")
}
