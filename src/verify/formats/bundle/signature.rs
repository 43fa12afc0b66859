//! A bundle's detached signature.

use super::files::read_declared;
use crate::base::digest::{Algorithm, Digest};
use crate::format::bundle::{Manifest, Version};
use crate::options::Options;
use crate::report::{Code, Outcome, Severity};
use crate::rules::{hashes, paths, signatures};
use crate::schema::Node;
use crate::signature::{self, NAMESPACE, Refusal};
use crate::source::Root;

pub fn check(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>, options: &Options) {
    let declared =
        manifest.signature.filter(|section| manifest.declares_signature() && section.get("signaturePath").exists());
    let Some(section) = declared else {
        return signatures::absent(outcome, options, "Draft the manifest without --fixture, and sign it.");
    };
    let (node, pinned) = (section.get("signaturePath"), section.get("signatureSha256"));
    let Some((path, bytes)) = read_declared(outcome, root, node, &paths::SIGNATURE, &[".sig", ".jsonl"]) else {
        let help = how_to_sign(outcome.manifest_path().unwrap_or_default(), node);
        if let Some(missing) =
            outcome.findings.last_mut().filter(|finding| finding.code == Code::ProvenanceDetachedSignatureMissing)
        {
            missing.help = Some(help.clone());
            missing.severity = if options.allow_unsigned { Severity::Warning } else { Severity::Error };
        }
        return signatures::absent(outcome, options, &help);
    };
    let path = path.as_str();
    if let Some(listed) = pinned.str().and_then(|hex| Digest::parse(Algorithm::Sha256, hex)) {
        let changed = hashes::digest(path, &listed, &[Digest::sha256(&bytes)], Code::SignatureHashMismatch);
        outcome.findings.extend(changed.map(|finding| finding.against(pinned.place())));
    }
    if bytes.trim_ascii().is_empty() && (manifest.version >= Version::V1_3 || !options.keys.is_empty()) {
        return signatures::record(
            outcome,
            path,
            Err(Refusal::Invalid("the file is empty, so the command that signs has failed".into())),
        );
    }
    if options.keys.is_empty() {
        return signatures::unchecked(outcome, path);
    }
    let payload =
        outcome.accept(manifest.payload()).ok_or_else(|| Refusal::Invalid("the manifest cannot be signed".into()));
    let identity = section.get("identityRef").str();
    signatures::record(
        outcome,
        path,
        payload.and_then(|payload| signature::verify(&payload, &bytes, &options.keys, identity, options.now)),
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
