//! The wording of gates, totals and changes, which all outputs for people share.

use serde_json::Value;

use super::patch;
use crate::model::artifact::Artifact;
use crate::model::items::{Rating, Ratio, ScanTotals, TestTotals, first_few_of};
use crate::model::review::{Beside, ChangeList, Gate, GatedFiles, Overview, Review, percent};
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

/// The totals of the reports, as label and text. Those of several downloads say how many of them they add up.
pub fn overview(report: &Report) -> Vec<(&'static str, String)> {
    let mut all = totals(&report.review.overview);
    if report.artifacts.len() > 1 {
        for (label, text) in &mut all {
            let has_it = |Artifact { overview, .. }: &&Artifact| match *label {
                "tests" => overview.tests.now.is_some(),
                "findings" => overview.findings.now.is_some(),
                "components" => overview.components.now.is_some(),
                _ => false,
            };
            let files = report.artifacts.iter().filter(has_it).count();
            if files > 0 {
                *text += &format!(", in what is attested about {}", count(files, "file"));
            }
        }
    }
    all
}

pub fn totals(overview: &Overview) -> Vec<(&'static str, String)> {
    const MAX_GROUPS: usize = 20;
    let mut all = Vec::new();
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
        (Value::Null, _) if gate.ok => "nothing to measure".into(),
        (Value::Null, _) => "no evidence".into(),
        (Value::Array(names), _) => names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        (_, Some(share)) if gate.rule.starts_with("coverage.min-") => percent(share),
        // A drop is rounded up, so that one above the limit is never shown as the limit.
        (_, Some(points)) if gate.rule == "coverage.max-drop" => {
            let points = (points * 100.0 - 1e-9).ceil().abs() / 100.0;
            format!("{points} {}", if points == 1.0 { "point" } else { "points" })
        }
        _ => value.to_string(),
    };
    if let Some(GatedFiles { judged, breached }) = gate.files.filter(|files| files.judged > 1) {
        let limit = if gate.judged.is_some() { "0".into() } else { show(&gate.limit) };
        return (limit, format!("{breached} of {judged} files in breach"));
    }
    match gate.value.as_u64() {
        Some(breaches) if let Some(judged) = gate.judged => {
            ("0".into(), format!("{breaches} in breach, {judged} judged"))
        }
        Some(breaches) if gate.limit.is_array() => (show(&gate.limit), format!("{} in breach", packages(breaches))),
        _ => (show(&gate.limit), show(&gate.value)),
    }
}

pub fn gate_result(gate: &Gate) -> &'static str {
    if gate.ok { "met" } else { "breached" }
}

/// Which files a gate is for. It is absent if the policy has no scopes.
pub fn scope<'a>(gate: &'a Gate, review: &Review) -> Option<&'a str> {
    gate.scope.as_deref().or_else(|| review.gates.iter().any(|gate| gate.scope.is_some()).then_some("(the rest)"))
}

pub fn gate_header(review: &Review) -> &'static [&'static str] {
    if review.gates.iter().any(|gate| gate.scope.is_some()) {
        &["scope", "gate", "limit", "value", "result"]
    } else {
        &["gate", "limit", "value", "result"]
    }
}

pub fn gate_table(review: &Review) -> Table {
    let row = |gate: &Gate| {
        let (limit, value) = limit_and_value(gate);
        let cells = [gate.rule.clone(), limit, value, gate_result(gate).to_owned()];
        scope(gate, review).map(str::to_owned).into_iter().chain(cells).collect()
    };
    Table { title: "Gates", header: gate_header(review), rows: review.gates.iter().map(row).collect() }
}

/// The date shows a baseline that has stopped moving on.
pub fn comparison_title(review: &Review) -> String {
    let date = review.baseline_date.map(|time| format!(" of {}", time.date_naive()));
    format!("Against the baseline{}", date.unwrap_or_default())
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
    let of_change = report.review.patch.iter().map(|change| ("change", patch::total(change)));
    let mut lines: Vec<_> = of_change.chain(overview(report)).map(|(label, text)| format!("{label}: {text}")).collect();
    if report.artifacts.len() > 1 && !report.ok() {
        let refused = report.refused().count();
        lines.push(format!("admitted: {}", count(report.artifacts.len() - refused, "file")));
        if refused > 0 {
            let names = first_few_of(report.refused().map(|artifact| artifact.path.clone()), refused);
            lines.push(format!("refused ({refused}): {names}"));
        }
    }
    for list in changes(&report.review) {
        let names = first_few_of(list.items.iter().map(|(text, _)| text.clone()), list.count);
        lines.push(format!("{} ({}): {names}", list.label, list.count));
    }
    lines
}
