//! Whether a bundle may go where the caller wants it, and onto which commit.

use std::collections::HashSet;
use std::sync::Arc;

use crate::gather::branch::marker::Marker;
use crate::gather::{Gatherer, detect, git_rejection};
use crate::model::{Code, Finding, Rejection, quote};
use crate::source::git::{ObjectId, Repository};
use crate::source::{Kind, ReadError, Root, SafePath, Target};

pub struct Destination {
    pub repository: Arc<Repository>,
    pub branch: String,
    pub path: SafePath,
    /// `Name <address>`.
    pub committer: String,
}

pub fn refusal(code: Code, message: String) -> Rejection {
    Rejection::from(vec![Finding::new(code, message)])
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

/// Whether this is `.git`, in any of the spellings that Windows takes for it.
fn is_git_folder(part: &str) -> bool {
    let part = part.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
    [".git", "git~1"].iter().any(|name| part.eq_ignore_ascii_case(name))
}

fn tree_of(to: &Destination, commit: ObjectId) -> Result<Root, Rejection> {
    to.repository.tree_of(commit).map_err(git_rejection)
}

/// The commit to build on: the newest of the local branch and its remote-tracking ones. It is absent if the branch
/// is new.
pub fn tip(to: &Destination, gatherer: &Gatherer<'_>) -> Result<Option<ObjectId>, Rejection> {
    let (objects, name) = (to.repository.objects(), quote(&to.branch));
    let tips = objects.branch_tips(&to.branch);
    if tips.is_empty() && objects.name_is_taken(&to.branch) {
        let message = format!("the name {name} clashes with a remote, a tag or another branch");
        return Err(refusal(Code::PublishRefused, message));
    }
    for tip in &tips {
        if !Marker::find(&tree_of(to, *tip)?, &gatherer.reader).is_some_and(|marker| marker.is_genuine) {
            let message = format!("the branch {name} exists, and has no marker of an evidence branch");
            return Err(refusal(Code::BranchMarkerInvalid, message));
        }
    }
    if objects.is_checked_out(&to.branch) {
        let message = format!("the branch {name} is checked out, and HEAD is never moved");
        return Err(refusal(Code::PublishRefused, message));
    }
    if tips.iter().all(|tip| Some(tip) == tips.first()) {
        return Ok(tips.first().copied());
    }
    for tip in &tips {
        let mut history = HashSet::new();
        objects.ancestors([*tip], &mut history).map_err(git_rejection)?;
        if tips.iter().all(|other| history.contains(other)) {
            return Ok(Some(*tip));
        }
    }
    let diverged = Finding::new(Code::PublishRefused, format!("the local and the remote branch {name} have diverged"));
    Err(Rejection::from(vec![diverged.help("Delete the local branch, and publish again on top of the remote one.")]))
}

/// Nothing on the branch is ever deleted, so the bundle may neither leave files behind nor lie in another bundle.
/// The result says whether it replaces files.
pub fn check_place(
    to: &Destination,
    tip: ObjectId,
    names: &[String],
    gatherer: &Gatherer<'_>,
) -> Result<bool, Rejection> {
    let root = tree_of(to, tip)?;
    let mut folder = to.path.clone();
    while !folder.is_root() {
        folder = folder.parent();
        if detect::manifest(&Target::of(root.enter(&folder)), gatherer).is_ok_and(|manifest| manifest.owns_folder()) {
            let message = format!("--path lies inside the bundle at {}", quote(&folder.to_string()));
            return Err(refusal(Code::PublishRefused, message));
        }
    }
    let there = match root.enter(&to.path).walk() {
        Ok(there) => there,
        Err(ReadError::Missing) => return Ok(false),
        Err(error) => return Err(git_rejection(error)),
    };
    let names: HashSet<_> = names.iter().collect();
    for item in &there {
        if let Some(error) = &item.error {
            return Err(git_rejection(error.clone()));
        }
        if item.kind != Kind::Folder && !names.contains(&format!("{}/{}", to.path, item.path)) {
            let message = format!("--path already holds {}, which this bundle does not have", quote(&item.path));
            return Err(refusal(Code::PublishRefused, message));
        }
    }
    Ok(!there.is_empty())
}
