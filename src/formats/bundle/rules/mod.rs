//! The rules of a bundle: functions from its manifest and index to findings. None opens a file or reads the clock.

pub mod archive;
pub mod archive_index;
pub mod entries;
pub mod paths;
pub mod provenance;
pub mod regression;
mod release;
pub mod retention;
pub mod secrets;

use super::manifest::Manifest;
use crate::json::Node;
use crate::model::{Code, Finding, quote};
use crate::util::time::Time;

/// Runs the rules that need nothing but the manifest.
pub fn check_manifest(manifest: &Manifest<'_>, now: Time) -> Vec<Finding> {
    let mut findings = release::check(manifest);
    findings.extend(retention::check(manifest, now));
    findings.extend(provenance::check(manifest));
    findings.extend(archive::check(manifest));
    findings.extend(regression::check_versions(manifest));
    findings
}

/// A value that a manifest may not change.
#[derive(Clone, Copy)]
enum Constant {
    Text(&'static str),
    Flag(bool),
}

/// Reports each constant of a section that has another value. The schema rejects these too, but only with its one
/// general code.
fn check_constants(section: Node<'_>, table: &[(&str, Constant, Code)]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &(key, constant, code) in table {
        let node = section.get(key);
        match constant {
            Constant::Text(text) if !node.is(text) => findings.push(node.expected(code, quote(text))),
            Constant::Flag(flag) if node.bool() != Some(flag) => findings.push(node.expected(code, flag)),
            _ => {}
        }
    }
    findings
}

/// The codes are for a value that is no integer, one below the range, and one above it.
fn check_range(
    node: Node<'_>,
    range: std::ops::RangeInclusive<i64>,
    [invalid, small, large]: [Code; 3],
) -> Option<Finding> {
    match node.int() {
        None => Some(node.expected(invalid, "a whole number")),
        Some(number) if number < *range.start() => Some(node.expected(small, format!("at least {}", range.start()))),
        Some(number) if number > *range.end() => Some(node.expected(large, format!("at most {}", range.end()))),
        Some(_) => None,
    }
}
