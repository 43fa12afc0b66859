//! `[[rule]]`.

use serde_json::{Value, json};

use crate::keyless::attest;
use crate::reports::*;
use crate::support::*;
use crate::waivers::waiver;

const BREACH: &[&str] = &["policy-rule"];
const MISSING: &[&str] = &["policy-evidence-missing"];

fn named(name: &str, each: &str, assertion: &str, more: &str) -> String {
    let each = if each.is_empty() { String::new() } else { format!("each = '{each}'") };
    format!("\n[[rule]]\nname = '{name}'\n{each}\nassert = {}\n{more}\n", json!(assertion))
}

fn rule(each: &str, assertion: &str) -> String {
    named("own", each, assertion, if each == "document" { "path = '*.data'" } else { "" })
}

fn rule_where(each: &str, filter: &str, assertion: &str) -> String {
    format!("{}where = {}\n", rule(each, assertion), json!(filter))
}

impl Run {
    /// The one rule has so many items in breach, of so many that it has judged.
    #[track_caller]
    fn counts(self, breaches: u64, judged: u64) -> Self {
        let report = self.json();
        let rows: Value =
            report["gates"].as_array().unwrap().iter().map(|row| json!([row["value"], row["judged"]])).collect();
        assert_eq!(rows, json!([[breaches, judged]]), "{report:#}");
        self.codes(if breaches > 0 { BREACH } else { &[] })
    }
}

fn timed(tests: &[(&str, f64)]) -> String {
    let case = |(name, time): &(&str, f64)| format!("<testcase classname='unit' name='{name}' time='{time}'/>");
    format!("<testsuite name='all'>{}</testsuite>", tests.iter().map(case).collect::<String>())
}

/// One report of each kind, in `r`.
fn evidence() -> Scratch {
    let scratch = Scratch::new();
    let scan = [result("W warning src/a.py 3"), result("N note src/b.py 4"), suppressed("S warning src/a.py 9")];
    scratch.write("r/tests.xml", timed(&[("quick", 0.5), ("slow", 3.0)])).write("r/scan.sarif", scan_by("scan", &scan));
    scratch.write("r/lcov.info", lcov(&[("src/a.py", "1110"), ("src/b.py", "10")]));
    scratch.write("r/sbom.json", sbom(&[("old@1.9.0", "MIT"), ("new@1.10.0", "")]));
    scratch.write(
        "r/a.intoto.jsonl",
        attest(&scratch, 7, ("tests.xml", scratch.read("r/tests.xml").as_bytes()), "urn:review", json!({"by": "Kim"})),
    );
    scratch
}

#[test]
fn each_kind_of_item_is_judged_and_named() {
    let scratch = evidence();
    for (each, assertion, judged, name) in [
        ("test", "test.seconds < 2", 2, "`unit::slow`"),
        ("finding", "finding.severity == 'low'", 2, "`W` in `src/a.py:3`"),
        ("component", "has(component.licenses)", 2, "`new 1.10.0`"),
        ("component", "!versionIn(component, '<1.10')", 2, "`old 1.9.0`"),
        ("source", "source.lines.percent >= 75", 2, "`src/b.py`"),
        ("sbom", "has(sbom.root) || sbom.signed", 1, "`sbom.json`"),
        ("attestation", "attestation.predicate.by != 'Kim'", 1, "`urn:review` in `a.intoto.jsonl`"),
        ("entry", "entry.status != 'warn'", 5, "`scan.sarif`"),
        ("", "tests.total + findings.medium + coverage.lines.covered + components.total != 9", 1, "the totals"),
    ] {
        scratch.check("r", &rule(each, assertion)).counts(1, judged).says(name);
        scratch.check("r", &rule(each, &format!("({assertion}) || true"))).counts(0, judged);
        scratch.check("r", &rule_where(each, "false", assertion)).counts(0, 0);
    }
}

