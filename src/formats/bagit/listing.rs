//! The files that a bag's manifests list, gathered by path.

use std::collections::{BTreeMap, HashSet};

use super::parse::ManifestLine;
use super::rules::{Bag, incomplete};
use crate::model::{Code, Finding, Place, Severity, quote};
use crate::read::paths;
use crate::source::SafePath;
use crate::util::digest::{Algorithm, Digest};
use crate::util::text::nfc;

/// Of all payload manifests, or of all tag manifests.
pub struct Listing<'a> {
    of_tags: bool,
    manifests: Vec<&'a str>,
    pub files: BTreeMap<SafePath, Mention<'a>>,
}

pub struct Mention<'a> {
    pub digests: Vec<Digest>,
    /// The manifest and the line that list it first.
    pub first: (&'a str, usize),
    manifests: Vec<&'a str>,
}

impl<'a> Listing<'a> {
    pub fn new(of_tags: bool) -> Self {
        Self { of_tags, manifests: Vec::new(), files: BTreeMap::new() }
    }

    pub fn add(&mut self, bag: &Bag<'_>, manifest: &'a str, algorithm: Algorithm, text: &str) -> Vec<Finding> {
        self.manifests.push(manifest);
        let (mut findings, mut first_starred) = (Vec::new(), None);
        for line in bag.declaration.manifest(text, algorithm) {
            match line {
                Ok((number, line)) => {
                    first_starred = first_starred.or(line.starred.then_some(number));
                    let fault = self.add_line(bag, (manifest, number), line).err();
                    findings.extend(fault.map(|finding| finding.at(Place::line(manifest, number))));
                }
                Err(malformed) => findings.push(Finding::bad_line(Code::ChecksumLineInvalid, manifest, malformed)),
            }
        }
        let starred =
            |line| Finding::new(Code::BagNonstandard, "a path begins with `*`").at(Place::line(manifest, line));
        first_starred.map(starred).into_iter().chain(findings).collect()
    }

    fn add_line(&mut self, bag: &Bag<'_>, at: (&'a str, usize), line: ManifestLine) -> Result<(), Box<Finding>> {
        let new = || Mention { digests: Vec::with_capacity(1), first: at, manifests: Vec::with_capacity(1) };
        let mention = self.files.entry(bag.admit(&line.path, self.of_tags)?).or_insert_with(new);
        if mention.manifests.contains(&at.0) {
            let tolerated = !bag.declaration.is_rfc() && mention.digests.contains(&line.digest);
            let severity = if tolerated { Severity::Warning } else { Severity::Error };
            return Err(paths::listed_twice(&line.path).severity(severity).into());
        }
        mention.manifests.push(at.0);
        mention.digests.push(line.digest);
        Ok(())
    }

    /// RFC 8493 6.1.1.3: one file that is listed in two normal forms, with the same checksums, is one file.
    pub fn merge_normal_forms(&mut self, bag: &Bag<'_>) -> Vec<Finding> {
        let accented = self.files.iter().filter(|(path, _)| !path.as_str().is_ascii());
        let (present, absent): (Vec<_>, Vec<_>) = accented.partition(|(path, _)| bag.on_disk.contains(path.as_str()));
        let key = |(path, mention): &(&SafePath, &Mention<'_>)| (nfc(path.as_str()), mention.digests.clone());
        let present: HashSet<_> = present.iter().map(key).collect();
        let twins: Vec<_> =
            absent.iter().filter(|file| present.contains(&key(file))).map(|(path, _)| (*path).clone()).collect();
        twins.iter().for_each(|twin| _ = self.files.remove(twin));
        twins.iter().map(paths::other_normal_form).collect()
    }

    fn lists(&self, manifest: &str, file: &str) -> bool {
        let mention = SafePath::new(file).ok().and_then(|path| self.files.get(&path));
        mention.is_some_and(|mention| mention.manifests.contains(&manifest))
    }
}

/// From 1.0, every payload manifest lists every payload file, and every tag manifest every payload manifest.
pub fn completeness(bag: &Bag<'_>, payload: &Listing<'_>, tags: &Listing<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if payload.manifests.is_empty() {
        findings.push(incomplete("the bag has no payload manifest, such as manifest-sha256.txt"));
    } else if payload.files.is_empty() {
        findings.push(Finding::new(Code::ChecksumListEmpty, "nothing was verified: the manifests name no file"));
    }
    if !bag.declaration.is_rfc() {
        return findings;
    }
    let lacks = |manifest: &str, file: &str| {
        incomplete(format!("{} does not list {}", quote(manifest), quote(file))).in_file(manifest)
    };
    for (path, mention) in &payload.files {
        let lacking = payload.manifests.iter().filter(|manifest| !mention.manifests.contains(manifest));
        findings.extend(lacking.map(|manifest| lacks(manifest, path.as_str())));
    }
    for manifest in &tags.manifests {
        let unlisted = payload.manifests.iter().filter(|file| !tags.lists(manifest, file));
        findings.extend(unlisted.map(|file| lacks(manifest, file)));
    }
    findings
}
