//! Splits OpenPGP data into its packets.

use std::io::Read;

use pgp::composed::PacketBodyReader;
use pgp::packet::{Packet, PacketHeader, Signature};
use pgp::types::{KeyDetails, Tag, Timestamp};

use crate::util::time::Time;

/// The data ends within a packet, or no packet begins where one should.
pub struct CutShort;

/// Each packet's tag, and the packet if the crate can read it. Keyrings hold old and odd packets that do not matter
/// to us, so one that cannot be read does not end the others.
pub fn split(mut bytes: &[u8]) -> impl Iterator<Item = Result<(Tag, Option<Packet>), CutShort>> {
    std::iter::from_fn(move || {
        // Some servers add a line end to every file.
        if matches!(bytes, b"" | b"\n" | b"\r\n") {
            return None;
        }
        let packet = next(&mut bytes);
        if packet.is_err() {
            bytes = b"";
        }
        Some(packet.map_err(|_| CutShort))
    })
}

fn next(bytes: &mut &[u8]) -> std::io::Result<(Tag, Option<Packet>)> {
    let header = PacketHeader::try_from_reader(&mut *bytes)?;
    let mut body = Vec::new();
    PacketBodyReader::new(header, bytes)?.read_to_end(&mut body)?;
    Ok((header.tag(), Packet::from_reader(header, body.as_slice()).ok()))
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
