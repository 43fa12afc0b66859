//! The rules for each commit of an evidence branch, and for the branches of no-mistakes.

use serde_json::{Value, json};

use crate::support::*;

/// From github.com/kunchenguid/no-mistakes (MIT, copyright 2026 Kun Chen).
const NO_MISTAKES_MARKER: &str = "This branch holds test evidence published by no-mistakes.

It is an orphan branch: it shares no history with the repository's code
branches, and nothing here is part of any release. Pull request bodies link
into it by commit sha so links stay stable.
";
const RUN: &str = "no-mistakes: evidence for a (run 1)";
const ON_BRANCH: &str = ". --repo . --ref evidence";

/// A repository whose branch `evidence` has the marker and one file.
fn branch() -> Scratch {
    let scratch = Scratch::new();
    scratch.git("init -q");
    let marker = format!("M 644 inline .no-mistakes-evidence\ndata 251\n{NO_MISTAKES_MARKER}");
    import(&scratch, &commit("evidence", RUN, "", &(marker + &files(["a/first"]))));
    scratch
}

fn import(scratch: &Scratch, stream: &str) {
    scratch.run_with(&["git", "fast-import", "--quiet", "--force"], stream.as_bytes()).exits(0);
}

fn commit(branch: &str, message: &str, from: &str, changes: &str) -> String {
    let from = if from.is_empty() { String::new() } else { format!("from {from}^0\n") };
    let length = message.len();
    format!(
        "commit refs/heads/{branch}\ncommitter A <a@example.org> 0 +0000\ndata {length}\n{message}\n{from}{changes}\n"
    )
}

fn files(paths: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    paths.into_iter().map(|path| format!("M 644 inline {path}\ndata 1\nx\n")).collect()
}

/// Verifies the branch as it would be with one more commit.
fn with_commit(scratch: &Scratch, message: &str, changes: &str) -> Run {
    import(scratch, &commit("next", message, "evidence", changes));
    scratch.verify(". --repo . --ref next")
}

fn has(list: &Value, line: &str) -> bool {
    list.as_array().unwrap().contains(&line.into())
}

#[test]
fn a_branch_of_no_mistakes_holds_but_its_files_are_not_checked() {
    let scratch = branch();
    let report = with_commit(&scratch, RUN, &files(["a/b"])).codes(&[]).warns(&["content-not-checked"]).json();
    assert!(has(&report["checked"], "the marker and the changes of 2 commits"), "{report:#}");
    assert!(has(&report["notChecked"], "2 files that no manifest pins"), "{report:#}");
    // A branch that is only ahead of this one shares no history with the code.
    scratch.verify(ON_BRANCH).codes(&[]);
    with_commit(&scratch, RUN, &files([".no-mistakes-evidence", "a/b"])).says("does not have the bytes of a marker");
}

#[test]
fn a_commit_writes_to_the_folder_that_its_message_names() {
    let scratch = branch();
    let (elsewhere, foreign) = ("outside the folder that its message names", "a message that no evidence tool writes");
    let for_branch = |name: &str| format!("no-mistakes: evidence for {name} (run 01K)");
    for (message, paths, fault) in [
        (for_branch("fix/cart+tax#12"), &["kept/fix/cart-tax-12/a", "kept/fix/cart-tax-12/b/c"][..], None),
        (for_branch("+v1.2_b//../x+"), &["v1.2_b/x/a"], None),
        (for_branch("+"), &["01K/a"], None),
        (for_branch("fix"), &["kept/fix/a", "kept/other/a"], Some(elsewhere)),
        (for_branch("fix"), &["prefix/a"], Some(elsewhere)),
        (for_branch("fix\nit"), &["fix-it/a"], Some(foreign)),
        ("evidence: publish v1".into(), &["v1/a"], None),
        ("evidence: publish v1".into(), &["v10/a"], Some(elsewhere)),
        ("evidence: publish v1\n\nBy hand.".into(), &["v1/a"], Some(foreign)),
    ] {
        let run = with_commit(&scratch, &message, &files(paths)).codes(&[]);
        match fault {
            Some(fault) => run.warns(&["branch-foreign-commit", "content-not-checked"]).says(fault),
            None => run.warns(&["content-not-checked"]),
        };
    }
}

