//! What the caller has named, and where that is to be looked for.

use std::path::{Path, PathBuf};

use super::{open, open_revision};
use crate::model::Rejection;
use crate::read::Reader;
use crate::source::{Root, Target, host};

#[derive(Clone, Debug)]
pub struct Location {
    pub path: PathBuf,
    pub store: Store,
}

#[derive(Clone)]
pub enum Store {
    Disk,
    Git { repository: PathBuf, revision: String },
    Memory(Root),
}

impl Location {
    pub fn on_disk(path: &Path) -> Self {
        Self { path: path.to_owned(), store: Store::Disk }
    }

    pub fn open(&self, reader: &Reader) -> Result<Target, Rejection> {
        match &self.store {
            Store::Disk => open(&self.path, None, reader),
            Store::Git { repository, revision } => {
                open(&self.path, Some(&open_revision(repository, revision)?), reader)
            }
            Store::Memory(root) => Ok(Target::of(root.clone())),
        }
    }

    /// Where it lies on disk, without links.
    pub fn real_path(&self) -> Option<PathBuf> {
        if matches!(self.store, Store::Disk) { host::real_path(&self.path) } else { None }
    }
}

/// The files in memory may hold secrets, so they are not shown.
impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Disk => f.write_str("Disk"),
            Self::Git { repository, revision } => f.debug_tuple("Git").field(repository).field(revision).finish(),
            Self::Memory(_) => f.write_str("Memory"),
        }
    }
}
