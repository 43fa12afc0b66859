//! Markdown for a job summary or a pull request comment, and as the record of a run on downloads.

mod record;

use std::collections::BTreeSet;
use std::io;

use super::{Renderer, Streams, Style, marks, patch, review, view};
use crate::model::review::{Patch, Review};
use crate::model::{Item, Report, Table, Totals};

/// A GitHub comment holds 65,536 characters. This limit leaves room in it for the verdict and the codes.
const MAX_BYTES: usize = 54_000;
const MAX_PER_CODE: usize = 10;
const MAX_ROWS: usize = 50;
const MAX_CHANGED_ITEMS: usize = 20;
/// Of a table that takes up where the annotations end. Three of them leave room for the gates.
const MAX_TABLE_BYTES: usize = 14_000;
const MAX_CELL_CHARS: usize = 600;

#[derive(Default)]
struct Page {
    many: bool,
    /// A job summary is dropped whole if it is too long, so there even a record is cut.
    is_job_summary: bool,
    is_record: bool,
    /// Rejected targets are printed first, so that they are the last to be cut.
    rejected: Lines,
    verified: Lines,
    is_cut: bool,
    codes: BTreeSet<&'static str>,
}

#[derive(Default)]
struct Lines {
    lines: Vec<String>,
    bytes: usize,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Page { many: style.many, ..Page::default() })
}

pub fn start_job_summary(style: Style) -> Box<dyn Renderer> {
    Box::new(Page { many: style.many, is_job_summary: true, ..Page::default() })
}

fn shorten(text: &str) -> String {
    let mut short: String = text.chars().take(MAX_CELL_CHARS).collect();
    if short.len() < text.len() {
        short.push('…');
    }
    short
}

fn code(text: &str, in_table: bool) -> String {
    whole_code(shorten(text), in_table)
}

/// Wraps text in a code span, where nothing is read as markup, a link or a mention.
fn whole_code(mut text: String, in_table: bool) -> String {
    if text.is_empty() {
        return text;
    }
    if in_table {
        text = text.replace('|', "\\|");
    }
    let longest_backtick_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_backtick_run + 1);
    let padding = if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn could_be_markup(text: &str) -> bool {
    text.contains(|c| "\\*_[]<>|&~@#$!".contains(c)) || text.contains("://") || text.contains("www.")
}

/// Formats one of our own sentences, and makes a code span of each value that it quotes in backticks.
/// If anything outside those values could be markup, the whole sentence becomes one code span.
fn prose(text: &str, in_table: bool) -> String {
    let text = shorten(text);
    // The parts alternate between our own words and quoted values.
    let parts: Vec<_> = text.split('`').collect();
    let has_paired_backticks = parts.len() % 2 == 1 && !text.contains("``");
    if !has_paired_backticks || parts.iter().step_by(2).any(|part| could_be_markup(part)) {
        return code(&text, in_table);
    }
    let mut markdown = String::new();
    for (index, part) in parts.into_iter().enumerate() {
        if index % 2 == 1 {
            markdown.push_str(&code(part, in_table));
        } else {
            markdown.push_str(part);
        }
    }
    markdown
}

fn table(lines: &mut Vec<String>, header: &[&str], rows: impl Iterator<Item = Vec<String>>) {
    lines.push(format!("\n| {} |\n|{}", header.join(" | "), "---|".repeat(header.len())));
    lines.extend(rows.map(|cells| format!("| {} |", cells.join(" | "))));
}

fn data_table(lines: &mut Vec<String>, data: &Table, total_rows: usize) {
    lines.push(format!("\n**{}**", data.title));
    let rows = data.rows.iter().take(MAX_ROWS).map(|row| row.iter().map(|cell| code(cell, true)).collect());
    table(lines, data.header, rows);
    if total_rows > MAX_ROWS {
        lines.push(format!("\nAnd {} more.", total_rows - MAX_ROWS));
    }
}

