//! No command accepts a flag or a requirement and then ignores it.

use crate::support::*;
use crate::waivers::waiver;
use crate::{orcy, riptide};

const NEEDS_CODE_EVIDENCE: &str = "[require]\nkinds = [\"code-evidence\"]\n";

/// Two releases, a repository, a silo, and a policy that none of them meets.
fn workshop() -> Scratch {
    let scratch = Scratch::new();
    scratch.release("old", "1.0.0", "").release("new", "1.1.0", "--previous 1.0.0");
    scratch.write("silo/a.txt", "a").write("p.toml", NEEDS_CODE_EVIDENCE);
    scratch.git("init -q");
    scratch.git("commit -q --allow-empty -m one");
    scratch
}

fn pack_as(more: &str) -> String {
    format!("evidence pack --as elizaos --tier cpu --silo a=silo --now {NOW} {more}")
}

fn draft() -> String {
    format!("evidence draft new --project harbor --version 1.1.0 --now {NOW}")
}

#[test]
fn a_policy_applies_whole_however_it_is_named() {
    let scratch = workshop();
    for command in ["evidence diff old new".to_owned(), draft(), pack_as("")] {
        assert_eq!(scratch.run(&format!("{command} --policy p.toml")).exits(1).says("policy-kind-missing").out, "");
        scratch.run(&format!("env EVIDENCE_POLICY=p.toml {command}")).exits(1).says("policy-kind-missing");
        scratch.run(&format!("env EVIDENCE_POLICY=gone.toml {command}")).exits(2);
        scratch.run(&format!("env EVIDENCE_POLICY= {command}")).exits(2).says("is empty");
    }
    for command in ["verify new", "pack new", "publish new --branch e --path p"] {
        scratch.run(&format!("env EVIDENCE_POLICY=p.toml evidence {command}")).exits(1).says("policy-kind-missing");
    }
    scratch.write("p.toml", "[require]\nkinds = [\"sbom\"]\nmin-status = \"pass\"\n");
    scratch.run("evidence diff old new --policy p.toml").exits(0).says("the policy's `kinds`: `sbom`");
    assert_eq!(scratch.run(&format!("{} --policy p.toml", draft())).exits(0).err, "");
}

#[test]
fn what_is_not_signed_yet_says_so() {
    let scratch = workshop();
    scratch.write("p.toml", "[require]\nsignature = true\n[[trust]]\nkey = \"key-1.pub\"\n");
    scratch.run(&format!("{} --policy p.toml", draft())).exits(0).says("policy-not-applied");
    scratch.write("keys.toml", "[[trust]]\nkey = \"key-1.pub\"\n");
    scratch.run(&format!("{} --policy keys.toml", draft())).exits(0).says("policy-not-applied");
    assert_eq!(scratch.run(&format!("{} --policy keys.toml --baseline old", draft())).exits(0).err, "");
    scratch.run(&format!("{} --trust key-1.pub", draft())).exits(2).says("--baseline");
    scratch.run(&format!("{} --trust key-1.pub --baseline old", draft())).exits(0);
    scratch.run(&pack_as("--policy p.toml")).exits(1).says("signature-required");
    scratch.run(&format!("env EVIDENCE_POLICY=p.toml {}", pack_as(""))).exits(1).says("signature-required");
}

#[test]
fn pack_as_checks_what_it_builds_like_any_bundle() {
    let scratch = workshop();
    let head = scratch.git("rev-parse HEAD");
    let plain = scratch.run(&pack_as("")).exits(0).bytes;
    for flags in [&format!("--expect-commit {head}"), "--subject silo/a.txt", "--required-tier cpu", "--max-age 1h"] {
        assert_eq!(scratch.run(&pack_as(flags)).exits(0).bytes, plain, "{flags}");
    }
    for (flags, code) in [
        (&*format!("--expect-commit {COMMIT}"), "source-commit-mismatch"),
        ("--expect-version 1.0.0", "current-version-mismatch"),
        ("--subject p.toml", "subject-not-covered"),
        ("--required-tier gpu", "certification-tier-insufficient"),
        ("--trust key-1.pub", "signature-required"),
        ("--baseline old", "baseline-version-mismatch"),
        ("--certification gone.json", "certification-schema-invalid"),
        ("--kind bagit", "bag-declaration-invalid"),
    ] {
        assert_eq!(scratch.run(&pack_as(flags)).exits(1).says(code).out, "", "{flags}");
    }
    scratch.write("silo/a.txt", token()).run(&pack_as("")).exits(1).says("a/a.txt");
    scratch.write("p.toml", waiver("secret-like-content", Some("a/a.txt"))).run(&pack_as("--policy p.toml")).exits(0);
}

#[test]
fn a_repository_is_asked_for_the_commit_or_the_flag_is_refused() {
    let scratch = workshop();
    scratch.write("silo/SHA256SUMS", format!("{}  a.txt\n", sha256(b"a")));
    for command in ["verify", "pack"] {
        scratch.run(&format!("evidence {command} silo")).exits(0);
        scratch.run(&format!("evidence {command} silo --repo .")).exits(1).says("option-not-applicable");
        scratch.run(&format!("evidence {command} new --repo .")).exits(0).says("commit-not-found");
    }
}

