//! What `cargo clippy --message-format json` prints, and so do `cargo check` and `cargo build`: a message on each line.

use std::borrow::Cow;

use serde::Deserialize;

use super::{Collector, Found};
use crate::kinds::dialect::{Dialect, Head, Syntax, Text};
use crate::kinds::{Context, Invalid};
use crate::model::items::Rating;
use crate::model::{Inspection, Place};

pub const DIALECT: Dialect =
    Dialect { name: "cargo", title: "cargo's JSON", syntax: Syntax::Text { line_starts: &[START], recognises, read } };

const START: &str = "{\"reason\":";
const REASONS: [&str; 4] = ["compiler-message", "compiler-artifact", "build-script-executed", "build-finished"];

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    reason: Cow<'a, str>,
    #[serde(borrow)]
    message: Option<Diagnostic<'a>>,
    success: Option<bool>,
}

#[derive(Deserialize)]
struct Diagnostic<'a> {
    #[serde(borrow)]
    level: Cow<'a, str>,
    #[serde(borrow, default)]
    message: Cow<'a, str>,
    code: Option<Rule>,
    spans: Vec<Span<'a>>,
    #[serde(default)]
    children: Vec<Note<'a>>,
}

#[derive(Deserialize)]
struct Rule {
    code: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Span<'a> {
    #[serde(borrow)]
    file_name: Cow<'a, str>,
    line_start: Option<i64>,
    line_end: Option<i64>,
    is_primary: bool,
}

#[derive(Deserialize)]
struct Note<'a> {
    #[serde(borrow, default)]
    message: Cow<'a, str>,
}

fn recognises(head: Head<'_>) -> bool {
    let mut reasons = head.text.lines().filter_map(|line| line.strip_prefix(START)?.split('"').nth(1));
    reasons.any(|reason| REASONS.contains(&reason))
}

fn read(text: Text<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    // This is the name in what clippy-sarif makes of these lines.
    let mut scan = Collector::of_tool("clippy", context);
    let (mut has_ended, mut has_denied_lint) = (false, false);
    for (number, line) in text.lines() {
        // Other output may stand between the messages, and before one. Other JSON may be a report that we would miss.
        let start = if line.trim_start().starts_with('{') { Some(0) } else { line.find(START) };
        let Some(json) = start.and_then(|start| line.get(start..)) else { continue };
        let broken = || text.invalid(number, "expected a message of cargo: the file may be cut short");
        let message: Message<'_> = serde_json::from_str(json).map_err(|_| broken())?;
        has_ended = message.reason == "build-finished";
        if has_ended && !message.success.ok_or_else(broken)? {
            // A denied lint is a finding, and no crash. But cargo then leaves out the crates that depend on this one.
            if has_denied_lint {
                scan.left_unread(|| Place::line(text.path, number));
            }
            scan.scan.is_finished &= has_denied_lint;
        }
        has_denied_lint &= !has_ended;
        if message.reason != "compiler-message" {
            continue;
        }
        let found = message.message.ok_or_else(broken)?;
        let rule = found.code.as_ref().map_or("", |rule| &rule.code);
        let rating = match &*found.level {
            "warning" => Rating::Medium,
            "note" | "help" | "failure-note" => Rating::Low,
            _ => Rating::High,
        };
        // What has no place is a summary, such as "1 warning emitted".
        let Some(span) = found.spans.iter().find(|span| span.is_primary).or(found.spans.first()) else { continue };
        if rating == Rating::High {
            // The compiler's own errors have a code such as E0308, or none. It runs no lints on such a crate.
            let is_lint = rule.starts_with(|first: char| first.is_ascii_lowercase());
            has_denied_lint |= is_lint;
            scan.scan.is_finished &= is_lint;
        }
        scan.add(rating, false, || Found {
            rule,
            path: Cow::Borrowed(&span.file_name),
            line: span.line_start,
            end_line: span.line_end,
            message: vec![Some(&found.message)],
            help_uri: found
                .children
                .iter()
                .find_map(|note| note.message.strip_prefix("for further information visit ")),
            ..Found::default()
        });
    }
    scan.scan.is_finished &= has_ended;
    Ok(scan.into_inspection())
}
