//! One run against the one before it: lost tests, missing reports, dates, and the waiver for one run.

use std::time::SystemTime;

use evidence_bundle::Verifier;
use serde_json::{Value, json};

use crate::gates::two_releases;
use crate::reports::*;
use crate::support::*;

const MISSING: &str = "policy-evidence-missing";
const WAIVE_MISSING: &str = "--waive policy-evidence-missing --reason Retired";
const NONE_LOST: &str = "tests.max-lost = 0";

/// Reports are divided by `|`, and each word is `SUITE:NAME` with a mark as for `junit`. No two have the same bytes.
fn runs(old: &str, new: &str) -> Scratch {
    let scratch = Scratch::new();
    for (side, reports) in [("old", old), ("new", new)] {
        for (number, report) in reports.split('|').enumerate() {
            let case = |word: &str| {
                let (suite, name) = word.split_once(':').unwrap_or(("k", word));
                junit(name).lines().nth(1).unwrap().replace("\"k\"", &format!("\"{suite}\""))
            };
            let cases: String = report.split_whitespace().map(case).collect();
            scratch.write(&format!("{side}/{number}.xml"), format!("<testsuite id='{number}'>{cases}</testsuite>"));
        }
    }
    scratch
}

#[track_caller]
fn assert_lost(old: &str, new: &str, lost: usize) -> Value {
    let report = runs(old, new).check("new --baseline old", NONE_LOST).json();
    let row = &report["gates"][0];
    assert_eq!((&row["value"], &row["ok"]), (&json!(lost), &json!(lost == 0)), "{old} to {new}");
    report["changes"]["tests"].clone()
}

#[test]
fn a_suite_is_renamed_if_all_its_tests_are_in_one_new_suite() {
    for (old, new, lost, renamed) in [
        ("a:x a:y", "b:y b:x", 0, 1),
        ("a:x a:y", "b:x b:y b:z", 0, 1),
        ("a:x a:y", "b:x b:z", 2, 0),
        ("a:x a:y", "b:x c:y", 2, 0),
        ("a:x a:x", "b:x", 2, 0),
        ("a:x a:y", "a:x b:x b:y", 1, 0),
        ("a:x", "a:z? b:x", 1, 0),
        ("a:x b:z", "b:x b:z", 1, 0),
        ("a:x b:x", "c:x", 1, 1),
        ("a:x b:y", "c:x c:y", 0, 2),
        ("a:x a:y", "b:x b:y?", 1, 1),
        ("a:x b:x b:y", "c:x c:y c:z d:x d:w", 0, 2),
        ("a:x? a:y b:x b:y", "c:x c:y d:x? d:y", 0, 2),
        ("a:x|a:x", "b:x|b:x", 0, 1),
        ("a:x k:z|a:x k:z", "b:x k:z|k:z", 1, 1),
    ] {
        assert_eq!(assert_lost(old, new, lost)["renamed"]["count"], renamed, "{old} to {new}");
    }
    let changes = assert_lost("a:x! a:y", "b:x! b:y! b:z", 0);
    assert_eq!(changes["renamed"]["items"], json!([{"from": "a", "to": "b", "tests": 2}]));
    assert_eq!([&changes["added"]["items"], &changes["newlyFailing"]["items"]], [&json!(["b::z"]), &json!(["b::y"])]);
}

#[test]
fn a_package_of_many_equal_suites_can_be_renamed() {
    let package = |name: &str, tests: &[&str]| -> String {
        (0..2000).flat_map(|suite| tests.iter().map(move |test| format!("{name}{suite}:{test} "))).collect()
    };
    for tests in [&["x", "y"][..], &["x", "y", "z"]] {
        assert_eq!(assert_lost(&package("a", &["x", "y"]), &package("b", tests), 0)["renamed"]["count"], 2000);
    }
}

