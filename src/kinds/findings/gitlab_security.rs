//! GitLab's security reports, which have one form for dependencies, containers, code, secrets and running applications.

use super::advisories::{add_images, created, fix, objects, objects_if_any, rating, repository, text};
use super::{Collector, Found, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Fix;

pub const DIALECT: Dialect = Dialect {
    name: "gitlab-security",
    title: "a security report of GitLab",
    syntax: Syntax::Json {
        markers: &[
            &["version", "scan.scanner", "scan.status"],
            &["version", "vulnerabilities", "scan.scanner"],
            &["version", "vulnerabilities", "remediations"],
            &["version", "vulnerabilities", "dependency_files"],
            &["version", "vulnerabilities.identifiers", "vulnerabilities.location"],
        ],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (run, list) = (report.get("scan"), report.get("vulnerabilities"));
    // Older reports have no `scan`.
    let tool = text(run.at("scanner.name")).or(text(list.item(0).at("scanner.name")));
    let mut scan = Collector::of_tool(tool.unwrap_or("GitLab"), context);
    scan.created = created(run.get("end_time"));
    if run.exists() && !run.is_object() {
        return Err(invalid(run, "an object"));
    }
    scan.scan.is_finished = !run.get("status").exists() || run.get("status").is("success");
    for message in objects_if_any(run.get("messages"))? {
        match message.get("level").str() {
            Some("info") => {}
            Some("warn") => scan.left_unread(|| message.place()),
            _ => scan.scan.is_finished = false,
        }
    }
    if !scan.scan.is_finished && !list.is_set() {
        return Ok(scan.into_inspection());
    }
    add_images(&mut scan, text(list.item(0).at("location.image")));
    for vulnerability in objects(list)? {
        let is_about_secret =
            [run.get("type"), vulnerability.get("category")].iter().any(|sort| sort.is("secret_detection"));
        scan.add(rating(vulnerability.get("severity"))?, false, || Found { is_about_secret, ..details(vulnerability) });
    }
    Ok(scan.into_inspection())
}

fn details(vulnerability: Node<'_>) -> Found<'_> {
    let (location, identifiers) = (vulnerability.get("location"), vulnerability.get("identifiers"));
    let (name, version) = (text(location.at("dependency.package.name")), text(location.at("dependency.version")));
    let place = |key| text(location.get(key));
    // The first identifier is the scanner's own, and may be a UUID. The rest, such as a CWE, fit many vulnerabilities.
    let public = identifiers.items().filter(|id| matches!(id.get("type").str(), Some("cve" | "ghsa")));
    let ids: Vec<_> = public.chain([identifiers.item(0)]).filter_map(|id| text(id.get("value"))).collect();
    Found {
        rule: ids.first().copied().unwrap_or_default(),
        path: place("file").or(place("image").map(repository)).or(place("path")).unwrap_or_default().into(),
        line: location.get("start_line").int(),
        end_line: location.get("end_line").int(),
        message: vec![name, version, text(vulnerability.get("description"))],
        tags: Some(identifiers),
        // `description` and `message` may quote the scanned code.
        description: text(vulnerability.get("name")),
        help_uri: text(identifiers.item(0).get("url")).or(text(vulnerability.get("links").item(0).get("url"))),
        aliases: ids,
        package: name.map(|name| Package { name, version, purl: None, fix: fix_in(vulnerability.get("solution")) }),
        ..Found::default()
    }
}

/// A solution is free text, but GitLab's own scanners write it in fixed forms.
fn fix_in(solution: Node<'_>) -> Fix {
    let solution = text(solution).unwrap_or_default();
    if solution == "No solution provided" || solution.starts_with("Unfortunately, there is no solution") {
        return Fix::None;
    }
    let Some((_, versions)) = solution.strip_prefix("Upgrade").and_then(|rest| rest.split_once(" to ")) else {
        return Fix::Unstated;
    };
    let is_version = |word: &&str| word.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
    match fix(versions.split_whitespace().map(|word| word.trim_end_matches('.')).filter(is_version)) {
        Fix::None => Fix::In(Vec::new()),
        fix => fix,
    }
}
