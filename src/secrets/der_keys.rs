//! Private keys in DER, wherever they lie: in a file of their own, in a key store or in a program.

use p256::pkcs8::der::asn1::AnyRef;
use p256::pkcs8::der::{Decode, Reader, SliceReader, Tag, Tagged};

use super::binary::InBinary;
use super::rule::{Class, Extent, Rule};
use crate::util::text::from;

/// A key's version and the tag behind it, and the ends of the identifiers of PKCS #5, PKCS #12 and Java's key store.
#[rustfmt::skip]
pub static RULES: &[Rule] = &[
    Rule::new("private-key", Class::Key, &["\x02\x01\x000", "\x02\x01\x010", "\x02\x01\x00\x02", "\x02\x01\x01\x02", "\x02\x01\x01\x04"], plain_key)
        .in_binary(InBinary::Always),
    Rule::new("private-key", Class::Key, &["\r\x01\x05\r", "\r\x01\x05\x03", "\r\x01\x05\n", "\r\x01\x0c\x01", "*\x02\x11\x01\x01"], encrypted_key)
        .in_binary(InBinary::Always),
];

/// An RSA key has nine elements, and one more if it has further primes.
const MOST_ELEMENTS: usize = 10;

/// The elements that a text begins with.
fn elements(text: &[u8]) -> impl Iterator<Item = (AnyRef<'_>, usize)> {
    let mut reader = SliceReader::new(text).ok();
    std::iter::from_fn(move || {
        let reader = reader.as_mut()?;
        Some((AnyRef::decode(reader).ok()?, usize::try_from(reader.position()).ok()?))
    })
}

/// The elements, if they fill the text.
fn all_elements(text: &[u8]) -> Option<Vec<AnyRef<'_>>> {
    let (all, ends): (Vec<_>, Vec<_>) = elements(text).take(MOST_ELEMENTS).unzip();
    (ends.last() == Some(&text.len())).then_some(all)
}

fn plain_key(before: &[u8], text: &[u8]) -> Option<Extent> {
    let (back, length) = match *before {
        [.., 0x30, 0x82, high, low] => (4, u16::from_be_bytes([high, low]).into()),
        [.., 0x30, 0x81, length] => (3, length.into()),
        [.., 0x30, length @ 0x20..0x80] => (2, length.into()),
        _ => return None,
    };
    let all = all_elements(text.get(..length)?)?;
    let are_options = |rest: &[AnyRef<'_>]| rest.iter().all(|element| element.tag().is_context_specific());
    let is_key = match all.as_slice() {
        // PKCS #8 has an algorithm and a key.
        [_, algorithm, key, rest @ ..] if algorithm.tag() == Tag::Sequence => {
            algorithm.value().starts_with(&[6])
                && key.tag() == Tag::OctetString
                && is_inner_key(key.value())
                && are_options(rest)
        }
        // SEC 1 has a number, and then its curve or its public key.
        [_, number, rest @ ..] if number.tag() == Tag::OctetString => {
            !rest.is_empty() && are_options(rest) && ends_in_random_bytes(number.value())
        }
        // PKCS #1 has eight numbers, and OpenSSL's form for DSA has five.
        [_, numbers @ ..] => {
            matches!(numbers.len(), 5 | 8..)
                && numbers.iter().take(8).all(|number| number.tag() == Tag::Integer)
                && numbers.get(3).is_some_and(|number| ends_in_random_bytes(number.value()))
        }
        [] => false,
    };
    is_key.then_some(Extent { back, forward: length })
}

fn is_inner_key(key: &[u8]) -> bool {
    match all_elements(key).as_deref() {
        Some([one]) if one.tag() == Tag::Sequence => {
            all_elements(one.value()).is_some_and(|parts| parts.iter().any(|part| ends_in_random_bytes(part.value())))
        }
        _ => ends_in_random_bytes(key),
    }
}

/// The scheme's parameters are followed by the key. The certificates in a key store have another tag.
fn encrypted_key(before: &[u8], text: &[u8]) -> Option<Extent> {
    let identifier = match text {
        [b'\r', 1, 5, ..] if before.ends_with(b"\x06\x09\x2a\x86\x48\x86\xf7") => 4,
        [b'\r', 1, 12, ..] if before.ends_with(b"\x06\x0a\x2a\x86\x48\x86\xf7") => 5,
        [b'*', ..] if before.ends_with(b"\x06\x0a\x2b\x06\x01\x04\x01") => 5,
        _ => return None,
    };
    let (key, end) = elements(from(text, identifier)).take(2).find(|(element, _)| element.tag() == Tag::OctetString)?;
    ends_in_random_bytes(key.value()).then_some(Extent { back: 0, forward: identifier + end })
}

/// A program that writes keys holds their first bytes, and then goes on with text, zeros or tables.
fn ends_in_random_bytes(value: &[u8]) -> bool {
    let end = from(value, value.len().saturating_sub(32));
    let different = end.iter().enumerate().filter(|(at, byte)| !from(end, at + 1).contains(byte)).count();
    let high = end.iter().filter(|byte| !byte.is_ascii()).count();
    end.len() >= 20 && different * 4 >= end.len() * 3 && high >= 3
}
