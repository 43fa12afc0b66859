//! Trivy's JSON: vulnerabilities, misconfigurations, secrets and licences.

use std::cell::OnceCell;

use super::advisories::{add_images, add_target, created, fix, objects_if_any, rating, repository, text, texts};
use super::{Collector, Found, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::Fix;

pub const DIALECT: Dialect = Dialect {
    name: "trivy",
    title: "Trivy's JSON",
    syntax: Syntax::Json {
        markers: &[
            &["SchemaVersion", "ArtifactName", "ArtifactType"],
            &["SchemaVersion", "Results.Target"],
            &["[].Target", "[].Vulnerabilities"],
        ],
        read,
    },
};

/// The key of each list of findings, and their `Type` among the suppressed ones.
const LISTS: [(&str, &str); 4] = [
    ("Vulnerabilities", "vulnerability"),
    ("Misconfigurations", "misconfiguration"),
    ("Secrets", "secret"),
    ("Licenses", "license"),
];

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    // The first schema was only the list of results.
    if !report.is_array() && report.get("SchemaVersion").int() != Some(2) {
        return Err(invalid(report.get("SchemaVersion"), "Trivy's schema version 2"));
    }
    let mut scan = Collector::of_tool("Trivy", context);
    scan.created = created(report.get("CreatedAt"));
    add_target(&mut scan, text(report.get("ArtifactName")));
    add_images(
        &mut scan,
        text(report.get("ArtifactName")).filter(|_| report.get("ArtifactType").is("container_image")),
    );
    add_images(&mut scan, texts(report.at("Metadata.RepoDigests")).chain(texts(report.at("Metadata.RepoTags"))));
    for result in objects_if_any(if report.is_array() { report } else { report.get("Results") })? {
        let target = result.get("Target");
        if target.str().is_none() {
            return Err(invalid(target, "the target of a result of Trivy"));
        }
        let mut path = text(target).unwrap_or_default();
        if result.get("Class").is("os-pkgs") {
            path = repository(path.split(" (").next().unwrap_or(path));
        }
        for (key, sort) in LISTS {
            for finding in objects_if_any(result.get(key))? {
                add(&mut scan, sort, finding, path, false)?;
            }
        }
        for modified in objects_if_any(result.get("ExperimentalModifiedFindings"))? {
            let is_suppressed = matches!(modified.get("Status").str(), Some("ignored" | "not_affected" | "fixed"));
            let sort = modified.get("Type").str().unwrap_or_default();
            add(&mut scan, sort, modified.get("Finding"), path, is_suppressed)?;
        }
    }
    Ok(scan.into_inspection())
}

fn add(scan: &mut Collector, sort: &str, finding: Node<'_>, path: &str, is_suppressed: bool) -> Result<(), Invalid> {
    let status = if sort == "misconfiguration" { finding.get("Status").str() } else { None };
    if status == Some("PASS") {
        return Ok(());
    }
    let field = |key| text(finding.get(key));
    let license = OnceCell::new();
    scan.add(rating(finding.get("Severity"))?, is_suppressed || status == Some("EXCEPTION"), || {
        let rule = match sort {
            "vulnerability" => field("VulnerabilityID"),
            "secret" => field("RuleID"),
            "license" => {
                let id = || ["PkgName", "Name"].map(|key| field(key).unwrap_or_default()).join(":");
                Some(license.get_or_init(id).as_str())
            }
            _ => field("ID"),
        };
        let place = if sort == "secret" { finding } else { finding.get("CauseMetadata") };
        Found {
            rule: rule.unwrap_or_default(),
            path: field("PkgPath").or(field("FilePath")).unwrap_or(path).into(),
            line: place.get("StartLine").int(),
            end_line: place.get("EndLine").int(),
            message: ["PkgName", "InstalledVersion", "Message", "Match"].map(field).into(),
            is_about_secret: sort == "secret",
            description: field("Title"),
            help_uri: field("PrimaryURL").or(field("Link")),
            aliases: texts(finding.get("VendorIDs")).chain(field("AVDID")).collect(),
            package: (sort == "vulnerability").then(|| package(finding)),
            ..Found::default()
        }
    });
    Ok(())
}

fn package(vulnerability: Node<'_>) -> Package<'_> {
    let fixed = vulnerability.get("FixedVersion");
    let is_readable = !fixed.is_set() || fixed.str().is_some();
    Package {
        name: text(vulnerability.get("PkgName")).unwrap_or_default(),
        version: text(vulnerability.get("InstalledVersion")),
        purl: text(vulnerability.get("PkgIdentifier").get("PURL")).map(str::to_owned),
        fix: if is_readable { fix(text(fixed).unwrap_or_default().split(',')) } else { Fix::Unstated },
    }
}
