//! Wording that the outputs for people share.

use std::borrow::Cow;

use crate::base::text::count;
use crate::report::{Entry, Report, Table, Waived};

/// What the report is about: `ledger-release (bundle 1.2.0, 2 entries)`.
pub fn subject(report: &Report) -> String {
    let Some(name) = report.name.as_deref().or(report.manifest_path()) else { return "the target".into() };
    let version = report.claims.format_version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    format!("{name} ({}{version}, {})", report.format_name(), count(report.entries.len(), "entry"))
}

pub fn verdict(report: &Report) -> &'static str {
    if report.ok() { "verified" } else { "rejected" }
}

pub fn headline(report: &Report) -> String {
    report.headline.clone().unwrap_or_else(|| format!("{} {}", verdict(report), subject(report)))
}

/// The report's own tables, and its waivers.
pub fn tables(report: &Report) -> impl Iterator<Item = Cow<'_, Table>> {
    let row = |waiver: &Waived| {
        let entry = waiver.entry.clone().unwrap_or_else(|| "(any)".into());
        vec![waiver.code.to_owned(), entry, waiver.status.to_owned(), waiver.expires.clone(), waiver.reason.clone()]
    };
    let header = &["code", "entry", "status", "expires", "reason"];
    let waivers = Table { title: "Waivers", header, rows: report.waivers.iter().map(row).collect() };
    report.tables.iter().map(Cow::Borrowed).chain([Cow::Owned(waivers)]).filter(|table| !table.rows.is_empty())
}

/// `2 errors, 1 warning`.
pub fn tally(report: &Report) -> String {
    let errors = report.findings.iter().filter(|finding| finding.is_error()).count();
    format!("{}, {}", count(errors, "error"), count(report.findings.len() - errors, "warning"))
}

/// `tests: 412, failures: 0`.
pub fn counts(entry: &Entry) -> String {
    entry.counts.iter().map(|(what, amount)| format!("{what}: {amount}")).collect::<Vec<_>>().join(", ")
}

/// The first `most` entries as a table.
pub fn entry_table(report: &Report, most: usize) -> Table {
    let row = |entry: &Entry| {
        let codes = entry.codes.iter().filter_map(|code| code.split(':').next()).map(str::to_owned);
        let mut notes: Vec<_> = codes.chain([counts(entry)]).filter(|note| !note.is_empty()).collect();
        notes.dedup();
        vec![entry.id.clone(), entry.kind.to_string(), entry.status.to_string(), notes.join(", ")]
    };
    let rows = report.entries_by_urgency().into_iter().take(most).map(row).collect();
    Table { title: "Entries", header: &["entry", "kind", "status", "notes"], rows }
}
