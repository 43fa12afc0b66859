//! OpenPGP keys with a history. `tests/fixtures/trust/openpgp.sh` tells each.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::schemes::{made, signers};
use crate::support::*;
use crate::waivers::waiver;

const GPG: &str = "keys/gpg.pub";
const OF_2022: &str = "signatures/gpg/app.bin.sig";
const EXPIRED: &[&str] = &["signature-key-expired"];
const REVOKED: &[&str] = &["signature-key-revoked"];
const UNTRUSTED: &[&str] = &["signature-untrusted-key"];
const UNSUPPORTED: &[&str] = &["signature-unsupported"];

type Words = &'static [&'static str];

/// Each case is the key files, the signature, and the errors and warnings that it must give.
pub fn check_histories(scratch: &Scratch) {
    let cases: [(Words, &str, Words, Words); 25] = [
        (&["dated-expired.pub"], "dated-2022.sig", &[], EXPIRED),
        (&["dated-expired.pub"], "dated-2024.sig", EXPIRED, &[]),
        (&["dated-first.pub", "dated-expired.pub"], "dated-2024.sig", EXPIRED, &[]),
        (&["dated-expired.pub", "dated-first.pub"], "dated-2024.sig", EXPIRED, &[]),
        (&["dated-renewed.pub", "dated-expired.pub"], "dated-2024.sig", &[], &[]),
        (&[GPG], "before-the-key.sig", EXPIRED, &[]),
        (&[GPG], "expiring.sig", EXPIRED, &[]),
        (&[GPG], "critical.sig", UNSUPPORTED, &[]),
        (&["keys/gpg-rsa.pub"], "sha1.sig", UNSUPPORTED, &[]),
        (&[GPG, "compromised.rev"], OF_2022, REVOKED, &[]),
        (&["compromised.rev", "keys/gpg-rsa.pub", GPG], OF_2022, REVOKED, &[]),
        (&["compromised.rev", "keys/gpg-rsa.pub"], "signatures/gpg-rsa/app.bin.sig", &[], &[]),
        (&[GPG, "sha1.rev"], OF_2022, REVOKED, &[]),
        (&["keys/gpg-rsa.pub", "sha1-rsa.rev"], "signatures/gpg-rsa/app.bin.sig", REVOKED, &[]),
        (&[GPG, "retired.rev"], OF_2022, &[], REVOKED),
        (&[GPG, "retired.rev"], "after-retiring.sig", REVOKED, &[]),
        (&["subkeys.pub"], "subkeys-2.sig", &[], &[]),
        (&["subkeys.pub"], "subkeys-3.sig", &[], EXPIRED),
        (&["subkeys.pub", "subkeys-later.pub"], "subkeys-1.sig", UNTRUSTED, &[]),
        (&["subkeys.pub", "subkeys-later.pub"], "subkeys-2.sig", REVOKED, &[]),
        (&["subkeys-later.pub"], "subkeys-3.sig", &[], EXPIRED),
        (&["moved-first.pub"], "moved.sig", &[], &[]),
        (&["moved-first.pub", "moved-later.pub"], "moved.sig", EXPIRED, &[]),
        (&["ward.pub"], "ward.sig", &[], &[]),
        (&["ward.pub", "ward.rev"], "ward.sig", REVOKED, &[]),
    ];
    let path = |name: &str| if name.contains('/') { name.to_owned() } else { format!("openpgp/{name}") };
    for (keys, signature, codes, warnings) in cases {
        // The copies must meet whether they lie in one file or in several.
        let prose: String =
            keys.iter().map(|key| format!("pub  a key: see below\n  {}", scratch.read(&path(key)))).collect();
        let flags: String = keys.iter().map(|key| format!(" --trust {}", path(key))).collect();
        for flags in [" --trust KEYS", &flags] {
            let run =
                scratch.write("KEYS", &prose).artifact(&format!("d/app.bin --signature {}{flags}", path(signature)));
            run.codes(codes).warns(warnings);
        }
    }
}

#[test]
fn a_key_must_have_been_valid_when_it_signed() {
    check_histories(&made());
}

