//! A file that is to be traced to its publisher.

use std::path::{Path, PathBuf};

use super::Error;
use crate::gather::download::Artifact;

/// What [`Verifier::verify_download`](super::Verifier::verify_download) verifies.
#[derive(Clone, Debug)]
#[must_use]
pub struct Download {
    pub(crate) artifacts: Vec<Artifact>,
    pub(crate) name: Option<String>,
    pub(crate) checksums: Vec<PathBuf>,
}

impl Download {
    /// A file, an image, or a folder of them. Its signatures, attestations and checksum lists are looked for beside it.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { artifacts: vec![Artifact::Path(path.as_ref().to_owned())], name: None, checksums: Vec::new() }
    }

    /// A file that is known only by its digest, written as `sha256:HEX` or `sha512:HEX`. Nothing lies beside it, so name
    /// its list with [`checksums`](Self::checksums) or its signature with [`Verifier::signature`](super::Verifier::signature).
    pub fn digest(digest: &str) -> Result<Self, Error> {
        let artifact = Artifact::of_digest(digest).ok_or_else(|| Error::new(Artifact::DIGEST_FORMS))?;
        Ok(Self { artifacts: vec![artifact], name: None, checksums: Vec::new() })
    }

    /// The name under which a renamed file was published, as `--name`. Only that name then counts. For an image that no
    /// list or signature names, it is the tag or the digest to choose. Any other folder with a name is rejected.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Adds a checksum list to those that lie beside the file.
    pub fn checksums(mut self, path: impl AsRef<Path>) -> Self {
        self.checksums.push(path.as_ref().to_owned());
        self
    }
}
