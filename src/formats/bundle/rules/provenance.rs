//! Where the evidence came from, and the plan for its signature.

use super::Constant::{Flag, Text};
use super::constants;
use crate::formats::bundle::manifest::{Manifest, tag_names};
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
    let mut findings = Vec::from_iter(tag(manifest));
    if let Some(signature) = manifest.signature {
        findings.extend(constants(
            signature,
            &[
                ("mode", Text("detached-signature-design"), Code::ProvenanceSignatureModeInvalid),
                ("canonicalization", Text("canonical-json-v1"), Code::ProvenanceCanonicalizationInvalid),
                ("digestAlgorithm", Text("sha256"), Code::ProvenanceDigestInvalid),
            ],
        ));
        findings.extend(status(manifest, signature.get("status")));
        findings.extend(artifacts(manifest, signature));
        findings.extend(manifest.plan.into_iter().flat_map(|node| plan(node, signature.get("status"))));
    }
    findings
}

fn tag(manifest: &Manifest<'_>) -> Option<Finding> {
    let (tag, version) = (manifest.provenance?.get("sourceTag"), manifest.current_version.str()?);
    let (fits, expected) = match manifest.version {
        BundleVersion::V1_3 => (
            tag.str().is_some_and(|tag| tag_names(tag, version)),
            format!("a tag that ends in the version {}", quote(version)),
        ),
        _ => (
            tag.str().and_then(|tag| tag.strip_prefix('v')) == Some(version),
            format!("`v` and the version {}", quote(version)),
        ),
    };
    (!fits).then(|| tag.expected(Code::ProvenanceTagMismatch, expected).against(manifest.current_version.place()))
}

fn status(manifest: &Manifest<'_>, status: Node<'_>) -> Option<Finding> {
    let code = match status.str()? {
        "unsigned-fixture" if !manifest.is_synthetic() => Code::ProvenanceUnsignedNonfixture,
        "verification-deferred" => Code::ProvenanceSignatureVerificationDeferred,
        _ => return None,
    };
    Some(status.expected(code, "`detached-signature-present`"))
}

fn artifacts(manifest: &Manifest<'_>, signature: Node<'_>) -> Vec<Finding> {
    let fault = |key: &str| {
        let node = signature.get(key);
        let optional = key == "signatureSha256" && manifest.version >= BundleVersion::V1_3;
        if !manifest.declares_signature() {
            let message = format!("`{key}` is given, but the signature's status says that there is none");
            return node.exists().then(|| node.finding(Code::ProvenanceUnexpectedSignatureArtifact, message));
        }
        let message = format!("the signature is said to be present, but `{key}` is not given");
        (node.str().is_none_or(str::is_empty) && !optional)
            .then(|| node.finding(Code::ProvenanceDetachedSignatureMissing, message))
    };
    ["signaturePath", "signatureSha256"].into_iter().filter_map(fault).collect()
}

fn plan(plan: Node<'_>, signature_status: Node<'_>) -> Vec<Finding> {
    let mut findings = constants(
        plan,
        &[
            ("mode", Text("detached-signature-verification-plan"), Code::ProvenanceVerificationPlanModeInvalid),
            ("validatesSignatureNow", Flag(false), Code::ProvenanceVerificationPlanRunsSignatureCheck),
            ("failClosedWithoutValidSignature", Flag(true), Code::ProvenanceVerificationPlanNotFailClosed),
        ],
    );
    if let Some(paired) = signature_status.str().and_then(plan_status) {
        findings.extend(constants(plan, &[("status", Text(paired), Code::ProvenanceVerificationPlanStatusInvalid)]));
    }
    let listed = plan.get("requiredArtifacts");
    for artifact in REQUIRED_ARTIFACTS.into_iter().filter(|artifact| !listed.items().any(|item| item.is(artifact))) {
        let message = format!("the plan does not require `{artifact}`");
        findings.push(listed.finding(Code::ProvenanceVerificationPlanMissing, message).detail(artifact));
    }
    findings
}
