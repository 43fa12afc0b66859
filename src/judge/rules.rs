//! Applies each rule of the policy, and writes down what became of it.

use serde_json::Value;

use super::components::Packages;
use super::coverage::{BRANCHES, Coverage, LINES};
use super::scans::Scans;
use super::statuses::Allowances;
use super::test_gates::Tests;
use super::{Judge, own_rules, requirements};
use crate::facts::Combined;
use crate::model::items::TestResult;
use crate::model::review::Gate;
use crate::model::{Code, Finding, Severity};
use crate::options::Job;
use crate::policy::{Limit, Need, Rule};

const IMPLIED_HELP: &str = "A limit that names neither `high` nor `critical` implies `high = 0`. Fix or waive the findings, or \
                            write the number that you allow beside the other limits in that file.";
const GONE_HELP: &str = "Find out why it did not arrive. If it is gone on purpose, give \
                         `--waive policy-evidence-missing --reason TEXT` until the baseline lacks it too.";

/// What the reports say of each subject, beside what the baseline's said.
pub struct Readings<'a> {
    pub tests: Tests<'a>,
    pub scans: Scans<'a>,
    pub coverage: Coverage<'a>,
    pub packages: Packages<'a>,
    pub now: &'a Combined<'a>,
    pub before: Option<&'a Combined<'a>>,
}

/// What a gate has made of the reports.
pub enum Ruling {
    /// It holds if there is no breach. Only an own rule says how many items it has judged.
    Judged { value: Value, judged: Option<usize>, breaches: Vec<Finding> },
    /// It has nothing to judge. The text is as in "a test report, and there is none".
    Needs(String),
    /// It has nothing to compare with. The text is as in "a test report".
    NeedsInBaseline(&'static str),
    /// It judges a change, and none is given.
    NeedsChange,
    /// Something that the baseline had is gone, which fails the gate unless it is waived. `what` is as in "a scan by
    /// `ruff`, as in the baseline", and follows the word "needs". `rest` is the ruling on what did arrive.
    Gone { what: String, rest: Box<Ruling> },
}

impl Ruling {
    pub fn of(value: impl Into<Value>, breaches: impl IntoIterator<Item = Finding>) -> Self {
        Self::Judged { value: value.into(), judged: None, breaches: Vec::from_iter(breaches) }
    }

    /// This is the ruling on what did arrive. `gone` is what else the baseline had, if it had anything.
    pub fn without(self, gone: Option<String>) -> Self {
        match gone {
            Some(what) => Self::Gone { what, rest: Box::new(self) },
            None => self,
        }
    }
}

impl<'a> Readings<'a> {
    /// Also writes the totals and the changes into the review.
    pub fn of<'j: 'a>(judge: &mut Judge<'j>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        Self {
            tests: Tests::of(judge, now, before),
            scans: Scans::of(judge, now, before),
            coverage: Coverage::of(judge, now, before),
            packages: Packages::of(judge, now, before),
            now,
            before,
        }
    }
}

/// What stands at the top of a policy with scopes, and is for the whole evidence.
pub fn check_requirements(judge: &mut Judge<'_>, allowances: &Allowances) {
    for rule in &judge.policy.rules {
        apply_to_whole(judge, rule, allowances);
    }
    if judge.job == Job::Draft {
        requirements::leave_signature_for_later(judge);
    }
}

pub fn apply_to_whole(judge: &mut Judge<'_>, rule: &Rule, allowances: &Allowances) {
    match rule.own().filter(|_| !rule.holds_in_each_scope()) {
        Some(own) => gate(judge, rule, 0, |judge| own_rules::on_documents(judge, own)),
        None => require(judge, rule, allowances),
    }
}

pub fn require(judge: &mut Judge<'_>, rule: &Rule, allowances: &Allowances) {
    let check = rule.check();
    match &rule.limit {
        _ if rule.needs == Need::Signature && judge.job == Job::Draft => {}
        Limit::Signature => requirements::signature(judge, check),
        Limit::Entries(ids) => requirements::entries(judge, check, ids),
        Limit::Kinds(kinds) => requirements::kinds(judge, check, kinds),
        Limit::MinStatus(least) => requirements::statuses(judge, check, *least, allowances),
        Limit::MaxAge(most) => requirements::age(judge, check, *most),
        Limit::MaxReportAge(most) => requirements::report_ages(judge, check, *most),
        Limit::RetentionDays(days) => requirements::retention(judge, check, *days),
        _ => {}
    }
}

