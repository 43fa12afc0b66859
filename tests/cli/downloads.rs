//! `verify-artifact`, and the signatures that lie beside a list or in a bag.

use serde_json::{Value, json};

use crate::limits::grow;
use crate::schemes::{BUILD_FLAGS, made};
use crate::support::*;

const KEY: &str = "--trust key-1.pub";
const NOT_COVERED: &[&str] = &["artifact-not-covered"];
const CHANGED: &[&str] = &["hash-mismatch"];
const RENAMED: &[&str] = &["artifact-name-differs"];

pub fn md5(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(&<md5::Md5 as md5::Digest>::digest(bytes))
}

fn line(name: &str, content: &str) -> String {
    format!("{}  {name}\n", sha256(content.as_bytes()))
}

impl Scratch {
    /// Writes a file with a signature by `key-1.pub` beside it.
    fn write_signed(&self, name: &str, content: &str) -> &Self {
        self.write(name, content).write(&format!("{name}.sig"), self.ssh_signature(content.as_bytes(), 1))
    }
}

/// `d/app`, in a signed list that also names a file which was not downloaded.
fn release() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("d/app", "app").write_signed("d/SHA256SUMS", &(line("app", "app") + &line("absent", "absent")));
    scratch
}

fn app(scratch: &Scratch) -> Run {
    scratch.artifact(&format!("d/app {KEY}"))
}

#[test]
fn people_read_the_chain_and_whom_to_trust() {
    let scratch = made();
    scratch.cp("things/SHA256SUMS", "d/SHA256SUMS").cp("signatures/gpg/SHA256SUMS.sig", "d/SHA256SUMS.asc");
    scratch.cp("keyless/build.json", "d/multiple.intoto.jsonl");
    let run = |flags: &str| scratch.run(&format!("evidence verify-artifact --now {NOW} {flags}"));
    let both = format!("{BUILD_FLAGS} --trust keys/gpg.pub --threshold 2 --source-ref refs/tags/v1.0.0");
    insta::assert_snapshot!(
        [
            run("d/app.bin").exits(1).err,
            run(&format!("d/app.bin {both}")).exits(1).err,
            run(&format!("d {BUILD_FLAGS} --trust keys/gpg.pub --threshold 2")).exits(0).out,
            run("d/app.bin --allow-unsigned").exits(0).out,
        ]
        .join("\n")
    );
    for format in ["json", "jsonl", "sarif", "junit", "markdown", "html", "github"] {
        run(&format!("d/app.bin {BUILD_FLAGS} --format {format}")).exits(0);
        run(&format!("d/app.bin {both} --format {format}")).exits(1).says("signature-threshold-not-met");
    }
    let report = scratch.artifact(&format!("d {BUILD_FLAGS}")).json();
    jsonschema::validate(&scratch.run("evidence schema verification").json(), &report).unwrap();
    assert_eq!(report["artifacts"][0]["chain"][0]["signer"]["commit"], COMMIT);
    assert_eq!(report["artifacts"][0]["sha256"], sha256(&scratch.bytes("d/app.bin")));
}

#[test]
fn signatures_and_lists_are_found_by_their_names() {
    let scratch = Scratch::new();
    scratch.write("d/app", "app");
    let found = [
        "sig",
        "72D7468F.sig",
        "0x72D7468F.asc",
        "asc",
        "GPG",
        "gpgsig",
        "sign",
        "minisig",
        "bundle",
        "sigstore",
        "sigstore.json",
        "provenance",
        "slsa.attestation",
    ];
    for ending in found.into_iter().chain(["gz.sig", "72D746.sig", "notakeyid.sig", "txt"]) {
        let name = format!("d/app.{ending}");
        app(scratch.write(&name, scratch.ssh_signature(b"app", 1))).codes(if found.contains(&ending) {
            &[]
        } else {
            NOT_COVERED
        });
        scratch.remove(&name);
    }
    let found = [
        "SHASUMS256.txt",
        "app_1.0_CheckSums.txt",
        "Harbor-40-CHECKSUM",
        "SHA256",
        "app.sha256",
        "app.SHA256.txt",
        "hashes-sha-256",
        "app.b3",
        "app.DIGESTS",
        "app.mds",
    ];
    for list in found.into_iter().chain(["notes.txt", "._SHA256SUMS"]) {
        let name = format!("d/{list}");
        app(scratch.write_signed(&name, &line("app", "app"))).codes(if found.contains(&list) {
            &[]
        } else {
            NOT_COVERED
        });
        scratch.remove(&name);
    }
}

#[test]
fn a_list_that_names_the_file_with_another_digest_fails_it_signed_or_not() {
    let scratch = release();
    let (right, wrong) = (line("linux/app", "app"), line("./mac\\app", "other"));
    let weak = |content: &str| format!("{}  linux/app\n", md5(content.as_bytes()));
    for (list, codes) in [
        (wrong.clone(), CHANGED),
        (weak("other"), CHANGED),
        (weak("app") + &line("linux/app", "other"), CHANGED),
        (format!("{wrong}{right}"), &[]),
        (format!("prose\n{right}{}", line("../../etc/passwd", "")), &[]),
        (line("apple", "other") + &line("app/other", "other"), &[]),
    ] {
        app(scratch.write("d/checksums.txt", &list)).codes(codes).warns(&[]);
        scratch.artifact("d/app --allow-unsigned").codes(codes);
    }
    app(scratch.write("d/app.sha256", sha256(b"other"))).codes(CHANGED).says("Download it again");
}

