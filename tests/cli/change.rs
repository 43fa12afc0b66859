//! `--since`, `--diff` and `--policy-ref`, on real repositories.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use evidence_bundle::{Download, Verifier};
use serde_json::Value;

use crate::support::*;

type Lines = BTreeMap<String, BTreeSet<u64>>;

const STRICT: &str = "[coverage]\nmin-changed = 100\n";

fn code(name: &str, lines: std::ops::Range<u32>) -> String {
    lines.map(|line| format!("{name}_{line} = step({})\n", line * 7919)).collect()
}

fn commit(scratch: &Scratch) {
    scratch.git("-C r add -A");
    scratch.git("-C r commit -q --allow-empty -m Work");
}

/// The repository `r` with these files on `main`, and the branch `pr` checked out.
fn repository(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.git("init -q r");
    files.iter().for_each(|(path, text)| _ = scratch.write(&format!("r/{path}"), text));
    commit(&scratch);
    scratch.git("-C r checkout -q -b pr");
    scratch.write("p.toml", STRICT);
    scratch
}

fn missed(path: &str, lines: usize) -> String {
    let records: String = (1..=lines).map(|line| format!("DA:{line},0\n")).collect();
    format!("SF:{path}\n{records}end_of_record\n")
}

/// A report in which no line of `r` ran, so that the uncovered lines are the changed ones.
fn cover_nothing(scratch: &Scratch) {
    let top = scratch.path("r");
    let sources = files_under(&top).into_iter().filter(|path| path.extension().is_some_and(|end| end == "py"));
    let record = |path: std::path::PathBuf| {
        let lines = std::fs::read(&path).unwrap().split_inclusive(|byte| *byte == b'\n').count();
        missed(path.strip_prefix(&top).unwrap().to_str().unwrap(), lines)
    };
    scratch.write("ev/lcov.info", sources.filter(|path| !path.is_symlink()).map(record).collect::<String>());
}

fn check(scratch: &Scratch, flags: &str) -> Run {
    scratch.run(&format!("evidence check ev --policy p.toml --json --repo r {flags}"))
}

fn uncovered(run: &Run) -> Lines {
    let lines_of = |file: &Value| {
        let ranges = file["uncovered"].as_array().unwrap().iter();
        let lines = ranges.flat_map(|range| range[0].as_u64().unwrap()..=range[1].as_u64().unwrap());
        (file["path"].as_str().unwrap().to_owned(), lines.collect::<BTreeSet<_>>())
    };
    let report = run.json();
    let files = report["changes"]["patch"]["files"].as_array().unwrap().iter();
    files.map(lines_of).filter(|(_, lines)| !lines.is_empty()).collect()
}

fn lines(files: &[(&str, &[u64])]) -> Lines {
    files.iter().map(|(path, lines)| ((*path).to_owned(), lines.iter().copied().collect())).collect()
}

/// Lines 11 and 12 of `src/a.py` are new, and did not run.
fn two_new_lines() -> Scratch {
    let scratch = repository(&[("src/a.py", &code("a", 0..10))]);
    commit(scratch.write("r/src/a.py", code("a", 0..12)));
    cover_nothing(&scratch);
    scratch
}

#[test]
fn the_change_runs_from_the_merge_base_and_is_named() {
    let scratch = two_new_lines();
    let [base, head] = ["main", "pr"].map(|name| scratch.git(&format!("-C r rev-parse {name}")));
    scratch.git("-C r checkout -q main");
    commit(scratch.write("r/src/a.py", code("a", 3..10)));
    scratch.git("-C r checkout -q pr");
    let run = check(&scratch, "--since main").codes(&["policy-coverage"]);
    assert_eq!(uncovered(&run), lines(&[("src/a.py", &[11, 12])]));
    run.says(&format!("the change from {base:.7} to {head:.7}, of 1 file"));
    check(&scratch, "--since HEAD").codes(&[]);
}

