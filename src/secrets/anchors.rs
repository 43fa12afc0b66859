//! Finds the places at which some rule's fixed text stands.
//!
//! aho-corasick is quick for up to 64 texts, and several times slower for our hundreds. So this is the shift-or
//! search: the anchors are dealt into eight groups, and a table says of each pair of bytes which groups do not have it
//! as their first, second, third or fourth pair. Only where no pair rules a group out are the anchors compared.

use std::sync::LazyLock;

use super::{Rule, all_rules};
use crate::util::text::{from, upto};

/// The search looks at this many overlapping pairs, which are the first five bytes of an anchor.
const PAIRS: usize = 4;
/// Anchors are ASCII, so the table leaves out the high bit of both bytes.
const PAIR_BITS: u16 = 0x7f7f;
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
    /// For each pair of bytes, a byte for each place in an anchor, with a bit for each group that it rules out.
    ruled_out: Box<[u32; PAIR_BITS as usize + 1]>,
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

/// The bit of a group, for the pair at this place in an anchor.
fn bit(group: usize, place: usize) -> u32 {
    1 << (8 * (PAIRS - 1 - place) + group)
}

/// Groups 0 and 1 have the anchors of three bytes, and groups 2 to 4 those of four.
fn group_of(anchor: &Anchor) -> usize {
    match anchor.text.len() {
        3 => anchor.hash % 2,
        4 => 2 + anchor.hash % 3,
        _ => 5 + anchor.hash % 3,
    }
}

impl Anchors {
    fn new() -> Self {
        let mut all = Vec::new();
        for rule in all_rules() {
            all.extend(rule.anchors.iter().map(|text| Anchor::new(text.as_bytes(), rule)));
        }
        all.sort_by_key(|anchor| anchor.hash);
        let first = (0..1 << HASH_BITS).map(|hash| all.partition_point(|anchor| anchor.hash < hash) as u16).collect();

        // Any pair may follow the end of a short anchor.
        let mut other_pairs = u32::MAX;
        for anchor in &all {
            for place in anchor.text.len() - 1..PAIRS {
                other_pairs &= !bit(group_of(anchor), place);
            }
        }
        let mut ruled_out = Box::new([other_pairs; PAIR_BITS as usize + 1]);
        for anchor in &all {
            let spellings = |byte: u8| {
                if anchor.rule.ignores_case {
                    [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]
                } else {
                    [byte; 2]
                }
            };
            for (place, [left, right]) in anchor.text.array_windows().take(PAIRS).enumerate() {
                for pair in spellings(*left).into_iter().flat_map(|left| spellings(*right).map(|right| [left, right])) {
                    if let Some(groups) = ruled_out.get_mut(usize::from(u16::from_le_bytes(pair))) {
                        *groups &= !bit(group_of(anchor), place);
                    }
                }
            }
        }
        Self { ruled_out, first, all }
    }

    fn ruled_out_by(&self, pair: &[u8; 2]) -> u64 {
        self.ruled_out.get(usize::from(u16::from_le_bytes(*pair) & PAIR_BITS)).copied().map_or(0, u64::from)
    }

    /// The first place from `start` and before `end` at which an anchor stands.
    pub fn next_place(&'static self, text: &[u8], start: usize, end: usize) -> Option<usize> {
        self.find_map(text, start, end, |place| self.at_start_of(from(text, place)).next().map(|_| place))
    }

    /// Shows `look` each place from `start` and before `end` at which an anchor may stand, until it finds something.
    /// The last four bytes of the text are passed over, since no secret follows an anchor there.
    pub fn find_map<T>(
        &self,
        text: &[u8],
        start: usize,
        end: usize,
        mut look: impl FnMut(usize) -> Option<T>,
    ) -> Option<T> {
        // Each byte of the state is for one place, and the lowest is for the place three bytes before `at`.
        let (mut rest, mut at, mut state) = (from(upto(text, end + PAIRS), start), start, 0x00ff_ffff_u64);
        while let Some(block) = rest.first_chunk::<{ 2 * PAIRS + 1 }>() {
            let half = |offset: usize| {
                let pairs = from(block, offset).array_windows().take(PAIRS).enumerate();
                pairs.fold(0, |groups, (place, pair)| groups | self.ruled_out_by(pair) << (8 * place))
            };
            let low = state | half(0);
            let high = low >> 32 | half(PAIRS);
            let mut possible = !(low & 0xffff_ffff | high << 32);
            while possible != 0 {
                let offset = possible.trailing_zeros() as usize / 8;
                if let Some(found) = look(at + offset + 1 - PAIRS) {
                    return Some(found);
                }
                possible &= !(0xff << (8 * offset));
            }
            (rest, at, state) = (from(rest, 2 * PAIRS), at + 2 * PAIRS, high >> 32);
        }
        for pair in rest.array_windows() {
            state |= self.ruled_out_by(pair);
            if state & 0xff != 0xff
                && let Some(found) = look(at + 1 - PAIRS)
            {
                return Some(found);
            }
            (at, state) = (at + 1, state >> 8);
        }
        None
    }

    /// The anchors that a text starts with.
    pub fn at_start_of<'a>(&'static self, text: &'a [u8]) -> impl Iterator<Item = &'static Anchor> + 'a {
        let (start, wanted) = (start_of(text), hash(start_of(text)));
        let first = self.first.get(wanted).and_then(|first| self.all.get(usize::from(*first)..));
        let same_hash = first.unwrap_or_default().iter().take_while(move |anchor| anchor.hash == wanted);
        same_hash.filter(move |anchor| anchor.begins(text, start))
    }
}
