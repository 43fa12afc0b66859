//! Gathers what became of each file into one outcome.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};

use super::advice;
use super::judged::{Judged, Notes, Seen};
use super::terms::Scope;
use crate::gather::{Evidence, Gatherer, Part, trust};
use crate::model::artifact::{Exempt, PassedOver};
use crate::model::items::{first_few, first_few_of};
use crate::model::review::{Gate, GatedFiles};
use crate::model::{Check, Code, Entry, Extent, Finding, Ledger, Outcome, SignatureCheck, SignerInfo, quote};
use crate::util::limits;
use crate::util::text::count;

/// The help for a run that trusts nobody names this many signers.
const MAX_SHOWN: usize = 20;
/// The number of that finding. Those of single files are counted from zero.
const NOBODY_IS_TRUSTED: u32 = u32::MAX;

pub struct Report<'a> {
    gatherer: &'a Gatherer<'a>,
    pub notes: Notes,
    artifacts: Vec<Judged>,
    passed_over: PassedOver,
    scopes_left_out: IndexSet<Option<String>>,
    document_bytes: usize,
    has_scoped_trust: bool,
}

/// How many files of each sort a run has met so far.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    judged: usize,
    exempt: usize,
    ignored: usize,
    left_out: usize,
}

impl<'a> Report<'a> {
    pub fn new(gatherer: &'a Gatherer<'a>, has_scoped_trust: bool) -> Self {
        Self {
            gatherer,
            notes: Notes::default(),
            artifacts: Vec::new(),
            passed_over: PassedOver::default(),
            scopes_left_out: IndexSet::new(),
            document_bytes: 0,
            has_scoped_trust,
        }
    }

    pub fn artifact_count(&self) -> usize {
        self.artifacts.len()
    }

    /// How many files the caller has told us not to verify.
    pub fn passed_over(&self) -> usize {
        self.passed_over.ignored.len() + self.passed_over.left_out
    }

    pub fn tally(&self) -> Tally {
        let PassedOver { exempt, ignored, left_out } = &self.passed_over;
        Tally { judged: self.artifacts.len(), exempt: exempt.len(), ignored: ignored.len(), left_out: *left_out }
    }

    /// Fails the run unless a file has been judged since `before`. `place` is where they were looked for, as in "in `d`".
    pub fn require_a_file(&mut self, before: Tally, place: &str) {
        let now = self.tally();
        if now.judged > before.judged {
            return;
        }
        let sorts = [
            (now.exempt > before.exempt, "a list, a signature or a key"),
            (now.ignored > before.ignored, "ignored"),
            (now.left_out > before.left_out, "left out by --scope"),
        ];
        let sorts: Vec<_> = sorts.into_iter().filter(|(is_met, _)| *is_met).map(|(_, sort)| sort).collect();
        let why =
            if sorts.is_empty() { "it holds no file".into() } else { format!("each file is {}", sorts.join(", or ")) };
        let finding = Finding::new(Code::ArtifactNotCovered, format!("nothing was verified {place}: {why}"));
        self.notes.findings.push(finding.help("Name only what has a file to verify.").unwaivable());
    }

    pub fn add(&mut self, seen: impl Into<Seen>) {
        let mut judged = match seen.into() {
            Seen::Judged(judged) => *judged,
            Seen::Images(images) => return images.into_iter().for_each(|image| self.add(image)),
            Seen::Ignored(path) => return self.passed_over.ignored.push(path),
            Seen::LeftOut(scope) => {
                self.passed_over.left_out += 1;
                return self.scopes_left_out.extend([scope]);
            }
        };
        self.document_bytes +=
            judged.document.iter().flat_map(|document| &document.text).map(String::len).sum::<usize>();
        if let Err(limit) = limits::DOCUMENT_BYTES.check(self.document_bytes) {
            judged.findings.extend(judged.document.take().map(|_| Finding::past(limit, "the content")));
        }
        match judged.exempt_as {
            Some(role) if judged.findings.is_empty() => {
                let row = judged.row;
                self.passed_over.exempt.push(Exempt { path: row.path, role, sha256: row.sha256, bytes: row.bytes });
            }
            _ => self.artifacts.push(judged),
        }
    }

