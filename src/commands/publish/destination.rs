//! Whether a bundle may go where the caller wants it, and onto which commit.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::commands::refused;
use crate::model::{Code, Finding, Rejection, quote};
use crate::pipeline::request::Request;
use crate::pipeline::{branch, detect, git_refusal};
use crate::source::git::{ObjectId, Repository};
use crate::source::{Kind, ReadError, SafePath, Target};

pub struct Destination {
    pub repository: Arc<Repository>,
    pub branch: String,
    pub path: SafePath,
    /// `Name <address>`.
    pub committer: String,
}

pub fn refusal(code: Code, message: String) -> Rejection {
    refused([Finding::new(code, message)])
}

pub fn check_names(names: &[String]) -> Result<(), Rejection> {
    let is_reserved = |name: &&String| {
        name.contains(char::is_control)
            || name.split(['/', '\\']).any(is_git_folder)
            || [".gitmodules/", ".gitattributes/"].iter().any(|file| name.contains(file))
    };
    let Some(name) = names.iter().find(is_reserved) else { return Ok(()) };
    Err(refusal(Code::PublishRefused, format!("{} has a part that git reserves, or a control character", quote(name))))
}

/// Also as Windows spells it.
fn is_git_folder(part: &str) -> bool {
    let part = part.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
    [".git", "git~1"].iter().any(|name| part.eq_ignore_ascii_case(name))
}

/// The newest of the local branch and its remote-tracking ones, which must hold all the others.
pub fn tip(to: &Destination) -> Result<Option<ObjectId>, Rejection> {
    let (objects, name) = (to.repository.objects(), quote(&to.branch));
    let tips = objects.branch_tips(&to.branch);
    if tips.is_empty() && objects.name_is_taken(&to.branch) {
        return Err(refusal(
            Code::PublishRefused,
            format!("the name {name} clashes with a remote, a tag or another branch"),
        ));
    }
    for tip in &tips {
        let root = Target::in_commit(&to.repository, *tip, Path::new(".")).map_err(git_refusal)?.root;
        if !branch::marker(&root).is_some_and(|(_, genuine)| genuine) {
            return Err(refusal(
                Code::BranchMarkerInvalid,
                format!("the branch {name} exists, and has no marker of an evidence branch"),
            ));
        }
    }
    if objects.is_checked_out(&to.branch) {
        return Err(refusal(
            Code::PublishRefused,
            format!("the branch {name} is checked out, and HEAD is never moved"),
        ));
    }
    for tip in &tips {
        let mut history = HashSet::from([*tip]);
        if tips.iter().any(|other| other != tip) {
            history.clear();
            objects.ancestors([*tip], &mut history).map_err(git_refusal)?;
        }
        if tips.iter().all(|other| history.contains(other)) {
            return Ok(Some(*tip));
        }
    }
    let diverged = Finding::new(Code::PublishRefused, format!("the local and the remote branch {name} have diverged"));
    if tips.is_empty() {
        Ok(None)
    } else {
        Err(refused([diverged.help("Delete the local branch, and publish again on top of the remote one.")]))
    }
}

/// Nothing on the branch is ever deleted, so the bundle may neither leave files behind nor lie in another.
/// Says whether it replaces files.
pub fn check_place(to: &Destination, tip: ObjectId, names: &[String], request: &Request) -> Result<bool, Rejection> {
    let root = Target::in_commit(&to.repository, tip, Path::new(".")).map_err(git_refusal)?.root;
    let mut above =
        std::iter::successors(Some(to.path.parent()), |folder| (!folder.is_root()).then(|| folder.parent()));
    let is_bundle = |folder: &SafePath| {
        detect::manifest(&Target::of(root.enter(folder)), request).is_ok_and(|(format, _)| format.owns_folder())
    };
    if let Some(folder) = above.find(is_bundle) {
        return Err(refusal(
            Code::PublishRefused,
            format!("--path lies inside the bundle at {}", quote(&folder.to_string())),
        ));
    }
    let (there, names) = (
        root.enter(&to.path)
            .walk()
            .or_else(|fault| if fault == ReadError::Missing { Ok(Vec::new()) } else { Err(git_refusal(fault)) })?,
        HashSet::<_>::from_iter(names),
    );
    match there.iter().find(|item| item.kind != Kind::Folder && !names.contains(&format!("{}/{}", to.path, item.path)))
    {
        Some(stale) => Err(refusal(
            Code::PublishRefused,
            format!("--path already holds {}, which this bundle does not have", quote(&stale.path)),
        )),
        None => Ok(!there.is_empty()),
    }
}
