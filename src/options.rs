//! How the caller wants evidence judged. Nothing in here ever comes from the evidence.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::facts::change::Change;
use crate::formats::elizaos;
use crate::gather::{self, DocumentRule, Gatherer, Location, Needs, Subject};
use crate::model::{Check, Excuses, Expectations, Outcome, Rejection};
use crate::policy::{Need, Policy, Rule, Scope};
use crate::read::{Reader, ScanMode};
use crate::source::git::Repository;
use crate::source::host::LoadedFile;
use crate::trust::TrustPolicy;
use crate::util::digest::Digest;
use crate::util::limits;
use crate::util::pattern::Pattern;
use crate::util::pattern_index::PatternIndex;
use crate::util::time::{self, Time};

/// What a command wants a verdict for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Verify,
    /// The reports at any number of paths, with or without a manifest.
    Check,
    /// Whether anything has got worse since the baseline.
    Compare,
    Download,
    Draft,
    /// A verification before the files are handed on.
    Export,
}

/// What the `Verifier`'s methods have been given.
#[derive(Clone, Debug)]
pub struct Settings {
    pub now: Time,
    /// Only a time that the caller chose goes into a report, unless that is on downloads. The clock would make it differ
    /// from run to run.
    pub is_now_given: bool,
    pub reader: Reader,
    pub read: Reading,
    /// From the flags and from the policy. The signers of all scopes are among them.
    pub trust: Arc<TrustPolicy>,
    pub allow_unsigned: bool,
    pub expect: Expectations,
    pub policy: Policy,
    /// The names of the only scopes that are judged. Without any, all files are.
    pub scopes: BTreeSet<String>,
    pub baseline: Option<Location>,
    /// What a pull request changes. It is read when the caller names it, so that a mistake is wrong usage.
    pub change: Option<Arc<Change>>,
    /// Whether the caller has said that there is no baseline.
    pub is_first_release: bool,
    pub excuses: Excuses,
    pub paths: Paths,
    pub shown: Shown,
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub kind: Option<String>,
    pub replay: Option<bool>,
    pub scan_secrets: bool,
    pub ignore_missing: bool,
    pub ignore: Vec<Pattern>,
    /// Whether every download must be there that a trusted list names, or whose signature is there.
    pub complete: bool,
    pub since: Option<String>,
    pub elizaos: elizaos::Demands,
}

/// The files that are read anew at each use of a verifier.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    pub subjects: Vec<PathBuf>,
    pub signatures: Vec<PathBuf>,
    pub repository: Option<PathBuf>,
    /// Whether the repository is named for another option too, so that evidence without a commit does not leave it unused.
    pub is_repository_shared: bool,
}

/// What only an output needs. None of it changes a verdict.
#[derive(Clone, Debug, Default)]
pub struct Shown {
    pub items: bool,
    /// The findings' messages and the tests' failures, which are a stranger's free text.
    pub messages: bool,
    pub sha256: bool,
    /// With `/` between its parts. It only shortens paths.
    pub working_folder: Option<String>,
    /// The end of the process frees the items of large reports far more quickly than dropping them would.
    pub is_last_in_process: bool,
}

/// The settings for one use, with the files that they name. Everything borrows it, and nothing can make a changed copy.
pub struct Options<'a> {
    settings: &'a Settings,
    subjects: Vec<Subject>,
    signatures: Vec<LoadedFile>,
    pub repository: Result<Option<Repository>, Rejection>,
    /// The name under which the caller says that a download was published.
    pub published_name: Option<&'a str>,
}

impl std::ops::Deref for Options<'_> {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        self.settings
    }
}

impl<'a> Options<'a> {
    pub fn load(settings: &'a Settings) -> Self {
        let Paths { subjects, signatures, repository, is_repository_shared: _ } = &settings.paths;
        Self {
            settings,
            subjects: subjects.iter().map(|path| Subject::open(path)).collect(),
            signatures: signatures.iter().map(|path| LoadedFile::read_within(path, limits::SIGNATURE_BYTES)).collect(),
            repository: repository.as_deref().map(gather::open_repository).transpose(),
            published_name: None,
        }
    }

