//! The script of the GitHub action, and the commands that the docs give for scripts, never hide a failure.

use std::fs::read_to_string;

use crate::support::*;

/// The script of one step of `action.yml`.
pub fn script(name: &str) -> String {
    let action = read_to_string(project().join("action.yml")).unwrap();
    let step = action.split("    - name: ").find(|step| step.starts_with(name)).unwrap();
    let (settings, block) = step.split_once("run: |\n").unwrap();
    for input in if name == "Verify" { &["command", "target", "args"][..] } else { &["release", "release-sha256"] } {
        assert!(settings.contains(&format!("{}: ${{{{ inputs.{input} }}}}", input.to_uppercase().replace('-', "_"))));
    }
    assert!(!block.contains("${{"), "GitHub would paste an expression into the script");
    let lines = block.lines().filter(|line| !line.is_empty());
    lines.map(|line| format!("{}\n", line.strip_prefix("        ").unwrap())).collect()
}

/// A runner with the verifier installed, and a release in `dist` that `key-1.pub` signed and `key-2.pub` did not.
fn runner() -> Scratch {
    let scratch = Scratch::new();
    scratch.release("dist", "1.0.0", "").ssh_signature(b"", 2);
    scratch.write("verify.sh", script("Verify"));
    let folder = "runner temp/evidence-bundle/bin";
    std::fs::create_dir_all(scratch.path(folder)).unwrap();
    scratch.run_with(&["ln", "-s", env!("CARGO_BIN_EXE_evidence"), folder], b"").exits(0);
    scratch
}

/// Runs the step in `sh`, and as GitHub does if there is a bash. Both must give the same result.
#[track_caller]
fn step(scratch: &Scratch, target: &str, args: &str) -> Run {
    step_of("verify", scratch, target, args)
}

#[track_caller]
fn step_of(command: &str, scratch: &Scratch, target: &str, args: &str) -> Run {
    let (command, target, args) = (format!("COMMAND={command}"), format!("TARGET={target}"), format!("ARGS={args}"));
    let environment = ["env", &command, &target, &args, "RUNNER_TEMP=runner temp", "GITHUB_STEP_SUMMARY=summary.md"];
    let run_in =
        |shell: &[&str]| scratch.write("summary.md", "").run_with(&[&environment, shell, &["verify.sh"]].concat(), b"");
    let run = run_in(&["sh", "-e"]);
    if scratch.shell("command -v bash").exit == 0 {
        let in_bash = run_in(&["bash", "--noprofile", "--norc", "-eo", "pipefail"]);
        assert_eq!((run.exit, &run.out), (in_bash.exit, &in_bash.out), "{args:?}");
    }
    run
}

#[test]
fn each_command_gives_annotations_and_a_summary() {
    let scratch = runner();
    scratch.copy("../../examples", "e");
    for (command, target, good, bad) in [
        ("check", "e/main-evidence", "", "--policy e/baseline.toml --baseline e/evidence"),
        ("verify", "dist", "--trust key-1.pub", "--trust key-2.pub"),
        ("verify-artifact", "e/download/app.bin", "--trust e/publisher.asc", "--trust key-2.pub"),
    ] {
        for (args, exit) in [(good, 0), (bad, 1)] {
            let run = step_of(command, &scratch, target, args).exits(exit);
            let alone = |format| scratch.run(&format!("evidence {command} {target} {args} --format {format}")).out;
            assert_eq!((run.out, scratch.read("summary.md")), (alone("github"), alone("markdown")));
        }
    }
    for command in ["", "help", "explain", "verify --help"] {
        step_of(command, &scratch, "dist", "").exits(2).says("command must be");
    }
    step(&scratch, "dist", "--trst a").exits(2).says("--trust");
    assert_eq!(scratch.read("summary.md"), "");
    scratch.run("evidence verify dist --job-summary").exits(2);
    scratch.run("evidence verify dist --job-summary --format json").exits(2).says("--format github");
}

/// A release in the folder `release`, whose program notes each of its runs. It gives the digest of its list.
fn write_release(scratch: &Scratch, program: &str) -> String {
    scratch.write("top/evidence", format!("#!/bin/sh\necho {program} >> runs\nexec evidence \"$@\"\n"));
    scratch.shell("chmod +x top/evidence; tar -czf archive top").exits(0);
    let mut list = String::new();
    for machine in ["x86_64", "aarch64"] {
        for system in ["unknown-linux-gnu", "apple-darwin"] {
            let name = format!("evidence-bundle-v1.0.0-{machine}-{system}.tar.gz");
            scratch.cp("archive", &format!("release/{name}"));
            list += &format!("{}  {name}\n", sha256(&scratch.bytes("archive")));
        }
    }
    scratch.write("release/SHA256SUMS", &list);
    sha256(list.as_bytes())
}

