//! A bundle's entries: which of them may be opened, which kind reads each, and its row in the report.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use super::manifest::{ListedEntry, Manifest};
use super::rules;
use crate::formats::inventory::fill_row;
use crate::formats::{CrossCheck, Options, ReadFiles};
use crate::kinds::{self, Context, EvidenceKind};
use crate::model::{BundleVersion, Code, Entry, Finding, Inspection, Status};
use crate::read::{self, ExpectedFile, FileRole, Input, Parsing, paths};
use crate::source::ReadError;

/// Entries are known here by their numbers in the manifest.
pub struct Entries<'a> {
    options: Options<'a>,
    bundle_version: BundleVersion,
    failures_reject: bool,
    release_version: Option<String>,
    commit: Option<String>,
    /// What is wrong with an entry's listing.
    listing_findings: BTreeMap<usize, Vec<Finding>>,
    /// The entries whose path is refused, or is that of an earlier entry.
    unopened: HashSet<usize>,
}

impl<'a> Entries<'a> {
    pub fn admit(manifest: &Manifest<'_>, options: Options<'a>) -> Self {
        let mut entries = Self {
            options,
            bundle_version: manifest.version,
            failures_reject: rules::entries::failures_reject(manifest, options),
            release_version: manifest.current_version.str().map(str::to_owned),
            commit: manifest.source_commit().map(str::to_owned),
            listing_findings: BTreeMap::new(),
            unopened: HashSet::new(),
        };
        for (number, finding) in rules::entries::repeated_ids(manifest) {
            entries.listing_findings.entry(number).or_default().push(finding);
        }
        let (mut numbers, mut files, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for (number, entry) in manifest.entries().enumerate() {
            match paths::ENTRY.admit_node(entry.path(), entries.allowed_endings()) {
                Ok(path) => {
                    numbers.push(number);
                    files.push(ExpectedFile::new(path, Vec::new(), read::Origin::Json(entry.0)));
                }
                Err(finding) => refused.push((number, *finding)),
            }
        }
        for (index, finding) in read::repeated(&files) {
            if let Some(number) = numbers.get(index) {
                refused.push((*number, finding));
            }
        }
        for (number, finding) in refused {
            entries.unopened.insert(number);
            entries.listing_findings.entry(number).or_default().push(finding);
        }
        entries
    }

    fn allowed_endings(&self) -> &'static [&'static str] {
        if self.bundle_version < BundleVersion::V1_3 { &[".json"] } else { &[] }
    }

    fn kind_of(&self, entry: ListedEntry<'_>) -> Option<&'static EvidenceKind> {
        kinds::named(entry.kind().str()?).filter(|kind| kind.since <= self.bundle_version)
    }

    /// One file for each entry that is not among the unopened ones, in the manifest's order.
    pub fn files<'m>(&self, manifest: &Manifest<'m>) -> Vec<ExpectedFile<'m>> {
        let mut files = Vec::with_capacity(manifest.entries().len());
        for (number, entry) in manifest.entries().enumerate() {
            if !self.unopened.contains(&number)
                && let Ok(path) = paths::ENTRY.admit_node(entry.path(), self.allowed_endings())
            {
                let parsing = self.kind_of(entry).map_or(Parsing::Content, |kind| kind.parsing);
                files.push(ExpectedFile {
                    role: FileRole::EntryWithId,
                    parsing,
                    ..ExpectedFile::listed_by(entry.0, path)
                });
            }
        }
        files
    }

    pub fn inspect(&self, file: &ExpectedFile<'_>, input: &mut Input<'_>) -> Result<Option<Inspection>, ReadError> {
        let Some(entry) = file.object().map(ListedEntry) else { return Ok(None) };
        let mut inspection = self.inspect_as_its_kind(entry, input)?;
        if self.bundle_version >= BundleVersion::V1_4 {
            kinds::refuse_other_kinds(&mut inspection, file.path.as_str(), entry.kind().str().unwrap_or_default());
        }
        if self.failures_reject {
            inspection.treat_broken_as_failed();
        }
        Ok(Some(inspection))
    }

    fn inspect_as_its_kind(&self, entry: ListedEntry<'_>, input: &mut Input<'_>) -> Result<Inspection, ReadError> {
        if let Some(kind) = self.kind_of(entry) {
            let context = Context {
                version: self.release_version.as_deref(),
                commit: self.commit.as_deref(),
                repository: self.options.repository,
                keeps_items: self.options.keeps_items,
            };
            return kind.inspect(input, &context);
        }
        if let Some(custom) = self.options.custom_kinds.iter().find(|custom| entry.kind().is(&custom.name))
            && self.bundle_version >= BundleVersion::V1_3
        {
            return custom.inspect(input);
        }
        let expected = "a kind of this bundle version, or one that the policy defines";
        Ok(Inspection::broken(entry.kind().expected(Code::UnsupportedEntryKind, expected)))
    }

    /// The status is a part of the replay hash, so a stored bundle keeps the one that its version gave. The pipeline
    /// holds it against today's afterwards.
    fn status_of(&self, entry: ListedEntry<'_>, inspection: &Inspection) -> Option<Status> {
        let status = inspection.status?;
        if self.bundle_version >= BundleVersion::V1_4 || entry.expected_status().is(status.name()) {
            return Some(status);
        }
        inspection.facts.report.as_ref().and_then(|report| report.former_status).or(Some(status))
    }

    pub fn cross_check(&self, manifest: &Manifest<'_>, read: &ReadFiles<'_>) -> CrossCheck {
        let mut contradictions = read.contradicted_attestations();
        let mut opened = read.entries().enumerate();
        let mut checked = CrossCheck::of(Vec::with_capacity(manifest.entries().len()));
        for (number, entry) in manifest.entries().enumerate() {
            let mut findings = self.listing_findings.get(&number).cloned().unwrap_or_default();
            let mut row = unread_row(entry);
            let mut file_findings: &[Finding] = &[];
            if !self.unopened.contains(&number)
                && let Some((index, (file, result))) = opened.next()
            {
                fill_row(&mut row, file, result);
                file_findings = &result.findings;
                findings.extend(contradictions.remove(&index).unwrap_or_default());
                if let Some(status) = result.inspection().and_then(|inspection| self.status_of(entry, inspection)) {
                    row.status = status;
                    findings.extend(rules::entries::status(entry, &row.path, status, self.failures_reject));
                }
            }
            // Whether a failed entry is acceptable is for the caller to say, so it stays out of the replay hash.
            let hashed = findings.iter().chain(file_findings).filter(|finding| finding.code != Code::EntryNotPassing);
            row.codes = Finding::error_codes(hashed);
            checked.findings.extend(findings.into_iter().map(|finding| finding.for_entry(entry.id())));
            checked.entries.push(row);
        }
        checked
    }
}

fn unread_row(entry: ListedEntry<'_>) -> Entry {
    let name = entry.kind().str().unwrap_or_default();
    let kind = match kinds::named(name) {
        Some(known) => Cow::Borrowed(known.name),
        None => Cow::Owned(name.to_owned()),
    };
    Entry::unread(entry.id(), entry.path().str().unwrap_or_default(), kind)
}
