//! An indexed archive as a source.

use super::index::{Index, Item};
use crate::source::{Kind, Member, ReadError, SafePath, Source, Visit};

/// How one kind of archive reads the bytes of its files.
pub trait MemberReader: Send + Sync + 'static {
    /// Where the bytes of one file lie.
    type Location: Send + Sync;

    /// Calls `visit` for each file, with the number that comes with it.
    fn read_each(&self, wanted: Vec<(usize, &Self::Location)>, jobs: usize, visit: &Visit<'_>);

    /// Whether what it serves from memory is no longer what lies on disk.
    fn has_changed(&self) -> bool {
        false
    }
}

pub struct Archive<R: MemberReader> {
    pub index: Index<R::Location>,
    pub reader: R,
}

impl<R: MemberReader> Source for Archive<R> {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        let mut wanted = Vec::with_capacity(paths.len());
        for (number, path) in paths.iter().enumerate() {
            match self.index.get(path) {
                Ok(Item::File(location)) => wanted.push((number, location)),
                Ok(other) => visit(number, Err(other.kind().not_a_file())),
                Err(error) => visit(number, Err(error)),
            }
        }
        self.reader.read_each(wanted, jobs, visit);
    }

    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError> {
        match self.index.get(folder)? {
            Item::Folder(members) => Ok(members.clone()),
            _ => Err(ReadError::Missing),
        }
    }

    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError> {
        self.index.get(path).map(Item::kind)
    }

    fn has_changed(&self) -> bool {
        self.reader.has_changed()
    }
}
