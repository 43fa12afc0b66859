//! Every scheme on every signed thing, with signatures that the real tools made. See `tests/fixtures/trust`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::*;

/// The folder of each tool's signatures, and its scheme.
const TOOLS: [(&str, &str); 17] = [
    ("ed25519", "pem"),
    ("p256", "pem"),
    ("p384", "pem"),
    ("p384-sha256", "pem"),
    ("rsa", "pem"),
    ("dsse", "pem"),
    ("ssh", "ssh"),
    ("minisign", "minisign"),
    ("minisign-legacy", "minisign"),
    ("signify", "signify"),
    ("gpg", "openpgp"),
    ("gpg-rsa", "openpgp"),
    ("gpg-text", "openpgp"),
    ("cosign", "sigstore"),
    ("cosign-rsa", "sigstore"),
    ("cosign-attest", "sigstore"),
    ("keyless", "sigstore"),
];
pub const BUILD_FLAGS: &str = "--github example/harbor --trusted-root keyless/root.json";

/// The keys and signatures, and a folder `d` with the download `app.bin`.
pub fn made() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("trust/made", ".").cp("things/app.bin", "d/app.bin");
    scratch
}

impl Scratch {
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn cp(&self, from: &str, to: &str) -> &Self {
        self.write(to, self.bytes(from))
    }

    /// Writes the files one after another.
    pub fn cat(&self, from: &[&str], to: &str) -> &Self {
        self.write(to, from.iter().flat_map(|name| self.bytes(name)).collect::<Vec<_>>())
    }

    /// `evidence verify-artifact --json` at a fixed moment.
    pub fn artifact(&self, arguments: &str) -> Run {
        let now = if arguments.contains("--now") { String::new() } else { format!("--now {NOW}") };
        self.run(&format!("evidence verify-artifact --json {now} {arguments}"))
    }

    /// Puts a tool's signature beside the download.
    pub fn signed_with(&self, tool: &str, ending: &str) -> &Self {
        self.cp(&format!("signatures/{tool}/app.bin.sig"), &format!("d/app.bin.{ending}"))
    }
}

pub fn trusting(tool: &str) -> String {
    if tool == "keyless" { BUILD_FLAGS.into() } else { format!("--trust keys/{tool}.pub") }
}

pub fn signers(run: &Run) -> Value {
    run.json()["signatureCheck"]["signers"].clone()
}

fn check_every_scheme(scratch: &Scratch) {
    scratch.cp("things/app.bin", "d/app.bin").cp("things/app.bin", "l/app.bin").cp("things/SHA256SUMS", "l/SHA256SUMS");
    // The command, the signed thing, where its signature goes, and a change to it that keeps it well-formed.
    let bag_manifest = "things/bag/tagmanifest-sha256.txt";
    for (command, thing, signature, (changed, old, new)) in [
        ("verify-artifact d/app.bin", "app.bin", "d/app.bin.sig", ("d/app.bin", "1.0", "1.1")),
        ("verify-artifact l/app.bin", "SHA256SUMS", "l/SHA256SUMS.sig", ("l/SHA256SUMS", "  ", " *")),
        ("verify l/SHA256SUMS", "SHA256SUMS", "l/SHA256SUMS.sig", ("l/SHA256SUMS", "  ", " *")),
        ("verify things/bag", "tagmanifest-sha256.txt", &format!("{bag_manifest}.sig"), (bag_manifest, "  ", " ")),
        (
            "verify things/bundle",
            "payload",
            "things/bundle/evidence-bundle.sig",
            ("things/bundle/evidence-bundle.json", "harbor-1", "harbor-2"),
        ),
    ] {
        let run = |flags: &str| scratch.run(&format!("evidence {command} --json --now {NOW} {flags}"));
        for (tool, scheme) in TOOLS {
            scratch.cp(&format!("signatures/{tool}/{thing}.sig"), signature);
            let good = run(&format!("{} --strict", trusting(tool))).codes(&[]);
            assert_eq!(signers(&good)[0]["scheme"], scheme, "{command} {tool}");

            // `cosign-rsa` and `rsa` are one key.
            let is_other = |other: &str| other.trim_start_matches("cosign-") != tool.trim_start_matches("cosign-");
            let others: Vec<_> =
                TOOLS.iter().filter(|(other, _)| is_other(other)).map(|(other, _)| trusting(other)).collect();
            assert_eq!(
                run(&others.join(" ")).exits(1).json()["signatureCheck"]["status"],
                "failed",
                "{command} {tool}"
            );

            let original = scratch.bytes(changed);
            scratch.replace(changed, old, new);
            assert_eq!(run(&trusting(tool)).exits(1).json()["signatureCheck"]["status"], "failed", "{command} {tool}");
            scratch.write(changed, original);
        }
    }
}