#[test]
fn only_a_signed_strong_digest_is_a_link() {
    let scratch = release();
    scratch.write("d/stray", "stray");
    let stray = |flags: &str| scratch.artifact(&format!("d/stray {flags}"));
    stray(KEY).codes(NOT_COVERED);
    stray("--allow-unsigned").codes(NOT_COVERED);
    stray("").codes(&["artifact-not-covered", "signature-required"]).says("No signature of these bytes");
    scratch.write_signed("d/MD5SUMS", &format!("{}  stray\n", md5(b"stray")));
    stray(KEY).codes(NOT_COVERED).says("only its MD5");
    stray("--allow-unsigned").codes(NOT_COVERED);
    scratch.write("d/stray.sha256", sha256(b"stray"));
    stray(KEY).codes(&["signature-required"]).says("nor has `d/stray.sha256`");
    stray("--allow-unsigned --strict").codes(&[]).says("\"not-checked\"");
    stray("--allow-unsigned --expect-commit 4be1d07").codes(&["option-not-applicable"]);

    // One file that fails is enough, and each keeps its own verdict.
    let report =
        scratch.artifact(&format!("d/app d/stray d/gone {KEY}")).codes(&["entry-missing", "signature-required"]).json();
    assert_eq!(
        report["artifacts"].as_array().unwrap().iter().map(|file| file["ok"].clone()).collect::<Value>(),
        json!([true, false, false])
    );
}

#[test]
fn another_name_fails_but_a_digest_has_none() {
    let scratch = release();
    scratch.cp("d/app", "d/my-app").cp("d/app", "d/renamed").cp("d/app", "d/absent");
    for file in ["d/renamed", "d/my-app"] {
        scratch.artifact(&format!("{file} {KEY}")).codes(RENAMED).says("under the name `app`").says("--name NAME");
        scratch.artifact(&format!("{file} --allow-unsigned")).codes(RENAMED);
    }
    scratch.write("p.toml", crate::waivers::waiver(RENAMED[0], None));
    scratch.artifact(&format!("d/renamed {KEY} --policy p.toml")).codes(&[]);
    scratch.artifact("d/renamed --trust key-1.pub --threshold 2 --policy p.toml").exits(1);
    scratch.artifact(&format!("d/absent {KEY}")).codes(CHANGED);
    scratch.artifact(&format!("sha256:{} --checksums d/SHA256SUMS {KEY} --strict", sha256(b"app"))).codes(&[]);
    scratch.artifact(&format!("sha256:{} --checksums d/SHA256SUMS {KEY}", sha256(b"other"))).codes(NOT_COVERED);
    scratch.write_signed("d/renamed.sha256", &sha256(b"app")).artifact(&format!("d/renamed {KEY} --strict")).codes(&[]);
    scratch.write_signed("d/sums", &line("caf\u{e9}", "app")).cp("d/app", "d/cafe\u{301}");
    scratch.artifact(&format!("d/cafe\u{301} {KEY} --strict")).codes(&[]);
}

#[test]
fn only_a_trusted_signer_lifts_the_name_that_a_trusted_list_gives() {
    let scratch = release();
    let run = |flags: &str| scratch.artifact(&format!("d/next {KEY} {flags}"));
    // A plain signature has no name in it, and can be renamed with its file.
    scratch.write_signed("d/next", "app");
    run("").codes(RENAMED);
    scratch.write("d/checksums.txt", line("next", "app"));
    run("").codes(RENAMED);
    scratch.write("d/checksums.txt.sig", scratch.ssh_signature(line("next", "app").as_bytes(), 2));
    run("").codes(RENAMED);
    run("--trust key-2.pub --strict").codes(&[]);

    // A signer who knows it only under another name is not one of two.
    scratch.remove("d/next.sig");
    run("--trust key-2.pub --strict").codes(&[]);
    run("--trust key-2.pub --threshold 2").codes(RENAMED);

    scratch.write_signed("d/next", "app").remove("d/SHA256SUMS.sig");
    run("--strict").codes(&[]);
    scratch.remove("d/checksums.txt");
    run("").codes(RENAMED);
}

#[test]
fn a_line_fits_if_one_path_ends_with_the_other() {
    for (lines, on_disk, codes) in [
        (&[("2.0/app", "new")][..], "", &[][..]),
        (&[("app", "new")], "", &[]),
        (&[("/build/dist/2.0/app", "new")], "", &[]),
        (&[(".\\2.0\\app", "new")], "", &[]),
        (&[("a/2.0/app", "old"), ("b/2.0/app", "new")], "", &[]),
        (&[("app", "old"), ("2.0/app", "new")], "", &[]),
        (&[("1.0/app", "new")], "", RENAMED),
        (&[("12.0/app", "new")], "", RENAMED),
        (&[("0/app", "new")], "", RENAMED),
        (&[("1.0/app", "old")], "", NOT_COVERED),
        (&[("app", "old")], "", CHANGED),
        (&[("2.0/app", "old"), ("app", "new"), ("dist/2.0/app", "new")], "", CHANGED),
        (&[("app", "new")], "app", RENAMED),
        (&[("app", "old")], "app", NOT_COVERED),
        (&[("dist/2.0/app", "old")], "dist/2.0/app", NOT_COVERED),
    ] {
        let scratch = Scratch::new();
        let list: String = lines.iter().map(|(path, content)| line(path, content)).collect();
        scratch.write("d/2.0/app", "new").write_signed("d/SHA256SUMS", &list);
        if !on_disk.is_empty() {
            scratch.write(&format!("d/{on_disk}"), lines[0].1);
        }
        scratch.artifact(&format!("d {KEY}")).codes(codes).warns(&[]);
        scratch.artifact(&format!("d/2.0/app --checksums d/SHA256SUMS {KEY}")).codes(codes);
    }
}

#[test]
fn a_namesake_on_disk_neither_accuses_a_signed_file_nor_hides_a_link() {
    let scratch = Scratch::new();
    scratch.write("d/amd64/Release", "part").write_signed("d/SHA256SUMS", &line("amd64/Release", "part"));
    for content in ["whole", "part"] {
        scratch.write_signed("d/Release", content).artifact(&format!("d {KEY} --strict")).codes(&[]);
    }
    scratch.shell("rm d/Release d/Release.sig; ln -s amd64/Release d/Release").exits(0);
    scratch.artifact(&format!("d/Release {KEY} --strict")).codes(&[]);
}

