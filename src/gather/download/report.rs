//! Gathers what became of each file into one outcome.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use super::advice;
use super::judged::{Judged, Link, Notes};
use crate::gather::{Evidence, Gatherer, Part, trust};
use crate::model::{Check, Code, Entry, Extent, Finding, Findings, Outcome, SignatureCheck, Status, Table, quote};
use crate::util::digest::{Algorithm, Digest};
use crate::util::text::count;
use crate::util::time;

/// A table for people shows this many chains, and this many files of each. JSON has them all.
const MAX_SHOWN: usize = 20;

pub struct Report<'a> {
    gatherer: &'a Gatherer<'a>,
    pub notes: Notes,
    artifacts: Vec<Judged>,
    exempt: Vec<(String, &'static str)>,
}

impl<'a> Report<'a> {
    pub fn new(gatherer: &'a Gatherer<'a>) -> Self {
        Self { gatherer, notes: Notes::default(), artifacts: Vec::new(), exempt: Vec::new() }
    }

    pub fn artifact_count(&self) -> usize {
        self.artifacts.len()
    }

    pub fn add(&mut self, judged: Judged) {
        match judged.exempt_as {
            Some(role) if judged.findings.is_empty() => self.exempt.push((judged.path, role)),
            _ => self.artifacts.push(judged),
        }
    }

