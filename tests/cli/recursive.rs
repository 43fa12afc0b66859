//! Nothing that looks like evidence is passed over, beside a manifest or under `--recursive`.

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::sources::{files, gzip, tar, zip};
use crate::support::*;
use crate::{bags, elizaos, orcy, riptide};

/// `R/a` is a good release. `good` and `bad` lie outside `R`, and `bad` has a changed file.
fn releases() -> Scratch {
    let scratch = Scratch::new();
    for folder in ["R/a", "good", "bad"] {
        scratch.write(&format!("{folder}/app"), "app").draft(folder, "1.0.0", "").exits(0);
        scratch.sign(folder, 1);
    }
    scratch.write("bad/app", "APP");
    scratch
}

fn search(scratch: &Scratch, more: &str) -> Run {
    scratch.verify(&format!("R -r --trust key-1.pub {more}"))
}

/// Each target of a batch with its codes, as `R/b: hash-mismatch`.
fn verdicts(run: &Run) -> Vec<String> {
    let line = |bundle: &Value| {
        let codes: Vec<_> = bundle["codes"].as_array().unwrap().iter().map(|code| code.as_str().unwrap()).collect();
        format!("{}: {}", bundle["target"].as_str().unwrap(), codes.join(","))
    };
    run.json()["bundles"].as_array().unwrap().iter().map(line).collect()
}

fn list_of(name: &str, bytes: &[u8]) -> String {
    format!("{}  {name}\n", sha256(bytes))
}

#[test]
fn every_bundle_in_an_archive_is_verified_whatever_the_archive_is_called() {
    let scratch = releases();
    let (good, bad) = (files(&scratch, "good", "good/"), files(&scratch, "bad", "bad/"));
    let readme = vec![("README".to_owned(), b"hello".to_vec())];
    scratch.write("R/one.zip", zip(&good)).write("R/odd.bin", gzip(&tar(&bad)));
    scratch.write("R/readme.tar", tar(&[bad.clone(), readme.clone()].concat()));
    scratch.write("R/two.tgz", gzip(&tar(&[bad, good].concat())));
    scratch.write("R/plain.zip", zip(&readme)).write("R/build.log.gz", gzip(b"built\n"));
    for jobs in [1, 4] {
        let run = search(&scratch, &format!("--jobs {jobs}")).exits(1).warns(&[]);
        let expected = [
            "R/a: ",
            "R/odd.bin: hash-mismatch",
            "R/one.zip: ",
            "R/readme.tar/bad: hash-mismatch",
            "R/two.tgz/bad: hash-mismatch",
            "R/two.tgz/good: ",
        ];
        assert_eq!(verdicts(&run), expected);
    }
}

#[test]
fn an_unreadable_archive_is_an_error_unless_a_list_pins_it() {
    let scratch = releases();
    let whole = gzip(&tar(&files(&scratch, "good", "")));
    let cut = &whole[..whole.len() / 2];
    for name in ["b.tar.gz", "b.bin"] {
        scratch
            .write(&format!("R/d/{name}"), cut)
            .write("R/d/other", "x")
            .write("R/d/SHA256SUMS", list_of("other", b"x"));
        let run = scratch.verify("R -r").exits(1);
        assert!(verdicts(&run).contains(&format!("R/d/{name}: container-invalid")), "{:?}", verdicts(&run));
        scratch.write("R/d/SHA256SUMS", list_of(name, cut));
        assert_eq!(verdicts(&scratch.verify("R -r").exits(0)), ["R/a: ", "R/d/SHA256SUMS: "]);
        scratch.remove(&format!("R/d/{name}"));
    }
}

