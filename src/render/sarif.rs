//! SARIF 2.1.0, as GitHub code scanning wants it: rules with help, a location on every result, stable fingerprints.

use std::io;

use serde_json::{Value, json};

use super::annotations::{self, Annotation, Fingerprints};
use super::{Renderer, Streams, Style, json, view};
use crate::model::{Code, Finding, Item, Severity, Totals};
use crate::util::text::percent_encode;

/// GitHub refuses a run with more than 25,000 results. This limit leaves room for the first result of each code.
const MAX_RESULTS: usize = 24_000;

#[derive(Default)]
struct Log {
    many: bool,
    rules: Vec<Code>,
    results: Vec<Value>,
    fingerprints: Fingerprints,
    left_out: usize,
    /// The gates, the changes and the refused downloads of each target that has any.
    reviews: Vec<Value>,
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
    /// The index of a code's rule, if there is room for another of its results.
    fn rule_index(&mut self, code: Code) -> Option<usize> {
        match self.rules.iter().position(|known| *known == code) {
            Some(_) if self.results.len() >= MAX_RESULTS => {
                self.left_out += 1;
                None
            }
            Some(index) => Some(index),
            None => {
                self.rules.push(code);
                Some(self.rules.len() - 1)
            }
        }
    }

    fn add(&mut self, item: &Item, finding: &Finding) {
        let (file, line, column) = view::location(item, finding);
        let message = format!("{}. {}", view::message_with_target(item, finding, self.many), finding.advice());
        let pointer = if finding.entry.is_some() { None } else { finding.place.pointer.as_ref() };
        let identity = json!([finding.code.name(), file, finding.place.path, finding.entry, pointer]);
        let (line, column) = (line.unwrap_or(1), column.unwrap_or(1));
        let region = json!({"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1});
        self.push(finding.code, finding.severity, &message, (&file, region), &identity);
    }

    fn add_on_source(&mut self, Annotation { code, severity, text, path, lines, identity, .. }: Annotation) {
        let [first, last] = lines.unwrap_or([1, 1]);
        self.push(code, severity, &text.join("\n"), (&path, json!({"startLine": first, "endLine": last})), &identity);
    }

    /// GitHub tracks a result from run to run by its fingerprint. So an identity leaves out what can change while the
    /// finding stays the same: lines, digests, and an entry's position in its list.
    fn push(&mut self, code: Code, severity: Severity, message: &str, (file, region): (&str, Value), identity: &Value) {
        let Some(rule_index) = self.rule_index(code) else { return };
        let location = json!({"artifactLocation": {"uri": percent_encode(file)}, "region": region});
        self.results.push(json!({
            "ruleId": code.name(),
            "ruleIndex": rule_index,
            "level": severity.name(),
            "message": {"text": escape_message(message)},
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"primaryLocationLineHash": self.fingerprints.of(identity)},
        }));
    }
}

impl Renderer for Log {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        for finding in item.report.findings() {
            self.add(item, finding);
        }
        for annotation in annotations::of_marks(item).chain(annotations::of_uncovered_lines(item)) {
            self.add_on_source(annotation);
        }
        let mut review = item.report.review.to_json();
        if let Some(counts) = item.report.details.get("artifactCounts") {
            review.insert("artifactCounts".into(), counts.clone());
            review.insert("refused".into(), item.report.refused().map(|artifact| artifact.path.as_str()).collect());
        }
        if !review.is_empty() {
            review.insert("target".into(), item.target.as_str().into());
            self.reviews.push(review.into());
        }
        self.not_checked.extend(item.report.checks().not_checked().into_iter().map(str::to_owned));
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()> {
        let driver = json!({
            "name": "evidence-bundle",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": self.rules.iter().map(rule).collect::<Value>(),
        });
        let mut properties =
            json!({"ok": totals.ok(), "resultsLeftOut": self.left_out, "notChecked": self.not_checked});
        if let Value::Object(members) = &mut properties
            && !self.reviews.is_empty()
        {
            members.insert("targets".into(), std::mem::take(&mut self.reviews).into());
        }
        let run = json!({
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": true}],
            "results": self.results,
            "properties": properties,
        });
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [run],
        });
        json::pretty(streams.out, &log)
    }
}
