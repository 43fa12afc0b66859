//! The gates of `[tests]`, and the warning for fewer tests.

use std::collections::HashSet;

use super::judge::{Judge, Rule};
use super::{MAX_FLAKY, MAX_LOST, MAX_SKIPPED, MIN_RUN};
use crate::facts::test_results::{JoinedTest, TestChanges, totals};
use crate::facts::{Combined, Waivers};
use crate::model::items::{TestResult, first_few};
use crate::model::review::Beside;
use crate::model::{Code, Finding, quote};

const NEEDS: &str = "a test report, and there is none";

/// Gives the ids of the entries in which a test fails that is not waived, and did not fail in the baseline.
pub fn judge(judge: &mut Judge<'_>, now: &Combined<'_>, before: Option<&Combined<'_>>) -> HashSet<String> {
    let (gates, tests, old_tests) =
        (judge.gates, now.tests.as_deref(), before.and_then(|before| before.tests.as_deref()));
    let sums = Beside { now: tests.map(totals), before: old_tests.map(totals) };
    judge.outcome.review.overview.tests = sums;

    match (gates.min_run, sums.now) {
        (None, _) => {}
        (Some(least), None) => judge.missing(Rule::new(MIN_RUN, least), NEEDS),
        (Some(least), Some(sum)) => {
            let message = format!("expected at least {least} tests to run, found {}", sum.run());
            let breach = (sum.run() < least).then(|| Finding::new(Code::PolicyTests, message));
            judge.record(Rule::new(MIN_RUN, least), sum.run(), breach);
        }
    }
    for (key, most, result) in
        [(MAX_SKIPPED, gates.max_skipped, TestResult::Skipped), (MAX_FLAKY, gates.max_flaky, TestResult::Flaky)]
    {
        match (most, tests) {
            (None, _) => {}
            (Some(most), None) => judge.missing(Rule::new(key, most), NEEDS),
            (Some(most), Some(tests)) => {
                at_most(judge, key, most, result.name(), tests.iter().filter(|test| test.result == result));
            }
        }
    }

    let changes = before.map(|_| TestChanges::between(old_tests.unwrap_or_default(), tests.unwrap_or_default()));
    judge.list_changes(changes.iter().flat_map(TestChanges::lists));
    match (gates.max_lost, &changes, sums.before.filter(|old| old.run() > 0)) {
        (Some(most), None, _) | (Some(most), _, None) => {
            judge.missing_baseline(Rule::new(MAX_LOST, most), "a test that ran")
        }
        (Some(most), ..) if tests.is_none() => judge.missing(Rule::new(MAX_LOST, most), NEEDS),
        (Some(most), Some(changes), _) => at_most(judge, MAX_LOST, most, "lost", changes.lost()),
        (None, Some(changes), Some(old)) => {
            warn_of_fewer(judge, changes, old.run(), sums.now.unwrap_or_default().run())
        }
        (None, ..) => {}
    }
    let newly_failing = changes.iter().flat_map(|changes| &changes.newly_failing);
    newly_failing.filter(|test| !judge.waivers.has_test(test)).map(|test| test.file.id.clone()).collect()
}

fn names(tests: &[&JoinedTest<'_>]) -> String {
    first_few(tests.iter().map(|test| quote(test.id)))
}

fn at_most<'t>(
    judge: &mut Judge<'_>,
    key: &'static str,
    most: u64,
    what: &str,
    tests: impl Iterator<Item = &'t JoinedTest<'t>>,
) {
    let counted: Vec<_> = tests.filter(|test| !judge.waivers.excuse_test(test)).collect();
    let breach = (counted.len() as u64 > most).then(|| {
        let message = format!("expected at most {most} {what} tests, found {}: {}", counted.len(), names(&counted));
        Finding::new(Code::PolicyTests, message)
    });
    judge.record(Rule::new(key, most), counted.len(), breach);
}

fn warn_of_fewer(judge: &mut Judge<'_>, changes: &TestChanges<'_>, ran_before: u64, ran: u64) {
    let (excused, lost): (Vec<_>, Vec<_>) = changes.lost().partition(|test| judge.waivers.excuse_test(test));
    if ran + (excused.len() as u64) < ran_before {
        let message = format!("{ran} tests ran, and {ran_before} in the baseline. Lost: {}", names(&lost));
        judge.outcome.findings.push(Finding::new(Code::FewerTests, message));
    }
}