    pub fn close(mut self, scopes: &[Scope]) -> Evidence {
        let used: BTreeSet<_> = self.artifacts.iter().filter_map(|judged| judged.row.scope.as_ref()).collect();
        let chosen = scopes.iter().filter(|scope| scope.is_chosen).filter_map(|scope| scope.name.as_ref());
        let unused: Vec<_> = chosen.filter(|name| !used.contains(name)).map(|name| quote(name)).collect();
        if !unused.is_empty() {
            self.notes.ledger.skipped(format!("the scopes that have no file here: {}", first_few(unused.into_iter())));
        }
        if !self.notes.findings.iter().any(Finding::is_error) {
            self.require_a_file(Tally::default(), "among what was named");
        }
        self.check_named_signatures();
        let signature = self.record_trust();
        let Self { notes: Notes { ledger, findings }, artifacts, passed_over, scopes_left_out, .. } = self;
        let mut whole = Evidence {
            outcome: Outcome { format: "artifact", signature, ..Outcome::default() },
            findings: findings.into(),
            ledger,
            extent: Extent::of(artifacts.iter().filter(|judged| is_traced(judged)).count()),
            parts: vec![Part::default()],
            ..Evidence::default()
        };
        whole.outcome.release.name = Some(match artifacts.as_slice() {
            [only] => only.row.path.clone(),
            several => count(several.len(), "file"),
        });
        add_rows(artifacts, &mut whole);

        let Evidence { outcome, ledger, .. } = &mut whole;
        let ignored = &passed_over.ignored;
        if !ignored.is_empty() {
            ledger.skipped(format!("the ignored files: {}", first_few(ignored.iter().map(|path| quote(path)))));
        }
        for scope in scopes_left_out {
            let name =
                scope.map_or("the files that are in no scope".into(), |name| format!("the scope {}", quote(&name)));
            ledger.skipped(format!("{name}, which --scope leaves out"));
        }
        ledger.skipped("what is inside a file, and whether it is the newest release");
        outcome.passed_over = passed_over;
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
        let traced = artifacts.iter().filter(|judged| is_traced(judged)).count();
        if gatherer.allow_unsigned {
            if traced > 0 {
                ledger.also_done(format!("a strong digest of {}", count(traced, "file")));
            }
            ledger.skipped("who made this: nobody is trusted (--allow-unsigned)");
            return SignatureCheck::NotChecked;
        }
        // Beside a file that could not be read, advice on its signature would only mislead.
        if gatherer.trust.trusts_nobody() && artifacts.iter().any(|judged| judged.is_read) {
            findings.push(Finding { number: Some(NOBODY_IS_TRUSTED), ..nobody_is_trusted(artifacts) });
        }
        // Each file was held to the signers of its scope, or has an error that nothing lifts.
        if *has_scoped_trust {
            ledger.done(Check::ScopedTrust, "that the signers of each file are those of its scope");
        }
        let signed: Vec<_> = artifacts.iter().filter(|judged| !judged.row.chain.is_empty()).collect();
        if traced < artifacts.len() || traced == 0 {
            ledger.abandon();
        }
        // The signers may come from any flag or from the policy, so the line names none of those.
        if traced == 0 {
            ledger.blocked_as(Check::Signature, "who made this: no chain leads to enough trusted signers");
            for (check, _) in gatherer.trust.terms_checked() {
                ledger.blocked(check);
            }
            return SignatureCheck::Failed;
        }
        if let Some(commit) = &gatherer.expect.commit {
            ledger.done(Check::Commit, format!("{}: {}", Check::Commit, quote(commit)));
        }
        if signed.is_empty() {
            return trust::record_refusal(true, &gatherer.trust, ledger);
        }
        let mut builders = IndexMap::new();
        for builder in signed.iter().filter_map(|judged| judged.builder.as_ref()) {
            *builders.entry(builder.to_string()).or_insert(0) += 1;
        }
        for (builder, files) in builders {
            ledger.also_done(format!("the provenance{}, signed by {builder}", of_some(files, artifacts.len())));
        }
        ledger.also_done(format!("the chain from {} to the signer", count(signed.len(), "file")));
        if signed.iter().any(|judged| judged.has_ignored_signatures) {
            ledger.skipped(trust::IGNORED);
        }
        if signed.iter().any(|judged| judged.accepts_any_ref) {
            ledger.skipped(trust::ANY_REF);
        }
        let signers = record_signers(&signed, artifacts.len(), ledger);
        if gatherer.trust.roots().sha256().is_some() && signers.iter().any(|signer| !signer.is_key) {
            ledger.also_done("its certificate, under the trusted root that was given");
        }
        trust::record_terms(&gatherer.trust, ledger);
        if signed.len() == artifacts.len() {
            return SignatureCheck::Verified { signers };
        }
        let unsigned = artifacts.iter().filter(|judged| judged.row.chain.is_empty());
        let names = first_few_of(unsigned.map(|judged| quote(&judged.row.path)), artifacts.len() - signed.len());
        ledger.skipped(format!("who made {names}"));
        SignatureCheck::Failed
    }
}

