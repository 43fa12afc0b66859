//! Where a policy and the files that it names are read from: the disk, or a commit that a pull request cannot change.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::git::{ObjectId, Repository};
use super::{Kind, ReadError, host};
use crate::model::{Clean, shown_path};
use crate::util::limits::{self, Limit};

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct PolicyFiles {
    commit: Option<Arc<Commit>>,
    /// The names of the files that were read from disk in spite of the commit. Clones add to the same set.
    outside: Arc<Mutex<BTreeSet<String>>>,
}

/// It stands in for all that lies under the repository's top.
#[derive(Debug)]
struct Commit {
    repository: Repository,
    id: ObjectId,
    /// Without links.
    top: PathBuf,
}

enum Place {
    Disk(PathBuf),
    /// The parts of a path from the top.
    Commit(Vec<String>),
}

impl PolicyFiles {
    pub fn in_commit(folder: &Path, revision: &str) -> Result<Self, String> {
        let (repository, top) = Repository::checked_out_around(folder)?;
        let id = repository.commit_named(revision)?;
        Ok(Self { commit: Some(Arc::new(Commit { repository, id, top })), outside: Arc::default() })
    }

    /// A copy whose reads its original does not hear of.
    pub fn detached(&self) -> Self {
        Self { commit: self.commit.clone(), outside: Arc::new(Mutex::new(self.read_outside().clone())) }
    }

    pub fn commit_id(&self) -> Option<String> {
        self.commit.as_ref().map(|commit| commit.id.to_string())
    }

    pub fn read_outside(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.outside.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A typed path starts from the working folder. If it names no file of the commit that way, and does from the
    /// repository's top, then that file is meant.
    pub fn typed(&self, path: &Path) -> PathBuf {
        match &self.commit {
            Some(commit) if !commit.has_file(path) && commit.has_file(&commit.top.join(path)) => commit.top.join(path),
            _ => path.to_owned(),
        }
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let Some(commit) = &self.commit else { return host::real_path(path) };
        match commit.locate(path).ok()? {
            Place::Disk(path) => host::real_path(&path),
            Place::Commit(parts) => Some(commit.top.join(parts.join("/"))),
        }
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        self.read_within(path, limits::PARSED_BYTES)
    }

    pub fn read_within(&self, path: &Path, limit: Limit) -> Result<Vec<u8>, ReadError> {
        let Some(commit) = &self.commit else { return host::read_within(path, limit) };
        match commit.locate(path)? {
            Place::Disk(real) => {
                self.read_outside().insert(Clean::typed_name(path).reopen());
                host::read_within(&real, limit)
            }
            Place::Commit(parts) => match commit.entry(&parts)? {
                (Kind::File, id) => commit.blob(id, limit),
                (other, _) => Err(other.not_a_file()),
            },
        }
    }

    /// The files in a folder, sorted and without the hidden ones, or nothing if the path is no folder. Links are
    /// followed. One that leads nowhere is given too, so that reading it says what is wrong.
    pub fn files_in(&self, folder: &Path, limit: Limit) -> Result<Option<Vec<PathBuf>>, ReadError> {
        if self.kind(folder) != Some(Kind::Folder) {
            return Ok(None);
        }
        let mut names = match &self.commit {
            None => names_on_disk(folder, limit)?,
            Some(commit) => match commit.locate(folder)? {
                Place::Disk(real) => names_on_disk(&real, limit)?,
                Place::Commit(parts) => {
                    commit.repository.names_in(commit.entry(&parts)?.1)?.into_iter().map(OsString::from).collect()
                }
            },
        };
        limit.check(names.len())?;
        names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
        names.sort_unstable();
        let paths = names.into_iter().map(|name| folder.join(name));
        Ok(Some(paths.filter(|path| matches!(self.kind(path), None | Some(Kind::File))).collect()))
    }

    /// What a path leads to, if anything.
    fn kind(&self, path: &Path) -> Option<Kind> {
        let on_disk = |path: &Path| match std::fs::metadata(path).ok()? {
            metadata if metadata.is_dir() => Some(Kind::Folder),
            metadata if metadata.is_file() => Some(Kind::File),
            _ => Some(Kind::Special),
        };
        let Some(commit) = &self.commit else { return on_disk(path) };
        match commit.locate(path).ok()? {
            Place::Disk(real) => on_disk(&real),
            Place::Commit(parts) => commit.entry(&parts).ok().map(|(kind, _)| kind),
        }
    }
}

fn names_on_disk(folder: &Path, limit: Limit) -> Result<Vec<OsString>, ReadError> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        names.push(entry?.file_name());
        limit.check(names.len())?;
    }
    Ok(names)
}

