//! Recognises a file without parsing it, by its XML root or its first few levels of JSON keys.
//! The sniffer is fed a stream and takes constant memory, so no padding can hide what a file is.

use crate::json::Node;
use crate::util::text::{UTF8_BOM, from};

/// This is deep enough for `runs[].results[].ruleId`.
const MAX_DEPTH: usize = 5;
const MAX_TOKEN_BYTES: usize = 256;
pub const EMPTY_LIST: &str = "[]";
const CONTEXT: &str = "@context";

/// Groups of markers. A file matches if it has all the markers of any one group.
///
/// A marker is a path of JSON keys, with dots and without array indices; or `KEY=TEXT`, for a top-level string that
/// contains the text. JSON-LD lets `@context` be a list of such strings. With a `!` before it, a marker must be absent.
///
/// `[].KEY` is a key of the first item of a list, and `[]` alone is an empty list. `*.KEY` is a key of an object's first member,
/// whatever that is called.
pub type Markers = &'static [&'static [&'static str]];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Start,
    /// After the `[` that a file begins with.
    ListStart,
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
    /// Only these markers are kept.
    watched: &'static [&'static str],
    seen: Vec<&'static str>,
    state: State,
    /// The string or name being read, or the last bytes of skipped markup.
    token: Vec<u8>,
    depth: usize,
    /// The current key at each level; empty for an array.
    key_path: [String; MAX_DEPTH],
    /// Whether a marker lies beneath the current top-level key.
    watches_below: bool,
    root_element: Option<String>,
    is_json: bool,
    is_list: bool,
    top_level_keys: usize,
    after_colon: bool,
    /// Whether the latest list or object under a top-level key is the list of `@context`.
    is_in_contexts: bool,
}