#[test]
fn a_list_lies_above_a_file_however_the_two_are_typed() {
    let scratch = Scratch::new();
    scratch.write_signed("d/SHA256SUMS", &(line("1.0/app", "old") + &line("2.0/app", "new")));
    scratch.write("d/2.0/app", "old").write("elsewhere/app", "old");
    let run = |file: &str, list: &str| scratch.artifact(&format!("{file} --checksums {list} {KEY}"));
    let absolute = |name: &str| scratch.path(name).display().to_string();
    for file in ["./d/2.0/app", "elsewhere/../d/2.0/app", &absolute("d/2.0/app")] {
        for list in ["d/SHA256SUMS", "d/2.0/../SHA256SUMS", &absolute("d/SHA256SUMS")] {
            run(file, list).codes(CHANGED);
        }
    }
    for file in ["elsewhere/app", "d/../elsewhere/app"] {
        run(file, "d/SHA256SUMS").codes(&[]);
    }
    run("elsewhere/app --name 1.0/app", "d/SHA256SUMS").codes(&[]);
    run("elsewhere/app --name 2.0/app", "d/SHA256SUMS").codes(CHANGED);
    scratch.shell("mv d/2.0 d/1.0; ln -s 1.0 d/2.0").exits(0);
    run("d/2.0/app", &absolute("d/SHA256SUMS")).codes(CHANGED);
}

#[test]
fn only_the_published_name_counts() {
    let scratch = release();
    scratch.cp("d/app", "d/saved").cp("d/app", "d/sub/app");
    let digest = format!("sha256:{} --checksums d/SHA256SUMS", sha256(b"app"));
    for target in ["d/saved", "d/app", "d/sub/app --checksums d/SHA256SUMS", &digest] {
        let named = |name: &str| scratch.artifact(&format!("{target} {KEY} --name {name}"));
        named("app").codes(&[]).warns(&[]).says("--name gives `app`");
        named("absent").codes(CHANGED);
        named("unlisted").codes(RENAMED).says("--name says `unlisted`");
    }
    for wrong in ["d/app d/saved --name app", "d --name app", "d/app --name=", "d/app --name app/"] {
        scratch.artifact(&format!("{wrong} {KEY}")).exits(2).says("--name");
    }

    // What is named for the file is found by either name.
    for beside in ["app", "saved"] {
        let scratch = Scratch::new();
        let run = || scratch.artifact(&format!("saved {KEY} --name app --strict"));
        scratch.write("saved", "app").write(&format!("{beside}.sig"), scratch.ssh_signature(b"app", 1));
        run().codes(&[]);
        scratch.remove(&format!("{beside}.sig")).write_signed(&format!("{beside}.sha256"), &sha256(b"app"));
        run().codes(&[]);
        scratch.write_signed(&format!("{beside}.sha256"), &line("saved", "app"));
        run().codes(RENAMED);
    }
}

#[test]
fn a_summarys_policy_digest_covers_the_published_name() {
    let scratch = release();
    scratch.write("p.toml", "[[trust]]\nkey = 'key-1.pub'");
    let digest = |flags: &str| {
        let run = scratch.run(&format!("evidence verify-artifact d/app --policy p.toml --format vsa {flags}"));
        run.json()["predicate"]["policy"]["digest"]["sha256"].as_str().unwrap().to_owned()
    };
    assert_eq!(digest(""), sha256(&scratch.bytes("p.toml")));
    assert_ne!(digest("--name app"), digest(""));
    assert_ne!(digest("--name app"), digest("--name dist/app"));
}

/// Writes `NAME.minisig` in minisign's legacy form, and its key to `mini.pub`.
fn minisign(scratch: &Scratch, name: &str, comment: &str) {
    use ed25519_dalek::Signer;
    let base64 = |bytes: &[u8]| base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes);
    let with_id = |bytes: &[u8]| base64(&[b"Ed12345678", bytes].concat());
    let key = ed25519_dalek::SigningKey::from_bytes(&[7; 32]);
    let signature = key.sign(&scratch.bytes(name)).to_bytes();
    let of_comment = base64(&key.sign(&[&signature, comment.as_bytes()].concat()).to_bytes());
    let text = format!("untrusted comment: x\n{}\ntrusted comment: {comment}\n{of_comment}\n", with_id(&signature));
    scratch.write(&format!("{name}.minisig"), text);
    scratch.write("mini.pub", format!("untrusted comment: x\n{}\n", with_id(key.verifying_key().as_bytes())));
}

#[test]
fn a_minisign_comment_binds_the_name() {
    let scratch = Scratch::new();
    let run = |flags: &str| scratch.artifact(&format!("d/app-2 --trust mini.pub {flags}"));
    scratch.write("d/app-2", "app");
    for (comment, codes) in [
        ("timestamp:1\tfile:app-2\thashed", &[][..]),
        ("timestamp:1\tfile:dist/app-2", &[]),
        ("release 1", &[]),
        ("timestamp:1\tfile:app-2 beta\thashed", RENAMED),
        ("timestamp:1\tfilename:app-1", RENAMED),
        ("timestamp:1 file:app-1", RENAMED),
    ] {
        minisign(&scratch, "d/app-2", comment);
        run("").codes(codes).warns(&[]);
    }
    run("--name app-1 --strict").codes(&[]);
    scratch.write_signed("d/app-2", "app");
    run(KEY).codes(RENAMED).says("`d/app-2.minisig` signs `d/app-2` under the name `app-1`");
    scratch.artifact(&format!("d/app-2 {KEY} --strict")).codes(&[]);

    // A list's own name matters only if nothing in the list names the file.
    scratch.remove("d/app-2.sig").remove("d/app-2.minisig");
    for (list, codes) in [(line("app-2", "app"), &[][..]), (sha256(b"app"), RENAMED)] {
        minisign(scratch.write("d/app-2.sha256", list), "d/app-2.sha256", "file:app-1.sha256");
        run("").codes(codes);
        run("--name app-1").codes(if codes.is_empty() { RENAMED } else { &[] });
    }
}

