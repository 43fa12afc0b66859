//! What a report says, item by item. Every dialect is read into these types, so gates, comparisons and outputs
//! know no dialect.
//!
//! The names in here are a stranger's text, and are not masked yet, since masked names could not be told apart.

mod attestations;
mod components;
mod coverage;
mod findings;
mod memory;
mod test_run;
mod vex;

pub use self::attestations::Attestation;
pub use self::components::{Bom, BomInfo, Component, License};
pub use self::coverage::{Coverage, FileCoverage, JoinedTotals, LineSpan, PathStyle, Probe, Ratio};
pub use self::findings::{
    AffectedPackage, Fix, Rating, RuleInfo, SCORE_KEY, Scan, ScanResult, ScanTotals, is_absolute,
};
pub use self::memory::ITEM_OVERHEAD;
pub use self::test_run::{Test, TestDetails, TestResult, TestRun, TestTotals};
pub use self::vex::{Product, VexStatement, VexStatus, split_bom_link};
use super::{Counts, Finding, Status};
use crate::util::digest::Digest;
use crate::util::time::Stamp;

/// How many items a finding names. A reader keeps this many failing items even if nothing asks for items.
pub const NAMED_ITEMS: usize = 5;

/// A report with the file that it was read from.
#[derive(Debug)]
pub struct ReportFile {
    /// The id of its entry.
    pub id: String,
    pub path: String,
    pub sha256: Option<Digest>,
    /// Its path without links, by which two readings of one file are known. It is never shown.
    pub on_disk: Option<std::path::PathBuf>,
    /// Among the reports of its file.
    pub number: usize,
    pub report: ParsedReport,
}

#[derive(Debug)]
pub struct ParsedReport {
    /// The kind that it was read as. A bundle may list it as `file`.
    pub kind: &'static str,
    pub dialect: &'static str,
    pub items: Items,
    /// When the report says that it was made.
    pub created: Option<Stamp>,
    /// What is odd about the report.
    pub warnings: Vec<Finding>,
    /// If it lies in an archive, what its path has after that of the archive.
    pub member: Option<String>,
    /// Whether a trusted signature covers it. It is only known if something will ask.
    pub is_signed: bool,
}

#[derive(Debug)]
pub enum Items {
    Tests(TestRun),
    Findings(Scan),
    Coverage(Coverage),
    Components(Bom),
    Vex(Vec<VexStatement>),
    Attestations(Vec<Attestation>),
}

impl ReportFile {
    /// Its own path, or that of its archive.
    pub fn entry_path(&self) -> &str {
        self.report.member.as_ref().and_then(|member| self.path.strip_suffix(member)).unwrap_or(&self.path)
    }
}

impl ParsedReport {
    /// The kind and the dialect are filled in by the code that chose them.
    pub fn of(items: Items, created: Option<Stamp>) -> Self {
        Self { kind: "", dialect: "", items, created, warnings: Vec::new(), member: None, is_signed: false }
    }
}

impl Items {
    pub fn status(&self) -> Status {
        match self {
            Self::Tests(run) => run.status(),
            Self::Findings(scan) => scan.status(),
            Self::Coverage(coverage) => coverage.status(),
            Self::Components(bom) => bom.status(),
            Self::Vex(_) => Status::Pass,
            Self::Attestations(all) if all.iter().any(|attestation| attestation.says_failed) => Status::Fail,
            Self::Attestations(_) => Status::Pass,
        }
    }

    /// The numbers in the report's row.
    pub fn counts(&self) -> Counts {
        match self {
            Self::Tests(run) => run.counts(),
            Self::Findings(scan) => scan.counts(),
            Self::Coverage(coverage) => coverage.counts(),
            Self::Components(bom) => vec![("components", bom.total)],
            Self::Vex(statements) => vec![("statements", statements.len() as u64)],
            Self::Attestations(all) => vec![
                ("statements", all.len() as u64),
                ("subjects", all.iter().map(|attestation| attestation.subjects.len() as u64).sum()),
            ],
        }
    }
}

/// The first few names, and how many more there are. Only those that are shown are made.
pub fn first_few(names: impl ExactSizeIterator<Item = String>) -> String {
    let total = names.len();
    first_few_of(names, total)
}

/// The same, where `names` are only the first of `total`.
pub fn first_few_of(names: impl Iterator<Item = String>, total: usize) -> String {
    let shown: Vec<_> = names.take(NAMED_ITEMS).collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
