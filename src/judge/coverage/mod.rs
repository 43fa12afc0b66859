//! The gates of `[coverage]`, and the warning for a drop.

mod changed;
mod totals;

use std::collections::BTreeSet;

use self::changed::Changed;
pub use self::totals::{BRANCHES, LINES};
use super::Judge;
use super::rules::Ruling;
use crate::facts::change::ScopedChange;
use crate::facts::coverage::{self, CoverageChanges, CoverageReports, Exclusions, Group};
use crate::facts::{Combined, Reading};
use crate::model::items::{Ratio, ReportFile, first_few};
use crate::model::{quote, shown_path};
use crate::policy::Policy;

const NO_REPORT: &str = "a coverage report, and there is none";

pub struct Coverage<'a> {
    has_reports: bool,
    pub groups: Vec<Group<'a>>,
    /// The lines and the branches of all groups.
    pub totals: Option<(Ratio, Option<Ratio>)>,
    pub totals_before: Option<(Ratio, Option<Ratio>)>,
    has_groups_in_baseline: bool,
    changes: CoverageChanges<'a>,
    /// It is present whenever a change is given.
    changed: Option<Changed>,
}

/// The extensions of the source files that are expected in some report, in lower case.
pub fn measured_extensions(reports: &[ReportFile], policy: &Policy) -> BTreeSet<String> {
    let mut all = coverage::extensions(reports);
    all.extend(policy.coverage.extensions.iter().cloned());
    all
}

/// The files of the repository that these reports have.
pub fn placed_files(reports: &[ReportFile], change: &ScopedChange<'_>) -> BTreeSet<String> {
    let reports = CoverageReports::among(&Vec::from_iter(reports), Reading::default());
    reports.place(Some(change), &Exclusions::new(&[])).into_iter().flat_map(|report| report.into_places()).collect()
}

impl<'a> Coverage<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let (change, exclusions) = (judge.change, Exclusions::new(&judge.policy.coverage.exclude));
        let before = before.map(|before| &before.coverage);
        let reports = now.coverage.place(change, &exclusions);
        let groups = now.coverage.join(&reports);
        let old_groups = before.map(|old| old.join(&old.place_before(change, &exclusions)).all).unwrap_or_default();
        let mut changes = CoverageChanges::between(&old_groups, &groups.all, change.map(|change| change.whole));
        judge.outcome.review.overview.coverage = std::mem::take(&mut changes.overview);
        judge.list_changes([changes.list()]);
        if !groups.namesakes.is_empty() {
            judge.ledger.also_done(format!(
                "the coverage of {} as that of different files, since the reports give them other lines, functions or folders",
                named(groups.namesakes.iter())
            ));
        }
        let changed = change.map(|change| {
            let mut measured = measured_extensions(judge.reports, judge.policy);
            measured.extend(coverage::extensions(before.iter().flat_map(|old| old.files())));
            measured.extend(change.measured_elsewhere.iter().cloned());
            Changed::record(judge, change, coverage::ChangedLines::of(change, &reports, &exclusions, &measured))
        });
        let (has_reports, has_groups_in_baseline) = (!reports.is_empty(), !old_groups.is_empty());
        let [totals, totals_before] = [&groups.all, &old_groups].map(|groups| {
            let branches = groups.iter().filter_map(|group| group.branches).sum::<Ratio>().if_measured();
            (!groups.is_empty()).then(|| (groups.iter().map(|group| group.lines).sum(), branches))
        });
        Self { has_reports, groups: groups.all, totals, totals_before, has_groups_in_baseline, changes, changed }
    }

    fn reports_gone(&self) -> Option<String> {
        let gone = first_few(self.changes.gone.iter().map(|name| quote(name)));
        (!self.changes.gone.is_empty()).then(|| format!("the files that the baseline has in {gone}"))
    }

    /// No gate holds while something that the baseline measured is gone, since the easiest way to a good share is to stop
    /// measuring what is not tested.
    fn unless_gone(&self, rest: Ruling) -> Ruling {
        rest.without(self.gone())
    }

    pub fn gone(&self) -> Option<String> {
        let vanished = &self.changes.vanished;
        let lines = (!vanished.is_empty()).then(|| {
            let cure = if self.changed.is_some() { "" } else { ". If they were deleted, give `--since` or `--diff`" };
            format!(
                "the lines that the baseline has in {}, most of which are no longer measured{cure}",
                named(vanished.iter())
            )
        });
        let gone: Vec<_> = self.reports_gone().into_iter().chain(lines).collect();
        (!gone.is_empty()).then(|| format!("coverage of {}", gone.join(", and of ")))
    }
}

/// The first few of some source files.
fn named(paths: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    first_few(paths.map(|path| quote(&shown_path(path.as_ref()))))
}
