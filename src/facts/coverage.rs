//! Groups of coverage reports, and the baseline's group that belongs to each.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::json;

use super::{change_list, path_ending};
use crate::model::items::{Coverage, Items, Ratio, ReportFile, is_absolute};
use crate::model::review::{Beside, ChangeList, percent};
use crate::model::shown_path;

/// An ending that more groups than this have, such as `src/index.js`, says nothing about any of them.
const MAX_GROUPS_PER_PATH: usize = 8;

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
            let other = *first_reports.entry((file.report.dialect, &source.path)).or_insert(number);
            let (own, other) = (leader(&mut leaders, number), leader(&mut leaders, other));
            if let Some(later) = leaders.get_mut(own.max(other)) {
                *later = own.min(other);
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

/// A source file whose share of covered lines fell.
pub struct Loss<'a> {
    old_path: &'a str,
    pub path: &'a str,
    pub before: Ratio,
    pub now: Ratio,
}

pub struct Pair<'a> {
    /// The lines of the baseline's group, or of the part of it that this group has taken over.
    pub before: Ratio,
    pub now: &'a Group<'a>,
    /// Those that lost most lines come first.
    pub losses: Vec<Loss<'a>>,
}

impl<'a> Pair<'a> {
    fn new(before: Ratio, now: &'a Group<'a>, mut losses: Vec<Loss<'a>>) -> Self {
        losses.retain(|file| file.before.points_above(file.now) > 0.0);
        losses.sort_by(|a, b| b.lines_lost().total_cmp(&a.lines_lost()));
        Self { before, now, losses }
    }

    /// In percentage points of lines. It is negative for a gain.
    pub fn points_lost(&self) -> f64 {
        self.before.points_above(self.now.coverage.lines)
    }
}

#[derive(Default)]
pub struct CoverageChanges<'a> {
    pub pairs: Vec<Pair<'a>>,
    /// The baseline's groups that share no file with any group now.
    pub gone: Vec<&'a Group<'a>>,
    pub added: Vec<&'a Group<'a>>,
}

