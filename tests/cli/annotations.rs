//! What an author acts on: annotations, messages, and the order of the summary.

use serde_json::{Value, json};

use crate::outputs::formats;
use crate::reports::*;
use crate::support::*;

const GATES: &str = "[coverage]\nmin-changed = 80\n[findings]\nmax-changed = { high = 0 }\n";
const FAILED: &str = "<testsuite name='s'><testcase classname='cart' name='adds' file='/ci/shop/tests/test_cart.py' \
                      line='2'><failure message='expected 7, got 8'/></testcase></testsuite>";

fn described_scan(tool: &str, rule: Value, results: &[Value]) -> String {
    let driver = json!({"name": tool, "rules": [rule]});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}).to_string()
}

fn saying(text: &str) -> Value {
    with(result("R error a.py 1"), "message", json!({"text": text}))
}

/// It adds lines 3 to 6 to `src/cart.py` and a file of each other group. The reports are from another machine.
fn pull_request() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "ev\n*.toml\n").write("src/cart.py", "a\nb\nc\n").write("tests/test_cart.py", "t\n");
    for command in ["init -q", "add -A", "commit -qm one", "checkout -qb pr"] {
        scratch.git(command);
    }
    scratch.write("src/cart.py", "a\nb\nw\nx\ny\nz\nc\n").write("tests/test_cart.py", "t\nu\n");
    scratch.write("src/new.py", "n\n").write("README.md", "r\n").git("add -A");
    scratch.git("commit -qm two");
    let mut spanning = result("E7 error file:///ci/shop/src/cart.py 1");
    spanning["locations"][0]["physicalLocation"]["region"]["endLine"] = 4.into();
    let rule = json!({"id": "E7", "shortDescription": {"text": "A blind except"}, "helpUri": "https://example.org/E7"});
    let old = result("OLD error file:///ci/shop/src/cart.py 7");
    scratch.write("ev/lint.sarif", described_scan("lint", rule, &[spanning, old])).write("ev/junit.xml", FAILED);
    scratch.write("ev/lcov.info", lcov(&[("/ci/shop/src/cart.py", "1110010")])).write("p.toml", GATES);
    scratch
}

fn judge(scratch: &Scratch, flags: &str) -> Run {
    scratch.run(&format!("evidence check ev --policy p.toml --since main --now {NOW} {flags}"))
}

#[test]
fn what_people_read_of_a_pull_request() {
    let scratch = pull_request();
    let [base, head] = ["main", "pr"].map(|name| scratch.git(&format!("rev-parse {name}")));
    for format in ["text", "markdown", "github", "gitlab", "html"] {
        let run = judge(&scratch, &format!("--messages --format {format}")).exits(1);
        let shown = (run.out + &run.err).replace(&base, "BASE").replace(&head, "HEAD");
        let body = shown.split_once("<body>").and_then(|(_, body)| body.split_once("<footer>"));
        insta::assert_snapshot!(format, body.map_or(shown.as_str(), |(body, _)| body));
    }
}

#[test]
fn sarif_has_the_same_places() {
    let log = judge(&pull_request(), "--format sarif").exits(1).json();
    let place = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        json!([place["artifactLocation"]["uri"], place["region"]["startLine"], place["region"]["endLine"]])
    };
    let places: Vec<_> = log["runs"][0]["results"].as_array().unwrap().iter().map(place).collect();
    for expected in [json!(["tests/test_cart.py", 2, 2]), json!(["src/cart.py", 3, 3]), json!(["src/cart.py", 4, 5])] {
        assert!(places.contains(&expected), "no {expected} in {places:?}");
    }
}