    /// An option that relaxes a check gives way to one that asks for that check. Only some jobs vouch for a release.
    fn allows_unsigned(&self, job: Job) -> bool {
        let is_allowed = self.allow_unsigned || matches!(job, Job::Check | Job::Compare | Job::Draft);
        is_allowed && !self.trust.requires_signature() && self.signatures.is_empty()
    }

    /// Whether a scope, or else the remainder, is to be judged.
    pub fn chooses(&self, scope: Option<&Scope>) -> bool {
        self.scopes.is_empty() || scope.is_some_and(|scope| self.scopes.contains(&scope.name))
    }

    fn rules(&self) -> impl Iterator<Item = &Rule> {
        let chosen = self.policy.scopes.all.iter().filter(|scope| self.chooses(Some(scope)));
        self.policy.rules.iter().chain(chosen.flat_map(|scope| &scope.policy.rules))
    }

    /// Whether `--no-baseline` leaves this gate out.
    pub fn skips(&self, rule: &Rule) -> bool {
        self.is_first_release
            && match rule.needs {
                Need::Baseline => self.baseline.is_none(),
                Need::Change => self.change.is_none(),
                Need::BaselineOrChange => self.baseline.is_none() && self.change.is_none(),
                Need::BaselineAndChange => self.baseline.is_none() || self.change.is_none(),
                Need::Signature | Need::Entries | Need::Reports => false,
            }
    }

    /// Whether the verdict depends on the single items of the reports.
    pub fn judges_items(&self, job: Job) -> bool {
        job == Job::Check || self.baseline.is_some() || self.change.is_some() || self.policy.needs_items()
    }

    fn ignore(&self) -> PatternIndex {
        let all = self.read.ignore.iter().chain(&self.policy.ignore);
        PatternIndex::new(all.map(|pattern| (0, pattern.as_str().to_owned())))
    }

