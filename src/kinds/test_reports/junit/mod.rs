//! JUnit XML. It has no standard, so the rules here follow what its many producers write.

mod case;
mod linters;

use std::borrow::Cow;
use std::rc::Rc;

use self::case::{Case, Verdict, file_attribute};
use super::failure_text::FailureText;
use super::suites::{self, Suites};
use super::values::{self, Earliest, is_among};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::items::{Items, ParsedReport, TestDetails, TestResult, TestRun};
use crate::model::{Code, Finding, Inspection};

const SUITE_ELEMENTS: &[&str] = &["testsuites", "testsuite"];

pub const DIALECT: Dialect = Dialect {
    name: "junit",
    title: "JUnit",
    syntax: Syntax::Xml { roots: SUITE_ELEMENTS, recognises: |_| true, read },
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Suite,
    Case,
    Failure,
    Error,
    FlakyFailure,
    Skipped,
    Other,
}

impl Element {
    /// Surefire and nextest write `rerunFailure` for a test that never passed, and `flakyFailure` for one that did.
    fn named(name: &str) -> Self {
        if is_among(name, &["testcase"]) {
            Self::Case
        } else if is_among(name, SUITE_ELEMENTS) {
            Self::Suite
        } else if is_among(name, &["failure", "rerunFailure"]) {
            Self::Failure
        } else if is_among(name, &["error", "rerunError"]) {
            Self::Error
        } else if is_among(name, &["flakyFailure", "flakyError"]) {
            Self::FlakyFailure
        } else if is_among(name, &["skipped"]) {
            Self::Skipped
        } else {
            Self::Other
        }
    }

    fn is_failure(self) -> bool {
        matches!(self, Self::Failure | Self::Error)
    }
}

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut reader = Reader::new(context);
    let mut failure =
        FailureText::new(context, |open| open.last().is_some_and(|name| Element::named(name).is_failure()));
    while let Some(event) = xml.next_event()? {
        if let Some(text) = failure.watch(&event, xml)
            && let Some((Scope::Case(case), _)) = reader.open.last_mut()
        {
            case.explain(Some(text.into()));
        }
        match event {
            Event::Start(name) => reader.start(Element::named(name), name, xml),
            Event::End(name) if matches!(Element::named(name), Element::Suite | Element::Case) => reader.end(),
            Event::Comment(comment) => reader.comment(comment),
            Event::Text(text) => reader.run.is_cut_short |= text.starts_with("bats warning: Executed "),
            Event::End(_) => {}
        }
    }
    let Reader { run, created, tally, header_disagrees, .. } = reader;
    let counts = vec![
        ("tests", run.totals.total()),
        ("failures", tally.failures),
        ("errors", tally.errors),
        ("skipped", run.totals.skipped),
    ];
    let mut inspection = Inspection::of_report(ParsedReport::of(Items::Tests(run), created.0));
    inspection.facts.counts = counts;
    if header_disagrees {
        let message = "a suite's header counts failures that its test cases do not show";
        inspection.findings.push(Finding::new(Code::JunitHeaderMismatch, message).in_file(xml.path()));
    }
    Ok(inspection)
}

/// What has been read so far. What an element holds is the difference between the tallies at its end and its start.
#[derive(Clone, Copy, Default)]
struct Tally {
    cases: u64,
    failures: u64,
    /// Beside test cases, this counts the errors that belong to none.
    errors: u64,
    /// The most failures that a header could count for these elements.
    explained: u64,
}

impl Tally {
    fn has_failed_since(self, before: Self) -> bool {
        self.failures + self.errors > before.failures + before.errors
    }
}

/// What a suite passes on to all that is inside it.
#[derive(Clone, Default)]
struct Inherited {
    file: Option<Rc<str>>,
    /// Playwright writes a suite once for each browser, and names the browser as its host.
    host: Option<Rc<str>>,
    is_linters: bool,
}

enum Scope<'a> {
    /// `outside` is what holds again after its end.
    Suite {
        stated_failures: u64,
        outside: Inherited,
    },
    Case(Case<'a>),
}

struct Reader<'a> {
    run: TestRun,
    created: Earliest,
    suites: Suites,
    inherited: Inherited,
    /// The open suites and test cases, each with the tally at its start.
    open: Vec<(Scope<'a>, Tally)>,
    tally: Tally,
    /// Node writes a test that has subtests as a suite, and counts it among the failed ones.
    failed_suites: u64,
    /// pytest-rerunfailures writes a failed attempt like a pass, before the next attempt. Only the header, which
    /// counts fewer tests than there are, tells that from two tests of one name.
    has_unmarked_attempts: bool,
    has_met_pytest: bool,
    /// Whether a header counts failures, and the test cases beneath it show none.
    header_disagrees: bool,
    /// In such a report: the latest test, if it looked like a pass.
    attempt: Option<(String, TestResult)>,
}

impl<'a> Reader<'a> {
    fn new(context: &Context<'_>) -> Self {
        Self {
            run: super::new_run(context),
            created: Earliest::default(),
            suites: Suites::default(),
            inherited: Inherited::default(),
            open: Vec::new(),
            tally: Tally::default(),
            failed_suites: 0,
            has_unmarked_attempts: false,
            has_met_pytest: false,
            header_disagrees: false,
            attempt: None,
        }
    }

