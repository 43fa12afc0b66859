//! What a report says was checked, what it says was not, and what its replay hash covers.

use serde_json::{Value, json};

use crate::checksums::MD5_OF_A;
use crate::support::*;
use crate::waivers::waiver;
use crate::{bags, elizaos, riptide};

const BINARY: &[u8] = b"\x7fELF\0\0\0\0";

fn lines(run: &Run, key: &str) -> Vec<String> {
    run.json()[key].as_array().unwrap().iter().map(|line| line.as_str().unwrap().to_owned()).collect()
}

fn lines_about(run: &Run, key: &str, word: &str) -> Vec<String> {
    lines(run, key).into_iter().filter(|line| line.contains(word)).collect()
}

fn finding(run: &Run, code: &str) -> Value {
    let report = run.json();
    let found = report["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {report:#}")).clone()
}

fn list_of(files: &[(&str, &[u8])]) -> Scratch {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, bytes)| _ = scratch.write(name, bytes));
    let list: String = files.iter().map(|(name, bytes)| format!("{}  {name}\n", sha256(bytes))).collect();
    scratch.write("SHA256SUMS", list);
    scratch
}

#[test]
fn a_flag_that_a_target_cannot_answer_says_which_target_could() {
    let scratch = bags::bag("1.0");
    for step in ["init -q .hidden", "--git-dir .hidden/.git add .", "-C .hidden commit -qm one"] {
        scratch.git(step);
    }
    scratch.shell("mkdir b; mv *.txt data b").exits(0);
    scratch.ssh_signature(b"", 1);
    for (arguments, help) in [
        ("b --signature key-1.pub --trust key-1.pub", "Only a checksum list, or a bag with a tag manifest"),
        ("b --repo .hidden", "The target names no commit to look up."),
        (". --repo .hidden --ref main --since main", "--since needs the root of an evidence branch"),
        ("b --required-tier cpu", "Only an elizaOS bundle takes this flag."),
    ] {
        let finding = finding(&scratch.verify(arguments).exits(1), "option-not-applicable");
        assert!(finding["help"].as_str().unwrap().starts_with(help), "{finding}");
    }
}

#[test]
fn what_an_absent_target_left_unchecked_is_named_without_a_second_error() {
    let scratch = Scratch::new();
    let run = scratch.write("p.toml", "require.kinds = ['sbom']").verify("gone --policy p.toml --replay");
    assert_eq!(lines(&run, "notChecked"), ["what --replay asks for", "what the policy's `kinds` asks for"]);
    assert_eq!(lines(&run.codes(&["bundle-not-found"]), "checked"), [""; 0]);
    scratch.write(MANIFEST, "{").verify(". --replay").codes(&["bundle-json-invalid"]);
}

#[test]
fn only_files_that_matched_count_as_checked() {
    let scratch = list_of(&[("a", b"a"), ("b", b"b"), ("c", b"c"), ("d", b"d")]);
    assert_eq!(lines(&scratch.verify("."), "checked"), ["SHA-256 of 4 files"]);
    let run = scratch.write("b", "B").remove("c").remove("d").verify(". --ignore-missing");
    assert_eq!(lines(&run, "checked"), ["SHA-256 of 1 file"]);
    assert_eq!(lines_about(&run, "notChecked", "skipped"), ["2 files that --ignore-missing skipped"]);
    assert_eq!(finding(&run, "hash-mismatch")["entry"], "b");
    assert_eq!(lines(&scratch.write("a", "A").verify("."), "checked"), [""; 0]);
}

#[test]
fn only_content_that_was_understood_counts_as_checked() {
    let scratch = Scratch::new();
    let run = scratch.verify_files(&[("file", "a", b"a"), ("file", "b", b"b"), ("sbom", "c", b"words")], "");
    let expected = ["SHA-256 of 3 entries", "content of 0 reports, and secrets of 3 entries"];
    assert_eq!(lines(&run, "checked")[..2], expected);
    assert_eq!(lines_about(&run, "notChecked", "results"), ["the results in 1 entry whose content is not of its kind"]);
    scratch.verify_files(&[("file", "a", b"a")], "").codes(&[]);
    assert_eq!(lines_about(&scratch.write("b/a", "A").verify("b"), "checked", "SHA-256"), [""; 0]);
}

#[test]
fn binary_files_are_named_as_scanned_for_tokens_and_keys() {
    let scratch = Scratch::new();
    let secrets = |run: Run| lines_about(&run, "notChecked", "secrets");
    assert_eq!(secrets(scratch.verify_files(&[("file", "a", b"a")], "--scan-secrets")), [""; 0]);
    assert_eq!(secrets(scratch.verify_files(&[("file", "a", BINARY)], "")), [""; 0]);
    assert_eq!(
        lines_about(&scratch.verify("b --scan-secrets"), "checked", "inside"),
        ["tokens and keys inside 1 binary or compressed file"]
    );
}

