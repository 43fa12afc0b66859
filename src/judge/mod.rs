//! Holds the evidence against what the caller wants: statuses, expectations, the baseline and the policy's rules. Judging
//! opens no file, and only adds findings.

mod adjustments;
mod baseline;
mod change;
mod components;
mod coverage;
mod expectations;
mod item_waivers;
mod licenses;
mod marks;
mod requirements;
mod rules;
mod scans;
mod statuses;
mod test_gates;

pub use self::adjustments::adjust;
pub use self::baseline::Baseline;
use self::item_waivers::ItemWaivers;
use self::rules::Readings;
use self::statuses::Allowances;
use crate::facts::Combined;
use crate::facts::change::ScopedChange;
use crate::gather::{Evidence, Part};
use crate::model::items::ReportFile;
use crate::model::review::{ChangeList, Changes};
use crate::model::{Findings, Ledger, Outcome};
use crate::options::{Job, Options};
use crate::policy::Policy;

/// What every part of judging works with.
struct Judge<'a> {
    job: Job,
    options: &'a Options<'a>,
    /// With what the scope adds to it. `options.policy` lacks that.
    policy: &'a Policy,
    change: Option<&'a ScopedChange<'a>>,
    baseline: Option<&'a Baseline>,
    waivers: ItemWaivers<'a>,
    parts: &'a [Part],
    reports: &'a [ReportFile],
    outcome: &'a mut Outcome,
    findings: &'a mut Findings,
    ledger: &'a mut Ledger,
}

/// Evidence that could not be read is not judged. Every check that was asked for then stays open in the ledger.
pub fn judge(job: Job, evidence: &mut Evidence, baseline: Option<&Baseline>, options: &Options<'_>) {
    let Evidence { outcome, findings, ledger, parts, reports, has_items, statuses, regressions, record, .. } = evidence;
    if parts.is_empty() {
        return;
    }
    change::record(job, options, ledger);
    let adjustments = adjust(if *has_items { reports } else { &mut [] }, options);
    let waivers = ItemWaivers::of(&options.excuses);
    let change = options.change.as_deref().map(ScopedChange::of_all);
    let (policy, change) = (&options.policy, change.as_ref());
    let mut judge =
        Judge { job, options, policy, change, baseline, waivers, parts, reports, outcome, findings, ledger };
    // A download answers `--expect-commit` by its chain, and has no answer to the rest.
    if job != Job::Download {
        expectations::check(&mut judge);
    }

    let reading = options.policy.reading;
    let now = Combined::of(if *has_items { reports } else { &[] }, reading, &judge.waivers);
    let before = baseline.and_then(Baseline::usable_reports).map(|old| Combined::of(old, reading, &judge.waivers));
    judge.outcome.review.changes = before.is_some().then(Changes::default);
    let readings = Readings::of(&mut judge, &now, before.as_ref());
    if !*has_items {
        judge.outcome.review.overview.findings.now = scans::totals(reports);
    }

    let allowances = Allowances::of(&mut judge, *has_items, readings.scans.is_gated);
    let regressed = baseline::check(&mut judge, regressions, record, &allowances);
    statuses::check(&mut judge, statuses, &allowances, &readings.tests.newly_failing, &regressed);
    rules::check(&mut judge, readings, &allowances);
    allowances.record(&mut judge);
    adjustments.record(&mut judge);
    judge.outcome.waived_items = judge.waivers.counts();
}

impl Judge<'_> {
    fn list_changes(&mut self, lists: impl IntoIterator<Item = ChangeList>) {
        if let Some(changes) = &mut self.outcome.review.changes {
            changes.lists.extend(lists);
        }
    }

    fn has_rule(&self, is_it: impl Fn(&crate::policy::Limit) -> bool) -> bool {
        self.policy.rules.iter().any(|rule| is_it(&rule.limit))
    }
}
