//! The library answers as the commands do.

use std::time::{Duration, SystemTime};

use evidence_bundle::{Download, Evidence, Format, Report, Trust, Verifier};
use serde_json::Value;

use crate::schemes::made;
use crate::support::*;

const FORMATS: [Format; 9] = [
    Format::Text,
    Format::Json,
    Format::Sarif,
    Format::Junit,
    Format::Markdown,
    Format::Html,
    Format::Github,
    Format::Gitlab,
    Format::Vsa,
];

/// It judges as of `NOW`.
fn verifier() -> Verifier {
    Verifier::new(SystemTime::UNIX_EPOCH + Duration::from_secs(1_796_083_200))
}

fn trusting(scratch: &Scratch, key: &str) -> Verifier {
    verifier().trust(Trust::new().key_file(scratch.path(key))).unwrap()
}

fn in_memory(scratch: &Scratch, folder: &str) -> Evidence {
    Evidence::in_memory(crate::sources::files(scratch, folder, "")).unwrap()
}

/// Only the command records a moment that it was given.
#[track_caller]
fn assert_same(report: &Report, scratch: &Scratch, command: &str) {
    let mut printed =
        scratch.run(&format!("evidence {command} --json --now {NOW}")).exits((!report.ok()).into()).json();
    printed["inputs"].as_object_mut().map(|inputs| inputs.shift_remove("now"));
    assert_eq!(report.to_json().parse::<Value>().unwrap(), printed, "{command}");
}

#[test]
fn each_option_alone_fails_as_its_flag_does() {
    let scratch = Scratch::new();
    scratch.release("b", "1.0.0", "").release("other", "3.0.0", "").ssh_signature(b"", 2);
    scratch.write("p.toml", "[tests]\nmin-run = 999").write("shipped", "other").git("init -q repo");
    let (path, two) = (|name| scratch.path(name), 2.try_into().unwrap());
    assert!(trusting(&scratch, "key-1.pub").verify(path("b")).ok());
    for (verifier, flags) in [
        (trusting(&scratch, "key-2.pub"), "--trust key-2.pub"),
        (verifier().trust(Trust::new().key(scratch.bytes("key-2.pub"))).unwrap(), "--trust key-2.pub"),
        (
            verifier().trust(Trust::new().key_file(path("key-1.pub")).threshold(two)).unwrap(),
            "--trust key-1.pub --threshold 2",
        ),
        (verifier().trust(Trust::new().github("a/b")).unwrap(), "--github a/b"),
        (verifier().policy(path("p.toml")).unwrap(), "--policy p.toml"),
        (verifier().policy_toml(&scratch.read("p.toml")).unwrap(), "--policy p.toml"),
        (verifier().baseline(path("other")), "--baseline other"),
        (verifier().baseline(in_memory(&scratch, "other")), "--baseline other"),
        (verifier().expect_project("a"), "--expect-project a"),
        (verifier().expect_version("2.0.0"), "--expect-version 2.0.0"),
        (verifier().expect_tag("v2.0.0"), "--expect-tag v2.0.0"),
        (verifier().expect_commit("1234567"), "--expect-commit 1234567"),
        (verifier().repo(path("repo")).strict(true), "--repo repo --strict"),
    ] {
        for report in [verifier.verify(path("b")), verifier.verify(in_memory(&scratch, "b"))] {
            assert!(!report.ok(), "{flags}");
            assert_same(&report, &scratch, &format!("verify b {flags}"));
        }
    }
    for behind in ["", "-dirty", "ff"] {
        assert_eq!(verifier().expect_commit(&format!("{COMMIT}{behind}")).verify(path("b")).ok(), behind.is_empty());
    }
    assert_eq!(verifier().subject(path("shipped")).verify(path("b")).codes(), ["subject-not-covered"]);
    assert!(verifier().subject(path("b/junit.xml")).max_age(Duration::MAX).verify(path("b")).ok());
    assert!(!verifier().max_age(Duration::from_secs(60)).verify(fixtures().join("evidence-bundles/valid-1.2.0")).ok());
}

