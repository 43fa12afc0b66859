//! JUnit XML: a suite for each target, and a test case for each finding. A warning is a case that passes.
//! Each download is a case too, and its errors are in that.

use std::fmt::Write;
use std::io;

use super::view::{self, Escaped};
use super::{Renderer, Streams, Style, record, review};
use crate::model::artifact::{Artifact, Blame};
use crate::model::{Item, Totals};

#[derive(Default)]
struct Suites {
    body: String,
    tests: usize,
    failures: usize,
}

pub fn start(_: Style) -> Box<dyn Renderer> {
    Box::new(Suites::default())
}

impl Suites {
    fn add(&mut self, item: &Item) -> std::fmt::Result {
        let (report, out) = (&item.report, &mut self.body);
        let blame = Blame::new(&report.artifacts, report.findings());
        let warnings = report.findings().iter().filter(|finding| !finding.is_error());
        let findings: Vec<_> = if report.is_of_downloads() {
            blame.of_run.iter().copied().chain(warnings).collect()
        } else {
            report.findings().iter().collect()
        };
        let failures = findings.iter().filter(|finding| finding.is_error()).count() + report.refused().count();
        let tests = findings.len() + report.artifacts.len() + usize::from(report.ok());
        self.tests += tests;
        self.failures += failures;
        let suite = Escaped(&item.target);
        writeln!(out, r#"  <testsuite name="{suite}" tests="{tests}" failures="{failures}" errors="0" skipped="0">"#)?;
        if report.ok() {
            let text = view::headline_with_skipped_checks(report);
            writeln!(
                out,
                r#"    <testcase classname="{suite}" name="verified"><system-out>{}</system-out></testcase>"#,
                Escaped(&text)
            )?;
        }
        for artifact in report.refused().chain(report.admitted()) {
            download(out, &suite, artifact, &blame)?;
        }
        for finding in findings {
            let code = finding.code.name();
            let name = format!("{code} {}", finding.place);
            let message = view::message_with_place(finding);
            let (message, advice) = (Escaped(&message), Escaped(finding.advice()));
            write!(out, r#"    <testcase classname="{suite}" name="{}">"#, Escaped(name.trim_end()))?;
            if finding.is_error() {
                writeln!(
                    out,
                    "<failure type=\"{code}\" message=\"{message}\">{message}\n{advice}</failure></testcase>"
                )?;
            } else {
                writeln!(out, "<system-out>warning: {message}\n{advice}</system-out></testcase>")?;
            }
        }
        let lines = review::as_lines(report);
        if !lines.is_empty() {
            writeln!(out, "    <system-out>{}</system-out>", Escaped(&lines.join("\n")))?;
        }
        writeln!(out, "  </testsuite>")
    }
}

fn download(out: &mut String, suite: &Escaped<'_>, artifact: &Artifact, blame: &Blame<'_>) -> std::fmt::Result {
    write!(out, r#"    <testcase classname="{suite}" name="{}">"#, Escaped(&artifact.path))?;
    if !artifact.ok() {
        let (code, codes) = (artifact.codes.first().copied().unwrap_or_default(), record::codes(artifact));
        write!(out, r#"<failure type="{code}" message="{codes}">"#)?;
        for finding in record::reasons(artifact, blame) {
            writeln!(out, "{}\n{}", Escaped(&view::message_with_place(finding)), Escaped(finding.advice()))?;
        }
        write!(out, "</failure>")?;
    }
    writeln!(out, "</testcase>")
}

impl Renderer for Suites {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        self.add(item).map_err(io::Error::other)
    }

    fn close(&mut self, streams: &mut Streams<'_>, _: &Totals) -> io::Result<()> {
        let Self { body, tests, failures } = self;
        writeln!(streams.out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            streams.out,
            "<testsuites name=\"evidence-bundle\" tests=\"{tests}\" failures=\"{failures}\" errors=\"0\">\n\
             {body}</testsuites>"
        )
    }
}
