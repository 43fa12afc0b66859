//! The docs, the schemas and the table of codes stay true.

use std::fs::read_to_string;

use crate::support::*;

/// Like a snapshot, a generated file is rewritten under `INSTA_UPDATE=always`.
#[track_caller]
fn assert_generated(name: &str, text: &str) {
    let path = project().join(name);
    if read_to_string(&path).unwrap() != text {
        assert!(
            std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always"),
            "{name} is stale; run: INSTA_UPDATE=always cargo test docs"
        );
        std::fs::write(path, text).unwrap();
    }
}

#[test]
fn the_page_of_codes_is_current() {
    assert_generated("docs/codes.md", &Scratch::new().run("evidence explain").exits(0).out);
}

#[test]
fn the_schemas_name_the_kinds_that_the_rules_have() {
    let refusal = Scratch::new().draft(".", "1.0.0", "--entry a:unknown=a").exits(2).err;
    let kinds = refusal.split("one of the kinds ").nth(1).unwrap().lines().next().unwrap();
    let lines =
        regex::Regex::new(r#""one of .*, or x-NAME"(,\s+"type": "string",\s+"pattern": "\^\().*(\|x\()"#).unwrap();
    for name in ["schemas/manifest.schema.json", "schemas/archive-index.schema.json"] {
        let schema = read_to_string(project().join(name)).unwrap();
        assert_eq!(lines.find_iter(&schema).count(), 1, "{name}");
        let current = format!(r#""one of {kinds}, or x-NAME"${{1}}{}${{2}}"#, kinds.replace(", ", "|"));
        assert_generated(name, &lines.replace(&schema, current));
    }
}

#[test]
fn every_code_is_expected_by_a_test() {
    let is_test = |path: &std::path::PathBuf| {
        let name = path.to_str().unwrap();
        name.ends_with("expected.json")
            || name.ends_with("edits.jsonl")
            || name.ends_with("tests.rs")
            || name.contains("tests/cli/")
    };
    let files = ["tests", "src"].into_iter().flat_map(|folder| files_under(&project().join(folder))).filter(is_test);
    let tests: String = files.map(|path| read_to_string(path).unwrap()).collect();
    let page = Scratch::new().run("evidence explain").out;
    let codes: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let untested: Vec<_> = codes
        .iter()
        .filter(|code| !tests.contains(&format!("\"{code}\"")) && !tests.contains(&format!("\"{code}:")))
        .collect();
    assert!(codes.len() > 100 && untested.is_empty(), "{untested:?}");
}

#[test]
fn explain_takes_a_code_as_reports_print_it() {
    Scratch::new().run("evidence explain Status-Regression:lint").exits(0).says("worse status");
    Scratch::new().run("evidence explain nothing").exits(2);
}

#[test]
fn every_schema_is_embedded_and_valid() {
    let scratch = Scratch::new();
    for path in files_under(&project().join("schemas")) {
        let printed = scratch.run(&format!("evidence schema {}", path.file_name().unwrap().display())).exits(0);
        assert_eq!(printed.out, read_to_string(&path).unwrap());
        jsonschema::draft202012::meta::validate(&printed.json()).unwrap();
    }
    scratch.run("evidence schema nothing").exits(2).says("manifest");
}

#[test]
fn the_readme_shows_real_output() {
    let output = Scratch::of("valid-1.2.0").run(&format!("verify-evidence-bundle . --now {NOW}")).exits(0).out;
    assert!(read_to_string(project().join("README.md")).unwrap().contains(&output), "{output}");
}
