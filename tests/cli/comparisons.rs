//! Reports against those of a baseline, item by item.

use serde_json::{Value, json};

use crate::gates::two_releases;
use crate::reports::*;
use crate::support::*;

fn changes(old: &str, new: &str) -> Value {
    let scratch = Scratch::new();
    scratch.write("old/before", old).write("new/after", new).check("new --baseline old", "").json()["changes"].clone()
}

#[test]
fn tests_are_compared_by_name() {
    let found = changes(&junit("a b c? d e! f g g h?"), &junit("f! g e! d? c h? i! j?"));
    let expected = json!({
        "newlyFailing": {"count": 2, "items": ["k::f", "k::i"]},
        "removed": {"count": 3, "items": ["k::a", "k::b", "k::g"]},
        "newlySkipped": {"count": 1, "items": ["k::d"]},
        "inFewerReports": {"count": 0, "items": []},
        "added": {"count": 2, "items": ["k::i", "k::j"]},
        "renamed": {"count": 0, "items": []},
    });
    assert_eq!(found["tests"], expected);
}

#[test]
fn findings_are_matched_one_to_one() {
    let says = |words: &str, message: &str| with(result(words), "message", json!({"text": message}));
    let marked = |words: &str, print: &str| with(result(words), "partialFingerprints", json!({"line/v1": print}));
    let one = |words: &str| vec![result(words)];
    // The baseline's results, those now, the lines of the new ones, and how many were fixed.
    let table: Vec<(_, _, &[u64], u64)> = vec![
        (one("R note a 1"), vec![says("R note a 9", "other words")], &[9], 1),
        (one("R note a 5"), vec![result("R note a 1"), result("R note a 5")], &[1], 0),
        (vec![says("R note a 1", "x")], vec![says("R note a 1", "y"), says("R note a 2", "x")], &[1], 0),
        (one("R note a 1"), one("S note a 2"), &[2], 1),
        (one("R note a 1"), one("R note b 2"), &[2], 1),
        (one("R note a 1"), one("R warning a 2"), &[2], 0),
        (one("R warning a 1"), one("R note a 2"), &[], 0),
        (vec![result("R error a 1"), result("R note a 2")], vec![result("R note a 3"), result("R error a 4")], &[], 0),
        (vec![marked("R note a 1", "p")], vec![marked("R note moved 2", "p")], &[], 0),
        (vec![marked("R note a 1", "p")], vec![marked("R note b 2", "p"), marked("R note a 3", "p")], &[2], 0),
        (vec![marked("R note a 1", "p")], vec![marked("S note a 2", "p")], &[2], 1),
        (vec![marked("R note a 1", "requires login")], vec![marked("R note b 2", "requires login")], &[2], 1),
        (one("R note file:///one/src/a 1"), one("R note /two/src/a 2"), &[], 0),
        (one("R note file:///C:/one/src/a%20b 1"), one("R note src\\a%20b 2"), &[], 0),
        (one("R note ./src/a 1"), one("R note /two/src/a 2"), &[], 0),
        (one("R note ./lib/src/a 1"), one("R note /two/src/a 2"), &[2], 1),
        (one("R note /one/src/a 1"), one("R note /one/tests/a 2"), &[2], 1),
        (one("R note one/src/a 1"), one("R note two/src/a 2"), &[2], 1),
        (vec![suppressed("R note a 1")], one("R note a 2"), &[2], 0),
        (one("R note a 1"), vec![suppressed("R note a 2")], &[], 0),
    ];
    for (old, new, lines, fixed) in table {
        let found = &changes(&scan_by("scan", &old), &scan_by("scan", &new))["findings"];
        let new_lines: Vec<_> =
            found["new"]["items"].as_array().unwrap().iter().map(|item| item["line"].as_u64().unwrap()).collect();
        assert_eq!((&new_lines[..], &found["fixed"]["count"]), (lines, &json!(fixed)), "{old:?}\n{new:?}");
    }
}

