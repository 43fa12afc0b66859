//! The dialects of `findings` that linters write, and what they share with SARIF.

use serde_json::{Value, json};

use crate::reports::{result, scan_by, with};
use crate::support::*;

fn made(name: &str) -> String {
    std::fs::read_to_string(fixtures().join("linters").join(name)).unwrap()
}

fn entry(report: &str) -> Value {
    Scratch::new().write("report", report).run("evidence facts report").exits(0).json()["entries"][0].take()
}

fn check(report: &str) -> Run {
    Scratch::new().write("report", report).run("evidence check report --json")
}

/// The given keys of each finding, sorted.
fn items(report: &str, keys: &str) -> Vec<String> {
    let row =
        |item: &Value| Vec::from_iter(keys.split(' ').map(|key| item[key].to_string().replace('"', ""))).join(" ");
    let mut rows = Vec::from_iter(entry(report)["findings"]["items"].as_array().unwrap().iter().map(row));
    rows.sort();
    rows
}

/// The status, then the severity of each finding, and then `unread` if the scanner has left something out.
/// `facts` keeps the items and `check` does not, so both are asked.
fn outcome(report: &str) -> String {
    let (status, verdict) = (entry(report)["status"].as_str().unwrap().to_owned(), check(report).json());
    assert_eq!(verdict["ok"], status == "pass" || status == "warn", "{report}");
    let is_unread = verdict["warnings"].as_array().unwrap().contains(&json!("scan-incomplete"));
    let unread = is_unread.then(|| "unread".to_owned());
    Vec::from_iter([status].into_iter().chain(items(report, "severity")).chain(unread)).join(" ")
}

const LEAK: &str = r#"[{"RuleID":"key","Description":"A key","StartLine":3,"EndLine":4,"Match":"k = hush-hush","Secret":"hush-hush","File":"a.py","Commit":"","Fingerprint":"a.py:key:3"}]"#;

