//! Scanners' findings on a pull request: the gates on the change, and the pairing with a baseline.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::reports::*;
use crate::support::*;
use crate::waivers::waiver;

const SINCE: &str = "ev --repo r --since main";
const FOLLOWED: &str = "ev --repo r --since main --baseline old";
const CHANGED: &str = "[findings]\nmax-changed = { high = 0 }\n";
const NEW: &str = "[findings]\nmax-new = { high = 0 }\n";
const SUPPRESSED: &str = "[findings]\nmax-new-suppressed = 0\n";

/// A file in which each number is a line like no other.
fn text(path: &str, lines: impl IntoIterator<Item = u32>) -> String {
    lines.into_iter().map(|line| format!("step({path:?}, {line})\n")).collect()
}

/// The repository `r`, on a branch from `main`. Each file has 30 lines.
fn repository(paths: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for path in paths {
        scratch.write(&format!("r/{path}"), text(path, 1..=30));
    }
    scratch.git("init -q r");
    commit(&scratch).git("-C r checkout -q -b pr");
    scratch
}

fn commit(scratch: &Scratch) -> &Scratch {
    scratch.git("-C r add -A");
    scratch.git("-C r commit -q --allow-empty -m work");
    scratch
}

/// The pull request adds the lines 11 and 12 to the first file.
fn pull_request(paths: &[&str]) -> Scratch {
    let scratch = repository(paths);
    commit(scratch.write(&format!("r/{}", paths[0]), text(paths[0], (1..=10).chain([101, 102]).chain(11..=30))));
    scratch
}

/// Each is `RULE PATH LINES MESSAGE`, where the lines are `5`, `5-9` or `0` for none. A rule that ends in `!` is suppressed.
fn scan(results: &[impl AsRef<str>]) -> String {
    let one = |words: &str| {
        let mut words = words.splitn(4, ' ');
        let [rule, path, lines, message] = [(); 4].map(|()| words.next().unwrap_or("Something is wrong"));
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let words = format!("{} error {path} {first}", rule.trim_end_matches('!'));
        let mut found = if rule.ends_with('!') { suppressed(&words) } else { result(&words) };
        found["locations"][0]["physicalLocation"]["region"]["endLine"] = last.parse::<u32>().unwrap().into();
        with(found, "message", json!({"text": message}))
    };
    scan_by("scan", &results.iter().map(|words| one(words.as_ref())).collect::<Vec<_>>())
}

fn vulnerable(id: &str, path: &str, package: &str, version: &str) -> String {
    format!("{id} {path} 1 Package: {package}\nInstalled Version: {version}\nVulnerability {id}\n")
}

#[track_caller]
fn assert_changed(scratch: &Scratch, results: &[&str], count: u64) {
    let report = scratch.write("ev/scan", scan(results)).check(SINCE, CHANGED).json();
    let codes = Vec::from_iter((count > 0).then_some("policy-findings"));
    assert_eq!((&report["gates"][0]["value"], &report["codes"]), (&json!(count), &json!(codes)), "{results:?}");
}

/// The new findings, as `PATH:LINE`.
fn new_in(run: Run) -> Vec<String> {
    let place = |item: &Value| format!("{}:{}", item["path"].as_str().unwrap(), item["line"]);
    run.json()["changes"]["findings"]["new"]["items"].as_array().unwrap().iter().map(place).collect()
}

#[track_caller]
fn assert_new(old: &[impl AsRef<str>], now: &[impl AsRef<str>], new: &[&str]) {
    let scratch = Scratch::new();
    scratch.write("old/scan", scan(old)).write("ev/scan", scan(now));
    assert_eq!(new_in(scratch.check("ev --baseline old", NEW).exits((!new.is_empty()).into())), new);
}

/// The levels and lines of GitHub's annotations in one file, sorted as texts.
fn marked(scratch: &Scratch, arguments: &str, policy: &str, path: &str) -> Vec<String> {
    let run =
        scratch.write("p.toml", policy).run(&format!("evidence check {arguments} --policy p.toml --format github"));
    let mark = |line: &str| {
        let (level, rest) = line.strip_prefix("::")?.split_once(&format!(" file={path},line="))?;
        Some(format!("{level} {}", rest.split([',', ':']).next()?))
    };
    let mut marks: Vec<_> = run.out.lines().filter_map(mark).collect();
    marks.sort();
    marks
}

