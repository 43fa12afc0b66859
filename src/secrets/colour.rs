//! Takes a terminal's colour codes out of text, since one in the middle of a secret would hide it.

use crate::util::text::{from, upto};

const ESCAPE: u8 = 0x1b;

/// The state between two chunks, since a chunk may end in the middle of a code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ColourStripper {
    #[default]
    Text,
    AfterEscape,
    InCode,
}

impl ColourStripper {
    /// Whether the next text has neither a code nor a NUL, which one search tells of most text.
    pub fn leaves_alone(self, text: &[u8]) -> bool {
        self == Self::Text && memchr::memchr2(ESCAPE, 0, text).is_none()
    }

    pub fn append(&mut self, mut text: &[u8], to: &mut Vec<u8>) {
        while let Some(first) = text.first() {
            let (next, used) = match (*self, first) {
                (Self::Text, _) => {
                    let plain = upto(text, memchr::memchr(ESCAPE, text).unwrap_or(text.len()));
                    to.extend_from_slice(plain);
                    (if plain.len() < text.len() { Self::AfterEscape } else { Self::Text }, plain.len() + 1)
                }
                (Self::AfterEscape, b'[') | (Self::InCode, b'0'..=b'9' | b';' | b':') => (Self::InCode, 1),
                (Self::InCode, b'm' | b'K') => (Self::Text, 1),
                // Anything else moves the cursor or is not a code, so it separates two words.
                _ => {
                    to.push(b' ');
                    (Self::Text, usize::from(*self == Self::InCode && first.is_ascii_alphabetic()))
                }
            };
            *self = next;
            text = from(text, used);
        }
    }
}

/// The text without its colour codes, or nothing if it has no escape character.
pub fn without_colour(text: &str) -> Option<Vec<u8>> {
    memchr::memchr(ESCAPE, text.as_bytes())?;
    let mut plain = Vec::with_capacity(text.len());
    ColourStripper::default().append(text.as_bytes(), &mut plain);
    Some(plain)
}
