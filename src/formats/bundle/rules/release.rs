//! The release that a manifest is about.

use super::{Constant, check_constants};
use crate::formats::bundle::manifest::{Manifest, may_precede, parse_version};
use crate::model::{BundleVersion, Code, Finding};

pub fn check(manifest: &Manifest<'_>) -> Vec<Finding> {
    let unchanged = [("changed", Constant::Flag(false), Code::ChangedStateDetected)];
    let mut findings = check_constants(manifest.root.get("changedState"), &unchanged);
    let (previous, current) = (manifest.previous_version, manifest.current_version);
    if let (Some(previous_text), Some(current_text)) = (previous.str(), current.str()) {
        let is_ordered = match (parse_version(previous_text), parse_version(current_text)) {
            _ if manifest.version >= BundleVersion::V1_4 => may_precede(previous_text, current_text),
            (Some(previous), Some(current)) => previous.cmp_precedence(&current).is_lt(),
            _ => false,
        };
        if !is_ordered {
            let expected = format!("a version below {}", current.found());
            findings.push(previous.expected(Code::PreviousVersionMismatch, expected).against(current.place()));
        }
    }
    findings
}
