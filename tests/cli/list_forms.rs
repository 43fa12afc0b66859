//! Lists of BLAKE and SHA-3 digests, and what gpg, certutil, Get-FileHash and OpenSSL print.

use crate::support::*;

/// Digests of `abc`, as OpenSSL, b2sum and b3sum print them.
const DIGESTS: [(&str, &str, &str); 8] = [
    ("SHA3-224", "sha3-224", "e642824c3f8cf24ad09234ee7d3c766fc9a3a5168d0c94ad73b46fdf"),
    ("SHA3-256", "sha3-256", "3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532"),
    (
        "SHA3-384",
        "sha3-384",
        "ec01498288516fc926459f58e2c6ad8df9b473cb0fc08c2596da7cf0e49be4b298d88cea927ac7f539f1edf228376d25",
    ),
    (
        "SHA3-512",
        "sha3-512",
        "b751850b1a57168a5693cd924b6b096e08f621827444f70d884f5d0240d2712e10e116e9192af3c91a7ec57647e3934057340b4cf408d5a56592f8274eec53f0",
    ),
    ("BLAKE2b-256", "blake2b", "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319"),
    (
        "BLAKE2b-384",
        "blake2",
        "6f56a82c8e7ef526dfe182eb5212f7db9df1317e57815dbda46083fc30f54ee6c66ba83be64b302d7cba6ce15bb556f4",
    ),
    (
        "BLAKE2b-512",
        "b2",
        "ba80a53f981c4d0d6a2797b69f12f6e94c212f14685ac4b74b12bb6fdbffa2d17d87c5392aab792dc252d5de4533cc9518d38aa8dbf1925ab92386edd4009923",
    ),
    ("BLAKE3", "b3", "6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85"),
];

/// Both commands must take the list for `abc`, and neither for another content.
#[track_caller]
fn assert_lists_app(name: &str, list: impl AsRef<[u8]>) {
    let scratch = Scratch::new();
    scratch.write(name, list);
    for (content, codes) in [("abc", &[][..]), ("abd", &["hash-mismatch"])] {
        scratch.write("app", content).verify(name).codes(codes).warns(&[]);
        scratch.artifact("app --allow-unsigned").codes(codes).warns(&[]);
    }
}

#[test]
fn each_algorithm_is_told_by_its_line_its_lists_name_or_its_match() {
    for (tag, ending, hex) in DIGESTS {
        assert_lists_app("checksums.txt", format!("{tag} (app) = {hex}\n"));
        assert_lists_app("checksums.txt", format!("{hex}  app\n"));
        assert_lists_app(&format!("app.{ending}"), hex);
        assert_lists_app(&format!("{}SUMS", ending.to_uppercase()), format!("{hex}  app\n"));

        let scratch = Scratch::new();
        scratch
            .write("app", "abc")
            .write("list", format!("{hex}  app\n"))
            .verify("list")
            .says(&format!("{tag} of 1 file"));
        // A signature on the file itself must not keep the list's algorithm from being found.
        scratch.write("app.sig", scratch.ssh_signature(b"abc", 1)).write("sums", format!("{hex}  app\n"));
        scratch.artifact("app --trust key-1.pub").codes(&[]);
        scratch.write("copy", "abc").artifact("copy --allow-unsigned").codes(&["artifact-name-differs"]);
        let sha2 = format!("SHA{}", hex.len() * 4);
        scratch
            .write("checksums.txt", format!("{sha2} (app) = {hex}\n"))
            .verify("checksums.txt")
            .codes(&["hash-mismatch"]);
        let named = format!("{sha2}SUMS");
        scratch.remove("checksums.txt").write(&named, format!("{hex}  app\n")).verify(&named).codes(&["hash-mismatch"]);
        scratch.artifact("app --allow-unsigned").codes(&["hash-mismatch"]);
    }
}

#[test]
fn a_list_of_another_algorithm_is_checked_beside_the_folders_own() {
    let scratch = Scratch::new();
    let (_, _, blake3) = DIGESTS[7];
    scratch.write("app", "abc").write("SHA256SUMS", format!("{}  app\n", sha256(b"abc")));
    scratch.write("B3SUMS", format!("{blake3}  app\n")).verify(". --strict").codes(&[]);
    scratch.write("B3SUMS", format!("{}  app\n", "0".repeat(64))).verify(".").codes(&["hash-mismatch"]).says("BLAKE3");
}

