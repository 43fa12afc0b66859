//! Draft, sign, verify; baselines and diffs.

use serde_json::{Value, json};

use crate::support::*;

const DRAFTED: &str = "dist/evidence-bundle.json";

fn released() -> Scratch {
    let scratch = Scratch::new();
    scratch.release("dist", "1.4.0", "");
    scratch
}

fn ids(manifest: &Value) -> Vec<&str> {
    manifest["entries"].as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap()).collect()
}

#[test]
fn a_drafted_and_signed_release_verifies() {
    let scratch = released();
    let report = scratch.verify("dist --trust key-1.pub --subject dist/harbor-1.4.0.tar.gz --strict").codes(&[]).json();
    let id = &report["inputs"]["keyIds"][0];
    assert_eq!(
        report["signatureCheck"],
        json!({"status": "verified", "keyId": id, "signers": [{"scheme": "ssh", "id": id}]})
    );
    insta::assert_snapshot!("manifest", scratch.read(DRAFTED));
    insta::assert_snapshot!(
        "summary",
        scratch.run(&format!("archive-report dist --trust key-1.pub --now {NOW}")).exits(0).out
    );
}

#[test]
fn each_tampering_has_its_own_code() {
    let check = |tamper: &dyn Fn(&Scratch) -> &Scratch, arguments: &str, codes: &[&str]| {
        tamper(&released()).verify(&format!("dist --trust key-1.pub {arguments}")).codes(codes);
    };
    check(&|dist| dist.write("dist/logs/build.log", "BUILT\n"), "", &["hash-mismatch"]);
    check(&|dist| dist.write("dist/logs/build.log", "built twice\n"), "", &["hash-mismatch", "size-mismatch"]);
    check(&|dist| dist.write("dist/logs/.hidden", ""), "", &["unlisted-file"]);
    check(&|dist| dist.set(DRAFTED, "/recommendedNextAction", "Ship it."), "", &["signature-invalid"]);
    check(&|dist| dist.sign("dist", 2), "", &["signature-untrusted-key"]);
    check(&|dist| dist, "--expect-commit 1234567", &["source-commit-mismatch"]);
    check(&|dist| dist.write("other", "x"), "--subject other", &["subject-not-covered"]);
    check(&|dist| dist, "--subject absent", &["subject-not-covered"]);
    check(
        &|dist| dist.remove("dist/evidence-bundle.sig"),
        "",
        &["provenance-detached-signature-missing", "signature-required"],
    );
    check(&|dist| dist.write("dist/evidence-bundle.report.json", "{}"), "--strict", &["stored-report-unverified"]);
    check(&|dist| dist.write(DRAFTED, dist.json(DRAFTED).to_string()), "", &[]);
}

#[test]
fn an_unsigned_draft_is_told_how_to_sign() {
    let scratch = released();
    let signed = scratch.verify("dist").codes(&[]).warns(&["signature-not-checked"]).json();
    scratch.write("dist/evidence-bundle.sig", "").verify("dist --allow-unsigned").codes(&["signature-invalid"]);
    scratch.remove("dist/evidence-bundle.sig").run("verify-evidence-bundle dist").exits(1).says("| ssh-keygen -Y sign");
    assert_eq!(scratch.verify("dist --allow-unsigned").codes(&[]).json()["replay"], signed["replay"]);
    scratch.verify("dist --allow-unsigned --trust key-1.pub").exits(2);
    assert!(
        !scratch
            .set(DRAFTED, "/provenance/signature/signaturePath", "$(id).sig")
            .verify("dist")
            .out
            .contains("> $(id)")
    );
}

#[test]
fn only_the_caller_accepts_a_failure() {
    let scratch = Scratch::new();
    scratch
        .tool_output("pytest-fail.xml", "dist/junit.xml")
        .draft("dist", "1.0.0", "")
        .exits(1)
        .says("entry-not-passing");
    scratch.draft("dist", "1.0.0", "--entry tests:file=junit.xml").exits(1).says("entry-not-passing");
    scratch.draft("dist", "1.0.0", "--entry tests=dist/junit.xml --accept tests").exits(0);
    let rejected = scratch.verify("dist --allow-unsigned").codes(&["entry-not-passing"]).json();
    assert_eq!(scratch.verify("dist --allow-unsigned --accept tests").codes(&[]).json()["replay"], rejected["replay"]);
}

