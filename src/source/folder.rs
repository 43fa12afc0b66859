//! A folder on disk. Each part of a path is opened from the handle of the part before it,
//! without following links, so nothing can swap a link in between a check and a read.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, FileType, OpenOptions};

use super::{File, Kind, Member, ReadError, SafePath, Source, Visit};
use crate::util::{limits, parallel};

pub struct Folder {
    root: Dir,
    path: PathBuf,
}

const SHORT_LIST: usize = 128;
const WORTH_A_THREAD: u64 = 32 * 1024;

/// The folder that a thread used last; `None` inside stands for the root.
type LastFolder = Option<(String, Option<Dir>)>;

impl Folder {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Ok(Self { root: Dir::open_ambient_dir(path, cap_std::ambient_authority())?, path: path.to_owned() })
    }

    fn descend(&self, folder: &str) -> Result<Option<Dir>, ReadError> {
        let mut current = None;
        for part in folder.split('/').filter(|part| !part.is_empty()) {
            let parent: &Dir = current.as_ref().unwrap_or(&self.root);
            let opened = parent.open_dir_nofollow(portable(part)?).map_err(|error| match kind_in(parent, part) {
                Ok(Kind::Symlink) => ReadError::Symlink,
                Ok(Kind::File | Kind::Special) => ReadError::Missing,
                _ => error.into(),
            })?;
            current = Some(opened);
        }
        Ok(current)
    }

    /// The order in which to read files, if it is not their own, and how many threads they are worth. In a short list,
    /// a large file that starts last would leave the other cores idle.
    fn plan(&self, paths: &[&SafePath], jobs: usize) -> (Vec<usize>, usize) {
        if jobs == 1 || !(2..=SHORT_LIST).contains(&paths.len()) {
            return (Vec::new(), jobs);
        }
        let size_of = |path: &&SafePath| {
            let (folder, name) = path.split();
            Some(self.descend(folder).ok()?.as_ref().unwrap_or(&self.root).symlink_metadata(name).ok()?.len())
        };
        let sizes: Vec<_> = paths.iter().map(size_of).collect();
        let mut order = Vec::from_iter(0..paths.len());
        order.sort_by_key(|index| std::cmp::Reverse(sizes.get(*index)));
        let is_little = sizes.iter().flatten().fold(0, |sum, size| size.saturating_add(sum)) < WORTH_A_THREAD;
        (order, if is_little { 1 } else { jobs })
    }

    fn open_file(&self, path: &SafePath, last: &mut LastFolder) -> Result<Opened, ReadError> {
        let (folder, name) = path.split();
        if path.is_root() {
            return Err(Kind::Folder.not_a_file());
        }
        let (_, handle) = match last.take().filter(|(known, _)| known == folder) {
            Some(same) => last.insert(same),
            None => last.insert((folder.to_owned(), self.descend(folder)?)),
        };
        let parent = handle.as_ref().unwrap_or(&self.root);
        // Without `nonblock`, opening a pipe would wait for a writer.
        let mut options = OpenOptions::new();
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        let file = parent.open_with(portable(name)?, &options).map_err(|error| match kind_in(parent, name) {
            Ok(Kind::File) | Err(_) => error.into(),
            Ok(other) => other.not_a_file(),
        })?;
        let metadata = file.metadata()?;
        match kind_of(metadata.file_type()) {
            Kind::File => Ok(Opened { file, size: metadata.len(), read: 0, ended: false, links: metadata.nlink() }),
            other => Err(other.not_a_file()),
        }
    }
}

impl Source for Folder {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        // Files that found no handle free wait until the other threads have let go of theirs.
        let postponed = Mutex::new(Vec::new());
        let read = |last: &mut LastFolder, index: usize, may_wait: bool| {
            let Some(path) = paths.get(index) else { return };
            match self.open_file(path, last) {
                Ok(mut file) => {
                    let (size, hard_linked) = (file.size, file.links > 1);
                    visit(index, Ok(File { reader: &mut file, size, hard_linked }));
                }
                Err(ReadError::TooManyOpenFiles) if may_wait => {
                    postponed.lock().unwrap_or_else(PoisonError::into_inner).push(index);
                }
                Err(error) => visit(index, Err(error)),
            }
        };
        let (order, jobs) = self.plan(paths, jobs);
        parallel::for_each(paths.len(), jobs, LastFolder::default, |last, at| {
            read(last, order.get(at).copied().unwrap_or(at), true)
        });
        let waiting = std::mem::take(&mut *postponed.lock().unwrap_or_else(PoisonError::into_inner));
        let mut last = None;
        for index in waiting {
            read(&mut last, index, false);
        }
    }

    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError> {
        let handle = self.descend(folder.as_str())?;
        let mut members = Vec::new();
        for entry in handle.as_ref().unwrap_or(&self.root).entries()? {
            let entry = entry?;
            let kind = match kind_of(entry.file_type()?) {
                // Some file systems do not give the type with the name.
                Kind::Special => kind_of(entry.metadata()?.file_type()),
                known => known,
            };
            members.push(match entry.file_name().into_string() {
                Ok(name) => Member { name, kind, exact: true },
                Err(name) => Member { name: name.to_string_lossy().into_owned(), kind, exact: false },
            });
            limits::ENTRIES.check(members.len())?;
        }
        Ok(members)
    }

    fn disk_path(&self, path: &SafePath) -> Option<PathBuf> {
        Some(self.path.join(path.as_str()))
    }

    fn above(&self) -> Option<(String, Arc<dyn Source>)> {
        let path = std::fs::canonicalize(&self.path).ok()?;
        Some((path.file_name()?.to_string_lossy().into_owned(), Arc::new(Self::open(path.parent()?).ok()?)))
    }

    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError> {
        let (folder, name) = path.split();
        if path.is_root() {
            return Ok(Kind::Folder);
        }
        kind_in(self.descend(folder)?.as_ref().unwrap_or(&self.root), name)
    }
}

struct Opened {
    file: cap_std::fs::File,
    size: u64,
    read: u64,
    ended: bool,
    links: u64,
}

impl Read for Opened {
    /// A short read that reaches the announced size is the end, which saves a system call for each file.
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let length = self.file.read(buffer)?;
        self.read += length as u64;
        self.ended = length < buffer.len() && self.read == self.size;
        Ok(length)
    }
}

/// No name holds a NUL, and Windows would read a backslash as a folder and a colon as a stream.
fn portable(part: &str) -> Result<&str, ReadError> {
    let impossible = part.contains('\0') || (cfg!(windows) && part.contains(['\\', ':']));
    if impossible { Err(ReadError::Missing) } else { Ok(part) }
}

fn kind_in(folder: &Dir, name: &str) -> Result<Kind, ReadError> {
    Ok(kind_of(folder.symlink_metadata(portable(name)?)?.file_type()))
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        _ if file_type.is_symlink() => Kind::Symlink,
        _ if file_type.is_dir() => Kind::Folder,
        _ if file_type.is_file() => Kind::File,
        _ => Kind::Special,
    }
}
