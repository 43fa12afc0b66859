//! The secret scan of one file. A finding has the rule and the place, and never the value.
//!
//! The raw bytes are always scanned as they go by. Escapes can hide a secret from that scan, so the decoded text of
//! a file that is parsed is scanned too. Once all of a file has been decoded, that scan is the more exact one, and
//! the raw scan only counts in [`ScanMode::Export`].

use std::collections::{BTreeMap, HashMap, HashSet};

use super::inside::{Inside, MemberHit, Unscanned};
use super::streamed::Streamed;
use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding, MASK, Place, Secret, Severity, mask_value, quote};
use crate::secrets::{self, Class, Confidence, LineHit, Rule, Scanner};
use crate::source::archive::contents;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanMode {
    Off,
    /// Text, binary files and what archives hold are scanned.
    On,
    /// The scan of evidence that is handed on. A credential is an error wherever it lies, and so is a part that a limit
    /// left unscanned. The raw bytes of a parsed file count as well as its decoded text.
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
    pub(super) streamed: Streamed,
    pub(super) is_wholly_decoded: bool,
    has_begun: bool,
    /// The bytes of a file that is opened as an archive are left to the scan inside it.
    pub(super) is_packed: bool,
    pub(super) inside: Inside,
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
            streamed: Streamed::default(),
            is_wholly_decoded: false,
            has_begun: false,
            is_packed: false,
            inside: Inside::default(),
            decoded: Vec::new(),
            guessed: Vec::new(),
        }
    }

    /// Where in this chunk an archive begins that is to be opened: the file itself, or a zip within it.
    pub(super) fn opens(&mut self, chunk: &[u8]) -> Option<usize> {
        self.is_packed |= !self.has_begun && contents::is_packed(chunk);
        if self.mode == ScanMode::Off {
            return None;
        }
        if self.is_packed { Some(0) } else { contents::find_zip(chunk) }
    }

    /// Scans the next chunk of the file, and shows its text to `look`.
    pub(super) fn feed(&mut self, chunk: &[u8], look: &mut impl FnMut(&[u8])) {
        if let Some(text) = self.streamed.feed(chunk, self.mode != ScanMode::Off && !self.is_packed) {
            look(text);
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
        let Streamed { text, raw: undecoded, is_parsed, is_binary, .. } = self.streamed;
        let streamed = hits_in_text(self.path, text);
        let (first, mut raw) = if is_parsed { (self.decoded, streamed) } else { (streamed, Vec::new()) };
        if self.is_wholly_decoded {
            // In JSON a name and its value are two strings, which only the raw scan sees together.
            raw.retain(|hit| {
                hit.rule.is_for_named_values() || (self.mode == ScanMode::Export && hit.rule.is_credential())
            });
        }
        raw.extend(self.guessed);
        if let Some(scanner) = undecoded {
            let only_tokens_fail = scanner.is_for_binary() && self.mode != ScanMode::Export;
            for Hit { rule, mut finding } in hits_in_text(self.path, scanner) {
                if only_tokens_fail && rule.class != Class::Token {
                    finding.severity = Severity::Warning;
                }
                raw.push(Hit { rule, finding });
            }
        }

        let Inside { hits: in_members, past_limits, unreadable } = self.inside;
        let unscanned = past_limits.first().or(unreadable.as_ref()).map(reason);
        let mut result = ScanResult { findings: Vec::new(), is_binary, unscanned };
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
        result.findings.extend(in_members.into_iter().map(|found| finding_in_member(self.path, found, self.mode)));
        if self.mode == ScanMode::Export {
            result.findings.extend(past_limits.into_iter().map(|part| unscanned_finding(self.path, part)));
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

fn finding_in_member(path: &str, found: MemberHit, mode: ScanMode) -> Finding {
    let MemberHit { member, is_text, is_in_archive, hit } = found;
    let code = if hit.rule.is_credential() { Code::SecretLikeContent } else { Code::PrivateLocation };
    let mut finding = finding(code, hit.rule).in_file(path);
    if is_text {
        finding.message += &format!(" on line {}", hit.line);
    }
    let place = if member.is_empty() { "what it holds".into() } else { shown(&member) };
    finding.message += &format!(" {} {place}{}", if is_text { "of" } else { "in" }, more(hit.more));
    // Source packages and programs hold test keys and examples, so only a token that looks real is an error there.
    if (is_in_archive || !is_text) && hit.confidence != Confidence::Certain && mode != ScanMode::Export {
        finding.severity = Severity::Warning;
    }
    with_member(finding, path, member, Code::SecretLikeContent.fix())
}

fn unscanned_finding(path: &str, part: Unscanned) -> Finding {
    const FIX: &str = "Hand on what it holds unpacked. If it is known to hold no secret, give --policy a [[waiver]] with its rule and its path.";
    let rule = secrets::UNSCANNED.name;
    let message = format!("expected to scan all that is handed on, but {} (rule {rule})", reason(&part));
    let secret = Some(Box::new(Secret { rule, member: None }));
    let finding = Finding { secret, ..Finding::new(Code::SecretLikeContent, message).in_file(path).help(FIX) };
    with_member(finding, path, part.member, FIX)
}

fn reason(Unscanned { member, why }: &Unscanned) -> String {
    if member.is_empty() { why.to_string() } else { format!("at {}, {why}", shown(member)) }
}

/// Behind a slash, a name and its value no longer look like a secret, so each part of a path is judged by itself too.
fn masked_part(member: &str) -> Option<&str> {
    member.split('/').chain([member]).find(|part| mask_value(part) == MASK)
}

fn shown(member: &str) -> String {
    quote(masked_part(member).unwrap_or(member))
}

/// Lets a waiver name the member that a finding is about.
fn with_member(mut finding: Finding, path: &str, member: String, fix: &str) -> Finding {
    if let Some(secret) = finding.secret.as_mut().filter(|_| !member.is_empty() && !member.contains("../")) {
        if masked_part(&member).is_none() {
            finding.help = Some(format!("{fix} That path is {}.", quote(&format!("{path}/{member}"))).into());
        }
        secret.member = Some(member);
    }
    finding
}

fn finding(code: Code, rule: &Rule) -> Finding {
    let what = if rule.is_credential() { "credential" } else { "private location" };
    let secret = Some(Box::new(Secret { rule: rule.name, member: None }));
    Finding { secret, ..Finding::new(code, format!("expected no {what}, found one (rule {})", rule.name)) }
}

fn more(amount: usize) -> String {
    if amount > 0 { format!(", and {amount} more further on") } else { String::new() }
}
