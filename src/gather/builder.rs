//! The policy's `build` signers: SLSA provenance that one of them signed must be about what is shipped.

use std::collections::BTreeSet;

use super::Evidence;
use super::Gatherer;
use super::signatures::{Checking, Found};
use crate::model::{Check, Code, Entry, Finding, SignerInfo, quote};
use crate::source::{ReadError, Root, SafePath};
use crate::trust::{self, Attempt, Context, Message, Role, SignatureError, SignatureFile, Source, TrustPolicy, names};
use crate::util::digest::{Algorithm, Digest, Digests, Hasher};
use crate::util::limits;

/// The line for a report in which no builder has been checked.
const NOT_CHECKED: &str = "the attestations' own signatures";

pub fn check(evidence: &mut Evidence, root: &Root, gatherer: &Gatherer<'_>) {
    if !gatherer.trust.requires_provenance() {
        let are_signers_known = gatherer.needs.statements && gatherer.trust.requires_signature();
        if !are_signers_known && evidence.reports.iter().any(|file| file.report.kind == "attestation") {
            evidence.ledger.skipped(NOT_CHECKED);
        }
        return;
    }
    let result = read_attestations(evidence, root, gatherer).and_then(|attestations| {
        let attestations: Vec<_> = attestations.iter().collect();
        let context = Context { own_commit: evidence.outcome.release.commit.clone(), ..Context::default() };
        let provenance = Provenance { attestations: &attestations, context, policy: &gatherer.trust };
        if gatherer.subjects.is_empty() {
            return Ok(vec![provenance.of_any_entry(&evidence.outcome.entries, root, gatherer)?]);
        }
        gatherer.subjects.iter().map(|subject| provenance.of_subject(subject)).collect()
    });
    match result {
        Ok(covered) => {
            for (name, signer) in covered {
                evidence.ledger.done(Check::Builder, format!("the provenance of {name}, signed by {signer}"));
            }
        }
        Err(finding) => evidence.findings.push(evidence.ledger.cannot_check(Check::Builder, *finding)),
    }
}

/// The builder who signed provenance among these attempts, or the finding that says why there is none.
pub fn builder_among(attempts: &[Attempt], what: &str, policy: &TrustPolicy) -> Result<SignerInfo, Box<Finding>> {
    let decision = trust::decide(attempts, Role::Build, policy);
    if let Some((_, signer)) = decision.trusted.as_ref().and_then(|trusted| trusted.signers().first()) {
        return Ok(signer.clone());
    }
    let mut message = format!("no SLSA provenance by a `build` signer of the policy covers {what}");
    if let Some(Finding { place, message: why, .. }) = decision.findings.first().filter(|_| !attempts.is_empty()) {
        message = format!("{message}. In {}, {why}", quote(&place.to_string()));
    }
    Err(Finding::new(Code::AttestationUnverified, message).into())
}

struct Provenance<'a> {
    attestations: &'a [&'a Found<'a>],
    context: Context,
    policy: &'a TrustPolicy,
}

