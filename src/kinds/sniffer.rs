//! What a file looks like from afar: its XML root, or its first few levels of JSON keys.
//! It is fed a stream and takes constant memory, so no padding can hide what a file is.

use crate::util::text::{UTF8_BOM, from};

/// Deep enough for `runs[].results[].ruleId`.
const DEEPEST: usize = 5;
const LONGEST_NAME: usize = 256;

/// What tells a file's format: all signs of any one group. A sign is a JSON key with dots and without array indices,
/// `KEY=TEXT` for a top-level string that holds the text, or `<NAME` for the root element of XML.
pub type Markers = &'static [&'static [&'static str]];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Start,
    Json,
    JsonString,
    JsonEscape,
    XmlText,
    XmlName,
    /// Inside markup that ends with these bytes.
    XmlUntil(&'static [u8]),
    Done,
}

#[derive(Debug, Default)]
pub struct Sniffer {
    /// Only these signs are kept.
    watched: &'static [&'static str],
    seen: Vec<&'static str>,
    state: State,
    /// The string or name being read, or the last bytes of skipped markup.
    token: Vec<u8>,
    depth: usize,
    /// The current key at each level; empty for an array.
    trail: [String; DEEPEST],
    /// Whether a sign lies beneath the current top-level key.
    watches_below: bool,
    root_element: Option<String>,
    is_json: bool,
    after_colon: bool,
}

