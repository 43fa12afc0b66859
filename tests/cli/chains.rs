//! Chains through several lists, Debian's and Helm's indexes, clear-signed files, and `--complete`.
//!
//! gpg clear-signed the files of `fixtures/chains` with the key `packager.asc`, whose secret half was not kept.

use std::io::Write;

use serde_json::{Value, json};

use crate::downloads::md5;
use crate::limits::grow;
use crate::support::*;

const KEY: &str = "--trust key-1.pub";
const PACKAGER: &str = "--trust packager.asc";
const NOT_COVERED: &[&str] = &["artifact-not-covered"];
const CHANGED: &[&str] = &["hash-mismatch"];
const RENAMED: &[&str] = &["artifact-name-differs"];
const MISSING: &[&str] = &["entry-missing"];
const EXPIRED: &[&str] = &["list-expired"];

const LAMP: &str = "pool/main/l/lamp/lamp_2-1_all.deb";
const PACKAGES: &str = "r/dists/stable/main/binary-all/Packages.gz";
const RELEASE: &str = "r/dists/stable/Release";

fn line(name: &str, content: &str) -> String {
    format!("{}  {name}\n", sha256(content.as_bytes()))
}

fn row(name: &str, content: &[u8]) -> String {
    format!(" {} {:8} {name}\n", sha256(content), content.len())
}

fn package(path: &str, content: &str) -> String {
    let (size, sha256) = (content.len(), sha256(content.as_bytes()));
    format!("Package: lamp\nVersion: 3:2-1\nArchitecture: all\nFilename: {path}\nSize: {size}\nSHA256: {sha256}\n\n")
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn signed(scratch: &Scratch, name: &str, content: &str, seed: u8) {
    scratch.write(name, content).write(&format!("{name}.sig"), scratch.ssh_signature(content.as_bytes(), seed));
}

/// Publishes this `Packages` in the repository `r`. Its `Release` also names an index that is not kept.
fn publish(scratch: &Scratch, packages: &str, fields: &str) {
    let rows =
        row("main/binary-all/Packages", packages.as_bytes()) + &row("main/binary-all/Packages.gz", &gzip(packages));
    scratch.write(PACKAGES, gzip(packages));
    signed(scratch, RELEASE, &format!("Suite: stable\n{fields}SHA256:\n{rows}"), 1);
}

fn repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(&format!("r/{LAMP}"), "lamp");
    publish(&scratch, &package(LAMP, "lamp"), "");
    scratch
}

fn with_key(scratch: &Scratch, arguments: &str) -> Run {
    scratch.artifact(&format!("{arguments} {KEY}"))
}

fn first_link(run: &Run) -> Value {
    run.json()["artifacts"][0]["chain"][0].clone()
}

/// `d/app` under so many lists, each of which pins the one before. Only the last is signed.
fn nested(lists: usize) -> Scratch {
    let scratch = Scratch::new();
    let (mut name, mut content) = ("app".to_owned(), "app".to_owned());
    for number in 1..=lists {
        scratch.write(&format!("d/{name}"), &content);
        (name, content) = (format!("{number}-checksums.txt"), line(&name, &content));
    }
    signed(&scratch, &format!("d/{name}"), &content, 1);
    scratch
}

#[test]
fn a_chain_has_at_most_four_lists_and_the_report_shows_each() {
    let scratch = nested(4);
    let run = with_key(&scratch, "d --strict").codes(&[]);
    let link = first_link(&run);
    assert_eq!(link["list"], "d/1-checksums.txt");
    assert_eq!(link["pinnedBy"], json!(["d/2-checksums.txt", "d/3-checksums.txt", "d/4-checksums.txt"]));
    jsonschema::validate(&scratch.run("evidence schema verification").json(), &run.json()).unwrap();
    scratch.run(&format!("evidence verify-artifact d/app {KEY}")).exits(0).says("list       d/3-checksums.txt");
    with_key(&nested(5), "d").codes(&["limit-exceeded"]).says("4 lists in a chain");
}

