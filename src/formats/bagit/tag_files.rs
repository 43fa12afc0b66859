//! Reads and hashes the files of a bag that lie outside its payload.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::parse::{self, DECLARATION, Declaration, is_payload};
use super::rules::{Bag, Listing};
use crate::formats::files;
use crate::model::{Code, FileDigest, Finding, Outcome, quote};
use crate::pipeline::request::Request;
use crate::read::control::Control;
use crate::read::files::{ExpectedFile, Origin};
use crate::read::paths;
use crate::source::{Kind, Root, WalkEntry};
use crate::util::digest::Algorithm;
use crate::util::limits;
use crate::util::text::{self, count, line_count};

pub struct TagFiles<'a> {
    root: &'a Root,
    found: &'a [WalkEntry],
    pub bag: Bag<'a>,
}

impl<'a> TagFiles<'a> {
    pub fn open(outcome: &mut Outcome, root: &'a Root, found: &'a [WalkEntry]) -> Self {
        let on_disk: HashSet<_> =
            found.iter().filter(|item| item.kind != Kind::Folder).map(|item| item.path.as_str()).collect();
        let declaration = declaration(outcome, root, &on_disk).unwrap_or_else(Declaration::assumed);
        Self { root, found, bag: Bag { declaration, on_disk } }
    }

    /// Nothing if the file is not there, or cannot be read.
    pub fn text(&self, outcome: &mut Outcome, name: &str) -> Option<String> {
        let bytes = outcome.read_named(self.root, self.bag.on_disk.get(name)?, &paths::ENTRY)?;
        let fault = match self.bag.declaration.decode(&bytes) {
            Some(text) => match limits::ENTRIES.check(line_count(text.as_bytes())) {
                Ok(()) => return Some(text.into_owned()),
                Err(limit) => Finding::past(limit, &quote(name)),
            },
            None => Finding::new(
                Code::BagTagFileInvalid,
                format!("{} is not in the encoding that bagit.txt declares", quote(name)),
            ),
        };
        outcome.findings.push(fault.in_file(name));
        None
    }

    /// What the tag manifests list, or else the payload manifests.
    pub fn listing(&self, outcome: &mut Outcome, of_tags: bool) -> Listing<'a> {
        let (mut listing, mut used) = (Listing::new(of_tags), HashSet::new());
        for name in self.found.iter().map(|item| item.path.as_str()).filter(|path| !path.contains('/')) {
            let Some((_, algorithm)) = parse::manifest_kind(name).filter(|(tags, _)| *tags == of_tags) else {
                continue;
            };
            let Some(algorithm) = Algorithm::named(algorithm).filter(|algorithm| used.insert(*algorithm)) else {
                let message = format!("the checksums of {} cannot be verified", quote(name));
                outcome.findings.push(Finding::new(Code::BagAlgorithmUnsupported, message).in_file(name));
                continue;
            };
            let text = self.text(outcome, name).unwrap_or_default();
            outcome.findings.extend(listing.add(&self.bag, name, algorithm, &text));
        }
        outcome.findings.extend(listing.merge_normal_forms(&self.bag));
        listing
    }

    /// The listed files, and all others that lie there.
    fn with_unlisted(&self, listed: Vec<ExpectedFile<'a>>) -> Vec<ExpectedFile<'a>> {
        // The inventory will give a name that is absent the file that has it in another normal form.
        let absent = listed.iter().map(|file| file.path.as_str()).filter(|path| !self.bag.on_disk.contains(path));
        let taken: HashSet<_> = absent.map(text::nfc).collect();
        let mut all: BTreeMap<_, _> = listed.into_iter().map(|file| (file.path.clone(), file)).collect();
        let present = self.found.iter().filter(|item| item.kind != Kind::Folder && !is_payload(&item.path));
        for path in
            present.filter_map(|item| item.safe.clone()).filter(|path| !taken.contains(&text::nfc(path.as_str())))
        {
            let origin = Origin::Line(DECLARATION, 1);
            all.entry(path.clone()).or_insert(ExpectedFile { path, digests: Vec::new(), size: None, origin });
        }
        all.into_values().collect()
    }

    /// Hashes and pins them all. One that was parsed must still have the bytes that were parsed.
    pub fn hash(&self, outcome: &mut Outcome, listed: Vec<ExpectedFile<'a>>, request: &Request) {
        let (pinned, mut all) = (listed.len(), self.with_unlisted(listed));
        let parsed: HashMap<_, _> =
            outcome.control_files.iter().map(|pin| (pin.path.clone(), pin.sha256.clone())).collect();
        all.iter_mut().for_each(|file| file.digests.extend(parsed.get(file.path.as_str()).cloned()));
        let seen =
            files::read(self.root, &mut all, &Request { needs_sha256: true, scan_secrets: false, ..request.clone() });
        for (listed, seen) in all.iter().zip(seen) {
            outcome.findings.extend(seen.findings);
            let new = seen.file.filter(|_| !parsed.contains_key(listed.path.as_str()));
            let pin = new.and_then(|file| {
                Some(FileDigest { path: listed.path.to_string(), sha256: file.sha256?, bytes: file.size })
            });
            outcome.control_files.extend(pin);
        }
        outcome.checked.extend((pinned > 0).then(|| count(pinned, "tag file")));
        outcome.not_checked.push("tag files that no tag manifest lists".into());
    }
}

fn declaration(outcome: &mut Outcome, root: &Root, on_disk: &HashSet<&str>) -> Option<Declaration> {
    if !on_disk.contains(DECLARATION) {
        outcome
            .findings
            .push(Finding::new(Code::BagDeclarationInvalid, "the bag has no `bagit.txt`").in_file(DECLARATION));
        return None;
    }
    let bytes = outcome.read_named(root, DECLARATION, &paths::MANIFEST)?;
    let bad_line = |malformed| Finding::bad_line(Code::BagDeclarationInvalid, DECLARATION, malformed).into();
    let declaration = outcome.accept(Declaration::parse(&bytes).map_err(bad_line))?;
    outcome.claims.format_version = Some(declaration.version.clone());
    Some(declaration)
}