#[test]
fn a_package_that_a_list_pins_is_searched_only_for_bundles() {
    let scratch = releases();
    let loose = ("src/vendor/SHA256SUMS".to_owned(), list_of("gone", b"").into_bytes());
    let readme = ("README".to_owned(), Vec::new());
    let package = tar(&[files(&scratch, "bad", "bad/"), vec![loose, readme]].concat());
    scratch.write("R/d/p.tar", &package);
    let unpinned = ["R/a: ", "R/d/p.tar/bad: hash-mismatch", "R/d/p.tar/src/vendor/SHA256SUMS: entry-missing"];
    assert_eq!(verdicts(&scratch.verify("R -r")), unpinned);
    scratch.write("R/d/SHA256SUMS", list_of("p.tar", &package));
    assert_eq!(verdicts(&scratch.verify("R -r")), ["R/a: ", "R/d/SHA256SUMS: ", "R/d/p.tar/bad: hash-mismatch"]);
}

#[test]
fn an_archive_that_cannot_be_opened_where_it_lies_is_reported() {
    for (name, exit) in [("inner.zip", 1), ("inner.bin", 0)] {
        let scratch = releases();
        scratch.write(&format!("R/{name}"), zip(&files(&scratch, "bad", "")));
        scratch.write("outer.tar", tar(&files(&scratch, "R", "")));
        for step in ["init -q", "add R", "commit -qm one"] {
            scratch.git(step);
        }
        for target in ["outer.tar", "R --repo . --ref main"] {
            scratch.verify(&format!("{target} -r")).exits(exit).says("evidence-not-verified").says(name);
            scratch.verify(&format!("{target} -r --strict")).codes(&["evidence-not-verified"]);
        }
    }
}

#[test]
fn what_is_wrong_with_an_archive_is_reported_once_wherever_it_lies() {
    let scratch = releases();
    let both = [files(&scratch, "good", "x/"), files(&scratch, "good", "y/")].concat();
    let with = |name: &str| zip(&[both.clone(), vec![(name.to_owned(), b"x".to_vec())]].concat());
    for (target, archive) in [("R", "R/z.zip"), ("z.zip", "z.zip")] {
        scratch.write(archive, with("._extra"));
        let run = scratch.verify(&format!("{target} -r --trust key-1.pub")).exits(0);
        assert_eq!(run.json()["findings"].as_array().unwrap().len(), 1, "{}", run.out);
        scratch.verify(&format!("{target} -r --trust key-1.pub --strict")).exits(1);

        scratch.write(archive, with("x/._extra"));
        let run = scratch.verify(&format!("{target} -r --trust key-1.pub --strict")).exits(1);
        assert_eq!((&run.json()["rejected"], &run.json()["codes"]), (&1.into(), &Value::Array(vec![])));
    }
}

#[test]
fn a_signature_whose_manifest_is_gone_is_reported() {
    let scratch = releases();
    scratch.write("R/b/evidence-bundle.sig", scratch.read("good/evidence-bundle.sig"));
    search(&scratch, "").codes(&["evidence-not-verified"]).says("R/b/evidence-bundle.sig");
    for format in crate::outputs::formats() {
        scratch.run(&format!("evidence verify R -r --format {format}")).exits(1).says("evidence-not-verified");
    }
    // Under another name it may be the signature of something that is kept elsewhere.
    scratch.remove("R/b/evidence-bundle.sig").write("R/b/release.sig", scratch.read("good/evidence-bundle.sig"));
    search(&scratch, "").codes(&[]).warns(&["evidence-not-verified"]);
    scratch.run("evidence verify R -r").exits(0).says("belongs to a manifest that is not there");
    scratch.write("R/b/SHA256SUMS", list_of("a", b"a")).write("R/b/a", "a").verify("R -r").codes(&[]).warns(&[]);

    let certified = elizaos::certified("/baseRef", "main".into());
    certified.remove("b/manifest.json").write("a", "a").write("SHA256SUMS", list_of("a", b"a"));
    certified.verify(". -r").codes(&["evidence-not-verified"]);
    certified.remove("b/meta.json").verify(". -r").codes(&[]).warns(&["evidence-not-verified"]);
}

