//! The one route to a verdict: gather the evidence, judge it, and settle.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::formats::Rank;
use crate::gather::download::{self, Artifact};
use crate::gather::{self, Evidence, Gatherer, Location, branch, detect, loose};
use crate::judge::{Baseline, judge, judge_download, prepare};
use crate::model::{Case, Check, Code, Excuses, Extent, Purpose, Verdict, Waiver};
use crate::options::{Job, Options};
use crate::policy::Scope;
use crate::read::Reader;
use crate::source::Target;
use crate::util::parallel;

/// One job under one set of options. It may give any number of verdicts, all against the same baseline.
pub struct Run<'a> {
    pub job: Job,
    pub options: Options<'a>,
    baseline: OnceLock<Option<Baseline>>,
}

impl<'a> Run<'a> {
    pub fn new(job: Job, options: Options<'a>) -> Self {
        Self { job, options, baseline: OnceLock::new() }
    }

    pub fn gatherer(&self) -> Gatherer<'_> {
        self.options.gatherer(self.job, self.options.reader.clone(), self.options.judges_items(self.job))
    }

    /// The evidence of a target that has a manifest, or that is an evidence branch.
    pub fn gather(&self, target: &Target, reader: &Reader) -> Evidence {
        self.with_what_fits(reader, |gatherer| {
            let Some(branch) = branch::at(target, gatherer) else { return gather::target(target, gatherer) };
            branch::gather(&branch, gatherer, &|bundle| self.judged(self.gather(bundle, reader)))
        })
    }

    /// An output never changes the verdict. If the items or messages that only it wants do not fit, it does without them.
    fn with_what_fits(&self, reader: &Reader, gather: impl Fn(&Gatherer<'_>) -> Evidence) -> Evidence {
        let (judges_items, shown) = (self.options.judges_items(self.job), &self.options.shown);
        if shown.messages || (shown.items && !judges_items) {
            let mut gatherer = self.options.gatherer(self.job, reader.clone(), true);
            gatherer.needs.messages = shown.messages;
            let evidence = gather(&gatherer);
            if evidence.findings.iter().all(|finding| finding.code != Code::LimitExceeded) {
                return evidence;
            }
        }
        gather(&self.options.gatherer(self.job, reader.clone(), judges_items))
    }

    /// The reports at these paths. The baseline is read beside them, since neither needs the other.
    pub fn gather_reports(&self, paths: &[Location]) -> Evidence {
        let (baseline, working_folder) = (self.options.baseline.as_ref(), self.options.shown.working_folder.as_deref());
        let reader = &self.options.reader;
        let gather = || self.with_what_fits(reader, |gatherer| loose::all(paths, baseline, working_folder, gatherer));
        parallel::both(reader.jobs, gather, || self.baseline()).0
    }

    /// Each download is judged by itself as soon as its chain is known, so that only its result is kept.
    pub fn gather_downloads(&self, artifacts: &[Artifact], checksums: &[PathBuf]) -> Evidence {
        let (options, scopes) = (&self.options, &self.options.policy.scopes);
        let terms_of = |(number, scope): (usize, Option<&Scope>)| download::Scope {
            number,
            name: scope.map(|scope| scope.name.clone()),
            waiver_number: scopes.waiver_number(number),
            is_chosen: options.chooses(scope),
            trust: options.trust.for_scope(number, scope.and_then(|scope| scope.signers)),
        };
        let terms = download::Terms {
            published: options.published_name,
            signatures: &options.paths.signatures,
            checksums,
            complete: options.read.complete,
            has_scoped_trust: options.policy.has_scoped_trust(),
            scopes: scopes.all.iter().map(Some).chain([None]).enumerate().map(terms_of).collect(),
            number_of: &|path| scopes.number_of(path),
            judge: &|evidence, scope| judge_download(evidence, scope.number, options),
        };
        download::gather(artifacts, &terms, &self.gatherer())
    }

    pub fn baseline(&self) -> Option<&Baseline> {
        let location = self.options.baseline.as_ref().filter(|_| self.job != Job::Download);
        self.baseline.get_or_init(|| location.map(|location| self.load_baseline(location))).as_ref()
    }

    fn load_baseline(&self, location: &Location) -> Baseline {
        let gatherer = self.options.gatherer_of_input(self.job, self.options.trust.for_baseline().into());
        // A list among an earlier run's reports need not name them all. It only stands for its folder if it must be signed,
        // or if it is to be compared line by line.
        let takes_lists = self.job == Job::Compare || self.options.trust.requires_signature();
        let has_manifest = |target: &Target| {
            let manifest = detect::manifest(&detect::enter_nested(target, &gatherer), &gatherer);
            manifest.is_ok_and(|found| takes_lists || target.file.is_some() || found.format.rank() != Rank::List)
        };
        let mut evidence = match (self.job != Job::Check).then(|| location.open(&gatherer.reader)) {
            Some(Err(rejection)) => Evidence::stopped(rejection),
            Some(Ok(target)) if has_manifest(&target) => gather::target(&target, &gatherer),
            _ => loose::all(std::slice::from_ref(location), None, None, &gatherer),
        };
        let (record, mut reports) = (evidence.record.take(), std::mem::take(&mut evidence.reports));
        prepare(&mut reports, &self.options);
        let is_readable = evidence.extent != Extent::Stopped;
        // What is waived for one run is no excuse for an earlier one.
        let verdict = self.verdict_on_input(evidence, &self.options.policy.waivers);
        Baseline { verdict, record, reports, is_readable }
    }

    /// For evidence that is only read. It must be intact and authentic, and only these waivers excuse anything.
    pub fn verdict_on_input(&self, evidence: Evidence, waivers: &[Waiver]) -> Verdict {
        let Evidence { outcome, findings, ledger, extent, .. } = evidence;
        let requested = Vec::from_iter(self.options.trust.requires_signature().then_some(Check::Signature));
        let case =
            Case { outcome, findings, extent, requested, ledger, purpose: Purpose::Comparison, ..Case::default() };
        let excuses = Excuses { strict: false, accept: Vec::new(), waivers: waivers.to_vec(), now: self.options.now };
        Verdict::settle(case, &excuses)
    }

    fn judged(&self, mut evidence: Evidence) -> Evidence {
        judge(self.job, &mut evidence, self.baseline(), &self.options);
        evidence
    }

    pub fn verdict(&self, evidence: Evidence) -> Verdict {
        self.audited_verdict(evidence, None)
    }

    /// `audit` finds what is wrong with a document that is made from the verdict.
    pub fn audited_verdict(&self, evidence: Evidence, audit: Option<crate::model::Audit>) -> Verdict {
        let Evidence { mut outcome, mut findings, mut ledger, extent, mut other_ids, reports, .. } =
            self.judged(evidence);
        let (job, options) = (self.job, &self.options);
        findings.extend(options.trust.warnings().iter().cloned());
        if let Err(rejection) = &options.repository {
            findings.append(rejection.clone());
            ledger.blocked(Check::Repository);
        }
        if let Some(baseline) = self.baseline().filter(|_| !options.excuses.waivers.is_empty()) {
            other_ids.extend(baseline.verdict.entries.iter().map(|row| row.id.clone()));
        }
        options.record_inputs(job, &mut outcome);
        if job == Job::Check && options.shown.is_last_in_process {
            std::mem::forget(reports);
        }
        let purpose = match job {
            Job::Draft => Purpose::Draft,
            Job::Compare => Purpose::Comparison,
            Job::Verify | Job::Check | Job::Download | Job::Export => Purpose::Release,
        };
        let requested = options.requested(job);
        Verdict::settle(
            Case { outcome, findings, extent, requested, ledger, purpose, other_ids, audit },
            &options.excuses,
        )
    }
}
