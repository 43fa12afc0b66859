//! Anything at all in place of a manifest, an index or an entry.

use crate::support::*;

const FILES: [&str; 3] = [MANIFEST, INDEX, BUILD];

#[track_caller]
fn rejected_with(bundle: &Scratch, prefix: &str, code: &str) {
    for program in ["verify-evidence-bundle", "archive-report"] {
        bundle
            .shell(&format!("{prefix} {program} {} --json", "evidence-bundle.json"))
            .exits(1)
            .says(&format!("\"{code}"));
        bundle.shell(&format!("{prefix} {program} .")).exits(1).says(code);
    }
}

#[test]
fn content_that_is_not_json() {
    let texts: [&[u8]; 9] = [
        b"",
        b"\0\x01\xff",
        b"{",
        b"{} {}",
        b"{\"a\":1,\"\\u0061\":2}",
        b"{\"a\":\"\xe9\"}",
        b"\xff\xfe{\0}\0",
        b"[1,]",
        b"NaN",
    ];
    for (file, code) in
        FILES.into_iter().zip(["bundle-json-invalid", "archive-index-json-invalid", "entry-json-invalid"])
    {
        texts.iter().for_each(|text| rejected_with(Scratch::of("valid-1.2.0").write(file, text), "", code));
    }
}

#[test]
fn json_of_another_shape() {
    for (file, code) in FILES.into_iter().zip(["bundle-schema-invalid", "archive-index-schema", "schema"]) {
        for text in ["null", "[]", "{}", "1e999", "\"\"", r#"{"entries":[null,1e999,{"path":7}]}"#] {
            rejected_with(Scratch::of("valid-1.2.0").write(file, text), "", code);
        }
    }
}

#[test]
fn a_repeated_key_in_a_large_object() {
    let keys: String = (0..100).chain([7]).map(|number| format!("\"k{number}\":0,\n")).collect();
    let bundle = Scratch::of("valid-1.2.0");
    let report =
        bundle.write(MANIFEST, format!("{{{keys}\"z\":0}}")).verify(".").codes(&["bundle-json-invalid"]).json();
    assert_eq!(report["findings"][0]["line"], 101);
}

#[test]
fn things_that_are_not_files() {
    let kinds = [
        ("mkfifo", ["bundle-not-file", "archive-index-not-file", "entry-not-file"]),
        ("ln -s nowhere", ["bundle-symlink-escape", "archive-index-symlink-escape", "entry-symlink-escape"]),
        ("ln -s /dev/zero", ["bundle-symlink-escape", "archive-index-symlink-escape", "entry-symlink-escape"]),
        ("true", ["bundle-not-found", "archive-index-missing", "entry-missing"]),
    ];
    for (make, codes) in kinds {
        for (file, code) in FILES.into_iter().zip(codes) {
            let bundle = Scratch::of("valid-1.2.0");
            bundle.remove(file).shell(&format!("{make} {file}")).exits(0);
            rejected_with(&bundle, "", code);
        }
    }
    for (file, code) in FILES.into_iter().zip(["bundle-not-file", "archive-index-not-file", "entry-not-file"]) {
        Scratch::of("valid-1.2.0").remove(file).write(&format!("{file}/x"), "").verify(".").exits(1).says(code);
    }
}

#[test]
fn a_link_is_refused_at_any_part_but_not_above_the_root() {
    let bundle = Scratch::of("valid-1.2.0");
    bundle.shell("ln -s . here").exits(0);
    bundle.verify("here").codes(&[]);
    bundle.verify("here/evidence-bundle.json").codes(&[]);
    bundle.shell("mv evidence e; ln -s e evidence; mv archive a; ln -s a archive").exits(0);
    bundle.verify(".").codes(&[
        "archive-index-symlink-escape",
        "archive-symlink-escape",
        "entry-symlink-escape",
        "status-regression",
    ]);
}

#[test]
fn files_without_permission() {
    let codes = ["bundle-unreadable", "archive-index-unreadable", "entry-unreadable", "signature-unreadable"];
    for (file, code) in FILES.into_iter().chain(["a.sig"]).zip(codes) {
        let bundle = Scratch::of("valid-1.2.0");
        bundle.set(MANIFEST, "/provenance/signature/status", "detached-signature-present");
        bundle.set(MANIFEST, "/provenance/signature/signaturePath", "a.sig").write("a.sig", "x");
        bundle.shell(&format!("chmod 0 {file}")).exits(0);
        rejected_with(&bundle, unprivileged(), code);
    }
}

#[test]
fn nesting_and_paths_have_limits() {
    let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 2), "]".repeat(depth - 2));
    let with = |depth| {
        let bundle = Scratch::of("valid-1.0.0");
        bundle.replace(BUILD, "{\n    \"os\": \"linux\"\n  }", &nested(depth)).reseal().verify(".")
    };
    with(128).codes(&[]);
    with(129).codes(&["limit-exceeded", "status-regression"]).says("128 levels");
    let bundle = Scratch::of("valid-1.1.0");
    bundle.set(MANIFEST, "/archive/reportPath", format!("{}b.json", "a/".repeat(2045))).verify(".").codes(&[]);
    bundle
        .set(MANIFEST, "/archive/reportPath", format!("{}bb.json", "a/".repeat(2045)))
        .verify(".")
        .codes(&["limit-exceeded"]);
}

#[test]
fn payload_says_why_it_refuses_a_certification() {
    let scratch = crate::elizaos::bundle();
    scratch.write("b/certification.json", "{").run("evidence payload b").exits(1).says("certification-schema-invalid");
}
