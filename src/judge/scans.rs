//! The gates of `[findings]`, and the warning for new findings.

use super::rules::Ruling;
use super::{Judge, marks};
use crate::facts::findings::{self, FindingChanges, JoinedResult, JoinedScans};
use crate::facts::{self, Combined};
use crate::model::items::{Items, Rating, ReportFile, ScanTotals, first_few};
use crate::model::review::Beside;
use crate::model::{Code, Finding, quote};
use crate::policy::Limit;

pub struct Scans<'a> {
    all: Option<&'a JoinedScans<'a>>,
    /// The error says what a gate would need.
    finished: Result<&'a JoinedScans<'a>, String>,
    changes: Option<FindingChanges<'a>>,
    has_scan_in_baseline: bool,
    /// Whether `max` or `max-new` can be evaluated, and so decides in place of the scans' statuses.
    pub is_gated: bool,
    /// Findings of this rating or worse have breached a gate.
    breached: Option<Rating>,
    breached_by_new: Option<Rating>,
}

impl<'a> Scans<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let (all, old) = (now.findings.as_ref(), before.and_then(|before| before.findings.as_ref()));
        judge.outcome.review.overview.findings =
            Beside { now: all.map(JoinedScans::totals), before: old.map(JoinedScans::totals) };
        let changes = before.map(|_| FindingChanges::between(old, all));
        if let Some(changes) = &changes {
            judge.list_changes(changes.lists(&judge.waivers));
        }
        let mut finished =
            all.filter(|all| !all.tools.is_empty()).ok_or("a finished scan, and there is none".to_owned());
        if let Some(gone) = changes.as_ref().map(|changes| &changes.tools_gone).filter(|gone| !gone.is_empty()) {
            let names = first_few(gone.iter().map(|tool| quote(tool)));
            judge.ledger.skipped(format!("what {names} would find, which ran for the baseline and not now"));
            finished = Err(format!("a finished scan by {names}, as the baseline has"));
        }
        let has_scan_in_baseline = old.is_some_and(|old| !old.tools.is_empty());
        let is_gate = |limit: &Limit| {
            matches!(limit, Limit::MaxFindings(..))
                || (has_scan_in_baseline && matches!(limit, Limit::MaxNewFindings(..)))
        };
        let is_gated = finished.is_ok() && judge.has_rule(is_gate);
        Self { all, finished, changes, has_scan_in_baseline, is_gated, breached: None, breached_by_new: None }
    }

    pub fn max(&mut self, judge: &mut Judge<'_>, rating: Rating, most: u64) -> Ruling {
        let counted = match &self.finished {
            Ok(scans) => scans.active().filter(|found| found.result.rating >= rating),
            Err(needs) => return Ruling::Needs(needs.clone()),
        };
        at_most(judge, most, &or_worse(rating), counted, || lower(&mut self.breached, rating))
    }

    pub fn max_new(&mut self, judge: &mut Judge<'_>, rating: Rating, most: u64) -> Ruling {
        let counted = match (self.changes.as_ref().filter(|_| self.has_scan_in_baseline), &self.finished) {
            (None, _) => return Ruling::NeedsInBaseline("a finished scan"),
            (_, Err(needs)) => return Ruling::Needs(needs.clone()),
            (Some(changes), Ok(_)) => changes.new.iter().filter(|found| found.result.rating >= rating),
        };
        at_most(judge, most, &format!("new {}", or_worse(rating)), counted, || lower(&mut self.breached_by_new, rating))
    }

    pub fn max_suppressed(&self, judge: &mut Judge<'_>, most: u64) -> Ruling {
        match &self.finished {
            Ok(scans) => at_most(
                judge,
                most,
                "suppressed findings",
                scans.all.iter().filter(|found| found.result.is_suppressed),
                || (),
            ),
            Err(needs) => Ruling::Needs(needs.clone()),
        }
    }

    /// It comes after the gates, since they say which findings fail the run.
    pub fn warn_and_mark(&self, judge: &mut Judge<'_>) {
        let is_error = |found: &JoinedResult<'_>, is_new: bool| {
            let reaches = |least: Option<Rating>| least.is_some_and(|least| found.result.rating >= least);
            reaches(self.breached)
                || (is_new && reaches(self.breached_by_new))
                || (!self.is_gated && found.result.is_failing)
        };
        if let Some(changes) = &self.changes {
            if !judge.has_rule(|limit| matches!(limit, Limit::MaxNewFindings(..))) {
                warn_of_new(judge, changes);
            }
            marks::findings(judge, changes.new.iter().map(|found| (found, is_error(found, true))), true);
        } else {
            let failing = self.all.into_iter().flat_map(JoinedScans::active).filter(|found| is_error(found, false));
            marks::findings(judge, failing.map(|found| (found, true)), false);
        }
    }
}

fn lower(least: &mut Option<Rating>, rating: Rating) {
    *least = Some(least.map_or(rating, |known| known.min(rating)));
}

/// Without items, equal results in several reports cannot be joined, and only copies of a whole report count once.
pub fn totals(reports: &[ReportFile]) -> Option<ScanTotals> {
    let mut all = None;
    for file in facts::without_copies(reports) {
        if let Items::Findings(scan) = &file.report.items {
            let sum: &mut ScanTotals = all.get_or_insert_default();
            let ScanTotals { critical, high, medium, low, suppressed } = scan.totals;
            sum.critical += critical;
            sum.high += high;
            sum.medium += medium;
            sum.low += low;
            sum.suppressed += suppressed;
        }
    }
    all
}

fn or_worse(rating: Rating) -> String {
    match rating {
        Rating::Critical => "critical findings".into(),
        Rating::Low => "findings".into(),
        _ => format!("findings that are {} or worse", rating.name()),
    }
}

/// The worst are named first.
fn names(found: &mut [&JoinedResult<'_>]) -> String {
    found.sort_by_key(|found| std::cmp::Reverse(found.result.rating));
    first_few(found.iter().map(|found| findings::name(found.result)))
}

fn at_most<'f>(
    judge: &mut Judge<'_>,
    most: u64,
    what: &str,
    all: impl Iterator<Item = &'f JoinedResult<'f>>,
    on_breach: impl FnOnce(),
) -> Ruling {
    let mut counted: Vec<_> = all.filter(|found| !judge.waivers.excuse_result(found.result, found.file)).collect();
    let amount = counted.len();
    if amount as u64 <= most {
        return Ruling::of(amount, []);
    }
    on_breach();
    let message = format!("expected at most {most} {what}, found {amount}: {}", names(&mut counted));
    Ruling::of(amount, [Finding::new(Code::PolicyFindings, message)])
}

fn warn_of_new(judge: &mut Judge<'_>, changes: &FindingChanges<'_>) {
    let severe = changes.new.iter().filter(|found| found.result.rating >= Rating::High);
    let mut severe: Vec<_> = severe.filter(|found| !judge.waivers.excuse_result(found.result, found.file)).collect();
    if !severe.is_empty() {
        let amount = crate::util::text::count(severe.len(), "new finding");
        let message = format!("{amount}, high or critical: {}", names(&mut severe));
        judge.findings.push(Finding::new(Code::NewFindings, message));
    }
}
