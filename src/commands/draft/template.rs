//! The text of a 1.4.0 manifest.

use serde::Serialize;
use serde_json::{Value, json};

use crate::formats::bundle::rules::archive::LARGEST_REPORT;
use crate::formats::bundle::rules::provenance::{REQUIRED_ARTIFACTS, plan_status};
use crate::model::Entry;
use crate::util::digest::Digest;
use crate::util::text::slug;
use crate::util::time::{self, Time};

pub const SIGNATURE_NAME: &str = "evidence-bundle.sig";

/// What a manifest says beside its entries.
pub struct Release {
    pub project: String,
    pub version: String,
    pub previous: Option<String>,
    pub commit: String,
    pub tag: String,
    pub identity: String,
    pub source: &'static str,
    pub generated_at: Time,
    pub retain_days: i64,
}

/// The long lists have types of their own, since a `Value` takes a kilobyte for each entry.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Template<'a> {
    #[serde(flatten)]
    head: Value,
    entries: Vec<Row<'a>>,
    regression: Regression<'a>,
    changed_state: Value,
    recommended_next_action: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    id: &'a str,
    kind: &'a str,
    path: &'a str,
    sha256: &'a Option<Digest>,
    bytes: Option<u64>,
    expected_status: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Regression<'a> {
    baseline_version: &'a Option<String>,
    target_version: &'a str,
    baseline_entries: Vec<BaselineRow<'a>>,
}

#[derive(Serialize)]
struct BaselineRow<'a> {
    id: &'a str,
    status: &'static str,
}

impl Release {
    pub fn is_fixture(&self) -> bool {
        self.source == "synthetic-fixture"
    }

    pub fn manifest<'a>(&'a self, entries: &'a [Entry], baseline: &'a [Entry]) -> impl Serialize {
        let row = |entry: &'a Entry| Row {
            id: &entry.id,
            kind: &entry.kind,
            path: &entry.path,
            sha256: &entry.sha256,
            bytes: entry.bytes,
            expected_status: entry.status.name(),
        };
        let before = |entry: &'a Entry| BaselineRow { id: &entry.id, status: entry.status.name() };
        Template {
            head: self.head(),
            entries: entries.iter().map(row).collect(),
            regression: Regression {
                baseline_version: &self.previous,
                target_version: &self.version,
                baseline_entries: baseline.iter().map(before).collect(),
            },
            changed_state: json!({"changed": false, "summary": "The files were only read to draft this manifest."}),
            recommended_next_action: "Verify the bundle before you rely on the release.",
        }
    }

    fn head(&self) -> Value {
        json!({
            "bundleVersion": "1.4.0",
            "bundleId": slug(&format!("{} {}", self.project, self.version)),
            "generatedAt": time::format(self.generated_at),
            "core": {"id": self.project, "currentVersion": self.version, "previousVersion": self.previous},
            "replay": {"deterministic": true, "strategy": "canonical-report-hash"},
            "retention": self.retention(),
            "provenance": {
                "schemaVersion": "1.0.0",
                "source": self.source,
                "producer": "evidence-draft",
                "sourceCommit": self.commit,
                "sourceTag": self.tag,
                "signature": self.signature(),
            },
            "archive": {
                "schemaVersion": "1.0.0",
                "reportPath": "evidence-bundle.report.json",
                "format": "sanitized-json-summary",
                "includeRawEvidence": false,
                "includeSecretValues": false,
                "writePolicy": "no-write-without-approval",
                "maxReportBytes": LARGEST_REPORT,
                "retentionLinked": true,
            },
        })
    }

    fn retention(&self) -> Value {
        let retain_until =
            chrono::TimeDelta::try_days(self.retain_days).and_then(|span| self.generated_at.checked_add_signed(span));
        json!({
            "policyVersion": "1.0.0",
            "classification": if self.is_fixture() { "synthetic-test-evidence" } else { "maintainer-release-evidence" },
            "minimumDays": self.retain_days,
            "retainUntil": retain_until.map(time::format),
            "disposition": "retain-then-review",
            "redaction": "secret-values-prohibited",
            "storage": if self.is_fixture() { "repository-fixture" } else { "local-artifact" },
            "expiryAdvisory": {
                "mode": "retention-expiry-review",
                "reviewThresholdDays": (self.retain_days / 3).clamp(1, 30),
                "action": "manual-review-only",
                "advisoryOnly": true,
                "deleteAutomatically": false,
            },
        })
    }

    fn signature(&self) -> Value {
        let status = if self.is_fixture() { "unsigned-fixture" } else { "detached-signature-present" };
        let mut signature = json!({
            "mode": "detached-signature-design",
            "status": status,
            "identityRef": self.identity,
            "canonicalization": "canonical-json-v1",
            "digestAlgorithm": "sha256",
            "signaturePath": SIGNATURE_NAME,
            "verificationPlan": {
                "mode": "detached-signature-verification-plan",
                "status": plan_status(status),
                "requiredArtifacts": REQUIRED_ARTIFACTS,
                "validatesSignatureNow": false,
                "failClosedWithoutValidSignature": true,
            },
        });
        if let Value::Object(members) = &mut signature
            && self.is_fixture()
        {
            members.shift_remove("signaturePath");
        }
        signature
    }
}
