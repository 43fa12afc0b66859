//! cosign 2's bundles, GitHub's releases, folders of keys, and the names under which signatures are found. The signatures
//! are those of `tests/fixtures/trust/intake.sh`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::schemes::{made, signers};
use crate::support::*;

const BUILD: &str = "--github example/harbor --trusted-root intake/root.json";
const KEY: &str = "--trust intake/p256.pub --trusted-root intake/root.json";
const RELEASE: &str = "--github example/harbor --trusted-root intake/root-without-log.json";
const INVALID: &[&str] = &["signature-invalid"];
const UNSUPPORTED: &[&str] = &["signature-unsupported"];
const UNTRUSTED: &[&str] = &["signature-untrusted-key"];
const NOT_COVERED: &[&str] = &["artifact-not-covered"];

fn check(scratch: &Scratch, signature: &str, flags: &str) -> Run {
    scratch.cp(&format!("intake/{signature}.json"), "d/app.bin.bundle").artifact(&format!("d/app.bin {flags}"))
}

fn decoded(base64: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(base64.as_str().unwrap()).unwrap()).unwrap()
}

fn has_time(run: &Run) -> bool {
    signers(run)[0]["signedAt"].is_string()
}

#[test]
fn cosign_2s_keyless_bundle_holds_as_of_its_log_entry() {
    let scratch = made();
    let old = scratch.json("intake/build-attestation.json");
    let envelope: Value = serde_json::from_str(&decoded(&old["base64Signature"])).unwrap();
    let of_layer = json!({"dsseEnvelope": envelope, "cert": decoded(&old["cert"]), "rekorBundle": old["rekorBundle"]});
    scratch.write("intake/layer.json", of_layer.to_string());
    for name in ["build-signature", "build-attestation", "layer"] {
        assert!(has_time(&check(&scratch, name, BUILD).codes(&[]).warns(&[])), "{name}");
        scratch.artifact(&format!("d {BUILD}")).codes(&[]);
        check(&scratch, name, &BUILD.replace("harbor", "other")).codes(UNTRUSTED);
        check(&scratch, name, "--github example/harbor").codes(UNTRUSTED).says("--trusted-root");
        check(&scratch, name, RELEASE).codes(UNTRUSTED);
        scratch
            .edit("d/app.bin.bundle", "/rekorBundle", None)
            .artifact(&format!("d/app.bin {BUILD}"))
            .codes(UNSUPPORTED);
    }
    check(&scratch, "before-the-certificate", BUILD).exits(1);
    check(&scratch, "build-intoto", BUILD).codes(UNSUPPORTED).says("intoto 0.0.1");
    scratch.write("d/app.bin", "changed");
    check(&scratch, "build-signature", BUILD).codes(INVALID);
    check(&scratch, "build-attestation", BUILD).codes(NOT_COVERED);
}

#[test]
fn no_part_of_cosign_2s_bundle_can_be_taken_from_another() {
    let scratch = made();
    for form in ["signature", "attestation"] {
        let own = format!("intake/build-{form}.json");
        let time = scratch.json(&own)["rekorBundle"]["Payload"]["integratedTime"].as_u64().unwrap();
        let of = |name: &str, key: &str| scratch.json(&format!("intake/{name}-{form}.json"))[key].clone();
        check(&scratch, &format!("build-again-{form}"), BUILD).codes(&[]);
        for (pointer, value) in [
            // The same certificate has signed the same content, so only the log entry can tell these apart.
            ("/base64Signature", of("build-again", "base64Signature")),
            ("/rekorBundle", of("other-commit", "rekorBundle")),
            ("/cert", of("other-commit", "cert")),
            ("/cert", "no certificate".into()),
            ("/rekorBundle", json!({})),
            ("/rekorBundle/Payload/integratedTime", (time + 1).into()),
            ("/rekorBundle/Payload/logIndex", 8.into()),
            ("/rekorBundle/SignedEntryTimestamp", Value::Null),
        ] {
            scratch.cp(&own, "intake/mixed.json").set("intake/mixed.json", pointer, value);
            check(&scratch, "mixed", BUILD).codes(INVALID);
        }
    }
}

#[test]
fn without_a_certificate_cosign_2s_bundle_is_a_keys() {
    let scratch = made();
    for name in ["key-signature", "key-attestation"] {
        assert!(has_time(&check(&scratch, name, KEY).codes(&[])));
        check(&scratch, name, &KEY.replace("intake/p256", "keys/p256")).codes(INVALID);
        scratch.edit("d/app.bin.bundle", "/cert", None).artifact(&format!("d/app.bin {KEY}")).codes(&[]);
        scratch.set("d/app.bin.bundle", "/rekorBundle/Payload/logIndex", 8);
        scratch.artifact(&format!("d/app.bin {KEY}")).codes(INVALID);
        scratch.edit("d/app.bin.bundle", "/rekorBundle", None);
        assert!(!has_time(&scratch.artifact(&format!("d/app.bin {KEY}")).codes(&[])));
    }
    assert!(!has_time(&check(&scratch, "key-intoto", KEY).codes(&[])));
}

