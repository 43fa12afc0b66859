//! Seeded properties of flags in combination, over every format in every source.

use fastrand::Rng;
use serde_json::Value;

use crate::sources::{files, gzip, tar, zip};
use crate::support::*;
use crate::waivers::waiver;
use crate::{bags, elizaos, orcy, riptide};

const FORMATS: [&str; 7] = ["bundle", "old bundle", "checksums", "bagit", "elizaos", "riptide", "orcy"];
const SOURCES: [&str; 4] = ["folder", "zip", "tar.gz", "git"];

/// A good target of one format in the folder `b`. Its key is `key`, even if the format has no signature.
struct Sample {
    scratch: Scratch,
    /// A file that the target pins or is, from `b`.
    file: &'static str,
}

fn sample(format: &str) -> Sample {
    let scratch = Scratch::new();
    scratch.ssh_signature(b"", 1);
    scratch.write("key", scratch.read("key-1.pub"));
    let adopt = |other: Scratch, folder: &str| {
        for (name, bytes) in files(&other, folder, "b/") {
            scratch.write(&name, bytes);
        }
    };
    let file = match format {
        "bundle" => {
            scratch.release("before", "0.4.2", "").release("b", "0.5.0", "--baseline before");
            "junit.xml"
        }
        "old bundle" => {
            adopt(Scratch::of("valid-1.2.0"), ".");
            BUILD
        }
        "checksums" => {
            let list = format!("{}  app\n", sha256(b"app"));
            scratch
                .write("b/app", "app")
                .write("b/SHA256SUMS", &list)
                .write("list.sig", scratch.ssh_signature(list.as_bytes(), 1));
            "app"
        }
        "bagit" => {
            adopt(bags::bag("1.0"), ".");
            "data/a"
        }
        "elizaos" => {
            let certified = elizaos::certified("/baseRef", "main".into());
            scratch
                .write("key", certified.read("key.pem"))
                .write("certification.json", certified.read("b/certification.json"));
            adopt(certified, "b");
            "lanes/e2e/result.json"
        }
        "riptide" => {
            adopt(riptide::pack("."), ".");
            "out/result.json"
        }
        _ => {
            adopt(orcy::task(), ".");
            "task.json"
        }
    };
    scratch.write("shipped", std::fs::read(scratch.path(&format!("b/{file}"))).unwrap());
    scratch.write("requirements.json", r#"{"schema": 1, "lanes": [{"lane": "e2e"}]}"#);
    scratch.git("init -q store");
    Sample { scratch, file }
}

impl Sample {
    /// Stores `b` as it is now, and gives the arguments that name it there.
    fn target_in(&self, source: &str) -> &'static str {
        let members = files(&self.scratch, "b", "b/");
        match source {
            "folder" => "b",
            "zip" => {
                self.scratch.write("b.zip", zip(&members));
                "b.zip"
            }
            "tar.gz" => {
                self.scratch.write("b.tgz", gzip(&tar(&members)));
                "b.tgz"
            }
            _ => {
                self.scratch.git("--git-dir store/.git add -Af b");
                self.scratch.git("--git-dir store/.git commit -q --allow-empty -m more");
                "b --repo store --ref main"
            }
        }
    }

    fn damage(&self, random: &mut Rng) {
        let name = format!("b/{}", self.file);
        match random.usize(..4) {
            0 => _ = self.scratch.write(&name, self.scratch.read(&name) + "!"),
            1 if self.file != "task.json" => _ = self.scratch.remove(&name),
            2 => _ = self.scratch.write("b/data/extra", "extra"),
            _ => _ = self.scratch.write("b/more.sha256", format!("{}  gone\n", sha256(b""))),
        }
    }
}

/// Something that a caller can ask for, and the words by which "checked" shows it.
struct Demand {
    flags: &'static str,
    require: &'static str,
    shown: &'static str,
}

const fn flag(flags: &'static str, shown: &'static str) -> Demand {
    Demand { flags, require: "", shown }
}

const fn requirement(require: &'static str, shown: &'static str) -> Demand {
    Demand { flags: "", require, shown }
}