#[test]
fn what_is_excused_is_no_error_on_the_source() {
    let scratch = pull_request();
    let waivers = ["policy-coverage", "policy-findings"].map(|code| item_waiver(&format!("code = '{code}'")));
    scratch.write("p.toml", GATES.to_owned() + &waivers.concat());
    let run = judge(&scratch, "--format github --accept junit.xml").exits(0).lacks("::error");
    run.says("::warning file=tests/test_cart.py,line=2,").says("::warning file=src/cart.py,line=4,endLine=5,");
    judge(&scratch, "--format gitlab --accept junit.xml").exits(0).lacks("major");
    scratch.write("p.toml", GATES.to_owned() + &item_waiver("test = 'cart::adds'"));
    judge(&scratch, "--format github").exits(1).lacks("failed-test");
}

#[test]
fn the_summary_has_what_github_does_not_show() {
    let scratch = Scratch::new();
    for job in 0..12 {
        scratch.write(&format!("ev/{job}.xml"), junit(&format!("everywhere! a{job}! b{job}! c{job}! d{job}! e{job}!")));
    }
    scratch.write("ev/log.txt", token());
    let run = scratch.run("evidence check ev --format github --job-summary").exits(1);
    let titles: Vec<_> = run.out.lines().filter_map(|line| line.split("title=").nth(1)?.split(':').next()).collect();
    assert_eq!(titles[..10], [&["secret-like-content"][..], &["failed-test"; 9]].concat());
    assert_eq!(run.out.matches("A failed test: `k::everywhere`").count(), 1);
    assert_eq!(run.err.matches("| failed test |").count(), 61);
}

#[test]
fn a_scan_that_a_gate_passes_is_not_shown_as_failed() {
    let scratch = Scratch::new();
    let dated =
        |day: &str| junit("a").replace("name=\"s\"", &format!("name=\"s\" timestamp=\"2026-03-{day}T12:00:00Z\""));
    scratch.write("old/1.xml", dated("14")).write("old/2.xml", dated("02")).write("new/1.xml", junit("a"));
    for folder in ["old", "new"] {
        scratch.write(&format!("{folder}/old.sarif"), sarif(&["R1 error a.py 1"]));
    }
    let policy = "[findings]\nmax-new = { high = 0 }";
    let report = scratch.check("new --baseline old", policy).codes(&[]).json();
    assert!(report["verifiedEntries"].as_array().unwrap().iter().any(|row| row["status"] == "fail"));
    let check =
        |format: &str| scratch.run(&format!("evidence check new --baseline old --policy p.toml --format {format}"));
    for format in ["text", "markdown", "html"] {
        let run = check(format).exits(0).says("gated").says("Against the baseline of 2026-03-14");
        run.lacks(" fail ").lacks("`fail`").lacks(">fail<");
    }
    scratch.write("new/new.sarif", sarif(&["R2 error a.py 1"]));
    check("markdown").exits(1).says("| `new.sarif` | `sarif` | `fail` |").says("| `old.sarif` | `sarif` | `gated` |");
}

