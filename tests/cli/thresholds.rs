//! How many people have signed, and whose trust has ended.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::schemes::{made, signers};
use crate::support::*;
use crate::waivers::waiver;

const NOT_MET: &[&str] = &["signature-threshold-not-met"];
const REVOKED: &[&str] = &["signature-key-revoked"];
const EXPIRED: &[&str] = &["signature-key-expired"];

/// A download that the SSH keys `key-1.pub` to `key-3.pub` have signed.
fn signed_by_three() -> Scratch {
    let scratch = Scratch::new();
    let signatures: String = (1..=3).map(|seed| scratch.ssh_signature(b"app", seed)).collect();
    scratch.write("app", "app").write("app.sig", signatures);
    scratch
}

fn people(scratch: &Scratch, flags: &str) -> usize {
    let people = signers(&scratch.artifact(flags).codes(&[])).as_array().unwrap().len();
    scratch.artifact(&format!("{flags} --threshold {people}")).codes(&[]).says("--threshold");
    scratch.artifact(&format!("{flags} --threshold {}", people + 1)).exits(1).says(&format!("signers, found {people}"));
    people
}

#[test]
fn a_threshold_counts_people() {
    let scratch = signed_by_three();
    scratch.ssh_signature(b"", 4);
    let key = |seed: u8| scratch.read(&format!("key-{seed}.pub"));
    let in_file = |lines: &[(&str, u8)]| {
        scratch.write("signers", lines.iter().map(|(who, seed)| format!("{who} {}\n", key(*seed))).collect::<String>());
        people(&scratch, "app --trust signers")
    };
    assert_eq!(in_file(&[("", 1), ("", 2), ("", 3), ("", 1)]), 3);
    assert_eq!(in_file(&[("a", 1), ("b", 1)]), 1);
    assert_eq!(in_file(&[("a", 1), ("\"c,A\"", 2), ("b", 3)]), 2);
    assert_eq!(in_file(&[("a", 1), ("b", 2), ("a", 4), ("b", 4)]), 1);
    assert_eq!(in_file(&[("a,!x", 1), ("b,!x", 2)]), 2);

    let in_policy = |entries: &[(&str, u8)]| {
        let entry = |(name, seed): &(&str, u8)| format!("[[trust]]\nname = '{name}'\nkey = 'key-{seed}.pub'\n");
        scratch.write("p.toml", entries.iter().map(entry).collect::<String>());
        people(&scratch, "app --trust key-1.pub --policy p.toml")
    };
    assert_eq!(in_policy(&[("A", 1), ("a", 2), ("B", 3)]), 2);
    assert_eq!(in_policy(&[("\u{e9}", 1), ("e\u{301}", 2)]), 1);
    assert_eq!(in_policy(&[("A", 1), ("B", 1)]), 1);
    assert_eq!(signers(&scratch.artifact("app --trust key-1.pub --policy p.toml"))[0]["name"], "A");
    assert_eq!(signers(&scratch.artifact("app --trust signers"))[1]["name"], "b");
}

#[test]
fn the_higher_of_the_flag_and_the_policy_counts() {
    let scratch = signed_by_three();
    let with = |signers: u8, flag: &str| {
        scratch.write(
            "p.toml",
            format!("[require]\nsigners = {signers}\n{}", waiver("signature-threshold-not-met", None)),
        );
        scratch.artifact(&format!("app --trust key-1.pub --trust key-2.pub --trust key-3.pub --policy p.toml {flag}"))
    };
    with(3, "").codes(&[]).says("the policy's `signers`: 3");
    with(4, "--threshold 1").codes(NOT_MET);
    with(1, "--threshold 4").codes(NOT_MET);
    with(0, "").exits(2);

    scratch.write("two.toml", "[require]\nsigners = 2").write("one.toml", "[require]\nsigners = 1");
    for policies in ["--policy two.toml --policy one.toml", "--policy one.toml --policy two.toml"] {
        scratch.artifact(&format!("app --trust key-1.pub {policies}")).exits(1).says(NOT_MET[0]);
        scratch.artifact(&format!("app --trust key-1.pub --trust key-2.pub {policies}")).codes(&[]);
    }
}

