//! What a signature's check, or its absence, means for a report. Every format says it the same way.

use super::request::Request;
use crate::model::{Code, Finding, Outcome, SignatureCheck};
use crate::trust::SignatureError;

pub fn record(outcome: &mut Outcome, path: &str, result: Result<String, SignatureError>) {
    let (code, why) = match result {
        Ok(key_id) => {
            outcome.checked.push(format!("the signature, by the trusted key {key_id}"));
            outcome.signature = SignatureCheck::Verified { key_id };
            return;
        }
        Err(SignatureError::Invalid(why)) => (Code::SignatureInvalid, why),
        Err(SignatureError::Untrusted(why)) => (Code::SignatureUntrustedKey, why),
        Err(SignatureError::Expired(why)) => (Code::SignatureKeyExpired, why),
    };
    outcome.findings.push(Finding::new(code, format!("the signature is refused: {why}")).in_file(path));
    failed(outcome);
}

fn failed(outcome: &mut Outcome) {
    outcome.signature = SignatureCheck::Failed;
    outcome.not_checked.push("who made this: no trusted key's signature holds".into());
}

pub fn unchecked(outcome: &mut Outcome, path: &str) {
    outcome
        .findings
        .push(Finding::new(Code::SignatureNotChecked, "there is a signature, but no key was given").in_file(path));
    outcome.not_checked.push("the signature: no key was given (--trust), so nothing shows who made this".into());
}

pub fn absent(outcome: &mut Outcome, request: &Request, help: &str) {
    if request.keys.is_empty() {
        return outcome.not_checked.push("the signature: there is none, so nothing shows who made this".into());
    }
    outcome
        .findings
        .push(Finding::new(Code::SignatureRequired, "expected a signature by a trusted key, found none").help(help));
    failed(outcome);
}
