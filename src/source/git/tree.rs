//! The tree of a commit as a source.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use gix::ObjectId;
use gix::objs::tree::EntryKind;

use super::objects::Tree;
use super::{Objects, Repository};
use crate::source::{File, Kind, Member, PathCount, ReadError, SafePath, Source, Visit};
use crate::util::memory::Share;
use crate::util::parallel;

/// gix maps packs into memory. Opening the repository anew after this many files lets the pages go.
const FILES_PER_MAPPING: usize = 1024;

/// The limits of Linux: how many links it follows in one path, and how long each may be.
const MOST_LINKS: usize = 40;
const LONGEST_LINK: usize = 4096;

pub struct CommitTree {
    repository: Arc<Repository>,
    root: ObjectId,
    /// An id stands for its content, so a tree is read once.
    trees: Mutex<Trees>,
}

#[derive(Default)]
struct Trees {
    known: HashMap<ObjectId, Arc<Tree>>,
    names: PathCount,
}

pub(super) fn kind_of(kind: EntryKind) -> Kind {
    match kind {
        EntryKind::Tree => Kind::Folder,
        EntryKind::Blob | EntryKind::BlobExecutable => Kind::File,
        EntryKind::Link => Kind::Symlink,
        EntryKind::Commit => Kind::Special,
    }
}

impl CommitTree {
    pub fn new(repository: Arc<Repository>, root: ObjectId) -> Self {
        Self { repository, root, trees: Mutex::default() }
    }

    fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, ReadError> {
        // A tree is read under the lock, so that threads which want the same large one do not each hold a copy.
        let mut trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = trees.known.get(&id) {
            return Ok(known.clone());
        }
        trees.names.check()?;
        let tree = Arc::new(self.repository.objects().tree(id)?);
        tree.keys().try_for_each(|name| trees.names.add(name.len()))?;
        trees.known.insert(id, tree.clone());
        Ok(tree)
    }

    fn find(&self, path: &SafePath) -> Result<(Kind, ObjectId), ReadError> {
        let (mut kind, mut id) = (Kind::Folder, self.root);
        for part in path.as_str().split('/').filter(|part| !part.is_empty()) {
            let folder = match kind {
                Kind::Folder => self.tree(id)?,
                Kind::Symlink => return Err(ReadError::Symlink),
                Kind::File | Kind::Special => return Err(ReadError::Missing),
            };
            let (entry_kind, entry_id) = folder.get(part.as_bytes()).ok_or(ReadError::Missing)?;
            (kind, id) = (kind_of(*entry_kind), *entry_id);
        }
        Ok((kind, id))
    }

    fn blob(&self, path: &SafePath, reader: &mut BlobReader) -> Result<(Vec<u8>, Option<Share<'_>>), ReadError> {
        reader.files_read += 1;
        if reader.files_read.is_multiple_of(FILES_PER_MAPPING) {
            reader.objects = self.repository.fresh_objects();
        }
        match self.find(path)? {
            (Kind::File, id) => {
                let share = self.repository.blob_memory.wait_for(reader.objects.size(id)?);
                Ok((reader.objects.read(id, gix::objs::Kind::Blob)?, share))
            }
            (other, _) => Err(other.not_a_file()),
        }
    }
}

/// What one thread keeps from one file to the next.
struct BlobReader {
    objects: Objects,
    files_read: usize,
}

impl Source for CommitTree {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        let new_reader = || {
            let is_long = paths.len() > FILES_PER_MAPPING;
            let objects = if is_long { self.repository.fresh_objects() } else { self.repository.objects() };
            BlobReader { objects, files_read: 0 }
        };
        parallel::for_each(paths.len(), jobs, new_reader, |reader, number| {
            let Some(path) = paths.get(number) else { return };
            match self.blob(path, reader) {
                Ok((bytes, _share)) => {
                    let size = bytes.len() as u64;
                    visit(number, Ok(File { reader: &mut bytes.as_slice(), size, hard_linked: false }));
                }
                Err(error) => visit(number, Err(error)),
            }
        });
    }

    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError> {
        let (Kind::Folder, id) = self.find(folder)? else { return Err(ReadError::Missing) };
        let member = |(name, (kind, _)): (&Vec<u8>, &(EntryKind, ObjectId))| Member {
            name: String::from_utf8_lossy(name).into_owned(),
            kind: kind_of(*kind),
            exact: str::from_utf8(name).is_ok(),
        };
        Ok(self.tree(id)?.iter().map(member).collect())
    }

    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError> {
        self.find(path).map(|(kind, _)| kind)
    }

    /// The root of the tree stands for `/`. A link that leaves the tree leads nowhere.
    fn real_path(&self, path: &SafePath) -> Option<PathBuf> {
        let mut pending: Vec<String> = path.as_str().rsplit('/').map(str::to_owned).collect();
        let (mut reached, mut links) = (SafePath::root(), 0);
        while let Some(part) = pending.pop() {
            match part.as_str() {
                "" | "." => continue,
                ".." if reached.is_root() => return None,
                ".." => reached = reached.parent(),
                name => reached = reached.join(&SafePath::found(name).ok()?),
            }
            if let (Kind::Symlink, id) = self.find(&reached).ok()? {
                let written =
                    String::from_utf8(self.repository.objects().read(id, gix::objs::Kind::Blob).ok()?).ok()?;
                links += 1;
                if written.starts_with('/') || written.len() > LONGEST_LINK || links > MOST_LINKS {
                    return None;
                }
                pending.extend(written.rsplit('/').map(str::to_owned));
                reached = reached.parent();
            }
        }
        Some(PathBuf::from(format!("/{}", reached.as_str())))
    }

    fn is_repository(&self) -> bool {
        true
    }

    fn can_repeat_folders(&self) -> bool {
        true
    }
}
