//! Finds tokens and private keys in text that is encoded in base64, as a Kubernetes secret holds them.
//!
//! Each anchor has three spellings in base64, and that many would clog the filter. But ASCII shows through base64: most
//! characters cannot stand at some place in a group of four. So a few characters are probed at intervals, and only
//! what looks like encoded text is decoded and searched.

use std::collections::VecDeque;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::byte_set::{ByteSet, URL_SAFE};
use super::search::{Confidence, Hit, Search};
use super::{Class, leading};
use crate::util::text::{from, upto};

/// The shortest token fills 26 characters, so one whole probe always falls into it.
const PROBE: usize = 8;
const INTERVAL: usize = 19;
const SHORTEST: usize = 24;
/// This much before and behind a probe is decoded at a time.
const BEHIND: usize = 256;
const PIECE: usize = 8192;
/// The end of a piece is searched with the next one, which sees what follows it.
const OVERLAP: usize = 640;
/// Tools wrap base64 at 60 to 76 characters. After a shorter line, the next one is something else.
const SHORTEST_WRAPPED_LINE: usize = 32;
const LONGEST_BREAK: usize = 64;

const ALPHABET: ByteSet = URL_SAFE.with(b"+/");

/// For each character, a bit for each place in a group of four at which it can stand.
type Places = [u8; 256];

static IN_ASCII: Places = places(0, 0);
/// The same for text without control characters, as seen from a character that stands 0 to 3 places before.
static IN_PRINTABLE: [Places; 4] = [places(b' ', 0), places(b' ', 1), places(b' ', 2), places(b' ', 3)];

#[expect(clippy::indexing_slicing, reason = "the compiler runs it")]
const fn places(lowest_byte: u8, distance: u8) -> Places {
    let characters = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut table, mut value) = ([0; 256], 0u8);
    while value < 64 {
        // The first three characters of a group each hold the high bits of one byte.
        let (first, second, third) = (value << 2, value << 4, value << 6);
        let bits = (first >= lowest_byte && first.is_ascii()) as u8
            | ((second >= lowest_byte && second.is_ascii()) as u8) << 1
            | (third.is_ascii() as u8) << 2
            | 1 << 3;
        table[characters[value as usize] as usize] = (bits | bits << 4) >> distance & 0xf;
        value += 1;
    }
    (table[b'-' as usize], table[b'_' as usize]) = (table[b'+' as usize], table[b'/' as usize]);
    table
}

#[inline(always)]
fn places_of(table: &Places, character: u8) -> u8 {
    table.get(usize::from(character)).copied().unwrap_or(0)
}

/// The places in a group at which the first of these characters can stand, if they all encode printable text.
#[inline(always)]
fn probe(&[a, b, c, d, e, f, g, h]: &[u8; PROBE]) -> u8 {
    let [first, second, third, fourth] = &IN_PRINTABLE;
    let group = |a, b, c, d| places_of(first, a) & places_of(second, b) & places_of(third, c) & places_of(fourth, d);
    group(a, b, c, d) & group(e, f, g, h)
}

#[inline(always)]
fn fits(character: u8, place: usize) -> bool {
    places_of(&IN_ASCII, character) >> place & 1 == 1
}

/// The first probe from `start` and before `end` that may lie in encoded text, with its possible places.
pub fn next_probe(text: &[u8], start: usize, end: usize) -> Option<(usize, u8)> {
    let probes = from(upto(text, end + PROBE - 1), start).array_windows().step_by(INTERVAL).map(probe);
    probes.enumerate().find(|(_, places)| *places != 0).map(|(number, places)| (start + number * INTERVAL, places))
}

/// The search through the base64 of one text, which may come in pieces.
#[derive(Default)]
pub struct Encoded {
    /// Where the next probe is.
    at: usize,
    /// Up to here, an earlier piece of the same encoded text has been searched.
    searched: usize,
    pub found: VecDeque<Hit>,
}

impl Encoded {
    /// Says that this many bytes have been cut from the start of the text.
    pub fn forget(&mut self, length: usize) {
        let in_hits = self.found.iter_mut().flat_map(|hit| [&mut hit.anchor, &mut hit.range.start, &mut hit.range.end]);
        for offset in in_hits.chain([&mut self.at, &mut self.searched]) {
            *offset = offset.saturating_sub(length);
        }
    }

    /// Probes up to `end`, until something is found. `new_search` makes the search for a decoded text.
    pub fn look_ahead(&mut self, text: &[u8], end: usize, new_search: impl Fn() -> Search) {
        while self.found.is_empty() && self.at < end {
            let Some((at, places)) = next_probe(text, self.at, end) else {
                self.at += (end - self.at).next_multiple_of(INTERVAL);
                return;
            };
            self.at = at + INTERVAL;
            let searched = self.searched;
            for place in (0..4).filter(|place| places >> place & 1 == 1) {
                let Some(piece) = Piece::around(text, at, place) else { continue };
                let (is_cut, mut last) = (piece.range.end >= at + PIECE, piece.range.end);
                if is_cut {
                    last -= OVERLAP;
                    self.searched = last;
                }
                self.at = self.at.max(last);
                let hits = piece.hits(text, new_search());
                self.found.extend(hits.into_iter().filter(|hit| (searched..last).contains(&hit.anchor)));
            }
        }
    }
}

