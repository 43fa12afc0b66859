//! The gates of `[findings]`, and the warning for new findings.

use std::collections::{HashMap, HashSet};

use super::rules::Ruling;
use super::{Judge, marks};
use crate::facts::change::{Change, Tie};
use crate::facts::findings::{FindingChanges, JoinedResult, JoinedScans};
use crate::facts::{self, Combined};
use crate::model::items::{Items, Rating, ReportFile, ScanTotals, first_few};
use crate::model::review::Beside;
use crate::model::{Code, Finding, quote};
use crate::policy::Limit;

pub struct Scans<'a> {
    all: &'a [JoinedResult<'a>],
    changes: Option<FindingChanges<'a>>,
    has_scan: bool,
    has_scan_in_baseline: bool,
    /// These say what a gate would need: the baseline's scanners that did not finish now, and paths that fit the repository
    /// in one way, in this run and in the baseline.
    pub gone: Option<String>,
    tie: Option<String>,
    tie_in_baseline: Option<String>,
    /// Whether `max`, `max-new` or `max-changed` can be evaluated, and so decides in place of the scans' statuses.
    pub is_gated: bool,
    /// The addresses of the findings that have breached a gate.
    pub breaching: HashSet<usize>,
}

impl<'a> Scans<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let (all, old) = (now.findings.as_ref(), before.and_then(|before| before.findings.as_ref()));
        judge.outcome.review.overview.findings =
            Beside { now: all.map(JoinedScans::totals), before: old.map(JoinedScans::totals) };
        let change = judge.change.map(|change| change.whole);
        let changes = before.map(|_| FindingChanges::between(old, all, change));
        if let Some(changes) = &changes {
            judge.list_changes(changes.lists(&judge.waivers));
        }
        let gone = changes.as_ref().map(|changes| &changes.tools_gone).filter(|gone| !gone.is_empty()).map(|gone| {
            let names = first_few(gone.iter().map(|tool| quote(tool)));
            judge.ledger.skipped(format!("what {names} would find, which ran for the baseline and not now"));
            format!("a finished scan by {names}, as the baseline has")
        });
        let [has_scan, has_scan_in_baseline] = [all, old].map(|side| side.is_some_and(|side| !side.tools.is_empty()));
        let is_gate = |limit: &Limit| match limit {
            Limit::MaxFindings(..) => true,
            Limit::MaxNewFindings(..) => has_scan_in_baseline,
            Limit::MaxChangedFindings(..) => change.is_some(),
            _ => false,
        };
        Self {
            all: all.map(|all| all.all.as_slice()).unwrap_or_default(),
            changes,
            has_scan,
            has_scan_in_baseline,
            gone,
            tie: all.and_then(|all| tie(all, "")),
            tie_in_baseline: old.and_then(|old| tie(old, "the baseline's ")),
            is_gated: has_scan && judge.has_rule(is_gate),
            breaching: HashSet::new(),
        }
    }

    pub fn max(&mut self, judge: &mut Judge<'_>, rating: Rating, most: u64) -> Ruling {
        let counted = self.all.iter().filter(|found| is_open(found, rating));
        self.at_most(judge, most, &or_worse(rating), counted.collect())
    }

    pub fn max_new(&mut self, judge: &mut Judge<'_>, rating: Rating, most: u64) -> Ruling {
        let Some(changes) = self.changes.as_ref().filter(|_| self.has_scan_in_baseline) else {
            return Ruling::NeedsInBaseline("a finished scan");
        };
        let counted = changes.new.iter().filter(|found| found.result.rating >= rating).copied().collect();
        self.against_baseline(judge, most, &format!("new {}", or_worse(rating)), counted)
    }

    pub fn max_changed(&mut self, judge: &mut Judge<'_>, rating: Rating, most: u64) -> Ruling {
        self.on_the_change(judge, most, &or_worse(rating), |found| is_open(found, rating))
    }

    pub fn max_suppressed(&mut self, judge: &mut Judge<'_>, most: u64) -> Ruling {
        let counted = self.all.iter().filter(|found| found.result.is_suppressed);
        self.at_most(judge, most, "suppressed findings", counted.collect())
    }

    pub fn max_new_suppressed(&mut self, judge: &mut Judge<'_>, most: u64) -> Ruling {
        match self.changes.as_ref().filter(|_| self.has_scan_in_baseline) {
            Some(changes) => {
                self.against_baseline(judge, most, "newly suppressed findings", changes.newly_suppressed.clone())
            }
            None if judge.baseline.is_some() && judge.change.is_none() => Ruling::NeedsInBaseline("a finished scan"),
            None => self.on_the_change(judge, most, "suppressed findings", |found| found.result.is_suppressed),
        }
    }

    fn against_baseline(&mut self, judge: &mut Judge<'_>, most: u64, what: &str, all: Vec<JoinedResult<'_>>) -> Ruling {
        match self.tie.as_ref().or(self.tie_in_baseline.as_ref()) {
            Some(needs) => Ruling::Needs(needs.clone()),
            None => self.at_most(judge, most, what, all.iter().collect()),
        }
    }

    fn on_the_change(
        &mut self,
        judge: &mut Judge<'_>,
        most: u64,
        what: &str,
        counts: impl Fn(&JoinedResult<'_>) -> bool,
    ) -> Ruling {
        let change = match self.fitting_change(judge) {
            Ok(change) => change,
            Err(ruling) => return ruling,
        };
        let counted = self.all.iter().filter(|found| counts(found) && found.is_on(change));
        self.at_most(judge, most, &format!("{what} on the change"), counted.collect())
    }

    /// The change, if the findings can be placed in it.
    fn fitting_change<'j>(&self, judge: &mut Judge<'j>) -> Result<&'j Change, Ruling> {
        let change = judge.change.ok_or(Ruling::NeedsChange)?.whole;
        if let Some(needs) = &self.tie {
            return Err(Ruling::Needs(needs.clone()));
        }
        let mut past_the_end = self.all.iter().filter(|found| found.is_past_the_end(change));
        let Some(found) = past_the_end.find(|found| !judge.waivers.excuse_result(found.result, found.file)) else {
            return Ok(change);
        };
        let (report, name) = (quote(&found.file.path), found.name());
        Err(Ruling::Needs(format!(
            "a scan of the changed code, but {report} is stale: it has {name}, past the end of that file"
        )))
    }

    fn no_scan(&self) -> Ruling {
        Ruling::Needs(self.gone.clone().unwrap_or_else(|| "a finished scan, and there is none".into()))
    }

    /// An own rule needs what the gates need. The result says of a finding in any report whether it is new.
    pub fn for_rule(
        &self,
        judge: &mut Judge<'_>,
        needs_baseline: bool,
        needs_change: bool,
    ) -> Result<impl Fn(&JoinedResult<'_>) -> bool + use<'a>, Ruling> {
        let (mut joined, mut new_identities) = (HashMap::new(), HashSet::new());
        if needs_baseline {
            let changes = self.changes.as_ref().filter(|_| self.has_scan_in_baseline);
            let new = &changes.ok_or(Ruling::NeedsInBaseline("a finished scan"))?.new;
            if let Some(needs) = self.tie.as_ref().or(self.tie_in_baseline.as_ref()) {
                return Err(Ruling::Needs(needs.clone()));
            }
            joined.extend(self.all.iter().map(|found| (found.result.address(), false)));
            joined.extend(new.iter().map(|found| (found.result.address(), true)));
            new_identities.extend(new.iter().map(JoinedResult::identity));
        }
        if needs_change {
            self.fitting_change(judge)?;
        }
        if !self.has_scan {
            return Err(self.no_scan());
        }
        // Only one of the equal results of several reports was paired with the baseline's.
        Ok(move |found: &JoinedResult<'_>| {
            needs_baseline
                && joined
                    .get(&found.result.address())
                    .copied()
                    .unwrap_or_else(|| new_identities.contains(&found.identity()))
        })
    }

    fn at_most(&mut self, judge: &mut Judge<'_>, most: u64, what: &str, mut counted: Vec<&JoinedResult<'_>>) -> Ruling {
        if !self.has_scan {
            return self.no_scan();
        }
        counted.retain(|found| !judge.waivers.excuse_result(found.result, found.file));
        let amount = counted.len();
        let breach = (amount as u64 > most).then(|| {
            self.breaching.extend(counted.iter().map(|found| found.result.address()));
            let message = format!("expected at most {most} {what}, found {amount}: {}", names(&mut counted));
            Finding::new(Code::PolicyFindings, message)
        });
        Ruling::of(amount, breach).without(self.gone.clone())
    }

    /// It comes after the gates, since they say which findings fail the run.
    pub fn warn_and_mark(&self, judge: &mut Judge<'_>) {
        let is_breaching = |found: &JoinedResult<'_>| self.breaching.contains(&found.result.address());
        let is_error = |found: &JoinedResult<'_>| is_breaching(found) || (!self.is_gated && found.result.is_failing);
        let with_error = |found| (found, is_error(found));
        let Some(changes) = &self.changes else {
            let change = judge.change.map(|change| change.whole);
            let is_news = |found: &JoinedResult<'_>| {
                !found.result.is_suppressed && change.is_some_and(|change| found.is_on(change))
            };
            let marked = self.all.iter().filter(|found| is_error(found) || is_news(found));
            return marks::findings(judge, marked.map(with_error), false);
        };
        marks::findings(judge, changes.new.iter().map(with_error), true);
        let new: HashSet<_> = changes.new.iter().map(|found| found.result.address()).collect();
        let old = self.all.iter().filter(|found| is_breaching(found) && !new.contains(&found.result.address()));
        marks::findings(judge, old.map(with_error), false);
        if !judge.has_rule(|limit| matches!(limit, Limit::MaxNewFindings(..))) {
            warn_of_new(judge, changes);
        }
    }
}

fn is_open(found: &JoinedResult<'_>, least: Rating) -> bool {
    !found.result.is_suppressed && found.result.rating >= least
}

fn tie(scans: &JoinedScans<'_>, whose: &str) -> Option<String> {
    let (file, Tie(folders)) = scans.tie.as_ref()?;
    let [one, other] = folders.each_ref().map(|folder| quote(if folder.is_empty() { "." } else { folder }));
    Some(format!(
        "to know where the paths of {whose}{} begin, which fit both {one} and {other}: give its `root` under `[[scope]]`",
        quote(&file.path)
    ))
}

/// Without items, equal results in several reports cannot be joined, and only copies of a whole report count once.
pub fn totals(reports: &[ReportFile]) -> Option<ScanTotals> {
    let mut all = None;
    for file in facts::without_copies(reports) {
        if let Items::Findings(scan) = &file.report.items {
            all = Some(scan.totals.plus(all.unwrap_or_default()));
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
    first_few(found.iter().map(|found| found.name()))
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
