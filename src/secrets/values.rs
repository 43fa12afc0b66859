//! Whether the value after a name looks like a secret, and not like a word, a path or a test vector.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::binary::{different_bytes, looks_random};
use super::byte_set::{ALPHANUMERIC, ByteSet, DIGITS, HEX, LETTERS, LOWER_CASE, UPPER_CASE, URL_SAFE};
use super::words::percent_in_words;
use crate::util::text::from;

pub fn is_random(value: &[u8]) -> bool {
    if value.len() < 16 || [&b"sha"[..], b"pk_", b"0x", b"$"].iter().any(|start| value.starts_with(start)) {
        return false;
    }
    if const { HEX.with(b"-") }.covers(value) {
        return (value.len() >= 24 || HEX.covers(value))
            && DIGITS.is_in(value)
            && LETTERS.is_in(value)
            && !is_counting(value);
    }
    // A prefix such as `tok_` may name the sort of token.
    let body = ALPHANUMERIC.trailing(value);
    if body.len() >= 16 && body.len() * 2 > value.len() && URL_SAFE.covers(value) && is_random_in_one_case(body) {
        return true;
    }
    looks_random(value)
        && (LOWER_CASE.is_in(value) || DIGITS.count_in(value) * 6 > value.len())
        && !has_words(value)
        && !is_camel_case(value)
        && !is_name(value, 70)
        && !is_counting(value)
}

/// Base32 and base36 have no changes of case, by which other random text is known.
pub fn is_random_in_one_case(value: &[u8]) -> bool {
    (const { LOWER_CASE.union(&DIGITS) }.covers(value) || const { UPPER_CASE.union(&DIGITS) }.covers(value))
        && DIGITS.is_in(value)
        && !HEX.covers(value)
        && different_bytes(value) >= 9
        && percent_in_words(&value.to_ascii_lowercase()) < 55
        && !is_counting(value)
}

/// Whether it could name a function, and at least this much of it reads as words, as in `ParsePKCS1PublicKey`.
pub fn is_name(value: &[u8], percent: usize) -> bool {
    const { ALPHANUMERIC.with(b"_.") }.covers(value)
        && const { LOWER_CASE.with(b"_") }.is_in(value)
        && percent_in_words(value) >= percent
}

/// Password managers and Django put signs among the letters. Patterns, templates and URLs have others.
pub fn is_random_with_signs(value: &[u8]) -> bool {
    let value = value.strip_prefix(b"django-insecure-").unwrap_or(value);
    let class = |byte: u8| {
        u8::from(LOWER_CASE.has(byte)) | u8::from(UPPER_CASE.has(byte)) << 1 | u8::from(DIGITS.has(byte)) << 2
    };
    value.len() >= 16
        && const { ALPHANUMERIC.with(b"!@#$%^&*()-_=+") }.covers(value)
        && const { ByteSet::of(b"!@#$%^&*()") }.is_in(value)
        && value.array_windows().filter(|[a, b]| class(*a) != class(*b)).count() * 5 >= value.len() * 2
        && different_bytes(value) >= 13
}

/// Test vectors count, as in `000102030405`, or repeat themselves.
fn is_counting(value: &[u8]) -> bool {
    let steps =
        |gap: usize| value.iter().zip(from(value, gap)).filter(|(a, b)| matches!(b.wrapping_sub(**a), 0 | 1)).count();
    [1, 2].into_iter().any(|gap| steps(gap) * 4 > value.len() * 3)
}

/// Whether separators cut it into short parts, as in a path, a version or a constant.
fn has_words(value: &[u8]) -> bool {
    value.split(|byte| const { ByteSet::of(b"./_-") }.has(*byte)).all(|part| part.len() < 12)
}

/// Whether most of it is words that begin with a capital, as in the name of a type.
fn is_camel_case(value: &[u8]) -> bool {
    let tails = value.split(u8::is_ascii_uppercase).skip(1).map(|tail| LOWER_CASE.leading(tail));
    tails.filter(|tail| tail.len() >= 2).map(|tail| tail.len() + 1).sum::<usize>() * 5 >= value.len() * 4
}

/// A password that a person chose is short, but mixes letters with digits, and with capitals or signs. One that a
/// tool made may have only small letters and digits.
pub fn is_made_up_password(value: &[u8], is_quoted: bool) -> bool {
    let has_sign = || const { ByteSet::of(b"!@#%^*?") }.is_in(value);
    let is_path = || value.contains(&b'/') || (!is_quoted && const { ByteSet::of(b"._") }.is_in(value) && !has_sign());
    (8..=64).contains(&value.len())
        && DIGITS.is_in(value)
        && LOWER_CASE.is_in(value)
        && (UPPER_CASE.is_in(value) || has_sign() || (value.len() >= 12 && is_random_in_one_case(value)))
        && !value.starts_with(b"$")
        && !is_path()
        && !NAME_OF_TYPE.is_match(value)
}

#[expect(clippy::expect_used, reason = "the pattern is a constant, and the tests of passwords compile it")]
static NAME_OF_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)base64|sha|utf|md5|argon|pbkdf|x509|array").expect("the pattern is valid"));