/// Where each source file is now: the number of its group, and its path and lines there.
type Sources<'a> = HashMap<&'a str, Vec<(usize, &'a str, Ratio)>>;

impl<'a> CoverageChanges<'a> {
    pub fn between(before: &'a [Group<'a>], now: &'a [Group<'a>]) -> Self {
        let (mut by_path, mut by_ending) = (Sources::new(), Sources::new());
        for (number, group) in now.iter().enumerate() {
            for file in &group.coverage.files {
                by_path.entry(&file.path).or_default().push((number, &file.path, file.lines));
                by_ending.entry(path_ending(&file.path)).or_default().push((number, &file.path, file.lines));
            }
        }
        let (mut changes, mut unpaired) = (Self::default(), now.iter().map(Some).collect::<Vec<_>>());
        let without_files: HashMap<_, _> = (0..now.len())
            .zip(now)
            .filter(|(_, group)| group.coverage.files.is_empty())
            .map(|(number, group)| ((group.file.report.dialect, &group.file.path), number))
            .collect();
        let mut matches = Vec::new();
        for old in before {
            let mut shared = shared_files(old, &by_path, &by_ending);
            // A report that has only totals is known by nothing but its own name, unless it is the only one.
            if old.coverage.files.is_empty() {
                let only = (before.len() == 1 && now.len() == 1).then_some(0);
                let same_name = without_files.get(&(old.file.report.dialect, &old.file.path)).copied();
                shared.extend(same_name.or(only).map(|number| (number, Vec::new())));
            }
            let is_same_dialect =
                |number: usize| now.get(number).is_some_and(|new| new.file.report.dialect == old.file.report.dialect);
            let best = shared.iter().max_by_key(|(number, files)| (is_same_dialect(**number), files.len()));
            let best = best.map(|(number, _)| *number);
            match best.and_then(|number| Some((shared.remove(&number)?, now.get(number)?, unpaired.get_mut(number)?))) {
                Some((files, new, partner)) => {
                    *partner = None;
                    matches.push((old, new, files, shared));
                }
                None => changes.gone.push(old),
            }
        }
        for (old, new, kept, elsewhere) in matches {
            // If a report has been split, each part is compared with what its own files had. Otherwise only the
            // largest part would be compared at all.
            let mut placed: HashSet<&str> = kept.iter().map(|file| file.old_path).collect();
            let mut rest = old.coverage.lines;
            for (number, mut files) in elsewhere {
                let is_alike = |part: &mut &Group<'_>| part.file.report.dialect == new.file.report.dialect;
                if files.iter().any(|file| !placed.contains(file.old_path))
                    && let Some(part) = unpaired.get_mut(number).and_then(|part| part.take_if(is_alike))
                {
                    files.retain(|file| placed.insert(file.old_path));
                    let moved = files.iter().map(|file| file.before).sum();
                    rest = rest.minus(moved);
                    changes.pairs.push(Pair::new(moved, part, files));
                }
            }
            changes.pairs.push(Pair::new(rest, new, kept));
        }
        changes.added.extend(unpaired.into_iter().flatten());
        changes
    }

    pub fn overview(&self) -> Vec<(String, Beside<Ratio>)> {
        let lines = |group: &Group<'_>| Some(group.coverage.lines);
        let pairs =
            self.pairs.iter().map(|pair| (pair.now.name(), Beside { now: lines(pair.now), before: Some(pair.before) }));
        let added = self.added.iter().map(|group| (group.name(), Beside { now: lines(group), before: None }));
        let gone = self.gone.iter().map(|group| (group.name(), Beside { now: None, before: lines(group) }));
        pairs.chain(added).chain(gone).collect()
    }

    /// A file that another dialect has too is listed once.
    pub fn list(&self) -> ChangeList {
        let mut losses: Vec<&Loss<'_>> = self.pairs.iter().flat_map(|pair| &pair.losses).collect();
        losses.sort_by(|a, b| b.lines_lost().total_cmp(&a.lines_lost()));
        let mut seen = HashSet::new();
        losses.retain(|loss| {
            seen.insert((loss.path.rsplit('/').next(), loss.before.covered, loss.now.covered, loss.now.total))
        });
        change_list(["coverage", "files", "files that lost coverage"], true, &losses, |loss| {
            let (path, shown) =
                (shown_path(loss.path), |lines: Ratio| lines.percent().map(percent).unwrap_or_default());
            let text = format!("{path}: from {} to {}", shown(loss.before), shown(loss.now));
            (text, json!({"path": path, "before": loss.before, "after": loss.now}))
        })
    }
}

impl Loss<'_> {
    /// How many more lines would be covered at the baseline's share.
    fn lines_lost(&self) -> f64 {
        self.before.points_above(self.now) * self.now.total as f64 / 100.0
    }
}

/// The files that an old group shares with each group now, by that group's number.
fn shared_files<'a>(
    old: &'a Group<'a>,
    by_path: &Sources<'a>,
    by_ending: &Sources<'a>,
) -> BTreeMap<usize, Vec<Loss<'a>>> {
    let mut shared: BTreeMap<usize, Vec<Loss<'a>>> = BTreeMap::new();
    for file in &old.coverage.files {
        let exact = by_path.get(file.path.as_str());
        let similar = by_ending.get(path_ending(&file.path)).filter(|all| all.len() <= MAX_GROUPS_PER_PATH);
        for (number, path, lines) in exact.or(similar).into_iter().flatten() {
            if exact.is_some() || is_absolute(&file.path) || is_absolute(path) {
                shared.entry(*number).or_default().push(Loss {
                    old_path: &file.path,
                    path,
                    before: file.lines,
                    now: *lines,
                });
            }
        }
    }
    shared
}
