//! Whether the value after a name looks like a secret, and not like a word, a path or a test vector.

use super::binary::looks_random;
use super::{is_one_of, leading};
use crate::util::text::from;

pub fn is_random(value: &[u8]) -> bool {
    if value.len() < 16 || [&b"sha"[..], b"pk_", b"0x", b"$"].iter().any(|start| value.starts_with(start)) {
        return false;
    }
    if value.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-') {
        let has_both = value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
        return value.len() >= 24 && has_both && !is_counting(value);
    }
    let has_lower_case = value.iter().any(u8::is_ascii_lowercase);
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    looks_random(value)
        && (has_lower_case || digits * 6 > value.len())
        && !has_words(value)
        && !is_camel_case(value)
        && !is_counting(value)
}

/// Password managers and Django put signs among the letters. Patterns, templates and URLs have others.
pub fn is_random_with_signs(value: &[u8]) -> bool {
    let value = value.strip_prefix(b"django-insecure-").unwrap_or(value);
    let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit());
    value.len() >= 16
        && value.iter().any(|byte| is_one_of(*byte, b"!@#$%^&*()"))
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || is_one_of(*byte, b"!@#$%^&*()-_=+"))
        && value.array_windows().filter(|[a, b]| class(*a) != class(*b)).count() * 5 >= value.len() * 2
        && value.iter().fold(0u128, |seen, byte| seen | 1 << (byte & 0x7f)).count_ones() >= 13
}

/// Test vectors count, as in `000102030405`, or repeat themselves.
fn is_counting(value: &[u8]) -> bool {
    let steps =
        |gap: usize| value.iter().zip(from(value, gap)).filter(|(a, b)| matches!(b.wrapping_sub(**a), 0 | 1)).count();
    [1, 2].into_iter().any(|gap| steps(gap) * 4 > value.len() * 3)
}

/// Whether separators cut it into short parts, as in a path, a version or a constant.
fn has_words(value: &[u8]) -> bool {
    value.split(|byte| is_one_of(*byte, b"./_-")).all(|part| part.len() < 12)
}

/// Whether most of it is words that begin with a capital, as in the name of a type.
fn is_camel_case(value: &[u8]) -> bool {
    let tails = value.split(u8::is_ascii_uppercase).skip(1).map(|tail| leading(tail, |byte| byte.is_ascii_lowercase()));
    tails.filter(|tail| tail.len() >= 2).map(|tail| tail.len() + 1).sum::<usize>() * 5 >= value.len() * 4
}

/// A password that a person chose is short, but mixes letters with digits, and with capitals or signs.
pub fn is_made_up_password(value: &[u8], is_quoted: bool) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let has_sign = has(|byte| is_one_of(*byte, b"!@#%^*?"));
    let is_name = || {
        [&b"base64"[..], b"sha", b"utf", b"md5", b"argon", b"pbkdf", b"x509", b"array"]
            .iter()
            .any(|part| value.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part)))
    };
    let is_path = has(|byte| *byte == b'/') || (!is_quoted && !has_sign && has(|byte| is_one_of(*byte, b"._")));
    (8..=64).contains(&value.len())
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_lowercase)
        && (has_sign || has(u8::is_ascii_uppercase))
        && !value.starts_with(b"$")
        && !is_path
        && !is_name()
}
