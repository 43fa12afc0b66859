//! The entry kinds of version 1.3.0.

use base64::Engine;
use serde_json::{Value, json};

use crate::support::*;

/// The status of one entry, or the code that takes its place.
fn status(kind: &str, content: impl AsRef<[u8]>) -> String {
    let report = Scratch::new().verify_files(&[(kind, "x", content.as_ref())], "--no-replay").json();
    let entry = &report["verifiedEntries"][0];
    let code = entry["codes"].as_array().unwrap().iter().find(|code| *code != "status-mismatch");
    code.unwrap_or(&entry["status"]).as_str().unwrap().to_owned()
}

const INVALID: &str = "entry-content-invalid";

/// Each file in `fixtures/tools` is a real tool's output, named after the status that it shows.
#[test]
fn what_real_tools_write() {
    for path in files_under(&fixtures().join("tools")) {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let (expected, ending) = name.split_once('-').unwrap().1.split_once('.').unwrap();
        let kind = [("xml", "junit"), ("sarif", "sarif"), ("json", "sbom")]
            .into_iter()
            .find(|(known, _)| *known == ending)
            .unwrap()
            .1;
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for content in [text.clone().into_bytes(), utf16(&saved), saved.into_bytes()] {
            assert_eq!(status(kind, &content), expected, "{name}");
            assert_eq!(status("file", &content), expected, "{name}");
        }
        for length in [0, text.len() / 2, text.trim_end().len() - 1] {
            assert_eq!(status(kind, &text.as_bytes()[..length]), INVALID, "{name} cut at {length}");
        }
    }
}

#[test]
fn junit_dialects() {
    for (cases, expected) in [
        ("<testcase/>", "pass"),
        ("<testcase><failure/></testcase>", "fail"),
        ("<testcase><skipped/><Error/></testcase>", "fail"),
        ("<testcase/><error/>", "fail"),
        ("<testcase status='failed'/>", "fail"),
        ("<testcase status='run' result='completed'/>", "pass"),
        ("<testcase status='notrun'/><testcase><skipped/></testcase>", "blocked"),
        ("<testcase><flakyFailure/></testcase>", "pass"),
        ("<testcase><rerunFailure/></testcase>", "fail"),
        ("<testcase><system-out><![CDATA[<failure/>]]></system-out><!-- <failure/> --></testcase>", "pass"),
        ("<testcase/><testsuite errors='1'/>", "fail"),
        ("<testsuite><testsuite><testcase><j:failure/></testcase></testsuite></testsuite>", "fail"),
        ("", "blocked"),
        ("<testcase status='broken'/>", "fail"),
        ("<testcase/><skipped/>", "pass"),
        ("<testcase><properties><failure/></properties></testcase>", "fail"),
        ("<testcase/><testsuite failures='0' errors='0'/>", "pass"),
        ("<testcase/><testsuite errors='1' failures='0'/>", "fail"),
        ("<testcase>a &amp; b</testcase>", "pass"),
        ("<testcase status='run' status='failed'/>", INVALID),
        ("<testcase/></testsuite><testsuite>", INVALID),
        (&"<a>".repeat(128), "limit-exceeded"),
        (&format!("<testcase name='{}'/>", token().replace('g', "&#103;")), "secret-like-content"),
        (&format!("<testcase name='{}'/>", token().replace('g', &format!("&#{:040};", 103))), "secret-like-content"),
    ] {
        assert_eq!(
            status("junit", format!("<testsuite tests='9' failures='0'>{cases}</testsuite>")),
            expected,
            "{cases}"
        );
    }
    assert_eq!(
        status("junit", b"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='\xe9'/></testsuite>"),
        "pass"
    );
    assert_eq!(
        status("junit", "<!DOCTYPE a [<!ENTITY f '<failure/>'>]><testsuite><testcase>&f;</testcase></testsuite>"),
        INVALID
    );
    let suite = "<testsuite><testcase/></testsuite>";
    assert_eq!(status("junit", format!("<!DOCTYPE testsuite>\n{suite}\n")), "pass");
    assert_eq!(status("junit", format!("<!DOCTYPE testsuite PUBLIC \"-//A//B\" \"b.dtd\"[]>\n{suite}\n")), "pass");
    for outside in ["words", "<![CDATA[x]]>", "&amp;", "<!DOCTYPE a [<!ENTITY f 'x'>]>", "<!DOCTYPE a [%x;]>"] {
        assert_eq!(status("junit", format!("{suite}{outside}")), INVALID, "{outside}");
        let before = if outside.starts_with('<') { INVALID } else { "pass" };
        assert_eq!(status("junit", format!("{outside}{suite}")), before, "{outside}");
    }
    assert_eq!(status("junit", "<html><testcase/></html>"), INVALID);
    let overstated = b"<testsuite failures='1'><testcase/><testcase><skipped/></testcase></testsuite>";
    let report = Scratch::new()
        .verify_files(&[("junit", "x", overstated)], "")
        .codes(&["entry-not-passing", "status-mismatch"])
        .warns(&["junit-header-mismatch"])
        .json();
    assert_eq!(report["entryCounts"]["e0"], json!({"tests": 2, "failures": 0, "errors": 0, "skipped": 1}));
}

