//! Finds the places at which some rule's fixed text stands.
//!
//! aho-corasick is quick for up to 64 texts, and several times slower for our hundreds. So the first three bytes at
//! each place are looked up in a table instead, which also takes next to no time to build.

use std::sync::LazyLock;

use super::{Rule, all_rules};
use crate::util::text::{from, upto};

const TABLE_BITS: u32 = 15;

pub struct Anchor {
    pub text: &'static [u8],
    pub rule: &'static Rule,
}

pub struct Anchors {
    /// Whether any anchor has this hash.
    is_used: Box<[bool; 1 << TABLE_BITS]>,
    /// Sorted by their hashes, and then in the order of the rules.
    by_hash: Vec<(usize, Anchor)>,
}

pub static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let (mut is_used, mut by_hash) = (Box::new([false; 1 << TABLE_BITS]), Vec::new());
    for rule in all_rules() {
        for text in rule.anchors.iter().map(|anchor| anchor.as_bytes()) {
            by_hash.extend(hash_of_start(text).map(|hash| (hash, Anchor { text, rule })));
        }
    }
    by_hash.sort_by_key(|(hash, _)| *hash);
    for (hash, _) in &by_hash {
        if let Some(slot) = is_used.get_mut(*hash) {
            *slot = true;
        }
    }
    Anchors { is_used, by_hash }
});

/// It is of the first three bytes, and the same for both cases of a letter.
fn hash(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) | 0x0020_2020).wrapping_mul(0x9E37_7900) >> (32 - TABLE_BITS)) as usize
}

fn hash_of_start(text: &[u8]) -> Option<usize> {
    text.first_chunk().map(|[a, b, c]| hash([*a, *b, *c, 0]))
}

impl Anchors {
    /// The first place from `start` and before `end` at which an anchor may stand. One at the very end of the text
    /// is passed over, since no secret follows it.
    pub fn next_place(&self, text: &[u8], start: usize, end: usize) -> Option<usize> {
        let is_used = |bytes: &[u8; 4]| self.is_used.get(hash(*bytes)) == Some(&true);
        let mut rest = from(upto(text, end + 3), start);
        let length = rest.len();
        // Most blocks have no anchor, and testing a block as a whole spares the processor seven branches.
        while let Some(block) = rest.first_chunk::<11>()
            && !block.array_windows().fold(false, |any, bytes| any | is_used(bytes))
        {
            rest = from(rest, 8);
        }
        Some(start + length - rest.len() + rest.array_windows().position(is_used)?)
    }

    /// The anchors that a text starts with.
    pub fn at_start_of<'a>(&'static self, text: &'a [u8]) -> impl Iterator<Item = &'static Anchor> + 'a {
        let wanted = hash_of_start(text);
        let first = self.by_hash.partition_point(|(hash, _)| Some(*hash) < wanted);
        let candidates = self.by_hash.iter().skip(first).take_while(move |(hash, _)| Some(*hash) == wanted);
        candidates.map(|(_, anchor)| anchor).filter(move |anchor| {
            let start = upto(text, anchor.text.len());
            if anchor.rule.ignores_case { start.eq_ignore_ascii_case(anchor.text) } else { start == anchor.text }
        })
    }
}
