//! Recognises an image by its files, and reads it.

use std::collections::{HashMap, HashSet};

use super::blobs::{self, Blobs};
use super::contents::{Contents, MOST_FINDINGS};
use super::docker::{self, MANIFEST};
use super::layout;
use super::parse::{self, Checked, Manifest};
use crate::model::{Code, Finding};
use crate::read::{Reader, paths};
use crate::source::{Kind, Root, SafePath, Target};
use crate::util::digest::Hasher;
use crate::util::limits;

const INDEX: &str = "index.json";
const MARKER: &str = "oci-layout";
const REPOSITORIES: &str = "repositories";

/// What stays in memory, beside the manifests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    Signatures,
}

/// The file from which tools start, if the folder is a layout or a Docker archive.
pub fn entry_point(root: &Root, reader: &Reader) -> Option<&'static str> {
    if root.has(MARKER) || (root.has(INDEX) && root.has("blobs/sha256")) {
        return Some(INDEX);
    }
    let has = |head: &[u8], key: &str| memchr::memmem::find(head, key.as_bytes()).is_some();
    let is_dockers = |head: &[u8]| head.starts_with(b"[") && has(head, "\"Config\"") && has(head, "\"Layers\"");
    (root.has(MANIFEST) && starts(MANIFEST, root, reader, is_dockers) == Some(true)).then_some(MANIFEST)
}

/// Nothing if the file cannot be read.
fn starts(name: &'static str, root: &Root, reader: &Reader, is_so: impl Fn(&[u8]) -> bool + Sync) -> Option<bool> {
    let result = reader.one(root, &SafePath::fixed(name), Hasher::default, |mut content| {
        Ok(is_so(content.next_chunk().unwrap_or_default().trim_ascii_start()))
    });
    result.ok()
}

/// `start` is the target's entry point.
pub fn read(target: &Target, start: &str, keep: Keep, reader: &Reader) -> Contents {
    let mut contents = Contents::default();
    let result = read_into(&mut contents, &target.root, start, keep, reader);
    contents.findings.extend(result.err().map(|finding| *finding));
    if contents.whole_images().next().is_none() && contents.findings.is_empty() {
        contents.findings.push(Finding::new(Code::NothingListed, "expected an image, found none").in_file(start));
    }
    contents.other_files.retain(|path| !contents.parts.contains(path));
    let is_passed_over = |finding: &&Finding| {
        let is_legacy = finding.place.path.as_deref().is_some_and(docker::is_legacy_file);
        start == MANIFEST && finding.code == Code::EntrySymlinkEscape && is_legacy
    };
    contents.findings.extend(target.findings.iter().filter(|finding| !is_passed_over(finding)).cloned());
    let mut seen = HashMap::<_, HashSet<_>>::new();
    contents.findings.retain(|finding| {
        let paths = seen.entry((finding.code, finding.severity)).or_default();
        paths.len() < MOST_FINDINGS && paths.insert(finding.place.path.clone())
    });
    contents
}

fn read_into(contents: &mut Contents, root: &Root, start: &str, keep: Keep, reader: &Reader) -> Checked<()> {
    let found = root.walk().map_err(|error| paths::ENTRY.refuse(".", &error))?;
    let mut blobs = Vec::new();
    for item in &found {
        let blob = item.safe.as_ref().zip(blobs::named_by(&item.path)).filter(|_| start == INDEX);
        if blob.is_some() || (start == MANIFEST && docker::is_legacy_file(&item.path)) {
            contents.parts.insert(item.path.clone());
        } else if let Some(error) = item.error.as_ref().filter(|_| item.path.split('/').next() == Some("blobs")) {
            return Err(paths::ENTRY.refuse(&item.path, error).into());
        } else if item.kind != Kind::Folder || item.safe.is_none() || item.error.is_some() {
            contents.other_files.push(item.path.clone());
        }
        blobs.extend(blob);
    }
    let mut whole = |name: &'static str| {
        contents.parts.insert(name.to_owned());
        let bytes = reader.one(root, &SafePath::fixed(name), Hasher::default, |mut content| {
            limits::IMAGE_MANIFEST_BYTES.check(content.size())?;
            content.whole(|_| {})
        });
        bytes.map_err(|error| Box::new(paths::ENTRY.refuse(name, &error)))
    };
    let own = (start == INDEX).then(|| (whole(MARKER), whole(INDEX)));
    // Docker cannot load a `manifest.json` that is an object, so that is only a file which lies there.
    let mut saved = None;
    if root.has(MANIFEST) && starts(MANIFEST, root, reader, |head| head.starts_with(b"{")) != Some(true) {
        saved = Some(parse::saved(MANIFEST, &whole(MANIFEST)?)?);
        if root.has(REPOSITORIES) {
            parse::document(REPOSITORIES, &whole(REPOSITORIES)?)?;
        }
    }
    let Some((marker, index)) = own else { return docker::follow(&saved.unwrap_or_default(), root, reader, contents) };

    parse::layout_version(MARKER, &marker?)?;
    let Manifest::Index(top) = parse::manifest(INDEX, &index?)? else {
        return Err(Finding::new(Code::ContainerInvalid, "expected an index, found a manifest").in_file(INDEX).into());
    };
    let largest = if keep == Keep::Signatures { limits::SIGNED_BYTES } else { limits::IMAGE_MANIFEST_BYTES };
    contents.blobs = Blobs::read(&blobs, root, reader, largest)?;
    layout::follow(&top, contents)?;
    saved.map_or(Ok(()), |saved| docker::compare(&saved, contents))
}
