//! Finds where a report begins in a file that may also hold the output of other programs.

use super::dialect::{Dialect, Head, Syntax};
use super::sniffer::Sniffer;
use super::{EvidenceKind, KINDS, MARKERS};
use crate::util::text;

/// Each try costs a pass over a line, and a log may have nothing but lines of JSON. This many are tried at each end.
const JSON_LINES_TRIED: usize = 16;

/// A line of a log is seldom longer.
const SHORT_DOCUMENT: usize = 4096;

/// A report in a text. Whatever stands before `start` is other output.
#[derive(Clone, Copy)]
pub struct Located {
    pub dialect: &'static Dialect,
    pub start: usize,
}

pub trait Dialects: Iterator<Item = &'static Dialect> + Clone {}

impl<T: Iterator<Item = &'static Dialect> + Clone> Dialects for T {}

pub fn all_dialects() -> impl Dialects {
    KINDS.iter().flat_map(EvidenceKind::dialects)
}

/// Finds a report that is XML or lines, or that is JSON behind other output. A file that is one JSON document is not
/// looked into, since its keys tell its dialect.
pub fn locate(dialects: impl Dialects, head: Head<'_>) -> Option<Located> {
    let (text, at_start) = (head.text, |dialect| Located { dialect, start: 0 });
    if text.trim_start().starts_with('<') {
        let mut sniffer = Sniffer::watching(&[]);
        let after = text.get(text.len() - sniffer.feed(text.as_bytes()).len()..);
        let root = sniffer.root_element()?;
        if let Some(dialect) = dialects.clone().find(|dialect| dialect.has_root(root, after)) {
            return Some(at_start(dialect));
        }
        if !is_log_line(text.trim_start(), root) {
            return None;
        }
    }
    if is_one_json_document(text) {
        return text_dialect(dialects, Head { text: text.lines().next()?, ..head }).map(at_start);
    }
    behind_output(dialects, head)
}

/// Whether a text begins as XML, a page or one JSON document, in which no other report is looked for.
pub fn is_one_document(text: &str) -> bool {
    let mut sniffer = Sniffer::watching(&[]);
    if text.trim_start().starts_with('<') {
        sniffer.feed(text.as_bytes());
        return sniffer.root_element().is_none_or(|root| !is_log_line(text.trim_start(), root));
    }
    is_one_json_document(text)
}

/// Finds a report anywhere among the output of other programs.
pub fn behind_output(dialects: impl Dialects, head: Head<'_>) -> Option<Located> {
    let (text, at_start) = (head.text, |dialect| Located { dialect, start: 0 });
    let behind_output =
        xml_behind_output(dialects.clone(), text).or_else(|| json_behind_output(dialects.clone(), text));
    match behind_output {
        Some(found) if !has_fence(text.get(..found.start)?) => Some(found),
        _ => text_dialect(dialects, head).map(at_start),
    }
}

/// Whether the output around a report holds another one, whose result would go unread.
pub fn holds_report(text: &str) -> bool {
    let mut sniffer = Sniffer::watching(&MARKERS);
    sniffer.feed(text.as_bytes());
    KINDS.iter().any(|kind| kind.is_shown_by(&sniffer))
        || locate(all_dialects(), Head { text, is_whole_file: true }).is_some()
}

/// Whether a text begins with a logger's label, as in `<info> started`, and not with an element.
fn is_log_line(text: &str, name: &str) -> bool {
    let first = text.lines().next().unwrap_or_default().trim_end();
    !text.starts_with("<?") && first.contains('>') && !first.ends_with('>') && !text.contains(&format!("</{name}"))
}

/// Whether a text begins as a JSON object that nothing follows. A long one is judged by its lines, without being parsed.
fn is_one_json_document(text: &str) -> bool {
    let text = text.trim_start();
    if !text.strip_prefix('{').is_some_and(|inside| inside.trim_start().starts_with(['"', '}'])) {
        return false;
    }
    let (mut sniffer, start) = (Sniffer::watching(&[]), text::upto(text.as_bytes(), SHORT_DOCUMENT));
    let short_end = start.len() - sniffer.feed(start).len();
    let after_its_end = match text.split_once('\n') {
        _ if sniffer.is_done() => text.get(short_end..),
        Some((first, rest)) if first.trim_end().ends_with('}') => Some(rest),
        _ => memchr::memmem::find(text.as_bytes(), b"\n}").and_then(|at| text.get(at + 2..)),
    };
    after_its_end.map(str::trim_start).is_none_or(|rest| rest.is_empty() || rest.starts_with([',', '}', ']']))
}

/// Whether a text ends within a fence, where a page shows a report as an example.
pub fn has_fence(text: &str) -> bool {
    text.starts_with("```") ^ (memchr::memmem::find_iter(text.as_bytes(), b"\n```").count() % 2 == 1)
}