#[test]
fn one_key_is_one_signer_in_any_wrapping() {
    let scratch = made();
    scratch
        .signed_with("ssh", "sig")
        .signed_with("p256", "sign")
        .signed_with("rsa", "gpg")
        .signed_with("cosign-rsa", "sigstore");
    assert_eq!(people(&scratch, "d/app.bin --trust keys/ssh.pub --trust keys/p256.pub --trust keys/rsa.pub"), 2);
}

#[test]
fn all_that_one_pattern_matches_is_one_signer() {
    let scratch = made();
    scratch.cat(&["keyless/build.json", "keyless/called.json"], "d/a.intoto.jsonl");
    let with = |patterns: &[&str]| {
        let patterns: String =
            patterns.iter().map(|pattern| format!(" --certificate-identity-regexp {pattern}")).collect();
        let issuer = "--certificate-oidc-issuer https://token.actions.githubusercontent.com";
        people(&scratch, &format!("d/app.bin --trusted-root keyless/root.json {issuer}{patterns}"))
    };
    assert_eq!(with(&[".*"]), 1);
    assert_eq!(with(&[".*/harbor/.*", ".*release.*"]), 1);
    // The workflow in `tools` signed for another repository, so no pattern makes it a second signer.
    assert_eq!(with(&[".*/harbor/.*", ".*/tools/.*"]), 1);
    let entry = "[[trust]]\ncertificate-identity-regexp = '.*'\ncertificate-oidc-issuer = 'https://id.example.org'";
    scratch.cp("keyless/person.json", "d/app.bin.sigstore.json").write("p.toml", entry);
    assert_eq!(with(&[".* --policy p.toml"]), 2);
}

#[test]
fn a_revoked_key_stays_revoked_in_any_wrapping() {
    let scratch = made();
    let minisign = BASE64_STANDARD.decode(scratch.read("keys/minisign.pub").lines().nth(1).unwrap()).unwrap();
    let as_ssh = BASE64_STANDARD.encode([b"\0\0\0\x0bssh-ed25519\0\0\0\x20", &minisign[10..]].concat());
    scratch
        .write("keys/minisign.ssh", format!("ssh-ed25519 {as_ssh}"))
        .cp("keys/ssh.pub", "keys/p256.ssh")
        .cp("keys/ssh.pub", "keys/ssh.ssh");
    for tool in ["ssh", "p256", "rsa", "minisign", "gpg", "gpg-rsa", "gpg-text"] {
        let flags = format!("d/app.bin --trust keys/{tool}.pub");
        scratch.signed_with(tool, "sig").write("p.toml", format!("[[trust]]\nkey = 'keys/{tool}.ssh'\nrevoked = true"));
        scratch.artifact(&format!("{flags} --policy p.toml")).codes(REVOKED).says("\"keyIds\": []");
        scratch.write("revoked", format!("@revoked {}", scratch.read(&format!("keys/{tool}.ssh"))));
        scratch.artifact(&format!("{flags} --trust revoked")).codes(REVOKED);
        scratch.write("revoked", format!("@revoked * {}", scratch.read("keys/weak-rsa.ssh")));
        scratch.artifact(&format!("{flags} --trust revoked --strict")).codes(&[]);
    }
    scratch
        .signed_with("gpg", "sig")
        .artifact("d/app.bin --trust keys/gpg.ssh --trust keys/gpg.pub --trust openpgp/compromised.rev")
        .says("\"keyIds\": []");
    scratch.signed_with("ssh", "sig").write("revoked", format!("@revoked {}", scratch.read("keys/ssh.pub")));
    scratch.artifact("d/app.bin --trust revoked").codes(REVOKED);
    scratch.write("revoked", format!("@revoked ssh-ed25519 AAAAC3\n{}", scratch.read("keys/ssh.pub")));
    scratch.artifact("d/app.bin --trust revoked").exits(2).says("revoked:1");
    scratch.write(
        "authority",
        format!("@cert-authority * {}{}", scratch.read("keys/ssh.pub"), scratch.read("keys/rsa.ssh")),
    );
    scratch.artifact("d/app.bin --trust authority").codes(&["signature-untrusted-key"]);
}