#[test]
fn a_link_is_a_finding_unless_it_leads_to_something_in_the_same_run() {
    for (destination, more, warnings) in [
        ("a", "", &[][..]),
        ("./a/../a/app", "", &[]),
        ("../good", "good", &[]),
        ("../good", "", &["evidence-not-verified"]),
        ("nowhere", "", &["evidence-not-verified"]),
        ("latest", "", &["evidence-not-verified"]),
        ("/", "", &["evidence-not-verified"]),
    ] {
        let scratch = releases();
        symlink(destination, scratch.path("R/latest")).unwrap();
        for step in ["init -q", "add R good", "commit -qm one"] {
            scratch.git(step);
        }
        for source in ["", "--repo . --ref main"] {
            search(&scratch, &format!("{more} {source}")).codes(&[]).warns(warnings);
            search(&scratch, &format!("{more} {source} --strict")).codes(warnings);
        }
    }
    let scratch = releases();
    scratch.write("R/.git/hidden/x", "");
    symlink(".git/hidden", scratch.path("R/latest")).unwrap();
    search(&scratch, "").warns(&["evidence-not-verified"]);
}

#[test]
fn the_findings_of_a_search_reach_the_merge() {
    let scratch = releases();
    let merged = |more: &str| {
        for shard in [1, 2] {
            let run = scratch.run(&format!("evidence verify R -r --shard {shard}/2 --format jsonl {more}"));
            scratch.write(&format!("{shard}.jsonl"), run.out);
        }
        scratch.run("evidence merge 1.jsonl 2.jsonl --json")
    };
    merged("").codes(&[]);
    scratch.run("evidence merge 1.jsonl 2.jsonl").says("who made 1 bundle").says("the warnings of 1 bundle");
    merged("--trust key-1.pub").codes(&[]);
    assert!(!scratch.run("evidence merge 1.jsonl 2.jsonl").out.contains("not checked"));
    symlink("../bad", scratch.path("R/latest")).unwrap();
    assert_eq!(merged("").codes(&[]).warns(&["evidence-not-verified"]).json()["findings"].as_array().unwrap().len(), 1);
    scratch.write("R/b/evidence-bundle.sig", "");
    merged("").codes(&["evidence-not-verified"]);
    scratch.replace("1.jsonl", r#""event":"end","ok":false"#, r#""event":"end","ok":true"#);
    scratch.run("evidence merge 1.jsonl 2.jsonl --json").exits(1).says("shard-invalid");
}

#[test]
fn a_list_beside_another_format_is_verified_too() {
    let old_bundle = Scratch::of("valid-1.2.0");
    for (scratch, name) in [(orcy::task(), "SHA256SUMS"), (bags::bag("1.0"), "checksums.txt"), (old_bundle, "any name")]
    {
        scratch.write("app", "app").write("doc", "doc").write(name, list_of("app", b"app") + &list_of("doc", b"doc"));
        scratch.verify(".").codes(&[]).says("beside it is intact");
        scratch.write("app", "APP");
        scratch.verify(".").codes(&["hash-mismatch"]).says("beside the manifest");
        scratch.verify(". -r").exits(1).says("hash-mismatch");
        scratch.remove("app").verify(".").codes(&["entry-missing"]);
        scratch.verify(". --ignore-missing").says("entry-skipped");
    }
}

#[test]
fn a_list_that_a_manifest_pins_is_only_an_entry() {
    let scratch = Scratch::new();
    scratch.write("R/a/SHA256SUMS", list_of("shipped-elsewhere.tar.gz", b"")).release("R/a", "1.0.0", "");
    scratch.verify("R/a --trust key-1.pub --strict").codes(&[]);
    assert_eq!(verdicts(&search(&scratch, "--strict").exits(0)), ["R/a: "]);
}

#[test]
fn evidence_inside_a_bundle_that_need_not_list_it_is_reported() {
    let scratch = releases();
    scratch.copy("evidence-bundles/valid-1.2.0", "old").verify("old -r --strict").codes(&[]);
    for (name, bytes) in [
        ("old/more/evidence-bundle.json", scratch.read("bad/evidence-bundle.json").into_bytes()),
        ("old/more/b.zip", zip(&files(&scratch, "bad", ""))),
        ("old/more/evidence-bundle.sig", Vec::new()),
    ] {
        scratch.write(name, bytes).verify("old --strict").codes(&[]);
        assert_eq!(verdicts(&scratch.verify("old -r --strict").exits(1)), ["old: evidence-not-verified"], "{name}");
        scratch.remove(name);
    }
    scratch.write("old/more/b.zip", zip(&vec![("README".into(), Vec::new())])).verify("old -r --strict").codes(&[]);
}

#[test]
fn outputs_that_mix_many_bundles_say_which_one_a_finding_is_of() {
    let scratch = releases();
    for name in ["one", "two"] {
        scratch.write(&format!("L/{name}/SHA256SUMS"), list_of("a", b"a")).write(&format!("L/{name}/a"), "A");
    }
    scratch.write("L/both.tar", tar(&[files(&scratch, "bad", "x/"), files(&scratch, "bad", "y/")].concat()));
    let outside = |format| scratch.shell(&format!("cd R; evidence verify -r \"$HOME/L\" --format {format}")).exits(1);
    outside("sarif")
        .says(r#""uri": "one/a""#)
        .says(r#""uri": "two/a""#)
        .says(r#""uri": "both.tar""#)
        .says("both.tar/y: ");
    outside("github").says("file=one/a,").says("file=two/a,").says("both.tar/x: ");
}

#[test]
fn a_package_within_an_archive_is_no_finding() {
    let scratch = releases();
    scratch.write("R/app.JAR", zip(&vec![("a.class".into(), Vec::new())])).write("R/build.log.gz", gzip(b"built"));
    scratch.write("outer.tar", tar(&files(&scratch, "R", "")));
    scratch.verify("outer.tar -r --trust key-1.pub --strict").codes(&[]);
}

#[test]
fn what_only_resembles_an_archive_that_we_can_open_is_reported() {
    let scratch = releases();
    let bad = files(&scratch, "bad", "");
    let lz4 = std::fs::read(fixtures().join("archives/unreadable/lz4.tar.lz4")).unwrap();
    for (name, bytes) in [
        ("b.zip.gz", gzip(&zip(&bad))),
        ("b.bin", gzip(&gzip(&tar(&bad)))),
        ("b.bin", tar(&bad)[..500].to_vec()),
        ("b.lz4", lz4.clone()),
    ] {
        scratch.write(&format!("R/{name}"), bytes);
        assert_eq!(verdicts(&search(&scratch, "")), ["R/a: ".to_owned(), format!("R/{name}: container-invalid")]);
        scratch.remove(&format!("R/{name}"));
    }
    search(scratch.write("R/build.log.lz4", lz4), "--strict").codes(&[]);
}

#[test]
fn a_folder_or_archive_that_is_never_opened_is_named() {
    let scratch = releases();
    search(scratch.write("R/.env", "A=b").write("R/.env.local", ""), "--strict").codes(&[]);
    for name in ["R/.env.prod/evidence-bundle.json", "R/.env.tar"] {
        search(scratch.write(name, ""), "--strict").codes(&["evidence-not-verified"]).says("never opened");
    }
    assert_eq!(search(&scratch, "").json()["findings"].as_array().unwrap().len(), 2);
}

#[test]
fn a_list_is_missed_by_its_signature_unless_it_lies_one_folder_up() {
    let scratch = releases();
    scratch.write("R/l/sigs/SHA256SUMS.sig", scratch.ssh_signature(b"", 1));
    scratch.write("R/l/sigs/a", "a").write("R/l/sigs/a.sha256", list_of("a", b"a"));
    scratch.verify("R -r").codes(&["evidence-not-verified"]);
    scratch.write("R/l/a", "a").write("R/l/SHA256SUMS", list_of("a", b"a")).verify("R -r").codes(&[]).warns(&[]);
}

#[test]
fn a_list_that_another_list_pins_is_only_an_entry() {
    let (scratch, stale) = (Scratch::new(), list_of("gone", b""));
    scratch.write("l/app.sha256", &stale).write("l/sub/SHA256SUMS", &stale);
    scratch
        .write("l/SHA256SUMS", list_of("app.sha256", stale.as_bytes()) + &list_of("sub/SHA256SUMS", stale.as_bytes()));
    scratch.verify("l").codes(&[]);
    assert_eq!(verdicts(&scratch.verify("l -r")), ["l/SHA256SUMS: "]);

    // Neither of two lists that name each other can answer for the other, and a list cannot hide a bundle.
    scratch.write("l/app.sha256", list_of("SHA256SUMS", b"")).verify("l").codes(&["target-ambiguous"]);
    assert_eq!(verdicts(&scratch.verify("l -r")).len(), 2);
    let scratch = releases();
    scratch
        .write("SHA256SUMS", list_of("bad/evidence-bundle.json", scratch.read("bad/evidence-bundle.json").as_bytes()));
    assert!(verdicts(&scratch.verify(". -r")).contains(&"bad: hash-mismatch".to_owned()));
}

#[test]
fn ordinary_files_beside_a_list_are_not_taken_for_broken_lists() {
    let good = list_of("app", b"app");
    for (name, content) in [
        ("build.log", format!("{good}build done\n")),
        ("NOTES.md", format!("# Checksums\n{good}\nThank you all.\n")),
        ("REVISION", format!("{COMMIT} app\n")),
        ("SHA256SUMS.old", list_of("app", b"older")),
    ] {
        let scratch = Scratch::new();
        scratch.write("app", "app").write("SHA256SUMS", &good).write(name, content);
        for flags in ["--strict", "--strict -r"] {
            assert_eq!(scratch.verify(&format!(". {flags}")).exit, 0, "{name} {flags}");
        }
    }
}

#[test]
fn a_list_of_any_name_is_found_even_if_all_its_files_are_gone() {
    let scratch = releases();
    scratch.write("R/l/hashes.txt", list_of("gone", b"")).write("R/m/B2SUMS", list_of("gone", b""));
    scratch.write("R/n/commits.txt", format!("{COMMIT} Fix\n")).write("R/n/log.txt", list_of("gone", b"") + "done\n");
    let run = scratch.verify("R -r").warns(&[]);
    assert_eq!(verdicts(&run), ["R/a: ", "R/l/hashes.txt: entry-missing", "R/m/B2SUMS: entry-missing"]);
}

#[test]
fn a_list_does_not_hide_the_pack_that_a_tool_left_below_it() {
    let scratch = riptide::pack(".riptide/pack/tide");
    scratch.write(".git/HEAD", "").write("app", "app").write("SHA256SUMS", list_of("app", b"app"));
    scratch.verify(".").codes(&[]).says("(riptide) beside it is intact");
    scratch.replace("out/result.json", r#""seed":7"#, r#""seed":8"#);
    scratch.verify(".").codes(&["canonical-hash-mismatch"]).says(r#""path": ".riptide/pack/tide/"#);
    scratch.verify(". --kind checksums").codes(&[]).says("which --kind leaves out");
}

#[test]
fn the_files_of_a_list_beside_the_target_are_scanned_when_that_is_asked_for() {
    let scratch = orcy::task();
    scratch.write("app", token()).write("SHA256SUMS", list_of("app", token().as_bytes()));
    scratch.verify(".").codes(&[]);
    scratch.verify(". --scan-secrets").codes(&["secret-like-content"]);
    scratch.remove("app").verify(". --ignore-missing").codes(&[]).warns(&["entry-skipped"]);
}

#[test]
fn an_old_bundle_hides_neither_a_broken_archive_nor_a_link_that_leaves_it() {
    let scratch = releases();
    scratch.copy("evidence-bundles/valid-1.2.0", "old");
    symlink("evidence", scratch.path("old/inside")).unwrap();
    scratch.verify("old -r --strict").exits(0);
    symlink("../bad", scratch.path("old/outside")).unwrap();
    scratch.verify("old -r").exits(0).says("leads out of the bundle");
    scratch.write("old/x.tar.gz", "junk").verify("old -r").exits(1).says("is an archive that cannot be read");
}

#[test]
fn an_evidence_branch_is_searched_like_a_folder() {
    for (name, content, code) in [
        ("b/evidence-bundle.sig", String::new(), "evidence-not-verified"),
        ("b/hashes.txt", list_of("gone", b""), "entry-missing"),
    ] {
        let scratch = releases();
        scratch.git("init -q w");
        scratch
            .shell("evidence publish good --repo w --branch e --path a >stream; git -C w fast-import --quiet <stream")
            .exits(0);
        scratch.git("-C w checkout -q e");
        scratch.write(&format!("w/{name}"), content).git("-C w add .");
        scratch.git("-C w commit -qm more");
        scratch.verify(". --repo w --ref e").codes(&[code]);
    }
}

#[test]
fn shards_that_saw_different_archives_are_not_merged() {
    let scratch = releases();
    let both = |folder| tar(&[files(&scratch, "good", "x/"), files(&scratch, folder, "y/")].concat());
    for (one, other) in
        [(tar(&files(&scratch, "good", "")), tar(&files(&scratch, "bad", ""))), (both("good"), both("bad"))]
    {
        for (shard, archive) in [(1, one), (2, other)] {
            let run = scratch
                .write("R/b.tar", archive)
                .run(&format!("evidence verify R -r --shard {shard}/2 --format jsonl"));
            scratch.write(&format!("{shard}.jsonl"), run.out);
        }
        scratch.run("evidence merge 1.jsonl 2.jsonl").exits(1).says("shard-mismatch");
    }
}

#[test]
fn the_last_line_of_a_search_gives_the_verdict_on_the_run() {
    let scratch = releases();
    let last_line = |exit| {
        let run = scratch.run("evidence verify R -r --trust key-1.pub").exits(exit);
        assert!(!run.out.contains("no signature checked"), "{}", run.out);
        if exit == 0 { run.out } else { run.err }.lines().last().unwrap().to_owned()
    };
    scratch.shell("ln -s nowhere R/link").exits(0);
    assert_eq!(last_line(0), "1 bundle: 1 verified, 0 rejected");
    scratch.write("R/gone/evidence-bundle.sig", "");
    assert_eq!(last_line(1), "1 bundle: 1 verified, 0 rejected; the run as a whole is rejected");
}

#[test]
fn a_bundles_shard_follows_from_the_sha256_of_its_path() {
    let scratch = Scratch::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names {
        scratch.copy("evidence-bundles/valid-1.0.0", &format!("R/{name}"));
    }
    for shard in 1..=3 {
        let is_its = |name: &&str| u32::from_str_radix(&sha256(name.as_bytes())[..8], 16).unwrap() % 3 + 1 == shard;
        let expected: Vec<_> = names.into_iter().filter(is_its).map(|name| format!("R/{name}: ")).collect();
        assert_eq!(verdicts(&scratch.verify(&format!("R -r --shard {shard}/3"))), expected);
    }
}

#[test]
fn an_archive_within_an_archive_is_reported_unless_it_is_a_package() {
    let scratch = releases();
    let inner = zip(&files(&scratch, "good", ""));
    for (name, exit) in [("lib.jar", 0), ("inner.zip", 1)] {
        let members = [files(&scratch, "good", "good/"), vec![(name.to_owned(), inner.clone())]].concat();
        search(scratch.write("R/outer.tar", tar(&members)), "--strict").exits(exit);
    }
}
