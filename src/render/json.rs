//! The JSON report. Its keys are a contract, so they have types of their own.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Renderer, Streams, Style};
use crate::model::review::{Mark, Marked};
use crate::model::{Code, Entry, Finding, Item, JsonForm, Omitted, Place, Plan, Replay, Report, Totals, WaiverResult};
use crate::util::digest::Digest;

/// What every command's JSON begins with. Only a verification has a format and entries.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdict<'a> {
    ok: bool,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_count: Option<usize>,
    codes: Vec<String>,
    warnings: Vec<String>,
    #[serde(serialize_with = "findings")]
    findings: &'a [Finding],
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted_findings: Option<Omitted>,
    #[serde(flatten)]
    review: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<Value>,
    #[serde(flatten)]
    details: &'a Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification<'a> {
    #[serde(flatten)]
    verdict: Verdict<'a>,
    #[serde(serialize_with = "entries")]
    verified_entries: &'a [Entry],
    replay: Value,
    signature_check: Value,
    waivers: &'a [WaiverResult],
    checked: Vec<&'a str>,
    not_checked: Vec<&'a str>,
    inputs: &'a Map<String, Value>,
    #[serde(serialize_with = "counts")]
    entry_counts: &'a [Entry],
    failures: Vec<&'a str>,
    changed_state: Value,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    kind: &'a str,
    status: &'static str,
    hash: &'a Option<Digest>,
    codes: &'a [String],
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    code: &'static str,
    severity: &'static str,
    message: &'a str,
    #[serde(flatten)]
    place: Location<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    related: Option<Location<'a>>,
    help: &'a str,
}

#[derive(Serialize)]
struct Location<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

fn location(place: &Place) -> Location<'_> {
    Location { path: place.path.as_deref(), pointer: place.pointer.as_deref(), line: place.line, column: place.column }
}

fn findings<S: Serializer>(findings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().map(|finding| JsonFinding {
        code: finding.code.name(),
        severity: finding.severity.name(),
        message: &finding.message,
        place: location(&finding.place),
        entry: finding.entry.as_deref(),
        related: finding.related.as_deref().map(location),
        help: finding.advice(),
    }))
}

fn entries<S: Serializer>(entries: &[Entry], serializer: S) -> Result<S::Ok, S::Error> {
    let rows = entries.iter().map(|Entry { id, kind, status, sha256, codes, .. }| Row {
        id,
        kind,
        status: status.name(),
        hash: sha256,
        codes,
    });
    serializer.collect_seq(rows)
}

/// The counts are kept apart from `verifiedEntries`, because a new key there would change the replay hash.
fn counts<S: Serializer>(entries: &[Entry], serializer: S) -> Result<S::Ok, S::Error> {
    let with_counts = entries.iter().filter(|entry| !entry.counts.is_empty());
    serializer.collect_map(with_counts.map(|entry| (&entry.id, entry.counts_json())))
}

pub fn verification(report: &Report) -> Verification<'_> {
    let deterministic = match report.replay {
        Replay::Skipped => None,
        replay => Some(replay == Replay::Same),
    };
    let schema_errors = report.findings().iter().filter(|finding| finding.code == Code::BundleSchemaInvalid);
    Verification {
        verdict: Verdict {
            format: Some(report.format_name()),
            entry_count: Some(report.entries.len()),
            ..verdict(report)
        },
        verified_entries: &report.entries,
        replay: json!({"deterministic": deterministic, "reportHash": report.replay_hash}),
        signature_check: report.signature.to_json(),
        waivers: report.waivers(),
        checked: report.checks().checked(),
        not_checked: report.checks().not_checked(),
        inputs: &report.inputs,
        entry_counts: &report.entries,
        failures: schema_errors.map(|finding| finding.message.as_str()).collect(),
        changed_state: json!({"changed": false, "summary": "Files were only read."}),
    }
}

fn verdict(report: &Report) -> Verdict<'_> {
    Verdict {
        ok: report.ok(),
        status: report.status(),
        format: None,
        entry_count: None,
        codes: report.codes(),
        warnings: report.warnings(),
        omitted_findings: Some(report.omitted()).filter(|omitted| *omitted != Omitted::default()),
        findings: report.findings(),
        review: report.review.to_json(),
        messages: report.review.marks.iter().filter_map(message).collect(),
        details: &report.details,
    }
}

fn message(Mark { about, path, line, message, .. }: &Mark) -> Option<Value> {
    let (message, path) = (message.as_ref()?, Some(path).filter(|path| !path.is_empty()));
    Some(match about {
        Marked::Test(name) => json!({"test": name, "path": path, "line": line, "message": message}),
        Marked::Finding(found) => {
            json!({"tool": found.tool, "rule": found.rule, "path": path, "line": line, "message": message})
        }
    })
}

pub fn pretty(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

pub struct ItemJson<'a>(pub &'a Item);

impl Serialize for ItemJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.json {
            JsonForm::Verification => verification(&self.0.report).serialize(serializer),
            JsonForm::ArchiveReport(summary) => summary.serialize(serializer),
            JsonForm::Result => verdict(&self.0.report).serialize(serializer),
        }
    }
}

pub fn with_target(item: &Item) -> impl Serialize {
    #[derive(Serialize)]
    struct Targeted<'a> {
        target: &'a str,
        /// An archive report has no verdict at its top level, so one is added here.
        #[serde(flatten)]
        verdict: Option<Value>,
        #[serde(flatten)]
        form: ItemJson<'a>,
    }
    let verdict = match item.json {
        JsonForm::ArchiveReport(_) => Some(json!({"ok": item.report.ok(), "codes": item.report.codes()})),
        JsonForm::Verification | JsonForm::Result => None,
    };
    Targeted { target: &item.target, verdict, form: ItemJson(item) }
}

#[derive(Serialize)]
pub struct JsonTotals<'a> {
    ok: bool,
    verified: usize,
    rejected: usize,
    codes: Vec<String>,
    warnings: Vec<String>,
    #[serde(serialize_with = "findings")]
    findings: &'a [Finding],
}

pub fn totals(totals: &Totals) -> JsonTotals<'_> {
    let run = &totals.run.report;
    JsonTotals {
        ok: totals.ok(),
        verified: totals.verified,
        rejected: totals.rejected,
        codes: run.codes(),
        warnings: run.warnings(),
        findings: run.findings(),
    }
}

/// Several reports are streamed into one list, with the verdict after it.
struct Json {
    many: bool,
    separator: &'static str,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Json { many: style.many, separator: "" })
}

impl Renderer for Json {
    fn open(&mut self, streams: &mut Streams<'_>, _: &Plan) -> io::Result<()> {
        if self.many {
            write!(streams.out, "{{\n  \"bundles\": [")?;
        }
        Ok(())
    }

    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        if !self.many {
            return pretty(streams.out, &ItemJson(item));
        }
        let text = serde_json::to_string_pretty(&with_target(item))?.replace('\n', "\n    ");
        write!(streams.out, "{}\n    {text}", self.separator)?;
        self.separator = ",";
        Ok(())
    }

    fn run_findings(&mut self, _: &mut Streams<'_>, _: &Item) -> io::Result<()> {
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, run_totals: &Totals) -> io::Result<()> {
        if !self.many {
            return Ok(());
        }
        // The totals continue the object that `open` began, so their own opening brace is dropped.
        let text = serde_json::to_string_pretty(&totals(run_totals))?;
        writeln!(streams.out, "\n  ],{}", text.trim_start_matches('{'))
    }
}