impl Commit {
    fn has_file(&self, path: &Path) -> bool {
        matches!(self.locate(path), Ok(Place::Commit(parts)) if matches!(self.entry(&parts), Ok((Kind::File, _))))
    }

    fn entry(&self, parts: &[String]) -> Result<(Kind, ObjectId), ReadError> {
        self.repository.entry(self.id, parts).map_err(|error| match error {
            ReadError::Missing => ReadError::Unreadable(format!(
                "the commit {:.7} of --policy-ref has no {}; merge it there first",
                self.id.to_string(),
                shown_path(&parts.join("/"))
            )),
            other => other,
        })
    }

    fn blob(&self, id: ObjectId, limit: Limit) -> Result<Vec<u8>, ReadError> {
        self.repository.blobs(limit.max)(id)?.ok_or(ReadError::Limit(limit))
    }

    /// Follows a path part by part, as the system would if the commit were checked out. Below the top the disk is never
    /// asked, so nothing that a pull request puts there can lead the path elsewhere.
    fn locate(&self, path: &Path) -> Result<Place, ReadError> {
        // Only the start is made absolute, since Windows would resolve each `..` by the letter.
        let mut pending =
            parts_of(&if path.is_absolute() { path.to_owned() } else { std::fs::canonicalize(".")?.join(path) });
        let (mut place, mut links) = (Place::Disk(PathBuf::new()), 0);
        while let Some(part) = pending.pop() {
            let link;
            (place, link) = self.step(place, Path::new(&part))?;
            if let Some(link) = link {
                links += 1;
                if links > MOST_LINKS {
                    return Err(ReadError::Unreadable("its links lead in a circle".into()));
                }
                pending.extend(parts_of(&link));
            }
        }
        Ok(place)
    }

    /// At a link, it stays where it is and gives the link's text.
    fn step(&self, place: Place, part: &Path) -> Result<(Place, Option<PathBuf>), ReadError> {
        match (place, part.components().next()) {
            (place, None | Some(Component::CurDir)) => Ok((place, None)),
            (Place::Commit(mut parts), Some(Component::ParentDir)) => Ok(match (parts.pop(), self.top.parent()) {
                (None, Some(above)) => (Place::Disk(above.to_owned()), None),
                _ => (Place::Commit(parts), None),
            }),
            (Place::Commit(mut parts), Some(Component::Normal(name))) => {
                parts.push(name.to_string_lossy().into_owned());
                let (Kind::Symlink, id) = self.entry(&parts)? else { return Ok((Place::Commit(parts), None)) };
                parts.pop();
                let link = String::from_utf8_lossy(&self.blob(id, limits::PATH_BYTES)?).into_owned();
                Ok((Place::Commit(parts), Some(link.into())))
            }
            (Place::Commit(_), _) => self.step_on_disk(self.top.clone(), part),
            (Place::Disk(folder), _) => self.step_on_disk(folder, part),
        }
    }

    fn step_on_disk(&self, folder: PathBuf, part: &Path) -> Result<(Place, Option<PathBuf>), ReadError> {
        let next = folder.join(part);
        if let Ok(link) = std::fs::read_link(&next) {
            // The link to a pipe, as of `<(command)`, holds no path.
            let is_pipe = link.to_string_lossy().starts_with("pipe:[") && folder.starts_with("/proc");
            return Ok(if is_pipe { (Place::Disk(next), None) } else { (Place::Disk(folder), Some(link)) });
        }
        // A drive's letter alone would stand for the working folder.
        if !next.has_root() || matches!(part.components().next(), Some(Component::Prefix(_))) {
            return Ok((Place::Disk(next), None));
        }
        let real = std::fs::canonicalize(next)?;
        Ok((if real == self.top { Place::Commit(Vec::new()) } else { Place::Disk(real) }, None))
    }
}

/// The last comes first.
fn parts_of(path: &Path) -> Vec<OsString> {
    path.components().rev().map(|part| part.as_os_str().to_owned()).collect()
}