    fn documents(&self) -> Vec<DocumentRule<'_>> {
        let (scopes, mut all) = (&self.policy.scopes, Vec::new());
        for (scope, policy) in
            [(None, &self.policy)].into_iter().chain((0..).map(Some).zip(scopes.all.iter().map(|scope| &scope.policy)))
        {
            let reaches = move |path: &str| scope.is_none_or(|scope| scope == scopes.number_of(path));
            let paths = policy.rules.iter().filter_map(|rule| rule.own()?.path.as_ref());
            all.extend(paths.map(|path| DocumentRule { path, reaches: Box::new(reaches) }));
        }
        all
    }

    pub fn gatherer(&self, job: Job, reader: Reader, keeps_items: bool) -> Gatherer<'_> {
        let Reading { kind, replay, scan_secrets, ignore_missing, ignore: _, complete: _, since, elizaos } = &self.read;
        let needs = Needs {
            scan: if job == Job::Export { Some(ScanMode::Export) } else { scan_secrets.then_some(ScanMode::On) },
            sha256: self.shown.sha256 || self.baseline.is_some() || self.policy.has_gates() || job == Job::Export,
            items: keeps_items,
            messages: false,
            statements: self
                .rules()
                .filter_map(Rule::own)
                .any(|own| ["predicate", "signer", "signed"].iter().any(|field| own.reads(field))),
            listed_reports: self.policy.has_gates(),
            unknown: matches!(job, Job::Check | Job::Draft),
        };
        Gatherer {
            now: self.now,
            reader,
            needs,
            kind: kind.as_deref(),
            custom_kinds: &self.policy.kinds,
            replay: *replay,
            ignore_missing: *ignore_missing,
            ignore: self.ignore(),
            documents: self.documents(),
            is_neighbour: false,
            trust: self.trust.clone(),
            allow_unsigned: self.allows_unsigned(job),
            signatures: &self.signatures,
            expect: &self.expect,
            subjects: &self.subjects,
            repository: self.repository.as_ref().ok().and_then(Option::as_ref),
            since: since.as_deref(),
            elizaos,
        }
    }

    /// For evidence that is only read: a baseline, or what `facts` prints. It needs the caller's signers, but nothing that
    /// is asked of one release. It is never handed on, and its names are masked where they are shown, so it is not scanned.
    pub fn gatherer_of_input(&self, job: Job, trust: Arc<TrustPolicy>) -> Gatherer<'_> {
        let listed_reports = self.policy.has_gates() || job != Job::Compare;
        Gatherer {
            needs: Needs { scan: Some(ScanMode::Off), sha256: true, items: true, listed_reports, ..Needs::default() },
            ignore: self.ignore(),
            documents: self.documents(),
            kind: self.read.kind.as_deref(),
            custom_kinds: &self.policy.kinds,
            replay: self.read.replay,
            trust,
            allow_unsigned: self.allows_unsigned(job),
            ..Gatherer::plain(self.now, self.reader.clone())
        }
    }

    /// Every check that is asked for. All fields are named here, so a new option does not compile until someone has decided
    /// whether it is a check.
    pub fn requested(&self, job: Job) -> Vec<Check> {
        let Settings {
            read: Reading { kind: _, replay, scan_secrets, ignore_missing: _, ignore: _, complete, since, elizaos },
            trust,
            expect: Expectations { project, version, tag, commit, max_age },
            policy: _,
            scopes: _,
            baseline,
            change,
            paths: Paths { subjects, signatures, repository, is_repository_shared },
            // These check nothing.
            now: _,
            is_now_given: _,
            reader: _,
            allow_unsigned: _,
            is_first_release: _,
            excuses: _,
            shown: _,
        } = self.settings;
        let elizaos::Demands { certification, required_tier, requirements } = elizaos;
        let is_signed_yet = job != Job::Draft;
        let flags = [
            (Check::History, since.is_some()),
            (Check::Replay, *replay == Some(true)),
            (Check::SecretScan, *scan_secrets || job == Job::Export),
            (Check::Signature, is_signed_yet && trust.requires_signature()),
            (Check::Builder, is_signed_yet && job != Job::Download && trust.requires_provenance()),
            (Check::ScopedTrust, self.policy.has_scoped_trust()),
            (Check::Complete, *complete),
            // A download reports by itself a named signature that fits nothing.
            (Check::DetachedSignature, job != Job::Download && !signatures.is_empty()),
            (Check::Version, version.is_some()),
            (Check::Project, project.is_some()),
            (Check::Tag, tag.is_some()),
            (Check::Commit, commit.is_some()),
            (Check::MaxAge, max_age.is_some()),
            (Check::Subjects, !subjects.is_empty()),
            (Check::Baseline, baseline.is_some()),
            (Check::Change, change.is_some()),
            (Check::Repository, repository.is_some() && !is_repository_shared),
            (Check::Certification, certification.is_some()),
            (Check::RequiredTier, required_tier.is_some()),
            (Check::Requirements, requirements.is_some()),
        ];
        let asked = flags.into_iter().filter(|(_, is_given)| *is_given).map(|(check, _)| check);
        let terms = trust.terms_checked().into_iter().filter(|_| is_signed_yet).map(|(check, _)| check);
        let rules = self.rules().filter(|rule| {
            !self.skips(rule) && !rule.is_early(self.now) && (is_signed_yet || rule.needs != Need::Signature)
        });
        // Each download meets the rules of its own scope, and a scope may have none.
        asked.chain(terms).chain(rules.filter(|_| job != Job::Download).map(Rule::check)).collect()
    }

    /// Everything but the baseline that a verdict depends on, which must be the same in all shards of a run. Files count
    /// by their content, since their paths differ between machines. All fields are named here too.
    pub fn fingerprint(&self) -> Value {
        let Settings {
            now,
            is_now_given,
            read: Reading { kind, replay, scan_secrets, ignore_missing, ignore, complete, since, elizaos },
            trust,
            allow_unsigned,
            expect: Expectations { project, version, tag, commit, max_age },
            policy,
            scopes,
            is_first_release,
            excuses: Excuses { strict, accept, waivers: _, now: _ },
            change,
            baseline: _,
            paths: _,
            reader: _,
            shown: _,
        } = self.settings;
        let elizaos::Demands { certification, required_tier, requirements } = elizaos;
        let content = |file: &LoadedFile| json!([file.bytes.as_deref().ok().map(Digest::sha256)]);
        let subject = |subject: &Subject| subject.file.as_ref().ok().map(|file| file.sha256.hex());
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            // Shards run at different moments, so the clock cannot count.
            "now": is_now_given.then(|| time::format(*now)),
            "read": [kind, since, required_tier],
            "flags": [replay, scan_secrets, strict, allow_unsigned, ignore_missing, is_first_release, complete],
            "ignore": ignore.iter().map(Pattern::as_str).collect::<BTreeSet<_>>(),
            "trust": trust.terms(),
            "signatures": self.signatures.iter().map(content).collect::<Vec<_>>(),
            "policy": [policy.digest(), policy.kinds.iter().map(|kind| kind.schema_sha256.hex()).collect::<BTreeSet<_>>()],
            "expected": [project, version, tag, commit, max_age.map(|age| age.num_milliseconds())],
            "subjects": self.subjects.iter().map(subject).collect::<BTreeSet<_>>(),
            "repository": self.repository.iter().flatten().map(|repository| repository.head().ok()).collect::<Vec<_>>(),
            "certification": certification.as_deref().map(content),
            "requirements": requirements.as_ref().map(|document| document.root().to_value()),
            // The other files under the folder of a diff may differ between machines, as their own outputs do.
            "change": change.as_deref().map(|Change { base, head, files, deleted, repository: _ }| {
                Digest::sha256(format!("{:?}", (base, head, files, deleted)).as_bytes())
            }),
            "accept": accept.iter().collect::<BTreeSet<_>>(),
            "scopes": scopes,
            "waive": self.excuses.waived_for_one_run(),
        })
    }

    /// The digest of the policy as it was applied. A pass that needed a flag must not be taken for one under the files alone.
    fn applied_policy(&self, job: Job) -> Option<Digest> {
        let digest = self.policy.digest()?;
        let adds_signers = !self.policy.trust.entries.is_empty() && self.trust.widens(&self.policy.trust);
        let ignored: BTreeSet<_> = self.read.ignore.iter().map(Pattern::as_str).collect();
        let relaxing = [
            ("no-baseline", self.rules().any(|rule| self.skips(rule)).into()),
            ("accept", json!((!self.excuses.accept.is_empty()).then(|| BTreeSet::from_iter(&self.excuses.accept)))),
            ("scope", json!(Some(&self.scopes).filter(|names| !names.is_empty()))),
            ("waive", json!(Some(self.excuses.waived_for_one_run()).filter(|codes| !codes.is_empty()))),
            ("allow-unsigned", (self.allow_unsigned && self.allows_unsigned(job)).into()),
            ("ignore-missing", self.read.ignore_missing.into()),
            ("ignore", json!((!ignored.is_empty()).then_some(&ignored))),
            ("no-replay", (self.read.replay == Some(false)).into()),
            ("kind", json!(self.read.kind)),
            ("name", json!(self.published_name)),
            ("trust", json!(adds_signers.then(|| self.trust.terms()))),
        ];
        let flags: Vec<(_, Value)> =
            relaxing.into_iter().filter(|(_, value): &(_, Value)| !value.is_null() && *value != false).collect();
        Some(if flags.is_empty() { digest } else { Digest::sha256(json!([digest, flags]).to_string().as_bytes()) })
    }

    /// Records what the verdict was computed from.
    pub fn record_inputs(&self, job: Job, outcome: &mut Outcome) {
        let applied_policy = self.applied_policy(job);
        outcome.applied_policy.clone_from(&applied_policy);
        let manifest = json!(outcome.control_files.first().map(|manifest| &manifest.sha256));
        let mut record = |key: &str, value| outcome.inputs.insert(key.to_owned(), value);
        record("version", json!(env!("CARGO_PKG_VERSION")));
        record("manifestSha256", manifest);
        record("policySha256", json!(self.policy.digest()));
        record("keyIds", json!(self.trust.key_ids()));
        if let Some(sha256) = self.trust.roots().sha256() {
            record("trustedRootSha256", json!(sha256));
        }
        if self.is_now_given {
            record("now", json!(time::format(self.now)));
        }
        // The report on downloads is the record of their admission, and a record needs its date even from the clock.
        if job == Job::Download {
            record("moment", json!(time::format(chrono::SubsecRound::trunc_subsecs(self.now, 0))));
            record("appliedPolicySha256", json!(applied_policy));
        }
    }
}
