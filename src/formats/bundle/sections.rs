//! The report's summary of a manifest. Stored replay hashes depend on every key of [`hashed`].

use serde_json::{Map, Value, json};

use super::manifest::{ListedEntry, Manifest};
use super::rules::retention::Advisory;
use crate::json::{Document, Node};
use crate::model::{Area, Code, Finding, Ledger};
use crate::util::text::count;

type Object = Map<String, Value>;

/// A value of the wrong type is null in the report: nothing is made up, and nothing foreign is copied.
fn copy(section: Node<'_>, keys: &[&str]) -> Object {
    let typed = |key: &str, node: Node<'_>| match key {
        "minimumDays" | "reviewThresholdDays" | "maxReportBytes" => json!(node.int()),
        "advisoryOnly" | "deleteAutomatically" | "validatesSignatureNow" | "failClosedWithoutValidSignature" => {
            json!(node.bool())
        }
        "requiredArtifacts" => json!(node.is_array().then(|| node.items().take(16).map(Node::str).collect::<Vec<_>>())),
        _ => json!(node.str()),
    };
    keys.iter().map(|key| ((*key).to_owned(), typed(key, section.get(key)))).collect()
}

fn with(mut object: Object, key: &str, value: Option<impl Into<Value>>) -> Object {
    object.extend(value.map(|value| (key.to_owned(), value.into())));
    object
}

pub fn hashed(manifest: &Manifest<'_>, index: Option<&Document>, findings: &[Finding]) -> Object {
    let coded = |object: Object, areas: &[Area]| {
        with(
            object,
            "codes",
            Some(Finding::error_codes(findings.iter().filter(|finding| areas.contains(&finding.code.area())))),
        )
    };
    let retention = manifest.retention.map(|section| {
        let own = copy(section, &["classification", "minimumDays", "retainUntil", "disposition", "storage"]);
        coded(with(own, "expiryAdvisory", advisory(manifest)), &[Area::Retention])
    });
    let provenance = manifest.provenance.map(|section| {
        let own = copy(section, &["source", "producer", "sourceCommit", "sourceTag"]);
        coded(with(own, "signature", signature(manifest)), &[Area::Provenance])
    });
    let archive = manifest.archive.map(|section| {
        let own = copy(section, &["format", "reportPath", "writePolicy", "maxReportBytes"]);
        let index = manifest.index.map(|declared| coded(index_summary(declared, index, findings), &[Area::Index]));
        coded(with(own, "index", index), &[Area::Archive, Area::Index])
    });
    let sections = [
        ("core", Some(copy(manifest.root.get("core"), &["currentVersion", "previousVersion"]))),
        (
            "regression",
            Some(coded(copy(manifest.regression, &["baselineVersion", "targetVersion"]), &[Area::Regression])),
        ),
        ("retention", retention),
        ("provenance", provenance),
        ("archive", archive),
    ];
    sections.into_iter().fold(copy(manifest.root, &["bundleId"]), |all, (key, section)| with(all, key, section))
}

fn advisory(manifest: &Manifest<'_>) -> Option<Object> {
    let (section, (status, days)) = (manifest.advisory?, Advisory::of(manifest));
    let mut summary = with(with(Object::new(), "status", Some(status.name())), "daysUntilExpiry", Some(days));
    summary.extend(copy(section, &["reviewThresholdDays", "advisoryOnly", "deleteAutomatically"]));
    Some(with(summary, "recommendedAction", Some(section.get("action").str())))
}

fn signature(manifest: &Manifest<'_>) -> Option<Object> {
    let own = copy(manifest.signature?, &["mode", "status", "identityRef", "canonicalization", "digestAlgorithm"]);
    let keys = ["mode", "status", "requiredArtifacts", "validatesSignatureNow", "failClosedWithoutValidSignature"];
    Some(with(own, "verificationPlan", manifest.plan.map(|plan| copy(plan, &keys))))
}

fn index_summary(declared: Node<'_>, index: Option<&Document>, findings: &[Finding]) -> Object {
    let status = match index {
        Some(_) => "present",
        None if findings.iter().any(|finding| finding.code == Code::ArchiveIndexMissing) => "missing",
        None => "invalid",
    };
    let ids = index.filter(|index| index.root().get("entries").is_array()).map(|index| {
        let mut ids: Vec<_> = ListedEntry::all_in(index.root()).map(ListedEntry::id).collect();
        ids.sort_unstable();
        ids
    });
    let mut summary = with(Object::new(), "status", Some(status));
    summary.extend(copy(declared, &["path", "format"]));
    with(with(summary, "entryCount", Some(ids.as_ref().map(Vec::len))), "entryIds", Some(ids))
}

/// What a reviewer reads about the bundle.
pub fn facts(manifest: &Manifest<'_>) -> Vec<(&'static str, String)> {
    let text = |keys| manifest.root.at(keys).str().unwrap_or("?");
    let previous =
        manifest.previous_version.str().map_or("a first release".into(), |version| format!("after {version}"));
    let mut facts = vec![
        ("release", format!("{} {}, {previous}", text("core.id"), text("core.currentVersion"))),
        ("generated", text("generatedAt").to_owned()),
    ];
    if manifest.provenance.is_some() {
        facts.push(("commit", format!("{} (tag {})", text("provenance.sourceCommit"), text("provenance.sourceTag"))));
        facts.push(("producer", format!("{} ({})", text("provenance.producer"), text("provenance.source"))));
    }
    if manifest.retention.is_some() {
        let (class, disposition) = (text("retention.classification"), text("retention.disposition"));
        facts.push(("retention", format!("until {} ({class}, {disposition})", text("retention.retainUntil"))));
    }
    facts
}

/// Writes into the ledger which sections the manifest's rules have covered.
pub fn record_rules(manifest: &Manifest<'_>, has_index: bool, ledger: &mut Ledger) {
    let sections = [
        ("shape", true),
        ("provenance", manifest.provenance.is_some()),
        ("retention", manifest.retention.is_some()),
        ("archive policy", manifest.archive.is_some()),
        ("index", has_index),
    ];
    let present: Vec<_> = sections.into_iter().filter(|(_, is_present)| *is_present).map(|(name, _)| name).collect();
    ledger.also_done(format!("the manifest: {}", present.join(", ")));
    if manifest.index.is_some() && !has_index {
        ledger.skipped("the index, which could not be read");
    }
    let baseline = count(manifest.regression.get("baselineEntries").items().len(), "entry");
    ledger.also_done(format!("regressions against the manifest's own baseline ({baseline})"));
}
