//! Files that the caller names: policies, keys, subjects. Unlike a bundle's, these may be links or pipes.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::UNIX_EPOCH;

use super::{Kind, ReadError};
use crate::model::Clean;
use crate::util::digest::{Algorithm, Digest, Hasher};
use crate::util::limits::{self, Limit};
use crate::util::time::Time;

pub fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    read_within(path, limits::PARSED_BYTES)
}

pub fn read_within(path: &Path, limit: Limit) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit.max + 1).read_to_end(&mut bytes)?;
    limit.check(bytes.len())?;
    Ok(bytes)
}

pub fn real_path(path: &Path) -> Option<PathBuf> {
    std::fs::canonicalize(path).ok()
}

/// A small file that the caller named, such as a signature. If it cannot be read, the report says so.
#[derive(Debug)]
pub struct LoadedFile {
    /// Its last part, sanitized.
    pub name: String,
    pub bytes: Result<Vec<u8>, ReadError>,
}

impl LoadedFile {
    pub fn read(path: &Path) -> Self {
        Self::read_within(path, limits::PARSED_BYTES)
    }

    pub fn read_within(path: &Path, limit: Limit) -> Self {
        Self { name: Clean::typed_name(path).reopen(), bytes: read_within(path, limit) }
    }
}

/// A file of any size that the caller named, known by its digests.
#[derive(Debug)]
pub struct SubjectFile {
    pub sha256: Digest,
    /// Few attestations use another algorithm, so the file is kept open and hashed again only for those.
    others: Mutex<(std::fs::File, BTreeMap<Algorithm, Digest>)>,
}

impl SubjectFile {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(ReadError::NotFile(if metadata.is_dir() { Kind::Folder } else { Kind::Special }));
        }
        let mut file = std::fs::File::open(path)?;
        let (sha256, _) = hash(&mut file, Algorithm::Sha256)?;
        Ok(Self { sha256, others: Mutex::new((file, BTreeMap::new())) })
    }

    pub fn digest(&self, algorithm: Algorithm) -> Result<Digest, ReadError> {
        if algorithm == Algorithm::Sha256 {
            return Ok(self.sha256.clone());
        }
        let (file, known) = &mut *self.others.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(digest) = known.get(&algorithm) {
            return Ok(digest.clone());
        }
        let (sha256, digest) = hash(file, algorithm)?;
        if sha256 != self.sha256 {
            return Err(ReadError::Unreadable("it changed during the run".into()));
        }
        known.insert(algorithm, digest.clone());
        Ok(digest)
    }
}

/// A file's SHA-256, and its digest by `algorithm`.
fn hash(file: &mut std::fs::File, algorithm: Algorithm) -> Result<(Digest, Digest), ReadError> {
    let mut hasher = Hasher::new([Algorithm::Sha256, algorithm]);
    file.rewind()?;
    std::io::copy(&mut std::io::BufReader::with_capacity(128 * 1024, file), &mut hasher)?;
    let digests = hasher.finish();
    let both = digests.first().cloned().zip(digests.last().cloned());
    both.ok_or_else(|| ReadError::Unreadable("it could not be hashed".into()))
}

/// Tells whether a path is the file that the standard output goes to.
pub struct Stdout(Option<(u64, u64)>);

impl Stdout {
    pub fn identify() -> Self {
        #[cfg(unix)]
        let handle = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned();
        #[cfg(windows)]
        let handle = std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned();
        Self(handle.ok().and_then(|handle| identity(&handle.into())))
    }

    /// Only for a path that a walk found to be a regular file.
    pub fn is(&self, path: &Path) -> bool {
        self.0.is_some() && std::fs::File::open(path).ok().and_then(|file| identity(&file)) == self.0
    }
}

fn identity(file: &std::fs::File) -> Option<(u64, u64)> {
    use cap_fs_ext::MetadataExt;
    let metadata = cap_std::fs::Metadata::from_file(file).ok().filter(cap_std::fs::Metadata::is_file)?;
    Some((metadata.dev(), metadata.ino()))
}

/// What a clean-up job wants to know of a folder. No link is followed, and no file is opened.
pub struct Usage {
    /// Of the folder itself.
    pub modified: Time,
    pub is_empty: bool,
    pub bytes: u64,
}

impl Usage {
    pub fn of(folder: &Path) -> std::io::Result<Self> {
        // A time before 1970 counts as the oldest that there is.
        let since_epoch = std::fs::symlink_metadata(folder)?.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        let seconds = since_epoch.as_secs().try_into().ok();
        let modified = seconds.and_then(|seconds| Time::from_timestamp(seconds, since_epoch.subsec_nanos()));
        let modified = modified.ok_or(std::io::ErrorKind::InvalidData)?;
        let (mut usage, mut pending) = (Self { modified, is_empty: true, bytes: 0 }, vec![folder.to_owned()]);
        while let Some(folder) = pending.pop() {
            for entry in std::fs::read_dir(folder)? {
                let entry = entry?;
                let metadata = entry.metadata()?;
                usage.is_empty = false;
                if metadata.is_dir() {
                    pending.push(entry.path());
                } else if metadata.is_file() {
                    usage.bytes = usage.bytes.saturating_add(metadata.len());
                }
            }
        }
        Ok(usage)
    }
}
