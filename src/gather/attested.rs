//! Who signed each attestation, and which reports a trusted signature covers.

use std::collections::HashSet;

use super::{Evidence, Gatherer};
use crate::model::items::Items;
use crate::model::{Finding, SignatureCheck};
use crate::trust::{Context, SignatureFile};
use crate::util::limits;

/// `unpinned` has the files that the signature of the whole says nothing about.
pub fn find_signers(evidence: &mut Evidence, unpinned: &HashSet<String>, gatherer: &Gatherer<'_>) {
    if !gatherer.needs.statements || !gatherer.trust.requires_signature() {
        return;
    }
    let context = Context { own_commit: evidence.outcome.release.commit.clone(), ..Context::default() };
    let (is_whole_signed, mut signatures) = (matches!(evidence.outcome.signature, SignatureCheck::Verified { .. }), 0);
    for file in &mut evidence.reports {
        file.report.is_signed = is_whole_signed && !unpinned.contains(file.entry_path());
        let Items::Attestations(attestations) = &mut file.report.items else { continue };
        for attestation in attestations {
            let Some((envelope, payload)) = attestation.envelope.take() else { continue };
            let envelope = SignatureFile::parse(envelope.as_bytes(), &gatherer.trust);
            signatures += envelope.count();
            if let Err(limit) = limits::SIGNATURES.check(signatures) {
                return evidence.findings.push(Finding::past(limit, "the set of attestations"));
            }
            let signers =
                envelope.attested(|signed| signed.payload.as_ref() == Some(&payload), &context, &gatherer.trust);
            attestation.signer = signers.into_iter().next().map(|(_, signer)| signer);
        }
    }
}
