//! Nothing goes unread: unknown formats, `--ignore`, and reports in archives, behind other output and in attestations.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::reports::*;
use crate::support::*;

const UNKNOWN: &[&str] = &["report-not-recognised"];
const FAILED: &[&str] = &["entry-not-passing"];

fn with_a_passing_test() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("r/unit", junit("a"));
    scratch
}

#[test]
fn json_or_xml_that_is_no_known_report_fails_whatever_its_name() {
    let long = format!("[{}1]", "1234.5e-3, ".repeat(30_000));
    let texts = [
        "{\"probes\":[{\"ok\":false}]}",
        "\u{feff}{\r\n\"a\": NaN\r\n}\r\n",
        "{\"a\":1}\n{\"a\":2}\n",
        "[{\"a\":\"cut sh",
        "{}",
        &long,
        "<probes><probe ok='no'/></probes>\n<!-- end -->",
        "<?xml version='1.0'?><probes><probe",
        "<probes/>",
    ];
    for text in texts {
        let scratch = with_a_passing_test();
        scratch.write("r/x.log", text).check("r", "").codes(UNKNOWN).says("x.log").says("--ignore");
        scratch.check("r/unit r/x.log", "").codes(UNKNOWN);
        scratch.write("r/x.log", utf16(text.trim_start_matches('\u{feff}'))).check("r", "").codes(UNKNOWN);
        scratch.check("r --ignore x.log --strict", "").codes(&[]);
        scratch.check("r/unit r/x.log --ignore x.log --strict", "").codes(&[]);
        scratch.run("evidence facts r").exits(0);
        scratch.draft("r", "1.0.0", "").exits(0).says("report-not-recognised").says("x.log");
        scratch.sign("r", 1).check("r --strict --trust key-1.pub", "").codes(&[]);
    }
}

#[test]
fn logs_pages_keys_and_our_own_output_pass() {
    let scratch = with_a_passing_test();
    let own = scratch.check("r", "").out;
    let files = [
        ("a.log", "[1/2] compiling"),
        ("b.log", "{\"level\":\"info\"}\nthen plain text\n"),
        ("c.log", "<info> started\n<info> done\n"),
        ("README.md", "<p align=\"center\">Hello</p>\n\nText."),
        ("page.xml", "<?xml version='1.0'?><html xmlns='http://www.w3.org/1999/xhtml'></html>"),
        ("badge", "<svg><text>90%</text></svg>"),
        ("notes.json", "plain words"),
        ("key.json", "{\"kty\":\"OKP\",\"crv\":\"Ed25519\",\"x\":\"AA\"}"),
        (".nyc_output/1.json", "{}"),
        (".last-run.json", "{\"status\":\"passed\",\"failedTests\":[]}"),
        ("out.json", &own),
    ];
    for (name, text) in files {
        scratch.write(&format!("r/{name}"), text);
    }
    scratch.check("r --strict", "").codes(&[]);
}

#[test]
fn a_file_that_is_named_like_a_report_must_hold_one() {
    for (name, text) in [
        ("junit.xml", "<html><body>Bad Gateway</body></html>"),
        ("trivy.json", "FATAL: no database"),
        ("data.json", "{\"a\": 1} and then words"),
        ("run.trx", "<html/>"),
        ("report.json", "Error: could not connect"),
        ("junit.xml.gz", "Error: 401"),
    ] {
        with_a_passing_test().write(&format!("r/{name}"), text).check("r", "").codes(UNKNOWN);
    }
    with_a_passing_test().write("r/trivy.json", "").check("r", "").codes(&["no-reports"]);
    with_a_passing_test().write("r/reports.zip", "").check("r", "").codes(&["no-reports"]);
    with_a_passing_test().write("r/junit.xml", "[]").check("r", "").exits(1);
}