#[test]
fn draft_prints_nothing_for_a_folder_that_cannot_be_listed() {
    for (make, code) in [
        ("ln -s junit.xml dist/link", "entry-symlink-escape"),
        ("mkfifo dist/pipe", "entry-not-file"),
        ("touch dist/logs/.env.production", "entry-secret-path"),
        (&format!("echo {} > dist/leak.txt", token()), "secret-like-content"),
        (&format!("touch dist/{}", token()), "secret-like-content"),
        ("echo '<testsuites><testsuite>' > dist/junit.xml", "entry-content-invalid"),
        ("echo '{\"bomFormat\":' > dist/sbom.json", "entry-content-invalid"),
        ("(echo npm; cat dist/junit.xml dist/junit.xml) > x; mv x dist/junit.xml", "entry-content-invalid"),
        (": > dist/lint.sarif", "entry-content-invalid"),
        ("rm -r dist/*", "entry-missing"),
        ("rm -r dist", "bundle-not-found"),
    ] {
        let scratch = Scratch::new();
        scratch.dist("dist", "1.0.0").shell(make).exits(0);
        assert!(!scratch.draft("dist", "1.0.0", "").exits(1).says(code).err.contains("Zq7X"));
    }
    for wrong in [
        "--retain 10d",
        "--retain 6m",
        "--previous 1.4.0",
        "--tag v11.4.0",
        "--entry A=b",
        "--entry a:pdf=b",
        "--identity A",
    ] {
        released().draft("dist", "1.4.0", wrong).exits(2);
    }
}

#[test]
fn draft_takes_the_commit_from_the_repository_and_skips_its_own_output() {
    let scratch = Scratch::new();
    let draft = "evidence draft dist --project Harbor_Tools --version v2.0.0-rc.1+7 --tag cli-v2.0.0-rc.1+7 > dist/release.json";
    scratch.dist("dist", "2.0.0").shell(draft).exits(2).says("--commit");
    scratch.git("init -q");
    scratch.git("commit -q --allow-empty -m start");
    scratch.shell(draft).exits(0);
    scratch.verify(&format!("dist --allow-unsigned --expect-commit {}", scratch.git("rev-parse HEAD"))).codes(&[]);
}

#[test]
fn ids_stay_the_same_from_release_to_release() {
    let drafted = |version: &str, wheel: &str| {
        let scratch = Scratch::new();
        for name in [
            &format!("app-v{version}.zip"),
            &format!("app-{wheel}-py3.whl"),
            &format!("{version}/n.md"),
            "lib-11.4.0.so",
            "a_b",
            "a-b",
            "日本",
            "app-4be1d07.map",
        ] {
            scratch.write(&format!("d/{name}"), "x");
        }
        scratch.draft("d", version, "--fixture").exits(0);
        scratch.verify("d").codes(&[]);
        let mut ids: Vec<_> = ids(&scratch.json("d/evidence-bundle.json")).into_iter().map(str::to_owned).collect();
        ids.sort();
        ids
    };
    let first = drafted("1.4.0", "1.4.0");
    assert_eq!(first, drafted("2.0.0-rc.1", "2.0.0rc1"));
    assert!(
        ["app-zip", "app-py3-whl", "n-md", "lib-11-4-0-so", "app-map"].iter().all(|id| first.contains(&id.to_string())),
        "{first:?}"
    );
}

#[test]
fn a_baseline_keeps_entries_from_vanishing() {
    let scratch = Scratch::new();
    scratch.release("old", "1.3.0", "--entry unit-tests=junit.xml").release("dist", "1.4.0", "--baseline old");
    assert_eq!(ids(&scratch.json(DRAFTED)), ids(&scratch.json("old/evidence-bundle.json")));
    let check = "dist --trust key-1.pub --baseline old";
    scratch.verify(check).codes(&[]);

    scratch.remove("dist/junit.xml").draft("dist", "1.4.0", "--baseline old").exits(0).says("missing-baseline-entry");
    scratch.sign("dist", 1).verify("dist").codes(&["missing-baseline-entry"]);
    scratch.draft("dist", "1.4.0", "--previous 1.3.0 --entry sbom-json:file=sbom.json").exits(0);
    scratch.sign("dist", 1).verify(check).codes(&["missing-baseline-entry"]);
    scratch.write("dist/sbom.json", "{}").draft("dist", "1.4.0", "--previous 1.3.0").exits(0);
    scratch.sign("dist", 1).verify("dist").codes(&[]);
    scratch.verify(check).codes(&["baseline-kind-changed", "missing-baseline-entry"]);

    scratch
        .release("dist", "1.4.0", "--previous 1.2.0 --entry unit-tests=junit.xml")
        .verify(check)
        .codes(&["baseline-version-mismatch"]);
    scratch.release("dist", "1.4.0", "--baseline old").sign("old", 2).verify(check).codes(&["baseline-invalid"]);
    scratch.verify("dist --baseline nowhere").codes(&["baseline-invalid"]);
}

