//! `npm audit --json` since npm 7, in which a finding is a package with all its advisories.

use std::cell::OnceCell;

use super::advisories::{purl, rating, text};
use super::{Collector, Found, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Fix;

pub const DIALECT: Dialect = Dialect {
    name: "npm-audit",
    title: "npm audit's JSON",
    syntax: Syntax::Json { markers: &[&["auditReportVersion"], &["error.summary", "error.detail"]], read },
};

pub const TOOL: &str = "npm-audit";
/// Packages may depend on each other in a circle, and many may depend on one that has many advisories.
const MAX_STEPS: usize = 16;
const MAX_ADVISORIES: usize = 128;
const MAX_ID_BYTES: usize = 64;

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut scan, packages) = (Collector::of_tool(TOOL, context), report.get("vulnerabilities"));
    if report.get("error").is_set() {
        scan.scan.is_finished = false;
        return Ok(scan.into_inspection());
    }
    if report.get("auditReportVersion").int() != Some(2) {
        return Err(invalid(report.get("auditReportVersion"), "npm's report version 2"));
    }
    for (name, entry) in entries(packages)? {
        let rule = OnceCell::new();
        scan.add(rating(entry.get("severity"))?, false, || {
            let advisories = advisories(packages, entry);
            let only = |key| if let [advisory] = advisories.as_slice() { text(advisory.get(key)) } else { None };
            Found {
                rule: rule.get_or_init(|| joined_ids(&advisories).unwrap_or_else(|| name.to_owned())),
                path: text(entry.get("nodes").item(0)).unwrap_or_default().into(),
                message: vec![Some(name)],
                description: only("title"),
                help_uri: only("url"),
                package: Some(Package {
                    name,
                    version: None,
                    purl: Some(purl("npm", name, None)),
                    fix: fix(name, entry),
                }),
                ..Found::default()
            }
        });
    }
    let total = report.at("metadata.vulnerabilities.total").int();
    scan.scan.is_finished = total.is_none_or(|total| total <= packages.members().len() as i64);
    Ok(scan.into_inspection())
}

pub fn entries(table: Node<'_>) -> Result<impl Iterator<Item = (&str, Node<'_>)>, Invalid> {
    if !table.is_object() || !table.members().all(|(_, entry)| entry.is_object()) {
        return Err(invalid(table, "an object of objects"));
    }
    Ok(table.members())
}

/// An advisory's address ends in its id.
pub fn id_in_url(advisory: Node<'_>) -> Option<&str> {
    text(advisory.get("url"))?.rsplit('/').find(|part| !part.is_empty())
}

/// A package that only depends on vulnerable ones takes the advisories of the first, so that one waiver covers both.
/// That hides nothing, since each of the others is a finding too.
fn advisories<'a>(packages: Node<'a>, mut entry: Node<'a>) -> Vec<Node<'a>> {
    for _ in 0..MAX_STEPS {
        let via = entry.get("via");
        let own: Vec<_> = via.items().take(MAX_ADVISORIES).filter(|cause| cause.is_object()).collect();
        match text(via.item(0)) {
            Some(dependency) if own.is_empty() => entry = packages.get(dependency),
            _ => return own,
        }
    }
    Vec::new()
}

/// All the ids make one rule. So a waiver of one advisory does not lift the others, and one more makes a new finding.
fn joined_ids(advisories: &[Node<'_>]) -> Option<String> {
    let id = |advisory| id_in_url(advisory).or(Node::get(advisory, "source").number_token()).unwrap_or("?");
    let mut ids: Vec<_> = advisories
        .iter()
        .copied()
        .map(id)
        .map(|id| id.get(..id.floor_char_boundary(MAX_ID_BYTES)).unwrap_or(id))
        .collect();
    ids.sort_unstable();
    ids.dedup();
    (!ids.is_empty()).then(|| ids.join(","))
}

/// The version that npm names may be that of a package which depends on this one.
fn fix(name: &str, entry: Node<'_>) -> Fix {
    let available = entry.get("fixAvailable");
    match available.bool() {
        Some(false) => Fix::None,
        None if !available.is_object() => Fix::Unstated,
        _ => {
            let version = text(available.get("version")).filter(|_| available.get("name").is(name));
            Fix::In(version.map(str::to_owned).into_iter().collect())
        }
    }
}
