//! TestNG's own XML, `testng-results.xml`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::failure_text::FailureText;
use super::values::{self, Earliest, attribute_is};
use super::{inspection, suites};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult, TestRun};

pub const DIALECT: Dialect = Dialect {
    name: "testng",
    title: "TestNG",
    syntax: Syntax::Xml { roots: &["testng-results"], recognises: |_| true, read },
};

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut run, mut class, mut created) = (super::new_run(context), Class::default(), Earliest::default());
    let mut stated_failures = 0;
    let mut failure = FailureText::new(context, |open| matches!(open, [.., "test-method", "exception", "message"]));
    // The messages of a setup, and of an attempt that was repeated, are no test's.
    let mut is_in_test = false;
    while let Some(event) = xml.next_event()? {
        if let Some(text) = failure.watch(&event, xml).filter(|_| is_in_test) {
            class.failures.insert(class.tests.len().saturating_sub(1), text);
        }
        match event {
            Event::Start(_) if xml.open_elements().len() == 1 => stated_failures = values::sum_of(xml, &["failed"]),
            Event::Start("suite") => created.add_attribute(xml, "started-at"),
            // One class may run in several of these, as once for each browser.
            Event::Start("test") => {
                std::mem::take(&mut class).add_to(&mut run);
                run.enter(xml.attribute("name"));
            }
            Event::Start("class") => {
                let name = xml.attribute("name").unwrap_or_default();
                std::mem::replace(&mut class, Class { name, ..Class::default() }).add_to(&mut run);
            }
            // Setup and teardown are listed among the tests, but are none.
            Event::Start("test-method") if attribute_is(xml, "is-config", &["true"]) => {
                run.has_other_failure |= result_of(xml)? == TestResult::Failed;
            }
            Event::Start("test-method") => {
                let before = class.tests.len();
                class.add_attempt(xml)?;
                is_in_test = class.tests.len() > before;
            }
            Event::End("test-method") => is_in_test = false,
            _ => {}
        }
    }
    class.add_to(&mut run);
    run.has_other_failure |= stated_failures > run.totals.failed + run.totals.flaky;
    Ok(inspection(run, created.0))
}

/// A test whose `successPercentage` allows a failure has a status of its own for it.
fn result_of(xml: &Xml<'_>) -> Result<TestResult, Invalid> {
    if attribute_is(xml, "status", &["PASS"]) {
        Ok(TestResult::Passed)
    } else if attribute_is(xml, "status", &["FAIL"]) {
        Ok(TestResult::Failed)
    } else if attribute_is(xml, "status", &["SKIP", "SUCCESS_PERCENTAGE_FAILURE"]) {
        Ok(TestResult::Skipped)
    } else {
        Err(xml.invalid("expected a test method with the status `PASS`, `FAIL` or `SKIP`"))
    }
}

#[derive(Default)]
struct Class<'a> {
    name: Cow<'a, str>,
    /// Each has its name, its result and its seconds.
    tests: Vec<(Cow<'a, str>, TestResult, Option<f64>)>,
    methods: BTreeMap<Cow<'a, str>, Method>,
    /// By the places in `tests`.
    failures: BTreeMap<usize, String>,
}

#[derive(Default)]
struct Method {
    /// Its latest place in `tests`. A data provider makes several tests of one method.
    latest: Option<usize>,
    /// Whether an attempt failed and no result has followed it yet.
    awaits_retry: bool,
}

impl<'a> Class<'a> {
    /// An attempt that failed and was repeated is written as a skipped test with `retried`.
    fn add_attempt(&mut self, xml: &Xml<'a>) -> Result<(), Invalid> {
        let (name, result) = (xml.attribute("name").unwrap_or_default(), result_of(xml)?);
        let method = self.methods.entry(name.clone()).or_default();
        if attribute_is(xml, "retried", &["true"]) {
            method.awaits_retry = true;
            return Ok(());
        }
        let is_flaky = std::mem::take(&mut method.awaits_retry) && result == TestResult::Passed;
        method.latest = Some(self.tests.len());
        let seconds = values::number(xml, "duration-ms").map(values::in_seconds);
        self.tests.push((name, if is_flaky { TestResult::Flaky } else { result }, seconds));
        Ok(())
    }

    fn add_to(mut self, run: &mut TestRun) {
        for (name, method) in self.methods.into_iter().filter(|(_, method)| method.awaits_retry) {
            // Attempts that start in the same millisecond may be listed in any order.
            match method.latest.and_then(|latest| self.tests.get_mut(latest)) {
                Some((_, result @ TestResult::Passed, _)) => *result = TestResult::Flaky,
                Some(_) => {}
                None => self.tests.push((name, TestResult::Failed, None)),
            }
        }
        for (number, (name, result, seconds)) in self.tests.into_iter().enumerate() {
            run.add_with(
                suites::inherited(&self.name),
                &name,
                result,
                &TestDetails { seconds, ..TestDetails::default() },
            );
            run.explain_last(self.failures.get(&number).map(String::as_str));
        }
    }
}