#[test]
fn only_the_hash_of_a_java_object_is_no_part_of_a_name() {
    for (old, new, lost) in [
        ("r(o.Input@1b6d3586,[I@4554617c)", "r(o.Input@74a1448,[I@1540e19d)", 0),
        ("r[Ljava.lang.String;@677327b6]", "r[Ljava.lang.String;@14ae5a5]", 0),
        ("r(T$$Lambda$12/0x00c0a000@5e9f23b4)", "r(T$$Lambda$14/0x00c0b440@7f31245a)", 0),
        ("Outer@6d6f6e28:r", "Outer@135fbaa4:r", 0),
        ("r(Input@1b6d3586)", "r(Other@1b6d3586)", 1),
        ("r(Input@1b6d3586,1)", "r(Input@74a14482,2)", 1),
        ("r(Input@1b6d3586) r(Input@4554617c)", "r(Input@74a14482)", 1),
        ("Node@18", "Node@20", 1),
        ("Kim@face.example", "Kim@cafe.example", 1),
        ("checkout@1b6d358", "checkout@74a1448", 1),
        ("A@1b6d3586|A@4554617c", "A@74a14482|A@1540e19d", 0),
    ] {
        assert_eq!(assert_lost(old, new, lost)["renamed"]["count"], 0);
    }
}

#[test]
fn a_test_that_runs_in_fewer_reports_is_lost_but_shards_may_be_cut_anew() {
    for (old, new, lost) in [
        ("a b|a c", "a b|c", 1),
        ("a b|a c", "a b|a? c", 1),
        ("a b|a? c", "a b|c", 0),
        ("a|b|c", "a c|b", 0),
        ("a b|a c", "a a|b c", 0),
        ("a b|a c", "a a b c", 0),
        ("a a|b c", "a b|a|c", 0),
        ("a a b", "a b|a b", 1),
        ("a a|b", "a|b", 1),
    ] {
        assert_lost(old, new, lost);
    }
    let scratch = runs("a b|a c", "a b|c");
    let report =
        scratch.check("new --baseline old", NONE_LOST).codes(&["policy-tests"]).says("in fewer reports").json();
    assert_eq!(report["changes"]["tests"]["inFewerReports"]["items"], json!(["k::a"]));
    scratch.check("new --baseline old", &format!("{NONE_LOST}{}", item_waiver("test = 'k::a'"))).codes(&[]).warns(&[]);
    scratch.check("new --baseline old", "").codes(&[]).warns(&["fewer-tests"]);
}

#[test]
fn a_matrix_job_that_never_arrived_is_missing_evidence() {
    let scratch = runs("a b|a b|a b", "a b|a b");
    let check = |more: &str| scratch.check(&format!("new --baseline old {more}"), NONE_LOST);
    check("").codes(&[MISSING]).gate("tests.max-lost", 0, false).says("without `2.xml`");
    check(WAIVE_MISSING).codes(&[]).warns(&[MISSING]);
    scratch
        .check("new --baseline old", &format!("{NONE_LOST}{}", item_waiver(&format!("code = '{MISSING}'"))))
        .codes(&[]);

    scratch.write("new/2.xml", scratch.read("new/1.xml"));
    check("").codes(&[MISSING]);
    scratch.write("new/2.xml", scratch.read("new/1.xml") + "\n").write("old/copy.xml", scratch.read("old/1.xml"));
    check("--strict").codes(&[]);

    let scratch = runs("a b|a b|a b", "a|a");
    scratch.check(&format!("new --baseline old {WAIVE_MISSING}"), NONE_LOST).codes(&["policy-tests"]);
    runs("a|b", "a").check("new --baseline old", NONE_LOST).codes(&["policy-tests"]);
}

#[test]
fn a_retry_stands_in_the_same_part_of_its_report() {
    let in_junit = |attribute: &str, second: &str| {
        let suite = |value: &str, body: &str| {
            format!("<testsuite {attribute}='{value}'><testcase classname='k' name='a'>{body}</testcase></testsuite>")
        };
        format!("<testsuites>{}{}</testsuites>", suite("one", "<failure/>"), suite(second, ""))
    };
    for (second, codes) in [("one", &[][..]), ("two", &["entry-not-passing"])] {
        let both = |outer: &str, part: &dyn Fn(&str, bool) -> String| {
            format!("<{outer}>{}{}</{outer}>", part("one", false), part(second, true))
        };
        let xunit = both("assemblies", &|name, passes| {
            let result = if passes { "Pass" } else { "Fail" };
            format!(
                "<assembly name='{name}' total='1' passed='0'><test type='k' name='a' result='{result}'/></assembly>"
            )
        });
        let nunit = both("test-run", &|name, passes| {
            let case =
                format!("<test-case classname='k' name='a' result='{}'/>", if passes { "Passed" } else { "Failed" });
            format!("<test-suite type='Assembly' name='{name}'>{case}</test-suite>")
        });
        let testng = both("testng-results", &|name, passes| {
            let method = format!("<test-method name='a' status='{}'/>", if passes { "PASS" } else { "FAIL" });
            format!("<suite><test name='{name}'><class name='k'>{method}</class></test></suite>")
        });
        let tests = [("one", "failed"), (second, "passed")]
            .map(|(browser, status)| json!({"name": "a", "status": status, "browser": browser}));
        let ctrf = json!({"results": {"tool": {"name": "t"}, "summary": {}, "tests": tests}}).to_string();
        let junits = ["name", "hostname", "file"].map(|attribute| in_junit(attribute, second));
        for report in junits.into_iter().chain([xunit, nunit, testng, ctrf]) {
            Scratch::new().write("r/t", &report).check("r", "tests.retries = true").codes(codes);
        }
    }
    runs("", "a!|a").check("new", "tests.retries = true").codes(&["entry-not-passing"]);
}