#[test]
fn a_rule_sees_every_field_that_facts_prints_with_the_same_value() {
    let scratch = evidence();
    scratch.write("r/trivy.json", std::fs::read(fixtures().join("package-scans/trivy.json")).unwrap());
    let (facts, mut policy) = (scratch.run("evidence facts r").json(), String::new());
    for entry in facts["entries"].as_array().unwrap() {
        let kinds =
            [("tests", "test"), ("findings", "finding"), ("components", "component"), ("attestations", "attestation")];
        let firsts = kinds.map(|(key, each)| (each, &entry[key]["items"][0]));
        for (each, item) in firsts.into_iter().chain([("sbom", &entry["sbom"])]) {
            let fields = item.as_object().into_iter().flatten();
            for (key, value) in fields
                .filter(|(key, value)| !value.is_null() && !["suppressed", "subjects", "root"].contains(&key.as_str()))
            {
                let more = format!("where = {}\nmin-judged = 1", json!(format!("{each}.{key} == {value}")));
                policy += &named(&format!("r{}", policy.len()), each, "true", &more);
            }
        }
    }
    let report = scratch.check("r", &policy).lacks("policy-rule").json();
    assert!(report["gates"].as_array().unwrap().len() > 20, "{report:#}");
}

#[test]
fn mistakes_are_refused_together_with_their_places() {
    let policy =
        named("a", "test", "test.secnds < 2 &&\n  tst.name.startWith('a')", "where = 'test.status != \"skip\"'")
            + &named("a", "document", "document.x ==", "")
            + &named("b", "", "tests.failed / tests.total < 0.1", "path = 'x'\nfrom = 'soon'");
    insta::assert_snapshot!(evidence().check("r", &policy).exits(2).err);
}

#[test]
fn each_sort_of_mistake_is_refused() {
    let scratch = evidence();
    for (each, text, words) in [
        ("component", "!has(component.suplier)", "`supplier`"),
        ("component", "component['suplier'] == ''", "`supplier`"),
        ("component", "[component].all(c, c.suplier == '')", "`supplier`"),
        ("component", "[component, 1].all(c, !has(c.suplier))", "mixes an item"),
        ("component", "'suplier' in component", "`in` looks into"),
        ("component", "component.all(key, true)", "goes through a list"),
        ("component", "size(component) > 0", "whole item"),
        ("component", "component.supplier != null", "compares with null"),
        ("component", "component.licenses != 'GPL'", "a list with text"),
        ("component", "component.dev != 'true'", "true or false with text"),
        ("component", "string(component.version) < '2'", "orders a version"),
        ("component", "versionIn(component.version, '<2')", "takes a component"),
        ("component", "versionIn(component, '^2')", "no usable range"),
        ("component", "component.isChanged", "no field"),
        ("finding", "finding.fixedIn.all(v, v < '2')", "orders a version"),
        ("finding", "finding.severity >= 'high'", "orders a word"),
        ("finding", "!['hihg'].exists(s, s == finding.severity)", "`high`"),
        ("finding", "!(finding.severity in {'High': 1})", "`high`"),
        ("finding", "!(finding.line in ['3'])", "a number with text"),
        ("finding", "!finding.suppressed", "no field"),
        ("attestation", "attestation.subjects.all(s, s.nmae != '')", "`name`"),
        ("sbom", "now > sbom.created", "a timestamp with text"),
        ("sbom", "now - timestamp(sbom.created) < duration('1h30')", "no duration"),
        ("test", "test.name.matches('(')", "no usable pattern"),
        ("test", "contains(test.name, 'a')", "write `a.contains(b)`"),
        ("test", "test.status.lowerAscii() != 'skiped'", "`skipped`"),
        ("test", "type(test.seconds) != 'double'", "has no quotes"),
        ("test", "now > timestamp('2027-01-01')", "no timestamp"),
        ("test", "test.name = 'a'", "with `==`"),
        ("component", "!component.licenses.contains('GPL')", "value in list"),
        ("", "test.seconds < 1", "each = "),
        ("test", "test.name.length > 0", "text has none"),
        ("", "tests.failed / tests.total * 100 < 5", "drops the fraction"),
        ("", "baseline.test.total > 0", "`tests`"),
        ("", &"[".repeat(16_000), "no CEL"),
        ("", &"1+".repeat(9_000), "16 KiB"),
    ] {
        scratch.check("r", &rule(each, text)).exits(2).says("p.toml:5").says(words);
    }
}

