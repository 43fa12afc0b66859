//! `evidence check` and `evidence facts`: what they take, and that they pass nothing over.

use serde_json::json;

use crate::reports::*;
use crate::sources::{files, zip};
use crate::support::*;

#[test]
fn it_takes_a_report_a_folder_an_archive_or_a_bundle() {
    let scratch = Scratch::new();
    for (tests, codes) in [("a", &[][..]), ("a b!", &["entry-not-passing"])] {
        scratch.write("r/deep/any-name", junit(tests)).write("r/notes.txt", "hello").write("b/junit.xml", junit(tests));
        scratch.write("r.zip", zip(&files(&scratch, "r", "r/"))).draft("b", "1.0.0", "--accept junit-xml").exits(0);
        for paths in
            ["r/deep/any-name", "r", "r.zip", "b", "b/evidence-bundle.json", "r b", "r/notes.txt r/deep/any-name"]
        {
            scratch.check(paths, "[tests]\nmin-run = 1").codes(codes).gate("tests.min-run", 1 + codes.len(), true);
        }
    }
    scratch.check("r --accept deep/any-name", "").codes(&[]);
    scratch.check("r b --accept r/deep/any-name --accept b/junit-xml", "").codes(&[]);
    scratch.write("b/junit.xml", junit("a b")).check("b", "").codes(&[
        "hash-mismatch",
        "size-mismatch",
        "status-mismatch",
    ]);
    scratch.run("evidence facts b").exits(1).says("hash-mismatch");
}

#[test]
fn no_report_is_a_failure() {
    let scratch = Scratch::new();
    scratch.write("good/junit.xml", junit("a")).write("crashed/notes.txt", "hello").write("empty", "");
    for paths in ["crashed", "crashed/notes.txt", "good crashed", "good empty"] {
        scratch.check(paths, "").codes(&["no-reports"]);
        scratch.run(&format!("evidence facts {paths}")).exits(1).says("no-reports");
    }
    scratch.check("good crashed/notes.txt", "").codes(&[]).warns(&["no-reports"]);
    scratch.check("good nowhere", "").codes(&["entry-missing"]);
    scratch.write("good/.keep", "").write("good/out.json", "").check("good", "").codes(&[]).warns(&["no-reports"]);
    for name in ["good/go-test.json", "good/sbom.json", "good/xunit.xml", "good/coverage.out"] {
        scratch.write(name, "").check("good", "").codes(&["no-reports"]).says("is empty");
        scratch.remove(name);
    }
    scratch.write("good/lint.sarif", "").check("good", "").codes(&["entry-content-invalid"]);
}

#[cfg(unix)]
#[test]
fn a_link_among_the_reports_is_not_passed_over() {
    let scratch = Scratch::new();
    scratch.write("r/a.xml", junit("a")).write("failed.xml", junit("b!")).shell("ln -s ../failed.xml r/b.xml").exits(0);
    scratch.check("r", "").codes(&["entry-symlink-escape"]);
}

#[test]
fn it_scans_every_file_for_secrets_and_shows_none() {
    let scratch = Scratch::new();
    scratch
        .write("r/a.xml", junit("a"))
        .write("r/log", token())
        .check("r", "")
        .codes(&["secret-like-content"])
        .lacks(&token());
    scratch.write("r/log", [b"\x7fELF\0", token().as_bytes()].concat());
    scratch.check("r", "").codes(&["secret-like-content"]);
    let escaped = token().replace('_', "\\u005f");
    scratch.write("r/log", format!("banner {escaped}\n{}", sarif(&[]))).check("r", "").codes(&["secret-like-content"]);
    scratch
        .write("r/log", format!("banner {}\n{}", token(), sarif(&[])))
        .check("r", "")
        .codes(&["secret-like-content"]);
    scratch.write("r/log", junit(&token())).run("evidence facts r").exits(0).says("[masked]").lacks(&token());
}

