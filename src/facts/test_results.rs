//! The tests of all reports, and how they differ from the baseline's.

use std::collections::HashMap;

use super::pairing::{Joiner, Unpaired};
use super::{Waivers, change_list};
use crate::model::identifier;
use crate::model::items::{Items, ReportFile, TestResult, TestRun, TestTotals};
use crate::model::review::ChangeList;

#[derive(Clone, Copy)]
pub struct JoinedTest<'a> {
    /// `suite::name`.
    pub id: &'a str,
    pub result: TestResult,
    /// The report that has this result.
    pub file: &'a ReportFile,
}

impl JoinedTest<'_> {
    pub fn ran(&self) -> bool {
        self.result != TestResult::Skipped
    }
}

/// The tests of one report. With `retries`, the attempts that follow a failure under its name and in its
/// source file belong to it.
pub fn of_report<'a>(file: &'a ReportFile, run: &'a TestRun, retries: bool) -> Vec<JoinedTest<'a>> {
    let mut tests: Vec<JoinedTest<'a>> = Vec::with_capacity(run.tests.len());
    let mut failing: HashMap<_, usize> = HashMap::new();
    for test in &run.tests {
        if retries && test.result != TestResult::Skipped {
            let key = (test.id(), run.file_of(test));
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
        tests.push(JoinedTest { id: test.id(), result: test.result, file });
    }
    tests
}

pub fn join<'a>(reports: &[&'a ReportFile], retries: bool, waivers: &dyn Waivers) -> Option<Vec<JoinedTest<'a>>> {
    let mut files = Vec::new();
    for file in reports {
        if let Items::Tests(run) = &file.report.items {
            files.push(of_report(file, run, retries));
        }
    }
    if files.len() <= 1 {
        return files.pop();
    }
    let mut joiner = Joiner::new();
    for tests in files {
        joiner.start_file();
        for test in tests {
            joiner.add(test.id, test, |new, old| {
                new.result > old.result || (new.result == old.result && waivers.has_test(old))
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

#[derive(Default)]
pub struct TestChanges<'a> {
    pub added: Vec<JoinedTest<'a>>,
    pub removed: Vec<JoinedTest<'a>>,
    pub newly_skipped: Vec<JoinedTest<'a>>,
    pub newly_failing: Vec<JoinedTest<'a>>,
}

impl<'a> TestChanges<'a> {
    pub fn between(before: &[JoinedTest<'a>], now: &[JoinedTest<'a>]) -> Self {
        let mut changes = Self::default();
        // Most runs keep their order, and tests that stand in the same place need no lookup.
        let same_start = before.iter().zip(now).take_while(|(old, new)| old.id == new.id).count();
        let mut unpaired =
            Unpaired::of(before.iter().enumerate().skip(same_start).map(|(number, old)| (number, old.id)));
        let mut left: Vec<_> = before.iter().map(Some).collect();
        for (number, new) in now.iter().enumerate() {
            let partner = if number < same_start { Some(number) } else { unpaired.take(&new.id) };
            let old = partner.and_then(|partner| left.get_mut(partner)?.take());
            match old {
                None => changes.added.push(*new),
                Some(old) if old.ran() && !new.ran() => changes.newly_skipped.push(*new),
                Some(_) => {}
            }
            if new.result == TestResult::Failed && old.is_none_or(|old| old.result != TestResult::Failed) {
                changes.newly_failing.push(*new);
            }
        }
        changes.removed.extend(left.into_iter().flatten());
        changes
    }

    /// The tests that ran in the baseline, and are now absent or skipped.
    pub fn lost(&self) -> impl Iterator<Item = &JoinedTest<'a>> {
        self.removed.iter().filter(|test| test.ran()).chain(&self.newly_skipped)
    }

    pub fn lists(&self) -> [ChangeList; 4] {
        let describe = |test: &JoinedTest<'_>| {
            let name = identifier(test.id);
            (name.clone(), name.into())
        };
        [
            change_list(["tests", "newlyFailing", "tests newly failing"], true, &self.newly_failing, describe),
            change_list(["tests", "removed", "tests removed"], true, &self.removed, describe),
            change_list(["tests", "newlySkipped", "tests newly skipped"], true, &self.newly_skipped, describe),
            change_list(["tests", "added", "tests added"], false, &self.added, describe),
        ]
    }
}
