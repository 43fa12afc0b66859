//! The front pass: a document against its schema.

use jsonschema::PatternOptions;
use serde_json::Value;

use super::adapter::{InPlace, Instance, counting_faults};
use super::node::Node;
use super::wording;
use crate::model::{Code, Finding};
use crate::util::{limits, time};

/// Of a document that is past the limit on faults, this many are shown.
const SAMPLE: usize = 100;

/// Whether a check was given up. The rules would then only flood the report again.
pub fn gave_up(findings: &[Finding]) -> bool {
    findings.first().is_some_and(|finding| finding.code == Code::LimitExceeded)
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
            .with_format("date-time", |text: &str| time::parse(text).is_some())
            .with_pattern_options(PatternOptions::regex())
            .build(&schema)
            .map_err(|error| error.to_string())?;
        Ok(Self { schema, compiled })
    }

    /// A finding with `code` for each place where `value` departs from the schema.
    pub fn check(&self, value: Node<'_>, code: Code) -> Vec<Finding> {
        let instance = Instance::Value(value);
        if self.compiled.is_valid(instance) {
            return Vec::new();
        }
        let (errors, met) = counting_faults(|| self.compiled.iter_errors(instance));
        let findings = errors.flat_map(|error| wording::findings(&error, &self.schema, value, code));
        if let Err(limit) = limits::FAULTS.check(met) {
            let help = "Only the first faults are shown. Mend those, or the tool that wrote the file.";
            let refusal = Finding::past(limit, "the document").at(value.place()).help(help);
            return [refusal].into_iter().chain(findings.take(SAMPLE)).collect();
        }
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by(|a, b| {
            (a.place.line, a.place.column, &a.message).cmp(&(b.place.line, b.place.column, &b.message))
        });
        findings.dedup();
        if findings.is_empty() {
            findings.push(value.finding(code, "the document does not fit its schema"));
        }
        findings
    }
}

impl std::fmt::Debug for Validator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Validator")
    }
}
