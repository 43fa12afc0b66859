//! Turns a path that the caller typed into a root and, if it names one, a file in it.

use std::path::Path;
use std::sync::Arc;

use super::folder::Folder;
use super::git::{CommitTree, ObjectId, Repository};
use super::{Kind, Member, ReadError, Root, SafePath, archive};
use crate::model::Finding;

#[derive(Clone)]
pub struct Target {
    pub root: Root,
    /// The manifest, if the caller named it rather than its folder.
    pub file: Option<SafePath>,
    /// What is wrong with the archive that holds it.
    pub findings: Vec<Finding>,
}

pub enum OpenError {
    ReadError(ReadError),
    Archive(Vec<Finding>),
}

impl Target {
    pub fn of(root: Root) -> Self {
        Self { root, file: None, findings: Vec::new() }
    }

    pub fn folder(path: &Path) -> Result<Self, ReadError> {
        Ok(Self::of(Root::new(Arc::new(Folder::open(path)?))))
    }

    /// Links on the way to the root are the caller's business, and are followed. A linked manifest is not.
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        if path.is_dir() {
            return Self::folder(path).map_err(OpenError::ReadError);
        }
        let name = path.file_name().ok_or(OpenError::ReadError(ReadError::Missing))?.to_str();
        let file =
            name.and_then(|name| SafePath::found(name).ok()).ok_or_else(|| OpenError::ReadError(never_opened()))?;
        if let Some(opened) = archive::open(path) {
            let (source, findings) = opened.map_err(OpenError::Archive)?;
            return Ok(Self::unwrapped(Root::new(source), findings));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Self { file: Some(file), ..Self::folder(folder).map_err(OpenError::ReadError)? })
    }

    /// Enters folders that are all that their parent holds, so no member is left outside the root.
    fn unwrapped(mut root: Root, mut findings: Vec<Finding>) -> Self {
        while let Ok([Member { name, kind: Kind::Folder, exact: true }]) = root.list(&SafePath::root()).as_deref() {
            let Ok(folder) = SafePath::new(name) else { break };
            root = root.enter(&folder);
            for path in findings.iter_mut().filter_map(|finding| finding.place.path.as_mut()) {
                *path = path.strip_prefix(&format!("{folder}/")).unwrap_or(path).to_owned();
            }
        }
        Self { root, file: None, findings }
    }

    /// A path in the tree of a commit.
    pub fn in_commit(repository: &Arc<Repository>, commit: ObjectId, path: &Path) -> Result<Self, ReadError> {
        let tree = repository.objects().commit(commit)?.tree;
        let root = Root::new(Arc::new(CommitTree::new(repository.clone(), tree)));
        let path = path
            .to_str()
            .and_then(|path| SafePath::new(&path.replace(std::path::MAIN_SEPARATOR, "/")).ok())
            .ok_or_else(never_opened)?;
        Ok(match root.kind(&path)? {
            Kind::Folder => Self::of(root.enter(&path)),
            _ => Self { file: SafePath::found(path.name()).ok(), ..Self::of(root.enter(&path.parent())) },
        })
    }
}

fn never_opened() -> ReadError {
    ReadError::Unreadable(
        "a .env file, a name that is not UTF-8 and a path that leaves a git tree are never opened".into(),
    )
}
