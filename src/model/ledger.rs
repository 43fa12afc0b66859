//! The ledger: what the caller asked for, and what became of it.
//!
//! A run opens a ledger with the checks that were requested. The code that makes a check writes it down as done.
//! Closing the ledger turns every check that is still open into an error that no waiver lifts. A report's
//! "checked" and "not checked" lines come only from a closed ledger.

use std::collections::HashSet;

use super::sanitize::{Sanitize, sanitize_sentence};
use super::{Code, Finding};

/// Something that a caller can ask to have checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    Signature,
    DetachedSignature,
    Threshold,
    SourceRef,
    PredicateType,
    Builder,
    Project,
    Version,
    Tag,
    Commit,
    MaxAge,
    Subjects,
    Baseline,
    Repository,
    History,
    SecretScan,
    Replay,
    Certification,
    RequiredTier,
    Requirements,
    /// A key of the policy's `[require]` table, or a gate.
    Policy(&'static str),
}

impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Signature => "--trust",
            Self::DetachedSignature => "--signature",
            Self::Threshold => "--threshold",
            Self::SourceRef => "--source-ref",
            Self::PredicateType => "--predicate-type",
            Self::Builder => "the policy's `build` signer",
            Self::Version => "--expect-version",
            Self::Project => "--expect-project",
            Self::Tag => "--expect-tag",
            Self::Commit => "--expect-commit",
            Self::MaxAge => "--max-age",
            Self::Subjects => "--subject",
            Self::Baseline => "--baseline",
            Self::Repository => "--repo",
            Self::History => "--since",
            Self::SecretScan => "--scan-secrets",
            Self::Replay => "--replay",
            Self::Certification => "--certification",
            Self::RequiredTier => "--required-tier",
            Self::Requirements => "--requirements",
            Self::Policy(key) => return write!(f, "the policy's `{key}`"),
        })
    }
}

