//! What people read.

use insta::assert_snapshot;

use crate::support::*;

fn rejection(bundle: &Scratch) -> String {
    let run = bundle.run(&format!("verify-evidence-bundle . --now {NOW}")).exits(1);
    assert_eq!(run.out, "");
    run.err
}

#[test]
fn acceptance() {
    assert_snapshot!(Scratch::of("valid-1.2.0").run(&format!("verify-evidence-bundle . --now {NOW}")).exits(0).out);
}

#[test]
fn summary() {
    assert_snapshot!(Scratch::of("valid-review-due").run(&format!("archive-report . --now {NOW}")).exits(0).out);
}

#[test]
fn archive_report() {
    assert_snapshot!(Scratch::of("valid-1.1.0").run("archive-report . --json").exits(0).out);
}

#[test]
fn rejections() {
    let names = ["schema", "retention", "index", "path", "hash", "entry", "secret"];
    assert_snapshot!(names.map(|name| rejection(&Scratch::of(&format!("invalid-{name}")))).join("\n=====\n\n"));
}

#[test]
fn syntax_errors() {
    let slips = [
        ("\"harbor\",", "\"harbor\""),
        ("\"0.4.2\"\n", "\"0.4.2\",\n"),
        ("\"harbor\"", "“harbor”"),
        ("\"core\"", "// x\n\"core\""),
    ];
    assert_snapshot!(
        slips.map(|(old, new)| rejection(Scratch::of("valid-1.0.0").replace(MANIFEST, old, new))).join("\n=====\n\n")
    );
}

#[test]
fn quiet_and_colour() {
    let (good, bad) = (Scratch::of("valid-1.2.0"), Scratch::of("invalid-hash"));
    assert_eq!(good.run("evidence verify . --quiet").exits(0).out, "");
    assert_eq!(bad.run("evidence verify . --quiet").exits(1).err, "rejection codes: hash-mismatch\n");
    assert!(bad.run("evidence verify . --color always").err.contains("\x1b[31m"));
    assert!(!bad.run("evidence verify .").err.contains('\x1b'));
}
