//! `evidence publish`, evidence branches and retention, against real git.

use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::*;

const BRANCH: &str = ". --repo . --ref evidence";

fn repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("dist/\"odd\\ name", "x").release("dist", "1.0.0", "").write("code.txt", "code");
    ["init -q", "add code.txt", "commit -qm code"].iter().for_each(|step| _ = scratch.git(step));
    scratch
}

fn publish(scratch: &Scratch, arguments: &str) -> Run {
    let run = scratch.run(&format!("evidence publish dist --now {NOW} {arguments}"));
    assert!(run.exit == 0 || run.out.is_empty());
    run
}

fn import(scratch: &Scratch, repository: &str, path: &str) -> Run {
    let run = publish(scratch, &format!("--repo {repository} --branch evidence --path {path}")).exits(0);
    scratch.run_with(&["git", "-C", repository, "fast-import", "--quiet"], &run.bytes).exits(0);
    run.says(&scratch.git(&format!("-C {repository} rev-parse evidence")))
}

#[test]
fn publishing_round_trips_and_touches_nothing_else() {
    let scratch = repository();
    scratch.git(&format!("remote add origin https://ci:{}@github.com/harbor/app.git", token()));
    scratch.write(".gitconfig", "[user]\nname = Harbor <CI>\n");
    let before = scratch.git("status --porcelain=v2 --branch");
    let run = import(&scratch, ".", "releases/1+0")
        .says("https://github.com/harbor/app/tree/")
        .says("/releases/1%2B0/evidence-bundle.json");
    assert!(!run.err.contains("Zq7X"));
    let first = scratch.git("rev-parse evidence");
    assert_eq!(scratch.git("log evidence --format='%cn %ce %ct %P'"), "Harbor CI evidence-bundle@localhost 1796083200");
    assert_eq!(import(&scratch, ".", "releases/1+0").out, "");
    import(&scratch, ".", "releases/1+0.1");
    scratch.git("fsck --strict");
    assert_eq!(scratch.git("status --porcelain=v2 --branch"), before);
    assert_eq!(
        scratch.verify("releases/1+0 --repo . --ref evidence").json()["replay"],
        scratch.verify("dist").json()["replay"]
    );
    assert_eq!(
        scratch.verify(&format!("{BRANCH} --trust key-1.pub --since {first} --strict")).codes(&[]).json()["entryCount"],
        2
    );
    scratch.verify(&format!("{BRANCH} --since main")).codes(&["branch-history-rewritten"]);

    scratch.git("clone -q . clone");
    import(&scratch, "clone", "next");
    assert_eq!(scratch.git("-C clone rev-parse evidence~1"), scratch.git("rev-parse evidence"));
    scratch.git("clone -q --no-local --depth 1 --branch evidence . shallow");
    scratch.verify(". --repo shallow --ref evidence --trust key-1.pub").codes(&[]).warns(&["branch-history-shallow"]);
}

#[test]
fn a_wrong_branch_or_path_is_harmless_and_a_cut_stream_imports_nothing() {
    let scratch = repository();
    publish(&scratch, "--branch main --path a").exits(1).says("branch-marker-invalid");
    ["--branch a..b --path a", "--branch e --path ../a", "--branch e --path ."]
        .iter()
        .for_each(|wrong| _ = publish(&scratch, wrong).exits(2));
    publish(&scratch, "--branch main/x --path a").exits(1).says("clashes");
    let stream = publish(&scratch, "--branch evidence --path a").exits(0).bytes;
    for length in [13, 200, stream.len() / 2, stream.len() - 5] {
        scratch.run_with(&["git", "fast-import"], &stream[..length]);
        assert_eq!(scratch.git("branch --list evidence"), "");
    }
    import(&scratch, ".", "a");
    scratch.remove("dist/sbom.json").draft("dist", "1.0.0", "").exits(0);
    for path in ["a", "a/inside", "b/.GIT"] {
        publish(scratch.sign("dist", 1), &format!("--branch evidence --path {path}")).exits(1).says("publish-refused");
    }
}