#[test]
fn a_signature_is_judged_as_of_now() {
    let scratch = made();
    let at = |signature: &str, now: &str| {
        scratch.artifact(&format!("d/app.bin --trust {GPG} --signature {signature} --now {now}"))
    };
    at(OF_2022, "2021-12-31").codes(EXPIRED).says("in the future");
    at("openpgp/expiring.sig", "2022-06-01").codes(&[]);
    let flags = "d/app.bin --trust openpgp/dated-expired.pub --signature openpgp";
    scratch.artifact(&format!("{flags}/dated-2022.sig --now 2022-06-01")).codes(&[]).warns(&[]);
    scratch.write("p.toml", waiver("signature-key-expired", None));
    scratch.artifact(&format!("{flags}/dated-2024.sig --policy p.toml")).codes(EXPIRED);
}

pub fn dearmour(text: &str) -> Vec<u8> {
    BASE64_STANDARD
        .decode(text.lines().filter(|line| !line.contains([' ', ':']) && !line.starts_with('=')).collect::<String>())
        .unwrap()
}

#[test]
fn no_changed_byte_of_a_certificate_gives_its_subkey_more_than_it_had() {
    let scratch = made();
    let (key, signature) = (dearmour(&scratch.read("openpgp/subkeys.pub")), "openpgp/subkeys-3.sig");
    let mut refusals = std::collections::BTreeSet::new();
    for at in (0..key.len()).step_by(9) {
        let mut changed = key.clone();
        changed[at] ^= 0x10;
        let run =
            scratch.write("key", changed).artifact(&format!("d/app.bin --trust key --signature {signature} --strict"));
        assert_ne!(run.exit, 0, "{at}");
        refusals.extend(
            ["no valid self-signature", "not bound", "back-signature"].into_iter().filter(|why| run.out.contains(why)),
        );
    }
    assert_eq!(refusals.len(), 3, "{refusals:?}");
}

#[test]
fn a_forged_revocation_does_not_count() {
    let scratch = made();
    for (tool, revocation) in [("gpg", "compromised.rev"), ("gpg-rsa", "sha1-rsa.rev")] {
        let mut forged = dearmour(&scratch.read(&format!("openpgp/{revocation}")));
        *forged.last_mut().unwrap() ^= 1;
        let key = [dearmour(&scratch.read(&format!("keys/{tool}.pub"))), forged].concat();
        scratch.write("key", key).signed_with(tool, "sig").artifact("d/app.bin --trust key").codes(&[]);
    }
}

/// The packets of an armoured file, each with its header. gpg writes headers of the old format.
fn packets(scratch: &Scratch, name: &str) -> Vec<Vec<u8>> {
    let (mut bytes, mut packets) = (dearmour(&scratch.read(name)), Vec::new());
    while !bytes.is_empty() {
        let width = 1 << (bytes[0] & 3);
        let length = bytes[1..=width].iter().fold(0, |length, byte| length << 8 | usize::from(*byte));
        packets.push(bytes.drain(..1 + width + length).collect());
    }
    packets
}

/// `subkeys-later.pub` without the revocation of its first subkey, and that revocation.
fn subkey_revocation(scratch: &Scratch) -> (Vec<Vec<u8>>, Vec<u8>) {
    let mut packets = packets(scratch, "openpgp/subkeys-later.pub");
    let at = packets.iter().position(|packet| packet[0] == 0x88 && packet[2..4] == [4, 0x28]).unwrap();
    let revocation = packets.remove(at);
    (packets, revocation)
}

#[test]
fn a_subkeys_revocation_counts_wherever_it_stands_and_for_that_subkey_alone() {
    let scratch = made();
    let (mut packets, revocation) = subkey_revocation(&scratch);
    packets.push(dearmour(&scratch.read(GPG)));
    let run = |subkey: u8, flags: &str| {
        scratch.artifact(&format!("d/app.bin --trust key --signature openpgp/subkeys-{subkey}.sig {flags}"))
    };
    scratch.write("key", packets.concat()).write("alone", &revocation);
    run(2, "").codes(&[]);
    run(2, "--trust alone").codes(REVOKED);
    for at in 0..=packets.len() {
        scratch.write("key", [packets[..at].concat(), revocation.clone(), packets[at..].concat()].concat());
        run(2, "").codes(REVOKED);
        run(3, "").codes(&[]);
    }
}