#[test]
fn max_changed_counts_what_is_on_the_change() {
    let scratch = pull_request(&["src/a.py", "src/b.py"]);
    assert_changed(
        &scratch,
        &["E src/a.py 10", "E src/a.py 13", "E src/a.py 2-10", "E src/b.py 11", "E src/b.py 0"],
        0,
    );
    for on_it in ["E src/a.py 11", "E src/a.py 12-3", "E src/a.py 2-20", "E src/a.py 0", "E made/c.js 7"] {
        assert_changed(&scratch, &["E src/b.py 1", on_it], 1);
    }
    assert_changed(&scratch, &["E! src/a.py 11"], 0);
    assert_changed(&scratch, &[&vulnerable("V-1", "src/a.py", "pad", "1"), "CVE-2030-1 src/a.py 1"], 2);
    assert_changed(&scratch, &[&vulnerable("V-1", "src/b.py", "pad", "1")], 0);

    scratch.write("ev/scan", scan(&["E src/a.py 11"]));
    scratch.check(SINCE, "[findings]\nmax-changed = { high = 1 }").codes(&[]);
    scratch.check(SINCE, "[findings]\nmax-changed = { low = 9 }").gate("findings.max-changed.high", 1, false);

    scratch.git("-C r mv src/b.py src/moved.py");
    assert_changed(commit(&scratch), &["E src/moved.py 0", "E src/moved.py 3"], 0);
}

#[test]
fn a_diff_without_a_files_lines_puts_all_its_findings_on_the_change() {
    let scratch = Scratch::new();
    scratch.write("r/a.py", text("a.py", 1..=9)).write("ev/scan", scan(&["E a.py 3"]));
    scratch
        .write("d", "diff --git a/a.py b/a.py\nindex 1111111..2222222 100644\nBinary files a/a.py and b/a.py differ\n");
    scratch.check("ev --repo r --diff d", CHANGED).gate("findings.max-changed.high", 1, false);
}

#[test]
fn without_a_change_the_gate_fails_or_the_status_decides() {
    let scratch = Scratch::new();
    scratch.write("ev/scan", scan(&["E! a.py 3"]));
    for policy in [CHANGED, SUPPRESSED] {
        let waived = format!("{policy}{}", waiver("policy-evidence-missing", None));
        scratch.check("ev", &waived).codes(&["policy-evidence-missing"]).says("--since");
        scratch.check("ev --no-baseline", policy).codes(&[]).says("since there is no");
    }
    scratch.write("ev/scan", scan(&["E a.py 3"])).check("ev --no-baseline", CHANGED).codes(&["entry-not-passing"]);
}

#[test]
fn paths_are_fitted_to_the_repository() {
    let scratch = pull_request(&["api/src/a.py", "api/src/b.py"]);
    for folder in ["file:///ci/shop/api/", "D:\\a\\api\\", "/app/", "", "shop/api/", "example.org/shop/", "../api/"] {
        let at = |place: &str| format!("E {folder}src/{place}");
        assert_changed(&scratch, &[&at("a.py 13"), &at("b.py 11")], 0);
        assert_changed(&scratch, &[&at("a.py 12")], 1);
    }
    scratch.check(SINCE, CHANGED).says("`E` in `api/src/a.py:12`");
}

#[test]
fn a_finding_is_not_taken_for_one_in_an_unchanged_namesake() {
    let scratch = pull_request(&["src/a.js", "src/b.js", "src/c.js", "package.json"]);
    for path in ["lib/b.js", "build/src/b.js", "/ci/shop/lib/b.js", "/ci/shop/dist/src/b.js", "app/package.json"] {
        assert_changed(&scratch, &[&format!("E {path} 3")], 1);
    }
    assert_changed(&scratch, &["E /usr/lib/node_modules/npm/package.json 3"], 1);
    // The copies outnumber the file that is really in the repository.
    assert_changed(&scratch, &["E lib/b.js 3", "E lib/c.js 3", "E src/a.js 3"], 2);
    assert_changed(&scratch, &["E /ci/lib/b.js 3", "E /ci/lib/c.js 3", "E /ci/src/a.js 3"], 2);
}

