//! A BagIt bag. `fetch.txt` is read, and nothing is ever fetched.

use std::collections::{BTreeMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::{Candidate, Format, files};
use crate::base::digest::Algorithm;
use crate::base::limits;
use crate::base::text::{count, line_count};
use crate::format::bagit::{self, DECLARATION, Declaration, Malformed, ManifestLine};
use crate::options::Options;
use crate::report::{Code, Finding, Outcome, Pinned, Place, Severity, quote};
use crate::rules::paths;
use crate::source::{Found, Kind, Root, SafePath};
use crate::verify::inventory::{Listed, Origin, normalization_warning};

pub const FORMAT: Format = Format {
    name: "bagit",
    looks_for: "a BagIt bag (bagit.txt)",
    suggested_by: |name| name == DECLARATION || bagit::manifest_kind(name).is_some(),
    claims,
    verify,
    ..Format::DEFAULTS
};

fn claims<'a>(file: &Candidate<'a>) -> Option<&'a str> {
    let is_manifest =
        bagit::manifest_kind(file.name).is_some_and(|(_, algorithm)| Algorithm::named(algorithm).is_some());
    (file.name == DECLARATION || (is_manifest && (file.has_sibling(DECLARATION) || file.has_sibling("data"))))
        .then_some(DECLARATION)
}

fn is_payload(path: &str) -> bool {
    path.starts_with("data/")
}

/// Files by their paths, with the manifests that list them.
type Listing<'a> = BTreeMap<SafePath, (Listed<'a>, Vec<&'a str>)>;

struct Bag<'a> {
    root: &'a Root,
    declaration: Declaration,
    on_disk: HashSet<&'a str>,
    outcome: Outcome,
}

fn verify(root: &Root, _: &SafePath, options: &Options) -> Outcome {
    let found = match root.walk() {
        Ok(found) => found,
        Err(fault) => return Outcome::of(vec![paths::MANIFEST.refuse(".", &fault)]),
    };
    let on_disk = found.iter().filter(|item| item.kind != Kind::Folder).map(|item| item.path.as_str()).collect();
    let mut bag = Bag { root, declaration: Declaration::assumed(), on_disk, outcome: Outcome::default() };
    bag.declare();
    let manifests: Vec<_> = found
        .iter()
        .filter(|item| !item.path.contains('/'))
        .filter_map(|item| Some((item.path.as_str(), bagit::manifest_kind(&item.path)?)))
        .collect();
    let (payload, tags) = (bag.listing(&manifests, false), bag.listing(&manifests, true));
    bag.completeness(&manifests, &payload, &tags);
    bag.fetch_list(&payload);
    let oxum = bag.oxum();

    let mut payload: Vec<_> = payload.into_values().map(|(listed, _)| listed).collect();
    let seen = files::read(root, &mut payload, options);
    files::add_rows(&mut bag.outcome, &payload, seen, options);
    let algorithms = files::algorithms(&mut bag.outcome, &payload);
    bag.outcome
        .checked
        .push(format!("{algorithms} of {}, and that the payload has no other", count(payload.len(), "payload file")));
    let listed: HashSet<_> = payload.iter().map(|file| &file.path).collect();
    let is_tag_file = |path: &SafePath| !is_payload(path.as_str()) && path.as_str() != "data";
    bag.outcome.findings.extend(paths::unlisted(
        &found,
        |path| listed.contains(path) || is_tag_file(path),
        Severity::Error,
    ));
    oxum.into_iter().for_each(|claim| bag.check_oxum(claim, &found));
    bag.tag_files(tags, &found, options);
    bag.outcome.seal(options)
}

impl<'a> Bag<'a> {
    fn fault(&mut self, code: Code, file: &str, (line, why): Malformed) {
        self.outcome
            .findings
            .push(Finding::new(code, format!("line {line} cannot be read: {why}")).at(Place::line(file, line)));
    }

