//! Rules out, at about a byte for each cycle, the places at which no anchor stands.
//!
//! aho-corasick is quick for up to 64 texts, and several times slower for our hundreds. So this is the shift-or
//! search: the anchors are dealt into eight groups, and a table says of each pair of bytes which groups do not have it
//! as their first, second, third or fourth pair. An anchor may stand only where no pair rules its group out.

use super::{Rule, TABLES};
use crate::util::text::{from, upto};

/// The search looks at this many overlapping pairs, which are the first five bytes of an anchor.
const PAIRS: usize = 4;

/// For each pair of bytes, a byte for each place in an anchor, with a bit for each group that it rules out.
type Table = [u32; 1 << 16];

/// The compiler builds it, since filling it would take a noticeable part of a small run.
static RULED_OUT: Table = build();

/// Shows `look` each place from `start` and before `end` at which an anchor may stand, until it finds something.
/// The last four bytes of the text are passed over, since no secret follows an anchor there.
pub fn find_map<T>(text: &[u8], start: usize, end: usize, mut look: impl FnMut(usize) -> Option<T>) -> Option<T> {
    // Each byte of the state is for one place, and the lowest is for the place three bytes before `at`.
    let (mut rest, mut at, mut state) = (from(upto(text, end + PAIRS), start), start, 0x00ff_ffff_u64);
    while let Some(block) = rest.first_chunk::<{ 2 * PAIRS + 1 }>() {
        let half = |offset: usize| {
            let pairs = from(block, offset).array_windows().take(PAIRS).enumerate();
            pairs.fold(0, |groups, (place, pair)| groups | ruled_out_by(pair) << (8 * place))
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
        state |= ruled_out_by(pair);
        if state & 0xff != 0xff
            && let Some(found) = look(at + 1 - PAIRS)
        {
            return Some(found);
        }
        (at, state) = (at + 1, state >> 8);
    }
    None
}

fn ruled_out_by(pair: &[u8; 2]) -> u64 {
    RULED_OUT.get(usize::from(u16::from_le_bytes(*pair))).copied().map_or(0, u64::from)
}

const fn build() -> Table {
    // Any pair may follow the end of a short anchor. See `group_of`.
    let past_the_end = bit(0, 2) | bit(1, 2) | bit(0, 3) | bit(1, 3) | bit(2, 3) | bit(3, 3) | bit(4, 3);
    let (mut table, mut tables) = ([!past_the_end; _], TABLES.as_slice());
    while let [rules, later_tables @ ..] = tables {
        let mut rules: &[Rule] = rules;
        while let [rule, later_rules @ ..] = rules {
            let mut anchors = rule.anchors;
            while let [anchor, later_anchors @ ..] = anchors {
                allow(&mut table, anchor.as_bytes(), rule.ignores_case);
                anchors = later_anchors;
            }
            rules = later_rules;
        }
        tables = later_tables;
    }
    table
}

#[expect(clippy::indexing_slicing, reason = "the compiler runs it")]
const fn allow(table: &mut Table, anchor: &[u8], ignores_case: bool) {
    let mut place = 0;
    while place < PAIRS && place + 1 < anchor.len() {
        let mut spelling = 0;
        while spelling < if ignores_case { 4 } else { 1 } {
            let pair = [spelled(anchor[place], spelling & 1), spelled(anchor[place + 1], spelling & 2)];
            table[u16::from_le_bytes(pair) as usize] &= !bit(group_of(anchor), place);
            spelling += 1;
        }
        place += 1;
    }
}

const fn spelled(byte: u8, other_case: u8) -> u8 {
    if other_case != 0 && byte.is_ascii_alphabetic() { byte ^ 0x20 } else { byte }
}

/// Groups 0 and 1 have the anchors of three bytes, and groups 2 to 4 those of four.
const fn group_of(anchor: &[u8]) -> usize {
    match anchor {
        [first, _, _] => *first as usize % 2,
        [first, _, _, _] => 2 + *first as usize % 3,
        [first, second, ..] => 5 + (*first ^ *second) as usize % 3,
        _ => 0,
    }
}

/// The bit of a group, for the pair at this place in an anchor.
const fn bit(group: usize, place: usize) -> u32 {
    1 << (8 * (PAIRS - 1 - place) + group)
}
