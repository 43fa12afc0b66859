//! How version 1.3.0 judged JUnit. Stored bundles recorded that status, so these rules must never change.

use super::Element;
use crate::kinds::test_reports::values::is_among;
use crate::kinds::xml::Xml;
use crate::model::Status;

/// If a test case has several of these, the last in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    Skipped,
    Failed,
}

enum Scope {
    Suite { header_has_failures: bool, tests_before: u64, failures_before: u64 },
    Case(Verdict),
}

#[derive(Default)]
pub struct FormerJudge {
    open: Vec<Scope>,
    tests: u64,
    skipped: u64,
    failures: u64,
    /// Whether a header counts failures, and the test cases beneath it show none.
    pub header_disagrees: bool,
}

impl FormerJudge {
    pub fn start(&mut self, element: Element, xml: &Xml<'_>) {
        match (element, self.open.last_mut()) {
            (Element::Suite, _) => {
                let mut counts = ["failures", "errors"].into_iter().filter_map(|name| xml.raw_attribute(name));
                let header_has_failures = counts.any(|count| count.trim().parse::<u64>().is_ok_and(|count| count > 0));
                self.open.push(Scope::Suite {
                    header_has_failures,
                    tests_before: self.tests,
                    failures_before: self.failures,
                });
            }
            (Element::Case, _) => {
                let stated = ["status", "result"].into_iter().filter_map(|name| xml.raw_attribute(name));
                self.open.push(Scope::Case(stated.map(verdict_named).fold(Verdict::Passed, Verdict::max)));
            }
            (Element::Failure | Element::Error, Some(Scope::Case(verdict))) => *verdict = Verdict::Failed,
            (Element::Failure | Element::Error, _) => self.failures += 1,
            (Element::Skipped, Some(Scope::Case(verdict))) => *verdict = Verdict::Skipped.max(*verdict),
            _ => {}
        }
    }

    /// Ends the innermost suite or test case.
    pub fn end(&mut self) {
        match self.open.pop() {
            Some(Scope::Case(verdict)) => {
                self.tests += 1;
                self.skipped += u64::from(verdict == Verdict::Skipped);
                self.failures += u64::from(verdict == Verdict::Failed);
            }
            Some(Scope::Suite { header_has_failures: true, tests_before, failures_before })
                if failures_before == self.failures =>
            {
                if tests_before == self.tests {
                    self.failures += 1
                } else {
                    self.header_disagrees = true
                }
            }
            _ => {}
        }
    }

    pub fn status(&self) -> Status {
        if self.failures > 0 {
            Status::Fail
        } else if self.tests == self.skipped {
            Status::Blocked
        } else {
            Status::Pass
        }
    }
}

fn verdict_named(name: &str) -> Verdict {
    if is_among(name.trim(), &["fail", "failed", "failure", "error", "errored", "broken"]) {
        Verdict::Failed
    } else if is_among(name.trim(), &["skip", "skipped", "notrun", "disabled", "ignored", "suppressed", "pending"]) {
        Verdict::Skipped
    } else {
        Verdict::Passed
    }
}