fn leak_as_sarif() -> String {
    scan_by("gitleaks", &[result("key note a.py 3")])
        .replace(r#","level":"note""#, "")
        .replace("the scanner's own words", "key has detected secret for file a.py.")
}

#[test]
fn a_linters_own_format_agrees_with_its_sarif() {
    let pair = |name: &str| (made(&format!("{name}.json")), made(&format!("{name}.sarif")));
    for ((own, sarif), expected) in [
        (pair("ruff"), "fail high high high"),
        (pair("bandit"), "fail high low low medium medium"),
        (pair("bandit-broken"), "blocked"),
        (pair("eslint"), "fail high high medium"),
        (pair("eslint-unused"), "pass"),
        (pair("golangci-lint"), "fail high high low medium"),
        (pair("semgrep-partial"), "pass unread"),
        (pair("semgrep-broken"), "blocked"),
        ((made("eslint-with-metadata.json"), made("eslint.sarif")), "fail high high medium"),
        ((LEAK.to_owned(), leak_as_sarif()), "fail high"),
    ] {
        assert_eq!([outcome(&own), outcome(&sarif)], [expected; 2], "{own}");
        assert_eq!([&entry(&own)["kind"], &entry(&sarif)["kind"]], ["findings", "sarif"]);
        let keys = "tool rule path line severity suppressed";
        assert_eq!(items(&own, keys), items(&sarif, keys));
        // A finding that is in both reports counts once.
        let high = entry(&own)["findings"]["high"].clone();
        let scratch = Scratch::new();
        let run = scratch.write("r/own", own).write("r/sarif", sarif).check("r", "[findings]\nmax = { high = 9 }");
        if high != 0 {
            run.gate("findings.max.high", high, true);
        }
    }
}

#[test]
fn an_own_format_keeps_what_its_sarif_loses() {
    let keys = "tool rule path line endLine severity helpUri";
    let own = items(&made("semgrep.json"), keys);
    assert_eq!(own[3], "Semgrep OSS shell app.py 9 12 critical null");
    // Semgrep's SARIF has no level for `CRITICAL`. Its JSON leaves out what `nosemgrep` suppresses.
    let mut sarif = items(&made("semgrep.sarif"), keys);
    sarif.retain(|row| !row.contains("app.py 8"));
    assert_eq!(Vec::from_iter(own.iter().map(|row| row.replace("critical", "high"))), sarif);
    assert_eq!(
        [outcome(&made("eslint-broken.json")), outcome(&made("eslint-broken.sarif"))],
        ["blocked high", "blocked"]
    );
}

#[test]
fn findings_have_the_keys_that_their_format_has() {
    let eqeqeq = "eqeqeq 4 4 Require the use of `===` and `!==` https://eslint.org/docs/latest/rules/eqeqeq";
    for (report, first) in [
        (made("eslint.sarif"), eqeqeq),
        (made("eslint-with-metadata.json"), eqeqeq),
        (made("ruff.json"), "F401 1 1 null https://docs.astral.sh/ruff/rules/unused-import"),
        (made("ruff-gitlab.json"), "F401 1 1 null null"),
        (made("bandit.json"), "B101 6 6 null https://bandit.readthedocs.io/en/1.9.4/plugins/b101_assert_used.html"),
        (made("eslint-checkstyle.xml"), "eslint.rules.eqeqeq 4 null null null"),
        (
            made("clippy.jsonl"),
            "clippy::eq_op 9 9 null https://rust-lang.github.io/rust-clippy/rust-1.95.0/index.html#eq_op",
        ),
        (LEAK.to_owned(), "key 3 4 A key null"),
    ] {
        assert_eq!(items(&report, "rule line endLine description helpUri")[0], first);
    }
    assert_eq!(items(&made("eslint-checkstyle.xml"), "path")[0], "/build/shop/app.js");
    let dependency = r#"{"results":[{"check_id":"r","extra":{"severity":"HIGH","metadata":{"sca-vuln-database-identifier":"CVE-2030-1"},"sca_info":{"dependency_match":{"found_dependency":{"package":"zip","version":"1.2"}}}}}]}"#;
    assert_eq!(items(dependency, "package packageVersion aliases"), ["zip 1.2 [CVE-2030-1]"]);
}

#[test]
fn no_output_has_the_secret_that_gitleaks_quotes() {
    for command in ["facts", "check", "check --json"] {
        let run = Scratch::new().write("report", LEAK).run(&format!("evidence {command} report")).says("a.py");
        assert!(!run.out.contains("hush") && !run.err.contains("hush"));
    }
}

#[test]
fn each_scale_and_each_sign_of_failure_is_read() {
    let issue =
        |severity: &str| json!([{"check_name": "r", "severity": severity, "location": {"path": "a"}}]).to_string();
    for (severity, expected) in [
        ("info", "pass low"),
        ("minor", "warn medium"),
        ("MAJOR", "fail high"),
        ("critical", "fail critical"),
        ("blocker", "fail critical"),
    ] {
        assert_eq!(outcome(&issue(severity)), expected);
    }
    for (report, expected) in [
        (r#"[{"filePath":"a","messages":[]}]"#, "pass"),
        (r#"[{"filePath":"a","messages":[{"ruleId":null,"severity":1}]}]"#, "pass unread"),
        (r#"[{"code":"A","filename":"a","location":null,"end_location":null}]"#, "fail high"),
        (r#"[{"code":"A","filename":"a","location":null,"end_location":null,"severity":"warning"}]"#, "warn medium"),
        (r#"{"results":[{"test_id":"B1","issue_severity":"UNDEFINED"}]}"#, "warn medium"),
        (r#"{"results":[],"errors":[],"paths":{"scanned":["a"]}}"#, "pass"),
        (r#"{"results":[],"errors":[{}],"paths":{"scanned":["a"]}}"#, "blocked"),
        (r#"{"results":[{"check_id":"r","extra":{"severity":"ERROR","is_ignored":true}}]}"#, "pass high"),
        (r#"{"Issues":null,"Report":{"Linters":[]}}"#, "pass"),
        (r#"{"Issues":[],"Report":{"Error":"timeout"}}"#, "blocked"),
        (r#"{"Issues":[],"Report":{"Warnings":[{"Text":"Can't run linter x"}]}}"#, "pass unread"),
        (r#"{"Issues":[],"Report":{"Warnings":[{"Text":"x is deprecated"}]}}"#, "pass"),
        (r#"<checkstyle version="4.3"/>"#, "pass"),
        (
            r#"<checkstyle><file name="a"><error severity="info"/><error severity="warning"/></file></checkstyle>"#,
            "warn low medium",
        ),
        (r#"<checkstyle><file name="a"><error/></file></checkstyle>"#, "fail high"),
        (r#"<checkstyle><file name="a"><exception>x</exception></file></checkstyle>"#, "blocked"),
    ] {
        assert_eq!(outcome(report), expected, "{report}");
    }
}

#[test]
fn cargo_has_finished_only_if_it_says_so() {
    const GOOD: &str = r#"{"reason":"build-finished","success":true}"#;
    const BAD: &str = r#"{"reason":"build-finished","success":false}"#;
    const WARNING: &str = r#"{"reason":"compiler-message","message":{"level":"warning","code":{"code":"unused"},"spans":[{"file_name":"a.rs"}]}}"#;
    const SUMMARY: &str = r#"{"reason":"compiler-message","message":{"level":"warning","code":null,"spans":[]}}"#;
    let denied = WARNING.replace("warning", "error");
    let uncompiled = denied.replace("unused", "E0308");
    for (lines, expected) in [
        (vec![GOOD], "pass"),
        (vec!["   Checking shop", WARNING, SUMMARY, GOOD, "    Finished"], "warn medium"),
        (vec![WARNING], "blocked medium"),
        (vec![GOOD, WARNING], "blocked medium"),
        (vec![BAD], "blocked"),
        (vec![BAD, GOOD], "blocked"),
        (vec![&denied, BAD], "fail high unread"),
        (vec![&denied, BAD, BAD], "blocked high unread"),
        (vec![&denied, &uncompiled, BAD], "blocked high high unread"),
    ] {
        assert_eq!(outcome(&lines.join("\n")), expected, "{lines:?}");
    }
    assert_eq!(outcome(&made("clippy.jsonl")), "fail high high medium medium medium medium unread");
    for other in [&WARNING[..40], r#"{"type":"test","event":"failed"}"#, r#"{"reason":"build-finished"}"#] {
        check(&[GOOD, other].join("\n")).exits(1).says("entry-content-invalid");
    }
}

#[test]
fn a_report_in_which_a_finding_could_hide_is_an_error() {
    for report in [
        r#"[{"filePath":"a","messages":{}}]"#,
        r#"[{"filePath":"a","messages":[]},{"filePath":"b"}]"#,
        r#"[{"filePath":"a","messages":[{"ruleId":"r","severity":"2"}]}]"#,
        r#"[{"code":"A","filename":"a","location":{},"end_location":{},"severity":2}]"#,
        r#"{"generated_at":"","metrics":{"_totals":{}}}"#,
        r#"{"generated_at":"","metrics":{"_totals":{}},"results":[],"errors":"x"}"#,
        r#"{"results":[{"test_id":"B1","issue_severity":"GRAVE"}]}"#,
        r#"{"results":[{"check_id":"r","extra":{}}]}"#,
        r#"{"results":null,"errors":[],"paths":{"scanned":[]}}"#,
        r#"{"Issues":{},"Report":{"Linters":[]}}"#,
        r#"{"Issues":[],"Report":{"Error":true}}"#,
        r#"[{"check_name":"r","severity":"grave","location":{"path":"a"}}]"#,
        r#"<checkstyle><file name="a"><violation/></file></checkstyle>"#,
    ] {
        check(report).exits(1).says("entry-content-invalid");
    }
    for name in
        ["ruff.json", "bandit.json", "semgrep.json", "eslint.json", "golangci-lint.json", "eslint-checkstyle.xml"]
    {
        let whole = made(name);
        check(&whole[..whole.len() - 10]).exits(1).says("entry-content-invalid");
    }
}

#[test]
fn ordinary_json_is_no_linters_report() {
    for text in [
        r#"{"results":[],"errors":[]}"#,
        r#"{"Issues":[],"Stats":{}}"#,
        r#"[{"code":"A","filename":"a","message":"m"}]"#,
        r#"[{"description":"d","location":{"path":"a"}}]"#,
        r#"{"reason":"other"}"#,
    ] {
        let scratch = Scratch::new();
        let facts = scratch.write("r/a", text).write("r/b", LEAK).run("evidence facts r").json();
        assert_eq!(facts["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "findings").count(), 1);
    }
}

fn log(run: Value) -> String {
    let mut whole = json!({"tool": {"driver": {"name": "x"}}, "results": []});
    whole.as_object_mut().unwrap().extend(run.as_object().unwrap().clone());
    json!({"version": "2.1.0", "runs": [whole]}).to_string()
}

#[test]
fn a_notification_inherits_its_level() {
    let descriptors = json!([{"id": "crash", "defaultConfiguration": {"level": "error"}}, {"id": "fine", "defaultConfiguration": {"level": "note"}}]);
    let tool = json!({"driver": {"name": "x", "notifications": descriptors}});
    let said = |notification: Value| json!({"toolExecutionNotifications": [notification]});
    let raised = json!([{"descriptor": {"id": "fine"}, "configuration": {"level": "error"}}]);
    for (invocation, expected) in [
        (said(json!({"descriptor": {"id": "crash"}})), "blocked"),
        (said(json!({"descriptor": {"index": 0}})), "blocked"),
        (said(json!({"descriptor": {"id": "crash"}, "level": "note"})), "pass"),
        (said(json!({"descriptor": {"id": "fine"}})), "pass"),
        (with(said(json!({"descriptor": {"id": "fine"}})), "notificationConfigurationOverrides", raised), "blocked"),
        (said(json!({})), "pass unread"),
        (json!({"toolConfigurationNotifications": [{"level": "warning"}]}), "pass unread"),
    ] {
        assert_eq!(outcome(&log(json!({"tool": tool, "invocations": [invocation]}))), expected, "{invocation}");
    }
    for invocation in [said(json!({"level": "fatal"})), json!({"toolExecutionNotifications": {"level": "error"}})] {
        check(&log(json!({"invocations": [invocation]}))).exits(1).says("entry-content-invalid");
    }
}

#[test]
fn a_suppressions_state_is_its_status() {
    for (suppression, expected) in [
        (json!({"state": "accepted"}), "pass high"),
        (json!({"state": "underReview"}), "fail high"),
        (json!({"state": "rejected", "status": "accepted"}), "fail high"),
    ] {
        assert_eq!(
            outcome(&scan_by("x", &[with(result("R error a 1"), "suppressions", json!([suppression]))])),
            expected
        );
    }
}

#[test]
fn an_absolute_base_belongs_to_the_path() {
    let bases = json!({
        "SRCROOT": {"uri": "file:///shop/"}, "API": {"uri": "file:///shop/api/"}, "SDK": {"uri": "file:///opt/sdk/"},
        "LIB": {"uri": "lib/", "uriBaseId": "SDK"}, "ROOTPATH": {"uri": "file:///"}, "MAPPED": {"uri": "file:///clone/"},
    });
    for (base, path) in [
        ("SRCROOT", "a.c"),
        ("ROOTPATH", "a.c"),
        ("MAPPED", "a.c"),
        ("UNLISTED", "a.c"),
        ("API", "api/a.c"),
        ("SDK", "/opt/sdk/a.c"),
        ("LIB", "/opt/sdk/lib/a.c"),
        ("file:///shop/web", "web/a.c"),
    ] {
        let mut found = result("R note a.c 1");
        found["locations"][0]["physicalLocation"]["artifactLocation"]["uriBaseId"] = base.into();
        let repository = json!([{"mappedTo": {"uriBaseId": "MAPPED"}}]);
        let run = json!({"originalUriBaseIds": bases, "versionControlProvenance": repository, "results": [found]});
        assert_eq!(items(&log(run), "path"), [path], "{base}");
    }
}

#[test]
fn only_a_score_may_be_repeated_and_the_higher_counts() {
    let score = |value: &str| format!(r#""security-severity":"{value}""#);
    // The keys of a large object are sorted, and those of a small one are not.
    for others in [0, 60] {
        let scan = |members: &[String]| {
            let padding = (0..others).map(|number| format!(r#""{}{number}":0"#, ["a", "z"][number % 2]));
            let properties = Vec::from_iter(padding.chain(members.iter().cloned())).join(",");
            scan_by("x", &[result("R 1.0 a 1")]).replace(&score("1.0"), &properties)
        };
        assert_eq!(outcome(&scan(&["2.3", "3.7"].map(score))), "pass low");
        assert_eq!(outcome(&scan(&["9.8", "3.7"].map(score))), "fail critical");
        assert_eq!(outcome(&scan(&["0", "3.7", "2", "7.0"].map(score))), "fail high");
        check(&scan(&["1"; 5].map(score))).exits(1).says("stands twice");
        check(&scan(&[r#""tags":1"#; 2].map(String::from))).exits(1).says("stands twice");
    }
    let manifest = format!(r#"{{"bundleVersion":"1.2.0",{},{}}}"#, score("1"), score("1"));
    Scratch::new().write(MANIFEST, manifest).verify(MANIFEST).exits(1).says("stands twice");
}
