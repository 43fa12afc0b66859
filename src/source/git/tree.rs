//! The tree of a commit as a source.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use gix::ObjectId;
use gix::objs::tree::EntryKind;

use super::objects::Tree;
use super::{Objects, Repository};
use crate::source::{File, Kind, Member, ReadError, SafePath, Source, Visit};
use crate::util::parallel;

/// gix maps packs into memory. Opening the repository anew after this many files lets the pages go.
const FILES_PER_MAPPING: usize = 1024;

pub struct CommitTree {
    repository: Arc<Repository>,
    root: ObjectId,
    /// An id stands for its content, so a tree is read once.
    trees: Mutex<HashMap<ObjectId, Arc<Tree>>>,
}

fn kind_of(kind: EntryKind) -> Kind {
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
        if let Some(known) = self.trees.lock().ok().and_then(|trees| trees.get(&id).cloned()) {
            return Ok(known);
        }
        let tree = Arc::new(self.repository.objects().tree(id)?);
        self.trees.lock().ok().map(|mut trees| trees.insert(id, tree.clone()));
        Ok(tree)
    }

    fn find(&self, path: &SafePath) -> Result<(Kind, ObjectId), ReadError> {
        let mut parts = path.as_str().split('/').filter(|part| !part.is_empty());
        parts.try_fold((Kind::Folder, self.root), |(kind, id), part| match kind {
            Kind::Folder => {
                self.tree(id)?.get(part.as_bytes()).map(|(kind, id)| (kind_of(*kind), *id)).ok_or(ReadError::Missing)
            }
            Kind::Symlink => Err(ReadError::Symlink),
            Kind::File | Kind::Special => Err(ReadError::Missing),
        })
    }

    fn blob(&self, path: &SafePath, (objects, served): &mut (Objects, usize)) -> Result<Vec<u8>, ReadError> {
        *served += 1;
        if *served % FILES_PER_MAPPING == 0 {
            *objects = self.repository.fresh_objects();
        }
        match self.find(path)? {
            (Kind::File, id) => objects.read(id, gix::objs::Kind::Blob),
            (other, _) => Err(other.fault()),
        }
    }
}

impl Source for CommitTree {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        let objects = || {
            if paths.len() > FILES_PER_MAPPING { self.repository.fresh_objects() } else { self.repository.objects() }
        };
        parallel::for_each(
            paths.len(),
            jobs,
            || (objects(), 0),
            |state, number| match paths.get(number).ok_or(ReadError::Missing).and_then(|path| self.blob(path, state)) {
                Ok(bytes) => visit(
                    number,
                    Ok(File { reader: &mut bytes.as_slice(), size: bytes.len() as u64, hard_linked: false }),
                ),
                Err(fault) => visit(number, Err(fault)),
            },
        );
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

    fn is_repository(&self) -> bool {
        true
    }
}
