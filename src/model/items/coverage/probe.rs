//! The smallest parts of a source file that a coverage report tells apart.

use super::Ratio;

/// A line, a block of statements, a branch, or all the branches of a line if the report only counts them.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub line: i32,
    /// It differs from `line` only for a block.
    pub last_line: i32,
    /// Tells the probes of one line apart. It has a meaning only within one dialect.
    pub id: u64,
    pub covered: u32,
    pub total: u32,
}

impl Probe {
    pub fn single(line: i32, id: u64, is_covered: bool) -> Self {
        Self { id, ..Self::counted(line, is_covered.into(), 1) }
    }

    pub fn counted(line: i32, covered: u32, total: u32) -> Self {
        Self { line, last_line: line, id: 0, covered, total }
    }

    pub fn sum(probes: &[Self]) -> Ratio {
        probes.iter().map(|probe| Ratio { covered: probe.covered.into(), total: probe.total.into() }).sum()
    }

    /// Leaves one probe for each place, with the most that any showed there.
    pub fn merge(probes: &mut Vec<Self>) {
        probes.sort_by_key(|probe| (probe.line, probe.id));
        probes.dedup_by(|repeated, kept| {
            let is_same = (repeated.line, repeated.id) == (kept.line, kept.id);
            if is_same {
                kept.covered = kept.covered.max(repeated.covered);
                kept.total = kept.total.max(repeated.total);
            }
            is_same
        });
    }

    /// Numbers the probes of each line in their order, for a report in which each of them counts.
    pub fn number(probes: &mut [Self]) {
        probes.sort_by_key(|probe| probe.line);
        for of_one_line in probes.chunk_by_mut(|one, next| one.line == next.line) {
            for (id, probe) in (0..).zip(of_one_line) {
                probe.id = id;
            }
        }
    }
}
