//! Archives as real tools write them. `tests/fixtures/archives/make.sh` made the fixtures.

use std::path::Path;

use tar::EntryType;

use crate::sources::{gzip, tar, tar_member};
use crate::support::*;

fn archives_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let read = |path: &Path| (path.file_name().unwrap().to_str().unwrap().to_owned(), std::fs::read(path).unwrap());
    let archives: Vec<_> = files_under(folder).iter().map(|path| read(path)).collect();
    assert!(!archives.is_empty());
    archives
}

fn readable() -> Vec<(String, Vec<u8>)> {
    archives_in(&fixtures().join("archives/readable"))
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixtures().join("archives/readable").join(name)).unwrap()
}

/// The files that every fixture holds.
fn fixture_files() -> Vec<(String, Vec<u8>)> {
    let log = format!("The build of harbor has passed.\n{:40000}\nThe build of harbor has passed.\n", "");
    let list = format!("{}  build.log\n{}  empty\n", sha256(log.as_bytes()), sha256(b""));
    vec![("build.log".into(), log.into()), ("empty".into(), Vec::new()), ("SHA256SUMS".into(), list.into())]
}

/// Verifies the bytes under a name that says nothing of their format.
fn verify(archive: &[u8]) -> Run {
    Scratch::new().write("archive", archive).verify("archive")
}

#[track_caller]
fn is_refused(archive: &[u8], what: &str) {
    let run = verify(archive);
    let codes = run.json()["codes"].to_string();
    assert!(run.exit == 1 && codes.contains("container-"), "{what}: {}", run.out);
}

