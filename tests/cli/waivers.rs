//! A waiver changes the severity of its own findings, and nothing else.

use crate::support::*;

/// A table of the policy. Without an entry, it waives the code everywhere.
pub fn waiver(code: &str, entry: Option<&str>) -> String {
    let entry = entry.map(|entry| format!("entry = \"{entry}\"\n")).unwrap_or_default();
    format!("[[waiver]]\ncode = \"{code}\"\n{entry}reason = \"Known.\"\nexpires = 2099-01-01\n")
}

#[test]
fn a_path_stands_for_an_entry_only_if_no_entry_has_it_as_its_id() {
    let scratch = Scratch::new();
    scratch.tool_output("pytest-fail.xml", "new/lint").write("p.toml", waiver("entry-not-passing", Some("lint")));
    let verify = |more: &str| scratch.verify(&format!("new --allow-unsigned --policy p.toml {more}"));
    scratch.draft("new", "1.1.0", "--previous 1.0.0 --entry unit:junit=lint --accept unit").exits(0);
    verify("").codes(&[]);

    // The id is in the baseline only, and the entry's absence is waived too.
    scratch.tool_output("pytest-pass.xml", "old/l.xml").draft("old", "1.0.0", "--entry lint=l.xml").exits(0);
    scratch.write("p.toml", scratch.read("p.toml") + &waiver("missing-baseline-entry", Some("lint")));
    verify("--baseline old").codes(&["entry-not-passing"]);

    scratch.tool_output("pytest-pass.xml", "new/l.xml");
    scratch.draft("new", "1.1.0", "--entry unit:junit=lint --entry lint=l.xml --accept unit").exits(0);
    verify("").codes(&["entry-not-passing"]);
}

#[test]
fn a_file_that_cannot_be_parsed_is_still_scanned() {
    let escaped = token().replacen('g', "\\u0067", 1);
    for (kind, content) in [
        ("sarif", format!("{{\"version\": \"2.1.0\", \"runs\": []}} {}", token())),
        ("sarif", format!("{{\"a\": \"{escaped}\"")),
        ("sbom", format!("not JSON {}", token())),
        ("junit", format!("<testsuite><testcase name=\"{}\"", token())),
        ("attestation", format!("{{}}\n{}", token())),
        ("evidence-pack", format!("{{ {}", token())),
        ("x-unknown", token()),
    ] {
        let scratch = Scratch::new();
        let codes = ["entry-content-invalid", "entry-json-invalid", "status-mismatch", "unsupported-entry-kind"];
        scratch.write("p.toml", codes.map(|code| waiver(code, None)).concat());
        let run = scratch.verify_files(&[(kind, "report", content.as_bytes())], "--policy p.toml").exits(1);
        assert!(run.json()["codes"].as_array().unwrap().contains(&"secret-like-content".into()), "{kind}: {}", run.out);
        assert_eq!(scratch.run("evidence pack b --policy p.toml").exits(1).out, "", "{kind}");
    }
}

#[test]
fn no_waiver_lifts_a_check_that_was_not_made() {
    let scratch = Scratch::new();
    scratch.release("signed", "1.0.0", "").dist("unsigned", "1.0.0").draft("unsigned", "1.0.0", "--fixture").exits(0);
    scratch.ssh_signature(b"", 2);
    scratch.write("l/a", "a").write("l/SHA256SUMS", format!("{}  a\n", sha256(b"a")));
    for (code, arguments, require) in [
        ("signature-required", "unsigned --trust key-1.pub", ""),
        ("signature-untrusted-key", "signed --trust key-2.pub", ""),
        ("signature-not-checked", "signed --strict", ""),
        ("policy-signature-required", "signed", "signature = true"),
        ("policy-status-too-low", "l", "min-status = \"pass\""),
        ("policy-too-old", "l --max-age 1d", ""),
        ("policy-retention-too-short", "l", "retention-days = 30"),
        ("current-version-mismatch", "l --expect-version 1.0.0", ""),
        ("source-commit-mismatch", "l --expect-commit 1234567", ""),
        ("subject-not-covered", "l --subject gone", ""),
        ("baseline-invalid", "unsigned --baseline gone", ""),
    ] {
        scratch.write("p.toml", format!("[require]\n{require}\n{}", waiver(code, None)));
        let run = scratch.verify(&format!("{arguments} --policy p.toml")).exits(1).says("lifts nothing");
        assert_eq!(run.json()["codes"][0], code);
    }
    // The same code can be waived where it reports what a check found.
    scratch.write("p.toml", waiver("current-version-mismatch", None));
    scratch.verify("unsigned --expect-version 2.0.0 --policy p.toml").codes(&[]).says("(waived)");
}

