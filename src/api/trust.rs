//! Whom the caller trusts, beside the signers that a policy names.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::source::PolicyFiles;
use crate::trust::{Identity, Narrowing, TrustEntry, TrustSettings, TrustedRoots, Who, key_file};

/// The signers whom you trust. Each method does what the flag of the same name does.
///
/// A verifier that has been given one passes only what enough of these signers have signed.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Trust {
    key_files: Vec<PathBuf>,
    keys: Vec<KeyBytes>,
    repositories: Vec<String>,
    signer_workflow: Option<String>,
    /// Each with its issuer.
    identities: Vec<(String, String)>,
    identity_patterns: Vec<(String, String)>,
    narrowing: Narrowing,
    threshold: Option<NonZeroUsize>,
    trusted_root: Option<PathBuf>,
}

/// The caller may have given a private key by mistake, so the bytes are never shown.
#[derive(Clone)]
struct KeyBytes(Vec<u8>);

impl std::fmt::Debug for KeyBytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("KeyBytes")
    }
}

impl Trust {
    /// Trusts nobody yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts the public keys in a file or a folder, as `--trust` does: OpenPGP, SSH, allowed signers, minisign, signify or
    /// PEM.
    pub fn key_file(mut self, path: impl AsRef<Path>) -> Self {
        self.key_files.push(path.as_ref().to_owned());
        self
    }

    /// The same, for the content of such a file.
    pub fn key(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.keys.push(KeyBytes(bytes.into()));
        self
    }

    /// Trusts the builds of `OWNER/REPO` by GitHub Actions that one of its own workflows has signed.
    pub fn github(mut self, repository: &str) -> Self {
        self.repositories.push(repository.to_owned());
        self
    }

    /// With [`github`](Self::github): the workflow that must have signed, as `OWNER/REPO/PATH`.
    pub fn signer_workflow(self, workflow: &str) -> Self {
        Self { signer_workflow: Some(workflow.to_owned()), ..self }
    }

    /// Trusts a Sigstore identity, such as an email address, if this issuer has vouched for it.
    pub fn certificate_identity(mut self, identity: &str, issuer: &str) -> Self {
        self.identities.push((identity.to_owned(), issuer.to_owned()));
        self
    }

    /// Trusts every Sigstore identity of this issuer that the pattern matches from start to end.
    pub fn certificate_identity_regexp(mut self, pattern: &str, issuer: &str) -> Self {
        self.identity_patterns.push((pattern.to_owned(), issuer.to_owned()));
        self
    }

    /// Counts only builds of this ref, such as `refs/tags/v1.4.0`.
    pub fn source_ref(mut self, git_ref: &str) -> Self {
        self.narrowing.source_ref = Some(git_ref.to_owned());
        self
    }

    /// Counts only attestations of this type.
    pub fn predicate_type(mut self, uri: &str) -> Self {
        self.narrowing.predicate_type = Some(uri.to_owned());
        self
    }

    /// How many trusted people must have signed. The default is one.
    pub fn threshold(self, signers: NonZeroUsize) -> Self {
        Self { threshold: Some(signers), ..self }
    }

    /// Uses this trusted root of Sigstore in place of the built-in ones.
    pub fn trusted_root(self, path: impl AsRef<Path>) -> Self {
        Self { trusted_root: Some(path.as_ref().to_owned()), ..self }
    }

    /// All fields are named here, so that a new one cannot be dropped.
    pub(super) fn load(self) -> Result<TrustSettings, String> {
        let Self {
            key_files,
            keys,
            repositories,
            signer_workflow,
            identities,
            identity_patterns,
            narrowing,
            threshold,
            trusted_root,
        } = self;
        if signer_workflow.is_some() && repositories.is_empty() {
            return Err("--signer-workflow needs --github".into());
        }
        if [&narrowing.source_ref, &narrowing.predicate_type].iter().any(|text| text.as_deref() == Some("")) {
            return Err("--source-ref and --predicate-type cannot be empty".into());
        }
        let mut settings = TrustSettings { requires_signature: true, narrowing, ..TrustSettings::default() };
        let from_files = key_files.iter().map(|path| key_file::load(path, &PolicyFiles::default()));
        for loaded in from_files.chain(keys.iter().map(|KeyBytes(bytes)| key_file::load_bytes("the key", bytes))) {
            let (keys, warnings) = loaded?;
            settings.entries.extend(keys.into_iter().map(|key| TrustEntry::of(Who::Key(key))));
            settings.warnings.extend(warnings);
        }
        let mut trust = |flag: &str, identity: Result<Identity, String>| {
            let identity = identity.map_err(|why| format!("{flag}: {why}"));
            identity.map(|identity| settings.entries.push(TrustEntry::of(Who::Identity(identity))))
        };
        for repository in &repositories {
            let flag = if Identity::github(repository, None).is_ok() { "--signer-workflow" } else { "--github" };
            trust(flag, Identity::github(repository, signer_workflow.as_deref()))?;
        }
        for (identity, issuer) in &identities {
            trust("--certificate-identity", Identity::exact(identity, issuer))?;
        }
        for (pattern, issuer) in &identity_patterns {
            trust("--certificate-identity-regexp", Identity::pattern(pattern, issuer))?;
        }
        settings.signer_workflow = signer_workflow;
        settings.threshold = threshold.map(NonZeroUsize::get);
        if let Some(path) = trusted_root {
            settings.roots = TrustedRoots::load(&path, &PolicyFiles::default())?.into();
        }
        Ok(settings)
    }
}
