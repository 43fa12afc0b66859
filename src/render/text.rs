//! Text for a terminal.

use std::io::{self, Write};

use super::{Renderer, Streams, Style, diagnostic, marks, patch, record, review, view};
use crate::model::artifact::{Artifact, chain_table};
use crate::model::review::{Patch, Review};
use crate::model::{Code, Finding, Item, Report, SignatureCheck, Table, Totals};

/// This many findings of one code are drawn in full.
const MAX_DRAWN: usize = 5;
/// All own rules share one code, and only the message says which is in breach.
const MAX_DRAWN_BREACHES: usize = 30;
/// If a code has at most this many findings, the others get a line each. Otherwise they are only counted.
const MAX_LISTED: usize = 100;
const MAX_ROWS: usize = 50;
/// Of each list of changes or of changed files, and of the shipped files.
const MAX_NAMES: usize = 10;

struct Text {
    style: Style,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Text { style })
}

impl Renderer for Text {
    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        let target = self.style.many.then_some(item.target.as_str());
        if item.report.ok() {
            return write(streams.out, &item.report, target, self.style, self.style.color_stdout);
        }
        // Both streams may go to one place, where the reports must stay in order.
        streams.out.flush()?;
        write(streams.err, &item.report, target, self.style, self.style.color_stderr)?;
        streams.err.flush()
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()> {
        if self.style.many && !self.style.quiet {
            let out: &mut dyn Write = if totals.ok() { streams.out } else { streams.err };
            writeln!(out, "{}", view::totals(totals))?;
        }
        Ok(())
    }
}

pub fn write(out: &mut dyn Write, report: &Report, target: Option<&str>, style: Style, color: bool) -> io::Result<()> {
    let prefix = target.map(|target| format!("{target}: ")).unwrap_or_default();
    // The text is collected first, so that every line of it is escaped below.
    let mut text = Vec::new();
    if !style.quiet {
        findings(&mut text, report.findings(), color)?;
        write!(text, "{prefix}{}", headline(report, color))?;
        if !report.findings().is_empty() {
            write!(text, ": {}", view::finding_counts(report))?;
        }
        // A report with its own headline is about the run, and no signature belongs to that.
        if style.many && report.ok() && report.headline.is_none() && report.signature == SignatureCheck::NotChecked {
            write!(text, "; no signature checked")?;
        }
        writeln!(text)?;
        to_act_on(&mut text, report)?;
        if !style.many || style.summary {
            details(&mut text, report, style.summary)?;
        } else {
            for line in review::as_lines(report) {
                writeln!(text, "  {line}")?;
            }
        }
    }
    if !report.ok() {
        writeln!(text, "{}rejection codes: {}", if style.quiet { &prefix } else { "" }, report.codes().join(","))?;
    }
    for line in String::from_utf8_lossy(&text).lines() {
        writeln!(out, "{}", escape_ci_commands(line))?;
    }
    Ok(())
}

fn headline(report: &Report, color: bool) -> String {
    const GREEN: &str = "\x1b[1;32m";
    const RED: &str = "\x1b[1;31m";
    const RESET: &str = "\x1b[0m";
    let headline = view::headline(report);
    if !color {
        return headline;
    }
    format!("{}{headline}{RESET}", if report.ok() { GREEN } else { RED })
}

/// CI runners take a line that starts with `::`, or that has `##[` or `##vso[`, for a command.
fn escape_ci_commands(line: &str) -> String {
    let line = line.replace("##[", "##\\[").replace("##vso[", "##vso\\[");
    if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line }
}

