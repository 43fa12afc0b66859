//! The reports of JavaScript's runners, linters that pose as tests, and what is known of single tests and lines.

use serde_json::{Value, json};

use crate::support::*;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(fixtures().join("runners").join(name)).unwrap()
}

#[track_caller]
fn entry(report: &str) -> Value {
    Scratch::new().write("report", report).run("evidence facts report").exits(0).json()["entries"][0].take()
}

fn check(report: &str, policy: &str) -> Run {
    Scratch::new().write("report", report).write("p.toml", policy).run("evidence check report --policy p.toml --json")
}

/// The status, how many tests passed, failed, were skipped and were flaky, and what else went wrong.
#[track_caller]
fn summary(report: &str) -> String {
    let entry = entry(report);
    let (status, tests) = (entry["status"].as_str().unwrap(), &entry["tests"]);
    // Without a policy, no items are kept.
    Scratch::new().write("report", report).run("evidence check report").exits(i32::from(status != "pass"));
    let counts = ["passed", "failed", "skipped", "flaky"].map(|key| tests[key].to_string()).join(" ");
    let note = |key: &str, word: &'static str| if tests[key] == true { word } else { "" };
    format!("{status} {counts}{}{}", note("failedOutsideTests", " outside"), note("cutShort", " cut"))
}

#[track_caller]
fn assert_broken(report: &str) {
    let run = check(report, "").codes(&["entry-content-invalid"]);
    assert!(!run.out.contains("private"), "{}", run.out);
}

/// A fixture with one value set.
fn edited(name: &str, pointer: &str, value: Value) -> String {
    Scratch::new().write("a", fixture(name)).set("a", pointer, value).read("a")
}

#[test]
fn a_runners_own_format_agrees_with_its_junit() {
    for (tool, dialect) in [("jest", "jest"), ("vitest", "jest"), ("mocha", "mocha"), ("playwright", "playwright")] {
        for (run, status) in [("good", "pass"), ("mixed", "fail")] {
            let [own, junit] = ["json", "xml"].map(|ending| entry(&fixture(&format!("{tool}-{run}.{ending}"))));
            assert_eq!(
                [&own["kind"], &own["dialect"], &own["status"], &junit["status"]],
                ["tests", dialect, status, status]
            );
            assert!(own["created"].is_string(), "{tool}");
            for key in ["total", "failed", "skipped"] {
                assert_eq!(own["tests"][key], junit["tests"][key], "{tool} {run} {key}");
            }
        }
        assert_eq!(summary(&fixture(&format!("{tool}-mixed.json"))), "fail 2 1 1 1", "{tool}");
    }
}

#[test]
fn a_run_that_broke_is_never_a_pass() {
    for (name, expected) in [
        ("jest-unloadable", "fail 1 0 0 0 outside"),
        ("jest-hook", "fail 1 0 0 0 outside"),
        ("vitest-unloadable", "fail 2 0 0 0 outside"),
        ("vitest-hook", "fail 1 0 0 0 outside"),
        ("vitest-killed", "blocked 2 0 2 0 cut"),
        ("mocha-hook", "fail 1 1 0 0 outside"),
        ("playwright-unloadable", "fail 0 0 0 0 outside"),
        ("playwright-interrupted", "blocked 1 0 2 0 cut"),
    ] {
        assert_eq!(summary(&fixture(&format!("{name}.json"))), expected, "{name}");
    }
    for name in
        ["jest-unloadable", "jest-hook", "vitest-unloadable", "vitest-hook", "mocha-hook", "playwright-unloadable"]
    {
        check(&fixture(&format!("{name}.xml")), "").codes(&["entry-not-passing"]);
    }
}