#[test]
fn a_change_that_cannot_be_found_is_wrong_usage_with_its_cure() {
    let scratch = two_new_lines();
    commit(&scratch);
    scratch.shell("git clone -q --depth 1 --no-single-branch file://$PWD/r shallow").exits(0);
    let alone = scratch.git("-C r commit-tree -m Alone HEAD^{tree}");
    for (flags, cure) in [
        ("--repo r --since mian", "check its spelling"),
        (&format!("--repo r --since {alone}"), "no merge base"),
        ("--repo shallow --since origin/main", "fetch-depth"),
        ("--repo shallow --since origin/other", "fetch-depth"),
        ("--repo ev --since main", "name the checkout with --repo"),
        ("--repo r --since=", "--since"),
        ("--repo r --since main --diff -", "given twice"),
        ("--repo r --diff absent", "does not exist"),
        ("--repo absent --diff -", "does not exist"),
        ("--repo r --policy-ref main", "needs a policy"),
        ("--repo r", "--since"),
    ] {
        scratch.run(&format!("evidence check ev {flags}")).exits(2).says(cure);
    }
}

#[test]
fn every_form_of_a_diff_gives_the_lines_that_git_gives() {
    let (moved, kept) = (code("m", 0..30), code("k", 0..9));
    let scratch = repository(&[("old.py", &moved), ("src/k.py", &kept), ("gone.py", "x\n"), ("run.sh", "true\n")]);
    scratch.shell("cp -r r a").exits(0);
    scratch.remove("r/old.py").write("r/lib/my cl\u{e9}.py", moved + "more = 1").remove("r/gone.py");
    commit(scratch.write("r/src/k.py", kept.replace("k_1 ", "    k_1 ").replace("k_5 = ", "k_5=") + "draft = 1\n"));
    scratch.replace("r/src/k.py", "draft = 1\n", "").write("r/src/copy.py", code("k", 0..5));
    scratch.write("r/logo.png", b"\x89PNG\0\n").shell("chmod +x r/run.sh; ln -s src/k.py r/link.py").exits(0);
    commit(scratch.write("r/empty.txt", ""));
    cover_nothing(&scratch);
    let expected = lines(&[("lib/my cl\u{e9}.py", &[31]), ("src/k.py", &[6]), ("src/copy.py", &[1, 2, 3, 4, 5])]);
    scratch.git("-C r config diff.renames false");
    assert_eq!(uncovered(&check(&scratch, "--since main")), expected);
    for command in [
        "git -C r diff main",
        "git -C r diff -M -U0 --no-prefix main",
        "git -C r diff -C -C --binary --full-index main",
        "git -C r -c diff.mnemonicPrefix -c core.quotePath=false diff --color=always --stat -p main",
        "git -C r format-patch -M --stdout main",
        "git -C r log -p --reverse main..",
        r"printf '\357\273\277'; git -C r diff main | sed 's/$/\r/'",
        "git -C r diff main | iconv -f utf-8 -t utf-16",
        "diff -ruN -x .git a r || true",
        "diff -ruN -x .git $PWD/a $PWD/r || true",
    ] {
        scratch.write("change.diff", scratch.shell(command).exits(0).bytes);
        assert_eq!(uncovered(&check(&scratch, "--diff change.diff")), expected, "{command}");
    }
    let one_file = scratch.shell("cp a/src/k.py k.orig; cd r; diff -u ../k.orig src/k.py").bytes;
    let words: Vec<_> = "evidence check ev --json --repo r --diff -".split(' ').collect();
    assert_eq!(uncovered(&scratch.run_with(&words, &one_file)), lines(&[("src/k.py", &[6])]));
}

