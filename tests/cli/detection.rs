//! Which files of a folder are taken for manifests, alone, beside another one, and in a search.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::sources::{files, tar, tar_member};
use crate::support::*;
use crate::{bags, orcy, riptide};

const BESIDE: &str = "beside it is intact";

fn list_of(name: &str, bytes: &[u8]) -> String {
    format!("{}  {name}\n", sha256(bytes))
}

/// A folder with the file `a`, and these lists of it.
fn lists(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a", "a");
    names.iter().for_each(|name| _ = scratch.write(name, list_of("a", b"a")));
    scratch
}

/// The targets that a search finds.
fn targets(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let target = |bundle: &Value| bundle["target"].as_str().unwrap().to_owned();
    scratch.verify(&format!("{arguments} -r")).json()["bundles"].as_array().unwrap().iter().map(target).collect()
}

/// The manifests that were verified beside the target's own.
fn verified_beside(run: Run) -> Vec<String> {
    let report = run.json();
    let lines = report["checked"].as_array().unwrap().iter().filter_map(Value::as_str);
    lines.filter(|line| line.contains(BESIDE)).map(|line| line.split('`').nth(1).unwrap().to_owned()).collect()
}

fn tar_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    tar(&members.iter().map(|(name, bytes)| (name.to_string(), bytes.to_vec())).collect())
}

#[test]
fn json_of_no_format_is_told_what_a_bundle_needs_by_its_name_or_its_content() {
    let scratch = Scratch::new();
    scratch.write("data", "{}").verify("data").codes(&["bundle-schema-invalid", "format-unknown"]);
    scratch.write("a.JSON", "words").verify("a.JSON").codes(&["bundle-json-invalid", "format-unknown"]);
    scratch.write("a.txt", "words").verify("a.txt").codes(&["format-unknown"]);
}

#[test]
fn a_usual_name_comes_first_and_any_name_will_do() {
    assert_eq!(verified_beside(lists(&["pins"]).verify(".").codes(&[])), [""; 0]);
    let scratch = lists(&["pins", "SHA256SUMS"]);
    assert_eq!(verified_beside(scratch.verify(".").codes(&[])), ["pins"]);
    assert_eq!(verified_beside(scratch.verify("SHA256SUMS").codes(&[])), [""; 0]);
    assert_eq!(targets(&scratch, "."), ["SHA256SUMS"]);
    assert_eq!(targets(&lists(&["pins"]), "."), ["pins"]);
}

#[test]
fn a_list_beside_a_bundle_must_hold_whether_or_not_it_repeats_the_entries() {
    let scratch = Scratch::of("valid-1.2.0");
    let (repeated, other) = (list_of(BUILD, scratch.read(BUILD).as_bytes()), list_of("a", b"a"));
    scratch.write("a", "a");
    for (list, codes) in [
        (repeated.clone(), &[][..]),
        (format!("{repeated}{other}"), &[]),
        (list_of(BUILD, b"a"), &["hash-mismatch"]),
        (format!("{repeated}{}", list_of("a", b"b")), &["hash-mismatch"]),
        (format!("{repeated}{}", list_of("b", b"b")), &["entry-missing"]),
        (format!("{repeated}words\n"), &["checksum-line-invalid"]),
    ] {
        assert_eq!(verified_beside(scratch.write("SHA256SUMS", list).verify(".").codes(codes)), ["SHA256SUMS"]);
    }
}

#[test]
fn the_named_format_wins_over_a_manifest_of_our_own() {
    let scratch = Scratch::of("valid-1.2.0");
    scratch.write("a", "a").write("SHA256SUMS", list_of("a", b"a"));
    assert_eq!(scratch.verify(". --kind checksums").codes(&[]).json()["format"], "checksums");
}

#[test]
fn a_folder_or_a_companion_is_no_manifest_unless_it_is_named() {
    let scratch = lists(&["SHA256SUMS", "._a.sha256"]);
    scratch.write("SHA512SUMS/x", "").verify(".").codes(&[]);
    scratch.verify("._a.sha256").codes(&[]);
}

