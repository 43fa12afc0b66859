//! The release that a manifest is about.

use super::{Constant, constants};
use crate::formats::bundle::manifest::{Manifest, parse_version};
use crate::model::{Code, Finding};

pub fn check(manifest: &Manifest<'_>) -> Vec<Finding> {
    let unchanged = [("changed", Constant::Flag(false), Code::ChangedStateDetected)];
    let mut findings = constants(manifest.root.get("changedState"), &unchanged);
    let (previous, current) = (manifest.previous_version, manifest.current_version);
    if let Some((before, now)) = previous.str().zip(current.str()) {
        let ordered = parse_version(before).zip(parse_version(now)).is_some_and(|(a, b)| a.cmp_precedence(&b).is_lt());
        if !ordered {
            let expected = format!("a version below {}", current.found());
            findings.push(previous.expected(Code::PreviousVersionMismatch, expected).against(current.place()));
        }
    }
    findings
}
