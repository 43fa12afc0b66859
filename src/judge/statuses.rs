//! What is left of a report's failure once waivers, retries, VEX, the policy's severities and the gates have had their say.

use std::collections::{HashMap, HashSet};

use super::Judge;
use super::marks::{self, Failures};
use crate::facts::{findings, test_results};
use crate::model::items::{Items, ReportFile, Scan, ScanResult, TestResult, TestRun, first_few, first_few_of};
use crate::model::{Code, ContentStatus, Entry, Finding, FindingList, Severity, Status, Waivability, quote};
use crate::options::Job;
use crate::util::digest::Digest;

/// For the entries that do not simply pass. Two paths may give their entries one id, so each is also known by its digest.
#[derive(Default)]
pub struct Allowances(HashMap<(String, Option<Digest>), Standing>);

/// An entry may hold several reports, and in each part of this the worst of them decides.
struct Standing {
    allowance: Allowance,
    /// The status once the excused items have left, and the others are rated as the policy says.
    rest: Status,
    /// Whether that is worse for some report than what its scanner says.
    is_rated_up: bool,
}

pub enum Allowance {
    /// Every failing item is excused.
    Excused,
    /// A gate on findings has judged the scan.
    Gated,
    /// No test ran here, but one did in another report.
    EmptyShard,
    /// The entry fails, and this says for what.
    None(String),
}

impl Allowance {
    fn strictness(&self) -> u8 {
        match self {
            Self::Excused => 0,
            Self::Gated => 1,
            Self::EmptyShard => 2,
            Self::None(_) => 3,
        }
    }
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
    let rated_up = allowances.rated_up_beside(statuses, &judge.outcome.entries);
    for ContentStatus { row, status, recorded } in statuses.iter().chain(&rated_up) {
        if !judge.outcome.entries.get(*row).is_some_and(|row| judge.is_about(row)) {
            continue;
        }
        // A report that is too broken to show a status has an error of its own.
        let (Some(row), Some(status)) = (judge.outcome.entries.get_mut(*row), *status) else { continue };
        if let Some((least, place)) = recorded.as_ref().filter(|(least, _)| !allowances.meets_record(row, *least)) {
            let message = format!("{}: expected at least the status `{least}`, found `{status}`", quote(&row.path));
            add(Finding::new(Code::StatusMismatch, message).against(place.clone()), row);
            row.add_code(Code::StatusMismatch.name());
        }
        // A comparison is about what has changed. A test may begin to fail in an entry that is new, or that had failed
        // already, so that no status gets worse.
        let is_news = newly_failing.contains(row.id.as_str()) && !regressed.contains(&row.id);
        let status = allowances.rated_up(row).map_or(status, |rated| worse(rated, status));
        if status.is_passing() || (judge.job == Job::Compare && !is_news) {
            continue;
        }
        let (why, mut severity) = match allowances.of_entry(row) {
            Some(Allowance::Excused | Allowance::Gated) => continue,
            Some(Allowance::EmptyShard) => (EMPTY_SHARD.to_owned(), Severity::Warning),
            Some(Allowance::None(why)) => (format!("; {why}"), Severity::Error),
            None => (String::new(), Severity::Error),
        };
        if judge.job == Job::Compare && !judge.options.policy.needs_items() {
            severity = Severity::Warning;
        }
        let message = format!("the entry {} has the status `{status}`{why}", quote(&row.id));
        let help = format!("Fix what failed, or accept it knowingly with {}.", quote(&format!("--accept {}", row.id)));
        add(Finding::new(Code::EntryNotPassing, message).help(help).severity(severity), row);
    }
    judge.findings.extend(findings.finish("the target"));
}

fn worse(one: Status, other: Status) -> Status {
    std::cmp::min_by_key(one, other, |status| status.rank())
}