#[test]
fn submodules_are_no_source_files() {
    let scratch = repository(&[("a.py", "a = 1\n")]);
    scratch.write("r/one/b.py", "b = 2\n").git("init -q r/one");
    scratch.git("-C r/one commit -q --allow-empty -m One");
    commit(&scratch);
    scratch.shell("mv r/one r/two.py").exits(0);
    commit(scratch.write("ev/lcov.info", missed("a.py", 1)));
    for base in ["main", "HEAD~1"] {
        scratch.write("change.diff", scratch.git(&format!("-C r diff {base}")));
        check(&scratch, &format!("--since {base}")).codes(&[]).says("of 0 files");
        check(&scratch, "--diff change.diff").codes(&[]).says("of 0 files");
    }
}

#[test]
fn what_is_no_whole_diff_of_these_files_is_refused() {
    let scratch = repository(&[("a.py", &code("a", 0..30))]);
    scratch.shell("cp -r r before").exits(0);
    commit(scratch.write("r/a.py", code("top", 0..1) + &code("a", 0..32)).write("r/0.txt", "new\n"));
    cover_nothing(&scratch);
    for (command, why) in [
        ("echo '<html>Sign in</html>'", "expected a unified diff"),
        ("git -C r diff --stat main", "found the end"),
        ("git -C r log -1", "found the end"),
        ("git -C r diff -R main", "does not fit"),
        ("git -C r diff main | sed s/a_31/other/", "other content on line 33"),
        ("git -C r diff main | sed 's,/0.txt,/../p.txt,g'", "is not there"),
        ("diff -ru -x .git before r || true", "only one side has"),
        ("echo 'diff --cc a.py'", "merge"),
    ] {
        scratch.write("change.diff", scratch.shell(command).exits(0).bytes);
        check(&scratch, "--diff change.diff").exits(2).says(why);
    }
    let whole = scratch.git("-C r diff main -- a.py") + "\n";
    for (end, _) in whole.match_indices('\n').filter(|(end, _)| end + 1 < whole.len()) {
        check(scratch.write("change.diff", &whole[..=end]), "--diff change.diff").exits(2);
    }
    check(scratch.write("change.diff", "\n"), "--diff change.diff").codes(&[]);
}

#[test]
fn no_attribute_or_byte_hides_lines_and_a_file_without_them_fails() {
    let scratch = repository(&[("a.py", "a = 1\n")]);
    commit(scratch.write("r/a.py", b"a = 1\nb = '\0\xff'\n").write("r/.gitattributes", "*.py -diff\n"));
    cover_nothing(&scratch);
    assert_eq!(uncovered(&check(&scratch, "--since main")), lines(&[("a.py", &[2])]));
    scratch.write("ev/lcov.info", missed("a.py", 2).replace(",0", ",1"));
    check(scratch.write("change.diff", scratch.git("-C r diff main")), "--diff change.diff").exits(1);
    commit(scratch.write("r/large.bin", vec![b' '; 17 << 20]));
    check(&scratch, "--since main").codes(&[]);
    scratch.git("-C r mv large.bin large.py");
    commit(&scratch);
    check(&scratch, "--since main").exits(1).says("large.py");
}

#[test]
fn a_long_file_is_compared_unless_that_could_take_minutes() {
    let long = |step: usize| (0..120_000).map(|line| format!("{}\n", line * step % 3001)).collect::<String>();
    let scratch = repository(&[("a.py", &long(1))]);
    commit(scratch.write("r/a.py", long(1) + "b = 2\n").write("ev/lcov.info", "SF:a.py\nDA:120001,1\nend_of_record\n"));
    check(&scratch, "--since main").codes(&[]);
    commit(scratch.write("r/a.py", long(7) + "b = 2\n"));
    check(&scratch, "--since main").codes(&["policy-evidence-missing"]);
}

/// The added lines of each file, as git counts them.
fn added_by_git(diff: &str) -> Lines {
    let (mut added, mut path) = (Lines::new(), "");
    for line in diff.lines() {
        if let Some(name) = line.strip_prefix("+++ b/") {
            path = name;
        } else if let Some(header) = line.strip_prefix("@@ -") {
            let range = &header.split(' ').nth(1).unwrap()[1..];
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            let (start, count): (u64, u64) = (start.parse().unwrap(), count.parse().unwrap());
            added.entry(path.to_owned()).or_default().extend(start..start + count);
        }
    }
    added.retain(|_, lines| !lines.is_empty());
    added
}

