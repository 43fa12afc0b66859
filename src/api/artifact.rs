//! What became of each download.

use super::{Gate, Signer};
use crate::model::artifact;

/// One download, with its result.
#[derive(Clone, Copy, Debug)]
pub struct Artifact<'a>(pub(super) &'a artifact::Artifact);

impl<'a> Artifact<'a> {
    /// As it was named, or below the folder that was named.
    pub fn path(self) -> &'a str {
        &self.0.path
    }

    /// Whether it is admitted. The run can still fail for what is no file's fault, such as a file that is missing, and
    /// [`Report::ok`](super::Report::ok) says that.
    pub fn ok(self) -> bool {
        self.0.ok()
    }

    /// The codes of its errors, sorted, each once.
    pub fn codes(self) -> impl Iterator<Item = &'a str> {
        self.0.codes.iter().copied()
    }

    /// Its SHA-256 in hex, unless it could not be read.
    pub fn sha256(self) -> Option<String> {
        self.0.sha256.as_ref().map(|digest| digest.hex())
    }

    /// Its size, if it was read.
    pub fn bytes(self) -> Option<u64> {
        self.0.bytes
    }

    /// The name of the policy's scope that it is in.
    pub fn scope(self) -> Option<&'a str> {
        self.0.scope.as_deref()
    }

    /// The trusted people whom its chains lead to. A file that a gate refuses has them too.
    pub fn signers(self) -> impl Iterator<Item = Signer<'a>> {
        self.0.chain.iter().filter_map(|link| link.signer.as_ref()).map(Signer)
    }

    /// The predicate types of what trusted signers attest about it.
    pub fn attested(self) -> impl Iterator<Item = &'a str> {
        self.0.attested.iter().map(String::as_str)
    }

    /// The gates that it was held to, with its own values.
    pub fn gates(self) -> impl Iterator<Item = Gate<'a>> {
        self.0.gates.iter().map(Gate)
    }

    /// What it is as a container image, if it is one.
    pub fn image(self) -> Option<Image<'a>> {
        self.0.image.as_ref().map(Image)
    }
}

/// A container image among the downloads.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a>(&'a artifact::Image);

impl<'a> Image<'a> {
    /// That of its manifest or index, as `sha256:HEX`.
    pub fn digest(self) -> &'a str {
        &self.0.digest
    }

    /// Each as `os/arch`.
    pub fn platforms(self) -> impl Iterator<Item = &'a str> {
        self.0.platforms.iter().map(String::as_str)
    }

    /// The name under which it was signed, if the signature has one.
    pub fn reference(self) -> Option<&'a str> {
        self.0.reference.as_deref()
    }
}
