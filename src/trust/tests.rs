use super::*;

const TOOLS: [&str; 5] = ["ssh-ed25519", "ssh-rsa", "minisign", "openssl-ed25519", "openssl-p256"];

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/signed/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn key(tool: &str) -> Key {
    parse(&fixture(&format!("keys/{tool}.pub"))).unwrap().remove(0)
}

#[test]
fn a_bundle_signature_is_told_by_its_start() {
    for tool in TOOLS {
        assert_eq!(is_bundle_signature(&fixture(&format!("signatures/{tool}.sig"))), tool.starts_with("ssh"), "{tool}");
    }
    assert!(!is_bundle_signature(&fixture("other-namespace.sig")));
    let signature = fixture("signatures/ssh-ed25519.sig");
    for length in 0..signature.len() {
        assert_eq!(is_bundle_signature(&signature[..length]), length >= 143, "{length}");
    }
}

#[test]
fn the_terms_differ_with_the_key_and_with_each_restriction() {
    let mut keys = Vec::from(TOOLS.map(key));
    let restrictions: [fn(&mut Key); 4] = [
        |key| key.allows_our_namespace = false,
        |key| key.identity = Some("ci".into()),
        |key| key.not_before = Some(Time::default()),
        |key| key.not_after = Some(Time::default()),
    ];
    for restrict in restrictions {
        let mut key = key("minisign");
        restrict(&mut key);
        keys.push(key);
    }
    let terms: std::collections::HashSet<_> = keys.iter().map(|key| key.terms().to_string()).collect();
    assert_eq!(terms.len(), keys.len());
}

#[test]
fn a_named_signature_that_is_not_base64_is_invalid() {
    let keys = [key("openssl-ed25519")];
    for (key_id, base64) in [(keys[0].id.as_str(), "!"), (keys[0].id.as_str(), ""), ("other", "!")] {
        let signature = Signature::Ed25519 { key_id: key_id.into(), base64: base64.into() };
        assert!(matches!(verify(b"", &signature, &keys, None, Time::default()), Err(SignatureError::Invalid(_))));
    }
}
