//! Joins the coverage of several runs over the same source files.

use super::{FileCoverage, Probe, Ratio};

impl FileCoverage {
    /// Joins what reports of one dialect say of one file. A line is covered if any report covers it. Where reports give only
    /// a count, the highest is taken, since they do not say whether they covered the same things.
    pub fn join(first: &Self, others: &[&Self]) -> Self {
        let mut joined = first.clone();
        let (mut lines, mut branches) = (JoinedTotals::default(), JoinedTotals::default());
        for file in others.iter().chain([&first]) {
            lines.add(file.lines, Probe::sum(&file.line_probes));
            branches.add(file.branches.unwrap_or_default(), Probe::sum(&file.branch_probes));
        }
        for file in others {
            joined.line_probes.extend_from_slice(&file.line_probes);
            joined.branch_probes.extend_from_slice(&file.branch_probes);
        }
        Probe::merge(&mut joined.line_probes);
        Probe::merge(&mut joined.branch_probes);
        joined.lines = lines.joined(Probe::sum(&joined.line_probes));
        joined.branches = branches.joined(Probe::sum(&joined.branch_probes)).if_measured();
        joined
    }
}

/// The totals that several reports state for one thing, and how far they are from the sums of its listed parts.
///
/// The two often differ. Istanbul counts branches that it lists under no line, coverage.py lists docstrings that it
/// does not count, and a summary lists nothing. The parts are joined one by one, and the largest difference is then
/// applied once, so that a report joined with its copy keeps its totals.
#[derive(Default)]
pub struct JoinedTotals {
    highest: Ratio,
    /// The most that a report counts without listing it.
    unlisted: Ratio,
    /// The most that a report lists without counting it.
    uncounted: Ratio,
}

impl JoinedTotals {
    pub fn add(&mut self, stated: Ratio, listed: Ratio) {
        let mut unlisted = stated.minus(listed);
        // Anything more would be among the listed parts, where another report's hit would count it a second time.
        unlisted.covered = unlisted.covered.min(unlisted.total);
        self.highest = self.highest.highest(stated);
        self.unlisted = self.unlisted.highest(unlisted);
        self.uncounted = self.uncounted.highest(listed.minus(stated));
    }

    pub fn joined(&self, joined_parts: Ratio) -> Ratio {
        let counted = joined_parts.plus(self.unlisted).minus(self.uncounted);
        let Ratio { covered, total } = counted.highest(self.highest);
        Ratio { covered: covered.min(total), total }
    }
}
