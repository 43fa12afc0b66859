//! CTRF, the Common Test Report Format.

use super::inspection;
use super::json::time_since_epoch;
use super::suites::Suites;
use super::values::{self, Earliest, is_among, means_error, means_failure};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult};

pub const DIALECT: Dialect = Dialect {
    name: "ctrf",
    title: "CTRF",
    syntax: Syntax::Json {
        // Early reporters do not name the format.
        markers: &[
            &["reportFormat=CTRF"],
            &["results.tool.name", "results.summary.passed", "results.summary.failed"],
            &["results.tool", "results.summary", "results.tests"],
        ],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (tests, summary) = (report.at("results.tests"), report.at("results.summary"));
    if !tests.is_array() {
        return Err(invalid(tests, "a list of tests in `results.tests`"));
    }
    let mut run = super::new_run(context);
    for test in tests.items() {
        let (mut suites, suite) = (Suites::default(), test.get("suite"));
        // The suite was one string before it became a list.
        for name in suite.str().into_iter().chain(suite.items().filter_map(Node::str)) {
            suites.open(name);
        }
        let details = TestDetails {
            file: test.get("filePath").str().map(Into::into),
            line: test.get("line").int(),
            seconds: test.get("duration").float().map(values::in_seconds),
        };
        run.enter(["browser", "device"].map(|key| test.get(key).str()));
        run.add_with(suites.path(), test.get("name").str().unwrap_or_default(), result_of(test)?, &details);
        run.explain_last(test.get("message").str().or(test.get("trace").str()));
        // pytest's reporter says that the test which it was interrupted in has passed, and gives it no end.
        run.is_cut_short |=
            test.get("stop").int() == Some(0) && test.get("duration").float().is_some_and(|time| time < 0.0);
    }
    let explained = run.totals.failed + run.totals.flaky;
    run.has_other_failure = count(summary.get("failed")).is_some_and(|stated| stated > explained);
    let mut created = Earliest(time_since_epoch(summary.get("start")));
    if let Some(timestamp) = report.get("timestamp").str() {
        created.add_text(timestamp);
    }
    Ok(inspection(run, created.0))
}

fn result_of(test: Node<'_>) -> Result<TestResult, Invalid> {
    let status = test.get("status");
    let word = status.str().unwrap_or_default();
    if is_among(word, &["passed"]) {
        Ok(if was_retried(test) { TestResult::Flaky } else { TestResult::Passed })
    } else if is_among(word, &["failed"]) {
        Ok(TestResult::Failed)
    } else if is_among(word, &["skipped", "pending"]) {
        Ok(TestResult::Skipped)
    } else if is_among(word, &["other"]) {
        // Reporters write `other` for whatever they have no word for, be it a `todo` or a crash.
        let has_failed = test.get("rawStatus").str().is_some_and(|raw| means_failure(raw) || means_error(raw));
        Ok(if has_failed { TestResult::Failed } else { TestResult::Skipped })
    } else {
        Err(invalid(status, "the status `passed`, `failed`, `skipped`, `pending` or `other`"))
    }
}

fn was_retried(test: Node<'_>) -> bool {
    test.get("flaky").bool() == Some(true)
        || count(test.get("retries")).is_some_and(|retries| retries > 0)
        || test.get("retryAttempts").items().any(|attempt| attempt.get("status").is("failed"))
}

fn count(node: Node<'_>) -> Option<u64> {
    values::count(node.number_token().or(node.str())?)
}