const DEMANDS: [Demand; 24] = [
    flag("--trust key", "the signature, by the trusted key"),
    flag("--trust key --signature list.sig", "--signature"),
    flag("--trust key --threshold 1", "--threshold"),
    Demand { flags: "--trust key", require: "signers = 1", shown: "the policy's `signers`" },
    flag("--expect-version 0.5.0", "--expect-version"),
    flag("--expect-commit 4be1d07", "--expect-commit"),
    flag("--expect-project harbor", "--expect-project"),
    flag("--expect-tag v0.5.0", "--expect-tag"),
    flag("--max-age 900d", "--max-age"),
    flag("--subject shipped", "`shipped`"),
    flag("--baseline before", "regressions against"),
    flag("--scan-secrets", "secrets in text files"),
    flag("--replay", "a second pass"),
    flag("--certification certification.json", "the certification"),
    flag("--required-tier cpu", "--required-tier"),
    flag("--requirements requirements.json", "--requirements"),
    Demand { flags: "--trust key", require: "signature = true", shown: "the policy's `signature`" },
    requirement("entries = [\"junit-xml\"]", "the policy's `entries`"),
    requirement("kinds = [\"file\"]", "the policy's `kinds`"),
    requirement("min-status = \"warn\"", "the policy's `min-status`"),
    requirement("max-age = \"900d\"", "the policy's `max-age`"),
    Demand { flags: "--now 2026-12-26", require: "max-report-age = \"900d\"", shown: "the policy's `max-report-age`" },
    requirement("tests.min-run = 1", "the policy's gates"),
    requirement("retention-days = 1", "the policy's `retention-days`"),
];

fn some_demands(random: &mut Rng, most: usize) -> Vec<&'static Demand> {
    let amount = random.usize(1..=most);
    random.choose_multiple(&DEMANDS, amount)
}

/// Writes the policy, and gives the flags.
fn ask(scratch: &Scratch, demands: &[&Demand], waivers: &str) -> String {
    let is_gate = |line: &&str| line.starts_with("tests.");
    let (gates, require): (Vec<_>, Vec<_>) = demands.iter().map(|demand| demand.require).partition(is_gate);
    scratch.write("p.toml", format!("{}\n[require]\n{}\n{waivers}", gates.join("\n"), require.join("\n")));
    let flags: Vec<_> = demands.iter().map(|demand| demand.flags).collect();
    format!("--policy p.toml {}", flags.join(" "))
}

pub fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

/// Every code that a policy may name.
pub fn all_waivers() -> String {
    let page = Scratch::new().run("evidence explain").out;
    let rows = page.lines().filter(|line| !line.contains("cannot be waived"));
    rows.filter_map(|line| line.strip_prefix("| `")?.split('`').next()).map(|code| waiver(code, None)).collect()
}

#[test]
fn each_demand_is_shown_as_checked_or_fails_the_run() {
    let (mut random, all_waivers) = (Rng::with_seed(12), all_waivers());
    let mut was_met = [false; DEMANDS.len()];
    for format in FORMATS {
        let sample = sample(format);
        let targets = SOURCES.map(|source| sample.target_in(source));
        let alone = DEMANDS.iter().map(|demand| vec![demand]);
        let together: Vec<_> = (0..8).map(|_| some_demands(&mut random, 4)).collect();
        for demands in alone.chain(together) {
            // Even with everything waived that can be, what was not checked must fail.
            let flags = ask(&sample.scratch, &demands, if random.bool() { &all_waivers } else { "" });
            let target = random.choice(targets).unwrap();
            let run = sample.scratch.verify(&format!("{target} {flags}"));
            let report = run.json();
            for demand in demands.iter().filter(|_| run.exit == 0) {
                let checked = report["checked"].to_string();
                assert!(
                    checked.contains(demand.shown),
                    "{format}, {target} {flags}: no {:?} in {checked}",
                    demand.shown
                );
                was_met[DEMANDS.iter().position(|known| known.shown == demand.shown).unwrap()] = true;
            }
        }
    }
    assert_eq!(was_met, [true; DEMANDS.len()], "a demand that no format meets shows nothing");
}

