//! What else lies in a folder of reports: bundles, lists and the baseline. And folders and lists in the other commands.

use crate::reports::*;
use crate::support::*;

const NONE_LOST: &str = "[tests]\nmax-lost = 0";

#[test]
fn every_bundle_and_list_beneath_the_folder_must_be_intact() {
    let (failed, passed) = (junit("a!"), junit("a"));
    let list = format!("{}  t.xml\n", sha256(failed.as_bytes()));
    for manifest in ["evidence-bundle.json", "other.json", "SHA256SUMS", "pins"] {
        let (scratch, path) = (Scratch::new(), format!("r/a/b/{manifest}"));
        let drafted = scratch.write("r/a/b/t.xml", &failed).draft("r/a/b", "1.0.0", "--accept t-xml").exits(0).out;
        scratch
            .remove("r/a/b/evidence-bundle.json")
            .write(&path, if manifest.ends_with("json") { &drafted } else { &list });
        scratch.check("r --accept a/b/t.xml", "").codes(&[]).says("lists in the folder are intact");
        scratch.write("r/a/b/t.xml", &passed).check("r", "").exits(1).says("hash-mismatch").says("\"a/b/t.xml\"");
        scratch.remove("r/a/b/t.xml").write("r/t.xml", &passed).check("r", "").codes(&["entry-missing"]);
    }
}

#[test]
fn a_list_that_is_only_an_entry_or_a_copy_need_not_hold() {
    let (scratch, stale) = (Scratch::new(), format!("{}  app.zip\n", sha256(b"")));
    scratch.write("r/b/SHA256SUMS", &stale).release("r/b", "1.0.0", "").write("r/t", junit("a"));
    scratch.write("r/SHA256SUMS", format!("{}  t\n", sha256(junit("a").as_bytes()))).write("r/SHA256SUMS.old", stale);
    scratch.check("r", "").codes(&[]);
}

