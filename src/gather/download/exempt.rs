//! The files of a folder that need no cover, since they are the evidence itself. A name alone never exempts a file, or
//! anything could be passed off under it.

use super::file::Download;
use super::folder::Folder;
use super::name::Name;
use crate::formats::bundle::manifest::MANIFEST_NAME;
use crate::formats::checksums;
use crate::gather::Gatherer;
use crate::gather::signatures::Found;
use crate::source::SafePath;
use crate::trust::{SignatureFile, inline, key_file, names};
use crate::util::digest::{Digest, Hasher};
use crate::util::limits;

/// What the file is, if both its name and its whole content are those of a list, a signature or a key.
pub fn role_of(path: &SafePath, folder: &Folder<'_>, gatherer: &Gatherer<'_>) -> Option<&'static str> {
    let name = path.as_str();
    if name == MANIFEST_NAME && folder.has_manifest {
        return Some("list");
    }
    // An index needs a chain of its own, unless there is nobody for that to end at.
    if gatherer.allow_unsigned && folder.shelf.has(name) {
        return Some("list");
    }
    let (has_list_name, has_signature_name) = (checksums::names::is_only_a_list(name), names::is_signature_name(name));
    if !(has_list_name || has_signature_name || names::is_key_name(name)) {
        return None;
    }
    // A file that cannot be read is not exempt, and is reported when it is hashed.
    let bytes = gatherer.reader.one(&folder.root, path, Hasher::default, |mut content| {
        limits::SIGNED_BYTES.check(content.size())?;
        content.whole(|_| {})
    });
    // To a list or a key file, the first line of a script is only a comment.
    let bytes = bytes.ok().filter(|bytes| !bytes.starts_with(b"#!"))?;
    let signature = SignatureFile::parse(&bytes, &gatherer.trust);
    let is_wrapping_whole = inline::split(&bytes).is_none() || signature.has_message();
    if has_list_name && is_wrapping_whole && checksums::is_nothing_but_checksums(&bytes) {
        return Some("list");
    }
    if has_signature_name && signature.check_shape().is_ok() {
        return Some("signature");
    }
    let keys = key_file::parse(&bytes).ok().filter(|_| names::is_key_name(name))?;
    (names::is_keys_file(name) || (keys.skipped.is_empty() && !keys.has_prose)).then_some("key")
}

/// Whether an attestation gives the file another digest. It then needs a cover like any other file, so it does not
/// matter here who signed that attestation, or what the others say.
pub fn is_disputed(
    download: &Download<'_>,
    digests: &[Digest],
    signatures: &[&Found<'_>],
    folders: &[&Folder<'_>],
) -> bool {
    let Some((own, name)) = download.place() else { return false };
    let below = folders.iter().filter_map(|folder| own.path_from(folder));
    let own_paths: Vec<_> = below.map(|below| Name::of(&format!("{below}/{name}"))).collect();
    // A subject's path often begins with a folder of the build. If a file here has that path, it means that file.
    let means_it = |subject: &str| {
        if subject.rsplit(['/', '\\']).next() != Some(name) {
            return false;
        }
        own_paths.contains(&Name::of(subject))
            || !folders.iter().any(|folder| folder.has_file(&subject.replace('\\', "/")))
    };
    signatures.iter().any(|found| found.file.gives_another_digest(means_it, digests))
}
