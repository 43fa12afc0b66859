//! Opens what the caller named, or gives the rejection that says why not.

use std::path::Path;
use std::sync::Arc;

use crate::model::{Clean, Code, Finding, Place, Rejection, quote};
use crate::read::{Reader, paths};
use crate::source::git::Repository;
use crate::source::{OpenError, ReadError, Revision, Root, Target};

/// With a revision, `path` is one in the tree of that commit.
pub fn open(path: &Path, revision: Option<&Arc<Revision>>, reader: &Reader) -> Result<Target, Rejection> {
    let opened = match revision {
        Some(revision) => Target::in_commit(revision, path).map_err(OpenError::Unreadable),
        None => Target::open(path, &reader.allowance),
    };
    opened.map_err(|error| match error {
        OpenError::Unreadable(error) => unreachable_target(path, &error),
        OpenError::Archive(findings) => findings.into(),
    })
}

pub fn open_folder(path: &Path) -> Result<Root, Rejection> {
    if path.is_file() {
        return Err(unreachable_target(path, &ReadError::Unreadable("it is a file, and a folder is needed".into())));
    }
    Target::folder(path).map(|target| target.root).map_err(|error| unreachable_target(path, &error))
}

pub fn unreachable_target(path: &Path, error: &ReadError) -> Rejection {
    paths::MANIFEST.refuse(&Clean::typed_path(path), error).into()
}

pub fn open_repository(folder: &Path) -> Result<Repository, Rejection> {
    Repository::enclosing(folder).map_err(|why| {
        git_rejection(ReadError::Unreadable(format!("--repo {}: {why}", quote(&Clean::typed_path(folder)))))
    })
}

pub fn open_revision(repository: &Path, name: &str) -> Result<Arc<Revision>, Rejection> {
    let repository = Arc::new(open_repository(repository)?);
    let commit = repository.resolve(name).map_err(git_rejection)?;
    Ok(Revision { repository, name: name.to_owned(), commit }.into())
}

pub fn git_rejection(error: ReadError) -> Rejection {
    let finding = match error {
        ReadError::Unreadable(why) => Finding::new(Code::RepositoryUnreadable, why),
        other => paths::MANIFEST.refuse("the repository", &other).at(Place::default()),
    };
    finding.into()
}