#[test]
fn a_nested_pack_is_entered_only_if_the_folder_has_no_manifest_itself() {
    let scratch = riptide::pack(".riptide/pack/tide");
    assert_eq!(scratch.verify(".").codes(&[]).json()["format"], "riptide");
    scratch.write("a", "a").write("SHA256SUMS", list_of("a", b"a"));
    assert_eq!(scratch.verify(".").codes(&[]).json()["format"], "checksums");
    scratch.write("a.sha256", list_of("a", b"a")).verify(".").codes(&["target-ambiguous"]);
}

#[test]
fn lists_of_equal_rank_are_targets_of_their_own() {
    let scratch = lists(&["SHA256SUMS", "a.sha256"]);
    assert_eq!(targets(&scratch, "."), ["SHA256SUMS", "a.sha256"]);
    assert!(!scratch.verify(". -r").exits(0).out.contains(BESIDE));
}

#[test]
fn a_link_to_a_list_beside_it_is_no_second_list() {
    let scratch = lists(&["SHA256SUMS"]);
    symlink("SHA256SUMS", scratch.path("a.sha256")).unwrap();
    assert_eq!(targets(&scratch, "."), ["SHA256SUMS"]);
    scratch.write("task.json", orcy::task().read("task.json"));
    assert_eq!(verified_beside(scratch.verify(".").codes(&[])), ["SHA256SUMS"]);
    scratch.write("more/pins", "").remove("a.sha256");
    symlink("more/pins", scratch.path("a.sha256")).unwrap();
    scratch.verify(".").codes(&["bundle-symlink-escape"]);

    let only_a_link = lists(&["pins"]);
    symlink("pins", only_a_link.path("SHA256SUMS")).unwrap();
    assert_eq!(targets(&only_a_link, "."), ["SHA256SUMS"]);
}

#[test]
fn a_second_bundle_in_a_folder_is_verified_unless_it_is_a_copy() {
    let scratch = Scratch::of("valid-1.2.0");
    scratch.write("evidence-bundle.json.bak", scratch.read(MANIFEST)).write("other.json", scratch.read(MANIFEST));
    scratch.write("pins", list_of(BUILD, scratch.read(BUILD).as_bytes()));
    assert_eq!(verified_beside(scratch.verify(".").codes(&[])), ["other.json", "pins"]);
}

