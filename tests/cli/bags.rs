//! BagIt bags.

use crate::checksums::MD5_OF_A;
use crate::support::*;

pub fn bag(version: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("bagit.txt", format!("BagIt-Version: {version}\nTag-File-Character-Encoding: UTF-8\n"))
        .write("data/a", "a")
        .write("data/50%", "b");
    let name = if version == "1.0" { "50%25" } else { "50%" };
    scratch.write("manifest-sha256.txt", format!("{}  data/a\n{}\tdata/{name}\r\n", sha256(b"a"), sha256(b"b")));
    scratch.write("bag-info.txt", "Source: Harbor\n  continued\nPayload-Oxum: 2.2\n");
    scratch
}

#[test]
fn each_fault_has_its_code() {
    for version in ["1.0", "0.97"] {
        assert_eq!(bag(version).verify(".").codes(&[]).warns(&[]).json()["format"], "bagit");
        bag(version).write("data/a", "A").verify("bagit.txt").codes(&["hash-mismatch"]);
        bag(version).write("data/new", "").remove("data/a").verify(".").codes(&[
            "bag-oxum-mismatch",
            "entry-missing",
            "unlisted-file",
        ]);
    }
    let partial = format!("{MD5_OF_A}  data/a\n");
    bag("0.97").write("manifest-md5.txt", &partial).verify(".").codes(&[]).warns(&["weak-algorithm"]);
    bag("1.0").write("manifest-md5.txt", &partial).verify(".").codes(&["bag-manifest-incomplete"]);
    bag("1.0").write("manifest-crc.txt", "").verify(".").codes(&["bag-algorithm-unsupported"]);
    bag("1.0").replace("manifest-sha256.txt", "  data", " *data").verify(".").codes(&[]).warns(&["bag-nonstandard"]);
    bag("1.0").replace("bagit.txt", "Version:", "Version :").verify(".").exits(1).says("bag-declaration-invalid");
    bag("0.97").remove("bagit.txt").verify(".").codes(&["bag-declaration-invalid"]);
    bag("1.0").write("bag-info.txt", b"Source: \xe9\n").verify(".").codes(&["bag-tag-file-invalid"]);
    bag("1.0")
        .write("bag-info.txt", b"Source: \xe9\n")
        .replace("bagit.txt", "UTF-8", "ISO-8859-1")
        .verify(".")
        .codes(&[]);
    bag("1.0").write("fetch.txt", "https://example.org/a 1 data/a\n").verify(".").codes(&[]);
    bag("1.0").write("fetch.txt", "https://example.org/a - ../a\n").verify(".").codes(&["entry-path-traversal"]);
    let tagged = bag("1.0");
    let line = |name: &str| format!("{}  {name}\n", sha256(tagged.read(name).as_bytes()));
    tagged.write("tagmanifest-sha256.txt", line("bag-info.txt") + &line("manifest-sha256.txt")).verify(".").codes(&[]);
    tagged.replace("bag-info.txt", "Harbor", "Other").verify(".").codes(&["hash-mismatch"]);
}

fn with_line(version: &str, name: &str, content: &[u8]) -> Scratch {
    let scratch = bag(version);
    let lines = format!("{}{}  {name}\n", scratch.read(LIST), sha256(content));
    scratch.write(LIST, lines).remove("bag-info.txt");
    scratch
}

const LIST: &str = "manifest-sha256.txt";

#[test]
fn a_file_is_listed_once_and_on_its_own_side_of_data() {
    with_line("0.97", "data/a", b"a").verify(".").codes(&[]).warns(&["duplicate-entry-path"]);
    with_line("0.97", "data/a", b"other").verify(".").codes(&["duplicate-entry-path"]);
    with_line("1.0", "data/a", b"a").verify(".").codes(&["duplicate-entry-path"]);
    with_line("1.0", "bagit.txt", b"").verify(".").codes(&["bag-manifest-incomplete"]).says("is not in data/");
    let tags = format!("{}  data/a\n", sha256(b"a"));
    bag("0.97")
        .write("tagmanifest-sha256.txt", tags)
        .verify(".")
        .codes(&["bag-manifest-incomplete"])
        .says("is in data/");
}

#[test]
fn what_a_bag_must_list() {
    bag("1.0").remove(LIST).verify(".").exits(1).says("no payload manifest");
    bag("1.0").write(LIST, "").verify(".").exits(1).says("checksum-list-empty");
    bag("0.97").write("tagmanifest-sha256.txt", "").verify(".").codes(&[]);
    bag("1.0").write("tagmanifest-sha256.txt", "").verify(".").codes(&["bag-manifest-incomplete"]);
    bag("1.0").write("fetch.txt", "https://example.org/b 1 data/b\n").verify(".").codes(&["bag-manifest-incomplete"]);
    bag("1.0").write("fetch.txt", "data/a\n").verify(".").codes(&["bag-tag-file-invalid"]);
    bag("1.0")
        .write("bag-info.txt", "Payload-Oxum: 2.2\npayload-oxum: 2.2\n")
        .verify(".")
        .codes(&["bag-tag-file-invalid"]);
}

#[test]
fn names_with_line_breaks_and_accents() {
    with_line("0.97", "data/x%0Ay", b"").write("data/x\ny", "").verify(".").codes(&[]);
    with_line("0.97", "data/x%0Ay", b"").write("data/x%0Ay", "").verify(".").codes(&[]);
    with_line("1.0", "data/x%250Ay", b"").write("data/x\ny", "").verify(".").codes(&["entry-missing", "unlisted-file"]);
    let in_both_forms = |content: &[u8]| {
        let scratch = with_line("1.0", "data/caf\u{e9}", b"");
        let lines = format!("{}{}  data/cafe\u{301}\n", scratch.read(LIST), sha256(content));
        scratch.write(LIST, lines).write("data/caf\u{e9}", "").verify(".")
    };
    assert_eq!(in_both_forms(b"").codes(&[]).warns(&["name-normalization"]).json()["entryCount"], 3);
    in_both_forms(b"other").codes(&["entry-missing"]);
}

#[test]
fn a_tag_file_cannot_hide_behind_another_normal_form_of_its_name() {
    let (scratch, composed, decomposed) = (bag("0.97"), "\u{e9}.txt", "e\u{301}.txt");
    scratch.write("tagmanifest-sha256.txt", format!("{}  {composed}\n", sha256(b"")));
    scratch.write(decomposed, "").verify(". --scan-secrets").codes(&[]).warns(&["name-normalization"]);
    scratch.write(composed, "").write(decomposed, token()).verify(". --scan-secrets").codes(&["secret-like-content"]);
}

#[test]
#[ignore = "needs bagit.py"]
fn what_bagit_python_writes() {
    let scratch = Scratch::new();
    scratch.write("b/a", "a").write("b/caf\u{e9} 5%\nx", "b").run("bagit.py --quiet --md5 --sha512 b").exits(0);
    scratch.verify("b").codes(&[]);
    scratch.write("b/data/a", "A").verify("b").codes(&["hash-mismatch"]);
}