#[test]
fn a_synthetic_bundle_gets_no_leave() {
    let scratch = Scratch::new();
    scratch.tool_output("pytest-fail.xml", "b/unit.xml").draft("b", "1.0.0", "--accept unit-xml").exits(0);
    scratch.set("b/evidence-bundle.json", "/provenance/source", "synthetic-fixture");
    scratch.set("b/evidence-bundle.json", "/retention/classification", "synthetic-test-evidence").sign("b", 1);
    scratch.write("empty.toml", "").write("p.toml", "[require]\nentries = [\"unit-xml\"]\n");
    let hash = scratch.verify("b --policy empty.toml").codes(&["entry-not-passing"]).json()["replay"].clone();
    let commit = format!("--expect-commit {COMMIT}");
    for flags in [
        "--trust key-1.pub",
        "--subject b/unit.xml",
        "--expect-version 1.0.0",
        &commit,
        "--max-age 1d",
        "--policy p.toml",
    ] {
        assert_eq!(scratch.verify(&format!("b {flags}")).codes(&["entry-not-passing"]).json()["replay"], hash);
        scratch.verify(&format!("b {flags} --accept unit-xml")).codes(&[]);
    }
}

#[test]
fn a_report_that_cannot_be_read_passes_only_if_its_failure_is_accepted_too() {
    let failed = std::fs::read(fixtures().join("tools/pytest-fail.xml")).unwrap();
    let broken = [&failed[..], b"junk"].concat();
    let both = br#"{"bomFormat": "CycloneDX", "components": [{"name": "a"}], "version": "2.1.0", "runs": []}"#.to_vec();
    for (code, kind, content) in [
        ("entry-content-invalid", "junit", &broken),
        ("entry-content-invalid", "file", &broken),
        ("entry-kind-mismatch", "sbom", &both),
    ] {
        let scratch = Scratch::new();
        let verify = |waivers: &[String], more: &str| {
            scratch.write("p.toml", waivers.concat());
            scratch
                .verify_files(&[(kind, "unit.xml", content)], &format!("--policy p.toml --expect-version 0.5.0 {more}"))
        };
        let accepting = |entry| [waiver(code, None), waiver("entry-not-passing", Some(entry))];
        verify(&[waiver(code, None)], "").codes(&[code]).says("accept it too");
        verify(&[waiver(code, None)], "--accept other").codes(&[code]);
        verify(&accepting("other"), "").codes(&[code]);
        verify(&[waiver(code, None), waiver("entry-not-passing", None).replace("2099", "2020")], "").codes(&[code]);
        verify(&[], "--accept e0").codes(&[code]);
        verify(&[waiver(code, None)], "--accept e0 --strict").codes(&[]);
        verify(&accepting("e0"), "--strict").codes(&[]);
    }
}

#[test]
fn a_broken_report_that_was_let_through_does_not_spoil_a_comparison() {
    let scratch = Scratch::new();
    scratch.write("p.toml", waiver("entry-content-invalid", None));
    for (folder, version, more) in [("old", "1.0.0", ""), ("new", "1.1.0", "--baseline old")] {
        scratch.write(&format!("{folder}/junit.xml"), "<testsuite>");
        scratch.draft(folder, version, &format!("--policy p.toml {more}")).exits(1);
        scratch.draft(folder, version, &format!("--policy p.toml --accept junit-xml {more}")).exits(0);
    }
    scratch.run("evidence diff old new --policy p.toml").exits(0);
}

#[test]
fn a_file_that_describes_the_evidence_must_be_readable_whatever_is_waived() {
    for (scratch, target, file, code) in [
        (Scratch::of("valid-1.2.0"), ".", INDEX, "archive-index-json-invalid"),
        (crate::riptide::pack("."), ".", "inputs/paths.json", "riptide-file-invalid"),
    ] {
        let policy = Scratch::new();
        policy.write("p.toml", waiver(code, None));
        let run = scratch.write(file, "junk").verify(&format!("{target} --policy {}", policy.path("p.toml").display()));
        run.codes(&[code]).says("lifts nothing");
    }
}

#[test]
fn a_waiver_of_a_failed_entry_lifts_no_gate() {
    let scratch = Scratch::new();
    scratch.write("r/t", crate::reports::junit("a!"));
    let policy = |least: u32| format!("tests.min-run = {least}\n{}", waiver("entry-not-passing", None));
    scratch.check("r", &policy(1)).codes(&[]);
    scratch.check("r", &policy(2)).codes(&["policy-tests"]);
}

#[test]
fn a_waiver_that_accepts_a_broken_report_is_shown_as_applied() {
    let scratch = Scratch::new();
    let policy = waiver("entry-content-invalid", None) + &waiver("entry-not-passing", None);
    let report = scratch.write("r/t.xml", "<testsuite><testcase name='a'>").check("r", &policy).codes(&[]).json();
    assert_eq!([&report["waivers"][0]["status"], &report["waivers"][1]["status"]], ["applied"; 2]);
}
