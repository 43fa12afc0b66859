//! What Mocha's reporter `json` writes. A test has no status there, and stands once more in the list for its result.

use std::collections::{HashMap, HashSet};

use super::values::{self, Earliest};
use super::{inspection, json};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult, TestRun};

pub const DIALECT: Dialect = Dialect {
    name: "mocha",
    title: "Mocha's JSON",
    syntax: Syntax::Json { markers: &[&["stats.passes", "stats.failures", "tests", "failures"]], read },
};

/// All that tells one test from another of the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    full_title: &'a str,
    file: Option<&'a str>,
    has_error: bool,
    has_duration: bool,
}

impl<'a> Key<'a> {
    fn of(test: Node<'a>) -> Result<Self, Invalid> {
        let error = test.get("err");
        if error.is_set() && !error.is_object() {
            return Err(invalid(error, "an object"));
        }
        Ok(Self {
            full_title: json::text(test.get("fullTitle"))?,
            file: test.get("file").str(),
            has_error: error.members().len() > 0,
            has_duration: test.get("duration").is_set(),
        })
    }
}

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut run, stats, failures) = (super::new_run(context), report.get("stats"), report.get("failures"));
    let failing: HashSet<_> = json::list(failures, "failures")?.map(Key::of).collect::<Result<_, _>>()?;
    let (mut pending, mut failed) = (HashMap::<_, u64>::new(), HashSet::new());
    for test in json::optional_list(report.get("pending"), "tests")? {
        *pending.entry(Key::of(test)?).or_default() += 1;
    }
    for test in json::list(report.get("tests"), "tests")? {
        let key = Key::of(test)?;
        let result = if key.has_error || failing.contains(&key) {
            failed.insert(key);
            TestResult::Failed
        } else if let Some(left) = pending.get_mut(&key).filter(|left| **left > 0) {
            *left -= 1;
            TestResult::Skipped
        } else if json::count(test.get("currentRetry"))? > 0 {
            TestResult::Flaky
        } else {
            TestResult::Passed
        };
        add(&mut run, test, key, result);
    }
    run.is_cut_short = json::count(stats.get("tests"))? > run.totals.total();
    // Mocha reports a failed hook like a test. The tests that it kept from running are not listed, so no waiver may lift it.
    for failure in failures.items() {
        let key = Key::of(failure)?;
        if failed.insert(key) {
            add(&mut run, failure, key, TestResult::Failed);
            run.has_other_failure = true;
        }
    }
    run.has_other_failure |= json::count(stats.get("failures"))? > failures.items().len() as u64;
    let mut created = Earliest::default();
    created.add_text(stats.get("start").str().unwrap_or_default());
    Ok(inspection(run, created.0))
}

/// The full title is those of the suites and the test's own, with spaces between them.
fn add(run: &mut TestRun, test: Node<'_>, key: Key<'_>, result: TestResult) {
    let divided = test.get("title").str().and_then(|title| Some((key.full_title.strip_suffix(title)?, title)));
    let (suite, name) = divided.unwrap_or(("", key.full_title));
    let seconds = test.get("duration").float().map(values::in_seconds);
    run.add_with(suite.trim_end(), name, result, &TestDetails { file: key.file.map(Into::into), line: None, seconds });
    run.explain_last(test.at("err.message").str());
}
