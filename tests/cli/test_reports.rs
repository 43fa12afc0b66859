//! The dialects of test report. Each row is a small report with one trap.

use serde_json::{Value, json};

use crate::support::*;

const BROKEN: &str = "broken";
const ORDINARY: &str = "ordinary";

fn facts(name: &str, report: &str) -> Run {
    Scratch::new().write(name, report).run(&format!("evidence facts {name}"))
}

/// The status, then how many tests passed, failed, were skipped and were flaky.
fn summary(name: &str, report: &str, dialect: &str) -> String {
    let scratch = Scratch::new();
    scratch.write(&format!("d/{name}"), report).write("d/other.xml", "<testsuite><testcase name='a'/></testsuite>");
    let run = scratch.run("evidence facts d");
    if run.exit != 0 {
        scratch.run("evidence check d --json").codes(&["entry-content-invalid"]);
        return BROKEN.into();
    }
    let facts = run.json();
    let entry =
        facts["entries"].as_array().unwrap().iter().find(|entry| entry["path"].as_str().unwrap().ends_with(name));
    let Some(entry) = entry.filter(|entry| entry["tests"].is_object()) else { return ORDINARY.into() };
    assert_eq!(entry["dialect"], dialect, "{report}");
    let counts = ["passed", "failed", "skipped", "flaky"].map(|key| entry["tests"][key].to_string());
    format!("{} {}", entry["status"].as_str().unwrap(), counts.join(" "))
}

#[track_caller]
fn assert_rows(dialect: &str, wrap: impl Fn(&str) -> String, rows: &[(&str, &str)]) {
    for (body, expected) in rows {
        assert_eq!(summary("report", &wrap(body), dialect), *expected, "{body}");
    }
}

#[test]
fn junit() {
    let wrap = |body: &str| format!("<testsuites><testcase name='ok'/>{body}</testsuites>");
    assert_rows(
        "junit",
        wrap,
        &[
            ("<testcase name='a'><flakyError/></testcase>", "pass 1 0 0 1"),
            (
                "<testsuite failures='2'><testcase name='a'><flakyFailure/><flakyFailure/></testcase></testsuite>",
                "pass 1 0 0 1",
            ),
            ("<testsuite failures='2'><testcase name='a'><flakyFailure/></testcase></testsuite>", "fail 1 0 0 1"),
            ("<testsuite errors=' 1.0'><testcase name='a'/></testsuite>", "fail 2 0 0 0"),
            ("<testsuite errors='' failures='N/A'><testcase name='a'/></testsuite>", "pass 2 0 0 0"),
            (
                "<testcase name='a'><system-out>bats warning: Executed 2 instead of expected 3 tests</system-out></testcase>",
                "blocked 2 0 0 0",
            ),
            ("<testsuite errors='1'/>", "fail 1 0 0 0"),
            ("<testsuite><error/></testsuite>", "fail 1 0 0 0"),
            ("<testcase time='0.000'/>", "blocked 1 0 0 0"),
            (
                "<testcase name='a' status='notrun'><skipped message='Required Files Missing'/></testcase>",
                "fail 1 1 0 0",
            ),
            ("<testcase name='a' status='notrun'><skipped message='SKIP_RETURN_CODE=77'/></testcase>", "pass 1 0 1 0"),
            ("<testcase name='a' status='notrun' result='suppressed'/>", "pass 1 0 1 0"),
            ("<testcase name='a' status='run' result='interrupted'/>", "fail 1 1 0 0"),
            (
                "<testsuite failures='1'><testcase name='a'><skipped type='todo'/><failure/></testcase></testsuite>",
                "pass 1 0 1 0",
            ),
            ("<testcase name='a'><skipped type='skipped'/><failure/></testcase>", "fail 1 1 0 0"),
            (
                "<testcase name='a'><skipped message='TEST_CASE tagged with !mayfail'/><failure/></testcase>",
                "pass 1 0 1 0",
            ),
            (
                "<testsuite failures='1'><testcase name='a'><skipped message='TEST_CASE tagged with !mayfail'/><failure/></testcase></testsuite>",
                "fail 1 0 1 0",
            ),
            ("<!-- fail 0 --><!-- fail fast -->", "pass 1 0 0 0"),
            ("<!-- fail 1 -->", "fail 1 0 0 0"),
            ("<!-- cancelled 1 -->", "fail 1 0 0 0"),
            ("<testcase name='a'><testcase name='b'/><failure/></testcase>", "fail 2 0 0 0"),
            ("<testcase name='a' name='b'/>", BROKEN),
            ("<testsuite>", BROKEN),
        ],
    );
}

