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
    pub all: Option<&'a [JoinedTest<'a>]>,
    sums: Beside<TestTotals>,
    /// Absent unless a test ran in the baseline.
    pub changes: Option<TestChanges<'a>>,
    /// The ids of the entries in which a test fails that is not waived, and did not fail in the baseline.
    pub newly_failing: HashSet<&'a str>,
}

impl<'a> Tests<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let (all, old) = (now.tests.as_deref(), before.and_then(|before| before.tests.as_deref()));
        let sums = Beside { now: all.map(totals), before: old.map(totals) };
        judge.outcome.review.overview.tests = sums;
        let changes = before.map(|before| TestChanges::between(before, now));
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
        let Some(changes) = &self.changes else { return Ruling::NeedsInBaseline("a test that ran") };
        if self.all.is_none() {
            return no_report();
        }
        let rarer = unexcused(judge, changes.in_fewer_reports.iter());
        // With fewer reports, a test that still runs somewhere has probably lost its job. If no test has, the shards were
        // only cut anew.
        if changes.reports_now.len() < changes.reports_before.len() {
            let gone = (!rarer.is_empty()).then(|| reports_gone(changes, &rarer));
            return at_most(judge, most, "lost", changes.not_run()).without(gone);
        }
        let mut ruling = at_most(judge, most, "lost", changes.not_run().chain(&changes.in_fewer_reports));
        if let Ruling::Judged { breaches, .. } = &mut ruling
            && let Some(breach) = breaches.first_mut().filter(|_| !rarer.is_empty())
        {
            breach.message = format!("{}; of these, {} still ran, but in fewer reports", breach.message, rarer.len());
        }
        ruling
    }

    pub fn warn_without_gate(&self, judge: &mut Judge<'_>) {
        let Some(changes) =
            self.changes.as_ref().filter(|_| !judge.has_rule(|limit| matches!(limit, Limit::MaxLost(_))))
        else {
            return;
        };
        let [ran, ran_before] = [self.sums.now, self.sums.before].map(|sum| sum.unwrap_or_default().run());
        let (excused, mut lost): (Vec<_>, Vec<_>) = changes.not_run().partition(|test| judge.waivers.excuse_test(test));
        let rarer = unexcused(judge, changes.in_fewer_reports.iter());
        let mut message = format!("{} ran, and {ran_before} in the baseline", count(ran as usize, "test"));
        if !rarer.is_empty() {
            message = format!("{message}, but {} in fewer reports than there", rarer.len());
        }
        let has_shrunk = ran + (excused.len() as u64) < ran_before + rarer.len() as u64;
        lost.extend(rarer);
        if has_shrunk && !lost.is_empty() {
            judge.findings.push(Finding::new(Code::FewerTests, format!("{message}. Lost: {}", names(&lost))));
        }
    }
}

fn reports_gone(changes: &TestChanges<'_>, tests: &[&JoinedTest<'_>]) -> String {
    let (before, now) = (&changes.reports_before, &changes.reports_now);
    let paths: HashSet<_> = now.iter().map(|file| &file.path).collect();
    let absent: Vec<_> = before.iter().filter(|file| !paths.contains(&file.path)).collect();
    // The names of reports need not last, so they are only shown if they explain the difference.
    let without = if now.len() + absent.len() == before.len() {
        format!(", without {}", first_few(absent.iter().map(|file| quote(&file.path))))
    } else {
        String::new()
    };
    format!(
        "{} different test reports, as the baseline has, and found {}{without}. These tests ran in fewer: {}",
        before.len(),
        now.len(),
        names(tests)
    )
}

fn unexcused<'t>(judge: &mut Judge<'_>, tests: impl Iterator<Item = &'t JoinedTest<'t>>) -> Vec<&'t JoinedTest<'t>> {
    tests.filter(|test| !judge.waivers.excuse_test(test)).collect()
}

pub fn no_report() -> Ruling {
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
    let counted = unexcused(judge, tests);
    let breach = (counted.len() as u64 > most).then(|| {
        let message = format!("expected at most {most} {what} tests, found {}: {}", counted.len(), names(&counted));
        Finding::new(Code::PolicyTests, message)
    });
    Ruling::of(counted.len(), breach)
}
