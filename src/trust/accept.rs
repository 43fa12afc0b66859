//! Holds one signer against the caller's entries.

use std::collections::BTreeSet;

use super::allowed_signers::in_pattern_list;
use super::signer::Credential;
use super::{NAMESPACE, Narrowing, Role, SignatureError, Signer, TrustEntry, TrustPolicy, Who, predicate};
use crate::model::{Code, SignerInfo, is_expected_commit, quote};
use crate::util::time::Time;

/// What is known of the signed thing, apart from its bytes.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub is_bundle: bool,
    /// The name under which a manifest says that it is signed.
    pub identity_ref: Option<String>,
    /// The commit that a manifest names. It is only held against a signer whom `--github` trusts.
    pub own_commit: Option<String>,
    /// `--expect-commit`, where only the signature can answer it.
    pub expected_commit: Option<String>,
}

pub(super) struct Accepted {
    pub info: SignerInfo,
    /// The people whom the signer could be. They count as one.
    pub people: BTreeSet<usize>,
    /// Why the caller's trust in the signer is not valid now, although all else holds.
    pub expired: Option<String>,
    pub warning: Option<(Code, String)>,
    /// Whether it is a build that would count whichever ref it was of.
    pub accepts_any_ref: bool,
}

/// One signer, and all that is needed to judge them.
pub(super) struct Candidate<'a> {
    pub signer: &'a Signer,
    pub context: &'a Context,
    pub role: Role,
    pub policy: &'a TrustPolicy,
}

