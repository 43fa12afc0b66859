//! `junit`: a test report. Its test cases are counted, whatever its headers say.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::kinds::dialect::{Dialect, Syntax};
use crate::model::{Code, Finding, Inspection, Place, Status};
use crate::util::{limits, text};

pub const DIALECT: Dialect = Dialect {
    name: "junit",
    title: "JUnit",
    syntax: Syntax::Xml {
        roots: &["testsuites", "testsuite"],
        recognises: |_| true,
        read: |xml, _| Ok(inspect(xml.path(), xml.rest())),
    },
};

fn is_suite(name: &str) -> bool {
    name.eq_ignore_ascii_case("testsuites") || name.eq_ignore_ascii_case("testsuite")
}

fn inspect(path: &str, xml: &str) -> Inspection {
    match TestCounts::of(xml) {
        Ok(counts) => counts.inspection(path),
        Err(ParseError { code, at, message }) => {
            let line = text::line_at(xml.as_bytes(), at);
            Inspection::broken(Finding::new(code, message).at(Place::line(path, line)))
        }
    }
}

/// If a test case has several of these, the last in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    Skipped,
    Failed,
    Errored,
}

enum Element {
    Suite { header_has_failures: bool, before: TestCounts },
    Case(Verdict),
    Other,
}

#[derive(Clone, Copy, Default)]
struct TestCounts {
    tests: u64,
    failures: u64,
    errors: u64,
    skipped: u64,
    header_disagrees: bool,
}

struct ParseError {
    code: Code,
    /// The offset in the XML.
    at: usize,
    message: String,
}

impl TestCounts {
    fn of(xml: &str) -> Result<Self, ParseError> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let (mut counts, mut open, mut has_root) = (Self::default(), Vec::new(), false);
        loop {
            let at = reader.buffer_position() as usize;
            let broken =
                |message: &str| ParseError { code: Code::EntryContentInvalid, at, message: message.to_owned() };
            match reader.read_event().map_err(|_| broken("not well-formed XML: the file may be cut short"))? {
                Event::Start(tag) => {
                    if open.is_empty() {
                        if has_root || !is_suite(tag.local_name().into_inner()) {
                            return Err(broken("expected one root element, `testsuites` or `testsuite`"));
                        }
                        has_root = true;
                    }
                    let Some(element) = counts.start_element(&tag, &mut open) else {
                        return Err(broken("an attribute is malformed or repeated"));
                    };
                    open.push(element);
                    if let Err(limit) = limits::NESTING.check(open.len()) {
                        return Err(ParseError { code: Code::LimitExceeded, at, message: format!("the XML {limit}") });
                    }
                }
                Event::End(_) => counts.end_element(open.pop()),
                Event::DocType(declaration) if declaration.contains(['[', '<']) => {
                    return Err(broken("XML entity declarations are refused"));
                }
                Event::Text(text) if open.is_empty() && !text.trim().is_empty() => {
                    return Err(broken("expected XML, found text outside its root"));
                }
                Event::CData(_) | Event::GeneralRef(_) if open.is_empty() => {
                    return Err(broken("expected XML, found text outside its root"));
                }
                Event::Eof if !has_root => return Err(broken("expected a JUnit report, found no element")),
                Event::Eof if !open.is_empty() => {
                    return Err(broken("the file is cut short: an element is still open"));
                }
                Event::Eof => return Ok(counts),
                _ => {}
            }
        }
    }

    /// `open` holds the elements around this one. The result is `None` if an attribute is malformed.
    fn start_element(&mut self, tag: &BytesStart<'_>, open: &mut [Element]) -> Option<Element> {
        let (mut stated, mut header_has_failures) = (Verdict::Passed, false);
        for attribute in tag.attributes() {
            let attribute = attribute.ok()?;
            match attribute.key.into_inner() {
                // GoogleTest and CTest state a result in an attribute.
                "status" | "result" => stated = stated.max(verdict_named(&attribute.value)),
                "failures" | "errors" => {
                    header_has_failures |= attribute.value.trim().parse::<u64>().is_ok_and(|count| count > 0)
                }
                _ => {}
            }
        }
        let verdict = match tag.local_name().into_inner().to_ascii_lowercase().as_str() {
            "testsuites" | "testsuite" => return Some(Element::Suite { header_has_failures, before: *self }),
            "testcase" => return Some(Element::Case(stated)),
            // Surefire and nextest write `rerunFailure` for a test that never passed. Their `flakyFailure` is for
            // one that passed in the end, so it is not listed here.
            "failure" | "rerunfailure" => Verdict::Failed,
            "error" | "rerunerror" => Verdict::Errored,
            "skipped" => Verdict::Skipped,
            _ => return Some(Element::Other),
        };
        match open.iter_mut().rfind(|element| !matches!(element, Element::Other)) {
            Some(Element::Case(case)) => *case = verdict.max(*case),
            // A failure outside any test case is an error of the suite itself.
            _ if verdict != Verdict::Skipped => self.errors += 1,
            _ => {}
        }
        Some(Element::Other)
    }

    fn end_element(&mut self, element: Option<Element>) {
        match element {
            Some(Element::Case(verdict)) => {
                self.tests += 1;
                match verdict {
                    Verdict::Passed => {}
                    Verdict::Skipped => self.skipped += 1,
                    Verdict::Failed => self.failures += 1,
                    Verdict::Errored => self.errors += 1,
                }
            }
            Some(Element::Suite { header_has_failures: true, before })
                if before.failures + before.errors == self.failures + self.errors =>
            {
                // A suite that could not start has nothing but its header to say so.
                if before.tests == self.tests { self.errors += 1 } else { self.header_disagrees = true }
            }
            _ => {}
        }
    }

    fn inspection(self, path: &str) -> Inspection {
        let status = if self.failures > 0 || self.errors > 0 {
            Status::Fail
        } else if self.tests == self.skipped {
            Status::Blocked
        } else {
            Status::Pass
        };
        let counts = vec![
            ("tests", self.tests),
            ("failures", self.failures),
            ("errors", self.errors),
            ("skipped", self.skipped),
        ];
        let mut inspection = Inspection::of(status, counts);
        if self.header_disagrees {
            let message = "a suite's header counts failures that its test cases do not show";
            inspection.findings.push(Finding::new(Code::JunitHeaderMismatch, message).in_file(path));
        }
        inspection
    }
}

fn verdict_named(name: &str) -> Verdict {
    match name.trim().to_ascii_lowercase().as_str() {
        "fail" | "failed" | "failure" => Verdict::Failed,
        "error" | "errored" | "broken" => Verdict::Errored,
        "skip" | "skipped" | "notrun" | "disabled" | "ignored" | "suppressed" | "pending" => Verdict::Skipped,
        _ => Verdict::Passed,
    }
}
