//! Tells a certain credential from a chance match in the raw bytes of a binary file.
//!
//! An executable stores its strings with nothing between them, so a token's prefix is often followed by
//! other words. Any program that reads private keys also holds their header.

use super::key_lines::SHORTEST_KEY_LINE;
use super::{is_one_of, leading, starts_word, trailing};
use crate::util::text::{from, upto};

/// How far a matcher may look in a binary file. A rejected match is not skipped, so this bounds the time.
pub const TOKEN_AHEAD: usize = 128;
const KEY_AHEAD: usize = 384;

/// What a match of a rule needs before it counts in a binary file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InBinary {
    Never,
    /// This many characters after the anchor look random. Other words may follow them without a gap.
    RandomBody(usize),
    /// As `RandomBody`, for a prefix so short that it turns up inside base64.
    RandomBodyOfOpenAi,
    RandomCapitals,
    KeyBody,
    /// The match ends in a value that looks random.
    RandomEnd,
}

impl InBinary {
    /// `body` is the match after its anchor, and `rest` is all the text after the anchor.
    pub fn is_certain(self, before: &[u8], body: &[u8], rest: &[u8]) -> bool {
        match self {
            Self::Never => false,
            Self::RandomBody(length) => looks_random(upto(body, length)),
            Self::RandomBodyOfOpenAi => {
                // This is "OpenAI" in base64, which stands in the middle of its keys.
                let has_marker = memchr::memmem::find(body, b"T3BlbkFJ").is_some();
                (starts_word(before) || has_marker || body.starts_with(b"proj-")) && looks_random(upto(body, 48))
            }
            Self::RandomCapitals => are_random_capitals(body),
            Self::RandomEnd => looks_random(trailing(body, |byte| byte.is_ascii_alphanumeric())),
            Self::KeyBody => has_key_body(upto(rest, KEY_AHEAD)),
        }
    }
}

/// A quick test that spares the others: a token has few separators.
pub fn starts_with_words(text: &[u8]) -> bool {
    upto(text, 20).iter().filter(|byte| !byte.is_ascii_alphanumeric()).count() > 4
}

/// Counts three things that words seldom have: changes of case, capitals or digits, and uncommon letters.
/// Random text scores about 1.85 for each character, and names that are run together about 0.9.
pub fn looks_random(text: &[u8]) -> bool {
    let is_change = |[a, b]: &&[u8; 2]| {
        let same_case =
            (a.is_ascii_lowercase() && b.is_ascii_lowercase()) || (a.is_ascii_uppercase() && b.is_ascii_uppercase());
        a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a != b && !same_case
    };
    let changes = text.array_windows().filter(is_change).count();
    let capitals_and_digits = text.iter().filter(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()).count();
    let is_common =
        |letter| matches!(letter, b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' | b'h' | b'l' | b'c');
    let is_uncommon = |byte: &&u8| byte.is_ascii_alphanumeric() && !is_common(byte.to_ascii_lowercase());
    let score = changes + capitals_and_digits + text.iter().filter(is_uncommon).count();
    text.len() >= 16 && 5 * changes >= text.len() && 5 * score >= 6 * text.len()
}

/// Words in capitals have many vowels and no digits, and padding has few different characters.
fn are_random_capitals(text: &[u8]) -> bool {
    let vowels = text.iter().filter(|byte| is_one_of(**byte, b"AEIOU")).count();
    let different = (b'0'..=b'Z').filter(|byte| text.contains(byte)).count();
    different >= 8 && (text.iter().any(u8::is_ascii_digit) || 4 * vowels <= text.len())
}

/// Whether the first thing after a key's label, and after fields such as `Proc-Type: ...`, is a line of base64.
fn has_key_body(text: &[u8]) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    let mut rest = from(text, leading(text, |byte| byte != b'-').len());
    loop {
        rest = match rest {
            [] => return false,
            [b'\\', b'n' | b'r' | b't', after @ ..] => after,
            [first, after @ ..] if !is_base64(*first) => after,
            _ => {
                let name = leading(rest, |byte| byte.is_ascii_alphabetic() || byte == b'-');
                if !from(rest, name.len()).starts_with(b": ") {
                    let line = leading(rest, is_base64);
                    return line.len() >= SHORTEST_KEY_LINE && looks_random(upto(line, 64));
                }
                from(rest, leading(rest, |byte| byte >= b' ' && byte != b'\\').len())
            }
        };
    }
}
