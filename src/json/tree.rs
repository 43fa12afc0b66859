//! How the values of a document lie in memory. They borrow its text, and most take eight bytes.

use std::collections::HashMap;
use std::ops::Range;

/// The size limit keeps every offset below this bit.
const HAS_CONTENT: u32 = 1 << 31;

/// One value or key. Its first byte in the text tells its type.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub start: u32,
    /// Its end in the text or, with `HAS_CONTENT`, the number of its [`Content`].
    rest: u32,
}

/// For a container, `first` and `length` give its children in `slots`, with each key before its value.
/// For a string with escapes, they give its bytes in `unescaped`.
#[derive(Clone, Copy, Debug)]
struct Content {
    end: u32,
    first: u32,
    length: u32,
}

#[derive(Debug, Default)]
pub struct Tree {
    pub slots: Vec<Slot>,
    contents: Vec<Content>,
    pub unescaped: String,
    /// For each large object, by the place of its first child: the numbers of its members in key order.
    pub sorted: HashMap<usize, Vec<u32>>,
}

impl Tree {
    pub fn with_room_for(values: usize) -> Self {
        Self { slots: Vec::with_capacity(values), ..Self::default() }
    }

    /// `inside` is empty for a value that has neither children nor escapes.
    pub fn slot(&mut self, span: Range<usize>, inside: Range<usize>) -> Slot {
        let (start, end) = (span.start as u32, span.end as u32);
        if inside.is_empty() {
            return Slot { start, rest: end };
        }
        let number = self.contents.len() as u32;
        self.contents.push(Content { end, first: inside.start as u32, length: inside.len() as u32 });
        Slot { start, rest: HAS_CONTENT | number }
    }

    pub fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.contents.shrink_to_fit();
        self.unescaped.shrink_to_fit();
    }

    fn content(&self, slot: &Slot) -> Option<&Content> {
        self.contents.get(slot.rest.checked_sub(HAS_CONTENT)? as usize)
    }

    pub fn span(&self, slot: &Slot) -> Range<usize> {
        slot.start as usize..self.content(slot).map_or(slot.rest, |content| content.end) as usize
    }

    pub fn inside(&self, slot: &Slot) -> Range<usize> {
        self.content(slot).map_or(0..0, |content| content.first as usize..(content.first + content.length) as usize)
    }

    /// The decoded text of a string or key.
    pub fn string<'a>(&'a self, slot: &Slot, text: &'a str) -> &'a str {
        let string = match slot.rest {
            end @ ..HAS_CONTENT => text.get(slot.start as usize + 1..end as usize - 1),
            _ => self.unescaped.get(self.inside(slot)),
        };
        string.unwrap_or_default()
    }
}

impl Slot {
    /// A string without escapes can be ruled out by its length alone. Its span includes the two quotes.
    pub fn may_have_length(&self, length: usize) -> bool {
        self.rest >= HAS_CONTENT || (self.rest - self.start) as usize == length + 2
    }
}
