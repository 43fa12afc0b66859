//! What differs between two trees.

use std::collections::HashMap;

use gix::ObjectId;
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use super::Objects;
use super::objects::{Tree, parse_tree};
use crate::source::ReadError;
use crate::util::limits;
use crate::util::text::{from, upto};

/// A path that differs between two trees. Each side has its mode and object, if it has the path.
pub struct Change {
    pub path: String,
    pub before: Option<(EntryKind, ObjectId)>,
    pub after: Option<(EntryKind, ObjectId)>,
}

impl Change {
    /// Whether it ends as a link or a submodule.
    pub fn is_special(&self) -> bool {
        matches!(self.after, Some((EntryKind::Link | EntryKind::Commit, _)))
    }
}

/// The trees that the latest commit replaced. In a walk from new commits to old ones, the next one needs them again.
#[derive(Default)]
pub struct ReplacedTrees(HashMap<ObjectId, Vec<u8>>);

/// Trees past this many bytes in one commit are read again instead.
const MOST_KEPT_BYTES: usize = 16 << 20;

impl Objects {
    /// The files that differ between two trees, sorted by path.
    pub fn changes(
        &self,
        before: Option<ObjectId>,
        after: ObjectId,
        replaced: &mut ReplacedTrees,
    ) -> Result<Vec<Change>, ReadError> {
        let (mut known, mut kept_bytes) = (std::mem::take(&mut replaced.0), 0);
        let mut changes = Vec::new();
        let mut visited = 0usize;
        let mut pending = vec![(String::new(), before, Some(after))];
        while let Some((folder, before, after)) = pending.pop() {
            limits::NESTING.check(folder.matches('/').count())?;
            let mut read = |id: Option<ObjectId>| {
                id.map_or(Ok(Vec::new()), |id| known.remove(&id).map_or_else(|| self.read(id, Kind::Tree), Ok))
            };
            let (old_bytes, new_bytes) = (read(before)?, read(after)?);
            let (old_tree, new_tree) = differing_entries((before, &old_bytes), (after, &new_bytes))?;
            kept_bytes += old_bytes.len();
            replaced.0.extend(before.filter(|_| kept_bytes <= MOST_KEPT_BYTES).map(|id| (id, old_bytes)));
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
                    changes.push(Change { path, before: as_file(old), after: as_file(new) });
                }
            }
        }
        changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

/// Leaves out the entries that two trees share at their start and their end. A branch of releases has a folder with
/// an entry for each, of which a commit changes one.
fn differing_entries(
    old: (Option<ObjectId>, &[u8]),
    new: (Option<ObjectId>, &[u8]),
) -> Result<(Tree, Tree), ReadError> {
    let ((old_id, mut old), (new_id, mut new)) = (old, new);
    let id_length = old_id.or(new_id).map_or(0, |id| id.as_bytes().len());
    // An entry is its mode and its name, a NUL, and its id. One that is malformed is left for the parser.
    let entry_length =
        |bytes: &[u8]| memchr::memchr(0, bytes).map_or(bytes.len(), |end| (end + 1 + id_length).min(bytes.len()));
    while let length @ 1.. = entry_length(old)
        && upto(old, length) == upto(new, length)
    {
        (old, new) = (from(old, length), from(new, length));
    }
    let (mut old_end, mut new_end) = (0, 0);
    let same_end = old.rchunks(64).zip(new.rchunks(64)).take_while(|(old, new)| old == new).count() * 64;
    while old.len() - old_end != new.len() - new_end || old.len() - old_end > same_end {
        if old.len() - old_end > new.len() - new_end {
            old_end += entry_length(from(old, old_end));
        } else {
            new_end += entry_length(from(new, new_end));
        }
    }
    let parse = |id: Option<ObjectId>, entries| id.map_or(Ok(Tree::new()), |id| parse_tree(id, entries));
    Ok((parse(old_id, upto(old, old_end))?, parse(new_id, upto(new, new_end))?))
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
