//! Many targets: which of them belong to a shard, and their verification in order.

mod rounds;
mod search;
mod site;
mod task;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use self::rounds::Rounds;
pub use self::site::Sites;
use self::task::Task;
use super::archive_report;
use crate::gather::{Evidence, Location};
use crate::judge::Baseline;
use crate::model::{Audit, Case, Clean, Excuses, Item, JsonForm, Outcome, Plan, Rejection, Report, Totals, Verdict};
use crate::read::Reader;
use crate::run::Run;
use crate::source::{Revision, Target};
use crate::util::digest::Digest;

#[derive(Clone, Copy)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub of: usize,
}

impl Shard {
    /// A bundle's shard follows from its name, so that adding one bundle moves no other.
    fn holds(self, key: &str) -> bool {
        let digest = Digest::sha256(key.as_bytes());
        let start = digest.as_bytes().iter().take(4).fold(0, |number, byte| number << 8 | usize::from(*byte));
        start % self.of + 1 == self.number
    }
}

/// Which targets the caller has named, and in which form their reports are wanted.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub paths: &'a [PathBuf],
    /// With `--ref`, the paths are those in this commit's tree.
    pub revision: Option<&'a Arc<Revision>>,
    pub recursive: bool,
    pub shard: Option<Shard>,
    pub archive_report: bool,
}

impl Selection<'_> {
    /// Whether the caller has asked about several targets, even if only one is found.
    pub fn is_many(&self) -> bool {
        self.recursive || self.paths.len() > 1 || self.shard.is_some()
    }
}

pub struct Batch<'a> {
    pub plan: Plan,
    pub totals: Totals,
    pub rounds: Rounds<'a>,
}

impl<'a> Batch<'a> {
    pub fn new(selection: &Selection<'_>, run: &'a Run<'a>) -> Self {
        let (Selection { revision, recursive, shard, archive_report, .. }, gatherer) = (*selection, run.gatherer());
        let (mut tasks, findings) = search::tasks(selection, &gatherer);
        // A waiver is written for the files of one release, so none applies to the search.
        let excuses = Excuses { strict: run.options.excuses.strict, ..Excuses::default() };
        let totals = Totals::new(Verdict::settle(Case::of(Outcome::default(), findings), &excuses));

        // Only shards are ever merged, so only they need the targets' digests.
        let member = |task: &Task| (task.key.clone(), shard.and_then(|_| task.identity(&gatherer)));
        let mut members: Vec<_> = tasks.iter().map(member).collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        if let Some(shard) = shard {
            tasks.retain(|task| shard.holds(&task.key));
        }
        let digest = |value: Value| Digest::sha256(value.to_string().as_bytes()).hex();
        let (commit, baseline) =
            (revision.map(|revision| revision.commit.to_string()), run.baseline().map(Baseline::fingerprint));
        let plan = Plan {
            shard: shard.map_or(1, |shard| shard.number),
            shards: shard.map_or(1, |shard| shard.of),
            bundles: tasks.len(),
            total: members.len(),
            set: digest(json!(members)),
            terms: digest(json!([run.options.fingerprint(), baseline, commit, recursive, archive_report])),
        };
        Self { plan, totals, rounds: Rounds::new(tasks, selection, run) }
    }
}

/// Verifies a target as a batch of one would.
pub fn verify_one(location: &Location, run: &Run<'_>, archive_report: bool) -> Item {
    let reader = &run.options.reader;
    verify_opened(location.open(reader), &location.path, &Sites::around(&run.options), run, reader, archive_report)
}

pub fn verify_opened(
    opened: Result<Target, Rejection>,
    path: &Path,
    sites: &Sites,
    run: &Run<'_>,
    reader: &Reader,
    archive_report: bool,
) -> Item {
    let evidence = opened.map_or_else(Evidence::stopped, |target| run.gather(&target, reader));
    let site = sites.of(path, evidence.names_file);
    let report = Report::new(run.audited_verdict(evidence, archive_report.then_some(archive_report::audit as Audit)));
    let json =
        if archive_report { JsonForm::ArchiveReport(archive_report::summary(&report)) } else { JsonForm::Verification };
    Item { target: Clean::typed_path(path), site, report, json }
}
