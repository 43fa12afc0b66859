//! One target of a batch, and how it is opened when its turn comes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::gather::discover::Discovered;
use crate::gather::{self, Gatherer, detect};
use crate::model::Rejection;
use crate::read::Reader;
use crate::source::host::SubjectFile;
use crate::source::{ReadError, Revision, Scope, Target};
use crate::util::digest::Digest;

pub struct Task {
    /// As the caller would type it.
    pub path: PathBuf,
    /// It is the same on every machine, wherever the folders are mounted.
    pub key: String,
    pub origin: Origin,
}

pub enum Origin {
    /// The caller named it, on disk or in this commit.
    Named(Option<Arc<Revision>>),
    /// A manifest that the search found.
    Found(Target),
    /// An archive that the search found, and that is one target.
    Archive,
    /// One of several things in an archive that the search found.
    InArchive(Arc<SharedArchive>, Discovered),
    Unsearchable(ReadError),
}

/// An open archive holds a file handle and perhaps its content, so the search does not keep it open. It is opened
/// again for the first of its bundles, and closed after the last.
pub struct SharedArchive {
    path: PathBuf,
    opened: Mutex<Option<Result<Arc<Target>, Rejection>>>,
    digest: OnceLock<Option<Digest>>,
}

impl SharedArchive {
    pub fn at(path: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, opened: Mutex::default(), digest: OnceLock::new() })
    }

    fn open(&self, reader: &Reader) -> Result<Arc<Target>, Rejection> {
        let mut known = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let open = || gather::open(&self.path, None, reader).map(Arc::new);
        let opened = known.clone().unwrap_or_else(open);
        // A spent allowance may have cut the opening short, so the next round must try again.
        if known.is_none() && !reader.allowance.is_spent() {
            *known = Some(opened.clone());
        }
        opened
    }
}

impl Task {
    pub fn open(&self, reader: &Reader) -> Result<Target, Rejection> {
        let unreachable = |error| gather::unreachable_target(&self.path, error);
        match &self.origin {
            Origin::Named(revision) => gather::open(&self.path, revision.as_ref(), reader),
            Origin::Found(target) => Ok(target.clone()),
            Origin::Archive => Ok(Target { scope: Scope::Tree, ..gather::open(&self.path, None, reader)? }),
            Origin::InArchive(archive, found) => {
                found.target(&*archive.open(reader)?, Scope::Tree).ok_or_else(|| unreachable(&ReadError::Missing))
            }
            Origin::Unsearchable(error) => Err(unreachable(error)),
        }
    }

    /// The digest by which shards know that they saw the same target: that of its manifest, or of its archive. A target
    /// that cannot be read has none, and is rejected by the shard that it belongs to.
    pub fn identity(&self, gatherer: &Gatherer<'_>) -> Option<Digest> {
        match &self.origin {
            Origin::InArchive(archive, _) => archive.digest.get_or_init(|| file_digest(&archive.path)).clone(),
            Origin::Named(None) | Origin::Archive if self.path.is_file() => file_digest(&self.path),
            _ => {
                let target = self.open(&gatherer.reader).ok()?;
                let manifest = detect::manifest(&target, gatherer).ok()?;
                gatherer.reader.whole(&target.root, &manifest.path).ok().map(|bytes| Digest::sha256(&bytes))
            }
        }
    }
}

fn file_digest(path: &Path) -> Option<Digest> {
    SubjectFile::open(path).ok().map(|file| file.sha256)
}
