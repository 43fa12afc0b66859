//! OSV-Scanner's JSON. Several databases may each have a record of one vulnerability, and a group of those is one finding.

use std::collections::BTreeMap;

use super::advisories::{fix, objects, objects_if_any, purl_in_version, rating_of_vector, text, texts};
use super::{Collector, Found, Level, Package};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{Fix, Rating};

pub const DIALECT: Dialect = Dialect {
    name: "osv-scanner",
    title: "OSV-Scanner's JSON",
    syntax: Syntax::Json {
        markers: &[&["results.source.path", "results.packages"], &["results", "experimental_config.licenses"]],
        read,
    },
};

fn read(report: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_tool("osv-scanner", context);
    for result in objects_if_any(report.get("results"))? {
        let path = text(result.at("source.path")).unwrap_or_default();
        for entry in objects(result.get("packages"))? {
            add_vulnerabilities(&mut scan, entry, path)?;
            add_violations(&mut scan, entry, path)?;
        }
    }
    for finding in objects_if_any(report.get("experimental_generic_findings"))? {
        let rule = text(finding.at("Adv.ID.Reference")).unwrap_or_default();
        scan.add(Rating::High, false, || Found {
            rule,
            description: text(finding.at("Adv.Title")),
            ..Found::default()
        });
    }
    Ok(scan.into_inspection())
}

fn add_vulnerabilities(scan: &mut Collector, entry: Node<'_>, path: &str) -> Result<(), Invalid> {
    let mut ungrouped: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for record in objects_if_any(entry.get("vulnerabilities"))? {
        ungrouped.entry(record.get("id").str()).or_default().push(record);
    }
    let mut add = |group: Option<Node<'_>>, records: &[Node<'_>]| -> Result<(), Invalid> {
        // Every result in its SARIF is a warning, whatever its score.
        let details = || details(entry.get("package"), path, group, records);
        scan.add_with_level(worst_rating(group, records)?, Level::Warning, false, details);
        Ok(())
    };
    for group in objects_if_any(entry.get("groups"))? {
        let records = group.get("ids").items().filter_map(|id| ungrouped.remove(&id.str()));
        add(Some(group), &records.flatten().collect::<Vec<_>>())?;
    }
    ungrouped.values().try_for_each(|records| add(None, records))
}

/// The scanner lists these only if its user has forbidden them, and then it fails.
fn add_violations(scan: &mut Collector, entry: Node<'_>, path: &str) -> Result<(), Invalid> {
    let (package, licenses) = (entry.get("package"), entry.get("license_violations"));
    if licenses.is_set() && !licenses.is_array() {
        return Err(invalid(licenses, "a list of licences"));
    }
    let deprecated = (package.get("deprecated").bool() == Some(true)).then_some(("deprecated", None));
    for (rule, license) in licenses.items().map(|license| ("license-violation", text(license))).chain(deprecated) {
        scan.add(Rating::High, false, || {
            let message = vec![text(package.get("name")), text(package.get("version")), license];
            Found { rule, path: path.into(), message, ..Found::default() }
        });
    }
    Ok(())
}

/// Older versions of the scanner give a group no score.
fn worst_rating(group: Option<Node<'_>>, records: &[Node<'_>]) -> Result<Rating, Invalid> {
    let mut score = None;
    if let Some(stated) = group.map(|group| group.get("max_severity")).filter(|score| score.is_set() && !score.is("")) {
        let number = text(stated).and_then(|text| text.parse().ok()).or(stated.float());
        score = Some(number.ok_or_else(|| invalid(stated, "a score"))?);
    }
    let by_vectors = || {
        let severities = records.iter().flat_map(|record| record.get("severity").items());
        severities.filter_map(|severity| rating_of_vector(severity.get("score"))).max()
    };
    let by_words = || {
        let words = records.iter().filter_map(|record| text(record.at("database_specific.severity")));
        words.filter_map(Rating::of_word).max()
    };
    Ok(score.and_then(Rating::of_score).or_else(by_vectors).or_else(by_words).unwrap_or(Rating::High))
}

fn details<'a>(package: Node<'a>, path: &'a str, group: Option<Node<'a>>, records: &[Node<'a>]) -> Found<'a> {
    let mut ids = Vec::from_iter(group.into_iter().flat_map(|group| texts(group.get("ids"))));
    for record in records {
        ids.extend(text(record.get("id")).into_iter().chain(texts(record.get("aliases"))));
    }
    // Its SARIF names a group by a CVE if it can, and by GitHub's id only if it must.
    ids.sort_unstable_by_key(|id| (!id.starts_with("CVE-"), id.starts_with("GHSA-"), *id));
    ids.dedup();
    let mut references = records.iter().flat_map(|record| record.get("references").items());
    Found {
        rule: ids.first().copied().unwrap_or_default(),
        path: path.into(),
        message: vec![text(package.get("name")), text(package.get("version"))],
        description: records.iter().find_map(|record| text(record.get("summary"))),
        help_uri: references.find(|link| link.get("type").is("ADVISORY")).and_then(|link| text(link.get("url"))),
        aliases: ids,
        package: Some(affected_package(package, records)),
        ..Found::default()
    }
}

/// A record may be about other packages too, each with its own fixes.
fn affected_package<'a>(package: Node<'a>, records: &[Node<'a>]) -> Package<'a> {
    let (name, version) = (text(package.get("name")).unwrap_or_default(), text(package.get("version")));
    let ecosystem = text(package.get("ecosystem")).unwrap_or_default();
    let is_about_it = |affected: &Node<'_>| {
        let field = |key| text(affected.get("package").get(key)).unwrap_or_default();
        // An ecosystem may end in a release, as `Debian:12` does.
        field("name").eq_ignore_ascii_case(name) && field("ecosystem").starts_with(ecosystem)
    };
    let affected: Vec<_> =
        records.iter().flat_map(|record| record.get("affected").items()).filter(is_about_it).collect();
    let fixes = |are_commits: bool| {
        let ranges = affected.iter().flat_map(|affected| affected.get("ranges").items());
        let ranges = ranges.filter(|range| range.get("type").is("GIT") == are_commits);
        fix(ranges.flat_map(|range| range.get("events").items()).filter_map(|event| text(event.get("fixed"))))
    };
    let fix = match fixes(false) {
        Fix::None if affected.is_empty() => Fix::Unstated,
        Fix::None => fixes(true),
        fix => fix,
    };
    // The scanner drops the `v` that Go's versions have in a package URL.
    let for_go =
        version.filter(|version| ecosystem == "Go" && !version.starts_with('v')).map(|bare| format!("v{bare}"));
    let unversioned = affected.iter().find_map(|affected| text(affected.get("package").get("purl")));
    let purl = unversioned.map(|purl| purl_in_version(purl, for_go.as_deref().or(version)));
    Package { name, version, purl: text(package.get("purl")).map(str::to_owned).or(purl), fix }
}