#[test]
fn diff_lists_changes_and_fails_on_a_regression() {
    let scratch = Scratch::new();
    scratch.release("old", "1.3.0", "").write("new/notes.md", "x").release("new", "1.4.0", "");
    let report = scratch.run("evidence diff old new --json").codes(&[]).json();
    assert_eq!((&report["added"], &report["changed"]), (&json!(["notes-md"]), &json!(["harbor-tar-gz"])));
    scratch
        .tool_output("ruff-fail.sarif", "new/lint.sarif")
        .remove("new/sbom.json")
        .draft("new", "1.4.0", "--accept lint-sarif")
        .exits(0);
    insta::assert_snapshot!(scratch.run("evidence diff old new").exits(1).err);
    assert_eq!(scratch.run("evidence diff new old --json").json()["better"], json!(["lint-sarif"]));
    scratch
        .write("old/logs/build.log", "BUILT\n")
        .run("evidence diff old old --json")
        .codes(&["baseline-invalid", "hash-mismatch"]);
}

#[test]
fn the_index_fits_and_the_payload_leaves_out_the_signatures_digest() {
    let bundle = Scratch::of("valid-1.2.0");
    bundle.write(INDEX, bundle.run("evidence index .").exits(0).out).verify(".").codes(&[]);
    let payload = bundle.run("evidence payload .").exits(0).bytes;
    assert_eq!(payload, serde_json_canonicalizer::to_vec(&bundle.json(MANIFEST)).unwrap());
    assert_eq!(
        bundle.set(MANIFEST, "/provenance/signature/signatureSha256", sha256(b"")).run("evidence payload .").bytes,
        payload
    );
    assert_eq!(bundle.set(MANIFEST, "/retention/minimumDays", 1u64 << 53).run("evidence payload .").exits(1).out, "");
    bundle.set(MANIFEST, "/retention/minimumDays", 90).set(MANIFEST, "/recommendedNextAction", token());
    assert!(
        ["payload", "index"].iter().all(|command| bundle.run(&format!("evidence {command} .")).exits(1).out.is_empty())
    );
}

#[test]
fn the_archive_report_cuts_its_lists_to_fit() {
    let scratch = Scratch::new();
    (0..200).for_each(|number| _ = scratch.write(&format!("d/{number}.txt"), ""));
    scratch.tool_output("pytest-fail.xml", "d/z.xml").draft("d", "1.0.0", "--fixture --accept z-xml").exits(0);
    let run = scratch
        .set("d/evidence-bundle.json", "/archive/maxReportBytes", 6000)
        .run("archive-report d --json --accept z-xml")
        .exits(0);
    let (report, shown) = (run.json(), run.json()["entries"].as_array().unwrap().len());
    assert!((5700..=6000).contains(&run.out.len()));
    assert_eq!(
        (&report["truncated"]["entries"], &report["entries"][0]["counts"]["failures"]),
        (&json!(201 - shown), &json!(1))
    );
}

#[test]
fn a_name_in_another_normal_form_is_matched_but_never_merged() {
    let scratch = Scratch::new();
    let (composed, decomposed) = ("d/caf\u{e9}/\u{e9}", "d/cafe\u{301}/e\u{301}");
    scratch.write(composed, "x").draft("d", "1.0.0", "--fixture").exits(0);
    scratch.remove(composed).write(decomposed, "x").shell("rmdir d/caf\u{e9} || true");
    scratch.verify("d").codes(&[]).warns(&["name-normalization"]);
    if cfg!(target_os = "linux") {
        scratch.write(composed, "x").verify("d").codes(&["unlisted-file"]);
        scratch.draft("d", "1.0.0", "--fixture").exits(0);
        scratch.remove(composed).shell("rmdir d/caf\u{e9}").exits(0);
        scratch.verify("d").codes(&["entry-missing"]);
    }
}
