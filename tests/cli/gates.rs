//! The policy's gates, and its waivers for single items.

use serde_json::{Value, json};

use crate::reports::*;
use crate::support::*;
use crate::waivers::waiver;

/// A release in `new` with one of everything, after one in `old`.
pub fn two_releases() -> Scratch {
    let scratch = Scratch::new();
    let branches = |taken: &str| format!("BRDA:1,0,0,1\nBRDA:1,0,1,{taken}\nend_of_record\n");
    scratch.write("old/junit.xml", junit("a b c d e")).write("new/junit.xml", junit("a b~ c? f"));
    scratch.write("old/scan.sarif", sarif(&["R1 warning a.py 1", "R9 warning a.py 2"]));
    let results = [
        result("R1 warning a.py 7"),
        result("R2 warning b.py 3"),
        result("R3 note b.py 4"),
        suppressed("R4 error b.py 5"),
    ];
    scratch.write("new/scan.sarif", scan_by("scan", &results));
    scratch.write("old/lcov.info", lcov(&[("a.py", "1111")]).replace("end_of_record\n", &branches("1")));
    scratch.write("new/lcov.info", lcov(&[("a.py", "1110")]).replace("end_of_record\n", &branches("0")));
    scratch.write("old/sbom.json", sbom(&[("kept@1", "MIT"), ("gone@1", "MIT")]));
    scratch.write("new/sbom.json", sbom(&[("kept@2", "MIT"), ("copyleft@1", "GPL-3.0-only")]));
    scratch
}

/// The table, the gate with a limit that `two_releases` just meets, the same just breached, its rule, and its value.
const GATES: [(&str, &str, &str, &str, u64); 15] = [
    ("tests", "min-run = 3", "min-run = 4", "min-run", 3),
    ("tests", "max-skipped = 1", "max-skipped = 0", "max-skipped", 1),
    ("tests", "max-flaky = 1", "max-flaky = 0", "max-flaky", 1),
    ("tests", "max-lost = 3", "max-lost = 2", "max-lost", 3),
    ("findings", "max = { medium = 2 }", "max = { medium = 1 }", "max.medium", 2),
    ("findings", "max = { high = 0, low = 3 }", "max = { high = 0, low = 2 }", "max.low", 3),
    ("findings", "max-new = { medium = 1 }", "max-new = { medium = 0 }", "max-new.medium", 1),
    ("findings", "max-suppressed = 1", "max-suppressed = 0", "max-suppressed", 1),
    ("coverage", "min-lines = 75", "min-lines = 75.001", "min-lines", 75),
    ("coverage", "min-branches = 50", "min-branches = 50.001", "min-branches", 50),
    ("coverage", "max-drop = 25", "max-drop = 24.999", "max-drop", 25),
    ("components", "allow-licenses = ['mit', 'GPL-*']", "allow-licenses = ['MIT']", "allow-licenses", 1),
    ("components", "deny-licenses = ['AGPL*']", "deny-licenses = ['GPL*']", "deny-licenses", 1),
    ("components", "deny = ['pkg:npm/kept@1']", "deny = ['pkg:npm/kept']", "deny", 1),
    ("components", "max-new = 1", "max-new = 0", "max-new", 1),
];

fn needs_baseline(rule: &str) -> bool {
    ["max-lost", "max-new", "max-drop"].iter().any(|start| rule.starts_with(start))
}

#[test]
fn each_gate_alone_decides_at_its_limit() {
    let scratch = two_releases();
    for (table, met, breached, rule, value) in GATES {
        let (rule, code) = (format!("{table}.{rule}"), format!("policy-{table}"));
        let value_if_met = if met.contains('[') { 0 } else { value };
        scratch.check("new --baseline old", &format!("[{table}]\n{met}")).codes(&[]).gate(&rule, value_if_met, true);
        scratch
            .check("new --baseline old", &format!("[{table}]\n{breached}"))
            .codes(&[&code])
            .gate(&rule, value, false);
    }
}

