//! Finds credentials and private locations. The secret rule and the sanitizer share it,
//! so that whatever is reported is also masked.
//!
//! One pass looks for the fixed text that every secret of a kind holds. Only there does
//! that kind's matcher run, on a bounded window, which keeps the time linear.

mod binary;
mod colour;
mod credentials;
mod key_lines;
mod locations;
mod placeholder;
mod stream;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use self::binary::InBinary;
pub use self::key_lines::{header_of_split_key, holds_key_header, may_hold_key};
pub use self::stream::{LineHit, Scanner};
use crate::util::text::{from, upto};

/// How far a matcher may look on either side of its anchor.
const BEHIND: usize = 512;
const AHEAD: usize = 16 * 1024;
const LONGEST_ANCHOR: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Credential,
    Location,
}

pub struct Rule {
    pub name: &'static str,
    pub class: Class,
    /// Every secret of this kind holds one of these fixed texts.
    anchors: &'static [&'static str],
    /// Given the text before and from an anchor, how much of each belongs to the secret.
    extent: fn(&[u8], &[u8]) -> Option<Extent>,
    in_binary: InBinary,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Text,
    Binary,
}

/// How many bytes of a secret lie before the start of its anchor, and how many from there on.
struct Extent {
    back: usize,
    forward: usize,
}

pub struct Hit {
    pub rule: &'static Rule,
    pub range: Range<usize>,
    anchor: usize,
}

struct Anchors {
    searcher: AhoCorasick,
    rules: Vec<&'static Rule>,
}

static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let rules = credentials::RULES.iter().chain(locations::RULES);
    let (anchors, rules): (Vec<&str>, _) =
        rules.flat_map(|rule| rule.anchors.iter().map(move |anchor| (*anchor, rule))).unzip();
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::ContiguousNFA));
    #[expect(clippy::expect_used, reason = "the anchors are constants, and every test of the scanner builds them")]
    let searcher = builder.build(anchors).expect("the anchors fit in an automaton");
    Anchors { searcher, rules }
});

/// Every secret in `text`, in order.
pub fn find(text: &[u8]) -> impl Iterator<Item = Hit> {
    find_from(text, 0..text.len(), Mode::Text)
}

/// The rules that a string breaks, each once: as it stands, and without its colour codes.
pub fn rules_in(text: &str) -> Vec<&'static Rule> {
    let plain = colour::without_colour(text);
    let mut rules = Vec::<&Rule>::new();
    for hit in find(text.as_bytes()).chain(plain.iter().flat_map(|plain| find(plain))) {
        if !rules.iter().any(|known| std::ptr::eq(*known, hit.rule)) {
            rules.push(hit.rule);
        }
    }
    rules
}

/// False if no part of `text` can hold a secret. Searching a whole document once is quicker than searching each string.
pub fn may_hold_secret(text: &str) -> bool {
    text.contains('\x1b') || ANCHORS.searcher.is_match(text)
}

pub fn holds_secret(text: &str) -> bool {
    !rules_in(text).is_empty()
}

/// The secrets whose anchors start within a range.
fn find_from(text: &[u8], Range { start: mut at, end }: Range<usize>, mode: Mode) -> impl Iterator<Item = Hit> {
    let Anchors { searcher, rules } = &*ANCHORS;
    std::iter::from_fn(move || {
        while at < end {
            let found = searcher.find(Input::new(upto(text, end + LONGEST_ANCHOR)).range(at..))?;
            if found.start() >= end {
                return None;
            }
            let (anchor, rule) = (found.start(), *rules.get(found.pattern().as_usize())?);
            at = anchor + 1;
            let before = from(upto(text, anchor), anchor.saturating_sub(BEHIND));
            let ahead = upto(from(text, anchor), AHEAD);
            let extent = match mode {
                Mode::Text => (rule.extent)(before, ahead),
                Mode::Binary => rule.certain_extent(before, ahead, found.len()),
            };
            if let Some(Extent { back, forward }) = extent {
                // A location may have a credential inside it, which must still be found.
                if rule.class == Class::Credential {
                    at = anchor + forward.max(1);
                }
                return Some(Hit { rule, range: anchor - back..anchor + forward, anchor });
            }
        }
        None
    })
}

impl Rule {
    /// The extent of a match in a binary file, if it is certainly a credential.
    fn certain_extent(&self, before: &[u8], text: &[u8], anchor_length: usize) -> Option<Extent> {
        if self.in_binary == InBinary::Never {
            return None;
        }
        let extent = (self.extent)(before, upto(text, binary::TOKEN_AHEAD))?;
        let body = from(upto(text, extent.forward), anchor_length);
        if self.in_binary.is_certain(before, body, from(text, anchor_length)) { Some(extent) } else { None }
    }
}

/// The longest prefix whose bytes all belong.
fn leading(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> &[u8] {
    upto(bytes, bytes.iter().take_while(|byte| belongs(**byte)).count())
}

/// The longest suffix whose bytes all belong.
fn trailing(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> &[u8] {
    from(bytes, bytes.len() - bytes.iter().rev().take_while(|byte| belongs(**byte)).count())
}

/// Whether a word may begin here: also after `\n`, `%20` or a colour code, which end in a letter or digit.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [head @ .., b'm' | b'K'] => {
            let parameters = trailing(head, |byte| byte.is_ascii_digit() || byte == b';');
            upto(head, head.len() - parameters.len()).ends_with(b"[")
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

#[cfg(test)]
mod tests;
