//! The limits, each under a cap on memory and on processor time. The caps are far above what is needed.

use serde_json::json;

use crate::riptide;
use crate::sources::{tar, tar_member, zip};
use crate::support::*;

pub fn capped(scratch: &Scratch, mebibytes: u32, arguments: &str) -> Run {
    let memory = if cfg!(target_os = "linux") { format!("ulimit -d {};", mebibytes * 1024) } else { String::new() };
    scratch.shell(&format!("{memory} ulimit -t 120; exec evidence {arguments} --jobs 2"))
}

pub fn grow(scratch: &Scratch, name: &str, size: u64) {
    std::fs::File::options().append(true).open(scratch.path(name)).unwrap().set_len(size).unwrap();
}

#[test]
fn a_parsed_file_past_512_mib_is_refused_unread() {
    for name in [MANIFEST, INDEX, BUILD] {
        let bundle = Scratch::of("valid-1.2.0");
        grow(&bundle, name, (512 << 20) + 1);
        capped(&bundle, 100, "verify .").exits(1).says("limit-exceeded").says("512 MiB");
    }
}

#[test]
fn more_than_two_million_entries_are_refused() {
    let scratch = Scratch::new();
    scratch.write("SHA256SUMS", "x\n".repeat(2_000_001));
    capped(&scratch, 100, "verify SHA256SUMS --json").codes(&["limit-exceeded"]).says("2,000,000");
    for name in [MANIFEST, INDEX] {
        let bundle = Scratch::of("valid-1.2.0");
        bundle.write(name, format!("{{\"entries\":[{}0]}}", "0,".repeat(2_000_000)));
        capped(&bundle, 300, "verify . --no-replay --json").codes(&["limit-exceeded"]).says("2,000,000");
    }
    scratch
        .verify_files(&[("attestation", "a", "{}\n".repeat(2_000_001).as_bytes())], "--no-replay")
        .codes(&["limit-exceeded"]);
}

#[test]
fn an_archive_that_really_expands_too_far_is_refused() {
    let scratch = Scratch::new();
    let header = crate::sources::tar_member("zeros", tar::EntryType::Regular, 1100 << 20, b"");
    let zeros = zstd::encode_all(&vec![0; 1 << 20][..], 1).unwrap().repeat(1100);
    scratch.write("bomb", [zstd::encode_all(&header[..], 1).unwrap(), zeros].concat());
    capped(&scratch, 200, "verify bomb --json").codes(&["limit-exceeded"]).says("1,000 times");
}

#[test]
fn deep_folders_are_refused() {
    let bundle = Scratch::of("valid-1.3.0");
    capped(bundle.write(&format!("{}x", "d/".repeat(129)), ""), 100, "verify . --json").codes(&["limit-exceeded"]);
}

#[test]
fn deep_json_xml_and_shell_and_a_long_path_are_refused() {
    let bundle = Scratch::of("valid-1.3.0");
    bundle.set(MANIFEST, "/entries/0/path", "x".repeat(1 << 20));
    capped(&bundle, 100, "verify .").exits(1).says("4,096 bytes");
    capped(bundle.write(MANIFEST, "[".repeat(1 << 20)), 100, "verify .").exits(1).says("128 levels");
    capped(riptide::pack(".").write("rerun.sh", "$(".repeat(1 << 20)), 100, "verify .").exits(1).says("128 levels");
    let scratch = Scratch::new();
    scratch.write("junit.xml", "<testsuite>".repeat(1 << 20));
    capped(&scratch, 100, "draft . --fixture --project p --version 1.0.0").exits(1).says("128 levels");
}

#[test]
fn a_git_object_past_512_mib_is_refused() {
    let bundle = Scratch::of("valid-1.0.0");
    grow(&bundle, BUILD, (512 << 20) + 1);
    for arguments in ["init -q", "-c core.compression=1 add .", "commit -qm large"] {
        bundle.git(arguments);
    }
    capped(&bundle, 100, "verify . --repo . --ref HEAD").exits(1).says("limit-exceeded").says("512 MiB");
}

#[test]
fn a_log_of_one_endless_line_takes_constant_memory() {
    let scratch = Scratch::new();
    scratch.write("d/log", format!("{} {}", "x".repeat(96 << 20), token()));
    capped(&scratch, 48, "draft d --fixture --project p --version 1.0.0").exits(1).says("log:1: ").says("github-token");
}

/// A bundle in `b` that lists this many files, none of which is there.
fn with_missing_files(scratch: &Scratch, folder: &str, amount: usize) {
    let manifest = format!("{folder}/{MANIFEST}");
    scratch.write(&format!("{folder}/a"), "a").draft(folder, "1.0.0", "--fixture").exits(0);
    let entry = |n| json!({"id": format!("e{n}"), "kind": "file", "path": format!("f{n}"), "sha256": sha256(b""), "expectedStatus": "pass"});
    scratch.set(&manifest, "/entries", (0..amount).map(entry).collect::<Vec<_>>());
}