#[test]
fn a_tie_and_a_stale_scan_cannot_be_judged() {
    let scratch = pull_request(&["api/index.js", "web/index.js"]);
    scratch.write("ev/scan", scan(&["E index.js 3"])).write("old/scan", scan(&["E api/index.js 3"]));
    for policy in [CHANGED, NEW] {
        scratch.check(FOLLOWED, policy).codes(&["policy-evidence-missing"]).says("`root` under `[[scope]]`");
    }
    scratch.check(SINCE, "[findings]\nmax = { high = 1 }").codes(&[]);
    assert_changed(&scratch, &["E api/index.js 33"], 0);
    scratch.write("ev/scan", scan(&["E api/index.js 34"]));
    scratch.check(SINCE, CHANGED).codes(&["policy-evidence-missing"]).says("is stale");
}

#[test]
fn two_spellings_of_a_file_are_one_and_a_waiver_may_use_the_repositorys() {
    let scratch = pull_request(&["api/src/a.py"]);
    scratch.write("ev/other", scan(&["E /runner/api/src/a.py 11"]));
    assert_changed(&scratch, &["E src/a.py 11"], 1);
    for (path, exit) in [("api/src/a.py", 0), ("api/*", 0), ("web/*", 1)] {
        let waived = item_waiver(&format!("finding = 'E'\npath = '{path}'"));
        scratch.check(SINCE, &format!("{CHANGED}{waived}")).exits(exit);
        scratch.check(SINCE, &waived).exits(exit);
    }
}

#[test]
fn max_new_suppressed_goes_by_the_baseline_or_else_by_the_change() {
    let scratch = pull_request(&["a.py"]);
    let count = |arguments: &str, now: &[&str], count: u64| {
        let run = scratch.write("ev/scan", scan(now)).check(arguments, SUPPRESSED);
        run.gate("findings.max-new-suppressed", count, count == 0).exits((count > 0).into());
    };
    scratch.write("old/scan", scan(&["E! a.py 3", "W a.py 5"]));
    for arguments in [SINCE, FOLLOWED, "ev --baseline old"] {
        count(arguments, &["E! a.py 3"], 0);
        count(arguments, &["E! a.py 3", "F! a.py 11"], 1);
        count(arguments, &["E! a.py 3", "W! a.py 5"], (arguments != SINCE).into());
    }
    scratch.remove("old/scan").write("old/tests", junit("a"));
    count(FOLLOWED, &["F! a.py 11"], 1);
    scratch.check("ev --baseline old", SUPPRESSED).codes(&["policy-evidence-missing"]);
}

#[test]
fn marks_are_for_the_change_and_for_what_fails_a_gate() {
    let scratch = pull_request(&["a.py"]);
    scratch.write("old/scan", scan(&["E a.py 3"])).write("ev/scan", scan(&["E a.py 3", "F a.py 11"]));
    let marks = |arguments: &str, gate: &str| marked(&scratch, arguments, &format!("[findings]\n{gate}"), "a.py");
    assert_eq!(marks(SINCE, "max-changed = { high = 0 }"), ["error 11"]);
    assert_eq!(marks(SINCE, "max-changed = { high = 1 }"), ["warning 11"]);
    for arguments in [SINCE, FOLLOWED, "ev --baseline old"] {
        assert_eq!(marks(arguments, "max = { high = 0 }"), ["error 11", "error 3"]);
    }
}

#[test]
fn an_old_finding_is_one_whose_line_became_this_one() {
    let scratch = repository(&["src/a.py", "src/gone.py", "src/kept.py"]);
    // The lines 10 and 11 become three others, and line 20 is deleted.
    let lines = (1..=9).chain(101..=103).chain(12..=19).chain(21..=30);
    commit(scratch.remove("r/src/a.py").remove("r/src/gone.py").write("r/src/b.py", text("src/a.py", lines)));
    for (old, now, is_new) in [
        ("a.py 5", "b.py 5", false),
        ("a.py 15", "b.py 16", false),
        ("a.py 25", "b.py 25", false),
        ("a.py 0", "b.py 0", false),
        ("a.py 10 Length 99", "b.py 12 Length 1,200", false),
        ("a.py 10 No name x", "b.py 10 No name y", true),
        ("a.py 15", "b.py 15", true),
        ("a.py 20", "b.py 21", true),
        ("a.py 9", "b.py 10", true),
        ("kept.py 5", "kept.py 6", true),
        ("gone.py 5", "b.py 5", true),
    ] {
        scratch
            .write("old/scan", scan(&[format!("E /one/src/{old}")]))
            .write("ev/scan", scan(&[format!("E src/{now}")]));
        let report = scratch.check(FOLLOWED, NEW).json();
        let fixed = &report["changes"]["findings"]["fixed"]["count"];
        assert_eq!((&report["ok"], fixed), (&json!(!is_new), &json!(u8::from(is_new))), "{old}, {now}");
    }
    // No change says how the lines of a generated file move.
    scratch.write("old/scan", scan(&["E made/x.js 5"])).write("ev/scan", scan(&["E made/x.js 9"]));
    scratch.check(FOLLOWED, NEW).codes(&[]);
    // One file alone does not show that `/app` is `src`.
    let [few, more] = [scan(&["E /app/kept.py 5"]), scan(&["E /app/kept.py 5", "E /app/gone.py 5"])];
    scratch.write("old/scan", more).write("ev/scan", few).check(FOLLOWED, NEW).codes(&[]);
}

