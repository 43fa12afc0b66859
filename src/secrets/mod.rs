//! Finds credentials and private locations. The secret rule and the sanitizer share it,
//! so that whatever is reported is also masked.
//!
//! One pass looks for the fixed text that every secret of a kind holds. Only there does
//! that kind's matcher run, on a bounded window, which keeps the time linear.

mod anchors;
mod binary;
mod byte_set;
mod colour;
mod credentials;
mod crowd;
mod der_keys;
mod encoded;
mod filter;
mod harmless;
mod key_lines;
mod locations;
mod named;
mod openpgp_keys;
mod placeholder;
mod providers;
mod rule;
mod search;
mod shape;
mod stream;
mod values;
mod words;

use std::ops::Range;

use self::anchors::ANCHORS;
pub use self::colour::without_colour;
pub use self::key_lines::{header_of_split_key, holds_key_header, may_hold_key};
pub use self::rule::{Class, Rule};
use self::search::Search;
pub use self::search::{Confidence, Hit};
pub use self::stream::{LineHit, MOST_LOCATED, Scanner};
use crate::util::text::{from, upto};

/// How far a matcher may look on either side of its anchor.
const BEHIND: usize = 512;
const AHEAD: usize = 16 * 1024;

/// Where several rules match at one place, the first counts.
static TABLES: [&[Rule]; 5] = [credentials::RULES, locations::RULES, providers::RULES, named::RULES, der_keys::RULES];

/// It matches nothing. A part that a limit left unscanned is reported under its name, which a waiver can give.
pub static UNSCANNED: Rule = Rule::new("unscanned", Class::Value, &[], |_, _| None);

pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    TABLES.into_iter().flatten().chain([&UNSCANNED])
}

/// Every secret in `text`, in order. The harmless ones are among them, since masking one does no harm.
pub fn find(text: &[u8]) -> impl Iterator<Item = Hit> {
    let mut search = Search::default();
    std::iter::from_fn(move || search.next_hit(text, text.len()))
}

/// The first hit of each sort in a string: as it stands, and without its colour codes.
pub fn hits_in(text: &str) -> Vec<Hit> {
    let plain = colour::without_colour(text);
    let mut hits = Vec::<Hit>::new();
    for hit in find(text.as_bytes()).chain(plain.iter().flat_map(|plain| find(plain))) {
        let sort = |hit: &Hit| (std::ptr::from_ref(hit.rule), hit.confidence == Confidence::Harmless);
        if !hits.iter().any(|known| sort(known) == sort(&hit)) {
            hits.push(hit);
        }
    }
    hits
}

/// False if no part of `text` can hold a secret.
pub fn may_hold_secret(text: &str) -> bool {
    SUSPECT_PLACES.iter().any(|next_place| next_place(text.as_bytes(), 0).is_some()) || text.contains('\x1b')
}

/// Gives the first place from an offset on at which a secret may stand.
type NextPlace = fn(&[u8], usize) -> Option<usize>;

const SUSPECT_PLACES: [NextPlace; 2] = [
    |text, start| ANCHORS.next_place(text, start, text.len()),
    |text, start| encoded::next_probe(text, start, text.len()).map(|(place, _)| place),
];

/// Tells of any part of one text whether it may hold a secret, after a single search of the whole.
pub struct Suspects {
    /// For each block of the text, whether an anchor starts in it, or base64 that may hide one.
    blocks: Vec<bool>,
}

impl Suspects {
    const BLOCK: usize = 16;

    /// The text must have no colour codes, which is true of JSON.
    pub fn in_text(text: &str) -> Self {
        let mut blocks = Vec::new();
        for next_place in SUSPECT_PLACES {
            let mut at = 0;
            while let Some(place) = next_place(text.as_bytes(), at) {
                let block = place / Self::BLOCK;
                blocks.resize(blocks.len().max(block + 1), false);
                if let Some(is_suspect) = blocks.get_mut(block) {
                    *is_suspect = true;
                }
                at = (block + 1) * Self::BLOCK;
            }
        }
        Self { blocks }
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn includes(&self, part: Range<usize>) -> bool {
        (part.start / Self::BLOCK..=part.end / Self::BLOCK).any(|block| self.blocks.get(block) == Some(&true))
    }
}

/// In JSON, a name and its value are two strings, and neither looks like a secret by itself.
pub fn find_named_value(text: &[u8]) -> Option<Hit> {
    find(text).find(|hit| hit.rule.is_for_named_values())
}

pub fn holds_secret(text: &str) -> bool {
    find(text.as_bytes()).next().is_some()
        || colour::without_colour(text).is_some_and(|plain| find(&plain).next().is_some())
}

/// `contains` calls a search for each byte. This becomes a few comparisons, which doubles the speed on hostile text.
#[inline(always)]
fn is_one_of<const N: usize>(byte: u8, set: &[u8; N]) -> bool {
    set.iter().fold(false, |found, member| found | (*member == byte))
}

/// The longest prefix whose bytes all belong.
fn leading(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> &[u8] {
    upto(bytes, bytes.iter().take_while(|byte| belongs(**byte)).count())
}

/// The longest suffix whose bytes all belong.
fn trailing(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> &[u8] {
    from(bytes, bytes.len() - bytes.iter().rev().take_while(|byte| belongs(**byte)).count())
}

/// Whether a word may begin here: also after `\n`, `%20` or a colour code, which end in a letter or digit.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [head @ .., b'm' | b'K'] => {
            let parameters = trailing(head, |byte| byte.is_ascii_digit() || byte == b';');
            upto(head, head.len() - parameters.len()).ends_with(b"[")
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

#[cfg(test)]
mod table_tests;
#[cfg(test)]
mod tests;
