//! The vulnerable package of a result. SARIF has no place for one, so each scanner has found its own.
//!
//! A linter's message may quote any text, so a message names a fix only if it also repeats the rule's id.

use crate::json::Node;
use crate::kinds::findings::advisories::{
    Decoded, add_images, add_target, cut, fix, package_of_purl, purl_in_version, text, texts,
};
use crate::kinds::findings::{Collector, Package};
use crate::model::items::Fix;

pub fn of_result<'a>(
    run: Node<'a>,
    result: Node<'a>,
    rule: Option<Node<'a>>,
    decoded: &'a Decoded,
) -> Option<Package<'a>> {
    let id = cut(super::rule_id(result, rule));
    let message = text(result.get("message").get("text")).unwrap_or_default();
    let logical = text(result.get("locations").item(0).get("logicalLocations").item(0).get("fullyQualifiedName"));
    // Of several URLs, none is known to be that of this result.
    let purls = rule.map(|rule| rule.get("properties").get("purls")).filter(|purls| purls.items().len() == 1);
    let purl = purls.and_then(|purls| text(purls.item(0)));
    // Dependency-Check writes the URL as the logical location.
    let by_purl = || package_of_purl(logical.filter(|name| name.starts_with("pkg:")).or(purl)?, decoded);
    trivy(id, message)
        .or_else(|| grype(id, message, rule, purl))
        .or_else(|| osv_scanner(id, message))
        .or_else(|| cargo_audit(id, message))
        .or_else(|| snyk(id, message, logical))
        .or_else(by_purl)
        .or_else(|| of_grype_id(run, id))
}

/// Trivy names the image in the run's properties, and Grype in each message.
pub fn add_targets(run: Node<'_>, scan: &mut Collector) {
    let properties = run.get("properties");
    add_target(scan, text(properties.get("imageName")));
    add_images(scan, texts(properties.get("repoDigests")).chain(texts(properties.get("repoTags"))));
    if is_of_grype(run) {
        let message = text(run.get("results").item(0).at("message.text"));
        add_images(scan, message.and_then(|message| between(message, " was found in image ", " at: ")));
    }
}

fn trivy<'a>(id: &str, message: &'a str) -> Option<Package<'a>> {
    let (name, rest) = message.strip_prefix("Package: ")?.split_once("\nInstalled Version: ")?;
    let (version, rest) = rest.split_once("\nVulnerability ")?;
    Some(Package { fix: fix_after(rest.strip_prefix(id)?, "\nFixed Version:"), ..named(name, Some(version)) })
}

fn grype<'a>(id: &str, message: &'a str, rule: Option<Node<'_>>, purl: Option<&str>) -> Option<Package<'a>> {
    let (name, rest) = match message.strip_prefix("The path ") {
        Some(older) => older.split_once(" reports ")?.1.split_once(" at version ")?,
        None => message.strip_prefix("A ")?.split_once(" package: ")?.1.split_once(", version ")?,
    };
    id.strip_suffix(name)?.strip_suffix('-')?;
    let version = rest.split(' ').next().filter(|version| !version.is_empty());
    // All versions of a package share a rule, whose fix and URL are those of the first.
    let help = rule.and_then(|rule| text(rule.get("help").get("text"))).unwrap_or_default();
    let is_first = version.is_some() && between(help, "\nVersion: ", "\n") == version;
    Some(Package {
        purl: purl.map(|purl| if is_first { purl.to_owned() } else { purl_in_version(purl, version) }),
        fix: if is_first { fix_after(help, "\nFix Version:") } else { Fix::Unstated },
        ..named(name, version)
    })
}

fn osv_scanner<'a>(id: &str, message: &'a str) -> Option<Package<'a>> {
    let (package, rest) = message.strip_prefix("Package '")?.split_once("' is vulnerable to '")?;
    let (name, version) = package.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unzip();
    rest.starts_with(id).then(|| named(name.unwrap_or(package), version))
}

fn cargo_audit<'a>(id: &str, message: &'a str) -> Option<Package<'a>> {
    if !id.starts_with("RUSTSEC-") {
        return None;
    }
    let (name, version) = message.split_once(" is vulnerable to RUSTSEC-")?.0.split_once(' ')?;
    Some(named(name, Some(version)))
}

fn snyk<'a>(id: &str, message: &'a str, logical: Option<&'a str>) -> Option<Package<'a>> {
    let (name, _) = message.strip_prefix("This file introduces a vulnerable ")?.split_once(" package with ")?;
    let version = logical.and_then(|logical| logical.strip_prefix(name)?.strip_prefix('@'));
    // It reports a forbidden licence in the same words.
    (!id.starts_with("snyk:lic:")).then(|| named(name, version))
}

/// Grype puts the package after the vulnerability's id.
fn of_grype_id<'a>(run: Node<'_>, id: &'a str) -> Option<Package<'a>> {
    let parts = match id.get(..4)? {
        "CVE-" => 3,
        "GHSA" => 4,
        _ => return None,
    };
    id.splitn(parts + 1, '-').nth(parts).filter(|_| is_of_grype(run)).map(|name| named(name, None))
}

fn is_of_grype(run: Node<'_>) -> bool {
    run.at("tool.driver.name").str().is_some_and(|tool| tool.eq_ignore_ascii_case("grype"))
}

fn named<'a>(name: &'a str, version: Option<&'a str>) -> Package<'a> {
    Package { name, version, ..Package::default() }
}

fn fix_after(lines: &str, label: &str) -> Fix {
    let line = lines.split_once(label).and_then(|(_, rest)| rest.split('\n').next());
    line.map_or(Fix::Unstated, |versions| fix(versions.split(',')))
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}
