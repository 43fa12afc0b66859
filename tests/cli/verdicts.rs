//! Seeded properties: the verdict depends on the evidence and the policy, and on nothing else.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::outputs::formats;
use crate::reports::*;
use crate::support::*;

const LIMITS: [&str; 8] = [
    "tests.min-run = 2",
    "tests.max-skipped = 0",
    "findings.max = { medium = 1 }",
    "findings.max-new = { high = 1 }",
    "coverage.min-lines = 60",
    "components.deny-licenses = ['GPL*']",
    "require.min-status = 'pass'",
    "require.kinds = ['sbom']",
];

/// A bundle `b` of some reports, of which most are good, and a baseline `old`.
fn random_bundle(random: &mut Rng) -> Scratch {
    let scratch = Scratch::new();
    let mut pick = |good: String, others: &[String]| {
        if random.u8(..4) > 0 { good } else { random.choice(others).unwrap().clone() }
    };
    scratch.write("b/t", pick(junit("a b"), &[junit("a b!"), junit("a"), junit("")]));
    scratch.write("b/s", pick(sarif(&[]), &[sarif(&["R 9.8 a 1"]), sarif(&["R warning a 1"])]));
    scratch.write("b/c", pick(lcov(&[("a", "110")]), &[lcov(&[("a", "100")])]));
    scratch.write("b/bom", pick(sbom(&[("a@1", "MIT")]), &[sbom(&[("a@1", "GPL-3.0-only")]), "none".into()]));
    let log = pick("built".into(), &[token(), "api_token: Zq7Kx9Wm2Rv8".to_owned() + "Tn4Yb6Lc0123AbCdEfGh"]);
    scratch.write("b/log", "").draft("b", "1.0.0", "--accept t --accept s").exits(0);
    // `draft` would refuse a secret.
    let manifest = scratch.read("b/evidence-bundle.json").replace(&sha256(b""), &sha256(log.as_bytes()));
    scratch
        .write("b/log", &log)
        .write("b/evidence-bundle.json", manifest.replace("\"bytes\": 0", &format!("\"bytes\": {}", log.len())));
    scratch.write("old/s", sarif(&[])).sign("b", 1);
    scratch
}

fn some_limits(random: &mut Rng) -> Vec<&'static str> {
    let amount = random.usize(..4);
    random.choose_multiple(LIMITS, amount)
}

/// Both verdicts must have come up, or a property would hold for a program that always says the same.
fn assert_both(exits: BTreeSet<i32>) {
    assert_eq!(exits, BTreeSet::from([0, 1]));
}

#[test]
fn the_verdict_is_the_same_in_every_output_format() {
    let (mut random, mut exits, formats) = (Rng::with_seed(31), BTreeSet::new(), formats());
    for _ in 0..12 {
        let scratch = random_bundle(&mut random);
        scratch.write("p.toml", some_limits(&mut random).join("\n"));
        let command = random.choice(["verify", "report", "check"]).unwrap();
        let flags = random.choice(["--no-baseline", "--no-baseline --accept t", "--baseline old"]).unwrap();
        let exit = |format: &String| {
            scratch.run(&format!("evidence {command} b {flags} --policy p.toml --format {format}")).exit
        };
        let found: BTreeSet<_> = formats.iter().map(exit).collect();
        assert_eq!(found.len(), 1, "{command} {flags}");
        exits.extend(found);
    }
    assert_both(exits);
}

#[test]
fn items_that_only_an_output_wants_never_reject() {
    let scratch = Scratch::new();
    let report =
        format!("<testsuite name=\"{}\">{}</testsuite>", "s".repeat(900), "<testcase name=\"a\"/>".repeat(600_000));
    scratch.write("p.toml", "tests.min-run = 1");
    scratch
        .verify_files(&[("junit", "junit.xml", report.as_bytes())], "--policy p.toml --no-replay")
        .codes(&["limit-exceeded", "policy-evidence-missing"]);
    scratch.run("evidence verify b --format markdown").exits(0).says("tests: 600000");
}

#[test]
fn the_verdict_is_the_same_whichever_way_the_policy_is_named() {
    let (mut random, mut exits) = (Rng::with_seed(32), BTreeSet::new());
    for _ in 0..12 {
        let (scratch, limits) = (random_bundle(&mut random), some_limits(&mut random));
        let (first, second) = limits.split_at(random.usize(..=limits.len()));
        scratch
            .write("all.toml", limits.join("\n"))
            .write("a.toml", first.join("\n"))
            .write("org/z.toml", second.join("\n"));
        scratch.write("extending.toml", format!("extends = ['org/z.toml']\n{}", first.join("\n")));
        let draft = format!("draft b --project p --version 1 --commit {COMMIT} --baseline old");
        let jobs = ["verify b --baseline old", "check b --baseline old", "diff old b", "pack b --no-baseline", &draft];
        let command = format!("evidence {} --now {NOW}", random.choice(jobs).unwrap());
        let verdict = |line: String| {
            let run = scratch.run(&line);
            (run.exit, run.err.lines().find(|line| line.starts_with("rejection codes")).map(str::to_owned))
        };
        let expected = verdict(format!("{command} --policy all.toml"));
        for line in [
            format!("env EVIDENCE_POLICY=all.toml {command}"),
            format!("env EVIDENCE_POLICY=a.toml {command} --policy org/z.toml"),
            format!("{command} --policy org/z.toml --policy a.toml"),
            format!("{command} --policy extending.toml"),
        ] {
            assert_eq!(verdict(line.clone()), expected, "{line}: {limits:?}");
        }
        exits.insert(expected.0);
    }
    assert_both(exits);
}

#[test]
fn the_verdict_is_the_same_whichever_version_or_label_the_manifest_claims() {
    let (mut random, mut exits, name) = (Rng::with_seed(33), BTreeSet::new(), "b/evidence-bundle.json");
    for _ in 0..16 {
        let scratch = random_bundle(&mut random);
        scratch.write("p.toml", some_limits(&mut random).join("\n"));
        // A claim may be wrong, and then has a finding of its own.
        let codes = || {
            let run = scratch.sign("b", 1).verify("b --trust key-1.pub --policy p.toml --no-baseline");
            let mut codes = run.json()["codes"].as_array().unwrap().clone();
            codes.retain(|code| code != "status-mismatch");
            (run.exit, codes)
        };
        let (expected, drafted) = (codes(), scratch.json(name));
        for _ in 0..3 {
            let (mut manifest, version) = (drafted.clone(), random.choice(["1.3.0", "1.4.0"]).unwrap());
            manifest["bundleVersion"] = version.into();
            for entry in manifest["entries"].as_array_mut().unwrap() {
                if random.bool() || (version == "1.3.0" && entry["kind"] == "coverage") {
                    (entry["kind"], entry["expectedStatus"]) = (json!("file"), json!("pass"));
                }
            }
            if random.bool() {
                manifest["provenance"]["source"] = "synthetic-fixture".into();
                manifest["retention"]["classification"] = "synthetic-test-evidence".into();
            }
            scratch.write(name, Value::to_string(&manifest));
            assert_eq!(codes(), expected, "{manifest}");
        }
        exits.insert(expected.0);
    }
    assert_both(exits);
}
