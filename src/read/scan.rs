//! The secret scan of one file. A finding has the rule and the place, and never the value.
//!
//! The raw bytes are always scanned as they go by. Escapes can hide a secret from that scan, so the decoded text of
//! a file that is parsed is scanned too. Once all of a file has been decoded, that scan is the more exact one, and
//! the raw scan only counts in [`ScanMode::Export`].

use std::collections::{BTreeMap, HashMap, HashSet};

use super::inside::{Inside, MemberHit};
use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding, Place, Secret, Severity, mask_value, quote};
use crate::secrets::{self, Class, Confidence, LineHit, Rule, Scanner};
use crate::source::archive::contents;
use crate::util::decoder::{Chunk, Decoder, is_terminal_log};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanMode {
    Off,
    /// Text, binary files and what archives hold are scanned.
    On,
    /// The scan of evidence that is handed on. The raw bytes of a parsed file count as well as its decoded text.
    Export,
}

/// Gives the codes under which a secret is reported. In a JSON document it is also told where the secret stands.
pub type SecretCodes = fn(&Rule, Option<Node<'_>>) -> &'static [Code];

/// Real logs are full of home paths and host names, so in most files those only warn.
pub fn locations_warn(rule: &Rule, _: Option<Node<'_>>) -> &'static [Code] {
    if rule.is_credential() { &[Code::SecretLikeContent] } else { &[Code::PrivateLocation] }
}

/// In a document that is written to be passed on, a location is as much an error as a credential.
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
    has_begun: bool,
    is_packed: bool,
    pub(super) inside: Option<Inside>,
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
    pub is_binary: bool,
    /// Why a part of an archive was not scanned.
    pub unscanned: Option<String>,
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
            has_begun: false,
            is_packed: false,
            inside: None,
            decoded: Vec::new(),
            guessed: Vec::new(),
        }
    }

    /// Whether this is the first chunk of a file that is to be opened as an archive.
    pub(super) fn opens(&mut self, chunk: &[u8]) -> bool {
        let opens = !self.has_begun && self.mode != ScanMode::Off && contents::is_packed(chunk);
        self.is_packed |= opens;
        opens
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
        if self.mode != ScanMode::Off && (!is_plain || self.is_packed) {
            let is_log = || self.is_binary && !self.is_packed && is_terminal_log(chunk);
            self.binary
                .get_or_insert_with(|| if is_log() { Scanner::default() } else { Scanner::for_binary() })
                .feed(chunk);
        }
        self.has_begun = true;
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
        let mut streamed = hits_in_text(self.path, self.text);
        let Inside { hits: in_members, skipped, is_complete, has_unread_text } = self.inside.unwrap_or_default();
        // A tar may look like text. Its members have then been judged as those of any archive are.
        if is_complete && !has_unread_text {
            streamed.clear();
        }
        let (first, mut raw) = if self.is_parsed { (self.decoded, streamed) } else { (streamed, Vec::new()) };
        if self.is_wholly_decoded {
            // In JSON a name and its value are two strings, which only the raw scan sees together.
            raw.retain(|hit| {
                hit.rule.is_for_named_values() || (self.mode == ScanMode::Export && hit.rule.is_credential())
            });
        }
        raw.extend(self.guessed);
        if let Some(scanner) = self.binary {
            let is_binary = scanner.is_for_binary();
            for Hit { rule, mut finding } in hits_in_text(self.path, scanner) {
                let is_bare_key = rule.class == Class::Key && self.mode == ScanMode::Export && !self.is_packed;
                if is_binary && rule.class != Class::Token && !is_bare_key {
                    finding.severity = Severity::Warning;
                }
                if has_unread_text || !in_members.iter().any(|found| std::ptr::eq(found.hit.rule, rule)) {
                    raw.push(Hit { rule, finding });
                }
            }
        }

        let mut result = ScanResult { is_binary: self.is_binary, unscanned: skipped, ..ScanResult::default() };
        let mut reported = HashSet::new();
        for hit in first {
            if reported.insert(hit.identity()) || hit.finding.is_error() {
                result.findings.push(hit.finding);
            }
        }
        for hit in raw {
            if reported.insert(hit.identity()) {
                result.findings.push(hit.finding);
            }
        }
        result.findings.extend(in_members.into_iter().map(|found| finding_in_member(self.path, found)));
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
    let (mut sorts, mut number) = (HashMap::<_, FirstHits<'_>>::new(), 0);
    for (node, text) in document.suspect_strings() {
        for hit in secrets::hits_in(text) {
            // The key of a withheld document is not behind its header, but in other strings.
            let is_split_key = document.is_withheld() && hit.rule.class == Class::Key;
            if hit.confidence == Confidence::Harmless && !is_split_key {
                continue;
            }
            let rule = hit.rule;
            for code in codes(rule, Some(node)) {
                let none_yet = || FirstHits { rule, code: *code, amount: 0, first: BTreeMap::new() };
                sorts.entry((rule.name, code.name())).or_insert_with(none_yet).add(node, number);
                number += 1;
            }
        }
    }
    let in_order: BTreeMap<_, _> = sorts.into_values().flat_map(FirstHits::into_hits).collect();
    in_order.into_values().collect()
}

/// A document's strings come in no order, and may be millions. This keeps the first few hits of one sort.
struct FirstHits<'a> {
    rule: &'static Rule,
    code: Code,
    amount: usize,
    /// By their offsets, and then by the order in which they were found.
    first: BTreeMap<(usize, usize), Node<'a>>,
}

