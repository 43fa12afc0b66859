//! What `go test -json` prints: an event on each line, among whatever the go command prints as plain text.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::inspection;
use super::values::Earliest;
use crate::kinds::dialect::{Dialect, Head, Syntax, Text};
use crate::kinds::{Context, Invalid, check_number_of_parts};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult, TestRun};
use crate::util::limits;

pub const DIALECT: Dialect = Dialect {
    name: "gotest",
    title: "`go test -json`",
    syntax: Syntax::Text { line_starts: EVENT_STARTS, recognises, read },
};

const EVENT_STARTS: &[&str] = &["{\"Time\":", "{\"Action\":", "{\"ImportPath\":", "{\"Package\":"];
const PACKAGE_ACTIONS: &[&str] = &["start", "run", "pause", "cont", "output", "bench", "pass", "fail", "skip"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event<'a> {
    #[serde(borrow)]
    time: Cow<'a, str>,
    #[serde(borrow)]
    action: Cow<'a, str>,
    #[serde(borrow)]
    package: Cow<'a, str>,
    #[serde(borrow)]
    test: Cow<'a, str>,
    #[serde(borrow)]
    output: Cow<'a, str>,
    #[serde(borrow)]
    import_path: Cow<'a, str>,
    elapsed: Option<f64>,
}

fn recognises(head: Head<'_>) -> bool {
    let lines = head.text.lines().filter(|line| EVENT_STARTS.iter().any(|start| line.starts_with(start)));
    lines.filter_map(|line| serde_json::from_str::<Event<'_>>(line).ok()).any(|event| match &*event.action {
        "build-fail" => !event.import_path.is_empty(),
        // `go build -json` prints these too, but a compiler's errors may fill all of the head that we see.
        "build-output" => !event.import_path.is_empty() && !head.is_whole_file,
        action => PACKAGE_ACTIONS.contains(&action) && !(event.package.is_empty() && event.test.is_empty()),
    })
}

fn read(text: Text<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut run, mut created) = (super::new_run(context), Earliest::default());
    // The events of several packages may be interleaved. One that has ended stays here as `None`.
    let mut packages: BTreeMap<Cow<'_, str>, Option<Package<'_>>> = BTreeMap::new();
    for (number, line) in text.lines() {
        let event = match event_in(line.trim()) {
            Ok(Some(event)) => event,
            Ok(None) => {
                // Before Go 1.24, a package that did not build was only reported in plain text.
                run.has_other_failure |= line.split_ascii_whitespace().next() == Some("FAIL");
                continue;
            }
            Err(_) => {
                return Err(text.invalid(number, "expected an event of `go test -json`: the file may be cut short"));
            }
        };
        run.has_other_failure |= event.action == "build-fail";
        if !PACKAGE_ACTIONS.contains(&&*event.action) {
            continue;
        }
        if event.action == "output" && matches!(packages.get(&event.package), Some(None)) {
            continue;
        }
        check_number_of_parts(packages.len())?;
        let slot = packages.entry(event.package.clone()).or_default();
        if let Some(unfinished) = slot.take_if(|_| event.action == "start") {
            unfinished.add_to(&mut run, &event.package, None);
        }
        if slot.is_none() {
            created.add_text(&event.time);
        }
        let (package, result) = (slot.get_or_insert_default(), result_named(&event.action));
        package.has_panicked |= event.output.starts_with("panic: ");
        if !event.test.is_empty() {
            if event.action == "run" {
                package.start_test(event.test, None, None);
            } else if let Some(result) = result {
                package.end_test(event.test, result, event.elapsed);
            } else if context.keeps_messages && tells_of_failure(&event.output) {
                package.explain(&event.test, event.output);
            }
        } else if let Some(ended) = slot.take_if(|_| result.is_some()) {
            ended.add_to(&mut run, &event.package, result);
        }
    }
    for (name, package) in packages {
        if let Some(unfinished) = package {
            unfinished.add_to(&mut run, &name, None);
        }
    }
    Ok(inspection(run, created.0))
}

/// Gives `None` for a line of other output, and an error for one that is a broken event.
fn event_in(line: &str) -> Result<Option<Event<'_>>, serde_json::Error> {
    if !line.starts_with('{') {
        // Output that does not end its line stands before the next event.
        let event = EVENT_STARTS.iter().find_map(|start| line.get(line.find(start)?..));
        return Ok(event.and_then(|event| serde_json::from_str(event).ok()));
    }
    let starts_as_event = EVENT_STARTS.iter().any(|start| line.starts_with(start));
    match serde_json::from_str(line) {
        Ok(event) => Ok(Some(event)),
        Err(error) if line.contains("\"Action\":") || (starts_as_event && !error.is_data()) => Err(error),
        Err(error) if line.len() > 1 && EVENT_STARTS.iter().any(|start| start.starts_with(line)) => Err(error),
        Err(_) => Ok(None),
    }
}

