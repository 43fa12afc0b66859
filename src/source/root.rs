//! A folder within a source: the view that a format has of its bundle.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{File, Kind, Member, ReadError, SafePath, Source};
use crate::read::content::Content;
use crate::util::digest::Hasher;
use crate::util::parallel::Slots;
use crate::util::{limits, progress};

#[derive(Clone)]
pub struct Root {
    source: Arc<dyn Source>,
    prefix: SafePath,
}

/// Something that a walk met.
pub struct WalkEntry {
    pub path: String,
    pub kind: Kind,
    /// Absent if the name is not UTF-8 or the path rule refuses it. Such a folder is not entered.
    pub safe: Option<SafePath>,
    /// Why a folder could not be listed.
    pub fault: Option<ReadError>,
}

impl Root {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { source, prefix: SafePath::root() }
    }

    pub fn enter(&self, folder: &SafePath) -> Self {
        Self { source: self.source.clone(), prefix: self.prefix.join(folder) }
    }

    /// This folder's name, and the folder around it.
    pub fn up(&self) -> Option<(String, Self)> {
        if self.prefix.is_root() {
            return self.source.above().map(|(name, source)| (name, Self::new(source)));
        }
        Some((self.prefix.name().to_owned(), Self { source: self.source.clone(), prefix: self.prefix.parent() }))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.prefix == other.prefix
    }

    pub fn has_changed(&self) -> bool {
        self.source.has_changed()
    }

    pub fn is_repository(&self) -> bool {
        (self.prefix.is_root() && self.source.is_repository())
            || SafePath::new(".git").is_ok_and(|git| self.kind(&git).is_ok())
    }

    pub fn kind(&self, path: &SafePath) -> Result<Kind, ReadError> {
        self.source.kind(&self.prefix.join(path))
    }

    /// The members of a folder, sorted by name.
    pub fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError> {
        let mut members = self.source.list(&self.prefix.join(folder))?;
        members.sort_unstable_by(|a, b| (&a.name, a.exact).cmp(&(&b.name, b.exact)));
        Ok(members)
    }

    /// Hands each file to `read`, through the hasher made for it. The results are in the order of `paths`.
    pub fn read_each<T: Send + Sync>(
        &self,
        paths: &[&SafePath],
        jobs: usize,
        hasher: impl Fn(usize) -> Hasher + Sync,
        read: impl Fn(usize, Content<'_>) -> Result<T, ReadError> + Sync,
    ) -> Vec<Result<T, ReadError>> {
        if paths.is_empty() {
            return Vec::new();
        }
        let results = Slots::new(paths.len());
        progress::FILES_WANTED.add(paths.len());
        let unfinished = AtomicUsize::new(paths.len());
        let has_idle_core = || unfinished.load(Ordering::Relaxed) < jobs;
        let visit = |index, file: Result<File<'_>, ReadError>| {
            results.set(
                index,
                file.and_then(|file| {
                    read(index, Content::new(File { reader: &mut *file.reader, ..file }, hasher(index), &has_idle_core))
                }),
            );
            unfinished.fetch_sub(1, Ordering::Relaxed);
            progress::FILES_READ.add(1);
        };
        if self.prefix.is_root() {
            self.source.read_each(paths, jobs, &visit);
        } else {
            let joined: Vec<_> = paths.iter().map(|path| self.prefix.join(path)).collect();
            self.source.read_each(&joined.iter().collect::<Vec<_>>(), jobs, &visit);
        }
        let skipped = || Err(ReadError::Unreadable("it was never reached".into()));
        results.into_values().map(|result| result.unwrap_or_else(skipped)).collect()
    }

    /// The bytes of one file that is to be parsed.
    pub fn read(&self, path: &SafePath) -> Result<Vec<u8>, ReadError> {
        let mut results = self.read_each(&[path], 1, |_| Hasher::default(), |_, mut content| content.whole());
        results.pop().unwrap_or(Err(ReadError::Missing))
    }

    /// Everything beneath the root, sorted by path. No link is followed.
    pub fn walk(&self) -> Result<Vec<WalkEntry>, ReadError> {
        self.walk_except(&[])
    }

    /// The same, without whatever has one of these names.
    pub fn walk_except(&self, skipped: &[&str]) -> Result<Vec<WalkEntry>, ReadError> {
        let inside = |folder: &SafePath| {
            let mut found = self.found_in(folder)?;
            found.retain(|item| !skipped.contains(&item.path.rsplit('/').next().unwrap_or_default()));
            Ok::<_, ReadError>(found)
        };
        let mut found = inside(&SafePath::root())?;
        let mut next = 0;
        while let Some(item) = found.get_mut(next) {
            next += 1;
            let Some(folder) = item.safe.as_ref().filter(|_| item.kind == Kind::Folder) else { continue };
            limits::NESTING.check(folder.as_str().split('/').count())?;
            match inside(folder) {
                Ok(inside) => found.extend(inside),
                Err(fault) => item.fault = Some(fault),
            }
            limits::ENTRIES.check(found.len())?;
        }
        found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// What lies directly in a folder, by its path from the root.
    pub fn found_in(&self, folder: &SafePath) -> Result<Vec<WalkEntry>, ReadError> {
        let found = |Member { name, kind, exact }| {
            let path = if folder.is_root() { name } else { format!("{folder}/{name}") };
            WalkEntry { safe: SafePath::new(&path).ok().filter(|_| exact), path, kind, fault: None }
        };
        Ok(self.list(folder)?.into_iter().map(found).collect())
    }
}