#[test]
fn the_action_and_the_hook_run_a_program_once_and_only_if_it_has_its_digest() {
    let scratch = runner();
    scratch.write("both.sh", script("Install") + &script("Verify"));
    let action = |pinned: &str| {
        let inputs = format!("RELEASE=release RELEASE_SHA256={pinned} COMMAND=verify TARGET=dist ARGS=");
        let runner = format!("GITHUB_ACTION_PATH='{}' RUNNER_TEMP='runner temp'", project().display());
        format!("{inputs} {runner} GITHUB_STEP_SUMMARY=summary.md sh -e both.sh")
    };
    let hook = |pinned: &str| {
        let pin = if pinned.is_empty() { String::new() } else { format!("--release-sha256={pinned}") };
        format!("'{}/packaging/hook' --release=release {pin} dist", project().display())
    };
    for line in [&action as &dyn Fn(&str) -> String, &hook] {
        let pinned = write_release(&scratch, "ours");
        let list = scratch.write("runs", "").read("release/SHA256SUMS");
        for digest in ["", &pinned, &pinned.to_uppercase(), &format!("sha256:{pinned}")] {
            scratch.shell(&line(digest)).exits(0);
        }
        write_release(&scratch, "replaced");
        scratch.shell(&line(&pinned)).exits(2).says("the digest that you pinned");
        scratch.write("release/SHA256SUMS", &list).shell(&line("")).exits(2).says("the digest that the release lists");
        scratch.write("release/SHA256SUMS", list.repeat(2)).shell(&line("")).exits(2).says("several archives");
        scratch.write("release/SHA256SUMS", "").shell(&line("")).exits(2).says("no archive");
        scratch.remove("release/SHA256SUMS").shell(&line("")).exits(2).says("cannot get SHA256SUMS");
        assert_eq!(scratch.read("runs"), "ours\n".repeat(4));
    }
}

#[test]
fn the_key_counts_wherever_it_stands_in_args() {
    let scratch = runner();
    for layout in [
        "--trust KEY",
        "--replay\n--trust KEY\n",
        "\n\n--replay\n\n  --trust\nKEY",
        "--replay\r\n--trust KEY\r\n",
        "\t--replay\t--trust\tKEY\t",
        "--replay \\\n  --trust KEY \\",
        "--replay\\\r\n--trust KEY\\",
        "--replay \\ --trust KEY",
        "--expect-version '1.0.0'\\\n--trust=\"KEY\"",
    ] {
        step(&scratch, "dist", &layout.replace("KEY", "key-1.pub")).exits(0);
        assert!(scratch.read("summary.md").contains("verified"), "{layout:?}");
        step(&scratch, "dist", &layout.replace("KEY", "key-2.pub")).exits(1).says("signature-untrusted-key");
        assert!(scratch.read("summary.md").contains("signature-untrusted-key"), "{layout:?}");
    }
}

#[test]
fn args_may_be_empty_but_the_target_may_not() {
    let scratch = runner();
    for args in ["", " \r\n\t\n"] {
        step(&scratch, "dist", args).exits(0);
        step(&scratch, "absent", args).exits(1).says("::error");
    }
    assert_ne!(step(&scratch, "", "").exit, 0);
}

#[test]
fn values_reach_the_verifier_as_they_are_written() {
    let scratch = runner();
    for (name, written) in [
        ("our keys/a  b.pub", "\"our keys/a  b.pub\""),
        ("it's.pub", "\"it's.pub\""),
        ("\"a\".pub", "'\"a\".pub'"),
        ("#1.pub", "'#1.pub'"),
        ("a#1.pub", "a#1.pub"),
        ("keys\\new.pub", "keys\\new.pub"),
        ("cl\u{e9}.pub", "cl\u{e9}.pub"),
        ("key-[2].pub", "key-[2].pub"),
        ("*-2.pub", "*-2.pub"),
        ("~/$HOME;{a,b}", "~/$HOME;{a,b}"),
        ("$(touch ran)`touch ran`", "\"$(touch ran)`touch ran`\""),
    ] {
        scratch.write(name, scratch.read("key-1.pub"));
        step(&scratch, "dist", &format!("--trust {written}")).exits(0);
    }
    for target in ["dis*", "dist dist", "$(touch ran)", "--help"] {
        step(&scratch, target, "").exits(1);
    }
    step(&scratch, "dist", "--trust ''").exits(2);
    assert!(!scratch.path("ran").exists());
}

#[test]
fn args_that_could_skip_a_check_fail() {
    let scratch = runner();
    for (args, reason) in [
        ("# the release key --trust key-2.pub", "comment"),
        ("--replay # for now\n--trust key-2.pub", "comment"),
        ("--accept 'a --trust key-2.pub", "must close"),
        ("--accept \"a\n--trust key-2.pub\"", "must close"),
        ("--accept it's --trust key-2.pub --accept bob's", "whole value"),
        ("--accept 'a --trust 'key-2.pub", "whole value"),
        ("--trust our\\ key.pub", "Quote the value"),
        ("--trust key-2.pub --help", "verifies nothing"),
        ("-h", "verifies nothing"),
        ("'-qh'", "verifies nothing"),
    ] {
        step(&scratch, "dist", args).exits(2).says("::error").says(reason);
    }
    for args in ["--trust", "--trust\n--replay", "--\n--trust key-2.pub", "--replay\n--trst key-2.pub"] {
        assert_ne!(step(&scratch, "dist", args).exit, 0, "{args:?}");
    }
}

/// Under `sh -e`, a failure does not stop a script if a `|`, an `&&` or a `||` follows the command.
#[test]
fn no_documented_command_hides_a_refusal() {
    let hidden =
        regex::Regex::new(r"(?m)^[ `]*(- (run: )?)?(evidence|verify-evidence-bundle|archive-report) [^`\n]*(\||&&)");
    let hidden = hidden.unwrap();
    let pages = files_under(&project().join("docs")).into_iter().chain([project().join("README.md")]);
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let help = ["", "draft", "payload", "pack", "publish"]
        .map(|command| Scratch::new().run(&format!("evidence {command} --help")).exits(0).out);
    for text in pages.map(|path| read_to_string(path).unwrap()).chain(help) {
        assert_eq!(hidden.find(&text).map(|found| found.as_str()), None);
    }
}