impl Sniffer {
    pub fn watching(watched: &'static [&'static str]) -> Self {
        Self { watched, ..Self::default() }
    }

    pub fn has(&self, sign: &str) -> bool {
        debug_assert!(self.watched.contains(&sign), "{sign} is not watched");
        match sign.strip_prefix('<') {
            Some(name) => self.root_element().is_some_and(|root| root.eq_ignore_ascii_case(name)),
            None => self.seen.contains(&sign),
        }
    }

    pub fn shows(&self, markers: Markers) -> bool {
        markers.iter().any(|group| group.iter().all(|sign| self.has(sign)))
    }

    pub fn root_element(&self) -> Option<&str> {
        self.root_element.as_deref()
    }

    /// Whether the file begins as a JSON object.
    pub fn is_json(&self) -> bool {
        self.is_json
    }

    pub fn is_done(&self) -> bool {
        self.state == State::Done
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while self.state != State::Done {
            if self.state == State::JsonString {
                let plain = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
                let room = if self.depth <= DEEPEST { LONGEST_NAME.saturating_sub(self.token.len()) } else { 0 };
                self.token.extend(bytes.iter().take(plain.min(room)));
                bytes = from(bytes, plain);
            }
            let Some((byte, rest)) = bytes.split_first() else { return };
            self.state = self.step(*byte);
            bytes = rest;
        }
    }

    fn step(&mut self, byte: u8) -> State {
        match (self.state, byte) {
            (State::Start, _) if byte.is_ascii_whitespace() || UTF8_BOM.contains(&byte) => State::Start,
            (State::Start, b'{') => {
                self.is_json = true;
                self.json(byte)
            }
            (State::Start | State::XmlText, b'<') => {
                self.token.clear();
                State::XmlName
            }
            (State::Start | State::Done, _) => State::Done,
            (State::Json, _) => self.json(byte),
            (State::JsonString, b'"') => self.string_ends(),
            (State::JsonString, _) => self.keep(byte, State::JsonEscape),
            (State::JsonEscape, _) => self.keep(byte, State::JsonString),
            (State::XmlText, _) => State::XmlText,
            (State::XmlName, _) => self.xml_name(byte),
            (State::XmlUntil(end), _) => {
                self.token.drain(..self.token.len().saturating_sub(2));
                self.token.push(byte);
                if self.token.ends_with(end) { State::XmlText } else { self.state }
            }
        }
    }

    fn keep(&mut self, byte: u8, next: State) -> State {
        if self.token.len() < LONGEST_NAME {
            self.token.push(byte);
        }
        next
    }

    fn json(&mut self, byte: u8) -> State {
        match byte {
            b'"' => {
                self.token.clear();
                return State::JsonString;
            }
            b'{' | b'[' => {
                self.trail.iter_mut().skip(self.depth).for_each(String::clear);
                self.depth += 1;
            }
            b'}' | b']' if self.depth <= 1 => return State::Done,
            b'}' | b']' => self.depth -= 1,
            b':' if self.depth <= DEEPEST => self.key(),
            b',' => self.after_colon = false,
            _ => {}
        }
        State::Json
    }

    fn see(&mut self, is_shown: impl Fn(&str) -> bool) {
        for sign in self.watched {
            if is_shown(sign) && !self.seen.contains(sign) {
                self.seen.push(sign);
            }
        }
    }

    fn string_ends(&mut self) -> State {
        if self.depth == 1 && self.after_colon {
            let (key, value) = (self.trail.first().cloned().unwrap_or_default(), self.decoded_token());
            self.see(|sign| sign.split_once('=').is_some_and(|(name, text)| name == key && value.contains(text)));
        }
        State::Json
    }

    fn decoded_token(&self) -> String {
        serde_json::from_slice(&[b"\"", self.token.as_slice(), b"\""].concat()).unwrap_or_else(|_| "?".into())
    }

    fn key(&mut self) {
        self.after_colon = true;
        if self.depth > 1 && !self.watches_below {
            return;
        }
        let name = self.decoded_token();
        if self.depth == 1 {
            self.watches_below =
                self.watched.iter().any(|sign| sign.split_once('.').is_some_and(|(top, _)| top == name));
        }
        if let Some(level) = self.trail.get_mut(self.depth - 1) {
            *level = name;
        }
        let steps: Vec<_> =
            self.trail.iter().take(self.depth).filter(|key| !key.is_empty()).map(String::as_str).collect();
        let key = steps.join(".");
        self.see(|sign| sign == key);
    }

    fn xml_name(&mut self, byte: u8) -> State {
        match (self.token.as_slice(), byte) {
            ([], b'?') => State::XmlUntil(b"?>"),
            (b"!-", b'-') => {
                self.token.clear();
                State::XmlUntil(b"-->")
            }
            // A declaration. What it holds is passed over as text and further markup.
            ([b'!', ..], b' ' | b'\t' | b'\r' | b'\n' | b'>') => State::XmlText,
            (name, b' ' | b'\t' | b'\r' | b'\n' | b'>' | b'/') => {
                let local = name.rsplit(|byte| *byte == b':').next().unwrap_or_default();
                self.root_element = Some(String::from_utf8_lossy(local).into_owned());
                State::Done
            }
            _ => self.keep(byte, State::XmlName),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn byte_by_byte(text: &str) -> Sniffer {
        let mut sniffer =
            Sniffer::watching(&["bomFormat", "skill", "runs", "runs.results", "runs.tool.driver", "version=2.1.0"]);
        text.as_bytes().chunks(1).for_each(|byte| sniffer.feed(byte));
        sniffer
    }

    #[test]
    fn sees_keys_only_at_their_level() {
        let sniffer = byte_by_byte(
            r#" {"x":{"bomFormat":"}\"skill\":"},"r\u0075ns":[{"a":{"results":1},"tool":{"driver":1}}],"version":"2.1.0"} {"skill":1}"#,
        );
        assert_eq!(sniffer.seen, ["runs", "runs.tool.driver", "version=2.1.0"]);
    }

    #[test]
    fn sees_the_root_element_behind_a_prolog() {
        let text = "\u{feff}<?xml version='1.0'?><!--> <a> --><!DOCTYPE t [<!ELEMENT x ANY>]>\n<j:testsuite\n>";
        assert_eq!(byte_by_byte(text).root_element(), Some("testsuite"));
        assert_eq!(byte_by_byte("see <testsuite>").root_element(), None);
    }
}
