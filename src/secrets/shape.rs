//! The form of a provider's token: a fixed text, and a random body of a known alphabet and length.

use super::binary::looks_random;
use super::rule::Extent;
use super::{leading, starts_word, trailing};
use crate::util::text::{from, upto};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alphabet {
    Hex,
    /// Hex digits with hyphens, as in a UUID.
    Uuid,
    Alphanumeric,
    /// Letters and digits, with `_` and `-`.
    UrlSafe,
    /// The same, with the `.`, `:`, `/`, `+`, `=`, `%`, `~` and `$` of tokens that have several parts or are base64.
    Wide,
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Uuid => byte.is_ascii_hexdigit() || byte == b'-',
            Self::Alphanumeric => byte.is_ascii_alphanumeric(),
            Self::UrlSafe => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'),
            Self::Wide => {
                Self::UrlSafe.has(byte) || matches!(byte, b'.' | b':' | b'/' | b'+' | b'=' | b'%' | b'~' | b'$')
            }
        }
    }
}

/// A longer prefix that holds a separator does not turn up by chance.
const SHORT_PREFIX: usize = 4;
/// A match that fails is not skipped, so only this much of a body is judged.
const JUDGED: usize = 40;
const MOST_SEPARATORS: usize = 6;

#[derive(Clone, Copy)]
pub struct Shape {
    pub alphabet: Alphabet,
    /// The least length of the body.
    pub length: usize,
    /// Whether the fixed text stands in the middle of the token, and not at its start.
    pub is_infix: bool,
}

impl Shape {
    /// In a binary file, other strings may stand on both sides without a gap.
    pub fn find(self, before: &[u8], text: &[u8], anchor_length: usize, is_binary: bool) -> Option<Extent> {
        let (anchor, rest) = (upto(text, anchor_length), from(text, anchor_length));
        let is_distinctive = anchor.len() > SHORT_PREFIX && !anchor.iter().all(u8::is_ascii_alphanumeric);
        let is_in_base64 = matches!(before.last(), Some(b'_' | b'-' | b'+'))
            || (before.ends_with(b"/") && anchor.iter().all(u8::is_ascii_alphanumeric));
        let is_apart = starts_word(before) && !is_in_base64;
        let may_start =
            is_apart || is_distinctive || (is_binary && anchor.len() == SHORT_PREFIX && anchor.ends_with(b"_"));
        if !may_start && !self.is_infix {
            return None;
        }
        // Anchors that stand close together need separators between them, so counting those first bounds the time.
        let (judged, mut separators) = (self.length.min(JUDGED), 0);
        let belongs = |byte: &&u8| {
            separators += usize::from(!byte.is_ascii_alphanumeric());
            self.alphabet.has(**byte) && separators <= MOST_SEPARATORS
        };
        if rest.iter().take(judged).take_while(belongs).count() < judged
            || !self.is_random(upto(rest, judged), is_binary)
        {
            return None;
        }
        let body = leading(rest, |byte| self.alphabet.has(byte));
        let back = if self.is_infix { trailing(before, |byte| Alphabet::Wide.has(byte)).len() } else { 0 };
        // A short prefix before a longer digest, such as `SK` before 64 hex digits, is part of a name.
        let is_hex_too_long =
            self.alphabet == Alphabet::Hex && !is_distinctive && !is_binary && body.len() > self.length + 8;
        (body.len() >= self.length && !is_hex_too_long).then_some(Extent { back, forward: anchor_length + body.len() })
    }

    fn is_random(self, body: &[u8], is_binary: bool) -> bool {
        let mut seen = 0u128;
        for byte in body {
            seen |= 1 << (byte & 0x7f);
        }
        let is_hex = body.iter().all(|byte| Alphabet::Uuid.has(*byte));
        // The test for random text counts changes of case, of which base32 and base36 have none.
        let has_one_case = !body.iter().any(u8::is_ascii_uppercase) || !body.iter().any(u8::is_ascii_lowercase);
        let digits = body.iter().filter(|byte| byte.is_ascii_digit()).count();
        let separators = body.iter().filter(|byte| !byte.is_ascii_alphanumeric()).count();
        let is_base32 =
            has_one_case && separators <= 1 && seen.count_ones() >= 14 && digits >= if is_binary { 3 } else { 1 };
        // Tables of hex digits are common in programs.
        let is_table = is_binary && body.starts_with(b"0123456789");
        seen.count_ones() >= 7
            && !is_table
            && (is_hex || is_base32 || looks_random(body) || (!is_binary && has_no_words(body)))
    }
}

/// One random body in a thousand fails the test for random text. In a text file it is enough that it is not made of words.
fn has_no_words(body: &[u8]) -> bool {
    let is_word =
        |letters: &[u8]| letters.iter().all(u8::is_ascii_lowercase) || letters.iter().all(u8::is_ascii_uppercase);
    let separators = body.iter().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    let digits = body.iter().filter(|byte| byte.is_ascii_digit()).count();
    let capitals = body.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let in_words = body.windows(4).filter(|letters| is_word(letters)).count();
    separators * 8 < body.len()
        && (digits * 8 >= body.len() || (capitals * 3 >= body.len() && in_words * 2 < body.len()))
}