pub fn check(judge: &mut Judge<'_>, mut readings: Readings<'_>, allowances: &Allowances) {
    let is_one_download = judge.job == Job::Download;
    for rule in judge.policy.rules.iter().filter(|rule| !(is_one_download && rule.is_for_all_downloads())) {
        let Readings { tests, scans, coverage, packages, .. } = &mut readings;
        match &rule.limit {
            Limit::Signature
            | Limit::Entries(_)
            | Limit::Kinds(_)
            | Limit::MinStatus(_)
            | Limit::MaxAge(_)
            | Limit::MaxReportAge(_)
            | Limit::RetentionDays(_) => require(judge, rule, allowances),

            Limit::MinRun(least) => gate(judge, rule, *least, |_| tests.min_run(*least)),
            Limit::MaxSkipped(most) => {
                gate(judge, rule, *most, |judge| tests.max_with(judge, TestResult::Skipped, *most))
            }
            Limit::MaxFlaky(most) => gate(judge, rule, *most, |judge| tests.max_with(judge, TestResult::Flaky, *most)),
            Limit::MaxLost(most) => gate(judge, rule, *most, |judge| tests.max_lost(judge, *most)),
            Limit::MaxFindings(rating, most) => gate(judge, rule, *most, |judge| scans.max(judge, *rating, *most)),
            Limit::MaxNewFindings(rating, most) => {
                gate(judge, rule, *most, |judge| scans.max_new(judge, *rating, *most))
            }
            Limit::MaxChangedFindings(rating, most) => {
                gate(judge, rule, *most, |judge| scans.max_changed(judge, *rating, *most))
            }
            Limit::MaxNewSuppressed(most) => gate(judge, rule, *most, |judge| scans.max_new_suppressed(judge, *most)),
            Limit::MaxSuppressed(most) => gate(judge, rule, *most, |judge| scans.max_suppressed(judge, *most)),
            Limit::MinLines(least) => gate(judge, rule, number(*least), |_| coverage.at_least(&LINES, *least)),
            Limit::MinBranches(least) => gate(judge, rule, number(*least), |_| coverage.at_least(&BRANCHES, *least)),
            Limit::MaxDrop(most) => gate(judge, rule, number(*most), |_| coverage.max_drop(*most)),
            Limit::MinChanged(least, allowed) => {
                gate(judge, rule, number(*least), |judge| coverage.min_changed(judge, *least, *allowed))
            }
            Limit::AllowLicenses(lists) => {
                let allowed = Value::from_iter(lists.allowed.iter().flat_map(|list| list.written.clone()));
                gate(judge, rule, allowed, |judge| packages.allow_licenses(judge, lists));
            }
            Limit::DenyLicenses(lists) => {
                let denied = lists.denied.written.clone();
                gate(judge, rule, denied, |judge| packages.deny_licenses(judge, lists));
            }
            Limit::Deny(patterns) => {
                let denied = Value::from_iter(patterns.written());
                gate(judge, rule, denied, |judge| packages.deny(judge, patterns));
            }
            Limit::MaxNewComponents(most) => gate(judge, rule, *most, |judge| packages.max_new(judge, *most)),
            Limit::Own(own) => gate(judge, rule, 0, |judge| own_rules::apply(judge, own, &mut readings)),
        }
    }
    let Readings { tests, scans, coverage, packages, .. } = readings;
    tests.warn_without_gate(judge);
    scans.warn_and_mark(judge);
    coverage.warn_without_gate(judge);
    packages.warn_of_unknown_licenses(judge);
    if judge.job == Job::Draft && judge.scope.is_none() {
        requirements::leave_signature_for_later(judge);
    }
}

/// A whole number is shown as the policy has it, without `.0`.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}

