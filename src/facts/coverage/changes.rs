//! How the coverage differs from the baseline's, and which files are the cause.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::json;

use super::groups::{Group, SourceFile};
use super::pairing::Pairing;
use super::paths::name_of;
use crate::facts::change::{Change, ChangedFile};
use crate::facts::change_list;
use crate::model::items::{FileCoverage, Ratio, ReportFile};
use crate::model::review::{Beside, ChangeList, percent};
use crate::model::shown_path;

/// The lines of some source files, in the baseline and now.
pub struct Shift<'a> {
    /// The report that a finding about it is shown at.
    pub file: &'a ReportFile,
    pub before: Ratio,
    pub now: Ratio,
    /// The files that pull the share down. The worst come first.
    pub causes: Vec<String>,
}

#[derive(Default)]
pub struct CoverageChanges<'a> {
    /// One for each group that the baseline has too, and one for the new groups of each dialect.
    pub shifts: Vec<Shift<'a>>,
    /// The names of the baseline's groups that share no file with any group now.
    pub gone: Vec<String>,
    /// The files of the other groups of which most lines are no longer measured, although no change deleted them.
    pub vanished: BTreeSet<String>,
    pub overview: Vec<(String, Beside<Ratio>)>,
    losses: Vec<FileShift>,
}

/// A file that one side lacks has no lines there.
#[derive(Clone)]
struct FileShift {
    path: String,
    before: Ratio,
    now: Ratio,
}

/// What a group has now, beside what the baseline had of it.
#[derive(Clone, Default)]
struct Comparison {
    before: Ratio,
    now: Ratio,
    files: Vec<FileShift>,
}

impl<'a> CoverageChanges<'a> {
    pub fn between(before: &[Group<'a>], now: &[Group<'a>], change: Option<&Change>) -> Self {
        let pairing = Pairing::between(before, now);
        let mut changes = Self::default();
        let comparisons = compare(before, now, &pairing);
        let (mut kept, mut added) = (Vec::new(), Vec::new());
        for (group, comparison) in now.iter().zip(comparisons) {
            if comparison.before.total > 0 { &mut kept } else { &mut added }.push((group, comparison));
        }
        for (group, comparison) in kept.iter().chain(&added) {
            let lines = Beside { now: Some(group.lines), before: comparison.before.if_measured() };
            changes.overview.push((group.name(), lines));
        }
        for (group, comparison) in &kept {
            changes.shifts.push(comparison.shift(group.file));
            changes.losses.extend(comparison.files.iter().filter(|file| file.lines_lost() > 0.0).cloned());
        }
        if !before.is_empty() {
            changes.count_new_groups(before, &kept, &added);
        }
        changes.find_what_is_gone(before, &pairing, change);
        changes
    }