#[test]
fn each_sign_of_trouble_decides_alone() {
    let spec = "/suites/0/specs/0";
    for (name, pointer, value, expected) in [
        ("jest", "/success", json!(false), "fail 1 0 0 0 outside"),
        ("jest", "/numFailedTests", json!(1), "fail 1 0 0 0 outside"),
        ("jest", "/numFailedTestSuites", json!(1), "fail 1 0 0 0 outside"),
        ("jest", "/numRuntimeErrorTestSuites", json!(1), "fail 1 0 0 0 outside"),
        ("jest", "/runExecError", json!({}), "fail 1 0 0 0 outside"),
        ("jest", "/testResults/0/status", json!("failed"), "fail 1 0 0 0 outside"),
        ("jest", "/testResults/0/assertionResults/0/status", json!("failed"), "fail 0 1 0 0"),
        ("jest", "/testResults/0/assertionResults/0/status", json!("todo"), "blocked 0 0 1 0"),
        ("jest", "/wasInterrupted", json!(true), "blocked 1 0 0 0 cut"),
        ("jest", "/numTotalTests", json!(2), "blocked 1 0 0 0 cut"),
        ("vitest", "/testResults/0/message", json!("no"), "fail 2 0 0 0 outside"),
        ("mocha", "/stats/failures", json!(1), "fail 1 0 0 0 outside"),
        ("mocha", "/stats/tests", json!(2), "blocked 1 0 0 0 cut"),
        ("mocha", "/tests/0/err", json!({"message": "no"}), "fail 0 1 0 0"),
        ("playwright", "/errors", json!([{}]), "fail 2 0 0 0 outside"),
        ("playwright", "/stats/unexpected", json!(1), "fail 2 0 0 0 outside"),
        ("playwright", "/stats/expected", json!(3), "blocked 2 0 0 0 cut"),
        ("playwright", &format!("{spec}/ok"), json!(false), "fail 2 0 0 0 outside"),
        ("playwright", &format!("{spec}/tests/0/results/0/status"), json!("interrupted"), "blocked 2 0 0 0 cut"),
    ] {
        assert_eq!(summary(&edited(&format!("{name}-good.json"), pointer, value)), expected, "{name} {pointer}");
    }
    let playwright = r#"{"config": {"rootDir": "", "projects": [], "failOnFlakyTests": false}, "suites": [{"specs": [
        {"tests": [{"status": "flaky"}, {"status": "skipped", "expectedStatus": "skipped"}]}]}]}"#;
    assert_eq!(summary(playwright), "pass 0 0 1 1");
    assert_eq!(summary(&playwright.replace("false", "true")), "fail 0 0 1 1 outside");
    assert_eq!(summary(&playwright.replace("Status\": \"skipped", "Status\": \"passed")), "blocked 0 0 1 1 cut");
    let vitest = r#"{"numTotalTests": 1, "numPendingTestSuites": 0, "success": true, "testResults": [
        {"assertionResults": [{"status": "passed"}]}, {"assertionResults": []}]}"#;
    assert_eq!(summary(vitest), "pass 1 0 0 0");
    assert_eq!(summary(&vitest.replace(": 0", ": 1")), "blocked 1 0 0 0 cut");
    let mocha = r#"{"stats": {"passes": 1, "failures": 1}, "pending": [{"fullTitle": "a"}], "failures": [{"fullTitle": "b"}],
        "tests": [{"fullTitle": "a"}, {"fullTitle": "a"}, {"fullTitle": "b", "err": {}}]}"#;
    assert_eq!(summary(mocha), "fail 1 1 1 0");
}

#[test]
fn a_failure_cannot_hide_in_a_value_of_the_wrong_type() {
    for (name, pointers) in [
        ("jest", "/success /numFailedTests /wasInterrupted /testResults /testResults/0 /testResults/0/status"),
        ("vitest", "/testResults/0/assertionResults /testResults/0/assertionResults/0/status"),
        ("mocha", "/stats/failures /tests /tests/0 /tests/0/err /failures /pending"),
        ("playwright", "/errors /suites/0 /suites/0/suites /suites/0/specs /suites/0/specs/0/tests/0/status"),
    ] {
        let name = format!("{name}-good.json");
        for pointer in pointers.split(' ') {
            assert_broken(&edited(&name, pointer, json!("private")));
        }
        assert_broken(fixture(&name).trim_end().strip_suffix('}').unwrap());
    }
}

#[test]
fn ordinary_json_is_no_report() {
    for text in [
        r#"{"testResults": [{"patient": 1}], "success": true}"#,
        r#"{"stats": {"passes": 31, "failures": 2}, "players": []}"#,
        r#"{"config": {"rootDir": "."}, "suites": ["bridal"], "errors": []}"#,
        r#"{"a.js": {"s": {}, "path": "a.js"}}"#,
    ] {
        let run = Scratch::new().write("a.json", text).run("evidence facts a.json");
        assert!(
            !run.out.contains("\"dialect\": \"") && !run.err.contains("entry-content-invalid"),
            "{text}: {}",
            run.out
        );
    }
}

