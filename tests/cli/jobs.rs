//! Seeded properties of flags and rules in combination, over every command that gives a verdict.

use fastrand::Rng;
use serde_json::Value;

use crate::combinations::{all_waivers, findings};
use crate::reports::*;
use crate::support::*;
use crate::waivers::waiver;

/// Each command, and which of the flags below it has.
const JOBS: [(&str, &str); 10] = [
    ("verify new --json", "trust baseline strict accept expect"),
    ("verify . --repo . --ref evidence --json", "trust baseline strict accept expect"),
    ("verify list --json", "trust strict accept"),
    ("check new --json", "trust baseline strict accept"),
    ("check list --json", "trust baseline strict accept"),
    ("diff old new --json", "trust"),
    ("verify-artifact new/app --json --trust key-1.pub", "strict"),
    ("draft new --project harbor --version 1.1.0 --previous 1.0.0", "baseline accept"),
    ("pack new", "trust baseline strict accept expect"),
    ("publish new --branch more --path p", "trust baseline strict accept expect"),
];

/// A flag's group, and a use of it that the evidence meets and one that it does not.
const FLAGS: [(&str, &str, &str); 6] = [
    ("trust", "--trust key-1.pub", "--trust key-1.pub --threshold 2"),
    ("baseline", "--baseline old", "--baseline gone"),
    ("expect", "--expect-version 1.1.0", "--subject gone"),
    ("strict", "", "--strict"),
    ("accept", "--accept other", "--accept other"),
    ("accept", "", ""),
];

/// A limit that a release can meet, and one that none of the evidence here meets and that no waiver can excuse.
const RULES: [(&str, &str); 5] = [
    ("tests.min-run = 1", "coverage.min-branches = 1"),
    ("findings.max = { medium = 9 }", "components.deny = ['x']"),
    ("require.min-status = 'warn'", "require.max-report-age = '9000d'"),
    ("require.kinds = ['tests']", "components.max-new = 9"),
    ("tests.max-lost = 9", "coverage.max-drop = 100"),
];

/// Two signed releases, the later one also on an evidence branch, and a signed list of the same reports.
fn workshop(tests: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.git("init -q");
    scratch.git("commit -q --allow-empty -m one");
    let mut list = String::new();
    for (name, content) in [("t", junit(tests)), ("s", sarif(&["R warning a 1"])), ("app", "/home/kim/app".into())] {
        list += &format!("{}  {name}\n", sha256(content.as_bytes()));
        for folder in ["old", "new", "list"] {
            scratch.write(&format!("{folder}/{name}"), &content);
        }
    }
    scratch.write("old/t", junit("a b c")).draft("old", "1.0.0", "").exits(0);
    scratch.sign("old", 1).draft("new", "1.1.0", "--previous 1.0.0 --accept t").exits(0);
    scratch.sign("new", 1).write("list/SHA256SUMS", &list);
    scratch.write("list/SHA256SUMS.sig", scratch.ssh_signature(list.as_bytes(), 1));
    scratch.shell("evidence publish new --accept t --branch evidence --path p | git fast-import --quiet").exits(0);
    scratch
}

fn run(scratch: &Scratch, job: &str, flags: &str, policy: &str) -> Run {
    scratch.write("p.toml", policy).run(&format!("evidence {job} {flags} --policy p.toml --now {NOW}"))
}

/// Some of the flags that the job has. Those of `--strict` and `--accept` decide nothing by themselves.
fn some_flags(random: &mut Rng, groups: &str, are_met: bool) -> String {
    let chosen = FLAGS.iter().filter(|(group, ..)| groups.contains(group) && random.bool());
    chosen.map(|(_, met, unmet)| if are_met { *met } else { *unmet }).collect::<Vec<_>>().join(" ")
}

fn some_rules(random: &mut Rng) -> String {
    RULES.iter().filter(|_| random.u8(..3) == 0).map(|(met, _)| format!("{met}\n")).collect()
}

#[test]
fn what_cannot_be_checked_fails_every_job_whatever_else_is_asked_or_waived() {
    let (mut random, scratch, waivers) = (Rng::with_seed(21), workshop("a b"), all_waivers());
    for (job, groups) in JOBS {
        run(&scratch, job, "", &waivers).exits(0);
        for (_, unmet) in RULES {
            let (flags, rules) = (some_flags(&mut random, groups, true), some_rules(&mut random));
            let refused = run(&scratch, job, &flags, &format!("{rules}{unmet}\n{waivers}")).exits(1);
            assert!(job.contains("--json") || refused.bytes.is_empty(), "{job} {flags}");
        }
        for (group, _, unmet) in FLAGS.iter().take(3).filter(|(group, ..)| groups.contains(group)) {
            let flags = some_flags(&mut random, &groups.replace(group, ""), true);
            run(&scratch, job, &format!("{flags} {unmet}"), &format!("{}{waivers}", some_rules(&mut random))).exits(1);
        }
    }
}

#[test]
fn a_job_that_passes_has_met_and_shown_every_rule() {
    let (mut random, scratch, mut passed) = (Rng::with_seed(22), workshop("a b"), 0);
    for (job, groups) in JOBS.repeat(5).into_iter().filter(|(job, _)| job.contains("--json")) {
        let (flags, rules) = (some_flags(&mut random, groups, true), some_rules(&mut random));
        let run = run(&scratch, &job.replace("--json", ""), &flags, &rules);
        for rule in rules.lines().filter(|_| run.exit == 0) {
            let key = rule.strip_prefix("require.").and_then(|rest| rest.split(' ').next());
            let shown = key.map_or("gates".into(), |key| format!("`{key}`"));
            assert!(run.out.contains(&format!("the policy's {shown}")), "{job} {flags}: no {shown} in {}", run.out);
            passed += 1;
        }
    }
    assert!(passed > 15, "only {passed} rules were met");
}

#[test]
fn strict_leaves_no_warning_that_nobody_excused_and_a_waiver_leaves_every_other_finding() {
    let (mut random, scratch, mut waived) = (Rng::with_seed(23), workshop("a b!"), 0);
    for (job, groups) in JOBS.repeat(3).into_iter().filter(|(job, _)| job.contains("--json")) {
        let are_met = random.bool();
        let (flags, rules) = (some_flags(&mut random, groups, are_met), some_rules(&mut random));
        let before = run(&scratch, job, &flags, &rules).json();
        if flags.contains("--strict") {
            assert_eq!(before["warnings"], Value::Array(Vec::new()), "{job} {flags}");
        }
        let Some(code) = random.choice(findings(&before)).and_then(|finding| finding["code"].as_str()) else {
            continue;
        };
        let after = run(&scratch, job, &flags, &format!("{rules}{}", waiver(code, None)));
        if after.exit == 2 {
            after.says("cannot be waived");
            continue;
        }
        let others = |report: &Value| {
            let is_other = |finding: &&Value| finding["code"] != code && finding["code"] != "waiver-unused";
            findings(report).iter().filter(is_other).cloned().collect::<Vec<_>>()
        };
        assert_eq!(others(&after.json()), others(&before), "{job} {flags}, {code}");
        waived += 1;
    }
    assert!(waived > 8, "only {waived} codes were waived");
}
