//! Small reports for the tests of gates and comparisons.

use serde_json::{Value, json};

use crate::support::*;

/// Each word is a test's name, which ends in `!` if it failed, `?` if it was skipped, and `~` if it was flaky.
pub fn junit(tests: &str) -> String {
    let case = |word: &str| {
        let body = match word.chars().last() {
            Some('!') => "<failure message=\"the runner's own words\"/>",
            Some('?') => "<skipped/>",
            Some('~') => "<flakyFailure/>",
            _ => "",
        };
        format!("<testcase classname=\"k\" name=\"{}\">{body}</testcase>\n", word.trim_end_matches(['!', '?', '~']))
    };
    format!("<testsuite name=\"s\">\n{}</testsuite>\n", tests.split_whitespace().map(case).collect::<String>())
}

/// `RULE LEVEL PATH LINE`, where the level may also be a score.
pub fn result(words: &str) -> Value {
    let [rule, level, path, line] = words.split(' ').collect::<Vec<_>>()[..] else { panic!("{words}") };
    let place = json!({"artifactLocation": {"uri": path}, "region": {"startLine": line.parse::<u32>().unwrap()}});
    let mut result = json!({"ruleId": rule, "message": {"text": "the scanner's own words"}, "locations": [{"physicalLocation": place}]});
    if level.parse::<f64>().is_ok() {
        result["level"] = "note".into();
        result["properties"] = json!({"security-severity": level});
    } else {
        result["level"] = level.into();
    }
    result
}

pub fn with(mut result: Value, key: &str, value: Value) -> Value {
    result[key] = value;
    result
}

pub fn suppressed(words: &str) -> Value {
    with(result(words), "suppressions", json!([{"kind": "inSource"}]))
}

pub fn scan_by(tool: &str, results: &[Value]) -> String {
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": tool}}, "results": results}]}).to_string()
}

pub fn sarif(results: &[&str]) -> String {
    scan_by("scan", &results.iter().map(|words| result(words)).collect::<Vec<_>>())
}

/// Each file with a digit for each line, which is its number of hits.
pub fn lcov(files: &[(&str, &str)]) -> String {
    let record = |(path, hits): &(&str, &str)| {
        let lines: String = hits.chars().zip(1..).map(|(hits, line)| format!("DA:{line},{hits}\n")).collect();
        format!("SF:{path}\n{lines}end_of_record\n")
    };
    files.iter().map(record).collect()
}

/// Each package as `NAME@VERSION` with its licence: an expression, nothing, or a name in brackets.
pub fn sbom(packages: &[(&str, &str)]) -> String {
    let component = |(package, license): &(&str, &str)| {
        let (name, version) = package.rsplit_once('@').unwrap();
        let licenses = match license.strip_prefix('[') {
            Some(name) => json!([{"license": {"name": name.trim_end_matches(']')}}]),
            None if license.is_empty() => json!([]),
            None => json!([{"expression": license}]),
        };
        let purl = format!("pkg:npm/{}@{version}", name.replace('@', "%40"));
        json!({"type": "library", "name": name, "version": version, "purl": purl, "licenses": licenses})
    };
    json!({"bomFormat": "CycloneDX", "specVersion": "1.5", "components": packages.iter().map(component).collect::<Value>()}).to_string()
}

/// Each statement as `VULNERABILITY PRODUCT STATUS DAY`, in November 2026.
pub fn vex(statements: &[&str]) -> String {
    let statement = |words: &&str| {
        let [name, product, status, day] = words.split(' ').collect::<Vec<_>>()[..] else { panic!("{words}") };
        json!({"vulnerability": {"name": name}, "products": [{"@id": product}], "status": status, "timestamp": format!("2026-11-{day}T00:00:00Z")})
    };
    json!({"@context": "https://openvex.dev/ns/v0.2.0", "statements": statements.iter().map(statement).collect::<Value>()}).to_string()
}

/// `what` is the waiver's first line or lines.
pub fn item_waiver(what: &str) -> String {
    format!("\n[[waiver]]\n{what}\nreason = \"Known.\"\nexpires = 2099-01-01\n")
}

/// The same as a key, so that it can stand in a scope.
pub fn own_waiver(what: &str) -> String {
    format!("waiver = [{{ {what}, reason = 'Known.', expires = 2099-01-01 }}]")
}

impl Scratch {
    /// `evidence check --json` under this policy, at a fixed moment.
    pub fn check(&self, arguments: &str, policy: &str) -> Run {
        self.write("p.toml", policy).run(&format!("evidence check --json --now {NOW} --policy p.toml {arguments}"))
    }
}

impl Run {
    /// The value of a gate, and whether it is met.
    #[track_caller]
    pub fn gate(self, rule: &str, value: impl Into<Value>, ok: bool) -> Self {
        let report = self.json();
        let gate = report["gates"].as_array().and_then(|gates| gates.iter().find(|gate| gate["rule"] == rule));
        assert_eq!(
            gate.map(|gate| (&gate["value"], gate["ok"] == true)),
            Some((&value.into(), ok)),
            "{rule} in {report:#}"
        );
        self
    }

    #[track_caller]
    pub fn lacks(self, words: &str) -> Self {
        assert!(!self.out.contains(words) && !self.err.contains(words), "{words:?} in:\n{}\n{}", self.out, self.err);
        self
    }
}
