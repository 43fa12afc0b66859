//! The source files that the policy takes out of every coverage gate. No pattern may match the folder of a checkout, as
//! `*test*` would in `/srv/pytest`, since that would exclude everything.

use std::collections::HashSet;

use super::paths::{below, folder_of};
use crate::model::items::{Coverage, PathStyle, is_absolute};
use crate::util::pattern::Pattern;
use crate::util::pattern_index::PatternIndex;

pub struct Exclusions {
    whole: PatternIndex,
    /// The same patterns, after any folder.
    at_end: PatternIndex,
    /// Those that spell out a checkout's folder.
    absolute: PatternIndex,
    is_empty: bool,
}

impl Exclusions {
    pub fn new(patterns: &[Pattern]) -> Self {
        let index = |start: &str, is_wanted: fn(&str) -> bool| {
            let wanted = patterns.iter().map(Pattern::as_str).filter(|pattern| is_wanted(pattern));
            // A folder's name stands for the files in it.
            let forms =
                |(number, pattern): (usize, &str)| ["", "/*"].map(|end| (number, format!("{start}{pattern}{end}")));
            PatternIndex::new(wanted.enumerate().flat_map(forms))
        };
        Self {
            whole: index("", |_| true),
            at_end: index("*/", |_| true),
            absolute: index("", is_absolute),
            is_empty: patterns.is_empty(),
        }
    }

    /// For a path in the repository, or as a report writes it.
    pub(super) fn has(&self, path: &str) -> bool {
        !self.is_empty && if is_absolute(path) { &self.absolute } else { &self.whole }.matching(path).next().is_some()
    }

    /// For each file of a report, whether a pattern matches an end of its path. That serves where we do not know how much of
    /// the path is the checkout's folder. The folder that has all the report's files may be that one.
    pub(super) fn by_their_ends(&self, coverage: &Coverage) -> Vec<bool> {
        if self.is_empty {
            return vec![false; coverage.files.len()];
        }
        // Of several source folders, we cannot tell which is a file's.
        let source = if let [only] = coverage.sources.as_slice() { only } else { "" };
        let paths: Vec<_> = coverage.files.iter().map(|file| below(source, &file.path)).collect();
        let common = paths.iter().map(|path| folder_of(path)).reduce(common_folder).unwrap_or_default();
        let too_wide: HashSet<_> = self.at_end.matching(&format!("{common}/")).collect();
        let is_excluded = |path: &String| {
            let has_unknown_start = is_absolute(path) || coverage.paths == PathStyle::Imports;
            self.has(path)
                || (has_unknown_start && self.at_end.matching(path).any(|pattern| !too_wide.contains(&pattern)))
        };
        paths.iter().map(is_excluded).collect()
    }
}

fn common_folder<'a>(one: &'a str, other: &'a str) -> &'a str {
    let shared = one.split('/').zip(other.split('/')).take_while(|(own, others)| own == others);
    one.get(..shared.map(|(part, _)| part.len() + 1).sum::<usize>().saturating_sub(1)).unwrap_or(one)
}