    pub fn close(mut self) -> Evidence {
        self.check_named_signatures();
        let mut outcome = Outcome { format: "artifact", signature: self.record_trust(), ..Outcome::default() };
        let Self { gatherer: _, notes: Notes { mut ledger, findings }, artifacts, exempt } = self;

        // One bad signature on a list would otherwise be reported for each of its files.
        let (mut seen, mut distinct) = (HashSet::new(), Findings::default());
        for finding in findings.iter().chain(artifacts.iter().flat_map(|judged| &judged.findings)) {
            if seen.insert((finding.code, finding.severity, &finding.place.path, &finding.message)) {
                distinct.push(finding.clone());
            }
        }
        outcome.entries = artifacts.iter().map(entry).collect();
        outcome.detail("artifacts", artifacts.iter().map(artifact_json).collect::<Value>());
        outcome
            .detail("exempt", exempt.iter().map(|(path, role)| json!({"path": path, "as": role})).collect::<Value>());
        let rows = exempt.into_iter().map(|(path, role)| vec![path, role.to_owned()]).collect();
        outcome.tables = vec![chain_table(&artifacts), Table { title: "Exempt", header: &["file", "as"], rows }];
        outcome.release.name = Some(match artifacts.as_slice() {
            [only] => only.path.clone(),
            several => count(several.len(), "file"),
        });
        ledger.skipped("what is inside a file, and whether it is the newest release");
        let traced = artifacts.iter().filter(|judged| judged.has_only_expired || !judged.chain.is_empty());
        let is_signed = matches!(outcome.signature, SignatureCheck::Verified { .. });
        let (extent, parts) = (Extent::of(traced.count()), vec![Part { is_signed, ..Part::default() }]);
        Evidence { outcome, findings: distinct, ledger, extent, parts, ..Evidence::default() }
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
        let Self { gatherer, notes: Notes { ledger, findings }, artifacts, .. } = self;
        let files = count(artifacts.len(), "file");
        if gatherer.allow_unsigned {
            ledger.also_done(format!("a strong digest of {files}"));
            ledger.skipped("who made this: nobody is trusted (--allow-unsigned)");
            return SignatureCheck::NotChecked;
        }
        // Beside a file that could not be read, advice on its signature would only mislead.
        if gatherer.trust.trusts_nobody()
            && (artifacts.is_empty() || artifacts.iter().any(|judged| !judged.digests.is_empty()))
        {
            findings.push(nobody_is_trusted(artifacts));
        }
        let has_only_expired = artifacts.iter().all(|judged| judged.has_only_expired || !judged.chain.is_empty());
        if !has_only_expired {
            ledger.abandon();
            return trust::record_refusal(false, &gatherer.trust, ledger);
        }
        if let Some(commit) = &gatherer.expect.commit {
            ledger.done(Check::Commit, format!("{}: {}", Check::Commit, quote(commit)));
        }
        for judged in artifacts.iter().filter(|_| gatherer.trust.requires_provenance()) {
            match &judged.builder {
                Some(builder) => ledger.done(Check::Builder, format!("the provenance, signed by {builder}")),
                None => ledger.blocked(Check::Builder),
            }
        }
        if artifacts.iter().any(|judged| judged.chain.is_empty()) {
            return trust::record_refusal(true, &gatherer.trust, ledger);
        }
        ledger.also_done(format!("the chain from {files} to the signer"));
        if artifacts.iter().any(|judged| judged.has_ignored_signatures) {
            ledger.skipped(trust::IGNORED);
        }
        if artifacts.iter().any(|judged| judged.accepts_any_ref) {
            ledger.skipped(trust::ANY_REF);
        }
        let mut seen = HashSet::new();
        let signers = artifacts.iter().flat_map(|judged| &judged.chain).filter_map(|link| link.signer.as_ref());
        let signers = signers.filter(|signer| seen.insert((signer.scheme, &signer.id))).cloned().collect();
        trust::record_signers(signers, &gatherer.trust, ledger)
    }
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

fn is_ok(judged: &Judged) -> bool {
    !judged.chain.is_empty() && !judged.findings.iter().any(Finding::is_error)
}

fn sha256(judged: &Judged) -> Option<&Digest> {
    judged.digests.iter().find(|digest| digest.algorithm() == Algorithm::Sha256)
}

fn entry(judged: &Judged) -> Entry {
    Entry {
        status: if is_ok(judged) { Status::Pass } else { Status::Fail },
        sha256: sha256(judged).cloned(),
        bytes: judged.bytes,
        codes: Finding::error_codes(&judged.findings),
        ..Entry::unread(&judged.path, &judged.path, Cow::Borrowed("file"))
    }
}

fn artifact_json(judged: &Judged) -> Value {
    let link = |Link { list, signature, predicate_type, signer }: &Link| {
        let signer = signer.as_ref().map(|signer| signer.to_json());
        json!({"list": list, "signature": signature, "predicateType": predicate_type, "signer": signer})
    };
    let chain: Value = judged.chain.iter().map(link).collect();
    json!({"path": judged.path, "sha256": sha256(judged), "ok": is_ok(judged), "chain": chain})
}

/// Files that have the same chain share its rows.
fn chain_table(artifacts: &[Judged]) -> Table {
    let (mut groups, mut numbers) = (Vec::<(&[Link], Vec<&Judged>)>::new(), HashMap::new());
    for judged in artifacts.iter().filter(|judged| is_ok(judged)) {
        let number = *numbers.entry(&judged.chain).or_insert(groups.len());
        match groups.get_mut(number) {
            Some((_, files)) => files.push(judged),
            None => groups.push((&judged.chain, vec![judged])),
        }
    }
    let mut rows = Vec::new();
    let mut row = |step: &str, what: Option<String>| rows.extend(what.map(|what| vec![step.to_owned(), what]));
    let more = |all: usize, noun| (all > MAX_SHOWN).then(|| format!("and {}", count(all - MAX_SHOWN, noun)));
    for (chain, files) in groups.iter().take(MAX_SHOWN) {
        for judged in files.iter().take(MAX_SHOWN) {
            row("file", Some(judged.path.clone()));
        }
        row("", more(files.len(), "more file"));
        for Link { list, signature, predicate_type, signer } in *chain {
            row("list", list.clone());
            let Some((signature, signer)) = signature.as_ref().zip(signer.as_ref()) else { continue };
            let signed_at = signer.signed_at.map(|at| format!(", {}", time::format(at))).unwrap_or_default();
            row("signature", Some(format!("{signature} ({}{signed_at})", signer.scheme)));
            row("type", predicate_type.clone());
            row("signer", Some(signer.to_string()));
            row("repository", signer.repository.clone());
            row("ref", signer.git_ref.clone());
            row("commit", signer.commit.clone());
        }
    }
    row("", more(groups.len(), "more chain"));
    Table { title: "Chain", header: &["step", "what"], rows }
}
