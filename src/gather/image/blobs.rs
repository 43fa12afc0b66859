//! Hashes every blob of a layout once, on all cores, and keeps the bytes of the small ones that are JSON.

use std::collections::BTreeMap;

use super::parse::{self, Checked, Descriptor};
use crate::model::{Code, Finding, quote};
use crate::read::{Content, Reader, paths};
use crate::source::{ReadError, Root, SafePath, archive};
use crate::util::digest::{Digest, Hasher};
use crate::util::limits::{self, Limit};
use crate::util::memory::Total;

pub struct Blob {
    pub size: u64,
    /// The digest that it has, whatever its name says.
    found: Digest,
    pub starts_like_json: bool,
    pub starts_like_archive: bool,
    /// Only of JSON that is not too large.
    bytes: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Blobs(BTreeMap<Digest, Result<Blob, ReadError>>);

/// The digest that a path in a layout stands for.
pub fn named_by(path: &str) -> Option<Digest> {
    let (algorithm, hex) = path.strip_prefix("blobs/")?.split_once('/')?;
    parse::digest(&format!("{algorithm}:{hex}"))
}

impl Blobs {
    /// One batch takes them all, so that a compressed tar is gone through once. `largest` bounds each that is kept.
    pub fn read(files: &[(&SafePath, Digest)], root: &Root, reader: &Reader, largest: Limit) -> Checked<Self> {
        let past = |limit| Finding::past(limit, "the layout");
        limits::IMAGE_BLOBS.check(files.len()).map_err(past)?;
        let (paths, kept): (Vec<_>, _) =
            (files.iter().map(|(path, _)| *path).collect(), Total::within(limits::IMAGE_JSON_BYTES));
        let hasher = |number: usize| Hasher::new(files.get(number).map(|(_, digest)| digest.algorithm()));
        let blobs = reader.each(root, &paths, hasher, |_, content| Blob::read(content, largest, &kept, reader));
        kept.check().map_err(past)?;
        Ok(Self(files.iter().map(|(_, digest)| digest.clone()).zip(blobs).collect()))
    }

    pub fn digests(&self) -> impl Iterator<Item = &Digest> {
        self.0.keys()
    }

    pub fn has(&self, digest: &Digest) -> bool {
        self.0.contains_key(digest)
    }

    /// It may have changed.
    pub fn get(&self, digest: &Digest) -> Option<&Blob> {
        self.0.get(digest)?.as_ref().ok()
    }

    pub fn intact(&self, digest: &Digest) -> Checked<&Blob> {
        let path = || parse::blob_path(digest);
        match self.0.get(digest).unwrap_or(&Err(ReadError::Missing)) {
            Ok(blob) if blob.found == *digest => Ok(blob),
            Ok(blob) => Err(changed(&path(), digest, &blob.found).into()),
            Err(error) => Err(paths::ENTRY.refuse(&path(), error).into()),
        }
    }

    pub fn check(&self, Descriptor { digest, size, .. }: &Descriptor) -> Checked<()> {
        let Some(blob) = self.get(digest).filter(|blob| blob.size != *size && blob.found == *digest) else {
            return self.intact(digest).map(drop);
        };
        let path = parse::blob_path(digest);
        let message = format!("expected {size} bytes in {}, found {}", quote(&path), blob.size);
        Err(Finding::new(Code::SizeMismatch, message).in_file(path).into())
    }

    /// The very bytes that were hashed. So no document can name itself, or one that names it.
    pub fn json(&self, digest: &Digest, largest: Limit) -> Checked<&[u8]> {
        let (blob, path) = (self.intact(digest)?, parse::blob_path(digest));
        largest.check(blob.size).map_err(|limit| Finding::past(limit, &quote(&path)).in_file(&path))?;
        let no_json = || Finding::new(Code::ContainerInvalid, "expected a JSON object").in_file(&path).into();
        blob.bytes.as_deref().ok_or_else(no_json)
    }
}

pub fn changed(path: &str, expected: &Digest, found: &Digest) -> Finding {
    let message = format!("{} has changed: expected {}, found {found}", quote(path), parse::shown(expected));
    Finding::new(Code::HashMismatch, message).in_file(path).help("Copy the image again.")
}

impl Blob {
    fn read(mut content: Content<'_>, largest: Limit, kept: &Total, reader: &Reader) -> Result<Self, ReadError> {
        let size = content.size();
        let head = content.next_chunk().unwrap_or_default();
        let starts_like_archive = archive::starts_like_archive(head) || archive::is_tar_header(head);
        let starts_like_json = head.trim_ascii_start().starts_with(b"{") && !starts_like_archive;
        let mut bytes = None;
        if starts_like_json && largest.check(size).is_ok() {
            kept.add(size).and(reader.allowance.take(size))?;
            let bytes = bytes.insert(Vec::with_capacity(size as usize));
            bytes.extend_from_slice(head);
            while let Some(chunk) = content.next_chunk() {
                bytes.extend_from_slice(chunk);
            }
        }
        let found = content.finish()?.pop().ok_or_else(|| ReadError::Unreadable("it could not be hashed".into()))?;
        Ok(Self { size, found, starts_like_json, starts_like_archive, bytes })
    }
}
