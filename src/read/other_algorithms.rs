//! A list under a plain name does not say its algorithm, and several have digests of one length.
//!
//! Nearly all such lists are SHA-2, and to hash every file in every way would be several times slower. So only a file
//! that does not match is read once more, with the others.

use super::{ExpectedFile, FileResult, Reader};
use crate::model::Code;
use crate::source::Root;
use crate::util::digest::{Digest, Hasher};

pub fn try_other_algorithms(reader: &Reader, root: &Root, files: &mut [ExpectedFile<'_>], results: &mut [FileResult]) {
    let mut doubtful: Vec<_> = files.iter_mut().zip(results).collect();
    doubtful.retain(|(file, result)| {
        file.is_algorithm_guessed && result.findings.iter().any(|finding| finding.code == Code::HashMismatch)
    });
    let paths: Vec<_> = doubtful.iter().map(|(file, _)| &file.path).collect();
    let hasher = |index: usize| {
        let Some((file, result)) = doubtful.get(index) else { return Hasher::default() };
        let earlier = result.file.iter().flat_map(|file| &file.digests).map(Digest::algorithm);
        Hasher::new(earlier.chain(file.digests.iter().flat_map(|digest| digest.algorithm().of_same_length())))
    };
    let all_digests = reader.each(root, &paths, hasher, |_, content| content.finish());
    for ((expected, result), digests) in doubtful.into_iter().zip(all_digests) {
        let (Ok(digests), Some(first_read)) = (digests, &result.file) else { continue };
        let matching = |listed: &Digest| digests.iter().find(|digest| digest.as_bytes() == listed.as_bytes()).cloned();
        let Some(matched) = expected.digests.iter().map(matching).collect() else { continue };
        // The bytes must still be those that were scanned.
        if first_read.digests.iter().all(|digest| digests.contains(digest)) {
            expected.digests = matched;
            result.compare_again(expected, digests);
        }
    }
}
