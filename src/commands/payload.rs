//! What follows from a manifest alone: the payload to sign, and the archive index.
//! Neither verifies the entries, since both are needed before a bundle can verify.

use serde_json::{Value, json};

use super::{Rejection, ScannedBytes, pretty, refused};
use crate::formats;
use crate::formats::bundle::manifest::{Listing, Manifest, Version};
use crate::formats::bundle::rules::retention::Advisory;
use crate::formats::elizaos::documents;
use crate::json::{self, Document, Quoting};
use crate::model::{Clean, Code, Finding};
use crate::pipeline::detect;
use crate::pipeline::request::Request;
use crate::read::{paths, scan};
use crate::source::{SafePath, Target, host};

fn read(target: &Target, path: &SafePath) -> Result<Document, Rejection> {
    let bytes = target.root.read(path).map_err(|fault| refused([paths::MANIFEST.refuse(path.as_str(), &fault)]))?;
    Document::parse(path.as_str(), bytes, Quoting::Masked, Code::BundleJsonInvalid)
        .map_err(|finding| refused([*finding]))
}

fn unsuited(format: &str, wanted: &str) -> Rejection {
    refused([Finding::new(Code::FormatUnknown, format!("a target of the format `{format}` has no {wanted}"))
        .help("Name an evidence bundle.")])
}

pub fn payload(target: &Target, request: &Request) -> Result<ScannedBytes, Rejection> {
    if let Some(path) = &request.certification {
        let name = Clean::typed_path(path);
        let bytes = host::read(path).map_err(|fault| refused([paths::CERTIFICATION.refuse(&name, &fault)]))?;
        return certification(&name, bytes);
    }
    let (format, path) = detect::manifest(target, request).map_err(refused)?;
    if format.name == formats::elizaos::FORMAT.name {
        let named = target
            .file
            .clone()
            .filter(|file| *file != path)
            .map_or_else(|| paths::CERTIFICATION.admit(documents::CERTIFICATION), Ok);
        let path = named.map_err(|finding| refused([*finding]))?;
        let bytes =
            target.root.read(&path).map_err(|fault| refused([paths::CERTIFICATION.refuse(path.as_str(), &fault)]))?;
        return certification(path.as_str(), bytes);
    }
    if format.name != formats::bundle::FORMAT.name {
        return Err(unsuited(format.name, "payload"));
    }
    let document = read(target, &path)?;
    let manifest = Manifest::new(document.root());
    if !manifest.root.get("bundleVersion").exists() {
        return Err(refused(json::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid)));
    }
    ScannedBytes::unless(scan::in_manifest(&document), manifest.payload().map_err(|finding| refused([*finding]))?)
}

fn certification(name: &str, bytes: Vec<u8>) -> Result<ScannedBytes, Rejection> {
    let document = Document::parse(name, bytes, Quoting::Never, Code::CertificationSchemaInvalid)
        .map_err(|finding| refused([*finding]))?;
    let mut findings = json::ELIZAOS_CERTIFICATION.check(document.root(), Code::CertificationSchemaInvalid);
    findings.retain(|finding| !finding.place.pointer.as_ref().is_some_and(|pointer| pointer.starts_with("/signature")));
    findings.extend(scan::in_document(&document, Code::SecretLikeContent));
    ScannedBytes::unless(findings, documents::signed_bytes(document.root()).map_err(|finding| refused([*finding]))?)
}

pub fn index(target: &Target, request: &Request) -> Result<ScannedBytes, Rejection> {
    let (format, path) = detect::manifest(target, request).map_err(refused)?;
    if format.name != formats::bundle::FORMAT.name {
        return Err(unsuited(format.name, "archive index"));
    }
    let document = read(target, &path)?;
    let manifest = Manifest::new(document.root());
    let mut findings = json::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid);
    findings.extend(scan::in_manifest(&document));
    if manifest.version < Version::V1_2 {
        findings.push(
            manifest
                .root
                .get("bundleVersion")
                .expected(Code::BundleSchemaInvalid, "1.2.0 or later, which have an index"),
        );
    }
    let at = |keys| manifest.root.at(keys);
    let row = |entry: Listing<'_>| json!({"id": entry.id(), "kind": entry.kind(), "sha256": entry.sha256(), "expectedStatus": entry.expected_status()});
    let plan = at("provenance.signature.verificationPlan");
    let index = json!({
        "indexVersion": "1.0.0",
        "bundleId": at("bundleId"),
        "generatedAt": manifest.generated_at,
        "core": {"currentVersion": manifest.current_version, "previousVersion": manifest.previous_version},
        "retention": {
            "retainUntil": at("retention.retainUntil"),
            "advisory": {"status": Advisory::of(&manifest).0.name(), "advisoryOnly": true, "deleteAutomatically": false},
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
    });
    ScannedBytes::unless(findings, pretty(&index))
}
