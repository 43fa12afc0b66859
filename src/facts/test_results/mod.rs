//! The tests of all reports, and how they differ from the baseline's.

mod changes;
mod names;
mod renames;

use std::collections::HashMap;

pub use self::changes::TestChanges;
pub use self::names::lasting;
use super::pairing::Joiner;
use super::{Waivers, are_originals};
use crate::model::items::{Items, ReportFile, Test, TestResult, TestRun, TestTotals};

#[derive(Clone, Copy)]
pub struct JoinedTest<'a> {
    /// `suite::name`.
    pub id: &'a str,
    pub result: TestResult,
    /// In how many reports it ran. A copy of a report does not count.
    pub runs: u32,
    pub test: &'a Test,
    /// The report that has this result.
    pub file: &'a ReportFile,
}

impl JoinedTest<'_> {
    pub fn ran(&self) -> bool {
        self.result != TestResult::Skipped
    }
}

/// The tests of one report. With `retries`, the attempts that follow a failure belong to it, if they have its
/// name, suite and source file, and stand in the same part of the report.
pub fn of_report<'a>(file: &'a ReportFile, run: &'a TestRun, retries: bool) -> Vec<JoinedTest<'a>> {
    let mut tests: Vec<JoinedTest<'a>> = Vec::with_capacity(run.tests.len());
    let mut failing: HashMap<_, usize> = HashMap::new();
    for (number, test) in run.tests.iter().enumerate() {
        if retries && test.result != TestResult::Skipped {
            let key = (test.suite(), test.name(), run.file_of(test), run.part_of(number));
            if let Some(earlier) = failing.get(&key).and_then(|number| tests.get_mut(*number)) {
                if test.result != TestResult::Failed {
                    earlier.result = TestResult::Flaky;
                    failing.remove(&key);
                }
                continue;
            }
            if test.result == TestResult::Failed {
                failing.insert(key, tests.len());
            }
        }
        let runs = u32::from(test.result != TestResult::Skipped);
        tests.push(JoinedTest { id: test.id(), result: test.result, runs, test, file });
    }
    tests
}

pub fn join<'a>(reports: &'a [ReportFile], retries: bool, waivers: &dyn Waivers) -> Option<Vec<JoinedTest<'a>>> {
    let mut files = Vec::new();
    for (file, is_original) in reports.iter().zip(are_originals(reports)) {
        if let Items::Tests(run) = &file.report.items {
            files.push((of_report(file, run, retries), is_original));
        }
    }
    if files.len() <= 1 {
        return files.pop().map(|(tests, _)| tests);
    }
    let mut joiner = Joiner::new();
    for (tests, is_original) in files {
        joiner.start_file();
        for test in tests {
            joiner.merge(lasting(test.id), test, |new, old| {
                let runs = if is_original { old.runs.saturating_add(new.runs) } else { old.runs };
                if new.result > old.result || (new.result == old.result && waivers.has_test(old)) {
                    *old = new;
                }
                old.runs = runs;
            });
        }
    }
    Some(joiner.finish())
}

pub fn totals(tests: &[JoinedTest<'_>]) -> TestTotals {
    let mut totals = TestTotals::default();
    for test in tests {
        totals.add(test.result);
    }
    totals
}