#[test]
fn a_test_of_another_file_or_project_is_no_retry() {
    let jest = |second: &str| {
        let file = |name, status| json!({"name": name, "assertionResults": [{"title": "t", "status": status}]});
        json!({"testResults": [file("a.js", "failed"), file(second, "passed")]}).to_string()
    };
    let playwright = |second: &str| {
        let tests =
            json!([{"projectName": "a.js", "status": "unexpected"}, {"projectName": second, "status": "expected"}]);
        json!({"config": {}, "errors": [], "suites": [{"specs": [{"title": "t", "tests": tests}]}]}).to_string()
    };
    for (second, exit) in [("a.js", 0), ("b.js", 1)] {
        check(&jest(second), "[tests]\nretries = true").exits(exit);
        check(&playwright(second), "[tests]\nretries = true").exits(exit);
    }
}

#[test]
fn a_linters_made_up_case_is_no_test() {
    let suite = |attributes: &str, case: &str| format!("<testsuite {attributes}><testcase {case}/></testsuite>");
    for report in [
        fixture("ruff.xml"),
        fixture("mypy.xml"),
        suite("name='ty'", "classname='ty' name='No errors found'"),
        suite("name='phpstan'", "name='phpstan'"),
        suite("name='PHP CS Fixer'", "name='All OK'"),
        suite("name='rubocop'", "classname='a' name='Lint/Syntax'"),
        suite("name='a'", "classname='pylint' name='a:0:0'"),
        suite("name='flake8.a_py'", "name='Check passed'"),
        suite("package='org.eslint' name='a.js'", "name='a.js'"),
        format!(
            "<testsuites package='stylelint.rules'>{}</testsuites>",
            suite("name='a.css'", "name='stylelint.passed'")
        ),
        format!("<testsuites name='PHP_CodeSniffer 3.13.0'>{}</testsuites>", suite("name='a.php'", "name='a.php'")),
    ] {
        assert_eq!(summary(&report), "blocked 0 0 0 0", "{report}");
    }
    let eslint = "<testsuite package='org.eslint'><testcase name='org.eslint.semi'><failure/></testcase></testsuite>";
    let real = suite("name='ruff'", "classname='ruff' name='parses'");
    assert_eq!(summary(&format!("<testsuites>{eslint}{real}</testsuites>")), "fail 1 1 0 0");

    let scratch = Scratch::new();
    scratch.write("d/ruff.xml", fixture("ruff.xml")).write("d/junit.xml", real);
    scratch.write("p.toml", "[tests]\nmin-run = 1").run("evidence check d --policy p.toml").exits(0);
    scratch.write("p.toml", "[tests]\nmin-run = 2").run("evidence check d --policy p.toml").exits(1).says("min-run");
}

#[test]
fn a_test_that_bats_says_has_failed_has_failed() {
    for name in ["bats.tap", "bats-13.tap"] {
        assert_eq!(summary(&fixture(name)), "fail 1 2 0 0", "{name}");
        let tests = entry(&fixture(name))["tests"]["items"].take();
        assert_eq!([&tests[1]["name"], &tests[2]["name"]], ["keeps # TODO comments", "keeps # SKIP comments"]);
    }
    let in_helper =
        "1..2\nok 1\nnot ok 2 a # TODO\n# (from function `f' in file h.bash, line 1,\n#  in test file a.bats:2)\n";
    assert_eq!(summary(in_helper), "fail 1 1 0 0");
    assert_eq!(
        summary("1..2\nok 1\nnot ok 2 a # TODO\n#   Failed (TODO) test 'a'\n#   at a.t line 2.\n"),
        "pass 1 0 1 0"
    );
}

