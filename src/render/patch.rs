//! The wording of the change's coverage, which all outputs for people share.

use crate::model::review::{FileGroup, Patch, PatchFile, percent};
use crate::util::text::count;

const MAX_RANGES: usize = 50;

pub const TITLE: &str = "Coverage of the change";

/// The groups, each with a short label and with what it means for the lines of its files.
const GROUPS: [(FileGroup, &str, &str); 4] = [
    (FileGroup::Unreported, "in no report", "their changed lines count as uncovered"),
    (FileGroup::Measured, "measured", "the changed lines that a report lists count"),
    (FileGroup::Excluded, "excluded", "tests, and what the policy excludes"),
    (FileGroup::Other, "not measured", "no coverage report has such files"),
];

pub struct Group<'a> {
    pub label: &'static str,
    pub meaning: &'static str,
    pub paths: Vec<&'a str>,
}

/// Those that have a file.
pub fn groups(patch: &Patch) -> impl Iterator<Item = Group<'_>> {
    let all = GROUPS.into_iter().map(|(group, label, meaning)| {
        let paths = patch.files.iter().filter(|file| file.group == group).map(|file| file.path.as_str()).collect();
        Group { label, meaning, paths }
    });
    all.filter(|group| !group.paths.is_empty())
}

/// `60% of 10 changed lines covered`.
pub fn total(patch: &Patch) -> String {
    match patch.lines.percent() {
        Some(share) => format!("{} of {} covered", percent(share), count(patch.lines.total as usize, "changed line")),
        None if patch.files.is_empty() => "no file was added or edited".into(),
        None => "no changed line is measured".into(),
    }
}

/// The commits before and after the change. A diff has none.
pub fn commits(patch: &Patch) -> Option<(&str, &str)> {
    patch.base.as_deref().zip(patch.head.as_deref())
}

/// The files that breach a gate come first, and then those with most uncovered lines.
pub fn with_uncovered_lines(patch: &Patch) -> Vec<&PatchFile> {
    let mut files: Vec<_> = patch.files.iter().filter(|file| !file.uncovered.is_empty()).collect();
    files
        .sort_by_key(|file| std::cmp::Reverse((file.is_breached, file.lines.total.saturating_sub(file.lines.covered))));
    files
}

/// `3 of 6`.
pub fn covered(file: &PatchFile) -> String {
    let why = if file.group == FileGroup::Unreported { ", in no report" } else { "" };
    format!("{} of {}{why}", file.lines.covered, file.lines.total)
}

/// `13-15, 20`.
pub fn ranges(file: &PatchFile) -> String {
    let range = |[first, last]: &[u32; 2]| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let shown = file.uncovered.iter().take(MAX_RANGES).map(range).collect::<Vec<_>>().join(", ");
    match file.uncovered.len().saturating_sub(MAX_RANGES) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
