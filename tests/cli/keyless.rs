//! Sigstore identities, under the private instance that `tests/fixtures/trust/keyless.sh` makes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::schemes::{BUILD_FLAGS, made, signers};
use crate::support::*;

const ISSUER: &str = "https://token.actions.githubusercontent.com";
const RELEASE: &str = "https://github.com/example/harbor/.github/workflows/release.yml@refs/tags/v1.0.0";
const CALLED: &str = "example/tools/.github/workflows/sign.yml";
const UNTRUSTED: &[&str] = &["signature-untrusted-key"];
const PROVENANCE: &str = "https://slsa.dev/provenance/v1";

fn check(scratch: &Scratch, signature: &str, flags: &str) -> Run {
    scratch
        .artifact(&format!("d/app.bin --signature keyless/{signature}.json --trusted-root keyless/root.json {flags}"))
}

#[test]
fn each_option_alone_can_fail_the_run_as_a_flag_and_in_a_policy() {
    let scratch = made();
    let workflow = "example/harbor/.github/workflows/release.yml";
    let identity = [
        ("certificate-identity", RELEASE, RELEASE.trim_end_matches(".0")),
        ("certificate-oidc-issuer", ISSUER, "https://gitlab.com"),
    ];
    let pattern =
        [("certificate-identity-regexp", "https://github.com/example/.*", "https://github.com/example"), identity[1]];
    let github = [
        ("github", "Example/Harbor", "example/harbo"),
        ("signer-workflow", workflow, CALLED),
        ("source-ref", "refs/tags/v1.0.0", "refs/tags/v1.0"),
        ("predicate-type", PROVENANCE, "https://slsa.dev/provenance/"),
    ];
    for options in [&identity[..], &pattern, &github] {
        for wrong in 0..=options.len() {
            let values = || {
                options
                    .iter()
                    .enumerate()
                    .map(|(number, (name, right, other))| (name, if number == wrong { other } else { right }))
            };
            let codes = if wrong == options.len() { &[] } else { UNTRUSTED };
            check(&scratch, "build", &values().map(|(name, value)| format!(" --{name} {value}")).collect::<String>())
                .codes(codes)
                .warns(&[]);
            let entry: String = values().map(|(name, value)| format!("{name} = '{value}'\n")).collect();
            scratch.write("p/p.toml", format!("trusted-root = '../keyless/root.json'\n[[trust]]\n{entry}"));
            scratch.artifact("d/app.bin --signature keyless/build.json --policy p/p.toml").codes(codes);
        }
    }
    check(&scratch, "build", "--github example/harbor --expect-commit 4be1d07").codes(&[]).says("--expect-commit");
    check(&scratch, "other-commit", "--github example/harbor --expect-commit 4be1d07")
        .codes(UNTRUSTED)
        .says("the right version");
    check(&scratch, "build", "--github example/harbor --source-ref v1.0.0")
        .codes(UNTRUSTED)
        .says("Write the value in full");
    scratch
        .artifact("d/app.bin --signature keyless/build.json --github example/harbor")
        .exits(1)
        .says("--trusted-root");
}

#[test]
fn a_signature_that_cannot_answer_a_narrowing_flag_does_not_count() {
    let scratch = made();
    let person = "--certificate-identity release@example.org --certificate-oidc-issuer https://id.example.org";
    check(&scratch, "person", person).codes(&[]).warns(&[]);
    // The predicate of this envelope names the commit, but only a certificate can answer for that.
    scratch.signed_with("dsse", "intoto.jsonl").signed_with("gpg", "asc");
    let keys = format!("{person} --trust keys/dsse.pub --trust keys/gpg.pub");
    check(&scratch, "person", &format!("{keys} --threshold 3")).codes(&[]);
    for flag in ["--source-ref refs/tags/v1.0.0", "--expect-commit 4be1d07"] {
        check(&scratch, "person", &format!("{keys} {flag}")).codes(UNTRUSTED).says("it shows none");
    }
    let run =
        check(&scratch, "person", &format!("{keys} --predicate-type {PROVENANCE}")).codes(&[]).says("--predicate-type");
    assert_eq!(signers(&run).as_array().unwrap().len(), 1);
}

