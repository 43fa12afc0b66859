//! Finds the places at which some rule's fixed text stands.

use std::sync::LazyLock;

use super::{Rule, all_rules, filter};
use crate::util::text::{from, upto};

const HASH_BITS: u32 = 11;
/// Setting these bits makes both cases of a letter the same.
const CASE_BITS: u64 = 0x20_2020;

pub struct Anchor {
    pub text: &'static [u8],
    pub rule: &'static Rule,
    hash: usize,
    /// Its first eight bytes in one word, the bits that it has of those, and the bits in which its spellings differ.
    start: u64,
    mask: u64,
    case_bits: u64,
}

impl Anchor {
    fn new(text: &'static [u8], rule: &'static Rule) -> Self {
        let case_bits = if rule.ignores_case {
            start_of(&text.to_ascii_lowercase()) ^ start_of(&text.to_ascii_uppercase())
        } else {
            0
        };
        let (start, mask) = (start_of(text) | case_bits, u64::MAX >> (8 * 8usize.saturating_sub(text.len())));
        Self { text, rule, hash: hash(start), start, mask, case_bits }
    }

    /// `start` is that of the text.
    #[inline]
    fn begins(&self, text: &[u8], start: u64) -> bool {
        let found = || upto(text, self.text.len());
        (start | self.case_bits) & self.mask == self.start
            && (self.text.len() <= 8
                || found() == self.text
                || (self.rule.ignores_case && found().eq_ignore_ascii_case(self.text)))
    }
}

pub struct Anchors {
    /// For each hash, where its anchors begin in `all`.
    first: Vec<u16>,
    /// Sorted by their hashes, and then in the order of the rules.
    all: Vec<Anchor>,
}

pub static ANCHORS: LazyLock<Anchors> = LazyLock::new(Anchors::new);

/// It is of the lowest three bytes, and the same for both cases of a letter.
fn hash(bytes: u64) -> usize {
    (((bytes | CASE_BITS) as u32).wrapping_mul(0x9E37_7900) >> (32 - HASH_BITS)) as usize
}

fn start_of(text: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|at| text.get(at).copied().unwrap_or(0));
    u64::from_le_bytes(text.first_chunk().copied().unwrap_or_else(padded))
}

impl Anchors {
    fn new() -> Self {
        let mut all = Vec::new();
        for rule in all_rules() {
            all.extend(rule.anchors.iter().map(|text| Anchor::new(text.as_bytes(), rule)));
        }
        all.sort_by_key(|anchor| anchor.hash);
        let mut first = Vec::with_capacity(1 << HASH_BITS);
        for (number, anchor) in (0..).zip(&all) {
            first.resize(anchor.hash + 1, number);
        }
        Self { first, all }
    }

    /// The first place from `start` and before `end` at which an anchor stands.
    pub fn next_place(&'static self, text: &[u8], start: usize, end: usize) -> Option<usize> {
        filter::find_map(text, start, end, |place| self.at_start_of(from(text, place)).next().map(|_| place))
    }

    /// The anchors that a text starts with.
    pub fn at_start_of<'a>(&'static self, text: &'a [u8]) -> impl Iterator<Item = &'static Anchor> + 'a {
        let (start, wanted) = (start_of(text), hash(start_of(text)));
        let first = self.first.get(wanted).and_then(|first| self.all.get(usize::from(*first)..));
        let same_hash = first.unwrap_or_default().iter().take_while(move |anchor| anchor.hash == wanted);
        same_hash.filter(move |anchor| anchor.begins(text, start))
    }
}
