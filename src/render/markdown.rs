//! Markdown for a job summary or a pull request comment.

use std::collections::BTreeSet;
use std::io;

use super::{Renderer, Streams, Style, view};
use crate::model::{Item, Table, Totals};

/// A comment holds 65,536 characters, and a job summary 1 MiB. The rest is for the verdict and the codes.
const MOST_BYTES: usize = 54_000;
const EACH_CODE: usize = 10;
const MOST_ROWS: usize = 50;
const LONGEST_CELL: usize = 600;

#[derive(Default)]
struct Page {
    many: bool,
    /// The lines of rejected targets, which come first, and of the others.
    lines: [Vec<String>; 2],
    bytes: [usize; 2],
    cut: bool,
    codes: BTreeSet<&'static str>,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Page { many: style.many, ..Page::default() })
}

fn shorten(text: &str) -> String {
    let mut short: String = text.chars().take(LONGEST_CELL).collect();
    short.extend((short.len() < text.len()).then_some('…'));
    short
}

/// In a code span nothing is markup, a link or a mention.
fn code(text: &str, in_table: bool) -> String {
    let text = shorten(text);
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or_default() + 1);
    let padding = if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    if text.is_empty() {
        text
    } else {
        format!("{fence}{padding}{}{padding}{fence}", if in_table { text.replace('|', "\\|") } else { text })
    }
}

/// A sentence of ours, whose `quoted` values become code. If anything outside them could be markup, all of it does.
fn prose(text: &str, in_table: bool) -> String {
    let text = shorten(text);
    let harmless = |part: &str| {
        !part.contains(|c| "\\*_[]<>|&~@#$!".contains(c)) && !part.contains("://") && !part.contains("www.")
    };
    let parts: Vec<_> = text.split('`').collect();
    if parts.len() % 2 == 0 || text.contains("``") || !parts.iter().step_by(2).all(|part| harmless(part)) {
        return code(&text, in_table);
    }
    parts
        .iter()
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part, in_table) } else { (*part).to_owned() })
        .collect()
}

fn table(lines: &mut Vec<String>, header: &[&str], rows: impl Iterator<Item = Vec<String>>) {
    lines.push(format!("\n| {} |\n|{}", header.join(" | "), "---|".repeat(header.len())));
    lines.extend(rows.map(|cells| format!("| {} |", cells.join(" | "))));
}

fn data_table(lines: &mut Vec<String>, shown: &Table, all: usize) {
    lines.push(format!("\n**{}**", shown.title));
    table(
        lines,
        shown.header,
        shown.rows.iter().take(MOST_ROWS).map(|row| row.iter().map(|cell| code(cell, true)).collect()),
    );
    lines.extend((all > MOST_ROWS).then(|| format!("\nAnd {} more.", all - MOST_ROWS)));
}

fn section(item: &Item, many: bool) -> Vec<String> {
    let report = &item.report;
    let (level, target) =
        if many { ("###", format!("{}: ", code(&item.target, false))) } else { ("##", String::new()) };
    let headline = report.headline.as_ref().map_or_else(
        || format!("{} {}", view::verdict(report), code(&view::subject(report), false)),
        |own| prose(own, false),
    );
    let mut lines = vec![format!(
        "{}{level} {} {target}{headline}\n",
        if many { "\n" } else { "" },
        if report.ok() { "✅" } else { "❌" }
    )];
    lines.extend(report.checks.not_checked().iter().map(|what| format!("- **Not checked:** {}", prose(what, false))));
    if !many {
        lines.extend(
            report
                .checks
                .checked()
                .iter()
                .filter(|_| report.ok())
                .map(|what| format!("- Checked: {}", prose(what, false))),
        );
        lines.extend(report.facts.iter().map(|(label, text)| format!("- {label}: {}", code(text, false))));
    }
    let rows = view::groups(&report.findings).into_iter().flat_map(|group| {
        let more = group.len().saturating_sub(EACH_CODE);
        (1..).zip(group).take(EACH_CODE).map(move |(number, finding)| {
            let tail = match number {
                1 => format!(". {}", prose(finding.advice(), true)),
                EACH_CODE if more > 0 => format!(" (and {more} more)"),
                _ => String::new(),
            };
            vec![
                finding.severity.name().into(),
                code(finding.code.name(), true),
                code(&finding.place.to_string(), true),
                prose(&finding.message, true) + &tail,
            ]
        })
    });
    if !report.findings.is_empty() {
        table(&mut lines, &["severity", "code", "place", "finding"], rows);
    }
    view::tables(report).for_each(|shown| data_table(&mut lines, &shown, shown.rows.len()));
    if !many && !report.entries.is_empty() {
        data_table(&mut lines, &view::entry_table(report, MOST_ROWS), report.entries.len());
    }
    lines
}

impl Renderer for Page {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        self.codes.extend(
            item.report.findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.code.name()),
        );
        let group = usize::from(item.report.ok());
        let Some((lines, bytes)) = self.lines.get_mut(group).zip(self.bytes.get_mut(group)) else { return Ok(()) };
        self.cut |= *bytes > MOST_BYTES;
        for line in if *bytes > MOST_BYTES { Vec::new() } else { section(item, self.many) } {
            *bytes += line.len() + 1;
            lines.push(line);
        }
        Ok(())
    }

    fn close(&mut self, streams: &mut Streams<'_>, tally: &Totals) -> io::Result<()> {
        if self.many {
            writeln!(streams.out, "## {} {}", if tally.ok() { "✅" } else { "❌" }, view::totals(tally))?;
        }
        let mut room = Some(MOST_BYTES);
        for line in self.lines.iter().flatten() {
            room = room.and_then(|room| room.checked_sub(line.len() + 1));
            room.map_or(Ok(()), |_| writeln!(streams.out, "{line}"))?;
        }
        if self.cut || room.is_none() {
            writeln!(streams.out, "\nThis was cut to fit into a comment. `--json` has all of it.")?;
        }
        let codes: Vec<_> = self.codes.iter().map(|name| code(name, false)).collect();
        if codes.is_empty() { Ok(()) } else { writeln!(streams.out, "\nRejection codes: {}", codes.join(", ")) }
    }
}
