//! Clover's XML, which PHPUnit, Istanbul and gcovr write too. Its lines are statements.

use super::files::Files;
use super::numbers::{self, probe_id, xml_is_hit, xml_line_number, xml_ratio};
use super::{root_attributes, tag_name, tags};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{FileCoverage, Probe, Ratio};

pub const DIALECT: Dialect =
    Dialect { name: "clover", title: "Clover", syntax: Syntax::Xml { roots: &["coverage"], recognises, read } };

fn recognises(after_root: &str) -> bool {
    let attributes = root_attributes(after_root);
    let Some(child) = tags(after_root).next() else { return attributes.contains("clover=") };
    let has_time = attributes.contains("generated=") || child.contains("timestamp=");
    attributes.contains("clover=") || (has_time && tag_name(child) == "project")
}

#[derive(Clone, Copy)]
struct Metrics {
    statements: Ratio,
    conditionals: Ratio,
}

fn read_metrics(xml: &Xml<'_>) -> Result<Metrics, Invalid> {
    let statements = xml_ratio(xml, "coveredstatements", "statements")?;
    Ok(Metrics {
        statements: statements.ok_or_else(|| xml.invalid("expected the metrics to count `statements`"))?,
        conditionals: xml_ratio(xml, "coveredconditionals", "conditionals")?.unwrap_or_default(),
    })
}

/// `testproject` holds the coverage of the tests' own code, and is not read.
fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut files, mut projects, mut created) = (Files::default(), Vec::new(), None);
    while let Some(event) = xml.next_event()? {
        match (event, xml.open_elements()) {
            (Event::Start(_), [_]) => created = xml.attribute("generated").and_then(|time| numbers::timestamp(&time)),
            (Event::Start(_), [_, "project"]) if created.is_none() => {
                created = xml.attribute("timestamp").and_then(|time| numbers::timestamp(&time));
            }
            (Event::Start(_), [_, "project", "metrics"]) => projects.push(read_metrics(xml)?),
            (Event::Start(_), [_, "project", .., "file"]) => files.add(read_file(xml)?)?,
            _ => {}
        }
    }
    let mut coverage = files.with_stated_totals();
    if !projects.is_empty() {
        coverage.lines = projects.iter().map(|metrics| metrics.statements).sum();
        coverage.branches = projects.iter().map(|metrics| metrics.conditionals).sum::<Ratio>().if_measured();
    }
    Ok(super::inspection(coverage, created, context))
}

/// A line of the type `cond`.
struct Condition {
    line: i32,
    /// It is absent if the line has no `count`.
    is_hit: Option<bool>,
    true_count: u32,
    false_count: u32,
}

fn read_file(xml: &mut Xml<'_>) -> Result<FileCoverage, Invalid> {
    let path = xml.attribute("path").or_else(|| xml.attribute("name"));
    let path = path.ok_or_else(|| xml.invalid("expected a file to have a `name`"))?.into_owned();
    let (mut metrics, mut statements, mut conditions) = (None, Vec::new(), Vec::new());
    let (depth, mut functions) = (xml.open_elements().len(), Vec::new());
    while xml.open_elements().len() >= depth
        && let Some(event) = xml.next_event()?
    {
        match event {
            Event::Start("metrics") if xml.open_elements().len() == depth + 1 => metrics = Some(read_metrics(xml)?),
            Event::Start("line") => match xml.attribute("type").as_deref() {
                Some("method") => functions.extend(xml.attribute("name").map(|name| probe_id(&name))),
                Some("cond") => conditions.push(read_condition(xml)?),
                _ => statements.push(Probe::single(xml_line_number(xml, "num")?, 0, xml_is_hit(xml, "count")?)),
            },
            _ => {}
        }
    }
    // Istanbul lists a statement that has branches only as a condition. OpenClover lists it as both.
    if metrics.is_none_or(|metrics| metrics.statements.total > statements.len() as u64) {
        for condition in &conditions {
            if let Some(is_hit) = condition.is_hit {
                statements.push(Probe::single(condition.line, 0, is_hit));
            }
        }
    }
    let branches = metrics.map(|metrics| metrics.conditionals);
    Ok(FileCoverage {
        path,
        module: 0,
        functions,
        lines: metrics.map_or_else(|| Probe::sum(&statements), |metrics| metrics.statements),
        branches,
        line_probes: statements,
        branch_probes: branch_probes(&conditions, branches.unwrap_or_default()),
    })
}

fn read_condition(xml: &Xml<'_>) -> Result<Condition, Invalid> {
    let count = |name: &str| match xml.attribute(name).map(|count| count.trim().parse::<f64>()) {
        None => Ok(0),
        // The cast saturates, so a huge count is still a hit, and a negative one is none.
        Some(Ok(count)) => Ok(count as u32),
        Some(Err(_)) => Err(xml.invalid(format!("expected `{name}` to be a number"))),
    };
    Ok(Condition {
        line: xml_line_number(xml, "num")?,
        is_hit: if xml.attribute("count").is_some() { Some(count("count")? > 0) } else { None },
        true_count: count("truecount")?,
        false_count: count("falsecount")?,
    })
}

/// For OpenClover, `truecount` and `falsecount` say how often each way was taken. For Istanbul they are the numbers
/// of covered and of missed branches. The reading that fits the file's metrics is taken, and none if neither does.
fn branch_probes(conditions: &[Condition], stated: Ratio) -> Vec<Probe> {
    let (mut as_branches, mut as_hits) = (Vec::new(), Vec::new());
    for &Condition { line, true_count, false_count, .. } in conditions {
        as_branches.push(Probe::counted(line, true_count, true_count.saturating_add(false_count)));
        as_hits.extend([Probe::single(line, 0, true_count > 0), Probe::single(line, 0, false_count > 0)]);
    }
    let listed = Probe::sum(&as_branches);
    let is_within_metrics = listed.covered <= stated.covered && listed.total <= stated.total;
    if is_within_metrics && conditions.iter().all(|condition| condition.is_hit.is_some()) {
        as_branches
    } else if Probe::sum(&as_hits) == stated {
        as_hits
    } else {
        Vec::new()
    }
}
