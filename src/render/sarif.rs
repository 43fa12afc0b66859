//! SARIF 2.1.0, as GitHub code scanning wants it: rules with help, a location on every result, stable fingerprints.

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};

use super::{Renderer, Streams, Style, json, view};
use crate::model::{Code, Finding, Item, Totals};
use crate::util::digest::Digest;
use crate::util::text::percent_encode;

/// GitHub refuses a run with more than 25,000 results. This limit leaves room for the first result of each code.
const MAX_RESULTS: usize = 24_000;

#[derive(Default)]
struct Log {
    many: bool,
    rules: Vec<Code>,
    results: Vec<Value>,
    /// How often each fingerprint has occurred. The count tells equal findings apart.
    occurrences: HashMap<String, usize>,
    left_out: usize,
    not_checked: std::collections::BTreeSet<String>,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Log { many: style.many, ..Log::default() })
}

/// In a message, braces are placeholders, and `[text](target)` is a link.
fn escape_message(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }
}

fn rule(code: &Code) -> Value {
    let help = format!("{} {}", code.meaning(), code.fix());
    json!({
        "id": code.name(),
        "name": format!("{code:?}"),
        "shortDescription": {"text": code.meaning()},
        "fullDescription": {"text": help},
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": code.severity().name()},
    })
}

impl Log {
    fn add(&mut self, item: &Item, finding: &Finding) {
        let rule_index = match self.rules.iter().position(|code| *code == finding.code) {
            Some(_) if self.results.len() >= MAX_RESULTS => {
                self.left_out += 1;
                return;
            }
            Some(index) => index,
            None => {
                self.rules.push(finding.code);
                self.rules.len() - 1
            }
        };
        let (file, line, column) = view::location(item, finding);
        let (line, column) = (line.unwrap_or(1), column.unwrap_or(1));
        let location = json!({
            "artifactLocation": {"uri": percent_encode(&file)},
            "region": {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1},
        });
        let message = format!("{}. {}", view::message_with_target(item, finding, self.many), finding.advice());
        let fingerprint = self.fingerprint(finding, &file);
        self.results.push(json!({
            "ruleId": finding.code.name(),
            "ruleIndex": rule_index,
            "level": finding.severity.name(),
            "message": {"text": escape_message(&message)},
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        }));
    }

    /// GitHub tracks a finding from run to run by this. So it leaves out what can change while the finding stays
    /// the same: lines, digests, and an entry's position in its list.
    fn fingerprint(&mut self, finding: &Finding, file: &str) -> String {
        let pointer = if finding.entry.is_some() { None } else { finding.place.pointer.as_ref() };
        let identity = json!([finding.code.name(), file, finding.place.path, finding.entry, pointer]).to_string();
        let digest: String = Digest::sha256(identity.as_bytes()).hex().chars().take(32).collect();
        let occurrence = self.occurrences.entry(digest.clone()).or_insert(0);
        *occurrence += 1;
        format!("{digest}:{occurrence}")
    }
}

impl Renderer for Log {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        for finding in &item.report.findings {
            self.add(item, finding);
        }
        self.not_checked.extend(item.report.checks.not_checked().into_iter().map(str::to_owned));
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()> {
        let driver = json!({
            "name": "evidence-bundle",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": self.rules.iter().map(rule).collect::<Value>(),
        });
        let run = json!({
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": true}],
            "results": self.results,
            "properties": {"ok": totals.ok(), "resultsLeftOut": self.left_out, "notChecked": self.not_checked},
        });
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [run],
        });
        json::pretty(streams.out, &log)
    }
}