impl<'a> FirstHits<'a> {
    fn add(&mut self, node: Node<'a>, number: usize) {
        self.amount += 1;
        self.first.insert((node.offset(), number), node);
        if self.first.len() > if self.code == Code::PrivateLocation { 1 } else { secrets::MOST_LOCATED } {
            self.first.pop_last();
        }
    }

    fn into_hits(self) -> Vec<((usize, usize), Hit)> {
        let Self { rule, code, amount, first } = self;
        let hit = |node: Node<'_>| Hit { rule, finding: finding(code, rule).at(node.place()) };
        let mut hits: Vec<_> = first.into_iter().map(|(order, node)| (order, hit(node))).collect();
        if let Some((_, last)) = hits.last_mut().filter(|(_, last)| last.finding.is_error()) {
            last.finding.message += &more(amount.saturating_sub(secrets::MOST_LOCATED));
        }
        hits
    }
}

fn hits_in_text(path: &str, scanner: Scanner) -> Vec<Hit> {
    let mut hits = Vec::new();
    for LineHit { rule, line, more: later, .. } in scanner.finish() {
        for code in locations_warn(rule, None) {
            let mut finding = finding(*code, rule).at(Place::line(path, line));
            finding.message += &more(later);
            hits.push(Hit { rule, finding });
        }
    }
    hits
}

/// Source packages hold test keys and examples, so only a token that looks real is an error there.
fn finding_in_member(path: &str, MemberHit { member, is_text, hit }: MemberHit) -> Finding {
    let mut finding = finding(Code::SecretLikeContent, hit.rule).in_file(path);
    if is_text {
        finding.message += &format!(" on line {}", hit.line);
    }
    let place = if member.is_empty() { "what it holds".into() } else { quote(&member) };
    finding.message += &format!(" {} {place}{}", if is_text { "of" } else { "in" }, more(hit.more));
    if let Some(secret) = finding.secret.as_mut().filter(|_| !member.is_empty() && !member.contains("../")) {
        // Behind a slash, a name and its value no longer look like a secret, so the member is judged by itself.
        if mask_value(&member) == member.as_str() {
            let whole_path = quote(&format!("{path}/{member}"));
            finding.help = Some(format!("{} That path is {whole_path}.", Code::SecretLikeContent.fix()).into());
        }
        secret.member = Some(member);
    }
    finding.severity(if hit.confidence == Confidence::Certain { Severity::Error } else { Severity::Warning })
}

fn finding(code: Code, rule: &Rule) -> Finding {
    let what = if rule.is_credential() { "credential" } else { "private location" };
    let secret = Some(Box::new(Secret { rule: rule.name, member: None }));
    Finding { secret, ..Finding::new(code, format!("expected no {what}, found one (rule {})", rule.name)) }
}

fn more(amount: usize) -> String {
    if amount > 0 { format!(", and {amount} more further on") } else { String::new() }
}