#[test]
fn a_gate_without_its_evidence_fails_and_no_waiver_lifts_that() {
    let scratch = two_releases();
    let lifted = waiver("policy-evidence-missing", None);
    for (table, met, _, rule, _) in GATES {
        let other = if table == "tests" { "sbom.json" } else { "junit.xml" };
        let (policy, name) = (format!("[{table}]\n{met}\n{lifted}"), format!("{table}.{rule}"));
        let missing = |arguments: &str| {
            scratch.check(arguments, &policy).codes(&["policy-evidence-missing"]).gate(&name, Value::Null, false)
        };
        missing(&format!("new/{other} --baseline old"));
        if needs_baseline(rule) {
            missing("new").says("needs a baseline");
            missing(&format!("new --baseline old/{other}")).says("in the baseline, which has none");
            let first = scratch.check("new --no-baseline", &policy).codes(&[]).json();
            assert!(first["gates"].is_null() && first["notChecked"].to_string().contains(table), "{first}");
        } else {
            missing(&format!("new/{other} --no-baseline"));
        }
    }
}

#[test]
fn gates_hold_in_every_command() {
    let scratch = two_releases();
    scratch.git("init -q .");
    scratch.draft("old", "1.0.0", "").exits(0);
    scratch.draft("new", "1.1.0", "--baseline old").exits(0);
    scratch.sign("old", 1).sign("new", 1);
    for (limit, exit) in [(3, 0), (2, 1)] {
        scratch.write("p.toml", format!("[tests]\nmin-run = 1\nmax-lost = {limit}\n[coverage]\nmin-lines = 1\n"));
        let publish = "publish new --branch evidence --path a";
        for command in ["check new", "verify new", "report new", "pack new", publish] {
            let run = scratch
                .run(&format!("evidence {command} --baseline old --policy p.toml --trust key-1.pub --now {NOW}"))
                .exits(exit);
            assert_eq!(run.err.contains("policy-tests"), exit == 1, "{command}: {}", run.err);
        }
        scratch.run("evidence diff old new --policy p.toml").exits(exit);
        scratch.shell("EVIDENCE_POLICY=p.toml evidence diff old new").exits(exit);
        scratch.draft("new", "1.1.0", "--baseline old --policy p.toml").exits(exit);
    }
    scratch.draft("new", "1.1.0", "--policy p.toml").exits(1).says("policy-evidence-missing");
    scratch.draft("new", "1.1.0", "--policy p.toml --no-baseline").exits(0).lacks("policy-not-applied");
    scratch
        .write("list/a", "a")
        .write("list/SHA256SUMS", format!("{}  a\n", sha256(b"a")))
        .write("p.toml", "[tests]\nmin-run = 0");
    scratch.verify("list --policy p.toml").codes(&["policy-evidence-missing"]);
    scratch.run("evidence verify-artifact list/a --allow-unsigned --policy p.toml").exits(1);
    scratch.shell("EVIDENCE_POLICY=p.toml evidence verify-artifact list/a --allow-unsigned").exits(1);
}

