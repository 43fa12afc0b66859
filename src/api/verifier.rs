//! The caller's options, and the three things that can be done with them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::TimeDelta;

use super::{Download, Error, Evidence, Report, Trust};
use crate::commands::batch::{self, Sites};
use crate::commands::{artifact, check};
use crate::model::{self, Item, JsonForm, Outcome, Rejection};
use crate::pipeline::baseline::Baseline;
use crate::pipeline::loose::Gathered;
use crate::pipeline::{self, Location, Request, Subject};
use crate::policy::{self, Policy};
use crate::source::host::LoadedFile;
use crate::trust::{TrustPolicy, TrustSettings};
use crate::util::limits;
use crate::util::time::Time;

/// The options under which evidence is judged. Each does what the flag of the same name does.
///
/// They may be set in any order, and one verifier may be used many times and from many threads. Keys and the policy are
/// read when they are set, and all other files at each use. An option that cannot be applied to the evidence fails it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Verifier {
    /// Without the files that are read at each use.
    pub(crate) base: Request,
    policy_trust: Option<TrustSettings>,
    own_trust: Option<TrustSettings>,
    baseline: Option<Evidence>,
    subjects: Vec<PathBuf>,
    signatures: Vec<PathBuf>,
    repository: Option<PathBuf>,
    /// What the command line has to say about its own options.
    pub(crate) warning: Option<model::Finding>,
    /// The end of the process frees the items of large reports far more quickly than dropping them would.
    pub(crate) is_last_in_process: bool,
}

impl Verifier {
    /// A verifier that judges expiry as of `now`. It asks for nothing but that the evidence is intact.
    pub fn new(now: SystemTime) -> Self {
        let seconds = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().try_into().ok();
        let mut verifier = Self::at(seconds.and_then(Time::from_timestamp_secs).unwrap_or(Time::MAX_UTC));
        // A report may be rendered in any format, and some show items.
        verifier.base.needs_items = true;
        verifier
    }

    pub(crate) fn at(now: Time) -> Self {
        Self {
            base: Request::at(now),
            policy_trust: None,
            own_trust: None,
            baseline: None,
            subjects: Vec::new(),
            signatures: Vec::new(),
            repository: None,
            warning: None,
            is_last_in_process: false,
        }
    }

    /// Requires a signature by these signers, or by those of the policy. It can be set only once.
    pub fn trust(mut self, trust: Trust) -> Result<Self, Error> {
        if self.own_trust.replace(trust.load().map_err(Error::new)?).is_some() {
            return Err(Error::new("whom to trust is said twice; put all signers into one `Trust`"));
        }
        Ok(self.with_signers_joined())
    }

    /// Applies a policy file, with its gates, requirements, signers and waivers. It can be set only once.
    pub fn policy(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.loaded_policy(policy::load(path.as_ref()).map_err(Error::new)?)
    }

    /// The same, for the text of such a file. The paths in it start from the working folder.
    pub fn policy_toml(self, toml: &str) -> Result<Self, Error> {
        self.loaded_policy(policy::parse("the policy", toml.as_bytes(), Path::new("")).map_err(Error::new)?)
    }

    pub(crate) fn loaded_policy(mut self, (policy, trust): (Policy, TrustSettings)) -> Result<Self, Error> {
        if self.policy_trust.replace(trust).is_some() {
            return Err(Error::new("a policy is given twice, and one would replace the other"));
        }
        self.base.policy = policy.into();
        Ok(self.with_signers_joined())
    }

    fn with_signers_joined(mut self) -> Self {
        let mut settings = self.policy_trust.clone().unwrap_or_default();
        if let Some(own) = self.own_trust.clone() {
            settings.add(own);
        }
        self.base.trust = TrustPolicy::new(settings, self.base.now).into();
        self
    }

    /// Compares with the previous release or, in [`check`](Self::check), with the reports of an earlier run.
    pub fn baseline(self, baseline: impl Into<Evidence>) -> Self {
        Self { baseline: Some(baseline.into()), ..self }
    }

    /// Leaves out the gates that need a baseline, as for a first release. It has no effect beside a baseline.
    pub fn no_baseline(mut self, is_first_release: bool) -> Self {
        self.base.is_first_release = is_first_release;
        self
    }

    /// Adds a file that is shipped, which the evidence must pin or attest.
    pub fn subject(mut self, path: impl AsRef<Path>) -> Self {
        self.subjects.push(path.as_ref().to_owned());
        self
    }

    /// Adds a signature to those that lie beside a checksum list or a download.
    pub fn signature(mut self, path: impl AsRef<Path>) -> Self {
        self.signatures.push(path.as_ref().to_owned());
        self
    }

    /// Looks the evidence's commit and tag up in this git repository. It needs the feature `git`.
    pub fn repo(self, path: impl AsRef<Path>) -> Self {
        Self { repository: Some(path.as_ref().to_owned()), ..self }
    }

    /// Rejects evidence for any other project.
    pub fn expect_project(mut self, project: &str) -> Self {
        self.base.expect_project = Some(project.to_owned());
        self
    }

    /// Rejects evidence for any other version.
    pub fn expect_version(mut self, version: &str) -> Self {
        self.base.expect_version = Some(version.trim().to_owned());
        self
    }

    /// Rejects evidence for any other tag.
    pub fn expect_tag(mut self, tag: &str) -> Self {
        self.base.expect_tag = Some(tag.trim().to_owned());
        self
    }

    /// Rejects evidence for any other commit. The id needs at least seven digits.
    pub fn expect_commit(mut self, commit: &str) -> Self {
        self.base.expect_commit = Some(commit.trim().to_owned());
        self
    }

