//! The tests of one report.

use super::NAMED_ITEMS;
use crate::model::{Counts, Status};
use crate::util::limits;

/// If several reports have one test, the last in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestResult {
    Skipped,
    Passed,
    /// It failed, and passed when it was run again.
    Flaky,
    Failed,
}

impl TestResult {
    pub fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Flaky => "flaky",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Test {
    /// `suite::name`, or only the name if there is no suite.
    id: Box<str>,
    name_start: usize,
    pub result: TestResult,
}

impl Test {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn suite(&self) -> &str {
        self.id.get(..self.name_start.saturating_sub(2)).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.id.get(self.name_start..).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TestTotals {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub flaky: u64,
}

impl TestTotals {
    pub fn add(&mut self, result: TestResult) {
        match result {
            TestResult::Skipped => self.skipped += 1,
            TestResult::Passed => self.passed += 1,
            TestResult::Flaky => self.flaky += 1,
            TestResult::Failed => self.failed += 1,
        }
    }

    pub fn run(self) -> u64 {
        self.passed + self.failed + self.flaky
    }

    pub fn total(self) -> u64 {
        self.run() + self.skipped
    }
}

#[derive(Debug)]
pub struct TestRun {
    keeps_items: bool,
    /// About how much memory the tests would take. Past the limit they are only counted, and the report is refused.
    pub item_bytes: u64,
    /// In the report's order. If nothing asks for items, these are only the first few that failed.
    pub tests: Vec<Test>,
    pub totals: TestTotals,
    /// Whether the report shows a failure that belongs to none of its tests, such as a suite that could not start.
    pub has_other_failure: bool,
    /// Whether the runner stopped before its end.
    pub is_cut_short: bool,
}

impl TestRun {
    pub fn new(keeps_items: bool) -> Self {
        let totals = TestTotals::default();
        Self { keeps_items, item_bytes: 0, tests: Vec::new(), totals, has_other_failure: false, is_cut_short: false }
    }

    pub fn add(&mut self, suite: &str, name: &str, result: TestResult) {
        self.totals.add(result);
        if self.keeps_items {
            self.item_bytes += (size_of::<Test>() + super::ITEM_OVERHEAD + suite.len() + name.len()) as u64;
        }
        let has_room = self.keeps_items && limits::ITEM_BYTES.check(self.item_bytes).is_ok();
        if has_room || (result == TestResult::Failed && self.tests.len() < NAMED_ITEMS) {
            let id = if suite.is_empty() { name.to_owned() } else { [suite, name].join("::") };
            self.tests.push(Test { name_start: id.len() - name.len(), id: id.into(), result });
        }
    }

    /// Removes the latest test, which had passed or was flaky.
    pub fn take_back_pass(&mut self, result: TestResult) {
        let count = if result == TestResult::Flaky { &mut self.totals.flaky } else { &mut self.totals.passed };
        *count = count.saturating_sub(1);
        self.tests.pop_if(|test| test.result == result);
    }

    pub fn status(&self) -> Status {
        if self.totals.failed > 0 || self.has_other_failure {
            Status::Fail
        } else if self.is_cut_short || self.totals.run() == 0 {
            Status::Blocked
        } else {
            Status::Pass
        }
    }

    pub(super) fn counts(&self) -> Counts {
        let totals = self.totals;
        vec![
            ("tests", totals.total()),
            ("failures", totals.failed),
            ("skipped", totals.skipped),
            ("flaky", totals.flaky),
        ]
    }
}
