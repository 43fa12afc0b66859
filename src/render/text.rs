//! Text for a terminal.

use std::collections::HashMap;
use std::io::{self, Write};

use super::{diagnostic, view};
use crate::report::{Code, Finding, Report, Table};

/// Findings of one code that are drawn in full. Later ones get a line each, and then only a count.
const DRAWN: usize = 5;
const LISTED: usize = 100;
const MOST_ROWS: usize = 50;

#[derive(Clone, Copy)]
pub struct Style {
    pub color: bool,
    pub quiet: bool,
    /// Whether to add what a reviewer reads: the facts and the entries.
    pub summary: bool,
}

pub fn write(out: &mut dyn Write, report: &Report, style: Style) -> io::Result<()> {
    if !style.quiet {
        findings(out, &report.findings, style.color)?;
        let (paint, reset) = match (style.color, report.ok()) {
            (false, _) => ("", ""),
            (true, true) => ("\x1b[1;32m", "\x1b[0m"),
            (true, false) => ("\x1b[1;31m", "\x1b[0m"),
        };
        let tally = if report.findings.is_empty() { String::new() } else { format!(": {}", view::tally(report)) };
        writeln!(out, "{paint}{}{reset}{tally}", view::headline(report))?;
        details(out, report, style.summary)?;
    }
    if report.ok() { Ok(()) } else { writeln!(out, "rejection codes: {}", report.codes().join(",")) }
}

pub fn findings(out: &mut dyn Write, findings: &[Finding], color: bool) -> io::Result<()> {
    let (mut groups, mut numbers): (Vec<Vec<&Finding>>, HashMap<(Code, bool), usize>) = Default::default();
    for finding in findings {
        let number = *numbers.entry((finding.code, finding.is_error())).or_insert(groups.len());
        match groups.get_mut(number) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    for group in groups {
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
        let checked = if report.ok() { report.checked.as_slice() } else { &[] };
        for (label, items) in [("checked", checked), ("not checked", &report.not_checked)] {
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
