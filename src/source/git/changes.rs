//! What differs between two trees.

use gix::ObjectId;
use gix::objs::tree::EntryKind;

use super::Objects;
use crate::source::ReadError;
use crate::util::limits;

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

impl Objects {
    /// The files that differ between two trees, sorted by path.
    pub fn changes(&self, before: Option<ObjectId>, after: ObjectId) -> Result<Vec<Change>, ReadError> {
        let mut changes = Vec::new();
        let mut visited = 0usize;
        let mut pending = vec![(String::new(), before, Some(after))];
        while let Some((folder, before, after)) = pending.pop() {
            limits::NESTING.check(folder.matches('/').count())?;
            let old_tree = self.tree_or_empty(before)?;
            let new_tree = self.tree_or_empty(after)?;
            let added = new_tree.keys().filter(|name| !old_tree.contains_key(*name));
            for name in old_tree.keys().chain(added) {
                let (old, new) = (old_tree.get(name).copied(), new_tree.get(name).copied());
                if old == new {
                    continue;
                }
                visited += 1;
                limits::ENTRIES.check(visited)?;
                let path = format!("{folder}{}", String::from_utf8_lossy(name));
                // A name can be a folder on one side and a file on the other, so both cases may apply.
                if as_folder(old).is_some() || as_folder(new).is_some() {
                    pending.push((format!("{path}/"), as_folder(old), as_folder(new)));
                }
                if as_file(old).is_some() || as_file(new).is_some() {
                    changes.push(Change { path, after: as_file(new) });
                }
            }
        }
        changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

fn as_folder(entry: Option<(EntryKind, ObjectId)>) -> Option<ObjectId> {
    match entry {
        Some((EntryKind::Tree, id)) => Some(id),
        _ => None,
    }
}

/// Links and submodules count as files here.
fn as_file(entry: Option<(EntryKind, ObjectId)>) -> Option<(EntryKind, ObjectId)> {
    entry.filter(|(kind, _)| *kind != EntryKind::Tree)
}