#[test]
fn trx() {
    let wrap = |body: &str| {
        let body = body.replace("<R ", "<UnitTestResult ").replace("</R>", "</UnitTestResult>");
        let (results, summary) = body.split_once('|').unwrap_or((&body, ""));
        format!("<TestRun><Results><UnitTestResult outcome='Passed'/>{results}</Results>{summary}</TestRun>")
    };
    assert_rows(
        "trx",
        wrap,
        &[
            (
                "<R outcome='NotExecuted'/><R outcome='Inconclusive'/>|<ResultSummary outcome='Completed'/>",
                "pass 1 0 2 0",
            ),
            ("<R outcome='Timeout'/><R testName='a'/><WebTestResult outcome='Failed'/>", "fail 1 3 0 0"),
            (
                "<R outcome='Failed'><InnerResults><R outcome='Passed'/><R outcome='Failed'/></InnerResults></R>",
                "fail 2 1 0 0",
            ),
            ("<R outcome='Failed'><InnerResults><R outcome='Passed'/></InnerResults></R>", "fail 2 0 0 0"),
            ("<R outcome='InProgress'/>", "blocked 1 0 1 0"),
            ("|<ResultSummary outcome='Failed'/>", "fail 1 0 0 0"),
            ("|<ResultSummary outcome='Aborted'/>", "blocked 1 0 0 0"),
            ("|<ResultSummary outcome='Completed'><Counters error='1'/></ResultSummary>", "fail 1 0 0 0"),
            ("|<ResultSummary><RunInfos><RunInfo outcome='Error'/></RunInfos></ResultSummary>", "fail 1 0 0 0"),
            ("|<ResultSummary><RunInfos><RunInfo outcome='Warning'/></RunInfos></ResultSummary>", "pass 1 0 0 0"),
            ("<R outcome='Splendid'/>", BROKEN),
        ],
    );
}

#[test]
fn nunit() {
    let wrap = |body: &str| format!("<test-results><test-case name='ok' result='Success'/>{body}</test-results>");
    assert_rows(
        "nunit2",
        wrap,
        &[
            ("<test-case executed='True' success='False'/><test-case executed='False'/>", "fail 1 1 1 0"),
            ("<test-case executed='True' success='False' result='Inconclusive'/>", "pass 1 0 1 0"),
            ("<test-case executed='False' result='NotRunnable'/>", "fail 1 1 0 0"),
            ("<test-suite result='Error'><test-case result='Success'/></test-suite>", "fail 2 0 0 0"),
            ("<test-case name='a'/>", BROKEN),
        ],
    );
    let wrap = |body: &str| format!("<test-run><test-case name='ok' result='Passed'/>{body}</test-run>");
    assert_rows(
        "nunit3",
        wrap,
        &[
            ("<test-case result='Warning'/><test-case result='Skipped' label='Explicit'/>", "pass 2 0 1 0"),
            ("<test-case result='Skipped' label='Invalid'/>", "fail 1 1 0 0"),
            ("<test-suite result='Failed(Child)'/>", "fail 1 0 0 0"),
            ("<test-suite result='Passed' failed='1'/>", "fail 1 0 0 0"),
            ("<test-suite result='Skipped' label='Cancelled'/>", "blocked 1 0 0 0"),
        ],
    );
}

#[test]
fn xunit() {
    let wrap =
        |body: &str| format!("<assemblies><assembly><test name='ok' result='Pass'/>{body}</assembly></assemblies>");
    assert_rows(
        "xunit",
        wrap,
        &[
            ("<errors/><collection><test result='NotRun'/><test result='Skip'/></collection>", "pass 1 0 2 0"),
            ("<collection><test result='Fail'><failure/></test></collection>", "fail 1 1 0 0"),
            ("<errors><error type='test-class-cleanup'/></errors>", "fail 1 0 0 0"),
            ("<class><failure/></class>", "fail 1 0 0 0"),
            ("<collection failed='1'/>", "fail 1 0 0 0"),
            ("<test/>", BROKEN),
        ],
    );
}

