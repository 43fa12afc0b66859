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
    found.extend((!at.is_empty()).then_some(at));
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
