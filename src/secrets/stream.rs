//! Scans text of any length in constant memory.

use std::collections::BTreeMap;

use super::colour::ColourStripper;
use super::search::Search;
use super::{AHEAD, BEHIND, Confidence, Rule};
use crate::util::text::{from, upto};

/// This many credentials of one rule are given a line in one file. Further ones are only counted.
pub const MOST_LOCATED: usize = 20;

pub struct LineHit {
    pub rule: &'static Rule,
    pub confidence: Confidence,
    pub line: usize,
    /// How many later hits of the rule were only counted.
    pub more: usize,
}

impl LineHit {
    /// Hits are counted together only if they are judged alike.
    fn sort(&self) -> (usize, u8) {
        (std::ptr::from_ref(self.rule).addr(), self.confidence as u8)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.sort() == other.sort()
    }
}

#[derive(Default)]
pub struct Scanner {
    /// Text that a matcher may still need.
    window: Vec<u8>,
    search: Search,
    /// Up to here in the window, `line_ends` has been counted.
    counted: usize,
    line_ends: usize,
    hits: Vec<LineHit>,
    /// For each sort of hit, how many are in `hits`, and where the latest is.
    located: BTreeMap<(usize, u8), (usize, usize)>,
    colour_stripper: ColourStripper,
}

impl Scanner {
    /// A scanner for the raw bytes of a binary file. It reports only what is certain there: a provider's token
    /// whose body looks random, and a private key's header that a body follows.
    pub fn for_binary() -> Self {
        Self { search: Search::in_binary(), ..Self::default() }
    }

    pub fn is_for_binary(&self) -> bool {
        self.search.is_binary()
    }

    pub fn of(text: &[u8]) -> Self {
        let mut scanner = Self::default();
        for chunk in text.chunks(8 * AHEAD) {
            scanner.feed(chunk);
        }
        scanner
    }

    pub fn feed(&mut self, text: &[u8]) {
        if self.is_for_binary() || self.colour_stripper.leaves_alone(text) {
            self.window.extend_from_slice(text);
        } else if memchr::memchr(0, text).is_none() {
            self.colour_stripper.append(text, &mut self.window);
        } else {
            self.colour_stripper.append(&without_utf16_nuls(text), &mut self.window);
        }
        if self.window.len() > self.search.position() + 2 * AHEAD {
            self.scan(self.window.len() - AHEAD);
            let spent = self.counted.saturating_sub(BEHIND);
            self.window.drain(..spent);
            self.search.forget(spent);
            self.counted -= spent;
        }
    }

    /// Tries the anchors that start before `end`.
    fn scan(&mut self, end: usize) {
        let Self { window, search, counted, line_ends, hits, located, .. } = self;
        let mut line_of = |at: usize| {
            *line_ends += memchr::memchr_iter(b'\n', from(upto(window, at), *counted)).count();
            *counted = at;
            *line_ends + 1
        };
        while let Some(found) = search.next_hit(window, end) {
            if found.confidence == Confidence::Harmless {
                continue;
            }
            let hit = LineHit { rule: found.rule, confidence: found.confidence, line: 0, more: 0 };
            let (amount, latest) = located.entry(hit.sort()).or_default();
            if *amount < if hit.rule.is_credential() { MOST_LOCATED } else { 1 } {
                (*amount, *latest) = (*amount + 1, hits.len());
                hits.push(LineHit { line: line_of(found.anchor), ..hit });
            } else if let Some(last) = hits.get_mut(*latest) {
                last.more += 1;
            }
        }
        line_of(end);
    }

    #[cfg(test)]
    pub fn bytes_held(&self) -> usize {
        self.window.len()
    }

    pub fn finish(mut self) -> Vec<LineHit> {
        self.scan(self.window.len());
        self.hits
    }
}

/// PowerShell appends UTF-16 to a log of any encoding. Without its NULs, that text is ASCII again.
/// A NUL belongs to UTF-16 if another stands two bytes away.
fn without_utf16_nuls(text: &[u8]) -> Vec<u8> {
    let is_nul = |at: usize| text.get(at) == Some(&0);
    let is_padding = |at: usize| is_nul(at) && (at.checked_sub(2).is_some_and(is_nul) || is_nul(at + 2));
    text.iter().enumerate().filter(|(at, _)| !is_padding(*at)).map(|(_, byte)| *byte).collect()
}
