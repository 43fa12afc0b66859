//! `[[scope]]` and `--scope`.

use serde_json::{Value, json};

use crate::reports::*;
use crate::support::*;

const MISSING: &[&str] = &["policy-evidence-missing"];

fn scope(name: &str, more: &str) -> String {
    format!("\n[[scope]]\nname = '{name}'\npaths = ['{name}/*']\n{more}\n")
}

/// The scope, the value and the result of each row.
fn rows(run: &Run) -> Value {
    run.json()["gates"].as_array().unwrap().iter().map(|row| json!([row["scope"], row["value"], row["ok"]])).collect()
}

fn covered(path: &str, hits: &str) -> String {
    let lines: String = (1..).zip(hits.chars()).map(|(line, hit)| format!("DA:{line},{hit}\n")).collect();
    format!("SF:{path}\n{lines}end_of_record\n")
}

#[test]
fn each_scope_meets_the_gates_at_the_top_and_its_own() {
    let scratch = Scratch::new();
    scratch.write("r/a/c", covered("i.js", "1100")).write("r/b/c", covered("i.js", "0111")).write("r/t", junit("a"));
    let policy = |top, own| {
        format!("coverage.min-lines = {top}{}{}", scope("a", &format!("coverage.min-lines = {own}")), scope("b", ""))
    };
    assert_eq!(
        rows(&scratch.check("r", &policy(50, 50)).codes(&[])),
        json!([["a", 50, true], ["a", 50, true], ["b", 75, true]])
    );
    scratch.check("r", &policy(50, 51)).codes(&["policy-coverage"]).says("scope `a`");
    scratch.check("r", &policy(51, 1)).codes(&["policy-coverage"]);
    scratch.write("r/c", covered("j.js", "1000"));
    assert_eq!(rows(&scratch.check("r", &policy(50, 50)))[3], json!([null, 25, false]));
}

#[test]
fn within_a_scope_a_path_is_one_file() {
    let scratch = Scratch::new();
    scratch.write("r/a/1", covered("i.js", "1100")).write("r/a/2", covered("i.js", "001"));
    scratch.check("r", &scope("a", "coverage.min-lines = 75")).codes(&[]);
    scratch.check("r", "coverage.min-lines = 75").codes(&["policy-coverage"]);
}

#[test]
fn a_file_that_is_added_later_holds_in_the_scopes_too() {
    let scratch = Scratch::new();
    scratch.write("r/a/t", junit("a")).write("r/b/t", junit("b")).write("s.toml", scope("a", "") + &scope("b", ""));
    scratch.check("r --policy s.toml", "tests.min-run = 2").codes(&["policy-tests"]);
    scratch.check("r", "extends = ['s.toml']\ntests.min-run = 2").codes(&["policy-tests"]);
    scratch.check("r --policy s.toml", &scope("c", "")).exits(2).says("keep them all in one file");
    scratch.check("r", &(scope("a", "") + &scope("a", ""))).exits(2).says("defined twice");
    scratch.check("r", &scope("a", "root = '../x'")).exits(2).says("from the repository's top");
}

#[test]
fn requirements_at_the_top_are_for_the_whole_and_a_scopes_own_for_its_files() {
    let scratch = Scratch::new();
    scratch.write("r/a/t", junit("a")).write("r/b/s", sarif(&[]));
    scratch.check("r", &format!("require.kinds = ['tests', 'sarif']{}{}", scope("a", ""), scope("b", ""))).codes(&[]);
    scratch.check("r", &scope("a", "require.kinds = ['sarif']")).codes(&["policy-kind-missing"]);
}

#[test]
fn a_scopes_gate_or_setting_excuses_nothing_outside_it() {
    for own in ["findings.max = { high = 1 }", "findings.severity = { scan = 'low' }", &own_waiver("finding = 'R'")] {
        let scratch = Scratch::new();
        scratch.write("r/a/s", sarif(&["R error a 1"])).check("r", &scope("a", own)).codes(&[]);
        scratch.write("r/s", sarif(&["R error b 1"])).check("r", &scope("a", own)).codes(&["entry-not-passing"]);
    }
    let (scratch, waiver) = (Scratch::new(), &own_waiver("code = 'policy-tests'"));
    let policy = format!("tests.min-run = 2{}", scope("a", waiver));
    scratch.write("r/a/t", junit("a")).check("r", &policy).codes(&[]);
    scratch.write("r/t", junit("b")).check("r", &policy).codes(&["policy-tests"]);
}

