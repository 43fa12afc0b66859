//! Says of a file that shows no kind whether it may be a report all the same, in a format that we do not read.

use super::shape::Shape;
use super::sniffer::{Markers, Sniffer};

/// JSON that is known to hold no result of a tool.
pub const NO_REPORTS: Markers = &[
    // Manifests, indexes and our own outputs.
    &["bundleVersion", "entries"],
    &["indexVersion", "bundleId"],
    &["reportVersion", "bundleId"],
    &["ok", "codes", "checked", "notChecked"],
    &["ok", "codes", "bundles"],
    &["ok", "codes", "entries"],
    &["event", "shards", "terms"],
    // Signatures, keys and trusted roots.
    &["mediaType=application/vnd.dev.sigstore"],
    &["base64Signature"],
    &["payloadType", "payload", "signatures"],
    &["kty"],
    &["keys.kty"],
    // What coverage.py, nyc, c8 and Playwright keep for their next run.
    &["format", "version", "globals", "files"],
    &["processes", "files", "externalIds"],
    &["pid", "coverageFilename"],
    &["result.scriptId", "result.functions"],
    &["status=passed", "failedTests"],
];

const REPORT_WORDS: &[&str] = &[
    "test",
    "unit",
    "ctrf",
    "cover",
    "bom",
    "cdx",
    "cyclonedx",
    "spdx",
    "vex",
    "intoto",
    "jest",
    "mocha",
    "playwright",
    "result",
    "scan",
    "audit",
    "lint",
    "vuln",
    "sast",
    "trivy",
    "grype",
    "osv",
    "ruff",
    "bandit",
    "semgrep",
    "gitleaks",
    "clippy",
    "checkstyle",
    "quality",
    "report",
    "security",
];

/// These are used for nothing but reports.
const OWN_ENDINGS: [&str; 5] = [".spdx", ".sarif", ".trx", ".tap", ".lcov"];

/// Whether a lower-case name has the ending of a format that reports are written in.
pub fn has_report_ending(name: &str) -> bool {
    [".xml", ".json", ".jsonl", ".ndjson"].iter().chain(&OWN_ENDINGS).any(|ending| name.ends_with(ending))
        || (name.starts_with("cover") && name.ends_with(".out"))
}

pub fn is_named_like_a_report(name: &str) -> bool {
    let stem = name.replace("latest", "");
    let is_packed = [".gz", ".xz", ".zst", ".bz2", ".zip", ".tar", ".tgz"].iter().any(|ending| name.ends_with(ending));
    (has_report_ending(name) || is_packed) && REPORT_WORDS.iter().chain(&OWN_ENDINGS).any(|word| stem.contains(word))
}

/// Why the file must not pass for a log or a program, as in "is JSON of no format that we know".
pub fn why(path: &str, size: u64, shape: &Shape, sniffer: &Sniffer) -> Option<String> {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    // nyc leaves `{}` for each process that ran none of the code.
    let is_idle_process = size <= 4 && path.split('/').any(|folder| folder == ".nyc_output");
    if size == 0 || name.starts_with("._") || is_idle_process || sniffer.shows(NO_REPORTS) {
        return None;
    }
    if let Some(syntax) = shape.syntax(sniffer) {
        return Some(format!("is {syntax} of no format that we know"));
    }
    let is_suspect = is_named_like_a_report(&name) || shape.begins_as_named(&name, sniffer);
    is_suspect.then(|| "is named like a report, but holds none that we know".into())
}