#[test]
fn a_list_is_pinned_only_by_a_strong_digest_under_its_own_name() {
    let (scratch, inner) = (nested(2), line("app", "app"));
    let pinned_by = |outer: &str| {
        signed(&scratch, "d/2-checksums.txt", outer, 1);
        with_key(&scratch, "d/app")
    };
    pinned_by(&line("1-checksums.txt", "other")).codes(CHANGED);
    pinned_by(&line("old/checksums.txt", &inner)).codes(RENAMED);
    pinned_by(&format!("{}  1-checksums.txt\n", md5(inner.as_bytes()))).codes(NOT_COVERED).says("MD5");
    pinned_by(&line("1-checksums.txt", &inner)).codes(&[]);
    scratch.remove("d/2-checksums.txt.sig");
    with_key(&scratch, "d/app").codes(&["signature-required"]).says("which pins that");
}

#[test]
fn a_program_that_quotes_a_checksum_is_no_step_of_a_chain() {
    let (scratch, script) = (Scratch::new(), format!("cat <<END\n{}END\n", line("app", "app")));
    scratch.write("d/app", "app").write("d/test-sha256.sh", &script);
    signed(&scratch, "d/SHA256SUMS", &line("test-sha256.sh", &script), 1);
    with_key(&scratch, "d").codes(&["signature-required"]);
}

#[test]
fn apts_copies_of_the_indexes_are_found_beside_a_package() {
    let (scratch, suite) = (repository(), "d/example.org_dists_stable");
    publish(&scratch, &package(LAMP, "lamp"), "Valid-Until: Fri, 01 Jan 2027 00:00:00 UTC\n");
    scratch.write("d/lamp_3%3a2-1_all.deb", "lamp").cp(PACKAGES, &format!("{suite}_main_binary-all_Packages.gz"));
    signed(&scratch, &format!("{suite}_Release"), &scratch.read(RELEASE), 1);
    with_key(&scratch, "d --strict").codes(&[]);
    with_key(&scratch, &format!("{suite}_Release --now 2027-01-02")).codes(EXPIRED);
    with_key(scratch.cp(PACKAGES, &format!("{suite}_main_binary-arm64_Packages.gz")), "d").codes(RENAMED);
}

const SCOPES: &str = "[[scope]]\nname = 'a'\npaths = ['a/*']\n[[scope.trust]]\nkey = 'key-1.pub'\n\
                      [[scope]]\nname = 'b'\npaths = ['b/*']\n[[scope.trust]]\nkey = 'key-2.pub'\n";

#[test]
fn a_chain_ends_at_the_signers_of_the_files_scope() {
    let (scratch, inner) = (Scratch::new(), line("a/app", "one") + &line("b/app", "two"));
    scratch.write("d/a/app", "one").write("d/b/app", "two").write("d/hashes.txt", &inner).write("p.toml", SCOPES);
    scratch.ssh_signature(b"", 2);
    signed(&scratch, "d/DIGESTS", &line("hashes.txt", &inner), 1);
    let report = scratch.artifact("d --policy p.toml").codes(&["signature-untrusted-key"]).json();
    assert_eq!((&report["artifacts"][0]["ok"], &report["artifacts"][1]["ok"]), (&json!(true), &json!(false)));

    scratch.write("ours.txt", line("hashes.txt", &inner));
    scratch.write("p.toml", format!("{SCOPES}[[scope.trust]]\nchecksums = 'ours.txt'\n"));
    let report = scratch.artifact("d --policy p.toml").codes(&[]).json();
    assert_eq!(report["artifacts"][1]["chain"][0]["pinnedBy"], json!(["ours.txt"]));
}

#[test]
fn a_pattern_does_not_excuse_a_file_at_the_end_of_a_long_chain() {
    let scratch = nested(3);
    signed(&scratch, "d/other", "other", 1);
    scratch.write("d/app", "changed");
    with_key(&scratch, "d --ignore app").codes(CHANGED);
}

#[test]
fn a_package_is_verified_from_anywhere_in_its_repository() {
    let scratch = repository();
    for target in ["r", "r/pool", "r/pool/main/l", &format!("r/{LAMP}")] {
        with_key(&scratch, &format!("{target} --strict --complete")).codes(&[]);
    }
    let link = first_link(&with_key(&scratch, "r/pool"));
    assert_eq!((&link["list"], &link["pinnedBy"]), (&json!(PACKAGES), &json!([RELEASE])));
    scratch.shell("cd r/pool/main/l && evidence verify-artifact lamp --trust ../../../../key-1.pub").exits(0);
    scratch.artifact("r --allow-unsigned").codes(&[]);

    let by_hash = format!("r/dists/stable/main/binary-all/by-hash/SHA256/{}", sha256(&scratch.bytes(PACKAGES)));
    with_key(scratch.cp(PACKAGES, &by_hash), "r").codes(&[]);
}