#[test]
fn a_key_does_without_the_time_of_an_unknown_service() {
    let scratch = made();
    let stamps = "/verificationMaterial/timestampVerificationData";
    for (name, other) in [("stamped-signature", "stamped-attestation"), ("stamped-attestation", "stamped-signature")] {
        assert!(has_time(&check(&scratch, name, KEY).codes(&[])));
        assert!(!has_time(&check(&scratch, name, "--trust intake/p256.pub").codes(&[]).warns(&[])));
        check(&scratch, name, "--trust keys/p256.pub").codes(INVALID);
        let of_other = scratch.json(&format!("intake/{other}.json")).pointer(stamps).unwrap().clone();
        scratch.set("d/app.bin.bundle", stamps, of_other).artifact(&format!("d/app.bin {KEY}")).codes(INVALID);
    }
    scratch.write("d/app.bin", "changed");
    check(&scratch, "stamped-signature", "--trust intake/p256.pub").codes(INVALID);
}

#[test]
fn a_release_counts_for_its_repository_and_its_tag() {
    let scratch = made();
    let with = |flags: &str| check(&scratch, "release-by-releases", &format!("{RELEASE} {flags}"));
    let run = with("--source-ref refs/tags/v1.0.0 --strict").codes(&[]);
    assert_eq!(signers(&run)[0]["repository"], "https://github.com/example/harbor");
    for flags in [
        "--source-ref refs/tags/v1.0.1",
        "--source-ref refs/heads/v1.0.0",
        "--expect-commit 4be1d07",
        "--signer-workflow example/harbor/.github/workflows/release.yml",
    ] {
        with(flags).codes(UNTRUSTED);
    }
    check(&scratch, "release-by-releases", &RELEASE.replace("harbor", "harbo"))
        .codes(UNTRUSTED)
        .says("--github example/harbor");
    let under = |entry: &str| {
        scratch.write("p.toml", format!("trusted-root = 'intake/root-without-log.json'\n[[trust]]\n{entry}"));
        scratch.artifact("d/app.bin --policy p.toml")
    };
    under("github = 'Example/Harbor'\nsource-ref = 'refs/tags/v1.0.0'").codes(&[]);
    under("github = 'example/harbor'\nsource-ref = 'refs/tags/v2'").codes(UNTRUSTED);
    under("github = 'example/harbor'\nrole = 'build'").exits(1);
    under(
        "certificate-identity-regexp = '.*'\ncertificate-oidc-issuer = 'https://token.actions.githubusercontent.com'",
    )
    .codes(UNTRUSTED);
    under("github = 'example/harbor'\n[[trust]]\ngithub = 'example/harbor'\nrevoked = true")
        .codes(&["signature-key-revoked"]);
}

#[test]
fn only_githubs_service_is_believed_about_a_release() {
    let scratch = made();
    check(&scratch, "release-by-person", RELEASE).codes(UNTRUSTED);
    check(&scratch, "release-by-with-issuer", RELEASE).codes(UNTRUSTED);
    check(&scratch, "release-by-other-name", RELEASE).codes(UNSUPPORTED);
    check(&scratch, "provenance-by-releases", RELEASE).codes(UNSUPPORTED);
}

#[test]
fn a_weak_key_is_only_named_if_it_has_signed() {
    let scratch = made();
    scratch.cp("keys/ssh.pub", "k/ssh.pub");
    for weak in ["weak.asc", "weak-rsa.pub", "weak-rsa.ssh"] {
        scratch.cp(&format!("intake/{weak}"), "k/weak.pub").signed_with("ssh", "sig");
        scratch.artifact("d/app.bin --trust k --strict").codes(&[]).warns(&[]);
        scratch.cp(&format!("intake/{weak}.sig"), "d/app.bin.asc");
        scratch.artifact("d/app.bin --trust k").codes(&[]).warns(UNTRUSTED);
        scratch
            .remove("d/app.bin.sig")
            .artifact("d/app.bin --trust k")
            .codes(UNTRUSTED)
            .says("made by the key")
            .says("2048 bits");
        scratch.remove("d/app.bin.asc");
    }
    scratch.remove("k/ssh.pub").artifact("d/app.bin --trust k").exits(2).says("no key that can be used");
}