#[test]
fn another_name_in_an_attestation_warns() {
    for (subject, file, warnings) in [
        ("dist/app-2.0.0.tgz", "app-2.0.0.tgz", &[][..]),
        ("app-1.0.0.tgz", "app-2.0.0.tgz", RENAMED),
        ("https://example.org/app-1.0.0.tgz", "app-2.0.0.tgz", RENAMED),
        ("pkg:npm/app@2.0.0", "app-2.0.0.tgz", &[]),
        ("pkg:npm/app@1.0.0", "app-2.0.0.tgz", RENAMED),
        ("pkg:npm/%40acme/app@2.0.0", "acme-app-2.0.0.tgz", &[]),
        ("pkg:npm/@acme/app@2.0.0%2Bb?x=y", "app-2.0.0+b.tgz", &[]),
        ("pkg:npm/%40other/app@2.0.0", "acme-app-2.0.0.tgz", RENAMED),
        ("pkg:github/acme/app@v2", "app-2.0.0.tgz", &[]),
        ("_", "app-2.0.0.tgz", &[]),
    ] {
        let scratch = Scratch::new();
        let attestation = crate::keyless::attest(&scratch, 1, (subject, b"app"), "https://example.org/v1", json!({}));
        scratch.write(file, "app").write("all.intoto.jsonl", attestation);
        for trust in ["--trust gate-1.pub", "--allow-unsigned"] {
            scratch.artifact(&format!("{file} {trust}")).codes(&[]).warns(warnings);
            scratch.artifact(&format!("{file} {trust} --name {subject} --strict")).codes(&[]);
        }
    }
}

#[test]
fn named_files_add_to_what_is_found_and_must_be_usable() {
    let scratch = release();
    scratch.write("second", scratch.ssh_signature(&scratch.bytes("d/SHA256SUMS"), 2)).write("junk", "junk");
    let with = |flags: &str| scratch.artifact(&format!("d/app {KEY} --trust key-2.pub {flags}"));
    with("--signature second --threshold 2 --strict").codes(&[]);
    with("--signature second --threshold 3").codes(&["signature-threshold-not-met"]);
    scratch.artifact("d/app --allow-unsigned --signature second").exits(2);
    with("--signature junk").codes(&["signature-invalid"]);
    with("--signature gone").codes(&["signature-invalid"]);
    with("--checksums junk").codes(&["checksum-list-empty"]);
    with("--checksums gone").codes(&["entry-missing"]);
    scratch.write("other", "other").write("of-other", scratch.ssh_signature(b"other", 2));
    with("--signature of-other").codes(&["signature-invalid"]);
    with("other --signature of-other --strict").codes(&[]);
    scratch.cp("d/app", "elsewhere/app").artifact(&format!("elsewhere/app --checksums d/SHA256SUMS {KEY}")).codes(&[]);

    let scratch = made();
    scratch.artifact("d/app.bin --signature openpgp/clear-signed --trust keys/gpg.pub --strict").codes(&[]);
}

#[test]
fn in_a_folder_every_file_needs_cover() {
    let scratch = release();
    let all = || scratch.artifact(&format!("d {KEY}"));
    scratch.write("d/linux/tool", "linux").write("d/mac/tool", "mac").write_signed("d/docs/app", "another app");
    scratch.write_signed(
        "d/checksums.txt",
        &(line("linux/tool", "linux") + &line("mac/tool", "mac") + &line("checksums.txt", "")),
    );
    assert_eq!(all().codes(&[]).warns(&[]).json()["entryCount"], 4);
    scratch.write("d/mac/tool", "linux");
    all().codes(CHANGED);
    scratch.write("d/mac/tool", "evil");
    all().codes(CHANGED);
    scratch.write("d/mac/tool", "mac").remove("d/docs/app.sig");
    all().codes(NOT_COVERED);
    scratch.remove("d/docs/app").write("d/docs/deep/.hidden", "hidden");
    all().codes(NOT_COVERED).says("`d/docs/deep/.hidden`");
    for (command, code) in [
        ("ln -s ../app d/docs/x", "entry-symlink-escape"),
        ("mkfifo d/docs/x", "entry-not-file"),
        ("touch d/docs/.env", "entry-unreadable"),
        ("mkdir d/docs/.env", "entry-unreadable"),
    ] {
        scratch.shell(&format!("rm -r d/docs; mkdir d/docs; {command}")).exits(0);
        all().codes(&[code]);
    }
    scratch
        .write_signed("e/SHA256SUMS", &line("a", "a"))
        .artifact(&format!("e {KEY}"))
        .codes(NOT_COVERED)
        .says("nothing was verified");
}

