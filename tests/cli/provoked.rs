//! Every code is seen in the output of a real run.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Command;

use serde_json::Value;

use crate::support::*;

/// The file to which each run adds the codes that it has reported, with the name of its test.
const LOG: &str = "PROVOKED_CODES";

/// A file must change between two passes of one run. `src/gather/tests.rs` provokes these with a source that does so.
const NEED_A_RACE: [&str; 2] = ["replay-nondeterministic", "archive-report-nondeterministic"];

pub fn note(run: &Run) {
    let Some(log) = std::env::var_os(LOG) else { return };
    let mut codes = BTreeSet::new();
    for report in serde_json::Deserializer::from_str(&run.out).into_iter::<Value>().map_while(Result::ok) {
        let findings = report["findings"].as_array().into_iter().flatten();
        codes.extend(findings.filter_map(|finding| finding["code"].as_str().map(str::to_owned)));
        let of_archive_report = report["verification"]["codes"].as_array().into_iter().flatten();
        codes.extend(of_archive_report.filter_map(|code| code.as_str().map(str::to_owned)));
    }
    for line in run.out.lines().chain(run.err.lines()) {
        codes.extend(["error: ", "warning: "].iter().find_map(|start| line.strip_prefix(start)).map(str::to_owned));
    }
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let lines: String = codes.iter().map(|code| format!("{} {test}\n", code.split(':').next().unwrap())).collect();
    std::fs::File::options().append(true).create(true).open(log).unwrap().write_all(lines.as_bytes()).unwrap();
}

/// To run all tests a second time would take too long, so `tests/provoking-tests.txt` names some that are enough.
#[test]
fn every_code_is_provoked() {
    let (scratch, tests) = (Scratch::new(), include_str!("../provoking-tests.txt"));
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.arg("--exact").args(tests.lines()).env(LOG, scratch.path("log")).output().unwrap();
    let summary = String::from_utf8_lossy(&output.stdout);
    assert!(summary.contains(&format!("ok. {} passed", tests.lines().count())), "{summary}");

    let (log, page) = (scratch.read("log"), scratch.run("evidence explain").out);
    let seen: BTreeSet<_> = log.lines().filter_map(|line| Some(line.split_once(' ')?.0)).collect();
    let codes: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let unseen: Vec<_> = codes.iter().filter(|code| !seen.contains(*code) && !NEED_A_RACE.contains(code)).collect();
    assert!(codes.len() > 100 && unseen.is_empty(), "tests/provoking-tests.txt lacks a test for {unseen:?}");
}
