//! Holds the coverage reports against the lines that a change adds.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Exclusions;
use super::paths::{extension_of, folder_of, name_of};
use super::placing::{PlacedFile, PlacedReport};
use crate::facts::change::{ChangedFile, ScopedChange, Tie};
use crate::model::items::{FileCoverage, Items, LineSpan, Ratio, ReportFile};
use crate::model::review::{FileGroup, PatchFile};

const TEST_FOLDERS: [&str; 4] = ["test", "tests", "__tests__", "spec"];

/// Why the reports cannot say how well the change is covered.
pub enum Fault<'a> {
    /// The report fits two folders, or one of its files fits two files.
    Tie {
        report: &'a ReportFile,
        places: [String; 2],
    },
    /// None of the report's files is in the repository.
    Foreign {
        report: &'a ReportFile,
    },
    /// The report only counts lines, and no other one lists them.
    OnlyTotals {
        report: &'a ReportFile,
    },
    Stale {
        report: &'a ReportFile,
        path: String,
        line: u32,
        line_count: u32,
    },
    /// The change does not say which lines of the file it changes.
    Hidden {
        path: String,
    },
}

pub struct ChangedLines<'a> {
    pub files: Vec<PatchFile>,
    pub faults: Vec<Fault<'a>>,
}

/// The extensions of the source files that coverage reports have, in lower case.
pub fn extensions<'a>(reports: impl IntoIterator<Item = &'a ReportFile>) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for file in reports {
        if let Items::Coverage(coverage) = &file.report.items {
            all.extend(coverage.files.iter().filter_map(|source| extension_of(&source.path)));
        }
    }
    all
}

impl<'a> ChangedLines<'a> {
    /// `measured` are the extensions of the files that some report should have.
    pub fn of(
        change: &ScopedChange<'_>,
        reports: &[PlacedReport<'a>],
        exclusions: &Exclusions,
        measured: &BTreeSet<String>,
    ) -> Self {
        let mut mentions = HashMap::<&str, Vec<_>>::new();
        for report in reports {
            for file in &report.files {
                for place in &file.places {
                    mentions.entry(place).or_default().push((report.file, file));
                }
            }
        }
        let mut found = Self { files: Vec::new(), faults: unusable(reports) };
        for &(path, changed) in &change.files {
            let mentions = mentions.get(path).map_or(&[][..], Vec::as_slice);
            let is_excluded_in_report = mentions.iter().any(|(_, file)| file.is_excluded && file.place().is_some());
            let (group, counted) = if is_test(path) || exclusions.has(path) || is_excluded_in_report {
                (FileGroup::Excluded, Vec::new())
            } else if !mentions.is_empty() {
                (FileGroup::Measured, found.listed_lines(path, changed, mentions))
            } else if extension_of(path).is_some_and(|extension| measured.contains(&extension)) {
                (FileGroup::Unreported, lines_with_text(changed))
            } else {
                (FileGroup::Other, Vec::new())
            };
            if changed.lacks_lines && matches!(group, FileGroup::Measured | FileGroup::Unreported) {
                found.faults.push(Fault::Hidden { path: path.to_owned() });
            }
            let (lines, uncovered) = added_among(&counted, changed);
            found.files.push(PatchFile { path: path.to_owned(), group, lines, uncovered, is_breached: false });
        }
        found
    }

    /// The lines that any report lists for a file. One is covered if any report covers it.
    fn listed_lines(
        &mut self,
        path: &str,
        changed: &ChangedFile,
        mentions: &[(&'a ReportFile, &PlacedFile<'_>)],
    ) -> Vec<LineSpan> {
        let (mut joined, mut doubt, mut is_listed) = (FileCoverage::default(), None, false);
        for &(report, file) in mentions {
            if let [one, other, ..] = file.places.as_slice() {
                doubt = Some(Fault::Tie { report, places: [one.clone(), other.clone()] });
            } else if !lists_lines(file.coverage) {
                doubt = Some(Fault::OnlyTotals { report });
            } else {
                let probes = &file.coverage.line_probes;
                let line = probes.iter().map(|probe| probe.last_line.max(0).unsigned_abs()).max().unwrap_or(0);
                // Python runs a first line even of an empty file.
                if line > changed.line_count.max(1) && !changed.lacks_lines {
                    self.faults.push(Fault::Stale {
                        report,
                        path: path.to_owned(),
                        line,
                        line_count: changed.line_count,
                    });
                }
                joined.line_probes.extend_from_slice(probes);
                is_listed = true;
            }
        }
        if !is_listed && changed.hunks.iter().any(|hunk| !hunk.new.is_empty()) {
            self.faults.extend(doubt);
        }
        joined.line_spans().unwrap_or_default()
    }
}

fn lists_lines(file: &FileCoverage) -> bool {
    !file.line_probes.is_empty() || file.lines.total == 0
}

/// The faults that reports have whatever the change is.
fn unusable<'a>(reports: &[PlacedReport<'a>]) -> Vec<Fault<'a>> {
    let all_files = reports.iter().flat_map(|report| &report.files);
    let listed: HashSet<_> =
        all_files.filter(|file| lists_lines(file.coverage)).filter_map(PlacedFile::place).collect();
    let mut faults = Vec::new();
    for placed in reports {
        let report = placed.file;
        let counted = || placed.files.iter().filter(|file| !file.is_excluded && file.coverage.lines.total > 0);
        let is_unlisted = |place: &str| !listed.contains(place);
        if let Some(Tie(places)) = &placed.tie {
            faults.push(Fault::Tie { report, places: places.clone() });
        } else if placed.files.iter().all(|file| file.coverage.lines.total == 0) {
            faults.push(Fault::OnlyTotals { report });
        } else if !placed.is_in_repository() && counted().next().is_some() {
            faults.push(Fault::Foreign { report });
        } else if !counted().any(|file| lists_lines(file.coverage))
            && counted().filter_map(PlacedFile::place).any(is_unlisted)
        {
            faults.push(Fault::OnlyTotals { report });
        }
    }
    faults
}