#[test]
fn a_flag_without_its_partner_is_wrong_usage() {
    let scratch = made();
    let identity = format!("--certificate-identity a --certificate-oidc-issuer {ISSUER}");
    for flags in [
        "--certificate-identity a".into(),
        "--certificate-identity-regexp a".into(),
        format!("--certificate-oidc-issuer {ISSUER} --trust keys/gpg.pub"),
        format!("--certificate-oidc-issuer {ISSUER} --github a/b"),
        format!("--github a/b {identity}"),
        "--github a/b --certificate-identity a".into(),
        format!("--signer-workflow {CALLED} --trust keys/gpg.pub"),
        format!("--signer-workflow {CALLED} {identity}"),
        "--github a/b --signer-workflow a/b/".into(),
        "--github harbor".into(),
        "--github a/b/c".into(),
        "--github a/".into(),
        format!("--certificate-identity= --certificate-oidc-issuer {ISSUER}"),
        format!("--certificate-identity-regexp ( --certificate-oidc-issuer {ISSUER}"),
        "--github a/b --source-ref=".into(),
        "--github a/b --threshold 0".into(),
        "--github a/b --allow-unsigned".into(),
        "--threshold 1 --allow-unsigned".into(),
        "--github a/b --trusted-root keys/gpg.pub".into(),
        "--github a/b --trusted-root keyless/build.json".into(),
        "--github a/b --trusted-root /dev/null".into(),
    ] {
        scratch.artifact(&format!("d/app.bin {flags}")).exits(2);
    }
    for entry in [
        "name = 'nobody'",
        "key = 'keys/gpg.pub'\ngithub = 'a/b'",
        "certificate-identity = 'a'",
        "github = 'a/b'\ncertificate-oidc-issuer = 'a'",
        "key = 'keys/gpg.pub'\nsigner-workflow = 'a/b/c'",
        "github = 'a'",
        "github = 'a/b'\nrole = 'builder'",
    ] {
        scratch
            .write("p.toml", format!("\n[[trust]]\n{entry}"))
            .artifact("d/app.bin --policy p.toml")
            .exits(2)
            .says("p.toml:");
    }
}

#[test]
fn any_trust_flag_requires_a_signature_even_without_a_key() {
    let scratch = Scratch::of("valid-1.2.0");
    scratch.copy("trust/made/keyless", "keyless");
    scratch.write("p.toml", "[[trust]]\ngithub = 'a/b'").write("q.toml", "[require]\nsigners = 1");
    for flags in [
        "--github a/b",
        "--threshold 1",
        "--source-ref r",
        "--predicate-type t",
        "--trusted-root keyless/root.json",
        "--policy p.toml",
        "--policy q.toml",
    ] {
        scratch.verify(&format!("{MANIFEST} {flags}")).codes(&["signature-required"]);
    }
}