#[test]
fn a_subkeys_revocation_that_cannot_be_verified_is_told_from_the_others_by_its_digest() {
    let scratch = made();
    let (packets, mut revocation) = subkey_revocation(&scratch);
    // It now says that it was made with SHA-1, and states the start of that digest.
    revocation[5] = 2;
    let signed = revocation[2..8 + usize::from(revocation[7])].to_vec();
    let framed = |packet: &Vec<u8>| [&[0x99, 0], &packet[1..]].concat();
    let subkey = packets.iter().find(|packet| packet[0] == 0xb8).unwrap();
    let trailer = vec![4, 0xff, 0, 0, 0, signed.len() as u8];
    let digest =
        <sha1::Sha1 as sha1::Digest>::digest([framed(&packets[0]), framed(subkey), signed.clone(), trailer].concat());
    let at = 4 + signed.len() + usize::from(revocation[3 + signed.len()]);
    revocation[at..at + 2].copy_from_slice(&digest[..2]);
    scratch.write("key", [packets.concat(), revocation].concat());
    scratch.artifact("d/app.bin --trust key --signature openpgp/subkeys-2.sig").codes(REVOKED);
    scratch.artifact("d/app.bin --trust key --signature openpgp/subkeys-3.sig").codes(&[]);
}

#[test]
fn a_revocation_that_cannot_be_read_makes_every_copy_of_its_key_unusable() {
    let scratch = made();
    let (key, other) = (dearmour(&scratch.read(GPG)), dearmour(&scratch.read("keys/gpg-rsa.pub")));
    let genuine = dearmour(&scratch.read("openpgp/retired.rev"));
    let edited = |edits: &[(usize, u8)]| {
        let mut packet = genuine.clone();
        for (at, byte) in edits {
            packet[*at] = *byte;
        }
        packet
    };
    let run = |parts: &[&[u8]], flags: &str| {
        scratch.write("key", parts.concat()).artifact(&format!("d/app.bin --signature {OF_2022} --trust key {flags}"))
    };
    // In turn: the version, the hash, the length of the signed part, a critical subpacket, and the two other types.
    let (version, hash, length, critical) = ((2, 5), (5, 99), (6, 0xff), (9, 0xe0));
    for edits in [&[version][..], &[hash], &[length], &[critical], &[length, (3, 0x28)], &[length, (3, 0x30)]] {
        let unreadable = edited(edits);
        run(&[&key, &unreadable], "").codes(REVOKED).says("cannot be read");
        run(&[&key, &unreadable, &key], &format!("--trust {GPG}")).codes(REVOKED);
        run(&[&unreadable, &key], "").exits(2).says("cannot be read");
    }
    run(&[&key, &other, &edited(&[length])], "").codes(REVOKED);
    run(&[&key, &genuine[..genuine.len() - 1]], &format!("--trust {GPG}")).exits(2).says("cannot be read");

    // Neither another key's revocation nor another kind of signature matters.
    let mut of_other = dearmour(&scratch.read("openpgp/sha1-rsa.rev"));
    of_other[3] = 5;
    run(&[&other, &of_other, &key], "--strict").codes(&[]);
    of_other[4] = 0x30;
    run(&[&key, &of_other, &edited(&[length, (3, 0x13)])], "--strict").codes(&[]);

    let forged = |number: u16| edited(&[(genuine.len() - 2, (number >> 8) as u8), (genuine.len() - 1, number as u8)]);
    run(&[&key, &genuine.repeat(300)], "").codes(&[]);
    run(&[&key, &(0..257).flat_map(forged).collect::<Vec<_>>()], "").codes(REVOKED).says("too many");
}

