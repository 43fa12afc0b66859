//! The report from which one decides, in every output.

use serde_json::json;

use crate::gates::two_releases;
use crate::reports::*;
use crate::support::*;

const POLICY: &str = "[tests]\nmin-run = 3\nmax-lost = 0\n[findings]\nmax-new = { medium = 0 }\n[coverage]\nmax-drop = 30\n\
                      [components]\ndeny-licenses = ['GPL*']\n";
const OUTPUTS: [&str; 10] = ["text", "json", "jsonl", "sarif", "junit", "markdown", "html", "github", "gitlab", "vsa"];

fn shown(run: Run) -> String {
    run.out + &run.err
}

#[test]
fn a_rejection_names_what_breached_and_what_changed() {
    let scratch = two_releases();
    scratch.write("p.toml", POLICY);
    for output in OUTPUTS {
        let run = scratch
            .run(&format!("evidence check new --baseline old --policy p.toml --now {NOW} --format {output}"))
            .exits(1);
        let run = run.says("k::d").says("R2").says("copyleft").lacks("own words");
        if ["text", "markdown", "github", "vsa"].contains(&output) {
            insta::assert_snapshot!(output, shown(run));
        }
    }
}

#[test]
fn a_pass_shows_the_scans_warnings_the_signer_and_the_shipped_files() {
    let scratch = two_releases();
    scratch.write("new/app.tar.gz", "app").draft("new", "1.0.0", "").exits(0);
    scratch.sign("new", 1).write("p.toml", "[[trust]]\nkey = 'key-1.pub'\nname = 'Release team'");
    for command in ["verify", "report", "verify --format markdown", "verify --format html"] {
        let run = scratch.run(&format!("evidence {command} new --policy p.toml --now {NOW}")).exits(0);
        run.says("2 medium, 1 low, 1 suppressed")
            .says("Release team")
            .says(&sha256(b"app"))
            .says("and content of 4 reports");
    }
}

#[test]
fn a_new_finding_stands_on_its_own_file_and_line() {
    let scratch = Scratch::new();
    let absolute =
        format!("file://{}", scratch.path("src/b.py").canonicalize().unwrap_or(scratch.path("src/b.py")).display());
    scratch.write("old/s", sarif(&["R1 error src/a.py 1"]));
    scratch.write("new/s", sarif(&["R1 error src/a.py 2", &format!("R2 error {absolute} 7"), "R3 note src/c.py 9"]));
    scratch.write("p.toml", "[findings]\nmax-new = { high = 0 }");
    let check = |more: &str| scratch.run(&format!("evidence check new {more}")).exits(1);
    let annotations = check("--baseline old --policy p.toml --format github");
    annotations
        .says("::error file=src/b.py,line=7,title=R2::")
        .says("::warning file=src/c.py,line=9,title=R3::")
        .lacks("file=src/a.py");
    check("--format github").says("::error file=src/a.py,line=2,").says("::error file=new/s,").lacks("src/c.py");
    let log = check("--baseline old --policy p.toml --format sarif").json();
    let result =
        log["runs"][0]["results"].as_array().unwrap().iter().find(|result| result["ruleId"] == "new-findings").unwrap();
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        [&result["level"], &place["artifactLocation"]["uri"], &place["region"]["startLine"]],
        [&json!("error"), &json!("src/b.py"), &json!(7)]
    );
}

#[test]
fn a_strangers_names_stay_text_and_hold_no_secret() {
    let scratch = two_releases();
    scratch.write("p.toml", POLICY);
    for name in [token(), "/home/kim/work".into(), "<script>\u{1b}[2J\n::error::@all|".into(), "x".repeat(100_000)] {
        let xml = name.replace('<', "&lt;").replace('\u{1b}', "&#27;").replace('\n', "&#10;");
        scratch.write("new/junit.xml", junit("a! b").replace("\"a\"", &format!("\"{xml}\"")));
        let place = json!([{"physicalLocation": {"artifactLocation": {"uri": name}}}]);
        let found = with(with(result("R error a 1"), "ruleId", json!(name)), "locations", place);
        scratch
            .write("new/scan.sarif", scan_by("scan", &[found]))
            .write("new/other.sarif", scan_by(&name, &[result("R error a 1")]));
        scratch.write("new/sbom.json", sbom(&[(&format!("{name}@{name}"), &format!("[GPL {name}]"))]));
        scratch.write("new/lcov.info", lcov(&[("a.py", "1000"), (&name.replace('\n', ""), "0")]));
        let commands = OUTPUTS.map(|output| format!("check new --baseline old --policy p.toml --format {output}"));
        for command in commands.iter().map(String::as_str).chain(["facts new"]) {
            let text = shown(scratch.run(&format!("evidence {command}")));
            let is_markup = ["html", "junit"].iter().any(|output| command.ends_with(output));
            assert!(text.len() < 60_000 && !text.contains(&token()) && !text.contains("kim"), "{command}: {text}");
            assert!(!text.contains('\u{1b}') && !text.contains("\n::error::@"), "{command}: {text}");
            assert!(!is_markup || !text.contains("<script>"), "{command}: {text}");
        }
    }
}

#[test]
fn a_verification_summary_is_about_the_shipped_files_and_can_be_checked_in_turn() {
    let scratch = Scratch::new();
    scratch.release("b", "1.0.0", "").write("p.toml", "[tests]\nmin-run = 1");
    let vsa = |flags: &str| scratch.run(&format!("evidence verify b --policy p.toml --now {NOW} --format vsa {flags}"));
    let passed = vsa("--subject b/harbor-1.0.0.tar.gz").exits(0);
    let (statement, digest) = (passed.json(), sha256(&std::fs::read(scratch.path("b/harbor-1.0.0.tar.gz")).unwrap()));
    assert_eq!(statement["subject"], json!([{"name": "harbor-1.0.0.tar.gz", "digest": {"sha256": digest}}]));
    assert_eq!(statement["predicate"]["policy"]["digest"]["sha256"], sha256(scratch.read("p.toml").as_bytes()));
    scratch.write("r/vsa.json", passed.out).check("r", "").codes(&[]);
    scratch.write("r/vsa.json", vsa("--expect-tag v2").exits(1).out).check("r", "").codes(&["entry-not-passing"]);

    // One rejected part of a run rejects every statement that the run as a whole would otherwise seem to give.
    scratch
        .write("all/broken.zip", "PK\x03\x04")
        .write("all/a", "a")
        .write("all/SHA256SUMS", format!("{}  a\n", sha256(b"a")));
    scratch
        .write("all/lost/evidence-bundle.sig", "x")
        .run("evidence verify all -r --format vsa")
        .exits(1)
        .lacks("PASSED");
    scratch.run("evidence diff b b --format vsa").exits(2);
}