#[test]
fn findings_past_the_budget_of_a_run_are_counted_and_the_verdict_stands() {
    let scratch = Scratch::new();
    with_missing_files(&scratch, "r/1", 10_500);
    with_missing_files(&scratch, "r/2", 30);
    let report = scratch.verify("r/1").codes(&["entry-missing", "unlisted-file"]).json();
    assert_eq!(
        (report["findings"].as_array().unwrap().len(), &report["omittedFindings"]["errors"]),
        (10_001, &json!(500))
    );
    scratch.run("evidence verify r/1").exits(1).says("10501 errors, 0 warnings, of which 500 are only counted");
    for jobs in [1, 4] {
        let second = &scratch.verify(&format!("r -r --jobs {jobs}")).exits(1).json()["bundles"][1];
        assert_eq!((&second["codes"], &second["omittedFindings"]["errors"]), (&report["codes"], &json!(29)));
    }
}

#[test]
fn a_long_id_or_key_is_not_copied_into_every_finding() {
    let scratch = Scratch::new();
    with_missing_files(&scratch, "b", 1);
    scratch.set(&format!("b/{MANIFEST}"), "/entries/0/id", "a".repeat(4097)).verify("b").codes(&["limit-exceeded"]);
    let scan = crate::reports::sarif(&[]).replacen(
        '{',
        &format!("{{\"{}\":{},", "k".repeat(513), json!(vec![token(); 25])),
        1,
    );
    let report = scratch.verify_files(&[("sarif", "s", scan.as_bytes())], "").says("and 5 more further on").json();
    assert_eq!((report["findings"].as_array().unwrap().len(), &report["findings"][0]["pointer"]), (20, &json!("/…/0")));
}

#[test]
fn json_of_more_than_forty_million_values_is_refused() {
    let scratch = Scratch::new();
    scratch.write("r/s.sarif", format!("[{}0]", "0,".repeat(40_000_001)));
    capped(&scratch, 1500, "check r").exits(1).says("40,000,000 keys and values");
}

#[test]
fn the_limit_on_items_is_for_all_reports_together() {
    let scratch = Scratch::new();
    let report =
        format!("<testsuite name='{}'>{}</testsuite>", "s".repeat(1000), "<testcase name='t'/>".repeat(20_000));
    for number in 0..60 {
        scratch.write(&format!("r/{}/{number}.xml", number / 12), &report);
    }
    for paths in ["r", "r/0 r/1 r/2 r/3 r/4"] {
        capped(&scratch, 900, &format!("check {paths}")).exits(1).says("512 MiB for the items of all reports");
    }
}

#[test]
fn findings_that_would_take_too_much_memory_are_refused() {
    let (scratch, folder) = (Scratch::new(), format!("{}/", "0".repeat(199)).repeat(20));
    scratch.write("SHA256SUMS", String::from_iter((0..33_000).map(|n| format!("{}  {folder}{n}\n", "0".repeat(64)))));
    capped(&scratch, 900, "verify SHA256SUMS --ignore-missing").exits(1).says("256 MiB for the findings");
}

#[test]
fn facts_take_no_more_memory_than_the_items() {
    let scratch = Scratch::new();
    scratch.write("r/a.tap", format!("TAP version 13\n1..100000\n{}", "ok\n".repeat(100_000)));
    let facts = capped(&scratch, 40, "facts r").exits(0).json();
    assert_eq!(facts["entries"][0]["tests"]["items"].as_array().unwrap().len(), 100_000);
}

#[test]
fn many_bundles_in_a_compressed_tar_past_what_is_kept_in_memory_get_their_own_files() {
    let (scratch, mut files) = (Scratch::new(), Vec::new());
    for number in (0..40u8).map(|number| number * 3 % 40) {
        let content = vec![number; 3 << 20];
        let listed = if number == 33 { sha256(b"") } else { sha256(&content) };
        files.push((format!("{number:02}/SHA256SUMS"), format!("{listed}  data\n").into_bytes()));
        files.push((format!("{number:02}/data"), content));
    }
    scratch.write("all", zstd::encode_all(tar(&files).as_slice(), 1).unwrap());
    let report = capped(&scratch, 500, "verify all -r --json").exits(1).json();
    let verdicts: Vec<_> = report["bundles"].as_array().unwrap().iter().map(|bundle| bundle["ok"] == true).collect();
    assert_eq!(verdicts, Vec::from_iter((0..40).map(|number| number != 33)));
}

#[test]
fn a_document_with_a_flood_of_errors_is_refused_with_a_sample() {
    let flood = || vec![json!({}); 100_000];
    for (file, list, code) in [
        (MANIFEST, "/entries", "bundle-schema-invalid"),
        (INDEX, "/entries", "archive-index-schema"),
        (BUILD, "/commands", "schema"),
    ] {
        let bundle = Scratch::of("valid-1.2.0");
        let mut document = bundle.json(file);
        *document.pointer_mut(list).unwrap() = flood().into();
        let run = capped(bundle.write(file, document.to_string()), 200, "verify . --no-replay --json").exits(1);
        assert!(
            run.says("10,000 errors").says("Only the first").says(code).json()["findings"].as_array().unwrap().len()
                < 110,
            "{file}"
        );
    }
}

