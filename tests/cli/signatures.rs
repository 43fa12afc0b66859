//! Signatures made by ssh-keygen, minisign and OpenSSL. Their private keys were thrown away.

use base64::Engine;

use crate::support::*;

const SIGNATURE: &str = "bundle/evidence-bundle.sig";
const TOOLS: [&str; 8] =
    ["ssh-ed25519", "ssh-ecdsa", "ssh-p384", "ssh-p521", "ssh-rsa", "minisign", "openssl-ed25519", "openssl-p256"];

fn signed_by(tool: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .copy("signed", ".")
        .write(SIGNATURE, std::fs::read(scratch.path(&format!("signatures/{tool}.sig"))).unwrap());
    scratch
}

#[test]
fn each_tools_signature_holds_under_its_key_alone() {
    for tool in TOOLS {
        let scratch = signed_by(tool);
        let others: String =
            TOOLS.iter().filter(|other| **other != tool).map(|other| format!(" --trust keys/{other}.pub")).collect();
        let own = format!("bundle --trust keys/{tool}.pub");
        scratch.verify(&format!("{own}{others}")).codes(&[]).says("\"verified\"");
        let refusal = if tool.starts_with("openssl") { "signature-invalid" } else { "signature-untrusted-key" };
        scratch.verify(&format!("bundle{others}")).codes(&[refusal]).says("\"failed\"");

        let bytes = std::fs::read(scratch.path(SIGNATURE)).unwrap();
        let text = if tool.starts_with("openssl") {
            base64::prelude::BASE64_STANDARD.encode(&bytes) + "\n"
        } else {
            String::from_utf8(bytes.clone()).unwrap()
        };
        let key = format!("keys/{tool}.pub");
        scratch.write(&key, format!("\u{feff}{}", scratch.read(&key).replace('\n', "\r\n")));
        scratch.write(SIGNATURE, format!("\u{feff}{}", text.replace('\n', "\r\n"))).verify(&own).codes(&[]);
        scratch.write(SIGNATURE, &bytes[..bytes.len() / 2]).verify(&own).codes(&["signature-invalid"]);
        scratch
            .write(SIGNATURE, bytes)
            .set("bundle/evidence-bundle.json", "/bundleId", "other")
            .verify(&own)
            .codes(&["signature-invalid"]);
    }
}

#[test]
fn a_signature_for_another_purpose_is_invalid() {
    let scratch = signed_by("ssh-ed25519");
    scratch
        .write(SIGNATURE, scratch.read("other-namespace.sig"))
        .verify("bundle --trust keys/ssh-ed25519.pub")
        .codes(&["signature-invalid"])
        .says("`git`");
}

#[test]
fn allowed_signers_have_namespaces_and_dates() {
    let scratch = signed_by("ssh-ed25519");
    let (key, other) = (scratch.read("keys/ssh-ed25519.pub"), scratch.read("keys/ssh-rsa.pub"));
    let with = |options: &str| {
        scratch
            .write("signers", format!("# releases\n\nci {other}\"a b\",ssh-c {options} {key}"))
            .verify("bundle --trust signers")
    };
    for options in ["", "NAMESPACES=\"git,evidence-*\"", "valid-after=\"20261201\",valid-before=\"202612010000Z\""] {
        with(options).codes(&[]);
    }
    for options in ["namespaces=\"git\"", "namespaces=\"*,!evidence-bundl?\"", "namespaces=\"\"", "cert-authority"] {
        with(options).codes(&["signature-untrusted-key"]);
    }
    for options in ["valid-before=\"20261130\"", "valid-after=\"20261201000001\""] {
        with(options).codes(&["signature-key-expired"]);
    }
    for options in ["valid-before=\"2026-12-01\"", "valid-befor=\"20261130\"", "namespaces=\"a\",namespaces=\"*\""] {
        with(options).exits(2).says("signers:4:");
    }
}

#[test]
fn a_key_that_cannot_be_used_is_exit_2_and_is_not_echoed() {
    let scratch = signed_by("minisign");
    let private = |label: &str| format!("-----BEGIN {label}PRIVATE KEY-----\nZq7Xw2\n");
    for text in
        [private(""), private("OPENSSH "), "untrusted comment: minisign encrypted secret key\nRWRTY0IyZq7Xw2\n".into()]
    {
        for flag in ["--trust", "--policy"] {
            assert!(
                !scratch
                    .write("key", &text)
                    .verify(&format!("bundle {flag} key"))
                    .exits(2)
                    .says("private key")
                    .err
                    .contains("Zq7X")
            );
        }
    }
    for text in ["", "Zq7Xw2", "ssh-ed25519 AAAAZq7Xw2", "-----BEGIN PUBLIC KEY-----\nZq7X\n-----END PUBLIC KEY-----"] {
        assert!(!scratch.write("key", text).verify("bundle --trust key").exits(2).says("key:1:").err.contains("Zq7X"));
    }
    scratch.verify("bundle --trust absent").exits(2);
}
