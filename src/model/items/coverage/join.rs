//! Joins the coverage of several runs over the same source files.

use std::collections::BTreeMap;

use super::{Coverage, FileCoverage, Probe, Ratio};

impl Coverage {
    /// Joins reports of one dialect. A line is covered if any report covers it. Where reports give only a count, the
    /// highest is taken, since they do not say whether they covered the same things.
    pub fn join(reports: &[&Coverage]) -> Coverage {
        let mut versions_by_path: BTreeMap<&str, Vec<&FileCoverage>> = BTreeMap::new();
        let (mut lines, mut branches) = (Totals::default(), Totals::default());
        for report in reports {
            for file in &report.files {
                versions_by_path.entry(&file.path).or_default().push(file);
            }
            lines.add(report.lines, report.files.iter().map(|file| file.lines).sum());
            branches
                .add(report.branches.unwrap_or_default(), report.files.iter().filter_map(|file| file.branches).sum());
        }
        let files: Vec<_> = versions_by_path.iter().map(|(path, versions)| join_file(path, versions)).collect();
        Coverage {
            lines: lines.joined(files.iter().map(|file| file.lines).sum()),
            branches: branches.joined(files.iter().filter_map(|file| file.branches).sum()).if_measured(),
            source: reports.first().map(|report| report.source.clone()).unwrap_or_default(),
            files,
        }
    }
}

fn join_file(path: &str, versions: &[&FileCoverage]) -> FileCoverage {
    let (mut lines, mut branches) = (Totals::default(), Totals::default());
    let (mut line_probes, mut branch_probes) = (Vec::new(), Vec::new());
    for file in versions {
        lines.add(file.lines, Probe::sum(&file.line_probes));
        branches.add(file.branches.unwrap_or_default(), Probe::sum(&file.branch_probes));
        line_probes.extend_from_slice(&file.line_probes);
        branch_probes.extend_from_slice(&file.branch_probes);
    }
    Probe::merge(&mut line_probes);
    Probe::merge(&mut branch_probes);
    FileCoverage {
        path: path.to_owned(),
        lines: lines.joined(Probe::sum(&line_probes)),
        branches: branches.joined(Probe::sum(&branch_probes)).if_measured(),
        line_probes,
        branch_probes,
    }
}

/// The totals that several reports state for one thing, and how far they are from the sums of its listed parts.
///
/// The two often differ. Istanbul counts branches that it lists under no line, coverage.py lists docstrings that it
/// does not count, and a summary lists nothing. The parts are joined one by one, and the largest difference is then
/// applied once, so that a report joined with its copy keeps its totals.
#[derive(Default)]
struct Totals {
    highest: Ratio,
    /// The most that a report counts without listing it.
    unlisted: Ratio,
    /// The most that a report lists without counting it.
    uncounted: Ratio,
}

impl Totals {
    fn add(&mut self, stated: Ratio, listed: Ratio) {
        let mut unlisted = stated.minus(listed);
        // Anything more would be among the listed parts, where another report's hit would count it a second time.
        unlisted.covered = unlisted.covered.min(unlisted.total);
        self.highest = self.highest.highest(stated);
        self.unlisted = self.unlisted.highest(unlisted);
        self.uncounted = self.uncounted.highest(listed.minus(stated));
    }

    fn joined(&self, joined_parts: Ratio) -> Ratio {
        let counted = joined_parts.plus(self.unlisted).minus(self.uncounted);
        let Ratio { covered, total } = counted.highest(self.highest);
        Ratio { covered: covered.min(total), total }
    }
}