#[test]
fn the_replay_hash_of_a_list_covers_which_files_were_intact() {
    let token = token();
    let scratch = list_of(&[("a", b"a"), ("b", token.as_bytes())]);
    let hash = |flags: &str| scratch.verify(&format!(". {flags}")).json()["replay"]["reportHash"].clone();
    let pins = |broken: &[&str]| {
        let files = [["SHA256SUMS", &sha256(scratch.read("SHA256SUMS").as_bytes())]];
        sha256(json!({"files": files, "notIntact": broken, "record": null}).to_string().as_bytes())
    };
    assert_eq!(hash(""), pins(&[]));
    assert_eq!(hash("--scan-secrets"), pins(&[]));
    scratch.write("a", "A");
    assert_eq!(hash(""), pins(&["a"]));
}

#[test]
fn a_list_of_other_digests_still_covers_a_subject() {
    let scratch = Scratch::new();
    scratch.write("a", "a").write("MD5SUMS", format!("{MD5_OF_A}  a\n"));
    scratch.verify(". --subject a").codes(&[]);
    assert_eq!(scratch.verify(".").json()["verifiedEntries"][0]["hash"], Value::Null);
    let report = scratch.run("evidence diff . . --json").codes(&[]).json();
    assert_eq!(report["changed"], json!([]), "{report:#}");
}

#[test]
fn a_secret_in_a_file_that_a_format_loads_is_reported_once_and_for_its_entry() {
    let scratch = riptide::pack(".");
    scratch.set("out/result.json", "/note", token()).set("manifest.json", "/note", token());
    let report = scratch.verify(". --scan-secrets").codes(&["secret-like-content"]).json();
    let places: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|it| json!([it["path"], it["entry"]])).collect();
    assert_eq!(places[..2], [json!(["manifest.json", null]), json!(["out/result.json", "out/result.json"])]);
}

#[test]
fn a_waiver_that_matches_nothing_is_not_taken_for_one_that_may_lift_nothing() {
    let scratch = list_of(&[("a", b"a")]);
    scratch.write("a", "A").write("p.toml", waiver("unlisted-file", Some("b")));
    let unused = finding(&scratch.verify(". --policy p.toml"), "waiver-unused");
    assert_eq!(
        (&unused["message"], &unused["entry"]),
        (&json!("the waiver of `unlisted-file` matches nothing"), &json!("b"))
    );
}

#[test]
fn a_kind_that_is_defined_twice_is_refused_where_it_comes_again() {
    let scratch = Scratch::new();
    scratch
        .write("s.json", "{}")
        .write("p.toml", "[[kind]]\nname = 'x-a'\nschema = 's.json'\nstatus = '/a'\n".repeat(2));
    scratch.verify(". --policy p.toml").exits(2).says("p.toml:6: the kind `x-a` is defined twice");
}

#[test]
fn a_baseline_is_read_under_the_callers_kinds_waivers_and_format() {
    let scratch = Scratch::new();
    let kind = "[[kind]]\nname = 'x-a'\nschema = 's.json'\nstatus = '/a'\n";
    scratch.write("s.json", "{}").write("p.toml", kind.to_owned() + &waiver("secret-like-content", None));
    for (folder, version, more) in [("old", "1.0.0", ""), ("new", "1.1.0", "--previous 1.0.0")] {
        scratch.write(&format!("{folder}/a.json"), r#"{"a":"pass"}"#).write(&format!("{folder}/log"), token());
        scratch.draft(folder, version, &format!("--policy p.toml --entry a:x-a=a.json {more}")).exits(0);
    }
    scratch.verify("new --baseline old --policy p.toml --allow-unsigned").codes(&[]);

    // The baseline is broken, so only --kind can say what it is.
    scratch.write("broken", "{").verify("new --baseline broken --kind bundle").says("rejected: bundle-json-invalid (");
}

#[test]
fn a_regression_that_the_manifest_and_the_baseline_both_show_is_reported_once() {
    let scratch = Scratch::new();
    scratch.write("old/a", "a").write("old/b", "b").draft("old", "1.0.0", "--fixture").exits(0);
    scratch.write("new/a", "a").draft("new", "1.1.0", "--fixture --baseline old").exits(0);
    let report = scratch.verify("new --baseline old").codes(&["missing-baseline-entry"]).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{report:#}");
}

#[test]
fn a_certification_is_judged_only_for_a_caller_who_asks() {
    let scratch = elizaos::certified("/expiresAt", "2026-11-30T12:00:00.000Z".into());
    scratch.verify("b").codes(&[]).says("the certification's verdicts and age");
    scratch.verify("b --trust key.pem").codes(&["certification-stale"]);
}

#[test]
fn only_some_formats_refuse_an_empty_folder() {
    let (bag, run) = (bags::bag("1.0"), elizaos::bundle());
    std::fs::create_dir(bag.path("data/empty")).unwrap();
    std::fs::create_dir(run.path("b/empty")).unwrap();
    bag.verify(".").codes(&[]);
    run.verify("b").codes(&["unlisted-file"]);
}
