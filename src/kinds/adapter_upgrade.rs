//! `adapter-upgrade-evidence`: a check of a project's adapters against this release.

use super::{EvidenceKind, contract};
use crate::json::{self, Node};
use crate::model::{BundleVersion, Code, Finding, quote};

pub const KIND: EvidenceKind = EvidenceKind {
    name: "adapter-upgrade-evidence",
    since: BundleVersion::V1_0,
    states_own_status: true,
    reader: super::Reader::Own {
        markers: &[&["contractVersion", "validator"]],
        inspect: |input, context| {
            contract::inspect(input, &json::ADAPTER_UPGRADE, "finalStatus", |upgrade| check(upgrade, context.version))
        },
    },
    ..super::file::KIND
};

fn check(upgrade: Node<'_>, release: Option<&str>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let versions = [
        ("validator.version", Code::UpgradeEvidenceValidatorVersionMismatch),
        ("coreVersions.after", Code::UpgradeEvidenceTargetVersionMismatch),
    ];
    for (keys, code) in versions {
        let node = upgrade.at(keys);
        if let Some(release) = release
            && node.exists()
            && !node.is(release)
        {
            // A report never quotes an evidence body, but a version number is safe to show.
            let found = match node.str() {
                Some(version) if semver::Version::parse(version).is_ok() => quote(version),
                _ => node.found(),
            };
            let message = format!("{keys}: expected this release, {}, found {found}", quote(release));
            findings.push(node.finding(code, message));
        }
    }
    let blocking = upgrade.get("blockingFailures");
    if upgrade.get("finalStatus").is("pass") && blocking.items().len() > 0 {
        let message = "the status is pass, but there are blocking failures";
        findings.push(blocking.finding(Code::Completion, message).detail("blocking-failure"));
    }
    findings
}
