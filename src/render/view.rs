//! Wording that the outputs for people share.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Write};

use crate::model::{
    Code, Entry, Finding, Item, JsonForm, Omitted, Report, SignatureCheck, Site, Table, Totals, WaiverResult,
};
use crate::util::text::count;

/// What the report is about: `ledger-release (bundle 1.2.0, 2 entries)`.
pub fn subject(report: &Report) -> String {
    let Some(name) = report.release.name.as_deref().or(report.manifest_path()) else { return "the target".into() };
    if report.is_of_downloads() {
        // A rejection is not one of the files that were admitted.
        match report.refused().count() {
            0 if !report.ok() => return format!("the run on {name}"),
            refused if refused > 0 && refused < report.artifacts.len() => return format!("{refused} of {name}"),
            _ => {}
        }
        let is_unsigned = report.ok() && report.signature == SignatureCheck::NotChecked;
        return if is_unsigned { format!("{name} (only a digest, and no signer)") } else { name.into() };
    }
    let version = report.release.format_version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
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
    let row = |waiver: &WaiverResult| {
        let scope: Vec<_> = [&waiver.entry, &waiver.path].into_iter().flatten().map(String::as_str).collect();
        let scope = if scope.is_empty() { "(any)".into() } else { scope.join(", ") };
        vec![
            waiver.item.as_deref().or(waiver.rule.as_deref()).unwrap_or(waiver.code).to_owned(),
            scope,
            waiver.status.to_owned(),
            waiver.expires.clone().unwrap_or_else(|| "after this run".into()),
            waiver.reason.clone(),
        ]
    };
    let header = &["waived", "in", "status", "expires", "reason"];
    let waivers = Table { title: "Waivers", header, rows: report.waivers().iter().map(row).collect() };
    report.tables.iter().map(Cow::Borrowed).chain([Cow::Owned(waivers)]).filter(|table| !table.rows.is_empty())
}

/// `2 errors, 1 warning`.
pub fn finding_counts(report: &Report) -> String {
    let errors = report.findings().iter().filter(|finding| finding.is_error()).count();
    let (warnings, omitted) = (report.findings().len() - errors, report.omitted());
    let all = format!("{}, {}", count(errors + omitted.errors, "error"), count(warnings + omitted.warnings, "warning"));
    if omitted == Omitted::default() {
        all
    } else {
        format!("{all}, of which {} are only counted", omitted.errors + omitted.warnings)
    }
}

/// The headline, followed by a line for each check that was not done.
pub fn headline_with_skipped_checks(report: &Report) -> String {
    let mut text = headline(report);
    for check in report.checks().not_checked() {
        text.push_str("\nNot checked: ");
        text.push_str(check);
    }
    text
}

/// `tests: 412, failures: 0`.
pub fn counts(entry: &Entry) -> String {
    entry.counts.iter().map(|(what, amount)| format!("{what}: {amount}")).collect::<Vec<_>>().join(", ")
}

/// The first `most` entries as a table.
pub fn entry_table(report: &Report, most: usize) -> Table {
    let row = |entry: &Entry| {
        let notes: Vec<_> = [entry_codes(entry), counts(entry)].into_iter().filter(|note| !note.is_empty()).collect();
        vec![
            entry.id.clone(),
            entry.kind.to_string(),
            entry.shown_as.unwrap_or(entry.status.name()).to_owned(),
            notes.join(", "),
        ]
    };
    let rows = report.entries_by_urgency().into_iter().take(most).map(row).collect();
    Table { title: "Entries", header: &["entry", "kind", "status", "notes"], rows }
}

pub fn entry_codes(entry: &Entry) -> String {
    let mut codes: Vec<_> = entry.codes.iter().filter_map(|code| code.split(':').next()).collect();
    codes.dedup();
    codes.join(", ")
}

/// `3 bundles: 2 verified, 1 rejected`.
pub fn totals(totals: &Totals) -> String {
    let Totals { verified, rejected, .. } = totals;
    let mut text = format!("{}: {verified} verified, {rejected} rejected", count(verified + rejected, "bundle"));
    if !totals.run.report.ok() {
        text.push_str("; the run as a whole is rejected");
    }
    text
}

/// Groups the findings by code and severity. The groups are in the order of their first findings.
pub fn group_by_code<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Vec<&'a Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut group_indexes = HashMap::new();
    for finding in findings {
        let index = *group_indexes.entry((finding.code, finding.is_error())).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

/// `PLACE: MESSAGE`, or only the message if the place would add nothing to it.
pub fn message_with_place(finding: &Finding) -> String {
    let Finding { place, message, .. } = finding;
    let message_names_file = place.path.as_ref().is_none_or(|path| message.contains(&format!("`{path}`")));
    if place.line.is_none() && message_names_file { message.clone() } else { format!("{place}: {message}") }
}

/// The place of a finding that stands in the row of a file, if it is another file that the message does not name.
pub fn place_beside(finding: &Finding, file: &str) -> Option<String> {
    let path = finding.place.path.as_ref()?;
    (path != file && !finding.message.contains(&format!("`{path}`"))).then(|| finding.place.to_string())
}

/// `TARGET: PLACE: MESSAGE`, for an output that mixes the findings of many targets.
pub fn message_with_target(item: &Item, finding: &Finding, many: bool) -> String {
    target_prefix(item, many) + &message_with_place(finding)
}

pub fn target_prefix(item: &Item, many: bool) -> String {
    let is_target = !matches!(item.json, JsonForm::Result);
    if many && is_target { format!("{}: ", *item.target) } else { String::new() }
}

/// The file, line and column that an annotation points to. The file's path is relative to the working folder.
pub fn location(item: &Item, finding: &Finding) -> (String, Option<usize>, Option<usize>) {
    let folder = match &item.site {
        Site::File(archive) => return (archive.to_string(), None, None),
        Site::Folder(folder) => folder.as_str(),
    };
    // A file that is not there cannot be annotated, but the line that lists it can.
    let is_missing = matches!(
        finding.code,
        Code::EntryMissing | Code::ArchiveIndexMissing | Code::ProvenanceDetachedSignatureMissing
    );
    let place = match &finding.related {
        Some(listed_at) if is_missing => &**listed_at,
        _ => &finding.place,
    };
    let manifest = item.report.manifest_path();
    let has_no_manifest = folder.is_empty() || item.report.format == "reports";
    let is_in_folder = |path: &str| manifest.is_some() || (has_no_manifest && !path.starts_with(['/', '~']));
    let file = match place.path.as_deref() {
        Some(path) if is_in_folder(path) => path,
        _ => manifest.unwrap_or_default(),
    };
    let parts: Vec<_> = [folder, file.trim_start_matches('/')].into_iter().filter(|part| !part.is_empty()).collect();
    (if parts.is_empty() { ".".into() } else { parts.join("/") }, place.line, place.column)
}

/// Displays text so that it is safe in XML or HTML, also within an attribute.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for c in self.0.chars() {
            match c {
                '&' => f.write_str("&amp;")?,
                '<' => f.write_str("&lt;")?,
                '>' => f.write_str("&gt;")?,
                '"' => f.write_str("&quot;")?,
                '\'' => f.write_str("&#39;")?,
                _ => f.write_char(c)?,
            }
        }
        Ok(())
    }
}
