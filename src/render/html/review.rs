//! The part of the page that draws the reports: totals beside the baseline's, gates, and what changed.
//! Each bar has its figures in words too, so that nothing depends on colour.

use std::fmt::{self, Write};

use super::super::review;
use super::super::view::Escaped;
use super::{table, verdict_class};
use crate::model::items::{Rating, Ratio, ScanTotals, TestTotals};
use crate::model::review::{Beside, Overview, Review};

/// A list shows this many items, and folds the rest.
const OPEN_ITEMS: usize = 5;
const MAX_GROUPS: usize = 12;

/// The parts of a bar, each with its class.
type Parts = Vec<(&'static str, u64)>;

fn test_parts(totals: TestTotals) -> Parts {
    vec![("good", totals.passed), ("warn", totals.flaky), ("bad", totals.failed), ("idle", totals.skipped)]
}

fn finding_parts(totals: ScanTotals) -> Parts {
    let rated = Rating::WORST_FIRST.map(|rating| (rating.name(), totals.of(rating)));
    rated.into_iter().chain([("idle", totals.suppressed)]).collect()
}

/// Parts of a thousand, so that the two bars have one length.
fn line_parts(lines: Ratio) -> Parts {
    let covered = (lines.percent().unwrap_or_default() * 10.0) as u64;
    vec![("good", covered), ("missed", 1000_u64.saturating_sub(covered))]
}

pub fn overview(out: &mut String, overview: &Overview) -> fmt::Result {
    let mut cards = String::new();
    card(&mut cards, "Tests", "", overview.tests, test_parts, review::tests)?;
    card(&mut cards, "Findings", "", overview.findings, finding_parts, review::findings)?;
    for (name, group) in overview.coverage.iter().take(MAX_GROUPS) {
        card(&mut cards, "Coverage", name, *group, line_parts, review::lines)?;
    }
    card(&mut cards, "Components", "", overview.components, |total| vec![("low", total)], review::packages)?;
    if !cards.is_empty() {
        writeln!(out, "<div class=\"cards\">\n{cards}</div>")?;
    }
    if overview.coverage.len() > MAX_GROUPS {
        writeln!(out, "<p>And {} more coverage reports.</p>", overview.coverage.len() - MAX_GROUPS)?;
    }
    Ok(())
}

/// The two bars of a card have one scale.
fn card<T: Copy>(
    out: &mut String,
    title: &str,
    name: &str,
    figure: Beside<T>,
    parts: fn(T) -> Parts,
    words: fn(T) -> String,
) -> fmt::Result {
    let sum = |value: T| parts(value).iter().map(|(_, amount)| amount).sum::<u64>();
    let Some(longest) = [figure.now, figure.before].into_iter().flatten().map(sum).max() else { return Ok(()) };
    write!(out, "<section><h2>{title} <code>{}</code></h2>", Escaped(name))?;
    for (class, label, value) in [("now", "", figure.now), ("before", "baseline: ", figure.before)] {
        let Some(value) = value else {
            if label.is_empty() {
                write!(out, "<div class=\"now\"><b class=\"bad\">no report</b></div>")?;
            }
            continue;
        };
        write!(out, "<div class=\"{class}\">{label}{}<div class=\"bar\" aria-hidden=\"true\">", words(value))?;
        for (class, amount) in parts(value).into_iter().filter(|(_, amount)| *amount > 0) {
            write!(out, "<i class=\"{class}\" style=\"width:{:.2}%\"></i>", 100.0 * amount as f64 / longest as f64)?;
        }
        write!(out, "</div></div>")?;
    }
    writeln!(out, "</section>")
}

pub fn gates(out: &mut String, review: &Review) -> fmt::Result {
    let rows = review.gates.iter().map(|gate| {
        let (limit, value) = review::limit_and_value(gate);
        let scope = review::scope(gate, review).map(|scope| format!("<small>scope: {}</small>", Escaped(scope)));
        format!(
            "<td><code>{}</code>{}</td><td>{}</td><td>{}</td><td><b class=\"{}\">{}</b></td>",
            Escaped(&gate.rule),
            scope.unwrap_or_default(),
            Escaped(&limit),
            Escaped(&value),
            verdict_class(gate.ok),
            review::gate_result(gate)
        )
    });
    table(out, "Gates", &["gate", "limit", "value", "result"], rows.collect())
}

pub fn changes(out: &mut String, review: &Review) -> fmt::Result {
    if !review::has_comparison(review) {
        return Ok(());
    }
    writeln!(out, "<h2>{}</h2><div class=\"pair\">", review::comparison_title(review))?;
    if review::changes(review).next().is_none() {
        writeln!(out, "<p>{}</p>", review::NO_CHANGE)?;
    }
    for list in review::changes(review) {
        let class = if list.is_worse { "warn" } else { "plain" };
        write!(out, "<section><h3>{}: <b class=\"{class}\">{}</b></h3>", list.label, list.count)?;
        names(out, list.items.iter().map(|(text, _)| text.as_str()), list.count)?;
        writeln!(out, "</section>")?;
    }
    writeln!(out, "</div>")
}

/// `first` are the first of `total` names.
pub fn names<'a>(out: &mut String, first: impl ExactSizeIterator<Item = &'a str>, total: usize) -> fmt::Result {
    let listed = first.len();
    write!(out, "<ul class=\"names\">")?;
    for (number, name) in first.enumerate() {
        if number == OPEN_ITEMS {
            write!(out, "</ul><details><summary>{} more</summary><ul class=\"names\">", total - OPEN_ITEMS)?;
        }
        write!(out, "<li>{}</li>", Escaped(name))?;
    }
    if total > listed {
        write!(out, "<li>and {} more</li>", total - listed)?;
    }
    write!(out, "</ul>{}", if listed > OPEN_ITEMS { "</details>" } else { "" })
}

pub fn shipped(out: &mut String, review: &Review) -> fmt::Result {
    let rows = review
        .shipped
        .iter()
        .map(|file| format!("<td>{}</td><td><code>{}</code></td>", Escaped(&file.name), file.sha256));
    table(out, "Shipped files", &["file", "SHA-256"], rows.collect())
}
