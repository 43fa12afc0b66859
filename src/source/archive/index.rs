//! An archive's members as a tree, and the rules that their names must meet in any kind of archive.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Opened, past};
use crate::model::{Code, Finding, quote};
use crate::source::path::{folders_above, hides_secret, leaves_root, normalize};
use crate::source::{Kind, Member, ReadError, SafePath, Source, Visit};
use crate::util::limits;

enum Item<T> {
    File(T),
    Folder(Vec<Member>),
    Other(Kind),
}

/// `T` says where a file's bytes lie.
pub struct Index<T> {
    items: HashMap<Box<str>, Item<T>>,
    findings: Vec<Finding>,
    members: usize,
    companions: Vec<String>,
}

/// How one kind of archive gets at the bytes.
pub trait Bodies: Send + Sync + 'static {
    type Body: Send + Sync;

    fn read_each(&self, wanted: Vec<(usize, &Self::Body)>, jobs: usize, visit: &Visit<'_>);

    fn has_changed(&self) -> bool {
        false
    }
}

impl<T> Index<T> {
    pub fn new() -> Self {
        Self {
            items: [("".into(), Item::Folder(Vec::new()))].into(),
            findings: Vec::new(),
            members: 0,
            companions: Vec::new(),
        }
    }

    /// A fault that makes the archive unusable is an error; any other is kept, so that one run reports them all.
    pub fn add(&mut self, name: &[u8], kind: Kind, body: T) -> Result<(), Box<Finding>> {
        let written = String::from_utf8_lossy(name);
        self.members += 1;
        limits::ENTRIES
            .check(self.members.max(self.items.len()))
            .and(limits::PATH_BYTES.check(name.len()))
            .map_err(past)?;
        limits::NESTING.check(written.matches('/').count()).map_err(past)?;
        let refused = leaves_root(&written) || hides_secret(&written) || written.contains('\0');
        let path = if refused { written.clone() } else { normalize(&written) };
        let fault = |code, what: &str| {
            Finding::new(code, format!("the archive's member {} {what}", quote(&written))).in_file(&*path)
        };
        if refused {
            self.findings.push(fault(Code::EntryPathTraversal, "leaves its root"));
            return Ok(());
        }
        match kind {
            Kind::Symlink => self.findings.push(fault(Code::EntrySymlinkEscape, "is a link")),
            Kind::Special => self.findings.push(fault(Code::EntryNotFile, "is a device or a pipe")),
            Kind::File | Kind::Folder => {}
        }
        // A companion can still be read, in case a manifest lists it, but it is in no listing.
        let companion = kind == Kind::File && path.rsplit('/').next().is_some_and(|name| name.starts_with("._"));
        self.companions.extend(companion.then(|| path.to_string()));
        let item = match kind {
            Kind::Folder if path.split('/').any(|part| part == "__MACOSX") => return Ok(()),
            Kind::Folder => Item::Folder(Vec::new()),
            Kind::File => Item::File(body),
            other => Item::Other(other),
        };
        if !self.insert(&path, item, !companion, str::from_utf8(name).is_ok()) {
            self.findings.push(
                fault(Code::DuplicateEntryPath, "has the name of another member")
                    .help("Do not unpack it: tools disagree on which one wins."),
            );
        }
        Ok(())
    }

    /// False if the name, or that of a folder above it, is taken by something else.
    fn insert(&mut self, path: &str, item: Item<T>, listed: bool, exact: bool) -> bool {
        if let Some(known) = self.items.get(path) {
            return matches!((known, &item), (Item::Folder(_), Item::Folder(_)));
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let placed =
            !listed || self.insert(folder, Item::Folder(Vec::new()), true, exact || !folder.contains('\u{fffd}'));
        if let Some(Item::Folder(members)) = self.items.get_mut(folder).filter(|_| listed) {
            members.push(Member { name: name.to_owned(), kind: item.kind(), exact });
        }
        // A name that is not UTF-8 only resembles its key, and must not be read under it.
        self.items
            .insert(path.into(), if exact || item.kind() == Kind::Folder { item } else { Item::Other(Kind::Special) });
        placed
    }

    /// Everything that was found up to a fault that ends the reading.
    pub fn abandon(mut self, fault: Finding) -> Vec<Finding> {
        self.findings.push(fault);
        self.findings
    }

    pub fn finish<B: Bodies<Body = T>>(mut self, bodies: B) -> Result<Opened, Vec<Finding>>
    where
        T: Send + Sync + 'static,
    {
        let mut findings = std::mem::take(&mut self.findings);
        for path in &self.companions {
            let mut above = folders_above(path).filter_map(|folder| self.items.get(folder));
            let (code, what) = match above.any(|item| item.kind() != Kind::Folder) {
                true => (Code::DuplicateEntryPath, "lies in a folder that has the name of a file"),
                false => (Code::ContainerCompanions, "is passed over, unless it is listed"),
            };
            findings.push(Finding::new(code, format!("the companion {} {what}", quote(path))).in_file(path));
        }
        if findings.iter().any(|finding| matches!(finding.code, Code::EntryPathTraversal | Code::DuplicateEntryPath)) {
            return Err(findings);
        }
        Ok((Arc::new(Archive { index: self, bodies }), findings))
    }

    fn get(&self, path: &SafePath) -> Result<&Item<T>, ReadError> {
        let path = path.as_str();
        let mut above = folders_above(path).filter_map(|folder| self.items.get(folder));
        self.items.get(path).ok_or_else(|| {
            if above.any(|item| item.kind() == Kind::Symlink) { ReadError::Symlink } else { ReadError::Missing }
        })
    }
}

impl<T> Item<T> {
    fn kind(&self) -> Kind {
        match self {
            Self::File(_) => Kind::File,
            Self::Folder(_) => Kind::Folder,
            Self::Other(kind) => *kind,
        }
    }
}

struct Archive<B: Bodies> {
    index: Index<B::Body>,
    bodies: B,
}

impl<B: Bodies> Source for Archive<B> {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        let mut wanted = Vec::with_capacity(paths.len());
        for (number, path) in paths.iter().enumerate() {
            match self.index.get(path) {
                Ok(Item::File(body)) => wanted.push((number, body)),
                Ok(other) => visit(number, Err(other.kind().fault())),
                Err(fault) => visit(number, Err(fault)),
            }
        }
        self.bodies.read_each(wanted, jobs, visit);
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
        self.bodies.has_changed()
    }
}
