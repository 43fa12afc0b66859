//! The only code that opens files: one trait to list and read, whatever holds the files.

pub mod archive;
pub mod checkout;
mod folder;
pub mod git;
pub mod host;
mod memory;
mod path;
mod path_count;
mod policy_files;
mod root;
mod target;

use std::io::Read;

#[cfg(test)]
pub use self::folder::Folder;
pub use self::memory::{Body, Memory};
pub use self::path::{PathError, SafePath, folders_above, normalize};
pub use self::path_count::PathCount;
pub use self::policy_files::PolicyFiles;
pub use self::root::{Root, WalkEntry};
pub use self::target::{OpenError, Revision, Scope, Target};

use crate::util::limits::Limit;

pub trait Source: Send + Sync {
    /// Calls `visit` once for each path, by its index, in any order and on up to `jobs` threads.
    /// Reading in batches is what lets a source that cannot seek be read front to back.
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>);

    /// What lies directly in a folder, in any order.
    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError>;

    /// What lies at a path, without opening it.
    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError>;

    /// The root's name and the folder around it. Only a folder on disk has one.
    fn above(&self) -> Option<(String, std::sync::Arc<dyn Source>)> {
        None
    }

    /// Where a path lies on disk. Only a folder on disk has an answer.
    fn disk_path(&self, _: &SafePath) -> Option<std::path::PathBuf> {
        None
    }

    /// Where a path leads once its links are followed, for comparing it with other paths. Nothing is opened there.
    fn real_path(&self, path: &SafePath) -> Option<std::path::PathBuf> {
        host::real_path(&self.disk_path(path)?)
    }

    /// Whether what it serves from memory is no longer what lies on disk.
    fn has_changed(&self) -> bool {
        false
    }

    /// Whether the root is that of a repository, although no `.git` shows it.
    fn is_repository(&self) -> bool {
        false
    }

    /// Whether one stored folder can stand in many places.
    fn can_repeat_folders(&self) -> bool {
        false
    }
}

pub type Visit<'a> = dyn Fn(usize, Result<File<'_>, ReadError>) + Sync + 'a;

/// An open regular file.
pub struct File<'a> {
    pub reader: &'a mut dyn Read,
    /// What the source announces. The reader compares it with the bytes that it really gets.
    pub size: u64,
    pub hard_linked: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub kind: Kind,
    /// False if the name is not UTF-8, so that `name` only resembles it.
    pub exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Symlink,
    /// A pipe, a socket or a device.
    Special,
}

/// Why a file gave no content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    Missing,
    Symlink,
    NotFile(Kind),
    Unreadable(String),
    /// The process has no file handle left.
    TooManyOpenFiles,
    Limit(Limit),
}

impl Kind {
    /// The error that reading this as a file gives.
    pub fn not_a_file(self) -> ReadError {
        if self == Self::Symlink { ReadError::Symlink } else { ReadError::NotFile(self) }
    }
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
        const EMFILE: i32 = 24;
        match error.kind() {
            NotFound | NotADirectory | InvalidFilename => Self::Missing,
            _ if cfg!(unix) && error.raw_os_error() == Some(EMFILE) => Self::TooManyOpenFiles,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

impl From<Limit> for ReadError {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing => f.write_str("does not exist"),
            Self::Symlink => f.write_str("is a link, or lies behind one"),
            Self::NotFile(Kind::Folder) => f.write_str("is a folder, not a file"),
            Self::NotFile(_) => f.write_str("is not a regular file"),
            Self::Unreadable(cause) => write!(f, "cannot be read: {cause}"),
            Self::TooManyOpenFiles => f.write_str("cannot be opened: too many files are open; raise `ulimit -n`"),
            Self::Limit(limit) => limit.fmt(f),
        }
    }
}