#[test]
fn a_key_file_may_be_binary_but_neither_cut_short_nor_secret() {
    let scratch = made();
    scratch.signed_with("gpg", "asc").signed_with("gpg-rsa", "gpg");
    let run = scratch.artifact("d/app.bin --trust openpgp/two.gpg --threshold 2").codes(&[]);
    assert_eq!(signers(&run)[1]["name"], "gpg-rsa <gpg-rsa@example.org>");
    assert_eq!(signers(&run)[1]["signedAt"], "2022-01-01T00:00:00Z");
    assert!(regex::Regex::new("^[0-9A-F]{40}$").unwrap().is_match(signers(&run)[0]["id"].as_str().unwrap()));

    let mut bytes = scratch.bytes("openpgp/two.gpg");
    let run = scratch
        .write("key", &bytes[..bytes.len() - 9])
        .artifact("d/app.bin --trust key")
        .codes(&[])
        .warns(&["trust-key-skipped"]);
    assert_eq!(signers(&run).as_array().unwrap().len(), 1);
    bytes[0] = 0x94;
    scratch.write("key", bytes).artifact("d/app.bin --trust key").exits(2).says("private key");
    scratch
        .write("key", b"\0\0\0\x20\x01\x01\0\x02KBXf")
        .artifact("d/app.bin --trust key")
        .exits(2)
        .says("gpg --export");
    let cut = scratch.read("keys/gpg-rsa.pub").replace("-----END", "");
    scratch
        .write("key", cut + &scratch.read(GPG))
        .artifact("d/app.bin --trust key")
        .warns(&["trust-key-skipped"])
        .says("line 1");
}

#[test]
fn a_key_and_its_subkeys_are_one_signer() {
    let scratch = made();
    scratch.cat(&["openpgp/subkeys-1.sig", "openpgp/subkeys-2.sig", OF_2022], "d/app.bin.asc");
    scratch
        .artifact("d/app.bin --trust openpgp/subkeys.pub --threshold 2")
        .codes(&["signature-threshold-not-met", "signature-untrusted-key"]);
    scratch.artifact("d/app.bin --trust openpgp/subkeys.pub --trust keys/gpg.pub --threshold 2").codes(&[]);
}

#[test]
fn only_a_text_signature_lets_line_ends_change() {
    let scratch = made();
    scratch.write("d/app.bin", scratch.read("d/app.bin").replace('\n', "\r\n"));
    scratch.signed_with("gpg-text", "asc").artifact("d/app.bin --trust keys/gpg-text.pub").codes(&[]);
    scratch.signed_with("gpg", "asc").artifact("d/app.bin --trust keys/gpg.pub").codes(&["signature-invalid"]);
}

#[test]
fn of_a_clear_signed_list_only_the_signed_text_counts() {
    let scratch = made();
    let (signed, line) = (scratch.read("openpgp/clear-signed"), format!("{}  evil\n", sha256(b"evil")));
    let check = |list: String| {
        scratch.write("d/sums.asc", list);
        [scratch.verify("d/sums.asc --trust keys/gpg.pub"), scratch.artifact("d/app.bin --trust keys/gpg.pub")]
    };
    for list in [signed.clone(), format!("\u{feff}\n{}\n", signed.replace('\n', " \t\r\n"))] {
        for run in check(list) {
            run.codes(&[]).warns(&[]);
        }
    }
    scratch.verify("d --strict").codes(&[]).says("the signature in `sums.asc`");
    scratch.write("d/evil", "evil");
    for (list, words) in [
        (format!("{line}{signed}"), "line 1"),
        (format!("{signed}{line}"), "outside the signed part"),
        (format!("{signed}{signed}"), "outside the signed part"),
        (signed.replacen("\n\n", &format!("\n{line}\n"), 1), "line 3"),
        (signed.replacen("\n\n", &format!("\nHash: {line}\n"), 1), "line 3"),
        (signed.replacen("\n\n", &format!("\n\n{line}"), 1), "does not match"),
        (signed.replacen("\n\n", "\n\n-x\n", 1), "escaped"),
        (signed.replace("-----END", ""), "cut short"),
    ] {
        for run in check(list) {
            run.codes(&["signature-invalid"]).says(words);
        }
        scratch.artifact("d/evil --trust keys/gpg.pub").exits(1);
    }
    scratch.write("d/sums.asc", &signed).write("d/app.bin", "changed");
    assert_eq!(scratch.verify("d/sums.asc").codes(&["hash-mismatch"]).json()["findings"][0]["related"]["line"], 5);
}

