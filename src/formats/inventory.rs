//! What a format and the code that reads its files tell each other.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::facts::entries::Regression;
use crate::json::Node;
use crate::kinds::attestation::subjects::EntryNames;
use crate::model::{ContentStatus, Entry, FileDigest, Finding, FindingList, ReleaseInfo, Status};
use crate::read::{ExpectedFile, FileResult};

/// What a manifest lists.
pub struct Inventory<'a> {
    pub files: Vec<ExpectedFile<'a>>,
    /// What the format calls its entries, such as "artifact".
    pub noun: &'static str,
    pub labels: Labels,
    pub unlisted: UnlistedFiles,
    /// Files that may be there although they are neither listed nor read.
    pub tolerated: Vec<&'a str>,
    /// Whether `--ignore-missing` applies.
    pub may_skip_missing: bool,
    pub signed: Signed<'a>,
    /// Whether files such as `evidence-bundle.NAME.sig` may sign it too.
    pub takes_further_signatures: bool,
    pub release: ReleaseInfo,
    /// Where the release's version is stated.
    pub version: Option<Node<'a>>,
    /// Each place where the release's commit is stated.
    pub commits: Vec<Node<'a>>,
    /// What is wrong with the listing itself.
    pub findings: Vec<Finding>,
}

impl<'a> Inventory<'a> {
    /// An inventory with the defaults: nothing is signed, and unlisted files are ignored.
    pub fn of(files: Vec<ExpectedFile<'a>>, noun: &'static str) -> Self {
        let help = "This format has no signature. List its files in a signed bundle: see `evidence draft`.";
        Self {
            files,
            noun,
            labels: Labels::Given,
            unlisted: UnlistedFiles::Ignored,
            tolerated: Vec::new(),
            may_skip_missing: false,
            takes_further_signatures: false,
            signed: Signed::No { help: help.into() },
            release: ReleaseInfo::default(),
            version: None,
            commits: Vec::new(),
            findings: Vec::new(),
        }
    }
}

/// Who says of which kind an entry is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    Given,
    /// Its content does, if the caller wants reports judged. Otherwise it only has to be intact.
    OnRequest,
    /// Its content always does.
    ByContent,
}

/// What becomes of files that are there but are not listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnlistedFiles {
    Ignored,
    /// They warn if they lie in the same folder as an entry.
    WarnBesideEntries,
    Refused,
    RefusedWithEmptyFolders,
}

/// What a target offers as proof of who made it.
pub enum Signed<'a> {
    /// These are loose files. Whether they need a signature depends on what they turn out to be.
    NoManifest,
    /// `help` says how to get a signature.
    No {
        help: String,
    },
    /// The manifest declares a signature, and its file is not there.
    Missing {
        finding: Finding,
        help: String,
    },
    /// The signature's file is there, but holds none.
    Empty {
        path: &'a str,
    },
    Yes(SignedItem<'a>),
    /// Any of these files may have signatures beside it, within it or from the caller.
    Separately {
        files: Vec<SignedFile<'a>>,
        /// How to get a signature, if the usual advice does not fit.
        help: Option<String>,
    },
}

pub struct SignedFile<'a> {
    pub path: &'a str,
    pub bytes: &'a [u8],
    /// Whether it is named for the one file that it lists, as `app.zip.sha256` is.
    pub is_about_one_file: bool,
}

pub enum Signature {
    /// The bytes of a signature file, in any scheme.
    File(Vec<u8>),
    /// A bare signature that stands in a document, beside the id of the PEM key that made it.
    Ed25519 { key_id: String, base64: String },
}

pub struct SignedItem<'a> {
    /// The file that holds the signature.
    pub path: &'a str,
    pub signature: Signature,
    /// Makes the bytes that are signed, which is only worth the time if there is a key.
    pub payload: Payload<'a>,
    /// The name under which the manifest says that it is signed.
    pub identity: Option<&'a str>,
}

pub type Payload<'a> = Box<dyn Fn() -> Result<Vec<u8>, Box<Finding>> + 'a>;

/// The inventory's files after they were read. A format can look at their findings, but cannot take one away.
pub struct ReadFiles<'a> {
    pub files: &'a [ExpectedFile<'a>],
    /// One for each of `files`.
    pub results: &'a [FileResult],
    pub control_files: &'a [FileDigest],
    /// Whether there has been no error so far. Secrets and what reports say do not count.
    pub is_intact: bool,
}