#[test]
fn shards_that_were_judged_differently_in_any_way_are_not_merged() {
    let scratch = workshop();
    scratch.write("r.json", "{}").write("w.toml", waiver("unlisted-file", None)).ssh_signature(b"", 2);
    let shard = |number: usize, command: &str| {
        let run =
            scratch.run(&format!("evidence {command} old new --trust key-1.pub --shard {number}/2 --format jsonl"));
        assert!(run.exit < 2, "{command}: {}", run.err);
        scratch.write(&format!("{number}.jsonl"), run.out);
    };
    let merge = || scratch.run("evidence merge 1.jsonl 2.jsonl --json");
    shard(2, "verify");
    for flags in [
        "--subject p.toml",
        "--baseline old",
        "--no-replay",
        "--replay",
        "--strict",
        "--scan-secrets",
        "--ignore-missing",
        "--accept a",
        "--kind bundle",
        "--max-age 9d",
        "--now 2026-12-02",
        "--expect-version 1.0.0",
        "--expect-commit 1234567",
        "--trust key-2.pub",
        "--policy w.toml",
        "--signature p.toml",
        "--certification r.json",
        "--required-tier cpu",
        "--repo .",
    ] {
        shard(1, &format!("verify {flags}"));
        merge().exits(1).says("shard-mismatch");
    }
    shard(1, "report");
    merge().exits(1).says("shard-mismatch");
    shard(1, "verify --jobs 1 --quiet");
    merge().codes(&[]);

    // A file counts by its content, not by its name.
    scratch.write("one", "a").write("other", "a");
    shard(1, "verify --subject one");
    shard(2, "verify --subject other");
    assert!(!merge().out.contains("shard-mismatch"));
    scratch.write("other", "b");
    shard(2, "verify --subject other");
    merge().says("shard-mismatch");
}

#[test]
fn a_subject_is_covered_only_by_a_digest_that_was_pinned_and_matched() {
    riptide::pack(".").verify(". --subject config.json").codes(&["subject-not-covered"]);
    orcy::task().verify("task.json --subject task.json").codes(&["subject-not-covered"]);

    let scratch = Scratch::new();
    scratch.write("l/SHA256SUMS", format!("{}  a\n", sha256(b"a"))).write("l/a", "a").write("shipped", "a");
    scratch.verify("l --subject shipped").codes(&[]);
    scratch.write("l/a", "A").verify("l --subject l/a").codes(&["hash-mismatch", "subject-not-covered"]);
    scratch.remove("l/a").verify("l --subject shipped --ignore-missing").exits(1).says("subject-not-covered");

    let statement = serde_json::json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": "shipped", "digest": {"sha256": sha256(b"a")}}],
        "predicateType": "https://example.org/built",
    });
    let statement = statement.to_string();
    scratch.verify_files(&[("attestation", "a.json", statement.as_bytes())], "--subject shipped").codes(&[]);
    scratch
        .write("b/a.json", statement + "\n")
        .verify("b --subject shipped")
        .codes(&["hash-mismatch", "subject-not-covered"]);
}

#[test]
fn every_byte_that_is_packed_or_published_is_scanned() {
    let binary = [b"\x7fELF\0\0\0\0", token().as_bytes(), b"\0"].concat();
    let signature = format!("{}\n", token()).into_bytes();
    let minisign_key = format!("untrusted comment: secret key\nRWRTY0Iy{}\n", "Zq7Xw2Lk9Rb4".repeat(17)).into_bytes();
    for (name, bytes) in [("evidence-bundle.sig", signature), ("evidence-bundle.sig", minisign_key), ("app", binary)] {
        let scratch = workshop();
        scratch.write("w.toml", crate::waivers::waiver("secret-like-content", None));
        scratch.write(&format!("new/{name}"), &bytes).draft("new", "1.1.0", "--policy w.toml").exits(0);
        for command in ["pack new", "publish new --branch e --path p"] {
            let run = scratch.run(&format!("evidence {command}")).exits(1).says("secret-like-content");
            assert!(run.out.is_empty() && !run.err.contains(&token()), "{name}");
        }
    }
    let publish = format!("env GIT_COMMITTER_NAME={} evidence publish new --branch e --path p", token());
    assert_eq!(workshop().run(&publish).exits(1).says("secret-like-content").out, "");
}

#[test]
fn a_draft_says_which_demands_on_signers_it_leaves_for_later() {
    let scratch = workshop();
    scratch.ssh_signature(b"", 2);
    let keys = "[[trust]]\nkey = 'key-1.pub'\n[[trust]]\nkey = 'key-2.pub'\n";
    for more in ["require.signers = 2", "require.signature = true\nscope = [{ name = 'all', paths = ['*'] }]"] {
        scratch.write("p.toml", format!("{more}\n{keys}"));
        scratch.run(&format!("{} --policy p.toml --baseline old", draft())).exits(0).says("policy-not-applied");
    }
}

#[test]
fn shards_that_were_compared_with_different_baselines_are_not_merged() {
    let scratch = workshop();
    for (number, baseline) in [(1, "old"), (2, "new")] {
        let run =
            scratch.run(&format!("evidence verify old new --baseline {baseline} --shard {number}/2 --format jsonl"));
        scratch.write(&format!("{number}.jsonl"), run.out);
    }
    scratch.run("evidence merge 1.jsonl 2.jsonl").exits(1).says("shard-mismatch");
}

#[test]
fn a_list_says_why_it_has_no_kinds_only_while_its_reports_are_unread() {
    const HELP: &str = "only read under a gate";
    let (scratch, tests) = (Scratch::new(), crate::reports::junit("a"));
    scratch.write("l/t", &tests).write("l/SHA256SUMS", format!("{}  t\n", sha256(tests.as_bytes())));
    let verify =
        |policy: &str| scratch.write("p.toml", policy).verify("l --policy p.toml").codes(&["policy-kind-missing"]);
    verify(NEEDS_CODE_EVIDENCE).says(HELP);
    verify(&format!("{NEEDS_CODE_EVIDENCE}[tests]\nmin-run = 1")).lacks(HELP);
}
