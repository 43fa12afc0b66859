//! Finds the places at which some rule's fixed text stands.
//!
//! aho-corasick is quick for up to 64 texts, and several times slower for our hundreds. So the first three bytes at
//! each place are looked up in a table instead, which also takes next to no time to build.

use std::sync::LazyLock;

use super::{Rule, all_rules};
use crate::util::text::{from, upto};

const TABLE_BITS: u32 = 16;
/// Setting these bits makes both cases of a letter the same.
const CASE_BITS: u64 = 0x2020_2020_2020_2020;
const BLOCK: usize = 32;

pub struct Anchor {
    pub text: &'static [u8],
    pub rule: &'static Rule,
    hash: usize,
    /// Its first eight bytes with their case bits set, and the bits that it has of those.
    start: u64,
    mask: u64,
}

pub struct Anchors {
    /// It has a 1 for each hash that some anchor has.
    is_used: Box<[u8; 1 << TABLE_BITS]>,
    /// For each such hash, where its anchors begin in `all`.
    first: Vec<u16>,
    /// Sorted by their hashes, and then in the order of the rules.
    all: Vec<Anchor>,
}

pub static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let mut anchors =
        Anchors { is_used: Box::new([0; 1 << TABLE_BITS]), first: vec![0; 1 << TABLE_BITS], all: Vec::new() };
    for rule in all_rules() {
        for text in rule.anchors.iter().map(|anchor| anchor.as_bytes()) {
            let (start, mask) = (start_of(text), u64::MAX >> (8 * 8usize.saturating_sub(text.len())));
            anchors.all.push(Anchor { text, rule, hash: hash(start as u32), start: start & mask, mask });
        }
    }
    anchors.all.sort_by_key(|anchor| anchor.hash);
    for (number, anchor) in anchors.all.iter().enumerate().rev() {
        if let (Some(is_used), Some(first)) = (anchors.is_used.get_mut(anchor.hash), anchors.first.get_mut(anchor.hash))
        {
            (*is_used, *first) = (1, number as u16);
        }
    }
    anchors
});

/// It is of the lowest three bytes, and the same for both cases of a letter.
fn hash(bytes: u32) -> usize {
    ((bytes | CASE_BITS as u32).wrapping_mul(0x9E37_7900) >> (32 - TABLE_BITS)) as usize
}

fn start_of(text: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|at| text.get(at).copied().unwrap_or(0));
    u64::from_le_bytes(text.first_chunk().copied().unwrap_or_else(padded)) | CASE_BITS
}

impl Anchors {
    /// The first place from `start` and before `end` at which an anchor stands. One at the very end of the text may
    /// be passed over, since no secret follows it.
    pub fn next_place(&'static self, text: &[u8], start: usize, end: usize) -> Option<usize> {
        let is_used = |bytes: &[u8; 4]| self.is_used.get(hash(u32::from_le_bytes(*bytes))).copied().unwrap_or(0);
        let has_anchor = |place: usize| self.at_start_of(from(text, place)).next().is_some();
        let (searched, mut at) = (upto(text, end + 3), start);
        // A whole block is tested without a branch, since the processor could not predict one for each byte.
        while let Some(block) = from(searched, at).first_chunk::<{ BLOCK + 3 }>() {
            let mut places = 0u32;
            for offset in (0..BLOCK).rev() {
                places = places * 2 + u32::from(from(block, offset).first_chunk().map_or(0, is_used));
            }
            while places != 0 {
                let place = at + places.trailing_zeros() as usize;
                if has_anchor(place) {
                    return Some(place);
                }
                places &= places - 1;
            }
            at += BLOCK;
        }
        let mut rest = (at..).zip(from(searched, at).array_windows());
        rest.find(|(place, bytes)| is_used(bytes) == 1 && has_anchor(*place)).map(|(place, _)| place)
    }

    /// The anchors that a text starts with.
    pub fn at_start_of<'a>(&'static self, text: &'a [u8]) -> impl Iterator<Item = &'static Anchor> + 'a {
        let (start, wanted) = (start_of(text), hash(start_of(text) as u32));
        let first = self.first.get(wanted).and_then(|first| self.all.get(usize::from(*first)..));
        first.unwrap_or_default().iter().take_while(move |anchor| anchor.hash == wanted).filter(move |anchor| {
            let found = upto(text, anchor.text.len());
            start & anchor.mask == anchor.start
                && if anchor.rule.ignores_case { found.eq_ignore_ascii_case(anchor.text) } else { found == anchor.text }
        })
    }
}
