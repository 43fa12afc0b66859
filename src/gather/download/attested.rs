//! What trusted signers attest about a download. Those are its reports, and they are judged for it alone.

use std::borrow::Cow;
use std::collections::HashSet;

use super::judged::{Attested, Judged, Platform};
use super::terms::{Scope, Terms};
use crate::gather::signatures::Found;
use crate::gather::{Evidence, Gatherer, Part};
use crate::kinds::{self, attestation};
use crate::model::artifact::Artifact;
use crate::model::items::{Items, ReportFile};
use crate::model::{Entry, Finding, Status, Unknown, quote};
use crate::trust::{Context, TrustPolicy};
use crate::util::digest::Digest;
use crate::util::limits;

/// The statements about the thing with these digests that a trusted signer has signed.
pub fn among(signatures: &[&Found<'_>], digests: &[Digest], context: &Context, trust: &TrustPolicy) -> Vec<Attested> {
    let mut all = Vec::new();
    for found in signatures {
        let signed = found.file.attested(|statement| statement.names_of(digests).is_some(), context, trust);
        all.extend(signed.into_iter().map(|(statement, signer)| Attested {
            path: found.path.clone(),
            statement,
            signer,
        }));
    }
    all
}

/// Has the download judged, and keeps only what became of it. The reports of all downloads would not fit in memory together.
pub fn judge(judged: &mut Judged, scope: &Scope, terms: &Terms<'_>, gatherer: &Gatherer<'_>) {
    let (statements, platforms) = (std::mem::take(&mut judged.statements), std::mem::take(&mut judged.platforms));
    let row = &mut judged.row;
    row.scope.clone_from(&scope.name);
    if !row.chain.is_empty() || row.has_only_expired {
        let all: Vec<_> = statements.iter().collect();
        let Evidence { outcome, findings, ledger, .. } = judge_with(&all, row, scope, terms, gatherer);
        row.attested.extend(statements.iter().map(|attested| attested.statement.predicate_type.clone()));
        (row.gates, row.overview) = (outcome.review.gates, outcome.review.overview);
        let path = quote(&row.path);
        let mut found: Vec<_> = findings.iter().map(|finding| (path.clone(), finding.clone())).collect();

        // The report of one platform must not meet a gate for another, and nor may its VEX clear another's findings.
        for Platform { name, digests } in platforms {
            let is_about_it = |attested: &&Attested| attested.statement.digests().any(|it| digests.contains(it));
            let own: Vec<_> = statements.iter().filter(is_about_it).collect();
            if own.len() == all.len() {
                continue;
            }
            let alone = judge_with(&own, row, scope, terms, gatherer);
            for breached in alone.outcome.review.gates.into_iter().filter(|gate| !gate.ok) {
                if let Some(gate) = row.gates.iter_mut().find(|gate| gate.ok && gate.rule == breached.rule) {
                    *gate = breached;
                }
            }
            let sort = |it: &Finding| (it.code, it.severity, it.waivability, it.own_rule.clone());
            let is_new = |new: &&Finding| findings.iter().all(|known| sort(known) != sort(new));
            let platform = format!("the platform {} of {path}", quote(&name));
            found.extend(alone.findings.iter().filter(is_new).map(|finding| (platform.clone(), finding.clone())));
        }

        for gate in &mut row.gates {
            gate.scope.clone_from(&scope.name);
        }
        for (what, finding) in found {
            // Two downloads may share an attestation, and a waiver of a path is for the download.
            let message = format!("for {what}, {}", finding.message);
            judged.findings.push(Finding { message, entry: Some(row.path.clone()), ..finding.in_file(&row.path) });
        }
        judged.ledger.add(ledger);
        judged.waived_items = outcome.waived_items;
    }
    for finding in &mut judged.findings {
        finding.scope = scope.waiver_number;
    }
}

fn judge_with(
    statements: &[&Attested],
    row: &Artifact,
    scope: &Scope,
    terms: &Terms<'_>,
    gatherer: &Gatherer<'_>,
) -> Evidence {
    let mut evidence = Evidence { has_items: gatherer.needs.items, ..Evidence::default() };
    let entry = Entry::unread(&row.path, &row.path, Cow::Borrowed(kinds::FILE.name));
    evidence.outcome.entries.push(Entry {
        status: Status::Pass,
        sha256: row.sha256.clone(),
        bytes: row.bytes,
        ..entry
    });
    evidence.parts.push(Part { is_signed: row.chain.iter().any(|link| link.signer.is_some()), ..Part::default() });
    read(statements, &row.path, gatherer, &mut evidence);
    (terms.judge)(&mut evidence, scope);
    evidence
}

fn read(statements: &[&Attested], id: &str, gatherer: &Gatherer<'_>, evidence: &mut Evidence) {
    let context = kinds::Context {
        version: None,
        commit: None,
        repository: None,
        keeps_items: evidence.has_items,
        keeps_messages: false,
        keeps_statements: gatherer.needs.statements,
        is_document: &|_| false,
        names_unknown: false,
    };
    let (mut seen, mut item_bytes) = (HashSet::new(), 0);
    for Attested { path, statement, signer } in statements {
        // The same envelope may be found under two names.
        let sha256 = statement.payload.clone();
        if sha256.is_some() && !seen.insert((sha256.clone(), signer.clone())) {
            continue;
        }
        let reports = attestation::reports_of(
            statement.subjects.clone(),
            &statement.predicate_type,
            &statement.predicate,
            &context,
        );
        let reports = reports.unwrap_or_else(|why| {
            evidence.unknown.push((path.clone(), Unknown { path: path.clone(), why }));
            Vec::new()
        });
        for (number, mut report) in reports.into_iter().enumerate() {
            report.is_signed = true;
            match &mut report.items {
                Items::Attestations(own) => own.iter_mut().for_each(|own| own.signer = Some(signer.clone())),
                other => item_bytes += other.bytes(),
            }
            if let Err(limit) = limits::ITEM_BYTES.check(item_bytes) {
                return evidence.findings.push(Finding::past(limit, "what is attested"));
            }
            let (id, path, sha256) = (id.to_owned(), path.clone(), sha256.clone());
            evidence.reports.push(ReportFile { id, path, sha256, on_disk: None, number, report });
        }
    }
}
