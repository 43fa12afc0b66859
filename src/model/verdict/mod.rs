//! The verdict. Only [`Verdict::settle`] can make one, close a ledger, or change the severity of a finding.

mod excuses;
mod findings;
mod ledger;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

pub use self::excuses::{Excuses, Purpose, Waived, Waiver, WaiverResult};
pub use self::findings::{FINDINGS_BUDGET, Findings};
pub use self::ledger::{Check, Checks, Ledger};
use super::sanitize::Sanitize;
use super::{Code, Finding, Outcome, Severity};

/// How far the evidence was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    /// To its end, and this many things were verified.
    Complete(NonZeroUsize),
    #[default]
    Stopped,
}

impl Extent {
    /// To have verified nothing is no better than to have stopped.
    pub fn of(verified: usize) -> Self {
        NonZeroUsize::new(verified).map_or(Self::Stopped, Self::Complete)
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Complete(own), Self::Complete(other)) => Self::Complete(own.saturating_add(other.get())),
            _ => Self::Stopped,
        }
    }
}

/// Everything that a verdict is settled from. The default is a run that has stopped, and so fails.
#[derive(Default)]
pub struct Case {
    pub outcome: Outcome,
    pub findings: Findings,
    pub extent: Extent,
    /// The checks that the caller asked for, and what became of each.
    pub requested: Vec<Check>,
    pub ledger: Ledger,
    pub purpose: Purpose,
    /// The ids of entries that the outcome does not list itself, such as those of a baseline.
    pub other_ids: Vec<String>,
    pub audit: Option<Audit>,
}

/// Finds what is wrong with a document that is made from the verdict. Its findings are settled like all others.
pub type Audit = fn(&Verdict) -> Vec<Finding>;

impl Case {
    /// For a command that has done all its work, and of which no check can be asked.
    pub fn of(outcome: Outcome, findings: impl Into<Findings>) -> Self {
        Self { outcome, findings: findings.into(), extent: Extent::of(1), ..Self::default() }
    }

    /// For a command that takes no policy.
    pub fn without_excuses(self) -> Verdict {
        Verdict::settle(self, &Excuses::default())
    }
}

#[derive(Debug)]
pub struct Verdict {
    outcome: Outcome,
    /// The errors come first.
    findings: Vec<Finding>,
    omitted: Omitted,
    checks: Checks,
    waivers: Vec<WaiverResult>,
}

/// The findings past the budget of a run, which are only counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Omitted {
    pub errors: usize,
    pub warnings: usize,
}

impl Verdict {
    /// Closes the ledger, and applies `--strict`, `--accept` and the waivers. Every check has finished by now, so an
    /// excuse can neither switch one off nor change what another finds.
    pub fn settle(case: Case, excuses: &Excuses) -> Self {
        let Case { outcome, mut findings, extent, requested, mut ledger, purpose, other_ids, audit } = case;
        if extent == Extent::Stopped {
            ledger.abandon();
        }
        let checks = ledger.close(&requested, &outcome.title(), &mut findings);
        let omitted = Omitted { errors: findings.omitted_errors, warnings: 0 };
        let mut verdict = Self { outcome, findings: Vec::new(), omitted, checks, waivers: Vec::new() };
        let excuse = |verdict: &mut Self, mut findings: Vec<Finding>| {
            verdict.waivers = excuses.apply(&mut findings, &verdict.outcome, &other_ids, purpose);
            if extent == Extent::Stopped && !findings.iter().any(Finding::is_error) {
                let finding = Finding::new(Code::NothingListed, "nothing was verified");
                findings.push(finding.severity(Severity::Error).unwaivable());
            }
            findings.sort_by_key(|finding| finding.severity);
            verdict.findings = findings;
        };
        if let Some(audit) = audit {
            excuse(&mut verdict, findings.to_vec());
            findings.extend(audit(&verdict));
        }
        excuse(&mut verdict, findings.kept);
        verdict.outcome.conclude_downloads(&verdict.findings);
        verdict
    }

    /// The verdict of a command that has refused to go on.
    pub fn refusal(findings: impl Into<Findings>) -> Self {
        Case { findings: findings.into(), ..Case::default() }.without_excuses()
    }

    pub fn ok(&self) -> bool {
        self.omitted.errors == 0 && !self.findings.iter().any(Finding::is_error)
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn omitted(&self) -> Omitted {
        self.omitted
    }

    pub fn checks(&self) -> &Checks {
        &self.checks
    }

    pub fn waivers(&self) -> &[WaiverResult] {
        &self.waivers
    }

    /// What is shown beside the verdict, which has no say in it any more.
    pub fn outcome_mut(&mut self) -> &mut Outcome {
        &mut self.outcome
    }

    pub fn titled(mut self, headline: impl Into<String>) -> Self {
        self.outcome.headline = Some(headline.into());
        self
    }

    pub fn status(&self) -> &'static str {
        if self.ok() { "complete" } else { "failed" }
    }

    pub fn codes(&self) -> Vec<String> {
        Finding::listed_codes(&self.findings, Severity::Error)
    }

    pub fn warnings(&self) -> Vec<String> {
        Finding::listed_codes(&self.findings, Severity::Warning)
    }

    /// Only counts the findings past a budget. The first of each code and severity always stays.
    pub(super) fn list_at_most(&mut self, budget: usize) {
        if self.findings.len() <= budget {
            return;
        }
        let (mut seen, mut kept) = (BTreeSet::new(), 0);
        self.findings.retain(|finding| {
            let is_kept = seen.insert((finding.code.name(), finding.severity)) || kept < budget;
            match (is_kept, finding.severity) {
                (true, _) => kept += 1,
                (false, Severity::Error) => self.omitted.errors += 1,
                (false, Severity::Warning) => self.omitted.warnings += 1,
            }
            is_kept
        });
    }
}

