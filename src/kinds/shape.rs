//! Tells from a stream whether a whole text is JSON, JSON Lines or XML, which is what reports are written in. It is lenient,
//! since a report that is cut short or has a `NaN` in it must not be taken for a log.

use super::sniffer::Sniffer;
use crate::util::text::{UTF8_BOM, from, upto};

/// This is longer than any number, and than any end tag with a comment behind it.
const KEPT_BYTES: usize = 512;
/// The elements that a page, a part of one, or a picture begins with.
const PAGE_ROOTS: &[&str] = &[
    "html",
    "svg",
    "head",
    "body",
    "meta",
    "link",
    "title",
    "style",
    "script",
    "template",
    "div",
    "span",
    "section",
    "details",
    "center",
    "table",
    "ul",
    "pre",
    "p",
    "a",
    "h1",
    "h2",
    "h3",
    "br",
    "img",
    "picture",
    "main",
    "article",
    "header",
    "footer",
    "nav",
    "figure",
    "blockquote",
    "ol",
    "h4",
    "h5",
    "h6",
    "b",
    "i",
    "em",
    "strong",
    "code",
    "sub",
    "hr",
];

#[derive(Default)]
pub struct Shape {
    first_byte: Option<u8>,
    has_declaration: bool,
    json: Json,
    depth: u64,
    /// The number or the word that is being read.
    word: Vec<u8>,
    /// The last bytes of a text that begins with `<`.
    end: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Json {
    #[default]
    Outside,
    InString,
    AfterBackslash,
    No,
}

impl Shape {
    pub fn feed(&mut self, mut text: &[u8]) {
        if self.first_byte.is_none() {
            text = text.strip_prefix(UTF8_BOM).unwrap_or(text).trim_ascii_start();
            (self.first_byte, self.has_declaration) = (text.first().copied(), text.starts_with(b"<?xml"));
        }
        if self.first_byte == Some(b'<') {
            self.end.extend(from(text, text.len().saturating_sub(KEPT_BYTES)));
            self.end.drain(..self.end.len().saturating_sub(KEPT_BYTES));
        }
        while self.json != Json::No {
            if self.json == Json::InString {
                text = from(text, memchr::memchr2(b'"', b'\\', text).unwrap_or(text.len()));
            }
            let Some((byte, rest)) = text.split_first() else { break };
            (self.json, text) = (self.step(*byte), rest);
        }
    }

    fn step(&mut self, byte: u8) -> Json {
        match (self.json, byte) {
            (Json::InString, b'\\') => return Json::AfterBackslash,
            (Json::InString, _) => return Json::Outside,
            (Json::AfterBackslash, _) => return Json::InString,
            _ => {}
        }
        if self.depth > 0 && (byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)) && self.word.len() < KEPT_BYTES {
            self.word.push(byte);
            return Json::Outside;
        }
        if !self.word.is_empty() && !is_value(&self.word) {
            return Json::No;
        }
        self.word.clear();
        match byte {
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' if self.depth > 0 => self.depth -= 1,
            b'"' if self.depth > 0 => return Json::InString,
            b',' | b':' if self.depth > 0 => {}
            b' ' | b'\t' | b'\r' | b'\n' | b'\x1e' => {}
            _ => return Json::No,
        }
        Json::Outside
    }

    /// What the whole text is written in. `sniffer` has seen the same text.
    pub fn syntax(&self, sniffer: &Sniffer) -> Option<&'static str> {
        let Some(root) = sniffer.root_element() else {
            return (self.first_byte.is_some() && self.json != Json::No).then_some("JSON");
        };
        let end = String::from_utf8_lossy(self.end.trim_ascii_end());
        let is_closed =
            end.ends_with("/>") || (end.ends_with('>') && end.contains(&format!("{root}>")) && end.contains("</"));
        ((self.has_declaration || is_closed) && !is_page(sniffer)).then_some("XML")
    }

    /// Whether it begins as the ending of this lower-case name says, although it may not go on so.
    pub fn begins_as_named(&self, name: &str, sniffer: &Sniffer) -> bool {
        match self.first_byte {
            Some(b'{' | b'[') => [".json", ".jsonl", ".ndjson"].iter().any(|ending| name.ends_with(ending)),
            Some(b'<') => name.ends_with(".xml") && !is_page(sniffer),
            _ => false,
        }
    }
}

fn is_page(sniffer: &Sniffer) -> bool {
    sniffer.root_element().is_some_and(|root| PAGE_ROOTS.iter().any(|page| page.eq_ignore_ascii_case(root)))
}

fn is_value(word: &[u8]) -> bool {
    matches!(word, b"true" | b"false" | b"null")
        || upto(word, 18).iter().all(u8::is_ascii_digit)
        || str::from_utf8(word).is_ok_and(|number| number.parse::<f64>().is_ok())
}
