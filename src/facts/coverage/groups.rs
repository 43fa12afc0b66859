//! Joins the reports of one dialect that share source files, without the files that are excluded.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::CoverageReports;
use super::identity::Identities;
use super::placing::{PlacedFile, PlacedReport};
use crate::facts::change::Change;
use crate::model::items::{Coverage, FileCoverage, JoinedTotals, Ratio, ReportFile};

#[derive(Default)]
pub struct Groups<'a> {
    pub all: Vec<Group<'a>>,
    /// The paths that stand for several files.
    pub namesakes: Vec<String>,
}

pub struct Group<'a> {
    /// The first of the reports.
    pub file: &'a ReportFile,
    reports: usize,
    pub lines: Ratio,
    pub branches: Option<Ratio>,
    /// Those that have something to cover.
    pub files: Vec<SourceFile<'a>>,
    pub(super) is_in_repository: bool,
}

pub struct SourceFile<'a> {
    pub coverage: Cow<'a, FileCoverage>,
    /// Its path in the repository.
    pub(super) place: Option<String>,
    /// All the files of the repository that it may be.
    candidates: Vec<String>,
    /// The first source folder of its report.
    pub(super) source: &'a str,
}

impl SourceFile<'_> {
    pub fn path(&self) -> &str {
        self.place.as_deref().unwrap_or(&self.coverage.path)
    }

    /// A file that was only renamed has not changed.
    pub fn is_changed_by(&self, change: &Change) -> bool {
        let has_changed = |path: &String| {
            change
                .files
                .get(path)
                .is_some_and(|file| file.old_path.is_none() || file.lacks_lines || !file.hunks.is_empty())
        };
        self.candidates.iter().any(has_changed)
    }
}

impl Group<'_> {
    pub fn name(&self) -> String {
        if self.reports == 1 {
            self.file.path.clone()
        } else {
            format!("{} and {} more", self.file.path, self.reports - 1)
        }
    }
}

/// A report, and its files that count, each with the number of its source file.
type Member<'p, 'a> = (&'p PlacedReport<'a>, Vec<(usize, &'p PlacedFile<'a>)>);

impl<'a> CoverageReports<'a> {
    pub fn join(&self, reports: &[PlacedReport<'a>]) -> Groups<'a> {
        let mut identities = Identities::new(self.paths_are_files);
        // Each report points to an earlier one of its group, and the first to itself.
        let mut leaders: Vec<usize> = (0..reports.len()).collect();
        let (mut first_reports, mut members) = (HashMap::new(), Vec::<Member<'_, 'a>>::new());
        for (number, report) in reports.iter().enumerate() {
            // Any two packages have an empty `__init__.py`, which must not make them one group.
            let has_code = |file: &FileCoverage| file.lines.total > 0 || file.branches.is_some();
            let files: Vec<_> =
                report.files.iter().filter(|file| !file.is_excluded && has_code(file.coverage)).collect();
            let sources =
                if reports.len() == 1 { (0..files.len()).collect() } else { identities.of(number, report, &files) };
            for source in &sources {
                let other = *first_reports.entry(*source).or_insert(number);
                let (own, other) = (leader(&mut leaders, number), leader(&mut leaders, other));
                if let Some(later) = leaders.get_mut(own.max(other)) {
                    *later = own.min(other);
                }
            }
            members.push((report, sources.into_iter().zip(files).collect()));
        }
        let mut by_leader = BTreeMap::<_, Vec<_>>::new();
        for (number, member) in members.into_iter().enumerate() {
            by_leader.entry(leader(&mut leaders, number)).or_default().push(member);
        }
        Groups {
            all: by_leader.values().filter_map(|members| group(members)).collect(),
            namesakes: identities.namesakes.into_iter().map(str::to_owned).collect(),
        }
    }
}

/// It is absent if all its lines are excluded.
fn group<'a>(members: &[Member<'_, 'a>]) -> Option<Group<'a>> {
    let mut versions = BTreeMap::<usize, (SourceFile<'a>, Vec<&FileCoverage>)>::new();
    for (report, files) in members {
        let source = report.coverage.sources.first().map_or("", String::as_str);
        for (number, file) in files {
            versions.entry(*number).and_modify(|(_, others)| others.push(file.coverage)).or_insert_with(|| {
                let place = file.place().map(str::to_owned);
                (
                    SourceFile {
                        coverage: Cow::Borrowed(file.coverage),
                        place,
                        candidates: file.places.clone(),
                        source,
                    },
                    Vec::new(),
                )
            });
        }
    }
    let mut files = Vec::new();
    for (mut file, others) in versions.into_values() {
        if !others.is_empty() {
            file.coverage = Cow::Owned(FileCoverage::join(&file.coverage, &others));
        }
        files.push(file);
    }
    Some(Group {
        file: members.first()?.0.file,
        reports: members.len(),
        lines: total(members, &files, |report| Some(report.lines), |file| Some(file.lines))?,
        branches: total(members, &files, |report| report.branches, |file| file.branches),
        is_in_repository: members.iter().all(|(report, _)| report.is_in_repository()),
        files,
    })
}

fn total(
    members: &[Member<'_, '_>],
    joined: &[SourceFile<'_>],
    of_report: fn(&Coverage) -> Option<Ratio>,
    of_file: fn(&FileCoverage) -> Option<Ratio>,
) -> Option<Ratio> {
    let mut totals = JoinedTotals::default();
    for (report, files) in members {
        let excluded = report.files.iter().filter(|file| file.is_excluded).filter_map(|file| of_file(file.coverage));
        let stated = of_report(report.coverage).unwrap_or_default().minus(excluded.sum());
        totals.add(stated, files.iter().filter_map(|(_, file)| of_file(file.coverage)).sum());
    }
    totals.joined(joined.iter().filter_map(|file| of_file(&file.coverage)).sum()).if_measured()
}

fn leader(leaders: &mut [usize], mut number: usize) -> usize {
    while let Some(parent) = leaders.get(number).copied().filter(|parent| *parent != number) {
        // Pointing past the parent keeps the chains short.
        if let (Some(grandparent), Some(own)) = (leaders.get(parent).copied(), leaders.get_mut(number)) {
            *own = grandparent;
        }
        number = parent;
    }
    number
}
