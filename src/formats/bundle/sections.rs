//! The report's summary of a manifest. Stored replay hashes depend on every key of [`hashed`].

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::manifest::{ListedEntry, Manifest};
use super::rules::retention::Advisory;
use crate::facts::entries::Regression;
use crate::json::{Document, Node};
use crate::model::{Area, Code, Finding, Ledger, mask_value};
use crate::util::text::count;

type Object = Map<String, Value>;

/// Copies some keys of a section. A value of the wrong type becomes null, so that the report neither makes a value
/// up nor repeats arbitrary JSON from the manifest.
fn copy(section: Node<'_>, keys: &[&str]) -> Object {
    let mut object = Object::new();
    for &key in keys {
        let node = section.get(key);
        let value = match key {
            "minimumDays" | "reviewThresholdDays" | "maxReportBytes" => json!(node.int()),
            "advisoryOnly" | "deleteAutomatically" | "validatesSignatureNow" | "failClosedWithoutValidSignature" => {
                json!(node.bool())
            }
            "requiredArtifacts" if node.is_array() => node.items().take(16).map(Node::str).collect(),
            "requiredArtifacts" => Value::Null,
            _ => json!(node.str()),
        };
        object.insert(key.to_owned(), value);
    }
    object
}

/// Ends a section with the codes of the errors that belong to it.
fn with_codes(mut section: Object, findings: &[Finding], areas: &[Area]) -> Value {
    section.insert("codes".into(), codes_in(findings, areas).into());
    section.into()
}

fn codes_in(findings: &[Finding], areas: &[Area]) -> Vec<String> {
    Finding::error_codes(findings.iter().filter(|finding| areas.contains(&finding.code.area())))
}

pub fn hashed(
    manifest: &Manifest<'_>,
    index: Option<&Document>,
    findings: &[Finding],
    regressions: &[Regression],
) -> Object {
    let mut sections = copy(manifest.root, &["bundleId"]);
    sections.insert("core".into(), copy(manifest.root.get("core"), &["currentVersion", "previousVersion"]).into());
    let mut regression = copy(manifest.regression, &["baselineVersion", "targetVersion"]);
    let mut codes = BTreeSet::from_iter(codes_in(findings, &[Area::Regression]));
    codes.extend(regressions.iter().map(|found| format!("{}:{}", found.code().name(), mask_value(&found.id))));
    regression.insert("codes".into(), codes.into_iter().collect());
    sections.insert("regression".into(), regression.into());
    if let Some(node) = manifest.retention {
        let mut retention = copy(node, &["classification", "minimumDays", "retainUntil", "disposition", "storage"]);
        if let Some(advisory) = manifest.advisory {
            retention.insert("expiryAdvisory".into(), advisory_summary(manifest, advisory).into());
        }
        sections.insert("retention".into(), with_codes(retention, findings, &[Area::Retention]));
    }
    if let Some(node) = manifest.provenance {
        let mut provenance = copy(node, &["source", "producer", "sourceCommit", "sourceTag"]);
        if let Some(signature) = manifest.signature {
            provenance.insert("signature".into(), signature_summary(manifest, signature).into());
        }
        sections.insert("provenance".into(), with_codes(provenance, findings, &[Area::Provenance]));
    }
    if let Some(node) = manifest.archive {
        let mut archive = copy(node, &["format", "reportPath", "writePolicy", "maxReportBytes"]);
        if let Some(declared) = manifest.index {
            let summary = index_summary(declared, index, findings);
            archive.insert("index".into(), with_codes(summary, findings, &[Area::Index]));
        }
        sections.insert("archive".into(), with_codes(archive, findings, &[Area::Archive, Area::Index]));
    }
    sections
}

fn advisory_summary(manifest: &Manifest<'_>, advisory: Node<'_>) -> Object {
    let (status, days) = Advisory::of(manifest);
    let mut summary = Object::new();
    summary.insert("status".into(), status.name().into());
    summary.insert("daysUntilExpiry".into(), days.into());
    summary.extend(copy(advisory, &["reviewThresholdDays", "advisoryOnly", "deleteAutomatically"]));
    summary.insert("recommendedAction".into(), advisory.get("action").str().into());
    summary
}

fn signature_summary(manifest: &Manifest<'_>, signature: Node<'_>) -> Object {
    let mut summary = copy(signature, &["mode", "status", "identityRef", "canonicalization", "digestAlgorithm"]);
    if let Some(plan) = manifest.plan {
        let keys = ["mode", "status", "requiredArtifacts", "validatesSignatureNow", "failClosedWithoutValidSignature"];
        summary.insert("verificationPlan".into(), copy(plan, &keys).into());
    }
    summary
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
    let mut summary = Object::new();
    summary.insert("status".into(), status.into());
    summary.extend(copy(declared, &["path", "format"]));
    summary.insert("entryCount".into(), ids.as_ref().map(Vec::len).into());
    summary.insert("entryIds".into(), ids.into());
    summary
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
