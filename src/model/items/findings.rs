//! The results of one scanner's report.

use std::sync::Arc;

use crate::model::{Counts, Status};

/// GitHub's property for a CVSS score. It is the one key that a report may repeat.
pub const SCORE_KEY: &str = "security-severity";

/// How severe a scanner's result is. `Severity` is that of our own findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rating {
    Low,
    Medium,
    High,
    Critical,
}

impl Rating {
    pub const WORST_FIRST: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    /// By a score of CVSS. A score of 0 means that there is none.
    pub fn of_score(score: f64) -> Option<Self> {
        match score {
            9.0.. => Some(Self::Critical),
            7.0.. => Some(Self::High),
            4.0.. => Some(Self::Medium),
            _ => (score > 0.0).then_some(Self::Low),
        }
    }

    /// By a word of any scanner's own scale, in any letter case.
    pub fn of_word(word: &str) -> Option<Self> {
        Some(match word.trim().to_ascii_lowercase().as_str() {
            "critical" => Self::Critical,
            "high" => Self::High,
            "medium" | "moderate" => Self::Medium,
            "low" | "negligible" | "info" | "informational" | "none" | "unknown" => Self::Low,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

#[derive(Debug)]
pub struct ScanResult {
    pub tool: Arc<str>,
    pub rule: Box<str>,
    /// With `/` between its parts, and without the checkout's folder if the report says which that is.
    pub path: Box<str>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub rating: Rating,
    pub is_suppressed: bool,
    /// Whether it alone makes the report fail: it is an error, or it is high or critical.
    pub is_failing: bool,
    /// Whether its level is `warning`.
    pub is_warning: bool,
    /// Each has the fingerprint's name, a NUL, and its value.
    pub fingerprints: Vec<Box<str>>,
    /// Messages are compared by this.
    pub message_hash: u64,
    /// Only `--messages` keeps it. It is masked and cut already, and a finding about a secret has none.
    pub shown_message: Option<Box<str>>,
    /// That hash without the message's numbers, and without the path of its file.
    pub wording_hash: u64,
    /// The results of one rule share it.
    pub about: Arc<RuleInfo>,
    /// Present if it is a vulnerability of a package.
    pub package: Option<Box<AffectedPackage>>,
    /// In place of `package`, if the report has one finding for several.
    pub several_packages: Box<[AffectedPackage]>,
}

/// What a scanner says of a rule or a vulnerability, as opposed to one place where it has found that.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct RuleInfo {
    pub description: Option<String>,
    pub help_uri: Option<String>,
    /// Other ids of the same vulnerability.
    pub aliases: Vec<String>,
}

#[derive(Debug, Default)]
pub struct AffectedPackage {
    pub name: String,
    pub version: Option<String>,
    pub purl: Option<String>,
    pub fix: Fix,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Fix {
    /// The format has no place for one.
    #[default]
    Unstated,
    None,
    /// The versions that have it. A scanner may say that there is one, and name no version.
    In(Vec<String>),
}

impl ScanResult {
    /// It tells this result from all others, also from equal ones.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn packages(&self) -> impl Iterator<Item = &AffectedPackage> {
        self.package.as_deref().into_iter().chain(&self.several_packages)
    }

    /// A rule that is the id of an advisory is about a package, also where we cannot tell which.
    pub fn is_about_a_package(&self) -> bool {
        self.packages().next().is_some() || self.parts_of_advisory_id().is_some()
    }

    fn parts_of_advisory_id(&self) -> Option<usize> {
        match self.rule.split_once('-')?.0 {
            "CVE" | "RUSTSEC" | "GO" | "PYSEC" => Some(3),
            "GHSA" => Some(4),
            _ => None,
        }
    }

    /// The ids by which a waiver or a VEX statement may name it. Grype puts the package after a vulnerability's id.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let parts = self.parts_of_advisory_id().unwrap_or(usize::MAX);
        let vulnerability = self.rule.match_indices('-').nth(parts - 1).and_then(|(end, _)| self.rule.get(..end));
        std::iter::once(&*self.rule).chain(vulnerability).chain(self.about.aliases.iter().map(String::as_str))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct ScanTotals {
    pub critical: u64,
    pub high: u64,
    pub medium: u64,
    pub low: u64,
    pub suppressed: u64,
}

impl ScanTotals {
    pub fn plus(self, Self { critical, high, medium, low, suppressed }: Self) -> Self {
        Self {
            critical: self.critical + critical,
            high: self.high + high,
            medium: self.medium + medium,
            low: self.low + low,
            suppressed: self.suppressed + suppressed,
        }
    }

    pub fn add(&mut self, rating: Rating, is_suppressed: bool) {
        match rating {
            _ if is_suppressed => self.suppressed += 1,
            Rating::Critical => self.critical += 1,
            Rating::High => self.high += 1,
            Rating::Medium => self.medium += 1,
            Rating::Low => self.low += 1,
        }
    }

    pub fn of(self, rating: Rating) -> u64 {
        match rating {
            Rating::Critical => self.critical,
            Rating::High => self.high,
            Rating::Medium => self.medium,
            Rating::Low => self.low,
        }
    }

    /// The results that are not suppressed.
    pub fn active(self) -> u64 {
        self.critical + self.high + self.medium + self.low
    }
}

#[derive(Debug, Default)]
pub struct Scan {
    /// The scanners that ran, also those that found nothing. Each has the category of its run, which may be empty.
    pub tools: Vec<(Arc<str>, String)>,
    /// If nothing asks for items, these are only the first few that are failing.
    pub results: Vec<ScanResult>,
    /// These and the status stay as the report has them, also after a policy has changed the results.
    pub totals: ScanTotals,
    /// How many results that are not suppressed have SARIF's level `error`, and how many `warning`.
    pub errors: u64,
    pub warnings: u64,
    pub is_finished: bool,
    /// Whether it is in a format whose clean report is `[]`, which names no tool.
    pub is_list: bool,
    /// What the scanner says that it has scanned, as package URLs or names.
    pub targets: Vec<String>,
    /// About how much memory the results would take. Past the limit they are only counted, and the report is refused.
    pub item_bytes: u64,
}

impl Scan {
    pub fn status(&self) -> Status {
        if !self.is_finished {
            Status::Blocked
        } else if self.errors + self.totals.critical + self.totals.high > 0 {
            Status::Fail
        } else if self.warnings > 0 {
            Status::Warn
        } else {
            Status::Pass
        }
    }

    pub(super) fn counts(&self) -> Counts {
        vec![
            ("findings", self.totals.active()),
            ("errors", self.errors),
            ("warnings", self.warnings),
            ("suppressed", self.totals.suppressed),
        ]
    }
}

/// Whether a result's path starts at the root of a file system, of Unix or of Windows.
pub fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [_, b':', b'/', ..])
}
