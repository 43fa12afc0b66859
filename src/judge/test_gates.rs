//! The gates of `[tests]`, and the warning for fewer tests.

use std::collections::HashSet;

use super::Judge;
use super::rules::Ruling;
use crate::facts::test_results::{JoinedTest, TestChanges, totals};
use crate::facts::{Combined, Waivers};
use crate::model::items::{TestResult, TestTotals, first_few};
use crate::model::review::Beside;
use crate::model::{Code, Finding, quote};
use crate::policy::Limit;
use crate::util::text::count;

pub struct Tests<'a> {
    all: Option<&'a [JoinedTest<'a>]>,
    sums: Beside<TestTotals>,
    /// Absent unless a test ran in the baseline.
    changes: Option<TestChanges<'a>>,
    /// The ids of the entries in which a test fails that is not waived, and did not fail in the baseline.
    pub newly_failing: HashSet<&'a str>,
}

impl<'a> Tests<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let (all, old) = (now.tests.as_deref(), before.and_then(|before| before.tests.as_deref()));
        let sums = Beside { now: all.map(totals), before: old.map(totals) };
        judge.outcome.review.overview.tests = sums;
        let changes = before.map(|_| TestChanges::between(old.unwrap_or_default(), all.unwrap_or_default()));
        judge.list_changes(changes.iter().flat_map(TestChanges::lists));
        let failing = changes.iter().flat_map(|changes| &changes.newly_failing);
        let newly_failing =
            failing.filter(|test| !judge.waivers.has_test(test)).map(|test| test.file.id.as_str()).collect();
        Self { all, sums, changes: changes.filter(|_| sums.before.is_some_and(|old| old.run() > 0)), newly_failing }
    }

    pub fn min_run(&self, least: u64) -> Ruling {
        let Some(ran) = self.sums.now.map(|sum| sum.run()) else { return no_report() };
        let message = format!("expected at least {least} tests to run, found {ran}");
        Ruling::of(ran, (ran < least).then(|| Finding::new(Code::PolicyTests, message)))
    }

    pub fn max_with(&self, judge: &mut Judge<'_>, result: TestResult, most: u64) -> Ruling {
        let Some(all) = self.all else { return no_report() };
        at_most(judge, most, result.name(), all.iter().filter(|test| test.result == result))
    }

    pub fn max_lost(&self, judge: &mut Judge<'_>, most: u64) -> Ruling {
        match (&self.changes, self.all) {
            (None, _) => Ruling::NeedsInBaseline("a test that ran"),
            (_, None) => no_report(),
            (Some(changes), _) => at_most(judge, most, "lost", changes.lost()),
        }
    }

    pub fn warn_without_gate(&self, judge: &mut Judge<'_>) {
        let Some(changes) =
            self.changes.as_ref().filter(|_| !judge.has_rule(|limit| matches!(limit, Limit::MaxLost(_))))
        else {
            return;
        };
        let [ran, ran_before] = [self.sums.now, self.sums.before].map(|sum| sum.unwrap_or_default().run());
        let (excused, lost): (Vec<_>, Vec<_>) = changes.lost().partition(|test| judge.waivers.excuse_test(test));
        if ran + (excused.len() as u64) < ran_before {
            let message = format!(
                "{} ran, and {ran_before} in the baseline. Lost: {}",
                count(ran as usize, "test"),
                names(&lost)
            );
            judge.findings.push(Finding::new(Code::FewerTests, message));
        }
    }
}

fn no_report() -> Ruling {
    Ruling::Needs("a test report, and there is none".into())
}

fn names(tests: &[&JoinedTest<'_>]) -> String {
    first_few(tests.iter().map(|test| quote(test.id)))
}

fn at_most<'t>(
    judge: &mut Judge<'_>,
    most: u64,
    what: &str,
    tests: impl Iterator<Item = &'t JoinedTest<'t>>,
) -> Ruling {
    let counted: Vec<_> = tests.filter(|test| !judge.waivers.excuse_test(test)).collect();
    let breach = (counted.len() as u64 > most).then(|| {
        let message = format!("expected at most {most} {what} tests, found {}: {}", counted.len(), names(&counted));
        Finding::new(Code::PolicyTests, message)
    });
    Ruling::of(counted.len(), breach)
}
