//! The coverage of changed lines, `exclude`, and which files of several reports are one.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::reports::*;
use crate::support::*;

const BREACHED: &[&str] = &["policy-coverage"];
const MISSING: &[&str] = &["policy-evidence-missing"];
const ALL_CHANGED: &str = "[coverage]\nmin-changed = 100\n";
const NO_DROP: &str = "[coverage]\nmax-drop = 0\n";

/// Lines that no other file has.
fn code(path: &str, lines: RangeInclusive<usize>) -> String {
    lines.map(|line| format!("step(\"{path}\", {line})\n")).collect()
}

/// A repository `r` whose `main` has these files with so many lines, on the branch of a pull request.
fn repository(files: &[(&str, usize)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.git("init -q r");
    for (path, lines) in files {
        scratch.write(&format!("r/{path}"), code(path, 1..=*lines));
    }
    commit(&scratch);
    scratch.git("-C r checkout -q -b pr");
    scratch
}

fn commit(scratch: &Scratch) {
    scratch.git("-C r add -A");
    scratch.git("-C r commit -q --allow-empty -m work");
}

/// Gives each file so many lines, and commits that.
fn resize(scratch: &Scratch, files: &[(&str, usize)]) {
    for (path, lines) in files {
        scratch.write(&format!("r/{path}"), code(path, 1..=*lines));
    }
    commit(scratch);
}

fn pull_request(scratch: &Scratch, policy: &str) -> Run {
    scratch.check("ev --repo r --since main", policy)
}

/// A changed file's group and its uncovered lines.
fn changed(run: &Run, path: &str) -> Value {
    let report = run.json();
    let file = report["changes"]["patch"]["files"].as_array().unwrap().iter().find(|file| file["path"] == path);
    file.map_or(Value::Null, |file| json!([file["group"], file["uncovered"]]))
}

fn cobertura(sources: &[&str], files: &[(&str, &str)]) -> String {
    let class = |(path, hits): &(&str, &str)| {
        let lines = hits.chars().zip(1..).map(|(hits, line)| format!("<line number='{line}' hits='{hits}'/>"));
        format!("<class filename='{path}'><lines>{}</lines></class>", String::from_iter(lines))
    };
    let sources = String::from_iter(sources.iter().map(|source| format!("<source>{source}</source>")));
    format!(
        "<coverage><sources>{sources}</sources><packages>{}</packages></coverage>",
        String::from_iter(files.iter().map(class))
    )
}

/// Each module with its files.
fn jacoco(modules: &[&[(&str, &str)]]) -> String {
    let package = |(path, hits): &(&str, &str)| {
        let (package, name) = path.rsplit_once('/').unwrap();
        let lines =
            String::from_iter(hits.chars().zip(1..).map(|(hits, line)| format!("<line nr='{line}' ci='{hits}'/>")));
        format!("<package name='{package}'><sourcefile name='{name}'>{lines}</sourcefile></package>")
    };
    let group =
        |files: &&[(&str, &str)]| format!("<group name='g'>{}</group>", String::from_iter(files.iter().map(package)));
    format!("<report name='r'>{}</report>", String::from_iter(modules.iter().map(group)))
}

#[test]
fn the_gate_counts_added_lines_and_names_the_worst_files() {
    let scratch = repository(&[("a.py", 2), ("b.py", 1)]);
    resize(&scratch, &[("a.py", 6), ("b.py", 5)]);
    scratch.write("ev/lcov.info", lcov(&[("a.py", "001110"), ("b.py", "01001")]));
    let policy = |more: &str| format!("[coverage]\nmin-changed = {more}");
    let run = pull_request(&scratch, &policy("62.5")).codes(&[]).gate("coverage.min-changed", 62.5, true);
    assert_eq!(changed(&run, "b.py"), json!(["measured", [[3, 4]]]));
    pull_request(&scratch, &policy("62.6")).codes(BREACHED).says("(5 of 8). Most are missed in `b.py` (2), `a.py` (1)");
    pull_request(&scratch, &policy("100\nallow-uncovered = 3")).codes(&[]);
    pull_request(&scratch, &policy("63\nallow-uncovered = 2")).codes(BREACHED);
    assert_eq!(
        pull_request(&scratch, "").codes(&[]).json()["changes"]["patch"]["lines"],
        json!({"covered": 5, "total": 8})
    );

    scratch.write("lenient.toml", policy("100\nallow-uncovered = 9"));
    scratch.check("ev --repo r --since main --policy lenient.toml", &policy("70")).codes(BREACHED);
    scratch.check("ev", ALL_CHANGED).codes(MISSING).says("--since");
    scratch.check("ev --no-baseline", ALL_CHANGED).codes(&[]).says("since there is no change");
}

#[test]
fn keys_that_could_have_no_effect_are_refused() {
    let scratch = Scratch::new();
    scratch.write("ev/lcov.info", lcov(&[("a.py", "1")]));
    scratch.check("ev", "[coverage]\nallow-uncovered = 1").exits(2).says("needs `min-changed`");
    scratch.check("ev", "[coverage]\nextensions = ['*.py']").exits(2).says("such as `py`");
}

#[test]
fn each_changed_file_is_in_one_group() {
    let scratch = repository(&[("a.py", 1)]);
    scratch.write("r/new.py", "one()\n \ntwo()\nthree()\n");
    resize(&scratch, &[("tests/b.py", 2), ("a.spec.py", 2), ("tools/c.py", 2), ("web.JS", 2), ("Makefile", 2)]);
    scratch.write("ev/lcov.info", lcov(&[("a.py", "1"), ("tests/b.py", "00")]));
    let run =
        pull_request(&scratch, &format!("{ALL_CHANGED}exclude = ['tools/']")).codes(BREACHED).says("(3, in no report)");
    assert_eq!(changed(&run, "new.py"), json!(["unreported", [[1, 1], [3, 4]]]));
    for (path, group) in
        [("tests/b.py", "excluded"), ("a.spec.py", "excluded"), ("tools/c.py", "excluded"), ("Makefile", "other")]
    {
        assert_eq!(changed(&run, path), json!([group, []]), "{path}");
    }
    let policy = format!("{ALL_CHANGED}exclude = ['tools/*', 'new.py']\n");
    pull_request(&scratch, &policy).codes(&[]).says("nothing measurable changed");
    pull_request(&scratch, &format!("{policy}extensions = ['js']")).codes(BREACHED).says("web.JS");
    scratch.write("old/lcov.info", lcov(&[("a.py", "1"), ("removed-long-ago.js", "1")]));
    scratch.check("ev --repo r --since main --baseline old", &policy).codes(BREACHED).says("web.JS");
}

#[test]
fn a_report_that_cannot_say_fails_the_gate() {
    let scratch = repository(&[("api/src/a.js", 3), ("web/src/a.js", 3)]);
    resize(&scratch, &[("web/src/a.js", 4)]);
    let summary = json!({"lines": {"total": 4, "covered": 4}});
    let summary = json!({"total": summary, "web/src/a.js": summary}).to_string();
    for (report, words) in [
        (lcov(&[("src/a.js", "111")]), "`root` under `[[scope]]`"),
        (lcov(&[("other.js", "1")]), "none of the files"),
        (lcov(&[("web/src/a.js", "11111")]), "lists line 5"),
        (cobertura(&["/ci/api/src", "/ci/web/src"], &[("a.js", "111")]), "fit both"),
        ("<coverage lines-covered='1' lines-valid='1'><packages/></coverage>".into(), "only counts them"),
        (summary.clone(), "only counts them"),
        (junit("a"), "there is none"),
    ] {
        scratch.write("ev/report", report);
        pull_request(&scratch, &format!("{ALL_CHANGED}{}", item_waiver("code = 'policy-evidence-missing'")))
            .codes(MISSING)
            .says(words);
    }
    scratch.write("ev/report", summary);
    pull_request(&scratch, "").codes(&[]).says("the coverage of the change, which needs");
    pull_request(scratch.write("ev/lcov.info", lcov(&[("web/src/a.js", "0001")])), ALL_CHANGED).codes(&[]);

    let hidden = "diff --git a/web/src/a.js b/web/src/a.js\nindex 1111111..2222222 100644\n\
                  Binary files a/web/src/a.js and b/web/src/a.js differ\n";
    scratch
        .write("hidden.diff", hidden)
        .check("ev --repo r --diff hidden.diff", ALL_CHANGED)
        .codes(MISSING)
        .says("--text");
}

#[test]
fn reports_of_one_file_in_the_repository_are_joined() {
    let scratch = repository(&[("web/src/a.js", 1)]);
    resize(&scratch, &[("web/src/a.js", 4)]);
    scratch.write("ev/1", lcov(&[(r"D:\a\shop\web\src\a.js", "110")])).write("ev/2", lcov(&[("src/a.js", "0010")]));
    let run = pull_request(&scratch, "[coverage]\nmin-lines = 75").codes(&[]).gate("coverage.min-lines", 75, true);
    assert_eq!(changed(&run, "web/src/a.js"), json!(["measured", [[4, 4]]]));
    pull_request(scratch.write("ev/3", cobertura(&["/ci/web"], &[("src/a.js", "0001")])), ALL_CHANGED).codes(&[]);
}

#[test]
fn each_source_folder_module_and_package_finds_its_own_files() {
    let [billing, shipping] = ["billing", "shipping"].map(|module| format!("{module}/src/main/java/org/Config.java"));
    let files = ["a/p.py", "a/q.py", "b/r.py", &billing, &shipping, "billing/src/main/java/org/pay/Card.java"];
    let more = ["shipping/src/main/java/org/post/Box.java", "billing/src/main/kotlin/Tax.kt"];
    let scratch = repository(&Vec::from_iter(files.into_iter().chain(more).map(|path| (path, 1))));
    resize(&scratch, &[("b/r.py", 2), (&shipping, 2), (more[1], 2), ("billing/src/main/java/org/pay/Made.java", 1)]);
    for sources in [["/ci/a", "/ci/b"], ["/ci/a", "/venv/lib/b"]] {
        scratch.write("ev/py", cobertura(&sources, &[("p.py", "1"), ("q.py", "1"), ("r.py", "10")]));
        assert_eq!(changed(&pull_request(&scratch, ""), "b/r.py"), json!(["measured", [[2, 2]]]));
    }
    let first =
        [("org/Config.java", "11"), ("org/pay/Card.java", "1"), ("org/Tax.kt", "10"), ("org/generated/Made.java", "1")];
    scratch.write("ev/java", jacoco(&[&first, &[("org/Config.java", "10"), ("org/post/Box.java", "1")]]));
    let run = pull_request(&scratch, ALL_CHANGED).codes(BREACHED);
    assert_eq!(changed(&run, &shipping), json!(["measured", [[2, 2]]]));
    assert_eq!(changed(&run, more[1]), json!(["measured", [[2, 2]]]));
    assert_eq!(changed(&run, "billing/src/main/java/org/pay/Made.java")[0], "unreported");
    pull_request(scratch.write("ev/java", jacoco(&[&[("org/Config.java", "11")]])), ALL_CHANGED)
        .codes(MISSING)
        .says("fit both");
}

#[test]
fn a_go_block_is_a_range_however_long_it_claims_to_be() {
    let scratch = repository(&[("cart/a.go", 2)]);
    resize(&scratch, &[("cart/a.go", 9)]);
    let profile = |end: u32| {
        format!("mode: set\nexample.com/shop/cart/a.go:1.1,4.9 2 1\nexample.com/shop/cart/a.go:4.9,{end}.2 1 0\n")
    };
    let run =
        pull_request(scratch.write("ev/cover.out", profile(7)), ALL_CHANGED).gate("coverage.min-changed", 40, false);
    assert_eq!(changed(&run, "cart/a.go"), json!(["measured", [[5, 7]]]));
    pull_request(scratch.write("ev/cover.out", profile(2_000_000_000)), ALL_CHANGED).codes(MISSING).says("stale");
}

#[test]
fn the_count_agrees_with_one_made_line_by_line() {
    let mut random = fastrand::Rng::with_seed(23);
    let paths = Vec::from_iter((0..30).map(|number| format!("src/f{number}.py")));
    let scratch = repository(&Vec::from_iter(paths.iter().map(|path| (path.as_str(), 20))));
    let (mut reports, mut expected) = ([String::new(), String::new()], Vec::new());
    for path in &paths {
        let is_changed = Vec::from_iter((0..20).map(|_| random.bool()));
        let text = (1..)
            .zip(&is_changed)
            .map(|(line, is_new)| code(&format!("{path}{}", if *is_new { "+" } else { "" }), line..=line));
        scratch.write(&format!("r/{path}"), String::from_iter(text));
        let mut best = [None; 20];
        for report in &mut reports {
            *report += &format!("SF:/ci/{path}\n");
            for (line, best) in (1..).zip(&mut best) {
                let hits = random.choice([None, Some(0), Some(0), Some(1)]).unwrap();
                report.extend(hits.map(|hits| format!("DA:{line},{hits}\n")));
                *best = hits.max(*best);
            }
            *report += "end_of_record\n";
        }
        expected.push(Vec::from_iter(
            (1..=20_u64).filter(|line| is_changed[*line as usize - 1] && best[*line as usize - 1] == Some(0)),
        ));
    }
    commit(&scratch);
    let run = pull_request(scratch.write("ev/1", &reports[0]).write("ev/2", &reports[1]), "");
    for (path, expected) in paths.iter().zip(expected) {
        let runs: Vec<[u64; 2]> = serde_json::from_value(changed(&run, path)[1].take()).unwrap();
        assert_eq!(Vec::from_iter(runs.into_iter().flat_map(|[first, last]| first..=last)), expected, "{path}");
    }
}

#[test]
fn exclude_holds_for_every_gate_and_never_for_the_checkouts_folder() {
    let policy = |pattern: &str| format!("[coverage]\nmin-lines = 75\nmax-drop = 0\nexclude = ['{pattern}']");
    let scratch = Scratch::new();
    for start in ["", "/ci/shop/"] {
        let [own, made] = ["src/a.py", "made/b.py"].map(|path| format!("{start}{path}"));
        scratch.write("old/1", lcov(&[(&own, "1110")])).write("ev/1", lcov(&[(&own, "1110"), (&made, "0000")]));
        scratch.check("ev --baseline old", &policy("made/*")).codes(&[]).gate("coverage.min-lines", 75, true);
        for pattern in ["shop/*", "*shop*", "ade/*"] {
            scratch.check("ev --baseline old", &policy(pattern)).codes(BREACHED);
        }
    }
    scratch.check("ev --no-baseline", &policy("*.py")).codes(MISSING).says("`exclude` leaves none");

    let scratch = repository(&[("web/src/a.js", 1), ("web/made/b.js", 1)]);
    resize(&scratch, &[("web/made/b.js", 2)]);
    let policy = |pattern: &str| format!("{ALL_CHANGED}min-lines = 100\nexclude = ['{pattern}']");
    scratch.write("ev/1", lcov(&[("src/a.js", "1"), ("made/b.js", "00")]));
    pull_request(&scratch, &policy("web/made/*")).codes(&[]);
    pull_request(&scratch, &policy("made/*")).codes(&[]);
    scratch.write("ev/1", lcov(&[("/shop/web/src/a.js", "1"), ("/shop/web/made/b.js", "00")]));
    pull_request(&scratch, &policy("*shop*")).codes(BREACHED).gate("coverage.min-changed", 0, false);
}

#[test]
fn two_files_are_one_only_if_their_lines_functions_and_paths_agree() {
    let plain = |path: &str, hits: &str| lcov(&[(path, hits)]);
    let with_function =
        |name: &str, hits: &str| plain("src/a.js", hits).replace("DA:1,", &format!("FN:1,{name}\nDA:1,"));
    let paths = |one: &str, other: &str| [plain(one, "10"), plain(other, "01")];
    let nested = |path: &str, hits: &str| cobertura(&["/ci/p", "/ci/p/lib"], &[(path, hits)]);
    for (reports, are_one) in [
        ([with_function("parse", "10"), with_function("parse", "01")], true),
        ([with_function("parse", "10"), with_function("charge", "01")], false),
        ([plain("src/a.js", "10"), plain("src/a.js", "0101")], false),
        (paths("/home/runner/work/shop/src/a.c", r"D:\a\shop\src\a.c"), true),
        (paths("/builds/0/shop/src/a.c", "/builds/1/shop/src/a.c"), true),
        (paths("src/a.c", "/ci/shop/src/a.c"), true),
        (paths("/ci/api/src/lib/a.c", "/ci/web/src/lib/a.c"), false),
        (paths("/ci/api/a.c", "D:/web/a.c"), false),
        (paths("src/a.c", "lib/src/a.c"), false),
        ([nested("lib/a.py", "10"), nested("a.py", "01")], true),
        ([jacoco(&[&[("org/A.java", "10")]]), jacoco(&[&[("org/A.java", "0101")]])], false),
    ] {
        let scratch = Scratch::new();
        scratch.write("ev/1", &reports[0]).write("ev/2", &reports[1]);
        let run = scratch.check("ev", "[coverage]\nmin-lines = 1");
        assert_eq!(run.json()["gates"][0]["value"], if are_one { 100 } else { 50 }, "{reports:?}");
    }
    let scratch = Scratch::new();
    scratch.write("ev/1", with_function("parse", "11")).write("ev/2", with_function("charge", "01"));
    scratch.check("ev --strict", "").codes(&[]).says("`src/a.js` as that of different files");
}

#[test]
fn packages_that_share_a_path_are_each_compared_with_their_own_past() {
    let scratch = Scratch::new();
    for side in ["old", "ev"] {
        for package in 1..=40 {
            scratch
                .write(&format!("{side}/{package}"), lcov(&[("src/index.js", &format!("0{}", "1".repeat(package)))]));
        }
    }
    scratch.check("ev --baseline old", NO_DROP).codes(&[]);
    scratch.write("ev/3", lcov(&[("src/index.js", "0011")])).check("ev --baseline old", NO_DROP).gate(
        "coverage.max-drop",
        25,
        false,
    );
    scratch.remove("ev/3").check("ev --baseline old", NO_DROP).codes(MISSING).says("`3`");
}

#[test]
fn new_files_and_reports_count_for_a_drop_and_are_named() {
    let scratch = Scratch::new();
    scratch.write("old/1", lcov(&[("a.py", "1111")])).write("ev/1", lcov(&[("a.py", "1111"), ("new.py", "0")]));
    scratch.check("ev --baseline old", NO_DROP).codes(BREACHED).says("most in `new.py`");
    scratch.write("ev/1", lcov(&[("a.py", "1111")])).write("ev/2", cobertura(&[], &[("a.py", "1110")]));
    scratch.check("ev --baseline old", NO_DROP).codes(&[]);
    scratch.write("ev/3", jacoco(&[&[("org/New.java", "0")]]));
    scratch.check("ev --baseline old", NO_DROP).gate("coverage.max-drop", 20, false).says("most in `org/New.java`");

    // Reports that were merged lose nothing.
    let scratch = Scratch::new();
    scratch.write("old/1", lcov(&[("a", "11")])).write("old/2", lcov(&[("b", "000")]));
    scratch.write("ev/1", lcov(&[("a", "11"), ("b", "000")])).check("ev --baseline old", NO_DROP).codes(&[]);
}

#[test]
fn measured_lines_may_vanish_only_if_the_change_deleted_them() {
    let (scratch, policy) = (repository(&[("a.py", 10), ("b.py", 1), ("c.py", 3)]), "[coverage]\nmin-lines = 100");
    let with_change = || scratch.check("ev --baseline old --repo r --since main", policy);
    scratch.write("old/1", lcov(&[("a.py", "1111100000"), ("b.py", "1")]));
    scratch.write("ev/1", lcov(&[("a.py", "11111"), ("b.py", "1")])).check("ev --baseline old", policy).codes(&[]);
    for now in [&[("a.py", "1111"), ("b.py", "1")][..], &[("b.py", "1")]] {
        scratch
            .write("ev/1", lcov(now))
            .check("ev --baseline old", policy)
            .codes(MISSING)
            .says("`a.py`, most of which");
        with_change().codes(MISSING);
    }
    let waived = format!("{policy}{}", item_waiver("code = 'policy-evidence-missing'"));
    scratch.check("ev --baseline old", &waived).codes(&[]);
    scratch.write("ev/1", lcov(&[("b.py", "0")])).check("ev --baseline old", &waived).codes(BREACHED);
    scratch
        .write("ev/1", lcov(&[("moved.py", "1111111111"), ("b.py", "1")]))
        .check("ev --baseline old", policy)
        .codes(&[]);

    scratch.remove("r/a.py").write("r/lib/moved.py", code("a.py", 1..=8));
    commit(&scratch);
    scratch.write("ev/1", lcov(&[("lib/moved.py", "11"), ("b.py", "1")]));
    with_change().codes(MISSING).says("`lib/moved.py`, most of which");
    scratch.write("ev/1", lcov(&[("lib/moved.py", "111"), ("b.py", "1")]));
    with_change().codes(&[]);

    scratch.write("old/2", lcov(&[("c.py", "000")]));
    with_change().codes(MISSING).says("the baseline has in `2`");
    commit(scratch.remove("r/c.py"));
    with_change().codes(&[]);
}

#[test]
fn the_report_says_what_changed_and_what_was_permitted() {
    let scratch = repository(&[("a.py", 1), ("gone.txt", 1), ("whole.py", 1)]);
    resize(scratch.remove("r/gone.txt"), &[("a.py", 6)]);
    scratch.write("ev/c", lcov(&[("a.py", "111100"), ("whole.py", "1")]));
    let permitting =
        |least: u32| pull_request(&scratch, &format!("coverage = {{ min-changed = {least}, allow-uncovered = 2 }}"));
    permitting(80).codes(&[]).says("of 2 files").says("whose 2 uncovered lines `allow-uncovered` permits");
    permitting(60).codes(&[]).lacks("permits");
    scratch.check("ev", "coverage.min-lines = 100").says("missed in `a.py`").lacks("whole.py");
}

#[test]
fn no_report_is_lifted_by_another_with_which_it_shares_no_code() {
    let scratch = Scratch::new();
    scratch
        .write("ev/1", lcov(&[("a.py", "1111"), ("__init__.py", "")]))
        .write("ev/2", lcov(&[("b.py", "10"), ("__init__.py", "")]));
    scratch.check("ev", "coverage.min-lines = 80").gate("coverage.min-lines", 50, false);

    scratch
        .write("ev/1", jacoco(&[&[("p/A.java", "10")]]))
        .write("ev/2", jacoco(&[&[("p/A.java", "01")], &[("p/A.java", "00")]]));
    scratch.check("ev", "coverage.min-lines = 40").gate("coverage.min-lines", 25, false);
    scratch.write("ev/2", jacoco(&[&[("p/B.java", "1")], &[("p/A.java", "01")]]));
    scratch.check("ev", "coverage.min-lines = 100").codes(&[]);

    let scratch = repository(&[("a.py", 2), ("b.py", 2)]);
    scratch.write("ev/1", lcov(&[("a.py", "11")])).write("ev/2", lcov(&[("b.py", "11"), ("made.py", "00")]));
    pull_request(&scratch, "coverage.min-lines = 80").gate("coverage.min-lines", 50, false);
    pull_request(scratch.write("ev/2", lcov(&[("made.py", "00")])), "coverage.min-lines = 80").gate(
        "coverage.min-lines",
        0,
        false,
    );
}

#[test]
fn a_pattern_begins_at_the_start_of_a_relative_path() {
    let scratch = Scratch::new();
    scratch.write("ev/c", lcov(&[("src/made/a.py", "00"), ("lib/b.py", "11")]));
    scratch.check("ev", "coverage = { min-lines = 100, exclude = ['made/*'] }").codes(BREACHED);
}

#[test]
fn a_new_report_is_not_thinned_by_those_of_another_dialect() {
    let scratch = Scratch::new();
    for side in ["old", "ev"] {
        scratch.write(&format!("{side}/1"), lcov(&[("a.js", "1111")]));
        scratch.write(&format!("{side}/2"), cobertura(&[], &[("c.py", &"1".repeat(100))]));
    }
    scratch
        .write("ev/3", lcov(&[("b.js", "0000")]))
        .check("ev --baseline old", "coverage.max-drop = 10")
        .codes(BREACHED);
}

#[test]
fn a_file_of_the_baseline_may_have_another_checkout_but_no_other_package() {
    let scratch = Scratch::new();
    for (old, codes) in [("/ci/one/src/i.js", &[][..]), ("other/src/i.js", MISSING)] {
        scratch.write("old/c", lcov(&[(old, "11")])).write("ev/c", lcov(&[("one/src/i.js", "11")]));
        scratch.check("ev --baseline old", NO_DROP).codes(codes);
    }
}

fn only_totals(path: &str, lines: usize) -> String {
    format!("SF:{path}\nLF:{lines}\nLH:{lines}\nend_of_record\n")
}

#[test]
fn lines_that_are_only_counted_or_not_in_the_repository_may_not_vanish_either() {
    let scratch = repository(&[("a.py", 20)]);
    let compare = || scratch.check("ev --repo r --since main --baseline old", NO_DROP);
    scratch.write("old/c", only_totals("a.py", 20)).write("ev/c", only_totals("a.py", 4));
    for (left, codes) in [(18, MISSING), (4, &[])] {
        resize(&scratch, &[("a.py", left)]);
        compare().codes(codes);
    }
    scratch.write("old/c", only_totals("a.py", 20) + &only_totals("made.py", 10));
    scratch.write("ev/c", only_totals("a.py", 4) + &only_totals("made.py", 1));
    compare().codes(MISSING);
}

#[test]
fn a_file_that_leaves_an_excluded_folder_counts_for_a_drop() {
    let scratch = repository(&[("made/a.py", 4), ("main.py", 4)]);
    scratch.git("-C r mv made/a.py a.py");
    commit(&scratch);
    scratch.write("old/c", lcov(&[("made/a.py", "0000"), ("main.py", "1111")]));
    scratch.write("ev/c", lcov(&[("a.py", "0000"), ("main.py", "1111")]));
    scratch.check("ev --repo r --since main --baseline old", &format!("{NO_DROP}exclude = ['made/*']")).codes(BREACHED);
}

#[test]
fn what_a_report_leaves_unplaced_or_unlisted_covers_no_changed_file() {
    let scratch = repository(&[("src/a.py", 1), ("app/b.py", 1)]);
    resize(&scratch, &[("lib/c.py", 1)]);
    scratch.write("ev/1", cobertura(&["/ci/src", "/ci/app"], &[("a.py", "1"), ("b.py", "1"), ("made/c.py", "1")]));
    pull_request(&scratch, ALL_CHANGED).codes(BREACHED);
    scratch.write("ev/1", lcov(&[("lib/c.py", "1")])).write("ev/2", only_totals("src/a.py", 1));
    pull_request(&scratch, ALL_CHANGED).codes(MISSING);
}

#[test]
fn tests_declarations_and_blank_lines_need_no_cover_and_an_edited_file_has_changed() {
    let scratch = repository(&[("a.ts", 1)]);
    resize(scratch.write("r/new.ts", "a\n\n\nb\n"), &[("a.ts", 2), ("a.d.ts", 1), ("tests/help.ts", 1)]);
    scratch.write("ev/c", lcov(&[("a.ts", "11")]));
    let run = pull_request(&scratch, ALL_CHANGED);
    assert_eq!(changed(&run, "new.ts"), json!(["unreported", [[1, 1], [4, 4]]]));
    assert_eq!(run.json()["changes"]["patch"]["lines"], json!({"covered": 1, "total": 3}));
    pull_request(&scratch, "[[rule]]\nname = 'own'\neach = 'source'\nassert = '!source.isChanged'")
        .codes(&["policy-rule"]);
}

#[test]
fn a_file_has_changed_even_if_the_diff_hides_its_lines() {
    let scratch = repository(&[("a.py", 1)]);
    scratch.write("ev/c", lcov(&[("a.py", "1")]));
    scratch.write(
        "d.diff",
        "diff --git a/a.py b/a.py\nindex 1111111..2222222 100644\nBinary files a/a.py and b/a.py differ\n",
    );
    let rule = "[[rule]]\nname = 'own'\neach = 'source'\nassert = '!source.isChanged'";
    scratch.check("ev --repo r --diff d.diff", rule).codes(&["policy-rule"]);
}

#[test]
fn namesakes_are_paired_by_their_lines_then_their_neighbours_and_then_their_reports() {
    let scratch = Scratch::new();
    for (one, other, neighbours) in
        [("0001", "11", ["", ""]), ("00011", "111", ["b.js", "a.js"]), ("111", "00011", ["", ""])]
    {
        let report = |hits: &str, neighbour: &str| {
            lcov(&[("i.js", hits), (neighbour, "1")][..if neighbours[0].is_empty() { 1 } else { 2 }])
        };
        scratch.write("old/1", report("11", "a.js")).write("old/2", report("0001", "b.js"));
        scratch.write("ev/1", report(one, neighbours[0])).write("ev/2", report(other, neighbours[1]));
        scratch.check("ev --baseline old", NO_DROP).codes(&[]);
    }
}

#[test]
fn a_deleted_file_is_missed_in_the_report_that_has_most_of_its_neighbours() {
    let scratch = repository(&[("a.py", 2), ("b.py", 2), ("c.py", 2), ("d.py", 4)]);
    commit(scratch.remove("r/d.py"));
    let files = [("a.py", "10"), ("b.py", "10"), ("c.py", "11"), ("d.py", "1111")];
    scratch.write("old/c", lcov(&files)).write("ev/1", lcov(&files[..2])).write("ev/2", lcov(&files[2..3]));
    scratch.check("ev --repo r --since main --baseline old", NO_DROP).codes(BREACHED);
}

#[test]
fn a_package_that_fits_two_folders_fails_unless_it_is_a_leftover_that_neither_spells_out() {
    let scratch =
        repository(&[("lib/p/A.java", 1), ("m/q/B.java", 1), ("n/q/B.java", 1), ("x/C.kt", 1), ("y/C.kt", 1)]);
    for (files, codes) in
        [(&["q/C.kt"][..], MISSING), (&["p/A.java", "q/C.kt"], &[]), (&["p/A.java", "p/D.java", "q/B.java"], MISSING)]
    {
        scratch.write("ev/c", jacoco(&[&Vec::from_iter(files.iter().map(|path| (*path, "1")))]));
        pull_request(&scratch, ALL_CHANGED).codes(codes);
    }
}
