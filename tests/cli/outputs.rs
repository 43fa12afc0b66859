//! Output formats, many bundles, shards, and fixtures.

use serde_json::{Value, json};

use crate::support::*;

/// The values of `--format`, as the program lists them, so that a new one is tested too.
pub fn formats() -> Vec<String> {
    let refusal = Scratch::new().run("evidence verify . --format unknown").exits(2).err;
    let listed = refusal.split("[possible values: ").nth(1).unwrap().split(']').next().unwrap();
    listed.split(", ").map(str::to_owned).collect()
}

fn archive() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("evidence-bundles", "all");
    scratch
}

#[test]
fn every_format_gives_the_same_verdict_and_codes() {
    let scratch = archive();
    for target in ["all/valid-review-due", "all/invalid-path", "all/invalid-provenance", "absent"] {
        let report = scratch.verify(target).json();
        let codes = [&report["codes"], &report["warnings"]].into_iter().flat_map(|codes| codes.as_array().unwrap());
        for (program, format) in ["verify", "report"]
            .into_iter()
            .flat_map(|program| formats().into_iter().map(move |format| (program, format)))
        {
            let run = scratch
                .run(&format!("evidence {program} {target} --now {NOW} --format {format}"))
                .exits(i32::from(report["ok"] == false));
            assert!(format == "text" || run.err.is_empty());
            let closed_shape = program == "report" && format.starts_with("json") && report["ok"] == true;
            codes.clone().filter(|_| !closed_shape).fold(run, |run, code| run.says(code.as_str().unwrap()));
        }
    }
}

#[test]
fn what_ci_shows() {
    let scratch = archive();
    for format in ["markdown", "github", "junit"] {
        insta::assert_snapshot!(
            format,
            scratch.run(&format!("evidence verify all/invalid-path --now {NOW} --format {format}")).out
        );
    }
    insta::assert_snapshot!(
        "many",
        scratch.shell(&format!("evidence verify all/valid-1.2.0 absent --now {NOW} 2>&1")).exits(1).out
    );
}

#[test]
fn json_outputs_fit_their_published_schemas() {
    let scratch = archive();
    scratch.release("dist", "1.0.0", "").git("init -q");
    scratch.git("commit -q --allow-empty -m 'One\n\nOrcy-Task: 1'");
    let lines = scratch.run("evidence verify all dist --recursive --format jsonl").out;
    scratch.write("lines", &lines);
    let mut documents: Vec<_> =
        lines.lines().map(|line| ("verification", serde_json::from_str(line).unwrap())).collect();
    for (schema, command) in [
        ("verification", "verify dist --trust key-1.pub"),
        ("verification", "verify all absent -r"),
        ("archive-report", "report dist"),
        ("archive-report", "report absent"),
        ("result", "diff dist dist"),
        ("result", "retention all"),
        ("result", "links"),
        ("result", "merge lines"),
        ("result", "test all"),
    ] {
        documents.push((schema, scratch.run(&format!("evidence {command} --json")).json()));
    }
    for (name, document) in documents {
        let schema = scratch.run(&format!("evidence schema {name}")).json();
        assert!(
            jsonschema::is_valid(&schema, &document) && !jsonschema::is_valid(&schema, &json!({"ok": true})),
            "{name}: {document}"
        );
    }
}

#[test]
fn fingerprints_outlast_a_moved_line() {
    let bundle = Scratch::of("invalid-retention");
    let result = || bundle.run("evidence verify . --format sarif").json()["runs"][0]["results"][0].clone();
    let before = result();
    bundle.write(MANIFEST, format!("\n\n{}", bundle.read(MANIFEST)));
    assert!(
        result()["partialFingerprints"] == before["partialFingerprints"]
            && result()["locations"] != before["locations"]
    );
}

#[test]
fn a_flood_is_folded_and_markdown_fits_a_comment() {
    let scratch = Scratch::new();
    for list in 0..40 {
        scratch.write(
            &format!("d/{list}/SHA256SUMS"),
            (0..150).map(|number| format!("{}  {number:0>200}\n", sha256(b""))).collect::<String>(),
        );
    }
    assert!(scratch.run("evidence verify d/0").exits(1).says("145 more times").err.lines().count() < 40);
    assert!(
        scratch
            .run("evidence verify d -r --format markdown")
            .exits(1)
            .says("was cut")
            .says("Rejection codes: `entry-missing`")
            .out
            .len()
            < 65_536
    );
}

