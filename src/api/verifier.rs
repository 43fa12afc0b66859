//! The caller's options, and the three things that can be done with them.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::TimeDelta;

use super::{Download, Error, Evidence, Report, Trust};
use crate::commands::batch::{self, Sites};
use crate::gather::Location;
use crate::kinds;
use crate::model::{self, Code, Excuses, Item, JsonForm, Verdict, Waiver, quote};
use crate::options::{Job, Options, Settings};
use crate::read::Reader;
use crate::run::Run;
use crate::trust::{TrustPolicy, TrustSettings};
use crate::util::text::count;
use crate::util::time::Time;

/// The options under which evidence is judged. Each does what the flag of the same name does.
///
/// But for `policy_ref`, they may be set in any order. One verifier may be used many times and from many threads. Keys, the policy and
/// the change are read when they are set, and all other files at each use. An option that cannot be applied to the evidence fails it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Verifier {
    pub(super) settings: Settings,
    own_trust: Option<TrustSettings>,
}

impl Verifier {
    /// A verifier that judges expiry as of `now`. It asks for nothing but that the evidence is intact.
    pub fn new(now: SystemTime) -> Self {
        let seconds = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().try_into().ok();
        let mut verifier = Self::at(seconds.and_then(Time::from_timestamp_secs).unwrap_or(Time::MAX_UTC));
        // A report may be rendered in any format, and some show items.
        verifier.settings.shown.items = true;
        verifier
    }

    pub(crate) fn at(now: Time) -> Self {
        let settings = Settings {
            now,
            is_now_given: false,
            reader: Reader::on_all_cores(),
            read: Default::default(),
            trust: Arc::default(),
            allow_unsigned: false,
            expect: Default::default(),
            policy: Default::default(),
            scopes: Default::default(),
            baseline: None,
            change: None,
            is_first_release: false,
            excuses: Excuses { now, ..Excuses::default() },
            paths: Default::default(),
            shown: Default::default(),
        };
        Self { settings, own_trust: None }
    }

    /// Requires a signature by these signers, or by those of the policy. It can be set only once.
    pub fn trust(mut self, trust: Trust) -> Result<Self, Error> {
        if self.own_trust.replace(trust.load().map_err(Error::new)?).is_some() {
            return Err(Error::new("whom to trust is said twice; put all signers into one `Trust`"));
        }
        Ok(self.with_policy_joined())
    }

    /// Adds a policy file, with its gates, requirements, signers and waivers, and the files that it extends. Every limit of
    /// every policy must hold. A name such as `builtin:sbom-ntia` is a ready-made policy, and never a file.
    pub fn policy(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.settings.policy.add_file(path.as_ref()).map_err(Error::new)?;
        Ok(self.with_policy_joined())
    }

    /// The same, for the text of such a file. The paths in it start from the working folder.
    pub fn policy_toml(mut self, toml: &str) -> Result<Self, Error> {
        self.settings.policy.add_text(toml).map_err(Error::new)?;
        Ok(self.with_policy_joined())
    }

    pub(super) fn with_policy_joined(mut self) -> Self {
        let Settings { now, policy, trust, excuses, .. } = &mut self.settings;
        let mut signers = policy.trust.clone();
        if let Some(own) = self.own_trust.clone() {
            signers.add(own);
        }
        *trust = TrustPolicy::new(signers, *now).into();
        excuses.waivers.retain(Waiver::is_for_one_run);
        excuses.waivers.splice(..0, policy.waivers.iter().cloned());
        excuses.now = *now;
        self
    }

    /// Compares with the previous release, or with the reports of an earlier run.
    pub fn baseline(mut self, baseline: impl Into<Evidence>) -> Self {
        self.settings.baseline = Some(baseline.into().0);
        self
    }

    /// Leaves out the gates that need a baseline, as for a first release. It has no effect beside a baseline.
    pub fn no_baseline(mut self, is_first_release: bool) -> Self {
        self.settings.is_first_release = is_first_release;
        self
    }

    /// Adds a file that is shipped, which the evidence must pin or attest.
    pub fn subject(mut self, path: impl AsRef<Path>) -> Self {
        self.settings.paths.subjects.push(path.as_ref().to_owned());
        self
    }

    /// Adds a signature to those that lie beside a checksum list or a download.
    pub fn signature(mut self, path: impl AsRef<Path>) -> Self {
        self.settings.paths.signatures.push(path.as_ref().to_owned());
        self
    }

    /// Looks the evidence's commit and tag up in this git repository. It needs the feature `git`.
    pub fn repo(mut self, path: impl AsRef<Path>) -> Self {
        self.settings.paths.repository = Some(path.as_ref().to_owned());
        self
    }

    /// Rejects evidence for any other project.
    pub fn expect_project(mut self, project: &str) -> Self {
        self.settings.expect.project = Some(project.to_owned());
        self
    }

    /// Rejects evidence for any other version.
    pub fn expect_version(mut self, version: &str) -> Self {
        self.settings.expect.version = Some(version.trim().to_owned());
        self
    }

    /// Rejects evidence for any other tag.
    pub fn expect_tag(mut self, tag: &str) -> Self {
        self.settings.expect.tag = Some(tag.trim().to_owned());
        self
    }

    /// Rejects evidence for any other commit. The id needs at least seven digits.
    pub fn expect_commit(mut self, commit: &str) -> Self {
        self.settings.expect.commit = Some(commit.trim().to_owned());
        self
    }

    /// Rejects evidence that is older than this.
    pub fn max_age(mut self, age: Duration) -> Self {
        self.settings.expect.max_age = Some(TimeDelta::from_std(age).unwrap_or(TimeDelta::MAX));
        self
    }

