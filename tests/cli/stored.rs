//! Bundles of version 1.3.0 under today's readers. Their replay hashes here are those that release 0.1.0 gave.

use serde_json::json;

use crate::reports::*;
use crate::support::*;
use crate::waivers::waiver;

type Codes<'a> = &'a [&'a str];

const GATE: &str = "[tests]\nmax-flaky = 9\n";

/// A signed 1.3.0 bundle in `folder`, with a passing test report and one more entry, `e`.
fn stored(scratch: &Scratch, folder: &str, (kind, status, content): (&str, &str, &str)) {
    let manifest = format!("{folder}/{MANIFEST}");
    scratch
        .write(&format!("{folder}/e"), "plain")
        .write(&format!("{folder}/junit.xml"), junit("a"))
        .draft(folder, "1.0.0", "")
        .exits(0);
    let entry =
        json!({"id": "e", "kind": kind, "path": "e", "sha256": sha256(content.as_bytes()), "expectedStatus": status});
    scratch
        .write(&format!("{folder}/e"), content)
        .set(&manifest, "/bundleVersion", "1.3.0")
        .set(&manifest, "/entries/0", entry)
        .sign(folder, 1);
}

#[test]
fn the_content_decides_and_the_replay_hash_stays() {
    let todo = r#"<testsuites><testcase name="a"/><testcase name="b"><skipped type="todo"/><failure/></testcase></testsuites>"#;
    let aborted = r#"<testsuite><testcase name="a"/><testcase time="0.0"/></testsuite>"#;
    let only_a_root = r#"{"bomFormat": "CycloneDX", "metadata": {"component": {"name": "app"}}}"#;
    let about_nothing = json!({"_type": "https://in-toto.io/Statement/v1", "subject": [{"digest": {"sha256": sha256(b"")}}], "predicateType": "p"});
    let about_another = about_nothing.to_string().replace("[{", r#"[{"name": "junit.xml", "#);
    let worse: Codes = &["entry-not-passing", "status-mismatch"];
    // The entry; then its errors, and those that are left once it is accepted.
    let table: [(_, Codes, Codes); 12] = [
        (("sarif", "pass", &*sarif(&["R 6.9 a 1"])), &[], &[]),
        (("sarif", "pass", &sarif(&["R 9.8 a 1"])), worse, &[]),
        (("junit", "fail", todo), &[], &[]),
        (("junit", "pass", aborted), worse, &[]),
        (("sbom", "blocked", only_a_root), &[], &[]),
        (("attestation", "pass", &about_nothing.to_string()), &[], &[]),
        (("file", "pass", "1..1\nok 1\n"), &[], &[]),
        (("file", "pass", "1..1\nnot ok 1\n"), worse, &[]),
        (("file", "pass", "1..2\nok 1\n"), worse, &[]),
        (("file", "pass", "1..0\n"), &["status-mismatch"], &[]),
        (("file", "pass", "SF:a\nDA:1,1\n"), &["entry-content-invalid"], &["entry-content-invalid"]),
        (("file", "pass", &about_another), &["attestation-subject-mismatch"], &["attestation-subject-mismatch"]),
    ];
    let mut hashes = String::new();
    for (entry, errors, when_accepted) in table {
        let scratch = Scratch::new();
        stored(&scratch, "b", entry);
        let hash = scratch.verify("b --trust key-1.pub").codes(errors).json()["replay"]["reportHash"].clone();
        scratch.write("p.toml", GATE).verify("b --policy p.toml").codes(errors);
        scratch.check("b", "").codes(errors);
        assert_eq!(scratch.verify("b --accept e").codes(when_accepted).json()["replay"]["reportHash"], hash);
        scratch
            .write("p.toml", waiver("entry-not-passing", Some("e")))
            .verify("b --policy p.toml")
            .codes(when_accepted);
        hashes += &format!("{hash}\n");
    }
    insta::assert_snapshot!("hashes", hashes);
}

#[test]
fn a_broken_report_that_is_listed_as_a_file_can_be_waived_and_accepted() {
    let scratch = Scratch::new();
    stored(&scratch, "b", ("file", "pass", "<testng-results><suite name='s'><</testng-results>"));
    scratch.verify("b --trust key-1.pub").codes(&["entry-content-invalid"]);
    scratch.write("p.toml", waiver("entry-content-invalid", Some("e")));
    scratch.verify("b --trust key-1.pub --strict --policy p.toml --accept e").codes(&[]);
}

#[test]
fn a_file_that_is_too_large_to_read_as_a_report_can_be_waived_and_accepted() {
    let scratch = Scratch::new();
    stored(&scratch, "b", ("file", "pass", &format!("<testsuite>{}", "<a>".repeat(200))));
    scratch.write("p.toml", waiver("entry-content-invalid", Some("e")));
    for format in ["json", "markdown"] {
        scratch.run(&format!("evidence verify b --policy p.toml --format {format}")).exits(1);
        scratch.run(&format!("evidence verify b --policy p.toml --format {format} --accept e")).exits(0);
    }
}

#[test]
fn an_attestation_that_is_listed_as_a_file_is_compared_by_its_own_algorithm() {
    use sha2::Digest;
    for (content, codes) in [(junit("a"), &[][..]), (junit("b"), &["attestation-subject-mismatch"])] {
        let subject = json!({"name": "junit.xml", "digest": {"sha512": base16ct::lower::encode_string(&sha2::Sha512::digest(content))}});
        let statement = json!({"_type": "https://in-toto.io/Statement/v1", "subject": [subject], "predicateType": "p"});
        let scratch = Scratch::new();
        stored(&scratch, "b", ("file", "pass", &statement.to_string()));
        scratch.verify("b").codes(codes);
    }
}

#[test]
fn a_gate_sees_the_reports_that_a_stored_bundle_lists_as_files() {
    let scratch = Scratch::new();
    stored(&scratch, "b", ("file", "pass", &lcov(&[("a", "10")])));
    scratch.write("p.toml", "[coverage]\nmin-lines = 51").verify("b --policy p.toml").codes(&["policy-coverage"]);
    scratch.write("p.toml", "[require]\nkinds = ['coverage']").verify("b --policy p.toml").codes(&[]);
}

#[test]
fn the_next_release_may_give_a_file_its_kind_and_a_scan_its_severity() {
    for entry in [("file", "pass", lcov(&[("a", "10")])), ("sarif", "pass", sarif(&["R 9.8 a 1"]))] {
        let scratch = Scratch::new();
        stored(&scratch, "old", (entry.0, entry.1, &entry.2));
        scratch.write("new/e", entry.2).write("new/junit.xml", junit("a"));
        scratch.draft("new", "1.1.0", "--baseline old --accept e").exits(0).lacks("regression;");
        scratch.sign("new", 1).verify("new --baseline old --accept e --strict --trust key-1.pub").codes(&[]);
        scratch.run("evidence diff old new").exits(0).says("no regression");
    }
}

#[test]
fn an_old_or_synthetic_bundle_gets_no_milder_judge() {
    let scratch = Scratch::new();
    scratch.write("b/junit.xml", junit("a!")).draft("b", "1.0.0", "--fixture --accept junit-xml").exits(0);
    scratch.verify("b").codes(&["entry-not-passing"]);
    scratch.check("b", "").codes(&["entry-not-passing"]);
}
