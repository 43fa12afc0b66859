//! What the reports say, once their files have been found intact: the warnings about them, and the gates.

use std::collections::HashSet;

use super::Request;
use super::pass::Run;
use crate::kinds::attestation::subjects::EntryNames;
use crate::model::items::{Items, ReportFile};
use crate::model::review::Shipped;
use crate::model::{AttestedSubject, Code, Finding, Ledger, Outcome, quote};
use crate::policy::gates::{self, Against, Allowances, Evidence};
use crate::{formats, kinds};

/// A stored bundle does not get these warnings, so that it still passes `--strict`.
pub fn warn(run: &mut Run, request: &Request) {
    if run.outcome.release.has_former_statuses() && !request.is_gated() {
        return;
    }
    let mut known = None;
    for file in &mut run.reports {
        let mut warnings = std::mem::take(&mut file.report.warnings);
        if let Items::Attestations(attestations) = &file.report.items {
            let rows = &run.outcome.entries;
            let (names, digests) = known.get_or_insert_with(|| {
                let digests: HashSet<_> = rows.iter().filter_map(|row| row.sha256.as_ref()).collect();
                (EntryNames::of(rows.iter().map(|row| row.path.as_str())), digests)
            });
            // A subject that is named like an entry either has its digest, or has been reported for another.
            let is_here = |subject: &AttestedSubject| {
                names.has(&subject.name)
                    || subject.digests.iter().any(|digest| digests.contains(digest))
                    || is_shipped(subject, request)
            };
            if !attestations.iter().flat_map(|attestation| &attestation.subjects).any(is_here) {
                let message = format!("no subject of {} is among the files", quote(&file.path));
                warnings.push(Finding::new(Code::AttestationUnmatched, message));
            }
        }
        for mut warning in warnings {
            warning.place.path.get_or_insert_with(|| file.path.clone());
            run.outcome.findings.push(warning.for_entry(&file.id));
        }
    }
}

fn is_shipped(subject: &AttestedSubject, request: &Request) -> bool {
    let mut files = request.subjects.iter().filter_map(|shipped| shipped.file.as_ref().ok());
    files.any(|file| {
        subject.digests.iter().any(|digest| file.digest(digest.algorithm()).is_ok_and(|own| own == *digest))
    })
}

/// Holds the reports against the policy's requirements, its gates and the baseline.
pub fn judge(outcome: &mut Outcome, reports: &[ReportFile], request: &Request, ledger: &mut Ledger) -> Allowances {
    let breaches = request.policy.require.check(outcome, reports, request.now, ledger);
    outcome.findings.extend(breaches);
    let against = match &request.baseline {
        Some(baseline) if baseline.is_readable() && (baseline.outcome.ok() || !baseline.reports.is_empty()) => {
            Against::Baseline(&baseline.reports)
        }
        None if request.is_first_release => Against::FirstRelease,
        Some(_) => Against::Unreadable,
        None => Against::Nothing,
    };
    let evidence = Evidence {
        reports,
        has_items: request.keeps_items(),
        against,
        working_folder: request.working_folder.as_deref(),
    };
    let allowances = gates::judge(&request.policy, &evidence, request.now, outcome, ledger);
    allowances.apply(&mut outcome.findings, &outcome.entries, request.policy.require.min_status);
    allowances
}

/// The files that the caller has named as shipped, or else the plain files of a bundle.
pub fn shipped(run: &Run, request: &Request) -> Vec<Shipped> {
    let mut shipped = Vec::new();
    for subject in request.subjects.iter() {
        if let Ok(file) = &subject.file {
            let name = subject.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            shipped.push(Shipped { name, sha256: file.sha256.clone() });
        }
    }
    if request.subjects.is_empty() && run.outcome.format == formats::bundle::NAME {
        let reports: HashSet<_> = run.reports.iter().map(|file| &file.id).collect();
        for row in run.outcome.entries.iter().filter(|row| row.kind == kinds::FILE.name && !reports.contains(&row.id)) {
            shipped.extend(row.sha256.clone().map(|sha256| Shipped { name: row.path.clone(), sha256 }));
        }
    }
    shipped
}