#[test]
fn git_and_a_diff_agree_on_made_up_histories() {
    for seed in 0..12 {
        let (mut random, mut serial) = (fastrand::Rng::with_seed(seed), 0);
        let mut fresh = || {
            serial += 1;
            code("v", serial..serial + 1)
        };
        let mut files: BTreeMap<String, Vec<String>> =
            (0..5).map(|number| (format!("src/f{number}.py"), (0..40).map(|_| fresh()).collect())).collect();
        let scratch = repository(&[]);
        // With odd seeds, lines also repeat and change their white space, so that git's answer is not the only right one.
        let is_plain = seed % 2 == 0;
        for round in 0..4 {
            for _ in 0..round * 3 {
                let path = random.choice(files.keys()).unwrap().clone();
                let mut text = files.remove(&path).unwrap();
                let (at, other) = (random.usize(..text.len()), format!("lib/g{}.py", random.u32(..)));
                match random.u8(..if is_plain { 7 } else { 10 }) {
                    0 => drop(files.insert(other, (0..30).map(|_| fresh()).collect())),
                    1 if files.len() > 2 => continue,
                    2 => {
                        files.insert(other, text);
                        continue;
                    }
                    3 => drop(text.remove(at)),
                    4 => text[at] = fresh(),
                    7 => text[at] = format!("\t{} \r\n", text[at].trim()),
                    8 => text.insert(at, text[random.usize(..text.len())].clone()),
                    9 => text.insert(at, "\n}\n\n".into()),
                    _ => text.insert(at, fresh()),
                }
                files.insert(path, text);
            }
            scratch.shell("rm -rf r/src r/lib").exits(0);
            files.iter().for_each(|(path, text)| _ = scratch.write(&format!("r/{path}"), text.concat()));
            commit(&scratch);
        }
        cover_nothing(&scratch);
        let ours = uncovered(&check(&scratch, "--since HEAD~3"));
        for command in ["diff HEAD~3", "diff -U0 --no-renames --patience HEAD~3", "format-patch --stdout HEAD~3"] {
            scratch.write("change.diff", scratch.run(&format!("git -C r {command}")).bytes);
            assert_eq!(uncovered(&check(&scratch, "--diff change.diff")), ours, "seed {seed}: {command}");
        }
        if is_plain {
            assert_eq!(ours, added_by_git(&scratch.git("-C r diff -U0 -M HEAD~3")), "seed {seed}");
        }
    }
}

/// A package of the sources, or a shallow clone, has no history to try.
#[test]
fn the_lines_are_gits_on_our_own_history() {
    let scratch = Scratch::new();
    let clone = format!("git clone -q --shared --no-checkout '{}' r", project().display());
    let listed = scratch.shell(&format!("{clone}; git -C r rev-list --first-parent -n 21 a0dc618"));
    let commits: Vec<_> = listed.out.lines().collect();
    let (mut files, mut equal) = (0, 0);
    for pair in commits.windows(2) {
        let (head, base) = (pair[0], pair[1]);
        scratch.git(&format!("-C r update-ref --no-deref HEAD {head}"));
        let mut gits = added_by_git(&scratch.git(&format!("-C r diff -U0 -M {base} {head}")));
        gits.retain(|path, _| path.starts_with("src/"));
        if gits.is_empty() {
            continue;
        }
        let length = |path| scratch.run(&format!("git -C r show HEAD:{path}")).out.lines().count();
        scratch.write("ev/lcov.info", gits.keys().map(|path| missed(path, length(path))).collect::<String>());
        let ours = uncovered(&scratch.run(&format!("evidence check ev --json --repo r --since {base}")));
        for (path, gits) in &gits {
            let ours = ours.get(path).cloned().unwrap_or_default();
            // Ours are fewer only where a block was indented anew.
            assert!(ours == *gits || ours.len() < gits.len(), "{head} {path}: {ours:?} {gits:?}");
            (files, equal) = (files + 1, equal + usize::from(ours == *gits));
        }
    }
    assert!(equal * 10 >= files * 8, "{equal} of {files}");
}