#[test]
fn waiving_a_code_leaves_every_other_finding() {
    let (mut random, mut waived) = (Rng::with_seed(13), 0);
    for format in FORMATS.repeat(3) {
        let sample = sample(format);
        sample.damage(&mut random);
        let (target, demands) = (sample.target_in(random.choice(SOURCES).unwrap()), some_demands(&mut random, 5));
        let verify =
            |waivers: &str| sample.scratch.verify(&format!("{target} {}", ask(&sample.scratch, &demands, waivers)));
        let before = verify("").json();
        let mut codes: Vec<_> = findings(&before).iter().map(|finding| finding["code"].as_str().unwrap()).collect();
        codes.dedup();
        for code in codes {
            let run = verify(&waiver(code, None));
            if run.exit == 2 {
                run.says("cannot be waived");
                continue;
            }
            let others = |report: &Value| {
                let is_other = |finding: &&Value| finding["code"] != code && finding["code"] != "waiver-unused";
                findings(report).iter().filter(is_other).cloned().collect::<Vec<_>>()
            };
            let after = run.json();
            assert_eq!(others(&after), others(&before), "{format}, {target}, {code}");
            for key in ["replay", "checked", "notChecked", "verifiedEntries"] {
                assert_eq!(after[key], before[key], "{format}, {target}, {code}");
            }
            waived += usize::from(after["waivers"][0]["status"] == "applied");
        }
    }
    assert!(waived > 10, "only {waived} waivers applied");
}

#[test]
fn a_planted_token_is_found_whatever_else_is_waived() {
    let mut random = Rng::with_seed(14);
    let waivers = all_waivers().replace("\"secret-like-content\"", "\"unlisted-file\"");
    for format in FORMATS {
        for source in SOURCES {
            let sample = sample(format);
            let (scratch, name) = (&sample.scratch, format!("b/{}", sample.file));
            let mut text = scratch.read(&name);
            // The token lands anywhere, and so usually breaks the file's syntax. The manifest is made to pin it.
            let (old_digest, old_size) = (sha256(text.as_bytes()), text.len());
            text.insert_str(text.floor_char_boundary(random.usize(..=old_size)), &format!(" {} ", token()));
            scratch.write(&name, &text);
            for (name, bytes) in files(scratch, "b", "b/") {
                if let Ok(listing) = String::from_utf8(bytes) {
                    scratch.write(&name, listing.replace(&old_digest, &sha256(text.as_bytes())));
                }
            }
            let (target, flags) = (sample.target_in(source), ask(scratch, &[], &waivers));
            let run = scratch.verify(&format!("{target} --scan-secrets {flags}")).exits(1);
            assert!(
                run.json()["codes"].to_string().contains("\"secret-like-content"),
                "{format}, {source}: {}",
                run.out
            );
            assert!(!run.out.contains(&token()), "{format}, {source}");
            if source != "git" {
                assert_eq!(
                    scratch.run(&format!("evidence pack {target} {flags}")).exits(1).out,
                    "",
                    "{format}, {source}"
                );
            }
        }
    }
}

#[test]
fn a_target_and_a_search_of_it_agree() {
    let (mut random, mut rejected) = (Rng::with_seed(15), 0);
    for format in FORMATS {
        let sample = sample(format);
        for is_damaged in [false, true] {
            if is_damaged {
                sample.damage(&mut random);
            }
            for source in SOURCES {
                let demands = if random.bool() { some_demands(&mut random, 2) } else { Vec::new() };
                let strict = random.choice(["", "--strict"]).unwrap();
                let arguments = format!("{} {strict} {}", sample.target_in(source), ask(&sample.scratch, &demands, ""));
                let (named, searched) =
                    (sample.scratch.verify(&arguments), sample.scratch.verify(&format!("{arguments} -r")));
                assert_eq!(named.exit, searched.exit, "{format}, {arguments}");
                let (named, found) = (named.json(), &searched.json()["bundles"][0]);
                if named["codes"][0] != "target-ambiguous" {
                    for key in ["format", "codes", "warnings", "replay", "checked"] {
                        assert_eq!(found[key], named[key], "{format}, {arguments}");
                    }
                }
                rejected += usize::from(named["ok"] == false);
            }
        }
    }
    assert!((15..50).contains(&rejected), "{rejected} of 56 were rejected");
}
