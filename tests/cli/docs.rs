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

/// The page on which the codes under one heading of `evidence explain` stand.
fn page_of(area: &str) -> &'static str {
    match area {
        "The manifest" | "Retention" | "Provenance and the signature plan" => "formats/bundle",
        "Archive policy" | "The archive index" | "The archive report" => "formats/bundle",
        "Checksum files" => "formats/checksums",
        "BagIt" => "formats/bagit",
        "elizaOS bundles" => "formats/elizaos",
        "Riptide packs" => "formats/riptide",
        "Orcy code evidence" => "formats/orcy",
        "Zip and tar archives" | "Evidence branches" => "sources",
        _ => "codes",
    }
}

#[test]
fn the_lists_of_codes_are_current() {
    let mut pages = std::collections::BTreeMap::<_, Vec<_>>::new();
    for section in Scratch::new().run("evidence explain").exits(0).out.split("\n## ").skip(1) {
        let (area, mut list) = (section.lines().next().unwrap().to_owned(), String::new());
        for row in section.lines().filter_map(|line| line.strip_prefix("| `")) {
            let cells: Vec<_> = row.split(" | ").collect();
            let mark = if cells[1].starts_with("warning") { " (warning)" } else { "" };
            list += &format!("- `{}{mark}: {}\n", cells[0], cells[2]);
        }
        if !list.is_empty() {
            pages.entry(page_of(&area)).or_default().push((area, list));
        }
    }
    for (page, areas) in pages {
        let name = format!("docs/{page}.md");
        let old = read_to_string(project().join(&name)).unwrap();
        let (before, heading) = old.split_at(old.find("\n## Codes").unwrap() + 1);
        let mut text = format!("{before}{}\n", heading.lines().next().unwrap());
        for (area, list) in &areas {
            text += &if areas.len() > 1 { format!("\n### {area}\n\n{list}") } else { format!("\n{list}") };
        }
        assert_generated(&name, &text);
    }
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
fn the_help_begins_with_what_the_job_needs() {
    for command in ["check", "draft", "verify", "verify-artifact"] {
        insta::assert_snapshot!(
            format!("help-{command}"),
            Scratch::new().run(&format!("evidence {command} --help")).exits(0).out
        );
    }
}

/// The commands of a page's `console` blocks, each with the output that the page shows for it.
fn sessions(page: &str) -> Vec<(String, String)> {
    let (text, mut commands) = (read_to_string(project().join(page)).unwrap(), Vec::<(String, String)>::new());
    for block in text.split("```console\n").skip(1) {
        for line in block.split("```").next().unwrap().lines() {
            match (line.strip_prefix("$ "), commands.last_mut()) {
                (Some(command), _) => commands.push((command.into(), String::new())),
                (None, Some((_, output))) => *output += &format!("{line}\n"),
                (None, None) => panic!("{page} shows an output without its command"),
            }
        }
    }
    commands
}

/// Runs them in a copy of the examples. A new key has another id, and a new draft another replay hash.
fn assert_real_output(page: &str, has_ssh_keygen: bool) {
    let scratch = Scratch::new();
    scratch.copy("../../examples", "examples").git("init -q");
    scratch.git("commit -q --allow-empty -m Start");
    let varying = regex::Regex::new(r"SHA256:\S{43}|(?m)replay hash  [0-9a-f]{64}$").unwrap();
    let (mut folder, mut compared) = (".", 0);
    for (command, shown) in sessions(page) {
        if command == "cd examples" {
            folder = "examples";
        } else if has_ssh_keygen || !(command.contains("release-key") || command.contains("payload")) {
            let command = command.replace("cargo run --bin evidence --", "evidence");
            let run = scratch.shell(&format!("cd {folder}; {command} 2>&1")).exits(0);
            assert_eq!(varying.replace_all(&run.out, ""), varying.replace_all(&shown, ""), "{page}: {command}");
            compared += 1;
        }
    }
    assert!(compared > 0, "{page}");
}

const GUIDES: [&str; 4] = ["README.md", "docs/pull-requests.md", "docs/maintainers.md", "docs/downloads.md"];

#[test]
fn the_guides_show_real_output() {
    for page in GUIDES {
        assert_real_output(page, false);
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_guides_show_real_output_of_signing() {
    for page in GUIDES {
        assert_real_output(page, true);
    }
}

#[test]
fn every_link_between_the_pages_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let pages = files_under(&project().join("docs"))
        .into_iter()
        .chain(["README.md", "CHANGELOG.md", "examples/README.md"].map(|name| project().join(name)));
    for page in pages.filter(|path| path.extension().is_some_and(|ending| ending == "md")) {
        for found in link.captures_iter(&read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let anchor = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_heading = |wanted: regex::Match<'_>| {
                read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            assert!(target.exists() && found.get(2).is_none_or(has_heading), "{}: {}", page.display(), &found[0]);
        }
    }
}
