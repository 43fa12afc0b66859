//! Runs the rules at their anchors, and decides which of two overlapping matches counts.

use std::ops::Range;

use super::anchors::{ANCHORS, Anchor};
use super::binary::{self, InBinary};
use super::crowd::Crowd;
use super::encoded::Encoded;
use super::rule::{Extent, Matcher};
use super::{AHEAD, BEHIND, Class, Rule, filter, openpgp_keys};
use crate::util::text::{from, upto};

const LOCATIONS_IN_A_BURST: usize = 256;
/// In a crowd of locations, their rules see only this much of the text.
const AROUND_CROWDED_LOCATION: usize = 32;
/// A Kubernetes secret may hold Docker's configuration in base64, which holds a token in base64.
const LAYERS_OF_BASE64: u8 = 2;
/// Only a value of up to this length is searched on behind a token in it, which bounds the time.
const SEARCHED_TWICE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confidence {
    /// A setting or a well-known example. It is masked, but not reported.
    Harmless,
    Likely,
    /// A provider's token whose body looks random.
    Certain,
}

pub struct Hit {
    pub rule: &'static Rule,
    pub range: Range<usize>,
    pub confidence: Confidence,
    pub(super) anchor: usize,
}

/// A search through one text, which may come in pieces.
#[derive(Default)]
pub struct Search {
    is_binary: bool,
    /// The next place to look at.
    at: usize,
    /// Where the latest credentials end. What a loose rule has matched hides nothing from an exact one.
    exact_end: usize,
    exact_token_end: usize,
    token_end: usize,
    value_end: usize,
    locations: Crowd,
    /// The rules for locations that have matched. In a crowd these are not tried again, and so not counted.
    found_locations: Vec<&'static str>,
    has_begun: bool,
    /// How often this text has been decoded from base64.
    layer: u8,
    encoded: Encoded,
}

impl Search {
    pub fn in_binary() -> Self {
        Self { is_binary: true, ..Self::default() }
    }

