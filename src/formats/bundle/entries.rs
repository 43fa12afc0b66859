//! A bundle's entries: which of them may be opened, which kind reads each, and its row in the report.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::manifest::{ListedEntry, Manifest};
use super::rules;
use super::rules::entries::PlaceOf;
use crate::formats::inventory::fill_row;
use crate::formats::repeats::repeats;
use crate::formats::{CrossCheck, Options, ReadFiles};
use crate::kinds::{self, Context, EvidenceKind};
use crate::model::{BundleVersion, Code, ContentStatus, Entry, FINDINGS_BUDGET, Finding, Inspection, Status};
use crate::read::{ExpectedFile, FileRole, HashedFile, Input, Parsing, paths};
use crate::source::{ReadError, SafePath};

/// Entries are known here by their numbers in the manifest.
pub struct Entries<'a> {
    options: Options<'a>,
    bundle_version: BundleVersion,
    /// A manifest that is being drafted records no statuses yet.
    has_records: bool,
    /// For an entry whose id or path an earlier one has too, the number of the first.
    repeated_ids: HashMap<usize, usize>,
    repeated_paths: HashMap<usize, usize>,
    /// The entries whose path is refused, or is that of an earlier entry.
    unopened: HashSet<usize>,
}

impl<'a> Entries<'a> {
    pub fn admit(manifest: &Manifest<'_>, options: Options<'a>, has_records: bool) -> Self {
        let mut entries = Self {
            options,
            bundle_version: manifest.version,
            has_records,
            repeated_ids: repeats(manifest.entries().map(|entry| entry.0.get("id").str())),
            repeated_paths: HashMap::new(),
            unopened: HashSet::new(),
        };
        let paths: Vec<_> = manifest.entries().map(|entry| entries.path_of(entry).ok()).collect();
        entries.repeated_paths = repeats(paths.iter().map(Option::as_ref));
        for (number, path) in paths.iter().enumerate() {
            if path.is_none() || entries.repeated_paths.contains_key(&number) {
                entries.unopened.insert(number);
            }
        }
        entries
    }

    fn path_of(&self, entry: ListedEntry<'_>) -> Result<SafePath, Box<Finding>> {
        paths::ENTRY.admit_node(entry.path(), self.allowed_endings())
    }

    /// What is wrong with the way in which an entry is listed.
    fn check_listing(&self, manifest: &Manifest<'_>, number: usize, place_of: PlaceOf) -> Vec<Finding> {
        let entry = |number| ListedEntry(manifest.root.get("entries").item(number));
        let place_in = |number, key| place_of(entry(number).0.get(key));
        let mut findings = Vec::new();
        if let Some(first) = self.repeated_ids.get(&number) {
            let finding = rules::entries::repeated_id(entry(number).0.get("id"));
            findings.push(finding.at(place_in(number, "id")).against(place_in(*first, "id")));
        }
        if self.unopened.contains(&number) {
            findings.push(match (self.path_of(entry(number)), self.repeated_paths.get(&number)) {
                (Err(refusal), _) => *refusal,
                (Ok(path), first) => {
                    let finding = paths::listed_twice(path.as_str()).at(place_in(number, "path"));
                    finding.against(first.map(|first| place_in(*first, "path")).unwrap_or_default())
                }
            });
        }
        findings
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
                && let Ok(path) = self.path_of(entry)
            {
                let parsing = self.kind_of(entry).map_or(Parsing::Content, |kind| kind.parsing);
                // A neighbour only has to be intact, but nothing else can tell which of its entries are of the policy's own kinds.
                let is_own_kind = self.options.custom_kinds.iter().any(|custom| entry.kind().is(&custom.name));
                let parsing = if self.options.is_neighbour && !is_own_kind { Parsing::None } else { parsing };
                files.push(ExpectedFile {
                    role: FileRole::EntryWithId,
                    parsing,
                    ..ExpectedFile::listed_by(entry.0, path)
                });
            }
        }
        files
    }

    pub fn inspect(
        &self,
        entry: ListedEntry<'_>,
        input: &mut Input<'_>,
        context: &Context<'_>,
    ) -> Result<Inspection, ReadError> {
        if let Some(kind) = self.kind_of(entry) {
            return kind.inspect(input, context);
        }
        if let Some(custom) = self.options.custom_kinds.iter().find(|custom| entry.kind().is(&custom.name))
            && self.bundle_version >= BundleVersion::V1_3
        {
            return custom.inspect(input);
        }
        let expected = "a kind of this bundle version, or one that the policy defines";
        Ok(Inspection::broken(entry.kind().expected(Code::UnsupportedEntryKind, expected)))
    }

    /// Nothing, for the kinds that state their own status.
    pub fn recorded_status(&self, entry: ListedEntry<'_>) -> Option<Status> {
        self.kind_of(entry).filter(|kind| self.has_records && !kind.states_own_status)?;
        Status::parse(entry.expected_status().str()?)
    }

    /// The rows are those that the replay hash takes. A matched report has its recorded status there, so that no new or
    /// corrected reader changes the hash.
    pub fn cross_check(&self, manifest: &Manifest<'_>, read: &ReadFiles<'_>) -> CrossCheck {
        let mut contradictions = read.contradicted_attestations();
        let mut opened = read.entries().enumerate();
        let mut checked = CrossCheck::of(Vec::with_capacity(manifest.entries().len()));
        for (number, entry) in manifest.entries().enumerate() {
            let place_of: PlaceOf = if checked.findings.wants_details() && checked.statuses.len() < FINDINGS_BUDGET {
                |node| node.place()
            } else {
                |node| node.position()
            };
            let mut findings = self.check_listing(manifest, number, place_of);
            let mut row = unread_row(entry);
            let mut file_findings: &[Finding] = &[];
            if !self.unopened.contains(&number)
                && let Some((index, (file, result))) = opened.next()
            {
                fill_row(&mut row, file, result);
                file_findings = &result.findings;
                let (is_plain, contradicted) =
                    (entry.kind().is(kinds::FILE.name), contradictions.remove(&index).unwrap_or_default());
                if is_plain {
                    checked.unhashed.extend(contradicted.into_iter().map(|finding| finding.for_entry(entry.id())));
                } else {
                    findings.extend(contradicted);
                }
                let status = result.inspection().and_then(|inspection| inspection.status);
                let is_matched = result.file.as_ref().is_some_and(HashedFile::is_matched);
                let recorded = self.recorded_status(entry).filter(|_| is_matched);
                if let Some(recorded) = recorded {
                    row.status = recorded;
                } else if let Some(status) = status.filter(|_| self.has_records) {
                    findings.extend(rules::entries::must_equal_record(entry, &row.path, status, place_of));
                }
                if status.is_some_and(|status| !status.is_passing()) || (recorded.is_some() && recorded != status) {
                    // The `pass` of a `file` only says that nobody had read it as a report.
                    let least =
                        |recorded: Status| if is_plain && recorded.is_passing() { Status::Warn } else { recorded };
                    let recorded =
                        status.and(recorded).map(|recorded| (least(recorded), place_of(entry.expected_status())));
                    checked.statuses.push(ContentStatus { row: number, status, recorded });
                }
            }
            row.codes = Finding::error_codes(findings.iter().chain(file_findings));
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