#[test]
fn after_any_edit_the_new_findings_are_those_on_added_lines() {
    let (mut random, scratch) = (Rng::with_seed(23), repository(&["a.py"]));
    let mut total = 0;
    for _ in 0..10 {
        let mut lines = Vec::new();
        for line in 1..=30 {
            // A line is never added beside one that is deleted, since the two would lie in one run.
            match random.u8(..6) {
                0 if line % 3 == 0 => {}
                1 | 2 if line % 3 == 1 => lines.extend([line, line + 100]),
                _ => lines.push(line),
            }
        }
        commit(scratch.write("r/a.py", text("a.py", lines.clone())));
        let faulty: Vec<_> = (1..=130).filter(|_| random.bool()).collect();
        let now: Vec<_> = lines.iter().zip(1..).filter(|(line, _)| faulty.contains(line)).collect();
        let old = faulty.iter().filter(|line| **line <= 30).map(|line| format!("E a.py {line}"));
        scratch.write("old/scan", scan(&Vec::from_iter(old)));
        scratch.write("ev/scan", scan(&Vec::from_iter(now.iter().map(|(_, at)| format!("E a.py {at}")))));
        let added: Vec<_> = now.iter().filter(|(line, _)| **line > 100).map(|(_, at)| format!("a.py:{at}")).collect();
        total += added.len();
        assert_eq!(new_in(scratch.check(FOLLOWED, NEW)), added);
    }
    assert!(total > 0);
}

#[test]
fn a_fix_pays_for_no_other_finding() {
    assert_new(&["E a.py 3 Undefined name legacy"], &["E a.py 3 Undefined name typo"], &["a.py:3"]);
    assert_new(&["E a.py 3 Unused value_1"], &["E a.py 3 Unused value_2"], &["a.py:3"]);
    assert_new(&["E a.py 3 Too long (99 > 88)"], &["E a.py 9 Too long (104 > 88)"], &[]);
}

#[test]
fn the_checkout_is_found_for_a_whole_report() {
    assert_new(&["E /one/setup.py 1", "E /one/src/a.py 1"], &["E /w/two/setup.py 2", "E /w/two/src/a.py 2"], &[]);
    assert_new(&["E /ci/base/a.py 1", "E /ci/base/b.py 1"], &["E /ci/a.py 2", "E /ci/b.py 2"], &[]);
    assert_new(&["E a.py 1", "E pkg/a.py 1"], &["E /ci/a.py 2"], &[]);
    let strays =
        |top: &str, line: u8| [format!("E /{top}/a.c {line}"), format!("E /{top}/b.c {line}"), "E /usr/c.h 1".into()];
    assert_new(&strays("one", 1), &strays("two", 2), &[]);
    for top in ["/one", "/two"] {
        let now = [format!("E {top}/run.py 1"), format!("E {top}/billing/app/views.py 9")];
        assert_new(
            &["E /one/run.py 1", "E /one/orders/app/views.py 3"],
            &now,
            &[&format!("{top}/billing/app/views.py:9")],
        );
    }
    let old = ["E /ci/orders/app/views.py 3", "E /ci/billing/app/forms.py 3"];
    assert_new(&old, &["E /ci/billing/app/views.py 9"], &["/ci/billing/app/views.py:9"]);
}

