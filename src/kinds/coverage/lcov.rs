//! LCOV's tracefiles. They are counted from their merged records, since `LF` and `LH` count a file once for each test.
//! Those totals count only in a record that lists no lines, and `BRF` and `BRH` in one that lists no branches.

use super::files::Files;
use super::numbers::{is_hit, line_number, probe_id, total};
use crate::kinds::dialect::{Dialect, Head, Syntax, Text};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{FileCoverage, Probe, Ratio};

pub const DIALECT: Dialect = Dialect {
    name: "lcov",
    title: "LCOV",
    syntax: Syntax::Text { line_starts: &["TN:", "SF:", "KF:"], recognises, read },
};

const END: &str = "end_of_record";

/// The tags that may follow `SF`.
const RECORD_TAGS: [&str; 14] =
    ["DA", "FN", "FNDA", "FNF", "FNH", "FNL", "FNA", "BRDA", "BRF", "BRH", "LF", "LH", "VER", "MCDC"];

/// A line is `TAG:VALUE`. Each release of LCOV adds tags, so any in capitals will do.
fn split(line: &str) -> Option<(&str, &str)> {
    line.split_once(':').filter(|(tag, _)| !tag.is_empty() && tag.bytes().all(|byte| byte.is_ascii_uppercase()))
}

fn is_blank(line: &str) -> bool {
    line.is_empty() || line.starts_with('#')
}

fn starts_report(line: &str) -> bool {
    matches!(split(line), Some(("TN" | "SF" | "KF", _)))
}

fn recognises(head: Head<'_>) -> bool {
    let mut lines = head.text.lines().map(str::trim).filter(|line| !is_blank(line)).peekable();
    let is_behind_output = lines.peek().is_some_and(|first| !starts_report(first));
    let mut lines = lines.skip_while(|line| !starts_report(line)).skip_while(|line| line.starts_with("TN:"));
    let Some(source) = lines.next() else { return head.text.trim() == "TN:" };
    if !starts_report(source) {
        return false;
    }
    let Some(data) = lines.next() else { return head.text.starts_with("TN:") };
    let has_record = data == END || split(data).is_some_and(|(tag, _)| RECORD_TAGS.contains(&tag));
    // A log that shows a tracefile goes on with something else. Only the last line may be a part of one.
    let mut from_foreign_line = lines.skip_while(|line| line.starts_with(END) || split(line).is_some());
    has_record && (!is_behind_output || from_foreign_line.nth(usize::from(!head.is_whole_file)).is_none())
}

fn read(text: Text<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut files, mut record, mut last_line) = (Files::default(), None, 1);
    for (number, line) in text.lines().skip_while(|(_, line)| !starts_report(line.trim())) {
        let mut line = line.trim();
        last_line = number;
        // After `cat`, the next file starts on this same line if the one before it had no final line break.
        if let Some(rest) = line.strip_prefix(END) {
            if let Some(ended) = record.take() {
                files.add_run(Record::finish(ended).map_err(|message| text.invalid(number, message))?)?;
            }
            line = rest;
        }
        if !is_blank(line) {
            read_line(line, &mut record).map_err(|message| text.invalid(number, message))?;
        }
    }
    if record.is_some() {
        return Err(text.invalid(last_line, "the file is cut short: its last record has no `end_of_record`"));
    }
    Ok(super::inspection(files.counted_once(), None, context))
}

#[derive(Default)]
struct Record<'a> {
    file: FileCoverage,
    lines: StatedTotals<'a>,
    branches: StatedTotals<'a>,
    /// This includes the unreachable ones, which have no probe.
    lists_branches: bool,
}

impl Record<'_> {
    fn finish(mut self) -> Result<FileCoverage, &'static str> {
        if self.file.line_probes.is_empty() {
            self.file.lines =
                self.lines.ratio().ok_or("expected `LF` and `LH` as whole numbers, with `LH` at most `LF`")?;
        }
        if !self.lists_branches {
            let expected = "expected `BRF` and `BRH` as whole numbers, with `BRH` at most `BRF`";
            self.file.branches = Some(self.branches.ratio().ok_or(expected)?);
        }
        Ok(self.file)
    }
}

/// They stay text until they are needed, so that a fault in totals that do not count refuses no report.
#[derive(Default)]
struct StatedTotals<'a> {
    found: Option<&'a str>,
    hit: Option<&'a str>,
}

impl StatedTotals<'_> {
    fn ratio(&self) -> Option<Ratio> {
        let ratio = Ratio { covered: self.hit.map_or(Some(0), total)?, total: self.found.map_or(Some(0), total)? };
        (ratio.covered <= ratio.total).then_some(ratio)
    }
}

fn read_line<'a>(line: &'a str, record: &mut Option<Record<'a>>) -> Result<(), &'static str> {
    let (tag, value) = split(line).ok_or("expected a line of LCOV, such as `DA:LINE,COUNT`")?;
    match (tag, record.as_mut()) {
        ("SF" | "KF", Some(_)) => return Err("expected `end_of_record` before the next source file"),
        ("SF" | "KF", None) => value.trim().clone_into(&mut record.insert(Record::default()).file.path),
        ("DA", Some(record)) => record.file.line_probes.push(line_probe(value).ok_or("expected `DA:LINE,COUNT`")?),
        ("BRDA", Some(record)) => {
            let probe = branch_probe(value).ok_or("expected `BRDA:LINE,BLOCK,BRANCH,COUNT`")?;
            record.lists_branches = true;
            if !is_unreachable(value) {
                record.file.branch_probes.push(probe);
            }
        }
        ("FN" | "FNA", Some(record)) => {
            // One or two numbers stand before the name.
            record.file.functions.push(probe_id(value.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',')));
        }
        ("LF", Some(record)) => record.lines.found = Some(value),
        ("LH", Some(record)) => record.lines.hit = Some(value),
        ("BRF", Some(record)) => record.branches.found = Some(value),
        ("BRH", Some(record)) => record.branches.hit = Some(value),
        ("DA" | "BRDA", None) => return Err("expected `SF:` before the data of a source file"),
        _ => {}
    }
    Ok(())
}

/// A checksum may follow the count.
fn line_probe(value: &str) -> Option<Probe> {
    let mut fields = value.split(',');
    Some(Probe::single(line_number(fields.next()?)?, 0, is_hit(fields.next()?)?))
}

/// Since LCOV 2 a branch may be named by an expression, which may have commas. A count of `-` means that the line
/// never ran.
fn branch_probe(value: &str) -> Option<Probe> {
    let (line, rest) = value.split_once(',')?;
    let (name, count) = rest.rsplit_once(',').filter(|(name, _)| name.contains(','))?;
    let is_taken = count.trim() != "-" && is_hit(count)?;
    Some(Probe::single(line_number(line)?, probe_id(name), is_taken))
}

/// LCOV leaves a branch out of its totals if a `U` stands before the number of its block. An `e` for an exception or
/// an `f` for a fall-through may come first.
fn is_unreachable(branch: &str) -> bool {
    let block = branch.split(',').nth(1).unwrap_or_default().trim_start_matches(['e', 'f']);
    block.strip_prefix('U').is_some_and(|number| number.starts_with(|digit: char| digit.is_ascii_digit()))
}
