//! The wording of gates, totals and changes, which all outputs for people share.

use serde_json::Value;

use crate::model::items::{Rating, Ratio, ScanTotals, TestTotals};
use crate::model::review::{Beside, ChangeList, Gate, Mark, Review, percent};
use crate::model::{Report, SignatureCheck, Table};
use crate::util::text::count;

/// `294 passed, 3 skipped`.
pub fn tests(totals: TestTotals) -> String {
    let others = [(totals.failed, "failed"), (totals.flaky, "flaky"), (totals.skipped, "skipped")];
    let mut text = format!("{} passed", totals.passed);
    for (amount, what) in others.into_iter().filter(|(amount, _)| *amount > 0) {
        text += &format!(", {amount} {what}");
    }
    text
}

/// `2 high, 1 low`, or `none`.
pub fn findings(totals: ScanTotals) -> String {
    let rated = Rating::WORST_FIRST.map(|rating| (totals.of(rating), rating.name()));
    let all = rated.into_iter().chain([(totals.suppressed, "suppressed")]);
    let parts: Vec<_> =
        all.filter(|(amount, _)| *amount > 0).map(|(amount, what)| format!("{amount} {what}")).collect();
    if parts.is_empty() { "none".into() } else { parts.join(", ") }
}

pub fn lines(ratio: Ratio) -> String {
    format!("{} of {}", ratio.percent().map(percent).unwrap_or_default(), count(ratio.total as usize, "line"))
}

pub fn packages(total: u64) -> String {
    count(total as usize, "package")
}

fn beside<T: Copy>(figure: Beside<T>, show: fn(T) -> String) -> Option<String> {
    match (figure.now.map(show), figure.before.map(show)) {
        (Some(now), Some(before)) if now == before => Some(format!("{now}, as in the baseline")),
        (now, Some(before)) => Some(format!("{} (baseline: {before})", now.as_deref().unwrap_or("no report"))),
        (now, None) => now,
    }
}

/// The totals of the reports and who signed them, as label and text.
pub fn overview(report: &Report) -> Vec<(&'static str, String)> {
    const MAX_GROUPS: usize = 20;
    let (overview, mut all) = (&report.review.overview, Vec::new());
    all.extend(beside(overview.tests, tests).map(|text| ("tests", text)));
    all.extend(beside(overview.findings, findings).map(|text| ("findings", text)));
    for (name, group) in overview.coverage.iter().take(MAX_GROUPS) {
        all.extend(beside(*group, lines).map(|text| ("coverage", format!("{name}: {text}"))));
    }
    if overview.coverage.len() > MAX_GROUPS {
        all.push(("coverage", format!("and {} more reports", overview.coverage.len() - MAX_GROUPS)));
    }
    all.extend(beside(overview.components, packages).map(|text| ("components", text)));
    all
}

pub fn signers(report: &Report) -> Vec<String> {
    match &report.signature {
        SignatureCheck::Verified { signers } => signers.iter().map(ToString::to_string).collect(),
        SignatureCheck::NotChecked | SignatureCheck::Failed => Vec::new(),
    }
}

/// A gate's limit and its value, each with its unit.
pub fn limit_and_value(gate: &Gate) -> (String, String) {
    let show = |value: &Value| match (value, value.as_f64()) {
        (Value::Null, _) => "no evidence".into(),
        (Value::Array(names), _) => names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        (_, Some(share)) if gate.rule.starts_with("coverage.min-") => percent(share),
        // A drop is rounded up, so that one above the limit is never shown as the limit.
        (_, Some(points)) if gate.rule == "coverage.max-drop" => {
            format!("{} points", (points * 100.0 - 1e-9).ceil().abs() / 100.0)
        }
        _ => value.to_string(),
    };
    match gate.value.as_u64() {
        Some(breaches) if gate.limit.is_array() => (show(&gate.limit), format!("{} in breach", packages(breaches))),
        _ => (show(&gate.limit), show(&gate.value)),
    }
}

pub fn gate_result(gate: &Gate) -> &'static str {
    if gate.ok { "met" } else { "breached" }
}

pub fn gate_table(review: &Review) -> Table {
    let row = |gate: &Gate| {
        let (limit, value) = limit_and_value(gate);
        vec![gate.rule.clone(), limit, value, gate_result(gate).to_owned()]
    };
    Table {
        title: "Gates",
        header: &["gate", "limit", "value", "result"],
        rows: review.gates.iter().map(row).collect(),
    }
}

/// The lists in which something changed.
pub fn changes(review: &Review) -> impl Iterator<Item = &ChangeList> {
    review.changes.iter().flat_map(|changes| &changes.lists).filter(|list| list.count > 0)
}

pub const NO_CHANGE: &str = "no test, finding or component changed";

/// Whether reports were compared with a baseline's.
pub fn has_comparison(review: &Review) -> bool {
    let overview = &review.overview;
    let has_reports = overview.tests.now.or(overview.tests.before).is_some()
        || overview.findings.now.or(overview.findings.before).is_some()
        || overview.components.now.or(overview.components.before).is_some()
        || !overview.coverage.is_empty();
    review.changes.is_some() && has_reports
}

/// The totals and the changes, a line each, for an output that has no tables. It is empty if there are none.
pub fn as_lines(report: &Report) -> Vec<String> {
    let mut lines: Vec<_> = overview(report).into_iter().map(|(label, text)| format!("{label}: {text}")).collect();
    for list in changes(&report.review) {
        let names = crate::model::items::first_few_of(list.items.iter().map(|(text, _)| text.clone()), list.count);
        lines.push(format!("{} ({}): {names}", list.label, list.count));
    }
    lines
}

pub fn mark(mark: &Mark) -> String {
    let opening = if mark.is_new { "A new" } else { "A" };
    format!("{opening} {} finding: `{}` of `{}`", mark.rating.name(), mark.rule, mark.tool)
}