impl Provenance<'_> {
    fn algorithms(&self) -> BTreeSet<Algorithm> {
        Checking::start(self.attestations).algorithms().into_iter().collect()
    }

    fn attempts(&self, digests: &[Digest]) -> Vec<Attempt> {
        let about_it: Vec<_> =
            self.attestations.iter().copied().filter(|found| found.file.has_subject(digests)).collect();
        let mut attempts = Checking::start(&about_it).finish(Message { digests, has_bytes: false }, &self.context);
        attempts.retain(|attempt| !matches!(attempt.result, Err(SignatureError::NoSuchSubject)));
        attempts
    }

    fn of_subject(&self, subject: &super::Subject) -> Result<(String, SignerInfo), Box<Finding>> {
        let name = quote(&subject.name);
        let digests = subject.file.as_ref().map_err(ReadError::clone).and_then(|file| {
            self.algorithms().into_iter().map(|algorithm| file.digest(algorithm)).collect::<Result<Vec<_>, _>>()
        });
        let digests = digests.map_err(|error| unverified(&name, &error))?;
        let signer = builder_among(&self.attempts(&digests), &name, self.policy)?;
        Ok((name, signer))
    }

    fn of_any_entry(
        &self,
        entries: &[Entry],
        root: &Root,
        gatherer: &Gatherer<'_>,
    ) -> Result<(String, SignerInfo), Box<Finding>> {
        let (algorithms, mut refused) = (self.algorithms(), Vec::new());
        for entry in entries {
            let Some(sha256) = &entry.sha256 else { continue };
            let mut digests = Digests::from([sha256.clone()]);
            // Few attestations use another algorithm, so an entry is hashed again only for those.
            if algorithms.iter().any(|algorithm| *algorithm != Algorithm::Sha256) {
                (digests, _) = read_again(entry, &algorithms, false, root, gatherer)?;
            }
            let attempts = self.attempts(&digests);
            if let Ok(signer) = builder_among(&attempts, "", self.policy) {
                return Ok((quote(&entry.path), signer));
            }
            if refused.is_empty() {
                refused = attempts;
            }
        }
        builder_among(&refused, "any entry", self.policy).map(|signer| (String::new(), signer))
    }
}

/// Their names are the bundle's choice, but a wrong choice can only hide a signature and so fail.
fn read_attestations<'p>(
    evidence: &Evidence,
    root: &Root,
    gatherer: &'p Gatherer<'_>,
) -> Result<Vec<Found<'p>>, Box<Finding>> {
    let (mut found, mut total_bytes, mut total_signatures) = (Vec::new(), 0, 0);
    let attestations = evidence.reports.iter().filter(|file| file.report.kind == "attestation");
    let attestations: BTreeSet<_> = attestations.map(|file| &file.id).collect();
    for entry in &evidence.outcome.entries {
        let Some(size) = entry.bytes.filter(|size| limits::SIGNATURE_BYTES.check(*size).is_ok()) else { continue };
        if !attestations.contains(&entry.id) && !names::is_signature_name(&entry.path) {
            continue;
        }
        let (_, bytes) = read_again(entry, &BTreeSet::new(), true, root, gatherer)?;
        let file = SignatureFile::parse(&bytes, &gatherer.trust);
        (total_bytes, total_signatures) = (total_bytes + size, total_signatures + file.count());
        let within = limits::SIGNED_BYTES.check(total_bytes).and(limits::SIGNATURES.check(total_signatures));
        within.map_err(|limit| Finding::past(limit, "the set of attestations"))?;
        found.push(Found { path: entry.path.clone(), source: Source::Beside, file });
    }
    Ok(found)
}

/// An entry's digests and, if they are wanted, its bytes. They must be those that the pass has read.
fn read_again(
    entry: &Entry,
    algorithms: &BTreeSet<Algorithm>,
    keeps_bytes: bool,
    root: &Root,
    gatherer: &Gatherer<'_>,
) -> Result<(Digests, Vec<u8>), Box<Finding>> {
    let hasher = || Hasher::new(algorithms.iter().copied().chain([Algorithm::Sha256]));
    let read = SafePath::found(&entry.path).map_err(|_| ReadError::Missing).and_then(|path| {
        gatherer.reader.one(root, &path, hasher, |mut content| {
            let bytes = if keeps_bytes { content.whole(|_| {})? } else { Vec::new() };
            let digests = content.finish()?;
            if !entry.sha256.as_ref().is_some_and(|sha256| digests.contains(sha256)) {
                return Err(ReadError::Unreadable("it changed during the run".into()));
            }
            Ok((digests, bytes))
        })
    });
    read.map_err(|error| unverified(&quote(&entry.path), &error))
}

fn unverified(name: &str, error: &ReadError) -> Box<Finding> {
    Finding::new(Code::AttestationUnverified, format!("the provenance cannot be checked: {name} {error}")).into()
}
