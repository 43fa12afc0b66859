//! Whom the caller trusts. It comes from flags and the policy file, and never from the evidence.

use std::any::Any;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::key::{Key, RawKey, Weak};
use super::schemes::SCHEMES;
use super::{Identity, SignatureError, TrustedRoots, people};
use crate::model::{Check, Finding};
use crate::util::time::Time;

/// One key or identity, and the terms on which it is trusted.
#[derive(Clone, Debug)]
pub struct TrustEntry {
    pub who: Who,
    pub name: Option<String>,
    pub role: Role,
    pub is_revoked: bool,
    pub is_from_policy: bool,
    /// The only `identityRef` of a manifest that it may sign.
    pub identity_ref: Option<String>,
    pub not_after: Option<Time>,
    pub narrowing: Narrowing,
    /// The number of the policy's scope for whose downloads alone it counts.
    pub scope: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Who {
    Key(Key),
    Identity(Identity),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Signs a manifest, a list or a download.
    Release,
    /// Signs provenance.
    Build,
}

/// What a signature must show besides its signer.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    pub source_ref: Option<String>,
    pub predicate_type: Option<String>,
}

impl TrustEntry {
    /// An entry as a flag makes it, without terms.
    pub fn of(who: Who) -> Self {
        Self {
            who,
            name: None,
            role: Role::Release,
            is_revoked: false,
            is_from_policy: false,
            identity_ref: None,
            not_after: None,
            narrowing: Narrowing::default(),
            scope: None,
        }
    }

    pub(super) fn key(&self) -> Option<&Key> {
        match &self.who {
            Who::Key(key) => Some(key),
            Who::Identity(_) => None,
        }
    }

    /// Whether it is `--github`, or `github` in a policy.
    pub(super) fn is_repository(&self) -> bool {
        matches!(self.who, Who::Identity(Identity::Github { .. }))
    }

    fn terms(&self) -> Value {
        let Self { who, name, role, is_revoked, is_from_policy, identity_ref, not_after, narrowing, scope } = self;
        let who = match who {
            Who::Key(key) => key.terms(),
            Who::Identity(identity) => identity.terms(),
        };
        let flags = [*role == Role::Build, *is_revoked, *is_from_policy];
        json!([who, name, flags, identity_ref, not_after.map(|time| time.timestamp()), narrowing.terms(), scope])
    }
}

impl Narrowing {
    fn terms(&self) -> Value {
        let Self { source_ref, predicate_type } = self;
        json!([source_ref, predicate_type])
    }
}

/// What the flags and the policy file say, as it is gathered.
#[derive(Clone, Debug, Default)]
pub struct TrustSettings {
    pub entries: Vec<TrustEntry>,
    /// Whether anything was said that only a signature can satisfy.
    pub requires_signature: bool,
    /// From `--threshold`, and from the policy's `signers`. The higher one counts.
    pub threshold: Option<usize>,
    pub policy_threshold: Option<usize>,
    /// It holds for every signature that counts.
    pub narrowing: Narrowing,
    /// It holds for every certificate that counts for the release.
    pub signer_workflow: Option<String>,
    pub roots: Arc<TrustedRoots>,
    pub warnings: Vec<Finding>,
}

