//! The ids that git will give new objects. Nothing is written.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::objs::tree::{Entry, EntryKind};
use gix::objs::{Kind, WriteTo};

use super::{Objects, Repository};
use crate::source::ReadError;

pub struct BlobHasher(gix::hash::Hasher);

impl BlobHasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Result<ObjectId, ReadError> {
        self.0.try_finalize().map_err(|_| collision())
    }
}

fn collision() -> ReadError {
    ReadError::Unreadable("it is made to collide under SHA-1, and git refuses it".into())
}

impl Repository {
    pub fn blob_hasher(&self, size: u64) -> BlobHasher {
        let mut hasher = gix::hash::hasher(self.objects().0.object_hash());
        hasher.update(format!("blob {size}\0").as_bytes());
        BlobHasher(hasher)
    }
}

impl Objects {
    pub fn commit_id(&self, commit: &[u8]) -> Result<ObjectId, ReadError> {
        gix::objs::compute_hash(self.0.object_hash(), Kind::Commit, commit).map_err(|_| collision())
    }

    /// The id of `base` with these files laid over it. Nothing if a file meets a folder of its name.
    pub fn overlay(&self, base: Option<ObjectId>, files: Vec<(&str, ObjectId)>) -> Result<Option<ObjectId>, ReadError> {
        let mut tree = self.tree_or_empty(base)?;
        let mut folders: BTreeMap<&str, Vec<(&str, ObjectId)>> = BTreeMap::new();
        for (path, id) in files {
            if let Some((folder, rest)) = path.split_once('/') {
                folders.entry(folder).or_default().push((rest, id));
                continue;
            }
            let replaced = tree.insert(path.into(), (EntryKind::Blob, id));
            if matches!(replaced, Some((EntryKind::Tree, _))) {
                return Ok(None);
            }
        }
        for (name, inside) in folders {
            let base = match tree.get(name.as_bytes()) {
                Some((EntryKind::Tree, id)) => Some(*id),
                Some(_) => return Ok(None),
                None => None,
            };
            let Some(id) = self.overlay(base, inside)? else { return Ok(None) };
            tree.insert(name.into(), (EntryKind::Tree, id));
        }
        let mut entries: Vec<_> = tree
            .into_iter()
            .map(|(name, (kind, oid))| Entry { mode: kind.into(), filename: name.into(), oid })
            .collect();
        entries.sort();
        let mut bytes = Vec::new();
        gix::objs::Tree { entries }.write_to(&mut bytes)?;
        gix::objs::compute_hash(self.0.object_hash(), Kind::Tree, &bytes).map(Some).map_err(|_| collision())
    }
}