/// Of `total` rows, it shows as many as fit.
fn long_table(lines: &mut Vec<String>, header: &[&str], rows: impl Iterator<Item = Vec<String>>, total: usize) {
    let (mut shown, mut bytes) = (Vec::new(), 0);
    for row in rows {
        bytes += row.iter().map(|cell| cell.len() + " | ".len()).sum::<usize>();
        if bytes > MAX_TABLE_BYTES {
            break;
        }
        shown.push(row);
    }
    let left_out = total.saturating_sub(shown.len());
    table(lines, header, shown.into_iter());
    if left_out > 0 {
        lines.push(format!("\nAnd {left_out} more."));
    }
}

/// Our own errors or warnings, and then the tests and findings that they are about.
fn problems(lines: &mut Vec<String>, report: &Report, are_errors: bool) {
    findings_table(lines, report, are_errors);
    let all = marks::all(report);
    let shown: Vec<_> = all.iter().filter(|shown| shown.is_error == are_errors).collect();
    let Some(last) = all.last().filter(|_| !shown.is_empty()) else { return };
    let left_out = if last.is_error == are_errors { report.review.marks_left_out } else { 0 };
    let rows = shown.iter().map(|shown| {
        let details: Vec<_> = shown.details().map(|text| code(text, true)).collect();
        vec![shown.sort(), code(&shown.name(), true), code(&shown.place(), true), details.join(" ")]
    });
    let header = [if are_errors { "error" } else { "warning" }, "name", "place", "details"];
    long_table(lines, &header, rows, shown.len() + left_out);
}

fn coverage_of_change(lines: &mut Vec<String>, change: &Patch) {
    let commits = patch::commits(change);
    let commits = commits.map(|(base, head)| format!(", from {} to {}", code(base, false), code(head, false)));
    lines.push(format!("\n**{}:** {}{}", patch::TITLE, patch::total(change), commits.unwrap_or_default()));
    let files = patch::with_uncovered_lines(change);
    if !files.is_empty() {
        let rows = files.iter().map(|file| vec![code(&file.path, true), patch::covered(file), patch::ranges(file)]);
        long_table(lines, &["file", "covered", "uncovered lines"], rows, files.len());
    }
    for patch::Group { label, meaning, paths } in patch::groups(change) {
        let names: Vec<_> = paths.iter().take(MAX_CHANGED_ITEMS).map(|path| code(path, false)).collect();
        let more = Some(paths.len() - names.len()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        lines.push(format!("\nFiles {label} ({meaning}): {}{}", names.join(", "), more.unwrap_or_default()));
    }
}

fn findings_table(lines: &mut Vec<String>, report: &Report, are_errors: bool) {
    let mut rows = Vec::new();
    for group in view::group_by_code(report.findings().iter().filter(|finding| finding.is_error() == are_errors)) {
        for (number, finding) in (1..=MAX_PER_CODE).zip(&group) {
            let mut message = prose(&finding.message, true);
            if number == 1 {
                message += &format!(". {}", prose(finding.advice(), true));
            } else if number == MAX_PER_CODE && group.len() > number {
                message += &format!(" (and {} more)", group.len() - number);
            }
            let place = code(&finding.place.to_string(), true);
            rows.push(vec![finding.severity.name().into(), code(finding.code.name(), true), place, message]);
        }
    }
    if !rows.is_empty() {
        table(lines, &["severity", "code", "place", "finding"], rows.into_iter());
    }
}

fn gates_table(lines: &mut Vec<String>, review: &Review) {
    if review.gates.is_empty() {
        return;
    }
    let rows = review.gates.iter().map(|gate| {
        let (limit, value) = review::limit_and_value(gate);
        let cells = [
            code(&gate.rule, true),
            code(&limit, true),
            value,
            format!("{} {}", verdict_icon(gate.ok), review::gate_result(gate)),
        ];
        review::scope(gate, review).map(|scope| code(scope, true)).into_iter().chain(cells).collect()
    });
    lines.push("\n**Gates**".into());
    table(lines, review::gate_header(review), rows);
}

fn changes(lines: &mut Vec<String>, review: &Review) {
    if !review::has_comparison(review) {
        return;
    }
    lines.push(format!("\n**{}**\n", review::comparison_title(review)));
    if review::changes(review).next().is_none() {
        lines.push(format!("- {}", review::NO_CHANGE));
    }
    for list in review::changes(review) {
        lines.push(format!("- {}: {}", list.label, list.count));
        lines.extend(list.items.iter().take(MAX_CHANGED_ITEMS).map(|(text, _)| format!("  - {}", code(text, false))));
        if list.count > MAX_CHANGED_ITEMS {
            lines.push(format!("  - and {} more", list.count - MAX_CHANGED_ITEMS));
        }
    }
}

fn verdict_icon(ok: bool) -> &'static str {
    if ok { "✅" } else { "❌" }
}