fn counts(kind: &str, content: impl AsRef<[u8]>) -> (Value, Value) {
    let report = Scratch::new().verify_files(&[(kind, "x", content.as_ref())], "--no-replay").json();
    (report["entryCounts"]["e0"].clone(), report["warnings"].clone())
}

#[test]
fn reports_are_counted() {
    let (failed, errored) = ("<testcase><failure/></testcase>", "<testcase><error/></testcase>");
    let suites = format!(
        "<testsuites><testsuite failures='2' errors='3'>{}{}</testsuite><testsuite errors='1'/><testsuite failures='1'><testcase/></testsuite></testsuites>",
        failed.repeat(2),
        errored.repeat(3)
    );
    let tests = json!({"tests": 6, "failures": 2, "errors": 4, "skipped": 0});
    assert_eq!(counts("junit", suites), (tests, json!(["junit-header-mismatch"])));
    assert_eq!(counts("junit", format!("<testsuite failures='1'>{failed}</testsuite>")).1, json!([]));

    let results = [
        (json!({"level": "error"}), 2),
        (json!({"level": "warning"}), 3),
        (json!({"level": "none", "kind": "fail"}), 4),
        (json!({"suppressions": [{}]}), 5),
        (json!({"kind": "pass"}), 6),
    ];
    let results: Vec<_> = results.iter().flat_map(|(result, times)| vec![result; *times]).collect();
    let log = json!({"version": "2.1.0", "runs": [{"tool": {"driver": {}}, "results": results}]});
    assert_eq!(counts("sarif", log.to_string()).0, json!({"findings": 9, "errors": 2, "warnings": 3, "suppressed": 5}));

    for (bom, components) in [
        (r#"{"bomFormat":"CycloneDX","components":[{"components":[{},{}]},{}],"services":[{}]}"#, 4),
        (r#"{"spdxVersion":"SPDX-2.3","packages":[],"files":[{},{}]}"#, 0),
    ] {
        assert_eq!(counts("sbom", bom).0, json!({"components": components}));
    }
}

#[test]
fn draft_knows_each_kind_by_its_signs() {
    for (content, kind) in [
        (r#"{"_type":"https://in-toto.io/Statement/v1"}"#, "one or more subjects"),
        (r#"{"dsseEnvelope":{}}"#, "in-toto statement"),
        (r#"{"spdxVersion":7}"#, "CycloneDX"),
        (r#"{"runs":[{"results":[{"ruleId":"a"}]}]}"#, "SARIF version"),
    ] {
        Scratch::new().write("x", content).draft(".", "1.0.0", "").exits(1).says("entry-content-invalid").says(kind);
    }
}

#[test]
fn every_credential_is_counted_and_a_location_is_named_once() {
    let (token, home) = (token(), "/home/kim/a");
    let bom =
        json!({"bomFormat": "CycloneDX", "components": [{"a": home, "b": token, "c": home, "d": token}]}).to_string();
    let log = format!("{home} {token}\n{home}\n");
    let files: [(&str, &str, &[u8]); 2] = [("sbom", "bom", bom.as_bytes()), ("file", "log", log.as_bytes())];
    let report = Scratch::new().verify_files(&files, "").json();
    let endings = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["message"].as_str().unwrap().split("(rule ").nth(1).unwrap());
    let expected =
        ["github-token)", "github-token)", "github-token)", "home-path)", "home-path), and 1 more further on"];
    assert_eq!(Vec::from_iter(endings), expected);
}

#[test]
fn draft_knows_a_broken_report_by_its_name() {
    for (name, content, exit) in [
        ("JUnit.xml", "", 1),
        ("TEST-a.xml", "banner", 1),
        ("results.xml", "", 1),
        ("a.sarif", "", 1),
        ("a.sarif.json", "", 1),
        ("results.xml", "<coverage/>", 0),
        ("results.txt", "", 0),
        ("pom.xml", "", 0),
    ] {
        assert_eq!(Scratch::new().write(name, content).draft(".", "1.0.0", "").exit, exit, "{name}");
    }
}

#[test]
fn no_padding_hides_a_report_under_the_kind_file() {
    assert_eq!(status("file", format!("<testsuite>{}", "\x01".repeat(50))), INVALID);
    let padding = " ".repeat(300_000);
    assert_eq!(status("file", format!("{padding}<!--{padding}--><testsuites/>")), "blocked");
    assert_eq!(status("file", format!(r#"{{"a":"{padding}","runs":[],"version":"2.1.0"}}"#)), "blocked");
    assert_eq!(status("file", r#"{"runs":[{"results":[1]}],"note":"<testsuite>"}"#), "pass");
}

#[test]
fn sarif_levels_kinds_and_suppressions() {
    let rules = json!([{"id": "E", "defaultConfiguration": {"level": "error"}}, {"id": "N", "defaultConfiguration": {"level": "note"}}]);
    let log = |run: Value| {
        let mut full = json!({"tool": {"driver": {"name": "t", "rules": rules}, "extensions": [{"name": "x", "rules": [rules[1], rules[0]]}]}});
        full.as_object_mut().unwrap().extend(run.as_object().unwrap().clone());
        status("sarif", json!({"version": "2.1.0", "runs": [full]}).to_string())
    };
    for (result, expected) in [
        (json!({}), "warn"),
        (json!({"ruleId": "E"}), "fail"),
        (json!({"ruleId": "E/sub"}), "fail"),
        (json!({"ruleIndex": 1}), "pass"),
        (json!({"rule": {"index": 1, "toolComponent": {"index": 0}}}), "fail"),
        (json!({"ruleId": "E", "level": "note"}), "pass"),
        (json!({"ruleId": "E", "kind": "pass"}), "pass"),
        (json!({"ruleId": "E", "baselineState": "absent"}), "pass"),
        (json!({"ruleId": "E", "suppressions": []}), "fail"),
        (json!({"ruleId": "E", "suppressions": [{"kind": "inSource"}]}), "pass"),
        (json!({"ruleId": "E", "suppressions": [{"status": "accepted"}, {"status": "rejected"}]}), "fail"),
        (json!({"ruleId": "E", "suppressions": [{"status": "underReview"}]}), "fail"),
        (json!({"ruleId": "E", "kind": "fail"}), "fail"),
        (json!({"rule": {"id": "N", "toolComponent": {"name": "x"}}}), "pass"),
        (json!({"ruleId": "E", "suppressions": [true]}), "fail"),
        (json!({"ruleId": "E", "suppressions": [{"status": "accepted"}]}), "pass"),
        (json!(7), INVALID),
        (json!({"level": "critical"}), INVALID),
        (json!({"kind": "Fail"}), INVALID),
    ] {
        assert_eq!(log(json!({"results": [result]})), expected, "{result}");
    }
    let raised = json!([{"descriptor": {"id": "N"}, "configuration": {"level": "error"}}]);
    assert_eq!(
        log(json!({"results": [{"ruleIndex": 1}], "invocations": [{"ruleConfigurationOverrides": raised}]})),
        "fail"
    );
    assert_eq!(log(json!({})), "blocked");
    assert_eq!(log(json!({"results": [], "externalPropertyFileReferences": {"results": [{}]}})), "blocked");
    assert_eq!(log(json!({"results": [], "invocations": [{"executionSuccessful": true}]})), "pass");
    assert_eq!(status("sarif", r#"{"version":"2.1.0","runs":null}"#), "blocked");
    assert_eq!(status("sarif", r#"{"version":"2.1.0","runs":{}}"#), INVALID);
    assert_eq!(log(json!({"results": [], "invocations": {"executionSuccessful": false}})), INVALID);
    assert_eq!(log(json!({"results": [], "invocations": [{"executionSuccessful": false}]})), "blocked");
    assert_eq!(
        log(json!({"results": [], "invocations": [{"toolExecutionNotifications": [{"level": "error"}]}]})),
        "blocked"
    );
    assert_eq!(status("sarif", r#"{"version":"2.1.0","runs":[]}"#), "blocked");
    assert_eq!(status("sarif", r#"{"version":"1.0.0","runs":[]}"#), INVALID);
}

#[test]
fn bills_of_materials() {
    assert_eq!(status("sbom", r#"{"bomFormat":"CycloneDX","components":[]}"#), "blocked");
    assert_eq!(status("sbom", r#"{"spdxVersion":"SPDX-2.3","packages":[{"name":"a"}]}"#), "pass");
    assert_eq!(
        status(
            "sbom",
            r#"{"@context":"https://spdx.org/rdf/3.0.1/spdx-context.jsonld","@graph":[{"type":"software_Package"}]}"#
        ),
        "pass"
    );
    assert_eq!(status("sbom", r#"{"components":[{}]}"#), INVALID);
    assert_eq!(status("sbom", r#"{"bomFormat":"CycloneDX","components":[1]}"#), INVALID);
}

#[test]
fn attestations_in_every_wrapping() {
    let scratch = Scratch::new();
    let statement = |name: &str, digest: Value, commit: &str| {
        let predicate = json!({"buildDefinition": {"resolvedDependencies": [{"digest": {"gitCommit": commit}}]}});
        json!({"_type": "https://in-toto.io/Statement/v1", "subject": [{"name": name, "digest": digest}], "predicateType": "https://slsa.dev/provenance/v1", "predicate": predicate})
    };
    let dsse = |statement: &Value| json!({"payloadType": "application/vnd.in-toto+json", "payload": base64::prelude::BASE64_STANDARD.encode(statement.to_string())});
    let sha512 = |bytes: &[u8]| {
        <sha2::Sha512 as sha2::Digest>::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    };
    let (right, wrong) = (json!({"sha256": sha256(b"app")}), json!({"sha256": sha256(b"other")}));
    let good = statement("installer", right.clone(), COMMIT);
    let mismatch: &[&str] = &["attestation-subject-mismatch"];
    for (statement, codes) in [
        (statement("pkg/app", right.clone(), COMMIT), &[][..]),
        (statement("app", json!({"sha512": sha512(b"app")}), COMMIT), &[]),
        (statement("elsewhere", wrong.clone(), COMMIT), &[]),
        (statement("./pkg/app", wrong.clone(), COMMIT), mismatch),
        (statement("dist/pkg/app", wrong.clone(), COMMIT), mismatch),
        (statement("app", json!({"sha512": sha512(b"other")}), COMMIT), mismatch),
        (statement("app", json!({"blake3": "00"}), COMMIT), mismatch),
        (statement("app", right.clone(), &"a".repeat(40)), &["source-commit-mismatch"]),
        (statement(&token(), right.clone(), COMMIT), &["secret-like-content"]),
        (statement("app", json!({}), COMMIT), &[INVALID]),
    ] {
        for text in [
            format!("{statement:#}"),
            json!({"dsseEnvelope": dsse(&statement)}).to_string(),
            format!("{good}\r\n\r\n{}\r\n", dsse(&statement)),
        ] {
            scratch
                .verify_files(
                    &[("attestation", "a.jsonl", text.as_bytes()), ("file", "pkg/app", b"app")],
                    "--no-replay",
                )
                .codes(codes);
        }
    }
    for (second, codes) in [("mac/app", &[][..]), ("linux/app", &[]), ("app", mismatch)] {
        let both =
            format!("{}\n{}", statement("linux/app", right.clone(), COMMIT), statement(second, wrong.clone(), COMMIT));
        scratch.verify_files(&[("attestation", "a", both.as_bytes()), ("file", "app", b"app")], "").codes(codes);
    }
    let mut built_elsewhere = good.clone();
    built_elsewhere["predicate"]["invocation"] = json!({"configSource": {"digest": {"sha1": "a".repeat(40)}}});
    assert_eq!(status("attestation", built_elsewhere.to_string()), "source-commit-mismatch");
    let elsewhere = statement("elsewhere", wrong, COMMIT).to_string();
    scratch
        .write("shipped", "other")
        .verify_files(&[("attestation", "a", elsewhere.as_bytes())], "--subject shipped")
        .codes(&[])
        .says("attestations' own signatures");
    assert_eq!(status("attestation", ""), INVALID);
    assert_eq!(
        status("attestation", good.to_string().replacen("}", "}\n", 1).replace(COMMIT, "").replace("slsa", "other")),
        "pass"
    );
    for (key, value) in [("payloadType", "text/plain"), ("_type", "https://in-toto.io/Statement/v1")] {
        let mut envelope = dsse(&good);
        envelope[key] = value.into();
        assert_eq!(status("attestation", envelope.to_string()), INVALID, "{key}");
    }
    let third =
        scratch.verify_files(&[("attestation", "a", format!("{good}\n\n{{\"subject\":[]}}").as_bytes())], "").json();
    assert_eq!(third["findings"][0]["line"], 3);
    assert_eq!(status("attestation", format!("{good}\n{{\"_type\":")), INVALID);
}

#[test]
fn text_is_scanned_as_a_stream_in_any_encoding() {
    let log = format!("{}key {}\n", "上 an ordinary line\n".repeat(20_000), token());
    let appended = [log.replace("ghp_", "").into_bytes(), utf16(&token())].concat();
    for (content, line) in [
        (log.clone().into_bytes(), 20_001),
        (utf16(&format!("\u{feff}{log}")), 20_001),
        (format!("\0\n{log}").into_bytes(), 20_002),
        (appended, 20_002),
        (log.replace("ghp_", "\x1b[31mghp_\x1b[0m").into_bytes(), 20_001),
    ] {
        let run = Scratch::new()
            .verify_files(&[("file", "log", &content)], "")
            .codes(&["secret-like-content"])
            .says("github-token");
        assert_eq!(run.json()["findings"][0]["line"], line);
        assert!(!run.out.contains("Zq7X"));
    }
    let binary = [b"\x7fELF", token().as_bytes()].concat();
    let files: [(&str, &str, &[u8]); 2] =
        [("file", "app", &binary), ("file", "Makefile.local", b"in /home/kim/a\nin /home/kim/b")];
    let report =
        Scratch::new().verify_files(&files, "").codes(&["secret-like-content"]).warns(&["private-location"]).json();
    assert_eq!(report["secretScan"], json!({"scanned": 1, "binary": 1}));
}
