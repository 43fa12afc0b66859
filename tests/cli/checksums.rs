//! Checksum lists.

use crate::support::*;

pub const MD5_OF_A: &str = "0cc175b9c0f1b6a831c399e269772661";

fn listed(list: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("a", "a")
        .write("sub/b c", "b")
        .write("SHA256SUMS", list.replace("<a>", &sha256(b"a")).replace("<b>", &sha256(b"b")));
    scratch
}

#[test]
fn every_form_verifies_and_fails_on_one_changed_byte() {
    for list in [
        "<a>  a\n<b> *./sub/b c\n",
        "\u{feff}<a>  a\r\n\r\n# note\r\n<b>  sub/b c",
        "SHA256 (a) = <a>\nSHA2-256(sub/b c)= <b>\n",
        "<a> a\n\\<b>  sub/b c\n",
    ] {
        let scratch = listed(list);
        assert_eq!(scratch.write("unnamed", "x").verify(".").codes(&[]).warns(&[]).json()["entryCount"], 2);
        let utf16: Vec<u8> = scratch.read("SHA256SUMS").encode_utf16().flat_map(u16::to_le_bytes).collect();
        scratch.remove("SHA256SUMS").write("any name", utf16).verify(".").codes(&[]);
        scratch.write("a", "A").verify(".").codes(&["hash-mismatch"]);
    }
    listed("\\<a>  x\\\\y\\nz\n").write("x\\y\nz", "a").verify("SHA256SUMS").codes(&[]);
    listed("").write("a.sha256", sha256(b"a").to_uppercase() + "\r\n").verify("a.sha256").codes(&[]);
    listed(&format!("<a>  a\nMD5   (a) = {MD5_OF_A}\n")).verify(".").codes(&[]).warns(&["weak-algorithm"]);
}

#[test]
fn one_run_names_every_fault() {
    let report = listed("<b>  a\n<a>0  a\nwords\n<a>  gone\n<a>  ../a\n<a>  .env\n<b>  sub/b c\n<a>  sub/b c\n<a>\n")
        .verify(".");
    let codes = [
        "checksum-line-invalid",
        "duplicate-entry-path",
        "entry-missing",
        "entry-path-traversal",
        "entry-secret-path",
        "hash-mismatch",
    ];
    report.codes(&codes).says("line 2 ").says("line 3 ").says("line 9 ");
    listed("<a>  a \n").verify(".").codes(&["entry-missing"]).says("ends with a space");
    listed("# nothing\n").verify(".").codes(&["checksum-list-empty"]);
    listed("<a>  a\n").write("MD5SUMS", "").verify(".").codes(&["target-ambiguous"]);
}

#[test]
fn ignore_missing_names_what_it_skips() {
    let scratch = listed("<a>  a\n<a>  gone\n");
    scratch.verify(". --ignore-missing").codes(&[]).warns(&["entry-skipped"]).says("`gone`");
    scratch
        .write("p.toml", "[require]\nentries = ['gone']")
        .verify(". --ignore-missing --policy p.toml")
        .codes(&["policy-entry-missing"]);
    scratch.remove("a").verify(". --ignore-missing").codes(&["checksum-list-empty"]);
}

#[test]
fn a_detached_signature_covers_the_list() {
    let scratch = listed("<a>  a\n");
    let signed = "SHA256SUMS --signature list.sig --trust key-1.pub";
    scratch
        .write("list.sig", scratch.ssh_signature(scratch.read("SHA256SUMS").as_bytes(), 1))
        .verify(signed)
        .codes(&[]);
    scratch.verify("SHA256SUMS --trust key-1.pub").codes(&["signature-required"]);
    scratch.verify("SHA256SUMS --signature list.sig").exits(2);
    scratch.replace("SHA256SUMS", "\n", "\n\n").verify(signed).codes(&["signature-invalid"]);
}

#[test]
fn what_a_format_cannot_answer_fails() {
    let scratch = listed("<a>  a\n");
    scratch.write(
        "p.toml",
        "[require]\nsignature = true\nmin-status = 'warn'\nmax-age = '1d'\nretention-days = 1\nkinds = ['junit']",
    );
    scratch.verify(". --policy p.toml").codes(&[
        "policy-kind-missing",
        "policy-retention-too-short",
        "policy-signature-required",
        "policy-status-too-low",
        "policy-too-old",
    ]);
    scratch
        .verify(". --required-tier cpu --expect-version 1.0.0")
        .codes(&["current-version-mismatch", "option-not-applicable"]);
    scratch
        .write("a", token())
        .write("SHA256SUMS", format!("{}  a\n", sha256(token().as_bytes())))
        .verify(". --subject a")
        .codes(&[]);
    scratch.verify(". --scan-secrets").codes(&["secret-like-content"]);
}

#[test]
fn a_list_that_is_named_like_a_drive_is_scanned_too() {
    let scratch = listed(&format!("<a>  a\n# {}\n", token()));
    scratch.write("c:sums", scratch.read("SHA256SUMS")).verify("c:sums --scan-secrets").codes(&["secret-like-content"]);
    assert_eq!(scratch.run("evidence pack c:sums --kind checksums").exits(1).out, "");
}

#[test]
#[ignore = "needs sha256sum, shasum and rhash"]
fn what_the_real_tools_write() {
    for tool in ["sha256sum -b", "sha512sum --tag", "shasum --tag", "rhash --sha256", "rhash --bsd --md5 --sha512"] {
        let scratch = listed("");
        scratch.shell(&format!("{tool} a sub/* > SHA256SUMS")).exits(0);
        scratch.verify(".").codes(&[]);
        scratch.write("sub/b c", "B").verify(".").codes(&["hash-mismatch"]);
    }
}

#[test]
fn a_long_list_keeps_every_line_and_its_number() {
    let scratch = Scratch::new();
    let mut lines: Vec<_> = (1..=6000).map(|number| format!("{}  {number}\n", sha256(b"x"))).collect();
    scratch.write("1", "x").write("6000", "changed");
    let run = |lines: &[String]| scratch.write("SHA256SUMS", lines.concat()).verify("SHA256SUMS --ignore-missing");
    let report = run(&lines).codes(&["hash-mismatch"]).json();
    assert_eq!((&report["entryCount"], &report["findings"][0]["related"]["line"]), (&6000.into(), &6000.into()));
    for number in [10, 5990] {
        let good = std::mem::replace(&mut lines[number], "no checksum\n".into());
        run(&lines).codes(&["checksum-line-invalid", "hash-mismatch"]);
        lines[number] = good;
    }
}
