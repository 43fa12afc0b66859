//! One `testcase` element, and what its attributes and children say of its result.

use std::borrow::Cow;

use super::Element;
use crate::kinds::test_reports::values::{self, attribute_is, is_among, means_error, means_failure};
use crate::kinds::xml::Xml;
use crate::model::items::TestDetails;

const SKIP_WORDS: &[&str] =
    &["skip", "skipped", "notrun", "disabled", "ignored", "suppressed", "pending", "untested", "todo"];

/// If a test case has several of these, the last in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    Flaky,
    Skipped,
    Failed,
    Errored,
}

pub struct Case<'a> {
    pub name: Cow<'a, str>,
    pub class: Cow<'a, str>,
    pub details: TestDetails<'a>,
    /// When pytest is interrupted, it writes the test that was running with a time and nothing else.
    pub is_interrupted: bool,
    /// The first that is not blank of the messages and texts of its failures. Only `--messages` keeps one.
    pub failure: Option<Cow<'a, str>>,
    stated: Verdict,
    /// How many children tell of a failed attempt.
    failed_attempts: u64,
    is_not_run: bool,
    is_todo: bool,
    may_fail: bool,
}

impl<'a> Case<'a> {
    pub fn start(xml: &Xml<'a>, suite: &str) -> Self {
        let (name, class) = (xml.attribute("name"), xml.attribute("classname"));
        // GoogleTest and CTest state a result in an attribute.
        let (status, result) = (xml.attribute("status"), xml.attribute("result"));
        let stated = status.iter().chain(&result).map(|word| verdict_named(word.trim()));
        let line = values::line_number(xml, "line").or_else(|| values::line_number(xml, "lineno"));
        Self {
            details: TestDetails {
                file: file_attribute(xml),
                // pytest counts lines from 0.
                line: line.map(|line| line.saturating_add((suite == "pytest").into())),
                seconds: values::number(xml, "time"),
            },
            is_interrupted: name.is_none() && class.is_none() && (suite == "pytest" || xml.attribute("time").is_some()),
            name: name.unwrap_or_default(),
            class: class.unwrap_or_default(),
            stated: stated.fold(Verdict::Passed, Verdict::max),
            failure: None,
            failed_attempts: 0,
            // GoogleTest says `notrun` of a disabled test, and then adds a `result`.
            is_not_run: result.is_none() && status.as_deref().is_some_and(|word| is_among(word.trim(), &["notrun"])),
            is_todo: false,
            may_fail: false,
        }
    }

    pub fn add_child(&mut self, element: Element, xml: &Xml<'_>) {
        let verdict = match element {
            Element::Failure => Verdict::Failed,
            Element::Error => Verdict::Errored,
            Element::FlakyFailure => Verdict::Flaky,
            Element::Skipped => return self.skip(xml),
            Element::Suite | Element::Case | Element::Other => return,
        };
        self.stated = self.stated.max(verdict);
        self.failed_attempts += 1;
    }

    pub fn explain(&mut self, text: Option<Cow<'a, str>>) {
        self.failure = self.failure.take().or(text.filter(|text| !text.trim().is_empty()));
    }

    fn skip(&mut self, xml: &Xml<'_>) {
        self.stated = self.stated.max(Verdict::Skipped);
        // Node and Catch2 write a failure that was allowed beside a `skipped` element that says so.
        self.is_todo |= attribute_is(xml, "type", &["todo"]);
        if let Some(message) = xml.raw_attribute("message") {
            self.may_fail |= message == "TEST_CASE tagged with !mayfail";
            // CTest also writes `skipped` for a test that it could not start, and fails the run for it.
            if self.is_not_run && !message.starts_with("SKIP_") {
                self.stated = Verdict::Errored;
            }
        }
    }

    pub fn verdict(&self) -> Verdict {
        if self.is_todo || self.may_fail { Verdict::Skipped } else { self.stated }
    }

    /// How many of the failures in a header this case accounts for. Surefire counts each attempt there, and Node
    /// counts a `todo` test. Catch2 leaves out what may fail, so a failure in its header is a real one.
    pub fn explained_failures(&self) -> u64 {
        if self.may_fail { 0 } else { self.failed_attempts.max(u64::from(self.stated >= Verdict::Failed)) }
    }
}

pub fn file_attribute<'a>(xml: &Xml<'a>) -> Option<Cow<'a, str>> {
    xml.attribute("file").or_else(|| xml.attribute("filepath"))
}

fn verdict_named(word: &str) -> Verdict {
    if means_error(word) {
        Verdict::Errored
    } else if means_failure(word) {
        Verdict::Failed
    } else if is_among(word, SKIP_WORDS) {
        Verdict::Skipped
    } else {
        Verdict::Passed
    }
}
