//! Tells a certain credential from a chance match in the raw bytes of a binary file.
//!
//! An executable stores its strings with nothing between them, so a token's prefix is often followed by
//! other words. Any program that reads private keys also holds their header.

use super::byte_set::{ALPHANUMERIC, ByteSet, DIGITS, LETTERS, UPPER_CASE};
use super::key_lines::SHORTEST_KEY_LINE;
use super::values::is_random_in_one_case;
use super::{is_one_of, leading, starts_word};
use crate::util::text::{from, upto};

/// How far a matcher may look in a binary file. A rejected match is not skipped, so this bounds the time.
pub const TOKEN_AHEAD: usize = 128;
const KEY_AHEAD: usize = 384;

/// What a match of a rule needs before it counts in a binary file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InBinary {
    Never,
    /// The rule is one for binary data.
    Always,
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
            Self::Always => true,
            Self::RandomBody(length) => looks_random(upto(body, length)),
            Self::RandomBodyOfOpenAi => {
                // This is "OpenAI" in base64, which stands in the middle of its keys.
                let has_marker = memchr::memmem::find(body, b"T3BlbkFJ").is_some();
                (starts_word(before) || has_marker || body.starts_with(b"proj-")) && looks_random(upto(body, 48))
            }
            Self::RandomCapitals => are_random_capitals(body),
            Self::RandomEnd => {
                let value = ALPHANUMERIC.trailing(body);
                looks_random(value) || (value.len() >= 16 && is_random_in_one_case(value))
            }
            Self::KeyBody => has_key_body(upto(rest, KEY_AHEAD)),
        }
    }
}

/// A quick test that spares the others: a token has few separators.
pub fn starts_with_words(text: &[u8]) -> bool {
    let start = upto(text, 20);
    start.len() - ALPHANUMERIC.count_in(start) > 4
}

/// Counts three things that words seldom have: changes of case, capitals or digits, and uncommon letters.
/// Random text scores about 1.85 for each character, and names that are run together about 0.9.
pub fn looks_random(text: &[u8]) -> bool {
    const CAPITALS_AND_DIGITS: ByteSet = UPPER_CASE.union(&DIGITS);
    const UNCOMMON: ByteSet = ALPHANUMERIC.without(b"etaoinsrhlcETAOINSRHLC");
    if text.len() < 16 {
        return false;
    }
    // This bit tells the case of a letter. The operators have no branch, which random text would make slow.
    let is_change = |[a, b]: &[u8; 2]| {
        let same_case = LETTERS.has(*a) & LETTERS.has(*b) & ((a ^ b) & 0x20 == 0);
        usize::from(ALPHANUMERIC.has(*a) & ALPHANUMERIC.has(*b) & (a != b) & !same_case)
    };
    let changes: usize = text.array_windows().map(is_change).sum();
    5 * changes >= text.len()
        && 5 * (changes + CAPITALS_AND_DIGITS.count_in(text) + UNCOMMON.count_in(text)) >= 6 * text.len()
}

/// How many different bytes an ASCII text has.
pub fn different_bytes(text: &[u8]) -> u32 {
    text.iter().fold(0u128, |seen, byte| seen | 1 << (byte & 0x7f)).count_ones()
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
