//! What the manifest allows an archive of the bundle to hold.

use super::Constant::{Flag, Text};
use super::{check_constants, check_range};
use crate::formats::bundle::manifest::Manifest;
use crate::json::Node;
use crate::model::{Code, Finding};

pub const LARGEST_REPORT: i64 = 250_000;

pub fn check(manifest: &Manifest<'_>) -> Vec<Finding> {
    use Code::*;
    let mut findings = Vec::new();
    if let Some(archive) = manifest.archive {
        let codes = [
            ArchiveRawEvidenceEnabled,
            ArchiveSecretValuesEnabled,
            ArchiveWritePolicyWeakened,
            ArchiveRetentionUnlinked,
        ];
        findings.extend(check_safeguards(archive, codes));
        let codes = [ArchiveMaxBytesInvalid, ArchiveMaxBytesTooSmall, ArchiveMaxBytesTooLarge];
        findings.extend(check_range(archive.get("maxReportBytes"), 512..=LARGEST_REPORT, codes));
    }
    if let Some(index) = manifest.index {
        let codes = [
            ArchiveIndexRawEvidenceEnabled,
            ArchiveIndexSecretValuesEnabled,
            ArchiveIndexWritePolicyWeakened,
            ArchiveIndexRetentionUnlinked,
        ];
        findings.extend(check_safeguards(index, codes));
        findings.extend(check_constants(index, &[("format", Text("sanitized-json-index"), ArchiveIndexFormatInvalid)]));
    }
    findings
}

fn check_safeguards(section: Node<'_>, [raw, secrets, writes, unlinked]: [Code; 4]) -> Vec<Finding> {
    check_constants(
        section,
        &[
            ("includeRawEvidence", Flag(false), raw),
            ("includeSecretValues", Flag(false), secrets),
            ("writePolicy", Text("no-write-without-approval"), writes),
            ("retentionLinked", Flag(true), unlinked),
        ],
    )
}
