//! ESLint's formatters `json` and `json-with-metadata`.

use super::advisories::{objects, objects_if_any};
use super::{Collector, Found};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "eslint",
    title: "ESLint",
    syntax: Syntax::Json {
        markers: &[
            &["[].filePath", "[].messages"],
            &["results.filePath", "results.messages"],
            &["results", "metadata.rulesMeta"],
        ],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_list("ESLint", context);
    let rules = report.at("metadata.rulesMeta");
    for file in objects(if report.is_array() { report } else { report.get("results") })? {
        let active = objects(file.get("messages"))?.map(|message| (message, false));
        let suppressed = objects_if_any(file.get("suppressedMessages"))?.map(|message| (message, true));
        for (message, is_suppressed) in active.chain(suppressed) {
            let rating = match message.get("severity").int() {
                Some(2) => Rating::High,
                Some(1) => Rating::Medium,
                _ => return Err(invalid(message.get("severity"), "the severity 1 or 2")),
            };
            // A message without a rule is about the run, and is a notification in ESLint's SARIF. An error is mostly a file
            // that could not be parsed. A warning is an ignored file or, if it has a line, a needless directive.
            let rule = message.get("ruleId").str().unwrap_or_default();
            if rule.is_empty() && rating == Rating::Medium {
                if message.get("line").int().is_none_or(|line| line == 0) {
                    scan.left_unread(|| message.place());
                }
                continue;
            }
            scan.scan.is_finished &= !rule.is_empty();
            scan.add(rating, is_suppressed, || Found {
                rule,
                path: file.get("filePath").str().unwrap_or_default().into(),
                line: message.get("line").int(),
                end_line: message.get("endLine").int(),
                message: vec![message.get("message").str()],
                description: rules.get(rule).at("docs.description").str(),
                help_uri: rules.get(rule).at("docs.url").str(),
                ..Found::default()
            });
        }
    }
    Ok(scan.into_inspection())
}