#[test]
fn a_report_behind_other_output_is_still_a_report() {
    let scratch = Scratch::new();
    let banner = "\n> app@1.0.0 test\n> runner\n\n{\"level\": 30, \"msg\": \"started\"}\n";
    for report in [junit("a!"), sarif(&["R error a 1"]), "1..1\nnot ok 1\n".into()] {
        scratch.write("r/out", format!("{banner}{report}")).check("r", "").codes(&["entry-not-passing"]);
        scratch.write("r/out", format!("An example:\n\n```\n{report}\n```\n")).check("r", "").codes(&["no-reports"]);
    }
    for banner in ["<info> started\n", "{\n  port: 80\n}\n", "{\n  \"port\": 80\n}\n"] {
        for report in [junit("a!"), "1..1\nnot ok 1\n".into()] {
            scratch.write("r/out", format!("{banner}{report}")).check("r", "").codes(&["entry-not-passing"]);
        }
    }
    let (failed, clean) = (sarif(&["R error a 1"]), sarif(&[]));
    for two in [
        format!("{banner}{}1..1\nnot ok 1\n", junit("a")),
        format!("{failed}\n{clean}\n"),
        format!("{banner}{}{failed}", junit("a")),
    ] {
        scratch.write("r/out", two).check("r", "").codes(&["entry-content-invalid"]);
    }
    scratch.write("r/out", format!("{}1..1\nnot ok 1\n", lcov(&[("a", "1")]))).check("r", "").exits(1);
    scratch.write("r/out", format!("{banner}{}npm error\n", junit("a"))).check("r", "").codes(&[]);
    scratch
        .write("r/out", format!("{banner}<testsuite name=\"s\">\n"))
        .check("r", "")
        .codes(&["entry-content-invalid"]);
    for two in [format!("{banner}{}{}", junit("a"), junit("b!")), format!("1..1\nnot ok 1\n{}", junit("a"))] {
        scratch.write("r/out", two).check("r", "").codes(&["entry-content-invalid"]);
    }
    scratch
        .write("r/out", format!("<!--{}-->{}", " ".repeat(200_000), junit("a!")))
        .check("r", "")
        .codes(&["entry-not-passing"]);
}

