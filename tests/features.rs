//! A feature verifies what it is for, and a build without it refuses that by the feature's name.

#![allow(clippy::unwrap_used)]

use std::time::SystemTime;

use evidence_bundle::{Download, Evidence, Trust, Verifier};

fn verifier() -> Verifier {
    Verifier::new(SystemTime::now())
}

fn made(name: &str) -> String {
    format!("tests/fixtures/trust/made/{name}")
}

/// The error or the findings, unless the download passes.
fn refusal(trust: Trust, signature: &str) -> Option<String> {
    let report = match verifier().trust(trust) {
        Ok(verifier) => verifier.signature(made(signature)).verify_download(&Download::file(made("things/app.bin"))),
        Err(error) => return Some(error.to_string()),
    };
    (!report.ok()).then(|| report.to_json())
}

fn key(name: &str) -> Trust {
    Trust::new().key_file(made(&format!("keys/{name}.pub")))
}

fn names(refusal: Option<String>, feature: &str) -> bool {
    refusal.unwrap().contains(&format!("no feature `{feature}`"))
}

#[test]
fn bundles_and_plain_keys_need_no_feature() {
    assert!(verifier().verify("tests/fixtures/evidence-bundles/valid-1.3.0").ok());
    for tool in ["ssh", "minisign", "ed25519", "dsse"] {
        assert_eq!(refusal(key(tool), &format!("signatures/{tool}/app.bin.sig")), None);
    }
}

#[test]
fn openpgp() {
    for tool in ["gpg", "gpg-rsa"] {
        let signature = format!("signatures/{tool}/app.bin.sig");
        let own = refusal(key(tool), &signature);
        assert_eq!(own.is_none(), cfg!(feature = "openpgp"));
        assert!(own.is_none() || names(own, "openpgp"));
        assert_eq!(names(refusal(key("ssh"), &signature), "openpgp"), !cfg!(feature = "openpgp"), "{tool}");
    }
}

#[test]
fn sigstore() {
    let repository = || Trust::new().github("example/harbor");
    let private = refusal(repository().trusted_root(made("keyless/root.json")), "keyless/build.json");
    assert_eq!(private.is_none(), cfg!(feature = "sigstore"));
    assert!(private.is_none() || names(private, "sigstore"));
    assert_eq!(names(refusal(repository(), "keyless/build.json"), "sigstore"), !cfg!(feature = "sigstore"));
}

#[test]
fn git() {
    let bundle = "tests/fixtures/evidence-bundles/valid-1.3.0";
    for report in [verifier().verify(Evidence::in_git("absent", "HEAD", ".")), verifier().repo("absent").verify(bundle)]
    {
        assert_eq!(report.codes(), ["repository-unreadable"]);
        assert_eq!(names(Some(report.to_json()), "git"), !cfg!(feature = "git"));
    }
    for error in [verifier().since("absent", "main"), verifier().policy_ref("absent", "main")] {
        assert_eq!(names(error.err().map(|error| error.to_string()), "git"), !cfg!(feature = "git"));
    }
    assert!(verifier().diff("examples", "").is_ok());
}

#[test]
fn rules() {
    let policy = verifier().policy_toml("[[rule]]\nname = 'never'\nassert = 'false'");
    assert_eq!(policy.is_ok(), cfg!(feature = "rules"));
    match policy {
        Ok(verifier) => assert_eq!(verifier.check(&["examples/evidence"]).codes(), ["policy-rule"]),
        Err(error) => assert!(error.to_string().contains("`never`") && names(Some(error.to_string()), "rules")),
    }
}