#[test]
fn a_report_gives_its_entries_signers_and_gates() {
    let scratch = Scratch::new();
    scratch.release("b", "1.0.0", "");
    let verifier = trusting(&scratch, "key-1.pub").policy_toml("[tests]\nmin-run = 1").unwrap();
    let report = verifier.verify(in_memory(&scratch, "b"));
    let junit = report.entries().find(|entry| entry.kind() == "junit").unwrap();
    assert_eq!((junit.id(), junit.path(), junit.status()), ("junit-xml", "junit.xml", "pass"));
    assert_eq!(junit.sha256(), Some(sha256(&scratch.bytes("b/junit.xml"))));
    assert_eq!(Vec::from_iter(report.signers().map(|signer| signer.scheme())), ["ssh"]);
    let gate = report.gates().next().unwrap();
    assert_eq!((gate.rule(), gate.ok(), gate.limit()), ("tests.min-run", true, Some(1.0)));
    assert!(gate.value() >= gate.limit() && report.checked().iter().any(|line| line.contains("signature")));
    assert!(
        self::verifier().verify(fixtures().join("evidence-bundles/valid-1.2.0")).not_checked()[0].contains("signature")
    );
}

#[test]
fn every_rendering_is_what_the_command_prints() {
    let scratch = Scratch::new();
    scratch.copy("../../examples", ".").release("b", "1.0.0", "");
    let gated = verifier().policy(scratch.path("baseline.toml")).unwrap().baseline(in_memory(&scratch, "evidence"));
    for (report, folder, command) in [
        (verifier().verify(in_memory(&scratch, "b")), "b", "verify ."),
        (verifier().archive_report(in_memory(&scratch, "b")), "b", "report ."),
        (
            gated.check(&[in_memory(&scratch, "main-evidence")]),
            "main-evidence",
            "check . --policy ../baseline.toml --baseline ../evidence",
        ),
    ] {
        // To be quick, `verify` collects no items for these two, and so shows fewer totals.
        let is_alike = |format: &Format| command != "verify ." || !matches!(format, Format::Text | Format::Junit);
        for format in FORMATS.into_iter().filter(is_alike) {
            let mut rendered = Vec::new();
            report.render(format, &mut rendered).unwrap();
            let run = scratch.shell(&format!("cd {folder}; evidence {command} --now {NOW} --format {format:?}"));
            let lines = |text: &str| {
                let lines = text.lines().filter(|line| !line.contains("\"now\"") && !line.contains(">now<"));
                lines.map(|line| line.trim_end_matches(',').to_owned()).collect::<Vec<_>>()
            };
            assert_eq!(
                lines(&String::from_utf8(rendered).unwrap()),
                lines(&(run.out + &run.err)),
                "{command} {format:?}"
            );
        }
    }
}

#[test]
fn evidence_and_its_baseline_are_read_from_git() {
    let scratch = Scratch::new();
    scratch.release("1", "1.0.0", "").release("2", "1.1.0", "--baseline 1");
    for arguments in ["init -q", "add .", "commit -qm releases"] {
        scratch.git(arguments);
    }
    let stored = |revision, path| Evidence::in_git(scratch.path(""), revision, path);
    let report = verifier().baseline(stored("HEAD", "1")).verify(stored("HEAD", "2"));
    assert_same(&report, &scratch, "verify 2 --repo . --ref HEAD --baseline 1 --baseline-ref HEAD");
    assert!(report.ok() && verifier().check(&[stored("HEAD", "2")]).ok());
    assert_eq!(verifier().verify(stored("absent", "2")).codes(), ["repository-unreadable"]);
}

#[test]
fn a_download_is_verified_by_its_path_or_its_digest() {
    let scratch = made();
    let (path, digest) = (|name| scratch.path(name), format!("sha256:{}", sha256(&scratch.bytes("d/app.bin"))));
    let keyless = |repository| {
        let trust =
            Trust::new().github(repository).trusted_root(path("keyless/root.json")).source_ref("refs/tags/v1.0.0");
        verifier().trust(trust).unwrap().signature(path("keyless/build.json"))
    };
    for download in [Download::file(path("d/app.bin")), Download::digest(&digest).unwrap()] {
        assert_eq!(keyless("example/harbor").verify_download(&download).signers().count(), 1);
        assert_eq!(keyless("example/other").verify_download(&download).codes(), ["signature-untrusted-key"]);
        let listed = download.checksums(path("things/SHA256SUMS"));
        assert!(
            !verifier().verify_download(&listed).ok() && verifier().allow_unsigned(true).verify_download(&listed).ok()
        );
    }
    let named = |target, name| {
        let download = Download::file(path(target)).name(name).checksums(path("things/SHA256SUMS"));
        verifier().allow_unsigned(true).verify_download(&download)
    };
    assert!(named("d/app.bin", "app.bin").ok());
    assert_eq!(named("d/app.bin", "other.bin").codes(), ["artifact-name-differs"]);
    assert_eq!(named("d", "app.bin").codes(), ["option-not-applicable"]);
    assert!(Download::digest(&format!("md5:{}", "0".repeat(32))).is_err() && Download::digest("sha256:0").is_err());
}

