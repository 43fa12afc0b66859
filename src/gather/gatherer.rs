//! What gathering knows of the caller's wishes. It knows no rule, and nothing in it comes from the evidence.

use std::path::Path;
use std::sync::Arc;

use crate::formats::{self, elizaos};
use crate::kinds::CustomKind;
use crate::model::{Clean, Expectations};
use crate::read::{Reader, ScanMode};
use crate::source::ReadError;
use crate::source::git::{History, Repository};
use crate::source::host::{LoadedFile, SubjectFile};
use crate::trust::TrustPolicy;
use crate::util::pattern_index::PatternIndex;
use crate::util::time::Time;

pub struct Gatherer<'a> {
    pub now: Time,
    pub reader: Reader,
    pub needs: Needs,
    /// The format to read the target as, whatever it looks like.
    pub kind: Option<&'a str>,
    pub custom_kinds: &'a [Arc<CustomKind>],
    /// If it is absent, the format decides whether there is a second pass.
    pub replay: Option<bool>,
    pub ignore_missing: bool,
    /// The paths of loose files that are no evidence.
    pub ignore: PatternIndex,
    /// The JSON files that are to be kept as they are.
    pub documents: Vec<super::DocumentRule<'a>>,
    /// Whether the manifest only lies near what the caller named, and so only has to be intact.
    pub is_neighbour: bool,

    pub trust: Arc<TrustPolicy>,
    pub allow_unsigned: bool,
    pub signatures: &'a [LoadedFile],
    pub expect: &'a Expectations,
    pub subjects: &'a [Subject],
    /// The repository to look commits up in.
    pub repository: Option<&'a Repository>,
    /// An earlier tip of an evidence branch.
    pub since: Option<&'a str>,
    pub elizaos: &'a elizaos::Demands,
}

/// The work that is only done if the judge or the output has a use for it.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// If it is absent, the format decides whether files are scanned for secrets.
    pub scan: Option<ScanMode>,
    /// Each file's SHA-256, also where a list gives another digest.
    pub sha256: bool,
    /// The single tests, findings and packages of the reports, beside their totals.
    pub items: bool,
    /// What those items say in free text.
    pub messages: bool,
    /// What each attestation says, and who signed it.
    pub statements: bool,
    /// The reports among the files of a checksum list or a bag.
    pub listed_reports: bool,
    /// The files that may be reports in a format that we do not read.
    pub unknown: bool,
}

/// A file that is shipped, and that the evidence must be about.
#[derive(Debug)]
pub struct Subject {
    pub name: Clean<String>,
    pub file: Result<SubjectFile, ReadError>,
}

impl Subject {
    pub fn open(path: &Path) -> Self {
        Self { name: Clean::typed_path(path), file: SubjectFile::open(path) }
    }
}

impl<'a> Gatherer<'a> {
    /// It trusts nobody, and asks for nothing but that the target is intact.
    pub fn plain(now: Time, reader: Reader) -> Self {
        Self {
            now,
            reader,
            needs: Needs::default(),
            kind: None,
            custom_kinds: &[],
            replay: None,
            ignore_missing: false,
            ignore: PatternIndex::default(),
            documents: Vec::new(),
            is_neighbour: false,
            trust: Arc::default(),
            allow_unsigned: false,
            signatures: &[],
            expect: Expectations::NONE,
            subjects: &[],
            repository: None,
            since: None,
            elizaos: elizaos::Demands::NONE,
        }
    }

    /// The caller's keys and expectations are for the target alone.
    pub(super) fn for_neighbour(&self, format: &'static str, scan: Option<ScanMode>) -> Self {
        Self {
            needs: Needs { scan, ..Needs::default() },
            kind: Some(format),
            custom_kinds: self.custom_kinds,
            replay: Some(false),
            ignore_missing: self.ignore_missing,
            is_neighbour: true,
            allow_unsigned: true,
            ..Self::plain(self.now, self.reader.clone())
        }
    }

    /// For a search. Most folders hold a few small files, for which threads would cost more than they save.
    pub(super) fn for_search(&self) -> Self {
        Self { kind: self.kind, ..Self::plain(self.now, self.reader.with_jobs(1)) }
    }

    pub fn format_options(&self) -> formats::Options<'_> {
        formats::Options {
            now: self.now,
            jobs: self.reader.jobs,
            custom_kinds: self.custom_kinds,
            repository: self.repository.map(|repository| repository as &dyn History),
            is_neighbour: self.is_neighbour,
            left_out: const { &std::collections::BTreeSet::new() },
            ignored: const { &std::collections::BTreeSet::new() },
            is_document: &|_| false,
            has_trusted_keys: self.trust.requires_signature(),
            max_age: self.expect.max_age,
            elizaos: self.elizaos,
        }
    }
}