    fn start(&mut self, element: Element, name: &str, xml: &Xml<'a>) {
        match (element, self.open.last_mut()) {
            (Element::Suite, _) => {
                // The name of `testsuites` is that of the runner or the job, which may differ from shard to shard.
                let suite = xml.attribute("name").filter(|_| is_among(name, &["testsuite"]));
                if suite.as_deref() == Some("pytest") && !std::mem::replace(&mut self.has_met_pytest, true) {
                    let stated = xml.attribute("tests").and_then(|count| values::count(&count));
                    self.has_unmarked_attempts = stated.is_some_and(|stated| stated < xml.occurrences("<testcase "));
                }
                self.suites.open(&suite.unwrap_or_default());
                self.created.add_attribute(xml, "timestamp");
                let stated_failures = values::sum_of(xml, &["failures", "errors"]);
                self.open.push((Scope::Suite { stated_failures, outside: self.inherited.clone() }, self.tally));
                self.inherited.is_linters |= linters::is_linters_suite(xml);
                if let Some(file) = file_attribute(xml) {
                    self.inherited.file = Some(file.into());
                }
                if let Some(host) = xml.attribute("hostname") {
                    self.inherited.host = Some(suites::inherited(&host).into());
                }
                self.run.enter((self.suites.path(), &self.inherited.host));
            }
            (Element::Case, _) => self.open.push((Scope::Case(Case::start(xml, self.suites.path())), self.tally)),
            (_, Some((Scope::Case(case), _))) => {
                case.add_child(element, xml);
                if self.run.keeps_messages() && element.is_failure() {
                    case.explain(xml.attribute("message"));
                }
            }
            (Element::Failure | Element::Error, _) => self.add_error_outside_tests(),
            _ => {}
        }
    }

    fn end(&mut self) {
        match self.open.pop() {
            Some((Scope::Suite { stated_failures, outside }, before)) => {
                self.inherited = outside;
                self.end_suite(stated_failures, before);
                self.run.enter((self.suites.path(), &self.inherited.host));
            }
            Some((Scope::Case(case), before)) => self.end_case(&case, before),
            None => {}
        }
    }

    fn end_suite(&mut self, stated_failures: u64, before: Tally) {
        self.suites.close();
        self.has_unmarked_attempts = false;
        if stated_failures > self.tally.explained - before.explained {
            self.run.has_other_failure = true;
            self.header_disagrees |= self.tally.cases > before.cases && !self.tally.has_failed_since(before);
            // A suite that could not start has nothing but its header to say so.
            if self.tally.cases == before.cases && !self.tally.has_failed_since(before) {
                self.add_error_outside_tests();
            }
        }
        if self.tally.has_failed_since(before) && !self.open.is_empty() {
            self.failed_suites += 1;
        }
    }

    fn end_case(&mut self, case: &Case<'_>, before: Tally) {
        let (verdict, is_leaf) = (case.verdict(), self.tally.cases == before.cases);
        self.tally.cases += 1;
        self.tally.explained += case.explained_failures();
        if !is_leaf {
            if verdict >= Verdict::Failed && !self.tally.has_failed_since(before) {
                self.add_error_outside_tests();
            }
            return;
        }
        if case.is_interrupted && verdict == Verdict::Passed {
            self.run.is_cut_short = true;
            return;
        }
        if verdict == Verdict::Passed
            && (self.inherited.is_linters || linters::is_made_up(self.suites.path(), &case.class, &case.name))
        {
            return;
        }
        self.tally.failures += u64::from(verdict == Verdict::Failed);
        self.tally.errors += u64::from(verdict == Verdict::Errored);
        let mut result = match verdict {
            Verdict::Passed => TestResult::Passed,
            Verdict::Flaky => TestResult::Flaky,
            Verdict::Skipped => TestResult::Skipped,
            Verdict::Failed | Verdict::Errored => TestResult::Failed,
        };
        if self.has_unmarked_attempts {
            let id = format!("{}::{}", case.class, case.name);
            if let Some((_, earlier)) = self.attempt.take().filter(|(earlier_id, _)| *earlier_id == id) {
                self.run.take_back_pass(earlier);
                result = result.max(TestResult::Flaky);
            }
            self.attempt = (verdict == Verdict::Passed).then_some((id, result));
        }
        let file = case.details.file.as_deref().or(self.inherited.file.as_deref()).map(Cow::Borrowed);
        self.run.add_with(self.suites.or_class(&case.class), &case.name, result, &TestDetails { file, ..case.details });
        self.run.explain_last(case.failure.as_deref());
    }

    fn add_error_outside_tests(&mut self) {
        self.run.has_other_failure = true;
        self.tally.errors += 1;
        self.tally.explained += 1;
    }

    /// Node closes its report with its totals. They are the only sign of a test that failed after its subtests passed.
    fn comment(&mut self, comment: &str) {
        if let Some(("fail" | "cancelled", count)) = comment.trim().split_once(' ')
            && values::count(count).is_some_and(|count| count > self.run.totals.failed + self.failed_suites)
        {
            self.run.has_other_failure = true;
        }
    }
}
