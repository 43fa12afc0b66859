//! A BagIt bag. `fetch.txt` is read, and nothing is ever fetched.

mod listing;
mod parse;
mod rules;
mod tag_files;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use self::listing::{Listing, Totals, check_completeness, signable};
use self::parse::{DECLARATION, FETCH, INFO, ManifestKind, is_payload, manifest_kind};
use self::rules::Oxum;
use super::{Candidate, CrossCheck, Format, Inventory, Labels, Loaded, Options, ReadFiles, Signed, UnlistedFiles};
use crate::model::{Finding, Ledger, ReleaseInfo};
use crate::read::{ExpectedFile, FileRole, Loader, Origin, paths};
use crate::source::{Kind, SafePath, WalkEntry};
use crate::util::digest::Algorithm;
use crate::util::text::nfc;

pub struct Bagit;

impl Format for Bagit {
    fn name(&self) -> &'static str {
        "bagit"
    }

    fn is_only_a_list(&self) -> bool {
        true
    }

    fn description(&self) -> &'static str {
        "a BagIt bag (bagit.txt)"
    }

    fn is_suggested_by(&self, name: &str) -> bool {
        name == DECLARATION || manifest_kind(name).is_some()
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        let is_manifest = manifest_kind(file.name).is_some_and(|(_, algorithm)| Algorithm::named(algorithm).is_some());
        let is_bag = file.name == DECLARATION || (is_manifest && (file.root.has(DECLARATION) || file.root.has("data")));
        is_bag.then_some(DECLARATION)
    }

    fn load<'a>(&self, loader: &mut Loader<'_>, _: &SafePath, _: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        let found = loader.walk().map_err(|error| paths::MANIFEST.refuse(".", &error).into());
        let found = loader.ok(found)?;
        let mut totals = Totals::default();
        let bag = LoadedBag::read(loader, found, &mut totals);
        loader.report_all(totals.findings.finish("the bag"));
        Some(Box::new(loader.ok(bag)?))
    }
}

struct LoadedBag {
    found: Arc<Vec<WalkEntry>>,
    version: Option<String>,
    payload: Listing,
    tags: Listing,
    oxum: Option<Oxum>,
    has_fetch_list: bool,
}

impl LoadedBag {
    fn read(loader: &mut Loader<'_>, found: Arc<Vec<WalkEntry>>, totals: &mut Totals) -> Result<Self, Box<Finding>> {
        let (bag, version) = tag_files::open(loader, &found);
        let payload = tag_files::listing(loader, &bag, &found, ManifestKind::Payload, totals)?;
        let tags = tag_files::listing(loader, &bag, &found, ManifestKind::Tag, totals)?;
        let findings = &mut totals.findings;
        check_completeness(&bag, &payload, &tags, findings);
        let fetch_list = tag_files::text(loader, &bag, FETCH);
        if let Some(text) = &fetch_list {
            bag.check_fetch_list(text, &payload, findings);
        }
        let oxum = tag_files::text(loader, &bag, INFO).and_then(|text| bag.read_info(&text, findings));
        Ok(Self { found, version, payload, tags, oxum, has_fetch_list: fetch_list.is_some() })
    }

    fn files_on_disk(&self) -> impl Iterator<Item = &WalkEntry> {
        self.found.iter().filter(|item| item.kind != Kind::Folder)
    }

    /// Every file outside the payload, sorted by path. A tag manifest need not list them all, but the replay hash
    /// covers them all.
    fn tag_files(&self) -> impl Iterator<Item = ExpectedFile<'_>> {
        let present: Vec<_> = self.files_on_disk().filter(|item| !is_payload(&item.path)).collect();
        let names: HashSet<_> = present.iter().map(|item| item.path.as_str()).collect();
        let mut all: BTreeMap<_, _> = self.tags.expected_files().map(|file| (file.path.clone(), file)).collect();
        // If a listed name is not on disk, the reader falls back to the same name in another Unicode normal form.
        // That file is then listed already, and must not be added a second time.
        let taken: HashSet<_> =
            all.keys().map(SafePath::as_str).filter(|path| !names.contains(path)).map(nfc).collect();
        for path in present.iter().filter_map(|item| item.safe.as_ref()) {
            if !all.contains_key(path) && !taken.contains(&nfc(path.as_str())) && path.as_str() != "data" {
                all.insert(path.clone(), ExpectedFile::new(path.clone(), [], Origin::Line(DECLARATION, 1)));
            }
        }
        all.into_values().map(|file| ExpectedFile { role: FileRole::Control, ..file })
    }
}

impl Loaded for LoadedBag {
    fn inventory(&self) -> Inventory<'_> {
        let help = "Sign a tag manifest, as tagmanifest-sha256.txt.sig. It must pin every payload manifest, and neither it \
                    nor those may rest on MD5 or SHA-1 alone.";
        Inventory {
            signed: Signed::Separately { files: signable(&self.payload, &self.tags), help: Some(help.into()) },
            labels: Labels::OnRequest,
            unlisted: UnlistedFiles::Refused,
            release: ReleaseInfo { format_version: self.version.clone(), ..ReleaseInfo::default() },
            ..Inventory::of(self.payload.expected_files().chain(self.tag_files()).collect(), "payload file")
        }
    }

    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let mut checked = CrossCheck { verified: usize::from(read.is_intact), ..read.rows_by_content() };
        if let Some(oxum) = &self.oxum {
            // An archive hides `._` files from a walk, but serves those that are listed.
            let walked = self.files_on_disk().filter(|item| is_payload(&item.path)).count();
            let sizes = checked.entries.iter().filter_map(|entry| entry.bytes);
            checked.findings.extend(oxum.check(sizes.clone().sum(), sizes.count().max(walked)));
        }
        if self.has_fetch_list {
            ledger.skipped("the URLs of fetch.txt: nothing is fetched, so each file must be here");
        }
        ledger.skipped("tag files that no tag manifest lists");
        checked
    }
}