    /// A new report counts as its files would in an old one: together with the groups of its dialect, or else with all.
    fn count_new_groups(
        &mut self,
        before: &[Group<'a>],
        kept: &[(&Group<'a>, Comparison)],
        added: &[(&Group<'a>, Comparison)],
    ) {
        let mut by_dialect = BTreeMap::<_, (&ReportFile, Comparison)>::new();
        for (group, comparison) in added.iter().filter(|(_, comparison)| comparison.now.total > 0) {
            by_dialect
                .entry(group.file.report.dialect)
                .or_insert((group.file, Comparison::default()))
                .1
                .add(comparison);
        }
        for (dialect, (file, mut pooled)) in by_dialect {
            let has_dialect = kept.iter().any(|(group, _)| group.file.report.dialect == dialect);
            for (_, comparison) in kept.iter().filter(|(group, _)| !has_dialect || group.file.report.dialect == dialect)
            {
                pooled.add(comparison);
            }
            if kept.is_empty() {
                pooled.before = before.iter().map(|group| group.lines).sum();
            }
            self.shifts.push(pooled.shift(file));
        }
    }

    fn find_what_is_gone(&mut self, before: &[Group<'a>], pairing: &Pairing<'_>, change: Option<&Change>) {
        let mut vanished = BTreeMap::<usize, Vec<String>>::new();
        for (number, old) in pairing.old.iter().enumerate() {
            let new = pairing.successors.get(&number).and_then(|new| pairing.new.get(*new));
            let is_in_repository = before.get(old.group).is_some_and(|group| group.is_in_repository);
            if has_vanished(old.file, new.map(|new| new.file), change.filter(|_| is_in_repository)) {
                vanished.entry(old.group).or_default().push(old.file.path().to_owned());
            }
        }
        for (number, (group, heir)) in before.iter().zip(&pairing.heirs).enumerate() {
            let files = vanished.remove(&number).unwrap_or_default();
            if heir.is_some() {
                self.vanished.extend(files);
                continue;
            }
            self.overview.push((group.name(), Beside { now: None, before: Some(group.lines) }));
            if group.files.is_empty() || !files.is_empty() {
                self.gone.push(group.name());
            }
        }
    }

    /// A file that another dialect has too is listed once.
    pub fn list(&self) -> ChangeList {
        let mut losses = Vec::from_iter(&self.losses);
        losses.sort_by(|a, b| b.lines_lost().total_cmp(&a.lines_lost()));
        let mut seen = HashSet::new();
        losses.retain(|loss| seen.insert((name_of(&loss.path), loss.before.covered, loss.now.covered, loss.now.total)));
        change_list(["coverage", "files", "files that lost coverage"], true, &losses, |loss| {
            let (path, shown) =
                (shown_path(&loss.path), |lines: Ratio| lines.percent().map(percent).unwrap_or_default());
            let text = format!("{path}: from {} to {}", shown(loss.before), shown(loss.now));
            (text, json!({"path": path, "before": loss.before, "after": loss.now}))
        })
    }
}

/// Each group is compared with what its own files had, so reports may be split and merged. What is left of a baseline's
/// group goes to its heir. Of a new group, only the files count that the baseline has in no dialect.
fn compare(before: &[Group<'_>], now: &[Group<'_>], pairing: &Pairing<'_>) -> Vec<Comparison> {
    let mut all: Vec<_> = now.iter().map(|group| Comparison { now: group.lines, ..Comparison::default() }).collect();
    let mut rests: Vec<_> = before.iter().map(|group| group.lines).collect();
    let mut succeeding = HashSet::new();
    for (number, old) in pairing.old.iter().enumerate() {
        let Some(&Some(heir)) = pairing.heirs.get(old.group) else { continue };
        let successor = pairing.successors.get(&number).inspect(|new| _ = succeeding.insert(**new));
        let new = successor.and_then(|new| pairing.new.get(*new));
        let group = new.map_or(heir, |new| new.group);
        let (Some(comparison), Some(rest)) = (all.get_mut(group), rests.get_mut(old.group)) else { continue };
        let (before, now) = (old.file.coverage.lines, new.map(|new| new.file.coverage.lines).unwrap_or_default());
        if group != heir {
            (comparison.before, *rest) = (comparison.before.plus(before), rest.minus(before));
        }
        comparison.files.push(FileShift { path: new.unwrap_or(old).file.path().to_owned(), before, now });
    }
    for (rest, heir) in rests.into_iter().zip(&pairing.heirs) {
        if let Some(comparison) = heir.and_then(|heir| all.get_mut(heir)) {
            comparison.before = comparison.before.plus(rest);
        }
    }
    for (number, new) in pairing.new.iter().enumerate().filter(|(number, _)| !succeeding.contains(number)) {
        let Some(comparison) = all.get_mut(new.group) else { continue };
        let now = new.file.coverage.lines;
        if comparison.before.total == 0 && pairing.known.contains(&number) {
            comparison.now = comparison.now.minus(now);
        } else {
            comparison.files.push(FileShift { path: new.file.path().to_owned(), before: Ratio::default(), now });
        }
    }
    all
}

fn has_vanished(old: &SourceFile<'_>, new: Option<&SourceFile<'_>>, change: Option<&Change>) -> bool {
    let mut explained = new.map_or(0, |new| new.coverage.lines.total);
    if let Some(change) = change {
        match old.place.as_deref().filter(|place| change.repository.has(place)) {
            Some(place) => {
                let deleted = change.files.get(place).map_or(0, |changed| deleted_lines(&old.coverage, changed));
                explained = explained.saturating_add(deleted);
            }
            None if new.is_none() => return false,
            None => {}
        }
    }
    explained.saturating_mul(2) < old.coverage.lines.total
}

/// How many of a file's measured lines the change has deleted or rewritten. Where a report only counts them, any line may be one.
fn deleted_lines(old: &FileCoverage, changed: &ChangedFile) -> u64 {
    let runs: Vec<_> = changed.hunks.iter().map(|hunk| &hunk.old).filter(|run| !run.is_empty()).collect();
    if old.line_probes.is_empty() {
        return runs.iter().map(|run| u64::from(run.end - run.start)).sum();
    }
    let mut deleted = 0;
    for probe in &old.line_probes {
        let next = runs.get(runs.partition_point(|run| i64::from(run.end) <= i64::from(probe.line)));
        if next.is_some_and(|run| i64::from(run.start) <= i64::from(probe.last_line)) {
            deleted += u64::from(probe.total);
        }
    }
    deleted
}

impl Comparison {
    fn add(&mut self, other: &Self) {
        (self.before, self.now) = (self.before.plus(other.before), self.now.plus(other.now));
        self.files.extend_from_slice(&other.files);
    }

    /// A file is a cause by as many lines as it has fallen further behind the baseline's share. So a new file without tests is
    /// one, and so is a well covered file that is gone.
    fn shift<'a>(&self, file: &'a ReportFile) -> Shift<'a> {
        let behind = |lines: Ratio| self.before.points_above(lines) * lines.total as f64 / 100.0;
        let mut causes: Vec<_> =
            self.files.iter().map(|file| (behind(file.now) - behind(file.before), &file.path)).collect();
        causes.retain(|(lines, _)| *lines > 1e-9);
        causes.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        let causes = causes.into_iter().map(|(_, path)| path.clone()).collect();
        Shift { file, before: self.before, now: self.now, causes }
    }
}

impl Shift<'_> {
    /// In percentage points of lines. It is negative for a gain.
    pub fn points_lost(&self) -> f64 {
        self.before.points_above(self.now)
    }
}

impl FileShift {
    /// How many more lines would be covered at the baseline's share.
    fn lines_lost(&self) -> f64 {
        self.before.points_above(self.now) * self.now.total as f64 / 100.0
    }
}
