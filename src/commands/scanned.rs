//! Exact bytes for another tool to store, such as a manifest or a payload. Masking would change them, so they are
//! scanned first, and refused if they hold a secret.

use serde::Serialize;

use crate::json::Document;
use crate::model::{Case, Code, Finding, Outcome, Refusal, Report, is_control};
use crate::read::{SecretCodes, secrets_in_json};
use crate::secrets::{self, Confidence};

/// The only way to make one is to scan.
pub struct ScannedBytes {
    bytes: Vec<u8>,
    /// Its warnings are for the standard error.
    pub report: Report,
}

impl ScannedBytes {
    /// `bytes` must hold no text that `source` does not. They are refused if that has a secret, or if there is an
    /// error among `findings`.
    pub(super) fn derived_from(
        source: &Document,
        codes: SecretCodes,
        bytes: Vec<u8>,
        mut findings: Vec<Finding>,
    ) -> Result<Self, Refusal> {
        findings.extend(secrets_in_json(source, codes));
        if let Some(hit) = secrets::find_named_value(&bytes).filter(|_| !findings.iter().any(Finding::is_error)) {
            let message = format!("expected no credential, found one (rule {})", hit.rule.name);
            findings.push(Finding::new(Code::SecretLikeContent, message).in_file(source.path()));
        }
        let verdict = Case::of(Outcome::default(), findings).without_excuses();
        if verdict.ok() { Ok(Self { bytes, report: Report::new(verdict) }) } else { Err(Box::new(verdict)) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// For the text that a stream has around its files, such as their names.
pub(super) fn holds_credential(text: &str) -> bool {
    secrets::find(text.as_bytes()).any(|hit| hit.rule.is_credential() && hit.confidence != Confidence::Harmless)
}

/// Indented JSON in which the control characters that JSON allows are escaped too.
pub(super) fn pretty(value: &impl Serialize) -> Vec<u8> {
    #[expect(clippy::expect_used, reason = "our documents have only strings as keys, and go to memory")]
    let plain = serde_json::to_string_pretty(value).expect("a document is JSON") + "\n";
    let mut text = String::with_capacity(plain.len());
    for c in plain.chars() {
        if c == '\n' || !is_control(c) {
            text.push(c);
            continue;
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            text.push_str(&format!("\\u{unit:04x}"));
        }
    }
    text.into_bytes()
}
