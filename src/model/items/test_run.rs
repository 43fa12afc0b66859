//! The tests of one report.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU32;

use super::NAMED_ITEMS;
use crate::model::{Counts, Status, shown_first_line};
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

/// Where a test is and how long it took, as far as its report says. No verdict depends on a value that makes no sense,
/// such as the line 0, so it is left out.
#[derive(Clone, Debug, Default)]
pub struct TestDetails<'a> {
    pub file: Option<Cow<'a, str>>,
    /// The first line is 1.
    pub line: Option<i64>,
    pub seconds: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Test {
    /// `suite::name`, or only the name if there is no suite.
    pub(super) id: Box<str>,
    pub(super) name_start: u32,
    /// Its place among the files of the run, from 1.
    pub(super) file: Option<NonZeroU32>,
    pub line: Option<NonZeroU32>,
    /// It is NaN if it is not known, since an `Option` would make each test a fifth larger.
    pub(super) seconds: f64,
    pub result: TestResult,
}

impl Test {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn suite(&self) -> &str {
        self.id.get(..self.name_start.saturating_sub(2) as usize).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.id.get(self.name_start as usize..).unwrap_or_default()
    }

    /// It is rounded to nanoseconds, which drops the noise that a conversion from milliseconds leaves.
    pub fn seconds(&self) -> Option<f64> {
        Some((self.seconds * 1e9).round() / 1e9).filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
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

#[derive(Debug, Default)]
pub struct TestRun {
    pub(super) keeps_items: bool,
    pub(super) keeps_messages: bool,
    /// The first lines of failures, masked and cut, by the places of their tests in `tests`.
    pub(super) messages: HashMap<usize, Box<str>>,
    /// About how much memory the tests would take. Past the limit they are only counted, and the report is refused.
    pub item_bytes: u64,
    /// In the report's order. If nothing asks for items, these are only the first few that failed.
    pub tests: Vec<Test>,
    /// The files of those tests, each once.
    pub(super) files: Vec<Box<str>>,
    pub(super) file_numbers: HashMap<Box<str>, NonZeroU32>,
    /// The number of the first test of each part, and the hash of what the report calls that part.
    pub(super) parts: Vec<(usize, u64)>,
    pub totals: TestTotals,
    /// Whether the report shows a failure that belongs to none of its tests, such as a suite that could not start.
    pub has_other_failure: bool,
    /// Whether the runner stopped before its end.
    pub is_cut_short: bool,
}

impl TestRun {
    pub fn new(keeps_items: bool) -> Self {
        Self { keeps_items, ..Self::default() }
    }

    pub fn with_messages(self, keeps_messages: bool) -> Self {
        Self { keeps_messages, ..self }
    }

    pub fn keeps_messages(&self) -> bool {
        self.keeps_messages
    }

    /// Says why the latest test failed, if it did. The first text that is not blank stays.
    pub fn explain_last(&mut self, failure: Option<&str>) {
        let number = self.tests.len().saturating_sub(1);
        if self.keeps_messages
            && self.tests.last().is_some_and(|test| test.result == TestResult::Failed)
            && !self.messages.contains_key(&number)
            && let Some(line) = failure.and_then(shown_first_line)
        {
            self.item_bytes += (size_of::<(usize, Box<str>)>() + line.len()) as u64;
            self.messages.insert(number, line.into());
        }
    }

    /// `number` is the test's place in `tests`.
    pub fn message_of(&self, number: usize) -> Option<&str> {
        self.messages.get(&number).map(|line| &**line)
    }

    pub fn add(&mut self, suite: &str, name: &str, result: TestResult) {
        self.add_with(suite, name, result, &TestDetails::default());
    }

    pub fn add_with(&mut self, suite: &str, name: &str, result: TestResult, details: &TestDetails<'_>) {
        self.totals.add(result);
        if self.keeps_items {
            self.item_bytes += (size_of::<Test>() + super::ITEM_OVERHEAD + suite.len() + name.len()) as u64;
        }
        let has_room = self.keeps_items && limits::ITEM_BYTES.check(self.item_bytes).is_ok();
        if has_room || (result == TestResult::Failed && self.tests.len() < NAMED_ITEMS) {
            let id = if suite.is_empty() { name.to_owned() } else { [suite, name].join("::") };
            let file = details.file.as_deref().and_then(|file| self.number_of(file));
            self.tests.push(Test {
                name_start: u32::try_from(id.len() - name.len()).unwrap_or(u32::MAX),
                id: id.into(),
                file,
                line: details.line.and_then(|line| NonZeroU32::new(line.try_into().ok()?)),
                seconds: details.seconds.unwrap_or(f64::NAN),
                result,
            });
        }
    }

    /// The tests that follow stand in this part of the report, such as the run in one browser or of one assembly. Their
    /// ids do not say so, since the names of such parts differ from one run to the next.
    pub fn enter(&mut self, part: impl Hash) {
        if !self.keeps_items {
            return;
        }
        let mut hasher = DefaultHasher::new();
        part.hash(&mut hasher);
        self.parts.pop_if(|(first, _)| *first >= self.tests.len());
        if self.parts.last().is_none_or(|(_, latest)| *latest != hasher.finish()) {
            self.parts.push((self.tests.len(), hasher.finish()));
        }
    }

    /// It is the same for two of this run's tests, by their numbers, if they stand in parts of the same name.
    pub fn part_of(&self, number: usize) -> Option<u64> {
        let entered = self.parts.partition_point(|(first, _)| *first <= number);
        self.parts.get(entered.checked_sub(1)?).map(|(_, part)| *part)
    }

    /// Many tests may inherit one file, and it is looked up for each, so its length must be bounded.
    fn number_of(&mut self, file: &str) -> Option<NonZeroU32> {
        if file.is_empty() || limits::PATH_BYTES.check(file.len()).is_err() {
            return None;
        }
        if let Some(number) = self.file_numbers.get(file) {
            return Some(*number);
        }
        let number = NonZeroU32::new(u32::try_from(self.files.len() + 1).ok()?)?;
        // A run on Windows must name the same files as a run on Linux.
        self.files.push(file.replace('\\', "/").into());
        self.file_numbers.insert(file.into(), number);
        if self.keeps_items {
            self.item_bytes += (super::ITEM_OVERHEAD + 2 * file.len()) as u64;
        }
        Some(number)
    }

    /// The file of one of this run's tests. It may be an absolute path of the machine that ran them.
    pub fn file_of(&self, test: &Test) -> Option<&str> {
        self.files.get(test.file?.get() as usize - 1).map(|file| &**file)
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| &**file)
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
