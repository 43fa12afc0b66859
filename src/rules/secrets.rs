//! Secrets in evidence. A finding has the rule and the place, never the value.

use crate::base::secrets::{self, Class, Rule};
use crate::report::{Code, Finding};
use crate::schema::{Document, Node};

pub fn message(rule: &Rule) -> String {
    match rule.class {
        Class::Credential => format!("expected no credential, found one (rule {})", rule.name),
        Class::Location => format!("expected no private location, found one (rule {})", rule.name),
    }
}

/// Each decoded key and string that holds a secret, once for each rule, in the file's order.
pub fn strings_with_secrets(document: &Document) -> Vec<(Node<'_>, &'static Rule)> {
    let mut found = Vec::new();
    for (node, text) in document.strings() {
        let first = found.len();
        for hit in secrets::find(text.as_bytes()) {
            if !found.iter().skip(first).any(|(_, rule): &(_, &Rule)| rule.name == hit.rule.name) {
                found.push((node, hit.rule));
            }
        }
    }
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