#[test]
fn what_tools_print_is_read_as_it_is() {
    let hex = sha256(b"abc");
    let upper = hex.to_uppercase();
    let groups = |text: &str, length: usize| {
        text.as_bytes().chunks(length).map(|group| str::from_utf8(group).unwrap()).collect::<Vec<_>>().join(" ")
    };
    let (first, second) = (groups(&upper[..56], 8), &upper[56..]);
    let table = "\r\nAlgorithm       Hash          Path\r\n---------       ----          ----\r\n";
    let done = "CertUtil: -hashfile command completed successfully.\r\n";
    for list in [
        format!("app: {first}\n     {second}\n"),
        "SHA256 (app) = ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=\n".into(),
        format!("app:\n {first}\n {second}\n"),
        format!("app: \n{first}\n {second}\n"),
        format!(
            "app: RMD160 = 8EB2 08F7 E05D 987A 9B04  4A8E 98C6 B087 F15A 0BFC\napp: SHA256 = {first}\n              {second}\n"
        ),
        format!("app:\nSHA256 = {first}\n         {second}\n"),
        format!("SHA256 hash of app:\r\n{hex}\r\n{done}"),
        format!("SHA256 hash of file C:\\My Files\\app:\r\n{}\r\n{done}", groups(&hex, 2)),
        format!("{table}SHA256          {upper}       C:\\My Files\\app\r\n\r\n"),
        format!("{table}SHA256          {upper}       /srv/app\r\n\r\n"),
        format!(
            "\r\nAlgorithm : SHA256\r\nHash      : {}\r\n            {second}\r\nPath      : C:\\dist\\app\r\n",
            &upper[..56]
        ),
    ] {
        assert_lists_app("checksums.txt", &list);
        assert_lists_app("checksums.txt", utf16(&format!("\u{feff}{list}")));
    }
    for list in [
        hex.clone(),
        format!("{first} {second}\n"),
        format!("(stdin)= {hex}\n"),
        format!("SHA2-256(stdin)= {hex}\n"),
        format!("{hex} *stdin\n"),
        format!("{hex}  (stdin)\n"),
        format!("{table}SHA256          {upper}       C:\\Users\\me\\Down...\r\n"),
    ] {
        assert_lists_app("app.sha256.txt", list);
    }
    for (list, words) in [
        (format!("{table}SHA512          {upper}...    C:\\app"), "Format-List"),
        ("SHA256 hash of app:\r\n".into(), "does not follow"),
        (format!("app: {first} {second} 00\n"), "cannot be read"),
        (format!("commit: {hex}\n"), "name before the digest"),
    ] {
        Scratch::new()
            .write("checksums.txt", list)
            .verify("checksums.txt")
            .codes(&["checksum-line-invalid"])
            .says(words);
    }
}

#[test]
#[ignore = "needs gpg, OpenSSL, b2sum and b3sum"]
fn the_real_tools_agree() {
    let long_name = "a".repeat(70);
    for command in [
        "b2sum",
        "b2sum --tag",
        "b2sum -l 256",
        "b2sum -l 384 --tag",
        "b3sum",
        "openssl dgst -sha3-512",
        "openssl dgst -blake2b512",
        "gpg --print-md sha512",
        "gpg --print-mds",
    ] {
        for name in ["app", &long_name] {
            let scratch = Scratch::new();
            scratch.write(name, "abc").shell(&format!("{command} {name} > checksums.txt")).exits(0);
            scratch.verify("checksums.txt").codes(&[]);
            scratch.write(name, "abd").verify("checksums.txt").codes(&["hash-mismatch"]);
        }
    }
}

#[test]
fn a_rare_algorithm_is_tried_for_a_file_that_is_renamed_or_covered_already() {
    let (scratch, (_, _, blake3)) = (Scratch::new(), DIGESTS[7]);
    scratch.write("app", "abc").write("checksums.txt", format!("{blake3}  other\n"));
    scratch.artifact("app --allow-unsigned").codes(&["artifact-name-differs"]);
    scratch
        .write("checksums.txt", format!("{blake3}  app\n"))
        .write("SHA256SUMS", format!("{}  app\n", sha256(b"abc")));
    scratch.artifact("app --allow-unsigned").codes(&[]);
}