    fn declare(&mut self) {
        if !self.on_disk.contains(DECLARATION) {
            return self
                .outcome
                .findings
                .push(Finding::new(Code::BagDeclarationInvalid, "the bag has no `bagit.txt`").in_file(DECLARATION));
        }
        match self.outcome.read_named(self.root, DECLARATION, &paths::MANIFEST).map(|bytes| Declaration::parse(&bytes))
        {
            Some(Ok(declaration)) => {
                self.outcome.claims.format_version = Some(declaration.version.clone());
                self.declaration = declaration;
            }
            Some(Err(malformed)) => self.fault(Code::BagDeclarationInvalid, DECLARATION, malformed),
            None => {}
        }
    }

    /// The text of a tag file, if it is there.
    fn text(&mut self, name: &str) -> Option<String> {
        let bytes = self.outcome.read_named(self.root, self.on_disk.get(name)?, &paths::ENTRY)?;
        let fault = |code, why: String| Box::new(Finding::new(code, format!("{} {why}", quote(name))).in_file(name));
        let text = self
            .declaration
            .decode(&bytes)
            .ok_or_else(|| fault(Code::BagTagFileInvalid, "is not in the encoding that bagit.txt declares".into()));
        let text = text.and_then(|text| {
            limits::ENTRIES
                .check(line_count(text.as_bytes()))
                .map(|()| text.into_owned())
                .map_err(|limit| fault(Code::LimitExceeded, limit.to_string()))
        });
        self.outcome.accept(text)
    }

