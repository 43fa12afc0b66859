//! Where the evidence lies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use crate::gather::{Location, Store};
use crate::model::quote;
use crate::read::paths;
use crate::source::{Body, Memory, Root, SafePath, Source, folders_above};

/// A bundle, a checksum list or some reports, wherever they lie.
///
/// Any path converts into it, and may name a manifest, a report, a folder or an archive.
#[derive(Clone, Debug)]
#[must_use]
pub struct Evidence(pub(crate) Location);

impl<P: AsRef<Path>> From<P> for Evidence {
    fn from(path: P) -> Self {
        Self(Location::on_disk(path.as_ref()))
    }
}

impl Evidence {
    /// A folder that is held in memory. Each file has its path in that folder, with `/` between the parts, and its bytes.
    ///
    /// It is an error if a path leaves the folder, names a `.env` file, or is given twice.
    pub fn in_memory<N: AsRef<str>, B: Into<Vec<u8>>>(files: impl IntoIterator<Item = (N, B)>) -> Result<Self, Error> {
        let mut memory = Memory::default();
        for (name, bytes) in files {
            let path = paths::ENTRY.admit(name.as_ref()).map_err(|finding| Error::new(&finding.message))?;
            let is_file = |name| SafePath::found(name).is_ok_and(|path| memory.has_file(&path));
            if path.is_root() || memory.kind(&path).is_ok() || folders_above(path.as_str()).any(is_file) {
                return Err(Error::new(format!("{} is given twice, as a file or a folder", quote(name.as_ref()))));
            }
            memory.add(path, Body::Bytes(bytes.into()));
        }
        Ok(Self(Location { path: PathBuf::from("."), store: Store::Memory(Root::new(Arc::new(memory))) }))
    }

    /// A path in the tree of a commit, such as a release on an evidence branch. It needs the feature `git`.
    pub fn in_git(repository: impl AsRef<Path>, revision: &str, path: impl AsRef<Path>) -> Self {
        let store = Store::Git { repository: repository.as_ref().to_owned(), revision: revision.to_owned() };
        Self(Location { path: path.as_ref().to_owned(), store })
    }
}
