//! The same evidence in folders, archives and git trees.

use std::io::{Cursor, Write};

use serde_json::Value;
use tar::EntryType;

use crate::support::*;
use crate::{bags, elizaos, orcy, riptide};

type Files = Vec<(String, Vec<u8>)>;

pub fn files(scratch: &Scratch, folder: &str, prefix: &str) -> Files {
    let root = scratch.path(folder);
    files_under(&root)
        .iter()
        .map(|path| (format!("{prefix}{}", path.strip_prefix(&root).unwrap().display()), std::fs::read(path).unwrap()))
        .collect()
}

pub fn tar_member(name: &str, kind: EntryType, size: u64, bytes: &[u8]) -> Vec<u8> {
    let long = if name.len() > 100 {
        tar_member("././@LongLink", EntryType::GNULongName, name.len() as u64, name.as_bytes())
    } else {
        Vec::new()
    };
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name.iter_mut().zip(name.bytes()).for_each(|(slot, byte)| *slot = byte);
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    [&long, &header.as_bytes()[..], bytes, &vec![0; bytes.len().next_multiple_of(512) - bytes.len()]].concat()
}

fn tar_with(files: &Files, more: &[u8]) -> Vec<u8> {
    let members =
        files.iter().flat_map(|(name, bytes)| tar_member(name, EntryType::Regular, bytes.len() as u64, bytes));
    members.chain(more.iter().copied()).chain([0; 1024]).collect()
}

pub fn tar(files: &Files) -> Vec<u8> {
    tar_with(files, &[])
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(files: &Files) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (number, (name, bytes)) in files.iter().enumerate() {
        let method = if number % 2 == 0 { zip::CompressionMethod::STORE } else { zip::CompressionMethod::DEFLATE };
        writer
            .start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_method(method).large_file(number % 3 == 1),
            )
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn swap(bytes: &[u8], old: &[u8], new: &[u8], times: usize) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    let places: Vec<_> =
        bytes.windows(old.len()).enumerate().filter(|(_, window)| *window == old).take(times).collect();
    assert!(!places.is_empty());
    places.iter().for_each(|(at, _)| changed[*at..at + new.len()].copy_from_slice(new));
    changed
}

/// One of each format, in the folder `b`.
fn every_format() -> Vec<Scratch> {
    let moved = |from: Scratch| {
        let to = Scratch::new();
        files(&from, ".", "b/").iter().for_each(|(name, bytes)| _ = to.write(name, bytes));
        to
    };
    let (release, list) = (Scratch::new(), Scratch::new());
    release.write(&format!("b/{0}/{0}/caf\u{e9}", "long".repeat(20)), "x").release("b", "1.0.0", "");
    list.write("b/a", "a").write("b/SHA256SUMS", format!("{}  a\n", sha256(b"a")));
    let others = [
        Scratch::of("valid-1.2.0"),
        bags::bag("1.0"),
        riptide::pack("."),
        riptide::pack(".riptide/pack/tide"),
        orcy::task(),
    ];
    others.into_iter().map(moved).chain([release, list, elizaos::bundle()]).collect()
}

