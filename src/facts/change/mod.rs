//! What a pull request changes, line by line. Paths are from the repository's top, with `/` between their parts.

mod fit;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub use self::fit::{Fit, RepositoryFiles, Tie};

#[derive(Debug, Default)]
pub struct Change {
    /// The ids of the two commits. A diff has none.
    pub base: Option<String>,
    pub head: Option<String>,
    /// The files that were added, edited or renamed, by their paths after the change.
    pub files: BTreeMap<String, ChangedFile>,
    /// A renamed file is not among them.
    pub deleted: BTreeSet<String>,
    /// Every file after the change.
    pub repository: RepositoryFiles,
}

#[derive(Debug, Default)]
pub struct ChangedFile {
    /// It is absent for a new file, and is the file's own path unless it was renamed.
    pub old_path: Option<String>,
    /// In order, and without any line of context. White space at the ends of a line is no change.
    pub hunks: Vec<Hunk>,
    /// Those of the added lines that hold only white space, in order.
    pub blank_lines: Vec<u32>,
    /// How many lines the file has after the change.
    pub line_count: u32,
    /// Whether its content has changed and we cannot tell where, as when a diff calls it binary.
    pub lacks_lines: bool,
}

/// One run of changed lines. Lines count from 1, and an empty range lies just before the line at which it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl ChangedFile {
    /// The first added line from `first` to `last`.
    pub fn first_changed(&self, first: u32, last: u32) -> Option<u32> {
        let later = self.hunks.iter().skip(self.hunks.partition_point(|hunk| hunk.new.end <= first));
        let hunk = later.take_while(|hunk| hunk.new.start <= last).find(|hunk| !hunk.new.is_empty())?;
        Some(hunk.new.start.max(first))
    }
}

/// The change as one scope sees it. Without scopes, it is the whole change.
pub struct ScopedChange<'a> {
    pub whole: &'a Change,
    /// The changed files that belong to the scope.
    pub files: Vec<(&'a str, &'a ChangedFile)>,
    /// Where the relative paths of the scope's reports begin in the repository, if the policy says so.
    pub root: Option<&'a str>,
    /// The extensions that other scopes measure. A changed file that lies in no scope is held to them too.
    pub measured_elsewhere: BTreeSet<String>,
}