#[test]
fn an_ignored_file_is_no_evidence_but_is_scanned() {
    let scratch = with_a_passing_test();
    scratch.write("r/meta/ci/job.json", "{}").write("r/meta/old", junit("b c!"));
    scratch.shell("ln -s nowhere r/meta/link").exits(0);
    for pattern in ["meta/*", "meta", "./meta/", "m*"] {
        scratch
            .check(&format!("r --ignore {pattern}"), "tests.min-run = 1")
            .gate("tests.min-run", 1, true)
            .says("meta/old");
        scratch.check("r", &format!("ignore = ['{pattern}']")).codes(&[]);
    }
    scratch.check("r --ignore meta/old --ignore meta/link --ignore ci/*", "").codes(UNKNOWN);
    scratch.check("r --ignore meta/old --ignore meta/link", "ignore = ['*.json']").codes(&[]);
    scratch.check("r --ignore meta", "require.entries = ['meta/old']").exits(1).says("policy-entry-missing");
    scratch.check("r --ignore *", "").codes(&["no-reports"]);
    scratch.write("old/t", junit("a")).write("old/meta/t", junit("z"));
    scratch.check("r --ignore meta --baseline old", "tests.max-lost = 0").codes(&[]);
    scratch.write("r/meta/ci/job.json", token()).check("r --ignore meta", "").codes(&["secret-like-content"]);
}

#[test]
fn ignoring_by_a_flag_changes_the_digest_in_a_summary() {
    let scratch = with_a_passing_test();
    scratch.write("p.toml", "tests.min-run = 1");
    let digest = |flags: &str| {
        scratch.run(&format!("evidence check r --policy p.toml --format vsa {flags}")).json()["predicate"]["policy"]
            .clone()
    };
    assert_ne!(digest(""), digest("--ignore x"));
}

#[test]
fn no_pattern_hides_a_manifest_or_a_bundles_entry_and_a_list_makes_nothing_known() {
    let scratch = with_a_passing_test();
    scratch.write("r/b/t", junit("b!")).write("r/b/settings.json", "{}").draft("r/b", "1.0.0", "--accept t").exits(0);
    scratch.check("r --ignore b", "").codes(FAILED);
    scratch.check("r --accept b/t", "").codes(&[]);
    scratch.remove("r/b/t").check("r --ignore b", "").codes(&["entry-missing"]);

    let listed = with_a_passing_test();
    listed.write("r/a.json", "{}").shell("cd r && sha256sum a.json > SHA256SUMS").exits(0);
    listed.check("r", "").codes(UNKNOWN);
    listed.check("r --ignore a.json", "").codes(&[]);
    listed.write("r/a.json", "[1]").check("r --ignore a.json --ignore SHA*", "").codes(&["hash-mismatch"]);
}

const PACKERS: [&str; 6] = [
    "zip -qr ../r/a.whl .",
    "tar cf ../r/a .",
    "tar czf ../r/a.tgz .",
    "tar c . | zstd -q > ../r/a.zst",
    "gzip < t > ../r/t.gz",
    "xz < t > ../r/t.xz",
];

#[test]
fn a_packed_report_is_judged_in_a_folder_and_in_a_bundle() {
    for pack in PACKERS {
        let scratch = with_a_passing_test();
        scratch.write("in/t", junit("b c")).write("in/notes", "words").shell(&format!("cd in && {pack}")).exits(0);
        scratch.check("r --strict", "tests.min-run = 3").gate("tests.min-run", 3, true).says("the packed reports");
        scratch.write("in/t", junit("b c!")).shell(&format!("cd in && {pack}")).exits(0);
        scratch.check("r", "").codes(FAILED).says("k::c");
        scratch.check("r", &item_waiver("test = 'k::c'")).codes(&[]);
        scratch.draft("r", "1.0.0", "").exits(1).says("entry-not-passing");
        scratch.write("in/t", "<testsuite><testcase name='b'>").shell(&format!("cd in && {pack}")).exits(0);
        scratch.check("r", "").codes(&["entry-content-invalid"]);
    }
}