/// Each word is `PATH=PRODUCT=PACKAGES`, where each letter is a package, and the product may be empty.
fn write_boms(scratch: &Scratch, side: &str, boms: &str) {
    for words in boms.split(' ') {
        let [path, product, packages] = words.split('=').collect::<Vec<_>>()[..] else { panic!("{words}") };
        let packages: Vec<_> = packages.chars().map(|name| format!("{name}@1")).collect();
        let packages: Vec<_> = packages.iter().map(|package| (package.as_str(), "MIT")).collect();
        let mut bom: Value = serde_json::from_str(&sbom(&packages)).unwrap();
        if !product.is_empty() {
            bom["metadata"] = json!({"component": {"type": "application", "name": product, "version": side}});
        }
        scratch.write(&format!("{side}/{path}"), bom.to_string());
    }
}

#[test]
fn a_bill_of_materials_is_known_by_its_product_and_then_by_its_path_and_packages() {
    for (old, new, is_gone) in [
        ("1=api=ab 2=web=cd", "1=api=ab", true),
        ("1=api=ab 2=web=ab", "1=api=ab 3=cli=ab", true),
        ("1=api=ab 2=web=ab", "1=api=ab 2=api=abc", true),
        ("1=api=ab 2=web=cd", "1=api=ab 2=cli=ef", true),
        ("1=api=ab 2=web=cd", "1=api=ab 2==", true),
        ("1=web=ab", "2=cli=ab", true),
        ("1=.=ab 2=.=cd", "1=.=ab", true),
        ("1==ab 2==cd", "1==ab 2==ab", true),
        ("1==ab 2==cd", "1==ab 3==ef", true),
        ("1=org.shop:api=ab 2=org.shop:web=ab", "1=org.shop:api=ab 3=org.shop:cli=ab", true),
        ("1=api=ab 2=web=cd", "3=web=ef 4=api=gh", false),
        ("1=api-1.2.0.tar.gz=ab 2=web=cd", "3=api-1.3.0rc1.tar.gz=ef 2=web=cd", false),
        ("1=r.example/api:main=ab 2=web=cd", "3=r.example/api:topic=ef 2=web=cd", false),
        ("1=/tmp/one=ab 2=web=cd", "1=/tmp/two=abe 2=web=cd", false),
        ("1==ab 2==cd", "3==cde 4==ab", false),
        ("1==ab 2==cd", "1==ef 2==cd", false),
        ("1==ab", "2==cd", false),
        ("1=api=ab 2=api=ab", "1=api=ab", false),
    ] {
        let scratch = Scratch::new();
        write_boms(&scratch, "old", old);
        write_boms(&scratch, "new", new);
        let codes = scratch.check("new --baseline old", "components.max-new = 9").json()["codes"].clone();
        assert_eq!(codes.as_array().unwrap().contains(&json!(MISSING)), is_gone, "{old} to {new}: {codes}");
    }
}

#[test]
fn a_missing_bill_of_materials_fails_each_gate_on_components_which_still_judges_the_rest() {
    let scratch = Scratch::new();
    write_boms(&scratch, "old", "1=api=a 2=web=b");
    write_boms(&scratch, "new", "1=api=ac");
    for (met, breached) in [
        ("allow-licenses = ['MIT']", "allow-licenses = ['ISC']"),
        ("deny-licenses = ['ISC']", "deny-licenses = ['MIT']"),
        ("deny = ['b']", "deny = ['a']"),
        ("max-new = 1", "max-new = 0"),
    ] {
        let waived = format!("new --baseline old {WAIVE_MISSING}");
        scratch.check("new --baseline old", &format!("components.{met}")).codes(&[MISSING]).says("`web`");
        scratch.check(&waived, &format!("components.{met}")).codes(&[]);
        scratch.check(&waived, &format!("components.{breached}")).codes(&["policy-components"]);
    }
    scratch.check("new --baseline old --strict", "").codes(&[]).says("only the baseline has");
}

