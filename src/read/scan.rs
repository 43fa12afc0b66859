//! Secrets in evidence. A finding has the rule and the place, never the value.

use super::content::Content;
use crate::json::{Document, Node};
use crate::model::{Code, Finding, Outcome, Place};
use crate::secrets::{self, Class, LineHit, Rule, Scanner};
use crate::util::decoder::Decoder;
use crate::util::text::count;

pub fn message(rule: &Rule) -> String {
    match rule.class {
        Class::Credential => format!("expected no credential, found one (rule {})", rule.name),
        Class::Location => format!("expected no private location, found one (rule {})", rule.name),
    }
}

/// Each decoded key and string that holds a secret, once for each rule, in the file's order.
pub fn strings_with_secrets(document: &Document) -> Vec<(Node<'_>, &'static Rule)> {
    if !document.texts().into_iter().any(secrets::may_hold_secret) {
        return Vec::new();
    }
    let broken =
        document.strings().flat_map(|(node, text)| secrets::rules_in(text).into_iter().map(move |rule| (node, rule)));
    let mut found: Vec<_> = broken.collect();
    found.sort_by_key(|(node, _)| node.offset());
    found
}

/// In the documents of bundle versions up to 1.2.0, a location is as much an error as a credential.
pub fn in_document(document: &Document, code: Code) -> Vec<Finding> {
    strings_with_secrets(document).into_iter().map(|(node, rule)| node.finding(code, message(rule))).collect()
}

pub fn in_manifest(document: &Document) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (node, rule) in strings_with_secrets(document) {
        let steps = node.steps();
        // `Makefile.local` reads like a host, but a path names a file.
        if rule.name == "private-host"
            && matches!(steps.as_slice(), [list, _, key] if list == "entries" && key == "path")
        {
            continue;
        }
        findings.push(node.finding(Code::SecretLikeContent, message(rule)));
        if steps.first().is_some_and(|section| section == "provenance") {
            findings.push(node.finding(Code::ProvenanceSecretLikeContent, message(rule)));
        }
    }
    findings
}

/// In the kinds of version 1.3.0, a location only warns, and once for each rule: real logs are full of them.
pub fn in_evidence(document: &Document) -> Vec<Finding> {
    let mut warned = Vec::new();
    let mut found = strings_with_secrets(document);
    found.retain(|(_, rule)| {
        let is_new = !warned.contains(&rule.name);
        warned.extend((is_new && rule.class == Class::Location).then_some(rule.name));
        is_new
    });
    found.into_iter().map(|(node, rule)| node.finding(code_for(rule), message(rule))).collect()
}

pub fn in_text(path: &str, scanner: Scanner) -> Vec<Finding> {
    let finding = |LineHit { rule, line, more }| {
        let more = if more > 0 { format!(", and {more} more further on") } else { String::new() };
        Finding::new(code_for(rule), message(rule) + &more).at(Place::line(path, line))
    };
    scanner.finish().into_iter().map(finding).collect()
}

fn code_for(rule: &Rule) -> Code {
    if rule.class == Class::Credential { Code::SecretLikeContent } else { Code::PrivateLocation }
}

/// Scans a file as it streams by, and shows its text to `also`. Gives nothing if the file is binary.
pub fn in_stream(path: &str, content: &mut Content<'_>, mut also: impl FnMut(&[u8])) -> Option<Vec<Finding>> {
    let (mut decoder, mut scanner) = (Decoder::default(), Scanner::default());
    while let Some(chunk) = content.next_chunk() {
        let text = decoder.decode(chunk)?;
        also(text);
        scanner.feed(text);
    }
    Some(in_text(path, scanner))
}

/// What a report says of the files that could not be scanned.
pub fn note_unscanned(outcome: &mut Outcome, binary: usize) {
    let read = outcome.entries.iter().filter(|entry| entry.bytes.is_some()).count();
    outcome.detail("secretScan", serde_json::json!({"scanned": read.saturating_sub(binary), "binary": binary}));
    if binary > 0 {
        outcome.not_checked.push(format!("secrets in {}", count(binary, "binary or compressed file")));
    }
}