#[test]
fn paths_and_sizes_in_a_repository_are_exact() {
    let scratch = repository();
    scratch.write("r/pool/main/l/other/lamp_2-1_all.deb", "lamp");
    with_key(&scratch, "r").codes(RENAMED);
    with_key(&scratch, &format!("r/pool --checksums {PACKAGES} --checksums {RELEASE}")).codes(RENAMED);
    let lamp = || with_key(&scratch, &format!("r/{LAMP}"));
    publish(&scratch, &package(LAMP, "lamp").replace("Size: 4", "Size: 5"), "");
    lamp().codes(&["size-mismatch"]);
    scratch.write(&format!("r/{LAMP}"), "forged").write(PACKAGES, gzip(&package(LAMP, "forged")));
    lamp().codes(CHANGED).says("Packages.gz` has changed");
}

#[test]
fn a_lone_package_is_matched_by_its_name_in_the_pool_or_by_apts() {
    let scratch = repository();
    scratch.cp(PACKAGES, "lists/example.org_dists_stable_main_binary-all_Packages.gz");
    let lists = format!("--checksums lists/example.org_dists_stable_main_binary-all_Packages.gz --checksums {RELEASE}");
    let lone = |path: &str, content: &str| with_key(scratch.write(path, content), &format!("{path} {lists}"));
    lone("d/lamp_2-1_all.deb", "lamp").codes(&[]);
    lone("pool/intake/lamp_2-1_all.deb", "lamp").codes(&[]);
    lone("d/lamp_3%3a2-1_all.deb", "lamp").codes(&[]);
    lone("d/lamp_4%3a2-1_all.deb", "lamp").codes(RENAMED);
    lone("d/lamp_3%3a2-1_all.deb", "lump").codes(CHANGED);
    with_key(&scratch, &format!("sha256:{} {lists}", sha256(b"lamp"))).codes(&[]);
}

#[test]
fn a_flat_repository_and_a_source_index_are_found_by_name() {
    let scratch = Scratch::new();
    let sources = format!("Package: lamp\nDirectory: src\nChecksums-Sha256:\n{}", row("lamp_2.tar.xz", b"source"));
    let packages = package("./lamp.deb", "lamp");
    scratch.write("f/lamp.deb", "lamp").write("f/src/lamp_2.tar.xz", "source");
    scratch.write("f/Packages", &packages).write("f/Sources", &sources);
    let rows = row("Packages", packages.as_bytes()) + &row("Sources", sources.as_bytes());
    signed(&scratch, "f/Release", &format!("SHA256:\n{rows}"), 1);
    with_key(&scratch, "f --strict --complete").codes(&[]);
}

#[test]
fn an_index_that_could_be_read_in_two_ways_covers_nothing() {
    let (scratch, good) = (repository(), package(LAMP, "lamp"));
    for (packages, why) in [
        (good.replace("Size:", "filename: other.deb\nSize:"), "a field twice"),
        (good.replace("\n\n", "\n \n") + &package("other.deb", "other"), "only spaces"),
        (good.replace("Size: 4", "Size: +4"), "not a number"),
        (good.clone() + &package("../other.deb", "other"), "beneath the index"),
        (good.replace("\nSize", "\n more\nSize"), "goes on in the next"),
    ] {
        publish(&scratch, &packages, "");
        with_key(&scratch, "r").codes(&["artifact-not-covered", "checksum-line-invalid"]).says(why);
    }
    with_key(&scratch, &format!("{RELEASE} --checksums {PACKAGES}")).codes(&["checksum-line-invalid"]);
    publish(&scratch, &good, "Valid-Until: soon\n");
    with_key(&scratch, "r/pool").exits(1).says("Valid-Until is not a date");
}