/// `d/app.bin` is signed by `keys/gpg.pub`, and the folder `k` has another key.
fn with_key_folder() -> Scratch {
    let scratch = made();
    scratch.signed_with("gpg", "asc").cp("keys/ssh.pub", "k/other.pub");
    scratch
}

#[test]
fn a_folder_trusts_only_the_files_that_are_named_as_keys_in_use() {
    let scratch = with_key_folder();
    scratch.write("k/README.md", "Our keys.").write("k/empty.gpg", "").write("p.toml", "[[trust]]\nkey = 'k'");
    let in_use = ["a.asc", "a.gpg", "KEYS", "RPM-GPG-KEY-a"].map(|name| (name, &[][..]));
    let others = ["a.gpg~", "a~", "a.asc.disabled", "archive-removed-keys.gpg", "revoked_keys", ".a.asc", "old/a.asc"];
    for (name, codes) in in_use.into_iter().chain(others.map(|name| (name, UNTRUSTED))) {
        scratch.cp("keys/gpg.pub", &format!("k/{name}"));
        scratch.artifact("d/app.bin --trust k").codes(codes).warns(&[]);
        scratch.artifact("d/app.bin --policy p.toml").codes(codes);
        scratch.remove(&format!("k/{name}"));
    }
    scratch.write("k/README", format!("Do not trust this:\n{}", scratch.read("keys/gpg.pub")));
    scratch.artifact("d/app.bin --trust k").codes(UNTRUSTED);
}

#[test]
fn a_revocation_counts_in_any_file_of_a_folder() {
    let scratch = with_key_folder();
    scratch.cp("keys/gpg.pub", "k/a.asc");
    let packets = |name: &str| crate::openpgp::dearmour(&scratch.read(name));
    for (name, content) in [
        ("k/a.rev", scratch.bytes("openpgp/compromised.rev")),
        ("k/removed.gpg", [packets("keys/gpg.pub"), packets("openpgp/compromised.rev")].concat()),
        ("k/list.txt", format!("@revoked {}", scratch.read("keys/gpg.ssh")).into_bytes()),
    ] {
        scratch.write(name, content).artifact("d/app.bin --trust k").codes(&["signature-key-revoked"]);
        scratch.remove(name);
    }
    scratch.write("k/list.txt", "@revoked ssh-ed25519 AAAA").artifact("d/app.bin --trust k").exits(2).says("list.txt");

    scratch.remove("k/list.txt").remove("k/a.asc").cp("keys/gpg.pub", "k/a.asc.old");
    scratch.write("p.toml", "[[trust]]\nkey = 'k'\nrevoked = true");
    scratch.artifact("d/app.bin --trust keys/gpg.pub --policy p.toml").codes(&["signature-key-revoked"]);
}

#[test]
fn a_folder_warns_of_a_broken_key_file_and_refuses_a_private_key() {
    let scratch = with_key_folder();
    scratch.cp("keys/gpg.pub", "k/a.asc").write("k/b.asc", "<!DOCTYPE html><html></html>");
    scratch.artifact("d/app.bin --trust k").codes(&[]).warns(&["trust-key-skipped"]).says("b.asc");
    scratch.write("k/id", format!("-----BEGIN {0}-----\nc2VjcmV0\n-----END {0}-----\n", "PRIVATE KEY"));
    let run = scratch.artifact("d/app.bin --trust k").exits(2).says("private key");
    assert!(!(run.out + &run.err).contains("c2VjcmV0"));
}

#[cfg(unix)]
#[test]
fn a_folder_follows_links_and_opens_no_pipe() {
    let scratch = with_key_folder();
    scratch
        .shell("ln -s ../keys/gpg.pub k/a.asc; ln -s ../keys k/all.asc; ln -s gone k/notes; mkfifo k/b.asc")
        .exits(0);
    scratch.artifact("d/app.bin --trust k").codes(&[]).warns(&[]);
    scratch.shell("ln -s gone k/c.asc").exits(0);
    scratch.artifact("d/app.bin --trust k").exits(2).says("c.asc");
}

#[test]
fn under_a_policy_ref_the_folder_is_that_of_the_commit() {
    let scratch = with_key_folder();
    scratch.write("p.toml", "[[trust]]\nkey = 'k'").git("init -q");
    let commit = || {
        scratch.git("add k p.toml");
        scratch.git("commit -qm keys");
    };
    scratch.cp("things/SHA256SUMS", "d/SHA256SUMS").cp("signatures/gpg/SHA256SUMS.sig", "d/SHA256SUMS.asc");
    let run = || scratch.run("evidence verify d/SHA256SUMS --policy p.toml --policy-ref HEAD --json");
    commit();
    scratch.cp("keys/gpg.pub", "k/a.asc");
    run().codes(UNTRUSTED);
    commit();
    std::fs::remove_dir_all(scratch.path("k")).unwrap();
    run().codes(&[]);
}