#[test]
fn only_no_mistakes_is_held_to_500_files() {
    let scratch = branch();
    let many = |amount: usize| files((0..amount).map(|number| format!("a/{number}")));
    with_commit(&scratch, RUN, &many(500)).codes(&[]);
    with_commit(&scratch, RUN, &many(501)).codes(&["branch-history-invalid"]).says("is larger than no-mistakes");
    with_commit(&scratch, "evidence: publish a", &many(501)).codes(&[]);
}

#[test]
fn no_mistakes_is_held_to_64_mib_a_file_and_256_mib_in_all() {
    let scratch = branch();
    let [most, more] = [64 << 20, (64 << 20) + 1].map(|size| {
        std::fs::File::create(scratch.path("zeros")).unwrap().set_len(size).unwrap();
        scratch.git("hash-object -w zeros")
    });
    let four: String = (0..4).map(|number| format!("M 644 {most} a/{number}\n")).collect();
    with_commit(&scratch, RUN, &four).codes(&[]);
    with_commit(&scratch, RUN, &(four + &files(["a/byte"]))).codes(&["branch-history-invalid"]);
    with_commit(&scratch, RUN, &format!("M 644 {more} a/0\n")).codes(&["branch-history-invalid"]);
}

#[test]
fn a_commit_holds_only_regular_files_and_is_its_committers_own() {
    let scratch = branch();
    for special in ["M 120000 inline a/b\ndata 1\nx\n".to_owned(), format!("M 160000 {COMMIT} a/b\n")] {
        with_commit(&scratch, RUN, &special).codes(&["branch-history-invalid"]).says("adds a link or submodule");
    }
    with_commit(&scratch, RUN, &files(["a/first/b"])).says("deletes `a/first`");
    with_commit(&scratch, RUN, &files(["a"])).says("deletes `a/first`");
    for author in ["B <a@example.org>", "A <b@example.org>"] {
        let stream = commit("next", RUN, "evidence", &files(["a/b"]));
        import(&scratch, &stream.replace("committer", &format!("author {author} 0 +0000\ncommitter")));
        scratch.verify(". --repo . --ref next").codes(&[]).says("another author than its committer");
    }
}

#[test]
fn a_bundle_at_the_root_of_a_branch_need_not_list_the_marker() {
    let scratch = Scratch::new();
    scratch.write("w/app", "app").draft("w", "1.0.0", "--fixture").exits(0);
    scratch.write("w/.no-mistakes-evidence", NO_MISTAKES_MARKER).git("-C w init -q");
    let committed = || {
        ["add .", "commit -qm more"].iter().for_each(|step| _ = scratch.git(&format!("-C w {step}")));
        scratch.verify(". --repo w --ref main")
    };
    let report = committed().codes(&[]).json();
    assert!(!report["notChecked"].to_string().contains("no manifest pins"), "{report:#}");
    scratch.write("w/extra", "");
    assert_eq!(committed().codes(&["unlisted-file"]).json()["findings"][0]["path"], json!("extra"));
}

#[test]
fn a_name_that_git_refuses_or_reads_as_something_else_is_no_branch() {
    let scratch = Scratch::new();
    let publish =
        |name: &str| scratch.run_with(&["evidence", "publish", "gone", "--path=a", &format!("--branch={name}")], b"");
    for name in ["@", "HEAD", "refs/a", "-a", "a.", "a..b", "a@{b", "a b", "a\tb", "a~", "a//b", "a/.b", "a.lock/b"] {
        assert_eq!(publish(name).exit, 2, "{name}");
    }
    publish("a@b/c.d-").exits(1);
}
