//! Lines, columns and snippets. All of it is computed only for findings.

use std::ops::Range;

use crate::model::{MASK, Snippet, mask_value};
use crate::secrets::{self, Class};
use crate::util::text::{from, upto};

/// We remember a position after every so many bytes, so that a lookup is quick even in a file of one long line.
const STRIDE: usize = 512;
/// A longer line is not shown, only the value on it.
const MAX_LINE_BYTES: usize = 200;

/// The line and column at every `STRIDE` bytes of a text.
#[derive(Debug)]
pub struct Lines(Vec<(usize, usize)>);

impl Lines {
    pub fn new(text: &[u8]) -> Self {
        let mut position = (1, 1);
        let mut positions = vec![position];
        for chunk in text.chunks(STRIDE) {
            position = advance(position, chunk);
            positions.push(position);
        }
        Self(positions)
    }

    /// The line and the column in characters, both from 1.
    pub fn locate(&self, text: &[u8], at: usize) -> (usize, usize) {
        let at = at.min(text.len());
        let remembered = self.0.get(at / STRIDE).copied().unwrap_or((1, 1));
        advance(remembered, from(upto(text, at), at - at % STRIDE))
    }
}

fn advance(position: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(position, |(line, column), byte| match byte {
        b'\n' => (line + 1, 1),
        // These bytes continue a character.
        0x80..=0xBF => (line, column),
        _ => (line, column + 1),
    })
}

/// The line around `at`, unless it is too long to show.
fn short_line(text: &str, at: usize) -> Option<Range<usize>> {
    let earliest = at.saturating_sub(MAX_LINE_BYTES);
    let start = match memchr::memrchr(b'\n', text.as_bytes().get(earliest..at)?) {
        Some(line_feed) => earliest + line_feed + 1,
        None if earliest == 0 => 0,
        None => return None,
    };
    let rest = upto(from(text.as_bytes(), at), MAX_LINE_BYTES + 1);
    let line = start..at + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
    (line.len() <= MAX_LINE_BYTES).then_some(line)
}

/// The value at `span` of well-formed JSON, on its line.
pub fn snippet(text: &str, span: Range<usize>) -> Option<Box<Snippet>> {
    let container = matches!(text.as_bytes().get(span.start), Some(b'{' | b'['));
    let span = if container { span.start..span.start + 1 } else { span };
    let line = match short_line(text, span.start) {
        Some(line) => line,
        None if span.len() <= MAX_LINE_BYTES => span.clone(),
        None => return None,
    };
    if secrets::find_named_value(text.get(line.clone())?.as_bytes()).is_some() || follows_secret_name(text, &span) {
        return None;
    }
    let part = |range| text.get(range).map(mask_strings);
    Some(Box::new(Snippet {
        before: part(line.start..span.start)?,
        after: part(span.end..line.end)?,
        marked: part(span)?,
    }))
}

/// Whether the value at `span` is a secret by the key before it, which may stand on an earlier line.
pub fn follows_secret_name(text: &str, span: &Range<usize>) -> bool {
    let start = span.start.saturating_sub(MAX_LINE_BYTES);
    let around = text.as_bytes().get(start..span.end.min(span.start + MAX_LINE_BYTES)).unwrap_or_default();
    secrets::find(around).any(|hit| {
        hit.rule.class == Class::Value && start + hit.range.start < span.start && start + hit.range.end > span.start + 1
    })
}

/// Masks each string of a piece of JSON by what it decodes to, so that an escape hides nothing.
fn mask_strings(piece: &str) -> String {
    let (mut masked, mut rest) = (String::new(), piece);
    while let Some((outside, literal)) = rest.find('"').and_then(|quote| rest.split_at_checked(quote)) {
        let mut reader = jiter::Jiter::new(literal.as_bytes());
        let harmless = reader.next_str().is_ok_and(|text| mask_value(text) != MASK && !text.contains(char::is_control));
        let (literal, after) = literal.split_at_checked(reader.current_index().max(1)).unwrap_or((literal, ""));
        masked.push_str(outside);
        masked.push_str(&if harmless { literal.to_owned() } else { format!("\"{MASK}\"") });
        rest = after;
    }
    (masked + rest).replace(['\t', '\r'], " ")
}

/// Resolves the escapes from `\u0000` to `\u007f`, so that they hide no secret in text that cannot be parsed.
pub fn without_ascii_escapes(text: &str) -> String {
    const ESCAPE: &str = "\\u00";
    let mut pieces = text.split(ESCAPE);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).unwrap_or_default();
        match u8::from_str_radix(digits, 16) {
            Ok(byte) if byte.is_ascii() => {
                plain.push(char::from(byte));
                plain.push_str(rest);
            }
            _ => plain.extend([ESCAPE, piece]),
        }
    }
    plain
}

/// The line of a syntax error. In broken JSON nobody knows where a string ends, and a private key may span lines.
/// So we show nothing if the file holds a secret anywhere, if the line holds an escape, or if the file is not an object.
pub fn broken_snippet(text: &str, at: usize) -> Option<Box<Snippet>> {
    let at = text.floor_char_boundary(at);
    let line = short_line(text, at)?;
    let shown = text.get(line.clone())?.replace(['\t', '\r'], " ");
    let plain = !shown.contains('\\') && mask_value(&shown) == shown.as_str();
    if !plain || !text.trim_start().starts_with('{') || secrets::holds_secret(&without_ascii_escapes(text)) {
        return None;
    }
    let (before, rest) = shown.split_at_checked(at - line.start)?;
    let (marked, after) = rest.split_at_checked(rest.ceil_char_boundary(1))?;
    Some(Box::new(Snippet { before: before.into(), marked: marked.into(), after: after.into() }))
}
