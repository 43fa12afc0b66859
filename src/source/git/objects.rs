//! Objects and references. gix does not check an object against its id, so that is done here.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use crate::base::limits;
use crate::report::quote;
use crate::source::Fault;

pub struct Objects(pub(super) gix::Repository);

/// A tree's entries by name.
pub(super) type Tree = BTreeMap<Vec<u8>, (EntryKind, ObjectId)>;

/// A path that differs between two trees. `after` is its new mode and object, unless it was deleted.
pub struct Change {
    pub path: String,
    pub after: Option<(EntryKind, ObjectId)>,
}

impl Change {
    /// Whether it ends as a link or a submodule.
    pub fn is_special(&self) -> bool {
        matches!(self.after, Some((EntryKind::Link | EntryKind::Commit, _)))
    }
}

pub(super) fn corrupt(id: ObjectId) -> Fault {
    Fault::Unreadable(format!("the git object {id} is corrupt"))
}

impl Objects {
    pub fn size(&self, id: ObjectId) -> Result<u64, Fault> {
        match self.0.try_find_header(id) {
            Ok(Some(header)) => Ok(header.size()),
            Ok(None) => Err(Fault::Unreadable(format!(
                "the git object {id} is missing; a partial clone needs `git fetch --refetch --no-filter`"
            ))),
            Err(_) => Err(corrupt(id)),
        }
    }

    /// gix cannot stream an object, so each is within the limit for parsed files.
    pub(super) fn read(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>, Fault> {
        let why = |_| {
            self.size(id).and_then(|size| Ok(limits::PARSED_BYTES.check(size)?)).err().unwrap_or_else(|| corrupt(id))
        };
        let object = self.0.find_object(id).map_err(why)?.detach();
        let genuine = object.kind == kind
            && gix::objs::compute_hash(id.kind(), kind, &object.data).is_ok_and(|computed| computed == id);
        if genuine { Ok(object.data) } else { Err(corrupt(id)) }
    }

    pub(super) fn tree(&self, id: ObjectId) -> Result<Tree, Fault> {
        let mut tree = Tree::new();
        for entry in gix::objs::TreeRefIter::from_bytes(&self.read(id, Kind::Tree)?, id.kind()) {
            let entry = entry.map_err(|_| corrupt(id))?;
            let name = entry.filename.to_vec();
            // git fsck refuses these too: a checkout would show other files than we read.
            let odd = name.contains(&b'/') || matches!(name.as_slice(), b"" | b"." | b"..");
            if odd || tree.insert(name, (entry.mode.kind(), entry.oid.to_owned())).is_some() {
                return Err(corrupt(id));
            }
        }
        Ok(tree)
    }

    /// The commit that a revision names. In a fresh clone, a branch may only exist in a remote.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId, Fault> {
        let parsed = self.0.rev_parse_single(format!("{revision}^{{commit}}").as_str()).ok().map(gix::Id::detach);
        let tips = if parsed.is_none() { self.branch_tips(revision) } else { Vec::new() };
        let unknown =
            || Fault::Unreadable(format!("the repository has no commit {}, or its object is corrupt", quote(revision)));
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

    /// The files that differ between two trees, sorted by path.
    pub fn changes(&self, before: Option<ObjectId>, after: ObjectId) -> Result<Vec<Change>, Fault> {
        let (mut changes, mut visited) = (Vec::new(), 0usize);
        let mut pending = vec![(String::new(), before, Some(after))];
        while let Some((folder, before, after)) = pending.pop() {
            limits::NESTING.check(folder.matches('/').count())?;
            let [old, new] =
                [before, after].map(|side| side.map(|id| self.tree(id)).transpose().map(Option::unwrap_or_default));
            let (old, new) = (old?, new?);
            for name in old
                .keys()
                .chain(new.keys().filter(|name| !old.contains_key(*name)))
                .filter(|name| old.get(*name) != new.get(*name))
            {
                visited += 1;
                limits::ENTRIES.check(visited)?;
                let path = format!("{folder}{}", String::from_utf8_lossy(name));
                let sides = [old.get(name), new.get(name)];
                let [before, after] =
                    sides.map(|side| side.filter(|(kind, _)| *kind == EntryKind::Tree).map(|(_, id)| *id));
                pending.extend(before.or(after).map(|_| (format!("{path}/"), before, after)));
                let [before, after] = sides.map(|side| side.copied().filter(|(kind, _)| *kind != EntryKind::Tree));
                changes.extend(before.or(after).map(|_| Change { path, after }));
            }
        }
        changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}
