//! The XML of NUnit 2 and NUnit 3. They nest suites and cases alike, and differ in their words for a result.

use super::failure_text::FailureText;
use super::suites::Suites;
use super::values::{self, Earliest, attribute_is, is_among};
use super::{first_tags, inspection};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult, TestRun};

pub const VERSION_2: Dialect = Dialect {
    name: "nunit2",
    title: "NUnit 2",
    syntax: Syntax::Xml { roots: &["test-results"], recognises: recognises_version_2, read },
};

pub const VERSION_3: Dialect = Dialect {
    name: "nunit3",
    title: "NUnit 3",
    syntax: Syntax::Xml { roots: &["test-run", "test-suite"], recognises: recognises_version_3, read },
};

const SUITE_ELEMENTS: &[&str] = &["test-results", "test-run", "test-suite"];

fn recognises_version_2(after: &str) -> bool {
    let root = first_tags::root(after);
    root.has("not-run")
        || (root.has("total") && root.has("failures"))
        || first_tags::below_root(after).any(|tag| matches!(tag.name, "test-suite" | "test-case"))
}

/// `--explore` lists the tests in the same elements, but without results.
fn recognises_version_3(after: &str) -> bool {
    let root = first_tags::root(after);
    (root.has("result") && root.has_any(&["testcasecount", "total", "failed"]))
        || first_tags::below_root(after).any(|tag| matches!(tag.name, "test-suite" | "test-case") && tag.has("result"))
}

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut run, mut suites, mut created) = (super::new_run(context), Suites::default(), Earliest::default());
    // For each open suite, this is how many tests must have failed by its end to explain what its header says.
    let mut expected_failures = Vec::new();
    let mut failure = FailureText::new(context, |open| matches!(open, [.., "test-case", "failure", "message"]));
    while let Some(event) = xml.next_event()? {
        run.explain_last(failure.watch(&event, xml).as_deref());
        match event {
            Event::Start(name) if is_among(name, SUITE_ELEMENTS) => {
                let has_failed = result_of(xml) == Some(TestResult::Failed);
                let stated = values::sum_of(xml, &["failed", "failures", "errors", "invalid"]);
                expected_failures.push(run.totals.failed.saturating_add(stated.max(u64::from(has_failed))));
                // A failure in a suite's setup is also given to its tests, but one in its teardown is not.
                run.has_other_failure |= has_failed && attribute_is(xml, "site", &["TearDown"]);
                run.is_cut_short |= is_cancelled(xml);
                // The root and an assembly are named by a path, which differs from one checkout to the next.
                let is_file =
                    name != "test-suite" || attribute_is(xml, "type", &["Assembly", "Project", "Test Project"]);
                suites.open(&xml.attribute("name").filter(|_| !is_file).unwrap_or_default());
                if is_file {
                    run.enter((xml.attribute("name"), xml.attribute("fullname")));
                }
                if xml.open_elements().len() == 1 {
                    created.add_attribute(xml, "start-time");
                    created.add_attributes(xml, "date", "time");
                    created.add_attributes(xml, "run-date", "start-time");
                }
            }
            Event::End(name) if is_among(name, SUITE_ELEMENTS) => {
                suites.close();
                run.has_other_failure |= expected_failures.pop().is_some_and(|expected| expected > run.totals.failed);
            }
            Event::Start("test-case") => add_case(xml, &suites, &mut run)?,
            _ => {}
        }
    }
    Ok(inspection(run, created.0))
}

fn add_case(xml: &Xml<'_>, suites: &Suites, run: &mut TestRun) -> Result<(), Invalid> {
    let Some(result) = result_of(xml) else {
        return Err(xml.invalid("expected a test case with a result such as `Passed` or `Failed`"));
    };
    run.is_cut_short |= is_cancelled(xml);
    let (name, class) = (xml.attribute("name").unwrap_or_default(), xml.attribute("classname").unwrap_or_default());
    let is_version_2 = xml.open_elements().first().is_some_and(|root| is_among(root, &["test-results"]));
    let seconds = values::number(xml, "duration").or_else(|| values::number(xml, "time"));
    let details = TestDetails { seconds, ..TestDetails::default() };
    match split_full_name(&name) {
        Some((class, name)) if is_version_2 => run.add_with(class, name, result, &details),
        _ => run.add_with(suites.or_class(&class), &name, result, &details),
    }
    Ok(())
}

fn is_cancelled(xml: &Xml<'_>) -> bool {
    attribute_is(xml, "label", &["Cancelled"]) || attribute_is(xml, "result", &["Cancelled"])
}

/// A test that NUnit cannot run, such as one with the wrong arguments, fails the run.
fn result_of(xml: &Xml<'_>) -> Option<TestResult> {
    if attribute_is(xml, "label", &["Invalid", "Error"]) {
        return Some(TestResult::Failed);
    }
    let lacks_success = attribute_is(xml, "success", &["False"]);
    let Some(stated) = xml.attribute("result") else {
        // Before 2.5, NUnit wrote only these two flags.
        return if attribute_is(xml, "executed", &["False"]) {
            Some(TestResult::Skipped)
        } else if lacks_success {
            Some(TestResult::Failed)
        } else {
            attribute_is(xml, "success", &["True"]).then_some(TestResult::Passed)
        };
    };
    // Unity adds a label to the result, as in `Failed(Child)` or `Skipped:Ignored`.
    let word = stated.split(['(', ':']).next()?.trim();
    if is_among(word, &["Passed", "Success", "Warning"]) {
        Some(if lacks_success && word != "Warning" { TestResult::Failed } else { TestResult::Passed })
    } else if is_among(word, &["Skipped", "Ignored", "Inconclusive", "Explicit"]) {
        Some(TestResult::Skipped)
    } else {
        is_among(word, &["Failed", "Failure", "Error", "NotRunnable", "Invalid", "Cancelled"])
            .then_some(TestResult::Failed)
    }
}

/// NUnit 2 names a case `Namespace.Class.Method(arguments)`. A dot in the arguments or in prose divides nothing.
fn split_full_name(full_name: &str) -> Option<(&str, &str)> {
    let (mut depth, mut last_dot) = (0_usize, None);
    for (at, byte) in full_name.bytes().enumerate() {
        match byte {
            b'(' | b'<' => depth += 1,
            b')' | b'>' => depth = depth.saturating_sub(1),
            b'.' if depth == 0 => last_dot = Some(at),
            b' ' if depth == 0 => break,
            b'"' => break,
            _ => {}
        }
    }
    let (class, name) = full_name.split_at_checked(last_dot?)?;
    Some((class, name.strip_prefix('.')?))
}
