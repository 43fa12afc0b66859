//! TRX, which `dotnet test` and Visual Studio write.

use std::borrow::Cow;
use std::collections::HashMap;

use super::failure_text::FailureText;
use super::values::{self, Earliest, attribute_is, is_among};
use super::{first_tags, inspection, suites};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult, TestRun};

pub const DIALECT: Dialect =
    Dialect { name: "trx", title: "TRX", syntax: Syntax::Xml { roots: &["TestRun"], recognises, read } };

const FAILED: &[&str] = &["Failed", "Error", "Timeout", "NotRunnable"];
const STOPPED: &[&str] = &["Aborted", "Disconnected"];
const UNFINISHED: &[&str] = &["InProgress", "Pending", "PassedButRunAborted"];

fn recognises(after: &str) -> bool {
    let sections = ["ResultSummary", "TestDefinitions", "UnitTestResult"];
    first_tags::root(after).contains("/VisualStudio/TeamTest/")
        || first_tags::below_root(after).any(|tag| sections.contains(&tag.name))
}

struct Outcome<'a> {
    test_id: Cow<'a, str>,
    name: Cow<'a, str>,
    result: TestResult,
    seconds: Option<f64>,
    failure: Option<Box<str>>,
}

/// A result whose element is still open. One for a test with rows of data holds a result for each row.
struct OpenResult<'a> {
    outcome: Outcome<'a>,
    depth: usize,
    leaves_before: usize,
    failures_before: u64,
}

#[derive(Default)]
struct Reader<'a> {
    open: Vec<OpenResult<'a>>,
    /// They wait for their classes, since the definitions may stand after the results.
    leaves: Vec<Outcome<'a>>,
    classes: HashMap<Cow<'a, str>, String>,
    definition_id: Option<Cow<'a, str>>,
    /// As in the counters, this includes the results that hold others.
    failures: u64,
    stated_failures: u64,
    created: Earliest,
}

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut reader, mut run) = (Reader::default(), super::new_run(context));
    let mut failure = FailureText::new(context, |open| matches!(open, [.., "ErrorInfo", "Message"]));
    while let Some(event) = xml.next_event()? {
        if let Some(text) = failure.watch(&event, xml)
            && let Some(open) = reader.open.last_mut()
        {
            open.outcome.failure = Some(text.into());
        }
        match event {
            Event::Start(_) => reader.start(xml, &mut run)?,
            Event::End(_) => reader.end(xml.open_elements().len(), &mut run),
            Event::Text(_) | Event::Comment(_) => {}
        }
    }
    for leaf in &reader.leaves {
        let class = reader.classes.get(&leaf.test_id).map_or("", String::as_str);
        let details = TestDetails { seconds: leaf.seconds, ..TestDetails::default() };
        run.add_with(class, suites::without_class(&leaf.name, class), leaf.result, &details);
        run.explain_last(leaf.failure.as_deref());
    }
    run.has_other_failure |= reader.stated_failures > reader.failures;
    Ok(inspection(run, reader.created.0))
}

impl<'a> Reader<'a> {
    fn start(&mut self, xml: &mut Xml<'a>, run: &mut TestRun) -> Result<(), Invalid> {
        match xml.open_elements() {
            // Each type of test has an element of its own for its result.
            [.., "UnitTestResult"] | [_, "Results", _] | [.., "InnerResults", _] => self.start_result(xml, run)?,
            [_, "TestDefinitions", _] => self.definition_id = xml.attribute("id"),
            [_, "TestDefinitions", _, "TestMethod"] => {
                if let (Some(id), Some(class)) = (self.definition_id.take(), xml.attribute("className")) {
                    self.classes.insert(id, suites::inherited(without_assembly(&class)).to_owned());
                }
            }
            [_, "Times"] => {
                for name in ["creation", "start", "finish"] {
                    self.created.add_attribute(xml, name);
                }
            }
            [.., "Counters"] => {
                let stated = values::sum_of(xml, &["failed", "error", "timeout", "aborted"]);
                self.stated_failures = self.stated_failures.max(stated);
                run.is_cut_short |= values::sum_of(xml, &["passedButRunAborted", "inProgress"]) > 0;
            }
            // The adapter of xUnit.net logs each failed test as an error of the run, so one failed test explains these.
            [.., "ResultSummary" | "RunInfo"] => {
                if attribute_is(xml, "outcome", FAILED) {
                    self.stated_failures = self.stated_failures.max(1);
                }
                run.is_cut_short |= attribute_is(xml, "outcome", STOPPED) || attribute_is(xml, "outcome", UNFINISHED);
            }
            // When the test host crashes, the tests that never ran are left out, and only this message tells of it.
            [.., "RunInfo", "Text"] => run.is_cut_short |= xml.element_text()?.contains("test run was aborted"),
            _ => {}
        }
        Ok(())
    }

    fn start_result(&mut self, xml: &Xml<'a>, run: &mut TestRun) -> Result<(), Invalid> {
        // `Error` is the default outcome, which MSTest does not write.
        let word = xml.attribute("outcome").unwrap_or(Cow::Borrowed("Error"));
        let word = word.trim();
        let result = if is_among(word, &["Passed", "PassedButRunAborted", "Completed", "Warning"]) {
            TestResult::Passed
        } else if is_among(word, &["NotExecuted", "Skipped", "Inconclusive", "InProgress", "Pending"]) {
            TestResult::Skipped
        } else if is_among(word, FAILED) || is_among(word, STOPPED) {
            TestResult::Failed
        } else {
            return Err(xml.invalid("expected an outcome such as `Passed` or `Failed`, found an unknown one"));
        };
        run.is_cut_short |= is_among(word, STOPPED) || is_among(word, UNFINISHED);
        let (test_id, name) =
            (xml.attribute("testId").unwrap_or_default(), xml.attribute("testName").unwrap_or_default());
        self.open.push(OpenResult {
            outcome: Outcome {
                test_id,
                name,
                result,
                seconds: xml.raw_attribute("duration").and_then(seconds),
                failure: None,
            },
            depth: xml.open_elements().len(),
            leaves_before: self.leaves.len(),
            failures_before: self.failures,
        });
        Ok(())
    }

    fn end(&mut self, depth: usize, run: &mut TestRun) {
        let Some(ended) = self.open.pop_if(|open| open.depth > depth) else { return };
        let has_failed = ended.outcome.result == TestResult::Failed;
        if ended.leaves_before == self.leaves.len() {
            self.leaves.push(ended.outcome);
        } else if has_failed && ended.failures_before == self.failures {
            run.has_other_failure = true;
        }
        self.failures += u64::from(has_failed);
    }
}

/// A duration is written as `[DAYS.]HOURS:MINUTES:SECONDS`.
fn seconds(duration: &str) -> Option<f64> {
    let (hours, rest) = duration.split_once(':')?;
    let ((days, hours), (minutes, seconds)) = (hours.split_once('.').unwrap_or(("0", hours)), rest.split_once(':')?);
    let parts = [(days, 86_400.0), (hours, 3600.0), (minutes, 60.0), (seconds, 1.0)];
    parts.into_iter().map(|(part, unit)| Some(part.parse::<f64>().ok()? * unit)).sum()
}

/// MSTest writes `Class, Assembly, Version=1.0`. A comma after a bracket belongs to the arguments of the class.
fn without_assembly(class: &str) -> &str {
    match class.split_once(',') {
        Some((name, _)) if !name.contains(['(', '<', '[']) => name,
        _ => class,
    }
}