#[test]
fn a_test_has_its_file_line_and_seconds() {
    let junit = |case: &str| {
        format!("<testsuite file='a\\b.rb'><testsuite file='c.rb'/><testcase name='t' {case}/></testsuite>")
    };
    let tap = |rest: &str| format!("TAP version 13\n1..1\nok 1 - t{rest}\n");
    let trx =
        "<TestRun><Results><UnitTestResult testName='t' outcome='Passed' duration='1.01:01:01.5'/></Results></TestRun>";
    let ctrf = r#"{"reportFormat": "CTRF", "results": {"tests": [
        {"name": "t", "status": "passed", "filePath": "a.js", "line": 3, "duration": 7}]}}"#;
    let xunit = "<assembly total='1' failed='0'><test name='t' result='Pass' source-file='A.cs' source-line='3' time='2'/></assembly>";
    let testng = "<testng-results><test-method name='t' status='PASS' duration-ms='20'/></testng-results>";
    let go = r#"{"Action":"pass","Package":"p","Test":"t","Elapsed":0.25}"#;
    for (report, expected) in [
        (junit("file='d.rb' line='12' time='2.5'"), json!(["d.rb", 12, 2.5])),
        (junit("lineno='2' time='1,234.5'"), json!(["a/b.rb", 2, 1234.5])),
        (junit("line='0' time='0,5'"), json!(["a/b.rb", null, 0.5])),
        (junit("file='' line='-1' time='-1'"), json!([null, null, null])),
        (junit("line='99999999999' time='inf'"), json!(["a/b.rb", null, null])),
        (fixture("pytest.xml"), json!(["test_a.py", 1, 0.001])),
        (trx.into(), json!([null, null, 90061.5])),
        ("<test-run><test-case name='t' result='Passed' duration='0.5'/></test-run>".into(), json!([null, null, 0.5])),
        (
            "<test-results><test-case name='t' result='Success' time='0,5'/></test-results>".into(),
            json!([null, null, 0.5]),
        ),
        (xunit.into(), json!(["A.cs", 3, 2.0])),
        (testng.into(), json!([null, null, 0.02])),
        (ctrf.into(), json!(["a.js", 3, 0.007])),
        (go.into(), json!([null, null, 0.25])),
        (tap(" # time=2.5ms\n  ---\n  at:\n    fileName: a.js\n    lineNumber: 4\n  ..."), json!(["a.js", 4, 0.0025])),
        (tap("\n  ---\n    at: Test.run (a.js:4:1)\n  ..."), json!(["a.js", 4, null])),
        (tap("\n  ---\n  actual:\n    file: private\n    duration_ms: 1\n  ..."), json!([null, null, null])),
    ] {
        let test = entry(&report)["tests"]["items"][0].take();
        assert_eq!(json!([test["file"], test["line"], test["seconds"]]), expected, "{report}");
        assert!(test.as_object().unwrap().values().all(|value| !value.is_null()), "{test}");
    }
    for (name, id, file, line) in [
        ("jest-mixed.json", "cart::total::rounds", "/build/shop/jest/mixed.test.js", json!(5)),
        ("vitest-mixed.json", "cart::total::rounds", "/build/shop/vitest/mixed.test.mjs", json!(5)),
        ("mocha-mixed.json", "cart total::rounds", "/build/shop/mocha/mixed.js", json!(null)),
        ("playwright-mixed.json", "api::mixed.spec.js::cart::total::rounds", "mixed.spec.js", json!(5)),
        ("node.tap", "rounds", "/build/shop/n.test.js", json!(3)),
        ("bats-13.tap", "keeps # TODO comments", "bats/a.bats", json!(3)),
    ] {
        let tests = entry(&fixture(name))["tests"]["items"].take();
        let test = tests.as_array().unwrap().iter().find(|test| test["status"] == "failed").unwrap();
        assert_eq!(json!([test["id"], test["file"], test["line"]]), json!([id, file, line]));
        assert!(test["seconds"].as_f64().is_some_and(|seconds| seconds < 0.5), "{test}");
    }
}

#[test]
fn a_tests_file_shows_no_home_folder() {
    let report = "<testsuite><testcase name='t' file='/home/private/shop/a.py'/></testsuite>";
    let file = entry(report)["tests"]["items"][0]["file"].take();
    assert!(file.as_str().is_some_and(|file| file.ends_with("shop/a.py") && !file.contains("private")), "{file}");
}

#[test]
fn all_of_istanbuls_reports_agree() {
    for name in ["coverage-final.json", "lcov.info", "clover.xml", "cobertura-coverage.xml"] {
        let coverage = entry(&fixture(&format!("coverage/{name}")))["coverage"].take();
        assert_eq!(coverage["lines"], json!({"covered": 3, "total": 5}), "{name}");
        assert_eq!(coverage["branches"], json!({"covered": 1, "total": 2}), "{name}");
        assert_eq!(coverage["items"][0]["uncovered"], json!([[3, 3], [5, 5]]), "{name}");
    }
    let scratch = Scratch::new();
    scratch.copy("runners/coverage", "d");
    scratch.write("p.toml", "[coverage]\nmin-lines = 60").run("evidence check d --policy p.toml --strict").exits(0);
    scratch.write("p.toml", "[coverage]\nmin-lines = 61").run("evidence check d --policy p.toml").exits(1);
}

