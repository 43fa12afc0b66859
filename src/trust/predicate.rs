//! What an attestation's predicate says of its subjects, as far as trust depends on it.

use crate::json::{Document, Node, Quoting};
use crate::model::Code;

const PROVENANCE: &str = "https://slsa.dev/provenance";
const RELEASE: &str = "https://in-toto.io/attestation/release";

/// The types by which a signer says that they built or published a file, each without its version.
const OF_ORIGIN: [&str; 5] = [
    PROVENANCE,
    "https://docs.pypi.org/attestations/publish",
    "https://github.com/npm/attestation/tree/main/specs/publish",
    RELEASE,
    "https://sigstore.dev/cosign/sign",
];

pub fn is_provenance(predicate_type: &str) -> bool {
    is_version_of(PROVENANCE, predicate_type)
}

/// What GitHub's attestation of a release says that it is of.
pub(super) fn repository_and_tag(predicate_type: &str, predicate: &str) -> Option<(String, String)> {
    if !is_version_of(RELEASE, predicate_type) {
        return None;
    }
    let predicate = Document::parse("", predicate.into(), Quoting::Never, Code::SignatureInvalid).ok()?;
    let text = |key| predicate.root().get(key).str().map(str::to_owned);
    text("repository").zip(text("tag"))
}

/// Whether it is cosign 3's signature of an image, which only has the form of an attestation.
pub fn is_signature(predicate_type: &str) -> bool {
    is_version_of("https://sigstore.dev/cosign/sign", predicate_type)
}

/// Whether the signer claims the file as their own. They may well scan or list the parts of anyone's file.
pub(super) fn states_origin(predicate_type: &str) -> bool {
    OF_ORIGIN.iter().any(|family| is_version_of(family, predicate_type))
}

fn is_version_of(family: &str, predicate_type: &str) -> bool {
    predicate_type.strip_prefix(family).is_some_and(|version| version.is_empty() || version.starts_with('/'))
}

/// Whether it is a test result or a verification summary that does not say that it passed. A verdict that is missing or
/// unknown is not a pass.
pub fn says_failed(predicate_type: &str, predicate: Node<'_>) -> bool {
    let is_any_of = |verdict: Node<'_>, words: &[&str]| {
        verdict.str().is_some_and(|verdict| words.iter().any(|word| verdict.eq_ignore_ascii_case(word)))
    };
    if predicate_type.starts_with("https://in-toto.io/attestation/test-result") {
        return !is_any_of(predicate.get("result"), &["PASSED", "WARNED"])
            || predicate.get("failedTests").items().len() > 0;
    }
    if predicate_type.starts_with("https://slsa.dev/verification_summary") {
        // Before version 1, the key was written with an underscore.
        let verdict = predicate.get("verificationResult");
        return !is_any_of(if verdict.exists() { verdict } else { predicate.get("verification_result") }, &["PASSED"]);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_matched_whole_in_any_version() {
        for (predicate_type, is_origin) in [
            ("https://slsa.dev/provenance/v0.2", true),
            ("https://docs.pypi.org/attestations/publish/v1", true),
            ("https://github.com/npm/attestation/tree/main/specs/publish/v0.1", true),
            ("https://in-toto.io/attestation/release/v0.2", true),
            ("https://sigstore.dev/cosign/sign/v1", true),
            ("https://in-toto.io/attestation/release-notes/v1", false),
            ("https://cosign.sigstore.dev/attestation/v1", false),
            ("https://slsa.dev/verification_summary/v1", false),
            ("", false),
        ] {
            assert_eq!(states_origin(predicate_type), is_origin, "{predicate_type}");
        }
    }
}