    /// Rejects evidence that is older than this.
    pub fn max_age(mut self, age: Duration) -> Self {
        self.base.max_age = Some(TimeDelta::from_std(age).unwrap_or(TimeDelta::MAX));
        self
    }

    /// Lets the entry with this id be failed or blocked.
    pub fn accept(mut self, id: &str) -> Self {
        self.base.accept.push(id.to_owned());
        self
    }

    /// Whether warnings reject too.
    pub fn strict(mut self, strict: bool) -> Self {
        self.base.strict = strict;
        self
    }

    /// Whether a signature that is not there only warns. It has no effect once anyone is trusted, or a signature is named.
    pub fn allow_unsigned(mut self, allow: bool) -> Self {
        self.base.allow_unsigned = allow;
        self
    }

    /// Whether the files of a checksum list that are not there are skipped.
    pub fn ignore_missing(mut self, ignore: bool) -> Self {
        self.base.ignore_missing = ignore;
        self
    }

    /// Whether every format is scanned for secrets, as bundles and reports always are.
    pub fn scan_secrets(mut self, scan: bool) -> Self {
        self.base.scan_secrets = scan;
        self
    }

    /// Whether the evidence is read a second time. By default, only bundles are.
    pub fn replay(mut self, replay: bool) -> Self {
        self.base.replay = Some(replay);
        self
    }

    /// How many files are read at once. The default is the number of cores.
    pub fn jobs(mut self, jobs: NonZeroUsize) -> Self {
        self.base.reader.jobs = jobs.get();
        self
    }

    /// Verifies a bundle or another manifest, as `evidence verify` does.
    pub fn verify(&self, target: impl Into<Evidence>) -> Report {
        self.verify_as(&target.into().0, false)
    }

    /// Verifies it and summarises it for a reviewer, as `archive-report` does.
    pub fn archive_report(&self, target: impl Into<Evidence>) -> Report {
        self.verify_as(&target.into().0, true)
    }

    fn verify_as(&self, target: &Location, is_archive_report: bool) -> Report {
        let request = self.request();
        let item = match self.with_repository(&request) {
            Ok(request) => batch::verify_one(target, &request, is_archive_report),
            Err(rejection) => batch::rejected(rejection, &request, is_archive_report),
        };
        Report::new(item, request.now, is_archive_report)
    }

    /// Judges test, scan, coverage and SBOM reports together, as `evidence check` does. They need no manifest.
    pub fn check<E: Clone + Into<Evidence>>(&self, reports: &[E]) -> Report {
        let locations: Vec<_> = reports.iter().map(|evidence| evidence.clone().into().0).collect();
        // A bundle among the reports needs a signature only if the caller trusts someone.
        let request = Request { allow_unsigned: !self.base.trust.requires_signature(), ..self.request_for_one_run() };
        let request = match self.with_repository(&request) {
            Ok(request) => request,
            Err(rejection) => return self.report(pipeline::reject(*rejection, &request), true),
        };
        let load_baseline = || self.load_baseline(&request, Baseline::of_reports);
        let (Gathered { outcome, reports, names_file }, baseline) = check::check(&locations, &request, load_baseline);
        if self.is_last_in_process {
            std::mem::forget((reports, baseline));
        }
        let mut report = self.report(outcome, true);
        if let [only] = locations.as_slice() {
            report.item.site = Sites::around(&request).of(&only.path, names_file);
        }
        report
    }

    /// Verifies that a download is the file that its publisher signed, as `evidence verify-artifact` does.
    pub fn verify_download(&self, download: &Download) -> Report {
        // The named signatures are read below, where those beside the file are.
        let without_signatures = Self { signatures: Vec::new(), ..self.clone() };
        let request = Request { allow_unsigned: self.allows_unsigned(), ..without_signatures.request() };
        let outcome = match self.with_repository(&request) {
            Ok(request) => artifact::verify(&download.artifacts, &self.signatures, &download.checksums, &request),
            Err(rejection) => pipeline::reject(*rejection, &request),
        };
        self.report(outcome, false)
    }

    fn report(&self, mut outcome: Outcome, is_summary: bool) -> Report {
        outcome.findings.extend(self.warning.clone());
        let item = Item { json: JsonForm::Verification, ..Item::result(".", model::Report::new(outcome)) };
        Report::new(item, self.base.now, is_summary)
    }

    /// Reads the files that the options name, the baseline among them.
    pub(crate) fn request(&self) -> Request {
        let request = self.request_for_one_run();
        Request { baseline: self.load_baseline(&request, Baseline::load).map(Arc::new), ..request }
    }

    /// An option that relaxes a check gives way here to one that asks for that check.
    fn request_for_one_run(&self) -> Request {
        let read_signature = |path: &PathBuf| LoadedFile::read_within(path, limits::SIGNATURE_BYTES);
        Request {
            subjects: self.subjects.iter().map(|path| Subject::open(path)).collect(),
            signatures: self.signatures.iter().map(read_signature).collect(),
            allow_unsigned: self.allows_unsigned(),
            is_first_release: self.base.is_first_release && self.baseline.is_none(),
            ..self.base.clone()
        }
    }

    fn allows_unsigned(&self) -> bool {
        self.base.allow_unsigned && !self.base.trust.requires_signature() && self.signatures.is_empty()
    }

    fn load_baseline(&self, request: &Request, load: fn(&Location, &Request) -> Baseline) -> Option<Baseline> {
        self.baseline.as_ref().map(|baseline| load(&baseline.0, request))
    }

    pub(crate) fn with_repository(&self, request: &Request) -> Result<Request, Rejection> {
        let repository = self.repository.as_deref().map(pipeline::open_repository).transpose()?;
        Ok(Request { repository: repository.map(Arc::new), ..request.clone() })
    }
}
