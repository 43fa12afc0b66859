//! elizaOS bundles and their certifications.

use base64::Engine;
use ed25519_dalek::pkcs8::EncodePublicKey;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use crate::support::*;

const CERTIFICATION: &str = "b/certification.json";
const TIME: &str = "2026-11-30T00:00:00.000Z";

fn canonical(value: &Value) -> String {
    serde_json_canonicalizer::to_string(value).unwrap() + "\n"
}

const LANE: &str = "lanes/e2e/result.json";
const PASSED: &str = r#"{"passed":3,"failed":0,"skipped":0}"#;

pub fn bundle() -> Scratch {
    bundle_of([(LANE, "report", PASSED), ("misc/ui/a.json", "analysis", r#"{"checks":[{"ok":false}]}"#)])
}

/// Each file is a path, a kind and its content.
fn bundle_of<const N: usize>(files: [(&str, &str, &str); N]) -> Scratch {
    let scratch = Scratch::new();
    let artifacts = files.map(|(path, kind, text)| {
        scratch.write(&format!("b/{path}"), text);
        json!({"path": path, "sha256": sha256(text.as_bytes()), "bytes": text.len(), "kind": kind, "source": "ui", "producedBy": "test", "createdAt": TIME})
    });
    let meta = json!({"schema": 1, "runId": "r1", "commit": COMMIT, "branch": "main", "runner": "ci", "tier": "cpu", "startedAt": TIME, "envFingerprint": {}});
    scratch.write(
        "b/manifest.json",
        json!({"schema": 1, "runId": "r1", "createdAt": TIME, "artifacts": artifacts[..]}).to_string(),
    );
    with_meta(&scratch, &canonical(&meta));
    scratch
}

fn with_meta<'a>(scratch: &'a Scratch, meta: &str) -> &'a Scratch {
    scratch.write("b/meta.json", meta).set("b/manifest.json", "/metaSha256", sha256(meta.as_bytes()));
    scratch.write("b/manifest.json", canonical(&scratch.json("b/manifest.json")))
}

/// Certifies the bundle with one value changed, and signs what `evidence payload` prints.
pub fn certified(pointer: &str, value: Value) -> Scratch {
    certify(bundle(), pointer, value)
}

fn certify(scratch: Scratch, pointer: &str, value: Value) -> Scratch {
    let verdicts = json!([
        {"subject": "lane:e2e", "verdict": "pass", "evidence": ["lanes/e2e/result.json"]},
        {"subject": "analysis:misc/ui/a.json", "verdict": "waived", "evidence": [], "notes": "Known."},
    ]);
    let sha = sha256(scratch.read("b/manifest.json").as_bytes());
    let body = json!({"schema": 1, "bundleSha": sha, "commit": COMMIT, "branch": "main", "baseRef": "main", "tier": "cpu", "verdicts": verdicts, "reviewer": {"kind": "agent", "id": "r"}, "createdAt": TIME});
    scratch.write(CERTIFICATION, body.to_string()).set(CERTIFICATION, pointer, value);
    let payload = scratch.run("evidence payload b").exits(0).out;
    assert_eq!(payload, canonical(&scratch.json(CERTIFICATION)));
    let key = SigningKey::from_bytes(&[7; 32]);
    let (der, base64) = (key.verifying_key().to_public_key_der().unwrap(), base64::prelude::BASE64_STANDARD);
    scratch.write(
        "key.pem",
        format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n", base64.encode(der.as_bytes())),
    );
    let signature = json!({"alg": "ed25519", "publicKeyFingerprint": sha256(der.as_bytes())[..16], "value": base64.encode(key.sign(payload.as_bytes()).to_bytes())});
    scratch.set(CERTIFICATION, "/signature", signature);
    scratch
}

#[test]
fn the_holes_of_its_own_verifier_are_closed() {
    assert_eq!(bundle().verify("b").codes(&[]).warns(&[]).json()["format"], "elizaos");
    bundle().set("b/manifest.json", "/schema", 1).verify("b").codes(&[]).warns(&["manifest-not-canonical"]);
    bundle().replace("b/manifest.json", "{", "{\"runId\":\"x\",").verify("b").codes(&["bundle-json-invalid"]);
    bundle().replace("b/meta.json", "cpu", "gpu").verify("b").codes(&["meta-mismatch"]);
    with_meta(&bundle(), "words").verify("b").codes(&["meta-invalid"]);
    with_meta(&bundle(), &bundle().read("b/meta.json").replace("r1", "r2")).verify("b").codes(&["meta-mismatch"]);
    bundle().write(CERTIFICATION, "words").verify("b").codes(&["certification-schema-invalid"]);
    bundle().verify("b --certification absent").codes(&["certification-schema-invalid"]);
    for (change, codes) in [
        ("mkfifo b/pipe", &["unlisted-file"][..]),
        ("mkdir b/empty", &["unlisted-file"]),
        ("rm b/meta.json", &["meta-mismatch"]),
        ("chmod 0 b/meta.json", &["meta-mismatch"]),
        ("mkfifo b/certification.json", &["certification-schema-invalid"]),
        ("touch b/certification.json; chmod 0 b/certification.json", &["certification-schema-invalid"]),
        ("rm b/meta.json; mkfifo b/meta.json", &["meta-mismatch"]),
        ("mv b/misc outside; ln -s ../outside b/misc", &["entry-symlink-escape", "unlisted-file"]),
        (
            "echo >> b/misc/ui/a.json; rm b/lanes/e2e/*; touch b/.x",
            &["entry-missing", "hash-mismatch", "size-mismatch", "unlisted-file"],
        ),
    ] {
        let scratch = bundle();
        scratch.shell(change).exits(0);
        scratch.shell(&format!("{} evidence verify b --json", unprivileged())).codes(codes);
    }
    let scratch = bundle();
    scratch.shell("ln b/misc/ui/a.json twin").exits(0);
    scratch.verify("b").codes(&[]).warns(&["hardlink"]);
    scratch.shell("rm -r b/misc b/lanes").exits(0);
    scratch
        .set("b/manifest.json", "/artifacts", json!([]))
        .verify("b")
        .codes(&[])
        .warns(&["manifest-not-canonical", "nothing-listed"]);
}

#[test]
fn a_certification_is_checked_under_a_key() {
    let (trusted, good) = ("b --trust key.pem", || certified("/schema", json!(1)));
    good()
        .verify(&format!("{trusted} --required-tier cpu --max-age 72h --expect-commit {COMMIT}"))
        .codes(&[])
        .says("\"verified\"");
    good().verify("b").codes(&[]).warns(&["signature-not-checked"]).says("the certification's verdicts");
    good().verify(&format!("{trusted} --max-age 23h --required-tier gpu --expect-commit 1234567")).codes(&[
        "certification-stale",
        "certification-tier-insufficient",
        "source-commit-mismatch",
    ]);
    good().set(CERTIFICATION, "/baseRef", "other").verify(trusted).codes(&["signature-invalid"]);
    good()
        .set(CERTIFICATION, "/signature/publicKeyFingerprint", "0".repeat(16))
        .verify(trusted)
        .codes(&["signature-untrusted-key"]);
    good().edit(CERTIFICATION, "/signature", None).verify(trusted).codes(&["signature-required"]);
    good().write("b/stray", "").verify(trusted).codes(&["certification-bundle-tampered", "unlisted-file"]);
    for (pointer, value, code) in [
        ("/bundleSha", json!(sha256(b"")), "certification-bundle-tampered"),
        ("/branch", json!("other"), "certification-meta-mismatch"),
        ("/expiresAt", json!("2026-11-30T12:00:00Z"), "certification-stale"),
        ("/verdicts/1/verdict", json!("pass"), "certification-verdict-incomplete"),
        ("/verdicts/1/verdict", json!("fail"), "certification-verdict-failures"),
        ("/verdicts/1/notes", json!(" "), "certification-schema-invalid"),
        ("/verdicts/0/subject", json!("lane:other"), "certification-verdict-incomplete"),
        ("/verdicts/0/evidence", json!(["absent"]), "certification-verdict-incomplete"),
    ] {
        certified(pointer, value).verify(trusted).exits(1).says(&format!("\"{code}\""));
    }
    let abbreviated = bundle();
    with_meta(&abbreviated, &abbreviated.read("b/meta.json").replace(COMMIT, &COMMIT[..7]));
    certify(abbreviated, "/schema", json!(1)).verify(trusted).codes(&[]);
    certified("/commit", json!("a".repeat(40))).verify(trusted).codes(&["certification-meta-mismatch"]);
    certified("/expiresAt", json!("2026-12-01T00:00:00Z")).verify(trusted).codes(&[]);
    certified("/expiresAt", json!(TIME)).verify("b").codes(&["certification-schema-invalid"]);
    certified("/verdicts/1/subject", json!("lane:e2e")).verify("b").codes(&["certification-schema-invalid"]);
    certified("/tier", json!("full"))
        .verify(&format!("{trusted} --required-tier full"))
        .codes(&["certification-meta-mismatch", "certification-tier-insufficient"]);
    let scratch = good();
    scratch
        .write("c.json", scratch.read(CERTIFICATION))
        .remove(CERTIFICATION)
        .verify(trusted)
        .codes(&["signature-required"]);
    let outside = format!("{trusted} --certification c.json --requirements r.json");
    scratch.write("r.json", r#"{"schema":1,"lanes":[{"lane":"e2e"}]}"#).verify(&outside).codes(&[]);
    scratch
        .write("r.json", r#"{"schema":1,"artifacts":[{"subject":"lane:e2e","pathPrefix":"video/"}]}"#)
        .verify(&outside)
        .codes(&["certification-verdict-incomplete"]);
    for wanted in [r#""pathPrefix":"misc/""#, r#""path":"misc/ui/a.json""#] {
        scratch
            .write("r.json", format!(r#"{{"schema":1,"artifacts":[{{"subject":"lane:e2e",{wanted}}}]}}"#))
            .verify(&outside)
            .codes(&[]);
    }
    scratch.write("r.json", r#"{"schema":1,"lanes":[{"lane":"gpu","optional":true}]}"#).verify(&outside).exits(2);
}

#[test]
fn what_may_be_signed_as_passed() {
    let failing = r#"{"passed":3,"failed":0,"skipped":0,"verdict":"fail"}"#;
    for (file, fault) in [
        ((LANE, "report", PASSED), None),
        ((LANE, "report", r#"{"passed":3,"failed":0,"skipped":1}"#), Some("`lane:e2e` is signed as passed")),
        ((LANE, "report", "words"), Some("`lane:e2e` is signed as passed")),
        ((LANE, "analysis", failing), Some("no verdict on `analysis:lanes/e2e/result.json`")),
        ((LANE, "analysis", "[]"), Some("`lane:e2e` is signed as passed")),
        (("lanes/a/b/result.json", "report", "{}"), None),
        (("a.md", "analysis", "words"), None),
        (("a.json", "report", failing), None),
        (("a.json", "analysis", "{}"), None),
        (("a.json", "analysis", r#"{"verdict":"pass","checks":[{"ok":true,"name":"n"}]}"#), None),
        (("a.json", "analysis", failing), Some("no verdict on `analysis:a.json`")),
        (("a.json", "analysis", r#"{"checks":{}}"#), Some("no verdict")),
        (("a.json", "analysis", r#"{"checks":[{"ok":true,"name":1}]}"#), Some("no verdict")),
        (("a.json", "analysis", r#"{"checks":[{"ok":true,"detail":1}]}"#), Some("no verdict")),
    ] {
        let verdicts = json!([{"subject": "lane:e2e", "verdict": "pass", "evidence": []}]);
        let run = certify(bundle_of([file]), "/verdicts", verdicts).verify("b --trust key.pem");
        match fault {
            Some(words) => run.codes(&["certification-verdict-incomplete"]).says(words),
            None => run.codes(&[]),
        };
    }
}

#[test]
fn the_age_of_a_certified_bundle_is_that_of_its_certification() {
    certified("/createdAt", json!("2026-11-30T23:00:00.000Z")).verify("b --trust key.pem --max-age 2h").codes(&[]);
}
