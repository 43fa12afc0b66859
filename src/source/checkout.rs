//! The files under a folder of source code, which need not be git's.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{PathCount, PathError, ReadError, SafePath, folders_above, host};

pub struct Checkout {
    top: PathBuf,
    /// The regular files, with `/` between the parts of their paths.
    files: BTreeSet<String>,
    folders: BTreeSet<String>,
    links: BTreeSet<String>,
}

impl Checkout {
    /// No link is followed, and `.git` is left out.
    pub fn list(top: &Path) -> Result<Self, ReadError> {
        let mut checkout =
            Self { top: top.to_owned(), files: BTreeSet::new(), folders: BTreeSet::new(), links: BTreeSet::new() };
        let (mut pending, mut count) = (vec![(top.to_owned(), String::new())], PathCount::default());
        while let Some((folder, prefix)) = pending.pop() {
            let entries = match std::fs::read_dir(folder) {
                // Containers leave such folders behind. A diff that names a file in one is refused, since it does not fit.
                Err(error) if error.kind() == ErrorKind::PermissionDenied && !prefix.is_empty() => continue,
                entries => entries?,
            };
            for entry in entries {
                let entry = entry?;
                let (name, kind) = (entry.file_name(), entry.file_type()?);
                let path = format!("{prefix}{}", name.to_string_lossy());
                count.add(path.len())?;
                if name == ".git" {
                    continue;
                }
                if kind.is_file() {
                    checkout.files.insert(path);
                } else if kind.is_symlink() {
                    checkout.links.insert(path);
                } else if kind.is_dir() && !is_secret(&path) {
                    pending.push((entry.path(), format!("{path}/")));
                    checkout.folders.insert(path);
                }
            }
        }
        Ok(checkout)
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.folders.contains(path)
    }

    /// Whether the path is a link, or lies behind one.
    pub fn is_linked(&self, path: &str) -> bool {
        folders_above(path).chain([path]).any(|path| self.links.contains(path))
    }

    /// A file of more than `most` bytes gives nothing. Nor does a `.env` file, which is never opened.
    pub fn read(&self, path: &str, most: u64) -> Result<Option<Vec<u8>>, ReadError> {
        if !self.has(path) {
            return Err(ReadError::Missing);
        }
        let on_disk = self.top.join(path);
        if is_secret(path) || std::fs::metadata(&on_disk)?.len() > most {
            return Ok(None);
        }
        host::read(&on_disk).map(Some)
    }

    pub fn into_files(self) -> BTreeSet<String> {
        self.files
    }
}

fn is_secret(path: &str) -> bool {
    SafePath::found(path) == Err(PathError::Secret)
}
