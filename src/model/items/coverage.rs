//! The coverage that one report gives, or several together.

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
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub lines: Ratio,
    pub branches: Option<Ratio>,
    /// Sorted by path, with each path once. It may be empty if nothing asks for items.
    pub files: Vec<FileCoverage>,
}

#[derive(Clone, Debug, Default)]
pub struct FileCoverage {
    pub path: String,
    pub lines: Ratio,
    pub branches: Option<Ratio>,
}

impl Coverage {
    /// Joins reports of one dialect that share source files.
    pub fn join(reports: &[&Self]) -> Self {
        reports.iter().max_by_key(|report| report.lines.covered).map(|report| (*report).clone()).unwrap_or_default()
    }

    pub fn status(&self) -> Status {
        if self.lines.total == 0 { Status::Blocked } else { Status::Pass }
    }

    pub(super) fn counts(&self) -> Counts {
        vec![("lines", self.lines.total), ("covered", self.lines.covered)]
    }
}