/// Base64 that encodes ASCII, with the line breaks in it.
struct Piece {
    range: Range<usize>,
    /// The place of its first character in a group of four.
    place: usize,
}

impl Piece {
    /// `place` is that of the character at `at`.
    fn around(text: &[u8], at: usize, place: usize) -> Option<Self> {
        // The letter of an escaped line end looks like base64, and the lines before it belong to the piece.
        let is_escape = upto(text, at).ends_with(b"\\");
        let (at, place) = if is_escape { (at + 1, (place + 1) % 4) } else { (at, place) };
        let (mut start, mut first_place) = (at, place);
        while start > at.saturating_sub(BEHIND) {
            let line_break = if first_place == 0 { break_before(upto(text, start)) } else { 0 };
            let (before, place) = (start - 1 - line_break, (first_place + 3) % 4);
            if !text.get(before).is_some_and(|character| fits(*character, place)) {
                break;
            }
            (start, first_place) = (before, place);
        }
        let (mut end, mut next_place, within) = (at, place, upto(text, at + PIECE + LONGEST_BREAK));
        let mut line_start = at;
        while end < at + PIECE {
            let line = from(within, line_start).iter().zip(next_place..);
            let length = line.take_while(|(character, place)| fits(**character, place % 4)).count();
            if length == 0 {
                break;
            }
            (end, next_place) = (line_start + length, (next_place + length) % 4);
            line_start = end + if next_place == 0 { break_at(text, end) } else { 0 };
        }
        // The character that begins a byte outside ASCII still holds the low bits of the byte before.
        end += usize::from(text.get(end).is_some_and(|byte| ALPHABET.has(*byte)));
        (end - start >= SHORTEST).then_some(Self { range: start..end, place: first_place })
    }

    fn hits(&self, text: &[u8], mut search: Search) -> Vec<Hit> {
        // Zero bits fill the first and the last group. Each line is noted with its offsets here and in the text.
        let (mut characters, mut lines, mut at) = (vec![b'A'; self.place], Vec::new(), self.range.start);
        while at < self.range.end {
            let line = ALPHABET.leading(from(upto(text, self.range.end), at));
            lines.push((characters.len(), at));
            characters.extend(line.iter().map(|character| match character {
                b'-' => b'+',
                b'_' => b'/',
                other => *other,
            }));
            at += line.len() + break_length(from(text, at + line.len())).max(1);
        }
        characters.resize(characters.len().next_multiple_of(4), b'A');
        let mut hits = Vec::new();
        // Whole groups of the alphabet always decode.
        let Ok(decoded) = STANDARD.decode(characters) else { return hits };
        while let Some(hit) = search.next_hit(&decoded, decoded.len()) {
            if matches!(hit.rule.class, Class::Token | Class::Key) && hit.confidence != Confidence::Harmless {
                let character = hit.anchor * 4 / 3;
                let line = lines.iter().rfind(|(first, _)| *first <= character);
                let anchor = line.map_or(self.range.start, |(first, at)| at + character - first);
                hits.push(Hit { range: self.range.clone(), anchor, ..hit });
            }
        }
        hits
    }
}

/// The length of the white space that the text begins with. JSON escapes its line ends.
fn break_length(text: &[u8]) -> usize {
    let text = upto(text, LONGEST_BREAK);
    let mut rest = text;
    loop {
        rest = from(rest, leading(rest, |byte| byte.is_ascii_whitespace()).len());
        let [b'\\', b'n' | b'r', after @ ..] = rest else { return text.len() - rest.len() };
        rest = after;
    }
}

fn ends_with_wrapped_line(text: &[u8]) -> bool {
    text.last_chunk::<SHORTEST_WRAPPED_LINE>().is_some_and(|line| ALPHABET.covers(line))
}

/// The length of the break at `at`, if a wrapped line ends there.
fn break_at(text: &[u8], at: usize) -> usize {
    if ends_with_wrapped_line(upto(text, at)) { break_length(from(text, at)) } else { 0 }
}

/// The length of the break that the text ends with, if it follows a wrapped line.
fn break_before(text: &[u8]) -> usize {
    let mut rest = text;
    while let [before @ .., b'\\', b'n' | b'r'] | [before @ .., b' ' | b'\t' | b'\r' | b'\n'] = rest {
        if text.len() - before.len() > LONGEST_BREAK {
            return 0;
        }
        rest = before;
    }
    if rest.len() < text.len() && ends_with_wrapped_line(rest) { text.len() - rest.len() } else { 0 }
}