pub fn findings(out: &mut dyn Write, findings: &[Finding], color: bool) -> io::Result<()> {
    for group in view::group_by_code(findings) {
        let are_breaches = group.first().is_some_and(|finding| finding.code == Code::PolicyRule);
        let drawn = if are_breaches { MAX_DRAWN_BREACHES } else { MAX_DRAWN };
        for finding in group.iter().take(drawn) {
            writeln!(out, "{}\n", diagnostic::draw(finding, color))?;
        }
        let Some(next) = group.get(drawn) else { continue };
        writeln!(out, "{}: {}, {} more times", next.severity.name(), next.code.name(), group.len() - drawn)?;
        if group.len() <= MAX_LISTED {
            for finding in group.iter().skip(drawn) {
                // A waiver needs the rule.
                let rule = finding.secret.as_ref().map(|secret| format!(" ({})", secret.rule));
                let place =
                    if finding.place.path.is_some() { finding.place.to_string() } else { finding.message.clone() };
                writeln!(out, "  {place}{}", rule.unwrap_or_default())?;
            }
        } else {
            writeln!(out, "  `--json` has all {}", group.len())?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// The errors above name the first of these, so they are only listed if there is more to say: a changed line or a message.
fn to_act_on(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let review = &report.review;
    if review.patch.is_none() && review.marks.iter().all(|mark| mark.message.is_none()) {
        return Ok(());
    }
    let all = marks::all(report);
    for shown in all.iter().take(MAX_ROWS) {
        let opening = format!("{}: {} {}", shown.place(), shown.sort(), shown.name());
        let lines: Vec<_> = std::iter::once(opening).chain(shown.details().map(|line| format!("  {line}"))).collect();
        labelled_lines(out, if shown.is_error { "error" } else { "warning" }, &lines)?;
    }
    match all.len().saturating_sub(MAX_ROWS) + review.marks_left_out {
        0 => Ok(()),
        more => labelled_lines(out, "", &[format!("and {more} more")]),
    }
}

fn coverage_of_change(out: &mut dyn Write, change: &Patch) -> io::Result<()> {
    let commits = patch::commits(change).map(|(base, head)| format!("from {base} to {head}"));
    labelled_lines(out, "change", &Vec::from_iter(std::iter::once(patch::total(change)).chain(commits)))?;
    let files = patch::with_uncovered_lines(change);
    let uncovered = files.iter().map(|file| format!("{}: {}", file.path, patch::ranges(file)));
    labelled_lines(out, "uncovered", &first_lines(uncovered, files.len(), MAX_ROWS))?;
    for patch::Group { label, paths, .. } in patch::groups(change) {
        labelled_lines(out, label, &first_lines(paths.iter().map(ToString::to_string), paths.len(), MAX_NAMES))?;
    }
    Ok(())
}

fn details(out: &mut dyn Write, report: &Report, summary: bool) -> io::Result<()> {
    if let Some(change) = &report.review.patch {
        coverage_of_change(out, change)?;
    }
    if summary {
        for (label, text) in &report.facts {
            labelled_lines(out, label, &[text])?;
        }
    }
    if report.artifacts.len() > 1 {
        labelled_lines(out, "files", &[record::counts(report)])?;
    }
    let images: Vec<_> = report.admitted().filter_map(|artifact| artifact.image.as_ref()).collect();
    labelled_lines(
        out,
        "image",
        &first_lines(images.iter().map(|image| record::image(image)), images.len(), MAX_NAMES),
    )?;
    let types = record::attested_types(report);
    labelled_lines(out, "attested", &first_lines(types.iter().cloned(), types.len(), MAX_NAMES))?;
    for (label, text) in review::overview(report) {
        labelled_lines(out, label, &[text])?;
    }
    let scanned = record::worst_scans(report);
    labelled_lines(out, "worst scans", &first_lines(scanned.iter().cloned(), scanned.len(), MAX_NAMES))?;
    if summary {
        labelled_lines(out, "signed by", &review::signers(report))?;
    }
    if report.ok() || summary {
        let shipped = report.review.shipped.iter().map(|file| format!("{}  {}", file.sha256, file.name));
        labelled_lines(out, "shipped", &first_lines(shipped, report.review.shipped.len(), MAX_NAMES))?;
    }
    // Beside a rejection, a list of what was checked would read as a list of what passed.
    if report.ok() {
        labelled_lines(out, "checked", &report.checks().checked())?;
    }
    if report.ok() || summary {
        labelled_lines(out, "not checked", &report.checks().not_checked())?;
        if let Some(hash) = &report.replay_hash {
            labelled_lines(out, "replay hash", &[&hash.hex()])?;
        }
    }
    if !report.review.gates.is_empty() {
        table(out, &review::gate_table(&report.review))?;
    }
    changes(out, &report.review)?;
    if summary {
        first_rows(out, &view::entry_table(report, MAX_ROWS), report.entries.len())?;
    }
    downloads(out, report)?;
    for data in view::tables(report) {
        table(out, &data)?;
    }
    Ok(())
}

/// The refused files come last, where the reader of a terminal looks first. Of one file, the errors have said it all.
fn downloads(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    first_rows(out, &chain_table(&report.artifacts), 0)?;
    let exempt = &report.passed_over.exempt;
    let rows = exempt.iter().take(MAX_NAMES).map(|file| vec![file.path.clone(), file.role.to_owned()]).collect();
    first_rows(out, &Table { title: "Exempt", header: &["file", "as"], rows }, exempt.len())?;
    if report.artifacts.len() > 1 {
        let row = |artifact: &Artifact| vec![artifact.path.clone(), record::codes(artifact)];
        let rows = report.refused().take(MAX_ROWS).map(row).collect();
        first_rows(out, &Table { title: "Refused", header: &["file", "why"], rows }, report.refused().count())?;
    }
    Ok(())
}

/// A table that has the first of `total` rows. One without any is left out.
fn first_rows(out: &mut dyn Write, first: &Table, total: usize) -> io::Result<()> {
    if !first.rows.is_empty() {
        table(out, first)?;
    }
    if total > first.rows.len() {
        writeln!(out, "  and {} more", total - first.rows.len())?;
    }
    Ok(())
}

fn changes(out: &mut dyn Write, review: &Review) -> io::Result<()> {
    if !review::has_comparison(review) {
        return Ok(());
    }
    writeln!(out, "\n{}", review::comparison_title(review))?;
    if review::changes(review).next().is_none() {
        writeln!(out, "  {}", review::NO_CHANGE)?;
    }
    for list in review::changes(review) {
        writeln!(out, "  {}: {}", list.label, list.count)?;
        for line in first_lines(list.items.iter().map(|(text, _)| text.clone()), list.count, MAX_NAMES) {
            writeln!(out, "    {line}")?;
        }
    }
    Ok(())
}

fn first_lines(lines: impl Iterator<Item = String>, total: usize, most: usize) -> Vec<String> {
    let mut first: Vec<_> = lines.take(most).collect();
    if total > first.len() {
        first.push(format!("and {} more", total - first.len()));
    }
    first
}

/// Writes the lines in a column, with the label beside the first of them.
fn labelled_lines(out: &mut dyn Write, label: &str, lines: &[impl std::fmt::Display]) -> io::Result<()> {
    for (index, line) in lines.iter().enumerate() {
        writeln!(out, "  {:<12} {line}", if index == 0 { label } else { "" })?;
    }
    Ok(())
}

fn table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let header: Vec<String> = table.header.iter().map(|title| title.to_uppercase()).collect();
    let rows = || std::iter::once(&header).chain(&table.rows);
    let width = |column: usize| rows().filter_map(|row| row.get(column)).map(|cell| cell.chars().count().min(60)).max();
    let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
    writeln!(out, "\n{}", table.title)?;
    for row in rows() {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:<width$}")).collect();
        writeln!(out, "{}", cells.trim_end())?;
    }
    Ok(())
}