#[test]
fn a_clear_signed_copy_signs_the_text_that_it_holds() {
    let scratch = made();
    let (text, run) = (scratch.read("d/app.bin"), || scratch.artifact("d/app.bin --trust keys/gpg.pub"));
    scratch.cp("openpgp/clear-signed-app", "d/app.bin.asc");
    for same in
        [text.clone(), text.trim_end().into(), text.replace('\n', "\r\n"), text.trim_end().replace('\n', "\r\n")]
    {
        scratch.write("d/app.bin", same);
        run().codes(&[]);
    }
    scratch.write("d/app.bin", text.replace("1.0\n", "1.0 \n"));
    run().codes(&["signature-invalid"]);
}

#[test]
fn a_revoked_certificate_revokes_its_key_in_other_wrappings() {
    let scratch = made();
    let ids = |flags: &str| {
        scratch.artifact(&format!("d/app.bin --trust keys/gpg.ssh --trust {GPG} {flags}")).json()["inputs"]["keyIds"]
            .clone()
    };
    assert_eq!(ids("").as_array().unwrap().len(), 2);
    assert_eq!(ids("--trust openpgp/retired.rev"), ids(""));
    assert_eq!(ids("--trust openpgp/compromised.rev"), serde_json::json!([]));
}

#[test]
fn a_signature_whose_last_byte_has_changed_does_not_hold() {
    let scratch = made();
    let mut signature = dearmour(&scratch.read(OF_2022));
    *signature.last_mut().unwrap() ^= 1;
    scratch
        .write("d/app.bin.sig", signature)
        .artifact(&format!("d/app.bin --trust {GPG}"))
        .codes(&["signature-invalid"]);
}

#[test]
fn a_signature_that_cannot_be_checked_warns_beside_a_good_one_in_its_file() {
    let scratch = made();
    scratch.cat(&[OF_2022, "openpgp/critical.sig"], "d/app.bin.asc");
    scratch.artifact(&format!("d/app.bin --trust {GPG} --strict")).codes(UNSUPPORTED);
}

#[test]
fn a_revocation_may_name_its_issuer_by_the_fingerprint_alone() {
    let scratch = made();
    for (key, revocation, signature) in [(GPG, "sha1", OF_2022), ("openpgp/ward.pub", "ward", "openpgp/ward.sig")] {
        let mut all = packets(&scratch, &format!("openpgp/{revocation}.rev"));
        let packet = all.iter_mut().find(|packet| packet[0] == 0x88 && packet[2..4] == [4, 0x20]).unwrap();
        // The key's id is all that its unsigned area holds. It becomes a subpacket of a private type.
        let unsigned = 8 + usize::from(packet[7]);
        assert_eq!(packet[unsigned..unsigned + 4], [0, 10, 9, 16]);
        packet[unsigned + 3] = 101;
        scratch.write("rev", all.concat());
        scratch.artifact(&format!("d/app.bin --signature {signature} --trust {key} --trust rev")).codes(REVOKED);
    }
}

#[test]
fn a_key_counts_only_in_a_block_that_says_that_it_is_one() {
    let scratch = made();
    scratch.write(
        "KEYS",
        scratch.read("keys/gpg-rsa.pub") + &scratch.read(GPG).replace("PGP PUBLIC KEY BLOCK", "OLD KEY"),
    );
    scratch.artifact(&format!("d/app.bin --signature {OF_2022} --trust KEYS")).codes(UNTRUSTED);
}

#[test]
fn a_waiver_lifts_a_signature_that_has_run_out_only_beside_a_good_one() {
    let scratch = made();
    scratch.cp("openpgp/expiring.sig", "d/app.bin.asc").write("p.toml", waiver(EXPIRED[0], None));
    let run = |flags: &str| {
        scratch.artifact(&format!("d/app.bin --trust {GPG} --trust keys/ssh.pub --policy p.toml {flags}"))
    };
    run("").codes(EXPIRED);
    scratch.signed_with("ssh", "sig");
    run("--strict").codes(&[]);
}