#[test]
fn only_a_time_without_a_zone_has_the_benefit_of_any() {
    let in_junit = |time: &str| format!("<testsuite timestamp='{time}'><testcase name='a'/></testsuite>");
    let dialects: [&dyn Fn(&str) -> String; 5] = [
        &in_junit,
        &|time| format!("<coverage timestamp='{time}' lines-covered='1' lines-valid='1'><packages/></coverage>"),
        &|time| {
            let invocations = json!([{"executionSuccessful": true, "endTimeUtc": time}]);
            sarif(&[]).replace("\"results\"", &format!("\"invocations\":{invocations},\"results\""))
        },
        &|time| json!({"generated_at": time, "metrics": {"_totals": {}}, "results": []}).to_string(),
        &|time| {
            with(serde_json::from_str(&sbom(&[("a@1", "MIT")])).unwrap(), "metadata", json!({"timestamp": time}))
                .to_string()
        },
    ];
    let scratch = Scratch::new();
    let check = |report: String, is_fresh: bool| {
        let run = scratch.write("r/report", &report).check("r", "require.max-report-age = '2h'");
        assert_eq!(run.json()["codes"], json!(Vec::from_iter((!is_fresh).then_some("policy-too-old"))), "{report}");
    };
    for (time, is_fresh) in [
        ("2026-11-30T10:00:00", true),
        ("2026-11-30T09:59:59", false),
        ("2026-12-01T14:05:00", true),
        ("2026-12-01T14:05:01", false),
        ("2026-11-30T14:00:00-08:00", true),
        ("2026-11-30T13:59:59-08:00", false),
        ("2026-11-30T21:00:00+00:00", false),
        ("2026-11-30T21:00:00Z", false),
        ("2026-12-01T01:00:00Z", false),
    ] {
        for dialect in dialects {
            check(dialect(time), is_fresh);
        }
    }
    for (zone, is_fresh) in [(" CST", true), (" UTC", false), (" GMT", false), ("-01", false), ("-08", true)] {
        check(in_junit(&format!("2026-11-30T15:00:00{zone}")), is_fresh);
    }
    check(
        format!("<testsuites>{}</testsuites>", in_junit("2026-11-30T15:00:00") + &in_junit("2026-11-30T16:00:00Z")),
        false,
    );
}

#[test]
fn a_code_is_waived_for_one_run() {
    let scratch = runs("a b", "a");
    let check = |more: &str| scratch.check(&format!("new --baseline old --strict {more}"), NONE_LOST);
    let waivers = |run: Run| -> Value {
        let row = |row: &Value| json!([row["code"], row["reason"], row["status"], row["expires"]]);
        run.codes(&[]).warns(&["policy-tests"]).json()["waivers"].as_array().unwrap().iter().map(row).collect()
    };
    assert_eq!(
        waivers(check("--waive policy-coverage --waive policy-tests --reason Both")),
        json!([["policy-coverage", "Both", "unused", null], ["policy-tests", "Both", "applied", null]])
    );
    assert_eq!(waivers(check("--waive policy-coverage --reason One --waive policy-tests --reason Two"))[1][1], "Two");
    check("--waive policy-coverage --reason Other").codes(&["policy-tests"]);
    for wrong in [
        "--waive policy-tests",
        "--reason Why",
        "--waive policy-tests --reason=",
        "--waive policy-tests --reason One --reason Two",
        "--waive no-such-code --reason Why",
        "--waive hash-mismatch --reason Why",
        "--waive signature-required --reason Why",
    ] {
        check(wrong).exits(2);
    }
    for gate in [NONE_LOST, "coverage.min-lines = 1"] {
        scratch.check(&format!("new {WAIVE_MISSING}"), gate).codes(&[MISSING]).warns(&[]).says("does not lift this");
    }
}

