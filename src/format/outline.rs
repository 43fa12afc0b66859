//! What a file looks like from afar: its XML root, or its first few levels of JSON keys.
//! It is fed a stream and takes constant memory, so no padding can hide what a file is.

use crate::base::text::{UTF8_BOM, from};

/// Deep enough for `runs[].results[].ruleId`.
const DEEPEST: usize = 5;
const LONGEST_NAME: usize = 256;

/// The keys that tell formats apart. Others are not kept. `KEY=TEXT` is a top-level string that holds the text.
const TELLING: &[&str] = &[
    "bundleVersion",
    "contractVersion",
    "skill",
    "validator",
    "runs",
    "runs.tool.driver",
    "runs.results.ruleId",
    "version=2.1.0",
    "$schema=sarif-2",
    "$schema=sarif-schema-2",
    "bomFormat",
    "$schema=cyclonedx.org/schema/bom",
    "spdxVersion",
    "@context=spdx.org/rdf/3",
    "_type=in-toto.io/Statement",
    "payloadType=in-toto",
    "dsseEnvelope",
    "runId",
    "metaSha256",
    "bundleSha",
    "artifacts",
    "canonical_hash",
    "invariant_firings",
    "target",
    "completeness",
    "activeGaps",
    "groups",
];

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
pub struct Outline {
    state: State,
    /// The string or name being read, or the last bytes of skipped markup.
    token: Vec<u8>,
    depth: usize,
    /// The current key at each level; empty for an array.
    trail: [String; DEEPEST],
    keys: Vec<&'static str>,
    root_element: Option<String>,
    is_json: bool,
    after_colon: bool,
}

impl Outline {
    /// Whether the file has this key, written with dots and without array indices.
    pub fn has(&self, key: &str) -> bool {
        debug_assert!(TELLING.contains(&key), "{key} is not kept");
        self.keys.contains(&key)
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

    fn string_ends(&mut self) -> State {
        if let (1, true, Some(key)) = (self.depth, self.after_colon, self.trail.first()) {
            let value = self.decoded_token();
            let shown =
                |telling: &str| telling.split_once('=').is_some_and(|(name, text)| name == key && value.contains(text));
            let new: Vec<_> = TELLING.iter().filter(|telling| shown(telling) && !self.keys.contains(telling)).collect();
            self.keys.extend(new);
        }
        State::Json
    }

    fn decoded_token(&self) -> String {
        serde_json::from_slice(&[b"\"", self.token.as_slice(), b"\""].concat()).unwrap_or_else(|_| "?".into())
    }

    fn key(&mut self) {
        self.after_colon = true;
        let wanted_below = |top: &String| top == "runs";
        if self.depth > 1 && !self.trail.first().is_some_and(wanted_below) {
            return;
        }
        let name = self.decoded_token();
        if let Some(level) = self.trail.get_mut(self.depth - 1) {
            *level = name;
        }
        let steps: Vec<_> =
            self.trail.iter().take(self.depth).filter(|key| !key.is_empty()).map(String::as_str).collect();
        let key = steps.join(".");
        let new = TELLING.iter().find(|telling| **telling == key && !self.keys.contains(telling));
        self.keys.extend(new.copied());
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

    fn byte_by_byte(text: &str) -> Outline {
        let mut outline = Outline::default();
        text.as_bytes().chunks(1).for_each(|byte| outline.feed(byte));
        outline
    }

    #[test]
    fn sees_keys_only_at_their_level() {
        let outline = byte_by_byte(
            r#" {"x":{"bomFormat":"}\"skill\":"},"r\u0075ns":[{"a":{"results":1},"tool":{"driver":1}}],"version":"2.1.0"} {"skill":1}"#,
        );
        assert_eq!(outline.keys, ["runs", "runs.tool.driver", "version=2.1.0"]);
    }

    #[test]
    fn sees_the_root_element_behind_a_prolog() {
        let text = "\u{feff}<?xml version='1.0'?><!--> <a> --><!DOCTYPE t [<!ELEMENT x ANY>]>\n<j:testsuite\n>";
        assert_eq!(byte_by_byte(text).root_element(), Some("testsuite"));
        assert_eq!(byte_by_byte("see <testsuite>").root_element(), None);
    }
}
