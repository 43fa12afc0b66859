//! Grype's JSON.

use super::advisories::{add_images, add_target, created, fix_of_list, objects, objects_if_any, rating, text, texts};
use super::{Collector, Found, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;

pub const DIALECT: Dialect = Dialect {
    name: "grype",
    title: "Grype's JSON",
    syntax: Syntax::Json {
        markers: &[&["matches.vulnerability", "matches.artifact"], &["matches", "descriptor.name"]],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_tool("grype", context);
    scan.created = created(report.at("descriptor.timestamp"));
    scan.scan.is_finished = !report.at("descriptor.db.error").is_set();
    let target = report.at("source.target");
    add_target(&mut scan, text(target).or(text(target.get("userInput"))));
    add_images(&mut scan, texts(target.get("repoDigests")).chain(texts(target.get("tags"))));
    let active = objects(report.get("matches"))?.map(|found| (found, false));
    let ignored = objects_if_any(report.get("ignoredMatches"))?.map(|found| (found, true));
    for (found, is_suppressed) in active.chain(ignored) {
        scan.add(rating(found.get("vulnerability").get("severity"))?, is_suppressed, || details(found));
    }
    Ok(scan.into_inspection())
}

fn details(found: Node<'_>) -> Found<'_> {
    let (vulnerability, artifact) = (found.get("vulnerability"), found.get("artifact"));
    let (name, version) = (text(artifact.get("name")), text(artifact.get("version")));
    // A distribution's advisory may be about several CVEs, and to excuse one of them must not excuse the others.
    let related = Some(found.get("relatedVulnerabilities")).filter(|related| related.items().len() == 1);
    let of_related = |key| text(related?.item(0).get(key));
    Found {
        rule: text(vulnerability.get("id")).unwrap_or_default(),
        path: text(artifact.get("locations").item(0).get("path")).unwrap_or_default().into(),
        message: vec![name, version],
        description: text(vulnerability.get("description")).or(of_related("description")),
        help_uri: text(vulnerability.get("dataSource")),
        aliases: of_related("id").into_iter().collect(),
        package: Some(Package {
            name: name.unwrap_or_default(),
            version,
            purl: text(artifact.get("purl")).map(str::to_owned),
            fix: fix_of_list(vulnerability.get("fix").get("versions")),
        }),
        ..Found::default()
    }
}