#[test]
fn testng() {
    let wrap = |body: &str| {
        let methods = body.replace("<m ", "<test-method name='a' ");
        format!("<testng-results><suite><test><class name='A'>{methods}</class></test></suite></testng-results>")
    };
    assert_rows(
        "testng",
        wrap,
        &[
            ("<m is-config='true' status='PASS'/><m status='PASS'/><m status='PASS'/>", "pass 2 0 0 0"),
            ("<m status='PASS'/><m is-config='true' status='FAIL'/>", "fail 1 0 0 0"),
            ("<m status='SKIP' retried='true'/><m status='PASS'/><m status='PASS'/>", "pass 1 0 0 1"),
            ("<m status='PASS'/><m status='SKIP' retried='true'/>", "pass 0 0 0 1"),
            ("<m status='SKIP' retried='true'/><m status='FAIL'/>", "fail 0 1 0 0"),
            ("<m status='SKIP' retried='true'/>", "fail 0 1 0 0"),
            ("<m status='PASS'/><m status='SUCCESS_PERCENTAGE_FAILURE'/>", "pass 1 0 1 0"),
            ("<m status='STARTED'/>", BROKEN),
        ],
    );
    assert_eq!(summary("report", "<testng-results failed='1'/>", "testng"), "fail 0 0 0 0");
}

#[test]
fn pytest_writes_a_failed_attempt_like_a_pass() {
    let wrap = |body: &str| {
        let (stated, cases) = body.split_once(' ').unwrap();
        crate::reports::junit(cases).replace("name=\"s\"", &format!("name='pytest' tests='{stated}'"))
    };
    assert_rows(
        "junit",
        wrap,
        &[("3 a b b b c", "pass 2 0 0 1"), ("2 a b b!", "fail 1 1 0 0"), ("3 a b b", "pass 3 0 0 0")],
    );
}

