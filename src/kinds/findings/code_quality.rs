//! GitLab's code quality report, which is a list of Code Climate's issues. It does not say which linter has run.

use super::advisories::objects;
use super::linter::{fingerprint, text_if_set};
use super::{Collector, Found};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "gitlab-code-quality",
    title: "GitLab's code quality",
    syntax: Syntax::Json {
        markers: &[&["[].description", "[].location.path", "[].fingerprint"], &["[].check_name", "[].location.path"]],
        read,
    },
};

fn read(list: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_list("code-quality", context);
    for issue in objects(list)?.filter(|issue| !issue.get("type").is("measurement")) {
        let severity = issue.get("severity");
        // Linters write an error as `major`, and a warning as `minor`.
        let rating = match text_if_set(severity)?.to_ascii_lowercase().as_str() {
            "blocker" => Rating::Critical,
            "major" | "error" | "" => Rating::High,
            "minor" | "normal" | "warning" => Rating::Medium,
            word => {
                Rating::of_word(word).ok_or_else(|| invalid(severity, "info, minor, major, critical or blocker"))?
            }
        };
        scan.add(rating, false, || {
            let location = issue.get("location");
            let line =
                |end| location.get("lines").get(end).int().or(location.get("positions").get(end).get("line").int());
            Found {
                rule: issue.get("check_name").str().unwrap_or_default(),
                path: location.get("path").str().unwrap_or_default().into(),
                line: line("begin"),
                end_line: line("end"),
                message: vec![issue.get("description").str()],
                tags: Some(issue.get("categories")),
                fingerprints: Vec::from_iter(fingerprint("code-quality", issue.get("fingerprint"))),
                ..Found::default()
            }
        });
    }
    Ok(scan.into_inspection())
}
