//! Who signed each attestation, and which reports a trusted signature covers.

use std::collections::HashSet;

use super::{Evidence, Gatherer};
use crate::model::items::Items;
use crate::model::{Finding, SignatureCheck};
use crate::trust::{Context, SignatureFile};
use crate::util::limits;

/// `unpinned` has the files that the signature of the whole says nothing about.
pub fn find_signers(evidence: &mut Evidence, unpinned: &HashSet<String>, gatherer: &Gatherer<'_>) {
    if !gatherer.needs.statements || !(gatherer.trust.requires_signature() || gatherer.trust.requires_provenance()) {
        return;
    }
    let context = Context { own_commit: evidence.outcome.release.commit.clone(), ..Context::default() };
    let (mut are_signed, mut attested, mut signatures) = (Vec::new(), HashSet::new(), 0);
    for file in &mut evidence.reports {
        file.report.is_signed = file.report.attestation.is_some_and(|number| are_signed.get(number) == Some(&true));
        let Items::Attestations(attestations) = &mut file.report.items else { continue };
        for attestation in attestations.iter_mut() {
            let Some((envelope, payload)) = attestation.envelope.take() else { continue };
            let envelope = SignatureFile::parse(envelope.as_bytes(), &gatherer.trust);
            signatures += envelope.count();
            if let Err(limit) = limits::SIGNATURES.check(signatures) {
                return evidence.findings.push(Finding::past(limit, "the set of attestations"));
            }
            attestation.signer = envelope.attester_of(&payload, &context);
        }
        are_signed = attestations.iter().map(|attestation| attestation.signer.is_some()).collect();
        let vouching =
            attestations.iter().filter(|attestation| attestation.signer.is_some() && !attestation.says_failed);
        attested
            .extend(vouching.flat_map(|attestation| &attestation.subjects).flat_map(|subject| subject.digests.clone()));
    }
    let is_whole_signed = matches!(evidence.outcome.signature, SignatureCheck::Verified { .. });
    for file in &mut evidence.reports {
        file.report.is_signed |= (is_whole_signed && !unpinned.contains(file.entry_path()))
            || file.sha256.as_ref().is_some_and(|sha256| attested.contains(sha256));
    }
}