/// A DSSE envelope about these bytes, by the key that it writes to `vendor.pub`.
fn attestation(scratch: &Scratch, content: &str, predicate_type: &str) -> String {
    use ed25519_dalek::Signer;
    let key = ed25519_dalek::SigningKey::from_bytes(&[7; 32]);
    let der = [b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00", &key.verifying_key().as_bytes()[..]].concat();
    let pem = format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n", BASE64_STANDARD.encode(der));
    scratch.write("vendor.pub", pem);
    let subject = json!({"digest": {"sha256": sha256(content.as_bytes())}});
    let statement =
        json!({"_type": "https://in-toto.io/Statement/v1", "subject": [subject], "predicateType": predicate_type});
    let (payload, payload_type) = (statement.to_string(), "application/vnd.in-toto+json");
    let signature = key.sign(format!("DSSEv1 28 {payload_type} {} {payload}", payload.len()).as_bytes());
    let signatures = [json!({"sig": BASE64_STANDARD.encode(signature.to_bytes())})];
    json!({"payloadType": payload_type, "payload": BASE64_STANDARD.encode(payload), "signatures": signatures})
        .to_string()
}

#[test]
fn more_names_are_looked_for_and_no_name_exempts_a_file() {
    use sha2::Digest;
    let scratch = Scratch::new();
    let (attested, signed) = (attestation(&scratch, "app", "urn:a"), scratch.ssh_signature(b"app", 1));
    let sha512: String = sha2::Sha512::digest("app").iter().map(|byte| format!("{byte:02x}")).collect();
    for (name, content) in [
        ("app.bin.sbom.sigstore.json", &attested),
        ("app.bin.sbom.cdx.sigstore.json", &attested),
        ("attestations.json", &attested),
        (&format!("sha512-{sha512}.jsonl"), &attested),
        ("app.bin.sig.ann", &signed),
    ] {
        let (path, run) =
            (format!("d/{name}"), |target| scratch.artifact(&format!("{target} --trust vendor.pub --trust key-1.pub")));
        scratch.write("d/app.bin", "app").write(&path, content);
        run("d/app.bin").codes(&[]).warns(&[]);
        run("d").codes(&[]);
        scratch.write("d/app.bin", "changed");
        run("d/app.bin").exits(1);
        scratch.write("d/app.bin", "app").write("d/app.bin.sig", &signed).write(&path, "echo planted");
        run("d").codes(NOT_COVERED);
        scratch.remove(&path).remove("d/app.bin.sig");
    }
}

#[test]
fn another_files_signature_and_a_namesake_do_no_harm() {
    let scratch = Scratch::new();
    let signed = scratch.ssh_signature(b"app", 1);
    scratch.write("d/app", "app").write("d/app.sig", &signed);
    scratch.write("d/app.sig.sig", scratch.ssh_signature(signed.as_bytes(), 1));
    scratch.write("d/app.sig.txt", "How to verify").write("d/attestations.json", r#"[{"form": 1}, {"form": 2}]"#);
    scratch.artifact("d/app --trust key-1.pub --strict").codes(&[]).warns(&[]);

    scratch.write("e/app", "app").write("e/app.sbom", "parts");
    scratch.write("e/app.sbom.sigstore.json", attestation(&scratch, "app", "urn:a"));
    scratch.artifact("e/app --trust vendor.pub").codes(&[]);
}

#[test]
fn in_a_large_folder_each_file_gets_all_its_own_attestations() {
    let scratch = Scratch::new();
    // Together they are past the limit for one file, and the name of each begins with that of the first.
    let names: Vec<_> =
        std::iter::once("app".to_owned()).chain((0..510).map(|number| format!("app.{number}"))).collect();
    for name in &names {
        scratch.write(&format!("d/{name}"), name);
        scratch.write(&format!("d/{name}.a.sigstore.json"), attestation(&scratch, name, "urn:a"));
        scratch.write(&format!("d/{name}.b.intoto.jsonl"), attestation(&scratch, name, "urn:b"));
    }
    for predicate_type in ["urn:a", "urn:b"] {
        let run = scratch.artifact(&format!("d --trust vendor.pub --predicate-type {predicate_type}")).codes(&[]);
        assert_eq!(run.json()["artifacts"].as_array().unwrap().len(), names.len());
    }
}

#[test]
fn the_limits_on_keys_count_what_is_skipped_too() {
    let scratch = with_key_folder();
    scratch.write("many", scratch.read("keys/ssh.pub") + &scratch.read("keys/weak-rsa.ssh").repeat(10_000));
    scratch.artifact("d/app.bin --trust many").exits(2).says("10,000 keys");
}
