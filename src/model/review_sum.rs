//! Adds up the reviews of a policy's scopes.

use super::items::{ScanTotals, TestTotals};
use super::review::{Beside, Changes, Overview, Patch, Review};

/// As many as one scope lists.
const LISTED_ITEMS: usize = 1000;

impl Review {
    pub fn include(&mut self, part: Self, scope: Option<&str>) {
        let Self { mut gates, overview, changes, patch, baseline_date, marks, marks_left_out, shipped } = part;
        for gate in &mut gates {
            gate.scope = scope.map(str::to_owned);
        }
        self.gates.extend(gates);
        self.overview.include(overview);
        if let Some(changes) = changes {
            self.changes.get_or_insert_default().include(changes);
        }
        if let Some(patch) = patch {
            self.patch.get_or_insert_default().include(patch);
        }
        self.baseline_date = self.baseline_date.max(baseline_date);
        self.marks.extend(marks);
        self.marks_left_out += marks_left_out;
        self.shipped.extend(shipped);
    }
}

impl Overview {
    pub fn include(&mut self, Self { tests, findings, coverage, components }: Self) {
        self.tests.include(tests, |a, b| TestTotals {
            passed: a.passed + b.passed,
            failed: a.failed + b.failed,
            skipped: a.skipped + b.skipped,
            flaky: a.flaky + b.flaky,
        });
        self.findings.include(findings, ScanTotals::plus);
        self.coverage.extend(coverage);
        self.components.include(components, |a, b| a + b);
    }
}

impl<T: Copy> Beside<T> {
    fn include(&mut self, other: Self, plus: fn(T, T) -> T) {
        let sum = |own: Option<T>, others: Option<T>| own.into_iter().chain(others).reduce(plus);
        (self.now, self.before) = (sum(self.now, other.now), sum(self.before, other.before));
    }
}

impl Changes {
    fn include(&mut self, other: Self) {
        for list in other.lists {
            match self.lists.iter_mut().find(|own| (own.area, own.key) == (list.area, list.key)) {
                Some(own) => {
                    own.count += list.count;
                    own.items.extend(list.items.into_iter().take(LISTED_ITEMS.saturating_sub(own.items.len())));
                }
                None => self.lists.push(list),
            }
        }
    }
}

impl Patch {
    /// Scopes with one root, as in a matrix, each have the same files. The one that covers least of a file shows it.
    fn include(&mut self, Self { base, head, lines: _, files }: Self) {
        (self.base, self.head) = (base, head);
        self.files.extend(files);
        let missed = |file: &super::review::PatchFile| {
            std::cmp::Reverse((file.lines.total - file.lines.covered, file.lines.total))
        };
        self.files.sort_by(|a, b| a.path.cmp(&b.path).then(missed(a).cmp(&missed(b))));
        self.files.dedup_by(|later, first| later.path == first.path);
        self.lines = self.files.iter().map(|file| file.lines).sum();
    }
}