#[test]
fn a_scope_without_reports_fails_unless_it_is_left_out_or_retired() {
    let (scratch, policy) =
        (Scratch::new(), format!("tests.min-run = 1{}{}", scope("a", ""), scope("b", "tests.max-skipped = 0")));
    let waive = "--waive policy-evidence-missing --reason Retired";
    scratch.write("r/a/t", junit("a")).check("r", &policy).codes(MISSING).says("scope `b`");
    scratch.check(&format!("r {waive}"), &policy).codes(MISSING);
    scratch.check("r --scope a --strict", &policy).codes(&[]).says("which --scope leaves out");
    scratch.check("r --scope a --scope b", &policy).codes(MISSING);
    scratch.check("r --scope c", &policy).exits(2).says("`a`, `b`");
    scratch.check("r --scope a", "").exits(2);
    scratch.write("old/a/t", junit("a")).write("old/b/t", junit("b"));
    scratch.check(&format!("r --baseline old {waive}"), &policy).codes(&[]);
    scratch.write("old/t", junit("c")).write("r/b/t", junit("b")).check("r --baseline old", &policy).codes(MISSING);

    scratch.write("r/b/t", junit("b!")).check("r --scope a", &policy).codes(&[]);
    scratch.check("r --scope b", &policy).codes(&["entry-not-passing"]);
    let digest = |flags| {
        scratch.run(&format!("evidence check r --policy p.toml --format vsa {flags}")).json()["predicate"]["policy"]
            .clone()
    };
    assert_ne!(digest(""), digest("--scope a"));
}

#[test]
fn each_scope_is_compared_with_its_own_baseline_in_every_command() {
    let (scratch, policy) = (Scratch::new(), format!("tests.max-lost = 0{}{}", scope("a", ""), scope("b", "")));
    scratch
        .write("old/a/t", junit("x y"))
        .write("old/b/t", junit("z"))
        .write("r/a/t", junit("x"))
        .write("r/b/t", junit("y z"));
    assert_eq!(rows(&scratch.check("r --baseline old", &policy)), json!([["a", 1, false], ["b", 0, true]]));
    scratch.draft("r", "1.0.0", "").exits(0);
    scratch.verify("r --allow-unsigned --baseline old --policy p.toml").codes(&["policy-tests"]);
    scratch.verify("r --allow-unsigned --baseline old --policy p.toml --scope b").codes(&[]);
}

#[test]
fn a_changed_file_is_judged_where_it_belongs() {
    let scratch = Scratch::new();
    scratch.git("init -q -b main");
    scratch.git("commit -q --allow-empty -m first");
    for path in ["app/i.js", "app/plugin/i.js", "lib/j.js"] {
        scratch.write(path, format!("one('{path}')\ntwo('{path}')\n"));
    }
    scratch.git("add app lib");
    scratch.git("commit -qm second");
    scratch.write("r/a/c", covered("i.js", "11")).write("r/b/c", covered("i.js", "10"));
    let policy =
        format!("coverage.min-changed = 50{}{}", scope("a", "root = 'app'"), scope("b", "root = './app/plugin/'"));
    let run = scratch.check("r --since HEAD~1", &policy).codes(&["policy-coverage"]);
    assert_eq!(rows(&run), json!([["a", 100, true], ["b", 50, true], [null, 0, false]]));
    assert_eq!(run.json()["changes"]["patch"]["lines"], json!({"covered": 3, "total": 6}));

    scratch.write("r/c/c", covered("/ci/lib/j.js", "10"));
    scratch.check("r --since HEAD~1", &(policy.clone() + &scope("c", ""))).codes(&[]);
    scratch.check("r --since HEAD~1", &(policy + &scope("c", "coverage.min-changed = 51"))).codes(&["policy-coverage"]);
}

/// A repository in which each of these files has gained its third and fourth line. `same` are unchanged.
fn changed(paths: &[&str], same: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.git("init -q -b main");
    for (all, lines) in [([paths, same].concat(), 2), (paths.to_vec(), 4)] {
        for path in all {
            let lines = if same.contains(&path) { 4 } else { lines };
            scratch
                .write(path, (0..lines).map(|line| format!("{path} {line}\n")).collect::<String>())
                .git(&format!("add {path}"));
        }
        scratch.git("commit -qm work");
    }
    scratch
}

const ALL_COVERED: &str = "coverage.min-changed = 100";

#[test]
fn no_changed_file_slips_between_scopes() {
    let scratch = changed(&["api/m.py"], &["w.js"]);
    scratch.write("r/api/c", covered("api/m.py", "1100")).write("r/web/c", covered("w.js", "1111"));
    let policy = format!("{ALL_COVERED}{}{}", scope("web", "root = '.'"), scope("api", ""));
    scratch.check("r --since HEAD~1", &policy).codes(&["policy-coverage"]);
    scratch.write("r/api/c", covered("api/m.py", "1111")).check("r --since HEAD~1", &policy).codes(&[]);

    let scratch = changed(&["b/z.py"], &["a/x.py"]);
    scratch.write("r/a/c", covered("x.py", "1111"));
    scratch.check("r --since HEAD~1", &scope("a", ALL_COVERED)).codes(&["policy-coverage"]);
    scratch.write("old/a/c", covered("x.py", "1111")).write("old/b/c", covered("z.py", "11"));
    let policy = format!("{ALL_COVERED}{}{}", scope("a", "root = 'a'"), scope("b", "root = 'b'"));
    let waived = "r --since HEAD~1 --baseline old --waive policy-evidence-missing --reason Gone";
    scratch.check(waived, &policy).codes(&["policy-coverage"]);
    scratch.check(&format!("{waived} --scope b"), &policy).codes(MISSING);
}

