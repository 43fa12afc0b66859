//! What the coverage reports say together. `placing` finds their files in the repository, `identity` says which of those are
//! one file, and `groups` joins them. `patch` holds them against a change, and `changes` against a baseline.

mod changes;
mod exclusions;
mod groups;
mod identity;
mod pairing;
mod patch;
mod paths;
mod placing;

pub use self::changes::{CoverageChanges, Shift};
pub use self::exclusions::Exclusions;
pub use self::groups::Group;
pub use self::patch::{ChangedLines, Fault, extensions};
pub use self::paths::extension_of;
use super::Reading;
use crate::model::items::{Coverage, Items, ReportFile};

/// The coverage reports of one release.
pub struct CoverageReports<'a> {
    all: Vec<(&'a ReportFile, &'a Coverage)>,
    paths_are_files: bool,
}

impl<'a> CoverageReports<'a> {
    /// A report without lines is blocked, and is left out.
    pub fn among(files: &[&'a ReportFile], reading: Reading) -> Self {
        let mut all = Vec::new();
        for file in files {
            if let Items::Coverage(coverage) = &file.report.items
                && coverage.lines.total > 0
            {
                all.push((*file, coverage));
            }
        }
        Self { all, paths_are_files: reading.paths_are_files }
    }

    pub fn files(&self) -> impl Iterator<Item = &'a ReportFile> {
        self.all.iter().map(|(file, _)| *file)
    }
}