#[test]
fn entries_with_a_flood_of_errors_in_all_are_refused() {
    let bundle = Scratch::of("valid-1.0.0");
    let mut pack = bundle.json(BUILD);
    pack["unresolvedQuestions"] = vec!["?"; 300_000].into();
    capped(bundle.write(BUILD, pack.to_string()), 900, "verify . --json")
        .codes(&["limit-exceeded"])
        .says("200,000 errors")
        .says("Fewer entries");
}

#[test]
fn few_open_files_are_enough() {
    let scratch = Scratch::new();
    (0..300).for_each(|number| _ = scratch.write(&format!("d/{number}/a/b"), "x"));
    scratch.draft("d", "1.0.0", "--fixture").exits(0);
    scratch.shell("ulimit -n 16; exec evidence verify d --jobs 2").exits(0);
    scratch.shell("ulimit -n 24; exec evidence verify d --jobs 64").exits(0);
}

#[test]
fn files_that_turn_into_links_and_pipes_during_a_run_never_hang_it() {
    let bundle = Scratch::of("valid-1.0.0");
    let churn =
        "while [ ! -e stop ]; do mkfifo t; mv t $f; ln -s ../real t; mv t $f; echo '{}' > t; mv t $f; rm $f; done";
    bundle.write("real", bundle.read(BUILD)).remove(BUILD);
    let mut churning = bundle.command("sh").args(["-c", churn]).env("f", BUILD).spawn().unwrap();
    let runs: Vec<_> = (0..30).map(|_| bundle.verify(".")).collect();
    bundle.write("stop", "");
    churning.wait().unwrap();
    runs.into_iter().for_each(|run| _ = run.exits(1).json());
}

#[test]
fn more_than_two_million_archive_members_are_refused() {
    let folder = tar_member("d/", tar::EntryType::Directory, 0, b"");
    let thousand = zstd::encode_all(&folder.repeat(1000)[..], 1).unwrap();
    let scratch = Scratch::new();
    capped(scratch.write("many", thousand.repeat(2001)), 200, "verify many --json")
        .codes(&["limit-exceeded"])
        .says("2,000,000");
}

#[test]
fn what_is_nested_or_named_past_a_limit_is_refused_in_an_archive_too() {
    let scratch = Scratch::new();
    for (name, limit) in [("d/".repeat(129) + "x", "128 levels"), ("x".repeat(4097), "4,096 bytes")] {
        let files = vec![(name, Vec::new())];
        for archive in [tar(&files), zip(&files)] {
            capped(scratch.write("a", archive), 100, "verify a --json").codes(&["limit-exceeded"]).says(limit);
        }
    }
}

#[test]
fn a_parsed_member_past_512_mib_is_refused_however_small_its_archive() {
    let header = tar_member(MANIFEST, tar::EntryType::Regular, 513 << 20, b"");
    let frame = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let archive = [frame(&header), frame(&vec![0; 1 << 20]).repeat(514)].concat();
    capped(Scratch::new().write("a", archive), 100, "verify a --json").codes(&["limit-exceeded"]).says("512 MiB");
}

#[test]
fn xml_entities_are_never_expanded() {
    let levels: String =
        (1..10).map(|level| format!("<!ENTITY e{level} '{}'>", format!("&e{};", level - 1).repeat(10))).collect();
    for declarations in [format!("<!ENTITY e0 'ha'>{levels}"), "<!ENTITY e9 SYSTEM 'outside.txt'>".into()] {
        let scratch = Scratch::new();
        scratch
            .write("d/a.xml", format!("<!DOCTYPE t [{declarations}]><testsuite><testcase>&e9;</testcase></testsuite>"));
        capped(&scratch, 48, "draft d --fixture --project p --version 1.0.0")
            .exits(1)
            .says("entity declarations are refused");
    }
}

const COMMANDS: [&str; 8] = [
    "verify b",
    "report b --format html",
    "draft b/evidence --fixture --project p --version 0.5.0",
    "payload b",
    "index b",
    "pack b",
    "explain",
    "--help",
];

#[test]
fn a_closed_output_is_quiet_and_keeps_the_verdict() {
    let scratch = Scratch::new();
    scratch.copy("evidence-bundles/valid-1.3.0", "b").copy("evidence-bundles/invalid-hash", "bad");
    for (command, exit) in COMMANDS.map(|command| (command, 0)).into_iter().chain([("verify bad --json", 1)]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let piped = scratch.command("evidence").args(command.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((piped.status.code(), piped.stderr.len()), (Some(exit), 0), "{command}");
        assert_eq!(scratch.shell(&format!("evidence {command} >&- 2>&-")).exit, exit, "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_no_pass() {
    let scratch = Scratch::new();
    scratch.copy("evidence-bundles/valid-1.3.0", "b");
    for command in COMMANDS {
        scratch.shell(&format!("evidence {command} >/dev/full")).exits(2).says("cannot write");
    }
}
