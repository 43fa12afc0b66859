//! What is left of a report's failure once waivers, retries, VEX and the gates have had their say.

use std::collections::{HashMap, HashSet};

use super::Judge;
use crate::facts::vex::Vex;
use crate::facts::{findings, test_results};
use crate::model::items::{Items, ReportFile, Scan, TestResult, TestRun, first_few, first_few_of};
use crate::model::{Code, ContentStatus, Entry, Finding, FindingList, Severity, Status, Waivability, quote};
use crate::options::Job;
use crate::util::digest::Digest;

/// For the reports that do not simply pass. Two paths may give their reports one id, so each is also known by its digest.
pub struct Allowances(HashMap<(String, Option<Digest>), Allowance>);

pub enum Allowance {
    /// Every failing item is excused, and this is the status of the rest.
    Excused(Status),
    /// A gate on findings has judged the scan.
    Gated,
    /// No test ran here, but one did in another report.
    EmptyShard,
    /// The entry fails, and this says for what.
    None(String),
}

pub const EMPTY_SHARD: &str = ": no test ran in it, but some did in another report";

/// `newly_failing` and `regressed` are ids of entries.
pub fn check(
    judge: &mut Judge<'_>,
    statuses: &[ContentStatus],
    allowances: &Allowances,
    newly_failing: &HashSet<&str>,
    regressed: &HashSet<String>,
) {
    let mut findings = FindingList::default();
    let mut add = |finding: Finding, row: &Entry| {
        findings
            .push(Finding { waivability: Waivability::ByAccepting, ..finding.in_file(&row.path).for_entry(&row.id) });
    };
    for ContentStatus { row, status, recorded } in statuses {
        // A report that is too broken to show a status has an error of its own.
        let (Some(row), Some(status)) = (judge.outcome.entries.get_mut(*row), *status) else { continue };
        if let Some((least, place)) = recorded.as_ref().filter(|(least, _)| !allowances.reaches(row, *least)) {
            let message = format!("{}: expected at least the status `{least}`, found `{status}`", quote(&row.path));
            add(Finding::new(Code::StatusMismatch, message).against(place.clone()), row);
            row.add_code(Code::StatusMismatch.name());
        }
        // A comparison is about what has changed. A test may begin to fail in an entry that is new, or that had failed
        // already, so that no status gets worse.
        let is_news = newly_failing.contains(row.id.as_str()) && !regressed.contains(&row.id);
        if status.is_passing() || (judge.job == Job::Compare && !is_news) {
            continue;
        }
        let (why, mut severity) = match allowances.of_entry(row) {
            Some(Allowance::Excused(_) | Allowance::Gated) => continue,
            Some(Allowance::EmptyShard) => (EMPTY_SHARD.to_owned(), Severity::Warning),
            Some(Allowance::None(why)) => (format!("; {why}"), Severity::Error),
            None => (String::new(), Severity::Error),
        };
        if judge.job == Job::Compare && !judge.options.policy.needs_items() {
            severity = Severity::Warning;
        }
        let message = format!("the entry {} has the status `{status}`{why}", quote(&row.id));
        add(Finding::new(Code::EntryNotPassing, message).severity(severity), row);
    }
    judge.findings.extend(findings.finish("the target"));
}

impl Allowances {
    /// `vex` is absent if the reports have no items but the first few that fail.
    pub fn of<'a>(judge: &mut Judge<'a>, vex: Option<&Vex<'a>>, has_findings_gate: bool) -> Self {
        let reports = judge.reports;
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
            // Only the policy excuses anything, and never the items that were kept for an output.
            let is_idle = matches!(allowance, Allowance::Excused(_)) && !judge.options.policy.needs_items();
            if !is_idle {
                allowances.insert((file.id.clone(), file.sha256.clone()), allowance);
            }
        }
        Self(allowances)
    }

    pub fn of_entry(&self, row: &Entry) -> Option<&Allowance> {
        self.0.get(&(row.id.clone(), row.sha256.clone()))
    }

    /// Whether the entry has at least this status, once the items that are excused have left it.
    pub fn reaches(&self, row: &Entry, least: Status) -> bool {
        row.status.rank() >= least.rank()
            || matches!(self.of_entry(row), Some(Allowance::Excused(rest)) if rest.rank() >= least.rank())
    }

    pub fn record(&self, judge: &mut Judge<'_>) {
        let is_allowed = |file: &&ReportFile| {
            !file.report.items.status().is_passing()
                && matches!(
                    self.0.get(&(file.id.clone(), file.sha256.clone())),
                    Some(Allowance::Excused(_) | Allowance::Gated)
                )
        };
        let allowed: Vec<_> = judge.reports.iter().filter(is_allowed).collect();
        if !allowed.is_empty() {
            let names = first_few(allowed.iter().map(|file| quote(&file.path)));
            judge.ledger.also_done(format!("what fails in {names}: the policy decides on it, in place of the status"));
        }
    }
}

fn of_tests(
    judge: &mut Judge<'_>,
    file: &ReportFile,
    run: &TestRun,
    has_items: bool,
    has_run_a_test: bool,
) -> Allowance {
    let mut failed = test_results::of_report(file, run, judge.options.policy.reading.retries);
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
