//! The trust stage: what a target's signature, or the lack of one, means for the report. It is the same for every
//! format.

use super::Request;
use super::pass::Run;
use crate::formats::{Signed, SignedItem};
use crate::model::{Check, Code, Finding, Severity, SignatureCheck};
use crate::trust::{self, Signature, SignatureError, Trusted};

pub fn check(signed: Signed<'_>, request: &Request, run: &mut Run) {
    match signed {
        Signed::No { help } => unsigned(&help, request, run),
        Signed::Missing { finding, help } => {
            let severity = if request.allow_unsigned { Severity::Warning } else { Severity::Error };
            run.outcome.findings.push(finding.help(&help).severity(severity));
            unsigned(&help, request, run);
        }
        Signed::Empty { path } => {
            let why = "the file is empty, so the command that signs has failed";
            record(path, Err(SignatureError::Invalid(why.into())), run);
        }
        Signed::Yes(item) if request.keys.is_empty() => {
            let finding = Finding::new(Code::SignatureNotChecked, "there is a signature, but no key was given");
            run.outcome.findings.push(finding.in_file(item.path));
            run.ledger.skipped("the signature: no key was given (--trust), so nothing shows who made this");
        }
        Signed::Yes(item) => check_item(&item, request, run),
        Signed::Separately { payload } => check_detached(payload, request, run),
    }
}

fn check_item(item: &SignedItem<'_>, request: &Request, run: &mut Run) {
    let result = match (item.payload)() {
        Ok(payload) => trust::verify(&payload, &item.signature, &request.keys, item.identity, request.now),
        Err(finding) => {
            run.outcome.findings.push(*finding);
            Err(SignatureError::Invalid("what it signs has no canonical form".into()))
        }
    };
    record(item.path, result, run);
}

fn check_detached(payload: &[u8], request: &Request, run: &mut Run) {
    let Some(file) = &request.signature else {
        return unsigned("Name the list's signature with --signature FILE.", request, run);
    };
    let result = match &file.bytes {
        Ok(bytes) => trust::verify(payload, &Signature::File(bytes.clone()), &request.keys, None, request.now),
        Err(error) => Err(SignatureError::Invalid(format!("its file {error}"))),
    };
    run.ledger.done(Check::DetachedSignature, format!("{}: `{}`", Check::DetachedSignature, file.name));
    record(&file.name, result, run);
}

fn record(path: &str, result: Result<Trusted, SignatureError>, run: &mut Run) {
    let (code, why) = match result {
        Ok(trusted) => {
            run.ledger.done(Check::Signature, format!("the signature, by the trusted key {}", trusted.key_id()));
            run.outcome.signature = SignatureCheck::Verified { key_id: trusted.key_id().to_owned() };
            return;
        }
        Err(SignatureError::Invalid(why)) => (Code::SignatureInvalid, why),
        Err(SignatureError::Untrusted(why)) => (Code::SignatureUntrustedKey, why),
        Err(SignatureError::Expired(why)) => (Code::SignatureKeyExpired, why),
    };
    // A key that has expired is still the caller's, and it did make the signature, so that much was checked.
    if code == Code::SignatureKeyExpired {
        run.ledger.done(Check::Signature, "the signature, by a trusted key that is not valid now");
    } else {
        run.ledger.blocked(Check::Signature);
    }
    fail(Finding::new(code, format!("the signature is refused: {why}")).in_file(path), run);
}

/// `help` says how the target could get a signature.
pub fn unsigned(help: &str, request: &Request, run: &mut Run) {
    if request.keys.is_empty() {
        return run.ledger.skipped("the signature: there is none, so nothing shows who made this");
    }
    run.ledger.blocked(Check::Signature);
    fail(Finding::new(Code::SignatureRequired, "expected a signature by a trusted key, found none").help(help), run);
}

fn fail(finding: Finding, run: &mut Run) {
    run.outcome.findings.push(finding);
    run.outcome.signature = SignatureCheck::Failed;
    run.ledger.skipped("who made this: no trusted key's signature holds");
}