#[test]
fn a_file_is_exempt_only_by_both_its_name_and_its_whole_content() {
    let scratch = made();
    scratch.write_signed("e/app", "app");
    let (list, key, pem) = (line("x", "x"), scratch.read("keys/gpg.pub"), scratch.read("keys/p256.pub"));
    let (signature, certificate) =
        (scratch.read("signatures/gpg/app.bin.sig"), scratch.read("keyless/certificate.pem"));
    for (name, content, role) in [
        ("x_1.0_SHA256SUMS", list.clone(), Some("list")),
        ("SHA256SUMS-1.0", list.clone(), Some("list")),
        ("x.sha256", sha256(b"x"), Some("list")),
        ("checksums.linux.txt", list.clone(), Some("list")),
        ("x.asc", signature.clone(), Some("signature")),
        ("sha256:0.jsonl", scratch.read("keyless/build.json"), Some("signature")),
        ("x.pem", certificate, Some("signature")),
        ("KEYS", format!("Our keys.\n{key}"), Some("key")),
        ("release-key.txt", key.clone(), Some("key")),
        ("cosign.pub", pem.clone(), Some("key")),
        ("checksums.sh", list.clone(), None),
        ("x", list.clone(), None),
        ("x.sh", signature.clone(), None),
        ("x.sh", key.clone(), None),
        ("x.sig", key.clone(), None),
        ("x.jsonl", signature.clone(), None),
        ("SHA256SUMS", format!("{list}echo evil\n"), None),
        ("SHA256SUMS", "# nothing\n".into(), None),
        ("sums.asc", scratch.read("openpgp/clear-signed").replace("\n\ni", "\n\n!"), None),
        ("x.asc", format!("{signature}echo evil"), None),
        ("x.asc", format!("echo evil\n{key}"), None),
        ("x.pub", format!("{pem}-----BEGIN X-----\nAAAA\n-----END X-----"), None),
        ("x.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----".into(), None),
        ("x.sig", "#".repeat(256), None),
        ("KEYS", "echo evil".into(), None),
        ("keys", format!("echo evil\n{key}"), None),
        ("sha256sum", format!("#!/bin/sh\n{list}"), None),
        ("x.bundle", r#"{"base64Signature": ""}"#.into(), None),
        ("x.bundle", scratch.read("keyless/build.json").replacen('{', r#"{"scripts": {},"#, 1), None),
        (MANIFEST, "{}".into(), None),
    ] {
        let path = format!("e/{name}");
        let run = scratch.write(&path, content).artifact(&format!("e {KEY}"));
        match role {
            Some(role) => assert!(
                run.codes(&[]).json()["exempt"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|row| row["path"] == path && row["as"] == role),
                "{name}"
            ),
            // A clear-signed file that is no list is judged by its own signature.
            None if name == "sums.asc" => _ = run.codes(&["signature-invalid"]),
            None => _ = run.codes(NOT_COVERED),
        }
        scratch.remove(&path);
    }
    scratch.write("e/KEYS", key).write("e/sums", line("KEYS", "other")).artifact(&format!("e {KEY}")).codes(CHANGED);
}

#[test]
fn a_key_beside_the_file_is_never_trusted_and_a_typed_link_is_followed() {
    let scratch = release();
    scratch.cp("key-1.pub", "d/KEYS").artifact("d/app").codes(&["signature-required"]).says("the SSH key SHA256:");
    scratch.shell("mv d/app blob; ln -s ../blob d/app").exits(0);
    app(&scratch).codes(&[]);
    scratch
        .shell("mv d/SHA256SUMS.sig s; ln -s ../s d/SHA256SUMS.sig; ln -s SHA256SUMS d/checksums.txt; mkfifo d/sums")
        .exits(0);
    app(&scratch).codes(&["signature-unsupported"]).says("--signature");
}

#[test]
fn an_evidence_bundle_serves_as_a_signed_list() {
    let scratch = Scratch::new();
    scratch.release("b", "1.0.0", "").artifact(&format!("b {KEY} --strict")).codes(&[]);
    let with = |flags: &str| scratch.artifact(&format!("b/harbor-1.0.0.tar.gz {KEY} {flags}"));
    scratch.remove("b/junit.xml");
    with("").codes(&[]).says("which `evidence verify` judges");
    with("--expect-commit 4be1d07").codes(&["signature-untrusted-key"]);
    scratch.set("b/evidence-bundle.json", "/bundleId", "other");
    with("").codes(&["signature-invalid"]);
    scratch.write("b/harbor-1.0.0.tar.gz", "changed");
    with("").codes(CHANGED);
}

#[test]
fn the_signature_of_an_uncompressed_tar_is_named() {
    let scratch = Scratch::new();
    scratch.write("a.tar.xz", "xz").write("a.tar.sign", scratch.ssh_signature(b"tar", 1));
    scratch.artifact(&format!("a.tar.xz {KEY}")).codes(&["signature-unsupported"]).says("Decompress");
}

#[test]
fn the_companions_of_other_files_neither_slow_nor_stop_it() {
    let scratch = release();
    scratch.write("d/other.sha256", line("app", "changed"));
    app(&scratch).codes(CHANGED);
    for number in 0..1001 {
        for ending in ["", ".sha256", ".sha256.sig", ".intoto.jsonl"] {
            scratch.write(&format!("d/other-{number}{ending}"), "junk");
        }
    }
    app(&scratch)
        .codes(&[])
        .warns(&[])
        .says("attestations that are named for one file")
        .says("checksum files that are named");
    app(scratch.write("d/app.sha256", sha256(b"changed"))).codes(CHANGED);
}

#[test]
fn past_a_limit_it_refuses() {
    const PAST: &[&str] = &["limit-exceeded"];
    let scratch = made();
    let with = |signature: Vec<u8>, tool: &str| {
        scratch.write("d/app.bin.sig", signature).artifact(&format!("d/app.bin --trust keys/{tool}.pub"))
    };
    for (tool, most) in [("gpg", 64), ("ssh", 1000), ("dsse", 1000)] {
        let one = format!("{}\n", scratch.read(&format!("signatures/{tool}/app.bin.sig")));
        with(one.repeat(most).into(), tool).codes(&[]);
        with(one.repeat(most + 1).into(), tool).codes(PAST);
    }
    scratch.signed_with("gpg", "asc");
    with(vec![b' '; (16 << 20) + 1], "gpg").codes(PAST).says("16 MiB");
    scratch.cp("d/app.bin.sig", "d/other.intoto.jsonl").remove("d/app.bin.sig");
    scratch.artifact("d/app.bin --trust keys/gpg.pub").codes(PAST);
    scratch.write("d/other", "").artifact("d/app.bin --trust keys/gpg.pub").codes(&[]).says("named for one file");
    scratch.cp("d/other.intoto.jsonl", "d/app.bin.intoto.jsonl").remove("d/other.intoto.jsonl");
    scratch.artifact("d/app.bin --trust keys/gpg.pub").codes(PAST);
    scratch.remove("d/app.bin.intoto.jsonl");
    scratch
        .write("many", scratch.read("keys/ssh.pub").repeat(10_001))
        .artifact("d/app.bin --trust many")
        .exits(2)
        .says("10,000 keys");

    let large = |name: &str, start: &str| {
        grow(scratch.write(name, start), name, (64 << 20) + 1);
        scratch.artifact("d/app.bin --trust keys/gpg.pub")
    };
    large("d/checksum-tool.iso", "a download").codes(&[]);
    large("d/sums", &line("a", "a").repeat(4000)).codes(PAST).says("64 MiB");
    scratch.remove("d/sums");
    for number in 0..1000 {
        scratch.write(&format!("d/checksums-{number}"), "");
    }
    scratch.artifact("d/app.bin --trust keys/gpg.pub").codes(PAST).says("1,000 files");
}

#[test]
fn verify_finds_a_lists_signature_and_points_here_when_it_has_no_manifest() {
    let scratch = release();
    let list = |flags: &str| scratch.verify(&format!("d --ignore-missing {flags}"));
    let unchecked = list("").codes(&[]).warns(&["entry-skipped"]).says("the signature in `SHA256SUMS.sig`");
    assert_eq!(list(KEY).codes(&[]).json()["replay"], unchecked.json()["replay"]);
    scratch
        .write("d/SHA256SUMS.0123ABCD.sig", scratch.ssh_signature(&scratch.bytes("d/SHA256SUMS"), 2))
        .write("d/absent", "absent");
    scratch.copy("trust/made/keyless", "keyless").cp("keyless/build.json", "d/other.intoto.jsonl");
    scratch.write("d.tar", scratch.run(&format!("evidence pack d {KEY} --trust key-2.pub")).exits(0).bytes);
    scratch.verify(&format!("d.tar {KEY} --trust key-2.pub --threshold 2 --strict")).codes(&[]);
    scratch.remove("d/SHA256SUMS.sig").remove("d/SHA256SUMS.0123ABCD.sig");
    list(KEY).codes(&["signature-required"]).says("--signature FILE");

    for target in ["d/app", "keyless", "two"] {
        scratch
            .write("two/a.sha256", line("a", ""))
            .write("two/b.sha256", line("b", ""))
            .verify(target)
            .exits(1)
            .says("verify-artifact");
    }
}

#[test]
fn a_bags_signature_must_vouch_for_the_whole_payload() {
    let scratch = Scratch::new();
    let declaration = "BagIt-Version: 0.97\nTag-File-Character-Encoding: UTF-8\n";
    scratch
        .write("b/bagit.txt", declaration)
        .write("b/data/a", "a")
        .write("b/manifest-sha256.txt", line("data/a", "a"));
    let pins =
        |names: &[&str]| names.iter().map(|name| line(name, &scratch.read(&format!("b/{name}")))).collect::<String>();
    let signed =
        |names: &[&str]| scratch.write_signed("b/tagmanifest-sha256.txt", &pins(names)).verify(&format!("b {KEY}"));
    signed(&["bagit.txt"]).codes(&["signature-required"]).says("every payload manifest");
    let hash = signed(&["manifest-sha256.txt"]).codes(&[]).json()["replay"].clone();
    assert_eq!(scratch.verify("b --strict").codes(&[]).json()["replay"], hash);

    // Anyone can add a tag manifest, or a payload manifest that the signed one does not pin.
    scratch.write("b/evil", "evil").write("b/tagmanifest-md5.txt", format!("{}  evil\n", md5(b"evil")));
    scratch.verify(&format!("b {KEY} --subject b/evil")).codes(&["subject-not-covered"]);
    scratch.verify(&format!("b {KEY} --subject b/data/a")).codes(&[]);
    scratch.write("b/data/b", "b").write("b/manifest-md5.txt", format!("{}  data/b\n", md5(b"b")));
    signed(&["manifest-sha256.txt"]).codes(&["signature-required"]);
    signed(&["manifest-sha256.txt", "manifest-md5.txt"]).codes(&["signature-required"]);

    scratch.remove("b/data/b").remove("b/manifest-md5.txt").remove("b/tagmanifest-sha256.txt");
    scratch.write_signed(
        "b/tagmanifest-md5.txt",
        &format!("{}  manifest-sha256.txt\n", md5(line("data/a", "a").as_bytes())),
    );
    scratch.verify(&format!("b {KEY}")).codes(&["signature-required"]);
}

#[test]
fn a_file_that_nothing_covers_is_told_what_is_missing() {
    let scratch = made();
    let says = |arguments: &str, words: &str| scratch.artifact(arguments).exits(1).says(words);
    let flags = "d/app.bin --trust keys/dsse.pub";
    scratch.write("d/app.bin", "changed").write("d/sums.txt.sigstore.json", "{}").write("d/other.sig", "");
    says(flags, "so download `sums.txt` too");
    scratch.write("d/sums.txt", "");
    says(flags, "Download its signature or its signed list");
    says("d/other.sig --trust keys/dsse.pub", "Name only the file that it signs");
    says(&format!("sha256:{} --trust keys/dsse.pub", sha256(b"")), "Nothing lies beside a digest");
    scratch.artifact(&sha256(b"")).exits(2).says("sha256:HEX");

    let of_list = "signatures/dsse/SHA256SUMS.sig";
    scratch.cp(of_list, "d/multiple.intoto.jsonl");
    says(flags, "no list or attestation has its digest");
    says(&format!("{flags} --signature {of_list}"), "attests a file with another digest");
    for (from, to) in [(of_list, "d/app.bin.provenance"), ("signatures/dsse/app.bin.sig", "d/multiple.intoto.jsonl")] {
        scratch.cp(from, to);
        says(flags, &format!("`{to}` attests a file with another digest"));
        scratch.remove(to);
    }
    scratch.signed_with("gpg", "asc");
    says("d/app.bin --allow-unsigned", "counts only under a trusted signer");
    says("d/app.bin --trust keys/gpg.pub", "do not use the file");
    scratch
        .write("d/sums.txt", line("app.bin", "changed"))
        .cp("d/app.bin", "d/copy")
        .remove("d/sums.txt.sigstore.json");
    says("d/copy --trust keys/gpg.pub", "under the name `app.bin`");
    scratch.cp("things/app.bin", "d/copy").remove("d/sums.txt");
    scratch.artifact("d/copy --trust keys/gpg.pub --name app.bin").codes(&[]);
}

#[test]
fn an_exempt_file_still_fails_if_a_trusted_signature_says_that_it_has_changed() {
    let scratch = release();
    scratch.write_signed("d/release.pub", &scratch.read("key-1.pub")).artifact(&format!("d {KEY} --strict")).codes(&[]);
    scratch.ssh_signature(b"", 2);
    scratch.cp("key-2.pub", "d/release.pub").artifact(&format!("d {KEY}")).codes(&["signature-invalid"]);
}

#[test]
fn an_exempt_list_fails_if_an_attestation_names_it_with_another_digest() {
    let scratch = made();
    scratch.cp("things/SHA256SUMS", "d/SHA256SUMS").cp("signatures/dsse/SHA256SUMS.sig", "d/multiple.intoto.jsonl");
    scratch.cp("signatures/dsse/app.bin.sig", "d/app.bin.intoto.jsonl").artifact("d --trust keys/dsse.pub").codes(&[]);
    let changed = scratch.read("d/SHA256SUMS") + &line("more", "more");
    let run = |flags: &str| scratch.artifact(&format!("d --trust keys/dsse.pub {flags}"));
    scratch.write("d/SHA256SUMS", &changed);
    run("").codes(NOT_COVERED).says("attests a file with another digest");

    // An attestation that nobody has signed does not overrule it.
    let genuine = scratch.read("d/multiple.intoto.jsonl");
    let forged = unsigned_attestation(&[("SHA256SUMS", &changed)]);
    scratch.write("d/multiple.intoto.jsonl", format!("{}\n{forged}", genuine.trim()));
    run("").exits(1);
    scratch.remove("d/multiple.intoto.jsonl").write("named.jsonl", genuine);
    run("--signature named.jsonl").exits(1);
}

fn unsigned_attestation(files: &[(&str, &str)]) -> String {
    let subject = |(name, text): &(&str, &str)| json!({"name": name, "digest": {"sha256": sha256(text.as_bytes())}});
    let statement = json!({"_type": "https://in-toto.io/Statement/v1", "subject": Vec::from_iter(files.iter().map(subject)), "predicateType": "x"});
    let payload = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, statement.to_string());
    json!({"payloadType": "application/vnd.in-toto+json", "payload": payload, "signatures": [{"sig": "AAAA"}]})
        .to_string()
}

#[test]
fn an_attestation_means_the_list_at_its_subjects_path() {
    let (scratch, list) = (Scratch::new(), line("app", "app"));
    scratch.write("d/notes", "notes").write("d/SHA256SUMS", line("notes", "notes"));
    scratch.write("d/linux/app", "app").write("d/linux/SHA256SUMS", &list);
    scratch.write("d/multiple.intoto.jsonl", unsigned_attestation(&[("linux/SHA256SUMS", &list)]));
    scratch.artifact("d --allow-unsigned").codes(&[]);
    scratch.write("d/linux/SHA256SUMS", list + &line("more", "more")).artifact("d --allow-unsigned").codes(NOT_COVERED);

    let (scratch, list) = (Scratch::new(), line("app", "app"));
    scratch.write("d/app", "app").write("d/SHA256SUMS", &list).shell("mkdir -p d/dist/SHA256SUMS").exits(0);
    let is_exempt = |subjects: &[(&str, &str)]| {
        scratch.write("d/multiple.intoto.jsonl", unsigned_attestation(subjects));
        scratch.artifact("d --allow-unsigned").json()["exempt"].to_string().contains("d/SHA256SUMS")
    };
    assert!(is_exempt(&[("dist/SHA256SUMS", &list)]));
    assert!(!is_exempt(&[("dist/SHA256SUMS", "other")]) && !is_exempt(&[("dist\\SHA256SUMS", "other")]));
    assert!(!is_exempt(&[("SHA256SUMS", "other"), ("old", &list)]));
}

#[test]
fn a_signature_that_is_named_and_lies_beside_the_list_is_reported_once() {
    let scratch = release();
    scratch.write("second", scratch.ssh_signature(&scratch.bytes("d/SHA256SUMS"), 2)).write("junk", "junk");
    let with = |flags: &str| scratch.verify(&format!("d --ignore-missing --trust key-2.pub {flags}"));
    let report = with("--signature d/SHA256SUMS.sig").codes(&["signature-untrusted-key"]).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 2, "one refusal, and the file that was skipped");
    with(&format!("{KEY} --signature second --threshold 2")).codes(&[]);
    with(&format!("{KEY} --signature junk")).codes(&["signature-invalid"]);

    // A named file that is no signature fails even if nothing is left to try it on.
    scratch
        .write("d/app", "changed")
        .artifact(&format!("d/app {KEY} --signature junk"))
        .codes(&["hash-mismatch", "signature-invalid"]);
    scratch
        .write("d/app", "app")
        .artifact("d/app --trust key-2.pub --signature d/SHA256SUMS.sig")
        .codes(&["signature-untrusted-key"]);
}

#[test]
fn a_list_above_that_has_a_files_very_path_binds_it() {
    let scratch = release();
    scratch.write_signed("d/sub/tool", "tool").write("d/checksums.txt", line("sub/tool", "other"));
    scratch.artifact(&format!("d {KEY}")).codes(CHANGED);
}

#[test]
fn a_file_under_another_name_is_found_by_any_algorithm() {
    let scratch = Scratch::new();
    let sha512 = base16ct::lower::encode_string(&<sha2::Sha512 as sha2::Digest>::digest(b"app"));
    scratch.write("d/app", "app").write_signed("d/SHA512SUMS", &format!("{sha512}  other\n"));
    app(&scratch).codes(RENAMED);
    let report = scratch.artifact(&format!("d/app {KEY} --name other")).codes(&[]).json();
    let row = json!({"id": "d/app", "kind": "file", "status": "pass", "hash": sha256(b"app"), "codes": []});
    assert_eq!(report["verifiedEntries"], json!([row]));
    app(scratch.write("d/app", "changed")).codes(NOT_COVERED).says("no list or attestation has its digest");
}

#[test]
fn a_long_list_is_read_to_its_end() {
    let scratch = Scratch::new();
    app(scratch
        .write("d/app", "app")
        .write_signed("d/sums", &(line("other", "other").repeat(4000) + &line("app", "app"))))
    .codes(&[]);
}

#[test]
fn a_missing_file_gets_no_advice_on_signatures() {
    Scratch::new().run("evidence verify-artifact gone.zip --json").codes(&["entry-missing"]);
}

#[test]
fn a_lists_signature_is_not_held_against_a_bare_digest() {
    let scratch = made();
    let digest = sha256(scratch.read("things/app.bin").as_bytes());
    let named = "--checksums things/SHA256SUMS --signature signatures/gpg/SHA256SUMS.sig";
    scratch.artifact(&format!("sha256:{digest} {named} --trust keys/gpg.pub --strict")).codes(&[]);
}

#[test]
fn a_line_that_names_its_algorithm_is_not_met_by_another() {
    let scratch = Scratch::new();
    scratch.write("d/app", "app").write_signed("d/CHECKSUMS", &format!("SHA3-256 (app) = {}\n", sha256(b"app")));
    app(&scratch).codes(CHANGED);
}

#[test]
fn without_signers_a_list_with_the_files_own_name_is_enough() {
    let scratch = Scratch::new();
    scratch.write("d/app", "app").write("d/a-checksums.txt", line("other", "app"));
    scratch.write("d/multiple.intoto.jsonl", unsigned_attestation(&[("_", "app")]));
    scratch.artifact("d/app --allow-unsigned").codes(RENAMED);
    scratch.write("d/multiple.intoto.jsonl", unsigned_attestation(&[("app", "app")]));
    scratch.artifact("d/app --allow-unsigned").codes(&[]);
}

#[test]
fn an_equal_file_in_another_folder_gives_no_other_name() {
    let scratch = Scratch::new();
    scratch.write_signed("d/LICENSE", "terms").write("d/docs/LICENSE", "terms");
    scratch.write_signed("d/SHA256SUMS", &line("docs/LICENSE", "terms")).artifact(&format!("d {KEY}")).codes(&[]);
}

#[test]
fn a_published_name_is_a_whole_path_only_if_it_has_a_folder() {
    let scratch = Scratch::new();
    let lines = [line("app", "x"), line("sub/app", "other"), line("linux/app", "x"), line("sub/linux/app", "other")];
    scratch.write("d/sub/x", "x").write_signed("d/SHA256SUMS", &lines.concat());
    let called = |name: &str| scratch.artifact(&format!("d/sub/x --checksums d/SHA256SUMS {KEY} --name {name}"));
    called("app").codes(CHANGED);
    called("linux/app").codes(&[]);
}

#[test]
fn a_signatures_comment_does_not_lift_the_name_that_its_list_gives() {
    let scratch = Scratch::new();
    scratch.write("d/app", "app").write("d/other.sha256", sha256(b"app"));
    minisign(&scratch, "d/other.sha256", "timestamp:1\tfile:app.sha256");
    scratch.artifact("d/app --trust mini.pub").codes(RENAMED);
}

#[test]
fn nothing_can_be_passed_off_inside_a_certificate_an_envelope_or_a_manifest() {
    let scratch = made();
    scratch.write_signed("e/app", "app");
    let certificate =
        base64::Engine::decode(&base64::prelude::BASE64_STANDARD, scratch.read("keyless/certificate.pem").trim());
    let (certificate, bundle) = (String::from_utf8(certificate.unwrap()).unwrap(), scratch.read("keyless/build.json"));
    let manifest = scratch.write("other/a", "a").draft("other", "1.0.0", "--fixture").exits(0).out;
    let with_more = |json: &str| json.replacen('{', r#"{"scripts": {},"#, 1);
    for (name, content) in [
        ("x.pem", format!("{certificate}echo evil\n")),
        ("x.pem", format!("{certificate}-----BEGIN X-----\nAAAA\n-----END X-----\n")),
        ("x.bundle", with_more(&format!(r#"{{"attestations": [{bundle}]}}"#))),
        ("x.bundle", format!(r#"{{"attestations": [{}]}}"#, with_more(&bundle))),
        (MANIFEST, with_more(&manifest)),
    ] {
        let path = format!("e/{name}");
        scratch.write(&path, content).artifact(&format!("e {KEY}")).codes(NOT_COVERED);
        scratch.remove(&path);
    }
}

#[test]
fn a_file_that_is_named_after_the_download_is_not_thereby_a_list() {
    let scratch = Scratch::new();
    scratch.write("d/app", "app");
    for ending in ["notes", "sig", "asc"] {
        scratch.write(&format!("d/app.{ending}"), line("app", "app"));
    }
    scratch.artifact("d/app --allow-unsigned").codes(NOT_COVERED);
}
