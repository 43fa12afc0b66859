//! Puts the items of several reports together, and compares them with those of a baseline. It knows no dialect and
//! no policy. Everything here is compared as it was written, and is masked only when it is described.

pub mod boms;
pub mod change;
pub mod components;
pub mod coverage;
mod ecosystem;
pub mod entries;
pub mod findings;
pub mod licenses;
pub mod package_pattern;
mod pairing;
pub mod severities;
pub mod test_results;
pub mod vex;
pub mod view;

use std::collections::HashSet;

use serde_json::Value;

use self::components::Package;
use self::coverage::CoverageReports;
use self::findings::JoinedScans;
use self::test_results::JoinedTest;
use crate::model::items::{ReportFile, ScanResult};
use crate::model::review::ChangeList;

/// How many items of one change a report lists. Its count is always exact.
const LISTED_ITEMS: usize = 1000;

/// What the caller says about how to read the items.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    /// Whether a name that failed and then passed in one file is one flaky test.
    pub retries: bool,
    /// Whether the gates on components leave out the packages that only development needs.
    pub skip_dev: bool,
    /// Whether a path is one source file in all coverage reports, whatever lines they list. It is so within a named scope.
    pub paths_are_files: bool,
}

/// A waiver may hold for an item in one report only. So where several reports have an item, the joined one belongs
/// to a report in which it is not waived.
pub trait Waivers {
    fn has_test(&self, test: &JoinedTest<'_>) -> bool;
    fn has_result(&self, result: &ScanResult, file: &ReportFile) -> bool;
    fn has_package(&self, package: &Package<'_>) -> bool;
}

/// All the reports of one release. A part is absent if no report of its kind has anything to say.
pub struct Combined<'a> {
    pub tests: Option<Vec<JoinedTest<'a>>>,
    pub findings: Option<JoinedScans<'a>>,
    pub coverage: CoverageReports<'a>,
    pub components: Option<Vec<Package<'a>>>,
    /// The reports that are no copies.
    pub originals: Vec<&'a ReportFile>,
}

impl<'a> Combined<'a> {
    pub fn of(reports: &'a [ReportFile], reading: Reading, waivers: &dyn Waivers) -> Self {
        // The items of a copy are joined with those of its original, and so count once anyway.
        let (all, distinct) = (Vec::from_iter(reports), without_copies(reports));
        Self {
            tests: test_results::join(reports, reading.retries, waivers),
            findings: JoinedScans::join(&all, waivers),
            coverage: CoverageReports::among(&distinct, reading),
            components: components::join(&all, waivers),
            originals: distinct,
        }
    }
}

pub fn without_copies(reports: &[ReportFile]) -> Vec<&ReportFile> {
    reports.iter().zip(are_originals(reports)).filter_map(|(file, is_original)| is_original.then_some(file)).collect()
}

/// For each report, whether it is no copy of an earlier one. The reports of one file differ in their numbers.
pub fn are_originals(reports: &[ReportFile]) -> Vec<bool> {
    let mut seen = HashSet::new();
    let keys = reports.iter().map(|file| Some((file.sha256.as_ref()?, file.report.kind, file.number)));
    keys.map(|key| key.is_none_or(|key| seen.insert(key))).collect()
}

/// `names` are the list's area, its key and its label.
fn change_list<T>(
    names: [&'static str; 3],
    is_worse: bool,
    items: &[T],
    describe: impl Fn(&T) -> (String, Value),
) -> ChangeList {
    let [area, key, label] = names;
    ChangeList {
        area,
        key,
        label,
        is_worse,
        count: items.len(),
        items: items.iter().take(LISTED_ITEMS).map(describe).collect(),
    }
}

/// The last two parts of a path, by which it is known if the checkout's folder is not.
fn path_ending(path: &str) -> &str {
    match path.rmatch_indices('/').nth(1) {
        Some((at, _)) => path.get(at + 1..).unwrap_or(path),
        None => path,
    }
}