#[test]
fn a_file_whose_findings_all_reappear_was_renamed() {
    let old = ["E a.py 3", "F a.py 7 A leak in a.py"];
    assert_new(&old, &["E b.py 3", "F b.py 7 A leak in b.py"], &[]);
    assert_new(&old, &["E b.py 3", "F b.py 7 A leak in b.py", "E b.py 20"], &["b.py:20"]);
    assert_new(&old, &["E b.py 3"], &["b.py:3"]);
    assert_new(&["E a.py 3", "E a.py 3"], &["E b.py 3", "F b.py 4"], &["b.py:3", "b.py:4"]);
    assert_new(&["E a.py 3", "F a.py 7"], &["E b.py 3", "F a.py 7"], &["b.py:3"]);
    assert_new(&["E a.py 3", "F b.py 7"], &["E b.py 3", "F b.py 7"], &["b.py:3"]);
    assert_new(&["E x/a.py 3"], &["E y/copy.py 3", "E y/a.py 3"], &["y/copy.py:3"]);
    let folder = |name: &str| Vec::from_iter((0..50).map(|number| format!("E {name}/{number}/mod.rs 1")));
    assert_new(&folder("x"), &folder("y"), &[]);
}

#[test]
fn the_new_finding_is_the_one_that_explains_the_others_lines() {
    let at = |lines: &[u32]| Vec::from_iter(lines.iter().map(|line| format!("E a {line}")));
    assert_new(&at(&[77, 124, 568]), &at(&[46, 84, 131, 575]), &["a:46"]);
    assert_new(&at(&[10, 50, 90]), &at(&[10, 30, 57, 97]), &["a:30"]);
    assert_new(&at(&[10]), &at(&[9, 15]), &["a:9"]);
    assert_new(&at(&[10]), &at(&[12, 400]), &["a:400"]);
    assert_new(&["F a 8", "E a 10"], &["F a 48", "E a 11", "E a 50"], &["a:11"]);

    // These are too many to try every choice.
    let old: Vec<_> = (1..=300).map(|number| number * number).collect();
    let added: Vec<_> = (1..=200).map(|number| 10_000 + 2 * number).collect();
    let moved = old.iter().map(|line| if *line > 10_000 { line + 500 } else { *line });
    let new: Vec<_> = added.iter().map(|line| format!("a:{line}")).collect();
    assert_new(&at(&old), &at(&Vec::from_iter(moved.chain(added))), &Vec::from_iter(new.iter().map(String::as_str)));
}

#[test]
fn a_vulnerability_is_known_by_its_package() {
    let old = [vulnerable("V-1", "shop-1.tar", "zlib", "1.2"), vulnerable("V-2", "shop-1.tar", "zlib", "1.2")];
    assert_new(&old, &[vulnerable("V-1", "next.tar", "zlib", "1.3-r1")], &[]);
    assert_new(&old, &[vulnerable("V-1", "shop-1.tar", "libssl", "1.2")], &["shop-1.tar:1"]);
    assert_new(&old, &[vulnerable("V-1", "more.tar", "zlib", "1.2"), old[0].clone()], &["more.tar:1"]);
    assert_new(
        &["CVE-2030-1 one.tar 1 In zlib", "CVE-2030-2 one.tar 1 In zlib"],
        &["CVE-2030-1 two.tar 1 In zlib"],
        &[],
    );

    let (scratch, policy) = (Scratch::new(), "[findings]\nmax-new = { low = 0 }");
    let trivy = |id: &str, aliases: &[&str]| {
        let found = json!({"VulnerabilityID": id, "VendorIDs": aliases, "PkgName": "pad", "Severity": "HIGH"});
        json!({"SchemaVersion": 2, "Results": [{"Target": "lock", "Vulnerabilities": [found]}]}).to_string()
    };
    scratch.write("old/scan", trivy("GHSA-a-b-c", &[])).write("ev/scan", trivy("CVE-2030-1", &["GHSA-a-b-c"]));
    scratch.check("ev --baseline old", policy).codes(&[]);

    let affecting = |names: &[&str]| {
        let components = names.iter().map(|name| json!({"type": "library", "name": name, "bom-ref": name}));
        let affects: Value = names.iter().map(|name| json!({"ref": name})).collect();
        let vulnerabilities = [json!({"id": "CVE-2030-1", "affects": affects})];
        json!({"bomFormat": "CycloneDX", "specVersion": "1.5", "components": Value::from_iter(components), "vulnerabilities": vulnerabilities}).to_string()
    };
    scratch.write("old/scan", affecting(&["a", "b"]));
    scratch.write("ev/scan", affecting(&["b"])).check("ev --baseline old", policy).codes(&[]);
    scratch.write("ev/scan", affecting(&["b", "c"])).check("ev --baseline old", policy).codes(&["policy-findings"]);
}