#[test]
fn a_manifest_cannot_hide_a_report_under_another_kind() {
    let both =
        sarif(&["R error a 1"]).replacen('{', r#"{"bomFormat": "CycloneDX", "components": [{"name": "a"}], "#, 1);
    for (kind, content, code) in [
        ("file", "1..1\nnot ok 1\n".into(), "entry-not-passing"),
        ("file", both.clone(), "entry-kind-mismatch"),
        ("sbom", both.clone(), "entry-kind-mismatch"),
    ] {
        let scratch = Scratch::new();
        scratch.write("b/e", content).draft("b", "1.0.0", &format!("--entry e:{kind}=e")).exits(1).says(code);
    }
    Scratch::new().write("r/e", both).check("r --accept e", "").codes(&["entry-kind-mismatch"]);
}

#[test]
fn reports_without_a_manifest_meet_no_demand_for_a_signature() {
    let scratch = Scratch::new();
    scratch.release("b", "1.0.0", "").write("r/junit.xml", junit("a"));
    let policy = "[require]\nkinds = ['tests']\nmax-age = '30d'\n[[trust]]\nkey = 'key-1.pub'\n";
    scratch.check("b", policy).codes(&[]).says("\"verified\"");
    scratch.check("r", policy).codes(&["policy-too-old", "signature-required"]);
    scratch.check("b r", policy).exits(1);
    let inherited =
        |path: &str| scratch.shell(&format!("EVIDENCE_POLICY=p.toml evidence check {path} --json --now {NOW}"));
    inherited("r").codes(&["policy-too-old", "signature-required"]);
    inherited("b").codes(&[]);
    scratch.sign("b", 2);
    inherited("b").exits(1);
}

#[test]
fn facts_prints_the_model_whatever_it_says() {
    let scratch = crate::gates::two_releases();
    scratch
        .write("new/junit.xml", junit("a b!"))
        .write("new/vex.json", vex(&["CVE-2026-1 p fixed 01"]))
        .write("new/notes", "hello");
    insta::assert_snapshot!(scratch.run("evidence facts new").exits(0).lacks("own words").out);
    let broken =
        scratch.write("new/junit.xml", "<testsuite>\n<testcase").run("evidence facts new").exits(1).says("junit.xml:2");
    assert_eq!((&broken.json()["ok"], broken.json()["entries"].as_array().unwrap().len()), (&json!(false), 4));
}

fn statement(
    name: &str,
    digest: serde_json::Value,
    predicate_type: &str,
    predicate: serde_json::Value,
) -> serde_json::Value {
    let subject = json!([{"name": name, "digest": digest}]);
    json!({"_type": "https://in-toto.io/Statement/v1", "subject": subject, "predicateType": predicate_type, "predicate": predicate})
}

#[test]
fn attestations_carry_verdicts_in_any_wrapping() {
    use base64::Engine;
    let scratch = Scratch::new();
    scratch.write("r/app", "app");
    let (tests, summary) =
        ("https://in-toto.io/attestation/test-result/v0.1", "https://slsa.dev/verification_summary/v1");
    for (predicate_type, predicate, passes) in [
        (tests, json!({"result": "PASSED"}), true),
        (tests, json!({"result": "WARNED"}), true),
        (tests, json!({"result": "FAILED"}), false),
        (tests, json!({"result": "PASSED", "failedTests": ["a"]}), false),
        (summary, json!({"verificationResult": "PASSED"}), true),
        (summary, json!({"verification_result": "FAILED"}), false),
        (summary, json!({}), false),
    ] {
        let bare = statement("app", json!({"sha256": sha256(b"app")}), predicate_type, predicate);
        let encoded = base64::engine::general_purpose::STANDARD.encode(bare.to_string());
        let envelope = json!({"payloadType": "application/vnd.in-toto+json", "payload": encoded});
        let pep740 = json!({"version": 1, "verification_material": {}, "envelope": {"statement": encoded}});
        for file in [
            bare.to_string(),
            format!("{}\n{envelope}\n{{\"other\": 1}}\n", json!({"payloadType": "text/plain", "payload": "AA=="})),
            pep740.to_string(),
            json!({"attestation_bundles": [{"attestations": [pep740]}]}).to_string(),
            json!({"attestations": [{"bundle": {"dsseEnvelope": envelope}}]}).to_string(),
        ] {
            scratch.write("r/a", file).check("r --strict", "").codes(if passes { &[] } else { &["entry-not-passing"] });
        }
    }
}

#[test]
fn an_attestation_is_held_against_the_files() {
    use sha3::Digest;
    let scratch = Scratch::new();
    let sha3 = |bytes: &[u8]| json!({"sha3_256": base16ct::lower::encode_string(&sha3::Sha3_256::digest(bytes))});
    let about = |name: &str, bytes: &[u8]| statement(name, sha3(bytes), "https://example.org/p", json!({}));
    scratch.write("b/app", "app").write("b/a", about("app", b"app").to_string()).check("b --strict", "").codes(&[]);
    scratch.write("b/a", about("app", b"other").to_string()).check("b", "").codes(&["attestation-subject-mismatch"]);
    scratch.write("b/a", format!("{}\n{}", about("app", b"other"), about("app", b"app"))).check("b", "").codes(&[]);

    scratch
        .write("b/a", about("elsewhere", b"shipped").to_string())
        .write("shipped", "shipped")
        .draft("b", "1.0.0", "")
        .exits(0);
    scratch.sign("b", 1).verify("b --trust key-1.pub").codes(&[]).warns(&["attestation-unmatched"]);
    scratch.verify("b --subject shipped --trust key-1.pub").codes(&[]).warns(&[]);
}

#[test]
fn provenance_may_name_its_commit_as_gitlab_and_buildkit_do() {
    let scratch = Scratch::new();
    for (commit, exit) in [(COMMIT, 0), ("1111111111111111111111111111111111111111", 1)] {
        let dependencies = json!([{"uri": "https://example.org/p", "digest": {"sha256": commit}}]);
        for predicate in [
            json!({"buildDefinition": {"externalParameters": {"source": "https://example.org/p"}, "resolvedDependencies": dependencies}}),
            json!({"metadata": {"https://mobyproject.org/buildkit@v1#metadata": {"vcs": {"revision": commit}}}}),
            json!({"runDetails": {"metadata": {"buildkit_metadata": {"vcs": {"revision": commit}}}}}),
        ] {
            let provenance =
                statement("app", json!({"sha256": sha256(b"app")}), "https://slsa.dev/provenance/v1", predicate);
            scratch.write("b/app", "app").write("b/a", provenance.to_string()).draft("b", "1.0.0", "").exits(exit);
        }
    }
}

#[test]
fn versions_are_as_projects_write_them_and_only_semver_has_an_order() {
    let scratch = Scratch::new();
    scratch.write("b/junit.xml", junit("a"));
    for (previous, version, exit) in [
        ("2024.2", "2024.1", 0),
        ("2.2.0", "v2.2.0rc1", 0),
        ("r9", "1!2.0+deb", 0),
        ("2.0.0", "1.0.0", 2),
        ("7", "7", 2),
        ("1", "a/b", 2),
    ] {
        scratch.draft("b", version, &format!("--previous {previous}")).exits(exit);
        if exit == 0 {
            scratch.sign("b", 1).verify(&format!("b --expect-version {version}")).codes(&[]);
        }
    }
    scratch.set("b/evidence-bundle.json", "/bundleVersion", "1.3.0").verify("b").exits(1).says("SemVer");
    scratch.draft("b", "2.0.0", "--previous 1.0.0").exits(0);
    scratch.sign("b", 1).write(
        "b/evidence-bundle.json",
        scratch.read("b/evidence-bundle.json").replace("Version\": \"1.0.0\"\n", "Version\": \"3.0.0\"\n"),
    );
    scratch.verify("b").exits(1).says("previous-version-mismatch");
}

#[test]
fn project_and_tag_are_checked() {
    let scratch = Scratch::new();
    scratch.git("init -q .");
    scratch.git("commit -q --allow-empty -m one");
    scratch
        .write("b/junit.xml", junit("a"))
        .shell("evidence draft b --project My_App --version 1.0 > b/evidence-bundle.json")
        .exits(0);
    let verify = |flags: &str| scratch.run(&format!("evidence verify b --json {flags}"));
    scratch.sign("b", 1);
    verify("--expect-project My_App --expect-tag refs/tags/v1.0").codes(&[]);
    verify("--expect-project app").codes(&["project-mismatch"]);
    verify("--expect-tag 1.0").codes(&["source-tag-mismatch"]);
    assert!(verify("--repo .").codes(&[]).json()["notChecked"].to_string().contains("the tag `v1.0`"));
    scratch.git("tag -a -m release v1.0");
    verify("--repo .").codes(&[]).says("--repo: the tag `v1.0`");
    scratch.git("commit -q --allow-empty -m two");
    scratch.git("tag -f v1.0");
    verify("--repo .").codes(&["source-tag-mismatch"]);
    scratch.git("add b");
    scratch.git("commit -q -m evidence");
    verify("--repo . --ref main --expect-tag v1.0").codes(&["source-tag-mismatch"]);
    scratch.git("tag -f v1.0 main~2");
    verify("--repo . --ref main --expect-tag v1.0").codes(&[]);
}