#[test]
fn a_root_moves_no_path_onto_a_namesake() {
    let scratch = changed(&["src/x.py"], &["a/src/x.py"]);
    let policy = format!("findings.max-changed = {{ high = 0 }}{}", scope("a", "root = 'a'"));
    for (path, codes) in [("../src/x.py", &["policy-findings"][..]), ("src/x.py", &[]), ("/ci/a/src/x.py", &[])] {
        scratch.write("r/a/s", sarif(&[&format!("R error {path} 3")])).check("r --since HEAD~1", &policy).codes(codes);
    }
    let scratch = changed(&["a/src/x.py"], &["b/src/x.py"]);
    for (path, is_met) in [
        ("src/x.py", true),
        ("/app/src/x.py", true),
        ("b/src/x.py", false),
        ("../b/src/x.py", false),
        ("/ci/b/src/x.py", false),
    ] {
        let run = scratch
            .write("r/a/c", covered(path, "1111"))
            .check("r --since HEAD~1", &format!("{ALL_COVERED}{}", scope("a", "root = 'a'")));
        assert_eq!(run.exit == 0, is_met, "{path}");
    }
}

#[test]
fn a_new_scope_needs_one_waiver_against_a_baseline() {
    let (scratch, policy) = (Scratch::new(), format!("tests.max-lost = 0{}{}", scope("a", ""), scope("b", "")));
    scratch.write("old/a/t", junit("a")).write("r/a/t", junit("a")).write("r/b/t", junit("b"));
    scratch.check("r --baseline old", &policy).codes(MISSING);
    scratch.check("r --baseline old --waive policy-evidence-missing --reason New", &policy).codes(&[]);
    scratch.run("evidence check r --baseline old --policy p.toml --format markdown").says("| `b` |");
}

#[test]
fn a_scopes_waiver_of_a_code_reaches_only_its_own_files() {
    let scratch = Scratch::new();
    scratch.write("r/a/t", junit("a")).write("r/a/log", token());
    for path in ["", ", path = '*log'"] {
        let policy = scope("a", &own_waiver(&format!("code = 'secret-like-content'{path}")));
        scratch.check("r", &policy).codes(&[]);
        scratch.write("r/log", token()).check("r", &policy).codes(&["secret-like-content"]);
        scratch.remove("r/log");
    }
}

#[test]
fn an_idle_waiver_of_a_scope_warns_only_beside_an_error_that_it_may_have_missed() {
    let (scratch, policy) = (Scratch::new(), scope("a", &own_waiver("code = 'entry-not-passing', path = 'other'")));
    scratch.write("r/a/t", junit("a!")).check("r", &policy).codes(&["entry-not-passing"]).warns(&["waiver-unused"]);
    scratch.write("r/a/t", junit("a")).draft("r", "1.0.0", "").exits(0);
    scratch.verify("r --allow-unsigned --policy p.toml").codes(&[]).lacks("waiver-unused");
}

#[test]
fn a_scope_may_retire_itself_by_its_own_waiver() {
    let scratch = Scratch::new();
    scratch.write("old/a/t", junit("a")).write("old/b/t", junit("b")).write("r/a/t", junit("a"));
    let waiver = own_waiver("code = 'policy-evidence-missing'");
    scratch.check("r --baseline old", &(scope("a", "") + &scope("b", &waiver))).codes(&[]);
    scratch.check("r --baseline old", &(scope("a", &waiver) + &scope("b", ""))).codes(MISSING);
}

#[test]
fn the_settings_at_the_top_hold_in_a_scope_and_outside_all() {
    for folder in ["r/a", "r"] {
        let judge = |report: String, top: &str| {
            let scratch = Scratch::new();
            scratch.write("r/a/b", sbom(&[("a@1", "MIT")])).write(&format!("{folder}/report"), report);
            scratch.check("r", &format!("{top}{}", scope("a", "")))
        };
        judge(sarif(&["R note a 1"]), "findings.severity = { scan = 'high' }").codes(&["entry-not-passing"]);
        judge(junit("a! a"), "tests.retries = true").codes(&[]);
    }
    let scratch = Scratch::new();
    for path in ["r/a/c", "r/c"] {
        scratch.write(path, lcov(&[(&format!("{path}.js"), "11"), ("made/b.js", "00")]));
    }
    scratch.check("r", &format!("coverage = {{ min-lines = 100, exclude = ['made/*'] }}{}", scope("a", ""))).codes(&[]);
}

