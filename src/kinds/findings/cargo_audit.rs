//! `cargo audit --json`. Its warnings, such as that a crate is unmaintained or yanked, are no findings.

use super::advisories::{fix_of_list, objects, purl, rating_of_vector, text, texts};
use super::{Collector, Found, Level, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "cargo-audit",
    title: "cargo audit's JSON",
    syntax: Syntax::Json {
        markers: &[&["database", "lockfile.dependency-count"], &["vulnerabilities.found", "vulnerabilities.list"]],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut scan, all) = (Collector::of_tool("cargo-audit", context), report.get("vulnerabilities"));
    for vulnerability in objects(all.get("list"))? {
        let rating = rating_of_vector(vulnerability.at("advisory.cvss")).unwrap_or(Rating::High);
        // Every vulnerability in its SARIF is an error, whatever its score.
        scan.add_with_level(rating, Level::Error, false, || details(vulnerability));
    }
    let stated = all.get("count").int().unwrap_or(0).max((all.get("found").bool() == Some(true)).into());
    scan.scan.is_finished = stated <= all.get("list").items().len() as i64;
    Ok(scan.into_inspection())
}

fn details(vulnerability: Node<'_>) -> Found<'_> {
    let (advisory, package) = (vulnerability.get("advisory"), vulnerability.get("package"));
    let (name, version) = (text(package.get("name")).unwrap_or_default(), text(package.get("version")));
    let fix = fix_of_list(vulnerability.at("versions.patched"));
    Found {
        rule: text(advisory.get("id")).unwrap_or_default(),
        message: vec![Some(name), version],
        description: text(advisory.get("title")),
        help_uri: text(advisory.get("url")),
        aliases: texts(advisory.get("aliases")).collect(),
        package: Some(Package { name, version, purl: Some(purl("cargo", name, version)), fix }),
        ..Found::default()
    }
}
