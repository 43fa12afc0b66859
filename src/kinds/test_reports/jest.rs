//! What `jest --json` writes, and Vitest's reporter `json`, which imitates it.

use super::suites::Suites;
use super::{inspection, json, values};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult, TestRun};

pub const DIALECT: Dialect = Dialect {
    name: "jest",
    title: "Jest's JSON",
    syntax: Syntax::Json { markers: &[&["numTotalTests", "testResults"], &["testResults.assertionResults"]], read },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut run = super::new_run(context);
    let is_vitest = !report.get("numRuntimeErrorTestSuites").exists() && !report.get("wasInterrupted").exists();
    let has_pending_suites = json::count(report.get("numPendingTestSuites"))? > 0;
    for file in json::list(report.get("testResults"), "test files")? {
        add_file(file, &mut run)?;
        if is_vitest {
            // Jest's message repeats the failures of the tests, but Vitest's is an error of the file itself.
            run.has_other_failure |= file.get("message").str().is_some_and(|message| !message.is_empty());
            // When a worker dies, Vitest still says `success`. What never ended is `pending`, which is Jest's word for skipped.
            let mut tests = file.get("assertionResults").items();
            run.is_cut_short |=
                (has_pending_suites && tests.len() == 0) || tests.any(|test| test.get("status").is("pending"));
        }
    }
    let says_failed =
        json::flag(report.get("success"))? == Some(false) || json::count(report.get("numFailedTestSuites"))? > 0;
    run.has_other_failure |= says_failed && run.totals.failed == 0;
    run.has_other_failure |= json::count(report.get("numFailedTests"))? > run.totals.failed;
    run.has_other_failure |=
        json::count(report.get("numRuntimeErrorTestSuites"))? > 0 || report.get("runExecError").is_set();
    run.is_cut_short |= json::flag(report.get("wasInterrupted"))? == Some(true);
    run.is_cut_short |= json::count(report.get("numTotalTests"))? > run.totals.total();
    Ok(inspection(run, json::time_since_epoch(report.get("startTime"))))
}

/// The file is no part of a test's id, since its path is absolute and differs from one checkout to the next.
fn add_file(file: Node<'_>, run: &mut TestRun) -> Result<(), Invalid> {
    let (path, failed_before) = (file.get("name").str(), run.totals.failed);
    for test in json::list(file.get("assertionResults"), "tests")? {
        // The reporter jest-junit adds such an entry to Jest's own results for a file that did not load.
        if test.get("status").is("error") {
            run.has_other_failure = true;
            continue;
        }
        let mut suites = Suites::default();
        for title in test.get("ancestorTitles").items().filter_map(Node::str) {
            suites.open(title);
        }
        let details = TestDetails {
            file: path.map(Into::into),
            line: test.at("location.line").int(),
            seconds: test.get("duration").float().map(values::in_seconds),
        };
        run.add_with(suites.path(), test.get("title").str().unwrap_or_default(), result_of(test)?, &details);
        run.explain_last(test.get("failureMessages").item(0).str());
    }
    let status = file.get("status");
    match status.str() {
        Some("failed") => run.has_other_failure |= run.totals.failed == failed_before,
        Some("passed" | "focused" | "skipped" | "pending") => {}
        _ if !status.exists() => {}
        _ => return Err(invalid(status, "the status `passed`, `failed`, `focused` or `skipped`")),
    }
    Ok(())
}

fn result_of(test: Node<'_>) -> Result<TestResult, Invalid> {
    let status = test.get("status");
    match status.str() {
        Some("passed") => {
            // Jest counts the attempts, and Vitest keeps the errors of the earlier ones.
            let errors = json::optional_list(test.get("failureMessages"), "messages")?.len();
            let was_retried = json::count(test.get("invocations"))? > 1 || errors > 0;
            Ok(if was_retried { TestResult::Flaky } else { TestResult::Passed })
        }
        Some("failed") => Ok(TestResult::Failed),
        Some("pending" | "skipped" | "todo" | "disabled") => Ok(TestResult::Skipped),
        _ => Err(invalid(status, "the status `passed`, `failed`, `pending`, `skipped`, `todo` or `disabled`")),
    }
}
