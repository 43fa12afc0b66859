//! Opens what the caller named, or gives the report that says why not.

use std::path::Path;

use crate::options::Options;
use crate::report::{Clean, Code, Finding, Outcome, Refused, quote};
use crate::rules::paths;
use crate::source::git::Repository;
use crate::source::{Fault, Root, Target, Unopened};

pub fn open(path: &Path, options: &Options) -> Result<Target, Refused> {
    let opened = match &options.revision {
        Some(revision) => Target::in_commit(&revision.repository, revision.commit, path).map_err(Unopened::Fault),
        None => Target::open(path),
    };
    opened.map_err(|unopened| match unopened {
        Unopened::Fault(fault) => unreachable_target(path, &fault),
        Unopened::Archive(findings) => Outcome::of(findings).into(),
    })
}

pub fn open_folder(path: &Path) -> Result<Root, Refused> {
    let fault =
        |fault| if path.is_file() { Fault::Unreadable("it is a file, and a folder is needed".into()) } else { fault };
    Target::folder(path).map(|target| target.root).map_err(|error| unreachable_target(path, &fault(error)))
}

pub fn unreachable_target(path: &Path, fault: &Fault) -> Refused {
    Outcome::of(vec![paths::MANIFEST.refuse(&Clean::typed_path(path), fault)]).into()
}

pub fn open_repository(folder: &Path) -> Result<Repository, Refused> {
    Repository::enclosing(folder)
        .map_err(|why| git_refusal(Fault::Unreadable(format!("--repo {}: {why}", quote(&Clean::typed_path(folder))))))
}

pub fn git_refusal(fault: Fault) -> Refused {
    let finding = match fault {
        Fault::Unreadable(why) => Finding::new(Code::RepositoryUnreadable, why),
        other => paths::MANIFEST.refuse("the repository", &other).at(Default::default()),
    };
    Outcome::of(vec![finding]).into()
}
