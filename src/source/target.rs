//! Turns a path that the caller typed into a root and, if it names one, a file in it.

use std::path::Path;
use std::sync::Arc;

use super::folder::Folder;
use super::{Fault, Root, SafePath};

#[derive(Clone)]
pub struct Target {
    pub root: Root,
    /// The manifest, if the caller named it rather than its folder.
    pub file: Option<SafePath>,
}

impl Target {
    pub fn of(root: Root) -> Self {
        Self { root, file: None }
    }

    /// Links on the way to the root are the caller's business, and are followed. A linked manifest is not.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        if path.is_dir() {
            return Ok(Self::of(Root::new(Arc::new(Folder::open(path)?))));
        }
        let name = path.file_name().ok_or(Fault::Missing)?.to_str();
        let refused = || Fault::Unreadable("a .env file, or a name that is not UTF-8, is never opened".into());
        let file = name.and_then(|name| SafePath::new(name).ok()).ok_or_else(refused)?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Self { root: Root::new(Arc::new(Folder::open(folder)?)), file: Some(file) })
    }
}
