//! Branches, remotes and revisions.

use gix::ObjectId;

use super::Objects;
use crate::model::quote;
use crate::source::ReadError;

impl Objects {
    /// The commit that a revision names. In a fresh clone, a branch may only exist in a remote.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId, ReadError> {
        let parsed = self.0.rev_parse_single(format!("{revision}^{{commit}}").as_str()).ok().map(gix::Id::detach);
        let tips = if parsed.is_none() { self.branch_tips(revision) } else { Vec::new() };
        let unknown = || {
            ReadError::Unreadable(format!("the repository has no commit {}, or its object is corrupt", quote(revision)))
        };
        parsed.or(tips.first().copied().filter(|first| tips.iter().all(|tip| tip == first))).ok_or_else(unknown)
    }

    pub fn reference(&self, full_name: &str) -> Option<ObjectId> {
        let mut reference =
            self.0.try_find_reference(full_name).ok()?.filter(|found| found.name().as_bstr() == full_name)?;
        reference.follow_to_object().ok().map(gix::Id::detach)
    }

    /// The local branch of this name, then those of the remotes.
    pub fn branch_tips(&self, name: &str) -> Vec<ObjectId> {
        let remotes = self.0.remote_names().into_iter().map(|remote| remote.to_string()).chain(["origin".to_owned()]);
        let names = [format!("refs/heads/{name}")]
            .into_iter()
            .chain(remotes.map(|remote| format!("refs/remotes/{remote}/{name}")));
        names.filter_map(|name| self.reference(&name)).collect()
    }

    pub fn all_branch_tips(&self) -> Vec<ObjectId> {
        let Ok(store) = self.0.references() else { return Vec::new() };
        let branches = [store.local_branches(), store.remote_branches()].into_iter().flatten().flatten().flatten();
        branches.filter_map(|branch| branch.try_id().map(gix::Id::detach)).collect()
    }

    /// Whether git could not make a branch of this name, or would then read the name in two ways.
    pub fn name_is_taken(&self, branch: &str) -> bool {
        let is_above = |upper: &str, lower: &str| lower.strip_prefix(upper).is_some_and(|rest| rest.starts_with('/'));
        let Ok(store) = self.0.references() else { return false };
        let mut branches =
            store.local_branches().into_iter().flatten().flatten().map(|other| other.name().shorten().to_string());
        branches.any(|other| is_above(&other, branch) || is_above(branch, &other))
            || self.0.remote_names().into_iter().any(|remote| is_above(&remote.to_string(), branch))
            || self.reference(&format!("refs/tags/{branch}")).is_some()
    }

    /// `origin`, or else the first remote.
    pub fn main_remote(&self) -> String {
        let names: Vec<_> = self.0.remote_names().into_iter().map(|name| name.to_string()).collect();
        names.iter().find(|name| *name == "origin").or(names.first()).map_or("origin".into(), String::clone)
    }

    /// In this work tree, or in another of the same repository.
    pub fn is_checked_out(&self, branch: &str) -> bool {
        let linked = self
            .0
            .worktrees()
            .into_iter()
            .flatten()
            .filter_map(|tree| tree.into_repo_with_possibly_inaccessible_worktree().ok());
        let mut all = self.0.main_repo().into_iter().filter(|main| main.workdir().is_some()).chain(linked);
        all.any(|tree| {
            tree.head_name()
                .ok()
                .flatten()
                .is_some_and(|name| name.as_bstr() == format!("refs/heads/{branch}").as_str())
        })
    }
}