#[test]
fn a_size_is_never_taken_for_the_start_of_a_name() {
    let scratch = Scratch::new();
    scratch.write("d/3 app", "app");
    signed(&scratch, "d/SHA256SUMS", &format!(" {} 3 app\n", sha256(b"app")), 1);
    with_key(&scratch, "d").codes(NOT_COVERED);
    scratch.verify("d/SHA256SUMS").exits(1).says("a size before the name");
    signed(&scratch, "d/SHA256SUMS", &line("3 app", "app"), 1);
    with_key(&scratch, "d").codes(&[]);
}

#[test]
fn a_file_that_only_has_the_name_of_an_index_is_an_ordinary_download() {
    let scratch = Scratch::new();
    for name in ["Release", "Packages.gz", "board.dsc", "app.changes", "run.prov"] {
        signed(&scratch, &format!("d/{name}"), "Files:\n see the manual\n", 1);
    }
    with_key(&scratch, "d --strict --complete").codes(&[]);
}

#[test]
fn a_release_vouches_for_nothing_after_its_valid_until() {
    let scratch = repository();
    publish(&scratch, &package(LAMP, "lamp"), "Valid-Until: Tue, 01 Dec 2026 14:00:00 +0200\n");
    with_key(&scratch, "r --now 2026-12-01T12:00:00Z").codes(&[]);
    for target in ["r", "r/pool", RELEASE] {
        with_key(&scratch, &format!("{target} --now 2026-12-01T12:00:01Z")).codes(EXPIRED);
    }
    // Another suite that has the package is enough.
    scratch.cp(PACKAGES, "r/dists/next/main/binary-all/Packages.gz");
    let rows = row("main/binary-all/Packages.gz", &scratch.bytes(PACKAGES));
    signed(&scratch, "r/dists/next/Release", &format!("SHA256:\n{rows}"), 1);
    let run = with_key(&scratch, "r/pool --now 2026-12-02").codes(&[]);
    assert_eq!(first_link(&run)["pinnedBy"], json!(["r/dists/next/Release"]));
}

fn clear_signed(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("chains", ".");
    for name in names {
        scratch.cp(name, &format!("d/{name}"));
    }
    scratch
}

fn by_packager(scratch: &Scratch, arguments: &str) -> Run {
    scratch.artifact(&format!("{arguments} {PACKAGER}"))
}

#[test]
fn in_release_signs_the_release_file_that_has_its_text() {
    let scratch = clear_signed(&["InRelease", "Release"]);
    by_packager(scratch.write("d/main/Contents-all", "files"), "d --strict").codes(&[]);
    by_packager(&scratch, "d/InRelease --now 2027-01-02").codes(EXPIRED);
    by_packager(scratch.replace("d/Release", "stable", "testing"), "d").codes(&["signature-invalid"]);
}

#[test]
fn a_source_package_is_covered_by_the_signed_text_of_its_dsc() {
    let scratch = clear_signed(&["lamp_2.dsc"]);
    by_packager(scratch.write("d/lamp_2.tar.xz", "source"), "d --strict").codes(&[]);
    by_packager(scratch.write("d/lamp_2.tar.xz", "forged"), "d").codes(CHANGED);
    let unsigned = format!("Checksums-Sha256:\n{}\n", row("lamp_2.tar.xz", b"forged"));
    scratch.write("d/lamp_2.dsc", unsigned + &scratch.read("lamp_2.dsc"));
    by_packager(&scratch, "d/lamp_2.tar.xz").codes(&["artifact-not-covered", "signature-invalid"]);
}

#[test]
fn a_chart_is_covered_by_its_prov_and_not_by_its_own_description() {
    let scratch = clear_signed(&["lamp-1.0.0.tgz.prov"]);
    by_packager(&scratch, "d --complete").codes(MISSING);
    by_packager(scratch.write("d/lamp-1.0.0.tgz", "chart"), "d --strict --complete").codes(&[]);
    scratch.write("d/other-1.0.0.tgz", "other").cp("lamp-1.0.0.tgz.prov", "d/other-1.0.0.tgz.prov");
    by_packager(&scratch, "d/other-1.0.0.tgz").codes(NOT_COVERED);
    by_packager(scratch.write("d/other-1.0.0.tgz", "chart"), "d/other-1.0.0.tgz").codes(RENAMED);
}

