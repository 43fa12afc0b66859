//! Stands in for `src/source/mod.rs`, which would bring git and the file system along. The archive readers and the
//! path rule are the real ones, and the types are copies of what those use.

#[path = "../src/source/archive/mod.rs"]
pub mod archive;
#[path = "../src/source/path.rs"]
pub mod path;

pub use self::path::SafePath;

/// The key parsers are given bytes, so nothing is read.
pub mod host {
    pub fn read_within(_: &std::path::Path, _: crate::util::limits::Limit) -> Result<Vec<u8>, String> {
        Err("is not read here".into())
    }
}

pub trait Source: Send + Sync {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>);
    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError>;
    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError>;
    fn has_changed(&self) -> bool;
}

pub type Visit<'a> = dyn Fn(usize, Result<File<'_>, ReadError>) + Sync + 'a;

pub struct File<'a> {
    pub reader: &'a mut dyn std::io::Read,
    pub size: u64,
    pub hard_linked: bool,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub kind: Kind,
    pub exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Symlink,
    Special,
}

#[derive(Debug)]
pub enum ReadError {
    Missing,
    Symlink,
    NotFile(Kind),
    Unreadable(String),
}

impl Kind {
    pub fn not_a_file(self) -> ReadError {
        ReadError::NotFile(self)
    }
}