    /// Says that the loose files at this path from the checked folder are no evidence. `*` stands for any text. They are
    /// still scanned for secrets, and no manifest or entry of one is ever ignored. A download at such a path needs no
    /// chain and is not opened, unless a trusted list names it.
    pub fn ignore(mut self, pattern: &str) -> Self {
        self.settings.read.ignore.push(crate::util::pattern::Pattern::of_path(pattern));
        self
    }

    /// Whether every download must be there that a trusted list names, or whose signature is there.
    pub fn complete(mut self, complete: bool) -> Self {
        self.settings.read.complete = complete;
        self
    }

    /// Lets the entry with this id be failed or blocked.
    pub fn accept(mut self, id: &str) -> Self {
        self.settings.excuses.accept.push(id.to_owned());
        self
    }

    /// Turns the findings of this code into warnings, as a policy's waiver does, and shows the reason in the report. It
    /// excuses nothing that is wrong with the baseline itself. A blank reason is an error, and so is a code that no waiver
    /// lifts.
    pub fn waive(mut self, code: &str, reason: &str) -> Result<Self, Error> {
        let Some(code) = Code::named(code) else {
            return Err(Error::new(format!("{} is not a code; `evidence explain` lists them all", quote(code))));
        };
        if !code.is_waivable() {
            return Err(Error::new(format!("`{}` cannot be waived", code.name())));
        }
        if reason.trim().is_empty() {
            return Err(Error::new(format!("the reason for waiving `{}` is empty", code.name())));
        }
        self.settings.excuses.waivers.push(Waiver::for_one_run(code, reason.to_owned()));
        Ok(self)
    }

    /// Judges only this scope, and any other that is named so. The policy that has it must have been added.
    pub fn scope(mut self, name: &str) -> Result<Self, Error> {
        let known = &self.settings.policy.scopes.all;
        if known.iter().all(|scope| scope.name != name) {
            let names = crate::model::items::first_few(known.iter().map(|scope| quote(&scope.name)));
            let others = if known.is_empty() { "none".into() } else { names };
            return Err(Error::new(format!("the policy has no scope {}; it has {others}", quote(name))));
        }
        self.settings.scopes.insert(name.to_owned());
        Ok(self)
    }

    /// Whether warnings reject too.
    pub fn strict(mut self, strict: bool) -> Self {
        self.settings.excuses.strict = strict;
        self
    }

    /// Whether a signature that is not there only warns. It has no effect once anyone is trusted, or a signature is named.
    pub fn allow_unsigned(mut self, allow: bool) -> Self {
        self.settings.allow_unsigned = allow;
        self
    }

    /// Whether the files of a checksum list that are not there are skipped.
    pub fn ignore_missing(mut self, ignore: bool) -> Self {
        self.settings.read.ignore_missing = ignore;
        self
    }

    /// Whether every format is scanned for secrets, as bundles and reports always are.
    pub fn scan_secrets(mut self, scan: bool) -> Self {
        self.settings.read.scan_secrets = scan;
        self
    }

    /// Whether the evidence is read a second time. By default, only bundles are.
    pub fn replay(mut self, replay: bool) -> Self {
        self.settings.read.replay = Some(replay);
        self
    }

    /// Whether a report shows each finding's message and the first line of each test's failure, masked and cut short.
    pub fn messages(mut self, show: bool) -> Self {
        self.settings.shown.messages = show;
        self
    }

    /// How many files are read at once. The default is the number of cores.
    pub fn jobs(mut self, jobs: NonZeroUsize) -> Self {
        self.settings.reader.jobs = jobs.get();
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
        let item = batch::verify_one(target, &self.run(Job::Verify), is_archive_report);
        Report::new(item, self.settings.now, is_archive_report)
    }

    /// Judges test, scan, coverage and SBOM reports together, as `evidence check` does. They need no manifest.
    pub fn check<E: Clone + Into<Evidence>>(&self, reports: &[E]) -> Report {
        let locations: Vec<_> = reports.iter().map(|evidence| evidence.clone().into().0).collect();
        let run = self.run(Job::Check);
        let evidence = run.gather_reports(&locations);
        let labelled = evidence.outcome.entries.iter().filter(|row| row.kind != kinds::FILE.name).count();
        let (read, names_file) =
            (count(labelled.max(evidence.reports.len()).max(evidence.documents.len()), "report"), evidence.names_file);
        let verdict = run.verdict(evidence);
        let headline = format!("{} {read}", if verdict.ok() { "passed" } else { "rejected" });
        let mut report = self.report(verdict.titled(headline), true);
        if let [only] = locations.as_slice() {
            report.item.site = Sites::around(&run.options).of(&only.path, names_file);
        }
        if self.settings.shown.is_last_in_process {
            std::mem::forget(run);
        }
        report
    }

    /// Verifies that a download is the file that its publisher signed, as `evidence verify-artifact` does.
    pub fn verify_download(&self, download: &Download) -> Report {
        let Download { artifacts, name, checksums } = download;
        let mut run = self.run(Job::Download);
        run.options.published_name = name.as_deref();
        let evidence = run.gather_downloads(artifacts, checksums);
        self.report(run.verdict(evidence), false)
    }

    fn report(&self, verdict: Verdict, is_summary: bool) -> Report {
        let item = Item { json: JsonForm::Verification, ..Item::result(".", model::Report::new(verdict)) };
        Report::new(item, self.settings.now, is_summary)
    }

    /// Reads the files that the options name.
    pub(crate) fn options(&self) -> Options<'_> {
        Options::load(&self.settings)
    }

    pub(crate) fn run(&self, job: Job) -> Run<'_> {
        Run::new(job, self.options())
    }
}