#[test]
fn every_scheme_signs_every_thing_under_its_own_key_alone() {
    check_every_scheme(&made());
}

#[test]
#[ignore = "needs gpg, signify, minisign, ssh-keygen, OpenSSL and cosign"]
fn fresh_signatures() {
    let scratch = Scratch::new();
    scratch.run_with(&[fixtures().join("trust/make.sh").to_str().unwrap(), "."], b"").exits(0);
    check_every_scheme(&scratch);
    scratch.remove("d/app.bin.sig");
    crate::openpgp::check_histories(&scratch);
}

#[test]
fn keys_and_signatures_hold_as_editors_save_them() {
    let scratch = made();
    for tool in ["gpg", "ssh", "minisign", "signify", "ed25519", "cosign", "dsse"] {
        let (key, signature) =
            (scratch.read(&format!("keys/{tool}.pub")), scratch.read(&format!("signatures/{tool}/app.bin.sig")));
        let windows = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
        scratch.write("key", windows(&key)).write("d/app.bin.SIG", windows(&signature));
        scratch.artifact("d/app.bin --trust key --strict").codes(&[]);
        scratch.write("key", utf16(&windows(&key))).write("d/app.bin.SIG", utf16(&windows(&signature)));
        scratch.artifact("d/app.bin --trust key --strict").codes(&[]);
        scratch.write("d/app.bin.SIG", &signature[..signature.len() - 20]);
        scratch.artifact("d/app.bin --trust key").codes(&["signature-invalid"]);
    }
}

#[test]
fn a_digest_will_do_unless_the_scheme_signs_something_else() {
    let scratch = made();
    let digest = format!("SHA256:{}", sha256(&scratch.bytes("d/app.bin")).to_uppercase());
    for (tool, _) in TOOLS {
        let run = scratch.artifact(&format!("{digest} --signature signatures/{tool}/app.bin.sig {}", trusting(tool)));
        if ["p256", "p384-sha256", "rsa", "dsse", "keyless"].contains(&tool) || tool.starts_with("cosign") {
            run.codes(&[]);
        } else {
            run.codes(&["signature-unsupported"]).says("Name the file");
        }
    }
    for wrong in ["sha256:abc", "md5:0123456789abcdef0123456789abcdef"] {
        scratch.artifact(wrong).exits(2).says("64 hex digits");
    }
}

#[test]
fn minisigns_trusted_comment_is_signed_to_its_last_byte() {
    for tool in ["minisign", "minisign-legacy"] {
        for edited in ["ends in a space\n", "ends in a space  \n", "ends in a place \n"] {
            let scratch = made();
            scratch.signed_with(tool, "minisig").replace("d/app.bin.minisig", "ends in a space \n", edited);
            scratch.artifact(&format!("d/app.bin {}", trusting(tool))).codes(&["signature-invalid"]);
        }
    }
    // Without its comment, a signature of the digest must not pass for signify's of the file.
    let scratch = made();
    let two_lines: String = scratch.read("signatures/minisign/app.bin.sig").split_inclusive('\n').take(2).collect();
    scratch.write("d/app.bin.sig", two_lines).artifact("d/app.bin --trust keys/minisign.pub").exits(1).says("damaged");
}

