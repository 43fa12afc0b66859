//! Decides whether enough trusted people have signed, and what the other signatures mean then.

use std::collections::BTreeSet;

use super::accept::{Accepted, Candidate};
use super::{Context, Role, SignatureError, Signer, TrustPolicy};
use crate::model::{Code, Finding, Severity, SignerInfo};
use crate::util::text::count;

/// One signature, and what its scheme made of it.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// The file that holds it.
    pub path: String,
    pub source: Source,
    pub context: Context,
    /// Who it says made it, and which flags would trust them. Nothing has verified this.
    pub claim: Option<String>,
    pub result: Result<Signer, SignatureError>,
}

impl Attempt {
    /// Whether it holds and the caller trusts its signer, in either role, now or at another time.
    pub fn is_trusted(&self, policy: &TrustPolicy) -> bool {
        [Role::Release, Role::Build].into_iter().any(|role| self.accept(role, policy).is_ok())
    }

    /// Whether it is a trusted signer's verdict against what it is about.
    pub fn condemns(&self, policy: &TrustPolicy) -> bool {
        matches!(self.accept(Role::Release, policy), Err(SignatureError::NotPassing))
    }

    fn accept(&self, role: Role, policy: &TrustPolicy) -> Result<Accepted, SignatureError> {
        let signer = self.result.as_ref().map_err(SignatureError::clone)?;
        Candidate { signer, context: &self.context, role, policy }.accept()
    }
}

/// How a signature was come by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It is a part of the target, such as a bundle's.
    Target,
    /// The caller named it.
    Caller,
    /// It lay beside the signed file.
    Beside,
}

/// Proof that enough trusted people signed. Its field is private, so only [`decide`] can build one.
#[derive(Clone, Debug)]
pub struct Trusted(Vec<(usize, SignerInfo)>);

impl Trusted {
    /// One signer for each person, with the number of their attempt.
    pub fn signers(&self) -> &[(usize, SignerInfo)] {
        &self.0
    }
}

#[derive(Default)]
pub struct Decision {
    pub trusted: Option<Trusted>,
    /// If nobody is trusted, there is an error among these.
    pub findings: Vec<Finding>,
    /// Whether enough signers would be trusted at another time. The caller may waive that.
    pub has_only_expired: bool,
    /// The signatures that did no harm although they did not count, such as a stranger's.
    pub ignored: usize,
    /// Whether a build counts whose ref nothing has narrowed.
    pub accepts_any_ref: bool,
}

pub fn decide(attempts: &[Attempt], role: Role, policy: &TrustPolicy) -> Decision {
    let (mut accepted, mut refused) = (Vec::new(), Vec::new());
    for (number, attempt) in attempts.iter().enumerate() {
        match attempt.accept(role, policy) {
            Ok(signer) => accepted.push((number, attempt, signer)),
            Err(error) => refused.push((attempt, error)),
        }
    }
    let needed = if role == Role::Build { 1 } else { policy.threshold() };
    let all = || accepted.iter().map(|(number, _, signer)| (*number, signer));
    let valid = one_for_each_person(all().filter(|(_, signer)| signer.expired.is_none()));
    let is_enough = valid.len() >= needed;
    let is_enough_at_some_time = is_enough || one_for_each_person(all()).len() >= needed;

    let mut decision = Decision::default();
    let mut is_spoiled = false;
    for (attempt, error) in &refused {
        let severity =
            if is_enough_at_some_time { severity_beside_enough(attempt, error) } else { Some(Severity::Error) };
        is_spoiled |= severity == Some(Severity::Error);
        match severity {
            Some(severity) => decision.findings.push(refusal(attempt, error, severity)),
            None => decision.ignored += 1,
        }
    }
    for (_, attempt, signer) in &accepted {
        if let Some(why) = &signer.expired {
            let finding = Finding::new(Code::SignatureKeyExpired, format!("the signature is refused: {why}"));
            let severity = if is_enough { Severity::Warning } else { Severity::Error };
            decision.findings.push(finding.in_file(&attempt.path).severity(severity));
        }
        if let Some((code, message)) = &signer.warning {
            decision.findings.push(Finding::new(*code, message).in_file(&attempt.path).severity(Severity::Warning));
        }
    }
    if !is_enough_at_some_time && needed > 1 {
        let message = format!("expected {}, found {}", count(needed, "trusted signer"), valid.len());
        decision.findings.push(Finding::new(Code::SignatureThresholdNotMet, message));
    }
    if attempts.is_empty() {
        let message = "expected a signature by someone who is trusted, found none";
        decision.findings.push(Finding::new(Code::SignatureRequired, message));
    }
    decision.has_only_expired = is_enough_at_some_time && !is_enough && !is_spoiled;
    if is_enough && !is_spoiled {
        decision.accepts_any_ref = all().any(|(_, signer)| signer.accepts_any_ref && signer.expired.is_none());
        decision.trusted = Some(Trusted(valid));
    }
    decision
}

/// Anyone can put a signature beside a file, so most of those that do not count take nothing from those that do.
fn severity_beside_enough(attempt: &Attempt, error: &SignatureError) -> Option<Severity> {
    match error {
        // Someone who is trusted has signed other bytes under this name.
        SignatureError::Mismatch | SignatureError::Limit(_) => Some(Severity::Error),
        SignatureError::NotPassing => Some(Severity::Error),
        SignatureError::Damaged(_) if attempt.source != Source::Beside => Some(Severity::Error),
        SignatureError::Damaged(_)
        | SignatureError::ForeignSource(_)
        | SignatureError::WeakKey { .. }
        | SignatureError::Expired(_)
        | SignatureError::Revoked(_)
        | SignatureError::Unsupported(_) => Some(Severity::Warning),
        SignatureError::Unverified(_)
        | SignatureError::AboutAnotherFile
        | SignatureError::NoSuchSubject
        | SignatureError::Untrusted(_)
        | SignatureError::Unfit { .. } => None,
    }
}

fn refusal(attempt: &Attempt, error: &SignatureError, severity: Severity) -> Finding {
    let verdict = match (error, severity) {
        (SignatureError::Unsupported(_), _) => "cannot be checked",
        (_, Severity::Error) => "is refused",
        (_, Severity::Warning) => "does not count",
    };
    let finding = Finding::new(error.code(), format!("the signature {verdict}: {error}"));
    let mut finding = finding.in_file(&attempt.path).severity(severity);
    match error {
        SignatureError::Unfit { help, .. } => finding = finding.help(help),
        SignatureError::WeakKey { .. } => finding = finding.help("Ask the publisher to sign with a stronger key."),
        SignatureError::Expired(_) => {
            finding = finding.help("Check --now and your clock, and get the newest copy of the key.")
        }
        _ => {}
    }
    if severity == Severity::Error { finding.unwaivable() } else { finding }
}

/// Signers who could be the same person count once, and so do all whom a chain of such signers connects.
fn one_for_each_person<'a>(signers: impl Iterator<Item = (usize, &'a Accepted)>) -> Vec<(usize, SignerInfo)> {
    let mut groups: Vec<(usize, &Accepted, BTreeSet<usize>)> = Vec::new();
    for (number, signer) in signers {
        let mut merged = (number, signer, signer.people.clone());
        for (earlier_number, earlier, people) in groups.extract_if(.., |group| !group.2.is_disjoint(&signer.people)) {
            merged.2.extend(people);
            (merged.0, merged.1) = (earlier_number, earlier);
        }
        groups.push(merged);
    }
    groups.sort_by_key(|(number, ..)| *number);
    groups.into_iter().map(|(number, signer, _)| (number, signer.info.clone())).collect()
}