#[test]
fn a_clear_signed_file_verifies_unless_it_holds_more_than_is_signed() {
    let scratch = clear_signed(&[]);
    let with = |old: &str, new: &str| {
        by_packager(scratch.write("d/notice.txt", scratch.read("notice.txt").replace(old, new)), "d --strict")
    };
    let (begin, end) = ("-----BEGIN PGP SIGNATURE-----\n", "-----END PGP SIGNATURE-----\n");
    with("May", "May").codes(&[]);
    with(begin, &format!("{begin}Version: GnuPG v1\n")).codes(&[]).says("which nobody has signed");
    for (old, new) in [
        ("May", "June".to_owned()),
        (end, format!("{end}more\n")),
        (end, format!("more\n{end}")),
        (begin, format!("{begin}Comment: <b>more</b>\n")),
    ] {
        with(old, &new).codes(&["signature-invalid"]);
    }
    // To a trusted list, it is a file like any other.
    signed(&scratch, "d/SHA256SUMS", &line("notice.txt", &scratch.read("d/notice.txt")), 1);
    by_packager(&scratch, &format!("d {KEY} --strict")).codes(&[]);
}

#[test]
fn complete_asks_for_the_files_of_a_trusted_list_however_it_is_trusted() {
    let (scratch, inner) = (Scratch::new(), line("dist/app", "app") + &line("lost", "lost"));
    scratch.write("d/app", "app").write("d/hashes.txt", &inner);
    signed(&scratch, "d/SHA256SUMS", &line("hashes.txt", &inner), 1);
    signed(&scratch, "elsewhere/list", &inner, 1);
    scratch.write("e/app", "app").write("elsewhere/lost", "lost");
    scratch.write("p.toml", "[[trust]]\nchecksums = 'elsewhere/list'\n");
    let runs = ["d", "d/app", "d --ignore lost", "e --checksums elsewhere/list", "e --policy p.toml"];
    for arguments in runs {
        with_key(&scratch, arguments).codes(&[]);
        let report = with_key(&scratch, &format!("{arguments} --complete")).codes(MISSING).says("lost").json();
        assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    }
    scratch.write("d/lost", "lost").write("e/lost", "lost");
    signed(&scratch, "d/mirror-checksums.txt", &line("never", "never"), 2);
    for arguments in runs {
        with_key(&scratch, &format!("{arguments} --complete")).codes(&[]).says("whether every file is there");
    }
}

#[test]
fn complete_asks_for_the_file_of_a_signature() {
    let scratch = nested(1);
    signed(&scratch, "d/lost.bin", "lost", 1);
    with_key(scratch.remove("d/lost.bin"), "d").codes(&[]);
    with_key(&scratch, "d --complete").codes(MISSING).says("d/lost.bin` is not there");
    with_key(&scratch, "d --complete --ignore lost.bin").codes(&[]);
}

#[test]
fn complete_keeps_to_the_chosen_scopes_and_to_their_signers() {
    let scratch = Scratch::new();
    scratch.write("d/a/app", "one").write("d/b/app", "two").write("p.toml", SCOPES);
    signed(&scratch, "d/SHA256SUMS", &(line("a/app", "one") + &line("b/never", "never")), 1);
    signed(&scratch, "d/b/SHA256SUMS", &line("app", "two"), 2);
    scratch.artifact("d --policy p.toml --complete").codes(&[]);
    signed(&scratch, "d/b/SHA256SUMS", &(line("app", "two") + &line("lost", "lost")), 2);
    scratch.artifact("d --policy p.toml --complete").codes(MISSING);
    scratch.artifact("d --policy p.toml --complete --scope a").codes(&[]);
}

#[test]
fn complete_asks_for_the_packages_of_the_named_part_of_a_mirror() {
    let scratch = repository();
    publish(&scratch, &(package(LAMP, "lamp") + &package("pool/main/w/wick/wick.deb", "wick")), "");
    with_key(&scratch, "r --complete").codes(MISSING).says("wick.deb");
    with_key(&scratch, "r/pool --complete").codes(MISSING);
    with_key(&scratch, "r/pool/main/l --complete").codes(&[]);
}

