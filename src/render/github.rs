//! Annotations for GitHub Actions. Every line is a command, so the runner reads no command out of a stranger's text.

use std::io::{self, Write};

use super::annotations::{self, Annotation};
use super::{Renderer, Streams, Style, review, view};
use crate::model::{Code, Finding, Item, Totals};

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

fn annotate_source(out: &mut dyn Write, annotation: &Annotation) -> io::Result<()> {
    let Annotation { severity, title, text, path, lines, .. } = annotation;
    write!(out, "::{} file={}", severity.name(), escape_property(path))?;
    if let Some([first, last]) = lines {
        write!(out, ",line={first}")?;
        if last > first {
            write!(out, ",endLine={last}")?;
        }
    }
    writeln!(out, ",title={}::{}", escape_property(title), escape_data(&text.join("\n")))
}

/// Whether the annotations on the source say the same, one by one.
fn only_sums_up(code: Code) -> bool {
    matches!(code, Code::EntryNotPassing | Code::PolicyFindings | Code::NewFindings)
}

impl Renderer for Annotations {
    /// GitHub shows ten of a level. So each thing that only we can say comes once, and then the failed tests and findings.
    /// The uncovered lines are last.
    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        let mut later = Vec::new();
        for group in view::group_by_code(item.report.findings()) {
            for (number, finding) in (1..=MAX_PER_CODE).zip(&group) {
                let left_out = if number == MAX_PER_CODE { group.len() - number } else { 0 };
                let is_first = number == 1 && !only_sums_up(finding.code);
                self.annotate(if is_first { streams.out } else { &mut later }, item, finding, left_out)?;
            }
        }
        for annotation in annotations::of_marks(item).take(MAX_PER_CODE) {
            annotate_source(streams.out, &annotation)?;
        }
        streams.out.write_all(&later)?;
        for annotation in annotations::of_uncovered_lines(item).take(MAX_PER_CODE) {
            annotate_source(streams.out, &annotation)?;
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
