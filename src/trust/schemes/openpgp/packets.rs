//! Splits OpenPGP data into its packets.

use std::io::Read;

use pgp::composed::PacketBodyReader;
use pgp::packet::{Packet, PacketHeader, Signature, SignatureType, SubpacketData};
use pgp::types::{KeyDetails, Tag, Timestamp};

use crate::util::time::Time;

pub struct Piece {
    pub tag: Tag,
    pub body: Vec<u8>,
    /// Absent if the crate cannot read it.
    pub packet: Option<Packet>,
}

/// The data ends within a packet, or no packet begins where one should.
pub struct CutShort {
    pub is_in_revocation: bool,
}

/// Keyrings hold old and odd packets that do not matter to us, so one that cannot be read does not end the others.
pub fn split(mut bytes: &[u8]) -> impl Iterator<Item = Result<Piece, CutShort>> {
    std::iter::from_fn(move || {
        // Some servers add a line end to every file.
        if matches!(bytes, b"" | b"\n" | b"\r\n") {
            return None;
        }
        let piece = next(&mut bytes);
        if piece.is_err() {
            bytes = b"";
        }
        Some(piece)
    })
}

fn next(bytes: &mut &[u8]) -> Result<Piece, CutShort> {
    let header = PacketHeader::try_from_reader(&mut *bytes).map_err(|_| CutShort { is_in_revocation: false })?;
    let (mut body, is_in_revocation) = (Vec::new(), revocation_type(header.tag(), bytes).is_some());
    let read = PacketBodyReader::new(header, bytes).and_then(|mut reader| reader.read_to_end(&mut body));
    read.map_err(|_| CutShort { is_in_revocation })?;
    Ok(Piece { tag: header.tag(), packet: Packet::from_reader(header, body.as_slice()).ok(), body })
}

/// What a packet revokes, if it is a revocation. This is read from its bytes, since the crate may refuse the rest.
pub fn revocation_type(tag: Tag, body: &[u8]) -> Option<SignatureType> {
    use SignatureType::{CertRevocation, KeyRevocation, SubkeyRevocation};
    let (Tag::Signature, [2 | 3, _, number, ..] | [4..=u8::MAX, number, ..]) = (tag, body) else { return None };
    Some(SignatureType::from(*number))
        .filter(|found| matches!(found, KeyRevocation | SubkeyRevocation | CertRevocation))
}

pub fn signed_subpackets(signature: &Signature) -> impl Iterator<Item = &SubpacketData> {
    signature.config().into_iter().flat_map(|config| config.hashed_subpackets()).map(|subpacket| &subpacket.data)
}

/// Whether a signature may be this key's own: it names the key, or nobody.
pub fn may_be_by(signature: &Signature, key: &dyn KeyDetails) -> bool {
    (signature.issuer_fingerprint().is_empty() && signature.issuer_key_id().is_empty())
        || names_as_issuer(signature, key)
}

/// Whether a signature says that this key made it.
pub fn names_as_issuer(signature: &Signature, key: &dyn KeyDetails) -> bool {
    signature.issuer_fingerprint().contains(&&key.fingerprint())
        || signature.issuer_key_id().contains(&&key.legacy_key_id())
}

/// The fingerprint or else the key id that a signature names, in capitals.
pub fn issuer(signature: &Signature) -> String {
    match (signature.issuer_fingerprint().first(), signature.issuer_key_id().first()) {
        (Some(fingerprint), _) => format!("{fingerprint:X}"),
        (None, Some(id)) => base16ct::upper::encode_string(id.as_ref()),
        (None, None) => "(not named)".into(),
    }
}

pub fn time(timestamp: Timestamp) -> Time {
    Time::UNIX_EPOCH + chrono::TimeDelta::seconds(timestamp.as_secs().into())
}
