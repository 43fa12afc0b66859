//! The coverage that one report gives, or several together.

mod join;
mod lines;
mod probe;

pub use self::join::JoinedTotals;
pub use self::lines::LineSpan;
pub use self::probe::Probe;
use crate::model::{Counts, Status};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Ratio {
    pub covered: u64,
    pub total: u64,
}

impl Ratio {
    /// It is absent if there is nothing to cover.
    pub fn percent(self) -> Option<f64> {
        (self.total > 0).then(|| 100.0 * self.covered as f64 / self.total as f64)
    }

    /// By how many percentage points this is above another. It is one division, so that equal fractions give 0 and
    /// a difference of exactly 0.5 gives exactly that.
    pub fn points_above(self, other: Self) -> f64 {
        let (own, others) = (self.covered as f64 * other.total as f64, other.covered as f64 * self.total as f64);
        if self.total == 0 || other.total == 0 {
            return 0.0;
        }
        100.0 * (own - others) / (self.total as f64 * other.total as f64)
    }

    pub fn plus(self, other: Self) -> Self {
        Self { covered: self.covered.saturating_add(other.covered), total: self.total.saturating_add(other.total) }
    }

    pub fn minus(self, other: Self) -> Self {
        Self { covered: self.covered.saturating_sub(other.covered), total: self.total.saturating_sub(other.total) }
    }

    /// For two counts of the same code, which do not say whether they covered the same parts.
    pub fn highest(self, other: Self) -> Self {
        Self { covered: self.covered.max(other.covered), total: self.total.max(other.total) }
    }

    /// Tools write 0 of 0 branches where they have not measured any.
    pub fn if_measured(self) -> Option<Self> {
        (self.total > 0).then_some(self)
    }
}

impl std::iter::Sum for Ratio {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Self::plus)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub lines: Ratio,
    pub branches: Option<Ratio>,
    pub paths: PathStyle,
    /// The folders that the paths start from, if the report names any. It does not say which path starts from which. Each
    /// ends with `/`, or is empty.
    pub sources: Vec<String>,
    /// Sorted by path, with each path once in a module. It may be empty if nothing asks for items.
    pub files: Vec<FileCoverage>,
}

/// What stands before a file's name in the paths of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PathStyle {
    #[default]
    Folders,
    /// The name under which the code is imported, which ends with its folders.
    Imports,
    /// Its package. Each package may lie below another folder.
    Packages,
}

#[derive(Clone, Debug, Default)]
pub struct FileCoverage {
    pub path: String,
    /// The number of its module, in a report that has several. Two modules may each have a file of one path.
    pub module: u32,
    /// A hash of each function's name, in order and each once.
    pub functions: Vec<u64>,
    pub lines: Ratio,
    pub branches: Option<Ratio>,
    /// What the report tells apart within the file, by which several reports are joined.
    pub line_probes: Vec<Probe>,
    pub branch_probes: Vec<Probe>,
}

impl Coverage {
    pub fn status(&self) -> Status {
        if self.lines.total == 0 { Status::Blocked } else { Status::Pass }
    }

    pub(super) fn counts(&self) -> Counts {
        vec![("lines", self.lines.total), ("covered", self.lines.covered)]
    }
}
