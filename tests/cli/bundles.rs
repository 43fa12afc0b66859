//! The rules of bundle versions 1.0.0 to 1.2.0.

use serde_json::{Value, json};

use crate::support::*;

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().map(|list| list.iter().map(|code| code.as_str().unwrap()).collect()).unwrap_or_default()
}

#[test]
fn every_fixture_gives_its_expected_codes() {
    let scratch = Scratch::new();
    scratch.copy("evidence-bundles", ".");
    let folders =
        std::fs::read_dir(scratch.path(".")).unwrap().map(|entry| entry.unwrap()).filter(|entry| entry.path().is_dir());
    let names: Vec<_> = folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
    assert!(names.len() > 10);
    for name in names {
        let expected = scratch.json(&format!("{name}.expected.json"));
        let run = scratch.verify(&name).codes(&strings(&expected["codes"])).warns(&strings(&expected["warnings"]));
        let summary = scratch.run(&format!("archive-report {name} --json")).exits(run.exit).json();
        assert_eq!(summary["verification"]["codes"], expected["codes"], "{name}");
    }
}

#[test]
fn every_edit_gives_its_expected_codes() {
    let mut wrong = Vec::new();
    for line in std::fs::read_to_string(fixtures().join("edits.jsonl")).unwrap().lines() {
        let edit: Value = serde_json::from_str(line).unwrap();
        let (bundle, file) = (Scratch::of("valid-1.2.0"), edit["in"].as_str().unwrap());
        bundle.edit(file, edit["at"].as_str().unwrap(), edit.get("to").cloned());
        if file.starts_with("evidence/") {
            bundle.reseal();
        }
        let report = bundle.verify(".").json();
        if report["codes"] != edit["codes"] || strings(&report["warnings"]) != strings(&edit["warnings"]) {
            wrong.push(format!("{line}\n  gave {} {}", report["codes"], report["warnings"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Users store these hashes, so the snapshot must never change.
#[test]
fn the_replay_hash_is_that_of_the_reports_own_values() {
    let mut hashes = String::new();
    for version in ["1.0.0", "1.1.0", "1.2.0", "1.3.0"] {
        let report = Scratch::of(&format!("valid-{version}")).verify(".").json();
        let mut hashed = json!({"entries": report["verifiedEntries"]});
        for key in ["bundleId", "core", "retention", "provenance", "archive", "regression"] {
            report.get(key).into_iter().for_each(|value| hashed[key] = value.clone());
        }
        let hash = sha256(&serde_json_canonicalizer::to_vec(&hashed).unwrap());
        assert_eq!(report["replay"], json!({"deterministic": true, "reportHash": hash}));
        hashes += &format!("{version} {hash}\n");
    }
    insta::assert_snapshot!(hashes);
}

#[test]
fn a_manifest_as_people_save_it_gives_the_same_hash() {
    let bundle = Scratch::of("valid-1.2.0");
    let clean = bundle.verify(".").json()["replay"].clone();
    let digest = sha256(bundle.read(BUILD).as_bytes());
    bundle.replace(MANIFEST, &digest, &digest.to_uppercase()).replace(
        MANIFEST,
        "\"minimumDays\": 90",
        "\"minimumDays\": 9e1",
    );
    for name in [MANIFEST, INDEX] {
        bundle.write(name, format!("\u{feff}{}", bundle.read(name).replace('\n', "\r\n")));
    }
    assert_eq!(bundle.verify(".").codes(&[]).json()["replay"], clean);
}

#[test]
fn line_ends_and_a_byte_order_mark_fail_and_are_named() {
    let clean = Scratch::of("valid-1.2.0").read(BUILD);
    let (windows, marked) = (clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"));
    let both = format!("\u{feff}{windows}");
    for (changed, cause) in [
        (windows, "its line ends (CRLF against LF)."),
        (marked, "a byte-order mark."),
        (both, "its line ends (CRLF against LF) and a"),
    ] {
        let bundle = Scratch::of("valid-1.2.0");
        bundle.write(BUILD, changed).verify(".").codes(&["hash-mismatch"]).says(&format!("differs only in {cause}"));
        bundle.reseal().verify(".").codes(&[]);
        bundle.write(BUILD, &clean).verify(".").codes(&["hash-mismatch"]).says(&format!("differs only in {cause}"));
    }
    assert!(!Scratch::of("invalid-hash").verify(".").out.contains("differs only"));
}

#[test]
fn expectations_and_strictness_are_the_callers() {
    let bundle = Scratch::of("valid-1.2.0");
    bundle.verify(". --expect-version v0.5.0 --expect-commit 4BE1D07").codes(&[]);
    bundle
        .verify(". --expect-version 0.5.1 --expect-commit 4be1d08")
        .codes(&["current-version-mismatch", "source-commit-mismatch"]);
    Scratch::of("valid-1.0.0").verify(". --expect-commit 4be1d07").codes(&["source-commit-mismatch"]);
    let late = bundle.verify(". --now 2036-01-01").codes(&[]).warns(&["retention-review-due"]).says("ends on").json();
    bundle.verify(". --now 2036-01-05T15:00:00Z").codes(&[]).says("ended on");
    let strict = bundle.verify(". --now 2036-01-01 --strict").codes(&["retention-review-due"]).json();
    assert_eq!(late["replay"], strict["replay"]);
    for wrong in ["--now 01/02/2027", "--now 2027-02-30", "--expect-commit abc", "--jobs 0", "--unknown"] {
        bundle.verify(&format!(". {wrong}")).exits(2);
    }
}

#[test]
fn an_expected_failure_must_be_accepted() {
    let bundle = Scratch::of("valid-1.0.0");
    bundle.set(BUILD, "/status", "blocked").set(MANIFEST, "/entries/0/expectedStatus", "blocked").reseal();
    bundle.set(MANIFEST, "/regression/baselineEntries/0/status", "blocked").verify(".").codes(&["entry-not-passing"]);
    bundle.verify(". --accept build").codes(&[]).warns(&["entry-not-passing"]);
    bundle.set(BUILD, "/skill/name", "repo-map").set(BUILD, "/changedState/changed", true).reseal();
    bundle.verify(". --accept build").codes(&["changed-state-detected", "completion"]);
}

#[test]
fn a_declared_signature_is_pinned_like_an_entry() {
    let bundle = Scratch::of("valid-1.1.0");
    let at = |key: &str| format!("/provenance/signature/{key}");
    bundle.set(MANIFEST, &at("status"), "detached-signature-present").set(
        MANIFEST,
        &at("signatureSha256"),
        sha256(b"signed"),
    );
    bundle.set(MANIFEST, &at("signaturePath"), "a.sig").verify(".").codes(&["provenance-detached-signature-missing"]);
    bundle.write("a.sig", "signed").verify(".").codes(&[]).warns(&["signature-not-checked"]);
    bundle.write("a.sig", "forged").verify(".").codes(&["signature-hash-mismatch"]);
    bundle.write("folder.sig/x", "").shell("ln -s a.sig link.sig").exits(0);
    for (path, code) in [
        ("a\\..\\a.sig", "signature-path-traversal"),
        (".Env/a.sig", "signature-secret-path"),
        ("folder.sig", "signature-not-file"),
        ("link.sig", "signature-symlink-escape"),
    ] {
        bundle.set(MANIFEST, &at("signaturePath"), path).verify(".").codes(&[code]);
    }
}

#[test]
fn a_folder_means_its_only_manifest() {
    let bundle = Scratch::of("valid-1.2.0");
    bundle.write("old.json", bundle.read(MANIFEST)).write("package.json", "{}").verify(".").codes(&[]);
    bundle.remove(MANIFEST).verify(".").codes(&[]);
    bundle
        .write("new.json", bundle.read("old.json"))
        .verify(".")
        .codes(&["target-ambiguous"])
        .says("`new.json` (bundle), `old.json`");
    bundle.verify("new.json").codes(&[]);
    bundle.verify("evidence").codes(&["bundle-not-found", "format-unknown"]).says("Looked for");
    bundle.verify("package.json").codes(&["bundle-schema-invalid", "format-unknown"]);
}

#[test]
fn the_archive_report_checks_itself() {
    let bundle = Scratch::of("valid-1.1.0");
    let codes = || bundle.run("archive-report . --json").exits(1).json()["verification"]["codes"].clone();
    bundle.set(MANIFEST, "/archive/maxReportBytes", 600).verify(".").codes(&[]);
    assert_eq!(codes(), json!(["archive-report-too-large"]));
    bundle.set(MANIFEST, "/archive/maxReportBytes", 9000).set(
        MANIFEST,
        "/archive/reportPath",
        format!("{}.json", token()),
    );
    assert_eq!(codes(), json!(["archive-report-secret-like-content", "secret-like-content"]));
    let broken = bundle.write(MANIFEST, "[]").run("archive-report . --json").exits(1).json();
    assert!(["bundleId", "core", "retention", "provenance", "archive"].iter().all(|key| broken[key].is_null()));
    assert_eq!(broken["verification"]["codes"], json!(["bundle-schema-invalid"]));
}

#[test]
fn draft_knows_our_own_kinds() {
    let manifest = Scratch::of("valid-1.0.0").draft("evidence", "0.5.0", "").exits(0).json();
    assert_eq!(
        [0, 1].map(|number| &manifest["entries"][number]["kind"]),
        ["evidence-pack", "adapter-upgrade-evidence"]
    );
}

#[test]
fn a_pack_without_commands_needs_a_finding_with_evidence() {
    for (evidence, codes) in [(json!(["build.log"]), &[][..]), (json!([]), &["completion"])] {
        let finding = json!({"summary": "It builds.", "evidence": evidence});
        let bundle = Scratch::of("valid-1.0.0");
        bundle
            .set(BUILD, "/commands", json!([]))
            .set(BUILD, "/findings", json!([finding]))
            .reseal()
            .verify(".")
            .codes(codes);
    }
}

#[test]
fn a_stray_link_is_an_error_only_from_version_1_3() {
    for (version, codes) in [("1.2.0", &[][..]), ("1.3.0", &["entry-symlink-escape", "unlisted-file"])] {
        let bundle = Scratch::of(&format!("valid-{version}"));
        bundle.shell("ln -s build.json evidence/stray").exits(0);
        assert_eq!(bundle.verify(".").codes(codes).out.contains("entry-symlink-escape"), !codes.is_empty());
    }
}

#[test]
fn an_absent_file_is_not_blamed_on_its_name() {
    let report = Scratch::of("valid-1.0.0").remove(BUILD).verify(".").json();
    let advice = Scratch::new().run("evidence explain entry-missing").out;
    assert!(advice.contains(report["findings"][0]["help"].as_str().unwrap()), "{report:#}");
}

#[test]
fn only_the_signatures_digest_is_optional_and_only_from_version_1_3() {
    for (version, given, value) in [("1.2.0", "signaturePath", "a.sig"), ("1.3.0", "signatureSha256", &sha256(b""))] {
        let bundle = Scratch::of(&format!("valid-{version}"));
        bundle.set(MANIFEST, "/provenance/signature/status", "detached-signature-present").write("a.sig", "x");
        bundle
            .set(MANIFEST, &format!("/provenance/signature/{given}"), value)
            .verify(".")
            .says("said to be present, but");
    }
}

#[test]
fn an_index_that_is_no_object_is_one_fault() {
    let report = Scratch::of("valid-1.2.0").write(INDEX, "[]").verify(".").exits(1).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{report:#}");
}
