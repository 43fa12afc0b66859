//! What `semgrep scan --json` writes.

use super::advisories::{objects, objects_if_any};
use super::linter::{fingerprint, rating_of_score};
use super::{Collector, Found, Level, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "semgrep",
    title: "Semgrep",
    syntax: Syntax::Json {
        markers: &[&["results.check_id", "results.extra"], &["results", "errors", "paths.scanned"]],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let tool = if report.get("engine_requested").is("PRO") { "Semgrep PRO" } else { "Semgrep OSS" };
    let mut scan = Collector::of_tool(tool, context);
    for error in objects_if_any(report.get("errors"))? {
        match error.get("level").str() {
            Some("info") => {}
            Some("warn" | "warning") => scan.left_unread(|| error.place()),
            _ => scan.scan.is_finished = false,
        }
    }
    for found in objects(report.get("results"))? {
        let extra = found.get("extra");
        let (rating, level) = match extra.get("severity").str() {
            Some("CRITICAL") => (Rating::Critical, Level::Error),
            Some("HIGH" | "ERROR") => (Rating::High, Level::Error),
            Some("MEDIUM" | "WARNING") => (Rating::Medium, Level::Warning),
            Some("LOW" | "INFO" | "INVENTORY" | "EXPERIMENT") => (Rating::Low, Level::Note),
            _ => return Err(invalid(extra.get("severity"), "one of Semgrep's severities")),
        };
        // Semgrep copies a rule's score to its SARIF, where that decides.
        let rating = rating_of_score(extra.get("metadata")).unwrap_or(rating);
        scan.add_with_level(rating, level, extra.get("is_ignored").bool() == Some(true), || details(found, extra));
    }
    Ok(scan.into_inspection())
}

/// There is no description, since Semgrep fills the rule's message with the code that matched.
fn details<'a>(found: Node<'a>, extra: Node<'a>) -> Found<'a> {
    let (rule, dependency) = (extra.get("metadata"), extra.at("sca_info.dependency_match.found_dependency"));
    let package = |name| Package { name, version: dependency.get("version").str(), ..Package::default() };
    Found {
        rule: found.get("check_id").str().unwrap_or_default(),
        path: found.get("path").str().unwrap_or_default().into(),
        line: found.at("start.line").int(),
        end_line: found.at("end.line").int(),
        message: vec![extra.get("message").str()],
        tags: Some(rule),
        fingerprints: Vec::from_iter(fingerprint("matchBasedId/v1", extra.get("fingerprint"))),
        help_uri: rule.get("source").str(),
        aliases: Vec::from_iter(rule.get("sca-vuln-database-identifier").str()),
        package: dependency.get("package").str().map(package),
        ..Found::default()
    }
}
