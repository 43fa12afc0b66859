//! What earlier releases stored must still be read, and what they answered must still be the answer.
//!
//! Nothing rewrites these answers, not even `INSTA_UPDATE`. A failure here means that a user's stored data or
//! program would break. `tests/fixtures/released/README.md` says how the files were made.

use std::collections::BTreeSet;
use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Scratch, files_under, fixtures};

/// A line of `cases.jsonl`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The file that holds what the release printed.
    answer: String,
    /// Whether every byte counts. Otherwise the answer is compared as JSON.
    #[serde(default)]
    exact: bool,
    /// Shell commands that prepare the scratch copy of the stored files.
    #[serde(default)]
    before: String,
    run: String,
    exit: i32,
}

fn cases() -> Vec<Case> {
    let text = fs::read_to_string(fixtures().join("released/cases.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_released_answer_still_holds() {
    let mut broken = Vec::new();
    for case in cases() {
        let differences = run_case(&case);
        if !differences.is_empty() {
            broken.push(format!("{}\n  {}\n  {}", case.answer, case.run, differences.join("\n  ")));
        }
    }
    assert!(broken.is_empty(), "These released answers no longer hold:\n\n{}", broken.join("\n\n"));
}

#[test]
fn every_released_answer_has_a_case() {
    let folder = fixtures().join("released");
    let used: BTreeSet<_> = cases().iter().map(|case| folder.join(&case.answer)).collect();
    for answer in files_under(&folder.join("answers")) {
        assert!(used.contains(&answer), "no case has the answer {}", answer.display());
    }
}

#[test]
fn the_comparison_allows_new_keys_and_new_prose_but_nothing_else() {
    let first = json!({"code": "a", "severity": "error", "message": "One.", "line": 1});
    let reworded = json!({"code": "a", "severity": "error", "message": "Two.", "line": 1});
    let moved = json!({"code": "a", "severity": "error", "message": "One.", "line": 2});
    let second = json!({"code": "b", "severity": "warning", "message": "One."});
    for (released, current, holds) in [
        (json!({"ok": true}), json!({"ok": true, "new": 1}), true),
        (json!({"ok": true}), json!({"ok": false}), false),
        (json!({"hash": null}), json!({}), false),
        (json!({"reportVersion": "1.2.0", "core": {}}), json!({"reportVersion": "1.2.0", "core": {"new": 1}}), true),
        (json!({"reportVersion": "1.1.0", "core": {}}), json!({"reportVersion": "1.1.0", "core": {"new": 1}}), false),
        (json!({"verifiedEntries": [{}]}), json!({"verifiedEntries": [{"new": 1}]}), false),
        (json!({"codes": ["a"]}), json!({"codes": ["a", "b"]}), false),
        (json!({"codes": ["a", "b"]}), json!({"codes": ["b", "a"]}), false),
        (json!({"checked": ["One."]}), json!({"checked": ["Two.", "Three."]}), true),
        (json!({"checked": []}), json!({"checked": "One."}), false),
        (json!({"counts": {"failures": 0}}), json!({"counts": {"failures": 1}}), false),
        (json!({"inputs": {"version": "0.1.0"}}), json!({"inputs": {"version": "0.2.0"}}), true),
        (json!({"core": {"version": "0.1.0"}}), json!({"core": {"version": "0.2.0"}}), false),
        (json!({"findings": [first, second]}), json!({"findings": [second, reworded]}), true),
        (json!({"findings": [first]}), json!({"findings": [moved]}), false),
        (json!({"findings": [first]}), json!({"findings": [first, second]}), false),
    ] {
        let mut differences = Vec::new();
        compare("", &released, &current, NewKeys::Allowed, &mut differences);
        assert_eq!(differences.is_empty(), holds, "{released} against {current}: {differences:?}");
    }
}

/// Runs a case in a fresh copy of the stored files, and says how the result differs from the released one.
fn run_case(case: &Case) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.copy("released/stored", ".").copy("signed", "signed");
    scratch.shell(&case.before).exits(0);
    let run = scratch.run(&case.run);
    let mut released = fs::read(fixtures().join("released").join(&case.answer)).unwrap();
    if case.run.starts_with("evidence draft ") {
        let [then, now] = ["1.3.0", "1.4.0"].map(|version| format!("\"bundleVersion\": \"{version}\""));
        released = String::from_utf8(released).unwrap().replacen(&then, &now, 1).into_bytes();
    }

    let mut differences = Vec::new();
    if run.exit != case.exit {
        differences.push(format!("the exit code was {}, and is now {}: {}", case.exit, run.exit, run.err.trim()));
    }
    if case.exact {
        if run.bytes != released {
            let same = released.iter().zip(&run.bytes).take_while(|(old, new)| old == new).count();
            differences.push(format!("the output differs after {same} bytes"));
        }
        return differences;
    }
    let released = parse(&case.answer, &released).unwrap();
    match parse(&case.answer, &run.bytes) {
        Ok(current) => compare("", &released, &current, NewKeys::Allowed, &mut differences),
        Err(error) => differences.push(format!("the output is not JSON: {error}")),
    }
    differences
}

/// The lines of a `.jsonl` answer are read as one list.
fn parse(answer: &str, bytes: &[u8]) -> serde_json::Result<Value> {
    if !answer.ends_with(".jsonl") {
        return serde_json::from_slice(bytes);
    }
    let mut lines = Vec::new();
    for line in String::from_utf8_lossy(bytes).lines() {
        lines.push(serde_json::from_str(line)?);
    }
    Ok(Value::Array(lines))
}

#[derive(Clone, Copy, PartialEq)]
enum NewKeys {
    Allowed,
    Refused,
}

/// The compatibility promise: every key that was released is still there, with the same value.
fn compare(pointer: &str, released: &Value, current: &Value, mut new_keys: NewKeys, differences: &mut Vec<String>) {
    // The archive report of version 1.1.0 has a closed schema, and the replay hash fixes the shape of an entry.
    if released["reportVersion"] == "1.1.0" || pointer.ends_with("/verifiedEntries") {
        new_keys = NewKeys::Refused;
    }
    match (released, current) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, old_value) in old {
                match new.get(key) {
                    Some(value) => compare(&format!("{pointer}/{key}"), old_value, value, new_keys, differences),
                    None => differences.push(format!("{pointer}/{key} is gone")),
                }
            }
            for key in new.keys() {
                if new_keys == NewKeys::Refused && !old.contains_key(key) {
                    differences.push(format!("{pointer}/{key} is new, where no key may be added"));
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if pointer.ends_with("/findings") => {
            let (old, new) = (findings_without_prose(old), findings_without_prose(new));
            for finding in old.difference(&new) {
                differences.push(format!("{pointer} has lost {finding}"));
            }
            for finding in new.difference(&old) {
                differences.push(format!("{pointer} has gained {finding}"));
            }
        }
        (Value::Array(_), Value::Array(new)) if is_list_of_sentences(pointer) && new.iter().all(Value::is_string) => {}
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old_item, new_item)) in old.iter().zip(new).enumerate() {
                compare(&format!("{pointer}/{index}"), old_item, new_item, new_keys, differences);
            }
        }
        (Value::String(_), Value::String(_)) if changes_with_each_release(pointer) => {}
        _ if released == current => {}
        _ => differences.push(format!("{pointer} was {released}, and is now {current}")),
    }
}

fn is_list_of_sentences(pointer: &str) -> bool {
    pointer.ends_with("/checked") || pointer.ends_with("/notChecked") || pointer.ends_with("/failures")
}

/// The `terms` of a shard's opening line are an opaque digest, which covers the program's version too.
fn changes_with_each_release(pointer: &str) -> bool {
    pointer.ends_with("/inputs/version") || pointer.ends_with("/version/evidence-bundle") || pointer == "/0/terms"
}

/// Findings may come in any order and in any words, but their keys for words must stay.
fn findings_without_prose(findings: &[Value]) -> BTreeSet<String> {
    let mut set = BTreeSet::new();
    for finding in findings {
        let mut parts = Vec::new();
        for key in ["code", "severity", "path", "pointer", "line", "column", "entry"] {
            if let Some(value) = finding.get(key) {
                parts.push(format!("{key}={value}"));
            }
        }
        for key in ["message", "help"] {
            if !finding[key].is_string() {
                parts.push(format!("without {key}"));
            }
        }
        set.insert(parts.join(" "));
    }
    set
}