    fn listing(&mut self, manifests: &[(&'a str, (bool, &str))], of_tags: bool) -> Listing<'a> {
        let (mut listing, mut used) = (Listing::new(), HashSet::new());
        for (name, (_, algorithm)) in manifests.iter().filter(|(_, (tags, _))| *tags == of_tags) {
            let Some(algorithm) = Algorithm::named(algorithm).filter(|algorithm| used.insert(*algorithm)) else {
                let message = format!("the checksums of {} cannot be verified", quote(name));
                self.outcome.findings.push(Finding::new(Code::BagAlgorithmUnsupported, message).in_file(*name));
                continue;
            };
            let text = self.text(name).unwrap_or_default();
            let lines: Vec<_> = self.declaration.manifest(&text, algorithm).collect();
            let starred =
                lines.iter().flatten().find(|(_, line)| line.starred).map(|(number, _)| Place::line(*name, *number));
            self.outcome
                .findings
                .extend(starred.map(|place| Finding::new(Code::BagNonstandard, "a path begins with `*`").at(place)));
            for line in lines {
                match line {
                    Ok((number, line)) => self.list(&mut listing, name, number, line, of_tags),
                    Err(malformed) => self.fault(Code::ChecksumLineInvalid, name, malformed),
                }
            }
        }
        self.merge_normal_forms(&mut listing);
        listing
    }

    fn admit(&mut self, written: &str, place: impl Fn() -> Place, of_tags: bool) -> Option<SafePath> {
        // bagit-python encodes line breaks also in bags of version 0.97.
        let decoded = (!self.declaration.is_rfc() && written.contains("%0") && !self.on_disk.contains(written))
            .then(|| bagit::decode_line_breaks(written));
        let path = paths::ENTRY.admit(decoded.as_deref().unwrap_or(written)).and_then(|path| {
            match is_payload(path.as_str()) == of_tags {
                true => Err(Finding::new(
                    Code::BagManifestIncomplete,
                    format!(
                        "{} is {} data/, and may not be listed here",
                        quote(written),
                        if of_tags { "in" } else { "not in" }
                    ),
                )
                .into()),
                false => Ok(path),
            }
        });
        self.outcome.accept(path.map_err(|finding| finding.at(place()).into()))
    }

    fn list(&mut self, listing: &mut Listing<'a>, manifest: &'a str, number: usize, line: ManifestLine, of_tags: bool) {
        let place = || Place::line(manifest, number);
        let Some(path) = self.admit(&line.path, place, of_tags) else { return };
        let origin = Origin::Line(manifest, number);
        let (listed, manifests) = listing.entry(path.clone()).or_insert_with(|| {
            (Listed { path, digests: Vec::with_capacity(1), size: None, origin }, Vec::with_capacity(1))
        });
        if manifests.contains(&manifest) {
            let tolerated = !self.declaration.is_rfc() && listed.digests.contains(&line.digest);
            let finding =
                Finding::new(Code::DuplicateEntryPath, format!("{} is listed twice", quote(&line.path))).at(place());
            return self.outcome.findings.push(finding.severity(if tolerated {
                Severity::Warning
            } else {
                Severity::Error
            }));
        }
        manifests.push(manifest);
        listed.digests.push(line.digest);
    }

    /// RFC 8493 6.1.1.3: one file that is listed in two normal forms, with the same checksums, is one file.
    fn merge_normal_forms(&mut self, listing: &mut Listing<'a>) {
        let accented = || listing.values().map(|(listed, _)| listed).filter(|listed| !listed.path.as_str().is_ascii());
        let key = |listed: &Listed<'_>| (listed.path.as_str().nfc().collect::<String>(), listed.digests.clone());
        let present: HashSet<_> =
            accented().filter(|listed| self.on_disk.contains(listed.path.as_str())).map(key).collect();
        let twins =
            accented().filter(|listed| !self.on_disk.contains(listed.path.as_str()) && present.contains(&key(listed)));
        for twin in twins.map(|listed| listed.path.clone()).collect::<Vec<_>>() {
            self.outcome.findings.push(normalization_warning(&twin));
            listing.remove(&twin);
        }
    }

    /// From 1.0, every payload manifest lists every payload file, and every tag manifest every payload manifest.
    fn completeness(&mut self, manifests: &[(&str, (bool, &str))], payload: &Listing<'_>, tags: &Listing<'_>) {
        let names = |of_tags: bool| {
            manifests
                .iter()
                .filter(move |(_, (tags, algorithm))| *tags == of_tags && Algorithm::named(algorithm).is_some())
                .map(|(name, _)| *name)
                .take(Algorithm::ALL.len())
        };
        let findings = &mut self.outcome.findings;
        if names(false).next().is_none() {
            findings.push(Finding::new(
                Code::BagManifestIncomplete,
                "the bag has no payload manifest, such as manifest-sha256.txt",
            ));
        } else if payload.is_empty() {
            findings.push(Finding::new(Code::ChecksumListEmpty, "nothing was verified: the manifests name no file"));
        }
        let of_payload = payload.iter().flat_map(|(path, (_, listing))| {
            names(false).filter(|name| !listing.contains(name)).map(|name| (name, path.as_str()))
        });
        let lists = |manifest: &str, file: &str| {
            SafePath::new(file)
                .ok()
                .and_then(|path| tags.get(&path))
                .is_some_and(|(_, listing)| listing.contains(&manifest))
        };
        let of_tags = names(true).flat_map(|manifest| {
            names(false).filter(move |file| !lists(manifest, file)).map(move |file| (manifest, file))
        });
        for (manifest, file) in of_payload.chain(of_tags).filter(|_| self.declaration.is_rfc()) {
            findings.push(
                Finding::new(Code::BagManifestIncomplete, format!("{} does not list {}", quote(manifest), quote(file)))
                    .in_file(manifest),
            );
        }
    }

    fn fetch_list(&mut self, payload: &Listing<'_>) {
        const NAME: &str = "fetch.txt";
        let Some(text) = self.text(NAME) else { return };
        self.outcome.not_checked.push("the URLs of fetch.txt: nothing is fetched, so each file must be here".into());
        for line in self.declaration.fetched(&text).collect::<Vec<_>>() {
            match line.map(|(number, written)| (number, self.admit(&written, || Place::line(NAME, number), false))) {
                Ok((number, Some(path))) if !payload.contains_key(&path) => {
                    let message = format!("{} is to be fetched, but no manifest lists it", quote(path.as_str()));
                    self.outcome
                        .findings
                        .push(Finding::new(Code::BagManifestIncomplete, message).at(Place::line(NAME, number)));
                }
                Ok(_) => {}
                Err(malformed) => self.fault(Code::BagTagFileInvalid, NAME, malformed),
            }
        }
    }

    /// The line of `Payload-Oxum`, and the bytes and files that it claims.
    fn oxum(&mut self) -> Option<(usize, (u64, usize))> {
        let (text, mut claim) = (self.text(INFO)?, None);
        for line in self.declaration.info(&text).collect::<Vec<_>>() {
            let read = line.and_then(|(number, label, value)| match label.eq_ignore_ascii_case("Payload-Oxum") {
                true if claim.is_some() => Err((number, "Payload-Oxum is given twice")),
                true => bagit::oxum(value)
                    .map(|oxum| claim = Some((number, oxum)))
                    .ok_or((number, "expected `Payload-Oxum: BYTES.FILES`")),
                false => Ok(()),
            });
            read.unwrap_or_else(|malformed| self.fault(Code::BagTagFileInvalid, INFO, malformed));
        }
        claim
    }

    fn check_oxum(&mut self, (line, (bytes, files)): (usize, (u64, usize)), found: &[Found]) {
        // An archive hides `._` files from a walk, but serves those that are listed.
        let walked = found.iter().filter(|item| item.kind != Kind::Folder && is_payload(&item.path)).count();
        let present = walked.max(self.outcome.entries.iter().filter(|entry| entry.bytes.is_some()).count());
        let read: u64 = self.outcome.entries.iter().filter_map(|entry| entry.bytes).sum();
        if (bytes, files) != (read, present) {
            let message = format!(
                "expected {bytes} bytes in {}, found {read} listed bytes and {}",
                count(files, "file"),
                count(present, "file")
            );
            self.outcome.findings.push(Finding::new(Code::BagOxumMismatch, message).at(Place::line(INFO, line)));
        }
    }

    /// Hashes every file outside the payload. One that was parsed must still have the bytes that were parsed.
    fn tag_files(&mut self, mut tags: Listing<'a>, found: &'a [Found], options: &Options) {
        let pinned = tags.len();
        for path in found
            .iter()
            .filter(|item| item.kind != Kind::Folder && !is_payload(&item.path))
            .filter_map(|item| item.safe.as_ref())
        {
            let unlisted = || {
                (
                    Listed {
                        path: path.clone(),
                        digests: Vec::new(),
                        size: None,
                        origin: Origin::Line(DECLARATION, 1),
                    },
                    Vec::new(),
                )
            };
            let parsed = self.outcome.control_files.iter().find(|file| file.path == path.as_str());
            if path.as_str().is_ascii()
                || !tags.keys().take(1000).any(|listed| listed.as_str().nfc().eq(path.as_str().nfc()))
            {
                tags.entry(path.clone())
                    .or_insert_with(unlisted)
                    .0
                    .digests
                    .extend(parsed.map(|file| file.sha256.clone()));
            }
        }
        let mut listed: Vec<_> = tags.into_values().map(|(listed, _)| listed).collect();
        let seen = files::read(
            self.root,
            &mut listed,
            &Options { needs_sha256: true, scan_secrets: false, ..options.clone() },
        );
        let parsed = self.outcome.control_files.len();
        for (listed, seen) in listed.iter().zip(seen) {
            self.outcome.findings.extend(seen.findings);
            let is_new = self.outcome.control_files.iter().take(parsed).all(|file| file.path != listed.path.as_str());
            let pin = seen.file.filter(|_| is_new).and_then(|file| {
                Some(Pinned { path: listed.path.to_string(), sha256: file.sha256?, bytes: file.size })
            });
            self.outcome.control_files.extend(pin);
        }
        self.outcome.checked.extend((pinned > 0).then(|| count(pinned, "tag file")));
        self.outcome.not_checked.push("tag files that no tag manifest lists".into());
    }
}

const INFO: &str = "bag-info.txt";
