//! Compares the files that a manifest lists with those that are there, by size and digest.

use super::{Input, Reader, ScanMode, changes, paths};
use crate::json::Node;
use crate::model::{Code, FINDINGS_BUDGET, Finding, Inspection, Place};
use crate::source::{ReadError, Root, SafePath};
use crate::util::digest::{Algorithm, Digest, Digests, Hasher};
use crate::util::memory::Total;

/// A file as a manifest lists it.
pub struct ExpectedFile<'a> {
    pub path: SafePath,
    /// The digests that pin it. A file without any is read, but nothing shows that its bytes are the right ones.
    pub digests: Digests,
    /// Whether nothing but their length told the digests' algorithm.
    pub is_algorithm_guessed: bool,
    pub size: Option<u64>,
    pub origin: Origin<'a>,
    pub role: FileRole,
    pub parsing: Parsing,
}

/// Where a manifest lists a file.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// An object with the keys `path`, `sha256` and perhaps `bytes`.
    Json(Node<'a>),
    Line(&'a str, usize),
    /// No manifest lists it.
    Found,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// An entry that is known by its path.
    Entry,
    /// An entry that is known by the `id` of the object that lists it.
    EntryWithId,
    /// A file that describes the entries, such as a tag file of a bag.
    Control,
    /// A loose file that the caller says is no evidence. It is only scanned for secrets.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parsing {
    /// Only its size and its digests matter.
    None,
    Content,
    /// It may state digests of other files. It is read before them, so that they are hashed in those ways too.
    Attestation,
}

impl<'a> ExpectedFile<'a> {
    pub fn new(path: SafePath, digests: impl IntoIterator<Item = Digest>, origin: Origin<'a>) -> Self {
        Self {
            path,
            digests: digests.into_iter().collect(),
            is_algorithm_guessed: false,
            size: None,
            origin,
            role: FileRole::Entry,
            parsing: Parsing::None,
        }
    }

    /// A digest or a size that cannot be read is left out. The schema has already rejected the manifest for it.
    pub fn listed_by(object: Node<'a>, path: SafePath) -> Self {
        let digest = object.get("sha256").str().and_then(|hex| Digest::parse(Algorithm::Sha256, hex));
        let size = object.get("bytes").int().and_then(|size| size.try_into().ok());
        Self { size, ..Self::new(path, digest, Origin::Json(object)) }
    }

    /// The object that lists the file in a JSON manifest.
    pub fn object(&self) -> Option<Node<'a>> {
        match self.origin {
            Origin::Json(object) => Some(object),
            Origin::Line(..) | Origin::Found => None,
        }
    }

    pub fn is_entry(&self) -> bool {
        matches!(self.role, FileRole::Entry | FileRole::EntryWithId)
    }

    pub fn entry_id(&self) -> Option<&str> {
        match self.role {
            FileRole::Entry | FileRole::Ignored => Some(self.path.as_str()),
            FileRole::EntryWithId => Some(self.object()?.get("id").str().unwrap_or_default()),
            FileRole::Control => None,
        }
    }
}

impl Origin<'_> {
    /// The place of one key of the listing, or of its line.
    pub fn place(self, key: &str) -> Place {
        match self {
            Self::Json(object) => object.get(key).place(),
            Self::Line(file, line) => Place::line(file, line),
            Self::Found => Place::default(),
        }
    }
}

/// What became of one listed file.
#[derive(Default)]
pub struct FileResult {
    /// Absent if the file could not be read to its end.
    pub file: Option<HashedFile>,
    pub findings: Vec<Finding>,
    /// What the secret scan found. It stays out of the replay hash, so that the rules are free to change.
    pub unhashed: Vec<Finding>,
}

pub struct HashedFile {
    pub size: u64,
    /// The digests of the bytes that were read, whether or not they are the right ones.
    pub digests: Digests,
    pub is_hard_linked: bool,
    pub is_binary: bool,
    /// Why a part of what it holds was not scanned for secrets.
    pub unscanned: Option<Box<str>>,
    /// Absent if nothing parses the file, if it is broken, and for a plain file, of which there may be millions.
    /// Its findings have been moved to the file's.
    inspection: Option<Box<Inspection>>,
    is_plain_file: bool,
    is_matched: bool,
}

/// A digest that the evidence vouches for: that of a file which was pinned and matched, or of a subject that such
/// a file attests. Only this module can make one.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct MatchedDigest(Digest);

impl std::borrow::Borrow<Digest> for MatchedDigest {
    fn borrow(&self) -> &Digest {
        &self.0
    }
}

impl MatchedDigest {
    pub fn algorithm(&self) -> Algorithm {
        self.0.algorithm()
    }
}

impl HashedFile {
    pub fn sha256(&self) -> Option<&Digest> {
        self.digests.iter().find(|digest| digest.algorithm() == Algorithm::Sha256)
    }

    pub fn inspection(&self) -> Option<&Inspection> {
        static OF_PLAIN_FILE: Inspection = Inspection::of_plain_file();
        self.inspection.as_deref().or(self.is_plain_file.then_some(&OF_PLAIN_FILE))
    }

    fn keep(&mut self, inspection: Option<Inspection>) {
        self.is_plain_file = inspection.as_ref().is_some_and(Inspection::is_only_plain);
        self.inspection = inspection.filter(|found| !self.is_plain_file && !found.says_nothing()).map(Box::new);
    }

    /// Gives nothing for a plain file that shows no other kind.
    pub fn take_inspection(&mut self) -> Option<Box<Inspection>> {
        self.inspection.take()
    }

    /// Whether the file was pinned, and has the size and the digests that pin it.
    pub fn is_matched(&self) -> bool {
        self.is_matched
    }

