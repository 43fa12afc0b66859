//! `evidence test` on folders of reports, and the dates that the policy's schema must leave to the program.

use serde_json::{Value, json};

use crate::support::*;

fn junit(names: &[&str]) -> String {
    let cases: String = names.iter().map(|name| format!(r#"<testcase classname="cart" name="{name}"/>"#)).collect();
    format!(r#"<testsuite name="all">{cases}</testsuite>"#)
}

/// The fixture `few` breaches one of the two gates, and `enough` meets both.
fn suite() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("p.toml", "[tests]\nmin-run = 2\nmax-skipped = 0\n");
    scratch.write("t/few/junit.xml", junit(&["adds"])).write("t/enough/junit.xml", junit(&["adds", "rounds"]));
    expect(&scratch, "few", json!({"codes": ["policy-tests"], "breached": ["tests.min-run"]}));
    expect(&scratch, "enough", json!({"codes": [], "breached": []}));
    scratch
}

fn expect<'a>(scratch: &'a Scratch, name: &str, expected: Value) -> &'a Scratch {
    scratch.write(&format!("t/{name}.expected.json"), expected.to_string())
}

/// Runs the suite, in which exactly these fixtures must fail.
#[track_caller]
fn fails(scratch: &Scratch, flags: &str, names: &[&str]) -> Run {
    let run = scratch.run(&format!("evidence test t --policy p.toml --json {flags}"));
    let report = run.json();
    let failed = report["bundles"].as_array().unwrap().iter().filter(|fixture| fixture["ok"] == false);
    assert_eq!(Vec::from_iter(failed.map(|fixture| fixture["target"].as_str().unwrap())), names, "{}", run.out);
    run.codes(if names.is_empty() { &[] } else { &["fixture-mismatch"] })
}

#[test]
fn breached_lists_exactly_the_rows_that_are_not_met() {
    let scratch = suite();
    fails(&scratch, "", &[]);
    for (rows, words) in [
        (json!([]), "`breached` does not list it"),
        (json!(["tests.min-run", "tests.max-skipped"]), "but it is met"),
        (json!(["tests.min-run", "tests.min-ran"]), "no such row"),
        (json!([{"rule": "tests.min-run"}]), "a row's name"),
    ] {
        fails(scratch.set("t/few.expected.json", "/breached", rows), "", &["few"]).says(words);
    }
    fails(scratch.edit("t/few.expected.json", "/breached", None), "", &[]);
}

#[test]
fn breached_can_tell_scopes_apart() {
    let scratch = Scratch::new();
    let scope = |name: &str| format!("[[scope]]\nname = '{name}'\npaths = ['{name}/*']\n");
    scratch.write("p.toml", format!("[tests]\nmin-run = 2\n{}{}", scope("web"), scope("api")));
    scratch.write("t/a/web/junit.xml", junit(&["adds"])).write("t/a/api/junit.xml", junit(&["gets", "puts"]));
    let breached = |row: Value| expect(&scratch, "a", json!({"codes": ["policy-tests"], "breached": [row]}));
    fails(breached(json!("tests.min-run")), "", &[]);
    fails(breached(json!({"rule": "tests.min-run", "scope": "web"})), "", &[]);
    for other in [json!("api"), json!("wbe"), Value::Null] {
        fails(breached(json!({"rule": "tests.min-run", "scope": other})), "", &["a"]);
    }
}