#[test]
fn excusing_one_report_of_an_archive_excuses_no_other() {
    for (first, second) in [("1", "2"), ("2", "1")] {
        let scratch = with_a_passing_test();
        scratch.write(&format!("in/{first}"), junit("b!")).write(&format!("in/{second}"), sarif(&["R 9.8 a 1"]));
        scratch.shell("cd in && zip -q ../r/a.zip 1 2").exits(0);
        scratch.check("r", &item_waiver("test = 'k::b'")).codes(FAILED).says(&format!("in `a.zip/{second}`"));
        scratch.check("r", "findings.max = { high = 1 }").codes(FAILED);
        scratch.check("r", &format!("findings.max = {{ high = 1 }}{}", item_waiver("test = 'k::b'"))).codes(&[]);
    }
}

#[test]
fn a_package_is_told_by_what_it_holds() {
    for (members, is_package) in [
        ("app-1/PKG-INFO", true),
        ("app-1.dist-info/WHEEL", true),
        ("META-INF/MANIFEST.MF", true),
        ("package/package.json", true),
        ("app/Makefile app/src/main.c", true),
        ("discovery-1/go.mod discovery-1/a.go", true),
        ("host/o/m@v1.0.0/go.mod", true),
        ("Makefile", false),
        ("target/A.class", false),
        ("Chart.yaml", false),
        ("a/b/c/x LICENSE run.sh junit.xml", false),
        ("pom.xml src/A.java target/surefire-reports/junit.xml", false),
        ("LICENSE coverage/sorter.js", false),
        ("logs/deep/PKG-INFO", false),
    ] {
        let scratch = with_a_passing_test();
        scratch.write("in/a/b/junit.xml", junit("b!"));
        for member in members.split(' ') {
            scratch.write(
                &format!("in/{member}"),
                if member.ends_with("junit.xml") { junit("c") } else { "words".into() },
            );
        }
        scratch.shell(&format!("cd in && tar czf ../r/results.tgz a/b/junit.xml {members}")).exits(0);
        let run = scratch.check("r", "").codes(if is_package { &[] } else { FAILED });
        assert_eq!(run.out.contains("reports inside a package"), is_package, "{members}");
    }
}

#[test]
fn an_archive_that_cannot_be_searched_does_not_pass() {
    for make in [
        "zip -q ../r/a data.json && mv ../r/a.zip ../r/a",
        "zip -q inner.zip t && tar cf ../r/a inner.zip",
        "gzip t && tar cf ../r/a t.gz",
        "zip -q -P word ../r/a t && mv ../r/a.zip ../r/a",
        "lz4 -q < t > ../r/a",
        "seq 9999 | gzip | head -c 999 > ../r/a",
        ": > trivy.json && zip -q ../r/a trivy.json && mv ../r/a.zip ../r/a",
    ] {
        let scratch = with_a_passing_test();
        scratch.write("in/t", junit("b!")).write("in/data.json", "{}").shell(&format!("cd in && {make}")).exits(0);
        scratch.check("r", "").codes(UNKNOWN);
        scratch.check("r --ignore a", "").codes(&[]);
    }
    let nested = with_a_passing_test();
    nested.shell("echo words | gzip > log.gz && tar cf r/a log.gz").exits(0);
    nested.check("r --strict", "").codes(&[]);
    let cut = with_a_passing_test();
    cut.write("in/t", junit("b")).shell("cd in && seq 99999 > z && tar cz t z | head -c 99999 > ../r/a").exits(0);
    cut.check("r", "").codes(&["entry-content-invalid"]);
}

