//! Reads a policy's `[[trust]]` entries, its `trusted-root` and the number of `signers` that it requires.

use std::path::Path;

use super::file::Reader;
use crate::formats::checksums;
use crate::json::Node;
use crate::model::{Clean, Code, quote};
use crate::source::PolicyFiles;
use crate::trust::own_list::OwnList;
use crate::trust::{Identity, Narrowing, Role, TrustEntry, TrustSettings, TrustedRoots, Who, key_file};

/// An entry has exactly one of these.
const SIGNERS: [&str; 5] = ["key", "checksums", "certificate-identity", "certificate-identity-regexp", "github"];

impl Reader<'_> {
    pub(super) fn add_trust(&mut self, root: Node<'_>, settings: &mut TrustSettings) {
        for (scope, holder) in [(None, root)].into_iter().chain((0..).map(Some).zip(root.get("scope").items())) {
            for entry in holder.get("trust").items().filter(|entry| entry.is_object()) {
                self.trust_entry(entry, scope, settings);
            }
        }
        let signers = root.at("require.signers").int().map(|signers| signers.try_into().unwrap_or(usize::MAX));
        settings.policy_threshold = settings.policy_threshold.max(signers);
        let (path, store) = (self.resolve_path(root.get("trusted-root")), self.store.clone());
        let load = |_: &str| match (TrustedRoots::load(&path, &store)?, settings.roots.sha256()) {
            (roots, Some(known)) if roots.sha256() != Some(known) => {
                Err("another file of the policy names another `trusted-root`; keep it in one of them".into())
            }
            (roots, _) => Ok(roots),
        };
        if let Some(roots) = self.read(root.get("trusted-root"), load) {
            settings.roots = roots.into();
        }
    }

    fn trust_entry(&mut self, entry: Node<'_>, scope: Option<usize>, settings: &mut TrustSettings) {
        let text = |key| entry.get(key).str().map(str::to_owned);
        let (not_after, is_revoked) =
            (self.deadline(entry.get("not-after")), entry.get("revoked").bool() == Some(true));
        if let Err(why) = check_combination(entry) {
            return self.errors.push(entry.finding(Code::Schema, why));
        }
        let (issuer, workflow) = (text("certificate-oidc-issuer").unwrap_or_default(), text("signer-workflow"));
        let identities = [
            self.read(entry.get("certificate-identity"), |identity| Identity::exact(identity, &issuer)),
            self.read(entry.get("certificate-identity-regexp"), |pattern| Identity::pattern(pattern, &issuer)),
            self.read(entry.get("github"), |repository| Identity::github(repository, workflow.as_deref())),
        ];
        let mut signers: Vec<_> = identities.into_iter().flatten().map(Who::Identity).collect();
        let (path, store) = (self.resolve_path(entry.get("key")), self.store.clone());
        let load = |_: &str| {
            if is_revoked {
                Ok((key_file::load_whole(&path, &store)?, Vec::new()))
            } else {
                key_file::load(&path, &store)
            }
        };
        if let Some((keys, warnings)) = self.read(entry.get("key"), load) {
            signers.extend(keys.into_iter().map(Who::Key));
            settings.warnings.extend(warnings);
        }
        let path = self.resolve_path(entry.get("checksums"));
        signers.extend(self.read(entry.get("checksums"), |written| own_list(written, &path, &store)));
        settings.entries.extend(signers.into_iter().map(|who| TrustEntry {
            who,
            name: text("name"),
            role: if entry.get("role").is("build") { Role::Build } else { Role::Release },
            is_revoked,
            is_from_policy: true,
            identity_ref: text("identity"),
            not_after,
            narrowing: Narrowing { source_ref: text("source-ref"), predicate_type: text("predicate-type") },
            scope,
        }));
    }
}

fn own_list(written: &str, path: &Path, store: &PolicyFiles) -> Result<Who, String> {
    let bytes = store.read(path).map_err(|error| format!("the list {} {error}", quote(written)))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if checksums::readable_lines(&name, &bytes).iter().all(|(_, line)| line.digest.algorithm().is_weak()) {
        return Err(format!("the list {} has no strong digest. Make it with `sha256sum`", quote(written)));
    }
    Ok(Who::Key(OwnList { path: Clean::typed_path(path).reopen(), bytes }.into_key()))
}

/// A key that would have no effect is an error, since its author believes that it has one.
fn check_combination(entry: Node<'_>) -> Result<(), String> {
    let has = |key: &str| entry.get(key).exists();
    if SIGNERS.into_iter().filter(|key| has(key)).count() != 1 {
        return Err(format!("expected exactly one of `{}`, to say who is trusted", SIGNERS.join("`, `")));
    }
    let needs_issuer = has("certificate-identity") || has("certificate-identity-regexp");
    if needs_issuer != has("certificate-oidc-issuer") {
        return Err("`certificate-oidc-issuer` and a certificate's identity need each other".into());
    }
    if has("signer-workflow") && !has("github") {
        return Err("`signer-workflow` needs `github`".into());
    }
    if let Some(key) = ["role", "revoked", "source-ref", "predicate-type", "identity"]
        .into_iter()
        .find(|key| has("checksums") && has(key))
    {
        return Err(format!("`{key}` is for a signer, and has no meaning beside `checksums`"));
    }
    Ok(())
}