#[test]
fn every_source_gives_the_same_report() {
    for scratch in every_format().into_iter().chain([Scratch::new()]) {
        if !scratch.path("b").exists() {
            scratch.copy("evidence-bundles/invalid-hash", "b");
        }
        let expected = scratch.verify("b").json();
        let backwards = |prefix| files(&scratch, "b", prefix).into_iter().rev().collect();
        let windows =
            files(&scratch, "b", "").into_iter().map(|(name, bytes)| (name.replace('/', "\\"), bytes)).collect();
        let plain = tar(&files(&scratch, "b", "./"));
        let two_members = [gzip(&plain[..700]), gzip(&plain[700..])].concat();
        for archive in [
            zip(&backwards("wrap/")),
            zip(&windows),
            gzip(&tar(&backwards("wrap/"))),
            two_members,
            zstd::encode_all(&plain[..], 1).unwrap(),
            plain,
        ] {
            assert_eq!(scratch.write("archive", archive).verify("archive").json(), expected);
        }
        for step in ["init -q", "add -f b", "commit -qm one", "clone -q --bare --depth 1 --no-local . bare"] {
            scratch.git(step);
        }
        for repository in [".", "bare"] {
            let mut report = scratch.verify(&format!("b --repo {repository} --ref main")).json();
            assert_eq!(
                report["inputs"].as_object_mut().unwrap().remove("commit"),
                Some(Value::from(scratch.git("rev-parse HEAD")))
            );
            report["checked"].as_array_mut().unwrap().remove(0);
            assert_eq!(report, expected);
        }
    }
}

#[test]
fn a_compressed_tar_larger_than_what_is_kept_in_memory() {
    let scratch = Scratch::new();
    let bodies = [
        ("a", vec![1; 64 << 20]),
        ("b", vec![2; 2 << 20]),
        ("c", vec![3; 700_000]),
        ("d", vec![4; 700_000]),
        ("e", vec![5; 9]),
    ];
    let list: String = bodies.iter().rev().map(|(name, bytes)| format!("{}  {name}\n", sha256(bytes))).collect();
    let mut members: Files = bodies.map(|(name, bytes)| (name.to_owned(), bytes)).into();
    members.push(("SHA256SUMS".into(), list.replacen(&sha256(&[5; 9]), &sha256(b""), 1).into_bytes()));
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in &members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, bytes.as_slice()).unwrap();
    }
    scratch.write("x", zstd::encode_all(&builder.into_inner().unwrap()[..], 1).unwrap());
    for jobs in [1, 3] {
        let report = scratch.verify(&format!("x --replay --jobs {jobs}")).codes(&["hash-mismatch"]).json();
        assert_eq!((report["findings"].as_array().unwrap().len(), &report["findings"][0]["path"]), (1, &"e".into()));
    }
}

#[test]
fn what_two_tools_could_unpack_differently_fails() {
    let scratch = Scratch::of("valid-1.0.0");
    let good = files(&scratch, ".", "");
    let with = |name: &str| good.iter().cloned().chain([(name.to_owned(), b"x".to_vec())]).collect::<Files>();
    let (plain, zipped) = (tar(&good), zip(&good));
    let pax = |record: &str| {
        [
            tar_member("p", EntryType::XHeader, record.len() as u64, record.as_bytes()),
            tar_member("x", EntryType::Regular, 0, b""),
        ]
        .concat()
    };
    for (number, (archive, code)) in [
        (tar(&with("./evidence/build.json")), "duplicate-entry-path"),
        (tar(&with("evidence/build.json/x")), "duplicate-entry-path"),
        (zip(&with("evidence\\build.json")), "duplicate-entry-path"),
        (swap(&zip(&with("evidence/guild.json")), b"guild", b"build", 2), "duplicate-entry-path"),
        (tar(&with("evidence/build.json/._x")), "duplicate-entry-path"),
        (tar(&with("../x")), "entry-path-traversal"),
        (zip(&with("C:\\x")), "entry-path-traversal"),
        (tar_with(&good, &tar_member("x", EntryType::Symlink, 0, b"")), "entry-symlink-escape"),
        (tar_with(&good, &tar_member("x", EntryType::Link, 0, b"")), "entry-symlink-escape"),
        (tar_with(&good, &tar_member("x", EntryType::Directory, 1, b"x")), "container-ambiguous"),
        (tar_with(&good, &pax("12 size=512\n")), "container-ambiguous"),
        ([&plain[..], &plain].concat(), "container-ambiguous"),
        ([gzip(&plain), gzip(&plain)].concat(), "container-ambiguous"),
        ([&zipped[..], b"x"].concat(), "container-ambiguous"),
        ([&zipped[..], &zipped].concat(), "container-ambiguous"),
        (swap(&zipped, b"evidence/build", b"evidence/guild", 1), "container-ambiguous"),
        (swap(&zipped, b"96 of 96", b"97", 1), "entry-unreadable"),
        (plain[..plain.len() - 1024].to_vec(), "container-invalid"),
        (gzip(&plain)[..400].to_vec(), "container-invalid"),
        ([&gzip(&plain)[..], b"x"].concat(), "container-invalid"),
        (zipped[..zipped.len() - 5].to_vec(), "container-invalid"),
        (gzip(b"no tar"), "container-invalid"),
        (gzip(&tar_member("x", EntryType::Regular, 2 << 30, b"")), "limit-exceeded"),
        (gzip(&tar_member("x", EntryType::GNULongName, 100 << 20, b"")), "limit-exceeded"),
    ]
    .into_iter()
    .enumerate()
    {
        let report = scratch.write("archive", archive).verify("archive").exits(1).json();
        assert!(report["codes"].as_array().unwrap().contains(&code.into()), "{number}: {}", report["findings"]);
    }
    scratch
        .write("archive", zip(&with("__MACOSX/evidence/._build.json")))
        .verify("archive")
        .codes(&[])
        .warns(&["container-companions"]);
}

