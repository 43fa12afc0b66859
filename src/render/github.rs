//! Annotations for GitHub Actions. Every line is a command, so the runner reads no command out of a stranger's text.

use std::io::{self, Write};

use super::{Renderer, Streams, Style, review, view};
use crate::model::review::Mark;
use crate::model::{Finding, Item, Totals};

/// GitHub shows only the first few annotations of a step, so the rest would only fill the log.
const MAX_PER_CODE: usize = 50;

struct Annotations {
    many: bool,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Annotations { many: style.many })
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

impl Annotations {
    /// `left_out` is the number of further findings that this annotation stands for.
    fn annotate(&self, out: &mut dyn Write, item: &Item, finding: &Finding, left_out: usize) -> io::Result<()> {
        let (file, line, column) = view::location(item, finding);
        write!(out, "::{} file={}", finding.severity.name(), escape_property(&file))?;
        if let Some(line) = line {
            write!(out, ",line={line}")?;
        }
        if let Some(column) = column {
            write!(out, ",col={column}")?;
        }
        let message = view::message_with_target(item, finding, self.many);
        let more = if left_out > 0 { format!(" (and {left_out} more)") } else { String::new() };
        let text = format!("{message}{more}\n{}", finding.advice());
        writeln!(out, ",title={}::{}", finding.code.name(), escape_data(&text))
    }
}

fn annotate_mark(out: &mut dyn Write, mark: &Mark) -> io::Result<()> {
    write!(out, "::{} ", if mark.is_error { "error" } else { "warning" })?;
    if !mark.path.is_empty() {
        write!(out, "file={},", escape_property(&mark.path))?;
    }
    if let Some(line) = mark.line {
        write!(out, "line={line},")?;
    }
    writeln!(out, "title={}::{}", escape_property(&mark.rule), escape_data(&review::mark(mark)))
}

impl Renderer for Annotations {
    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        for group in view::group_by_code(item.report.findings()) {
            for (number, finding) in (1..=MAX_PER_CODE).zip(&group) {
                let left_out = if number == MAX_PER_CODE { group.len() - number } else { 0 };
                self.annotate(streams.out, item, finding, left_out)?;
            }
        }
        for mark in item.report.review.marks.iter().take(MAX_PER_CODE) {
            annotate_mark(streams.out, mark)?;
        }
        let lines = review::as_lines(&item.report);
        if !lines.is_empty() {
            let text = view::target_prefix(item, self.many) + &lines.join("\n");
            writeln!(streams.out, "::notice::{}", escape_data(&text))?;
        }
        if item.report.ok() {
            let text = view::target_prefix(item, self.many) + &view::headline_with_skipped_checks(&item.report);
            writeln!(streams.out, "::notice::{}", escape_data(&text))?;
        }
        Ok(())
    }

    fn close(&mut self, _: &mut Streams<'_>, _: &Totals) -> io::Result<()> {
        Ok(())
    }
}
