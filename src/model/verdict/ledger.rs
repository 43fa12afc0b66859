//! The ledger: what the caller asked for, and what became of it.
//!
//! The code that makes a check writes it down as done. Closing the ledger turns every check that was requested and
//! not made into an error that no waiver lifts. A report's "checked" and "not checked" lines come only from a closed
//! ledger.

use std::collections::HashSet;

use super::Findings;
use crate::model::sanitize::{Sanitize, sanitize_sentence};
use crate::model::{Code, Finding};

/// Something that a caller can ask to have checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    Signature,
    DetachedSignature,
    Threshold,
    SourceRef,
    PredicateType,
    Builder,
    ScopedTrust,
    Complete,
    Project,
    Version,
    Tag,
    Commit,
    MaxAge,
    Subjects,
    Baseline,
    Change,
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
            Self::ScopedTrust => "the signers of the policy's scopes",
            Self::Complete => "--complete",
            Self::Version => "--expect-version",
            Self::Project => "--expect-project",
            Self::Tag => "--expect-tag",
            Self::Commit => "--expect-commit",
            Self::MaxAge => "--max-age",
            Self::Subjects => "--subject",
            Self::Baseline => "--baseline",
            Self::Change => "the change of --since or --diff",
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

#[derive(Debug, Default)]
pub struct Ledger {
    made: HashSet<Check>,
    /// These could not be made, and an error already says why.
    blocked: HashSet<Check>,
    /// Of those, the ones for which a line already says what was not checked.
    worded: HashSet<Check>,
    /// Whether an error has ended the run before its remaining checks.
    is_abandoned: bool,
    /// The checks that every part has made. It is absent if there are no parts.
    made_in_all_parts: Option<HashSet<Check>>,
    /// Each line says whether it is about a check that can be asked for.
    done: Vec<(bool, String)>,
    skipped: Vec<String>,
}

/// What a closed ledger says.
#[derive(Debug)]
pub struct Checks {
    done: Vec<String>,
    skipped: Vec<String>,
}

impl Ledger {
    pub fn is_done(&self, check: Check) -> bool {
        self.made.contains(&check)
    }

    /// Records that a check was made. If it found something wrong, a finding says so.
    pub fn done(&mut self, check: Check, what: impl Into<String>) {
        self.made.insert(check);
        self.done.push((true, what.into()));
    }

    /// Records that a check could not be made because of an error that is already reported.
    pub fn blocked(&mut self, check: Check) {
        self.blocked.insert(check);
    }

    /// The same, with a line of its own in place of the one that names the check's flag.
    pub fn blocked_as(&mut self, check: Check, what: impl Into<String>) {
        self.blocked(check);
        self.worded.insert(check);
        self.skipped(what);
    }

    /// Records that a check could not be made, and gives back the finding that says why, which no waiver then lifts.
    #[must_use]
    pub fn cannot_check(&mut self, check: Check, why: Finding) -> Finding {
        self.blocked(check);
        why.unwaivable()
    }

    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    /// Records work that is done without being asked for.
    pub fn also_done(&mut self, what: impl Into<String>) {
        self.done.push((false, what.into()));
    }

    /// Records something that a reader might take for checked, and that is not.
    pub fn skipped(&mut self, what: impl Into<String>) {
        self.skipped.push(what.into());
    }

    /// Takes over the ledger of one download. Each has rules of its own, so a check need not be made in all of them.
    pub fn add(&mut self, part: Self) {
        let Self { made, blocked, worded, is_abandoned, made_in_all_parts: _, done, skipped } = part;
        self.made.extend(made);
        self.worded.extend(worded);
        self.blocked.extend(blocked);
        self.is_abandoned |= is_abandoned;
        self.done.extend(done);
        self.skipped.extend(skipped);
    }

    /// Takes over the ledger of one part of the evidence. A check that is left to the parts must be made in all of them.
    pub fn include(&mut self, part: Self) {
        let Self { mut made, blocked, worded, is_abandoned, made_in_all_parts, done, skipped } = part;
        made.extend(made_in_all_parts.into_iter().flatten());
        self.made_in_all_parts.get_or_insert_with(|| made.clone()).retain(|check| made.contains(check));
        self.worded.extend(worded);
        self.blocked.extend(blocked);
        self.is_abandoned |= is_abandoned;
        self.done.extend(done);
        self.skipped.extend(skipped);
    }

    /// For one of many parts, whose routine work would only repeat that of the others.
    pub fn without_routine(mut self) -> Self {
        self.done.retain(|(can_be_asked_for, _)| *can_be_asked_for);
        self
    }

    /// Adds an error for each requested check that was not made. `target` is what lacked the answer, as in "a download".
    pub(super) fn close(mut self, requested: &[Check], target: &str, findings: &mut Findings) -> Checks {
        self.made.extend(self.made_in_all_parts.into_iter().flatten());
        let (is_rejected_for_good, mut seen) = (findings.has_unwaivable_error(), HashSet::new());
        for check in requested.iter().filter(|check| seen.insert(**check)) {
            let is_blocked = self.blocked.contains(check);
            if self.made.contains(check) && !is_blocked {
                continue;
            }
            if !self.worded.contains(check) {
                self.skipped.push(format!("what {check} asks for"));
            }
            if !((is_blocked || self.is_abandoned) && is_rejected_for_good) {
                let finding = Finding::new(Code::OptionNotApplicable, format!("{check} cannot be checked in {target}"));
                findings.push(Finding { help: check.help().map(Box::from), ..finding });
            }
        }
        Checks { done: each_once(self.done.into_iter().map(|(_, what)| what)), skipped: each_once(self.skipped) }
    }
}

/// Several checks may share a line, as the gates do.
fn each_once(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    lines.into_iter().filter(|line| seen.insert(line.clone())).collect()
}

impl Checks {
    pub fn checked(&self) -> Vec<&str> {
        self.done.iter().map(String::as_str).collect()
    }

    pub fn not_checked(&self) -> Vec<&str> {
        self.skipped.iter().map(String::as_str).collect()
    }
}

impl Sanitize for Checks {
    fn sanitize(&mut self) {
        let Self { done, skipped } = self;
        for what in done.iter_mut().chain(skipped) {
            sanitize_sentence(what);
        }
    }
}
