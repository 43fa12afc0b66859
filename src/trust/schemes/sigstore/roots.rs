//! The authorities and logs that Sigstore signatures are checked against.

use std::path::Path;
use std::sync::OnceLock;

use sigstore_verify::trust_root::{SigstoreInstance, TrustedRoot, TsaAuthority};
use sigstore_verify::{VerificationPolicy, Verifier};

use crate::model::{Clean, quote};
use crate::source::PolicyFiles;
use crate::trust::SignatureError;
use crate::util::digest::Digest;
use crate::util::{limits, text};

/// By default, Sigstore's public instance and GitHub's. They are only parsed once a signature needs them.
#[derive(Default)]
pub struct TrustedRoots {
    /// Of the caller's file, which replaces the built-in roots.
    sha256: Option<Digest>,
    roots: OnceLock<Result<Vec<Root>, String>>,
}

pub(super) struct Root {
    pub verifier: Verifier,
    /// What a bundle must hold follows from the root alone, so that nobody can weaken the check by leaving a part out.
    pub keyless: VerificationPolicy,
    pub has_log: bool,
    /// Its time-stamping services.
    pub clocks: Vec<TsaAuthority>,
}

impl TrustedRoots {
    /// The file holds one root, or one on each line, as `gh attestation trusted-root` prints them.
    pub fn load(path: &Path, files: &PolicyFiles) -> Result<Self, String> {
        let error = |why: &dyn std::fmt::Display| format!("the trusted root {} {why}", *Clean::typed_path(path));
        let bytes = files.read_within(path, limits::KEY_FILE_BYTES).map_err(|why| error(&why))?;
        let mut roots = Vec::new();
        for value in serde_json::Deserializer::from_str(&text::decode(&bytes).text).into_iter::<serde_json::Value>() {
            let value = value.map_err(|why| error(&format!("is not JSON on line {}", why.line())))?;
            let root = Root::new(TrustedRoot::from_json(&value.to_string()));
            roots.push(root.map_err(|why| error(&format!("cannot be used: {}", quote(&why))))?);
        }
        if roots.is_empty() {
            return Err(error(&"is empty"));
        }
        Ok(Self { sha256: Some(Digest::sha256(&bytes)), roots: OnceLock::from(Ok(roots)) })
    }

    pub fn sha256(&self) -> Option<&Digest> {
        self.sha256.as_ref()
    }

    pub(super) fn all(&self) -> Result<&[Root], SignatureError> {
        let built_in = || {
            let instances = [SigstoreInstance::PublicGood, SigstoreInstance::GitHub];
            instances.into_iter().map(|instance| Root::new(TrustedRoot::from_embedded(instance))).collect()
        };
        let roots = self.roots.get_or_init(built_in).as_deref();
        roots.map_err(|why| SignatureError::Unsupported(format!("the built-in roots cannot be used: {why}")))
    }
}

impl Root {
    fn new(root: sigstore_verify::trust_root::Result<TrustedRoot>) -> Result<Self, String> {
        let root = root.map_err(|error| error.to_string())?;
        if !root.media_type.contains("sigstore.trustedroot") {
            return Err("its mediaType is not that of a trusted root".into());
        }
        let (mut keyless, has_log) = (VerificationPolicy::any_identity(), !root.tlogs.is_empty());
        if !has_log {
            keyless = keyless.skip_tlog_unsafe();
        }
        if root.ctlogs.is_empty() {
            keyless = keyless.skip_sct();
        }
        Ok(Self {
            verifier: Verifier::new(&root).map_err(|error| error.to_string())?,
            keyless,
            has_log,
            clocks: root.tsa_authorities(),
        })
    }
}

impl std::fmt::Debug for TrustedRoots {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("TrustedRoots").field(&self.sha256).finish()
    }
}