#[test]
fn a_branchs_history_is_checked() {
    for (change, codes, warnings) in [
        ("echo x > loose; git add loose", &[][..], &["branch-foreign-commit", "content-not-checked"][..]),
        ("git rm -qr a", &["branch-history-invalid"], &["branch-foreign-commit"]),
        (
            "echo x > .evidence-bundle-branch; git add .",
            &["branch-history-invalid", "branch-marker-invalid"],
            &["branch-foreign-commit"],
        ),
        ("echo BUILT > a/logs/build.log; git add .", &["hash-mismatch"], &["branch-foreign-commit"]),
    ] {
        let scratch = repository();
        ["a", "b"].iter().for_each(|path| _ = import(&scratch, ".", path));
        scratch.git("worktree add -q w evidence");
        scratch.shell(&format!("cd w; {change}")).exits(0);
        scratch.git("-C w commit -qm 'by hand'");
        scratch.verify(&format!("{BRANCH} --trust key-1.pub")).codes(codes).warns(warnings);
    }
    let scratch = repository();
    import(&scratch, ".", "a");
    scratch.git("merge -q --allow-unrelated-histories evidence");
    scratch.verify(BRANCH).codes(&["branch-history-invalid"]);
}

#[test]
fn retention_advises_oldest_first() {
    let scratch = Scratch::new();
    scratch.copy("evidence-bundles/valid-1.2.0", "kept/b").copy("evidence-bundles/valid-review-due", "lapsed/b");
    ["old", "going", "third", "second", "first"]
        .iter()
        .for_each(|name| _ = scratch.write(&format!("{name}/log"), "12345"));
    scratch.write("packed/b.tar", scratch.run("evidence pack kept/b").bytes);
    std::fs::create_dir(scratch.path("empty")).unwrap();
    let new_year = SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_761_600);
    for (name, days) in [
        ("kept", 90),
        ("lapsed", 80),
        ("packed", 3),
        ("going", 70),
        ("old", 15),
        ("third", 14),
        ("second", 2),
        ("first", 1),
        ("empty", 0),
    ] {
        std::fs::File::open(scratch.path(name))
            .unwrap()
            .set_modified(new_year - Duration::from_secs(days * 86_400))
            .unwrap();
    }
    let advise = |age: &str, more: &str| {
        scratch
            .run(&format!("evidence retention . --now 2027-01-01 --max-age {age} --max-runs 2 --keep going {more}"))
            .exits(0)
    };
    let report = advise("14d", "--json").json();
    assert_eq!(report, advise("336h", "--json").json());
    assert_eq!(report["runs"][3], json!({"path": "old", "due": true, "reason": "max-age", "bytes": 5}));
    insta::assert_snapshot!(advise("14d", "").out);
}

#[test]
fn a_branch_is_scanned_whole_and_its_summary_names_its_manifests() {
    let scratch = Scratch::new();
    scratch.write("r/notes", "none").draft("r", "1.0.0", "").exits(0);
    scratch.git("init -q");
    let stream = scratch.run("evidence publish r --branch e --path p --allow-unsigned").exits(0).out;
    scratch.write("stream", stream).shell("git fast-import --quiet < stream && git checkout -q e").exits(0);
    let summary = scratch.run("evidence verify . --repo . --ref e --allow-unsigned --format vsa").exits(0).json();
    assert_eq!(summary["subject"][0]["digest"]["sha256"], sha256(scratch.read("r/evidence-bundle.json").as_bytes()));
    scratch.write("log", token()).git("add log");
    scratch.git("commit -qm log");
    scratch.verify(". --repo . --ref e --allow-unsigned --scan-secrets").says("secret-like-content");
}

#[test]
fn each_bundle_of_a_branch_has_its_own_row_and_findings() {
    let scratch = repository();
    import(&scratch, ".", "a");
    let verify = |project: &str| scratch.verify(&format!("{BRANCH} --trust key-1.pub --expect-project {project}"));
    assert_eq!(verify("harbor").codes(&[]).json()["verifiedEntries"][0]["status"], "pass");
    let report = verify("other").exits(1).json();
    assert_eq!(report["verifiedEntries"][0]["status"], "fail");
    assert_eq!(report["findings"][0]["path"], report["verifiedEntries"][0]["id"]);
}
