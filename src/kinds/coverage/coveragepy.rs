//! What `coverage json` writes.

use std::collections::HashSet;

use super::files::Files;
use super::numbers::{self, json_line_number, json_ratio, probe_id};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{FileCoverage, Probe, Ratio};

pub const DIALECT: Dialect = Dialect {
    name: "coveragepy",
    title: "coverage.py's JSON",
    syntax: Syntax::Json {
        markers: &[
            &["meta.branch_coverage", "meta.show_contexts"],
            &["files", "totals.num_statements", "totals.covered_lines"],
        ],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (totals, listed) = (report.get("totals"), report.get("files"));
    if !totals.is_object() {
        return Err(invalid(totals, "the `totals` of coverage.py, or the `total` of Istanbul"));
    }
    if listed.is_set() && !listed.is_object() {
        return Err(invalid(listed, "an object of source files"));
    }
    let mut files = Files::default();
    for (path, file) in listed.members() {
        let (lines, branches) = summary(file.get("summary"))?;
        let (line_probes, branch_probes) = (line_probes(file)?, branch_probes(file)?);
        let functions = file.get("functions").members().map(|(name, _)| probe_id(name)).collect();
        files.add(FileCoverage {
            path: path.to_owned(),
            module: 0,
            functions,
            lines,
            branches,
            line_probes,
            branch_probes,
        })?;
    }
    let mut coverage = files.finish(|file| {
        Probe::merge(&mut file.line_probes);
        Probe::merge(&mut file.branch_probes);
    });
    (coverage.lines, coverage.branches) = summary(totals)?;
    Ok(super::inspection(coverage, report.at("meta.timestamp").str().and_then(numbers::timestamp), context))
}

/// `percent_covered` mixes lines and branches, so it is not used.
fn summary(summary: Node<'_>) -> Result<(Ratio, Option<Ratio>), Invalid> {
    let lines = json_ratio(summary, "covered_lines", "num_statements")?;
    // The first releases of this report counted branches without saying how many were covered.
    if !summary.get("covered_branches").exists() {
        return Ok((lines, None));
    }
    Ok((lines, json_ratio(summary, "covered_branches", "num_branches")?.if_measured()))
}

fn line_probes(file: Node<'_>) -> Result<Vec<Probe>, Invalid> {
    // An excluded line that ran is listed as executed, though it is not counted.
    let excluded: HashSet<_> = file.get("excluded_lines").items().map(json_line_number).collect::<Result<_, _>>()?;
    let mut probes = Vec::new();
    for (key, is_covered) in [("executed_lines", true), ("missing_lines", false)] {
        for line in file.get(key).items() {
            let line = json_line_number(line)?;
            if !excluded.contains(&line) {
                probes.push(Probe::single(line, 0, is_covered));
            }
        }
    }
    Ok(probes)
}

/// A branch is a pair of lines, from and to. The second is negative if the branch leaves its function.
fn branch_probes(file: Node<'_>) -> Result<Vec<Probe>, Invalid> {
    let mut probes = Vec::new();
    for (key, is_covered) in [("executed_branches", true), ("missing_branches", false)] {
        for branch in file.get(key).items() {
            let (from, to) = (json_line_number(branch.item(0))?, json_line_number(branch.item(1))?);
            probes.push(Probe::single(from, to.cast_unsigned().into(), is_covered));
        }
    }
    Ok(probes)
}
