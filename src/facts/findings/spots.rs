//! Gives the findings of both sides their files and lines in the same terms, by following the change if there is one.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexSet;

use super::JoinedResult;
use super::checkouts::Checkouts;
use crate::facts::change::{Change, ChangedFile};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot {
    /// Its number in `Spots::files`.
    pub file: usize,
    pub within: Within,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Within {
    /// No change says how the file's lines have moved.
    Anywhere,
    /// The finding has no line, or the change does not say which lines it touches.
    WholeFile,
    /// A line that is not changed, by its number after the change.
    Line(u32),
    /// A run of changed lines, by its number in the file.
    Run(usize),
    DeletedFile,
}

pub struct Spots<'a> {
    /// Each with its scanner, since two scanners need not mean one file by one path.
    pub files: IndexSet<(&'a str, Cow<'a, str>)>,
    pub old: Vec<Spot>,
    pub now: Vec<Spot>,
}

impl<'a> Spots<'a> {
    pub fn of(old: &[JoinedResult<'a>], now: &[JoinedResult<'a>], change: Option<&'a Change>) -> Self {
        let mut files = IndexSet::new();
        let mut spot = |found: &JoinedResult<'a>, (path, within): (Cow<'a, str>, Within)| Spot {
            file: files.insert_full((&*found.result.tool, path)).0,
            within,
        };
        let (old_placed, now_placed) =
            change.map_or_else(|| (old.into(), now.into()), |change| alike(old, now, change));
        let (checkouts, new_paths) = (Checkouts::between(&old_placed, &now_placed), change.map(new_paths));
        let changed = |path: &str| change?.files.get(path);

        let mut old = Vec::new();
        for found in old_placed.iter() {
            let line = found.result.line;
            let place = match found.placed.map(|path| (path, new_paths.as_ref().and_then(|paths| paths.get(path)))) {
                None => (Cow::from(&*found.result.path), Within::Anywhere),
                Some((_, Some(&path))) => (path.into(), from_before(changed(path), line)),
                Some((path, None)) if change.is_some_and(|change| change.deleted.contains(path)) => {
                    (path.into(), Within::DeletedFile)
                }
                Some((path, None)) => (path.into(), from_before(None, line)),
            };
            old.push(spot(found, place));
        }
        let mut now = Vec::new();
        for found in now_placed.iter() {
            let place = match found.placed {
                None => (checkouts.as_in_baseline(found), Within::Anywhere),
                Some(path) => (path.into(), from_after(changed(path), found.result.line)),
            };
            now.push(spot(found, place));
        }
        Self { files, old, now }
    }
}

/// The path after the change of each file that it edits or renames.
fn new_paths(change: &Change) -> HashMap<&str, &str> {
    change.files.iter().filter_map(|(path, file)| Some((file.old_path.as_deref()?, path.as_str()))).collect()
}

type Side<'s, 'a> = Cow<'s, [JoinedResult<'a>]>;

/// One side may list too few files for its fit to be believed. A path that the other side has placed means the same in both.
fn alike<'s, 'a>(
    old: &[JoinedResult<'a>],
    now: &[JoinedResult<'a>],
    change: &'a Change,
) -> (Side<'s, 'a>, Side<'s, 'a>) {
    let complete =
        |own: &[JoinedResult<'a>], other: &[JoinedResult<'a>], on_own_side: &dyn Fn(&'a str) -> Option<&'a str>| {
            let spelling = |found: &JoinedResult<'a>| (&*found.result.tool, &*found.result.path);
            let mut places: HashMap<_, _> =
                own.iter().filter(|found| found.placed.is_none()).map(|found| (spelling(found), None)).collect();
            for found in other {
                if let Some(place @ None) = places.get_mut(&spelling(found)) {
                    *place = found.placed.and_then(on_own_side);
                }
            }
            let place = |found: &JoinedResult<'a>| found.placed.or_else(|| *places.get(&spelling(found))?);
            own.iter().map(|found| JoinedResult { placed: place(found), ..*found }).collect()
        };
    (
        complete(old, now, &|path| change.files.get(path).map_or(Some(path), |file| file.old_path.as_deref())),
        complete(now, old, &|path| change.repository.has(path).then_some(path)),
    )
}

fn from_before(file: Option<&ChangedFile>, line: Option<u32>) -> Within {
    let Some(line) = line.filter(|_| !file.is_some_and(|file| file.lacks_lines)) else { return Within::WholeFile };
    let hunks = file.map(|file| file.hunks.as_slice()).unwrap_or_default();
    let above = hunks.partition_point(|hunk| hunk.old.end <= line);
    if hunks.get(above).is_some_and(|hunk| hunk.old.contains(&line)) {
        return Within::Run(above);
    }
    let last = above.checked_sub(1).and_then(|last| hunks.get(last));
    Within::Line(last.map_or(line, |hunk| hunk.new.end.saturating_add(line.saturating_sub(hunk.old.end))))
}

fn from_after(file: Option<&ChangedFile>, line: Option<u32>) -> Within {
    let Some(line) = line.filter(|_| !file.is_some_and(|file| file.lacks_lines)) else { return Within::WholeFile };
    let hunks = file.map(|file| file.hunks.as_slice()).unwrap_or_default();
    let above = hunks.partition_point(|hunk| hunk.new.end <= line);
    if hunks.get(above).is_some_and(|hunk| hunk.new.contains(&line)) { Within::Run(above) } else { Within::Line(line) }
}
