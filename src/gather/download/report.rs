//! Gathers what became of each file into one outcome.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::advice;
use super::judged::{Judged, Notes, Seen};
use crate::gather::{Evidence, Gatherer, Part, trust};
use crate::model::items::first_few;
use crate::model::{Check, Code, Entry, Extent, Finding, Outcome, SignatureCheck, Table, quote};
use crate::util::limits;
use crate::util::text::count;

/// The help for a run that trusts nobody names this many signers.
const MAX_SHOWN: usize = 20;

pub struct Report<'a> {
    gatherer: &'a Gatherer<'a>,
    pub notes: Notes,
    artifacts: Vec<Judged>,
    exempt: Vec<(String, &'static str)>,
    ignored: Vec<String>,
    left_out: IndexSet<Option<String>>,
    document_bytes: usize,
    has_scoped_trust: bool,
}

impl<'a> Report<'a> {
    pub fn new(gatherer: &'a Gatherer<'a>, has_scoped_trust: bool) -> Self {
        let (artifacts, exempt, ignored) = Default::default();
        Self {
            gatherer,
            notes: Notes::default(),
            artifacts,
            exempt,
            ignored,
            left_out: IndexSet::new(),
            document_bytes: 0,
            has_scoped_trust,
        }
    }

    pub fn artifact_count(&self) -> usize {
        self.artifacts.len()
    }

    /// How many files the caller has told us not to verify.
    pub fn passed_over(&self) -> usize {
        self.ignored.len() + self.left_out.len()
    }

    pub fn add(&mut self, seen: impl Into<Seen>) {
        let mut judged = match seen.into() {
            Seen::Judged(judged) => *judged,
            Seen::Images(images) => return images.into_iter().for_each(|image| self.add(image)),
            Seen::Ignored(path) => return self.ignored.push(path),
            Seen::LeftOut(scope) => return self.left_out.extend([scope]),
        };
        self.document_bytes +=
            judged.document.iter().flat_map(|document| &document.text).map(String::len).sum::<usize>();
        if let Err(limit) = limits::DOCUMENT_BYTES.check(self.document_bytes) {
            judged.findings.extend(judged.document.take().map(|_| Finding::past(limit, "the content")));
        }
        match judged.exempt_as {
            Some(role) if judged.findings.is_empty() => self.exempt.push((judged.row.path, role)),
            _ => self.artifacts.push(judged),
        }
    }

    pub fn close(mut self) -> Evidence {
        self.check_named_signatures();
        let signature = self.record_trust();
        let Self { notes: Notes { ledger, findings }, artifacts, exempt, ignored, left_out, .. } = self;
        let part = Part { is_signed: matches!(signature, SignatureCheck::Verified { .. }), ..Part::default() };
        let mut whole = Evidence {
            outcome: Outcome { format: "artifact", signature, ..Outcome::default() },
            findings: findings.into(),
            ledger,
            extent: Extent::of(artifacts.iter().filter(|judged| is_traced(judged)).count()),
            parts: vec![part],
            ..Evidence::default()
        };
        whole.outcome.release.name = Some(match artifacts.as_slice() {
            [only] => only.row.path.clone(),
            several => count(several.len(), "file"),
        });
        add_rows(artifacts, &mut whole);

        let Evidence { outcome, ledger, .. } = &mut whole;
        outcome
            .detail("exempt", exempt.iter().map(|(path, role)| json!({"path": path, "as": role})).collect::<Value>());
        outcome.detail("ignored", ignored.clone());
        let rows = exempt.into_iter().map(|(path, role)| vec![path, role.to_owned()]).collect();
        outcome.tables.push(Table { title: "Exempt", header: &["file", "as"], rows });
        if !ignored.is_empty() {
            ledger.skipped(format!("the ignored files: {}", first_few(ignored.iter().map(|path| quote(path)))));
        }
        for scope in left_out {
            let name =
                scope.map_or("the files that are in no scope".into(), |name| format!("the scope {}", quote(&name)));
            ledger.skipped(format!("{name}, which --scope leaves out"));
        }
        ledger.skipped("what is inside a file, and whether it is the newest release");
        whole
    }

    /// A trusted key's signature that the caller named must fit something, whatever else covers the files.
    fn check_named_signatures(&mut self) {
        let mut fits_any: BTreeMap<&str, bool> = BTreeMap::new();
        for (path, fits) in self.artifacts.iter().flat_map(|judged| &judged.named_signatures) {
            *fits_any.entry(path).or_default() |= fits;
        }
        for (path, _) in fits_any.into_iter().filter(|(_, fits)| !fits) {
            self.notes.findings.push(advice::mismatch(path));
        }
    }