#[test]
fn a_folder_may_have_more_source_packages_than_it_may_have_lists() {
    let (scratch, mut rows) = (Scratch::new(), String::new());
    for number in 0..1_100 {
        let dsc = format!("Checksums-Sha256:\n{}", row(&format!("{number}.tar"), number.to_string().as_bytes()));
        scratch.write(&format!("d/{number}.tar"), number.to_string()).write(&format!("d/{number}.dsc"), &dsc);
        rows += &row(&format!("{number}.dsc"), dsc.as_bytes());
    }
    signed(&scratch, "d/all.changes", &format!("Checksums-Sha256:\n{rows}"), 1);
    with_key(&scratch, "d --complete").codes(&[]);
}

#[test]
fn neither_a_crowd_of_lists_nor_a_folder_hides_an_absent_file() {
    let (scratch, inner) = (Scratch::new(), line("two", "two"));
    scratch.write("d/one", "one").write("d/sub/SHA256SUMS", &inner);
    signed(&scratch, "d/SHA256SUMS", &(line("one", "one") + &line("sub/SHA256SUMS", &inner)), 1);
    for number in 0..16 {
        scratch.write(&format!("d/sub/a{number}-checksums.txt"), line("SHA256SUMS", &inner));
    }
    with_key(&scratch, "d").codes(&[]);
    with_key(&scratch, "d --complete").codes(MISSING);

    signed(&scratch, "e/one", "one", 1);
    signed(&scratch, "e/two", "two", 1);
    scratch.remove("e/two").shell("mkdir e/two").exits(0);
    with_key(&scratch, "e --complete").codes(MISSING);
}

#[test]
fn no_padding_hides_text_after_a_clear_signed_file() {
    let scratch = clear_signed(&[]);
    let padded = scratch.read("notice.txt") + &"\n".repeat(3 << 20);
    by_packager(scratch.write("d/notice.txt", padded + "more\n"), "d").codes(&["signature-invalid"]);
    by_packager(scratch.cp("notice.txt", "d/notice.txt"), "d").codes(&[]).lacks("which nobody has signed");
}

#[test]
fn a_trusted_list_does_not_mend_a_trusted_signers_broken_signature() {
    let scratch = clear_signed(&[]);
    let changed = scratch.read("notice.txt").replace("May", "June");
    signed(scratch.write("d/notice.txt", &changed), "d/SHA256SUMS", &line("notice.txt", &changed), 1);
    with_key(&scratch, "d").codes(&[]);
    with_key(&scratch, &format!("d {PACKAGER}")).codes(&["signature-invalid"]);
}

#[test]
fn complete_excuses_a_signature_without_its_file_only_for_a_reason() {
    let scratch = nested(1);
    scratch.write("d/InRelease", "ignored").write("d/lost", "ignored");
    let complete = |flags: &str| with_key(&scratch, &format!("d --complete --ignore InRelease --ignore lost {flags}"));
    let stray = scratch.ssh_signature(b"app", 1);
    for name in ["gone.sig", "lost.bin.sig", "evidence-bundle.zip.sig"] {
        scratch.write(&format!("d/{name}"), &stray);
        complete("").codes(MISSING);
        complete(&format!("--ignore {name}")).codes(&[]);
        complete(&format!("--signature d/{name}")).codes(&[]);
        scratch.remove(&format!("d/{name}"));
    }
    scratch.write("d/Release.gpg", stray);
    complete("").codes(&[]);
    scratch.remove("d/InRelease");
    complete("").codes(MISSING);
}

#[test]
fn complete_asks_for_the_files_of_a_named_list_once_a_chain_leads_from_it() {
    let (scratch, list) = (Scratch::new(), line("app", "app") + &line("gone", "gone"));
    let complete = |name: &str| with_key(&scratch, &format!("d --complete --checksums {name}"));
    signed(&scratch, "d/app", "app", 1);
    scratch.write("l/inner", &list);
    complete("l/inner").codes(&[]);
    signed(&scratch, "l/other", &line("gone", "gone"), 1);
    complete("l/other").codes(MISSING);
    signed(&scratch, "d/SHA256SUMS", &line("inner", &list), 1);
    complete("l/inner").says("`gone` is not there");
}

