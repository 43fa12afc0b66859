//! SARIF 2.1.0, as GitHub code scanning wants it: rules with help, a location on every result, stable fingerprints.

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};

use super::{Renderer, Streams, Style, json, view};
use crate::model::{Code, Finding, Item, Totals};
use crate::util::digest::Digest;
use crate::util::text::percent_encode;

/// GitHub refuses a run with more than 25,000 results. Room is left for the first of each code.
const MOST_RESULTS: usize = 24_000;

#[derive(Default)]
struct Log {
    many: bool,
    rules: Vec<Code>,
    results: Vec<Value>,
    /// How often each identity has been seen, which tells its repetitions apart.
    seen: HashMap<String, usize>,
    left_out: usize,
    not_checked: std::collections::BTreeSet<String>,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Log { many: style.many, ..Log::default() })
}

/// In a message, braces are placeholders, and `[text](target)` is a link.
fn plain(text: &str) -> String {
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
        let known = self.rules.iter().position(|code| *code == finding.code);
        if known.is_some() && self.results.len() >= MOST_RESULTS {
            self.left_out += 1;
            return;
        }
        let index = known.unwrap_or(self.rules.len());
        self.rules.extend(known.is_none().then_some(finding.code));
        let (file, line, column) = view::location(item, finding);
        // Neither lines nor digests, nor an entry's place in the list, are part of what a finding is.
        let pointer = finding.place.pointer.as_ref().filter(|_| finding.entry.is_none());
        let identity = json!([finding.code.name(), file, finding.place.path, finding.entry, pointer]).to_string();
        let digest: String = Digest::sha256(identity.as_bytes()).hex().chars().take(32).collect();
        let occurrence = self.seen.entry(digest.clone()).and_modify(|count| *count += 1).or_insert(1);
        let (line, column) = (line.unwrap_or(1), column.unwrap_or(1));
        let region = json!({"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1});
        self.results.push(json!({
            "ruleId": finding.code.name(),
            "ruleIndex": index,
            "level": finding.severity.name(),
            "message": {"text": plain(&format!("{}. {}", view::sentence_in(item, finding, self.many), finding.advice()))},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": percent_encode(&file)}, "region": region}}],
            "partialFingerprints": {"primaryLocationLineHash": format!("{digest}:{occurrence}")},
        }));
    }
}

impl Renderer for Log {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        item.report.findings.iter().for_each(|finding| self.add(item, finding));
        self.not_checked.extend(item.report.checks.not_checked().into_iter().map(str::to_owned));
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, tally: &Totals) -> io::Result<()> {
        let driver = json!({"name": "evidence-bundle", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": self.rules.iter().map(rule).collect::<Value>()});
        let run = json!({
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": true}],
            "results": self.results,
            "properties": {"ok": tally.ok(), "resultsLeftOut": self.left_out, "notChecked": self.not_checked},
        });
        json::pretty(
            streams.out,
            &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
        )
    }
}
