//! `pnpm audit --json`, and `npm audit --json` up to npm 6. A finding is an advisory.

use super::advisories::{fix, purl, rating, text, texts};
use super::npm_audit::{TOOL, entries, id_in_url};
use super::{Collector, Found, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::Fix;

pub const DIALECT: Dialect = Dialect {
    name: "npm-advisories",
    title: "pnpm audit's JSON",
    syntax: Syntax::Json { markers: &[&["advisories", "metadata.vulnerabilities"]], read },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut scan, advisories) = (Collector::of_tool(TOOL, context), report.get("advisories"));
    for (number, advisory) in entries(advisories)? {
        scan.add(rating(advisory.get("severity"))?, false, || details(number, advisory));
    }
    // pnpm may count the advisories that its user has ignored, so this is no proof that the report is broken.
    let totals = report.at("metadata.vulnerabilities");
    if advisories.members().len() == 0 && totals.members().any(|(_, count)| count.int() > Some(0)) {
        scan.left_unread(|| totals.place());
    }
    Ok(scan.into_inspection())
}

fn details<'a>(number: &'a str, advisory: Node<'a>) -> Found<'a> {
    let field = |key| text(advisory.get(key));
    let name = field("module_name").unwrap_or_default();
    // If several versions are installed, a VEX statement about one of them must not cover the others.
    let mut versions = advisory.get("findings").items().map(|installed| text(installed.get("version")));
    let version = versions.next().flatten().filter(|first| versions.all(|other| other == Some(first)));
    let fix = match field("patched_versions") {
        Some("<0.0.0") => Fix::None,
        Some(ranges) => fix(ranges.split("||")),
        None => Fix::Unstated,
    };
    Found {
        rule: field("github_advisory_id").or(id_in_url(advisory)).unwrap_or(number),
        message: vec![Some(name), version],
        description: field("title"),
        help_uri: field("url"),
        aliases: texts(advisory.get("cves")).collect(),
        package: Some(Package { name, version, purl: Some(purl("npm", name, version)), fix }),
        ..Found::default()
    }
}