#[test]
fn a_crowd_higher_up_hides_no_absent_file_either() {
    let (scratch, inner) = (Scratch::new(), line("two", "two"));
    let middle = line("b/SHA256SUMS", &inner);
    scratch.write("d/one", "one").write("d/a/b/SHA256SUMS", &inner).write("d/a/SHA256SUMS", &middle);
    signed(&scratch, "d/SHA256SUMS", &(line("one", "one") + &line("a/SHA256SUMS", &middle)), 1);
    with_key(scratch.write("d/a/b/two", "two"), "d").codes(&[]);
    for number in 0..16 {
        scratch.write(&format!("d/a/{number}-checksums.txt"), line("SHA256SUMS", &middle));
    }
    with_key(&scratch, "d").exits(1).says("16 lists that pin one list");
    with_key(scratch.remove("d/a/b/two"), "d --complete").codes(MISSING);
}

#[test]
fn the_signatures_of_strangers_do_not_crowd_out_a_trusted_one() {
    let scratch = nested(2);
    let list = scratch.bytes("d/2-checksums.txt");
    scratch.write(
        "d/2-checksums.txt.sig",
        (1..=40).rev().map(|seed| scratch.ssh_signature(&list, seed)).collect::<String>(),
    );
    with_key(&scratch, "d").codes(&[]);
}

#[test]
fn a_package_is_no_lone_one_where_its_index_has_its_place() {
    let scratch = repository();
    with_key(scratch.write("r/dists/stable/main/binary-all/lamp_2-1_all.deb", "lamp"), "r").codes(RENAMED);
    signed(&scratch, "some/flat/Packages", &package("a/lamp.deb", "lamp"), 1);
    with_key(scratch.write("some/flat/a/lamp.deb", "lamp"), "some/flat").codes(&[]);
    with_key(scratch.write("some/flat/b/lamp.deb", "lamp"), "some/flat").codes(RENAMED);
}

#[test]
fn a_lone_package_must_agree_in_all_with_one_of_its_namesakes() {
    let scratch = Scratch::new();
    let lone = |name: &str, packages: String| {
        signed(&scratch, "l/Packages", &packages, 1);
        with_key(scratch.write(&format!("d/{name}"), "lamp"), &format!("d/{name} --checksums l/Packages"))
    };
    lone("lamp.deb", package("a/lamp.deb", "lump") + &package("b/lamp.deb", "lamp")).codes(&[]);
    lone("lamp.deb", package("a/lamp.deb", "lamp").replace("Size: 4", "Size: 5")).exits(1).says("size");
    let sha512 = base16ct::lower::encode_string(&<sha2::Sha512 as sha2::Digest>::digest("lamp"));
    lone(
        "lamp.deb",
        package("lamp.deb", "lamp").replace(&format!("SHA256: {}", sha256(b"lamp")), &format!("SHA512: {sha512}")),
    )
    .codes(&[]);
    let epochs: String =
        (1..=3).map(|epoch| package(&format!("{epoch}.deb"), "lamp").replace(" 3:", &format!(" {epoch}:"))).collect();
    for epoch in 1..=3 {
        lone(&format!("lamp_{epoch}%3a2-1_all.deb"), epochs.clone()).codes(&[]);
    }
}

#[test]
fn a_pattern_does_not_excuse_a_package_that_its_index_names() {
    let scratch = repository();
    with_key(scratch.write("r/pool/other.deb", "other"), "r --ignore *.deb").codes(&[]);
    with_key(scratch.write(&format!("r/{LAMP}"), "lump"), "r --ignore *.deb").codes(CHANGED);
}

#[test]
fn a_copy_of_an_index_counts_only_under_its_digest_in_by_hash() {
    let scratch = repository();
    let hex = sha256(&scratch.bytes(PACKAGES));
    for (name, codes) in
        [(format!("by-hash/SHA256/{hex}"), &[][..]), ("by-hash/SHA256/other".into(), RENAMED), (hex, RENAMED)]
    {
        let path = format!("r/dists/stable/main/binary-all/{name}");
        with_key(scratch.cp(PACKAGES, &path), "r").codes(codes);
        scratch.remove(&path);
    }
}

#[test]
fn an_index_of_a_pool_may_be_pinned_under_the_name_of_another_such_index_only() {
    let (scratch, packages) = (Scratch::new(), package("lamp.deb", "lamp"));
    scratch.write("d/lamp.deb", "lamp").write("d/Packages", &packages);
    for (name, codes) in [("Packages.gz", &[][..]), ("notes.txt", RENAMED)] {
        signed(&scratch, "d/SHA256SUMS", &line(name, &packages), 1);
        with_key(&scratch, "d/lamp.deb").codes(codes);
    }
}

