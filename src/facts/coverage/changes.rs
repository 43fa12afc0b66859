//! The baseline's coverage group that belongs to each group now.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::json;

use super::Group;
use crate::facts::{change_list, path_ending};
use crate::model::items::{FileCoverage, Ratio, is_absolute};
use crate::model::review::{Beside, ChangeList, percent};
use crate::model::shown_path;

/// A path or an ending that more files than this have, such as `src/index.js`, says nothing about any of them.
const MAX_FILES_PER_PATH: usize = 32;

/// A source file that both releases have.
pub struct SharedFile<'a> {
    likeness: usize,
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
    pub losses: Vec<SharedFile<'a>>,
}

impl<'a> Pair<'a> {
    fn new(before: Ratio, now: &'a Group<'a>, mut losses: Vec<SharedFile<'a>>) -> Self {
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

impl<'a> CoverageChanges<'a> {
    pub fn between(before: &'a [Group<'a>], now: &'a [Group<'a>]) -> Self {
        let (mut changes, mut unpaired) = (Self::default(), now.iter().map(Some).collect::<Vec<_>>());
        let without_files: HashMap<_, _> = (0..now.len())
            .zip(now)
            .filter(|(_, group)| group.coverage.files.is_empty())
            .map(|(number, group)| ((group.file.report.dialect, &group.file.path, group.file.number), number))
            .collect();
        let mut matches = Vec::new();
        for (old, mut shared) in before.iter().zip(shared_files(before, now)) {
            // A report that has only totals is known by nothing but its own name, unless it is the only one.
            if old.coverage.files.is_empty() {
                let only = (before.len() == 1 && now.len() == 1).then_some(0);
                let same_name = without_files.get(&(old.file.report.dialect, &old.file.path, old.file.number)).copied();
                shared.extend(same_name.or(only).map(|number| (number, Vec::new())));
            }
            let is_same_dialect =
                |number: usize| now.get(number).is_some_and(|new| new.file.report.dialect == old.file.report.dialect);
            let best = shared.iter().max_by_key(|(number, files)| {
                (is_same_dialect(**number), files.len(), files.iter().map(|file| file.likeness).sum::<usize>())
            });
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
        let mut losses: Vec<&SharedFile<'_>> = self.pairs.iter().flat_map(|pair| &pair.losses).collect();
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

impl SharedFile<'_> {
    /// How many more lines would be covered at the baseline's share.
    fn lines_lost(&self) -> f64 {
        self.before.points_above(self.now) * self.now.total as f64 / 100.0
    }
}

/// For each of the baseline's groups, the files that it shares with each group now, by that group's number.
fn shared_files<'a>(before: &'a [Group<'a>], now: &'a [Group<'a>]) -> Vec<BTreeMap<usize, Vec<SharedFile<'a>>>> {
    let (mut by_path, mut by_ending) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for (number, group) in before.iter().enumerate() {
        for file in &group.coverage.files {
            by_path.entry(file.path.as_str()).or_default().push((number, group, file));
            by_ending.entry(path_ending(&file.path)).or_default().push((number, group, file));
        }
    }
    let mut shared: Vec<BTreeMap<_, Vec<_>>> = before.iter().map(|_| BTreeMap::new()).collect();
    for (number, group) in now.iter().enumerate() {
        for file in &group.coverage.files {
            let lists = [by_ending.get(path_ending(&file.path)), by_path.get(file.path.as_str())];
            let Some(candidates) = lists.into_iter().flatten().find(|all| all.len() <= MAX_FILES_PER_PATH) else {
                continue;
            };
            // In each dialect, a file is the successor only of the old file that it is most like. Otherwise a package
            // could stand in for another one that also has a `src/index.js`.
            let mut best = BTreeMap::new();
            for (old_number, old_group, old) in candidates {
                if old.path == file.path || is_absolute(&old.path) || is_absolute(&file.path) {
                    let likeness = likeness((old_group, old), (group, file));
                    let known = best.entry(old_group.file.report.dialect).or_insert((likeness, old_number, old));
                    if likeness > known.0 {
                        *known = (likeness, old_number, old);
                    }
                }
            }
            for (likeness, old_number, old) in best.into_values() {
                let found =
                    SharedFile { likeness, old_path: &old.path, path: &file.path, before: old.lines, now: file.lines };
                if let Some(by_group) = shared.get_mut(*old_number) {
                    by_group.entry(number).or_default().push(found);
                }
            }
        }
    }
    shared
}

/// How many parts two paths have in common at their ends. Each is taken below its report's source folder.
fn likeness(one: (&Group<'_>, &FileCoverage), other: (&Group<'_>, &FileCoverage)) -> usize {
    let [one, other] = [one, other].map(|(group, file)| file.path.rsplit('/').chain(group.coverage.source.rsplit('/')));
    one.zip(other).take_while(|(one, other)| one == other).count()
}
