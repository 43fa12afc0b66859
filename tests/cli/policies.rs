//! Several policy files add up, and none can raise the limit of another.

use serde_json::{Value, json};

use crate::reports::*;
use crate::support::*;
use crate::waivers::waiver;

impl Scratch {
    fn check_under(&self, arguments: &str) -> Run {
        self.run(&format!("evidence check e --json --now {NOW} {arguments}"))
    }
}

fn rows(run: Run) -> Value {
    run.json()["gates"]
        .as_array()
        .unwrap()
        .iter()
        .map(|gate| json!([gate["rule"], gate["limit"], gate["ok"]]))
        .collect()
}

#[test]
fn every_limit_has_its_row_and_a_file_counts_once() {
    let scratch = Scratch::new();
    scratch.write("e/t", junit("a")).write("org/two.toml", "[tests]\nmin-run = 2");
    scratch.write("own.toml", "extends = ['org/two.toml', './org/../org/two.toml']\n[tests]\nmin-run = 1");
    let run = scratch.check_under("--policy own.toml --policy org/two.toml").codes(&["policy-tests"]);
    assert_eq!(rows(run), json!([["tests.min-run", 2, false], ["tests.min-run", 1, true]]));
}

#[test]
fn what_cannot_add_up_is_refused_with_its_place() {
    let scratch = Scratch::new();
    scratch.write("e/t", junit("a")).write("s.json", "{}");
    scratch.write("a.toml", "\nextends = ['b.toml']").write("b.toml", "extends = ['a.toml']");
    scratch.check_under("--policy a.toml").exits(2).says("a.toml:2: b.toml:1: the policy a.toml extends itself");
    scratch.write("b.toml", "extends = ['gone.toml']\n[tests]\nmin-ran = 1");
    scratch
        .check_under("--policy a.toml --policy lost.toml")
        .exits(2)
        .says("gone.toml")
        .says("b.toml:3")
        .says("lost.toml");
    let kind = "[[kind]]\nname = 'x-a'\nschema = 's.json'\nstatus = '/a'\n";
    scratch.write("a.toml", kind).write("b.toml", kind);
    scratch.check_under("--policy a.toml --policy b.toml").exits(2).says("b.toml:2: the kind `x-a` is defined twice");
    for number in 0..300 {
        scratch.write(&format!("{number}.toml"), format!("extends = ['{}.toml']", number + 1));
    }
    scratch.check_under("--policy 0.toml").exits(2);
}

#[test]
fn only_a_file_that_is_merely_extended_may_have_an_idle_waiver() {
    let scratch = Scratch::new();
    scratch.write("e/t", junit("a")).write("org.toml", waiver("status-regression", None));
    scratch.write("own.toml", "extends = ['org.toml']").check_under("--strict --policy own.toml").codes(&[]);
    for policies in ["--policy own.toml --policy org.toml", "--policy org.toml --policy own.toml"] {
        scratch.check_under(&format!("--strict {policies}")).codes(&["waiver-unused"]);
    }
}

#[test]
fn a_limit_on_milder_findings_allows_no_high_one() {
    let scratch = Scratch::new();
    scratch.write("old/s", sarif(&[])).write("e/s", sarif(&["R 7.5 a 1"]));
    for key in ["max", "max-new"] {
        let under = |limits: &str| scratch.check("e --baseline old", &format!("[findings]\n{key} = {{ {limits} }}"));
        under("medium = 10").codes(&["policy-findings"]).gate(&format!("findings.{key}.high"), 1, false);
        under("critical = 0, medium = 10").codes(&[]);
        under("high = 1, medium = 10").codes(&[]);
        scratch.write("other.toml", format!("[findings]\n{key} = {{ low = 10 }}"));
        scratch.check_under("--baseline old --policy p.toml --policy other.toml").codes(&["policy-findings"]);
    }
}

#[test]
fn one_licence_of_a_choice_must_suit_every_file() {
    let scratch = Scratch::new();
    scratch.write("org.toml", "[components]\ndeny-licenses = ['GPL*']");
    scratch.write("own.toml", "[components]\nallow-licenses = ['GPL*', 'ISC']");
    for (license, codes) in [("GPL-3.0-only OR ISC", &[][..]), ("GPL-3.0-only OR MIT", &["policy-components"])] {
        scratch.write("e/bom", sbom(&[("a@1", license)]));
        scratch.check_under("--policy org.toml").codes(&[]);
        scratch.check_under("--policy own.toml").codes(&[]);
        scratch.check_under("--policy org.toml --policy own.toml").codes(codes);
    }
}

#[test]
fn a_summary_names_the_policy_as_it_was_applied() {
    let scratch = Scratch::new();
    scratch.release("b", "1.0.0", "").ssh_signature(b"", 2);
    let (gates, signers) = ("[tests]\nmin-run = 1\n", "[[trust]]\nkey = 'key-1.pub'\n");
    scratch.write("gates.toml", gates).write("signers.toml", signers).write("lost.toml", "[tests]\nmax-lost = 0");
    let digest = |flags: &str| {
        let policy =
            &scratch.run(&format!("evidence verify b --format vsa {flags}")).exits(0).json()["predicate"]["policy"];
        assert!(policy["uri"].as_str().unwrap().starts_with("ni:///sha-256;"));
        policy["digest"]["sha256"].as_str().unwrap().to_owned()
    };
    for flags in ["", "--strict --trust key-1.pub", "--no-baseline"] {
        assert_eq!(digest(&format!("--policy gates.toml {flags}")), sha256(gates.as_bytes()), "{flags}");
    }
    let mut lines = [gates, signers].map(|text| sha256(text.as_bytes()) + "\n");
    lines.sort();
    assert_eq!(digest("--policy signers.toml --policy gates.toml"), sha256(lines.concat().as_bytes()));

    let mut digests = std::collections::HashSet::new();
    for flags in
        ["", "--accept a", "--accept b", "--allow-unsigned", "--ignore-missing", "--no-replay", "--kind bundle"]
    {
        assert!(digests.insert(digest(&format!("--policy gates.toml {flags}"))), "{flags}");
    }
    assert_ne!(digest("--policy lost.toml --no-baseline"), sha256(scratch.read("lost.toml").as_bytes()));
    assert_ne!(digest("--policy signers.toml --trust key-2.pub"), sha256(signers.as_bytes()));
}

#[test]
fn a_link_to_a_policy_takes_no_gate_from_the_file_itself() {
    let scratch = Scratch::new();
    scratch.write("r/t", junit("a")).write("org/p.toml", "extends = ['g.toml']");
    scratch.write("org/g.toml", "[tests]\nmin-run = 5").write("own/g.toml", "[tests]\nmin-run = 1");
    scratch.shell("ln -s ../org/p.toml own/p.toml").exits(0);
    scratch
        .run("evidence check r --policy own/p.toml --policy org/p.toml")
        .exits(1)
        .says("`tests.min-run` in org/g.toml");
}

#[test]
fn what_a_policy_implies_or_misplaces_is_explained() {
    let scratch = Scratch::new();
    scratch.write("r/s", sarif(&["R 9.8 a 1"])).write("p.toml", "[findings]\nmax = { low = 5 }");
    scratch.run("evidence check r --policy p.toml").exits(1).says("implies `high = 0`");
    scratch.write("p.toml", "[tests]\nextends = ['a.toml']");
    scratch.run("evidence check r --policy p.toml").exits(2).says("p.toml:2: move `extends` above the first table");
}
