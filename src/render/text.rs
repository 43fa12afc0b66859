//! Text for a terminal.

use std::io::{self, Write};

use super::{Renderer, Streams, Style, diagnostic, view};
use crate::model::{Finding, Item, Report, SignatureCheck, Table, Totals};

/// Findings of one code that are drawn in full. Later ones get a line each, and then only a count.
const DRAWN: usize = 5;
const LISTED: usize = 100;
const MOST_ROWS: usize = 50;

struct Text(Style);

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Text(style))
}

impl Renderer for Text {
    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        let (style, target) = (self.0, self.0.many.then_some(item.target.as_str()));
        if item.report.ok() {
            return write(streams.out, &item.report, target, style, style.color.0);
        }
        // Both streams may go to one place, where the reports must stay in order.
        streams.out.flush()?;
        write(streams.err, &item.report, target, style, style.color.1).and_then(|()| streams.err.flush())
    }

    fn close(&mut self, streams: &mut Streams<'_>, tally: &Totals) -> io::Result<()> {
        let out: &mut dyn Write = if tally.ok() { streams.out } else { streams.err };
        if self.0.many && !self.0.quiet { writeln!(out, "{}", view::totals(tally)) } else { Ok(()) }
    }
}

pub fn write(out: &mut dyn Write, report: &Report, target: Option<&str>, style: Style, color: bool) -> io::Result<()> {
    let (mut text, target) = (Vec::new(), target.map(|target| format!("{target}: ")).unwrap_or_default());
    let (paint, reset) = match (color, report.ok()) {
        (false, _) => ("", ""),
        (true, true) => ("\x1b[1;32m", "\x1b[0m"),
        (true, false) => ("\x1b[1;31m", "\x1b[0m"),
    };
    if !style.quiet {
        findings(&mut text, &report.findings, color)?;
        let tally = if report.findings.is_empty() { String::new() } else { format!(": {}", view::tally(report)) };
        let unsigned = if style.many && report.ok() && report.signature == SignatureCheck::NotChecked {
            "; no signature checked"
        } else {
            ""
        };
        writeln!(text, "{target}{paint}{}{reset}{tally}{unsigned}", view::headline(report))?;
        if !style.many || style.summary {
            details(&mut text, report, style.summary)?;
        }
    }
    if !report.ok() {
        writeln!(text, "{}rejection codes: {}", if style.quiet { &target } else { "" }, report.codes().join(","))?;
    }
    String::from_utf8_lossy(&text).lines().try_for_each(|line| writeln!(out, "{}", defuse(line)))
}

/// CI runners take a line that starts with `::`, or that has `##[` or `##vso[`, for a command.
fn defuse(line: &str) -> String {
    let line = line.replace("##[", "##\\[").replace("##vso[", "##vso\\[");
    if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line }
}

pub fn findings(out: &mut dyn Write, findings: &[Finding], color: bool) -> io::Result<()> {
    for group in view::groups(findings) {
        group.iter().take(DRAWN).try_for_each(|finding| writeln!(out, "{}\n", diagnostic::draw(finding, color)))?;
        let Some(next) = group.get(DRAWN) else { continue };
        writeln!(out, "{}: {}, {} more times", next.severity.name(), next.code.name(), group.len() - DRAWN)?;
        if group.len() <= LISTED {
            group.iter().skip(DRAWN).try_for_each(|finding| writeln!(out, "  {}", finding.place))?;
        } else {
            writeln!(out, "  --json names all {}", group.len())?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn details(out: &mut dyn Write, report: &Report, summary: bool) -> io::Result<()> {
    let mut line = |label: &str, text: &str| writeln!(out, "  {label:<12} {text}");
    if summary {
        report.facts.iter().try_for_each(|(label, text)| line(label, text))?;
    }
    if report.ok() || summary {
        // Beside a rejection, a list of what was checked would read as a list of what passed.
        let checked = if report.ok() { report.checks.checked() } else { Vec::new() };
        for (label, items) in [("checked", checked), ("not checked", report.checks.not_checked())] {
            items.iter().enumerate().try_for_each(|(number, item)| line(if number == 0 { label } else { "" }, item))?;
        }
        report.replay_hash.iter().try_for_each(|hash| line("replay hash", &hash.hex()))?;
    }
    if summary && !report.entries.is_empty() {
        table(out, &view::entry_table(report, MOST_ROWS))?;
        if report.entries.len() > MOST_ROWS {
            writeln!(out, "  and {} more", report.entries.len() - MOST_ROWS)?;
        }
    }
    view::tables(report).try_for_each(|shown| table(out, &shown))
}

fn table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let header: Vec<String> = table.header.iter().map(|title| title.to_uppercase()).collect();
    let rows = || std::iter::once(&header).chain(&table.rows);
    let width = |column: usize| rows().filter_map(|row| row.get(column)).map(|cell| cell.chars().count().min(60)).max();
    let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
    writeln!(out, "\n{}", table.title)?;
    rows().try_for_each(|row| {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:<width$}")).collect();
        writeln!(out, "{}", cells.trim_end())
    })
}