    /// Writes into the ledger what holds for all the files.
    fn record_trust(&mut self) -> SignatureCheck {
        let Self { gatherer, notes: Notes { ledger, findings }, artifacts, has_scoped_trust, .. } = self;
        let files = count(artifacts.len(), "file");
        if gatherer.allow_unsigned {
            ledger.also_done(format!("a strong digest of {files}"));
            ledger.skipped("who made this: nobody is trusted (--allow-unsigned)");
            return SignatureCheck::NotChecked;
        }
        // Beside a file that could not be read, advice on its signature would only mislead.
        if gatherer.trust.trusts_nobody() && (artifacts.is_empty() || artifacts.iter().any(|judged| judged.is_read)) {
            findings.push(nobody_is_trusted(artifacts));
        }
        // Each file was held to the signers of its scope, or has an error that nothing lifts.
        if *has_scoped_trust {
            ledger.done(Check::ScopedTrust, "that the signers of each file are those of its scope");
        }
        let signed: Vec<_> = artifacts.iter().filter(|judged| !judged.row.chain.is_empty()).collect();
        let refused = artifacts.iter().filter(|judged| !is_traced(judged)).count();
        if refused > 0 || artifacts.is_empty() {
            ledger.abandon();
        }
        if refused == artifacts.len() {
            return trust::record_refusal(false, &gatherer.trust, ledger);
        }
        if let Some(commit) = &gatherer.expect.commit {
            ledger.done(Check::Commit, format!("{}: {}", Check::Commit, quote(commit)));
        }
        if signed.is_empty() {
            return trust::record_refusal(true, &gatherer.trust, ledger);
        }
        for builder in signed.iter().filter_map(|judged| judged.builder.as_ref()) {
            ledger.also_done(format!("the provenance, signed by {builder}"));
        }
        ledger.also_done(format!("the chain from {} to the signer", count(signed.len(), "file")));
        if signed.iter().any(|judged| judged.has_ignored_signatures) {
            ledger.skipped(trust::IGNORED);
        }
        if signed.iter().any(|judged| judged.accepts_any_ref) {
            ledger.skipped(trust::ANY_REF);
        }
        let mut seen = HashSet::new();
        let signers = signed.iter().flat_map(|judged| &judged.row.chain).filter_map(|link| link.signer.as_ref());
        let signers = signers.filter(|signer| seen.insert((signer.scheme, &signer.id))).cloned().collect();
        let verified = trust::record_signers(signers, &gatherer.trust, ledger);
        if signed.len() == artifacts.len() {
            return verified;
        }
        ledger.skipped(format!("who made {}", count(artifacts.len() - signed.len(), "other file")));
        SignatureCheck::Failed
    }
}

fn is_traced(judged: &Judged) -> bool {
    judged.row.has_only_expired || !judged.row.chain.is_empty()
}

/// The run shows each gate once, as the first file that breaches it has it.
fn add_rows(all: Vec<Judged>, whole: &mut Evidence) {
    let (mut numbers, mut gates) = (HashMap::new(), IndexMap::new());
    for mut judged in all {
        let is_traced = is_traced(&judged);
        if !is_traced && !judged.findings.iter().any(Finding::is_error) && !whole.findings.has_error() {
            judged.findings.push(Finding::new(
                Code::ArtifactNotCovered,
                format!("no chain leads from {}", quote(&judged.row.path)),
            ));
        }
        let Judged { mut row, findings, ledger, waived_items, document, .. } = judged;
        for finding in findings {
            // No waiver can stand in for a chain.
            let finding = if is_traced || !finding.is_error() { finding } else { finding.unwaivable() };
            // One bad signature on a list would otherwise be reported for each of its files.
            let key = (
                finding.code,
                finding.severity,
                finding.is_waivable(),
                finding.scope,
                finding.place.path.clone(),
                finding.message.clone(),
            );
            let (code, next) = (finding.code, numbers.len() as u32);
            let number = *numbers.entry(key).or_insert(next);
            if number == next {
                whole.findings.push(Finding { number: Some(number), ..finding });
            }
            row.findings.push((number, code));
        }
        for gate in &row.gates {
            let shown = gates
                .entry((gate.scope.clone(), gate.rule.clone(), gate.limit.to_string()))
                .or_insert_with(|| gate.clone());
            if shown.ok && !gate.ok {
                shown.clone_from(gate);
            }
        }
        whole.ledger.add(ledger);
        whole.documents.extend(document);
        for (waiver, items) in waived_items {
            *whole.outcome.waived_items.entry(waiver).or_default() += items;
        }
        whole.outcome.review.overview.include(row.overview.clone());
        let entry = Entry::unread(&row.path, &row.path, Cow::Borrowed("file"));
        whole.outcome.entries.push(Entry { sha256: row.sha256.clone(), bytes: row.bytes, ..entry });
        whole.outcome.artifacts.push(row);
    }
    whole.outcome.review.gates = gates.into_values().collect();
}

fn nobody_is_trusted(artifacts: &[Judged]) -> Finding {
    let (mut help, mut seen) = (String::new(), BTreeSet::new());
    for (path, claim) in artifacts.iter().flat_map(|judged| &judged.claims) {
        if seen.len() < MAX_SHOWN && seen.insert(claim) {
            help.push_str(&format!("{} claims to be from {claim}. ", quote(path)));
        }
    }
    help.push_str(if seen.is_empty() {
        "No signature of these bytes was found. Download one, or give --allow-unsigned to compare only a digest."
    } else {
        "Anyone can claim that, so take the key or the identity from the publisher's own site."
    });
    Finding::new(Code::SignatureRequired, "nobody is trusted, so no signature can count").help(help)
}