#[test]
fn the_change_is_judged_wherever_gates_are() {
    let scratch = two_new_lines();
    let head = scratch.git("-C r rev-parse HEAD");
    let draft = format!("draft ev --project p --version 1.0.0 --commit {head}");
    scratch.shell(&format!("cp -r ev b; evidence {draft} --fixture > b/{MANIFEST}")).exits(0);
    scratch.write("change.diff", scratch.git("-C r diff main")).write("none.diff", "");
    let publish = "publish b --branch evidence --path a";
    for command in ["verify b", "verify b -r", "report b", "diff b b", "pack b", publish, &draft] {
        let run = |change| scratch.run(&format!("evidence {command} --policy p.toml --repo r {change}"));
        run("--since main").exits(1).says("policy-coverage");
        run("--diff change.diff").exits(1).says("policy-coverage");
        run("--since HEAD").exits(0);
    }
    for (shard, base) in [(1, "main"), (2, "HEAD"), (2, "main")] {
        let run =
            scratch.run(&format!("evidence verify b -r --shard {shard}/2 --format jsonl --repo r --since {base}"));
        scratch.write(&format!("{shard}-{base}"), run.exits(0).out);
    }
    scratch.run("evidence merge 1-main 2-main").exits(0);
    scratch.run("evidence merge 1-main 2-HEAD").exits(1);

    // `--repo` still looks the commit up, but for a diff it need not be git's.
    scratch.set(&format!("b/{MANIFEST}"), "/provenance/sourceCommit", COMMIT);
    scratch.verify("b --repo r --since HEAD").warns(&["commit-not-found"]);
    scratch.shell("cd ev; sha256sum lcov.info > SHA256SUMS").exits(0);
    scratch.verify("ev --repo r --since HEAD").codes(&[]);
    scratch.shell("rm -rf r/.git").exits(0);
    scratch.verify("ev --repo r --diff change.diff --policy p.toml").codes(&["policy-coverage"]);
}

#[test]
fn the_library_has_the_same_options() {
    let scratch = two_new_lines();
    let (top, new) = (scratch.path("r"), || Verifier::new(SystemTime::now()));
    let with_policy = || new().policy_toml(STRICT).unwrap();
    for verifier in [with_policy().since(&top, "main"), with_policy().diff(&top, scratch.git("-C r diff main"))] {
        assert_eq!(verifier.unwrap().check(&[scratch.path("ev")]).codes(), ["policy-coverage"]);
    }
    assert!(with_policy().policy_ref(&top, "main").unwrap_err().to_string().contains("before any policy"));
    assert!(new().policy_ref(&top, "main").unwrap().policy(top.join("p.toml")).is_err());
    scratch.shell("cd ev; sha256sum lcov.info > SHA256SUMS").exits(0);
    let (download, unsigned) = (Download::file(scratch.path("ev/lcov.info")), new().allow_unsigned(true));
    assert!(unsigned.verify_download(&download).ok());
    assert_eq!(unsigned.since(&top, "main").unwrap().verify_download(&download).codes(), ["option-not-applicable"]);
}

