//! Tests.

use super::fields::{Fields, Object, Sort, Wanted};
use crate::model::items::{Test, TestResult, TestRun, TestTotals};

#[derive(Clone, Copy)]
pub struct RunTotals {
    pub counts: TestTotals,
    pub has_other_failure: bool,
    pub is_cut_short: bool,
}

pub fn totals<'a>(of: Option<RunTotals>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .count("total", |it| it.counts.total())
        .count("passed", |it| it.counts.passed)
        .count("failed", |it| it.counts.failed)
        .count("skipped", |it| it.counts.skipped)
        .count("flaky", |it| it.counts.flaky)
        .flag("failedOutsideTests", |it| it.has_other_failure)
        .flag("cutShort", |it| it.is_cut_short)
        .finish()
}

#[derive(Clone, Copy)]
pub struct TestItem<'a> {
    pub run: &'a TestRun,
    pub test: &'a Test,
    /// With `retries`, it is that of all its attempts.
    pub result: TestResult,
}

pub fn test<'a>(of: Option<TestItem<'a>>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .text("id", Sort::Name, |it| Some(it.test.id()))
        .text("suite", Sort::Name, |it| Some(it.test.suite()))
        .text("name", Sort::Name, |it| Some(it.test.name()))
        .text("status", Sort::OneOf(&["passed", "failed", "skipped", "flaky"]), |it| Some(it.result.name()))
        .text("file", Sort::Path, |it| it.run.file_of(it.test))
        .whole("line", |it| it.test.line.map(|line| line.get().into()))
        .fraction("seconds", |it| it.test.seconds())
        .finish()
}
