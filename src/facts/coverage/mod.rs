//! Groups of coverage reports: those that share source files are joined.

mod changes;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

pub use self::changes::{CoverageChanges, Pair};
use crate::model::items::{Coverage, Items, ReportFile};

/// Reports of one dialect that share source files.
pub struct Group<'a> {
    /// The first of the reports.
    pub file: &'a ReportFile,
    pub reports: usize,
    pub coverage: Cow<'a, Coverage>,
}

impl Group<'_> {
    pub fn name(&self) -> String {
        if self.reports == 1 {
            self.file.path.clone()
        } else {
            format!("{} and {} more", self.file.path, self.reports - 1)
        }
    }
}

/// A report without lines is blocked, and belongs to no group.
pub fn groups<'a>(files: &[&'a ReportFile]) -> Vec<Group<'a>> {
    let mut reports = Vec::new();
    for file in files {
        if let Items::Coverage(coverage) = &file.report.items
            && coverage.lines.total > 0
        {
            reports.push((*file, coverage));
        }
    }
    // Each report points to an earlier one of its group, and the first to itself.
    let mut leaders: Vec<usize> = (0..reports.len()).collect();
    let mut first_reports = HashMap::new();
    for (number, (file, coverage)) in reports.iter().enumerate() {
        for source in &coverage.files {
            // Below another folder, a path may be the same file in another checkout, or a file of another package.
            // It is taken for the same if that folder has the same name, and the file as many lines.
            let folder_name = coverage.source.rsplit('/').next().filter(|name| !name.is_empty());
            let in_any_checkout = folder_name.zip(source.lines.if_measured().map(|lines| Some(lines.total)));
            for (folder, lines) in [(coverage.source.as_str(), None)].into_iter().chain(in_any_checkout) {
                let other = *first_reports.entry((file.report.dialect, folder, &source.path, lines)).or_insert(number);
                let (own, other) = (leader(&mut leaders, number), leader(&mut leaders, other));
                if let Some(later) = leaders.get_mut(own.max(other)) {
                    *later = own.min(other);
                }
            }
        }
    }
    let mut members: BTreeMap<usize, (&ReportFile, Vec<&Coverage>)> = BTreeMap::new();
    for (number, (file, coverage)) in reports.into_iter().enumerate() {
        members.entry(leader(&mut leaders, number)).or_insert((file, Vec::new())).1.push(coverage);
    }
    let group = |(file, all): (&'a ReportFile, Vec<&'a Coverage>)| {
        let coverage =
            if let [only] = all.as_slice() { Cow::Borrowed(*only) } else { Cow::Owned(Coverage::join(&all)) };
        Group { file, reports: all.len(), coverage }
    };
    members.into_values().map(group).collect()
}

fn leader(leaders: &mut [usize], mut number: usize) -> usize {
    while let Some(parent) = leaders.get(number).copied().filter(|parent| *parent != number) {
        // Pointing past the parent keeps the chains short.
        if let (Some(grandparent), Some(own)) = (leaders.get(parent).copied(), leaders.get_mut(number)) {
            *own = grandparent;
        }
        number = parent;
    }
    number
}