    pub fn matched_digests(&self) -> Vec<MatchedDigest> {
        if !self.is_matched {
            return Vec::new();
        }
        let subjects = self.inspection.iter().flat_map(|inspection| inspection.facts.subjects());
        let attested = subjects.flat_map(|subject| &subject.digests).filter(|digest| !digest.algorithm().is_weak());
        self.sha256().into_iter().chain(attested).cloned().map(MatchedDigest).collect()
    }
}

impl FileResult {
    /// Compares a file that has been read with its listing.
    pub(super) fn compared(expected: &ExpectedFile<'_>, size: u64, digests: Digests) -> Self {
        let path = expected.path.as_str();
        let mut findings = Vec::from_iter(changes::size_mismatch(path, expected.size, size));
        findings.extend(
            expected
                .digests
                .iter()
                .find_map(|listed| changes::digest_mismatch(path, listed, &digests, Code::HashMismatch)),
        );
        let is_matched = !expected.digests.is_empty() && findings.is_empty();
        let file = HashedFile {
            size,
            digests,
            is_hard_linked: false,
            is_binary: false,
            unscanned: None,
            inspection: None,
            is_plain_file: false,
            is_matched,
        };
        Self { file: Some(file), findings, unhashed: Vec::new() }
    }

    /// Compares anew, with more digests of the same bytes.
    pub(super) fn compare_again(&mut self, expected: &ExpectedFile<'_>, digests: Digests) {
        if let Some(file) = &mut self.file
            && let Self { file: Some(HashedFile { digests, is_matched: true, .. }), .. } =
                Self::compared(expected, file.size, digests)
        {
            (file.digests, file.is_matched) = (digests, true);
            self.findings.retain(|finding| finding.code != Code::HashMismatch);
        }
    }

    /// Replaces what the content was taken for. The findings of that stay out of the replay hash.
    pub fn inspect_anew(&mut self, mut inspection: Inspection) {
        self.unhashed.append(&mut inspection.findings);
        if let Some(file) = &mut self.file {
            file.keep(Some(inspection));
        }
    }

    pub fn inspection(&self) -> Option<&Inspection> {
        self.file.as_ref()?.inspection()
    }
}

/// Reads each file once. It is hashed with the algorithms that pin it and those that `also_hash` adds, and it is
/// scanned, whatever `inspect` makes of it. Both functions are given the file's number in `files`. The size of all
/// findings is added to `finding_bytes`, and once that is past its limit no further file is read.
pub fn read_files<A: IntoIterator<Item = Algorithm>>(
    reader: &Reader,
    root: &Root,
    files: &[&ExpectedFile<'_>],
    mode: ScanMode,
    finding_bytes: &Total,
    also_hash: impl Fn(usize) -> A + Sync,
    inspect: impl Fn(usize, &mut Input<'_>) -> Result<Option<Inspection>, ReadError> + Sync,
) -> Vec<FileResult> {
    let paths: Vec<_> = files.iter().map(|file| &file.path).collect();
    let hasher = |index: usize| {
        let pinned = files.get(index).into_iter().flat_map(|file| &file.digests);
        Hasher::new(pinned.map(Digest::algorithm).chain(also_hash(index)))
    };
    let count = |file: &ExpectedFile<'_>, result: FileResult| {
        let findings = result.findings.iter().chain(&result.unhashed);
        let bytes: usize = findings.map(|finding| finding.bytes() + file.entry_id().map_or(0, str::len)).sum();
        // The caller looks at both totals afterwards.
        let _ = (finding_bytes.add(bytes), reader.allowance.take(bytes));
        result
    };
    let results = reader.each(root, &paths, hasher, |index, content| {
        finding_bytes.check().and(reader.allowance.take(0))?;
        let expected = files.get(index).ok_or(ReadError::Missing)?;
        let (size, is_hard_linked) = (content.size(), content.hard_linked());
        let mut input = Input::new(content, mode);
        let mut inspection = inspect(index, &mut input)?;
        let (digests, scan) = input.finish()?;

        let mut result = FileResult::compared(expected, size, digests);
        if let Some(inspection) = &mut inspection {
            result.findings.extend(std::mem::take(&mut inspection.findings));
        }
        result.unhashed = scan.findings;
        if let Some(file) = &mut result.file {
            file.is_hard_linked = is_hard_linked;
            file.is_binary = scan.is_binary;
            file.unscanned = scan.unscanned.map(Box::from);
            file.keep(inspection);
        }
        result.findings.shrink_to_fit();
        Ok(count(expected, result))
    });
    let unreadable = |file: &ExpectedFile<'_>, error| {
        let findings = vec![paths::ENTRY.refuse(file.path.as_str(), &error)];
        count(file, FileResult { findings, ..FileResult::default() })
    };
    results
        .into_iter()
        .zip(files)
        .map(|(result, file)| result.unwrap_or_else(|error| unreadable(file, error)))
        .collect()
}

/// Tells the findings about files where the manifest says otherwise. Past the budget of findings, that is left out.
pub fn point_to_listings(files: &[ExpectedFile<'_>], results: &mut [FileResult]) {
    let with_findings = files.iter().zip(results).filter(|(_, result)| result.findings.iter().any(Finding::is_error));
    for (file, result) in with_findings.take(FINDINGS_BUDGET) {
        for finding in &mut result.findings {
            let key = match finding.code {
                _ if result.file.is_none() => "path",
                Code::SizeMismatch => "bytes",
                Code::HashMismatch => "sha256",
                _ => continue,
            };
            finding.relate_to(file.origin.place(key));
        }
    }
}
