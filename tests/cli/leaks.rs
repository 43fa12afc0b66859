//! No planted secret reaches any output.

use serde_json::Value;

use crate::support::*;

/// What to plant, and the part of it that must not come out.
pub fn secrets() -> Vec<(String, &'static str)> {
    vec![
        (token(), "Zq7Xw2Lk9Rb4"),
        (format!("{} {}", "x".repeat(150), token()), "Zq7Xw"),
        (format!("line\n{}", token()), "Zq7Xw"),
        ("/home/wrenna/work/x.json".into(), "wrenna"),
        (r"C:\Users\Wren Quill\x".into(), "Quill"),
        ("https://ci:Zq7Xw2@example.org/".into(), "Zq7Xw2"),
        ("DB_PASSWORD='one Zq7Xw2'".into(), "Zq7Xw2"),
        ("-----BEGIN PRIVATE KEY-----\nZq7Xw2Lk9Rb4\n".into(), "Zq7Xw2"),
        ("\x1b]0;title\x07\x1b[2J".into(), "\x1b"),
        ("\u{9b}2J\u{202e}".into(), "\u{202e}"),
    ]
}

pub fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Object(members) => members.iter().for_each(|(key, value)| pointers(value, format!("{at}/{key}"), found)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| pointers(item, format!("{at}/{index}"), found))
        }
        _ => {}
    }
    if !at.is_empty() {
        found.push(at);
    }
}

/// Puts the secret into a random value or key of a JSON file, in one of its spellings, and perhaps breaks the syntax beside it.
pub fn plant(scratch: &Scratch, file: &str, secret: &str, random: &mut fastrand::Rng) {
    let (mut document, mut all) = (scratch.json(file), Vec::new());
    pointers(&document, String::new(), &mut all);
    let node = document.pointer_mut(&random.choice(all).unwrap()).unwrap();
    match (random.u8(..3), &mut *node) {
        (0, Value::Object(members)) => drop(members.insert("PLANT".into(), "PLANT".into())),
        (0, Value::String(text)) => *text += " PLANT",
        (1, _) => *node = serde_json::json!({"PLANT": ["PLANT"]}),
        _ => *node = "PLANT".into(),
    }
    let literal = Value::from(secret).to_string();
    let spelled = match random.u8(..4) {
        0 => literal.replacen('h', "\\u0068", 1).replace('/', "\\/").replacen('U', "\\u0055", 1),
        1 => format!("\"{secret}\""),
        _ => literal,
    };
    let spelled = &spelled[1..spelled.len() - 1];
    let text = if random.bool() { format!("{document:#}") } else { document.to_string() };
    let ending = random.choice(["\"", "\"", "\"", "\",,", "", "\" oops"]).unwrap();
    scratch.write(file, text.replace("PLANT\"", &format!("{spelled}{ending}")));
}

#[track_caller]
pub fn assert_clean(run: &Run, telltale: &str, case: &str) {
    let all = format!("{}{}", run.out, run.err);
    let control = all.contains(|c: char| c.is_control() && c != '\n') || all.to_lowercase().contains("\\u001b");
    assert!(run.exit <= 2 && !all.contains(telltale) && !control, "{case}:\n{all}");
}

#[test]
fn a_secret_in_any_value_or_key_appears_in_no_output() {
    let mut random = fastrand::Rng::with_seed(2);
    for case in 0..160 {
        let bundle = Scratch::of("valid-1.2.0");
        let (secret, telltale) = random.choice(secrets()).unwrap();
        let file = random.choice([MANIFEST, MANIFEST, MANIFEST, INDEX, BUILD, "evidence/upgrade.json"]).unwrap();
        plant(&bundle, file, &secret, &mut random);
        for line in [
            "verify-evidence-bundle .",
            "verify-evidence-bundle . --json",
            "archive-report .",
            "archive-report . --json",
        ] {
            assert_clean(&bundle.run(&format!("{line} --no-replay")), telltale, &format!("case {case}, {line}"));
        }
    }
}

#[test]
fn a_secret_in_an_argument_or_a_file_name_appears_in_no_output() {
    for (secret, telltale) in secrets() {
        let bundle = Scratch::of("valid-1.2.0");
        if !secret.contains('/') {
            bundle.write(&format!("evidence/{secret}"), "");
        }
        bundle.write(
            "x.tar",
            crate::sources::tar(&vec![(secret.clone(), Vec::new()), (format!("a/{secret}"), Vec::new())]),
        );
        for words in [
            vec!["."],
            vec!["x.tar", "--json"],
            vec![&secret],
            vec![".", "--expect-version", &secret],
            vec![".", "--now", &secret],
        ] {
            let run = bundle.run_with(&[&["verify-evidence-bundle"], words.as_slice()].concat(), b"");
            assert_clean(&run, telltale, &format!("{words:?}"));
        }
    }
}

