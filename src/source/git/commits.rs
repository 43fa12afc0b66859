//! Commits, and walks through their history.

use std::collections::{HashSet, VecDeque};

use gix::ObjectId;

use super::objects::{Objects, corrupt};
use crate::source::ReadError;
use crate::util::limits;

pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// Whether a shallow clone lacks its parents.
    pub is_boundary: bool,
    pub message: String,
    pub authored_by_committer: bool,
}

impl Objects {
    pub fn commit(&self, id: ObjectId) -> Result<Commit, ReadError> {
        let bytes = self.read(id, gix::objs::Kind::Commit)?;
        let commit = gix::objs::CommitRef::from_bytes(&bytes, id.kind()).map_err(|_| corrupt(id))?;
        let authored_by_committer = match (commit.author(), commit.committer()) {
            (Ok(author), Ok(committer)) => author.name == committer.name && author.email == committer.email,
            _ => false,
        };
        let parents: Vec<_> = commit.parents().collect();
        let is_boundary = !parents.is_empty() && self.is_listed_as_shallow(id);
        Ok(Commit {
            id,
            tree: commit.tree(),
            parents,
            is_boundary,
            message: commit.message.to_string(),
            authored_by_committer,
        })
    }

    /// If git's list cannot be read, no commit is a boundary, so a parent that is missing stays an error.
    fn is_listed_as_shallow(&self, id: ObjectId) -> bool {
        matches!(self.0.shallow_commits(), Ok(Some(boundaries)) if boundaries.contains(&id))
    }

    /// The mode and the object of a name at the root of a commit's tree.
    pub fn entry_at_root(
        &self,
        commit: &Commit,
        name: &str,
    ) -> Result<Option<(gix::objs::tree::EntryKind, ObjectId)>, ReadError> {
        Ok(self.tree(commit.tree)?.get(name.as_bytes()).copied())
    }

    /// The commits that `tips` reach, from the tips backwards. Those in `seen` are left out, and the rest are added to it.
    pub fn ancestors(
        &self,
        tips: impl IntoIterator<Item = ObjectId>,
        seen: &mut HashSet<ObjectId>,
    ) -> Result<Vec<Commit>, ReadError> {
        let mut pending = VecDeque::new();
        for tip in tips {
            if seen.insert(tip) {
                pending.push_back(tip);
            }
        }
        let mut commits = Vec::new();
        while let Some(id) = pending.pop_front() {
            let commit = self.commit(id)?;
            for parent in &commit.parents {
                if !commit.is_boundary && seen.insert(*parent) {
                    pending.push_back(*parent);
                }
            }
            commits.push(commit);
            limits::ENTRIES.check(seen.len())?;
        }
        Ok(commits)
    }

    /// `A..B`, `A...B`, or a revision with all of its history.
    pub fn range(&self, range: &str) -> Result<Vec<Commit>, ReadError> {
        let resolve = |revision: &str| self.resolve(if revision.is_empty() { "HEAD" } else { revision });
        let only_in = |tip: &str, other: &str| {
            let mut seen = HashSet::new();
            self.ancestors([resolve(other)?], &mut seen)?;
            self.ancestors([resolve(tip)?], &mut seen)
        };
        if let Some((a, b)) = range.split_once("...") {
            let mut commits = only_in(b, a)?;
            commits.extend(only_in(a, b)?);
            Ok(commits)
        } else if let Some((a, b)) = range.split_once("..") {
            only_in(b, a)
        } else {
            self.ancestors([resolve(range)?], &mut HashSet::new())
        }
    }

    /// What a commit changed against its first parent. Nothing is known at the boundary of a shallow clone.
    pub fn changes_of(
        &self,
        commit: &Commit,
        replaced: &mut super::ReplacedTrees,
    ) -> Result<Vec<super::Change>, ReadError> {
        if commit.is_boundary {
            return Ok(Vec::new());
        }
        let before = match commit.parents.first() {
            Some(parent) => Some(self.commit(*parent)?.tree),
            None => None,
        };
        self.changes(before, commit.tree, replaced)
    }
}
