//! Opens what the caller named, or gives the report that says why not.

use std::path::Path;

use super::request::Request;
use crate::model::{Clean, Code, Finding, Outcome, Rejection, quote};
use crate::read::paths;
use crate::source::git::Repository;
use crate::source::{OpenError, ReadError, Root, Target};

pub fn open(path: &Path, request: &Request) -> Result<Target, Rejection> {
    let opened = match &request.revision {
        Some(revision) => Target::in_commit(&revision.repository, revision.commit, path).map_err(OpenError::ReadError),
        None => Target::open(path),
    };
    opened.map_err(|unopened| match unopened {
        OpenError::ReadError(fault) => unreachable_target(path, &fault),
        OpenError::Archive(findings) => Outcome::of(findings).into(),
    })
}

pub fn open_folder(path: &Path) -> Result<Root, Rejection> {
    let fault = |fault| {
        if path.is_file() { ReadError::Unreadable("it is a file, and a folder is needed".into()) } else { fault }
    };
    Target::folder(path).map(|target| target.root).map_err(|error| unreachable_target(path, &fault(error)))
}

pub fn unreachable_target(path: &Path, fault: &ReadError) -> Rejection {
    Outcome::of(vec![paths::MANIFEST.refuse(&Clean::typed_path(path), fault)]).into()
}

pub fn open_repository(folder: &Path) -> Result<Repository, Rejection> {
    Repository::enclosing(folder).map_err(|why| {
        git_refusal(ReadError::Unreadable(format!("--repo {}: {why}", quote(&Clean::typed_path(folder)))))
    })
}

pub fn git_refusal(fault: ReadError) -> Rejection {
    let finding = match fault {
        ReadError::Unreadable(why) => Finding::new(Code::RepositoryUnreadable, why),
        other => paths::MANIFEST.refuse("the repository", &other).at(Default::default()),
    };
    Outcome::of(vec![finding]).into()
}