#[test]
fn the_other_scanners_are_judged_when_one_is_gone() {
    let scratch = Scratch::new();
    scratch.write("old/scan", scan(&["OLD a.py 1"])).write("old/other", scan_by("retired", &[]));
    scratch.write("ev/scan", scan(&["OLD a.py 1"]));
    let report = scratch.check("ev --baseline old", NEW).codes(&["policy-evidence-missing"]).says("`retired`").json();
    assert!(!report["findings"].to_string().contains("OLD"), "{report}");

    let waived = format!("{NEW}{}", waiver("policy-evidence-missing", None));
    scratch.check("ev --baseline old", &waived).codes(&[]);
    scratch.write("ev/scan", scan(&["NEW a.py 1"])).check("ev --baseline old", &waived).codes(&["policy-findings"]);
    scratch.write("ev/scan", junit("a"));
    scratch.check("ev --baseline old", &waived).codes(&["policy-evidence-missing"]);
}

#[test]
fn a_finding_without_a_line_is_marked_where_its_file_changed() {
    let scratch = pull_request(&["a.py"]);
    scratch.write("ev/scan", scan(&["R a.py 0"]));
    assert_eq!(marked(&scratch, SINCE, CHANGED, "a.py"), ["error 11"]);
}

#[test]
fn a_fit_that_rests_on_namesakes_puts_no_finding_into_an_unchanged_file() {
    let scratch = pull_request(&["a.py", "b.py", "c.py", "d.py", "src/e.py"]);
    for (paths, on_the_change) in [
        (&["src/e.py", "/ci/b.py"][..], 0),
        (&["pkg/b.py", "pkg/c.py"], 0),
        (&["pkg/b.py"], 1),
        (&[".cache/b.py"], 1),
        (&["lib/e.py"], 1),
        (&["/app/node_modules/lib/src/e.py"], 1),
        (&["/ci/x/b.py", "/ci/x/c.py", "/ci/d.py"], 2),
    ] {
        let results: Vec<_> = paths.iter().map(|path| format!("R {path} 1")).collect();
        assert_changed(&scratch, &Vec::from_iter(results.iter().map(String::as_str)), on_the_change);
    }
}

#[test]
fn a_folder_in_which_the_baseline_has_findings_too_is_no_other_checkout() {
    assert_new(&["R /ci/1/src/x.py 1", "S /ci/1/src/x.py 2"], &["R /ci/2/src/x.py 1"], &[]);
    let old = ["R /one/a/src/x.py 1", "S /one/a/src/x.py 2", "S /one/a/src/z.py 1", "T /two/src/y.py 1"];
    assert_new(&old, &["R /two/src/x.py 1"], &["/two/src/x.py:1"]);
}

#[test]
fn where_the_change_is_known_no_rename_is_guessed() {
    let scratch = repository(&["a.py", "src/same.py"]);
    commit(scratch.remove("r/a.py").write("r/b.py", text("b.py", 1..=30)));
    scratch.write("old/scan", scan(&["R /old/a.py 5", "S /old/src/same.py 5"]));
    scratch.write("ev/scan", scan(&["R /new/b.py 5", "S /new/src/same.py 5"]));
    for report in ["old/scan", "ev/scan"] {
        scratch.set(report, "/runs/0/results/0/partialFingerprints", json!({"line": "alike"}));
    }
    assert_eq!(new_in(scratch.check(FOLLOWED, NEW)), ["b.py:5"]);
}

#[test]
fn the_files_of_the_repository_show_where_the_checkout_is_for_the_others() {
    let scratch = repository(&["src/same.py"]);
    scratch.write("old/scan", scan(&["R /old/made/x.py 1", "Q /old/made/x.py 2", "S /old/src/same.py 5"]));
    for (folder, new) in [("made", 0), ("other", 1)] {
        scratch.write("ev/scan", scan(&[&format!("R /new/{folder}/x.py 1"), "S /new/src/same.py 5"]));
        assert_eq!(new_in(scratch.check(FOLLOWED, NEW)).len(), new);
    }
}

#[test]
fn a_waivers_path_begins_at_the_top_of_the_repository_if_the_file_is_known() {
    let scratch = pull_request(&["src/b.py"]);
    scratch.write("ev/scan", scan(&["R /ci/tests/shop/src/b.py 11"]));
    for (path, exit) in [("src/*", 0), ("/ci/tests/*", 0), ("tests/*", 1), ("*/tests/*", 1), ("b.py", 1)] {
        scratch
            .check(SINCE, &(CHANGED.to_owned() + &item_waiver(&format!("finding = 'R'\npath = '{path}'"))))
            .exits(exit);
    }
}