/// Gives a gate its row, its findings and its line in the ledger.
fn gate(judge: &mut Judge<'_>, rule: &Rule, limit: impl Into<Value>, apply: impl FnOnce(&mut Judge<'_>) -> Ruling) {
    let origin = if judge.options.policy.has_several_files() { format!(" in {}", rule.file) } else { String::new() };
    let mut row = Gate {
        rule: rule.name(),
        scope: None,
        limit: limit.into(),
        value: Value::Null,
        judged: rule.own().map(|_| 0),
        files: None,
        ok: false,
    };
    let title = if rule.own().is_some() { format!("`{}`", row.rule) } else { format!("the gate `{}`", rule.key) };
    let (mut ruling, mut gone, mut findings) = (apply(judge), Vec::new(), Vec::new());
    let needs = loop {
        break match (ruling, judge.baseline) {
            (Ruling::Gone { what, rest }, _) => {
                gone.push(what);
                ruling = *rest;
                continue;
            }
            (Ruling::Judged { value, judged, breaches }, _) => {
                (row.value, row.judged, row.ok) = (value, judged, breaches.is_empty() && gone.is_empty());
                for what in &gone {
                    let message = format!("`{}`{origin} needs {what}", row.rule);
                    findings.push(Finding::new(Code::PolicyEvidenceMissing, message).help(GONE_HELP));
                }
                for mut breach in breaches {
                    if rule.is_implied {
                        breach = breach.help(IMPLIED_HELP);
                    }
                    // Of all missing evidence, a waiver only lifts what the baseline had.
                    if breach.code == Code::PolicyEvidenceMissing {
                        breach = breach.unwaivable();
                    }
                    let message = format!("`{}`{origin}: {}", row.rule, breach.message);
                    findings.push(Finding { message, ..breach });
                }
                judge.ledger.done(rule.check(), "the policy's gates");
                None
            }
            (Ruling::Needs(what), _) => Some(what),
            (Ruling::NeedsChange, _) if judge.options.skips(rule) => {
                return judge.ledger.skipped(format!("{title}, since there is no change"));
            }
            (Ruling::NeedsChange, _) if rule.needs == Need::BaselineOrChange => {
                Some("a baseline or a change, and there is neither: give `--baseline`, `--since` or `--diff`".into())
            }
            (Ruling::NeedsChange, _) => Some("a change, and there is none: give `--since` or `--diff`".into()),
            (Ruling::NeedsInBaseline(_), None) if judge.options.skips(rule) => {
                return judge.ledger.skipped(format!("{title}, since there is no baseline"));
            }
            (Ruling::NeedsInBaseline(_), None) => Some("a baseline, and there is none".into()),
            // Another finding says why it cannot be read.
            (Ruling::NeedsInBaseline(_), Some(baseline)) if baseline.usable_reports().is_none() => {
                judge.ledger.blocked(rule.check());
                None
            }
            // A new package has to begin somewhere, but its reports may also have been missing from the baseline.
            (Ruling::NeedsInBaseline(what), Some(_)) if judge.scope.is_some() => {
                let message = format!("`{}`{origin} needs {what} in the baseline, which has none here", row.rule);
                let help = "If these reports are new, give `--waive policy-evidence-missing --reason TEXT` until the baseline has them.";
                findings.push(Finding::new(Code::PolicyEvidenceMissing, message).help(help));
                judge.ledger.done(rule.check(), "the policy's gates");
                None
            }
            (Ruling::NeedsInBaseline(what), Some(_)) => Some(format!("{what} in the baseline, which has none")),
        };
    };
    if let Some(needs) = needs {
        let mut finding = Finding::new(Code::PolicyEvidenceMissing, format!("`{}`{origin} needs {needs}", row.rule));
        if judge.job == Job::Download {
            finding =
                finding.help("The reports of a download are those that a trusted signer attests about it. Get that attestation, or move the gate into the scopes whose publishers make one.");
        } else if judge.scope.is_some() && rule.needs == Need::Reports {
            finding = finding.help("The gates at the top hold in every scope. Add that report, or move the gate into the scopes that have one.");
        }
        findings.push(judge.ledger.cannot_check(rule.check(), finding));
    }
    for finding in findings {
        judge.findings.push(match rule.own().and_then(|own| own.from).filter(|_| rule.is_early(judge.options.now)) {
            Some(from) => {
                let message = format!("{} (this fails from {})", finding.message, from.date_naive());
                Finding { message, ..finding.severity(Severity::Warning) }
            }
            None => finding,
        });
    }
    judge.outcome.review.gates.push(row);
}
