//! Which secrets count for a target. Stored bundles must keep their verdicts and their replay hashes, although the
//! rules of the scan have changed since.

use std::collections::HashSet;

use super::Request;
use super::pass::Pass;
use crate::formats::{Format, reports};
use crate::model::{BundleVersion, Code, Finding, Outcome, ReleaseInfo, SecretOrigin};
use crate::read::{FileResult, ScanMode};

/// How the files that describe a target are scanned. They are read before its version is known.
pub fn scan_mode(format: &dyn Format, request: &Request) -> ScanMode {
    if request.is_baseline && format.name() == reports::NAME {
        // Loose reports that are only compared with are never passed on, and their names are masked where shown.
        ScanMode::Off
    } else if request.scan_secrets {
        ScanMode::EveryByte
    } else if format.is_always_scanned_and_replayed() {
        ScanMode::Text
    } else {
        ScanMode::Off
    }
}

#[derive(Clone, Copy)]
pub struct Rules {
    /// Absent unless the target is a bundle from before version 1.4.0.
    stored: Option<BundleVersion>,
    is_asked_for: bool,
}

impl Rules {
    pub fn of(release: &ReleaseInfo, request: &Request) -> Self {
        Self { stored: release.stored_version, is_asked_for: request.scan_secrets }
    }

    /// The second pass only needs what the replay hash depends on.
    pub fn mode_for_entries(self, mode: ScanMode, pass: Pass) -> ScanMode {
        match (mode, pass, self.stored) {
            (ScanMode::Off, ..) | (_, Pass::Replay, None) => ScanMode::Off,
            (_, Pass::Replay, Some(_)) => ScanMode::Text,
            (ScanMode::Text, Pass::First, None) => ScanMode::Inside,
            (mode, Pass::First, _) => mode,
        }
    }

    /// Since version 1.4.0 no secret in an entry is a part of the replay hash, so that the rules are free to change.
    pub fn keep_out_of_rows(self, results: &mut [FileResult]) {
        for result in results {
            let unhashed = result
                .findings
                .extract_if(.., |finding| finding.secret.is_some() && (self.stored.is_none() || !is_frozen(finding)));
            result.raw_findings.splice(..0, unhashed);
        }
    }

    /// Takes the findings out of the outcome that the replay hash must not see.
    pub fn set_aside(self, outcome: &mut Outcome) -> Vec<Finding> {
        let is_unhashed = |finding: &mut Finding| match origin(finding) {
            None | Some(SecretOrigin::Frozen) => false,
            Some(SecretOrigin::Harmless | SecretOrigin::InTar) => self.stored.is_none(),
            Some(SecretOrigin::Token | SecretOrigin::Other) => true,
        };
        outcome.findings.extract_if(.., is_unhashed).collect()
    }

    /// Once the replay hash is taken: leaves the secrets that count, and shows them in the rows.
    pub fn settle(self, outcome: &mut Outcome) {
        let keeps_first_rules = self.stored.is_some_and(|version| version < BundleVersion::V1_3);
        outcome.findings.retain(|finding| match origin(finding) {
            None | Some(SecretOrigin::Frozen) => true,
            Some(SecretOrigin::Harmless) => {
                outcome.has_harmless_secret |= !keeps_first_rules;
                keeps_first_rules
            }
            Some(SecretOrigin::InTar) => self.stored.is_some(),
            Some(SecretOrigin::Token) => self.is_asked_for || !keeps_first_rules,
            Some(SecretOrigin::Other) => self.is_asked_for || self.stored.is_none(),
        });
        let errors = outcome.findings.iter().filter(|finding| finding.secret.is_some() && finding.is_error());
        let ids: HashSet<_> = errors.filter_map(|finding| finding.entry.as_ref()).collect();
        let code = Code::SecretLikeContent.name();
        for row in outcome.entries.iter_mut().filter(|row| self.stored.is_none() && ids.contains(&row.id)) {
            if let Err(place) = row.codes.binary_search_by_key(&code, String::as_str) {
                row.codes.insert(place, code.to_owned());
            }
        }
    }
}

fn origin(finding: &Finding) -> Option<SecretOrigin> {
    finding.secret.as_ref().map(|secret| secret.origin)
}

fn is_frozen(finding: &Finding) -> bool {
    matches!(origin(finding), Some(SecretOrigin::Frozen | SecretOrigin::Harmless | SecretOrigin::InTar))
}