#[test]
fn the_test_in_which_pytest_was_interrupted_has_no_end_in_ctrf() {
    let wrap = |times: &str| {
        format!(r#"{{"reportFormat":"CTRF","results":{{"tests":[{{"name":"a","status":"passed",{times}}}]}}}}"#)
    };
    assert_rows(
        "ctrf",
        wrap,
        &[(r#""stop":0,"duration":-17"#, "blocked 1 0 0 0"), (r#""stop":0,"duration":0"#, "pass 1 0 0 0")],
    );
}

#[test]
fn tap() {
    assert_rows(
        "tap",
        |body| body.replace('|', "\r\n").replace('>', "    "),
        &[
            ("ok|ok|1..2", "pass 2 0 0 0"),
            ("1..2|ok 2|ok 1", "pass 2 0 0 0"),
            ("1..2|ok 1|ok 1", "blocked 2 0 0 0"),
            ("1..1|ok 1|ok 2", "blocked 2 0 0 0"),
            ("1..3", "blocked 0 0 0 0"),
            ("1..0 # SKIP no database", "blocked 0 0 0 0"),
            ("TAP version 13|ok 1", "blocked 1 0 0 0"),
            ("1..1|TAP version 13|ok 1", "pass 1 0 0 0"),
            ("1..1|ok 1|Bail out! no disk", "blocked 1 0 0 0"),
            ("1..3|ok 1|not ok 2 # TODO later|ok 3 issue #4 # skip", "pass 1 0 2 0"),
            ("1..3|not ok 1 a \\# TODO|not ok 2 see /page#todo|not ok 3 # todos", "fail 0 3 0 0"),
            ("1..2|ok 1|not ok 2 # SKIP", "fail 1 1 0 0"),
            ("TAP version 14|1..2|ok 1|not ok 2 # SKIP", "pass 1 0 1 0"),
            ("1..1|ok 1|  ---|  log: text|>not ok 2|>Bail out!|  ...", "pass 1 0 0 0"),
            ("1..2|ok 1|  ---|not ok 2", "fail 1 1 0 0"),
            ("1..1|ok 1|  ---|  log: te", "blocked 1 0 0 0"),
            ("1..2|ok 1|ok 2 - empty|  ---|  type: 'suite'|  ...", "pass 1 0 0 0"),
            ("1..1|>>ok 1|>>ok 2|>>1..2|>ok 1|>1..1|ok 1", "pass 2 0 0 0"),
            ("1..1|>ok 1|>1..1|not ok 1", "fail 1 0 0 0"),
            ("1..1|>not ok 1|>1..1|ok 1", "fail 0 1 0 0"),
            ("1..1|>1..2|>ok 1|ok 1", "blocked 1 0 0 0"),
            ("1..1|ok 1|>ok 1", "blocked 2 0 0 0"),
            ("1..2|ok 1|>1..0 # SKIP|ok 2 # skip", "pass 1 0 1 0"),
            ("1..2|ok 1|>not ok 1|>1..1|not ok 2 # TODO", "pass 1 0 1 0"),
            ("1..2|ok 1 - a {|>ok 1|>ok 2|>1..2|}|ok 2", "pass 3 0 0 0"),
            ("1..1|ok 1 - file # time=2ms {|>1..1|>ok 1 - suite {|>>1..2|>>ok 1|>>ok 2|>}|}", "pass 2 0 0 0"),
            ("1..1|ok 1 - a {|>ok 1|>1..1|}", "pass 1 0 0 0"),
            ("1..1|ok 1 - a {|>1..2|>ok 1", "blocked 2 0 0 0"),
            ("TAP version 13|ok 1|not ok 2 # TODO|1..2|# fail 1", "pass 1 0 1 0"),
            ("TAP version 13|# fail 2|ok 1|1..1|# fail 0", "pass 1 0 0 0"),
            ("TAP version 13|ok 1|1..1|# fail 1", "fail 1 0 0 0"),
            ("1..1|ok 1|# Looks like your test exited with 255 just after 1.", "fail 1 0 0 0"),
            ("ok connected|t/a.t ..|1..1|ok 1|ok|t/b.t ..|ok 1|ok 2|1..2|ok|Result: PASS", "pass 3 0 0 0"),
            ("t/a.t ..|1..1|ok 1|Dubious, test returned 1|Result: FAIL", "fail 1 0 0 0"),
            ("1..2|ok 1|1..1|ok 1", "blocked 2 0 0 0"),
        ],
    );
}

#[test]
fn a_plan_may_stand_at_the_end_of_a_long_file() {
    let tests: String = (1..20_000).map(|number| format!("ok {number} - a test\n")).collect();
    assert_eq!(summary("report", &format!("{tests}not ok 20000\n1..20000\n"), "tap"), "fail 19999 1 0 0");
}

#[test]
fn ctrf() {
    let wrap = |body: &str| {
        let (tests, failed) = body.split_once('|').unwrap_or((body, "0"));
        format!("{{'results': {{'tool': {{}}, 'summary': {{'failed': {failed}}}, 'tests': {tests}}}}}")
            .replace('\'', "\"")
    };
    assert_rows(
        "ctrf",
        wrap,
        &[
            ("[{'status': 'passed'}, {'status': 'pending'}, {'status': 'other', 'rawStatus': 'todo'}]", "pass 1 0 2 0"),
            ("[{'status': 'passed', 'retries': 1}, {'status': 'passed', 'flaky': true}]|1", "pass 0 0 0 2"),
            ("[{'status': 'failed', 'flaky': true}, {'status': 'other', 'rawStatus': 'timedOut'}]", "fail 0 2 0 0"),
            ("[{'status': 'passed'}]|1.0", "fail 1 0 0 0"),
            ("[]", "blocked 0 0 0 0"),
            ("[{'name': 'a'}]", BROKEN),
            ("null", BROKEN),
            ("[{'status': 'passed'}", BROKEN),
        ],
    );
}

/// Each part is `ACTION`, `ACTION TEST`, or a line as it stands after `=`.
fn go_events(parts: &str) -> String {
    let line = |part: &str| match (part.strip_prefix('='), part.split_once(' ')) {
        (Some(line), _) => format!("{line}\n"),
        (_, Some((action, test))) => format!("{}\n", json!({"Action": action, "Package": "p", "Test": test})),
        _ => format!("{}\n", json!({"Action": part, "Package": "p"})),
    };
    parts.split('|').map(line).collect()
}

#[test]
fn gotest() {
    assert_rows(
        "gotest",
        go_events,
        &[
            ("=go: downloading a|run A|={\"level\":1}|pass A|pass|=done", "pass 1 0 0 0"),
            ("run A|run A/x/y|run A/z|pass A/x/y|skip A/z|pass A|pass", "pass 1 0 1 0"),
            ("run A|run A/x|pass A/x|run A/x/y|pass A/x/y|pass A|pass", "pass 2 0 0 0"),
            ("run A|run A/x|pass A/x|fail A|fail", "fail 1 0 0 0"),
            ("run A|fail A|run A|pass A|fail", "fail 1 1 0 0"),
            ("run A|pass A|fail", "fail 1 0 0 0"),
            ("run A|pass A|run B|fail", "fail 1 1 0 0"),
            ("run A|pass A", "blocked 1 0 0 0"),
            ("run A|pass A|run B|pass", "blocked 1 0 0 0"),
            ("start|run A|pass A|start|run A|pass A|pass", "blocked 2 0 0 0"),
            ("run A|pass A|run BenchmarkB|pass", "pass 1 0 0 0"),
            ("run A|pass A|pass|=FAIL\tq [build failed]", "fail 1 0 0 0"),
            ("={\"ImportPath\":\"q\",\"Action\":\"build-fail\"}|run A|pass A|pass", "fail 1 0 0 0"),
            ("run A|=50%{\"Action\":\"fail\",\"Package\":\"p\",\"Test\":\"A\"}|fail", "fail 0 1 0 0"),
            ("run A|pass A|pass|={\"Time\":\"2026-", BROKEN),
        ],
    );
}

#[test]
fn ordinary_files_are_not_reports() {
    for content in [
        "<assembly xmlns='http://maven.apache.org/ASSEMBLY/2.2.0'><id>dist</id><formats/></assembly>",
        "<assembly manifestVersion='1.0'><assemblyIdentity name='a'/></assembly>",
        "<test-run testcasecount='1'><test-suite name='a'><test-case name='b'/></test-suite></test-run>",
        "<testrun name='a'><step/></testrun>",
        "ok 1 connected\nnot ok 2 timed out\nok\n",
        "The range\n1..10\nis closed.\n",
        "{\"results\": {\"tests\": []}}",
        "{\"Time\":\"2026-01-01\",\"Action\":\"start\",\"User\":\"a\"}\n{\"Action\":\"Allow\",\"Package\":\"a\"}\n",
    ] {
        assert_eq!(summary("notes", content, ""), ORDINARY, "{content}");
    }
}

#[test]
fn a_crashed_tool_leaves_no_plain_file() {
    for (name, content) in [("a.trx", ""), ("a.tap", ""), ("a.tap", "ok 1\n"), ("a.trx", "<TestRun id='1")] {
        assert_eq!(summary(name, content, ""), BROKEN, "{name}: {content}");
    }
}

#[test]
fn a_report_is_found_behind_other_output() {
    for (dialect, report) in [
        ("junit", "<testsuite><testcase name='a'><error/></testcase></testsuite>"),
        ("trx", "<TestRun><Results><UnitTestResult outcome='Failed'/></Results></TestRun>"),
        ("nunit3", "<test-run><test-case result='Failed'/></test-run>"),
        ("xunit", "<assembly><test result='Fail'/></assembly>"),
        ("tap", "not ok 1\n1..1"),
        ("ctrf", r#"{"reportFormat": "CTRF", "results": {"tests": [{"status": "failed"}]}}"#),
    ] {
        assert_eq!(summary("report", &format!("> npm test\n\n{report}\n"), dialect), "fail 0 1 0 0", "{dialect}");
    }
}

fn passes_with_policy(report: &str, policy: &str) -> bool {
    let scratch = Scratch::new();
    scratch.write("d/report", report).write("policy.toml", policy);
    let run = scratch.run(&format!("evidence check d --json --policy policy.toml --now {NOW}"));
    assert!(run.exit < 2, "{}", run.err);
    run.exit == 0
}

fn waiver(test: &str) -> String {
    format!("[[waiver]]\ntest = '{test}'\nreason = 'It is known.'\nexpires = 2027-01-31\n")
}

#[test]
fn a_test_is_named_by_its_class_or_its_suites() {
    let trx = "<TestRun><Results><UnitTestResult testId='1' testName='N.C.m' outcome='Failed'/></Results><TestDefinitions>\
               <UnitTest id='1'><TestMethod className='N.C, N, Version=1'/></UnitTest></TestDefinitions></TestRun>";
    for (report, id) in [
        ("<testsuite name='s'><testcase classname='C' name='a&amp;b'><error/></testcase></testsuite>", "C::a&b"),
        (
            "<testsuites name='job'><testsuite name='s'><testsuite name='t'><testcase name='a'><error/></testcase></testsuite></testsuite></testsuites>",
            "s::t::a",
        ),
        (trx, "N.C::m"),
        ("<test-results><test-case name='N.C.m(1.5)' result='Failure'/></test-results>", "N.C::m(1.5)"),
        ("<test-run><test-case name='m' classname='N.C' result='Failed'/></test-run>", "N.C::m"),
        ("<assembly><test name='N.C.m' type='N.C' result='Fail'/></assembly>", "N.C::m"),
        ("<testng-results><class name='C'><test-method name='m' status='FAIL'/></class></testng-results>", "C::m"),
        ("    not ok 1 - a \\# b\n    1..1\nnot ok 1 - s # time=3ms\n1..1\n# fail 2\n", "s::a # b"),
        (
            r#"{"reportFormat": "CTRF", "results": {"tests": [{"suite": ["s", "t"], "name": "a", "status": "failed"}]}}"#,
            "s::t::a",
        ),
        (&go_events("run A|run A/x|fail A/x|fail A|fail"), "p::A/x"),
    ] {
        assert!(passes_with_policy(report, &waiver(id)), "{report}");
        assert!(!passes_with_policy(report, &waiver("other")), "{report}");
    }
}

#[test]
fn a_waived_test_does_not_excuse_the_rest_of_the_run() {
    for report in [
        "<testsuite failures='1' errors='1'><testcase name='a'><failure/></testcase></testsuite>",
        "<test-run><test-suite result='Failed' site='TearDown'><test-case result='Failed'/></test-suite></test-run>",
        "<TestRun><Results><UnitTestResult outcome='Failed'/></Results><ResultSummary><RunInfos><RunInfo outcome='Error'>\
         <Text>The active test run was aborted.</Text></RunInfo></RunInfos></ResultSummary></TestRun>",
        "1..2\nnot ok 1\n",
        &go_events("run A|={\"Action\":\"output\",\"Package\":\"p\",\"Output\":\"panic: nil\"}|fail A|fail"),
    ] {
        assert!(!passes_with_policy(report, &waiver("*")), "{report}");
    }
}

/// Each report is dated noon on the day before `NOW`, at the latest. In the zone furthest west it is midnight then.
#[test]
fn the_date_of_a_report() {
    let junit = |date: &str| {
        format!(
            "<testsuites timestamp='2026-11-30T23:00:00'><testsuite timestamp='{date}'><testcase name='a'/></testsuite></testsuites>"
        )
    };
    for report in [
        &junit("2026-11-30T00:00:00"),
        &junit("2026-11-30T14:00:00.5+0200"),
        &junit("Mon, 30 Nov 2026 12:00:00 GMT"),
        "<TestRun><Times start='2026-11-30T07:00:00.1234567-05:00'/><Results><UnitTestResult outcome='Passed'/></Results></TestRun>",
        "<test-results date='2026-11-30' time='00:00:00'><test-case result='Success'/></test-results>",
        "<test-run start-time='2026-11-30 12:00:00Z'><test-case result='Passed'/></test-run>",
        "<assembly run-date='2026-11-30' run-time='00:00:00'><test result='Pass'/></assembly>",
        "<testng-results><suite started-at='2026-11-30T12:00:00 UTC'><test-method status='PASS'/></suite></testng-results>",
        r#"{"reportFormat": "CTRF", "results": {"summary": {"start": 1796040000000}, "tests": [{"status": "passed"}]}}"#,
        &go_events("={\"Time\":\"2026-11-30T12:00:00Z\",\"Action\":\"start\",\"Package\":\"p\"}|run A|pass A|pass"),
    ] {
        assert!(passes_with_policy(report, "[require]\nmax-report-age = '13h'"), "{report}");
        assert!(!passes_with_policy(report, "[require]\nmax-report-age = '11h'"), "{report}");
    }
}

#[test]
fn an_inherited_name_is_cut() {
    let report = format!("<testsuite name='a{}'><testcase name='t'/></testsuite>", "é".repeat(50_000));
    assert!(facts("report.xml", &report).exits(0).out.len() < 10_000);
}

#[test]
fn a_header_that_a_retry_explains_gives_no_warning() {
    let warnings = |child: &str| -> Value {
        let report = format!("<testsuite failures='1'><testcase name='a'>{child}</testcase></testsuite>");
        Scratch::new().verify_files(&[("junit", "x", report.as_bytes())], "--no-replay").json()["warnings"].clone()
    };
    assert_eq!(warnings("<flakyFailure/>"), json!([]));
    assert!(warnings("").as_array().unwrap().contains(&json!("junit-header-mismatch")));
}

#[test]
fn a_stored_bundle_keeps_what_it_accepted() {
    for report in [
        "\u{feff}\u{feff}<testsuite><testcase/></testsuite>",
        "<j:TestSuite><j:TestCase name='&unknown;'/></j:TestSuite>",
    ] {
        Scratch::new().verify_files(&[("junit", "x", report.as_bytes())], "--no-replay").codes(&[]);
    }
}
