//! What the caller has named, and where that is to be looked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Request, Revision, git_rejection, open, open_repository};
use crate::model::Rejection;
use crate::source::{Root, Target};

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

    /// The target, and the request under which it is read, which knows the commit that holds it.
    pub fn open(&self, request: &Request) -> Result<(Target, Request), Rejection> {
        let revision = match &self.store {
            Store::Disk => None,
            Store::Git { repository, revision } => Some(Revision::resolve(repository, revision)?),
            Store::Memory(root) => return Ok((Target::of(root.clone()), request.clone())),
        };
        let request = Request { revision, ..request.clone() };
        Ok((open(&self.path, &request)?, request))
    }
}

impl Revision {
    pub fn resolve(repository: &Path, name: &str) -> Result<Self, Rejection> {
        let repository = Arc::new(open_repository(repository)?);
        let commit = repository.resolve(name).map_err(git_rejection)?;
        Ok(Self { repository, name: name.to_owned(), commit, since: None })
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
