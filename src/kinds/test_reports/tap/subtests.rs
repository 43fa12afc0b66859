//! Turns TAP's test points into leaf tests. A subtest's name and result stand after its tests, so they must wait here.

use std::collections::BTreeMap;

use super::line::{Directive, Point};
use crate::kinds::test_reports::suites::Suites;
use crate::model::items::{TestDetails, TestResult, TestRun, TestTotals};

enum Entry<'a> {
    /// Most tests have no details, and any number of them may wait here.
    Test(Point<'a>, Option<Box<TestDetails<'a>>>),
    /// A suite of Node's that has no tests. It is printed like a test.
    EmptySuite(Point<'a>),
    /// The place of a test point that turned out to sum up the subtest after it.
    Taken,
    /// The start of a subtest, with the test point that sums it up.
    Start(Option<Point<'a>>),
    End {
        is_plan_met: bool,
    },
}

#[derive(Default)]
pub struct Subtests<'a> {
    entries: Vec<Entry<'a>>,
    /// The first lines of failures, by the places in `entries`.
    failures: BTreeMap<usize, &'a str>,
}

struct OpenSubtest<'a> {
    point: Option<Point<'a>>,
    before: TestTotals,
    /// Whether it or a subtest around it is marked `TODO`.
    may_fail: bool,
}

impl<'a> Subtests<'a> {
    pub fn add(&mut self, point: Point<'a>) {
        self.entries.push(Entry::Test(point, None));
    }

    /// Adds to what is known about the latest test point, if that is a leaf.
    pub fn describe_last(&mut self, more: TestDetails<'a>) {
        if let Some(Entry::Test(_, details)) = self.entries.last_mut() {
            let details = details.get_or_insert_default();
            details.file = details.file.take().or(more.file);
            details.line = details.line.or(more.line);
            details.seconds = details.seconds.or(more.seconds);
        }
    }

    pub fn explain_last(&mut self, line: &'a str) {
        if let Some(Entry::Test(..)) = self.entries.last() {
            self.failures.insert(self.entries.len() - 1, line);
        }
    }

    pub fn replace_last(&mut self, point: Point<'a>) {
        if let Some(Entry::Test(last, _)) = self.entries.last_mut() {
            *last = point;
        }
    }

    pub fn mark_last_as_suite(&mut self) {
        if let Some(last) = self.entries.last_mut()
            && let Entry::Test(point, _) = *last
        {
            *last = Entry::EmptySuite(point);
        }
    }

    pub fn has_open_brace(&self) -> bool {
        matches!(self.entries.last(), Some(Entry::Test(Point { opens_brace: true, .. }, _)))
    }

    /// Gives the place by which `end` finds the subtest.
    pub fn start(&mut self) -> usize {
        self.entries.push(Entry::Start(None));
        self.entries.len() - 1
    }

    pub fn end(&mut self, start: usize, point: Option<Point<'a>>, is_plan_met: bool) {
        if let Some(entry) = self.entries.get_mut(start) {
            *entry = Entry::Start(point);
        }
        self.entries.push(Entry::End { is_plan_met });
    }

    /// If the test before this subtest opened a brace, it is the subtest's own point and no leaf.
    pub fn take_point_before(&mut self, start: usize) -> Option<Point<'a>> {
        let entry = self.entries.get_mut(start.checked_sub(1)?)?;
        let Entry::Test(point @ Point { opens_brace: true, .. }, _) = *entry else { return None };
        *entry = Entry::Taken;
        Some(point)
    }

    /// Every subtest must have ended.
    pub fn move_to(&mut self, run: &mut TestRun, version: u64) {
        let (mut suites, mut open) = (Suites::default(), Vec::<OpenSubtest<'_>>::new());
        for (place, entry) in self.entries.drain(..).enumerate() {
            let failure = self.failures.remove(&place);
            let may_fail = open.last().is_some_and(|subtest| subtest.may_fail);
            let result_of = |point: Point<'_>| match point.directive {
                Some(Directive::Todo) => TestResult::Skipped,
                // TAP 14 lets a skipped test fail. Before it, prove and Node fail the run for one.
                Some(Directive::Skip) if point.is_ok || version >= 14 => TestResult::Skipped,
                _ if point.is_ok => TestResult::Passed,
                _ if may_fail => TestResult::Skipped,
                _ => TestResult::Failed,
            };
            match entry {
                Entry::Test(point, details) => {
                    let details = details.map(|details| *details).unwrap_or_default();
                    run.add_with(suites.path(), &point.name(), result_of(point), &details);
                    run.explain_last(failure);
                }
                Entry::EmptySuite(point) => run.has_other_failure |= result_of(point) == TestResult::Failed,
                Entry::Taken => {}
                Entry::Start(point) => {
                    suites.open(&point.map(|point| point.name()).unwrap_or_default());
                    let is_todo = point.is_some_and(|point| point.directive == Some(Directive::Todo));
                    open.push(OpenSubtest { point, before: run.totals, may_fail: may_fail || is_todo });
                }
                Entry::End { is_plan_met } => {
                    suites.close();
                    let Some(OpenSubtest { point: Some(point), before, .. }) = open.pop() else {
                        run.is_cut_short = true;
                        continue;
                    };
                    run.is_cut_short |= !is_plan_met && !may_fail;
                    if run.totals == before {
                        run.add(suites.path(), &point.name(), result_of(point));
                    } else if run.totals.failed == before.failed && result_of(point) == TestResult::Failed {
                        run.has_other_failure = true;
                    }
                }
            }
        }
    }
}
