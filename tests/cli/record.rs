//! The outputs of `verify-artifact` as the record of its run.

use std::time::SystemTime;

use evidence_bundle::{Download, Verifier};
use serde_json::{Value, json};

use crate::keyless::attest;
use crate::support::*;

const POLICY: &str = r#"
ignore = ["README*"]

[[scope]]
name = "listed"
paths = ["acme/*"]
[[scope.trust]]
name = "Acme releases"
key = "key-1.pub"

[[scope]]
name = "scanned"
paths = ["zed/*"]
[[scope.trust]]
key = "gate-2.pub"
"#;
const GATE: &str = "[scope.findings]\nmax = { high = 0 }\n";
const SCAN: &str = "https://cosign.sigstore.dev/attestation/vuln/v1";
const RECORDS: [&str; 3] = ["json", "html", "markdown"];

fn scanned(scratch: &Scratch, name: &str, severity: &str) {
    let found = json!({"VulnerabilityID": "CVE-2030-1", "PkgName": "p", "InstalledVersion": "1", "Severity": severity});
    let results = json!([{"Target": "lock", "Vulnerabilities": [found]}]);
    let report = json!({"SchemaVersion": 2, "ArtifactName": name, "ArtifactType": "filesystem", "Results": results});
    let envelope = attest(scratch, 2, (name, name.as_bytes()), SCAN, json!({"scanner": {"result": report}}));
    scratch.write(&format!("d/zed/{name}"), name).write(&format!("d/zed/{name}.intoto.jsonl"), envelope);
}

/// Each file has its own name as its content. Those of `acme` are in a signed list, and two of `zed` have a scan.
fn intake(listed: usize) -> Scratch {
    let (scratch, mut list) = (Scratch::new(), String::new());
    for name in (0..listed).map(|number| format!("part-{number}.bin")) {
        scratch.write(&format!("d/acme/{name}"), &name);
        list += &format!("{}  {name}\n", sha256(name.as_bytes()));
    }
    scratch.write("d/acme/SHA256SUMS", &list).write("d/acme/SHA256SUMS.sig", scratch.ssh_signature(list.as_bytes(), 1));
    scanned(&scratch, "fine", "LOW");
    scanned(&scratch, "risky", "CRITICAL");
    scratch.write("d/README.md", "words").write("p.toml", POLICY).write("gated.toml", format!("{POLICY}{GATE}"));
    scratch
}

fn run(scratch: &Scratch, arguments: &str) -> Run {
    scratch.run(&format!("evidence verify-artifact --now {NOW} {arguments}"))
}

fn line_with<'a>(text: &'a str, words: &str) -> &'a str {
    text.lines().rfind(|line| line.contains(words)).unwrap_or_else(|| panic!("no {words} in {text}"))
}

fn results(run: &Run) -> Value {
    let report = run.json();
    let rows = report["artifacts"].as_array().unwrap().iter().filter(|row| row["ok"] == false);
    rows.map(|row| (row["path"].as_str().unwrap(), row["codes"].clone())).collect()
}

#[test]
fn each_record_has_its_terms_and_a_whole_row_for_every_file() {
    let scratch = intake(600);
    for format in RECORDS {
        let record = run(&scratch, &format!("d --policy gated.toml --format {format}")).exits(1);
        let record = record.says(NOW).says(env!("CARGO_PKG_VERSION")).says(&sha256(&scratch.bytes("gated.toml")));
        let text = record.says("d/README.md").says(&sha256(&scratch.bytes("d/acme/SHA256SUMS.sig"))).out;
        for name in (0..600).map(|number| format!("part-{number}.bin")) {
            assert!(text.contains(&format!("d/acme/{name}")) && text.contains(&sha256(name.as_bytes())), "{format}");
        }
        if format == "json" {
            continue;
        }
        assert!(text.contains("601 admitted, 1 refused, 4 exempt, 1 ignored"), "{format}");
        assert!(text.contains("1 of 2 files in breach"), "{format}");
        let (refused, admitted) = (sha256(b"risky"), sha256(b"part-0.bin"));
        assert!(text.find(&refused) < text.find(&admitted), "{format}");
        for words in ["d/zed/risky", "scanned", SCAN, "1 critical", "refused", "policy-findings", "attestation:"] {
            assert!(line_with(&text, &refused).contains(words), "{format} lacks {words}");
        }
        for words in ["10", "listed", "Acme releases", "d/acme/SHA256SUMS.sig", "admitted"] {
            assert!(line_with(&text, &admitted).contains(words), "{format} lacks {words}");
        }
    }
    let summary = run(&scratch, "d --policy gated.toml --format github --job-summary").err;
    assert!(summary.len() < 65_536 && summary.contains("This was cut") && summary.contains(&sha256(b"risky")));
}