#[test]
fn an_identity_can_be_revoked_or_retired_too() {
    let scratch = made();
    for (term, codes) in [("revoked = true", REVOKED), ("not-after = 2026-01-01", EXPIRED)] {
        for (repository, codes) in [("example/harbor", codes), ("example/other", &[])] {
            scratch.write("p.toml", format!("[[trust]]\ngithub = '{repository}'\n{term}"));
            scratch
                .signed_with("keyless", "sigstore")
                .artifact(&format!("d/app.bin {} --policy p.toml", crate::schemes::BUILD_FLAGS))
                .codes(codes);
        }
    }
}

#[test]
fn only_the_policy_can_renew_what_the_policy_has_ended() {
    let scratch = Scratch::new();
    scratch.write("app", "app").write("app.sig", scratch.ssh_signature(b"app", 1)).ssh_signature(b"", 2);
    let entry = |seed: u8, terms: &str| format!("[[trust]]\nkey = 'key-{seed}.pub'\n{terms}\n");
    let ended = entry(1, "not-after = 2026-11-30");
    for (policy, codes) in [
        (entry(1, "not-after = 2026-12-01"), &[][..]),
        (entry(2, "not-after = 2026-11-30"), &[]),
        (ended.clone(), EXPIRED),
        (ended.clone() + &entry(1, "not-after = 2027-01-01"), &[]),
        (ended.clone() + &entry(1, ""), &[]),
        (ended.clone() + &entry(2, ""), EXPIRED),
        (ended.clone() + &entry(1, "identity = 'other'"), EXPIRED),
        (entry(1, "identity = 'other'"), &[]),
        (ended.clone() + &waiver("signature-key-expired", None), &[]),
    ] {
        scratch.write("p.toml", &policy).artifact("app --trust key-1.pub --policy p.toml").codes(codes);
    }
    // The waiver lifts the date, and nothing else.
    scratch.artifact("app --policy p.toml --source-ref refs/heads/main").codes(&["signature-untrusted-key"]);
    scratch.artifact("app --policy p.toml --threshold 2").codes(NOT_MET);
}

#[test]
fn beside_enough_signers_only_a_trusted_keys_mismatch_is_an_error() {
    let scratch = signed_by_three();
    let with = |extra: String, policy: &str| {
        scratch.write("app.asc", extra).write("p.toml", policy).artifact("app --trust key-1.pub --policy p.toml")
    };
    let second = "[[trust]]\nkey = 'key-2.pub'\n";
    with(scratch.ssh_signature(b"other", 4), "").codes(&[]).warns(&[]).says("further signatures");
    with(scratch.ssh_signature(b"other", 2), second).codes(&["signature-invalid"]).says("\"failed\"");
    with("junk".into(), "").codes(&[]).warns(&["signature-invalid"]);
    with(scratch.ssh_signature(b"app", 1), &format!("{second}revoked = true")).codes(&[]).warns(REVOKED);
    with(scratch.ssh_signature(b"app", 1), &format!("{second}not-after = 2020-01-01")).codes(&[]).warns(EXPIRED);
    scratch.artifact("app --trust key-1.pub --policy p.toml --threshold 2").codes(EXPIRED);
}

fn sign_further(scratch: &Scratch, folder: &str, seed: u8) -> String {
    let signature = scratch.ssh_signature(&scratch.run(&format!("evidence payload {folder}")).exits(0).bytes, seed);
    scratch.write(&format!("{folder}/evidence-bundle.second.sig"), &signature);
    signature
}

#[test]
fn a_bundle_carries_further_signatures_through_every_command() {
    const TWO: &str = "--trust key-1.pub --trust key-2.pub --threshold 2";
    let scratch = Scratch::new();
    scratch.release("old", "0.9.0", "").release("b", "1.0.0", "--baseline old").ssh_signature(b"", 2);
    let hash = scratch.verify(&format!("b {TWO}")).codes(NOT_MET).json()["replay"].clone();
    sign_further(&scratch, "b", 2);
    assert_eq!(scratch.verify(&format!("b {TWO} --strict --baseline old")).codes(&[]).json()["replay"], hash);
    scratch.verify("b --trust key-2.pub --strict").codes(&[]);
    scratch.artifact(&format!("b/junit.xml {TWO}")).codes(&[]);
    scratch.run(&format!("evidence diff old b {TWO}")).exits(0);
    scratch.run(&format!("evidence diff b old {TWO}")).exits(1).says("signature-threshold-not-met");

    scratch.write("b.tar", scratch.run("evidence pack b").exits(0).bytes).verify(&format!("b.tar {TWO}")).codes(&[]);
    scratch.git("init -q");
    scratch.shell("evidence publish b --branch evidence --path a > stream; git fast-import --quiet < stream").exits(0);
    scratch.verify(&format!(". --repo . --ref evidence {TWO} --strict")).codes(&[]);
    assert!(!scratch.draft("b", "1.0.1", "").exits(0).out.contains("second"));
}

