//! Which lines of a source file are covered, which are not, and which are no code.

use super::FileCoverage;

/// Lines that follow one another, and are all covered or all uncovered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineSpan {
    pub first: u32,
    pub last: u32,
    pub is_covered: bool,
}

impl FileCoverage {
    /// The spans are in order and do not overlap, and a line that is in none is no code. A line is covered if anything
    /// on it ran. The list is absent if the report only counts the file's lines.
    pub fn line_spans(&self) -> Option<Vec<LineSpan>> {
        if self.line_probes.is_empty() && self.lines.total > 0 {
            return None;
        }
        // A block may claim two billion lines, so only the places at which one begins or ends are visited.
        let mut edges = Vec::with_capacity(2 * self.line_probes.len());
        for probe in &self.line_probes {
            if probe.total > 0 && probe.last_line >= probe.line.max(1) {
                edges.push((probe.line.max(1).unsigned_abs(), 1, probe.covered > 0));
                edges.push((probe.last_line.unsigned_abs() + 1, -1, probe.covered > 0));
            }
        }
        edges.sort_unstable();
        let (mut spans, mut open, mut open_covered) = (Vec::<LineSpan>::new(), 0_i64, 0_i64);
        for &[(first, step, is_covered), (next, ..)] in edges.array_windows() {
            open += i64::from(step);
            open_covered += i64::from(step * i32::from(is_covered));
            if open == 0 || next == first {
                continue;
            }
            let span = LineSpan { first, last: next - 1, is_covered: open_covered > 0 };
            match spans.last_mut() {
                Some(before) if before.last + 1 == first && before.is_covered == span.is_covered => {
                    before.last = span.last
                }
                _ => spans.push(span),
            }
        }
        Some(spans)
    }
}
