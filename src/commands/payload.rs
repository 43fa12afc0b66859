//! What follows from a manifest alone: the payload to sign, and the archive index.
//! Neither verifies the entries, since both are needed before a bundle can verify.

use serde_json::{Value, json};

use super::ScannedBytes;
use super::scanned::pretty;
use crate::formats::bundle::manifest::{ListedEntry, Manifest};
use crate::formats::bundle::rules::retention::Advisory;
use crate::formats::bundle::rules::secrets;
use crate::formats::elizaos::{certification, documents};
use crate::formats::{bundle, elizaos};
use crate::gather::{Gatherer, detect};
use crate::json::{self, Document, Quoting};
use crate::model::{BundleVersion, Code, Finding, Refusal};
use crate::read::{always_an_error, paths};
use crate::source::host::LoadedFile;
use crate::source::{SafePath, Target};

pub fn payload(
    target: &Target,
    certification: Option<&LoadedFile>,
    gatherer: &Gatherer<'_>,
) -> Result<ScannedBytes, Refusal> {
    if let Some(file) = certification {
        return certification_payload(file);
    }
    let found = detect::manifest(target, gatherer)?;
    if found.format.name() == elizaos::NAME {
        // The caller may have named the certification itself, and that may have any name.
        let named = target.file.clone().filter(|file| *file != found.path);
        let path = named.unwrap_or_else(|| SafePath::fixed(documents::CERTIFICATION));
        let bytes = gatherer.reader.whole(&target.root, &path);
        return certification_payload(&LoadedFile { name: path.to_string(), bytes });
    }
    let document = read_manifest(target, &found, "payload", gatherer)?;
    let manifest = Manifest::new(document.root());
    if !manifest.root.get("bundleVersion").exists() {
        return Err(Refusal::from(json::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid)));
    }
    ScannedBytes::derived_from(&document, secrets::in_manifest, manifest.payload()?, Vec::new())
}

fn certification_payload(file: &LoadedFile) -> Result<ScannedBytes, Refusal> {
    let document = certification::parse(file)?;
    let mut findings = json::ELIZAOS_CERTIFICATION.check(document.root(), Code::CertificationSchemaInvalid);
    // The signature is what the payload is needed for, so it cannot be there yet.
    findings.retain(|finding| !finding.place.pointer.as_ref().is_some_and(|pointer| pointer.starts_with("/signature")));
    ScannedBytes::derived_from(&document, always_an_error, documents::signed_bytes(document.root())?, findings)
}

/// `wanted` is what the caller asks for, which only our own format has.
fn read_manifest(
    target: &Target,
    found: &detect::Manifest,
    wanted: &str,
    gatherer: &Gatherer<'_>,
) -> Result<Document, Refusal> {
    if found.format.name() != bundle::NAME {
        let message = format!("a target of the format `{}` has no {wanted}", found.format.name());
        return Err(Refusal::from(vec![Finding::new(Code::FormatUnknown, message).help("Name an evidence bundle.")]));
    }
    let name = found.path.as_str();
    let bytes = gatherer.reader.whole(&target.root, &found.path);
    let bytes = bytes.map_err(|error| Refusal::from(vec![paths::MANIFEST.refuse(name, &error)]))?;
    Ok(Document::parse(name, bytes, Quoting::Masked, Code::BundleJsonInvalid)?)
}

pub fn index(target: &Target, gatherer: &Gatherer<'_>) -> Result<ScannedBytes, Refusal> {
    let found = detect::manifest(target, gatherer)?;
    let document = read_manifest(target, &found, "archive index", gatherer)?;
    let manifest = Manifest::new(document.root());
    let mut findings = json::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid);
    if manifest.version < BundleVersion::V1_2 {
        let version = manifest.root.get("bundleVersion");
        findings.push(version.expected(Code::BundleSchemaInvalid, "1.2.0 or later, which have an index"));
    }
    ScannedBytes::derived_from(&document, secrets::in_manifest, pretty(&index_of(&manifest)), findings)
}

fn index_of(manifest: &Manifest<'_>) -> Value {
    let at = |keys| manifest.root.at(keys);
    let row = |entry: ListedEntry<'_>| {
        json!({
            "id": entry.id(),
            "kind": entry.kind(),
            "sha256": entry.sha256(),
            "expectedStatus": entry.expected_status(),
        })
    };
    let plan = at("provenance.signature.verificationPlan");
    json!({
        "indexVersion": "1.0.0",
        "bundleId": at("bundleId"),
        "generatedAt": manifest.generated_at,
        "core": {"currentVersion": manifest.current_version, "previousVersion": manifest.previous_version},
        "retention": {
            "retainUntil": at("retention.retainUntil"),
            "advisory": {"status": Advisory::of(manifest).0.name(), "advisoryOnly": true, "deleteAutomatically": false},
        },
        "provenance": {
            "sourceTag": at("provenance.sourceTag"),
            "signature": {
                "status": at("provenance.signature.status"),
                "verificationPlan": {"mode": plan.get("mode"), "status": plan.get("status"), "validatesSignatureNow": false},
            },
        },
        "contentPolicy": {"format": "sanitized-json-index", "includeRawEvidence": false, "includeSecretValues": false},
        "entries": manifest.entries().map(row).collect::<Value>(),
        "changedState": {"changed": false, "summary": "The index was derived from the manifest."},
        "recommendedNextAction": "Verify the bundle before you rely on an entry that you find here.",
    })
}