#[test]
fn a_git_tree_is_not_believed() {
    let scratch = Scratch::of("valid-1.0.0");
    scratch
        .write("p.json", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
        .write("evidence/upgrade.json", scratch.read("p.json"));
    ["init -q", "add .", "commit -qm one"].iter().for_each(|step| _ = scratch.git(step));
    scratch.verify("p.json --repo . --ref main").exits(1).says("Git LFS pointer");
    scratch.verify(". --repo . --ref main").exits(1).says("git lfs pull");
    scratch.verify(". --repo . --ref nowhere").codes(&["repository-unreadable"]);
    let object = |name: &str| {
        Some(scratch.git(&format!("rev-parse HEAD:{name}")))
            .map(|id| format!(".git/objects/{}/{}", &id[..2], &id[2..]))
            .unwrap()
    };
    scratch.shell(&format!("cp -f {} {}", object("p.json"), object(BUILD))).exits(0);
    scratch.verify(". --repo . --ref main").exits(1).says("is corrupt");
}

#[test]
fn pack_is_reproducible_and_round_trips() {
    for scratch in every_format() {
        if scratch.path("b/.riptide").exists() {
            assert_eq!(scratch.run("evidence pack b").exits(1).out, "");
            continue;
        }
        let packed = scratch.run("evidence pack b").exits(0).bytes;
        assert_eq!(scratch.write("b.tar", &packed).verify("b.tar").codes(&[]).json(), scratch.verify("b").json());
        assert_eq!(scratch.write("b.tgz", gzip(&packed)).run("evidence pack b.tgz --jobs 1").bytes, packed);
    }
    assert_eq!(Scratch::of("invalid-hash").run("evidence pack .").exits(1).out, "");
    let leaky = Scratch::new();
    leaky.write("a", token()).write("SHA256SUMS", format!("{}  a\n", sha256(token().as_bytes())));
    assert_eq!(leaky.run("evidence pack .").exits(1).says("secret-like-content").out, "");
}

#[test]
fn a_file_that_changes_while_it_is_packed_breaks_the_tar() {
    use std::io::Read;
    let scratch = Scratch::new();
    // The first file is streamed alone, and fills the pipe until the second has been changed.
    scratch.write("d/a", vec![0x7f; 65 << 20]).write("d/z", "before").draft("d", "1.0.0", "--fixture").exits(0);
    let mut child = scratch
        .command("evidence")
        .args(["pack", "d", "--no-replay"])
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let (mut stdout, mut packed) = (child.stdout.take().unwrap(), vec![0; 512]);
    stdout.read_exact(&mut packed).unwrap();
    scratch.write("d/z", "BEFORE");
    stdout.read_to_end(&mut packed).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    scratch.write("d.tar", packed).verify("d.tar").codes(&["container-invalid"]);
}

#[test]
fn no_byte_of_a_large_file_is_printed_that_was_not_scanned() {
    use std::io::{Read, Seek, SeekFrom, Write};
    let scratch = Scratch::new();
    scratch.write("d/a", vec![0x7f; 65 << 20]).draft("d", "1.0.0", "--fixture").exits(0);
    let mut command = scratch.command("evidence");
    command.args(["pack", "d", "--no-replay"]).stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null());
    let mut child = command.spawn().unwrap();
    // The pipe is full long before the middle of the file is read for the last time.
    let (mut stdout, mut packed) = (child.stdout.take().unwrap(), vec![0; 4096]);
    stdout.read_exact(&mut packed).unwrap();
    let mut file = std::fs::OpenOptions::new().write(true).open(scratch.path("d/a")).unwrap();
    file.seek(SeekFrom::Start(32 << 20)).unwrap();
    file.write_all(token().as_bytes()).unwrap();
    stdout.read_to_end(&mut packed).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(packed.len() > 31 << 20 && packed[512..].iter().all(|byte| *byte == 0x7f), "{}", packed.len());
}

