//! GitLab's code quality report: one list, with the six fields that GitLab reads.

use std::io;

use serde_json::{Value, json};

use super::annotations::{self, Annotation, Fingerprints};
use super::{Renderer, Streams, Style, json, view};
use crate::model::items::Rating;
use crate::model::{Item, Severity, Totals};

/// Past this many issues, only the first of each code of a target is added.
const MAX_ISSUES: usize = 10_000;

#[derive(Default)]
struct Issues {
    many: bool,
    all: Vec<Value>,
    fingerprints: Fingerprints,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Issues { many: style.many, ..Issues::default() })
}

/// What fails the run is `major` or worse, and nothing else is.
fn severity(severity: Severity, rating: Option<Rating>) -> &'static str {
    match (severity, rating) {
        (Severity::Error, Some(Rating::Critical)) => "critical",
        (Severity::Error, _) => "major",
        (Severity::Warning, Some(Rating::Low)) => "info",
        (Severity::Warning, _) => "minor",
    }
}

impl Issues {
    /// GitLab hides an issue whose fingerprint the target branch's report has. That report is about another change, so
    /// the line is a part of the fingerprint.
    fn push(&mut self, name: &str, description: &str, severity: &str, (path, line): (&str, usize), identity: &Value) {
        self.all.push(json!({
            "description": description,
            "check_name": name,
            "fingerprint": self.fingerprints.of(&json!([identity, line])),
            "severity": severity,
            "location": {"path": path.trim_start_matches("./"), "lines": {"begin": line}},
        }));
    }

    fn room(&self) -> usize {
        MAX_ISSUES.saturating_sub(self.all.len())
    }
}

impl Renderer for Issues {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        for group in view::group_by_code(item.report.findings()) {
            for finding in group.into_iter().take(self.room().max(1)) {
                let ((path, line, _), name) = (view::location(item, finding), finding.code.name());
                let text = format!("{}. {}", view::message_with_target(item, finding, self.many), finding.advice());
                let identity = json!([name, path, text]);
                self.push(name, &text, severity(finding.severity, None), (&path, line.unwrap_or(1)), &identity);
            }
        }
        for annotation in annotations::of_marks(item).chain(annotations::of_uncovered_lines(item)).take(self.room()) {
            let Annotation { severity: level, rating, title, text, path, lines, identity, .. } = annotation;
            let line = lines.map_or(1, |[first, _]| first as usize);
            self.push(&title, &text.join(" - "), severity(level, rating), (&path, line), &identity);
        }
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, _: &Totals) -> io::Result<()> {
        json::pretty(streams.out, &self.all)
    }
}