/// A test's own report begins with its place, as in `cart_test.go:12: `. Any other line is what the code has printed.
fn tells_of_failure(output: &str) -> bool {
    output.starts_with("panic: ") || output.split_whitespace().next().is_some_and(|place| place.contains(".go:"))
}

fn result_named(action: &str) -> Option<TestResult> {
    match action {
        "pass" => Some(TestResult::Passed),
        "fail" => Some(TestResult::Failed),
        "skip" => Some(TestResult::Skipped),
        _ => None,
    }
}

#[derive(Default)]
struct Package<'a> {
    /// With `-count`, a test is here once for each time that it ran.
    tests: Vec<Test<'a>>,
    /// The latest place of each name in `tests`.
    latest: HashMap<Cow<'a, str>, usize>,
    has_panicked: bool,
    /// By the places in `tests`.
    failures: HashMap<usize, Cow<'a, str>>,
}

struct Test<'a> {
    name: Cow<'a, str>,
    /// Absent until the test ends.
    result: Option<TestResult>,
    seconds: Option<f64>,
    parent: Option<usize>,
}

impl<'a> Package<'a> {
    fn running(&self, name: &str) -> Option<usize> {
        self.latest.get(name).copied().filter(|place| self.tests.get(*place).is_some_and(|test| test.result.is_none()))
    }

    /// A subtest is named `Parent/child`, and the child's part may have slashes of its own.
    fn start_test(&mut self, name: Cow<'a, str>, result: Option<TestResult>, seconds: Option<f64>) {
        let slashes = name.match_indices('/').take(limits::NESTING.max as usize);
        let parent = slashes.filter_map(|(at, _)| self.running(name.get(..at)?)).last();
        self.latest.insert(name.clone(), self.tests.len());
        self.tests.push(Test { name, result, seconds, parent });
    }

    fn end_test(&mut self, name: Cow<'a, str>, result: TestResult, seconds: Option<f64>) {
        match self.running(&name).and_then(|place| self.tests.get_mut(place)) {
            Some(test) => (test.result, test.seconds) = (Some(result), seconds),
            None => self.start_test(name, Some(result), seconds),
        }
    }

    /// A panic is printed after the test's end.
    fn explain(&mut self, name: &str, output: Cow<'a, str>) {
        if let Some(place) = self.latest.get(name) {
            self.failures.entry(*place).or_insert(output);
        }
    }

    /// `result` is that of the package, if it ended.
    fn add_to(self, run: &mut TestRun, package: &str, result: Option<TestResult>) {
        let (has_failed, failed_before) = (result == Some(TestResult::Failed), run.totals.failed);
        // A panic ends the process, so the tests after it never start.
        run.is_cut_short |= result.is_none() || (has_failed && self.has_panicked);
        // For each test that has subtests, this says whether one of them failed or never ended.
        let mut parents: HashMap<usize, bool> = HashMap::new();
        for test in &self.tests {
            if let Some(parent) = test.parent {
                *parents.entry(parent).or_default() |= matches!(test.result, None | Some(TestResult::Failed));
            }
        }
        for (place, test) in self.tests.iter().enumerate() {
            let failure = self.failures.get(&place).map(|line| &**line);
            match (test.result, parents.get(&place)) {
                // Go prints no result for a benchmark that passes.
                (None, _) if test.name.starts_with("Benchmark") => {}
                (None, subtests) => {
                    run.is_cut_short = true;
                    if has_failed && subtests.is_none() {
                        run.add(package, &test.name, TestResult::Failed);
                        run.explain_last(failure);
                    }
                }
                (Some(result), None) => {
                    run.add_with(
                        package,
                        &test.name,
                        result,
                        &TestDetails { seconds: test.seconds, ..TestDetails::default() },
                    );
                    run.explain_last(failure);
                }
                (Some(TestResult::Failed), Some(false)) => run.has_other_failure = true,
                (Some(_), Some(_)) => {}
            }
        }
        let shows_failure = has_failed || self.tests.iter().any(|test| test.result == Some(TestResult::Failed));
        run.has_other_failure |= shows_failure && run.totals.failed == failed_before;
    }
}
