//! Checks a document against its schema, before any rule reads it.

use std::cell::Cell;

use jsonschema::PatternOptions;
use serde_json::Value;

use super::adapter::{InPlace, Instance};
use super::node::Node;
use super::wording;
use crate::model::{Code, Finding};
use crate::util::{limits, time};

/// If a document has more schema errors than the limit allows, only this many are shown.
const MAX_SHOWN: usize = 100;

/// Whether a check stopped because there were too many errors. The caller should then skip its own rules, since
/// they would flood the report.
pub fn gave_up(findings: &[Finding]) -> bool {
    findings.first().is_some_and(|finding| finding.code == Code::LimitExceeded)
}

pub(super) fn is_date_time(text: &str) -> bool {
    time::parse(text).is_some()
}

pub struct Validator {
    schema: Value,
    compiled: jsonschema::Validator<InPlace>,
}

impl Validator {
    /// Compiles a schema that refers to nothing outside itself.
    pub fn new(schema: Value) -> Result<Self, String> {
        let compiled = jsonschema::options_for::<InPlace>()
            .offline()
            .should_validate_formats(true)
            .should_ignore_unknown_formats(false)
            .with_format("date-time", is_date_time)
            .with_format("date-time-local", |text: &str| time::parse(&format!("{text}Z")).is_some())
            .with_pattern_options(PatternOptions::regex())
            .build(&schema)
            .map_err(|error| error.to_string())?;
        Ok(Self { schema, compiled })
    }

    /// A finding with `code` for each place where `value` departs from the schema.
    pub fn check(&self, value: Node<'_>, code: Code) -> Vec<Finding> {
        if self.compiled.is_valid(Instance::whole(value)) {
            return Vec::new();
        }
        let error_count = Cell::new(0);
        let errors = self.compiled.iter_errors(Instance::counting(value, &error_count));
        let findings = errors.flat_map(|error| wording::findings(&error, &self.schema, value, code));
        // One error can be many findings, as when it names all the unknown keys of an object.
        let enough = if limits::SCHEMA_ERRORS.check(error_count.get()).is_ok() {
            limits::SCHEMA_ERRORS.max as usize + 1
        } else {
            MAX_SHOWN
        };
        let mut findings: Vec<_> = findings.take(enough).collect();
        if let Err(limit) = limits::SCHEMA_ERRORS.check(error_count.get().max(findings.len())) {
            let help = "Only the first errors are shown. Correct them, or the tool that wrote the file.";
            let too_many = Finding::past(limit, "the document").at(value.place()).help(help);
            return [too_many].into_iter().chain(findings.into_iter().take(MAX_SHOWN)).collect();
        }
        findings.sort_by(|a, b| {
            (a.place.line, a.place.column, &a.message).cmp(&(b.place.line, b.place.column, &b.message))
        });
        findings.dedup();
        // The document is invalid, so it must not leave here without a finding.
        if findings.is_empty() {
            findings.push(value.finding(code, "the document does not match its schema"));
        }
        findings
    }
}

impl std::fmt::Debug for Validator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Validator")
    }
}