#[test]
fn a_suite_is_known_by_its_release_file_which_may_have_md5_too() {
    let (scratch, packages) = (repository(), package(LAMP, "lamp"));
    let index = gzip(&packages);
    publish(&scratch, &packages, &format!("MD5Sum:\n {} {} main/binary-all/Packages.gz\n", md5(&index), index.len()));
    scratch.cp(&format!("{RELEASE}.sig"), "named.sig").remove(&format!("{RELEASE}.sig"));
    with_key(&scratch, &format!("r/{LAMP} --signature named.sig")).codes(&[]);
}

#[test]
fn a_list_is_one_by_its_name_or_by_its_content() {
    for (name, list) in
        [("SHA256SUMS", format!("Our files:\n{}", line("app", "app"))), ("checksums.linux", line("app", "app"))]
    {
        let scratch = Scratch::new();
        scratch.write("d/app", "app").write(&format!("d/{name}"), &list);
        signed(&scratch, "d/all-checksums.txt", &line(name, &list), 1);
        with_key(&scratch, "d/app").codes(&[]);
    }
}

#[test]
fn complete_counts_the_absent_files_that_it_does_not_name() {
    let scratch = Scratch::new();
    let long: String = (0..1003).map(|number| line(&format!("gone-{number}"), "")).collect();
    signed(scratch.write("d/app", "app"), "d/a-checksums.txt", &long, 1);
    signed(&scratch, "d/b-checksums.txt", &(line("app", "app") + &line("rare", "")), 1);
    with_key(&scratch, "d --complete").codes(MISSING).says("`d/rare` is not there").says("names 3 more files");
}

#[test]
fn only_the_index_of_a_pool_may_be_large() {
    let scratch = repository();
    grow(&scratch, RELEASE, (64 << 20) + 1);
    with_key(&scratch, "r").exits(1).says("64 MiB");
    with_key(scratch.write("d/app", "app"), &format!("d/app --checksums {RELEASE}")).exits(1).says("64 MiB");
}

#[test]
fn complete_asks_for_the_packages_of_a_folder_that_has_no_other_below_it() {
    let scratch = repository();
    publish(&scratch, &(package(LAMP, "lamp") + &package("pool/main/l/lamp/gone.deb", "gone")), "");
    with_key(&scratch, "r/pool/main/l/lamp --complete").codes(MISSING);
}

#[test]
fn only_a_named_list_asks_for_a_file_outside_the_scope_of_its_signer() {
    let scratch = Scratch::new();
    scratch.ssh_signature(b"", 2);
    signed(scratch.write("p.toml", SCOPES), "d/a/app", "app", 1);
    for folder in ["d", "l"] {
        signed(&scratch, &format!("{folder}/SHA256SUMS"), &line("gone", "gone"), 1);
    }
    scratch.artifact("d --policy p.toml --complete").codes(&[]);
    scratch.artifact("d --policy p.toml --complete --checksums l/SHA256SUMS").codes(MISSING);
}

#[test]
fn an_index_under_dists_has_no_signature_of_its_own_and_is_not_taken_for_an_empty_file() {
    let scratch = repository();
    scratch.remove(&format!("{RELEASE}.sig")).write("named.sig", scratch.ssh_signature(&scratch.bytes(PACKAGES), 1));
    with_key(&scratch, &format!("r/{LAMP} --signature named.sig")).exits(1);
    let empty = base16ct::lower::encode_string(&<sha2::Sha384 as sha2::Digest>::digest(""));
    signed(&scratch, "r/SHA384SUMS", &format!("{empty}  {}\n", &PACKAGES[2..]), 1);
    with_key(&scratch, &format!("r/{LAMP} --checksums r/SHA384SUMS")).exits(1);
}

#[test]
fn an_index_that_expands_past_its_limit_is_refused_and_not_cut() {
    let scratch = repository();
    let padding = gzip(&"x".repeat(1 << 20)).repeat(256);
    scratch.write("Packages.gz", [gzip(&(package(LAMP, "lamp") + "Package: ")), padding].concat());
    with_key(&scratch, &format!("r/{LAMP} --checksums Packages.gz")).exits(1).says("256 MiB");
}