fn text_dialect(dialects: impl Dialects, head: Head<'_>) -> Option<&'static Dialect> {
    let mut first_bytes = [false; 256];
    for dialect in dialects.clone() {
        if let Syntax::Text { line_starts, .. } = dialect.syntax {
            for byte in line_starts.iter().filter_map(|start| start.bytes().next()) {
                if let Some(is_watched) = first_bytes.get_mut(usize::from(byte)) {
                    *is_watched = true;
                }
            }
        }
    }
    let mut asked: Vec<&str> = Vec::new();
    for start in [0].into_iter().chain(memchr::memchr_iter(b'\n', head.text.as_bytes()).map(|end| end + 1)) {
        let (before, line) = head.text.split_at_checked(start)?;
        if line.bytes().next().and_then(|byte| first_bytes.get(usize::from(byte))) != Some(&true) {
            continue;
        }
        for dialect in dialects.clone() {
            if let Syntax::Text { line_starts, recognises, .. } = dialect.syntax
                && line_starts.iter().any(|start| line.starts_with(start))
                && !asked.contains(&dialect.name)
            {
                if recognises(head) && !has_fence(before) {
                    return Some(dialect);
                }
                asked.push(dialect.name);
            }
        }
    }
    None
}

/// The root must start a line, or the text must end with its end tag. Otherwise the text only speaks of XML.
fn xml_behind_output(dialects: impl Dialects, text: &str) -> Option<Located> {
    let last_end_tag = text.trim_end().strip_suffix('>').and_then(|rest| rest.rsplit_once("</")).map(|(_, name)| name);
    for start in memchr::memchr_iter(b'<', text.as_bytes()) {
        let (before, tag) = text.split_at_checked(start + 1)?;
        let name_length = tag.bytes().take(32).position(|byte| !byte.is_ascii_alphanumeric() && byte != b'-');
        let Some((name, after)) = name_length.and_then(|length| tag.split_at_checked(length)) else { continue };
        let is_in_place = before.ends_with("\n<") || before.ends_with("?><") || last_end_tag == Some(name);
        if is_in_place
            && after.starts_with([' ', '>', '\r', '\n', '\t'])
            && let Some(dialect) = dialects.clone().find(|dialect| dialect.has_root(name, Some(after)))
        {
            return Some(Located { dialect, start });
        }
    }
    None
}

/// Where an object, or a list of objects, may begin that is a document of its own. It must begin its line, end it, or be on the
/// last one. Otherwise the text only quotes some JSON. Of the lines of a log that all begin alike, only the first is given.
pub fn json_starts(text: &[u8]) -> Vec<usize> {
    let last_line = memchr::memrchr(b'\n', text.trim_ascii_end()).unwrap_or(0);
    let (mut starts, mut next, mut last_key) = (Vec::new(), 0, &b""[..]);
    while let Some(brace) = memchr::memchr(b'{', text::from(text, next)).map(|found| next + found) {
        next = memchr::memchr2(b'\n', b'\r', text::from(text, brace)).map_or(text.len(), |end| brace + end);
        let start = text::upto(text, brace).trim_ascii_end().strip_suffix(b"[").map_or(brace, <[u8]>::len);
        let line_start = memchr::memrchr2(b'\n', b'\r', text::upto(text, start)).map_or(0, |end| end + 1);
        let before = text::from(text::upto(text, start), line_start);
        let is_only_colour = before.starts_with(b"\x1b[") && before.len() <= 16 && !before.contains(&b' ');
        let ends_line =
            next == brace + 1 || start < brace && text::from(text::upto(text, brace), start).contains(&b'\n');
        let stands_alone = before.len() <= 2 && before.trim_ascii().is_empty() || is_only_colour;
        let is_placed = stands_alone || (!before.starts_with(b" ") && (ends_line || start > last_line));
        let key = text::upto(text::from(text::upto(text, next), brace), 8);
        if start > 0 && is_placed && (key.len() < 8 || key != last_key || start > last_line) {
            starts.push(start);
            last_key = key;
        }
    }
    starts
}

fn json_behind_output(dialects: impl Dialects, text: &str) -> Option<Located> {
    let mut tried = json_starts(text.as_bytes());
    if tried.len() > 2 * JSON_LINES_TRIED {
        tried.drain(JSON_LINES_TRIED..tried.len() - JSON_LINES_TRIED);
    }
    for start in tried {
        let mut sniffer = Sniffer::watching(&MARKERS);
        sniffer.feed(text::from(text.as_bytes(), start));
        if let Some(dialect) = dialects.clone().find(|dialect| dialect.is_shown_by(&sniffer)) {
            return Some(Located { dialect, start });
        }
    }
    None
}