#[test]
fn signify_may_hold_the_list_itself() {
    let scratch = made();
    scratch.cp("signatures/signify/inline", "d/SHA256.sig");
    for run in [
        scratch.artifact("d/app.bin --trust keys/signify.pub"),
        scratch.artifact("d --trust keys/signify.pub"),
        scratch.verify("d --trust keys/signify.pub"),
    ] {
        assert_eq!(signers(&run.codes(&[]))[0]["scheme"], "signify");
    }
    scratch.cp("things/SHA256SUMS", "d/SHA256").verify("d/SHA256 --trust keys/signify.pub").codes(&[]);
    scratch.replace("d/SHA256", "\n", "\n\n").verify("d/SHA256 --trust keys/signify.pub").codes(&["signature-invalid"]);
    scratch
        .replace("d/SHA256.sig", "  ", " *")
        .verify("d/SHA256.sig --trust keys/signify.pub")
        .codes(&["signature-invalid"]);
}

#[test]
fn a_bundle_needs_our_own_ssh_namespace_and_a_file_the_one_that_its_line_allows() {
    let scratch = made();
    scratch.cp("signatures/ssh/payload-as-file.sig", "things/bundle/evidence-bundle.sig");
    scratch.verify("things/bundle --trust keys/ssh.pub").codes(&["signature-invalid"]).says("found `file`");
    let key = scratch.signed_with("ssh", "sig").read("keys/ssh.pub");
    let with = |namespaces: &str| {
        scratch.write("signers", format!("a namespaces=\"{namespaces}\" {key}")).artifact("d/app.bin --trust signers")
    };
    with("git,file").codes(&[]);
    with("evidence-bundle").codes(&["signature-untrusted-key"]).says("namespace");
}

#[test]
fn a_weak_key_is_passed_over_if_its_file_has_others() {
    let scratch = made();
    for (weak, tool) in [("keys/weak-rsa.pub", "p256"), ("keys/weak-rsa.ssh", "ssh"), ("openpgp/weak.pub", "gpg")] {
        scratch.signed_with(tool, "sig").cat(&[weak, &format!("keys/{tool}.pub")], "both");
        scratch.artifact("d/app.bin --trust both").codes(&[]).warns(&[]);
        scratch.artifact(&format!("d/app.bin --trust {weak}")).exits(2).says("2048 bits");
        scratch.write("p.toml", "[[trust]]\nkey = 'both'").artifact("d/app.bin --policy p.toml").codes(&[]).warns(&[]);
        scratch
            .write("p.toml", "[[trust]]\nkey = 'both'\nrevoked = true")
            .artifact("d/app.bin --policy p.toml")
            .exits(2);
    }
}

#[test]
fn an_rsa_key_has_one_id_in_both_of_its_pem_forms() {
    let scratch = made();
    let id = |key| signers(&scratch.signed_with("rsa", "sig").artifact(&format!("d/app.bin --trust {key}")).codes(&[]));
    assert_eq!(id("keys/rsa.pkcs1"), id("keys/rsa.pub"));
}

#[test]
fn a_bundle_under_an_ed25519_key_signs_the_sha512_digest() {
    // The test vector of section 7.3 of RFC 8032.
    let from_hex = |hex: &str| BASE64_STANDARD.encode(base16ct::lower::decode_vec(hex).unwrap());
    let key = from_hex("302a300506032b6570032100ec172b93ad5e563bf4932c70e1245034c35467ef2efd4d64ebf819683467e2bf");
    let signature = from_hex(
        "98a70222f0b8121aa9d30f813d683f809e462b469c7ff87639499bb94e6dae41\
         31f85042463c2a355a2003d062adf5aaa10b8c61e636062aaad11c2a26083406",
    );
    let scratch = made();
    scratch
        .write("key", format!("-----BEGIN PUBLIC KEY-----\n{key}\n-----END PUBLIC KEY-----\n"))
        .signed_with("cosign", "sigstore");
    for (content, codes) in [("abc", &[][..]), ("abd", &["signature-invalid"])] {
        let digest = BASE64_STANDARD.encode(<sha2::Sha512 as sha2::Digest>::digest(content));
        let message = json!({"messageDigest": {"algorithm": "SHA2_512", "digest": digest}, "signature": signature});
        scratch.write("d/app.bin", content).set("d/app.bin.sigstore", "/messageSignature", message);
        scratch.artifact("d/app.bin --trust key").codes(codes);
    }
}