fn crc32(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// A zip whose `SHA256SUMS` has these stored bytes, beside an empty file for it to list.
fn zip_of_list(method: u16, flags: u16, stored: &[u8], size: u32, crc: u32) -> Vec<u8> {
    raw_zip(&[("SHA256SUMS", method, flags, stored, size, crc), ("empty", 0, 0, &[], 0, 0)])
}

/// The name, the method, the flags, the stored bytes, the size and the CRC of a zip's member.
type RawMember<'a> = (&'a str, u16, u16, &'a [u8], u32, u32);

fn raw_zip(raw_members: &[RawMember<'_>]) -> Vec<u8> {
    let (mut members, mut directory) = (Vec::new(), Vec::new());
    for &(name, method, flags, stored, size, crc) in raw_members {
        let mut fields = [63, flags, method, 0, 33].map(u16::to_le_bytes).concat();
        fields.extend([crc, stored.len() as u32, size, name.len() as u32].map(u32::to_le_bytes).concat());
        let offset = (members.len() as u32).to_le_bytes();
        directory.extend([&b"PK\x01\x02\x3f\0"[..], &fields, &[0; 10], &offset, name.as_bytes()].concat());
        members.extend([&b"PK\x03\x04"[..], &fields, name.as_bytes(), stored].concat());
    }
    let place = [directory.len() as u32, members.len() as u32].map(u32::to_le_bytes).concat();
    let count = (raw_members.len() as u16).to_le_bytes();
    [&members[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &place, &[0; 2]].concat()
}

/// A zstd frame that declares a window of 2 GiB, and holds `head` and then zeros.
fn zstd_with_long_window(head: &[u8], zeros: usize) -> Vec<u8> {
    const BLOCK: usize = 128 * 1024;
    let block_header = |size: usize, kind: usize| (size << 3 | kind << 1).to_le_bytes()[..3].to_vec();
    let mut frame = [&b"\x28\xb5\x2f\xfd\0\xa8"[..], &block_header(head.len(), 0), head].concat();
    for _ in 0..zeros.div_ceil(BLOCK) {
        frame.extend(block_header(BLOCK, 1));
        frame.push(0);
    }
    [&frame[..], &[1, 0, 0]].concat()
}

#[test]
fn what_real_tools_wrote_opens_with_any_padding() {
    let expected = verify(&tar(&fixture_files())).codes(&[]).json();
    for (name, archive) in readable() {
        for padding in [0, 1, 7, 200_001] {
            let report = verify(&[archive.clone(), vec![0; padding]].concat()).json();
            assert_eq!(report, expected, "{name} with {padding} zeros");
        }
    }
}

#[test]
fn nothing_but_zeros_may_follow_an_archive() {
    for (name, archive) in readable() {
        for padding in [0, 4, 200_001] {
            is_refused(&[&archive[..], &vec![0; padding], b"x"].concat(), &name);
        }
        is_refused(&[&archive[..], &[0; 512], &archive].concat(), &name);
    }
    // gzip stops at the zeros, and would unpack only the first part.
    let plain = tar(&fixture_files());
    is_refused(&[gzip(&plain[..700]), vec![0; 4], gzip(&plain[700..])].concat(), "zeros between two streams");
}

#[test]
fn padding_does_not_mend_an_archive_that_is_cut_short() {
    for (name, archive) in readable() {
        let last = archive.iter().rposition(|byte| *byte != 0).unwrap();
        is_refused(&archive[..last], &name);
        is_refused(&[&archive[..last], &[0; 10240]].concat(), &name);
        is_refused(&[&archive[..last / 2], &[0; 10240]].concat(), &name);
    }
}

#[track_caller]
fn each_is_named(folder: &Path) {
    for (name, archive) in archives_in(folder) {
        let report = verify(&archive).codes(&["container-invalid"]).says("verify the").json();
        let message = report["findings"][0]["message"].as_str().unwrap();
        let mut words = message.split([' ', ',']);
        assert!(words.any(|word| name.starts_with(&format!("{word}."))), "{name}: {message}");
    }
}

#[test]
fn what_cannot_be_read_is_named_with_a_cure() {
    each_is_named(&fixtures().join("archives/unreadable"));
    verify(b"Rar!\x1a\x07\x01\0").codes(&["container-invalid"]).says("a rar archive");
    verify(b"!<arch>\ndebian-binary   ").codes(&["container-invalid"]).says("a Debian package");
    Scratch::new().write("x.tar.br", [0x1B; 9]).verify("x.tar.br").codes(&["container-invalid"]).says("brotli");
    let after_script = [&b"#!/bin/sh\n"[..], &fixture("python-piped.zip")].concat();
    Scratch::new().write("x.zip", after_script).verify("x.zip").codes(&["container-invalid"]).says("a zip after other");
    verify(&tar_member("x", EntryType::GNUSparse, 0, b"")).codes(&["container-invalid"]).says("--no-read-sparse");
}

#[test]
fn a_file_that_only_begins_like_a_signature_is_no_archive() {
    let scratch = Scratch::new();
    scratch.write("a", "a").write("SHA256SUMS", format!("070701{}  a\n", "0".repeat(58)));
    scratch.verify("SHA256SUMS").codes(&["hash-mismatch"]);
    // A tar begins with the name of its first member.
    let mut files = fixture_files();
    files.insert(0, ("BZh91AY&SY".into(), Vec::new()));
    verify(&tar(&files)).codes(&[]);
}

#[test]
fn a_zip_member_ends_where_its_stream_does_in_every_method() {
    let list = format!("{}  empty\n", sha256(b"")).into_bytes();
    let zstd = zstd::encode_all(&list[..], 1).unwrap();
    verify(&zip_of_list(93, 0, &zstd, list.len() as u32, crc32(&list))).codes(&[]);
    verify(&zip_of_list(93, 0, &[&zstd[..], &[0]].concat(), list.len() as u32, crc32(&list)))
        .exits(1)
        .says("data after");

    // The log is no list, but that is found only once all of it has been read.
    for (name, method) in [
        ("python-piped.zip", 8),
        ("7z-Deflate64.zip", 9),
        ("7z-BZip2.zip", 12),
        ("7z-LZMA.zip", 14),
        ("7z-LZMA-unmarked.zip", 14),
        ("7z-XZ.zip", 95),
    ] {
        let bytes = fixture(name);
        let mut archive = zip::ZipArchive::new(std::io::Cursor::new(&bytes)).unwrap();
        let member = archive.by_index_raw(archive.index_for_name("b/build.log").unwrap()).unwrap();
        let stored = &bytes[member.data_start().unwrap() as usize..][..member.compressed_size() as usize];
        let (flags, size, crc) = (member.flags().as_u16() & 2, member.size() as u32, member.crc32());
        let report = |stored: &[u8], size| verify(&zip_of_list(method, flags, stored, size, crc)).exits(1).out;
        assert!(!report(stored, size).contains("unreadable"), "{name}: {}", report(stored, size));
        for extra in [&b"\0"[..], b"x", b"xy", b"xyz", stored] {
            let report = report(&[stored, extra].concat(), size);
            assert!(report.contains("data after this member's end"), "{name} and {extra:?}: {report}");
        }
        assert!(report(&stored[..stored.len() - 2], size).contains("unreadable"), "{name}");
        assert!(report(stored, size - 1).contains("unreadable"), "{name}");
    }
}

#[test]
fn a_folder_in_a_zip_hides_nothing() {
    let list = format!("{}  empty\n", sha256(b"")).into_bytes();
    let with_folder = |method, stored: &[u8]| {
        let list = ("SHA256SUMS", 0, 0, &list[..], list.len() as u32, crc32(&list));
        verify(&raw_zip(&[("folder/", method, 0, stored, 0, 0), list, ("empty", 0, 0, &[], 0, 0)]))
    };
    // Java stores a deflate stream of no bytes for each folder.
    with_folder(8, b"\x03\0").codes(&[]);
    with_folder(8, b"\x03\0PK\x03\x04").codes(&["container-ambiguous"]);
    with_folder(0, b"x").codes(&["container-ambiguous"]);
}

#[test]
fn a_damaged_stream_never_passes() {
    // Each of these streams ends in a checksum or a size, and the files in it are whole before that is read.
    for name in ["pigz.tar.gz", "pbzip2.tar.bz2", "extreme.tar.xz", "blocks.tar.xz", "long-31.tar.zst"] {
        let archive = fixture(name);
        for at in (32..archive.len() - 32).step_by(23).chain(archive.len() - 32..archive.len()) {
            let mut damaged = archive.clone();
            damaged[at] ^= 0xFF;
            is_refused(&damaged, &format!("{name} at {at}"));
        }
    }
}

#[test]
fn a_pax_value_may_hold_any_byte_but_no_second_name() {
    let with_attribute = |value: &str| {
        let record = format!(" SCHILY.xattr.user.a={value}\n");
        let record = format!("{}{record}", record.len() + 2);
        [tar_member("p", EntryType::XHeader, record.len() as u64, record.as_bytes()), tar(&fixture_files())].concat()
    };
    verify(&with_attribute("\u{1}\n\n\0=")).codes(&[]);
    verify(&with_attribute("\n10 path=x")).codes(&["container-ambiguous"]);
}

#[test]
fn a_long_window_counts_only_as_far_as_content_fills_it() {
    let scratch = Scratch::new();
    let capped = |archive: &[u8]| {
        let cap = if cfg!(target_os = "linux") { "ulimit -d 400000;" } else { "" };
        scratch.write("archive", archive).shell(&format!("{cap} exec evidence verify archive --json --jobs 2"))
    };
    let plain = tar(&fixture_files());
    capped(&zstd_with_long_window(&plain, 250 << 20)).codes(&[]);
    capped(&zstd_with_long_window(&plain, 257 << 20)).codes(&["limit-exceeded"]).says("256 MiB for the window");
    // This header states a size of 512 MiB, so nothing need be decoded.
    capped(b"\x28\xb5\x2f\xfd\xa0\0\0\0\x20").codes(&["limit-exceeded"]).says("256 MiB for the window");
    let member = zstd_with_long_window(b"x", 0);
    capped(&zip_of_list(93, 0, &member, 300 << 20, 0)).codes(&["limit-exceeded"]).says("256 MiB for the window");
    capped(&zip_of_list(12, 0, b"x", 2 << 30, 0)).codes(&["limit-exceeded"]).says("1,000 times");
}

#[test]
#[ignore = "needs the tools that make.sh calls"]
fn the_tools_on_this_machine_agree() {
    let scratch = Scratch::new();
    // This fills several blocks in each codec, and several buffers of input.
    let mut random = fastrand::Rng::with_seed(1);
    let log: String = (0..120_000).map(|_| format!("step {}\n", random.u16(..))).collect();
    scratch.write("b/build.log", log).write("b/empty", "").write(&format!("b/{0}/{0}/a", "long".repeat(20)), "x");
    scratch.shell("cd b; sha256sum build.log empty long*/*/* >SHA256SUMS").exits(0);
    scratch.copy("archives", "tools").shell("bash tools/make.sh").exits(0);
    let expected = scratch.verify("b").codes(&[]).json();
    for (name, archive) in archives_in(&scratch.path("readable")) {
        assert_eq!(verify(&archive).json(), expected, "{name}");
    }
    each_is_named(&scratch.path("unreadable"));
}

#[test]
#[ignore = "needs xz and bzip2"]
fn the_limits_hold_for_xz_and_bzip2() {
    let scratch = Scratch::new();
    scratch
        .write("small.tar", tar(&fixture_files()))
        .write("huge.tar", tar_member("x", EntryType::Regular, 2 << 30, b""));
    for tool in ["xz", "bzip2"] {
        scratch.shell(&format!("{tool} <huge.tar >x")).exits(0);
        scratch.verify("x").codes(&["limit-exceeded"]).says("1,000 times");
    }
    let long_window = "xz --lzma2=preset=0,dict=300MiB";
    scratch.shell(&format!("{long_window} <small.tar >x")).exits(0);
    scratch.verify("x").codes(&[]);
    scratch.shell(&format!("head -c 140000000 /dev/zero | cat small.tar - | {long_window} >x")).exits(0);
    scratch.verify("x").codes(&["limit-exceeded"]).says("256 MiB for the window");
}

#[test]
fn an_extended_header_renames_one_member_and_is_never_ambiguous() {
    let header = |kind, record: &str| {
        let record = format!("{} {record}\n", record.len() + 4);
        tar_member("p", kind, record.len() as u64, record.as_bytes())
    };
    let (local, global) =
        (|record| header(EntryType::XHeader, record), |record| header(EntryType::XGlobalHeader, record));
    let mut files = fixture_files();
    files[0].0 = "short".into();
    let before = |headers: &[Vec<u8>]| verify(&[headers.concat(), tar(&files)].concat());
    before(&[]).codes(&["entry-missing"]);
    before(&[global("comment=one"), global("comment=two"), local("path=build.log")]).codes(&[]);
    for headers in [
        vec![global("path=build.log")],
        vec![local("comment=one"), local("path=build.log")],
        vec![local("size=several")],
    ] {
        before(&headers).codes(&["container-ambiguous"]);
    }
    before(&[local("GNU.sparse.major=1")]).codes(&["container-invalid"]).says("sparse");
    let members = tar(&fixture_files());
    is_refused(&[&members[..members.len() - 1024], &local("path=dangling"), &[0; 1024]].concat(), "no member follows");
}

#[test]
fn a_member_that_is_no_file_or_has_no_place_fails() {
    for (name, kind, code) in [
        ("pipe", EntryType::Fifo, "entry-not-file"),
        ("empty/", EntryType::Directory, "duplicate-entry-path"),
        ("empty/below", EntryType::Regular, "duplicate-entry-path"),
        ("../above", EntryType::Regular, "entry-path-traversal"),
    ] {
        let members = tar(&fixture_files());
        verify(&[&members[..members.len() - 1024], &tar_member(name, kind, 0, b""), &[0; 1024]].concat())
            .exits(1)
            .says(code);
    }
}

#[test]
fn a_zip_has_no_bytes_between_its_members_and_its_directory() {
    let list = format!("{}  empty\n", sha256(b""));
    let zip = zip_of_list(0, 0, list.as_bytes(), list.len() as u32, crc32(list.as_bytes()));
    verify(&zip).codes(&[]);
    let (offset_at, directory) = (zip.len() - 6, zip.windows(4).position(|start| start == b"PK\x01\x02").unwrap());
    for gap in [1, 40] {
        let mut spaced = zip.clone();
        spaced[offset_at..offset_at + 4].copy_from_slice(&(directory as u32 + gap).to_le_bytes());
        spaced.splice(directory..directory, vec![b'x'; gap as usize]);
        verify(&spaced).codes(&["container-ambiguous"]).says("outside its members");
    }
}