fn is_test(path: &str) -> bool {
    let name = name_of(path);
    name.starts_with("test_")
        || ["_test.", ".test.", ".spec."].iter().any(|part| name.contains(part))
        || name == "conftest.py"
        || name.ends_with(".d.ts")
        || folder_of(path).split('/').any(|folder| TEST_FOLDERS.contains(&folder))
}

/// All lines but the blank ones that the change adds, as uncovered.
fn lines_with_text(changed: &ChangedFile) -> Vec<LineSpan> {
    let (mut spans, mut first) = (Vec::new(), 1);
    for blank in changed.blank_lines.iter().copied().chain([u32::MAX]) {
        if first < blank {
            spans.push(LineSpan { first, last: blank - 1, is_covered: false });
        }
        first = blank.saturating_add(1);
    }
    spans
}

/// Counts the added lines that are in these spans, and gives the runs of the uncovered ones.
fn added_among(spans: &[LineSpan], changed: &ChangedFile) -> (Ratio, Vec<[u32; 2]>) {
    let (mut lines, mut uncovered) = (Ratio::default(), Vec::<[u32; 2]>::new());
    for added in changed.hunks.iter().map(|hunk| &hunk.new).filter(|added| !added.is_empty()) {
        let later = spans.get(spans.partition_point(|span| span.last < added.start)..).unwrap_or_default();
        for span in later.iter().take_while(|span| span.first < added.end) {
            let (first, last) = (span.first.max(added.start), span.last.min(added.end - 1));
            let total = u64::from(last - first) + 1;
            lines = lines.plus(Ratio { covered: if span.is_covered { total } else { 0 }, total });
            if !span.is_covered {
                uncovered.push([first, last]);
            }
        }
    }
    (lines, uncovered)
}
