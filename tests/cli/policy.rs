//! The policy file.

use crate::support::*;

fn under(scratch: &Scratch, policy: &str, arguments: &str) -> Run {
    scratch.write("conf/policy.toml", policy).verify(&format!("dist --policy conf/policy.toml {arguments}"))
}

fn waiver(code: &str, entry: &str) -> String {
    format!("[[waiver]]\ncode = '{code}'\nentry = '{entry}'\nreason = 'Known.'\nexpires = 2026-12-01\n")
}

#[test]
fn requirements() {
    let scratch = Scratch::new();
    scratch
        .write("dist/w.sarif", r#"{"version":"2.1.0","runs":[{"tool":{"driver":{}},"results":[{}]}]}"#)
        .release("dist", "1.0.0", "");
    let met = "[require]\nsignature = true\nentries = ['junit-xml']\nkinds = ['sbom']\nmin-status = 'warn'\nmax-age = '30d'\nretention-days = 365\n[[trust]]\nkey = '../key-1.pub'\n";
    under(&scratch, met, "--now 2026-12-31").codes(&[]);
    under(&scratch, &format!("\u{feff}{}", met.replace('\n', "\r\n")), "").codes(&[]);
    under(&scratch, met, "--allow-unsigned").exits(2);
    under(&scratch, met, "--now 2026-12-31T00:00:01Z").codes(&["policy-too-old"]);
    under(&scratch, met, "--now 2026-11-30T23:55:00Z").codes(&[]);
    under(&scratch, met, "--now 2026-11-30T23:54:59Z").codes(&["policy-too-old"]);
    for (old, new, code) in [
        ("[[trust]]\nkey", "#", "policy-signature-required"),
        ("junit-xml", "fuzz", "policy-entry-missing"),
        ("sbom", "attestation", "policy-kind-missing"),
        ("warn", "pass", "policy-status-too-low"),
        ("365", "366", "policy-retention-too-short"),
    ] {
        under(&scratch, &met.replace(old, new), "").codes(&[code]);
    }
    scratch
        .shell("EVIDENCE_POLICY=conf/policy.toml verify-evidence-bundle dist")
        .exits(1)
        .says("policy-retention-too-short");
    let trusting = |terms: &str, now: &str| under(&scratch, &format!("[[trust]]\nkey = '../key-1.pub'\n{terms}"), now);
    trusting("identity = 'release-key'\nnot-after = 2026-12-01", "--now 2026-12-01T23:00:00Z").codes(&[]);
    trusting("not-after = 2026-11-30", "").codes(&["signature-key-expired"]);
    trusting("identity = 'nightly'", "").codes(&["signature-untrusted-key"]);
}

#[test]
fn a_status_of_the_whole_target_counts_too() {
    let scratch = crate::orcy::task();
    let at_least = |status: &str| {
        scratch.write("p.toml", format!("require.min-status = '{status}'")).verify("task.json --policy p.toml")
    };
    at_least("warn").codes(&[]);
    at_least("pass").codes(&[]);
    scratch.write("task.json", crate::orcy::export(&[], &[]));
    at_least("warn").codes(&["policy-status-too-low"]);
}

#[test]
fn waivers_stay_visible_and_expire() {
    let scratch = Scratch::new();
    let policy = waiver("secret-like-content", "leak-txt");
    scratch.write("conf/policy.toml", &policy).write("dist/leak.txt", token()).release(
        "dist",
        "1.0.0",
        "--policy conf/policy.toml",
    );
    let waived =
        under(&scratch, &policy, "--trust key-1.pub --strict").codes(&[]).warns(&["secret-like-content"]).json();
    assert_eq!(waived["waivers"][0]["status"], "applied");
    assert_eq!(waived["replay"], scratch.verify("dist").codes(&["secret-like-content"]).json()["replay"]);
    scratch.run(&format!("archive-report dist --policy conf/policy.toml --now {NOW} --json")).exits(0).says("Known.");
    under(&scratch, &policy, "--trust key-1.pub --now 2026-12-01T23:59:59Z").codes(&[]);
    let expired = under(&scratch, &policy, "--trust key-1.pub --now 2026-12-02").codes(&["secret-like-content"]);
    assert_eq!(expired.warns(&["waiver-expired"]).json()["findings"][1]["entry"], "leak-txt");
    under(&scratch, &waiver("secret-like-content", "other"), "--trust key-1.pub")
        .codes(&["secret-like-content"])
        .warns(&["waiver-unused"]);
    for code in [
        "hash-mismatch",
        "size-mismatch",
        "entry-path-traversal",
        "entry-symlink-escape",
        "entry-missing",
        "signature-invalid",
        "bundle-schema-invalid",
    ] {
        under(&scratch, &waiver(code, "x"), "").exits(2).says("policy.toml:2:").says("cannot be waived");
    }
}

#[test]
fn own_kinds_come_from_the_policy() {
    let scratch = Scratch::new();
    scratch.write("s.json", r#"{"required":["lines"],"properties":{"lines":{"minimum":80}}}"#);
    scratch.write("p.toml", "[[kind]]\nname = 'x-coverage'\nschema = 's.json'\nstatus = '/result'\n");
    let with =
        |content: &str, arguments| scratch.verify_files(&[("x-coverage", "c.json", content.as_bytes())], arguments);
    with(r#"{"lines":90,"result":"PASS"}"#, "--policy p.toml").codes(&[]);
    with(r#"{"lines":90,"result":"pass"}"#, "").codes(&["unsupported-entry-kind"]);
    with(r#"{"lines":70,"result":"pass"}"#, "--policy p.toml").codes(&["schema"]);
    with(r#"{"lines":90,"result":"fail"}"#, "--policy p.toml").codes(&["entry-not-passing", "status-mismatch"]);
    with(r#"{"lines":90,"result":"fail"}"#, "--policy p.toml --accept e0").codes(&["status-mismatch"]);
    with(r#"{"lines":90}"#, "--policy p.toml").codes(&["entry-content-invalid"]);
    scratch
        .write("s.json", r#"{"$ref":"https://example.org/s.json"}"#)
        .verify("b --policy p.toml")
        .exits(2)
        .says("p.toml:3:");
}

#[test]
fn an_unusable_policy_names_every_line() {
    let scratch = Scratch::new();
    let policy = "[require]\nmin_status = 'pass'\nmax-age = '30'\nsignature = 'yes'\n\n[[trust]]\nkey = 'absent.pub'\n\n[[waiver]]\ncode = 'nothing'\nexpires = '1/2/27'\n";
    insta::assert_snapshot!(under(&scratch, policy, "").exits(2).err);
    assert!(
        !under(&scratch, &format!("\n{} = = 1", token()), "")
            .exits(2)
            .says("policy.toml:2: not TOML")
            .err
            .contains("Zq7X")
    );
    scratch.verify("dist --policy absent.toml").exits(2);
}