fn messages_of(report: impl AsRef<[u8]>) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("ev/report", report).write("p.toml", item_waiver("code = 'secret-like-content'"));
    let [plain, mut asked] = ["", "--messages"].map(|flag| {
        scratch
            .run(&format!("evidence check ev --policy p.toml --json {flag}"))
            .exits(1)
            .says("entry-not-passing")
            .json()
    });
    let messages = asked.as_object_mut().unwrap().shift_remove("messages").unwrap_or(json!([]));
    assert_eq!(plain, asked, "the flag changes nothing else");
    messages.as_array().unwrap().iter().map(|row| row["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_dialect_gives_the_first_line_of_a_failure() {
    let text = "\n  1 &lt; 2 is false\n  at /home/kim/a.py";
    let failure = format!("<failure><message>{text}</message><stack-trace>trace</stack-trace></failure>");
    let case =
        format!("<test-case name='a' result='Passed'/><test-case name='b' result='Failed'>{failure}</test-case>");
    let go = |action: &str, output: &str| json!({"Action": action, "Package": "p", "Test": "TestA", "Output": output});
    let events =
        [go("run", ""), go("output", "printed\n"), go("output", "    a_test.go:7: 1 < 2 is false\n"), go("fail", "")];
    let ctrf =
        json!({"tests": [{"name": "a", "status": "failed", "message": "\u{1b}[31m1 < 2\u{1b}[0m is false\nmore"}]});
    for report in [
        format!("<testsuite><testcase name='a'><failure message=''>{text}</failure></testcase></testsuite>"),
        "<testsuite><testcase name='a'><error message='1 &lt; 2 is false&#10;more'>b</error></testcase></testsuite>"
            .into(),
        format!("<test-run result='Failed' total='2'><test-suite result='Failed'>{case}</test-suite></test-run>"),
        format!("<test-results total='2' failures='1'>{case}</test-results>"),
        format!(
            "<assemblies><assembly total='1' failed='1'><test name='a' result='Fail'>{failure}</test></assembly></assemblies>"
        ),
        format!(
            "<testng-results><class name='c'><test-method name='a' status='FAIL'><exception><message>{text}</message>\
             </exception></test-method><test-method name='s' is-config='true' status='FAIL'><exception><message>setup\
             </message></exception></test-method></class></testng-results>"
        ),
        format!(
            "<TestRun><Results><UnitTestResult testName='a' outcome='Failed'><Output><ErrorInfo><Message>{text}</Message>\
             </ErrorInfo></Output></UnitTestResult></Results></TestRun>"
        ),
        "TAP version 13\nnot ok 1 a\n  ---\n  error: |-\n    1 < 2 is false\n    more\n  ...\n1..1\n".into(),
        "1..1\nnot ok 1 a\n  ---\n  message: '1 < 2 is false'\n  ...\n".into(),
        "1..2\nnot ok 1 a\n# the next title\nnot ok 2 b\n# (in test file a.bats, line 2)\n#   1 < 2 is false\n".into(),
        json!({"reportFormat": "CTRF", "results": ctrf}).to_string(),
    ] {
        assert_eq!(messages_of(&report), ["1 < 2 is false"], "{report}");
    }
    assert_eq!(messages_of(events.map(|event| format!("{event}\n")).concat()), ["a_test.go:7: 1 < 2 is false"]);
}

#[test]
fn the_failures_of_real_runners_have_a_message() {
    for (name, first) in [
        ("jest-mixed.json", "Error: no"),
        ("vitest-mixed.json", "Error: no"),
        ("playwright-mixed.json", "Error: no"),
        ("mocha-mixed.json", "no"),
        ("node.tap", "no"),
        ("bats.tap", "`@test \"keeps # TODO comments\" { false; }' failed"),
    ] {
        assert_eq!(messages_of(std::fs::read(fixtures().join("runners").join(name)).unwrap())[0], first, "{name}");
    }
}

#[test]
fn a_message_is_masked_and_then_cut() {
    let of_finding = |text: &str| messages_of(scan_by("lint", &[saying(text)]));
    assert_eq!(of_finding("two\n  lines"), ["two lines"]);
    assert_eq!(of_finding(&"é".repeat(300)), ["é".repeat(200) + "…"]);
    assert_eq!(of_finding(&format!("{} {}", "x".repeat(185), token())), ["[masked]"]);
    let wrapped = format!("got {}\n{}", &token()[..20], &token()[20..]);
    assert_eq!(
        messages_of(format!("<testsuite><testcase name='a'><failure>{wrapped}</failure></testcase></testsuite>")),
        ["[masked]"]
    );
    let rule = json!({"id": "R", "messageStrings": {"m": {"text": "{1} hides {0} {x}"}}});
    let found = with(saying(""), "message", json!({"id": "m", "arguments": ["a", "b"]}));
    assert_eq!(messages_of(described_scan("lint", rule, &[found])), ["b hides a {x}"]);
}

#[test]
fn the_message_of_a_finding_about_a_secret_is_never_shown() {
    let scan = |tool: &str, key: &str, value: Value| {
        let rule = with(json!({"id": "R", "shortDescription": {"text": "Something"}}), key, value);
        described_scan(tool, rule, &[saying("plum")])
    };
    let gitlab = |sort: &str| {
        let found = json!({"name": "AWS", "description": "plum", "severity": "High", "identifiers": [{"value": "R"}]});
        let run = json!({"scanner": {"name": "s"}, "status": "success", "type": sort});
        json!({"version": "15.0.0", "scan": run, "vulnerabilities": [found]}).to_string()
    };
    let trivy = |list: &str| {
        let found = json!([{"RuleID": "R", "ID": "R", "Title": "AWS", "Severity": "HIGH", "Match": "plum"}]);
        json!({"SchemaVersion": 2, "Results": [{"Target": "a", list: found}]}).to_string()
    };
    let semgrep = |weakness: &str| {
        let extra = json!({"severity": "ERROR", "message": "plum", "metadata": {"cwe": [weakness]}});
        json!({"results": [{"check_id": "R", "path": "a", "extra": extra}]}).to_string()
    };
    for report in [scan("lint", "name", json!("n")), gitlab("sast"), trivy("Misconfigurations"), semgrep("CWE-89")] {
        assert_eq!(messages_of(&report), ["plum"], "{report}");
    }
    for report in [
        scan("Gitleaks", "name", json!("n")),
        scan("TruffleHog", "name", json!("n")),
        scan("detect-secrets", "name", json!("n")),
        scan("lint", "name", json!("hardcoded_password_string")),
        scan("lint", "shortDescription", json!({"text": "A Token in the code"})),
        scan("lint", "fullDescription", json!({"text": "Credentials must not be stored"})),
        scan("lint", "properties", json!({"tags": ["security", "secret"]})),
        scan("lint", "helpUri", json!("https://example.org/api-key")),
        scan_by("lint", &[with(saying("plum"), "ruleId", json!("no-tokens"))]),
        scan_by("lint", &[saying("Possible hardcoded password: plum")]),
        gitlab("secret_detection"),
        trivy("Secrets"),
        semgrep("CWE-798"),
    ] {
        assert!(messages_of(&report).is_empty(), "{report}");
    }
}

#[test]
fn only_the_flag_shows_a_message_in_any_format() {
    let scratch = Scratch::new();
    scratch.write("b/junit.xml", junit("a!")).write("b/lint.sarif", sarif(&["R error a.py 1"]));
    scratch.draft("b", "1.0.0", "--accept junit-xml --accept lint-sarif").exits(0);
    scratch.write("old/junit.xml", junit("a")).write("old/lint.sarif", sarif(&[]));
    for command in ["check b", "verify b --allow-unsigned", "diff old b"] {
        for format in formats().into_iter().filter(|format| !["junit", "vsa"].contains(&format.as_str())) {
            let run = |flag: &str| scratch.run(&format!("evidence {command} --now {NOW} --format {format} {flag}"));
            let exit = run("").lacks("own words").exit;
            run("--messages").exits(exit).says("s own words").says("the runner").says("the scanner");
        }
    }
    let verifier = evidence_bundle::Verifier::new(std::time::SystemTime::now());
    let shows = |flag| verifier.clone().messages(flag).check(&[scratch.path("b")]).to_json().contains("own words");
    assert!(shows(true) && !shows(false));
}

#[test]
fn what_is_past_the_limit_on_marks_is_still_counted() {
    let results: Vec<_> = (1..=1003).map(|line| result(&format!("R error a.py {line}"))).collect();
    let tests: String = (1..=1003).map(|number| format!("t{number}! ")).collect();
    for report in [scan_by("scan", &results), junit(&tests)] {
        let scratch = Scratch::new();
        scratch.write("ev/report", report).write("p.toml", item_waiver("test = 'other'"));
        scratch.run("evidence check ev --policy p.toml --format html").exits(1).says("<p>And 3 more.</p>");
    }
}
