//! pip-audit's JSON. Its first versions wrote only the list of dependencies.

use super::advisories::{fix_of_list, objects, purl, text, texts};
use super::{Collector, Found, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "pip-audit",
    title: "pip-audit's JSON",
    syntax: Syntax::Json {
        markers: &[
            &["dependencies.name", "dependencies.vulns"],
            &["dependencies", "fixes"],
            &["[].name", "[].vulns"],
            &["[].name", "[].skip_reason"],
        ],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_tool("pip-audit", context);
    for dependency in objects(if report.is_array() { report } else { report.get("dependencies") })? {
        let vulnerabilities = dependency.get("vulns");
        if dependency.get("skip_reason").is_set() && !vulnerabilities.exists() {
            scan.left_unread(|| dependency.place());
            continue;
        }
        for vulnerability in objects(vulnerabilities)? {
            // It gives no rating.
            scan.add(Rating::High, false, || details(dependency, vulnerability));
        }
    }
    Ok(scan.into_inspection())
}

fn details<'a>(dependency: Node<'a>, vulnerability: Node<'a>) -> Found<'a> {
    let (name, version) = (text(dependency.get("name")).unwrap_or_default(), text(dependency.get("version")));
    let fix = fix_of_list(vulnerability.get("fix_versions"));
    Found {
        rule: text(vulnerability.get("id")).unwrap_or_default(),
        message: vec![Some(name), version],
        description: text(vulnerability.get("description")),
        aliases: texts(vulnerability.get("aliases")).collect(),
        package: Some(Package { name, version, purl: Some(purl("pypi", name, version)), fix }),
        ..Found::default()
    }
}
