//! The names under which signatures and keys are published. A name only says where to look: the scheme is always told
//! from the content.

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
}

/// The name of the file that a signature of this name would sign.
pub fn signed_by(name: &str) -> Option<&str> {
    let mut splits = name.match_indices('.').filter_map(|(at, _)| name.get(..at).zip(name.get(at + 1..)));
    splits.find(|(_, ending)| is_signature_ending(ending)).map(|(signed, _)| signed)
}

pub fn is_certificate_ending(ending: &str) -> bool {
    CERTIFICATE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// Whether a name is that of a signature, an attestation or a certificate, of whichever file.
pub fn is_signature_name(name: &str) -> bool {
    let is_saved_by_gh = name.starts_with("sha") && name.ends_with(".jsonl");
    is_saved_by_gh
        || signed_by(name).is_some()
        || name.rsplit_once('.').is_some_and(|(_, ending)| is_certificate_ending(ending))
}

/// What stands before `.intoto.jsonl`. A file of such a name may be about any file in its folder.
pub fn attestation_stem(name: &str) -> Option<&str> {
    let (stem, ending) = name.split_at_checked(name.len().checked_sub(".intoto.jsonl".len())?)?;
    ending.eq_ignore_ascii_case(".intoto.jsonl").then_some(stem)
}

/// Whether a name is like `evidence-bundle.NAME.sig`.
pub fn is_further_signature(name: &str) -> bool {
    let middle = name.strip_prefix("evidence-bundle.").and_then(|rest| rest.strip_suffix(".sig"));
    middle.is_some_and(|middle| !middle.is_empty() && !middle.contains('/'))
}