impl<T: Into<Findings>> From<T> for Box<Verdict> {
    fn from(findings: T) -> Self {
        Box::new(Verdict::refusal(findings))
    }
}

impl std::ops::Deref for Verdict {
    type Target = Outcome;

    fn deref(&self) -> &Outcome {
        &self.outcome
    }
}

impl Sanitize for Verdict {
    fn sanitize(&mut self) {
        self.list_at_most(FINDINGS_BUDGET);
        let Self { outcome, findings, omitted: _, checks, waivers } = self;
        outcome.sanitize();
        findings.sanitize();
        checks.sanitize();
        for WaiverResult { code: _, rule, entry, item, path, reason, expires: _, status: _, findings: _ } in waivers {
            for text in [rule, entry, item, path] {
                text.sanitize();
            }
            reason.sanitize();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(case: Case) -> Vec<String> {
        case.without_excuses().codes()
    }

    fn codes_after(work: impl Fn(&mut Ledger), found: &[Code]) -> Vec<String> {
        let findings = Vec::from_iter(found.iter().map(|code| Finding::new(*code, "")));
        let mut case = Case { requested: vec![Check::Version], ..Case::of(Outcome::default(), findings) };
        work(&mut case.ledger);
        codes(case)
    }

    #[test]
    fn a_run_that_verified_nothing_fails() {
        assert_eq!(codes(Case::default()), ["nothing-listed"]);
        assert_eq!(codes(Case { extent: Extent::of(3).and(Extent::of(0)), ..Case::default() }), ["nothing-listed"]);
        assert_eq!(codes(Case { extent: Extent::of(3).and(Extent::of(1)), ..Case::default() }), [""; 0]);
    }

    #[test]
    fn only_the_check_itself_answers_a_request() {
        assert_eq!(codes_after(|ledger| ledger.done(Check::Version, "it"), &[]), [""; 0]);
        assert_eq!(codes_after(|ledger| ledger.done(Check::Commit, "it"), &[]), ["option-not-applicable"]);
        assert_eq!(codes_after(|ledger| ledger.also_done("it"), &[]), ["option-not-applicable"]);
    }

    #[test]
    fn every_part_must_answer() {
        for answers in [[true, true], [true, false], [false, true]] {
            let work = |ledger: &mut Ledger| {
                for does_answer in answers {
                    let mut part = Ledger::default();
                    part.done(if does_answer { Check::Version } else { Check::Commit }, "it");
                    ledger.include(part);
                }
            };
            assert_eq!(codes_after(work, &[]).is_empty(), answers == [true, true]);
        }
    }

    #[test]
    fn a_part_that_was_cut_off_by_an_error_needs_no_second_one() {
        for take_over in [Ledger::add, Ledger::include] {
            let work = |ledger: &mut Ledger| {
                let mut part = Ledger::default();
                part.abandon();
                take_over(ledger, part);
            };
            assert_eq!(codes_after(work, &[Code::HashMismatch]), ["hash-mismatch"]);
            assert_eq!(codes_after(work, &[]), ["option-not-applicable"]);
        }
    }

    #[test]
    fn within_a_run_only_repeated_errors_that_nothing_lifts_are_left_out() {
        let flood = |finding: Finding| Findings::from(vec![finding; FINDINGS_BUDGET + 3]);
        let changed = Finding::new(Code::HashMismatch, "");
        for kept in [
            Finding::new(Code::UnlistedFile, ""),
            changed.clone().severity(Severity::Warning),
            Finding { detail: Some("a".into()), ..changed.clone() },
        ] {
            assert_eq!(flood(kept).omitted_errors, 0);
        }
        let mut all = flood(changed.clone());
        assert_eq!((all.len(), all.omitted_errors), (FINDINGS_BUDGET + 1, 2));
        all.push(Finding::new(Code::NothingListed, ""));
        all.append(Findings::from(vec![changed; FINDINGS_BUDGET + 4]));
        assert_eq!((all.len(), all.omitted_errors), (FINDINGS_BUDGET + 2, FINDINGS_BUDGET + 6));
    }

    #[test]
    fn a_report_counts_what_it_leaves_out_and_keeps_one_of_each_code() {
        let error = Finding::new(Code::HashMismatch, "");
        let mut findings = [vec![error.clone(); 5], vec![error.severity(Severity::Warning); 3]].concat();
        findings.push(Finding::new(Code::UnlistedFile, ""));
        let mut verdict = Verdict::refusal(findings);
        verdict.list_at_most(2);
        assert_eq!((verdict.findings().len(), verdict.omitted()), (4, Omitted { errors: 3, warnings: 2 }));
        assert_eq!(verdict.codes(), ["hash-mismatch", "unlisted-file"]);
    }

    #[test]
    fn a_blocked_check_needs_an_error_that_no_waiver_lifts() {
        let half_done = |ledger: &mut Ledger| {
            ledger.blocked(Check::Version);
            ledger.done(Check::Version, "a part of it");
        };
        for work in [half_done, Ledger::abandon] {
            assert_eq!(codes_after(work, &[Code::HashMismatch]), ["hash-mismatch"]);
            assert_eq!(codes_after(work, &[Code::MetaInvalid]), ["meta-invalid", "option-not-applicable"]);
            assert_eq!(codes_after(work, &[]), ["option-not-applicable"]);
        }
    }
}