#[test]
fn a_required_status_is_the_one_that_the_scope_has_judged() {
    let (scratch, top) = (Scratch::new(), "require.min-status = 'pass'");
    let rated_up = scope("a", "findings = { max = { high = 1 }, severity = { scan = 'high' } }");
    scratch
        .write("r/a/x", sarif(&["R note a 1"]))
        .check("r", &format!("{top}{rated_up}"))
        .codes(&["policy-status-too-low"]);
    scratch
        .write("r/a/x", junit("a b!"))
        .check("r", &format!("{top}{}", scope("a", &own_waiver("test = 'k::b'"))))
        .codes(&[]);
}

#[test]
fn a_rule_at_the_top_holds_for_whatever_lies_outside_the_scopes() {
    let policy = |rule: &str| format!("[[rule]]\nname = 'own'\n{rule}{}", scope("a", ""));
    let scratch = Scratch::new();
    scratch.write("r/a/t", junit("a b"));
    let no_log = policy("each = 'entry'\nassert = '!entry.path.endsWith(\"log\")'\nmin-judged = 1");
    scratch.check("r", &no_log).codes(&[]);
    scratch.write("r/log", "built").check("r", &no_log).codes(&["policy-rule"]);
    let two_tests = policy("assert = 'tests.total >= 2'");
    scratch.check("r", &two_tests).codes(&[]);
    scratch.write("r/t", junit("c")).check("r", &two_tests).codes(&["policy-rule"]);
}

#[test]
fn a_file_that_no_report_has_is_judged_once_and_only_for_its_coverage() {
    let scratch = changed(&["z.py"], &["x.py"]);
    scratch.write("r/a/c", covered("x.py", "1111")).write("r/a/t", junit("a"));
    let run = scratch.check("r --since HEAD~1", &format!("tests.min-run = 1\n{ALL_COVERED}{}", scope("a", "")));
    assert_eq!(rows(&run), json!([["a", 1, true], ["a", 100, true], [null, 0, false]]));
}

#[test]
fn what_lies_outside_the_chosen_scopes_is_named_if_there_is_any() {
    const LEFT_OUT: &str = "the files that are in no scope";
    let scratch = changed(&["z.py"], &[]);
    scratch.write("r/a/t", junit("a"));
    scratch.check("r --scope a", &scope("a", "")).lacks(LEFT_OUT);
    scratch.check("r --scope a --since HEAD~1", &scope("a", "root = '.'")).lacks(LEFT_OUT);
    scratch.check("r --scope a --since HEAD~1", &scope("a", "root = 'a'")).says(LEFT_OUT);
    scratch.write("r/t", junit("b")).check("r --scope a", &scope("a", "")).says(LEFT_OUT);
    scratch.check("r", &scope("a", "root = '/a'")).exits(2).says("from the repository's top");
}

#[test]
fn missing_evidence_gets_the_advice_that_fits() {
    const MOVE_IT: &str = "move the gate into the scopes that have one";
    let scratch = Scratch::new();
    scratch.write("r/a/s", sarif(&[]));
    scratch.check("r", &format!("tests.min-run = 1{}", scope("a", ""))).codes(MISSING).says(MOVE_IT);
    scratch.check("r", "tests.min-run = 1").codes(MISSING).lacks(MOVE_IT).lacks("download");
    scratch.check("r", &scope("a", "findings.max-changed = { high = 0 }")).lacks(MOVE_IT).says("needs a change, and");
    scratch.check("r", "findings.max-new-suppressed = 0").codes(MISSING).says("needs a baseline or a change");
    scratch
        .write("old/t", junit("a"))
        .check("r --baseline old", "findings.max-new-suppressed = 0")
        .says("a finished scan in the baseline");
}

#[test]
fn within_a_scope_two_paths_are_still_two_files() {
    let scratch = Scratch::new();
    scratch.write("r/a/1", covered("x/i.js", "1100")).write("r/a/2", covered("y/i.js", "0011"));
    scratch.check("r", &scope("a", "coverage.min-lines = 75")).codes(&["policy-coverage"]);
}

#[test]
fn a_bare_name_is_not_taken_for_an_unchanged_file_outside_the_root() {
    let scratch = changed(&["a/x.py"], &["b.py"]);
    scratch.write("r/a/s", sarif(&["R error b.py 1"]));
    scratch
        .check("r --since HEAD~1", &scope("a", "root = 'a'\nfindings.max-changed = { high = 0 }"))
        .codes(&["policy-findings"]);
}
