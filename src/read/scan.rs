//! The secret scan of one file. A finding has the rule and the place, and never the value.
//!
//! The raw bytes are always scanned as they go by. Escapes can hide a secret from that scan, so the decoded text of
//! a file that is parsed is scanned too. Once all of a file has been decoded, that scan is the more exact one, and
//! the raw scan only counts in [`ScanMode::EveryByte`].

use std::collections::HashSet;

use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding, Place};
use crate::secrets::{self, Class, LineHit, Rule, Scanner};
use crate::util::decoder::{Chunk, Decoder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanMode {
    Off,
    /// Text files are scanned, and binary files are only counted.
    Text,
    /// Binary files are searched for tokens and keys too.
    EveryByte,
}

/// Gives the codes under which a secret is reported. In a JSON document it is also told where the secret stands.
pub type SecretCodes = fn(&Rule, Option<Node<'_>>) -> &'static [Code];

/// Real logs are full of home paths and host names, so in most files those only warn.
pub fn locations_warn(rule: &Rule, _: Option<Node<'_>>) -> &'static [Code] {
    match rule.class {
        Class::Credential => &[Code::SecretLikeContent],
        Class::Location => &[Code::PrivateLocation],
    }
}

/// In the documents that bundle versions up to 1.2.0 define, a location is as much an error as a credential.
pub fn always_an_error(_: &Rule, _: Option<Node<'_>>) -> &'static [Code] {
    &[Code::SecretLikeContent]
}

pub struct Scan<'a> {
    path: &'a str,
    mode: ScanMode,
    decoder: Decoder,
    text: Scanner,
    binary: Option<Scanner>,
    /// A file that is parsed is scanned as text, even if it begins like a binary file.
    pub(super) is_parsed: bool,
    pub(super) is_wholly_decoded: bool,
    is_binary: bool,
    decoded: Vec<Hit>,
    /// From text that could only be guessed at, since it did not parse.
    guessed: Vec<Hit>,
}

struct Hit {
    rule: &'static Rule,
    finding: Finding,
}

#[derive(Default)]
pub struct ScanResult {
    pub findings: Vec<Finding>,
    /// What only the raw scan of a parsed or binary file found. Stored replay hashes were taken without that
    /// scan, so these findings must stay out of the hash.
    pub raw_findings: Vec<Finding>,
    pub is_binary: bool,
}

impl<'a> Scan<'a> {
    pub(super) fn new(path: &'a str, mode: ScanMode) -> Self {
        Self {
            path,
            mode,
            decoder: Decoder::default(),
            text: Scanner::default(),
            binary: None,
            is_parsed: false,
            is_wholly_decoded: false,
            is_binary: false,
            decoded: Vec::new(),
            guessed: Vec::new(),
        }
    }

    /// Scans the next chunk of the file, and shows its text to `look`.
    pub(super) fn feed(&mut self, chunk: &[u8], look: &mut impl FnMut(&[u8])) {
        let (text, is_plain) = match self.decoder.decode(chunk) {
            Chunk::Plain(text) => (Some(text), true),
            Chunk::Decoded(text) => (Some(text), false),
            Chunk::Binary if self.is_parsed => (Some(chunk), true),
            Chunk::Binary => (None, false),
        };
        self.is_binary = text.is_none();
        if let Some(text) = text {
            look(text);
            if self.mode != ScanMode::Off {
                self.text.feed(text);
            }
        }
        // A file may begin like UTF-16 and go on in ASCII, which decoding would turn into something else.
        if self.mode == ScanMode::EveryByte && !is_plain {
            self.binary.get_or_insert_with(Scanner::for_binary).feed(chunk);
        }
    }

    /// Scans the keys and strings of a document. `relocate` turns a place in the document into one in the file.
    pub(super) fn decoded_json(&mut self, document: &Document, codes: SecretCodes, relocate: impl Fn(Place) -> Place) {
        if self.mode != ScanMode::Off {
            for Hit { rule, mut finding } in hits_in_json(document, codes) {
                finding.place = relocate(finding.place);
                self.decoded.push(Hit { rule, finding });
            }
        }
    }

    /// Scans the file's text with its escapes resolved.
    pub(super) fn decoded_text(&mut self, text: &str) {
        if self.mode != ScanMode::Off {
            self.decoded.extend(hits_in_text(self.path, Scanner::of(text.as_bytes())));
        }
    }

    /// Parses and scans JSON that stands encoded at `place` in the file, such as the payload of an envelope.
    pub fn embedded_json(&mut self, bytes: &[u8], place: &Place, invalid: Code) -> Result<Document, Box<Finding>> {
        let parsed = Document::parse(self.path, bytes.to_vec(), Quoting::Never, invalid);
        match &parsed {
            Ok(document) => self.decoded_json(document, locations_warn, |_| place.clone()),
            Err(_) => self.unparsed(bytes, Some(place)),
        }
        parsed
    }

    /// Scans text that was decoded from the file but could not be parsed. Without a place, it has the file's lines.
    pub fn unparsed(&mut self, text: &[u8], place: Option<&Place>) {
        if self.mode == ScanMode::Off {
            return;
        }
        for Hit { rule, finding } in hits_in_text(self.path, Scanner::of(text)) {
            let place = place.unwrap_or(&finding.place).clone();
            self.guessed.push(Hit { rule, finding: finding.at(place) });
        }
    }

    pub(super) fn finish(self) -> ScanResult {
        let streamed = hits_in_text(self.path, self.text);
        let (first, mut raw) = if self.is_parsed { (self.decoded, streamed) } else { (streamed, Vec::new()) };
        if self.is_wholly_decoded {
            raw.retain(|hit| self.mode == ScanMode::EveryByte && hit.rule.class == Class::Credential);
        }
        raw.extend(self.guessed);
        if let Some(scanner) = self.binary {
            raw.extend(hits_in_text(self.path, scanner));
        }

        let mut result = ScanResult { is_binary: self.is_binary, ..ScanResult::default() };
        let mut reported = HashSet::new();
        for hit in first {
            if reported.insert(hit.identity()) || hit.finding.is_error() {
                result.findings.push(hit.finding);
            }
        }
        for hit in raw {
            if reported.insert(hit.identity()) {
                result.raw_findings.push(hit.finding);
            }
        }
        result
    }
}

impl Hit {
    /// Two scans report an error once for each line, and a warning once for the whole file.
    fn identity(&self) -> (&'static str, Option<usize>) {
        (self.rule.name, self.finding.place.line.filter(|_| self.finding.is_error()))
    }
}

/// The secrets in a document that a command has made itself, or is about to print.
pub fn secrets_in_json(document: &Document, codes: SecretCodes) -> Vec<Finding> {
    hits_in_json(document, codes).into_iter().map(|hit| hit.finding).collect()
}

fn hits_in_json(document: &Document, codes: SecretCodes) -> Vec<Hit> {
    if !document.texts().into_iter().any(secrets::may_hold_secret) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (node, text) in document.strings() {
        found.extend(secrets::rules_in(text).into_iter().map(|rule| (node, rule)));
    }
    found.sort_by_key(|(node, _)| node.offset());
    let (mut hits, mut warned) = (Vec::new(), HashSet::new());
    for (node, rule) in found {
        for code in codes(rule, Some(node)) {
            if *code != Code::PrivateLocation || warned.insert(rule.name) {
                hits.push(Hit { rule, finding: node.finding(*code, message(rule)) });
            }
        }
    }
    hits
}

fn hits_in_text(path: &str, scanner: Scanner) -> Vec<Hit> {
    let mut hits = Vec::new();
    for LineHit { rule, line, more } in scanner.finish() {
        let more = if more > 0 { format!(", and {more} more further on") } else { String::new() };
        for code in locations_warn(rule, None) {
            hits.push(Hit { rule, finding: Finding::new(*code, message(rule) + &more).at(Place::line(path, line)) });
        }
    }
    hits
}

fn message(rule: &Rule) -> String {
    match rule.class {
        Class::Credential => format!("expected no credential, found one (rule {})", rule.name),
        Class::Location => format!("expected no private location, found one (rule {})", rule.name),
    }
}
