//! Branches, remotes and revisions.

use gix::ObjectId;

use super::Objects;
use crate::model::quote;
use crate::source::ReadError;

impl Objects {
    /// The commit that a revision names. In a fresh clone, a branch may only exist in a remote.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId, ReadError> {
        if let Ok(id) = self.0.rev_parse_single(format!("{revision}^{{commit}}").as_str()) {
            return Ok(id.detach());
        }
        let tips = self.branch_tips(revision);
        match tips.first() {
            // Remotes that disagree leave open which commit was meant.
            Some(first) if tips.iter().all(|tip| tip == first) => Ok(*first),
            _ => Err(ReadError::Unreadable(format!(
                "the repository has no commit {}, or its object is corrupt",
                quote(revision)
            ))),
        }
    }

    /// The object that the reference of exactly this name points to.
    pub fn reference(&self, full_name: &str) -> Option<ObjectId> {
        let mut reference = self.0.try_find_reference(full_name).ok()??;
        // gix also tries the name under `refs/tags/` and other prefixes.
        if reference.name().as_bstr() != full_name {
            return None;
        }
        reference.follow_to_object().ok().map(gix::Id::detach)
    }

    /// The local branch of this name, then those of the remotes.
    pub fn branch_tips(&self, name: &str) -> Vec<ObjectId> {
        let mut full_names = vec![format!("refs/heads/{name}")];
        for remote in self.remote_names() {
            full_names.push(format!("refs/remotes/{remote}/{name}"));
        }
        // A CI checkout can have the branches of `origin` without a remote of that name.
        full_names.push(format!("refs/remotes/origin/{name}"));
        full_names.iter().filter_map(|full_name| self.reference(full_name)).collect()
    }

    /// The tip of every local and remote-tracking branch. One that cannot be read is an error, since it could be
    /// the one that breaks a rule.
    pub fn all_branch_tips(&self) -> Result<Vec<ObjectId>, ReadError> {
        let store = self.0.references().map_err(unreadable_branches)?;
        let local = store.local_branches().map_err(unreadable_branches)?;
        let remote = store.remote_branches().map_err(unreadable_branches)?;
        let mut tips = Vec::new();
        for branch in local.chain(remote) {
            // A symbolic reference, such as `origin/HEAD`, has no id, and names a branch that is listed itself.
            if let Some(id) = branch.map_err(unreadable_branches)?.try_id() {
                tips.push(id.detach());
            }
        }
        Ok(tips)
    }

    /// Whether git could not make a branch of this name, or would then read the name in two ways.
    /// If the branches cannot be listed, any name may be taken.
    pub fn name_is_taken(&self, branch: &str) -> bool {
        let Ok(others) = self.local_branch_names() else { return true };
        let is_above = |upper: &str, lower: &str| lower.strip_prefix(upper).is_some_and(|rest| rest.starts_with('/'));
        others.iter().any(|other| is_above(other, branch) || is_above(branch, other))
            || self.remote_names().iter().any(|remote| is_above(remote, branch))
            || self.reference(&format!("refs/tags/{branch}")).is_some()
    }

    fn local_branch_names(&self) -> Result<Vec<String>, ReadError> {
        let store = self.0.references().map_err(unreadable_branches)?;
        let mut names = Vec::new();
        for branch in store.local_branches().map_err(unreadable_branches)? {
            names.push(branch.map_err(unreadable_branches)?.name().shorten().to_string());
        }
        Ok(names)
    }

    fn remote_names(&self) -> Vec<String> {
        self.0.remote_names().into_iter().map(|name| name.to_string()).collect()
    }

    /// `origin`, or else the first remote.
    pub fn main_remote(&self) -> String {
        let names = self.remote_names();
        match names.first() {
            Some(first) if !names.iter().any(|name| name == "origin") => first.clone(),
            _ => "origin".into(),
        }
    }

    /// Whether any work tree of the repository has the branch checked out. One that cannot be read may have.
    pub fn is_checked_out(&self, branch: &str) -> bool {
        let full_name = format!("refs/heads/{branch}");
        let has_it = |work_tree: &gix::Repository| match work_tree.head_name() {
            Ok(head) => head.is_some_and(|name| name.as_bstr() == full_name.as_str()),
            Err(_) => true,
        };
        let (Ok(main), Ok(linked)) = (self.0.main_repo(), self.0.worktrees()) else { return true };
        if main.workdir().is_some() && has_it(&main) {
            return true;
        }
        linked.into_iter().any(|link| match link.into_repo_with_possibly_inaccessible_worktree() {
            Ok(work_tree) => has_it(&work_tree),
            Err(_) => true,
        })
    }
}

/// The error of gix is dropped, since it quotes paths and the content of files.
fn unreadable_branches<E>(_: E) -> ReadError {
    ReadError::Unreadable("one of its branches is corrupt; `git fsck` names it".into())
}