impl Check {
    /// Which targets can answer it, for the checks that only some can.
    fn help(self) -> Option<&'static str> {
        match self {
            Self::DetachedSignature => Some(
                "Only a checksum list, or a bag with a tag manifest, takes --signature. Leave it out for this target.",
            ),
            Self::Repository => Some("The target names no commit to look up. Leave --repo out, or add --ref."),
            Self::History => Some("--since needs the root of an evidence branch as its target."),
            Self::Certification | Self::RequiredTier | Self::Requirements => {
                Some("Only an elizaOS bundle takes this flag. Leave it out for this target.")
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Open,
    /// It could not be made, and an error already says why.
    Blocked,
    Done,
}

#[derive(Debug, Default)]
pub struct Ledger {
    requested: Vec<(Check, State)>,
    lines: Checks,
}

/// What a closed ledger says.
#[derive(Debug, Default)]
pub struct Checks {
    done: Vec<(Option<Check>, String)>,
    skipped: Vec<String>,
    /// The checks that were requested and not made.
    unanswered: Vec<Check>,
}

impl Ledger {
    pub fn open(requested: Vec<Check>) -> Self {
        Self { requested: requested.into_iter().map(|check| (check, State::Open)).collect(), lines: Checks::default() }
    }

    /// Whether the check was requested, and nothing has answered it yet.
    pub fn is_open(&self, check: Check) -> bool {
        self.requested.contains(&(check, State::Open))
    }

    pub fn lines_done(&self) -> usize {
        self.lines.done.len()
    }

    /// Records that a check was made. If it found something wrong, a finding says so.
    pub fn done(&mut self, check: Check, what: impl Into<String>) {
        self.settle(check, State::Done);
        self.lines.done.push((Some(check), what.into()));
    }

    /// Records that a check could not be made because of an error that is already reported.
    pub fn blocked(&mut self, check: Check) {
        self.settle(check, State::Blocked);
    }

    /// Records that a check could not be made, and gives back the finding that says why, which no waiver then lifts.
    #[must_use]
    pub fn cannot_check(&mut self, check: Check, why: Finding) -> Finding {
        self.blocked(check);
        why.unwaivable()
    }

    /// Records that an error has ended the run before its remaining checks.
    pub fn abandon(&mut self) {
        for (_, state) in &mut self.requested {
            if *state == State::Open {
                *state = State::Blocked;
            }
        }
    }

    /// Records work that is done without being asked for.
    pub fn also_done(&mut self, what: impl Into<String>) {
        self.lines.done.push((None, what.into()));
    }

    /// Records something that a reader might take for checked, and that is not.
    pub fn skipped(&mut self, what: impl Into<String>) {
        self.lines.skipped.push(what.into());
    }

    /// Takes over what the verification of a part did for the caller, and what it left out. That part has closed
    /// its own ledger, so its findings already hold an error for each check that it could not make.
    pub fn include(&mut self, part: Checks) {
        for (check, what) in part.done {
            if let Some(check) = check.filter(|check| self.requested.iter().any(|(known, _)| known == check)) {
                self.done(check, what);
            }
        }
        for check in part.unanswered {
            self.blocked(check);
        }
        self.lines.skipped.extend(part.skipped);
    }

    /// The same, with the work that the part did without being asked.
    pub fn include_all(&mut self, part: Checks) {
        let unasked =
            part.done.iter().filter(|(check, _)| !self.requested.iter().any(|(known, _)| Some(*known) == *check));
        self.lines.done.extend(unasked.cloned());
        self.include(part);
    }

    fn settle(&mut self, check: Check, new: State) {
        for (known, state) in &mut self.requested {
            if *known == check && *state != State::Blocked {
                *state = new;
            }
        }
    }

    /// Adds an error to `findings` for each requested check that was not made. `target` is what lacked the
    /// answer, as in "the format `bagit`".
    pub fn close(mut self, target: &str, findings: &mut Vec<Finding>) -> Checks {
        let is_rejected_for_good = findings.iter().any(|finding| finding.is_error() && !finding.is_waivable());
        for (check, state) in self.requested {
            if state == State::Done {
                continue;
            }
            self.lines.unanswered.push(check);
            self.lines.skipped.push(format!("what {check} asks for"));
            if state == State::Open || !is_rejected_for_good {
                let finding = Finding::new(Code::OptionNotApplicable, format!("{check} cannot be checked in {target}"));
                findings.push(Finding { help: check.help().map(Box::from), ..finding });
            }
        }
        let mut seen = HashSet::new();
        self.lines.done.retain(|line| seen.insert(line.clone()));
        let mut seen = HashSet::new();
        self.lines.skipped.retain(|what| seen.insert(what.clone()));
        self.lines
    }
}

impl Checks {
    /// For a command that verifies nothing, and so can only say what it leaves out.
    pub fn only_skipped(skipped: Vec<String>) -> Self {
        Self { skipped, ..Self::default() }
    }

    /// Several checks may share a line, as the gates do.
    pub fn checked(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.done.iter().map(|(_, what)| what.as_str()).filter(|what| seen.insert(*what)).collect()
    }

    pub fn not_checked(&self) -> Vec<&str> {
        self.skipped.iter().map(String::as_str).collect()
    }
}

impl Sanitize for Checks {
    fn sanitize(&mut self) {
        let Self { done, skipped, unanswered: _ } = self;
        for what in done.iter_mut().map(|(_, what)| what).chain(skipped) {
            sanitize_sentence(what);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn errors_after(work: impl Fn(&mut Ledger), mut findings: Vec<Finding>) -> Vec<Code> {
        let mut ledger = Ledger::open(vec![Check::Version]);
        work(&mut ledger);
        ledger.close("the target", &mut findings);
        findings.iter().map(|finding| finding.code).collect()
    }

    #[test]
    fn only_the_check_itself_answers_a_request() {
        assert_eq!(errors_after(|ledger| ledger.done(Check::Version, "it"), Vec::new()), []);
        assert_eq!(errors_after(|ledger| ledger.done(Check::Commit, "it"), Vec::new()), [Code::OptionNotApplicable]);
        assert_eq!(errors_after(|ledger| ledger.also_done("it"), Vec::new()), [Code::OptionNotApplicable]);
    }

    #[test]
    fn a_blocked_check_needs_an_error_that_no_waiver_lifts() {
        let half_done = |ledger: &mut Ledger| {
            ledger.blocked(Check::Version);
            ledger.done(Check::Version, "a part of it");
        };
        let only = |code| vec![Finding::new(code, "")];
        for work in [half_done, Ledger::abandon] {
            assert_eq!(errors_after(work, only(Code::HashMismatch)), [Code::HashMismatch]);
            assert_eq!(errors_after(work, only(Code::MetaInvalid)), [Code::MetaInvalid, Code::OptionNotApplicable]);
            assert_eq!(errors_after(work, Vec::new()), [Code::OptionNotApplicable]);
        }
    }
}
