//! How the caller wants a target judged. Nothing in here ever comes from the target, and nothing is a path that
//! is still to be opened.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::baseline::Baseline;
use crate::formats;
use crate::json::Document;
use crate::model::{Check, Clean, Ledger};
use crate::policy::Policy;
use crate::policy::waivers::Severities;
use crate::read::Reader;
use crate::source::ReadError;
use crate::source::git::{History, ObjectId, Repository};
use crate::source::host::{LoadedFile, SubjectFile};
use crate::trust::TrustPolicy;
use crate::util::digest::Digest;
use crate::util::time::{self, Time};

#[derive(Clone, Debug)]
pub struct Request {
    pub now: Time,
    /// Only a time that the caller chose goes into the report. The clock would make it differ from run to run.
    pub is_now_given: bool,
    pub reader: Reader,
    /// The format to read the target as, whatever it looks like.
    pub kind: Option<String>,
    /// With `--ref`, a target is a path in this commit's tree.
    pub revision: Option<Revision>,
    /// If it is absent, the format decides whether there is a second pass.
    pub replay: Option<bool>,
    pub scan_secrets: bool,
    /// Whether the command needs each file's SHA-256, also where a list gives another digest.
    pub needs_sha256: bool,
    /// Whether the command shows the items of reports, also where no gate or baseline asks for them.
    pub needs_items: bool,
    /// Whether the command is there to judge reports. It then judges every bundle as a gate would.
    pub judges_reports: bool,
    /// Whether the target is read only to be compared with. Its items are then kept, and not judged.
    pub is_baseline: bool,
    /// With `/` between its parts. It only shortens the paths of annotations.
    pub working_folder: Option<String>,

    /// From the flags and from the policy.
    pub trust: Arc<TrustPolicy>,
    pub signatures: Arc<[LoadedFile]>,
    pub policy: Arc<Policy>,
    pub expect_project: Option<String>,
    pub expect_version: Option<String>,
    pub expect_tag: Option<String>,
    pub expect_commit: Option<String>,
    pub max_age: Option<TimeDelta>,
    pub subjects: Arc<[Subject]>,
    pub baseline: Option<Arc<Baseline>>,
    /// Whether the caller has said that there is no baseline, so that the gates which need one do not apply.
    pub is_first_release: bool,
    /// The repository to look commits up in.
    pub repository: Option<Arc<Repository>>,
    pub certification: Option<Arc<LoadedFile>>,
    pub required_tier: Option<String>,
    pub requirements: Option<Arc<Document>>,