impl Allowances {
    /// Without `has_items`, the reports have only the first few that fail.
    pub fn of(judge: &mut Judge<'_>, has_items: bool, has_findings_gate: bool) -> Self {
        let reports = judge.reports;
        let has_run_a_test =
            reports.iter().any(|file| matches!(&file.report.items, Items::Tests(run) if run.totals.run() > 0));
        let mut standings: HashMap<_, Standing> = HashMap::new();
        let mut failures = Vec::new();
        for file in reports {
            let own = file.report.items.status();
            let failure = |why: &str| (Allowance::None(why.into()), own);
            let (allowance, rest) = match &file.report.items {
                Items::Findings(scan) if !scan.is_finished => failure("the scanner did not finish"),
                Items::Findings(scan) if own != Status::Pass || scan.results.iter().any(affects_status) => {
                    match of_scan(judge, file, scan, has_items) {
                        (_, rest) if has_findings_gate && rest != Status::Pass => (Allowance::Gated, rest),
                        other => other,
                    }
                }
                _ if own == Status::Pass => continue,
                Items::Tests(run) => {
                    let failed = failures_of(judge, file, run);
                    let allowance = of_tests(&failed, has_items, has_run_a_test);
                    failures.push(failed);
                    let rest = if matches!(allowance, Allowance::Excused) { Status::Pass } else { own };
                    (allowance, rest)
                }
                Items::Coverage(_) => failure("it has no lines"),
                Items::Components(_) => failure("it has no package"),
                Items::Attestations(_) => failure("it attests a failure"),
                Items::Findings(_) | Items::Vex(_) => continue,
            };
            // Only the policy excuses anything, and never the items that were kept for an output.
            if matches!(allowance, Allowance::Excused) && !judge.options.policy.needs_items() {
                continue;
            }
            let allowance = match allowance {
                Allowance::None(why) if file.path != file.entry_path() => {
                    Allowance::None(format!("in {}, {why}", quote(&file.path)))
                }
                other => other,
            };
            let clean = Standing { allowance: Allowance::Excused, rest: Status::Pass, is_rated_up: false };
            let standing = standings.entry((file.id.clone(), file.sha256.clone())).or_insert(clean);
            standing.rest = worse(standing.rest, rest);
            standing.is_rated_up |= rest.rank() < own.rank();
            if allowance.strictness() > standing.allowance.strictness() {
                standing.allowance = allowance;
            }
        }
        marks::tests(judge, &failures);
        Self(standings)
    }