#[test]
fn a_form_that_cannot_be_checked_is_named_and_only_warns_beside_enough_signers() {
    let scratch = made();
    let certificate = scratch.read("keyless/certificate.pem");
    let mut envelope = scratch.json("keyless/build.json")["dsseEnvelope"].clone();
    envelope["signatures"][0]["cert"] =
        String::from_utf8(BASE64_STANDARD.decode(&certificate).unwrap()).unwrap().into();
    let mut other_type = scratch.json("signatures/dsse/app.bin.sig");
    other_type["payloadType"] = "text/plain".into();
    let newer = scratch.read("keyless/build.json").replace("v0.3", "v0.9");
    let field = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let by_certificate =
        [b"SSHSIG\0\0\0\x01".to_vec(), field(&field(b"ssh-ed25519-cert-v01@openssh.com")), field(b"file")].concat();
    for (content, words) in [
        (envelope.to_string(), "bare envelope"),
        (other_type.to_string(), "`text/plain`"),
        (newer, "0.1 to 0.3"),
        (json!({"base64Signature": "AAAA", "cert": certificate}).to_string(), "older form"),
        (json!({"version": 2, "verification_material": {}}).to_string(), "PEP 740"),
        (scratch.read("openpgp/message.sig"), "holds the signed data"),
        ("-----BEGIN PKCS7-----\nAAAA\n-----END PKCS7-----".into(), "PKCS #7"),
        (BASE64_STANDARD.encode(b"\x30\x82\x01\x00\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"), "PKCS #7"),
        (
            format!(
                "-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----",
                BASE64_STANDARD.encode(by_certificate)
            ),
            "SSH certificate",
        ),
    ] {
        scratch.write("d/app.bin.bundle", content);
        scratch.artifact(&format!("d/app.bin {BUILD_FLAGS}")).codes(&["signature-unsupported"]).says(words);
        scratch
            .signed_with("gpg", "asc")
            .artifact("d/app.bin --trust keys/gpg.pub")
            .codes(&[])
            .warns(&["signature-unsupported"]);
        scratch.remove("d/app.bin.asc");
    }
    let binary_message = crate::openpgp::dearmour(&scratch.read("openpgp/message.sig"));
    scratch
        .write("d/app.bin.bundle", binary_message)
        .artifact("d/app.bin --trust keys/gpg.pub")
        .codes(&["signature-unsupported"]);
    scratch.remove("d/app.bin.bundle").signed_with("p256", "sig").cp("keyless/certificate.pem", "d/app.bin.pem");
    scratch.artifact("d/app.bin --trust keys/rsa.pub").codes(&["signature-unsupported"]).says("no signed time");
    scratch.artifact("d/app.bin").codes(&["signature-required"]).says("--github example/harbor");
    scratch.cp("keys/p256.pub", "d/app.bin.pem").artifact("d/app.bin --trust keys/p256.pub --strict").codes(&[]);
    scratch.artifact("d/app.bin --trust keys/rsa.pub").codes(&["signature-invalid"]);
}

#[test]
fn cosigns_older_bundle_holds_under_a_key_without_a_log_entry() {
    let scratch = made();
    let signature = BASE64_STANDARD.encode(scratch.bytes("signatures/p256/app.bin.sig"));
    scratch.write("d/app.bin.bundle", json!({"base64Signature": signature}).to_string());
    scratch.artifact("d/app.bin --trust keys/p256.pub").codes(&[]);
}