#[test]
fn no_link_or_file_of_a_pull_request_replaces_the_bases_policy() {
    let scratch =
        repository(&[("a.py", "a = 1\n"), ("ci/p.toml", "extends = ['gates.toml']"), ("rules/gates.toml", STRICT)]);
    scratch
        .shell("ln -s ../rules/gates.toml r/ci/gates.toml; ln -s $PWD/r/rules r/absolute; ln -s loop r/loop")
        .exits(0);
    commit(&scratch);
    scratch.git("-C r branch -f main");
    scratch.write("loose/p.toml", "").write("loose/gates.toml", "").write("loose/deep/x", "");
    scratch.write("outer.toml", "extends = ['r/ci/p.toml']").write("r/rules/gates.toml", "");
    scratch.shell("rm -r r/ci; ln -s ../loose r/ci; ln -s ../loose/deep r/new; ln -s r/ci into").exits(0);
    commit(
        scratch
            .write("r/a.py", "a = 1\nb = 2\n")
            .write("r/mine.toml", "")
            .write("r/rules/HEAD", "")
            .write("r/rules/objects/x", ""),
    );
    scratch.write("ev/lcov.info", missed("a.py", 2));
    let run = |folder: &str, flags: &str| {
        scratch.shell(&format!("top=$PWD; cd {folder}; evidence check $top/ev --json --since main {flags}"))
    };
    run("r", "--policy ci/p.toml").codes(&[]);
    for (folder, flags) in [
        ("r", "--policy ci/p.toml"),
        ("r", "--policy $top/r/ci/../ci/p.toml"),
        ("r", "--policy ../r/absolute/gates.toml"),
        ("r", "--policy ../into/p.toml"),
        ("r/rules", "--policy gates.toml"),
        ("r/rules", "--policy ci/p.toml"),
        (".", "--repo r --policy ci/p.toml"),
        (".", "--repo r --policy r/ci/p.toml"),
    ] {
        let run = run(folder, &format!("{flags} --policy-ref main")).codes(&["policy-coverage"]);
        assert!(!run.says("the policy as of the commit").out.contains("from disk"), "{flags}");
    }
    run("r", "--policy ../outer.toml --policy-ref main")
        .codes(&["policy-coverage"])
        .says("outer.toml is of that commit");
    for (path, why) in [
        ("mine.toml", "has no mine.toml"),
        ("new/../p.toml", "has no new"),
        ("loop", "circle"),
        ("builtin:x", "never a file"),
    ] {
        run("r", &format!("--policy {path} --policy-ref main")).exits(2).says(why);
    }
    let check = "evidence check ../ev --json --since main --policy-ref main";
    scratch.shell(&format!("cd r; EVIDENCE_POLICY=ci/p.toml {check}")).codes(&["policy-coverage"]);
    scratch
        .shell(&format!("cd r; cat ../p.toml | {check} --policy /dev/stdin"))
        .codes(&["policy-coverage"])
        .says("from disk");
}

#[test]
fn keys_roots_and_schemas_come_from_the_base_too() {
    let policy = "trusted-root = 'root.json'\n[[trust]]\nkey = 'key.pub'\n[[kind]]\nname = 'x-a'\nschema = 'a.json'\nstatus = '/s'\n";
    let scratch = repository(&[("p.toml", policy), ("a.json", "{}")]);
    scratch.release("dist", "1.0.0", "").write("r/key.pub", scratch.read("key-1.pub"));
    commit(scratch.write("r/root.json", std::fs::read(fixtures().join("trust/made/keyless/root.json")).unwrap()));
    scratch.ssh_signature(b"", 2);
    scratch.write("r/key.pub", scratch.read("key-2.pub")).remove("r/root.json").remove("r/a.json");
    let verify = || {
        scratch.shell(&format!("cd r; evidence verify ../dist --json --now {NOW} --policy p.toml --policy-ref HEAD"))
    };
    verify().codes(&[]);
    scratch.sign("dist", 2);
    verify().codes(&["signature-untrusted-key"]);
}

/// The action's step for one event, in the clone `work`.
fn action(scratch: &Scratch, variables: &str) -> Run {
    let folders = format!("GITHUB_ACTION_PATH='{}' RUNNER_TEMP=$PWD/temp", project().display());
    let inputs = "COMMAND=check TARGET=../ev POLICY=p.toml GITHUB_STEP_SUMMARY=../summary.md DEFAULT_BRANCH=main";
    scratch.shell(&format!("export {folders} {inputs} {variables}; cd work; sh -e ../verify.sh"))
}