#[test]
fn a_bundle_hides_no_file_that_it_does_not_list() {
    let old = Scratch::new();
    old.copy("evidence-bundles/valid-1.2.0", "r").check("r", "").codes(&[]);
    old.write("r/junit.xml", junit("a!")).check("r", "").codes(&["entry-not-passing"]);
    old.check("r/evidence-bundle.json", "").codes(&[]);
    old.write("r/junit.xml", token()).check("r", "").exits(1).says("secret-like-content");

    // A manifest chooses the name of its stored report, which nothing pins.
    let new = Scratch::new();
    new.release("r", "1.0.0", "")
        .write("r/evidence-bundle.report.json", r#"{"reportVersion":"1.2.0","bundleId":"a"}"#)
        .check("r --trust key-1.pub", "")
        .codes(&[]);
    new.write("r/evidence-bundle.report.json", sarif(&["R 9.8 a 1"])).check("r", "").codes(&["entry-not-passing"]);
    new.write("r/evidence-bundle.report.json", sarif(&[]))
        .check("r --trust key-1.pub", "")
        .codes(&["signature-required"]);
}

#[test]
fn the_baseline_and_the_evidence_do_not_stand_in_for_each_other() {
    let scratch = Scratch::new();
    scratch.write("job/main/t", junit("a b")).write("job/new/t", junit("a"));
    for arguments in
        ["job --baseline job/main", "job --baseline ./job/new/../main/t", "job/main job/new --baseline job/main"]
    {
        scratch.check(arguments, NONE_LOST).codes(&["policy-tests"]).says("no part of the evidence");
    }
    scratch.check("job --baseline job", NONE_LOST).codes(&[]);
    scratch.check("job/new/t --baseline job/new", NONE_LOST).codes(&[]);
    scratch.check("job/main --baseline job", NONE_LOST).exits(1).says("baseline-invalid");
    scratch.check("job/main/t job/new/t --baseline job/main", NONE_LOST).exits(1).says("baseline-invalid");
    scratch.write("one/new/t", junit("a")).check("one/new --baseline one", NONE_LOST).codes(&["baseline-invalid"]);
    scratch
        .write("two/a", junit("a"))
        .write("two/b", junit("b"))
        .check("two/a --baseline two", "")
        .codes(&["baseline-invalid"]);
    scratch.draft("job/main", "1.0.0", "--fixture").exits(0);
    scratch.check("job --baseline job/main/evidence-bundle.json", NONE_LOST).codes(&["policy-tests"]);
    scratch.verify("job/main --baseline job").codes(&["baseline-invalid"]);
    scratch.draft("job", "1.0.0", "--fixture").exits(0);
    scratch.check("job --baseline job/main", NONE_LOST).codes(&["policy-tests"]);
    scratch.verify("job --baseline job/main").codes(&["baseline-invalid"]);
}

#[test]
fn a_list_in_a_baseline_hides_none_of_its_reports() {
    let scratch = Scratch::new();
    scratch.write("old/t", junit("a")).write("old/e2e", junit("b")).write("p.toml", NONE_LOST);
    scratch.write("old/t.sha256", format!("{}  t\n", sha256(junit("a").as_bytes())));
    scratch.write("new/t", junit("a")).draft("new", "1.0.0", "").exits(0);
    scratch.verify("new --allow-unsigned --baseline old --policy p.toml").codes(&["policy-tests"]);
}

#[test]
fn a_manifest_that_another_one_pins_must_be_intact_too() {
    for outer in ["sha256sum b/* > SHA256SUMS", "bundle"] {
        let scratch = Scratch::new();
        scratch.write("r/b/t", junit("a")).write("r/b/e2e", junit("b!")).draft("r/b", "1.0.0", "--accept e2e").exits(0);
        scratch.remove("r/b/e2e");
        if outer == "bundle" {
            scratch.draft("r", "1.0.0", "").exits(0);
        } else {
            scratch.shell(&format!("cd r && {outer}")).exits(0);
        }
        scratch.check("r", "").codes(&["entry-missing"]);
    }
}

#[test]
fn a_list_that_was_written_from_further_up_names_the_files_beside_it() {
    let scratch = Scratch::new();
    scratch.write("r/t", junit("a")).write("r/dist/a.whl", "a");
    scratch
        .shell("sha256sum r/dist/a.whl > r/dist/SHA256SUMS; cd r; sha256sum ./dist/a.whl > dist/a.whl.sha256")
        .exits(0);
    scratch.check("r", "").codes(&[]);
    scratch.write("r/dist/a.whl", "b").check("r", "").codes(&["hash-mismatch"]);
}

#[test]
fn a_nested_bundles_own_kinds_count() {
    let (scratch, kind) = (Scratch::new(), "[[kind]]\nname = 'x-bench'\nschema = 's.json'\nstatus = '/result'");
    scratch.write("s.json", "{}").write("r/t", junit("a")).write("r/b/bench.json", r#"{"result":"fail"}"#);
    scratch.draft("r/b", "1.0.0", "").exits(0);
    let manifest = "r/b/evidence-bundle.json";
    scratch.set(manifest, "/entries/0/kind", "x-bench").set(manifest, "/entries/0/expectedStatus", "fail");
    scratch.check("r", kind).codes(&["entry-not-passing"]);
    scratch.check("r --accept b/bench.json", kind).codes(&[]);
    scratch.check("r", "").codes(&["report-not-recognised"]);
    scratch.write("r/b/bench.json", r#"{"result":"pass"}"#).draft("r/b", "1.0.0", "").exits(0);
    scratch.set(manifest, "/entries/0/kind", "x-bench").check("r", kind).codes(&[]);
}

#[test]
fn every_command_takes_a_folder_as_its_baseline_unless_someone_is_trusted() {
    let scratch = Scratch::new();
    scratch.write("old/t", junit("a b")).write("new/t", junit("a")).draft("new", "1.0.0", "").exits(0);
    scratch.sign("new", 1).git("init -q");
    for (most, exit) in [(1, 0), (0, 1)] {
        scratch.write("p.toml", format!("[tests]\nmax-lost = {most}"));
        let draft = format!("draft new --project p --version 1 --commit {COMMIT} --baseline old");
        let others = ["verify", "report", "check", "pack", "publish --branch e --path p"];
        for command in
            others.map(|name| format!("{name} new --baseline old")).into_iter().chain([draft, "diff old new".into()])
        {
            let run = scratch.run(&format!("evidence {command} --policy p.toml")).exits(exit);
            assert_eq!(run.err.contains("policy-tests"), exit == 1, "{command}");
            scratch.run(&format!("evidence {command} --trust key-1.pub")).exits(1).says("baseline-invalid");
        }
    }
    scratch.write("empty/notes", "none").verify("new --baseline empty").codes(&["baseline-invalid"]);
}

#[test]
fn diff_pairs_a_folder_with_a_bundle_by_paths() {
    let scratch = Scratch::new();
    scratch.write("old/s.sarif", sarif(&[])).write("old/gone.xml", junit("a")).write("new/t.xml", junit("a"));
    scratch.write("new/s.sarif", sarif(&[])).draft("new", "1.0.0", "").exits(0);
    scratch.run("evidence diff old new").exits(0);
    scratch.write("new/s.sarif", sarif(&["R 9.8 a 1"])).draft("new", "1.0.0", "--accept s-sarif").exits(0);
    scratch.run("evidence diff old new").exits(1).says("status-regression");
}

#[test]
fn a_gate_judges_the_reports_of_a_list_or_a_bag_and_no_others() {
    for is_bag in [false, true] {
        let scratch = Scratch::new();
        let pin = |report: &str| {
            scratch.write("b/data/t", report);
            let list = format!("{}  data/t\n", sha256(report.as_bytes()));
            if is_bag {
                scratch.write("b/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
            }
            scratch.write(if is_bag { "b/manifest-sha256.txt" } else { "b/SHA256SUMS" }, list)
        };
        scratch.write("p.toml", "[tests]\nmin-run = 2").write("b/unlisted.xml", junit("x y"));
        pin(&junit("a b")).verify("b --policy p.toml").codes(&[]).says("content of 1 report");
        pin(&junit("a")).verify("b --policy p.toml").codes(&["policy-tests"]);
        for (report, codes) in [
            (junit("a b!"), &["entry-not-passing"][..]),
            (junit("a b") + "!", &["entry-content-invalid", "policy-evidence-missing"]),
        ] {
            let intact = pin(&report).verify("b").codes(&[]).json();
            assert_eq!(scratch.verify("b --policy p.toml").codes(codes).json()["replay"], intact["replay"]);
        }
    }
}
