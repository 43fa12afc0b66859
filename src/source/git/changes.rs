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