fn heading(item: &Item, many: bool) -> String {
    let report = &item.report;
    let icon = verdict_icon(report.ok());
    let headline = match &report.headline {
        Some(headline) => prose(headline, false),
        None => format!("{} {}", view::verdict(report), code(&view::subject(report), false)),
    };
    if many {
        format!("\n### {icon} {}: {headline}", code(&item.target, false))
    } else {
        format!("## {icon} {headline}")
    }
}

fn section(item: &Item, many: bool) -> Vec<String> {
    let report = &item.report;
    let mut lines = vec![heading(item, many)];
    record::opening(&mut lines, report);
    problems(&mut lines, report, true);
    if let Some(change) = &report.review.patch {
        coverage_of_change(&mut lines, change);
    }
    // A list needs an empty line before it, which is taken back if there is none.
    lines.push(String::new());
    for (label, text) in review::overview(report) {
        lines.push(format!("- **{label}:** {}", code(&text, false)));
    }
    for signer in review::signers(report) {
        lines.push(format!("- **signed by:** {}", code(&signer, false)));
    }
    for check in report.checks().not_checked() {
        lines.push(format!("- **Not checked:** {}", prose(check, false)));
    }
    if !many {
        if report.ok() {
            for check in report.checks().checked() {
                lines.push(format!("- Checked: {}", prose(check, false)));
            }
        }
        for (label, text) in &report.facts {
            lines.push(format!("- {label}: {}", code(text, false)));
        }
    }
    lines.pop_if(|line| line.is_empty());
    gates_table(&mut lines, &report.review);
    problems(&mut lines, report, false);
    changes(&mut lines, &report.review);
    if !many && !report.review.shipped.is_empty() {
        let shipped = &report.review.shipped;
        let rows = shipped.iter().take(MAX_ROWS).map(|file| vec![file.name.clone(), file.sha256.hex()]).collect();
        data_table(&mut lines, &Table { title: "Shipped files", header: &["file", "SHA-256"], rows }, shipped.len());
    }
    for data in view::tables(report) {
        data_table(&mut lines, &data, data.rows.len());
    }
    if report.is_of_downloads() {
        record::files(&mut lines, report);
    } else if !many && !report.entries.is_empty() {
        data_table(&mut lines, &view::entry_table(report, MAX_ROWS), report.entries.len());
    }
    lines
}

impl Renderer for Page {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        let errors = item.report.findings().iter().filter(|finding| finding.is_error());
        self.codes.extend(errors.map(|finding| finding.code.name()));
        self.is_record = item.report.is_of_downloads() && !self.is_job_summary;
        let group = if item.report.ok() { &mut self.verified } else { &mut self.rejected };
        if group.bytes > MAX_BYTES {
            self.is_cut = true;
            return Ok(());
        }
        for line in section(item, self.many) {
            group.bytes += line.len() + 1;
            group.lines.push(line);
        }
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()> {
        if self.many {
            writeln!(streams.out, "## {} {}", verdict_icon(totals.ok()), view::totals(totals))?;
        }
        let mut bytes = 0;
        for line in self.rejected.lines.iter().chain(&self.verified.lines) {
            bytes += line.len() + 1;
            if bytes > MAX_BYTES && !self.is_record {
                self.is_cut = true;
                break;
            }
            writeln!(streams.out, "{line}")?;
        }
        if self.is_cut {
            writeln!(streams.out, "\nThis was cut to fit into a comment. `--json` has all of it.")?;
        }
        if !self.codes.is_empty() {
            let codes: Vec<_> = self.codes.iter().map(|name| code(name, false)).collect();
            writeln!(streams.out, "\nRejection codes: {}", codes.join(", "))?;
        }
        Ok(())
    }
}
