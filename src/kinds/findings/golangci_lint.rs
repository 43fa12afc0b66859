//! The JSON of golangci-lint.

use super::advisories::objects_if_any;
use super::linter::text_if_set;
use super::{Collector, Found};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "golangci-lint",
    title: "golangci-lint",
    syntax: Syntax::Json {
        markers: &[
            &["Issues.FromLinter"],
            &["Issues", "Report.Linters"],
            &["Issues", "Report.Warnings"],
            &["Issues", "Report.Error"],
        ],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut scan, run) = (Collector::of_tool("golangci-lint", context), report.get("Report"));
    // Go writes an empty list as null.
    if !report.get("Issues").exists() || (run.is_set() && !run.is_object()) {
        return Err(invalid(report, "the `Issues` and the `Report` of golangci-lint"));
    }
    scan.scan.is_finished = text_if_set(run.get("Error"))?.is_empty();
    // Most other warnings are about settings that are out of date.
    for warning in objects_if_any(run.get("Warnings"))? {
        if text_if_set(warning.get("Text"))?.starts_with("Can't run linter") {
            scan.left_unread(|| warning.place());
        }
    }
    for issue in objects_if_any(report.get("Issues"))? {
        // The severity is any word from the settings. golangci-lint's SARIF makes an error of each that SARIF lacks.
        let rating = match text_if_set(issue.get("Severity"))? {
            "none" | "note" => Rating::Low,
            "warning" => Rating::Medium,
            _ => Rating::High,
        };
        scan.add(rating, false, || Found {
            rule: issue.get("FromLinter").str().unwrap_or_default(),
            path: issue.at("Pos.Filename").str().unwrap_or_default().into(),
            line: issue.at("Pos.Line").int(),
            end_line: issue.at("LineRange.To").int(),
            message: vec![issue.get("Text").str()],
            ..Found::default()
        });
    }
    Ok(scan.into_inspection())
}