    pub fn is_binary(&self) -> bool {
        self.is_binary
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// Says that this many bytes have been cut from the start of the text.
    pub fn forget(&mut self, length: usize) {
        let Self { at, exact_end, exact_token_end, token_end, value_end, .. } = self;
        for offset in [at, exact_end, exact_token_end, token_end, value_end] {
            *offset = offset.saturating_sub(length);
        }
        self.locations.forget(length);
        self.encoded.forget(length);
    }

    /// The next secret whose anchor starts before `end`.
    pub fn next_hit(&mut self, text: &[u8], end: usize) -> Option<Hit> {
        if !std::mem::replace(&mut self.has_begun, true) && openpgp_keys::starts_keyring_with_secret(text) {
            return Some(Hit {
                rule: &openpgp_keys::RULE,
                range: 0..text.len(),
                confidence: Confidence::Likely,
                anchor: 0,
            });
        }
        let (is_binary, layer) = (self.is_binary, self.layer + 1);
        if layer <= LAYERS_OF_BASE64 {
            self.encoded.look_ahead(text, end, || Self { is_binary, layer, ..Self::default() });
        }
        let Some(encoded) = self.encoded.found.front().map(|hit| hit.anchor).filter(|anchor| *anchor < end) else {
            return self.next_plain_hit(text, end);
        };
        // Hits come in order, although an encoded one may begin a little before the place from which it was seen.
        self.next_plain_hit(text, encoded).or_else(|| Some(Hit { anchor: self.at, ..self.encoded.found.pop_front()? }))
    }

    fn next_plain_hit(&mut self, text: &[u8], end: usize) -> Option<Hit> {
        let start = self.at;
        let first_match =
            |place| ANCHORS.at_start_of(from(text, place)).find_map(|anchor| self.try_at(anchor, text, place));
        let Some(hit) = filter::find_map(text, start, end, first_match) else {
            self.at = start.max(end);
            return None;
        };
        self.at = hit.anchor + 1;
        let ends_before = (self.exact_end, self.value_end);
        // A token or a key is reported in place of the value, so that a waiver for the looser rule cannot hide it.
        let token = if hit.rule.class == Class::Value { self.token_in(text, &hit) } else { None };
        self.pass(&hit);
        let Some(token) = token else { return Some(hit) };
        if hit.range.len() <= SEARCHED_TWICE {
            // Nor may a waiver for the token hide another value behind it.
            (self.exact_end, self.value_end) = (token.range.end.max(ends_before.0), ends_before.1);
        }
        self.pass(&token);
        let range = hit.range.start..hit.range.end.max(token.range.end);
        Some(Hit { range, anchor: hit.anchor, ..token })
    }

    fn token_in(&mut self, text: &[u8], value: &Hit) -> Option<Hit> {
        // A harmless value is not skipped, so the search itself comes to what it holds.
        let (mut at, end) =
            (value.anchor + 1, if value.confidence == Confidence::Harmless { 0 } else { value.range.end });
        while let Some(place) = ANCHORS.next_place(text, at, end) {
            at = place + 1;
            let tokens = ANCHORS
                .at_start_of(from(text, place))
                .filter(|anchor| matches!(anchor.rule.class, Class::Token | Class::Key));
            let mut hits = tokens.filter_map(|anchor| self.try_at(anchor, text, place));
            if let Some(token) = hits.find(|hit| hit.confidence != Confidence::Harmless) {
                return Some(token);
            }
        }
        None
    }

    /// A credential is found once, however many anchors it holds. A location may have a credential inside it.
    fn pass(&mut self, hit: &Hit) {
        if hit.confidence == Confidence::Harmless {
            return;
        }
        if hit.rule.class == Class::Location {
            if !self.found_locations.contains(&hit.rule.name) {
                self.found_locations.push(hit.rule.name);
            }
            return;
        }
        let (is_token, is_exact) = (hit.rule.class == Class::Token, !hit.rule.is_loose);
        for (end, moves) in [
            (&mut self.exact_end, is_exact),
            (&mut self.exact_token_end, is_exact && is_token),
            (&mut self.token_end, is_token),
            (&mut self.value_end, true),
        ] {
            if moves {
                *end = hit.range.end.max(*end);
            }
        }
    }

    fn try_at(&mut self, anchor: &Anchor, text: &[u8], place: usize) -> Option<Hit> {
        let (rule, length) = (anchor.rule, anchor.text.len());
        let first_free = match (!rule.is_loose, rule.class == Class::Token) {
            (true, true) => self.exact_token_end,
            (true, false) => self.exact_end,
            (false, true) => self.token_end,
            (false, false) => self.value_end,
        };
        if place < first_free {
            return None;
        }
        let is_crowded =
            rule.class == Class::Location && !self.is_binary && self.locations.joined_at(place, LOCATIONS_IN_A_BURST);
        if is_crowded && self.found_locations.contains(&rule.name) {
            return None;
        }
        let (behind, ahead) =
            if is_crowded { (AROUND_CROWDED_LOCATION, AROUND_CROWDED_LOCATION) } else { (BEHIND, AHEAD) };
        let (before, rest) = (from(upto(text, place), place.saturating_sub(behind)), upto(from(text, place), ahead));
        let is_random = |extent: &Extent| {
            let body = from(upto(rest, extent.forward), length);
            rule.in_binary.is_certain(before, body, from(rest, length))
        };
        let (extent, is_certain) = match rule.matcher {
            Matcher::Shape(shape) => (shape.find(before, rest, length, self.is_binary)?, true),
            Matcher::Code(_) if self.is_binary && rule.in_binary == InBinary::Never => return None,
            Matcher::Code(_)
                if self.is_binary && rule.class == Class::Token && binary::starts_with_words(from(rest, length)) =>
            {
                return None;
            }
            Matcher::Code(find) if self.is_binary && rule.in_binary != InBinary::Always => {
                (find(before, upto(rest, binary::TOKEN_AHEAD)).filter(is_random)?, true)
            }
            Matcher::Code(find) => {
                let extent = find(before, rest)?;
                let is_certain = rule.class == Class::Token && is_random(&extent);
                (extent, is_certain)
            }
        };
        let confidence = if (rule.is_harmless)(upto(rest, extent.forward), from(rest, extent.forward)) {
            Confidence::Harmless
        } else if is_certain && rule.class == Class::Token {
            Confidence::Certain
        } else {
            Confidence::Likely
        };
        let range = place - extent.back..place + extent.forward;
        Some(Hit { rule, range, confidence, anchor: place })
    }
}