#[test]
fn a_bundle_beside_a_list_only_has_to_be_intact() {
    let scratch = Scratch::new();
    scratch.write("s.json", "{}").write("p.toml", "[[kind]]\nname = 'x-a'\nschema = 's.json'\nstatus = '/a'\n");
    let list = list_of("a.json", br#"{"a":"pass"}"#);
    scratch.write("d/a.json", r#"{"a":"pass"}"#).write("d/SHA256SUMS", list);
    scratch.draft("d", "1.0.0", "--policy p.toml --entry a:x-a=a.json").exits(0);
    scratch.shell("mv d/evidence-bundle.json d/manifest").exits(0);
    assert_eq!(verified_beside(scratch.verify("d").codes(&[])), ["manifest"]);
    scratch.set("d/manifest", "/entries/0/sha256", sha256(b"")).verify("d").codes(&["hash-mismatch"]);
}

#[test]
fn a_list_that_is_an_entry_is_not_verified_as_a_manifest() {
    let scratch = lists(&[]);
    let inner = list_of("a", b"another");
    scratch.write("pins", &inner).write("d/a", "a").write("d/pins", &inner);
    scratch.write("SHA256SUMS", list_of("pins", inner.as_bytes()) + &list_of("d/pins", inner.as_bytes()));
    scratch.verify(".").codes(&[]);
    scratch.verify(". -r").codes(&[]);
    assert_eq!(targets(&scratch, "."), ["SHA256SUMS"]);
}

#[test]
fn only_a_search_looks_beneath_a_bundle_and_only_there_is_evidence_out_of_place() {
    let scratch = Scratch::of("valid-1.2.0");
    scratch.write("evidence-bundle.old.sig", "").verify(". -r --strict").codes(&[]);
    scratch.copy("evidence-bundles/valid-1.2.0", "more").verify(". --strict").codes(&[]);
    scratch.verify(". -r --strict").exits(1).says("`more` may be evidence. It lies inside this bundle");

    let list = lists(&["SHA256SUMS"]);
    list.copy("evidence-bundles/valid-1.2.0", "more").verify(". -r --strict").codes(&[]);
    assert_eq!(targets(&list, "."), ["SHA256SUMS", "more"]);
}

#[test]
fn a_bag_may_have_a_tag_file_that_lists_its_payload() {
    let scratch = bags::bag("1.0");
    scratch.write("SHA256SUMS", list_of("data/a", b"A")).verify(".").codes(&["hash-mismatch"]);
}

#[test]
fn a_search_passes_over_git_but_not_over_a_name_that_is_not_utf8() {
    let scratch = lists(&["SHA256SUMS", ".git/SHA256SUMS"]);
    let path = |name: &[u8]| scratch.path("").join(OsStr::from_bytes(name));
    if std::fs::write(path(b"\xff.txt"), "").is_err() {
        // This file system holds no such names.
        return;
    }
    assert_eq!(targets(&scratch, "."), ["SHA256SUMS"]);
    std::fs::write(path(b"\xff.json"), "").unwrap();
    std::fs::write(path(b"\xff.zip"), "").unwrap();
    std::fs::create_dir(path(b"\xff")).unwrap();
    assert_eq!(targets(&scratch, "."), ["SHA256SUMS", "\u{fffd}", "\u{fffd}.json", "\u{fffd}.zip"]);
    let report = scratch.verify(". -r").json();
    for bundle in &report["bundles"].as_array().unwrap()[1..] {
        assert!(bundle.to_string().contains("its name is not UTF-8"), "{bundle}");
    }
}

#[test]
fn an_archive_counts_only_for_the_evidence_in_it() {
    let scratch = lists(&["SHA256SUMS"]);
    let link = tar_member("link", tar::EntryType::Symlink, 0, b"");
    scratch.write("link.tar", [link, vec![0; 1024]].concat()).verify(". -r").codes(&[]).warns(&[]);
    scratch.write("lfs.zip", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
    assert_eq!(targets(&scratch, "."), ["SHA256SUMS", "lfs.zip"]);

    let leftover = tar_of(&[("evidence-bundle.sig", b"")]);
    scratch.remove("lfs.zip").write("left.tar", &leftover).verify(". -r").codes(&["evidence-not-verified"]);
    scratch.write("SHA256SUMS", list_of("left.tar", &leftover)).verify(". -r").codes(&[]).warns(&[]);
}

#[test]
fn an_archive_with_one_target_is_that_target() {
    let scratch = lists(&["SHA256SUMS"]);
    scratch.write("d/one.tar", tar(&files(&scratch, ".", "")));
    assert_eq!(targets(&scratch, "d"), ["d/one.tar"]);
}

#[test]
fn a_link_in_an_archive_is_reported_once_whether_or_not_it_is_listed() {
    let list = list_of("a", b"a") + &list_of("listed", b"");
    let links = ["listed", "unlisted"].map(|name| tar_member(name, tar::EntryType::Symlink, 0, b""));
    let archive = [links.concat(), tar_of(&[("a", b"a"), ("SHA256SUMS", list.as_bytes())])].concat();
    let report = Scratch::new().write("x", archive).verify("x").codes(&["entry-symlink-escape"]).json();
    let paths: Vec<_> = report["findings"].as_array().unwrap().iter().map(|finding| &finding["path"]).collect();
    assert_eq!(paths, ["listed", "unlisted"]);
}

#[test]
fn the_library_gives_the_report_of_the_program() {
    let scratch = lists(&["SHA256SUMS"]);
    let report = evidence_bundle::Verifier::new(std::time::SystemTime::now()).verify(scratch.path(""));
    assert_eq!(report.to_json(), scratch.run("evidence verify . --json").out.trim_end());
}