#[test]
fn a_reusable_workflow_must_be_named_and_is_not_the_source() {
    let scratch = made();
    check(&scratch, "called", "--github example/harbor").codes(UNTRUSTED).says(&format!("--signer-workflow {CALLED}"));
    check(&scratch, "called", "--github example/tools").codes(UNTRUSTED);
    check(&scratch, "called", &format!("--github example/tools --signer-workflow {CALLED}")).codes(UNTRUSTED);
    let flags = format!("--github example/harbor --signer-workflow {CALLED}");
    check(&scratch, "called", &flags).codes(&[]).warns(&[]);
    scratch.write("p.toml", "[[trust]]\ngithub = 'example/harbor'");
    check(&scratch, "build", &format!("{flags} --policy p.toml")).codes(UNTRUSTED).says("expected the workflow");
    for repository in ["example/harbor", "Example/Tools"] {
        for (term, code) in
            [("revoked = true", "signature-key-revoked"), ("not-after = 2020-01-01", "signature-key-expired")]
        {
            scratch.write("p.toml", format!("[[trust]]\ngithub = '{repository}'\n{term}"));
            check(&scratch, "called", &format!("{flags} --policy p.toml")).codes(&[code]);
        }
    }
    scratch
        .artifact("d/app.bin --signature keyless/called.json")
        .codes(&["signature-required"])
        .says(&format!("({flags})"));
    let identity = format!(
        "--certificate-identity https://github.com/{CALLED}@refs/tags/v1.0.0 --certificate-oidc-issuer {ISSUER}"
    );
    let pattern =
        format!("--certificate-identity-regexp https://github.com/example/.* --certificate-oidc-issuer {ISSUER}");
    scratch.write("p.toml", crate::waivers::waiver("signer-source-differs", None));
    for trust in [identity, pattern] {
        let run = check(&scratch, "called", &format!("{trust} --policy p.toml")).codes(&["signer-source-differs"]);
        run.says("another repository, `https://github.com/example/harbor`");
        // It is not one of two signers, and takes nothing from another.
        let beside = format!("{trust} --trust keys/dsse.pub --signature signatures/dsse/app.bin.sig");
        check(&scratch, "called", &beside).codes(&[]).warns(&["signer-source-differs"]);
        check(&scratch, "called", &format!("{beside} --threshold 2")).exits(1).says("found 1");
    }
    // An entry for the repository that was built lends nothing to a pattern.
    let entry = format!("[[trust]]\ncertificate-identity-regexp = '.*'\ncertificate-oidc-issuer = '{ISSUER}'\n");
    scratch.write("p.toml", &entry);
    check(&scratch, "called", "--policy p.toml --github example/harbor").codes(&["signer-source-differs"]);
    check(&scratch, "called", &format!("--policy p.toml {flags} --strict")).codes(&[]);
    scratch.write("p.toml", entry + "role = 'build'");
    check(&scratch, "called", &format!("--policy p.toml {flags}")).codes(&["attestation-unverified"]);
    scratch
        .artifact("d/app.bin --signature keyless/person.json")
        .says("--certificate-identity release@example.org --certificate-oidc-issuer https://id.");
}

#[test]
fn a_repository_vouches_only_for_what_it_built_or_published() {
    const SBOM: &str = "https://spdx.dev/Document";
    let scratch = made();
    let entry = "[[trust]]\ngithub = 'example/harbor'\n";
    scratch.write("p.toml", entry).write("typed.toml", format!("{entry}predicate-type = '{SBOM}'"));
    for trust in ["--github example/harbor", "--policy p.toml"] {
        check(&scratch, "sbom", trust).codes(UNTRUSTED).says("--predicate-type").says(SBOM);
        check(&scratch, "sbom", &format!("{trust} --predicate-type {SBOM} --strict")).codes(&[]);
        check(&scratch, "sbom", &format!("{trust} --predicate-type {PROVENANCE}")).codes(UNTRUSTED);
        check(&scratch, "sbom", &format!("{trust} --signature keyless/build.json --strict")).codes(&[]);
    }
    check(&scratch, "sbom", "--policy typed.toml").codes(&[]);
    check(&scratch, "sbom", &format!("--certificate-identity {RELEASE} --certificate-oidc-issuer {ISSUER}")).codes(&[]);
}

#[test]
fn the_report_shows_the_type_and_says_when_any_branch_will_do() {
    let scratch = made();
    let entry = "[[trust]]\ngithub = 'example/harbor'\n";
    let narrowed = format!("{entry}source-ref = 'refs/tags/v1.0.0'\n");
    scratch.write("ref.toml", &narrowed).write("both.toml", narrowed + entry);
    for (trust, is_any) in [
        ("--github example/harbor", true),
        ("--github example/harbor --source-ref refs/tags/v1.0.0", false),
        ("--policy ref.toml", false),
        ("--policy both.toml", true),
    ] {
        let report = check(&scratch, "build", trust).codes(&[]).json();
        assert_eq!(report["artifacts"][0]["chain"][0]["predicateType"], PROVENANCE);
        assert_eq!(report["notChecked"].to_string().contains("a build of any branch will do"), is_any, "{trust}");
    }
    let by_key = scratch.signed_with("gpg", "asc").artifact("d/app.bin --trust keys/gpg.pub").codes(&[]);
    assert!(!by_key.out.contains("any branch"));
    scratch.cp("signatures/keyless/payload.sig", "things/bundle/evidence-bundle.sig");
    scratch.verify(&format!("things/bundle {BUILD_FLAGS}")).codes(&[]).says("any branch");
}