#[test]
fn the_json_has_each_files_totals_and_fits_its_schema() {
    let scratch = intake(2);
    let report = run(&scratch, "d --policy gated.toml --json").codes(&["policy-findings"]).json();
    let mut schema = scratch.run("evidence schema verification").json();
    for pointer in ["", "/properties/inputs", "/properties/artifacts/items"] {
        schema["$defs"]["verification"].pointer_mut(pointer).unwrap()["additionalProperties"] = false.into();
    }
    jsonschema::validate(&schema, &report).unwrap();
    assert_eq!(report["artifactCounts"], json!({"admitted": 3, "refused": 1, "exempt": 4, "ignored": 1, "leftOut": 0}));
    assert_eq!(report["artifacts"][3]["totals"]["findings"]["critical"], 1);
    assert_eq!(report["gates"][0]["files"], json!({"judged": 2, "breached": 1}));
}

#[test]
fn only_the_record_of_downloads_shows_the_clock() {
    let scratch = intake(1);
    let before = chrono::Utc::now().timestamp();
    let inputs = scratch.run("evidence verify-artifact d --policy p.toml --json").codes(&[]).json()["inputs"].take();
    let moment = chrono::DateTime::parse_from_rfc3339(inputs["moment"].as_str().unwrap()).unwrap().timestamp();
    assert!((before..=chrono::Utc::now().timestamp()).contains(&moment) && inputs["now"].is_null());
    assert!(
        !scratch.run("evidence verify-artifact d --policy p.toml --format html").exits(0).out.contains("with --now")
    );
    assert!(scratch.run("evidence verify d/acme --json").json()["inputs"]["moment"].is_null());
    for format in RECORDS {
        let again = || run(&scratch, &format!("d --policy p.toml --format {format}")).exits(0).out;
        assert_eq!(again(), again());
    }
    run(&scratch, "d --policy p.toml --format markdown").says("2026-12-01T00:00:00Z, as given with --now");
}

#[test]
fn the_record_shows_that_flags_relaxed_the_policy() {
    let scratch = intake(1);
    assert!(!run(&scratch, "d --policy p.toml --format markdown").out.contains("relaxed"));
    let inputs = run(&scratch, "d --policy p.toml --scope listed --json").codes(&[]).json()["inputs"].take();
    assert_ne!(inputs["appliedPolicySha256"], inputs["policySha256"]);
    run(&scratch, "d --policy p.toml --scope listed --format html")
        .says(inputs["appliedPolicySha256"].as_str().unwrap())
        .says("5 left out by --scope");
}

#[test]
fn the_text_names_the_refused_files_and_sums_up_the_scans() {
    let scratch = intake(2);
    run(&scratch, "d --policy p.toml").exits(0).says("worst scans  d/zed/risky: 1 critical");
    scratch.write("d/acme/part-1.bin", "changed");
    insta::assert_snapshot!(run(&scratch, "d --policy gated.toml").exits(1).err.split("\nChain").next().unwrap());
    let refused = "  d/acme/part-1.bin  hash-mismatch\n  d/zed/risky        policy-findings\nrejection codes";
    run(&scratch, "d --policy gated.toml").says(refused);
}