#[test]
fn istanbuls_statements_are_counted_by_their_first_lines() {
    let report = r#"{"a.js": {"s": {"0": 0, "1": 1, "2": null}, "branchMap": {"0": {}}, "b": {"0": [1, 0]}, "statementMap":
        {"0": {"start": {"line": 1}}, "1": {"start": {"line": 1}}, "2": {"start": {"line": 2}, "end": {"line": 9}}}}}"#;
    let found = entry(report);
    assert_eq!(found["dialect"], "istanbul-final");
    assert_eq!(found["coverage"]["items"][0]["uncovered"], json!([[2, 2]]));
    for (old, new) in [
        ("null", "\"private\""),
        (", \"2\": null", ""),
        ("[1, 0]", "1"),
        ("\"0\": [1, 0]", ""),
        ("}}}}}", "}}}}, \"b.js\": 1}"),
    ] {
        assert_broken(&report.replace(old, new));
    }
    let scratch = Scratch::new();
    scratch.write("d/1.json", report).write("d/2.json", report.replace("null", "1").replace("[1, 0]", "[0, 1]"));
    scratch.write("p.toml", "[coverage]\nmin-lines = 100\nmin-branches = 100");
    scratch.run("evidence check d --policy p.toml").exits(0);
    scratch.run("evidence check d/2.json --policy p.toml").exits(1);
}

fn lcov(records: &str) -> String {
    records.split('|').map(|record| format!("SF:{}\nend_of_record\n", record.replace(' ', "\n"))).collect()
}

#[test]
fn lcovs_totals_count_where_it_lists_nothing() {
    for (records, expected) in [
        ("a LF:10 LH:9 BRF:4 BRH:1", json!([9, 10, 1, 4])),
        ("a LF:10 LH:9|a LF:10 LH:3", json!([9, 10, null, null])),
        ("a LF:10 LH:0|b DA:1,1 LF:private LH:7", json!([1, 11, null, null])),
        ("a DA:1,1 BRDA:1,0,0,1 BRDA:1,U0,1,0 BRDA:1,fU0,2,5 BRDA:1,e0,Up,0", json!([1, 1, 1, 2])),
        ("a DA:1,1 BRDA:1,eU0,0,0 BRF:1 BRH:1", json!([1, 1, null, null])),
    ] {
        let coverage = entry(&lcov(records))["coverage"].take();
        let (lines, branches) = (&coverage["lines"], &coverage["branches"]);
        assert_eq!(
            json!([lines["covered"], lines["total"], branches["covered"], branches["total"]]),
            expected,
            "{records}"
        );
    }
    for records in ["a LF:1 LH:2", "a LF:private LH:0", "a LH:1", "a DA:1,1 BRF:1 BRH:2"] {
        assert_broken(&lcov(records));
    }
}

#[test]
fn a_source_file_lists_its_uncovered_lines() {
    let go = |blocks: &str| format!("mode: set\na.go:{}\n", blocks.replace('|', "\na.go:"));
    let jacoco =
        "<report name='r'><sourcefile name='A'><line nr='1' ci='1'/><line nr='2' ci='0'/></sourcefile></report>";
    let python = r#"{"totals": {"num_statements": 2, "covered_lines": 1}, "files": {"a.py":
        {"summary": {"num_statements": 2, "covered_lines": 1}, "executed_lines": [1], "missing_lines": [4]}}}"#;
    let summary = r#"{"total": {"lines": {"total": 2, "covered": 1}}, "a.js": {"lines": {"total": 2, "covered": 1}}}"#;
    for (report, expected) in [
        (lcov("a DA:7,0 DA:1,0 DA:2,0 DA:3,1 DA:4,0 DA:0,0 DA:-1,0"), json!([[1, 2], [4, 4], [7, 7]])),
        (lcov("a DA:1,0 DA:4294967295,0|a DA:1,1"), json!([])),
        (go("3.1,5.9 1 1|5.9,8.2 2 0|8.2,9.2 1 0|11.1,12.2 0 0"), json!([[6, 9]])),
        (go("1.1,2147483647.2 1 0|4.1,5.2 1 1"), json!([[1, 3], [6, 2147483647]])),
        (jacoco.into(), json!([[2, 2]])),
        (python.into(), json!([[4, 4]])),
        // These say how many lines are uncovered, but not which.
        (lcov("a LF:2 LH:1"), json!(null)),
        (summary.into(), json!(null)),
    ] {
        assert_eq!(entry(&report)["coverage"]["items"][0]["uncovered"], expected, "{report}");
    }
}
