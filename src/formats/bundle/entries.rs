//! A bundle's entries: which of them may be opened, which kind reads each, and its row in the report.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::manifest::{ListedEntry, Manifest};
use super::rules;
use crate::formats::{CrossCheck, Options, ReadFiles};
use crate::kinds::attestation::subjects::EntryNames;
use crate::kinds::{self, Context, EvidenceKind};
use crate::model::{BundleVersion, Code, Entry, Finding, Inspection, Status, Waivability, quote};
use crate::read::{self, ExpectedFile, FileResult, FileRole, Input, Parsing, paths};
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
            failures_reject: rules::entries::failures_reject(manifest, options.is_relied_on),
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
        // Otherwise a failed report could be broken on purpose, to pass under a waiver for broken reports.
        if inspection.status.is_none() && self.failures_reject {
            for finding in &mut inspection.findings {
                finding.waivability = finding.waivability.max(Waivability::IfEntryIsAccepted);
            }
        }
        Ok(Some(inspection))
    }

    fn inspect_as_its_kind(&self, entry: ListedEntry<'_>, input: &mut Input<'_>) -> Result<Inspection, ReadError> {
        if let Some(kind) = self.kind_of(entry) {
            let context = Context {
                version: self.release_version.as_deref(),
                commit: self.commit.as_deref(),
                repository: self.options.repository,
            };
            return (kind.inspect)(input, &context);
        }
        if let Some(custom) = self.options.custom_kinds.iter().find(|custom| entry.kind().is(&custom.name))
            && self.bundle_version >= BundleVersion::V1_3
        {
            return custom.inspect(input);
        }
        let expected = "a kind of this bundle version, or one that the policy defines";
        Ok(Inspection::broken(entry.kind().expected(Code::UnsupportedEntryKind, expected)))
    }

    pub fn cross_check(&self, manifest: &Manifest<'_>, read: &ReadFiles<'_>) -> CrossCheck {
        let mut contradictions = contradicted_attestations(read);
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
                if let Some(status) = result.inspection().and_then(|inspection| inspection.status) {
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

fn fill_row(row: &mut Entry, expected: &ExpectedFile<'_>, result: &FileResult) {
    expected.path.as_str().clone_into(&mut row.path);
    if let Some(file) = &result.file {
        (row.sha256, row.bytes) = (file.sha256().cloned(), Some(file.size));
    }
    if let Some(inspection) = result.inspection() {
        row.status = inspection.status.unwrap_or(Status::Fail);
        row.counts.clone_from(&inspection.facts.counts);
    }
}

/// The findings of attestations that name an entry with another digest, by their numbers among the files.
fn contradicted_attestations(read: &ReadFiles<'_>) -> HashMap<usize, Vec<Finding>> {
    let mut findings: HashMap<usize, Vec<Finding>> = HashMap::new();
    let mut names = None;
    for (index, (attestation, result)) in read.entries().enumerate() {
        let subjects = result.inspection().map_or(&[][..], |inspection| &inspection.facts.subjects);
        if subjects.is_empty() {
            continue;
        }
        let names = names.get_or_insert_with(|| EntryNames::of(read.files));
        for entry in names.contradicted_by(subjects, read.results) {
            let path = read.files.get(entry).map_or("?", |file| file.path.as_str());
            let message = format!("the attestation is about {}, but does not have its digest", quote(path));
            let finding = Finding::new(Code::AttestationSubjectMismatch, message).in_file(attestation.path.as_str());
            findings.entry(index).or_default().push(finding);
        }
    }
    findings
}