#[test]
fn no_output_says_of_a_folder_what_is_untrue_of_a_file_in_it() {
    let scratch = intake(2);
    scratch.write("d/acme/SHA256SUMS.sig", scratch.ssh_signature(b"other bytes", 1));
    let output = |format: &str| run(&scratch, &format!("d --policy p.toml --format {format}")).exits(1);
    assert!(output("json").json()["checked"].to_string().contains("the attestation of 2 files, by the trusted key"));
    output("markdown")
        .says("rejected `3 of 5 files`")
        .says("who made `d/acme/SHA256SUMS`, `d/acme/part-0.bin`, `d/acme/part-1.bin`");
    output("github").says("admitted: 2 files%0Arefused (3): d/acme/SHA256SUMS, d/acme/part-0.bin, d/acme/part-1.bin");
    let sarif = output("sarif").json();
    assert_eq!(
        sarif["runs"][0]["properties"]["targets"][0]["refused"],
        json!(["d/acme/SHA256SUMS", "d/acme/part-0.bin", "d/acme/part-1.bin"])
    );
    output("junit")
        .says(r#"tests="5" failures="3""#)
        .says(r#"name="d/acme/part-1.bin"><failure type="signature-invalid""#)
        .says(r#"name="d/zed/fine"></testcase>"#);

    let all_refused = run(&scratch, "d --policy p.toml --scope listed --json").codes(&["signature-invalid"]);
    assert!(!all_refused.json()["notChecked"].to_string().contains("--trust"));
    let unsigned = run(&scratch, "d --allow-unsigned --json").codes(&["artifact-not-covered"]);
    assert_eq!(unsigned.json()["checked"], json!(["a strong digest of 4 files"]));
}

#[test]
fn a_summary_names_only_the_files_of_which_its_result_is_true() {
    let scratch = intake(1);
    let summary = |arguments: &str| {
        let statement = run(&scratch, &format!("d --format vsa {arguments}")).json();
        let names: Value = statement["subject"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect();
        json!([statement["predicate"]["verificationResult"], names])
    };
    assert_eq!(summary("--policy gated.toml"), json!(["FAILED", ["d/zed/risky"]]));
    assert_eq!(summary("--policy gated.toml --scope listed"), json!(["PASSED", ["d/acme/part-0.bin"]]));
    assert_eq!(summary("--policy gated.toml --ignore zed/r*"), json!(["PASSED", ["d/acme/part-0.bin", "d/zed/fine"]]));
}

#[test]
fn an_error_that_is_found_after_the_files_is_in_their_rows() {
    let scratch = intake(1);
    assert_eq!(results(&run(&scratch, "d/zed/fine --json")), json!({"d/zed/fine": ["signature-required"]}));
    for format in ["html", "junit"] {
        run(&scratch, &format!("d/README.md --format {format}")).says("nobody is trusted").says("nothing covers");
    }

    let envelope = attest(&scratch, 2, ("a.json", b"{\"safe\":false}"), "https://slsa.dev/provenance/v1", json!({}));
    scratch.write("d/zed/a.json", "{\"safe\":false}").write("d/zed/a.json.intoto.jsonl", envelope);
    let rule = "[[rule]]\nname = \"safe\"\neach = \"document\"\npath = \"zed/a.json\"\nassert = \"document.safe\"\n";
    scratch.write("rule.toml", format!("{POLICY}{rule}"));
    assert_eq!(results(&run(&scratch, "d --policy rule.toml --json")), json!({"d/zed/a.json": ["policy-rule"]}));

    let verifier = Verifier::new(SystemTime::now()).policy(scratch.path("p.toml")).unwrap();
    let unchecked = verifier.expect_version("1.0.0").verify_download(&Download::file(scratch.path("d")));
    assert_eq!(unchecked.artifacts().filter(|file| file.codes().eq(["option-not-applicable"])).count(), 4);
}

#[test]
fn a_folder_with_nothing_to_verify_says_why_and_is_no_file() {
    let scratch = intake(1);
    std::fs::create_dir(scratch.path("empty")).unwrap();
    scratch.write("e/other", "").write("f/README", "").cp("key-1.pub", "f/acme/key.pub");
    for (arguments, message, admitted) in [
        ("d empty", "in `empty`: it holds no file", 3),
        ("d f", "in `f`: each file is a list, a signature or a key, or ignored", 3),
        ("d e --scope listed", "in `e`: each file is left out by --scope", 1),
        ("e/other --scope listed", "among what was named: each file is left out by --scope", 0),
    ] {
        let failed = run(&scratch, &format!("{arguments} --policy p.toml --json")).codes(&["artifact-not-covered"]);
        let report = failed.json();
        assert_eq!(report["findings"][0]["message"], format!("nothing was verified {message}"));
        assert_eq!((&report["artifactCounts"]["admitted"], results(&failed)), (&admitted.into(), json!({})));
    }
    run(&scratch, "d empty --policy p.toml").says("rejected the run on 3 files");
    run(&scratch, "d empty --policy p.toml --format html").says("Errors of the run as a whole");
    run(&scratch, "d empty --policy p.toml --format junit").says(r#"tests="4" failures="1""#);
}

#[test]
fn names_stay_text_and_secrets_stay_masked() {
    let scratch = intake(1);
    let name = "<script>|[a](b)";
    for start in ["acme/", "README"] {
        scratch.write(&format!("d/{start}{name}"), "").write(&format!("d/{start}-{}", token()), "");
    }
    scratch.cp("key-1.pub", &format!("d/{name}.pub")).cp("key-1.pub", &format!("d/{}.pub", token()));
    scratch.replace("p.toml", "Acme releases", name).replace("p.toml", "listed", name);
    let output = |format: &str| run(&scratch, &format!("d --policy p.toml --format {format}")).exits(1);
    for format in ["text", "json", "html", "markdown", "junit", "sarif", "github", "vsa"] {
        let Run { out, err, .. } = output(format);
        assert!(!(out + &err).contains(&token()), "{format}");
    }
    assert!(!output("html").out.contains("<script") && !output("junit").out.contains("<script"));
    for line in output("markdown").out.lines() {
        assert!(line.split('`').step_by(2).all(|outside| !outside.contains(['<', '['])), "{line}");
        assert!(!line.starts_with('|') || !line.contains(name), "{line}");
    }
}

#[test]
fn the_library_gives_each_file_with_its_result() {
    let scratch = intake(1);
    let verifier = Verifier::new(SystemTime::now()).policy(scratch.path("gated.toml")).unwrap();
    let report = verifier.verify_download(&Download::file(scratch.path("d")));
    let files: Vec<_> = report.artifacts().collect();
    assert_eq!(Vec::from_iter(files.iter().map(|file| file.ok())), [true, true, false]);
    assert_eq!(
        Vec::from_iter(files[0].signers().map(|it| (it.name(), it.signed_at()))),
        [(Some("Acme releases"), None)]
    );
    let risky = files[2];
    assert!(risky.path().ends_with("zed/risky") && risky.image().is_none());
    assert_eq!((risky.bytes(), risky.sha256(), risky.scope()), (Some(5), Some(sha256(b"risky")), Some("scanned")));
    assert!(risky.codes().eq(["policy-findings"]) && risky.attested().eq([SCAN]));
    assert!(risky.gates().map(|gate| gate.value()).eq([Some(1.0)]));
    assert_eq!((report.exempt().count(), report.ignored().count()), (4, 1));
}