#[test]
fn a_gate_on_findings_takes_the_place_of_a_finished_scans_status() {
    let scratch = Scratch::new();
    scratch.write("r/a.sarif", sarif(&["R1 error a.py 1", "CVE-2026-1 9.0 go.mod 1"]));
    scratch.check("r", "").codes(&["entry-not-passing"]).says("found: `CVE-2026-1` in `go.mod:1`, `R1` in `a.py:1`");
    scratch.check("r", "[findings]\nmax = { high = 2 }").codes(&[]).warns(&[]);
    scratch.check("r", "[findings]\nmax = { critical = 0 }").codes(&["policy-findings"]).gate(
        "findings.max.critical",
        1,
        false,
    );
    scratch.check("r", "[findings]\nmax-suppressed = 0").codes(&["entry-not-passing"]);
    scratch.check("r --no-baseline", "[findings]\nmax-new = { high = 0 }").codes(&["entry-not-passing"]);
    scratch.check("r --baseline r", "[findings]\nmax-new = { high = 0 }").codes(&[]);

    scratch.write("r/b.sarif", r#"{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "crashed"}}}]}"#);
    let all_waived = format!("[findings]\nmax = {{ high = 2 }}{}", item_waiver("finding = '*'"));
    scratch.check("r", &all_waived).codes(&["entry-not-passing"]).says("did not finish");
    scratch.check("r/b.sarif --accept b.sarif", "[findings]\nmax = { high = 2 }").codes(&["policy-evidence-missing"]);
}

#[test]
fn scores_and_levels_give_severities() {
    let scratch = Scratch::new();
    let levels = ["9.0", "8.9", "7.0", "6.9", "4.0", "3.9", "error", "warning", "note"];
    let mut results = levels.map(|level| result(&format!("R {level} a 1"))).to_vec();
    results.push(with(result("R 0.0 a 1"), "level", "error".into()));
    results.push(with(result("R note a 1"), "properties", json!({"security-severity": "Critical"})));
    results.push(with(result("R note a 1"), "properties", json!({"security-severity": 7.5})));
    let facts = scratch.write("s", scan_by("scan", &results)).run("evidence facts s").exits(0).json();
    let severities: Vec<_> =
        facts["entries"][0]["findings"]["items"].as_array().unwrap().iter().map(|item| &item["severity"]).collect();
    let expected =
        ["critical", "high", "high", "medium", "medium", "low", "high", "medium", "low", "high", "critical", "high"];
    assert_eq!(severities, expected);
}

#[test]
fn a_waiver_for_one_item_hides_no_other() {
    let scratch = Scratch::new();
    scratch.write("r/a.sarif", sarif(&["R1 error src/a.py 1", "R1 error file:///ci/work/src/b.py 1"]));
    let waive = |what: &str| scratch.check("r", &item_waiver(what));
    waive("finding = 'R1'").codes(&[]).warns(&[]);
    waive("finding = 'R'").codes(&["entry-not-passing"]).warns(&["waiver-unused"]);
    waive("finding = 'R*'\npath = 'src/*'").codes(&[]);
    waive("finding = 'R1'\npath = './src/a.py'").codes(&["entry-not-passing"]).says("b.py").lacks("`src/a.py:1`");
    waive("finding = 'R1'\npath = 'a.py'").codes(&["entry-not-passing"]).warns(&["waiver-unused"]);
    waive("finding = 'R1'\nentry = 'other.sarif'").codes(&["entry-not-passing"]);
    waive("test = '*'").codes(&["entry-not-passing"]);
    let expired = item_waiver("finding = 'R1'").replace("2099-01-01", "2026-11-30");
    scratch.check("r", &expired).codes(&["entry-not-passing"]).warns(&["waiver-expired"]);
    let report =
        scratch.check("r --strict", &format!("[findings]\nmax = {{ low = 0 }}{}", item_waiver("finding = 'R1'")));
    let waivers = report.codes(&[]).gate("findings.max.low", 0, true).json()["waivers"].clone();
    assert_eq!((&waivers[0]["item"], &waivers[0]["findings"]), (&json!("R1"), &json!(2)));

    // A waiver of a code may name a file too.
    scratch.check("r", &item_waiver("code = 'entry-not-passing'\npath = '*.sarif'")).codes(&[]);
    scratch.check("r", &item_waiver("code = 'entry-not-passing'\npath = '*.xml'")).codes(&["entry-not-passing"]);
}

#[test]
fn no_waiver_of_a_test_lifts_a_failure_that_no_test_shows() {
    let (scratch, all) = (Scratch::new(), item_waiver("test = '*'"));
    scratch.write("r/j.xml", junit("a b! c!"));
    scratch.check("r", &item_waiver("test = 'k::b'")).codes(&["entry-not-passing"]).says("failed: `k::c`");
    scratch.check("r", &all).codes(&[]);
    scratch.write("r/j.xml", junit("a b!").replace("</testsuite>", "<error/></testsuite>"));
    scratch.check("r", &all).codes(&["entry-not-passing"]).says("outside its tests");
    scratch.write("r/j.xml", "1..3\nok 1 a\nnot ok 2 b\n").check("r", &all).codes(&["entry-not-passing"]);
    scratch.write("r/j.xml", junit("a?")).check("r", &all).codes(&["entry-not-passing"]).says("no test ran");
}

#[test]
fn one_policy_carries_a_release_with_a_waived_item_through_every_command() {
    let scratch = Scratch::new();
    scratch.write("old/junit.xml", junit("a b")).write("old/scan.sarif", sarif(&[])).draft("old", "1.0.0", "").exits(0);
    scratch.write("new/junit.xml", junit("a b!")).write("new/scan.sarif", sarif(&["R1 error a.py 1"]));
    scratch.draft("new", "1.1.0", "--baseline old").exits(1).says("k::b");
    let waivers = item_waiver("test = 'k::b'") + &item_waiver("finding = 'R1'");
    scratch.write("p.toml", format!("[require]\nmin-status = 'pass'\n{waivers}"));
    scratch.draft("new", "1.1.0", "--baseline old --policy p.toml").exits(0).lacks("status-regression");
    scratch.sign("old", 1).sign("new", 1);
    scratch.verify("new --baseline old --policy p.toml --trust key-1.pub --strict").codes(&[]);
    scratch.run("evidence diff old new --policy p.toml").exits(0).says("no regression");
    scratch.verify("new").codes(&["entry-not-passing", "status-regression"]);
    scratch.write("next/junit.xml", junit("a b")).write("next/scan.sarif", sarif(&[]));
    scratch.draft("next", "1.2.0", "--baseline new --policy p.toml").exits(0);

    // What is left after a waiver is still held against the baseline, unless a gate judges it.
    scratch.write("new/scan.sarif", sarif(&["R1 error a.py 1", "R2 warning a.py 1"])).write("p.toml", &waivers);
    scratch.draft("new", "1.1.0", "--baseline old --policy p.toml").exits(0);
    scratch.sign("new", 1).verify("new --policy p.toml").codes(&["status-regression"]);
    scratch
        .write("p.toml", format!("[require]\nmin-status = 'pass'\n{waivers}"))
        .verify("new --policy p.toml")
        .codes(&["policy-status-too-low", "status-regression"]);
    scratch.write("p.toml", format!("[findings]\nmax = {{ high = 0 }}\n{waivers}"));
    scratch.verify("new --policy p.toml --trust key-1.pub").codes(&[]).warns(&["status-regression"]);
}

#[test]
fn retries_count_only_within_one_file_and_only_if_the_policy_says_so() {
    let scratch = Scratch::new();
    let policy = "[tests]\nretries = true\nmax-flaky = 9\nmin-run = 0";
    for (tests, run, flaky, ok) in [
        ("a! a", 1, 1, true),
        ("a! a! a b", 2, 1, true),
        ("a a!", 2, 0, false),
        ("a! a!", 1, 0, false),
        ("a! a?", 1, 0, false),
        ("a! a a!", 2, 1, false),
    ] {
        let checked = scratch.write("r/1.xml", junit(tests)).check("r", policy).exits(i32::from(!ok));
        checked.gate("tests.min-run", run, true).gate("tests.max-flaky", flaky, true);
    }
    scratch.write("r/1.xml", junit("a! a")).check("r", "").codes(&["entry-not-passing"]);
    scratch.check("r", "[tests]\nretries = true").codes(&[]);
    scratch.write("r/1.xml", junit("a!")).write("r/2.xml", junit("a")).check("r", policy).codes(&["entry-not-passing"]);
}

#[test]
fn shards_add_up_and_a_copy_counts_once() {
    let scratch = Scratch::new();
    let policy =
        "[tests]\nmin-run = 0\nmax-skipped = 9\nmax-flaky = 9\n[findings]\nmax = { low = 9 }\nmax-suppressed = 9";
    scratch
        .write("r/1.xml", junit("a a b? c~ e?"))
        .write("r/2.xml", junit("a a a b c d e?"))
        .write("r/3.xml", junit("a a b? c~ e?"));
    scratch.write(
        "r/1.sarif",
        scan_by("scan", &[result("R1 note a 1"), result("R1 note a 1"), suppressed("R2 note a 1")]),
    );
    scratch.write("r/2.sarif", sarif(&["R1 note a 1", "R1 note a 2", "R2 note a 1"]));
    let run = scratch.check("r", policy).codes(&[]).gate("tests.min-run", 6, true).gate("tests.max-skipped", 1, true);
    run.gate("tests.max-flaky", 1, true).gate("findings.max.low", 4, true).gate("findings.max-suppressed", 0, true);

    scratch.write("r/4.xml", junit("")).check("r", policy).codes(&[]).warns(&["entry-not-passing"]);
    scratch.check("r --strict", policy).codes(&["entry-not-passing"]);
}

#[test]
fn every_group_of_coverage_must_meet_the_gate() {
    let (scratch, policy) = (Scratch::new(), "[coverage]\nmin-lines = 70");
    scratch.write("r/1.info", lcov(&[("a", "1100")])).write("r/2.info", lcov(&[("b", "0111")]));
    scratch.check("r", policy).codes(&["policy-coverage"]).gate("coverage.min-lines", 50, false).says("missed in `a`");
    scratch.write("r/3.info", lcov(&[("a", "0011"), ("b", "0001")])).check("r", policy).codes(&[]).gate(
        "coverage.min-lines",
        87.5,
        true,
    );
    scratch.check("r", "[coverage]\nmin-branches = 0").codes(&["policy-evidence-missing"]).says("has none");
}

#[test]
fn licences_are_expressions() {
    let scratch = Scratch::new();
    let (allow, deny) = (
        "allow-licenses = ['MIT', 'Apache-2.0', 'LGPL-2.1', 'The MIT License']",
        "deny-licenses = ['GPL-2.0', 'AGPL*']",
    );
    let classpath = "GPL-2.0-only WITH Classpath-exception-2.0";
    for (license, is_allowed, is_denied, is_unknown) in [
        ("MIT OR GPL-2.0-only", true, false, false),
        ("MIT AND GPL-2.0-or-later", false, true, false),
        ("MIT OR ISC AND GPL-2.0+", true, false, false),
        ("(MIT OR ISC) AND GPL-2.0+", false, true, false),
        ("MIT/Apache-2.0", true, false, false),
        ("Apache-2.0 WITH LLVM-exception", true, false, false),
        ("LGPL-2.1-or-later", true, false, false),
        ("agpl-3.0-only", false, true, false),
        (classpath, false, true, false),
        ("LicenseRef-ours", false, false, true),
        ("MIT AND (", false, false, true),
        ("[The MIT License]", true, false, false),
        ("[AGPLv3 or later]", false, true, false),
        ("", false, false, true),
    ] {
        scratch.write("r/bom.json", sbom(&[("a@1", license)]));
        scratch.check("r", &format!("[components]\n{allow}")).exits(i32::from(!is_allowed));
        let warnings: &[&str] = if is_unknown { &["license-unknown"] } else { &[] };
        scratch.check("r", &format!("[components]\n{deny}")).exits(i32::from(is_denied)).warns(warnings);
        scratch.check("r", &format!("[components]\n{allow}\n{deny}{}", item_waiver("component = 'a'"))).codes(&[]);
    }
    let both = format!("[components]\nallow-licenses = ['{classpath}', 'AGPL-3.0-only']\n{deny}");
    scratch.write("r/bom.json", sbom(&[("a@1", classpath)])).check("r", &both).codes(&[]);
    scratch
        .write("r/bom.json", sbom(&[("a@1", "AGPL-3.0-only OR ISC")]))
        .check("r", &both)
        .codes(&["policy-components"]);

    // One package in two reports has the licences of both.
    let policy = format!("[components]\n{allow}");
    scratch.write("r/bom.json", sbom(&[("a@1", "MIT")]));
    scratch.write("r/more.json", sbom(&[("a@1", "[see the file]")])).check("r", &policy).codes(&["policy-components"]);
    scratch.write("r/more.json", sbom(&[("a@1", "ISC")])).check("r", &policy).codes(&["policy-components"]);
}

#[test]
fn a_package_is_denied_in_any_spelling() {
    let scratch = Scratch::new();
    scratch.write("r/bom.json", sbom(&[("@scope/pad@1.3.0", "MIT")]).replace("@1.3.0", "@1.3.0?arch=x"));
    for (name, is_denied) in [
        ("pkg:npm/%40scope/pad", true),
        ("pkg:npm/@scope/pad", true),
        ("pkg:NPM/@scope/pad@1.3.0", true),
        ("pkg:npm/%40scope/pad@1.*", true),
        ("@scope/*", true),
        ("@scope/pad@1.3.0", true),
        ("pkg:npm/%40scope/pad@1.3", false),
        ("pkg:npm/pad", false),
    ] {
        scratch.check("r", &format!("[components]\ndeny = ['{name}']")).gate(
            "components.deny",
            u8::from(is_denied),
            !is_denied,
        );
    }
}

#[test]
fn max_report_age_is_held_against_the_dates_in_the_reports() {
    let (scratch, policy) = (Scratch::new(), "[require]\nmax-report-age = '24h'");
    let dated = |time: &str| junit("a").replace("name=\"s\"", &format!("timestamp=\"{time}\""));
    scratch.write("r/undated.xml", junit("b")).check("r", policy).codes(&["policy-too-old"]);
    for (time, is_fresh) in [
        ("2026-11-30T00:00:00Z", true),
        ("2026-11-29T23:59:59Z", false),
        ("2026-12-01T00:05:00Z", true),
        ("2026-12-01T00:05:01Z", false),
    ] {
        let run = scratch.write("r/j.xml", dated(time)).check("r", policy).exits(i32::from(!is_fresh));
        assert!(run.json()["notChecked"].to_string().contains("undated.xml"));
    }
    scratch.write("r/j.xml", dated("2026-11-30T12:00:00Z")).write("r/vex.json", vex(&["CVE-2026-1 p fixed 01"]));
    scratch.check("r", policy).codes(&[]);
}

#[test]
fn a_gate_or_a_waiver_that_cannot_be_used_is_refused_with_its_line() {
    let scratch = two_releases();
    for policy in [
        "[coverage]\nmin-line = 80",
        "[coverage]\nmin-lines = 101",
        "[coverage]\nmin-lines = nan",
        "[tests]\nmin-run = -1",
        "[tests]\nmin-run = '5'",
        "[findings]\nmax = 0",
        "[findings]\nmax = {}",
        "[findings]\nmax = { severe = 0 }",
        "[components]\ndeny = 'a'",
        &item_waiver("path = 'a'"),
        &item_waiver("test = 'a'\nfinding = 'b'"),
    ] {
        scratch.check("new", policy).exits(2).says("p.toml:2:");
    }
}

#[test]
fn the_codes_of_the_four_tables_can_be_waived() {
    let scratch = two_releases();
    let gates =
        "[tests]\nmin-run = 9\n[findings]\nmax = { low = 0 }\n[coverage]\nmin-lines = 99\n[components]\ndeny = ['*']\n";
    let codes = ["policy-components", "policy-coverage", "policy-findings", "policy-tests"];
    scratch.check("new", gates).codes(&codes);
    let waivers: String = codes.map(|code| waiver(code, None)).concat();
    scratch.check("new", &format!("{gates}{waivers}")).codes(&[]).warns(&codes).gate("tests.min-run", 3, false);
}

#[test]
fn a_waiver_for_one_report_leaves_the_same_item_in_another() {
    let gates = "[tests]\nmax-flaky = 0\n[findings]\nmax = { low = 0 }\n[components]\ndeny = ['g']\n";
    let common = |scratch: &Scratch| {
        scratch.write("r/t", junit("t")).write("r/s", sarif(&[])).write("r/p", sbom(&[("p@1", "MIT")]));
    };
    for (report, item, scope, code) in [
        (junit("a~"), "test = 'k::a'", "path", "policy-tests"),
        (sbom(&[("g@1", "MIT")]), "component = 'g'", "path", "policy-components"),
        (sarif(&["R note a 1"]), "finding = 'R'", "entry", "policy-findings"),
    ] {
        let scratch = Scratch::new();
        common(&scratch);
        scratch.write("r/a", &report).write("r/b", &report);
        let [a, b] = ["a", "b"].map(|file| item_waiver(&format!("{item}\n{scope} = '{file}'")));
        scratch.check("r", &format!("{gates}{a}")).codes(&[code]);
        scratch.check("r", &format!("{gates}{b}")).codes(&[code]);
        scratch.check("r", &format!("{gates}{a}{b}")).codes(&[]);
    }
}

#[test]
fn a_waivers_path_is_not_left_through_a_parent_folder() {
    let (scratch, policy) = (Scratch::new(), item_waiver("finding = 'R'\npath = 'tests/*'"));
    scratch.write("r/s", sarif(&["R error tests/a.py 1"])).check("r", &policy).codes(&[]).says("the policy decides");
    scratch.write("r/s", sarif(&["R error tests/../src/a.py 1"])).check("r", &policy).codes(&["entry-not-passing"]);
}

#[test]
fn a_waiver_does_not_lift_a_failure_that_only_the_totals_of_tap_show() {
    let (scratch, policy) = (Scratch::new(), item_waiver("test = 'bad'"));
    let report = |failed: u8| format!("TAP version 13\n1..2\nok 1 a\nnot ok 2 bad\n# fail {failed}\n");
    scratch.write("r/t", report(1)).check("r", &policy).codes(&[]);
    scratch.write("r/t", report(2)).check("r", &policy).codes(&["entry-not-passing"]);
}

#[test]
fn a_wildcard_does_not_allow_a_second_licence() {
    let policy = "[components]\nallow-licenses = ['BSD-*', 'Our own']\ndeny-licenses = ['GPL*']";
    let check = |license: &str| Scratch::new().write("r/s", sbom(&[("a@1", license)])).check("r", policy);
    for license in ["[BSD-3-Clause AND GPL-3.0-only]", "BSD-3-Clause, GPL-3.0", "BSD-3-Clause AND GPL v3"] {
        check(license).codes(&["policy-components"]).warns(&[]);
    }
    check("[GPL-3.0-only OR BSD-3-Clause]").codes(&[]).warns(&[]);
    check("[Our own]").codes(&[]).warns(&[]);
    check("[BSD-like]").codes(&[]).warns(&["license-unknown"]);
}

#[test]
fn a_python_package_is_denied_under_any_spelling() {
    let scratch = Scratch::new();
    scratch.write("r/s", sbom(&[("foo-bar@1", "MIT")]).replace("npm", "pypi"));
    scratch.check("r", "[components]\ndeny = ['pkg:pypi/Foo.Bar']").codes(&["policy-components"]);
}

#[test]
fn a_components_waiver_excuses_only_its_package() {
    let scratch = Scratch::new();
    let policy = format!("[components]\ndeny-licenses = ['GPL*']\n{}", item_waiver("component = 'a'"));
    scratch.write("r/s", sbom(&[("a@1", "GPL-3.0-only"), ("b@1", "GPL-3.0-only")]));
    scratch.check("r", &policy).gate("components.deny-licenses", 1, false);
}

#[test]
fn a_report_without_gates_adds_up_the_findings_of_its_scans() {
    let scratch = Scratch::new();
    let results = [
        result("A 9.5 a 1"),
        result("B error a 1"),
        result("C warning a 1"),
        result("D note a 1"),
        suppressed("E note a 1"),
    ];
    scratch.write("b/1", scan_by("one", &results)).write("b/2", scan_by("two", &results));
    scratch.draft("b", "1.0.0", "--fixture --accept 1 --accept 2").exits(0);
    scratch.run("evidence report b").says("2 critical, 2 high, 2 medium, 2 low, 2 suppressed");
}

#[test]
fn a_draft_fails_a_gate_that_lacks_its_baseline() {
    let scratch = Scratch::new();
    scratch.write("b/t", junit("a")).write("p.toml", "[tests]\nmax-lost = 0");
    scratch.draft("b", "1.0.0", "--policy p.toml").exits(1).says("needs a baseline");
    scratch.draft("b", "1.0.0", "--policy p.toml --no-baseline").exits(0);
}

#[test]
fn a_gate_that_was_never_reached_is_listed_as_not_checked() {
    let scratch = Scratch::new();
    scratch.write("p.toml", "[tests]\nmin-run = 1\nmax-lost = 0");
    let skipped = |flags: &str| {
        scratch.verify(&format!("nowhere --policy p.toml {flags}")).exits(1).json()["notChecked"].to_string()
    };
    assert!(skipped("").contains("tests.min-run") && skipped("").contains("tests.max-lost"));
    assert!(skipped("--no-baseline").contains("tests.min-run") && !skipped("--no-baseline").contains("tests.max-lost"));
}

#[test]
fn a_breach_says_in_plain_words_which_findings_count() {
    let scratch = Scratch::new();
    scratch.write("r/s", sarif(&["R 9.5 a 1"]));
    for (rating, words) in
        [("critical", "critical findings"), ("high", "findings that are high or worse"), ("low", "findings,")]
    {
        scratch.check("r", &format!("findings.max = {{ {rating} = 0 }}")).exits(1).says(&format!("at most 0 {words}"));
    }
}

#[test]
fn only_a_scan_that_would_fail_is_shown_as_gated() {
    let scratch = Scratch::new();
    scratch.write("r/1", sarif(&["R error a 1"])).write("r/2", scan_by("lint", &[result("W warning a 1")]));
    let run = scratch.write("p.toml", "findings.max = { high = 1 }").run("evidence check r --policy p.toml").exits(0);
    assert_eq!((run.out + &run.err).matches("gated").count(), 1);
}

#[test]
fn a_waivers_rule_is_explained_where_it_cannot_be_meant() {
    let scratch = two_releases();
    for (waiver, cure) in
        [("code = 'policy-rule'\nrule = 'rule.own'", "without `rule.`"), ("rule = 'own'", "needs the `code`")]
    {
        scratch.check("new", &item_waiver(waiver)).exits(2).says(cure);
    }
}
