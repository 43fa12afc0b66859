//! Scans text of any length in constant memory.

use super::colour::ColourStripper;
use super::{AHEAD, BEHIND, Class, Mode, Rule, find_from};
use crate::util::text::{from, upto};

/// This many credentials of one rule are given a line in one file. Further ones are only counted.
const MOST_LOCATED: usize = 20;

pub struct LineHit {
    pub rule: &'static Rule,
    pub line: usize,
    /// How many later hits of the rule were only counted.
    pub more: usize,
}

#[derive(Default)]
pub struct Scanner {
    /// Text that a matcher may still need.
    window: Vec<u8>,
    /// Up to here in the window, every anchor has been tried.
    scanned: usize,
    /// Up to here in the window, `line_ends` has been counted.
    counted: usize,
    line_ends: usize,
    hits: Vec<LineHit>,
    colour_stripper: ColourStripper,
    mode: Mode,
}

impl Scanner {
    /// A scanner for the raw bytes of a binary file. It reports only what is certain there: a provider's token
    /// whose body looks random, and a private key's header that a body follows.
    pub fn for_binary() -> Self {
        Self { mode: Mode::Binary, ..Self::default() }
    }

    pub fn of(text: &[u8]) -> Self {
        let mut scanner = Self::default();
        for chunk in text.chunks(8 * AHEAD) {
            scanner.feed(chunk);
        }
        scanner
    }

    pub fn feed(&mut self, text: &[u8]) {
        if self.mode == Mode::Binary {
            self.window.extend_from_slice(text);
        } else if memchr::memchr(0, text).is_none() {
            self.colour_stripper.append(text, &mut self.window);
        } else {
            self.colour_stripper.append(&without_utf16_nuls(text), &mut self.window);
        }
        if self.window.len() > self.scanned + 2 * AHEAD {
            self.scan(self.window.len() - AHEAD);
            let spent = self.counted.saturating_sub(BEHIND);
            self.window.drain(..spent);
            self.scanned -= spent;
            self.counted -= spent;
        }
    }

    /// Tries the anchors that start before `end`.
    fn scan(&mut self, end: usize) {
        let Self { window, scanned, counted, line_ends, hits, mode, .. } = self;
        let mut line_of = |at: usize| {
            *line_ends += memchr::memchr_iter(b'\n', from(upto(window, at), *counted)).count();
            *counted = at;
            *line_ends + 1
        };
        let start = std::mem::replace(scanned, end);
        for hit in find_from(window, start..end, *mode) {
            let is_credential = hit.rule.class == Class::Credential;
            *scanned = if is_credential { hit.range.end.max(end) } else { end };
            let mut earlier = hits.iter_mut().filter(|earlier| std::ptr::eq(earlier.rule, hit.rule));
            match earlier.nth(if is_credential { MOST_LOCATED - 1 } else { 0 }) {
                Some(last) => last.more += 1,
                None => hits.push(LineHit { rule: hit.rule, line: line_of(hit.anchor), more: 0 }),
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