#[test]
fn a_further_signature_is_a_signature_and_nothing_else() {
    let scratch = made();
    let signature = sign_further(scratch.release("b", "1.0.0", ""), "b", 2);
    let statement = r#"{"_type": "https://in-toto.io/Statement/v1", "subject": [], "predicateType": "anything"}"#;
    for content in [
        "anything".into(),
        String::new(),
        format!("{signature}anything"),
        format!("anything\n{}", scratch.read("signatures/gpg/payload.sig")),
        scratch.read("signatures/minisign/payload.sig") + "anything",
        scratch.read("signatures/signify/inline"),
        scratch.read("openpgp/clear-signed"),
        scratch.read("openpgp/message.sig"),
        statement.into(),
    ] {
        scratch.write("b/evidence-bundle.second.sig", content);
        for flags in ["", "--trust key-1.pub"] {
            scratch.verify(&format!("b {flags}")).exits(1).says("unlisted-file").says("the signature is refused");
        }
    }
    let leaky = scratch.read("signatures/minisign/payload.sig").replacen("signature", &token(), 1);
    scratch.write("b/evidence-bundle.second.sig", leaky).verify("b").codes(&["secret-like-content"]);
    scratch
        .write("b/evidence-bundle.second.sig", &signature)
        .write("b/logs/evidence-bundle.third.sig", &signature)
        .verify("b")
        .codes(&["unlisted-file"]);
}

#[test]
fn a_signature_that_is_listed_as_an_entry_stays_one() {
    let scratch = Scratch::new();
    scratch.write("old/evidence-bundle.notes.sig", "notes").release(
        "old",
        "0.9.0",
        "--entry notes=evidence-bundle.notes.sig",
    );
    scratch.write("b/evidence-bundle.notes.sig", "notes").release("b", "1.0.0", "--baseline old");
    scratch.verify("b --trust key-1.pub --baseline old --strict").codes(&[]).says("\"id\": \"notes\"");
}

#[test]
fn shards_must_have_trusted_the_same_people_on_the_same_terms() {
    let scratch = made();
    let key = scratch.read("keys/ssh.pub");
    let mut all: Vec<String> = [
        "",
        "--trust keys/gpg.pub",
        "--trust keys/gpg.pub --trust openpgp/retired.rev",
        "--github a/b",
        "--github a/c",
        "--github a/b --signer-workflow a/b/c",
        "--threshold 1",
        "--threshold 2",
        "--source-ref a",
        "--predicate-type a",
        "--trusted-root keyless/root.json",
        "--trusted-root keyless/root-with-log.json",
        "--certificate-identity a --certificate-oidc-issuer a",
        "--certificate-identity-regexp a --certificate-oidc-issuer a",
        "--certificate-identity a --certificate-oidc-issuer b",
    ]
    .map(str::to_owned)
    .into();
    for (number, start) in
        ["", "a", "@revoked", "a namespaces=\"x\"", "a valid-after=20200101", "a valid-before=20200101"]
            .iter()
            .enumerate()
    {
        scratch.write(&format!("line-{number}"), format!("{start} {key}"));
        all.push(format!("--trust line-{number}"));
    }
    let terms = |flags: &String| {
        let out = scratch.run(&format!("evidence verify things/bag --shard 1/1 --format jsonl {flags}")).out;
        out.lines().next().unwrap().to_owned()
    };
    assert_eq!(all.iter().map(terms).collect::<std::collections::HashSet<_>>().len(), all.len());
}

