//! What `bandit --format json` writes.

use super::advisories::{created, objects, objects_if_any};
use super::{Collector, Found};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "bandit",
    title: "Bandit",
    syntax: Syntax::Json {
        markers: &[&["generated_at", "metrics._totals"], &["results.test_id", "results.issue_severity"]],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_tool("Bandit", context);
    scan.created = created(report.get("generated_at"));
    // These are the files that Bandit could not read. Its SARIF has an error notification for each.
    scan.scan.is_finished = objects_if_any(report.get("errors"))?.next().is_none();
    for found in objects(report.get("results"))? {
        let severity = found.get("issue_severity");
        let rating = match severity.str() {
            Some("HIGH") => Rating::High,
            // In Bandit's SARIF, a finding without a severity is a warning.
            Some("MEDIUM" | "UNDEFINED") => Rating::Medium,
            Some("LOW") => Rating::Low,
            _ => return Err(invalid(severity, "HIGH, MEDIUM, LOW or UNDEFINED")),
        };
        scan.add(rating, false, || {
            let lines = found.get("line_range");
            Found {
                rule: found.get("test_id").str().unwrap_or_default(),
                path: found.get("filename").str().unwrap_or_default().into(),
                line: lines.item(0).int().or(found.get("line_number").int()),
                end_line: lines.items().next_back().and_then(Node::int),
                message: vec![found.get("issue_text").str()],
                help_uri: found.get("more_info").str(),
                ..Found::default()
            }
        });
    }
    Ok(scan.into_inspection())
}