#[test]
fn one_bad_bundle_stops_nothing_and_finding_none_fails() {
    let scratch = archive();
    scratch.copy("evidence-bundles/invalid-hash", "all/valid-1.0.0/inside").write("none/x.json", "{}");
    let report = scratch.verify("all --recursive").exits(1).json();
    assert_eq!(
        (&report["verified"], &report["rejected"], &report["bundles"][0]["target"]),
        (&json!(6), &json!(10), &json!("all/invalid-archive"))
    );
    scratch
        .write("zips/a.tar", scratch.run("evidence pack all/valid-1.0.0").bytes)
        .write("zips/app.zip", crate::sources::zip(&vec![("app".into(), vec![1])]));
    assert_eq!(scratch.verify("zips -r").codes(&[]).json()["verified"], 1);
    scratch.write("zips/cut.zip", "PK").verify("zips -r").exits(1).says("container-invalid");
    for more in ["", "--shard 1/2", "all/valid-1.0.0"] {
        scratch.verify(&format!("none --recursive {more}")).codes(&["bundle-not-found"]);
    }
    ["0/2", "3/2", "2"].iter().for_each(|shard| _ = scratch.verify(&format!("all -r --shard {shard}")).exits(2));
}

#[test]
fn merge_needs_every_shard_once_and_whole() {
    let scratch = Scratch::new();
    (0..3).for_each(|number| _ = scratch.copy("evidence-bundles/valid-1.0.0", &format!("all/{number}")));
    let shard = |number: usize, more: &str| {
        scratch.run(&format!("evidence verify all -r --shard {number}/4 --format jsonl {more}")).out
    };
    let shards: Vec<_> = (1..=4).map(|number| shard(number, "")).collect();
    assert!(shards.iter().any(|lines| lines.lines().count() == 2));
    let merge =
        |texts: &[&str]| scratch.write("a", texts[0]).write("b", texts[1..].concat()).run("evidence merge a b --json");
    let [one, two, three, four] = [0, 1, 2, 3].map(|index| shards[index].as_str());
    assert_eq!(merge(&[four, one, two, three]).codes(&[]).json()["bundles"].as_array().map(Vec::len), Some(3));
    merge(&[one, two, three]).codes(&["shard-missing"]);
    merge(&[one, two, three, four, four]).codes(&["shard-repeated"]);
    merge(&[one, two, three, &four[..four.trim_end().rfind('\n').unwrap()]]).codes(&["shard-invalid"]);
    let without_bundles: String =
        shards[1..].concat().split_inclusive('\n').filter(|line| line.contains("\"event\"")).collect();
    merge(&[one, &without_bundles]).exits(1).says("shard-invalid");
    merge(&[one, two, three, &shard(4, "--strict")]).codes(&["shard-mismatch"]);
    scratch.set("all/0/evidence-bundle.json", "/bundleId", "Other");
    merge(&[one, two, three, &shard(4, "")]).exits(1).says("shard-mismatch");
    merge(&[&shard(1, ""), &shard(2, ""), &shard(3, ""), &shard(4, "")]).codes(&["bundle-rejected"]);
}

#[test]
fn the_test_command_fails_on_any_surprise() {
    let scratch = archive();
    scratch
        .write("all/broken/x.json", "")
        .write("all/broken.expected.json", r#"{"codes":["bundle-not-found","format-unknown"]}"#);
    scratch.run("evidence test all").exits(0).says("17 of 17");
    scratch
        .set("all/invalid-hash.expected.json", "/codes", Value::Array(vec![]))
        .remove("all/valid-1.0.0.expected.json");
    scratch
        .run("evidence test all --json")
        .codes(&["fixture-mismatch"])
        .says("found [hash-mismatch]")
        .says("valid-1.0.0.expected.json");
    scratch.run("evidence test all/broken").exits(1);
}

#[test]
fn completions_man_pages_and_help() {
    let scratch = Scratch::new();
    scratch.run("evidence completions zsh archive-report").exits(0).says("--trust");
    scratch.run("evidence man evidence-draft").exits(0).says(".TH evidence-draft");
    scratch.run("evidence man nothing").exits(2);
    scratch.run("verify-evidence-bundle --help").exits(0).says("Examples:");
    scratch.run("evidence --version").exits(0).says("confinement: ");
}