impl Candidate<'_> {
    /// A signer may be in several entries, with different terms. One entry whose terms all hold is enough.
    pub fn accept(&self) -> Result<Accepted, SignatureError> {
        self.check_purpose()?;
        if self.is_revoked() {
            return Err(SignatureError::Revoked(format!("{} is revoked", self.described())));
        }
        if self.signer.says_failed {
            return Err(self.failed_verdict());
        }
        let (mut fitting, mut refusal) = (Vec::new(), self.unknown());
        for entry in self.own_entries() {
            match self.check_terms(entry) {
                Ok(()) => fitting.push((entry, self.expiry(entry))),
                Err(why) => refusal = why,
            }
        }
        let accepts_any_ref = self.signer.certificate().is_some_and(|certificate| certificate.repository.is_some())
            && self.policy.settings.narrowing.source_ref.is_none()
            && fitting.iter().any(|(entry, _)| entry.narrowing.source_ref.is_none());
        let best = fitting.into_iter().min_by_key(|(entry, expired)| (expired.is_some(), entry.name.is_none()));
        let (entry, expired) = best.ok_or(refusal)?;
        self.check_build(&self.policy.settings.narrowing)?;

        let entries_with_people = self.entries().zip(&self.policy.people);
        let people = entries_with_people.filter(|(entry, _)| self.is_same_signer(entry)).map(|(_, person)| *person);
        Ok(Accepted {
            info: self.info(entry),
            people: people.collect(),
            expired,
            warning: self.signer.warning.clone(),
            accepts_any_ref,
        })
    }

    /// Whether the signer's word counts, on a statement of any type. That is less than to vouch for a file.
    pub fn attester(&self) -> Option<SignerInfo> {
        let fitting =
            self.own_entries().filter(|entry| self.check_signer(entry).is_ok() && self.expiry(entry).is_none());
        let entry = fitting.min_by_key(|entry| entry.name.is_none()).filter(|_| !self.is_revoked())?;
        let of_any_type = Narrowing { predicate_type: None, ..self.policy.settings.narrowing.clone() };
        self.check_build(&of_any_type).ok().map(|()| self.info(entry))
    }

    /// What the caller asks of every signer's build.
    fn check_build(&self, narrowing: &Narrowing) -> Result<(), SignatureError> {
        self.check_narrowing(narrowing)?;
        self.check_workflow()?;
        self.context.expected_commit.iter().try_for_each(|expected| self.check_commit(expected, "--expect-commit"))
    }

    fn info(&self, entry: &TrustEntry) -> SignerInfo {
        let principal = entry.key().and_then(|key| key.principals.first());
        self.signer.info(entry.name.as_ref().or(principal).cloned())
    }

    fn entries(&self) -> impl Iterator<Item = &TrustEntry> {
        self.policy.settings.entries.iter()
    }

    fn own_entries(&self) -> impl Iterator<Item = &TrustEntry> {
        self.entries().filter(|entry| !entry.is_revoked && self.is_named_by(entry))
    }

    /// A verdict against the file never counts for it. It counts against the file in any role and whatever the caller
    /// has narrowed, since to ask for more must not make a failure go away.
    fn failed_verdict(&self) -> SignatureError {
        let mut refusal = self.unknown();
        for entry in self.own_entries() {
            refusal = match (self.check_source(entry), self.expiry(entry)) {
                (Ok(()), None) => return SignatureError::NotPassing,
                (Ok(()), Some(why)) => SignatureError::Expired(format!("it is no pass, and {why}")),
                (Err(error), _) => error,
            };
        }
        refusal
    }

    fn described(&self) -> String {
        match &self.signer.credential {
            Credential::Key { id, .. } => format!("the key {id}"),
            Credential::Certificate(certificate) => quote(&certificate.identity),
        }
    }

    fn unknown(&self) -> SignatureError {
        let Some(certificate) = self.signer.certificate() else { return SignatureError::unknown_key(self.signer.id()) };
        let source = certificate.repository.as_deref().map(|source| format!(" for {}", quote(source)));
        let issuer = certificate.issuer.as_deref().map(|issuer| format!(", with the issuer {}", quote(issuer)));
        let (source, issuer) = (source.unwrap_or_default(), issuer.unwrap_or_default());
        SignatureError::Unfit {
            why: format!("it was made by {}{source}{issuer}, and that is not trusted", self.described()),
            help: format!("If the publisher's own site names this signer, trust it with {}", certificate.flags()),
        }
    }

    fn check_purpose(&self) -> Result<(), SignatureError> {
        if let Some(namespace) = &self.signer.namespace
            && self.context.is_bundle
            && namespace != NAMESPACE
        {
            let why = format!("expected the namespace `{NAMESPACE}` (ssh-keygen -n), found {}", quote(namespace));
            return Err(SignatureError::Unverified(why));
        }
        let predicate_type = self.signer.predicate_type.as_deref().unwrap_or_default();
        if self.role == Role::Build && !predicate::is_provenance(predicate_type) {
            return Err(SignatureError::Untrusted("it is no SLSA provenance".into()));
        }
        Ok(())
    }

    fn is_named_by(&self, entry: &TrustEntry) -> bool {
        match (&entry.who, &self.signer.credential) {
            (Who::Key(key), Credential::Key { encoded, .. }) => key.encoded == *encoded,
            (Who::Identity(identity), Credential::Certificate(certificate)) => identity.matches(certificate),
            _ => false,
        }
    }

    /// Unlike `is_named_by`, this also knows the signer's key in another wrapping, and a repository under any workflow.
    fn is_same_signer(&self, entry: &TrustEntry) -> bool {
        match (&entry.who, &self.signer.credential) {
            (Who::Key(key), Credential::Key { raw_keys, .. }) => raw_keys.iter().any(|raw| key.raw_keys.contains(raw)),
            (Who::Identity(identity), Credential::Certificate(certificate)) => identity.concerns(certificate),
            _ => false,
        }
    }

    fn is_revoked(&self) -> bool {
        match &self.signer.credential {
            Credential::Key { raw_keys, .. } => raw_keys.iter().any(|raw| self.policy.revoked_keys.contains(raw)),
            Credential::Certificate(_) => self.entries().any(|entry| entry.is_revoked && self.is_same_signer(entry)),
        }
    }

    /// Checks all of an entry's terms but its dates.
    fn check_terms(&self, entry: &TrustEntry) -> Result<(), SignatureError> {
        self.check_signer(entry).and_then(|()| self.check_type(entry))
    }

    fn check_signer(&self, entry: &TrustEntry) -> Result<(), SignatureError> {
        let who = self.described();
        let unfit = |why| SignatureError::Unfit {
            why,
            help: "The signer is known, but the terms of its entry do not allow this.".into(),
        };
        match (entry.role, self.role) {
            (Role::Build, Role::Release) => {
                return Err(unfit(format!("{who} has the role `build`, and signs only provenance")));
            }
            (Role::Release, Role::Build) => return Err(unfit(format!("{who} does not have the role `build`"))),
            _ => {}
        }
        if let (Some(allowed), Some(namespace)) =
            (entry.key().and_then(|key| key.namespaces.as_deref()), &self.signer.namespace)
            && !in_pattern_list(allowed, namespace)
        {
            return Err(unfit(format!("{who} is not allowed to sign in this namespace")));
        }
        if entry.identity_ref.is_some() && entry.identity_ref != self.context.identity_ref {
            return Err(unfit(format!("{who} is trusted for another identity only")));
        }
        if let Some(commit) = self.context.own_commit.as_ref().filter(|_| entry.is_repository()) {
            self.check_commit(commit, "the manifest's")?;
        }
        self.check_source(entry)?;
        self.check_narrowing(&entry.narrowing)
    }

    /// Anyone can call a reusable workflow, so its identity alone does not say what was built.
    fn check_source(&self, entry: &TrustEntry) -> Result<(), SignatureError> {
        match self.signer.certificate().and_then(|certificate| certificate.calling_repository()) {
            Some(source) if !entry.is_repository() => Err(SignatureError::ForeignSource(quote(source))),
            _ => Ok(()),
        }
    }

    /// To trust a repository is to trust what it built or published, and not every file that it has looked at.
    fn check_type(&self, entry: &TrustEntry) -> Result<(), SignatureError> {
        let Some(found) = self.signer.predicate_type.as_ref().filter(|_| entry.is_repository()) else { return Ok(()) };
        let asked = [&entry.narrowing.predicate_type, &self.policy.asked_type];
        if predicate::states_origin(found) || asked.into_iter().flatten().any(|asked| asked == found) {
            return Ok(());
        }
        Err(SignatureError::Unfit {
            why: format!(
                "its type is {}, which does not say that the repository built or published this",
                quote(found)
            ),
            help: "Get the build's provenance, or ask for this type with --predicate-type.".into(),
        })
    }

    fn check_narrowing(&self, Narrowing { source_ref, predicate_type }: &Narrowing) -> Result<(), SignatureError> {
        let git_ref = self.signer.certificate().and_then(|certificate| certificate.git_ref.as_ref());
        for (what, expected, found) in [
            ("source ref", source_ref, git_ref),
            ("predicate type", predicate_type, self.signer.predicate_type.as_ref()),
        ] {
            if let Some(expected) = expected
                && found != Some(expected)
            {
                return Err(other_build(&format!("the {what} {}", quote(expected)), expected, found));
            }
        }
        Ok(())
    }

    /// `--signer-workflow` also holds for a certificate that the policy trusts. A key stays an alternative to it.
    fn check_workflow(&self) -> Result<(), SignatureError> {
        match (&self.policy.settings.signer_workflow, self.signer.certificate(), self.role) {
            (Some(workflow), Some(certificate), Role::Release) if !certificate.is_signed_by(workflow) => {
                Err(other_build(&format!("the workflow {}", quote(workflow)), workflow, Some(&certificate.identity)))
            }
            _ => Ok(()),
        }
    }

    fn check_commit(&self, expected: &str, whose: &str) -> Result<(), SignatureError> {
        let found = self.signer.certificate().and_then(|certificate| certificate.commit.as_ref());
        if found.is_some_and(|found| is_expected_commit(found, expected)) {
            return Ok(());
        }
        Err(other_build(&format!("the commit {} ({whose})", quote(expected)), expected, found))
    }

    /// Why an entry is not valid now.
    fn expiry(&self, entry: &TrustEntry) -> Option<String> {
        let (start, end) = entry.key().map_or((None, None), |key| (key.not_before, key.not_after));
        let policy_end = if entry.is_from_policy { entry.not_after } else { self.end_of_trust_in_policy() };
        if let Some(end) = end.into_iter().chain(policy_end).find(|end| self.policy.now > *end) {
            return Some(format!("{} was valid until {}", self.described(), end.date_naive()));
        }
        let start = start.filter(|start| self.policy.now < *start)?;
        Some(format!("{} is valid from {}", self.described(), start.date_naive()))
    }

    /// A flag cannot bring back a signer whom the policy has retired. Only another entry of the policy can.
    fn end_of_trust_in_policy(&self) -> Option<Time> {
        let in_policy = || self.entries().filter(|entry| entry.is_from_policy && self.is_same_signer(entry));
        let trusts_it =
            |entry: &TrustEntry| (entry.key().is_some() || self.is_named_by(entry)) && self.check_terms(entry).is_ok();
        if in_policy().any(|entry| trusts_it(entry) && self.expiry(entry).is_none()) {
            return None;
        }
        in_policy().filter_map(|entry| entry.not_after).min()
    }
}

/// A trusted signer's signature that does not show what the caller has asked for.
fn other_build(described: &str, expected: &str, found: Option<&String>) -> SignatureError {
    let help = match found {
        None => {
            "Only a build's certificate shows a ref and a commit, a release only its tag, and only an attestation has a predicate type."
        }
        Some(found) if found.ends_with(&format!("/{expected}")) => {
            "Write the value in full, as the signature shows it."
        }
        Some(_) => {
            "The signer is trusted, but has signed another build or statement. Check that you have the right version."
        }
    };
    SignatureError::Unfit { why: format!("expected {described}, and it shows {}", shown(found)), help: help.into() }
}

fn shown(value: Option<&String>) -> String {
    value.map_or_else(|| "none".into(), |value| quote(value))
}