impl<'a> ReadFiles<'a> {
    pub fn entries(&self) -> impl Iterator<Item = (&'a ExpectedFile<'a>, &'a FileResult)> {
        self.files.iter().zip(self.results).filter(|(file, _)| file.is_entry())
    }

    /// The report's rows for entries that are plain files. Such a file passes if nothing is wrong with it.
    pub fn plain_rows(&self) -> Vec<Entry> {
        let mut rows = Vec::with_capacity(self.files.len());
        for (expected, result) in self.entries() {
            let path = expected.path.as_str();
            let mut row = Entry::unread(path, path, Cow::Borrowed("file"));
            if let Some(file) = &result.file {
                (row.sha256, row.bytes) = (file.sha256().cloned(), Some(file.size));
            }
            row.codes = Finding::error_codes(&result.findings);
            row.status = match (row.codes.is_empty(), &result.file) {
                (true, Some(_)) => Status::Pass,
                (true, None) => Status::Blocked,
                (false, _) => Status::Fail,
            };
            rows.push(row);
        }
        rows
    }

    /// The same rows, with what the files say of themselves if they were read as reports.
    pub fn rows_by_content(&self) -> CrossCheck {
        let (mut checked, mut contradictions) = (CrossCheck::of(self.plain_rows()), self.contradicted_attestations());
        for (number, (row, (expected, result))) in checked.entries.iter_mut().zip(self.entries()).enumerate() {
            let Some((inspection, kind)) = result.inspection().and_then(|found| Some((found, found.facts.kind?)))
            else {
                continue;
            };
            fill_row(row, expected, result);
            row.kind = Cow::Borrowed(kind);
            if inspection.status.is_some_and(|status| !status.is_passing()) {
                checked.statuses.push(ContentStatus { row: number, status: inspection.status, recorded: None });
            }
            let contradicted = contradictions.remove(&number).into_iter().flatten();
            checked.unhashed.extend(contradicted.map(|finding| finding.for_entry(&row.id)));
        }
        checked
    }

    /// The findings of attestations that name an entry with another digest, by their numbers among the entries.
    pub fn contradicted_attestations(&self) -> HashMap<usize, Vec<Finding>> {
        let mut findings: HashMap<usize, Vec<Finding>> = HashMap::new();
        let mut names = None;
        let digests = |entry: usize| Some(self.results.get(entry)?.file.as_ref()?.digests.as_slice());
        for (index, (attestation, result)) in self.entries().enumerate() {
            let subjects: Vec<_> = result.inspection().into_iter().flat_map(|found| found.facts.subjects()).collect();
            if !subjects.is_empty() {
                let names =
                    names.get_or_insert_with(|| EntryNames::of(self.files.iter().map(|file| file.path.as_str())));
                findings.insert(index, names.contradictions(attestation.path.as_str(), &subjects, digests));
            }
        }
        findings
    }
}

/// Writes into an entry's row what was read of its file.
pub(super) fn fill_row(row: &mut Entry, expected: &ExpectedFile<'_>, result: &FileResult) {
    expected.path.as_str().clone_into(&mut row.path);
    if let Some(file) = &result.file {
        (row.sha256, row.bytes) = (file.sha256().cloned(), Some(file.size));
    }
    if let Some(inspection) = result.inspection() {
        row.status = inspection.status.unwrap_or(Status::Fail);
        row.counts.clone_from(&inspection.facts.counts);
    }
}

/// What a format makes of the files that were read.
#[derive(Default)]
pub struct CrossCheck {
    pub entries: Vec<Entry>,
    pub findings: FindingList,
    /// The findings about entries that stay out of the replay hash, since another reader or flag would give others.
    pub unhashed: FindingList,
    pub statuses: Vec<ContentStatus>,
    /// Against the baseline that the manifest itself records.
    pub regressions: Vec<Regression>,
    /// How many things the format's own rules have verified, beside the files that are pinned.
    pub verified: usize,
    /// The format's own keys of the JSON report.
    pub details: Map<String, Value>,
    /// What a reviewer reads beside the verdict, as label and text.
    pub facts: Vec<(&'static str, String)>,
    /// What the format keeps to compare two passes or two targets. It is never shown.
    pub record: Value,
}

impl CrossCheck {
    pub fn of(entries: Vec<Entry>) -> Self {
        Self { entries, ..Self::default() }
    }

    pub fn detail(&mut self, key: &str, value: impl Into<Value>) {
        self.details.insert(key.to_owned(), value.into());
    }
}
