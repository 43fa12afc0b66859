//! Holds the reports against the gates and the baseline, and writes down what a reviewer needs.

use serde_json::Value;

use super::statuses::{self, Allowances};
use super::{Gates, components, coverage, findings, test_gates};
use crate::facts::{self, Combined};
use crate::model::items::{Items, ReportFile, ScanTotals};
use crate::model::review::{ChangeList, Changes, Gate};
use crate::model::{Check, Code, Finding, Ledger, Outcome};
use crate::policy::Policy;
use crate::policy::item_waivers::ItemWaivers;
use crate::util::time::Time;

pub struct Evidence<'a> {
    pub reports: &'a [ReportFile],
    /// Whether their items were kept. They are whenever a gate, a waiver or a baseline needs them.
    pub has_items: bool,
    pub against: Against<'a>,
    /// The folder in which the command runs, with `/` between its parts. Only the paths of marks depend on it.
    pub working_folder: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Against<'a> {
    Baseline(&'a [ReportFile]),
    /// The caller has said that there is no baseline.
    FirstRelease,
    /// Another finding says why it cannot be read.
    Unreadable,
    Nothing,
}

/// What the gates of every table work with.
pub(super) struct Judge<'a> {
    pub gates: &'a Gates,
    pub waivers: ItemWaivers<'a>,
    pub outcome: &'a mut Outcome,
    pub ledger: &'a mut Ledger,
    pub against: Against<'a>,
    pub working_folder: Option<&'a str>,
}

/// A gate as the report lists it.
pub(super) struct Rule {
    /// Its key in the policy.
    pub key: &'static str,
    /// The key, and the severity if the gate has a limit for each.
    pub name: String,
    pub limit: Value,
}

impl Rule {
    pub fn new(key: &'static str, limit: impl Into<Value>) -> Self {
        Self { key, name: key.to_owned(), limit: limit.into() }
    }
}

/// Adds the gates' findings to the outcome. What it gives back must then be applied to the findings about statuses.
#[must_use]
pub fn judge(
    policy: &Policy,
    evidence: &Evidence<'_>,
    now: Time,
    outcome: &mut Outcome,
    ledger: &mut Ledger,
) -> Allowances {
    let (gates, waivers) = (&policy.gates, ItemWaivers::of(&policy.waivers, now));
    let Evidence { reports, has_items, against, working_folder } = *evidence;
    let mut judge = Judge { gates, waivers, outcome, ledger, against, working_folder };
    if !has_items {
        judge.outcome.review.overview.findings.now = scan_totals(reports);
        return statuses::allowances(&mut judge, reports, None, false);
    }
    let combined = Combined::of(reports, gates.reading, &judge.waivers);
    let before = if let Against::Baseline(reports) = against {
        Some(Combined::of(reports, gates.reading, &judge.waivers))
    } else {
        None
    };
    judge.outcome.review.changes = before.is_some().then(Changes::default);

    let newly_failing = test_gates::judge(&mut judge, &combined, before.as_ref());
    let has_findings_gate = findings::judge(&mut judge, &combined, before.as_ref());
    coverage::judge(&mut judge, &combined, before.as_ref());
    components::judge(&mut judge, &combined, before.as_ref());

    let mut allowances = statuses::allowances(&mut judge, reports, Some(&combined.vex), has_findings_gate);
    allowances.newly_failing = newly_failing;
    judge.outcome.waived_items = judge.waivers.counts();
    allowances
}

/// Without items, equal results in several reports cannot be joined, and only copies of a whole report count once.
fn scan_totals(reports: &[ReportFile]) -> Option<ScanTotals> {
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

impl Judge<'_> {
    /// Records a gate that was evaluated. It holds if there is no breach.
    pub fn record(&mut self, rule: Rule, value: impl Into<Value>, breaches: impl IntoIterator<Item = Finding>) {
        let findings_before = self.outcome.findings.len();
        for breach in breaches {
            self.outcome.findings.push(Finding { message: format!("`{}`: {}", rule.name, breach.message), ..breach });
        }
        self.ledger.done(Check::Policy(rule.key), "the policy's gates");
        let ok = self.outcome.findings.len() == findings_before;
        self.outcome.review.gates.push(Gate { rule: rule.name, limit: rule.limit, value: value.into(), ok });
    }

    /// Records a gate that has nothing to judge. `needs` is as in "a test report".
    pub fn missing(&mut self, rule: Rule, needs: &str) {
        let finding = Finding::new(Code::PolicyEvidenceMissing, format!("`{}` needs {needs}", rule.name));
        self.outcome.findings.push(self.ledger.cannot_check(Check::Policy(rule.key), finding));
        self.list_without_value(rule);
    }

    fn list_without_value(&mut self, rule: Rule) {
        self.outcome.review.gates.push(Gate { rule: rule.name, limit: rule.limit, value: Value::Null, ok: false });
    }

    /// Records a gate that has nothing to compare with. `what` is the evidence that the baseline would need.
    pub fn missing_baseline(&mut self, rule: Rule, what: &str) {
        match self.against {
            Against::FirstRelease => {
                self.ledger.skipped(format!("the gate `{}`, since there is no baseline", rule.key))
            }
            Against::Unreadable => {
                self.ledger.blocked(Check::Policy(rule.key));
                self.list_without_value(rule);
            }
            Against::Nothing => self.missing(rule, "a baseline, and there is none"),
            Against::Baseline(_) => self.missing(rule, &format!("{what} in the baseline, which has none")),
        }
    }

    pub fn list_changes(&mut self, lists: impl IntoIterator<Item = ChangeList>) {
        if let Some(changes) = &mut self.outcome.review.changes {
            changes.lists.extend(lists);
        }
    }
}
