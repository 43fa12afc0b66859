//! What stands on a line of the source, for the outputs that a code host shows in a pull request.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::marks::{self, Shown};
use super::{patch, view};
use crate::model::items::Rating;
use crate::model::review::{FileGroup, Marked, MarkedFinding, PatchFile};
use crate::model::{Code, Finding, Item, Severity};
use crate::util::digest::Digest;

pub struct Annotation {
    /// The code of ours that it is a part of.
    pub code: Code,
    pub severity: Severity,
    /// Only a scanner's finding has one.
    pub rating: Option<Rating>,
    pub title: String,
    /// A line each.
    pub text: Vec<String>,
    pub path: String,
    /// The first and the last.
    pub lines: Option<[u32; 2]>,
    /// What stays the same when its lines move.
    pub identity: Value,
}

fn severity(is_error: bool) -> Severity {
    if is_error { Severity::Error } else { Severity::Warning }
}

/// Of the failed tests and the scanners' findings, the most urgent first.
pub fn of_marks(item: &Item) -> impl Iterator<Item = Annotation> {
    marks::all(&item.report).into_iter().map(|shown| of_mark(item, shown))
}

fn of_mark(item: &Item, shown: Shown<'_>) -> Annotation {
    let mark = shown.mark;
    let (path, line) = if mark.path.is_empty() {
        (view::location(item, &Finding::new(Code::EntryNotPassing, "").in_file(&mark.report)).0, None)
    } else {
        (mark.path.clone(), mark.line)
    };
    let (code, rating, title, names, identity) = match &mark.about {
        Marked::Test(name) => (Code::EntryNotPassing, None, "failed-test", format!("`{name}`"), json!([name, path])),
        Marked::Finding(MarkedFinding { tool, rule, rating, is_new, .. }) => {
            let code = if *is_new { Code::NewFindings } else { Code::PolicyFindings };
            let title = if rule.is_empty() { code.name() } else { rule };
            (code, Some(*rating), title, format!("`{rule}` of `{tool}`"), json!([tool, rule, path]))
        }
    };
    let opening = format!("A {}: {names}", shown.sort());
    Annotation {
        code,
        severity: severity(shown.is_error),
        rating,
        title: title.to_owned(),
        text: std::iter::once(opening).chain(shown.details().map(str::to_owned)).collect(),
        path,
        lines: line.map(|line| [line, line]),
        identity,
    }
}

/// One for each run of changed lines that no test covers.
pub fn of_uncovered_lines(item: &Item) -> impl Iterator<Item = Annotation> {
    let is_unexcused = marks::has_error(&item.report, Code::PolicyCoverage);
    let files = item.report.review.patch.iter().flat_map(patch::with_uncovered_lines);
    files.flat_map(move |file| {
        file.uncovered.iter().map(move |lines| of_range(file, *lines, file.is_breached && is_unexcused))
    })
}

fn of_range(file: &PatchFile, [first, last]: [u32; 2], is_error: bool) -> Annotation {
    let lines = if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
    let why = if file.group == FileGroup::Unreported { ": no coverage report has this file" } else { "" };
    Annotation {
        code: Code::PolicyCoverage,
        severity: severity(is_error),
        rating: None,
        title: "uncovered-lines".into(),
        text: vec![format!("No test covers the changed {lines}{why}")],
        path: file.path.clone(),
        lines: Some([first, last]),
        identity: json!(["uncovered-lines", file.path]),
    }
}

/// Tells equal things apart by how many came before.
#[derive(Default)]
pub struct Fingerprints(HashMap<String, usize>);

impl Fingerprints {
    pub fn of(&mut self, identity: &Value) -> String {
        let digest: String = Digest::sha256(identity.to_string().as_bytes()).hex().chars().take(32).collect();
        let occurrence = self.0.entry(digest.clone()).or_insert(0);
        *occurrence += 1;
        format!("{digest}:{occurrence}")
    }
}
