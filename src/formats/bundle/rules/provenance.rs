//! Where the evidence came from, and the plan for its signature.

use super::Constant::{Flag, Text};
use super::check_constants;
use crate::formats::bundle::manifest::{Manifest, is_tag_of_version};
use crate::json::Node;
use crate::model::{BundleVersion, Code, Finding, quote};

pub const REQUIRED_ARTIFACTS: [&str; 3] =
    ["canonical-bundle-json", "detached-signature", "public-verification-identity"];

/// The plan's status that belongs to a signature's status.
pub fn plan_status(signature_status: &str) -> Option<&'static str> {
    match signature_status {
        "unsigned-fixture" => Some("fixture-unsigned-not-required"),
        "verification-deferred" => Some("planned-not-run"),
        "detached-signature-present" => Some("ready-artifacts-required"),
        _ => None,
    }
}

pub fn check(manifest: &Manifest<'_>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(check_tag(manifest));
    if let Some(signature) = manifest.signature {
        findings.extend(check_constants(
            signature,
            &[
                ("mode", Text("detached-signature-design"), Code::ProvenanceSignatureModeInvalid),
                ("canonicalization", Text("canonical-json-v1"), Code::ProvenanceCanonicalizationInvalid),
                ("digestAlgorithm", Text("sha256"), Code::ProvenanceDigestInvalid),
            ],
        ));
        findings.extend(check_signature_status(manifest, signature.get("status")));
        findings.extend(check_signature_file(manifest, signature));
        if let Some(plan) = manifest.plan {
            findings.extend(check_plan(plan, signature.get("status")));
        }
    }
    findings
}

fn check_tag(manifest: &Manifest<'_>) -> Option<Finding> {
    let tag = manifest.provenance?.get("sourceTag");
    let version = manifest.current_version.str()?;
    let expected = if manifest.version >= BundleVersion::V1_3 {
        if tag.str().is_some_and(|tag| is_tag_of_version(tag, version)) {
            return None;
        }
        format!("a tag that ends in the version {}", quote(version))
    } else {
        if tag.is(&format!("v{version}")) {
            return None;
        }
        format!("`v` and the version {}", quote(version))
    };
    Some(tag.expected(Code::ProvenanceTagMismatch, expected).against(manifest.current_version.place()))
}

fn check_signature_status(manifest: &Manifest<'_>, status: Node<'_>) -> Option<Finding> {
    let code = match status.str()? {
        "unsigned-fixture" if !manifest.is_synthetic() => Code::ProvenanceUnsignedNonfixture,
        "verification-deferred" => Code::ProvenanceSignatureVerificationDeferred,
        _ => return None,
    };
    Some(status.expected(code, "`detached-signature-present`"))
}

/// The signature's path and digest must be given if there is a signature, and must not be given otherwise.
fn check_signature_file(manifest: &Manifest<'_>, signature: Node<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for key in ["signaturePath", "signatureSha256"] {
        let node = signature.get(key);
        if manifest.declares_signature() {
            let is_optional = key == "signatureSha256" && manifest.version >= BundleVersion::V1_3;
            if !is_optional && node.str().is_none_or(str::is_empty) {
                let message = format!("the signature is said to be present, but `{key}` is not given");
                findings.push(node.finding(Code::ProvenanceDetachedSignatureMissing, message));
            }
        } else if node.exists() {
            let message = format!("`{key}` is given, but the signature's status says that there is none");
            findings.push(node.finding(Code::ProvenanceUnexpectedSignatureArtifact, message));
        }
    }
    findings
}

fn check_plan(plan: Node<'_>, signature_status: Node<'_>) -> Vec<Finding> {
    let mut findings = check_constants(
        plan,
        &[
            ("mode", Text("detached-signature-verification-plan"), Code::ProvenanceVerificationPlanModeInvalid),
            ("validatesSignatureNow", Flag(false), Code::ProvenanceVerificationPlanRunsSignatureCheck),
            ("failClosedWithoutValidSignature", Flag(true), Code::ProvenanceVerificationPlanNotFailClosed),
        ],
    );
    if let Some(paired) = signature_status.str().and_then(plan_status) {
        findings
            .extend(check_constants(plan, &[("status", Text(paired), Code::ProvenanceVerificationPlanStatusInvalid)]));
    }
    let listed = plan.get("requiredArtifacts");
    for artifact in REQUIRED_ARTIFACTS {
        if !listed.items().any(|item| item.is(artifact)) {
            let message = format!("the plan does not require `{artifact}`");
            findings.push(listed.finding(Code::ProvenanceVerificationPlanMissing, message).detail(artifact));
        }
    }
    findings
}
