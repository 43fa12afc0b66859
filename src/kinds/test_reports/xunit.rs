//! The XML of xUnit.net. Version 1 groups an assembly's tests by class, and later versions by collection.

use super::failure_text::FailureText;
use super::first_tags::{self, Tag};
use super::inspection;
use super::suites::{self, Suites};
use super::values::{self, Earliest, attribute_is, is_among};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{TestDetails, TestResult};

pub const DIALECT: Dialect = Dialect {
    name: "xunit",
    title: "xUnit.net",
    syntax: Syntax::Xml { roots: &["assemblies", "assembly"], recognises, read },
};

const GROUP_ELEMENTS: &[&str] = &["assemblies", "assembly", "collection", "class"];

/// Maven's descriptors and Windows manifests also have the root `assembly`.
fn recognises(after: &str) -> bool {
    let tells_of_a_run = |tag: &Tag<'_>| {
        tag.has_any(&["test-framework", "run-date"])
            || (tag.has("total") && tag.has("failed"))
            || (tag.name == "test" && tag.has("result"))
    };
    let root = first_tags::root(after);
    // A runner that could load no assembly writes only the root.
    let is_empty_run = root.has("timestamp") && first_tags::below_root(after).all(|tag| tag.name.is_empty());
    tells_of_a_run(&root) || is_empty_run || first_tags::below_root(after).any(|tag| tells_of_a_run(&tag))
}

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut run, mut suites, mut created) = (super::new_run(context), Suites::default(), Earliest::default());
    // For each open group, this is how many tests must have failed by its end to explain what its header says.
    let mut expected_failures = Vec::new();
    let mut failure = FailureText::new(context, |open| matches!(open, [.., "test", "failure", "message"]));
    while let Some(event) = xml.next_event()? {
        run.explain_last(failure.watch(&event, xml).as_deref());
        match event {
            Event::Start(name) if is_among(name, GROUP_ELEMENTS) => {
                expected_failures.push(run.totals.failed.saturating_add(values::sum_of(xml, &["failed"])));
                run.has_other_failure |= values::sum_of(xml, &["errors"]) > 0;
                // An assembly is named by its path, which differs from one checkout to the next.
                suites.open(
                    &xml.attribute("name").filter(|_| matches!(name, "collection" | "class")).unwrap_or_default(),
                );
                if name == "assembly" {
                    run.enter((xml.attribute("name"), xml.attribute("target-framework")));
                }
                // Only `start-rtf` has a zone.
                if xml.attribute("start-rtf").is_some() {
                    created.add_attribute(xml, "start-rtf");
                } else {
                    created.add_attributes(xml, "run-date", "run-time");
                }
            }
            Event::End(name) if is_among(name, GROUP_ELEMENTS) => {
                suites.close();
                run.has_other_failure |= expected_failures.pop().is_some_and(|expected| expected > run.totals.failed);
            }
            Event::Start("test") => {
                let (name, class) =
                    (xml.attribute("name").unwrap_or_default(), xml.attribute("type").unwrap_or_default());
                let suite = suites.or_class(&class);
                let details = TestDetails {
                    file: xml.attribute("source-file"),
                    line: values::line_number(xml, "source-line"),
                    seconds: values::number(xml, "time"),
                };
                run.add_with(suite, suites::without_class(&name, suite), result_of(xml)?, &details);
            }
            // A fixture that fails in its cleanup belongs to no test.
            Event::Start("error" | "failure") if !xml.open_elements().contains(&"test") => run.has_other_failure = true,
            _ => {}
        }
    }
    Ok(inspection(run, created.0))
}

fn result_of(xml: &Xml<'_>) -> Result<TestResult, Invalid> {
    if attribute_is(xml, "result", &["Pass"]) {
        Ok(TestResult::Passed)
    } else if attribute_is(xml, "result", &["Fail"]) {
        Ok(TestResult::Failed)
    } else if attribute_is(xml, "result", &["Skip", "NotRun"]) {
        Ok(TestResult::Skipped)
    } else {
        Err(xml.invalid("expected a test with the result `Pass`, `Fail`, `Skip` or `NotRun`"))
    }
}