#[test]
fn an_escape_does_not_hide_a_secret_from_the_scan() {
    let bundle = Scratch::of("valid-1.2.0");
    bundle
        .replace(BUILD, "Test the build.", &token().replace('g', "\\u0067"))
        .reseal()
        .verify(".")
        .codes(&["secret-like-content"]);
}

#[test]
fn no_value_of_an_entry_is_shown() {
    let bundle = Scratch::of("valid-1.2.0");
    bundle.set(BUILD, "/commands/0/resultStatus", "private words").set(BUILD, "/userIntent", 31337).reseal();
    let run = bundle.run("verify-evidence-bundle .").exits(1).says("evidence/build.json:");
    assert!(!run.err.contains("private words") && !run.err.contains("31337"), "{}", run.err);
}

const OUTPUTS: [&str; 9] = ["text", "json", "jsonl", "sarif", "junit", "markdown", "html", "github", "gitlab"];

#[test]
fn a_secret_in_a_message_or_a_rule_appears_in_no_output() {
    for (secret, telltale) in secrets() {
        let (scratch, text) = (Scratch::new(), serde_json::json!({"text": format!("found {secret}")}));
        let rules = serde_json::json!([{"id": "R", "shortDescription": text, "helpUri": secret}]);
        let results = serde_json::json!([{"ruleId": "R", "level": "error", "message": text}, {"ruleId": "S", "level": "error", "message": text}]);
        let run = serde_json::json!({"tool": {"driver": {"name": "lint", "rules": rules}}, "results": results});
        scratch.write("r/lint.sarif", serde_json::json!({"version": "2.1.0", "runs": [run]}).to_string());
        let failure = format!("<failure><![CDATA[found {secret}]]></failure>");
        scratch.write("r/junit.xml", format!("<testsuite><testcase name='a'>{failure}</testcase></testsuite>"));
        for output in OUTPUTS {
            let run = scratch.run(&format!("evidence check r --messages --format {output}")).says("entry-not-passing");
            assert_clean(&run, telltale, output);
        }
    }
}

/// The lines of a made-up private key: its header, three full lines, a short one, and the END line.
fn key_lines(label: &str) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut lines = vec![format!("-----BEGIN {label}-----")];
    for _ in 0..3 {
        let rest: String = (0..56).map(|_| random.alphanumeric()).collect();
        lines.push(format!("Zq7X{rest}Zq7X"));
    }
    lines.extend(["Zq7X".into(), format!("-----END {label}-----")]);
    lines
}

/// Spreads a private key over a JSON document, in one of several layouts and spellings, and perhaps breaks the syntax.
fn with_split_key(mut document: Value, random: &mut fastrand::Rng) -> String {
    let mut lines = key_lines(random.choice(["PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"]).unwrap());
    if random.bool() {
        lines.pop();
    }
    if random.u8(..4) == 0 {
        random.shuffle(&mut lines);
    }
    let mut places = Vec::new();
    pointers(&document, String::new(), &mut places);
    random.shuffle(&mut places);
    let strings: Vec<_> = places.iter().filter(|place| document.pointer(place).unwrap().is_string()).collect();
    let as_keys = lines.iter().map(|line| (line.clone(), Value::from(1)));
    match random.u8(..4) {
        0 if strings.len() >= lines.len() => {
            for (place, line) in strings.into_iter().zip(&lines) {
                *document.pointer_mut(place).unwrap() = line.as_str().into();
            }
        }
        1 => document.as_object_mut().unwrap().extend(as_keys),
        2 => *document.pointer_mut(&places[0]).unwrap() = as_keys.collect(),
        _ => *document.pointer_mut(&places[0]).unwrap() = lines.into(),
    }
    let text = if random.bool() { format!("{document:#}") } else { document.to_string() };
    let text =
        if random.bool() { text.replace("BEGIN ", "\\u0042EGIN\\u0020").replace("KEY", "K\\u0045Y") } else { text };
    match random.u8(..8) {
        0 => text.replace("\"Zq7X\"", "\"Zq7X\" oops"),
        1 => text.replace("\"Zq7X\"", "Zq7X"),
        2 => text.replace("\"Zq7X\":", "\"Zq7X\":0,\"Zq7X\":"),
        _ => text,
    }
}

#[track_caller]
fn assert_refused_without_key(scratch: &Scratch, line: &str, file: &str) {
    let run = scratch.run(line);
    let case = format!("{line}, with this {file}:\n{}", scratch.read(file));
    assert_ne!(run.exit, 0, "{case}");
    assert_clean(&run, "Zq7X", &case);
}

