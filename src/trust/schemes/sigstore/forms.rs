//! The JSON files in which registries and tools hand out Sigstore bundles and DSSE envelopes.

use std::sync::Arc;

use serde_json::json;

use super::{bundle, cosign2};
use crate::json::Node;
use crate::json::{Document, Quoting};
use crate::model::Code;
use crate::trust::signature::{Parsed, Signature};
use crate::trust::statement::Statement;
use crate::trust::{SignatureError, dsse};
use crate::util::limits;

/// The file is one document, or has one on each line.
pub fn parse(text: &str) -> Result<Parsed, SignatureError> {
    let parse = |text: &str| Document::parse("", text.into(), Quoting::Never, Code::SignatureInvalid);
    let mut parsed = Parsed::default();
    if let Ok(whole) = parse(text) {
        read_all(whole.root(), &mut parsed)?;
        return Ok(parsed);
    }
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        read_all(parse(line).map_err(|_| SignatureError::damaged("its JSON"))?.root(), &mut parsed)?;
    }
    Ok(parsed)
}

fn read_all(root: Node<'_>, parsed: &mut Parsed) -> Result<(), SignatureError> {
    parsed.has_other_content |= has_other_keys(root);
    // PyPI groups its attestations by publisher. npm and GitHub's API give one list.
    let groups = root.get("attestation_bundles").items().chain([root]);
    let mut items: Vec<_> = groups.flat_map(|group| group.get("attestations").items()).chain(root.items()).collect();
    if items.is_empty() && !root.get("attestations").exists() {
        items.push(root);
    }
    for item in items {
        limits::SIGNATURES.check(parsed.signatures.len())?;
        parsed.has_other_content |= has_other_keys(item);
        let item = if item.get("bundle").is_object() { item.get("bundle") } else { item };
        // One that cannot be used takes nothing from the others.
        match read_one(item) {
            Ok(signatures) => parsed.signatures.extend(signatures),
            Err(error) => parsed.signatures.push(Signature::unusable(error)),
        }
    }
    Ok(())
}

/// Other JSON must not pass for a signature just because it has one inside.
fn has_other_keys(object: Node<'_>) -> bool {
    const KEYS: &str = "attestation_bundles attestations base64Signature bundle bundle_url cert dsseEnvelope envelope \
                        initiator mediaType messageSignature payload payloadType predicateType rekorBundle repository_id \
                        signatures signedAccessSignatureUrl verificationMaterial verification_material version";
    object.members().any(|(key, _)| !KEYS.split(' ').any(|known| known == key))
}

fn read_one(item: Node<'_>) -> Result<Vec<Signature>, SignatureError> {
    if item.get("mediaType").exists() || item.get("verificationMaterial").exists() {
        return bundle::parse(item);
    }
    if item.get("verification_material").exists() {
        return read_pep740(item);
    }
    if item.get("payloadType").exists() {
        return dsse::parse(item, "pem");
    }
    if item.get("base64Signature").exists() || item.get("dsseEnvelope").exists() {
        return cosign2::parse(item);
    }
    match Statement::read(item) {
        Some(statement) => Ok(vec![dsse::unsigned(Arc::new(statement))]),
        None => Err(SignatureError::Damaged("expected a Sigstore bundle, an attestation or a DSSE envelope".into())),
    }
}

/// A PEP 740 attestation has the parts of a bundle under other names.
fn read_pep740(item: Node<'_>) -> Result<Vec<Signature>, SignatureError> {
    if item.get("version").int() != Some(1) {
        return Err(SignatureError::Unsupported("it is a PEP 740 attestation of a version other than 1".into()));
    }
    let part = |keys| item.at(keys).to_value();
    let reshaped = json!({
        "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
        "verificationMaterial": {
            "certificate": {"rawBytes": part("verification_material.certificate")},
            "tlogEntries": part("verification_material.transparency_entries"),
        },
        "dsseEnvelope": {
            "payloadType": "application/vnd.in-toto+json",
            "payload": part("envelope.statement"),
            "signatures": [{"sig": part("envelope.signature")}],
        },
    });
    Ok(vec![bundle::of_value(reshaped)?])
}