#[test]
fn the_action_finds_the_base_of_each_event_in_a_shallow_clone() {
    let scratch = repository(&[("a.py", "a = 1\n"), ("p.toml", STRICT)]);
    scratch.write("verify.sh", crate::action::script("Verify"));
    scratch.shell("mkdir -p temp/evidence-bundle/bin; ln -s $(command -v evidence) temp/evidence-bundle/bin").exits(0);
    commit(scratch.write("r/a.py", "a = 1\nb = 2\n"));
    commit(scratch.write("r/notes", ""));
    scratch.git("-C r checkout -q -b loosened");
    commit(scratch.write("r/p.toml", "tests.retries = true"));
    let [old_base, head] = ["main", "loosened"].map(|name| scratch.git(&format!("-C r rev-parse {name}")));
    scratch.git("-C r checkout -q main");
    commit(scratch.write("r/later.py", "c = 3\n"));
    scratch.git("-C r checkout -q -b merged");
    scratch.git("-C r merge -q --no-edit loosened");
    let base = scratch.git("-C r rev-parse main");
    scratch.write("ev/lcov.info", missed("a.py", 2));
    let in_clone = |branch: &str, variables: &str| {
        scratch.shell(&format!("rm -rf work; git clone -q --depth 1 -b {branch} file://$PWD/r work")).exits(0);
        action(&scratch, variables)
    };
    let pull = format!("GITHUB_EVENT_NAME=pull_request EVENT_BASE={old_base} PULL_HEAD={head}");
    let new_branch = format!("GITHUB_EVENT_NAME=push EVENT_BASE={}", "0".repeat(40));
    for (branch, event) in [
        ("merged", pull.clone()),
        ("loosened", pull.clone()),
        ("merged", format!("GITHUB_EVENT_NAME=merge_group EVENT_BASE={base}")),
        ("pr", format!("GITHUB_EVENT_NAME=push EVENT_BASE={old_base}")),
        ("pr", format!("{new_branch} GITHUB_REF=refs/heads/pr")),
    ] {
        let run = in_clone(branch, &event).exits(1).says("policy-coverage");
        assert!(!run.out.contains("later.py"), "{event}");
    }
    in_clone("pr", &format!("{new_branch} GITHUB_REF=refs/heads/main")).exits(1).says("policy-evidence-missing");
    in_clone("pr", "GITHUB_EVENT_NAME=schedule BASE=HEAD").exits(0);
    in_clone("merged", &format!("{pull} BASE=none")).exits(0);
    action(&scratch, &format!("{pull} ARGS='--since HEAD'")).exits(0);
    in_clone("main", &format!("GITHUB_EVENT_NAME=pull_request_target GITHUB_SHA={base}"))
        .exits(2)
        .says("base is checked out");
    in_clone("merged", "GITHUB_EVENT_NAME=push BASE=none").exits(0);
    scratch.git("-C work remote set-url origin ../absent");
    action(&scratch, &pull).exits(2).says("fetch-depth");
    scratch.shell("rm -rf work/.git").exits(0);
    action(&scratch, &pull).exits(2).says("Check the repository out");
}

#[test]
fn the_action_passes_on_scopes_and_waivers() {
    let scratch = Scratch::new();
    scratch.write("verify.sh", crate::action::script("Verify")).write("work/a-file", "");
    scratch.write("temp/evidence-bundle/bin/evidence", "#!/bin/sh\nprintf '%s|' \"$@\"\n");
    scratch.shell("chmod +x temp/evidence-bundle/bin/evidence").exits(0);
    let run = action(&scratch, "SCOPE='api a*' WAIVE=policy-coverage REASON='The label says so'").exits(0);
    run.says(
        "check|--reason=The label says so|--waive=policy-coverage|--scope=a*|--scope=api|--policy=p.toml|--format|",
    );
    action(&scratch, "WAIVE=' ' REASON=Unused").says("check|--policy=p.toml|--format|");
}