#[test]
fn options_that_the_commands_cannot_combine_never_pass() {
    let scratch = Scratch::new();
    scratch.copy("../../examples", ".").dist("b", "1.0.0").draft("b", "1.0.0", "").exits(0);
    scratch.ssh_signature(b"", 1);
    let (path, download) = (|name| scratch.path(name), Download::file(scratch.path("download/app.bin")));
    let lenient = trusting(&scratch, "key-1.pub").allow_unsigned(true);
    assert!(!lenient.verify(path("b")).ok() && !lenient.verify_download(&download).ok());
    assert!(!verifier().trust(Trust::new()).unwrap().allow_unsigned(true).verify(path("b")).ok());
    let unchecked = verifier().allow_unsigned(true).signature(path("download/SHA256SUMS.asc"));
    assert!(!unchecked.verify_download(&download).ok());
    let gated = verifier().policy(path("baseline.toml")).unwrap().baseline(path("evidence")).no_baseline(true);
    assert_eq!(gated.check(&[path("main-evidence")]).codes(), ["policy-coverage"]);
    assert_eq!(verifier().check::<&str>(&[]).codes(), ["no-reports"]);

    let options: [&dyn Fn(Verifier) -> Verifier; 6] = [
        &|verifier| verifier.expect_version("1.0.0"),
        &|verifier| verifier.expect_project("a"),
        &|verifier| verifier.subject(path("policy.toml")),
        &|verifier| verifier.max_age(Duration::from_secs(1)),
        &|verifier| verifier.repo(path("b")),
        &|verifier| verifier.signature(path("download/app.bin")),
    ];
    let publisher = trusting(&scratch, "publisher.asc");
    assert!(verifier().check(&[path("evidence")]).ok() && publisher.verify_download(&download).ok());
    for (number, option) in options.into_iter().enumerate() {
        assert!(!option(verifier()).check(&[path("evidence")]).ok(), "{number}");
        assert!(!option(publisher.clone()).verify_download(&download).ok(), "{number}");
    }
    assert!(!publisher.clone().baseline(path("evidence")).verify_download(&download).ok());
    assert!(!publisher.check(&[path("evidence")]).ok());
}

#[test]
fn what_cannot_be_used_is_an_error_that_shows_no_secret() {
    let error = |result: Result<Verifier, evidence_bundle::Error>| result.unwrap_err().to_string();
    let unknown_key = error(verifier().policy_toml(&format!("[tests]\n{} = 1", token())));
    assert!(unknown_key.starts_with("the policy:2: ") && !unknown_key.contains(&token()), "{unknown_key}");
    assert!(error(verifier().trust(Trust::new()).unwrap().trust(Trust::new())).contains("twice"));
    assert!(error(verifier().trust(Trust::new().key("words"))).starts_with("the key:1: "));
    assert!(error(verifier().trust(Trust::new().signer_workflow("a/b/c"))).contains("--github"));
    assert!(error(verifier().trust(Trust::new().source_ref(""))).contains("empty"));
    for names in [&["../a"][..], &["/a"], &[".env"], &["."], &["a", "./a"], &["a", "a/b"], &["a/b", "a"]] {
        assert!(Evidence::in_memory(names.iter().map(|name| (name, ""))).is_err(), "{names:?}");
    }
    let secret = Evidence::in_memory([("log", token())]).unwrap();
    let private_key = Trust::new().key(token());
    assert!(!format!("{secret:?} {private_key:?}").contains("103, 104, 112") && !verifier().verify(secret).ok());
}

#[test]
fn the_types_can_be_shared_between_threads() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<(Verifier, Report, Evidence, Trust, Download, evidence_bundle::Error)>();
    let (verifier, bundle) = (verifier(), fixtures().join("evidence-bundles/valid-1.2.0"));
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| verifier.verify(&bundle).replay_hash()));
        assert!(threads.into_iter().all(|thread| thread.join().unwrap() == verifier.verify(&bundle).replay_hash()));
    });
}

#[test]
fn the_one_program_of_a_package_stands_for_the_other_two() {
    let bundle = Scratch::of("invalid-hash");
    for line in
        ["verify-evidence-bundle .", "archive-report . --json", "archive-report --version", "verify-evidence-bundle -h"]
    {
        let (own, through) = (bundle.run(line), bundle.run(&format!("evidence {line}")));
        assert_eq!((own.exit, own.out, own.err), (through.exit, through.out, through.err), "{line}");
    }
}