impl Sniffer {
    pub fn watching(watched: &'static [&'static str]) -> Self {
        Self { watched, ..Self::default() }
    }

    /// What a stream of the same document would show. `watched` must be sorted.
    pub fn of_document(watched: &'static [&'static str], root: Node<'_>) -> Self {
        let is_shown = |marker: &&str| match marker.split_once('=') {
            Some((key, text)) => {
                let listed = root.get(key).items().filter(|_| key == CONTEXT);
                listed.chain([root.get(key)]).filter_map(Node::str).any(|value| value.contains(text))
            }
            None => has_keys(root, marker),
        };
        // This runs for every JSON entry, so only the markers that begin with one of its keys are tried.
        let mut seen = Vec::new();
        for (key, _) in root.members() {
            let first = watched.partition_point(|marker| marker.bytes().lt(key.bytes()));
            let beginning_so = watched.iter().copied().skip(first).take_while(|marker| marker.starts_with(key));
            let is_of_key = |marker: &&str| matches!(marker.as_bytes().get(key.len()), None | Some(b'.' | b'='));
            seen.extend(beginning_so.filter(is_of_key).filter(is_shown));
        }
        let first_member = root.members().next().map(|(_, value)| value);
        for (prefix, first) in [("*.", first_member), ("[].", root.items().next())] {
            let start = watched.partition_point(|marker| *marker < prefix);
            let markers = watched.iter().skip(start).map_while(|marker| Some((*marker, marker.strip_prefix(prefix)?)));
            seen.extend(
                markers
                    .filter(|(_, keys)| first.is_some_and(|first| first.is_object() && has_keys(first, keys)))
                    .map(|(marker, _)| marker),
            );
        }
        if root.is_array() && root.items().len() == 0 {
            seen.push(EMPTY_LIST);
        }
        Self { watched, seen, state: State::Done, is_json: root.is_object(), ..Self::default() }
    }

    pub fn has(&self, marker: &str) -> bool {
        if let Some(absent) = marker.strip_prefix('!') {
            return !self.has(absent);
        }
        debug_assert!(self.watched.contains(&marker), "{marker} is not watched");
        self.seen.contains(&marker)
    }

    pub fn has_all(&self, markers: &[&str]) -> bool {
        markers.iter().all(|marker| self.has(marker))
    }

    pub fn shows(&self, markers: Markers) -> bool {
        markers.iter().any(|group| self.has_all(group))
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

    /// Gives back the bytes that it no longer needed.
    pub fn feed<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        while self.state != State::Done {
            if self.state == State::JsonString {
                let plain = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
                let room = if self.depth <= MAX_DEPTH { MAX_TOKEN_BYTES.saturating_sub(self.token.len()) } else { 0 };
                self.token.extend(bytes.iter().take(plain.min(room)));
                bytes = from(bytes, plain);
            }
            let Some((byte, rest)) = bytes.split_first() else { break };
            self.state = self.step(*byte);
            bytes = rest;
        }
        bytes
    }

    fn step(&mut self, byte: u8) -> State {
        match (self.state, byte) {
            (State::Start, _) if byte.is_ascii_whitespace() || UTF8_BOM.contains(&byte) => State::Start,
            (State::Start, b'{') => {
                self.is_json = true;
                self.json(byte)
            }
            (State::Start, b'[') => State::ListStart,
            (State::ListStart, _) => self.list_start(byte),
            (State::Start | State::XmlText, b'<') => {
                self.token.clear();
                State::XmlName
            }
            (State::Start | State::Done, _) => State::Done,
            (State::Json, _) => self.json(byte),
            (State::JsonString, b'"') => self.string_ends(),
            (State::JsonString, _) => self.push_to_token(byte, State::JsonEscape),
            (State::JsonEscape, _) => self.push_to_token(byte, State::JsonString),
            (State::XmlText, _) => State::XmlText,
            (State::XmlName, _) => self.xml_name(byte),
            (State::XmlUntil(end), _) => {
                self.token.drain(..self.token.len().saturating_sub(2));
                self.token.push(byte);
                if self.token.ends_with(end) { State::XmlText } else { self.state }
            }
        }
    }

    fn push_to_token(&mut self, byte: u8, next: State) -> State {
        if self.token.len() < MAX_TOKEN_BYTES {
            self.token.push(byte);
        }
        next
    }

    /// The first item is read as if it were the file, since a list has the same keys in all its items.
    fn list_start(&mut self, byte: u8) -> State {
        match byte {
            b'{' => {
                self.is_list = true;
                self.json(byte)
            }
            b']' => {
                self.record_markers(|marker| marker == EMPTY_LIST);
                State::Done
            }
            _ if byte.is_ascii_whitespace() => State::ListStart,
            _ => State::Done,
        }
    }

    fn json(&mut self, byte: u8) -> State {
        match byte {
            b'"' => {
                self.token.clear();
                return State::JsonString;
            }
            b'{' | b'[' => {
                if self.depth == 1 {
                    self.is_in_contexts = byte == b'[' && self.key_path.first().is_some_and(|key| key == CONTEXT);
                }
                for key in self.key_path.iter_mut().skip(self.depth) {
                    key.clear();
                }
                self.depth += 1;
            }
            b'}' | b']' if self.depth <= 1 => return State::Done,
            b'}' | b']' => self.depth -= 1,
            b':' if self.depth <= MAX_DEPTH => self.key(),
            b',' => self.after_colon = false,
            _ => {}
        }
        State::Json
    }

    fn record_markers(&mut self, matches: impl Fn(&str) -> bool) {
        for marker in self.watched {
            if matches(marker) && !self.seen.contains(marker) {
                self.seen.push(marker);
            }
        }
    }

    fn string_ends(&mut self) -> State {
        if ((self.depth == 1 && self.after_colon) || (self.depth == 2 && self.is_in_contexts)) && !self.is_list {
            let (key, value) = (self.key_path.first().cloned().unwrap_or_default(), self.decoded_token());
            self.record_markers(|marker| {
                marker.split_once('=').is_some_and(|(name, text)| name == key && value.contains(text))
            });
        }
        State::Json
    }

    fn decoded_token(&self) -> String {
        serde_json::from_slice(&[b"\"", self.token.as_slice(), b"\""].concat()).unwrap_or_else(|_| "?".into())
    }

    fn key(&mut self) {
        self.after_colon = true;
        let is_in_first_member = self.depth == 2 && self.top_level_keys == 1 && !self.is_list;
        if self.depth > 1 && !self.watches_below && !self.is_list && !is_in_first_member {
            return;
        }
        let name = self.decoded_token();
        if is_in_first_member {
            self.record_markers(|marker| marker.strip_prefix("*.") == Some(&name));
        }
        if self.depth == 1 {
            self.top_level_keys = self.top_level_keys.saturating_add(1);
            self.watches_below =
                self.watched.iter().any(|marker| marker.split_once('.').is_some_and(|(top, _)| top == name));
        }
        if let Some(level) = self.key_path.get_mut(self.depth - 1) {
            *level = name;
        }
        let steps: Vec<_> =
            self.key_path.iter().take(self.depth).filter(|key| !key.is_empty()).map(String::as_str).collect();
        let key = if self.is_list { format!("[].{}", steps.join(".")) } else { steps.join(".") };
        self.record_markers(|marker| marker == key);
    }

    fn xml_name(&mut self, byte: u8) -> State {
        match (self.token.as_slice(), byte) {
            ([], b'?') => State::XmlUntil(b"?>"),
            (b"!-", b'-') => {
                self.token.clear();
                State::XmlUntil(b"-->")
            }
            // This is a declaration, such as DOCTYPE. What it holds is skipped as text and further markup.
            ([b'!', ..], b' ' | b'\t' | b'\r' | b'\n' | b'>') => State::XmlText,
            (name, b' ' | b'\t' | b'\r' | b'\n' | b'>' | b'/') => {
                let local = name.rsplit(|byte| *byte == b':').next().unwrap_or_default();
                self.root_element = Some(String::from_utf8_lossy(local).into_owned());
                State::Done
            }
            _ => self.push_to_token(byte, State::XmlName),
        }
    }
}

fn has_keys(node: Node<'_>, keys: &str) -> bool {
    if node.is_array() {
        return node.items().any(|item| has_keys(item, keys));
    }
    match keys.split_once('.') {
        Some((first, rest)) => has_keys(node.get(first), rest),
        None => node.get(keys).exists(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn byte_by_byte(text: &str) -> Sniffer {
        let mut sniffer =
            Sniffer::watching(&["bomFormat", "skill", "runs", "runs.results", "runs.tool.driver", "version=2.1.0"]);
        for byte in text.as_bytes().chunks(1) {
            sniffer.feed(byte);
        }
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