#[test]
fn what_is_no_signature_is_named_for_what_it_is() {
    let scratch = made();
    for (content, words) in [
        ("\n".into(), "empty"),
        ("<!DOCTYPE html><title>404</title>".into(), "web page"),
        ("version https://git-lfs.github.com/spec/v1\n".into(), "LFS"),
        (scratch.read("keys/gpg.pub"), "a public key"),
        (scratch.read("openpgp/compromised.rev").replace("PUBLIC KEY BLOCK", "SIGNATURE"), "on a key"),
        ("{\"a\": 1}".into(), "expected a Sigstore bundle"),
        ("{\"attestations\": []}".into(), "no signature"),
        ("{\"mediaType\": \"text/plain\"}".into(), "damaged"),
        ("#".repeat(64), "expected a signature"),
    ] {
        scratch
            .write("d/app.bin.sig", content)
            .artifact("d/app.bin --trust keys/p256.pub")
            .codes(&["signature-invalid"])
            .says(words);
    }
    for length in [63, 224, 257, 1056] {
        scratch
            .write("d/app.bin.sig", vec![0; length])
            .artifact("d/app.bin --trust keys/p256.pub")
            .says("expected a signature");
    }
}

#[test]
fn a_key_under_which_anyone_can_sign_is_refused() {
    let scratch = made();
    let identity_point = [&[1][..], &[0; 31]].concat();
    let der = [base16ct::lower::decode_vec("302a300506032b6570032100").unwrap(), identity_point.clone()].concat();
    let pem = format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----", BASE64_STANDARD.encode(der));
    for key in [pem, BASE64_STANDARD.encode([b"Ed12345678".to_vec(), identity_point].concat())] {
        scratch.write("key", key).artifact("d/app.bin --trust key").exits(2).says("key:1:");
    }
    scratch.write("key", "<html>Not found").artifact("d/app.bin --trust key").exits(2).says("web page");
    scratch.write("key", format!("<html><pre>{}</pre>", scratch.read("keys/gpg.pub")));
    scratch.signed_with("gpg", "asc").artifact("d/app.bin --trust key").codes(&[]);
    scratch.write("key", scratch.read("keys/minisign.pub").lines().nth(1).unwrap());
    scratch.signed_with("minisign", "minisig").artifact("d/app.bin --trust key").codes(&[]);
}

#[test]
fn ssh_keys_on_a_security_key_can_be_trusted_and_dsa_keys_cannot() {
    let scratch = made();
    scratch.signed_with("ssh", "sig");
    let point =
        scratch.read("keys/gpg-text.ssh").split(' ').nth(1).map(|text| BASE64_STANDARD.decode(text).unwrap()).unwrap();
    let ed25519 = ed25519_dalek::SigningKey::from_bytes(&[9; 32]).verifying_key().to_bytes();
    for (algorithm, fields, exit) in [
        ("sk-ssh-ed25519@openssh.com", &[&ed25519[..], b"ssh:"][..], 0),
        ("sk-ecdsa-sha2-nistp256@openssh.com", &[b"nistp256", &point[point.len() - 65..], b"ssh:"], 0),
        ("ssh-dss", &[&[0x7f; 128], &[0x7f; 20], &[2], &[3]], 2),
    ] {
        let framed = |field: &&[u8]| [&(field.len() as u32).to_be_bytes(), *field].concat();
        let wire: Vec<_> = [algorithm.as_bytes()].iter().chain(fields).flat_map(framed).collect();
        scratch.write("other.pub", format!("{algorithm} {}\n", BASE64_STANDARD.encode(wire)));
        scratch.artifact("d/app.bin --trust keys/ssh.pub --trust other.pub --strict").exits(exit);
    }
}

#[test]
fn only_so_many_signatures_may_each_hash_the_whole_file() {
    let scratch = made();
    for (tool, is_refused) in [("minisign-legacy", true), ("minisign", false)] {
        scratch.write("d/app.bin.minisig", scratch.read(&format!("signatures/{tool}/app.bin.sig")).repeat(65));
        let run = scratch.artifact(&format!("d/app.bin {}", trusting(tool)));
        assert_eq!(run.out.contains("64 signatures that each hash"), is_refused, "{}", run.out);
    }
}
