//! What the caller asks about, and how it is read.

use std::path::Path;

use super::folder::{self, Folder};
use crate::gather::Gatherer;
use crate::gather::signatures::{Checking, Found};
use crate::source::{ReadError, Root, SafePath};
use crate::trust::{Attempt, Message};
use crate::util::digest::{Algorithm, Digest, Digests, Hasher};
use crate::util::text::nfc;

pub struct Download<'a> {
    /// As a report shows it.
    pub path: String,
    pub content: Content<'a>,
    /// What it is, if it needs no cover.
    pub exempt_as: Option<&'static str>,
}

pub enum Content<'a> {
    /// `name` is its name in `folder`. It is read from `root` and `file`, which differ from those for a link.
    File {
        folder: &'a Folder<'a>,
        name: &'a str,
        root: &'a Root,
        file: SafePath,
    },
    Digest(&'a Digest),
}

pub struct Hashed {
    pub digests: Digests,
    pub bytes: Option<u64>,
    /// Those of the signatures that were checked as it went by.
    pub attempts: Vec<Attempt>,
}

impl<'a> Download<'a> {
    pub fn of_file(folder: &'a Folder<'a>, name: &'a str, root: &'a Root, file: SafePath) -> Self {
        Self { path: folder.shown(name), content: Content::File { folder, name, root, file }, exempt_as: None }
    }

    pub fn of_digest(digest: &'a Digest) -> Self {
        Self {
            path: format!("{}:{digest}", digest.algorithm().prefix()),
            content: Content::Digest(digest),
            exempt_as: None,
        }
    }

    /// Its folder, and its name there.
    pub fn place(&self) -> Option<(&'a Folder<'a>, &'a str)> {
        match self.content {
            Content::File { folder, name, .. } => Some((folder, name)),
            Content::Digest(_) => None,
        }
    }

    /// The path from a folder down to it, or only its name if it does not lie beneath that. A digest has neither.
    pub fn path_from(&self, above: Option<&Folder<'_>>) -> Option<String> {
        let (folder, name) = self.place()?;
        let below = above.and_then(|above| folder.path.strip_prefix(&above.path).ok()).unwrap_or(Path::new(""));
        Some(nfc(&below.join(name).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")))
    }

    /// Streams the file once, for these algorithms and for all its signatures.
    pub fn read(
        &self,
        algorithms: &[Algorithm],
        signatures: &[&Found<'_>],
        gatherer: &Gatherer<'_>,
    ) -> Result<Hashed, ReadError> {
        let context = folder::context(gatherer);
        let (root, file) = match &self.content {
            Content::File { root, file, .. } => (root, file),
            Content::Digest(digest) => {
                let digests = vec![Digest::clone(digest)];
                let attempts =
                    Checking::start(signatures).finish(Message { digests: &digests, has_bytes: false }, &context);
                return Ok(Hashed { digests: digests.into(), bytes: None, attempts });
            }
        };
        let hasher = || {
            let wanted = algorithms.iter().copied().chain(Checking::start(signatures).algorithms());
            Hasher::new([Algorithm::Sha256].into_iter().chain(wanted))
        };
        gatherer.reader.one(root, file, hasher, |mut content| {
            let (mut checking, bytes) = (Checking::start(signatures), Some(content.size()));
            while let Some(chunk) = content.next_chunk() {
                checking.update(chunk);
            }
            let digests = content.finish()?;
            let attempts = checking.finish(Message { digests: &digests, has_bytes: true }, &context);
            Ok(Hashed { digests, bytes, attempts })
        })
    }
}