#[test]
fn a_folder_without_its_expectation_fails() {
    let report = junit(&["adds"]);
    for (path, content, name) in [
        ("t/new/junit.xml", report.as_str(), "new"),
        ("t/new/bench/search.json", r#"{"p99": 3}"#, "new"),
        ("t/new/junit.xml", "<testsuite", "new"),
        ("t/new/junit.xml", "", "new"),
        ("t/group/new/junit.xml", report.as_str(), "group/new"),
    ] {
        let scratch = suite();
        expect(&scratch, "group/old", json!({"codes": []})).write("t/group/old/junit.xml", junit(&["a", "b"]));
        fails(scratch.write(path, content), "", &[name]).says(&format!("{name}.expected.json"));
    }
    let scratch = suite();
    fails(scratch.write("t/notes/README.md", "Why these fixtures are here.\n"), "", &[]);
    std::fs::create_dir(scratch.path("t/empty")).unwrap();
    fails(&scratch, "", &["empty"]);
}

#[test]
fn what_is_absent_matches_no_code() {
    for codes in [json!(["bundle-not-found"]), json!(["no-reports"]), json!([])] {
        fails(expect(&suite(), "gone", json!({"codes": codes})), "", &["gone"]).says("`gone` does not exist");
    }
    fails(expect(&suite(), "", json!({"codes": []})), "", &[""]).says("names no fixture");
    for (key, path) in [("baseline", "gone"), ("baseline", "."), ("baseline", "../t/enough"), ("diff", "gone")] {
        fails(suite().set("t/few.expected.json", &format!("/{key}"), path), "", &["few"]);
    }
    suite().run("evidence test t/few --policy p.toml --json").codes(&["bundle-not-found"]);
}

#[test]
fn a_fixture_has_its_own_baseline() {
    let scratch = suite();
    scratch.write("p.toml", "[tests]\nmax-lost = 0\n").write("t/main/junit.xml", junit(&["adds", "rounds"]));
    expect(&scratch, "few", json!({"codes": ["policy-tests"], "breached": ["tests.max-lost"]}));
    fails(&scratch, "--baseline t/main", &[]);
    scratch.set("t/few.expected.json", "/baseline", "main");
    fails(&scratch, "", &["enough"]).says("policy-evidence-missing");
    fails(&scratch, "--no-baseline", &[]);
}

#[test]
fn a_fixture_has_its_own_change() {
    let scratch = Scratch::new();
    scratch.write("p.toml", "[coverage]\nmin-changed = 80\n").write("t/after/cart.py", "old = 1\nnew = 2\n");
    scratch.write("t/change.diff", "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1,2 @@\n old = 1\n+new = 2\n");
    for (name, hits, codes) in [("tested", 1, json!([])), ("untested", 0, json!(["policy-coverage"]))] {
        scratch.write(&format!("t/{name}/lcov.info"), format!("SF:cart.py\nDA:1,1\nDA:2,{hits}\nend_of_record\n"));
        expect(&scratch, name, json!({"codes": codes, "diff": "change.diff", "repo": "after"}));
    }
    fails(&scratch, "", &[]);
    fails(scratch.write("t/after/cart.py", "other = 3\n"), "", &["tested", "untested"]).says("--diff");
}

#[test]
fn a_fixture_has_its_own_moment() {
    let scratch = suite();
    let waiver = "[[waiver]]\ncode = 'policy-tests'\nreason = 'Known.'\nexpires = 2027-01-31\n";
    scratch.write("p.toml", scratch.read("p.toml") + waiver);
    fails(scratch.set("t/few.expected.json", "/now", "2027-02-01"), "", &[]);
    fails(scratch.set("t/few.expected.json", "/now", "2027-01-31"), "", &["few"]);
}

#[test]
fn breached_tells_own_rules_apart_and_lists_one_that_only_warns() {
    let scratch = Scratch::new();
    let rule = |key: &str| {
        format!("[[rule]]\nname = '{key}'\neach = 'document'\npath = 'bench.json'\nassert = 'document.{key} < 9'\n")
    };
    scratch.write("p.toml", format!("{}{}from = 2027-03-01\n", rule("p50"), rule("p99")));
    scratch.write("t/slow/bench.json", r#"{"p50": 1, "p99": 9}"#);
    expect(&scratch, "slow", json!({"codes": [], "breached": ["rule.p99"], "now": "2027-02-28"}));
    fails(&scratch, "", &[]);
    expect(&scratch, "slow", json!({"codes": ["policy-rule"], "breached": ["rule.p50"], "now": "2027-03-01"}));
    fails(&scratch, "", &["slow"]).says("`rule.p50`, but it is met").says("`rule.p99` is not met");
    fails(scratch.remove("t/slow.expected.json"), "", &["slow"]);
}

#[test]
fn a_folder_with_a_list_is_verified_unless_it_says_check() {
    let scratch = suite();
    scratch.shell("cd t/enough; echo built > log; sha256sum log > SHA256SUMS").exits(0);
    fails(&scratch, "", &["enough"]).says("policy-evidence-missing");
    fails(scratch.set("t/enough.expected.json", "/command", "check"), "", &[]);
    fails(scratch.set("t/few.expected.json", "/command", "verify"), "", &["few"]).says("bundle-not-found");
}

#[test]
fn the_folders_that_a_listed_fixture_pins_are_no_fixtures() {
    let scratch = suite();
    scratch.write("t/reports/junit.xml", junit(&["a", "b"])).shell("cd t; sha256sum reports/* > SHA256SUMS").exits(0);
    fails(expect(&scratch, "SHA256SUMS", json!({"codes": []})), "", &[]);
    fails(scratch.remove("t/few.expected.json"), "", &["few"]);
}

#[test]
fn the_schema_refuses_no_spelling_of_a_date() {
    let scratch = suite();
    let check = |date: &str| {
        let waiver = format!("[[waiver]]\ncode = 'policy-tests'\nreason = 'Known.'\nexpires = {date}\n");
        scratch
            .write("w.toml", waiver)
            .run(&format!("evidence check t/few --policy p.toml --policy w.toml --now {NOW}"))
    };
    for date in ["2027-01-31", "2027-01-31T09:30:00Z", "2027-01-31 09:30:00", "2027-01-31T09:30:00.5+01:00"] {
        check(date).exits(0);
        check(&format!("'{date}'")).exits(0);
    }
    for date in ["2027-01-31T09:30", "'2027-1-3'", "' 2027-01-31 09:30 '", "'2027-01-31 09:30:00 +01:00'"] {
        check(date).exits(0);
    }
    check("2027").exits(2).says("w.toml:4: waiver.0.expires: expected a date, such as 2027-01-31");
    check("'2027-02-30'").exits(2).says("w.toml:4: expected a date that exists");
}