/// Signs a statement with a key that goes to `gate-SEED.pub`.
pub fn attest(scratch: &Scratch, seed: u8, (name, bytes): (&str, &[u8]), kind: &str, predicate: Value) -> String {
    let key = ed25519_dalek::SigningKey::from_bytes(&[seed; 32]);
    let der = [&b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"[..], key.verifying_key().as_bytes()].concat();
    let pem = format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n", BASE64_STANDARD.encode(der));
    scratch.write(&format!("gate-{seed}.pub"), pem);
    let subjects = json!([{"name": name, "digest": {"sha256": sha256(bytes)}}]);
    let body = json!({"_type": "https://in-toto.io/Statement/v1", "subject": subjects, "predicateType": kind, "predicate": predicate});
    let (body, payload_type) = (body.to_string(), "application/vnd.in-toto+json");
    let signature =
        ed25519_dalek::Signer::sign(&key, format!("DSSEv1 28 {payload_type} {} {body}", body.len()).as_bytes());
    let signatures = json!([{"sig": BASE64_STANDARD.encode(signature.to_bytes())}]);
    json!({"payloadType": payload_type, "payload": BASE64_STANDARD.encode(body), "signatures": signatures}).to_string()
}

const SUMMARY: &str = "https://slsa.dev/verification_summary/v1";
const NOT_PASSING: &[&str] = &["attestation-not-passing"];

#[test]
fn a_verdict_is_a_link_only_if_it_says_that_the_file_passed() {
    const TESTS: &str = "https://in-toto.io/attestation/test-result/v0.1";
    let scratch = made();
    for (kind, predicate, passes) in [
        (SUMMARY, json!({"verificationResult": "PASSED"}), true),
        (SUMMARY, json!({"verificationResult": "FAILED"}), false),
        (SUMMARY, json!({}), false),
        ("https://slsa.dev/verification_summary/v0.2", json!({"verification_result": "PASSED"}), true),
        (TESTS, json!({"result": "WARNED"}), true),
        (TESTS, json!({"result": "PASSED", "failedTests": ["a"]}), false),
        (TESTS, Value::Null, false),
    ] {
        let envelope = attest(&scratch, 1, ("app.bin", &scratch.bytes("d/app.bin")), kind, predicate);
        scratch.write("d/app.bin.intoto.jsonl", envelope);
        for flags in ["", &format!("--predicate-type {kind}")] {
            let run = scratch.artifact(&format!("d/app.bin --trust gate-1.pub {flags}"));
            run.codes(if passes { &[] } else { NOT_PASSING });
        }
        scratch.artifact("d/app.bin --allow-unsigned").codes(if passes { &[] } else { &["artifact-not-covered"] });
    }
}

#[test]
fn a_trusted_signers_verdict_against_a_file_outweighs_any_signature() {
    let scratch = made();
    let failed = |bytes: &[u8]| attest(&scratch, 1, ("_", bytes), SUMMARY, json!({"verificationResult": "FAILED"}));
    let run =
        |flags: &str| scratch.artifact(&format!("d/app.bin --signature keyless/build.json {BUILD_FLAGS} {flags}"));
    scratch.write("d/gate.intoto.jsonl", failed(b"another file"));
    run("--trust gate-1.pub --strict").codes(&[]);
    scratch.write("d/gate.intoto.jsonl", failed(&scratch.bytes("d/app.bin")));
    run("--strict").codes(&[]);
    for flags in
        ["", &format!("--predicate-type {PROVENANCE}"), "--source-ref refs/tags/v1.0.0", "--expect-commit 4be1d07"]
    {
        run(&format!("--trust gate-1.pub {flags}")).codes(NOT_PASSING);
    }
    for (terms, fails) in [
        (crate::waivers::waiver("attestation-not-passing", None), true),
        ("role = 'build'".into(), true),
        ("revoked = true".into(), false),
        ("not-after = 2020-01-01".into(), false),
    ] {
        scratch.write("p.toml", format!("[[trust]]\nkey = 'gate-1.pub'\n{terms}"));
        let run = run("--policy p.toml").exits(fails.into());
        assert_eq!(run.out.contains(NOT_PASSING[0]), fails, "{terms}");
    }

    // A key in a folder needs no chain, but is not exempt from a verdict.
    scratch.cp("keys/gpg.pub", "d/KEYS").write("d/gate.intoto.jsonl", failed(&scratch.bytes("d/KEYS")));
    let folder = format!("d --signature keyless/build.json {BUILD_FLAGS}");
    scratch.artifact(&folder).codes(&[]);
    scratch.artifact(&format!("{folder} --trust gate-1.pub")).codes(NOT_PASSING);

    // The same holds for a list, by either command, and for a bundle.
    let trust = "--trust keys/gpg.pub --trust gate-1.pub";
    scratch.cp("things/SHA256SUMS", "d/SHA256SUMS").cp("signatures/gpg/SHA256SUMS.sig", "d/SHA256SUMS.asc");
    scratch.write("d/gate.intoto.jsonl", failed(&scratch.bytes("d/SHA256SUMS")));
    scratch.artifact(&format!("d/app.bin {trust}")).codes(NOT_PASSING);
    scratch.verify(&format!("d/SHA256SUMS {trust}")).codes(NOT_PASSING);
    scratch.write("things/bundle/evidence-bundle.sig", failed(&scratch.bytes("things/payload")));
    scratch.verify(&format!("things/bundle {trust}")).codes(NOT_PASSING);
}

#[test]
fn the_root_alone_decides_whether_a_log_entry_is_needed() {
    let scratch = made();
    let under = |root: &str, signature: &str| {
        scratch.artifact(&format!(
            "d/app.bin --signature {signature} --github example/harbor --trust keys/p256.pub --trusted-root {root}"
        ))
    };
    let (with_log, without) = ("keyless/root-with-log.json", "keyless/root.json");
    for logged in ["keyless/logged.json", "keyless/logged-key.json"] {
        assert!(signers(&under(with_log, logged).codes(&[]))[0]["signedAt"].is_string());
        under(without, logged).codes(UNTRUSTED).says("--trusted-root");
        scratch.cat(&[without, with_log], "both.jsonl");
        under("both.jsonl", logged).codes(&[]).says("trustedRootSha256");

        let entry = "/verificationMaterial/tlogEntries/0";
        let of_another_file = scratch.json("keyless/logged-list.json").pointer(entry).unwrap().clone();
        let later =
            scratch.json(logged).pointer(entry).unwrap()["integratedTime"].as_str().unwrap().parse::<u64>().unwrap()
                + 1;
        for (pointer, value) in
            [(entry.to_owned(), of_another_file), (format!("{entry}/integratedTime"), later.to_string().into())]
        {
            scratch.cp(logged, "edited").set("edited", &pointer, value);
            under(with_log, "edited").codes(&["signature-invalid"]);
        }
    }
    under(with_log, "keyless/build.json").codes(&["signature-invalid"]);
    scratch.cp("keyless/logged.json", "edited").set("edited", "/verificationMaterial/tlogEntries", json!([]));
    under(without, "edited").codes(&["signature-invalid"]);
    scratch
        .artifact(&format!(
            "d/app.bin --signature keyless/logged-key.json --trust keys/dsse.pub --trusted-root {with_log}"
        ))
        .says("matches no trusted key");
}

#[test]
fn no_part_of_a_bundle_can_be_taken_from_another() {
    let scratch = made();
    for (own, other) in
        [("keyless/build.json", "keyless/other-commit.json"), ("signatures/keyless/app.bin.sig", "keyless/person.json")]
    {
        for pointer in [
            "/verificationMaterial/certificate",
            "/verificationMaterial/timestampVerificationData",
            "/dsseEnvelope/signatures",
            "/messageSignature",
        ] {
            if let Some(part) = scratch.json(other).pointer(pointer) {
                scratch.cp(own, "keyless/edited.json").set("keyless/edited.json", pointer, part.clone());
                check(&scratch, "edited", "--github example/harbor").codes(&["signature-invalid"]);
            }
        }
    }
    scratch.cp("keyless/sbom.json", "keyless/edited.json");
    scratch.set(
        "keyless/edited.json",
        "/dsseEnvelope/payload",
        scratch.json("keyless/build.json")["dsseEnvelope"]["payload"].clone(),
    );
    check(&scratch, "edited", "--github example/harbor").codes(&["signature-invalid"]).says("does not match");
}

#[test]
fn bundles_are_found_in_the_files_that_registries_hand_out() {
    let scratch = made();
    let (bundle, stranger) = (scratch.json("keyless/build.json"), scratch.json("signatures/cosign-attest/app.bin.sig"));
    let digest = sha256(&scratch.bytes("d/app.bin"));
    for (name, content) in [
        ("multiple.intoto.jsonl".into(), format!("{stranger}\n\n{{\"mediaType\": 1}}\n{bundle}\n")),
        (format!("sha256:{digest}.jsonl"), format!("{bundle}\n{bundle}")),
        (format!("sha256-{digest}.jsonl"), format!("[{bundle}]")),
        (
            "app.bin.publish.attestation".into(),
            json!({"attestations": [{"bundle": stranger}, {"bundle": bundle}]}).to_string(),
        ),
        ("app.bin.provenance".into(), format!("{:#}", json!({"attestation_bundles": [{"attestations": [bundle]}]}))),
    ] {
        let path = format!("d/{name}");
        let run = scratch.write(&path, content).artifact(&format!("d/app.bin {BUILD_FLAGS}")).codes(&[]);
        assert_eq!(run.json()["artifacts"][0]["chain"][0]["signature"], path);
        scratch.artifact(&format!("d/app.bin {BUILD_FLAGS} --threshold 2")).exits(1).says("found 1");
        scratch.write("d/app.bin", "other").artifact(&format!("d/app.bin {BUILD_FLAGS}")).exits(1);
        scratch.cp("things/app.bin", "d/app.bin").remove(&path);
    }

    // PEP 740 has no place for a timestamp, so this one is read to the end and then lacks its time.
    let (certificate, envelope) = (&bundle["verificationMaterial"]["certificate"]["rawBytes"], &bundle["dsseEnvelope"]);
    let pep740 = json!({
        "version": 1,
        "verification_material": {"certificate": certificate, "transparency_entries": []},
        "envelope": {"statement": envelope["payload"], "signature": envelope["signatures"][0]["sig"]},
    });
    scratch.write("d/app.bin.provenance", pep740.to_string()).artifact("d/app.bin").says("(--github example/harbor)");
    scratch.artifact(&format!("d/app.bin {BUILD_FLAGS}")).codes(&["signature-invalid"]).says("does not hold");
}

#[test]
fn a_statement_covers_a_file_only_if_it_is_signed_and_all_its_digests_agree() {
    let scratch = made();
    let envelope = scratch.json("signatures/dsse/app.bin.sig");
    let statement: Value =
        serde_json::from_slice(&BASE64_STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap()).unwrap();
    let run = |content: &Value, flags: &str| {
        scratch.write("d/a.intoto.jsonl", content.to_string()).artifact(&format!("d/app.bin {flags}"))
    };
    let mut unsigned = envelope.clone();
    unsigned["signatures"] = json!([]);
    for content in [&statement, &unsigned] {
        run(content, "--trust keys/dsse.pub").codes(UNTRUSTED).says("nobody has signed");
        run(content, "--allow-unsigned").codes(&[]);
    }
    let mut both = statement.clone();
    let sha512 = <sha2::Sha512 as sha2::Digest>::digest(scratch.bytes("d/app.bin"));
    both["subject"][0]["digest"]["sha512"] = base16ct::lower::encode_string(&sha512).into();
    run(&both, "--allow-unsigned").codes(&[]);
    run(&envelope, "--trust keys/rsa.pub").codes(&["signature-invalid"]);
    let (mut disagreeing, mut weak, mut other_json) = (statement.clone(), statement.clone(), statement);
    disagreeing["subject"][0]["digest"]["sha512"] = "0".repeat(128).into();
    weak["subject"][0]["digest"] = json!({"md5": crate::downloads::md5(&scratch.bytes("d/app.bin"))});
    other_json["_type"] = "https://example.org".into();
    for content in [disagreeing, weak, other_json] {
        run(&content, "--allow-unsigned").codes(&["artifact-not-covered"]);
    }
    scratch.write("d/a.intoto.jsonl", envelope.to_string()).cp("d/app.bin", "d/renamed");
    scratch.artifact("d/renamed --trust keys/dsse.pub").codes(&[]).warns(&["artifact-name-differs"]);
}

#[test]
fn only_github_holds_a_bundles_commit_against_the_certificate() {
    let scratch = made();
    scratch.cp("keyless/payload-other-commit.json", "things/bundle/evidence-bundle.sig");
    scratch.verify(&format!("things/bundle {BUILD_FLAGS}")).codes(UNTRUSTED).says("the manifest's");
    let identity =
        format!("--certificate-identity {RELEASE} --certificate-oidc-issuer {ISSUER} --trusted-root keyless/root.json");
    scratch.verify(&format!("things/bundle {identity}")).codes(&[]).says("under --trusted-root");
}

const BUILDER: &str = "trusted-root = 'keyless/root.json'\n[[trust]]\nkey = 'key-1.pub'\n[[trust]]\nrole = 'build'\ngithub = 'example/harbor'\n";

#[test]
fn the_builders_provenance_must_cover_each_subject_or_else_one_entry() {
    const UNVERIFIED: &[&str] = &["attestation-unverified"];
    let scratch = made();
    scratch.write("p.toml", BUILDER).write("d/other", "other");
    let with = |attestation: &str, flags: &str| {
        scratch.cp(attestation, "d/attestation.json").draft("d", "1.0.0", "").exits(0);
        scratch.sign("d", 1).verify(&format!("d --policy p.toml {flags}"))
    };
    for flags in ["", "--subject d/app.bin"] {
        let run = with("keyless/build.json", flags).codes(&[]).says("the provenance of");
        assert!(!run.out.contains("own signatures"));
        for wrong in [
            "keyless/sbom.json",
            "keyless/called.json",
            "keyless/other-commit.json",
            "signatures/dsse/app.bin.sig",
            "d/other",
        ] {
            with(wrong, flags).codes(UNVERIFIED);
        }
    }
    with("keyless/build.json", "--subject d/app.bin --subject d/other").codes(UNVERIFIED).says("`d/other`");
    scratch.verify("d --trust key-1.pub").codes(&[]).says("the attestations' own signatures");
    scratch.remove("d/app.bin");
    with("keyless/build.json", "").codes(UNVERIFIED);
    with("keyless/build.json", "--subject things/app.bin").codes(&[]);
    scratch.write("p.toml", BUILDER.to_owned() + &crate::waivers::waiver("attestation-unverified", None));
    with("keyless/sbom.json", "").codes(UNVERIFIED);
}

#[test]
fn the_two_roles_never_stand_in_for_each_other() {
    let scratch = made();
    scratch.write("p.toml", BUILDER.replace("key-1.pub", "keys/dsse.pub"));
    scratch.cp("signatures/keyless/payload.sig", "things/bundle/evidence-bundle.sig");
    scratch.verify("things/bundle --policy p.toml").codes(&["attestation-unverified", "signature-untrusted-key"]);

    let run = |flags: &str| scratch.artifact(&format!("d/app.bin --policy p.toml {flags}"));
    let (release, build) = ("--signature signatures/dsse/app.bin.sig", "--signature keyless/build.json");
    run(release).codes(&["attestation-unverified"]).says("does not have the role `build`");
    run(build).codes(UNTRUSTED).says("signs only provenance");
    run(&format!("{release} {build}")).codes(&[]).says("the provenance, signed by");
    run(&format!("{release} {build} --threshold 2")).exits(1).says("signature-threshold-not-met");
}

#[test]
fn the_files_of_a_policy_must_agree_on_the_trusted_root() {
    let scratch = made();
    scratch.write("p.toml", "trusted-root = 'keyless/root.json'\n[[trust]]\ngithub = 'example/harbor'");
    let beside = |root: &str| {
        scratch.write("q.toml", format!("trusted-root = 'keyless/{root}.json'"));
        scratch.artifact("d/app.bin --signature keyless/build.json --policy p.toml --policy q.toml")
    };
    beside("root").codes(&[]);
    beside("root-with-log").exits(2).says("another `trusted-root`");
}

#[test]
fn the_report_names_a_given_root_only_if_a_certificate_rests_on_it() {
    const ROOT: &str = "under the trusted root that was given";
    let scratch = made();
    check(&scratch, "build", "--github example/harbor").codes(&[]).says(ROOT);
    scratch
        .signed_with("ssh", "sig")
        .artifact(&format!("d/app.bin --trust keys/ssh.pub {BUILD_FLAGS}"))
        .codes(&[])
        .lacks(ROOT);
}