#[test]
fn a_document_passes_only_by_a_true_answer() {
    let scratch = Scratch::new();
    for (document, assertion, why) in [
        (r#"{"a": "true"}"#, "document.a", "neither true nor false"),
        ("{}", "!(document.a > 0)", "the key `a` is absent"),
        (r#"{"a": "PRIVATE"}"#, "!(document[document.a] > 0)", "a key is absent"),
        (r#"{"a": "PRIVATE"}"#, "!(document.a > 0)", "another type"),
        (r#"{"a": "PRIVATE"}"#, "int(document.a) > 0", "cannot be converted"),
        (r#"{"a": "PRIVATE("}"#, "!'x'.matches(document.a)", "no usable pattern"),
        (r#"{"a": 0}"#, "!(document.a / document.a > 1)", "divides by zero"),
        (r#"{"a": "1m 50s"}"#, "duration(document.a) < duration('90s')", "`a.data`"),
        (r#"{"a": "1h30"}"#, "duration(document.a) == duration('1h')", "no duration"),
        ("[]", "document[0] != 1", "past the end"),
        (r#"{"PRIVATE": 1, "PRIVATE": 1}"#, "true", "exactly one JSON value"),
        ("{} {}", "true", "exactly one JSON value"),
        (r#"{"a": 1, "b": 4}"#, "document.a / document.b < 0.1", "`a.data`"),
        (r#"{"a": null}"#, "has(document.a)", "`a.data`"),
        (r#"{"a": [1]}"#, "[1] != document.a", "`a.data`"),
    ] {
        scratch
            .write("r/a.data", document)
            .check("r", &rule("document", assertion))
            .counts(1, 1)
            .says(why)
            .lacks("PRIVATE");
    }
    let document = r#"{"n": [2, 2.5], "o": {"b": 1, "c": 1, "a": 0}}"#;
    let holds =
        "document.n.map(n, n * 2) == [4, 5] && document.o.map(key, key) == ['a', 'b', 'c'] && has(document.o.a)";
    for bytes in [document.into(), format!("\u{feff}{document}\r\n").into_bytes(), utf16(document)] {
        scratch.write("r/a.data", bytes).check("r --strict", &rule("document", holds)).counts(0, 1);
    }
    scratch.check("r", &rule_where("document", "document.absent", "true")).counts(1, 0);
}

#[test]
fn a_document_is_found_wherever_the_caller_names_it_and_also_if_it_is_ignored() {
    let scratch = Scratch::new();
    scratch.write("bench/a.json", r#"{"ms": 9}"#).write("r/t", junit("a"));
    let policy = named("own", "document", "document.ms < 5", "path = 'bench/*.json'");
    for paths in [".", "bench r", "bench/a.json r/t", ". --ignore bench"] {
        scratch.check(&format!("{paths} --ignore p.toml"), &policy).counts(1, 1).says("`bench/a.json`");
    }
    scratch.check("r", &policy).codes(MISSING);
}

#[test]
fn no_rule_outruns_its_budget() {
    let scratch = Scratch::new();
    scratch.write(
        "r/a.data",
        json!({"text": "x".repeat(5_000_000), "list": vec![0; 600_000], "few": vec![0; 20_000]}).to_string(),
    );
    for text in [
        &format!("size([document.text]{}) > 0", ".map(x, x + x)".repeat(30)),
        &format!("size([document.few]{}) > 0", ".map(x, [x, x])".repeat(30)),
        "document.list.all(x, true) || true",
        "document.few.all(x, !document.text.contains('y'))",
        "document.few.all(x, x in document.list)",
        "size(document.text.split('')) > 0",
        "!document.text.matches('.{500}z')",
    ] {
        scratch.check("r", &rule("document", text)).counts(1, 1).says("out of its budget");
    }
    scratch.check("r", &rule("document", "size(document.list) > 0 && document.few.all(x, x == 0)")).counts(0, 1);
    // A rule that runs out for every item is soon given up.
    let names: Vec<_> = (0..5000).map(|number| format!("t{number}")).collect();
    scratch.write("many/t", junit(&names.join(" ")));
    scratch
        .check("many", &rule("test", &format!("size([test.name]{}) > 0", ".map(x, x + x)".repeat(40))))
        .counts(5000, 5000);
}

#[test]
fn a_rule_without_its_evidence_fails_and_no_waiver_lifts_that() {
    let (scratch, excuses) = (Scratch::new(), waiver("policy-rule", None) + &waiver("policy-evidence-missing", None));
    scratch.write("r/t", junit("a")).write("r/c", lcov(&[("a.py", "1")]));
    for (each, text) in [
        ("finding", "true"),
        ("component", "true"),
        ("sbom", "true"),
        ("attestation", "true"),
        ("document", "true"),
        ("test", "test.seconds < 1"),
        ("test", "!test.isNew"),
        ("source", "source.branches.covered == source.branches.total"),
        ("source", "!source.isChanged"),
        ("", "true || findings.high == 0"),
        ("", "coverage.branches.total == 0"),
        ("", "baseline.tests.total == 0"),
    ] {
        scratch.check("r", &(rule(each, text) + &excuses)).codes(MISSING);
    }
    scratch.write("old/c", lcov(&[("a.py", "1")]));
    for policy in [rule("test", "!test.isNew"), rule("", "baseline.tests.total == 0")] {
        scratch.check("r --baseline old", &policy).codes(MISSING);
        scratch.check("r --no-baseline", &policy).codes(&[]).says("`rule.own`, since there is no baseline");
    }
}

#[test]
fn new_and_changed_items_are_known_in_every_report() {
    let scratch = evidence();
    scratch
        .write("old/t", timed(&[("quick", 1.0)]))
        .write("old/s", sarif(&["W warning src/a.py 8"]))
        .write("old/b", sbom(&[("old@1.0.0", "")]));
    scratch.write("r/again.sarif", sarif(&["N note src/b.py 4"]));
    for (each, name, items) in [("test", "slow", 1), ("finding", "`N`", 2), ("component", "new 1.10.0", 1)] {
        scratch
            .check("r --baseline old", &rule_where(each, &format!("{each}.isNew"), "false"))
            .counts(items, items)
            .says(name);
    }
    scratch.git("init -q repo");
    for lines in ["a\nb\nc\nd\n", "a\nb\nchanged\nd\n"] {
        scratch.write("repo/src/a.py", lines).write("repo/src/b.py", "1\n2\n3\n4\n");
        scratch.git("-C repo add -A");
        scratch.git("-C repo commit -qm work");
    }
    scratch.write("r/scan.sarif", sarif(&["W warning /ci/shop/src/a.py 3", "W warning /ci/shop/src/a.py 1"]));
    let since = "r --repo repo --since HEAD~1";
    scratch.check(since, &rule_where("finding", "finding.isChanged", "finding.path != 'src/a.py'")).counts(1, 1);
    scratch.check(since, &rule("source", "!source.isChanged")).counts(1, 2).says("`src/a.py`");
    let both = rule("finding", "!finding.isChanged || !finding.isNew");
    scratch.check(since, &both).codes(MISSING);
    scratch.check(&format!("{since} --no-baseline"), &both).codes(&[]);
    scratch
        .write("r/lcov.info", lcov(&[("elsewhere/z.py", "0")]))
        .check(since, &rule("source", "!source.isChanged"))
        .codes(MISSING);
}

#[test]
fn a_copy_counts_once_but_hides_nothing() {
    let scratch = Scratch::new();
    scratch.write("r/a", timed(&[("slow", 3.0)])).write("r/b", timed(&[("slow", 3.0)]));
    let slow = rule("test", "test.seconds < 2");
    scratch.check("r", &slow).counts(1, 1);
    for copy in ["a", "b"] {
        scratch.check("r", &rule("test", &format!("test.report != '{copy}'"))).counts(1, 1);
        scratch.check("r", &(slow.clone() + &item_waiver(&format!("test = '*'\nentry = '{copy}'")))).counts(1, 1);
        scratch.check("r", &(slow.clone() + &waiver("policy-rule", Some(copy)))).codes(BREACH);
    }
}

#[test]
fn waivers_lift_an_item_or_one_rule() {
    let scratch = evidence();
    let slow = rule("test", "test.seconds < 2");
    scratch.check("r --strict", &(slow.clone() + &item_waiver("test = '*slow'"))).counts(0, 1);
    scratch.check("r", &(slow.clone() + &item_waiver("test = '*quick'"))).counts(1, 1).warns(&["waiver-unused"]);
    scratch.check("r", &(rule("", "findings.medium == 0") + &item_waiver("finding = 'W'"))).counts(0, 1).warns(&[]);
    scratch.check("r", &(rule("", "findings.medium == 0") + &item_waiver("finding = 'N'"))).counts(1, 1);
    let of = |name: &str| item_waiver(&format!("code = 'policy-rule'\nrule = '{name}'"));
    scratch.check("r", &(slow.clone() + &of("own"))).codes(&[]).warns(BREACH);
    scratch.check("r", &(slow.clone() + &named("other", "", "false", "") + &of("own"))).codes(BREACH);
    scratch.check("r", &(slow.clone() + &of("onw"))).codes(BREACH).says("for the rule `onw` matches nothing");
    scratch.check("r --waive policy-rule --reason Soon", &slow).codes(&[]);
}

#[test]
fn from_and_min_judged_each_decide() {
    let scratch = evidence();
    let with = |each, more| named("own", each, "false", more);
    scratch.check("r", &with("test", "from = 2026-12-02")).codes(&[]).warns(BREACH).says("this fails from 2026-12-02");
    scratch.check("r --strict", &with("test", "from = 2026-12-02")).codes(BREACH);
    scratch.check("r", &with("test", "from = 2026-12-01")).codes(BREACH);
    scratch.check("r", &with("document", "path = 'x'\nfrom = 2026-12-02")).codes(&[]).warns(MISSING);
    scratch.check("r", &with("document", "path = 'x'\nfrom = 2026-12-01")).codes(MISSING);
    let least = |count| rule_where("test", "test.name == 'slow'", "true") + &format!("min-judged = {count}\n");
    scratch.check("r", &least(1)).counts(0, 1);
    scratch.check("r", &least(2)).codes(BREACH).says("expected at least 2 tests");
    scratch.check("r", &(least(1) + &item_waiver("test = '*slow'"))).codes(BREACH);
}

#[test]
fn rules_hold_in_scopes_and_documents_are_judged_once() {
    let scratch = Scratch::new();
    scratch
        .write("r/a/t", timed(&[("one", 1.0)]))
        .write("r/b/t", timed(&[("two", 3.0)]))
        .write("r/t", timed(&[("three", 5.0)]));
    scratch.write("r/a/x.data", "1").write("r/b/x.data", "2");
    let own = named("quick", "document", "document == 1", "path = '*.data'").replace("[[rule", "[[scope.rule");
    scratch
        .write("s.toml", format!("[[scope]]\nname = 'a'\npaths = ['a']\n{own}\n[[scope]]\nname = 'b'\npaths = ['b']"));
    let top = named("top", "test", "test.seconds < 4", "") + &rule("document", "document < 2");
    for arguments in ["r --policy s.toml", "r"] {
        let policy = if arguments == "r" { format!("extends = ['s.toml']{top}") } else { top.clone() };
        let report = scratch.check(arguments, &policy).codes(BREACH).json();
        let mut rows: Vec<_> = report["gates"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| format!("{} {} {}", row["rule"], row["scope"], row["value"]).replace('"', ""))
            .collect();
        rows.sort();
        assert_eq!(rows, ["rule.own null 1", "rule.quick a 0", "rule.top a 0", "rule.top b 0", "rule.top null 1"]);
    }
    scratch.check("r --policy s.toml", &named("quick", "", "true", "")).exits(2).says("another rule named `quick`");
}

#[test]
fn only_a_trusted_signer_of_its_own_envelope_is_an_attestations_signer() {
    let scratch = Scratch::new();
    let built = |seed, kind, predicate| attest(&scratch, seed, ("app", b"app"), kind, predicate) + "\n";
    let bom: Value = serde_json::from_str(&sbom(&[("a@1.0.0", "MIT")])).unwrap();
    let lines = built(
        1,
        "https://slsa.dev/provenance/v1",
        json!({"buildDefinition": {"resolvedDependencies": [{"uri": "git+https://example.org/a", "digest": {"gitCommit": COMMIT}}]}}),
    ) + &built(1, "urn:review", json!({}))
        + &built(2, "https://cyclonedx.org/bom", bom.clone());
    let trust = "\n[[trust]]\nkey = 'key-1.pub'\n[[trust]]\nkey = 'gate-1.pub'\nrole = 'build'\nname = 'builder'\n";
    let seal = |lines: &str| {
        scratch.write("r/app", "app").write("r/app.intoto.jsonl", lines).draft("r", "1.0.0", "").exits(0);
        scratch.sign("r", 1)
    };
    let known = rule("attestation", "attestation.signer != ''");
    seal(&lines)
        .check("r", &(rule("attestation", "attestation.signer == 'builder'") + trust))
        .counts(1, 3)
        .says("cyclonedx");
    scratch.check("r", &known).counts(3, 3);
    let other = format!("{known}{trust}[[trust]]\nkey = 'gate-2.pub'\n");
    scratch.check("r", &other).counts(0, 3);
    for terms in ["not-after = 2020-01-01", "revoked = true", "predicate-type = 'urn:other'"] {
        scratch.check("r", &format!("{other}{terms}")).counts(1, 3);
    }
    scratch.check("r", &(rule("sbom", "sbom.signed") + trust)).counts(0, 1);
    scratch.check("r", &rule("sbom", "sbom.signed")).counts(1, 1);
    // A signature is moved to a statement that it was not made for.
    let [mut forged, real] = [built(2, "urn:approval", json!({})), built(1, "urn:review", json!({}))]
        .map(|line| serde_json::from_str::<Value>(&line).unwrap());
    forged["signatures"] = real["signatures"].clone();
    scratch.remove("r/evidence-bundle.json").remove("r/evidence-bundle.sig");
    seal(&format!("{lines}{forged}\n")).check("r", &other).counts(1, 4);
}

#[test]
fn a_rule_holds_in_every_command_and_every_output() {
    let scratch = Scratch::new();
    scratch.release("old", "0.4.2", "").release("new", "0.5.0", "").dist("loose", "0.5.0");
    let draft = format!("draft loose --project harbor --version 0.5.0 --commit {COMMIT}");
    for (assertion, exit) in [("entry.bytes > 0", 0), ("entry.bytes < 0", 1)] {
        scratch.write("p.toml", rule("entry", assertion) + "message = '<b>Shrink</b> it.'");
        for command in ["check new", "verify new", "report new", "diff old new", "pack new"]
            .map(|line| format!("{line} --trust key-1.pub"))
            .iter()
            .chain([&draft])
        {
            let run = scratch.run(&format!("evidence {command} --now {NOW} --policy p.toml")).exits(exit);
            assert_eq!((run.out + &run.err).contains("policy-rule"), exit == 1, "{command}");
        }
    }
    for format in ["text", "json", "sarif", "junit", "markdown", "html", "github", "gitlab", "vsa"] {
        let run =
            scratch.run(&format!("evidence check loose --policy p.toml --format {format}")).exits(1).says("rule.own");
        assert!(!["html", "junit"].contains(&format) || !run.out.contains("<b>Shrink"), "{format}");
    }
}

#[test]
fn a_breach_as_people_read_it() {
    let scratch = evidence();
    scratch.write(
        "p.toml",
        named("quick-tests", "test", "test.seconds < 2", "message = 'Move it.'")
            + &rule("finding", "finding.line != 3"),
    );
    let text = scratch.run("evidence check r --policy p.toml").exits(1);
    insta::assert_snapshot!(text.out + &text.err);
    scratch.run("evidence check r --policy p.toml --format github").says("::error file=src/a.py,line=3");
}

#[test]
fn a_waiver_of_a_code_for_one_bill_of_materials_lifts_nothing_of_another() {
    let scratch = Scratch::new();
    scratch.write("r/a", sbom(&[("a@1.0.0", "")])).write("r/b", sbom(&[("b@1.0.0", "")]));
    let policy = "components.deny = ['*']".to_owned() + &item_waiver("code = 'policy-components'\npath = 'a'");
    scratch.check("r", &policy).codes(&["policy-components"]);
}

#[test]
fn ordinary_patterns_and_durations_work() {
    let scratch = evidence();
    let text = r"test.name.matches(r'^[\w.-]{3,200}\b\d?\S*$') && !'é'.matches(r'\w') && '\\w'.matches(r'^\\w$') && duration('1h0.5m') == duration('3630s')";
    scratch.check("r", &rule("test", text)).counts(0, 2);
    scratch
        .write("r/sbom.json", sbom(&[("a@1.0.0", "MIT AND Zlib")]))
        .check("r", &rule("component", "!('Zlib' in component.licenseIds)"))
        .counts(1, 1);
}

#[test]
fn a_document_in_an_archive_is_judged() {
    use crate::sources::{gzip, tar};
    let (scratch, policy) = (Scratch::new(), rule("document", "document.ms < 5"));
    for (ms, breaches) in [(1, 0), (9, 1)] {
        let document = ("x.data".to_owned(), format!(r#"{{"ms": {ms}}}"#).into_bytes());
        for members in [vec![document.clone()], vec![document, ("t.xml".to_owned(), junit("a").into_bytes())]] {
            scratch.write("r/a.data", r#"{"ms": 1}"#).write("r/job.tgz", gzip(&tar(&members)));
            scratch.check("r", &policy).counts(breaches, 2);
        }
    }
}

#[test]
fn a_scopes_document_rule_makes_no_file_known_outside_it() {
    let scratch = Scratch::new();
    scratch.write("r/a/x.json", r#"{"a": 1}"#).write("r/b/x.json", r#"{"a": 1}"#);
    let own = named("own", "document", "true", "path = '*x.json'").replace("[[rule", "[[scope.rule");
    scratch
        .check("r", &format!("[[scope]]\nname = 'a'\npaths = ['a']\n{own}"))
        .codes(&["report-not-recognised"])
        .says("b/x.json");
}

#[test]
fn no_source_file_and_no_part_of_a_root_goes_unjudged() {
    let scratch = evidence();
    scratch.write(
        "r/totals.xml",
        r#"<coverage line-rate="0.1" lines-covered="10" lines-valid="100" version="1"><packages/></coverage>"#,
    );
    scratch.check("r", &rule("source", "true")).codes(MISSING);
    let root = json!({"name": "shop", "components": [{"type": "library", "name": "part"}]});
    scratch.write(
        "j/b",
        json!({"bomFormat": "CycloneDX", "specVersion": "1.6", "metadata": {"component": root}}).to_string(),
    );
    let root = "<component type='application'><name>shop</name><components><component type='library'><name>part</name></component></components></component>";
    scratch.write("x/b", format!("<bom xmlns='http://cyclonedx.org/schema/bom/1.6'><metadata>{root}</metadata></bom>"));
    for folder in ["j", "x"] {
        scratch.check(folder, &rule("sbom", "sbom.otherRoots.all(root, root.name != 'part')")).counts(1, 1);
    }
}

#[test]
fn times_follow_the_rules_of_cel() {
    let scratch = evidence();
    for text in [
        "now == timestamp('2026-12-01T01:00:00+01:00') && now == timestamp(int(now)) && string(now) == '2026-12-01T00:00:00Z'",
        "[now.getFullYear(), now.getMonth(), now.getDate(), now.getDayOfMonth(), now.getDayOfWeek(), now.getDayOfYear()] == [2026, 11, 1, 0, 2, 334]",
        "[now + duration('1h2m3s')].all(t, [t.getHours(), t.getMinutes(), t.getSeconds()] == [1, 2, 3] && t > now && t - now == duration('3723s'))",
        "[duration('2d') - duration('1h')].all(d, [d.getHours(), d.getMinutes(), d.getSeconds()] == [47, 2820, 169200])",
        "duration('1h') + now == now - duration('-30m') + duration('1h') - duration('30m') && duration('1s') + duration('1s') > duration('1999ms')",
    ] {
        scratch.check("r", &rule("", text)).counts(0, 1);
    }
    for text in [
        "now + now != now",
        "now + duration('999999years') != now",
        "now * 2 != now || -now != now || double(now) > 0 || size(now) > 0",
    ] {
        assert_ne!(scratch.check("r", &rule("", text)).lacks("panic").exit, 0, "{text}");
    }
}

#[test]
fn the_totals_of_coverage_need_branches_only_if_the_rule_reads_them() {
    let scratch = evidence();
    scratch.write("old/c", lcov(&[("src/a.py", "1000")]));
    let judge = |assertion: &str| scratch.check("r --baseline old", &rule("", assertion));
    judge("coverage.lines.covered == 4 && baseline.coverage.lines.covered == 1").counts(0, 1);
    judge("coverage.branches.covered == 0").codes(MISSING);
}

#[test]
fn the_totals_of_tests_show_a_broken_run_and_leave_out_what_is_waived() {
    let scratch = Scratch::new();
    for (report, field) in [
        ("<testsuite name='s' errors='1'><testcase name='a'/></testsuite>", "failedOutsideTests"),
        ("TAP version 13\n1..2\nok 1 - a\n", "cutShort"),
    ] {
        scratch.write("r/t", report).check("r", &rule("", &format!("!tests.{field}"))).gate("rule.own", 1, false);
    }
    let policy = rule("", "tests.passed == 2 && tests.skipped == 0")
        + &item_waiver("test = 'k::a'")
        + &item_waiver("test = 'k::c'");
    let report = scratch.write("r/t", junit("a b c?")).check("r", &policy).counts(0, 1).json();
    assert_eq!([&report["waivers"][0]["status"], &report["waivers"][1]["status"]], ["unused", "applied"]);
    scratch.check("r", &rule("", "tests.skipped == 0")).counts(1, 1).lacks("set of totals");
}

#[test]
fn a_finding_is_marked_as_an_error_once_its_rule_is_in_force() {
    let scratch = evidence();
    for (from, is_marked) in [("2020-01-01", true), ("2099-01-01", false)] {
        scratch.write("p.toml", format!("{}from = {from}", rule("finding", "finding.rule != 'W'")));
        let run = scratch.run("evidence check r --policy p.toml --format github");
        assert_eq!(run.out.contains("::error file=src/a.py"), is_marked, "{}", run.out);
    }
}

#[test]
fn a_rule_sees_the_subjects_of_an_attestation_and_no_suppressed_finding() {
    let scratch = evidence();
    scratch.check("r", &rule("attestation", "attestation.subjects.all(it, it.name != 'tests.xml')")).counts(1, 1);
    scratch.check("r", &rule("finding", "!finding.suppressed")).exits(2);
}
