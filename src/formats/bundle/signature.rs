//! A bundle's detached signature.

use super::files::read_declared;
use super::manifest::{Manifest, Version};
use crate::json::Node;
use crate::model::{Code, Outcome, Severity};
use crate::pipeline::request::Request;
use crate::pipeline::signatures;
use crate::read::{changes, paths};
use crate::source::Root;
use crate::trust::{self, NAMESPACE, SignatureError};
use crate::util::digest::{Algorithm, Digest};

pub fn check(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>, request: &Request) {
    let declared =
        manifest.signature.filter(|section| manifest.declares_signature() && section.get("signaturePath").exists());
    let Some(section) = declared else {
        return signatures::absent(outcome, request, "Draft the manifest without --fixture, and sign it.");
    };
    let (node, pinned) = (section.get("signaturePath"), section.get("signatureSha256"));
    let Some((path, bytes)) = read_declared(outcome, root, node, &paths::SIGNATURE, &[".sig", ".jsonl"]) else {
        let help = how_to_sign(outcome.manifest_path().unwrap_or_default(), node);
        if let Some(missing) =
            outcome.findings.last_mut().filter(|finding| finding.code == Code::ProvenanceDetachedSignatureMissing)
        {
            missing.help = Some(help.clone());
            missing.severity = if request.allow_unsigned { Severity::Warning } else { Severity::Error };
        }
        return signatures::absent(outcome, request, &help);
    };
    let path = path.as_str();
    if let Some(listed) = pinned.str().and_then(|hex| Digest::parse(Algorithm::Sha256, hex)) {
        let changed = changes::digest(path, &listed, &[Digest::sha256(&bytes)], Code::SignatureHashMismatch);
        outcome.findings.extend(changed.map(|finding| finding.against(pinned.place())));
    }
    if bytes.trim_ascii().is_empty() && (manifest.version >= Version::V1_3 || !request.keys.is_empty()) {
        return signatures::record(
            outcome,
            path,
            Err(SignatureError::Invalid("the file is empty, so the command that signs has failed".into())),
        );
    }
    if request.keys.is_empty() {
        return signatures::unchecked(outcome, path);
    }
    let payload = outcome
        .accept(manifest.payload())
        .ok_or_else(|| SignatureError::Invalid("the manifest cannot be signed".into()));
    let identity = section.get("identityRef").str();
    signatures::record(
        outcome,
        path,
        payload
            .and_then(|payload| {
                trust::verify(&payload, &trust::Signature::File(bytes), &request.keys, identity, request.now)
            })
            .map(|trusted| trusted.key_id().to_owned()),
    );
}

fn how_to_sign(manifest: &str, signature: Node<'_>) -> String {
    // People paste this into a shell, so a stranger's name goes in only if it is plain.
    let plain = |name: &&str| {
        !name.starts_with('-') && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte))
    };
    let (manifest, signature) =
        (Some(manifest).filter(plain).unwrap_or("MANIFEST"), signature.str().filter(plain).unwrap_or("SIGNATURE"));
    format!(
        "Sign it, in the bundle's folder: evidence payload {manifest} | ssh-keygen -Y sign -f ~/.ssh/id_ed25519 -n {NAMESPACE} > {signature}  \
         Where there is no key, as in a pull request, give --allow-unsigned."
    )
}