impl TrustSettings {
    /// Adds what the flags say to what the policy says. All fields are named here, so that none can be dropped.
    pub fn add(&mut self, flags: Self) {
        let Self {
            entries,
            requires_signature,
            threshold,
            policy_threshold: _,
            narrowing,
            signer_workflow,
            roots,
            warnings,
        } = flags;
        self.entries.extend(entries);
        self.warnings.extend(warnings);
        self.requires_signature |= requires_signature;
        (self.threshold, self.narrowing, self.signer_workflow) = (threshold, narrowing, signer_workflow);
        if roots.sha256().is_some() {
            self.roots = roots;
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct TrustPolicy {
    pub(super) settings: TrustSettings,
    /// For each entry, a number that it shares with the other entries of the same person.
    pub(super) people: Vec<usize>,
    pub(super) revoked_keys: HashSet<RawKey>,
    requires_provenance: bool,
    /// `--predicate-type`. A baseline need not have that type, but may.
    pub(super) asked_type: Option<String>,
    /// The moment as of which keys and signatures are judged.
    pub(super) now: Time,
}

impl TrustPolicy {
    pub fn new(mut settings: TrustSettings, now: Time) -> Self {
        let mut keys = Vec::new();
        for entry in &mut settings.entries {
            if let Who::Key(key) = &mut entry.who {
                keys.push(key);
            }
        }
        for scheme in SCHEMES {
            scheme.merge_copies(&mut keys);
        }
        let mut revoked_keys = HashSet::new();
        for entry in &settings.entries {
            if let Some(key) = entry.key() {
                revoked_keys.extend(if entry.is_revoked { &key.raw_keys } else { &key.revoked }.iter().cloned());
            }
        }
        settings.requires_signature |= !settings.entries.is_empty() || settings.policy_threshold.is_some();
        let requires_provenance = settings.entries.iter().any(|entry| entry.role == Role::Build);
        let asked_type = settings.narrowing.predicate_type.clone();
        Self { people: people::of(&settings.entries), revoked_keys, requires_provenance, asked_type, settings, now }
    }

    /// Of all signers, those who count for the downloads of one scope. They are its own if it names any, and else those at
    /// the top. Revocations hold everywhere. `signers` is how many the scope requires.
    pub fn for_scope(&self, scope: usize, signers: Option<usize>) -> Self {
        let all = &self.settings.entries;
        let own = Some(scope).filter(|_| all.iter().any(|entry| entry.scope == Some(scope) && !entry.is_revoked));
        let counting = all.iter().zip(&self.people).filter(|(entry, _)| entry.scope == own || entry.is_revoked);
        let (entries, people): (Vec<_>, Vec<_>) = counting.map(|(entry, person)| (entry.clone(), *person)).unzip();
        let TrustSettings {
            entries: _,
            requires_signature,
            threshold,
            policy_threshold,
            narrowing,
            signer_workflow,
            roots,
            warnings: _,
        } = &self.settings;
        Self {
            people,
            revoked_keys: self.revoked_keys.clone(),
            requires_provenance: entries.iter().any(|entry| entry.role == Role::Build && entry.scope == own),
            asked_type: self.asked_type.clone(),
            now: self.now,
            settings: TrustSettings {
                entries,
                requires_signature: *requires_signature,
                threshold: *threshold,
                policy_threshold: signers.max(*policy_threshold),
                narrowing: narrowing.clone(),
                signer_workflow: signer_workflow.clone(),
                roots: roots.clone(),
                warnings: Vec::new(),
            },
        }
    }

    /// The same signers, without what is asked of one release: an earlier one has another tag, and may be older than
    /// the rule that two must sign.
    pub fn for_baseline(&self) -> Self {
        let narrowing = Narrowing::default();
        let settings = TrustSettings { threshold: None, policy_threshold: None, narrowing, ..self.settings.clone() };
        Self { settings, requires_provenance: false, ..self.clone() }
    }

    /// Whether it has a signer or a trusted root that these settings lack.
    pub fn widens(&self, other: &TrustSettings) -> bool {
        self.settings.entries.len() > other.entries.len() || self.settings.roots.sha256() != other.roots.sha256()
    }

    pub fn requires_signature(&self) -> bool {
        self.settings.requires_signature
    }

    pub fn requires_provenance(&self) -> bool {
        self.requires_provenance
    }

    pub fn trusts_nobody(&self) -> bool {
        self.settings.entries.is_empty()
    }

    pub fn warnings(&self) -> &[Finding] {
        &self.settings.warnings
    }

    pub(super) fn threshold(&self) -> usize {
        self.settings.threshold.max(self.settings.policy_threshold).unwrap_or(1)
    }

    /// What a decision checks besides who signed, each with its value. All fields are named here, so that a new one
    /// does not compile until the ledger knows it.
    pub fn terms_checked(&self) -> Vec<(Check, String)> {
        let TrustSettings {
            entries: _,
            requires_signature: _,
            threshold,
            policy_threshold,
            narrowing: Narrowing { source_ref, predicate_type },
            // The line of each signer names its workflow.
            signer_workflow: _,
            roots: _,
            warnings: _,
        } = &self.settings;
        let flags = [
            (Check::Threshold, threshold.map(|signers| signers.to_string())),
            (Check::Policy("signers"), policy_threshold.map(|signers| signers.to_string())),
            (Check::SourceRef, source_ref.clone()),
            (Check::PredicateType, predicate_type.clone()),
        ];
        flags.into_iter().filter_map(|(check, value)| Some((check, value?))).collect()
    }

    /// Everything here that can change a verdict.
    pub fn terms(&self) -> Value {
        let TrustSettings {
            entries,
            requires_signature,
            threshold,
            policy_threshold,
            narrowing,
            signer_workflow,
            roots,
            warnings,
        } = &self.settings;
        let entries: BTreeSet<_> = entries.iter().map(|entry| entry.terms().to_string()).collect();
        let thresholds = [threshold, policy_threshold];
        json!([
            entries,
            requires_signature,
            thresholds,
            narrowing.terms(),
            signer_workflow,
            roots.sha256(),
            warnings.is_empty()
        ])
    }

    pub fn roots(&self) -> &TrustedRoots {
        &self.settings.roots
    }

    /// The ids of the keys that are trusted and not revoked.
    pub fn key_ids(&self) -> BTreeSet<&str> {
        let keys = self.settings.entries.iter().filter_map(TrustEntry::key);
        let usable = keys.filter(|key| key.raw_keys.first().is_some_and(|raw| !self.revoked_keys.contains(raw)));
        usable.map(|key| key.id.as_str()).collect()
    }

    /// The refusal of a signature that one of the caller's weak keys has made, if one has.
    pub(super) fn weak_signer<T: Any>(&self, has_signed: impl Fn(&T) -> bool) -> Option<SignatureError> {
        let (key, _) = self.keys::<Weak<T>>().into_iter().find(|(_, Weak(material))| has_signed(material))?;
        Some(SignatureError::WeakKey { id: key.id.clone(), why: key.weakness.clone()? })
    }

    /// One scheme's keys, each once. Revoked ones are among them, so that their signatures can be named as such.
    pub(super) fn keys<T: Any>(&self) -> Vec<(&Key, &T)> {
        let (mut keys, mut seen) = (Vec::new(), HashSet::new());
        for key in self.settings.entries.iter().filter_map(TrustEntry::key) {
            if let Some(material) = key.material()
                && seen.insert(&key.encoded)
            {
                keys.push((key, material));
            }
        }
        keys
    }
}