    pub strict: bool,
    pub allow_unsigned: bool,
    pub ignore_missing: bool,
    pub accept: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Revision {
    pub repository: Arc<Repository>,
    /// As the caller typed it.
    pub name: String,
    /// The name is resolved once, so that a branch which moves during the run changes nothing.
    pub commit: ObjectId,
    pub since: Option<String>,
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

impl Request {
    /// A request that asks for nothing but that the target is intact.
    pub fn at(now: Time) -> Self {
        Self::with_reader(now, Reader::on_all_cores())
    }

    pub fn with_reader(now: Time, reader: Reader) -> Self {
        Self {
            now,
            is_now_given: false,
            reader,
            kind: None,
            revision: None,
            replay: None,
            scan_secrets: false,
            needs_sha256: false,
            needs_items: false,
            judges_reports: false,
            is_baseline: false,
            working_folder: None,
            trust: Arc::default(),
            signatures: Arc::new([]),
            policy: Arc::default(),
            expect_project: None,
            expect_version: None,
            expect_tag: None,
            expect_commit: None,
            max_age: None,
            subjects: Arc::new([]),
            baseline: None,
            is_first_release: false,
            repository: None,
            certification: None,
            required_tier: None,
            requirements: None,
            strict: false,
            allow_unsigned: false,
            ignore_missing: false,
            accept: Vec::new(),
        }
    }

    /// Opens a ledger with every check that is asked for. All fields are named here, so a new option does not
    /// compile until someone has decided whether it is a check.
    pub fn open_ledger(&self) -> Ledger {
        let Self {
            now: _,
            is_now_given: _,
            reader: _,
            kind: _,
            revision,
            replay,
            scan_secrets,
            needs_sha256: _,
            needs_items: _,
            judges_reports: _,
            is_baseline: _,
            working_folder: _,
            trust,
            signatures,
            policy,
            expect_project,
            expect_version,
            expect_tag,
            expect_commit,
            max_age,
            subjects,
            baseline,
            is_first_release,
            repository,
            certification,
            required_tier,
            requirements,
            // These change severities, and check nothing.
            strict: _,
            allow_unsigned: _,
            ignore_missing: _,
            accept: _,
        } = self;
        let flags = [
            (Check::History, revision.as_ref().is_some_and(|revision| revision.since.is_some())),
            (Check::Replay, *replay == Some(true)),
            (Check::SecretScan, *scan_secrets),
            (Check::Signature, trust.requires_signature()),
            (Check::Builder, trust.requires_provenance()),
            (Check::DetachedSignature, !signatures.is_empty()),
            (Check::Version, expect_version.is_some()),
            (Check::Project, expect_project.is_some()),
            (Check::Tag, expect_tag.is_some()),
            (Check::Commit, expect_commit.is_some()),
            (Check::MaxAge, max_age.is_some()),
            (Check::Subjects, !subjects.is_empty()),
            (Check::Baseline, baseline.is_some()),
            (Check::Repository, repository.is_some()),
            (Check::Certification, certification.is_some()),
            (Check::RequiredTier, required_tier.is_some()),
            (Check::Requirements, requirements.is_some()),
        ];
        let asked = flags.into_iter().filter(|(_, is_given)| *is_given).map(|(check, _)| check);
        let terms = trust.terms_checked().into_iter().map(|(check, _)| check);
        Ledger::open(
            asked.chain(terms).chain(policy.require.checks()).chain(policy.gates.checks(*is_first_release)).collect(),
        )
    }

    /// Everything that a verdict depends on, which must be the same in all shards of a run. Files count by their
    /// content, since their paths differ between machines. All fields are named here too.
    pub fn fingerprint(&self) -> Value {
        let Self {
            now,
            is_now_given,
            reader: _,
            kind,
            revision,
            replay,
            scan_secrets,
            needs_sha256,
            judges_reports,
            is_baseline,
            // These change what is shown, and never the verdict.
            needs_items: _,
            working_folder: _,
            trust,
            signatures,
            policy,
            expect_project,
            expect_version,
            expect_tag,
            expect_commit,
            max_age,
            subjects,
            baseline,
            is_first_release,
            repository,
            certification,
            required_tier,
            requirements,
            strict,
            allow_unsigned,
            ignore_missing,
            accept,
        } = self;
        let content = |file: &LoadedFile| json!([file.bytes.as_deref().ok().map(Digest::sha256)]);
        let subject = |subject: &Subject| subject.file.as_ref().ok().map(|file| file.sha256.hex());
        let Policy { sha256, kinds, require, gates, waivers: _ } = &**policy;
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            // Shards run at different moments, so the clock cannot count.
            "now": is_now_given.then(|| time::format(*now)),
            "kind": kind,
            "revision": revision.as_ref().map(|revision| (revision.commit.to_string(), &revision.since)),
            "flags": [replay, scan_secrets, needs_sha256, strict, allow_unsigned, ignore_missing],
            "trust": trust.terms(),
            "signatures": signatures.iter().map(content).collect::<Vec<_>>(),
            "policy": [sha256, require.checks().len(), kinds.iter().map(|kind| &kind.schema_sha256).collect::<Vec<_>>()],
            "expected": [expect_version, expect_commit, max_age.map(|age| age.num_milliseconds()), required_tier],
            "release": [expect_project, expect_tag],
            "gates": [gates.checks(*is_first_release).len(), judges_reports, is_baseline, is_first_release],
            "subjects": subjects.iter().map(subject).collect::<BTreeSet<_>>(),
            "baseline": baseline.as_ref().map(|baseline| baseline.fingerprint()),
            "repository": repository.as_ref().map(|repository| [repository.head().ok()]),
            "certification": certification.as_deref().map(content),
            "requirements": requirements.as_ref().map(|document| document.root().to_value()),
            "accept": accept.iter().collect::<BTreeSet<_>>(),
        })
    }

    pub fn severities(&self) -> Severities<'_> {
        Severities { strict: self.strict, accept: &self.accept, waivers: &self.policy.waivers, now: self.now }
    }

    /// Whether the caller trusts anyone, or expects or requires anything of the evidence.
    fn relies_on_evidence(&self) -> bool {
        self.trust.requires_signature()
            || !self.subjects.is_empty()
            || self.is_gated()
            || self.expect_project.is_some()
            || self.expect_version.is_some()
            || self.expect_tag.is_some()
            || self.expect_commit.is_some()
            || self.max_age.is_some()
            || self.baseline.is_some()
            || !self.policy.require.checks().is_empty()
    }

    /// Whether the caller wants a verdict on the reports. A bundle then cannot choose a milder judge by its version.
    pub fn is_gated(&self) -> bool {
        self.judges_reports || !self.policy.gates.is_empty()
    }

    pub fn keeps_items(&self) -> bool {
        self.needs_items || self.is_baseline || self.baseline.is_some() || self.policy.needs_items()
    }

    pub fn format_options(&self) -> formats::Options<'_> {
        formats::Options {
            now: self.now,
            jobs: self.reader.jobs,
            custom_kinds: &self.policy.kinds,
            repository: self.repository.as_deref().map(|repository| repository as &dyn History),
            is_relied_on: self.relies_on_evidence(),
            is_gated: self.is_gated(),
            keeps_items: self.keeps_items(),
            has_trusted_keys: self.trust.requires_signature(),
            max_age: self.max_age,
            certification: self.certification.as_deref(),
            required_tier: self.required_tier.as_deref(),
            requirements: self.requirements.as_deref(),
        }
    }
}