#[test]
fn no_revocation_is_dropped_in_silence() {
    let scratch = made();
    let (key, other) = (scratch.signed_with("ssh", "sig").read("keys/ssh.pub"), scratch.read("keys/rsa.ssh"));
    let with = |flags: &str| scratch.artifact(&format!("d/app.bin --trust keys/ssh.pub {flags}"));
    for before in [
        scratch.read("keys/gpg.pub"),
        scratch.read("keys/rsa.pub"),
        format!("{other}\u{feff}"),
        other.replace('\n', "\r"),
    ] {
        scratch.write("joined", format!("{before}@revoked {key}"));
        with("--trust joined").codes(REVOKED);
    }
    for text in [format!("@revoke {key}"), format!("{}@revoked {key}", scratch.read("keys/minisign.pub"))] {
        scratch.write("joined", text);
        with("--trust joined").exits(2);
    }
    scratch
        .write("joined", format!("{other}\u{feff}# {key}"))
        .artifact("d/app.bin --trust joined")
        .codes(&["signature-untrusted-key"]);

    scratch.write("p.toml", "[[trust]]\nkey = 'joined'\nrevoked = true");
    for last in [key.clone(), scratch.read("keys/minisign.pub")] {
        scratch.write("joined", scratch.read("keys/gpg.pub") + &last);
        with("--trust joined").codes(&[]).warns(&["trust-key-skipped"]);
        with("--policy p.toml").exits(2).says("cannot be revoked");
    }
    for text in [format!("{other}a cert-authority {key}"), scratch.read("openpgp/retired.rev")] {
        scratch.write("joined", text);
        with("--policy p.toml").exits(2).says("expected only keys");
    }
}

#[test]
fn a_mismatch_spoils_the_signature_check_and_a_waiver_of_expiry_does_not_mend_that() {
    let scratch = signed_by_three();
    scratch.write("app.asc", scratch.ssh_signature(b"other", 2));
    let waived =
        format!("[[trust]]\nkey = 'key-1.pub'\nnot-after = 2020-01-01\n{}", waiver("signature-key-expired", None));
    for flags in ["--trust key-1.pub", "--policy p.toml"] {
        let report = scratch
            .write("p.toml", &waived)
            .artifact(&format!("app --trust key-2.pub {flags}"))
            .codes(&["signature-invalid"])
            .json();
        assert_eq!(report["signatureCheck"]["status"], "failed");
        assert_eq!(report["verifiedEntries"][0]["codes"][0], "signature-invalid");
        assert!(!report["checked"].to_string().contains("the signature"), "{report}");
    }
}

#[test]
fn a_baseline_needs_only_one_of_the_signers() {
    let scratch = made();
    scratch.write("old/app.bin", "old").draft("old", "0.9.0", "").exits(0);
    scratch.sign("old", 1).cp("keyless/build.json", "d/provenance.json").draft("d", "1.0.0", "--baseline old").exits(0);
    sign_further(scratch.sign("d", 1), "d", 2);
    let builder = "[[trust]]\nrole = 'build'\ngithub = 'example/harbor'";
    scratch.write("p.toml", format!("trusted-root = 'keyless/root.json'\n[require]\nsigners = 2\n{builder}"));
    scratch.verify("d --trust key-1.pub --trust key-2.pub --policy p.toml --baseline old").codes(&[]);
    scratch.verify("d --trust key-2.pub --baseline old").codes(&["baseline-invalid"]);
    scratch.verify("d --trust key-1.pub --source-ref refs/tags/v1 --baseline old").codes(&["signature-untrusted-key"]);
}

#[test]
fn a_line_of_an_allowed_signers_file_is_never_read_loosely() {
    let scratch = signed_by_three();
    let with = |start: &str| {
        scratch.write("signers", format!("{start} {}", scratch.read("key-1.pub"))).artifact("app --trust signers")
    };
    for start in ["namespaces=\"git\"", "cert-authority", "a valid-after=2026120", "a valid-after=20261+01", "a b c"] {
        with(start).exits(2).says("signers:1:");
    }
    with("@cert-authority").exits(2).says("found none");
    with("a valid-after=20261201,valid-before=20261201").codes(&[]);
    with("a valid-after=20261202").codes(EXPIRED).says("the key SHA256:");
    with("ssh-admins").codes(&[]);
}