    pub fn include(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn standing(&self, row: &Entry) -> Option<&Standing> {
        self.0.get(&(row.id.clone(), row.sha256.clone()))
    }

    pub fn of_entry(&self, row: &Entry) -> Option<&Allowance> {
        self.standing(row).map(|standing| &standing.allowance)
    }

    pub fn of_report(&self, file: &ReportFile) -> Option<&Allowance> {
        self.0.get(&(file.id.clone(), file.sha256.clone())).map(|standing| &standing.allowance)
    }

    fn rated_up(&self, row: &Entry) -> Option<Status> {
        self.standing(row).filter(|standing| standing.is_rated_up).map(|standing| standing.rest)
    }

    /// Gathering lists only the entries whose own status is of concern.
    fn rated_up_beside(&self, listed: &[ContentStatus], rows: &[Entry]) -> Vec<ContentStatus> {
        if !self.0.values().any(|standing| standing.is_rated_up) {
            return Vec::new();
        }
        let listed: HashSet<_> = listed.iter().map(|content| content.row).collect();
        let others =
            rows.iter().enumerate().filter(|(row, entry)| !listed.contains(row) && self.rated_up(entry).is_some());
        others.map(|(row, entry)| ContentStatus { row, status: Some(entry.status), recorded: None }).collect()
    }

    /// The entry's status, or a worse one that the policy's severities give it.
    pub fn status(&self, row: &Entry) -> Status {
        self.rated_up(row).map_or(row.status, |rated| worse(rated, row.status))
    }

    /// Whether the entry has at least this status, once the items that are excused have left it.
    pub fn reaches(&self, row: &Entry, least: Status) -> bool {
        self.meets_record(row, least) && self.rated_up(row).is_none_or(|rated| rated.rank() >= least.rank())
    }

    /// The same for a status that a manifest records, which the policy's severities never worsen.
    fn meets_record(&self, row: &Entry, least: Status) -> bool {
        let is_met = |standing: &Standing| standing.is_allowed() && standing.rest.rank() >= least.rank();
        row.status.rank() >= least.rank() || self.standing(row).is_some_and(is_met)
    }

    pub fn record(&self, judge: &mut Judge<'_>) {
        let is_allowed = |file: &&ReportFile| {
            !file.report.items.status().is_passing()
                && self.0.get(&(file.id.clone(), file.sha256.clone())).is_some_and(Standing::is_allowed)
        };
        let mut allowed: Vec<_> = judge.reports.iter().filter(is_allowed).map(|file| &file.path).collect();
        allowed.dedup();
        if !allowed.is_empty() && judge.job != Job::Download {
            let names = first_few(allowed.iter().map(|path| quote(path)));
            judge.ledger.also_done(format!("what fails in {names}: the policy decides on it, in place of the status"));
            self.rename_statuses(judge);
        }
    }

    /// To a reader, `fail` beside a scan means that it fails the run. So it stays only if one of its findings does.
    fn rename_statuses(&self, judge: &mut Judge<'_>) {
        let scans = judge.reports.iter().filter(|file| matches!(file.report.items, Items::Findings(_)));
        let mut ids: HashSet<_> = scans.map(|file| &file.id).collect();
        for mark in judge.outcome.review.marks.iter().filter(|mark| mark.is_error) {
            ids.remove(&mark.entry);
        }
        for row in judge.outcome.entries.iter_mut().filter(|row| row.status == Status::Fail && row.codes.is_empty()) {
            match self.of_entry(row).filter(|_| ids.contains(&row.id)) {
                Some(Allowance::Gated) => row.shown_as = Some("gated"),
                Some(Allowance::Excused) => row.shown_as = Some("excused"),
                Some(Allowance::EmptyShard | Allowance::None(_)) | None => {}
            }
        }
    }
}

impl Standing {
    fn is_allowed(&self) -> bool {
        matches!(self.allowance, Allowance::Excused | Allowance::Gated)
    }
}

fn failures_of<'a>(judge: &mut Judge<'_>, file: &'a ReportFile, run: &'a TestRun) -> Failures<'a> {
    let mut tests = test_results::of_report(file, run, judge.policy.reading.retries);
    tests.retain(|test| test.result == TestResult::Failed && !judge.waivers.excuse_test(test));
    tests.shrink_to_fit();
    Failures { file, run, tests }
}

fn of_tests(Failures { run, tests: failed, .. }: &Failures<'_>, has_items: bool, has_run_a_test: bool) -> Allowance {
    let total = if has_items { failed.len() } else { run.totals.failed as usize };
    if total > 0 {
        Allowance::None(format!("failed: {}", first_few_of(failed.iter().map(|test| quote(test.id)), total)))
    } else if run.has_other_failure {
        Allowance::None("the run failed outside its tests".into())
    } else if run.is_cut_short {
        Allowance::None("the run was cut short".into())
    } else if run.totals.run() > 0 {
        Allowance::Excused
    } else if has_run_a_test {
        Allowance::EmptyShard
    } else {
        Allowance::None("no test ran".into())
    }
}

/// In a scan that passes by itself, only the policy's severities make this true.
fn affects_status(result: &ScanResult) -> bool {
    !result.is_suppressed && (result.is_failing || result.is_warning)
}

/// It comes with the status of what is left.
fn of_scan(judge: &mut Judge<'_>, file: &ReportFile, scan: &Scan, has_items: bool) -> (Allowance, Status) {
    if !has_items {
        let total = (scan.totals.critical + scan.totals.high).max(scan.errors) as usize;
        let names = first_few_of(scan.results.iter().map(findings::name), total);
        return (Allowance::None(format!("found: {names}")), scan.status());
    }
    let mut left: Vec<_> = scan.results.iter().filter(|result| !result.is_suppressed).collect();
    left.retain(|result| !judge.waivers.excuse_result(result, file));
    let mut failing: Vec<_> = left.iter().filter(|result| result.is_failing).collect();
    if failing.is_empty() {
        let has_warning = left.iter().any(|result| result.is_warning);
        return (Allowance::Excused, if has_warning { Status::Warn } else { Status::Pass });
    }
    failing.sort_by_key(|result| std::cmp::Reverse(result.rating));
    let names = first_few(failing.iter().map(|result| findings::name(result)));
    (Allowance::None(format!("found: {names}")), Status::Fail)
}
