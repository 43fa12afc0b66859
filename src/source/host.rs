//! Files that the caller names: policies, keys, subjects. Unlike a bundle's, these may be links or pipes.

use std::io::Read;
use std::path::Path;

use super::ReadError;
use crate::util::digest::{Algorithm, Digest, Hasher};
use crate::util::limits;

pub fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limits::PARSED_BYTES.max + 1).read_to_end(&mut bytes)?;
    limits::PARSED_BYTES.check(bytes.len())?;
    Ok(bytes)
}

pub fn digests(path: &Path, algorithms: impl IntoIterator<Item = Algorithm>) -> Result<Vec<Digest>, ReadError> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(ReadError::NotFile(if metadata.is_dir() { super::Kind::Folder } else { super::Kind::Special }));
    }
    let mut hasher = Hasher::new(algorithms);
    std::io::copy(&mut std::io::BufReader::with_capacity(128 * 1024, std::fs::File::open(path)?), &mut hasher)?;
    Ok(hasher.finish())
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

/// What a reaper wants to know of a folder. No link is followed, and no file is opened.
#[derive(Default)]
pub struct Usage {
    /// Of the folder itself; absent if a part of it cannot be read.
    pub modified: Option<crate::util::time::Time>,
    pub is_empty: bool,
    pub bytes: u64,
}

impl Usage {
    pub fn of(folder: &Path) -> Self {
        let measure = || {
            let since_epoch = std::fs::symlink_metadata(folder)?
                .modified()?
                .duration_since(std::time::UNIX_EPOCH)
                .unwrap_or_default();
            let modified = since_epoch
                .as_secs()
                .try_into()
                .ok()
                .and_then(|seconds| chrono::DateTime::from_timestamp(seconds, since_epoch.subsec_nanos()));
            let (mut usage, mut pending) = (Self { modified, is_empty: true, bytes: 0 }, vec![folder.to_owned()]);
            while let Some(folder) = pending.pop() {
                for entry in std::fs::read_dir(folder)? {
                    let (entry, metadata) =
                        entry.and_then(|entry| entry.metadata().map(|metadata| (entry, metadata)))?;
                    usage.is_empty = false;
                    usage.bytes = usage.bytes.saturating_add(if metadata.is_file() { metadata.len() } else { 0 });
                    pending.extend(metadata.is_dir().then(|| entry.path()));
                }
            }
            std::io::Result::Ok(usage)
        };
        measure().unwrap_or_default()
    }
}