/// Gives each signer once. The line of one who answers for only some of the files says for how many.
fn record_signers(signed: &[&Judged], all_files: usize, ledger: &mut Ledger) -> Vec<SignerInfo> {
    let (mut signers, mut files) = (IndexMap::new(), IndexMap::new());
    for judged in signed {
        let mut own = IndexSet::new();
        for link in &judged.row.chain {
            let Some(signer) = &link.signer else { continue };
            let first = *signers.entry((signer.scheme, &signer.id)).or_insert(signer);
            own.insert((first, link.is_attestation()));
        }
        for way in own {
            *files.entry(way).or_insert(0) += 1;
        }
    }
    for ((signer, is_attestation), files) in files {
        let (what, prefix) = match (signer.scheme, is_attestation) {
            (SignerInfo::OWN_LIST, _) => ("digest", ""),
            (_, true) => ("attestation", if signer.is_key { "the trusted key " } else { "" }),
            (_, false) => ("signature", if signer.is_key { "the trusted key " } else { "" }),
        };
        ledger.done(Check::Signature, format!("the {what}{}, by {prefix}{signer}", of_some(files, all_files)));
    }
    signers.into_values().cloned().collect()
}

fn of_some(files: usize, all_files: usize) -> String {
    if files < all_files { format!(" of {}", count(files, "file")) } else { String::new() }
}

fn is_traced(judged: &Judged) -> bool {
    judged.row.has_only_expired || !judged.row.chain.is_empty()
}

/// The run shows each gate once, with the value of the first file that breaches it.
fn add_rows(all: Vec<Judged>, whole: &mut Evidence) {
    let (mut numbers, mut gates) = (HashMap::new(), IndexMap::new());
    let trusts_nobody = whole.findings.iter().any(|finding| finding.number == Some(NOBODY_IS_TRUSTED));
    for mut judged in all {
        // No waiver can stand in for a chain.
        let must_stay =
            !is_traced(&judged) && judged.findings.iter().all(|finding| !finding.is_error() || finding.is_waivable());
        if trusts_nobody {
            judged.row.findings.push((NOBODY_IS_TRUSTED, Code::SignatureRequired));
        } else if must_stay && !judged.findings.iter().any(Finding::is_error) {
            let message = format!("no chain leads from {}", quote(&judged.row.path));
            judged.findings.push(Finding::new(Code::ArtifactNotCovered, message));
        }
        let Judged { mut row, findings, ledger, waived_items, document, .. } = judged;
        for finding in findings {
            let finding = if must_stay && finding.is_error() { finding.unwaivable() } else { finding };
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
            let (shown, files) = gates
                .entry((gate.scope.clone(), gate.rule.clone(), gate.limit.to_string()))
                .or_insert_with(|| (gate.clone(), GatedFiles::default()));
            files.judged += 1;
            files.breached += usize::from(!gate.ok);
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
    whole.outcome.review.gates = gates.into_values().map(|(gate, files)| Gate { files: Some(files), ..gate }).collect();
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
