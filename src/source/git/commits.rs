//! Commits, and walks through their history.

use std::collections::HashSet;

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
        let [author, committer] =
            [commit.author(), commit.committer()].map(|person| person.ok().map(|person| (person.name, person.email)));
        let parents: Vec<_> = commit.parents().collect();
        let is_boundary =
            !parents.is_empty() && self.0.shallow_commits().ok().flatten().is_some_and(|cut| cut.contains(&id));
        Ok(Commit {
            id,
            tree: commit.tree(),
            parents,
            is_boundary,
            message: commit.message.to_string(),
            authored_by_committer: author == committer,
        })
    }

    /// The mode and the object of a name at the root of a commit's tree.
    pub fn entry_at_root(
        &self,
        commit: &Commit,
        name: &str,
    ) -> Result<Option<(gix::objs::tree::EntryKind, ObjectId)>, ReadError> {
        Ok(self.tree(commit.tree)?.get(name.as_bytes()).copied())
    }

    /// The commits that `tips` reach, from the tips backwards, without those in `seen`, to which they are added.
    pub fn ancestors(
        &self,
        tips: impl IntoIterator<Item = ObjectId>,
        seen: &mut HashSet<ObjectId>,
    ) -> Result<Vec<Commit>, ReadError> {
        let mut pending: std::collections::VecDeque<_> = tips.into_iter().filter(|tip| seen.insert(*tip)).collect();
        let mut commits = Vec::new();
        while let Some(id) = pending.pop_front() {
            let commit = self.commit(id)?;
            pending.extend(commit.parents.iter().filter(|parent| !commit.is_boundary && seen.insert(**parent)));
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
        match (range.split_once("..."), range.split_once("..")) {
            (Some((a, b)), _) => Ok(only_in(b, a)?.into_iter().chain(only_in(a, b)?).collect()),
            (_, Some((a, b))) => only_in(b, a),
            _ => self.ancestors([resolve(range)?], &mut HashSet::new()),
        }
    }

    /// What a commit changed against its first parent. Nothing is known at the boundary of a shallow clone.
    pub fn changes_of(&self, commit: &Commit) -> Result<Vec<super::Change>, ReadError> {
        if commit.is_boundary {
            return Ok(Vec::new());
        }
        let parent = commit.parents.first().map(|parent| self.commit(*parent)).transpose()?;
        self.changes(parent.map(|parent| parent.tree), commit.tree)
    }
}