#[test]
fn a_private_key_in_separate_strings_appears_in_no_output() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..60 {
        let bundle = Scratch::of("valid-1.2.0");
        let file = random.choice([MANIFEST, MANIFEST, INDEX, BUILD, "evidence/upgrade.json"]).unwrap();
        bundle.write(file, with_split_key(bundle.json(file), &mut random));
        if file.starts_with("evidence/") {
            bundle.reseal();
        }
        for output in OUTPUTS {
            assert_refused_without_key(&bundle, &format!("evidence verify . --format {output}"), file);
        }
        for line in ["archive-report .", "archive-report . --json", "evidence pack .", "evidence diff . ."] {
            assert_refused_without_key(&bundle, line, file);
        }
        if file == MANIFEST {
            for line in ["evidence payload .", "evidence index ."] {
                assert_refused_without_key(&bundle, line, file);
            }
            assert_clean(&bundle.run("evidence retention ."), "Zq7X", "retention");
        }
    }
}

#[test]
fn a_private_key_in_a_file_of_the_caller_appears_in_no_output() {
    let mut random = fastrand::Rng::with_seed(5);
    let scratch = Scratch::new();
    scratch.copy("evidence-bundles/valid-1.2.0", "b");
    for _ in 0..20 {
        let expected = serde_json::json!({"codes": ["a"], "warnings": []});
        scratch.write("b.expected.json", with_split_key(expected, &mut random));
        for line in ["evidence test .", "evidence test . --json", "evidence verify b --requirements b.expected.json"] {
            assert_refused_without_key(&scratch, line, "b.expected.json");
        }
    }
    let lines = key_lines("PRIVATE KEY");
    let as_keys: String = lines.iter().map(|line| format!("\"{line}\" = 1\n")).collect();
    for policy in [format!("[require]\nentries = {lines:#?}"), as_keys.clone(), as_keys + "Zq7X = 2"] {
        for spelled in [policy.replace("KEY", "K\\u0045Y"), policy] {
            scratch.write("policy.toml", spelled);
            assert_refused_without_key(&scratch, "evidence verify b --policy policy.toml", "policy.toml");
        }
    }
}

#[test]
fn a_private_key_in_the_lines_of_a_list_or_a_tag_file_appears_in_no_output() {
    let key = key_lines("PRIVATE KEY").join("\n") + "\n";
    let listed = format!("{}  data/a\n", sha256(b"a"));
    let declaration = "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n";
    for (file, start, target) in [
        ("SHA256SUMS", listed.as_str(), "SHA256SUMS"),
        ("manifest-sha256.txt", &listed, "."),
        ("tagmanifest-sha256.txt", "", "."),
        ("bagit.txt", declaration, "."),
        ("bag-info.txt", "", "."),
        ("fetch.txt", "", "."),
    ] {
        for text in [format!("{start}{key}"), format!("{key}{start}")] {
            let scratch = Scratch::new();
            scratch.write("data/a", "a").write("bagit.txt", declaration).write("manifest-sha256.txt", &listed);
            scratch.write(file, text);
            for output in OUTPUTS {
                let run = scratch.run(&format!("evidence verify {target} --format {output}"));
                assert_clean(&run, "Zq7X", &format!("{file}, {output}"));
            }
        }
    }
}

#[test]
fn only_a_key_in_separate_strings_stops_the_reading_of_a_document() {
    let lines = key_lines("PRIVATE KEY");
    let bundle = Scratch::of("valid-1.2.0");
    for text in [lines.join("\n"), lines[..3].join("\n")] {
        bundle.set(BUILD, "/userIntent", text).reseal().verify(".").codes(&["secret-like-content"]);
    }
    for line in &lines[..2] {
        bundle.set(BUILD, "/userIntent", line.as_str()).reseal().verify(".").codes(&[]);
    }
    let run = bundle.set(MANIFEST, "/key", lines).verify(".").codes(&["bundle-schema-invalid", "secret-like-content"]);
    run.says("found a private key");
}

#[test]
fn the_lines_of_a_private_key_are_not_quoted_even_without_its_header() {
    let key = ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&[9; 32]));
    let text = key.to_openssh(ssh_key::LineEnding::LF).unwrap();
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('-')).collect();
    let scratch = Scratch::of("valid-1.3.0");
    scratch.set(MANIFEST, "/regression/baselineEntries", lines.clone());
    for command in ["verify .", "verify . --json", "report . --format html", "index .", "payload ."] {
        let run = scratch.run(&format!("evidence {command}")).exits(1);
        for line in &lines {
            let part = &line[..line.len().min(30)];
            assert!(!run.out.contains(part) && !run.err.contains(part), "{command}");
        }
    }
}