#[test]
fn a_report_is_found_behind_any_amount_of_output() {
    let spread =
        format!("{{\n\"version\": \"2.1.0\",\n\"x\": \"{}\",\n{}", "y".repeat(300_000), &sarif(&["R 9.8 a 1"])[1..]);
    let spread = spread.replace(",\"version\":\"2.1.0\"", "").replace("\"version\":\"2.1.0\",", "");
    let ruff = std::fs::read_to_string(fixtures().join("linters/ruff.json")).unwrap();
    for report in [junit("b!"), sarif(&["R 9.8 a 1"]), spread, ruff, "TAP version 13\n1..1\nnot ok 1 - b\n".into()] {
        for (line, bytes) in
            [("[INFO] building\n", 131_056), ("[INFO] building\n", 700_000), ("{\"a\":1} sent\n", 300_000)]
        {
            let output = line.repeat(bytes / line.len());
            with_a_passing_test().write("r/log", output + &report).check("r", "").codes(FAILED);
        }
    }
}

fn attest(scratch: &Scratch, predicate_type: &str, predicate: Value) {
    let subject = json!([{"name": "app", "digest": {"sha256": sha256(b"app")}}]);
    let statement = json!({"_type": "https://in-toto.io/Statement/v1", "subject": subject, "predicateType": predicate_type, "predicate": predicate});
    let payload = BASE64_STANDARD.encode(statement.to_string());
    let envelope = json!({"payloadType": "application/vnd.in-toto+json", "payload": payload, "signatures": []});
    scratch.write("r/app", "app").write("r/a.jsonl", envelope.to_string());
}

#[test]
fn an_attested_sbom_meets_and_breaches_the_gates() {
    let (scratch, text) = (Scratch::new(), sbom(&[("printer@1", "AGPL-3.0-only")]));
    let bom: Value = serde_json::from_str(&text).unwrap();
    for predicate in [bom.clone(), json!({"Data": bom}), json!({"Data": text})] {
        attest(&scratch, "https://cyclonedx.org/bom", predicate);
        scratch.check("r --strict", "require.kinds = ['sbom', 'attestation']").codes(&[]);
        scratch.check("r", "components.deny-licenses = ['AGPL*']").codes(&["policy-components"]);
    }
    attest(&scratch, "https://cyclonedx.org/bom", json!({"parts": []}));
    scratch.check("r", "").codes(UNKNOWN);
}

#[test]
fn an_attested_scan_or_run_of_tests_is_judged() {
    let (scratch, vulns) = (Scratch::new(), "https://in-toto.io/attestation/vulns/v0.2");
    for (result, high) in [
        (json!({"id": "A", "severity": [{"score": "low"}, {"score": "5.2"}]}), 0),
        (json!({"id": "A", "severity": [{"score": "low"}, {"score": 9.8}]}), 1),
        (json!({"vulnerability": {"id": "A", "severity": {"score": "HIGH"}}}), 1),
        (json!({"id": "A"}), 1),
    ] {
        attest(&scratch, vulns, json!({"scanner": {"uri": "pkg:generic/scan@1", "result": [result]}}));
        scratch.check("r", "findings.max = { high = 0 }\nrequire.kinds = ['sarif']").gate(
            "findings.max.high",
            high,
            high == 0,
        );
    }
    attest(&scratch, vulns, json!({"scanner": {}}));
    scratch.check("r", "").codes(&["entry-content-invalid"]);
    let scan: Value = serde_json::from_str(&sarif(&["R 9.8 a 1"])).unwrap();
    attest(&scratch, "https://cosign.sigstore.dev/attestation/vuln/v1", json!({"scanner": {"result": scan}}));
    scratch.check("r", "").codes(FAILED);

    let tests = "https://in-toto.io/attestation/test-result/v0.1";
    attest(&scratch, tests, json!({"result": "PASSED", "passedTests": ["a"], "failedTests": ["b"]}));
    scratch.check("r", "").codes(FAILED);
    attest(&scratch, tests, json!({"result": "PASSED"}));
    scratch.check("r", "").codes(&[]);
    scratch.check("r", "tests.min-run = 1").codes(&["policy-evidence-missing"]);
}

