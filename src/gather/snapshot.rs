//! What a pass has seen of a target whose files all matched. A result follows from the bytes alone, so the second pass
//! over such a target only has to hash them again.

use super::Gatherer;
use crate::model::FileDigest;
use crate::read::ExpectedFile;
use crate::source::{Root, SafePath, WalkEntry};
use crate::util::digest::{Algorithm, Digest, Digests, Hasher};

pub struct Snapshot {
    files: Vec<(SafePath, Digests)>,
    /// Absent if the format does not care what else lies in the target.
    listing: Option<Listing>,
}

/// The digest of the names and kinds of everything beneath a root.
#[derive(PartialEq, Eq)]
pub struct Listing(Digests);

impl Listing {
    pub fn of(found: &[WalkEntry]) -> Self {
        let mut hasher = Hasher::new([Algorithm::Sha256]);
        for item in found {
            hasher.update(item.path.as_bytes());
            hasher.update(&[0, item.kind as u8, u8::from(item.safe.is_some()), u8::from(item.error.is_some())]);
        }
        Self(hasher.finish())
    }
}

impl Snapshot {
    /// `files` must all have matched their digests.
    pub fn new(files: Vec<ExpectedFile<'_>>, control_files: &[FileDigest], listing: Option<Listing>) -> Option<Self> {
        let mut files: Vec<_> = files.into_iter().map(|file| (file.path, file.digests)).collect();
        for file in control_files {
            files.push((SafePath::found(&file.path).ok()?, [file.sha256.clone()].into()));
        }
        Some(Self { files, listing })
    }

    pub fn has_same_names(&self, root: &Root) -> bool {
        self.listing.as_ref().is_none_or(|listing| root.walk().is_ok_and(|found| Listing::of(&found) == *listing))
    }

    pub fn has_same_bytes(&self, root: &Root, gatherer: &Gatherer<'_>) -> bool {
        let paths: Vec<_> = self.files.iter().map(|(path, _)| path).collect();
        let digests = |index: usize| self.files.get(index).into_iter().flat_map(|(_, digests)| digests);
        let hasher = |index| Hasher::new(digests(index).map(Digest::algorithm));
        let results = gatherer.reader.each(root, &paths, hasher, |index, content| {
            let found = content.finish()?;
            Ok(digests(index).all(|digest| found.contains(digest)))
        });
        results.iter().all(|is_same| matches!(is_same, Ok(true)))
    }
}
