//! Holds the evidence against what the caller wants: statuses, expectations, the baseline and the policy's rules. Judging
//! opens no file, and only adds findings.

mod adjustments;
mod baseline;
mod change;
mod components;
mod coverage;
mod downloads;
mod expectations;
mod item_waivers;
mod licenses;
mod marks;
mod own_rules;
mod requirements;
mod rules;
mod scans;
mod scopes;
mod statuses;
mod test_gates;

use std::collections::HashSet;

use self::adjustments::Adjustments;
pub use self::baseline::Baseline;
pub use self::downloads::judge_download;
use self::item_waivers::ItemWaivers;
use self::rules::Readings;
use self::scopes::View;
pub use self::scopes::prepare;
use self::statuses::Allowances;
use crate::facts::Combined;
use crate::facts::change::ScopedChange;
use crate::facts::findings::Places;
use crate::gather::{Document, Evidence, Part};
use crate::model::items::ReportFile;
use crate::model::review::{ChangeList, Changes};
use crate::model::{ContentStatus, Entry, Findings, Ledger, Outcome};
use crate::options::{Job, Options};
use crate::policy::Policy;

/// What every part of judging works with.
struct Judge<'a> {
    job: Job,
    options: &'a Options<'a>,
    /// With what the scope adds to it. `options.policy` lacks that.
    policy: &'a Policy,
    /// The number of the scope whose files are judged. It is absent where all files are.
    scope: Option<usize>,
    change: Option<&'a ScopedChange<'a>>,
    baseline: Option<&'a Baseline>,
    waivers: ItemWaivers<'a>,
    parts: &'a [Part],
    reports: &'a [ReportFile],
    documents: &'a [Document],
    outcome: &'a mut Outcome,
    findings: &'a mut Findings,
    ledger: &'a mut Ledger,
}

/// Evidence that could not be read is not judged. Every check that was asked for then stays open in the ledger.
pub fn judge(job: Job, evidence: &mut Evidence, baseline: Option<&Baseline>, options: &Options<'_>) {
    let Evidence {
        outcome, findings, ledger, parts, reports, documents, has_items, statuses, regressions, record, ..
    } = evidence;
    if parts.is_empty() {
        return;
    }
    change::record(job, options, ledger);
    let scopes = &options.policy.scopes;
    let adjustments = prepare(if *has_items { reports } else { &mut [] }, options);
    if job != Job::Download && options.excuses.waivers.iter().any(|waiver| waiver.scope.is_some()) {
        findings.assign_scopes(|path| scopes.waiver_number(scopes.number_of(path)));
    }
    let views = scopes::views(reports, baseline.and_then(Baseline::usable_reports), &outcome.entries, options);
    let (policy, waivers) = (&options.policy, ItemWaivers::of(&options.excuses, None));
    let mut whole = Judge {
        job,
        options,
        policy,
        scope: None,
        change: None,
        baseline,
        waivers,
        parts,
        reports,
        documents,
        outcome,
        findings,
        ledger,
    };
    // A download answers `--expect-commit` by its chain, and has no answer to the rest.
    if job == Job::Download {
        return downloads::judge_all(&mut whole);
    }
    expectations::check(&mut whole);
    let mut compare =
        |judge: &mut Judge<'_>, allowances: &Allowances| baseline::check(judge, regressions, record, allowances);
    let mut all = Allowances::default();
    for (view, adjustments) in views.iter().zip(adjustments) {
        if scopes.all.is_empty() {
            judge_view(&mut whole, view, adjustments, *has_items, statuses, &mut compare);
            return;
        }
        if scopes::admit(&mut whole, view, &views) {
            // The entries of all scopes are compared with the baseline's together, once it is known what each excuses.
            let judge = |whole: &mut Judge<'_>| {
                judge_view(whole, view, adjustments, *has_items, statuses, &mut |_, _| HashSet::new())
            };
            all.include(scopes::apart(&mut whole, view, judge));
        }
    }
    compare(&mut whole, &all);
    rules::check_requirements(&mut whole, &all);
}

/// Judges the reports of one scope, or all of them. `compare` gives the ids of the entries that have got worse.
fn judge_view(
    whole: &mut Judge<'_>,
    view: &View<'_>,
    adjustments: Adjustments,
    has_items: bool,
    statuses: &[ContentStatus],
    compare: &mut dyn FnMut(&mut Judge<'_>, &Allowances) -> HashSet<String>,
) -> Allowances {
    let Judge { job, options, baseline, parts, documents, .. } = *whole;
    let (policy, reports, change, scopes) = (&*view.policy, view.reports, view.change.as_ref(), &options.policy.scopes);
    let places = Places::of(reports, change);
    let waivers = ItemWaivers::of(&options.excuses, scopes.waiver_number(view.number)).with_places(&places);
    let (outcome, findings, ledger) = (&mut *whole.outcome, &mut *whole.findings, &mut *whole.ledger);
    let scope = Some(view.number).filter(|_| !scopes.all.is_empty());
    let mut judge = Judge {
        job,
        options,
        policy,
        scope,
        change,
        baseline,
        waivers,
        parts,
        reports,
        documents,
        outcome,
        findings,
        ledger,
    };

    let now = Combined::of(if has_items { reports } else { &[] }, policy.reading, &judge.waivers, &places);
    let before =
        view.before.map(|old| Combined::of(old, policy.reading, &judge.waivers, &Places::of_baseline(old, change)));
    judge.outcome.review.changes = before.is_some().then(Changes::default);
    let readings = Readings::of(&mut judge, &now, before.as_ref());
    if !has_items {
        judge.outcome.review.overview.findings.now = scans::totals(reports);
    }

    let allowances = Allowances::of(&mut judge, has_items, readings.scans.is_gated);
    let regressed = compare(&mut judge, &allowances);
    statuses::check(&mut judge, statuses, &allowances, &readings.tests.newly_failing, &regressed);
    rules::check(&mut judge, readings, &allowances);
    allowances.record(&mut judge);
    adjustments.record(&mut judge);
    for (waiver, items) in judge.waivers.counts() {
        *judge.outcome.waived_items.entry(waiver).or_default() += items;
    }
    allowances
}

impl Judge<'_> {
    /// Whether an entry is among those that are judged here.
    fn is_about(&self, entry: &Entry) -> bool {
        if self.job == Job::Download {
            return true;
        }
        let scopes = &self.options.policy.scopes;
        let number = scopes.number_of(&entry.path);
        self.scope.map_or_else(|| self.options.chooses(scopes.all.get(number)), |own| own == number)
    }

    fn list_changes(&mut self, lists: impl IntoIterator<Item = ChangeList>) {
        if let Some(changes) = &mut self.outcome.review.changes {
            changes.lists.extend(lists);
        }
    }

    fn has_rule(&self, is_it: impl Fn(&crate::policy::Limit) -> bool) -> bool {
        self.policy.rules.iter().any(|rule| is_it(&rule.limit))
    }
}
