//! What is odd about the reports, and which files the evidence is for.

use std::collections::HashSet;

use super::{Evidence, Gatherer};
use crate::kinds::attestation::subjects::EntryNames;
use crate::model::items::Items;
use crate::model::review::Shipped;
use crate::model::{AttestedSubject, Code, Finding, quote};
use crate::{formats, kinds};

pub fn warn(evidence: &mut Evidence, gatherer: &Gatherer<'_>) {
    let mut known = None;
    for file in &mut evidence.reports {
        let mut warnings = std::mem::take(&mut file.report.warnings);
        if let Items::Attestations(attestations) = &file.report.items {
            let rows = &evidence.outcome.entries;
            let (names, digests) = known.get_or_insert_with(|| {
                let digests: HashSet<_> = rows.iter().filter_map(|row| row.sha256.as_ref()).collect();
                (EntryNames::of(rows.iter().map(|row| row.path.as_str())), digests)
            });
            // A subject that is named like an entry either has its digest, or has been reported for another.
            let is_here = |subject: &AttestedSubject| {
                names.has(&subject.name)
                    || subject.digests.iter().any(|digest| digests.contains(digest))
                    || is_shipped(subject, gatherer)
            };
            if !attestations.iter().flat_map(|attestation| &*attestation.subjects).any(is_here) {
                let message = format!("no subject of {} is among the files", quote(&file.path));
                warnings.push(Finding::new(Code::AttestationUnmatched, message));
            }
        }
        for mut warning in warnings {
            warning.place.path.get_or_insert_with(|| file.path.clone());
            evidence.findings.push(warning.for_entry(&file.id));
        }
    }
}

fn is_shipped(subject: &AttestedSubject, gatherer: &Gatherer<'_>) -> bool {
    let mut files = gatherer.subjects.iter().filter_map(|shipped| shipped.file.as_ref().ok());
    files.any(|file| {
        subject.digests.iter().any(|digest| file.digest(digest.algorithm()).is_ok_and(|own| own == *digest))
    })
}

/// The files that the caller has named as shipped, or else the plain files of a bundle.
pub fn shipped(evidence: &Evidence, gatherer: &Gatherer<'_>) -> Vec<Shipped> {
    let mut shipped = Vec::new();
    for subject in gatherer.subjects.iter() {
        if let Ok(file) = &subject.file {
            let name = subject.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            shipped.push(Shipped { name, sha256: file.sha256.clone() });
        }
    }
    if gatherer.subjects.is_empty() && evidence.outcome.format == formats::bundle::NAME {
        let reports: HashSet<_> = evidence.reports.iter().map(|file| &file.id).collect();
        for row in
            evidence.outcome.entries.iter().filter(|row| row.kind == kinds::FILE.name && !reports.contains(&row.id))
        {
            shipped.extend(row.sha256.clone().map(|sha256| Shipped { name: row.path.clone(), sha256 }));
        }
    }
    shipped
}
