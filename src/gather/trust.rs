//! The trust stage: what a target's signatures, or the lack of them, mean for the report. It is the same for every
//! format.

use super::Evidence;
use super::Gatherer;
use super::signatures::{self, FileNames, Found};
use crate::formats::{Signature, Signed, SignedFile, SignedItem};
use crate::model::{Check, Code, Finding, Findings, Ledger, Severity, SignatureCheck, SignerInfo, quote};
use crate::read::{Loader, paths};
use crate::source::{Root, SafePath};
use crate::trust::{self, Attempt, Context, Decision, Role, SignatureError, SignatureFile, Source, TrustPolicy, names};

pub const IGNORED: &str = "further signatures, which no trusted signer is known to have made";
pub const ANY_REF: &str = "which ref was built: without --source-ref, a build of any branch will do";
const DETACHED_HELP: &str = "Put its signature beside it, as NAME.sig or NAME.asc, or name that with --signature FILE.";

/// `loader` reads the signatures that lie beside a list. It gives the paths of those that count.
pub fn check(
    signed: Signed<'_>,
    further: &[Found<'_>],
    loader: &mut Loader<'_>,
    gatherer: &Gatherer<'_>,
    evidence: &mut Evidence,
) -> Vec<String> {
    let is_required = gatherer.trust.requires_signature();
    match signed {
        Signed::NoManifest => {}
        Signed::No { help } => unsigned(&help, gatherer, evidence),
        Signed::Missing { finding, help } => {
            let severity = if gatherer.allow_unsigned { Severity::Warning } else { Severity::Error };
            evidence.findings.push(finding.help(&help).severity(severity));
            unsigned(&help, gatherer, evidence);
        }
        Signed::Empty { path } => {
            let found =
                Found { path: path.into(), source: Source::Target, file: SignatureFile::parse(b"", &gatherer.trust) };
            decide(&signatures::verify(&[&found], b"", &Context::default()), "", gatherer, evidence);
        }
        Signed::Yes(item) if !is_required => {
            let finding = Finding::new(Code::SignatureNotChecked, "there is a signature, but no key was given");
            evidence.findings.push(finding.in_file(item.path));
            evidence.ledger.skipped("the signature: no key was given (--trust), so nothing shows who made this");
        }
        Signed::Yes(item) => {
            let commit = evidence.outcome.release.commit.clone();
            let attempts = attempts_of_item(&item, further, commit, &gatherer.trust, &mut evidence.findings);
            decide(&attempts, "", gatherer, evidence);
        }
        Signed::Separately { files, .. } if !is_required => evidence.ledger.skipped(not_checked(&files, loader.root())),
        Signed::Separately { files, help } => {
            return check_detached(&files, help.as_deref().unwrap_or(DETACHED_HELP), loader, gatherer, evidence);
        }
    }
    Vec::new()
}

/// The attempts of a manifest's own signature and of the further ones. `commit` is the one that the manifest names.
pub fn attempts_of_item(
    item: &SignedItem<'_>,
    further: &[Found<'_>],
    commit: Option<String>,
    policy: &TrustPolicy,
    findings: &mut Findings,
) -> Vec<Attempt> {
    let identity_ref = item.identity.map(str::to_owned);
    let context = Context { is_bundle: true, identity_ref, own_commit: commit, expected_commit: None };
    let result = match ((item.payload)(), &item.signature) {
        (Ok(payload), Signature::File(bytes)) => {
            let own =
                Found { path: item.path.into(), source: Source::Target, file: SignatureFile::parse(bytes, policy) };
            return signatures::verify(&[&own].into_iter().chain(further).collect::<Vec<_>>(), &payload, &context);
        }
        (Ok(payload), Signature::Ed25519 { key_id, base64 }) => {
            trust::verify_named_ed25519(&payload, key_id, base64, policy)
        }
        (Err(finding), _) => {
            findings.push(*finding);
            Err(SignatureError::Damaged("what it signs has no canonical form".into()))
        }
    };
    vec![Attempt { path: item.path.into(), source: Source::Target, context, claim: None, result }]
}

/// What to say of a list or a bag when nobody is trusted.
fn not_checked(files: &[SignedFile<'_>], root: &Root) -> String {
    for file in files {
        let beside = FileNames::probed(root, file.path).all().find(|name| !name.ends_with(".pem")).map(quote);
        if let Some(name) = trust::inline::split(file.bytes).map(|_| quote(file.path)).or(beside) {
            return format!("the signature in {name}: nobody is trusted (--trust), so nothing shows who made this");
        }
    }
    "who made this: nobody is trusted (--trust)".into()
}

fn check_detached(
    files: &[SignedFile<'_>],
    help: &str,
    loader: &mut Loader<'_>,
    gatherer: &Gatherer<'_>,
    evidence: &mut Evidence,
) -> Vec<String> {
    let (policy, context) = (&*gatherer.trust, Context::default());
    let named: Vec<_> = gatherer.signatures.iter().map(|file| Found::named(file, policy)).collect();
    let mut attempts = Vec::new();
    for file in files {
        let names = match names_beside(file, loader.root()) {
            Ok(names) => names,
            Err(finding) => {
                evidence.findings.push(evidence.ledger.cannot_check(Check::Signature, *finding));
                evidence.outcome.signature = SignatureCheck::Failed;
                return Vec::new();
            }
        };
        let signatures::Attestations { of_any_file, of_one_file, .. } = names.attestations();
        let wanted = [names.signatures_of(file.path), of_any_file, of_one_file].concat();
        let mut wanted: Vec<_> = wanted.into_iter().map(str::to_owned).collect();
        wanted.extend(names.saved_by_gh_for(file.bytes));
        wanted.sort_unstable();
        wanted.dedup();
        let mut beside = signatures::read(&wanted, loader, policy, str::to_owned);
        beside.retain(|found| !named.iter().any(|named| named.file.is_same_as(&found.file)));
        attempts.extend(signatures::verify_inline(file.path, file.bytes, policy, Source::Target, &context));
        attempts.extend(signatures::verify(&named.iter().chain(&beside).collect::<Vec<_>>(), file.bytes, &context));
    }
    // An attestation in the folder may be about any other file, and a named signature fits only one tag manifest.
    let holding: Vec<_> =
        attempts.iter().filter(|attempt| attempt.result.is_ok()).map(|attempt| attempt.path.clone()).collect();
    attempts.retain(|attempt| match (&attempt.result, attempt.source) {
        (Err(SignatureError::NoSuchSubject), Source::Beside) => names::attestation_stem(&attempt.path).is_none(),
        (Err(error), Source::Caller) if files.len() > 1 => {
            !(error.is_for_other_bytes() && holding.contains(&attempt.path))
        }
        _ => true,
    });
    if !files.is_empty() {
        for found in &named {
            evidence.ledger.done(Check::DetachedSignature, format!("{}: `{}`", Check::DetachedSignature, found.path));
        }
    }
    decide(&attempts, help, gatherer, evidence)
}

/// A folder may hold thousands of files such as `app.zip.sha256`, and is not listed anew for each of them.
fn names_beside(file: &SignedFile<'_>, root: &Root) -> Result<FileNames, Box<Finding>> {
    if file.is_about_one_file {
        return Ok(FileNames::probed(root, file.path));
    }
    let members = root.list(&SafePath::root()).map_err(|error| paths::ENTRY.refuse(".", &error))?;
    Ok(FileNames::of(&members))
}

/// Gives the paths of the signatures that count. `help` says how the target could get a signature.
fn decide(attempts: &[Attempt], help: &str, gatherer: &Gatherer<'_>, evidence: &mut Evidence) -> Vec<String> {
    let Decision { trusted, findings, has_only_expired, ignored, accepts_any_ref } =
        trust::decide(attempts, Role::Release, &gatherer.trust);
    for finding in findings {
        evidence.findings.push(if finding.code == Code::SignatureRequired { finding.help(help) } else { finding });
    }
    if ignored > 0 {
        evidence.ledger.skipped(IGNORED);
    }
    if accepts_any_ref {
        evidence.ledger.skipped(ANY_REF);
    }
    let Some(trusted) = trusted else {
        evidence.outcome.signature = record_refusal(has_only_expired, &gatherer.trust, &mut evidence.ledger);
        return Vec::new();
    };
    let signers = trusted.signers().iter().map(|(_, signer)| signer.clone()).collect();
    evidence.outcome.signature = record_signers(signers, &gatherer.trust, &mut evidence.ledger);
    trusted
        .signers()
        .iter()
        .filter_map(|(number, _)| attempts.get(*number))
        .map(|attempt| attempt.path.clone())
        .collect()
}

fn record_signers(signers: Vec<SignerInfo>, policy: &TrustPolicy, ledger: &mut Ledger) -> SignatureCheck {
    for signer in &signers {
        let prefix = if signer.is_key { "the trusted key " } else { "" };
        ledger.done(Check::Signature, format!("the signature, by {prefix}{signer}"));
    }
    if policy.roots().sha256().is_some() && signers.iter().any(|signer| !signer.is_key) {
        ledger.also_done("its certificate, under --trusted-root");
    }
    record_terms(policy, ledger);
    SignatureCheck::Verified { signers }
}

/// A signer whose trust has run out did sign, on all the other terms, so that much was checked.
pub fn record_refusal(has_only_expired: bool, policy: &TrustPolicy, ledger: &mut Ledger) -> SignatureCheck {
    if has_only_expired {
        ledger.done(Check::Signature, "the signature, by a trusted key that is not valid now");
        record_terms(policy, ledger);
    } else {
        ledger.blocked(Check::Signature);
        for (check, _) in policy.terms_checked() {
            ledger.blocked(check);
        }
    }
    ledger.skipped("who made this: no trusted signature holds");
    SignatureCheck::Failed
}

pub fn record_terms(policy: &TrustPolicy, ledger: &mut Ledger) {
    for (check, value) in policy.terms_checked() {
        ledger.done(check, format!("{check}: {value}"));
    }
}

/// `help` says how the target could get a signature.
pub fn unsigned(help: &str, gatherer: &Gatherer<'_>, evidence: &mut Evidence) {
    if gatherer.trust.requires_signature() {
        decide(&[], help, gatherer, evidence);
    } else {
        evidence.ledger.skipped("the signature: there is none, so nothing shows who made this");
    }
}
