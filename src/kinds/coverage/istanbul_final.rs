//! Istanbul's `coverage-final.json`, as nyc, Jest, Vitest and c8 write it. It has statements, and no totals.
//!
//! The lines are counted as Istanbul's other reports count them: a statement belongs to the line on which it starts, and
//! a line is covered if any of its statements ran.

use super::files::Files;
use super::numbers::{is_hit, json_line_number, probe_id};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{FileCoverage, Probe};

pub const DIALECT: Dialect = Dialect {
    name: "istanbul-final",
    title: "Istanbul's `coverage-final.json`",
    syntax: Syntax::Json { markers: &[&["*.statementMap"]], read },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut files = Files::default();
    for (path, file) in report.members() {
        // Some releases of Jest wrap a file that went through a source map.
        let file = if file.get("data").is_object() { file.get("data") } else { file };
        let (line_probes, branch_probes) = (line_probes(file)?, branch_probes(file)?);
        let names = file.get("fnMap").members().filter_map(|(_, function)| function.get("name").str());
        let (path, functions) = (path.to_owned(), names.map(probe_id).collect());
        files.add(FileCoverage { path, functions, line_probes, branch_probes, ..FileCoverage::default() })?;
    }
    Ok(super::inspection(files.counted_once(), None, context))
}

fn line_probes(file: Node<'_>) -> Result<Vec<Probe>, Invalid> {
    let (statements, counts) = (file.get("statementMap"), file.get("s"));
    if !statements.is_object() {
        return Err(invalid(statements, "the `statementMap` of a source file"));
    }
    let mut probes = Vec::new();
    for (id, statement) in statements.members() {
        // Code that a source map does not reach has no line.
        let line = statement.at("start.line");
        let line = if line.is_null() { 0 } else { json_line_number(line)? };
        probes.push(Probe::single(line, 0, has_run(counts.get(id))?));
    }
    Ok(probes)
}

/// Each place where the code branches has a list of counts, one for each way.
fn branch_probes(file: Node<'_>) -> Result<Vec<Probe>, Invalid> {
    let (places, counts) = (file.get("branchMap"), file.get("b"));
    if counts.is_set() && !counts.is_object() {
        return Err(invalid(counts, "an object with the counts of the branches"));
    }
    if let Some((id, _)) = places.members().find(|(id, _)| !counts.get(id).exists()) {
        return Err(invalid(counts.get(id), "a list of counts for each branch"));
    }
    let mut probes = Vec::new();
    for (id, ways) in counts.members() {
        if !ways.is_array() {
            return Err(invalid(ways, "a list of counts"));
        }
        let line = places.get(id).at("loc.start.line").int().and_then(|line| line.try_into().ok()).unwrap_or(0);
        let place = probe_id(id);
        for (way, count) in (0..).zip(ways.items()) {
            probes.push(Probe::single(line, place.wrapping_add(way), has_run(count)?));
        }
    }
    Ok(probes)
}

/// JavaScript writes NaN as `null`, which proves nothing.
fn has_run(count: Node<'_>) -> Result<bool, Invalid> {
    if count.is_null() {
        return Ok(false);
    }
    count.number_token().and_then(is_hit).ok_or_else(|| invalid(count, "a count of how often the code ran"))
}