#[test]
fn a_checkout_that_the_report_names_is_cut_off() {
    let in_folder = |folder: &str| {
        let base = format!(r#""originalUriBaseIds": {{"%SRCROOT%": {{"uri": "file://{folder}/"}}}}, "results""#);
        sarif(&[&format!("R note file://{folder}/setup.py 1")]).replace("\"results\"", &base)
    };
    assert_eq!(changes(&in_folder("/one"), &in_folder("/two"))["findings"]["new"]["count"], 0);
}

#[test]
fn packages_match_without_version_and_qualifiers() {
    let old = sbom(&[("same@1", "MIT"), ("bumped@1", "MIT"), ("relicensed@1", "MIT"), ("gone@1", "MIT")]);
    let new =
        sbom(&[("same@1", "MIT"), ("bumped@1", "MIT"), ("bumped@2", "MIT"), ("relicensed@1", "ISC"), ("fresh@1", "")]);
    let found = &changes(&old, &new.replace("same@1", "same@1?arch=arm"))["components"];
    let names =
        |key: &str| found[key]["items"].as_array().unwrap().iter().map(|item| item["name"].clone()).collect::<Value>();
    assert_eq!(
        [names("added"), names("changed"), names("removed")],
        [json!(["fresh"]), json!(["bumped", "relicensed"]), json!(["gone"])]
    );
    assert_eq!(found["changed"]["items"][1]["before"]["license"], "MIT");
}

#[test]
fn coverage_is_paired_by_its_files_and_names_those_that_lost_most() {
    let scratch = Scratch::new();
    scratch
        .write("old/1.info", lcov(&[("/one/api/a", "11"), ("/one/api/b", "1111"), ("/one/api/c", "01")]))
        .write("old/2.info", lcov(&[("web/x", "10")]));
    scratch
        .write("new/2.info", lcov(&[("/two/api/a", "10"), ("/two/api/b", "1000"), ("/two/api/c", "11")]))
        .write("new/1.info", lcov(&[("web/x", "11")]));
    let policy = "[coverage]\nmax-drop = 37.5";
    let found =
        scratch.check("new --baseline old", policy).codes(&[]).gate("coverage.max-drop", 37.5, true).json()["changes"]
            ["coverage"]
            .clone();
    assert_eq!((&found["before"]["covered"], &found["after"]["covered"]), (&json!(7), &json!(4)));
    assert_eq!(
        found["files"]["items"].as_array().unwrap().iter().map(|item| &item["path"]).collect::<Vec<_>>(),
        ["/two/api/b", "/two/api/a"]
    );

    scratch.remove("new/2.info").check("new --baseline old", policy).codes(&["policy-evidence-missing"]).says("1.info");
    scratch.check("new --baseline old", "[coverage]\nmin-lines = 1").codes(&["policy-evidence-missing"]);
    scratch.check("new --baseline old", "").codes(&[]).warns(&["coverage-dropped"]);
}

#[test]
fn each_part_of_a_split_coverage_report_is_compared_with_its_own_files() {
    let scratch = Scratch::new();
    scratch
        .write("old/all.info", lcov(&[("api/a", "1111"), ("api/b", "1111"), ("web/x", "1100")]))
        .write("new/api.info", lcov(&[("api/a", "1111"), ("api/b", "1111")]))
        .write("new/web.info", lcov(&[("web/x", "1100")]));
    let policy = "[coverage]\nmax-drop = 0";
    scratch.check("new --baseline old", policy).codes(&[]).gate("coverage.max-drop", 0, true);
    scratch.write("new/web.info", lcov(&[("web/x", "1000")]));
    scratch.check("new --baseline old", policy).codes(&["policy-coverage"]).gate("coverage.max-drop", 25, false);
    scratch.write("new/web.info", lcov(&[("web/x", "1100")]));
    scratch.write("new/api.info", lcov(&[("api/a", "1111"), ("api/b", "1110")]));
    scratch.check("new --baseline old", policy).codes(&["policy-coverage"]).gate("coverage.max-drop", 12.5, false);
}

#[test]
fn a_scanner_that_is_gone_has_fixed_nothing_and_fails_its_gates() {
    let scratch = Scratch::new();
    scratch
        .write("old/a", scan_by("lint", &[]))
        .write("old/b", scan_by("audit", &[result("R note a 1")]))
        .write("new/a", scan_by("Lint", &[]));
    let report = scratch.check("new --baseline old", "").codes(&[]).json();
    assert!(
        report["changes"]["findings"]["fixed"]["count"] == 0 && report["notChecked"].to_string().contains("`audit`"),
        "{report}"
    );
    for gate in ["max = { low = 0 }", "max-new = { low = 0 }"] {
        scratch
            .check("new --baseline old", &format!("[findings]\n{gate}"))
            .codes(&["policy-evidence-missing"])
            .says("`audit`");
    }
}

#[test]
fn without_a_gate_each_loss_warns() {
    let lines = |missed: usize| lcov(&[("a", &format!("{}{}", "0".repeat(missed), "1".repeat(200 - missed)))]);
    let lost = item_waiver("test = 'k::b'");
    for (old, new, warning, policy_that_decides) in [
        (junit("a b"), junit("a b?"), Some("fewer-tests"), "[tests]\nmax-lost = 1"),
        (junit("a b"), junit("a"), Some("fewer-tests"), lost.as_str()),
        (junit("a b"), junit("a c"), None, ""),
        (sarif(&[]), sarif(&["R 7.0 a 1"]), Some("new-findings"), "[findings]\nmax-new = { high = 1 }"),
        (sarif(&[]), sarif(&["R 6.9 a 1"]), None, ""),
        (lines(0), lines(2), Some("coverage-dropped"), "[coverage]\nmax-drop = 1"),
        (lines(0), lines(1), None, ""),
    ] {
        let scratch = Scratch::new();
        scratch.write("old/r", old).write("new/r", new).write("gate", "");
        let accepted = "new --baseline old --accept r --strict";
        scratch.check(accepted, "").codes(warning.as_slice());
        scratch.check(accepted, policy_that_decides).codes(&[]);
    }
}

#[test]
fn a_baselines_own_failures_do_not_matter_but_it_must_be_readable() {
    let scratch = Scratch::new();
    scratch.write("new/junit.xml", junit("a")).write("old/junit.xml", junit("a!")).write("old/log", token());
    scratch.check("new --baseline old --strict", "").codes(&[]);
    scratch.check("new --baseline nowhere", "").codes(&["baseline-invalid"]);
    scratch.check("new --baseline old/log", "").codes(&["baseline-invalid"]);
    scratch.write("old/junit.xml", "<testsuite><testcase").check("new --baseline old", "").codes(&["baseline-invalid"]);
    scratch.check("new --baseline old --no-baseline", "").exits(2);
    scratch.check("new --baseline-ref main", "").exits(2);
}

#[test]
fn the_baseline_comes_straight_from_the_evidence_branch() {
    let scratch = two_releases();
    scratch.git("init -q .");
    scratch.git("commit -q --allow-empty -m start");
    scratch.draft("old", "2024.1", "").exits(0);
    scratch
        .sign("old", 1)
        .shell("evidence publish old --branch evidence --path r/1 > s; git fast-import --quiet < s; rm -r old")
        .exits(0);
    let from_branch = "--baseline r/1 --baseline-ref evidence";
    scratch.draft("new", "2024.2rc1", from_branch).exits(0).says("\"previousVersion\": \"2024.1\"");
    scratch
        .sign("new", 1)
        .check(&format!("new/junit.xml {from_branch}"), "[tests]\nmax-lost = 2")
        .codes(&["policy-tests"]);
    scratch.verify(&format!("new --trust key-1.pub --policy p.toml {from_branch}")).codes(&["policy-tests"]);
    scratch.ssh_signature(b"", 2);
    scratch.sign("new", 2).verify(&format!("new --trust key-2.pub {from_branch}")).codes(&["baseline-invalid"]);
    scratch
        .check("new --baseline r/1 --baseline-ref other", "")
        .codes(&["baseline-invalid"])
        .says("repository-unreadable");
    scratch.check(&format!("new {from_branch} --repo /"), "").codes(&["baseline-invalid"]);
}

#[test]
fn diff_does_not_call_lost_tests_no_regression() {
    let scratch = Scratch::new();
    scratch.write("old/junit.xml", junit("a b c")).draft("old", "1.0.0", "").exits(0);
    scratch.write("new/junit.xml", junit("a")).draft("new", "1.1.0", "").exits(0);
    scratch.run("evidence diff old new").exits(0).says("regressions that only warn").says("k::b");
    let report = scratch.run("evidence diff old new --json").warns(&["fewer-tests"]).json();
    assert_eq!(report["changes"]["tests"]["removed"]["count"], 2);
}

#[test]
fn a_package_of_a_monorepo_is_compared_only_with_itself() {
    let (scratch, policy) = (Scratch::new(), "[coverage]\nmax-drop = 1");
    let write = |release: &str, package: &str, hits: &str| {
        scratch.write(&format!("{release}/{package}"), lcov(&[(&format!("/{release}/{package}/src/index.js"), hits)]));
    };
    write("old", "api", "1110");
    write("old", "web", "1000");
    write("new", "api", "1110");
    scratch.check("new --baseline old", policy).codes(&["policy-evidence-missing"]).says("`web`");
    write("new", "web", "1110");
    write("new", "cli", "0000");
    scratch.check("new --baseline old", policy).codes(&[]);
    write("new", "api", "1100");
    scratch.check("new --baseline old", policy).gate("coverage.max-drop", 25, false);
}

#[test]
fn cobertura_joins_a_file_across_checkouts_but_not_across_packages() {
    let report = |source: &str, hits: &str| {
        let lines: String =
            hits.chars().zip(1..).map(|(hits, line)| format!("<line number='{line}' hits='{hits}'/>")).collect();
        format!(
            "<coverage><sources><source>{source}</source></sources><packages><class filename='main.py'>{lines}</class></packages></coverage>"
        )
    };
    for (source, hits, least) in
        [("/w/api", "01", 100), (r"D:\a\api\", "01", 100), ("/w/web", "01", 50), ("/w/x/api", "0111", 50)]
    {
        let scratch = Scratch::new();
        scratch.write("r/a", report("/w/api", "10")).write("r/b", report(source, hits));
        scratch.check("r", "[coverage]\nmin-lines = 50").gate("coverage.min-lines", least, true);
    }
    let scratch = Scratch::new();
    scratch
        .write("old/a", report("/w/api", "11"))
        .write("old/b", report("/w/web", "10"))
        .write("new/a", report("/x/api", "11"));
    scratch.check("new --baseline old", "[coverage]\nmax-drop = 0").codes(&["policy-evidence-missing"]);
    scratch.write("new/b", report("/x/web", "10")).check("new --baseline old", "[coverage]\nmax-drop = 0").codes(&[]);
}

#[test]
fn one_of_a_scanners_several_runs_cannot_vanish() {
    let run =
        |id: &str| sarif(&[]).replace(r#""results""#, &format!(r#""automationDetails":{{"id":"{id}"}},"results""#));
    let (scratch, policy) = (Scratch::new(), "[findings]\nmax = { high = 0 }");
    scratch.write("old/a", run("main/python/1")).write("old/b", run("main/js/1")).write("new/a", run("main/python/2"));
    scratch.check("new --baseline old", policy).codes(&["policy-evidence-missing"]).says("scan main/js");
    scratch.write("new/b", run("topic/js/2")).check("new --baseline old", policy).codes(&[]);
}

#[test]
fn a_baseline_in_which_no_test_ran_shows_no_loss() {
    let scratch = Scratch::new();
    scratch.write("old/t", junit("")).write("new/t", junit("a"));
    scratch.check("new --baseline old", "[tests]\nmax-lost = 0").codes(&["policy-evidence-missing"]);
    scratch
        .check("new --baseline odl", "[tests]\nmax-lost = 0")
        .codes(&["baseline-invalid"])
        .says("`odl` does not exist");
}

#[test]
fn diff_sees_a_test_that_begins_to_fail_beside_one_that_had_failed() {
    let scratch = Scratch::new();
    scratch.write("old/t", junit("a! b")).draft("old", "1.0.0", "--accept t").exits(0);
    scratch.write("new/t", junit("a! b!")).draft("new", "1.1.0", "--accept t").exits(0);
    scratch.run("evidence diff old new").exits(0).says("regressions that only warn");
    let diff = |policy: String| scratch.write("p.toml", policy).run("evidence diff old new --json --policy p.toml");
    diff(item_waiver("test = 'k::a'")).codes(&["entry-not-passing"]).says("k::b");
    diff(item_waiver("test = 'k::b'")).codes(&[]);
}

#[test]
fn tests_may_move_to_another_shard() {
    let scratch = Scratch::new();
    scratch.write("old/1", junit("a")).write("old/2", junit("b")).draft("old", "1.0.0", "").exits(0);
    scratch.write("new/1", junit("a b")).write("new/2", junit("")).draft("new", "1.1.0", "--baseline old").exits(0);
    scratch.sign("old", 1).sign("new", 1);
    scratch.verify("new --baseline old").codes(&[]);
    scratch.run("evidence diff old new").exits(0);
}

#[test]
fn a_new_finding_that_is_waived_is_listed_as_such() {
    let scratch = Scratch::new();
    scratch.write("old/s", sarif(&[])).write("new/s", sarif(&["A note a 1", "B note a 2"]));
    let report = scratch.check("new --baseline old", &item_waiver("finding = 'B'")).json();
    let new = &report["changes"]["findings"]["new"]["items"];
    assert_eq!((&new[0]["waived"], &new[1]["waived"]), (&json!(null), &json!(true)));
}

#[test]
fn a_password_in_a_package_url_is_never_shown() {
    let url = ["git+https://kim:", "Sup3rS3cretPw9", "@example.org/x.git"].concat();
    let encoded = url.replace(':', "%3A").replace('/', "%2F").replace('@', "%40");
    for purl in [format!("pkg:npm/n@{url}"), format!("pkg:npm/n@{encoded}"), format!("pkg:npm/n@1?vcs_url={encoded}")] {
        let scratch = Scratch::new();
        scratch
            .write("old/s", sbom(&[("a@1", "MIT")]))
            .write("new/s", sbom(&[("n@1", "MIT")]).replace("pkg:npm/n@1", &purl));
        scratch
            .check("new --baseline old", "[components]\ndeny = ['n']")
            .exits(1)
            .says("policy-components")
            .lacks("Sup3r");
        scratch.run("evidence facts new").lacks("Sup3r");
    }
}

#[test]
fn coverage_with_only_totals_is_paired_by_its_name_unless_it_is_the_only_one() {
    let totals = |covered: u8| format!("<coverage lines-covered='{covered}' lines-valid='10'><packages/></coverage>");
    let (scratch, policy) = (Scratch::new(), "[coverage]\nmax-drop = 10");
    scratch.write("old/a", totals(9)).write("new/renamed", totals(8));
    scratch.check("new --baseline old", policy).gate("coverage.max-drop", 10, true);
    scratch.write("new/other", totals(9)).check("new --baseline old", policy).codes(&["policy-evidence-missing"]);
    scratch.write("new/a", totals(6)).check("new --baseline old", policy).gate("coverage.max-drop", 30, false);
    scratch.write("none/t", junit("a")).check("new --baseline none", policy).codes(&["policy-evidence-missing"]);
}

#[test]
fn no_waiver_lifts_a_gate_whose_baseline_never_had_its_reports() {
    let scratch = Scratch::new();
    scratch
        .write("new/t", junit("a"))
        .write("new/log", "built")
        .write("loose/s", sarif(&[]))
        .write("drafted/log", "built");
    scratch.draft("drafted", "1.0.0", "").exits(0);
    scratch.write("p.toml", "tests.max-lost = 0").draft("new", "1.1.0", "--previous 1.0.0").exits(0);
    for old in ["loose", "drafted"] {
        let run = scratch.verify(&format!(
            "new --allow-unsigned --policy p.toml --baseline {old} --waive policy-evidence-missing --reason New"
        ));
        run.codes(&["policy-evidence-missing"]).says("in the baseline, which has none");
    }
}

#[test]
fn the_reports_in_a_checksum_list_can_be_a_bundles_baseline() {
    let (scratch, old) = (Scratch::new(), junit("a b"));
    scratch.write("old/t", &old).write("old/SHA256SUMS", format!("{}  t\n", sha256(old.as_bytes())));
    scratch.write("new/t", junit("a")).write("p.toml", "tests.max-lost = 0").draft("new", "1.0.0", "").exits(0);
    scratch.verify("new --allow-unsigned --policy p.toml --baseline old/SHA256SUMS").codes(&["policy-tests"]);
}

#[test]
fn diff_refuses_the_releases_of_two_projects() {
    let scratch = Scratch::new();
    for name in ["one", "other"] {
        scratch.write(&format!("{name}/t"), junit("a"));
        let run = scratch.run(&format!("evidence draft {name} --project {name} --version 1.0.0 --commit {COMMIT}"));
        scratch.write(&format!("{name}/{MANIFEST}"), run.exits(0).out);
    }
    scratch.run("evidence diff one other --json").codes(&["baseline-version-mismatch"]);
}

#[test]
fn a_waived_test_does_not_count_as_lost_in_the_warning() {
    let scratch = Scratch::new();
    scratch.write("old/t", junit("a b")).write("new/t", junit("c"));
    scratch.check("new --baseline old", "").warns(&["fewer-tests"]).lacks("in fewer reports");
    scratch.check("new --baseline old", &item_waiver("test = 'k::a'")).warns(&[]);
}

#[test]
fn one_further_run_of_a_test_makes_up_for_only_one_namesake() {
    let scratch = Scratch::new();
    scratch.write("old/1", junit("a a a b c")).write("new/1", junit("a b")).write("new/2", junit("a c"));
    scratch.check("new --baseline old", "tests.max-lost = 0").gate("tests.max-lost", 1, false);
}