#[test]
fn a_report_is_found_whatever_stands_before_it() {
    let compact = sarif(&["R 9.8 a 1"]);
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&compact).unwrap()).unwrap();
    for before in ["Scanning... ", "\x1b[0m", "50%\r", "banner\n  ", "```\ncode\n```\n"] {
        for report in [&compact, &pretty] {
            with_a_passing_test().write("r/log", format!("{before}{report}")).check("r", "").codes(FAILED);
        }
    }
    let lines = "{\"level\":\"info\"}\n".repeat(40);
    with_a_passing_test().write("r/log", format!("{lines}{compact}\n{lines}done\n")).check("r", "").exits(1);
    with_a_passing_test().write("r/log", format!("sent {compact} to the server\ndone\n")).check("r", "").codes(&[]);

    let scratch = Scratch::new();
    attest(&scratch, "https://in-toto.io/attestation/test-result/v0.1", json!({"result": "FAILED"}));
    scratch.write("r/t", junit("a")).write("r/a.jsonl", format!("Verification for app\n{}", scratch.read("r/a.jsonl")));
    scratch.check("r", "").codes(FAILED);
    attest(&scratch, "https://cosign.sigstore.dev/attestation/v1", json!({"Data": junit("a!")}));
    scratch.check("r", "").codes(UNKNOWN);
}

#[test]
fn a_bundle_or_a_list_in_an_archive_must_be_intact() {
    for pin in ["sha256sum t u > SHA256SUMS", "true"] {
        let scratch = with_a_passing_test();
        scratch.write("in/t", junit("b")).write("in/u", junit("c"));
        if pin == "true" {
            scratch.write("in/settings.json", "{}").draft("in", "1.0.0", "").exits(0);
        }
        scratch.shell(&format!("cd in && {pin} && tar cf ../r/a.tar .")).exits(0);
        scratch.check("r", "").codes(&[]);
        assert!(scratch.run("evidence facts r").out.contains("\"a.tar/u\""));
        scratch.shell("cd in && rm u && tar cf ../r/a.tar .").exits(0);
        scratch.check("r", "").codes(&["entry-missing"]);
    }
}

#[test]
fn vex_clears_no_version_that_it_calls_affected_and_a_later_statement_overrules_an_analysis() {
    let scratch = Scratch::new();
    let bom = |components: Value, vulnerability: Value| {
        json!({"bomFormat": "CycloneDX", "specVersion": "1.6", "components": components, "vulnerabilities": [vulnerability]}).to_string()
    };
    let package = json!([{"name": "a", "version": "1", "purl": "pkg:npm/a@1", "bom-ref": "a"}]);
    let cleared = json!({"state": "not_affected", "lastUpdated": "2025-01-01T00:00:00Z"});
    let versions = json!([{"version": "1", "status": "affected"}, {"version": "2", "status": "unaffected"}]);
    scratch.write("r/s", bom(package.clone(), json!({"id": "V", "affects": [{"ref": "a"}]})));
    scratch.write(
        "r/v",
        bom(
            json!([]),
            json!({"id": "V", "analysis": cleared, "affects": [{"ref": "pkg:npm/a", "versions": versions}]}),
        ),
    );
    scratch.check("r", "findings.vex = true").codes(FAILED);
    scratch.check("r", "").says("set `vex = true`");

    scratch.write("r/s", bom(package, json!({"id": "V", "analysis": cleared, "affects": [{"ref": "a"}]})));
    for (year, codes) in [(2024, &[][..]), (2026, FAILED)] {
        let analysis = json!({"state": "exploitable", "lastUpdated": format!("{year}-01-01T00:00:00Z")});
        scratch
            .write("r/v", bom(json!([]), json!({"id": "V", "analysis": analysis, "affects": [{"ref": "pkg:npm/a"}]})));
        scratch.check("r", "findings.vex = true").codes(codes);
    }
}
