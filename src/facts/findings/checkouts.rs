//! Where no repository says which file a path means, finds the checkout's folder of each report and of the baseline.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;

use super::JoinedResult;
use super::places::part_of;
use crate::model::items::is_absolute;

/// How far above the folder that holds all of a report's files the checkout is looked for.
const MAX_LEVELS: usize = 16;

/// A report by its address, its scanner, and whether the paths are absolute.
type Part<'a> = (usize, &'a str, bool);

/// For each report that was made in another folder than the baseline, its own folder and the baseline's.
#[derive(Default)]
pub struct Checkouts<'a>(HashMap<Part<'a>, (&'a str, &'a str)>);

impl<'a> Checkouts<'a> {
    pub fn between(old: &[JoinedResult<'a>], now: &[JoinedResult<'a>]) -> Self {
        let mut checkouts = Self::default();
        if !old.iter().chain(now).any(|found| found.placed.is_none() && is_absolute(&found.result.path)) {
            return checkouts;
        }
        let old = paths_by_part(old);
        let mut known: Vec<_> = old.iter().flat_map(|(part, paths)| paths.iter().map(|path| (part.1, *path))).collect();
        known.sort_unstable();
        let by_ends = OnceCell::new();
        for (part @ (_, tool, has_absolute_paths), paths) in paths_by_part(now) {
            let home = home_of(&paths);
            let at_home = || paths.iter().copied().filter(|path| path.starts_with(home));
            if at_home().any(|path| known.binary_search(&(tool, path)).is_ok()) {
                continue;
            }
            let by_ends = by_ends.get_or_init(|| folders_by_ends(&old));
            let mut votes: BTreeMap<_, (usize, bool)> = BTreeMap::new();
            for path in at_home() {
                // Two relative paths are one file only if they are equal.
                let old_folder = |end| {
                    by_ends.get(&(tool, true, end)).or(by_ends.get(&(tool, false, end)).filter(|_| has_absolute_paths))
                };
                if let Some((folders, end)) =
                    cuts(path, home).find_map(|(own, end)| Some(((own, *old_folder(end)?), end)))
                {
                    let (files, has_folder) = votes.entry(folders).or_default();
                    *files += 1;
                    *has_folder |= end.contains('/');
                }
            }
            let Some(((own, theirs), (files, has_folder))) = votes.into_iter().max_by_key(|(_, votes)| *votes) else {
                continue;
            };
            // `/shop/src/a.py` is not `/shop/tests/a.py` in another checkout.
            let is_namesake = files == 1 && !has_folder && top_of(own) == top_of(theirs);
            // Nor is this another checkout if the baseline has files here too, beside those in its own.
            let later = known.get(known.partition_point(|other| *other < (tool, home))..).unwrap_or_default();
            let here = later.partition_point(|(other, path)| *other == tool && path.starts_with(home));
            let here = later.get(..here).unwrap_or_default();
            let is_shared =
                [here.first(), here.last()].into_iter().flatten().any(|(_, path)| !path.starts_with(theirs));
            if !(is_namesake || (has_absolute_paths && is_shared)) {
                checkouts.0.insert(part, (own, theirs));
            }
        }
        checkouts
    }

    /// The path that the baseline would have for a finding of this run.
    pub fn as_in_baseline(&self, found: &JoinedResult<'a>) -> Cow<'a, str> {
        let path = &*found.result.path;
        let moved = self.0.get(&part(found)).and_then(|(own, theirs)| Some([theirs, path.strip_prefix(own)?].concat()));
        moved.map_or(path.into(), Cow::from)
    }
}

fn part<'a>(found: &JoinedResult<'a>) -> Part<'a> {
    let (tool, is_absolute) = part_of(found.result);
    (std::ptr::from_ref(found.file).addr(), tool, is_absolute)
}

/// The paths of each are in order, and each is there once.
fn paths_by_part<'a>(all: &[JoinedResult<'a>]) -> IndexMap<Part<'a>, Vec<&'a str>> {
    let mut parts: IndexMap<_, Vec<_>> = IndexMap::new();
    for found in all.iter().filter(|found| !found.result.path.is_empty()) {
        parts.entry(part(found)).or_default().push(&*found.result.path);
    }
    for paths in parts.values_mut() {
        paths.sort_unstable();
        paths.dedup();
    }
    parts
}

/// For each way to cut a path of the baseline into a checkout's folder and an end, that folder.
fn folders_by_ends<'a>(old: &IndexMap<Part<'a>, Vec<&'a str>>) -> HashMap<(&'a str, bool, &'a str), &'a str> {
    let mut folders = HashMap::new();
    for (&(_, tool, is_absolute), paths) in old {
        let home = home_of(paths);
        for (folder, end) in paths.iter().filter(|path| path.starts_with(home)).flat_map(|path| cuts(path, home)) {
            folders.entry((tool, is_absolute, end)).or_insert(folder);
        }
    }
    folders
}

/// The checkout is `home` or a folder above it. The longest end comes first.
fn cuts<'a>(path: &'a str, home: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let lengths = home.match_indices('/').map(|(slash, _)| slash + 1);
    let lengths = lengths.skip(home.matches('/').count().saturating_sub(MAX_LEVELS));
    lengths.chain(home.is_empty().then_some(0)).filter_map(|length| path.split_at_checked(length))
}

/// The deepest folder that holds these sorted paths, apart from strays such as `/usr/include`. Relative paths have none.
fn home_of<'a>(paths: &[&'a str]) -> &'a str {
    let most = paths.chunk_by(|one, other| top_of(one) == top_of(other)).max_by_key(|paths| paths.len());
    let Some((first, last)) = most.and_then(|paths| paths.first().zip(paths.last())) else { return "" };
    let folders = first.rmatch_indices('/').filter_map(|(slash, _)| first.get(..=slash));
    folders.filter(|_| is_absolute(first)).find(|folder| last.starts_with(folder)).unwrap_or_default()
}

/// The first folder of an absolute path.
fn top_of(path: &str) -> Option<&str> {
    path.split('/').nth(1)
}
