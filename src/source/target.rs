//! Turns a path that the caller typed into a root and, if it names one, a file in it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::folder::Folder;
use super::git::{ObjectId, Repository};
use super::{Kind, Member, ReadError, Root, SafePath, archive, folders_above};
use crate::model::Finding;
use crate::util::memory::Allowance;

#[derive(Clone)]
pub struct Target {
    pub root: Root,
    /// The manifest, if the caller named it rather than its folder.
    pub file: Option<SafePath>,
    /// What is wrong with the archive that holds it.
    pub findings: Vec<Finding>,
    pub scope: Scope,
    /// Whether it is the whole tree of a commit, which may be that of an evidence branch.
    pub is_commit_root: bool,
    /// The commit whose tree it is read from.
    pub revision: Option<Arc<Revision>>,
    /// The files and folders in it that are no part of the evidence, such as the baseline.
    pub left_out: BTreeSet<String>,
    /// The loose files in it that are no evidence, but must still hold no secret.
    pub ignored: BTreeSet<String>,
    /// Among several targets, the folder that a report shows before its paths.
    pub named_as: String,
}

#[derive(Debug)]
pub struct Revision {
    pub repository: Arc<Repository>,
    /// As the caller typed it.
    pub name: String,
    /// The name is resolved once, so that a branch which moves during the run changes nothing.
    pub commit: ObjectId,
}

/// How much of what lies around the manifest the caller has asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Manifest,
    /// Also the other manifests in its folder.
    Folder,
    /// Also whatever lies in the folders beneath.
    Tree,
}

pub enum OpenError {
    Unreadable(ReadError),
    Archive(Vec<Finding>),
}

impl Target {
    pub fn of(root: Root) -> Self {
        let (findings, left_out, ignored) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        Self {
            root,
            file: None,
            findings,
            scope: Scope::Folder,
            is_commit_root: false,
            revision: None,
            left_out,
            ignored,
            named_as: String::new(),
        }
    }

    pub fn leaves_out(&self, path: &str) -> bool {
        folders_above(path).chain([path]).any(|path| self.left_out.contains(path))
    }

    pub fn of_file(root: Root, file: SafePath) -> Self {
        Self { file: Some(file), scope: Scope::Manifest, ..Self::of(root) }
    }

    /// A folder or a file beneath a root.
    pub fn at(root: &Root, path: &SafePath) -> Result<Self, ReadError> {
        if root.kind(path)? == Kind::Folder {
            return Ok(Self::of(root.enter(path)));
        }
        let file = SafePath::found(path.name()).map_err(|_| never_opened())?;
        Ok(Self::of_file(root.enter(&path.parent()), file))
    }

    /// A folder of this target, with those of the archive's findings that lie in it.
    pub fn enter(&self, folder: &SafePath) -> Self {
        if folder.is_root() {
            return Self { file: None, scope: Scope::Folder, is_commit_root: false, ..self.clone() };
        }
        // The findings are sorted by path, so that many bundles in one archive do not each look at all of them.
        let prefix = format!("{folder}/");
        let first = self.findings.partition_point(|finding| finding.place.path.as_deref() < Some(&prefix));
        let inside = self.findings.iter().skip(first).map_while(|finding| {
            let path = finding.place.path.as_deref()?.strip_prefix(&prefix)?;
            Some(finding.clone().in_file(path))
        });
        Self { findings: inside.collect(), revision: self.revision.clone(), ..Self::of(self.root.enter(folder)) }
    }

    pub fn folder(path: &Path) -> Result<Self, ReadError> {
        Ok(Self::of(Root::new(Arc::new(Folder::open(path)?))))
    }

    /// Links on the way to the root are the caller's business, and are followed. A linked manifest is not.
    pub fn open(path: &Path, allowance: &Allowance) -> Result<Self, OpenError> {
        if path.is_dir() {
            return Self::folder(path).map_err(OpenError::Unreadable);
        }
        let name = path.file_name().ok_or(OpenError::Unreadable(ReadError::Missing))?.to_str();
        let file =
            name.and_then(|name| SafePath::found(name).ok()).ok_or_else(|| OpenError::Unreadable(never_opened()))?;
        if let Some(opened) = archive::open(path, allowance) {
            let (source, findings) = opened.map_err(OpenError::Archive)?;
            return Ok(Self::unwrapped(Root::new(source), findings));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Self::of_file(Self::folder(folder).map_err(OpenError::Unreadable)?.root, file))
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
        findings.sort_by(|a, b| a.place.path.cmp(&b.place.path));
        Self { findings, ..Self::of(root) }
    }

    /// A path in the tree of a commit.
    pub fn in_commit(revision: &Arc<Revision>, path: &Path) -> Result<Self, ReadError> {
        let root = revision.repository.tree_of(revision.commit)?;
        let path = path
            .to_str()
            .and_then(|path| SafePath::new(&path.replace(std::path::MAIN_SEPARATOR, "/")).ok())
            .ok_or_else(never_opened)?;
        Ok(Self { is_commit_root: path.is_root(), revision: Some(revision.clone()), ..Self::at(&root, &path)? })
    }
}

fn never_opened() -> ReadError {
    ReadError::Unreadable(
        "a .env file, a name that is not UTF-8 and a path that leaves a git tree are never opened".into(),
    )
}
