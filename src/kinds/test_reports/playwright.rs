//! What Playwright's reporter `json` writes. A *spec* is a test as it was written, and is run once for each project.

use super::suites::{self, Suites};
use super::values::{self, Earliest};
use super::{inspection, json};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult, TestRun};

pub const DIALECT: Dialect = Dialect {
    name: "playwright",
    title: "Playwright's JSON",
    syntax: Syntax::Json {
        markers: &[
            &["config.rootDir", "config.projects", "suites"],
            &["suites.specs", "config", "errors"],
            &["suites", "stats.expected", "stats.unexpected"],
        ],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut reader = Reader { run: super::new_run(context), ..Reader::default() };
    for file in json::list(report.get("suites"), "suites")? {
        reader.add_suite(file)?;
    }
    let Reader { mut run, mut created, .. } = reader;
    // These are of the whole run, as when a file does not load, the global setup throws or the time is up.
    run.has_other_failure |= json::optional_list(report.get("errors"), "errors")?.len() > 0;
    run.has_other_failure |= json::count(report.at("stats.unexpected"))? > run.totals.failed;
    run.has_other_failure |= json::flag(report.at("config.failOnFlakyTests"))? == Some(true) && run.totals.flaky > 0;
    run.is_cut_short |= json::count(report.at("stats.expected"))? > run.totals.passed;
    created.add_text(report.at("stats.startTime").str().unwrap_or_default());
    Ok(inspection(run, created.0))
}

#[derive(Default)]
struct Reader {
    run: TestRun,
    suites: Suites,
    created: Earliest,
}

impl Reader {
    /// The parser has bounded the depth.
    fn add_suite(&mut self, suite: Node<'_>) -> Result<(), Invalid> {
        if !suite.is_object() {
            return Err(invalid(suite, "a suite"));
        }
        // An outermost suite is named by its file, with the separator of the system that ran it.
        let title = suite.get("title").str().unwrap_or_default();
        let file = suite.get("file").str().filter(|file| *file == title.replace('\\', "/"));
        self.suites.open(file.unwrap_or(title));
        for spec in json::optional_list(suite.get("specs"), "specs")? {
            let failed_before = self.run.totals.failed;
            for test in json::list(spec.get("tests"), "tests")? {
                self.add_test(spec, test)?;
            }
            self.run.has_other_failure |=
                json::flag(spec.get("ok"))? == Some(false) && self.run.totals.failed == failed_before;
        }
        for inner in json::optional_list(suite.get("suites"), "suites")? {
            self.add_suite(inner)?;
        }
        self.suites.close();
        Ok(())
    }

    fn add_test(&mut self, spec: Node<'_>, test: Node<'_>) -> Result<(), Invalid> {
        let status = test.get("status");
        let result = match status.str() {
            Some("expected") => TestResult::Passed,
            Some("unexpected") => TestResult::Failed,
            Some("flaky") => TestResult::Flaky,
            Some("skipped") => TestResult::Skipped,
            _ => return Err(invalid(status, "the status `expected`, `unexpected`, `flaky` or `skipped`")),
        };
        // A test that the run never reached is called skipped too, but was not meant to be.
        let was_meant_to_run = test.get("expectedStatus").str().is_some_and(|expected| expected != "skipped");
        self.run.is_cut_short |= result == TestResult::Skipped && was_meant_to_run;
        let mut milliseconds = None;
        for attempt in json::optional_list(test.get("results"), "attempts")? {
            self.run.is_cut_short |= attempt.get("status").is("interrupted");
            self.created.add_text(attempt.get("startTime").str().unwrap_or_default());
            if let Some(duration) = attempt.get("duration").float() {
                *milliseconds.get_or_insert(0.0) += duration;
            }
        }
        let details = TestDetails {
            file: spec.get("file").str().map(Into::into),
            line: spec.get("line").int(),
            seconds: milliseconds.map(values::in_seconds),
        };
        // Without its project, a pass in one browser would look like a retry of a failure in another.
        let suite = match test.get("projectName").str() {
            None | Some("") => self.suites.path().to_owned(),
            Some(project) => [project, self.suites.path()].join("::"),
        };
        let name = suites::inherited(spec.get("title").str().unwrap_or_default());
        self.run.add_with(&suite, name, result, &details);
        self.run.explain_last(test.get("results").items().rev().find_map(|attempt| attempt.at("error.message").str()));
        Ok(())
    }
}
