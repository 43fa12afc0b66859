//! A binary OpenPGP private key. It has no fixed text, so it is only known at the start of a file.

use super::rule::{Class, Rule};
use crate::util::text::from;

pub static RULE: Rule = Rule::new("private-key", Class::Key, &[], |_, _| None);

const SECRET_KEY: u8 = 5;
const SECRET_SUBKEY: u8 = 7;
/// Signatures, keys, markers, trust, user ids, subkeys, photos and padding (RFC 9580, section 5).
const IN_KEYRING: [u8; 10] = [2, SECRET_KEY, 6, SECRET_SUBKEY, 10, 12, 13, 14, 17, 21];

/// Whether the text begins as a keyring does, and has a secret key among its packets.
pub fn starts_keyring_with_secret(mut text: &[u8]) -> bool {
    while let Some((tag, body, rest)) = packet(text) {
        // One packet could be chance, so the file must end or go on with another.
        if matches!(tag, SECRET_KEY | SECRET_SUBKEY) && is_key(body) && (rest.is_empty() || packet(rest).is_some()) {
            return true;
        }
        text = rest;
    }
    false
}

/// The tag and the body of the first packet, and the text behind it.
fn packet(text: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (first, rest) = text.split_first()?;
    let tag = if *first >= 0xC0 { first & 0x3f } else { first >> 2 & 0xf };
    let (length, used) = match (*first, first & 3, rest) {
        (0xC0.., _, &[length @ ..192, ..]) | (0x80..0xC0, 0, &[length, ..]) => (u32::from(length), 1),
        (0xC0.., _, &[high @ 192..224, low, ..]) => (u32::from(u16::from_be_bytes([high - 192, low])) + 192, 2),
        (0xC0.., _, &[255, a, b, c, d, ..]) => (u32::from_be_bytes([a, b, c, d]), 5),
        (0x80..0xC0, 1, &[high, low, ..]) => (u16::from_be_bytes([high, low]).into(), 2),
        (0x80..0xC0, 2, &[a, b, c, d, ..]) => (u32::from_be_bytes([a, b, c, d]), 4),
        _ => return None,
    };
    let (body, rest) = from(rest, used).split_at_checked(usize::try_from(length).ok()?)?;
    IN_KEYRING.contains(&tag).then_some((tag, body, rest))
}

/// A key has a version, a time and an algorithm, and then the length of its first number or of its curve's name.
fn is_key(body: &[u8]) -> bool {
    body.len() > 64
        && matches!(
            body,
            [4, _, _, _, _, 1..=3 | 16 | 17 | 20, 2..=64, ..]
                | [4, _, _, _, _, 18 | 19 | 22, 3..=10, 0x2a | 0x2b, ..]
                | [4, _, _, _, _, 25..=28, ..]
                | [5 | 6, _, _, _, _, 1..=36, 0, 0, ..]
        )
}
