//! The names under which signatures and keys are published. A name only says where to look: the scheme is always told
//! from the content.

use crate::util::digest::Algorithm;

/// What may follow the name of a file and a dot.
pub const SIGNATURE_ENDINGS: [&str; 14] = [
    "sig",
    "asc",
    "gpg",
    "gpgsig",
    "sign",
    "minisig",
    "bundle",
    "sigstore",
    "sigstore.json",
    "sigstore.jsonl",
    "provenance",
    "attestation",
    "intoto.jsonl",
    "p7s",
];
pub const CERTIFICATE_ENDINGS: [&str; 3] = ["pem", "crt", "cert"];
/// What npm's registry and GitHub's API give is usually saved under this name.
pub const SAVED_ATTESTATIONS: &str = "attestations.json";

/// Whether `NAME.ending` is the name of a signature of `NAME`.
pub fn is_signature_ending(ending: &str) -> bool {
    let ending = ending.to_ascii_lowercase();
    let is_key_id = |id: &str| {
        let id = id.trim_start_matches("0x");
        id.len() >= 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    SIGNATURE_ENDINGS.contains(&ending.as_str())
        || matches!(ending.split_once('.'), Some((id, "sig" | "asc")) if is_key_id(id))
        || matches!(ending.split_once('.'), Some((_, "attestation")))
        || is_ending_with_signer(&ending)
}

/// Whether it is like `sig.ann`. A `sig.sha256` is the checksum of a signature.
fn is_ending_with_signer(ending: &str) -> bool {
    let is_checksum = |word: &str| Algorithm::named_in_list(word.trim_end_matches("sum")).is_some();
    ending.strip_prefix("sig.").is_some_and(|signer| !signer.is_empty() && !signer.split('.').any(is_checksum))
}

/// Whether it is like `sbom.sigstore.json`, with words of the publisher's choice before the usual ending.
pub fn is_labelled_ending(ending: &str) -> bool {
    let ending = ending.to_ascii_lowercase();
    [".sigstore.json", ".sigstore.jsonl", ".intoto.jsonl"].iter().any(|usual| ending.ends_with(usual))
}

/// Whether files that are no signature have such a name too, as `app.sig.txt` and `attestations.json`.
pub fn may_be_other_file(name: &str) -> bool {
    name == SAVED_ATTESTATIONS || splits(name).any(|(_, ending)| is_ending_with_signer(&ending.to_ascii_lowercase()))
}

/// What stands before and after each dot of a name.
pub fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices('.').filter_map(|(at, _)| name.get(..at).zip(name.get(at + 1..)))
}

/// The name of the file that a signature of this name would sign.
pub fn signed_by(name: &str) -> Option<&str> {
    splits(name).find(|(_, ending)| is_signature_ending(ending)).map(|(signed, _)| signed)
}

pub fn is_certificate_ending(ending: &str) -> bool {
    CERTIFICATE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// Whether a name is that of a signature, an attestation or a certificate, of whichever file.
pub fn is_signature_name(name: &str) -> bool {
    let is_saved_by_gh = name.starts_with("sha") && name.ends_with(".jsonl");
    is_saved_by_gh
        || name == SAVED_ATTESTATIONS
        || signed_by(name).is_some()
        || name.rsplit_once('.').is_some_and(|(_, ending)| is_certificate_ending(ending))
}

/// What stands before `.intoto.jsonl` or `attestations.json`. A file of such a name may be about any file in its folder.
pub fn attestation_stem(name: &str) -> Option<&str> {
    if name.rsplit(['/', '\\']).next() == Some(SAVED_ATTESTATIONS) {
        return name.strip_suffix(SAVED_ATTESTATIONS);
    }
    let (stem, ending) = name.split_at_checked(name.len().checked_sub(".intoto.jsonl".len())?)?;
    ending.eq_ignore_ascii_case(".intoto.jsonl").then_some(stem)
}

/// Whether a name is like `evidence-bundle.NAME.sig`.
pub fn is_further_signature(name: &str) -> bool {
    let middle = name.strip_prefix("evidence-bundle.").and_then(|rest| rest.strip_suffix(".sig"));
    middle.is_some_and(|middle| !middle.is_empty() && !middle.contains('/'))
}

/// Only such a file has prose between its keys.
pub fn is_keys_file(name: &str) -> bool {
    ["KEYS", "KEYS.txt", "KEYS.md", "KEYS.asc"].contains(&name)
}

pub fn is_key_name(name: &str) -> bool {
    let lower_case = name.to_ascii_lowercase();
    let stem = lower_case.strip_suffix(".txt").unwrap_or(&lower_case);
    let last_word = stem.rsplit(['.', '-', '_']).next().unwrap_or_default();
    ["pub", "asc", "pem", "gpg", "pgp", "key", "keys", "pubkey", "signers"].contains(&last_word) || is_keys_file(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signers_name_is_neither_empty_nor_a_checksum_nor_a_path() {
        assert_eq!(["sig.kim", "sig.", "sig.sha256"].map(is_ending_with_signer), [true, false, false]);
        let names = ["evidence-bundle.kim.sig", "evidence-bundle..sig", "evidence-bundle.a/b.sig"];
        assert_eq!(names.map(is_further_signature), [true, false, false]);
    }
}
