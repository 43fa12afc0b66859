//! What is left of a report's failure once waivers, retries, VEX and the gates have had their say.

use std::collections::{HashMap, HashSet};

use super::judge::Judge;
use crate::facts::vex::Vex;
use crate::facts::{findings, test_results};
use crate::model::items::{Items, ReportFile, Scan, TestResult, TestRun, first_few, first_few_of};
use crate::model::{Change, Code, Entry, Finding, Severity, Status, quote};

#[derive(Default)]
pub struct Allowances {
    by_entry: HashMap<String, Allowance>,
    /// The entries with a test that is not waived, and did not fail in the baseline.
    pub newly_failing: HashSet<String>,
}

enum Allowance {
    /// Every failing item is excused, and this is the status of the rest.
    Excused(Status),
    /// A gate on findings has judged the scan.
    Gated,
    /// No test ran here, but one did in another report.
    EmptyShard,
    /// The entry fails, and this says for what.
    None(String),
}

/// `vex` is absent if the reports have no items but the first few that fail.
pub(super) fn allowances<'a>(
    judge: &mut Judge<'_>,
    reports: &'a [ReportFile],
    vex: Option<&Vex<'a>>,
    has_findings_gate: bool,
) -> Allowances {
    let has_run_a_test =
        reports.iter().any(|file| matches!(&file.report.items, Items::Tests(run) if run.totals.run() > 0));
    let mut allowances = HashMap::new();
    for file in reports {
        let allowance = match &file.report.items {
            items if items.status() == Status::Pass => continue,
            Items::Tests(run) => of_tests(judge, file, run, vex.is_some(), has_run_a_test),
            Items::Findings(scan) if !scan.is_finished => Allowance::None("the scanner did not finish".into()),
            Items::Findings(scan) => match of_scan(judge, file, scan, vex) {
                Allowance::None(_) | Allowance::Excused(Status::Warn) if has_findings_gate => Allowance::Gated,
                other => other,
            },
            Items::Coverage(_) => Allowance::None("it has no lines".into()),
            Items::Components(_) => Allowance::None("it has no package".into()),
            Items::Attestations(_) => Allowance::None("it attests a failure".into()),
            Items::Vex(_) => continue,
        };
        // A file may have been read as two kinds, and then what fails in either counts.
        if !matches!(allowances.get(&file.id), Some(Allowance::None(_))) {
            allowances.insert(file.id.clone(), allowance);
        }
    }
    let is_allowed = |file: &&ReportFile| {
        !file.report.items.status().is_passing()
            && matches!(allowances.get(&file.id), Some(Allowance::Excused(_) | Allowance::Gated))
    };
    let allowed: Vec<_> = reports.iter().filter(is_allowed).collect();
    if !allowed.is_empty() {
        let names = first_few(allowed.iter().map(|file| quote(&file.path)));
        judge.ledger.also_done(format!("what fails in {names}: the policy decides on it, in place of the status"));
    }
    Allowances { by_entry: allowances, newly_failing: HashSet::new() }
}

fn of_tests(
    judge: &mut Judge<'_>,
    file: &ReportFile,
    run: &TestRun,
    has_items: bool,
    has_run_a_test: bool,
) -> Allowance {
    let mut failed = test_results::of_report(file, run, judge.gates.reading.retries);
    failed.retain(|test| test.result == TestResult::Failed && !judge.waivers.excuse_test(test));
    let total = if has_items { failed.len() } else { run.totals.failed as usize };
    if total > 0 {
        Allowance::None(format!("failed: {}", first_few_of(failed.iter().map(|test| quote(test.id)), total)))
    } else if run.has_other_failure {
        Allowance::None("the run failed outside its tests".into())
    } else if run.is_cut_short {
        Allowance::None("the run was cut short".into())
    } else if run.totals.run() > 0 {
        Allowance::Excused(Status::Pass)
    } else if has_run_a_test {
        Allowance::EmptyShard
    } else {
        Allowance::None("no test ran".into())
    }
}

fn of_scan<'a>(judge: &mut Judge<'_>, file: &ReportFile, scan: &'a Scan, vex: Option<&Vex<'a>>) -> Allowance {
    let Some(vex) = vex else {
        let total = (scan.totals.critical + scan.totals.high).max(scan.errors) as usize;
        return Allowance::None(format!("found: {}", first_few_of(scan.results.iter().map(findings::name), total)));
    };
    let mut left: Vec<_> = scan.results.iter().filter(|result| !findings::is_suppressed(result, vex)).collect();
    left.retain(|result| !judge.waivers.excuse_result(result, file));
    let mut failing: Vec<_> = left.iter().filter(|result| result.is_failing).collect();
    if failing.is_empty() {
        return Allowance::Excused(if left.iter().any(|result| result.is_warning) {
            Status::Warn
        } else {
            Status::Pass
        });
    }
    failing.sort_by_key(|result| std::cmp::Reverse(result.rating));
    Allowance::None(format!(
        "found: {}",
        first_few_of(failing.iter().map(|result| findings::name(result)), failing.len())
    ))
}

impl Allowances {
    /// Drops or softens the findings about a status that the policy allows, and names the items behind the others.
    /// `least` is the policy's `min-status`.
    pub fn apply(&self, findings: &mut Vec<Finding>, entries: &[Entry], least: Option<Status>) {
        if self.by_entry.is_empty() {
            return;
        }
        let mut statuses_before = HashMap::new();
        for entry in entries {
            if let Some(Change::Worse(before)) = entry.change {
                statuses_before.insert(&entry.id, before);
            }
        }
        findings.retain_mut(|finding| {
            let Some((id, allowance)) = finding.entry.as_ref().and_then(|id| self.by_entry.get_key_value(id)) else {
                return true;
            };
            let reaches =
                |status: &Status, least: Option<Status>| least.is_some_and(|least| status.rank() >= least.rank());
            match (finding.code, allowance) {
                (Code::EntryNotPassing, Allowance::Excused(_) | Allowance::Gated) => return false,
                (Code::EntryNotPassing | Code::StatusRegression, Allowance::EmptyShard) => {
                    finding.message += ": no test ran in it, but some did in another report";
                    finding.severity = Severity::Warning;
                }
                (Code::EntryNotPassing, Allowance::None(why)) => finding.message += &format!("; {why}"),
                (Code::PolicyStatusTooLow, Allowance::Excused(status)) => return !reaches(status, least),
                (Code::StatusRegression, Allowance::Excused(status))
                    if reaches(status, statuses_before.get(id).copied()) =>
                {
                    return false;
                }
                (Code::StatusRegression, Allowance::Gated) => {
                    finding.message += "; the gates on findings decide";
                    finding.severity = Severity::Warning;
                }
                _ => {}
            }
            true
        });
    }
}
