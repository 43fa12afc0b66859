//! Wording that the outputs for people share.

use crate::base::text::count;
use crate::report::{Entry, Report, Table};

/// What the report is about: `ledger-release (bundle 1.2.0, 2 entries)`.
pub fn subject(report: &Report) -> String {
    let Some(name) = report.name.as_deref().or(report.manifest_path()) else { return "the target".into() };
    let version = report.claims.format_version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    format!("{name} ({}{version}, {})", report.format_name(), count(report.entries.len(), "entry"))
}

pub fn verdict(report: &Report) -> &'static str {
    if report.ok() { "verified" } else { "rejected" }
}

/// `2 errors, 1 warning`.
pub fn tally(report: &Report) -> String {
    let errors = report.findings.iter().filter(|finding| finding.is_error()).count();
    format!("{}, {}", count(errors, "error"), count(report.findings.len() - errors, "warning"))
}

/// `412 tests, 0 failures`.
pub fn counts(entry: &Entry) -> String {
    entry.counts.iter().map(|(what, amount)| format!("{what}: {amount}")).collect::<Vec<_>>().join(", ")
}

/// The entries that need attention come first, so that a list which is cut still shows them.
pub fn entries_by_urgency(report: &Report) -> Vec<&Entry> {
    let mut entries: Vec<_> = report.entries.iter().collect();
    entries.sort_by_key(|entry| (entry.codes.is_empty(), entry.status.rank()));
    entries
}

/// The first `most` entries as a table.
pub fn entry_table(report: &Report, most: usize) -> Table {
    let row = |entry: &Entry| {
        let codes = entry.codes.iter().filter_map(|code| code.split(':').next()).map(str::to_owned);
        let mut notes: Vec<_> = codes.chain([counts(entry)]).filter(|note| !note.is_empty()).collect();
        notes.dedup();
        vec![entry.id.clone(), entry.kind.to_string(), entry.status.to_string(), notes.join(", ")]
    };
    let rows = entries_by_urgency(report).into_iter().take(most).map(row).collect();
    Table { title: "Entries", header: &["entry", "kind", "status", "notes"], rows }
}
