//! Key files and signature files, with the fixtures of the trust tests as seeds.

use std::sync::LazyLock;

use crate::trust::{Message, SignatureFile, TrustEntry, TrustPolicy, TrustSettings, Who, inline, key_file};
use crate::util::digest::Digest;
use crate::util::time::Time;

fn fixtures(folder: &str) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(format!("tests/fixtures/trust/made/{folder}")).unwrap().flatten() {
        match std::fs::read(entry.path()) {
            Ok(bytes) => files.push(bytes),
            Err(_) => files.extend(fixtures(&format!("{folder}/{}", entry.file_name().display()))),
        }
    }
    files
}

pub fn seeds(parser: &str) -> Vec<Vec<u8>> {
    match parser {
        "keys" => [fixtures("keys"), fixtures("openpgp")].concat(),
        "signatures" => [fixtures("signatures"), fixtures("openpgp"), fixtures("keyless")].concat(),
        _ => Vec::new(),
    }
}

fn trusting(files: &[Vec<u8>]) -> TrustPolicy {
    let keys = files.iter().filter_map(|bytes| key_file::parse(bytes).ok()).flat_map(|file| file.keys);
    let entries = keys.map(|key| TrustEntry::of(Who::Key(key))).collect();
    TrustPolicy::new(TrustSettings { entries, ..TrustSettings::default() }, Time::MAX_UTC)
}

fn holds(file: &SignatureFile<'_>, bytes: &[u8]) -> bool {
    let mut pending = file.start();
    let digests = Digest::all_of(bytes, pending.algorithms());
    pending.update(bytes);
    pending.finish(Message { digests: &digests, has_bytes: true }).iter().any(Result::is_ok)
}

/// No key, however odd, makes a signature hold for bytes that nobody signed.
pub fn keys(bytes: &[u8]) {
    static SIGNATURES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| fixtures("signatures/gpg"));
    let policy = trusting(&[bytes.to_vec()]);
    for signature in SIGNATURES.iter() {
        let file = SignatureFile::parse(signature, &policy);
        holds(&file, include_bytes!("../tests/fixtures/trust/made/things/app.bin"));
        assert!(!holds(&file, b"nobody signed this"));
    }
}

/// No signature holds for bytes that nobody signed, and a message that holds is one of those that were.
pub fn signatures(bytes: &[u8]) {
    static POLICY: LazyLock<TrustPolicy> = LazyLock::new(|| trusting(&fixtures("keys")));
    static MESSAGES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
        seeds("signatures").iter().filter_map(|seed| Some(inline::split(seed)?.ok()?.message)).collect()
    });
    let file = SignatureFile::parse(bytes, &POLICY);
    assert!(!holds(&file, b"nobody signed this"));
    let _ = (file.check_shape(), inline::preview(&String::from_utf8_lossy(bytes)));
    if file.verify_own_message().iter().any(Result::is_ok) {
        let message = inline::split(bytes).unwrap().unwrap().message;
        assert!(MESSAGES.contains(&message) || fixtures("things").contains(&message));
    }
}