#[test]
fn silos_become_an_elizaos_bundle() {
    let scratch = Scratch::new();
    for name in
        ["ui/result.json", "ui/run.LOG", "ui/cafe\u{301}.png", "ui/node_modules/x.js", "notes/a.bin", "empty/.git/x"]
    {
        scratch.write(name, "{}");
    }
    ["init -q", "commit -q --allow-empty -m one"].iter().for_each(|step| _ = scratch.git(step));
    let pack = format!(
        "evidence pack --as elizaos --tier cpu --repo . --now {NOW} --silo ui:e2e=ui --silo notes=notes --silo empty=empty --silo gone=gone"
    );
    let run = scratch.run(&pack).exits(0).says("empty  ingested  0").says("gone   absent");
    let report = scratch
        .write("run.tar", run.bytes)
        .verify(&format!("run.tar --expect-commit {}", scratch.git("rev-parse HEAD")))
        .codes(&[])
        .warns(&[])
        .json();
    let paths: Vec<_> =
        report["verifiedEntries"].as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap()).collect();
    assert_eq!(
        paths,
        ["lanes/e2e/logs/run.LOG", "lanes/e2e/result.json", "misc/notes/a.bin", "visual/ui/caf\u{e9}.png"]
    );
    assert_eq!(scratch.write("ui/run.LOG", token()).run(&pack).exits(1).out, "");
}

#[test]
#[ignore = "needs tar, zip, unzip and zstd"]
fn the_real_tools_agree() {
    let scratch = Scratch::new();
    scratch.write(&format!("b/{0}/{0}/caf\u{e9}", "long".repeat(20)), "x").release("b", "1.0.0", "");
    ["init -q", "add b", "commit -qm one"].iter().for_each(|step| _ = scratch.git(step));
    let expected = scratch.verify("b").json();
    for make in [
        "zip -qr - b | cat > x",
        "zip -qr -fz y.zip b; unzip -tq y.zip; mv y.zip x",
        "git archive --format zip HEAD b > x",
        "git archive HEAD b > x",
        "tar -C b --format=pax -czf x .",
        "tar --format=ustar --zstd -cf x b",
        "evidence pack b > y; mkdir out; tar -C out -xf y; diff -r b out; tar -cf x out",
    ] {
        scratch.shell(make).exits(0);
        assert_eq!(scratch.verify("x").json(), expected, "{make}");
    }
    scratch.shell("zip -qr -P word y.zip b").exits(0);
    scratch.verify("y.zip").codes(&["container-invalid"]).says("encrypted");
}
