//! The part of the page that an author acts on: failed tests, findings, and the changed lines that no test covers.

use std::fmt::{self, Write};

use super::super::view::Escaped;
use super::super::{marks, patch};
use super::review::names;
use super::table_folded_after;
use crate::model::Report;

/// The rest is folded, so that neither table pushes the other out of sight.
const OPEN_ROWS: usize = 10;
/// Of each list of files.
const MAX_FILES: usize = 1000;

pub fn marks(out: &mut String, report: &Report, are_errors: bool) -> fmt::Result {
    let (title, class) = if are_errors { ("To fix", "bad") } else { ("To look at", "warn") };
    let all = marks::all(report);
    let rows = all.iter().filter(|shown| shown.is_error == are_errors).map(|shown| {
        let details: String = shown.details().map(|text| format!("<small>{}</small>", Escaped(text))).collect();
        format!(
            "<td><b class=\"{class}\">{}</b></td><td><code>{}</code></td><td><code>{}</code>{details}</td>",
            shown.sort(),
            Escaped(&shown.place()),
            Escaped(&shown.name())
        )
    });
    table_folded_after(OPEN_ROWS, out, title, &["what", "place", "name"], rows.collect())?;
    if report.review.marks_left_out > 0 && all.last().is_some_and(|last| last.is_error == are_errors) {
        writeln!(out, "<p>And {} more.</p>", report.review.marks_left_out)?;
    }
    Ok(())
}

pub fn coverage(out: &mut String, report: &Report) -> fmt::Result {
    let Some(change) = &report.review.patch else { return Ok(()) };
    let files = patch::with_uncovered_lines(change);
    write!(out, "<div class=\"cards apart\"><section><h2>{}</h2>", patch::TITLE)?;
    write!(out, "<div class=\"now\">{}", patch::total(change))?;
    if let Some(share) = change.lines.percent() {
        let missed = if files.iter().any(|file| file.is_breached) { "bad" } else { "warn" };
        write!(out, "<div class=\"bar\" aria-hidden=\"true\">")?;
        for (class, width) in [("good", share), (missed, 100.0 - share)].into_iter().filter(|(_, width)| *width > 0.0) {
            write!(out, "<i class=\"{class}\" style=\"width:{width:.2}%\"></i>")?;
        }
        write!(out, "</div>")?;
    }
    write!(out, "</div>")?;
    if let Some((base, head)) = patch::commits(change) {
        write!(
            out,
            "<div class=\"before\">from <code>{}</code> to <code>{}</code></div>",
            Escaped(base),
            Escaped(head)
        )?;
    }
    writeln!(out, "</section></div>")?;

    let rows = files.iter().take(MAX_FILES).map(|file| {
        let (path, covered, ranges) = (Escaped(&file.path), patch::covered(file), patch::ranges(file));
        format!(
            "<td><code>{path}</code></td><td><span class=\"label\">covered: </span>{covered}</td>\
             <td><span class=\"label\">uncovered: </span>{ranges}</td>"
        )
    });
    table_folded_after(OPEN_ROWS, out, "Uncovered lines", &["file", "covered", "uncovered lines"], rows.collect())?;
    if files.len() > MAX_FILES {
        writeln!(out, "<p>And {} more files.</p>", files.len() - MAX_FILES)?;
    }
    if change.files.is_empty() {
        return Ok(());
    }
    writeln!(out, "<h2>Changed files</h2><div class=\"pair\">")?;
    for patch::Group { label, meaning, paths } in patch::groups(change) {
        write!(out, "<section><h3>{label}: {}</h3><small>{meaning}</small>", paths.len())?;
        names(out, paths.iter().copied().take(MAX_FILES), paths.len())?;
        writeln!(out, "</section>")?;
    }
    writeln!(out, "</div>")
}
