//! The profiles of `go test -coverprofile`. Their lines are statements.
//!
//! With `-coverpkg`, each test binary lists every block, so a block counts once and is covered if any of them ran it.

use super::files::Files;
use super::numbers::{is_hit, line_number, probe_id};
use crate::kinds::dialect::{Dialect, Head, Syntax, Text};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{Coverage, FileCoverage, PathStyle, Probe};

pub const DIALECT: Dialect = Dialect {
    name: "gocover",
    title: "a Go profile",
    syntax: Syntax::Text { line_starts: &["mode: "], recognises, read },
};

fn is_mode(line: &str) -> bool {
    matches!(line.trim_end(), "mode: set" | "mode: count" | "mode: atomic")
}

fn recognises(head: Head<'_>) -> bool {
    let mut lines = head.text.lines().filter(|line| !line.trim().is_empty()).peekable();
    let is_behind_output = lines.peek().is_some_and(|first| !is_mode(first));
    let mut blocks = lines.skip_while(|line| !is_mode(line)).filter(|line| !is_mode(line));
    let Some(first) = blocks.next() else { return !is_behind_output };
    if is_behind_output {
        // A log that shows a profile goes on with something else. Only the last line may be a part of one.
        let mut from_foreign_line = blocks.skip_while(|line| block(line).is_some());
        return block(first).is_some() && from_foreign_line.nth(usize::from(!head.is_whole_file)).is_none();
    }
    let is_cut_in_path = head.text.ends_with(first) && !first.contains([' ', ':']);
    block(first).is_some() || first.contains(".go:") || is_cut_in_path
}

fn read(text: Text<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut files, mut current) = (Files::default(), None::<FileCoverage>);
    for (number, line) in text.lines().skip_while(|(_, line)| !is_mode(line)) {
        // Profiles that were joined with `cat` repeat their first line.
        if is_mode(line) || line.trim().is_empty() {
            continue;
        }
        let expected = "expected a block, as `FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT`";
        let (path, probe) = block(line).ok_or_else(|| text.invalid(number, expected))?;
        if let Some(finished) = current.take_if(|file| file.path != path) {
            files.add(finished)?;
        }
        let file = current.get_or_insert_with(|| FileCoverage { path: path.to_owned(), ..FileCoverage::default() });
        file.line_probes.push(probe);
    }
    if let Some(last) = current {
        files.add(last)?;
    }
    Ok(super::inspection(Coverage { paths: PathStyle::Imports, ..files.counted_once() }, None, context))
}

/// A path may have spaces and colons, so the line is read from its end.
fn block(line: &str) -> Option<(&str, Probe)> {
    let (rest, count) = line.trim_end().rsplit_once(' ')?;
    let (rest, statements) = rest.rsplit_once(' ')?;
    let (path, range) = rest.rsplit_once(':')?;
    let (start, end) = range.split_once(',')?;
    let (line, last_line) = (line_of(start)?, line_of(end)?);
    let total = statements.parse().ok()?;
    let covered = if is_hit(count)? { total } else { 0 };
    Some((path, Probe { line, last_line: last_line.max(line), id: probe_id(range), covered, total }))
}

fn line_of(position: &str) -> Option<i32> {
    let (line, column) = position.split_once('.')?;
    column.parse::<i64>().ok().and(line_number(line))
}