#[test]
fn every_command_with_gates_takes_a_waiver_for_one_run() {
    let scratch = two_releases();
    scratch.git("init -q .");
    scratch.draft("old", "1.0.0", "").exits(0);
    scratch.draft("new", "1.1.0", "--baseline old").exits(0);
    scratch.sign("old", 1).sign("new", 1).write("p.toml", NONE_LOST);
    for (more, exit) in [("", 1), ("--waive policy-tests --reason Known", 0)] {
        let more = format!("--policy p.toml {more}");
        for command in ["check new", "verify new", "report new", "pack new", "publish new --branch evidence --path a"] {
            scratch.run(&format!("evidence {command} --baseline old --trust key-1.pub --now {NOW} {more}")).exits(exit);
        }
        scratch.run(&format!("evidence diff old new {more}")).exits(exit);
        scratch.draft("new", "1.1.0", &format!("--baseline old {more}")).exits(exit);
    }
}

#[test]
fn a_waiver_for_one_run_never_excuses_the_baseline() {
    let scratch = runs("a", "a");
    scratch.write("old/broken.xml", "<testsuite><testcase");
    let codes = ["entry-content-invalid", "baseline-invalid"];
    for code in codes {
        scratch.check(&format!("new --baseline old --waive {code} --reason Known"), "").codes(&["baseline-invalid"]);
        scratch.check("new --baseline old", &item_waiver(&format!("code = '{code}'"))).codes(&[]);
    }
}

#[test]
fn a_waiver_for_one_run_is_another_policy_and_another_run() {
    let scratch = runs("", "a");
    let policy = |more: &str| {
        let run = scratch.write("p.toml", "tests.min-run = 1");
        let run = run.run(&format!("evidence check new --policy p.toml --format vsa {more}"));
        run.exits(0).json()["predicate"]["policy"].clone()
    };
    assert_ne!(policy(""), policy(WAIVE_MISSING));
    assert_ne!(policy("--waive policy-tests --reason Retired"), policy(WAIVE_MISSING));

    scratch.release("R/a", "1.0.0", "");
    for (second, exit) in [(WAIVE_MISSING, 0), ("", 1)] {
        for (shard, more) in [(1, WAIVE_MISSING), (2, second)] {
            let run = scratch.run(&format!("evidence verify R -r --now {NOW} --shard {shard}/2 --format jsonl {more}"));
            scratch.write(&format!("{shard}.jsonl"), run.out);
        }
        assert_eq!(
            scratch.run("evidence merge 1.jsonl 2.jsonl --json").exits(exit).out.contains("shard-mismatch"),
            exit == 1
        );
    }
}

#[test]
fn a_reason_is_a_strangers_text_in_every_output() {
    let scratch = runs("a b", "a");
    scratch.write("p.toml", NONE_LOST);
    for format in ["text", "json", "jsonl", "sarif", "junit", "markdown", "html", "github", "vsa"] {
        let check = |reason: &str| {
            let line =
                format!("evidence check new --baseline old --policy p.toml --format {format} --waive policy-tests");
            let words: Vec<_> = line.split(' ').chain(["--reason", reason]).collect();
            scratch.run_with(&words, b"").exits(0)
        };
        check(&token()).lacks(&token());
        let run = check("Agreed\n::error::x \u{1b}[2J <img src=x>").lacks("\n::error::x").lacks("\u{1b}");
        let run = match format {
            "html" => run.lacks("<img"),
            "markdown" => run.says("| `Agreed").says("<img src=x>` |"),
            _ => run,
        };
        if ["text", "json", "markdown", "html"].contains(&format) {
            run.says("Agreed");
        }
    }
}

#[test]
fn the_library_waives_before_or_after_it_reads_the_policy() {
    let scratch = runs("a b", "a");
    let policy = format!("{NONE_LOST}{}", item_waiver("test = 'k::other'"));
    let plain = || Verifier::new(SystemTime::UNIX_EPOCH).baseline(scratch.path("old"));
    let first = plain().waive("policy-tests", "Known").unwrap().policy_toml(&policy).unwrap();
    let last = plain().policy_toml(&policy).unwrap().waive("policy-tests", "Known").unwrap();
    let [first, last] = [first, last].map(|verifier| verifier.check(&[scratch.path("new")]));
    assert!(first.ok() && first.to_json() == last.to_json(), "{}", first.to_json());
    assert!(plain().waive("policy-tests", " \t").is_err());
}
