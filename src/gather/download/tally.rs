//! What `--complete` has learnt so far. A list may know a file by a longer path than it has here, so nothing is absent
//! until all files have been seen.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::name::Name;
use crate::model::Finding;

#[derive(Default)]
pub struct Tally(Mutex<Counted>);

#[derive(Default)]
pub struct Counted {
    /// The path of a list or an attestation, and a name in it that a file has answered to.
    pub met: HashSet<(String, Name)>,
    /// For each list or signature, what it speaks of and is not at its own path.
    pub sought: BTreeMap<String, Vec<Absent>>,
    pub findings: Vec<Finding>,
    /// The folders that the caller named, and those of the files that the caller named. The flag is set for the former.
    pub roots: BTreeMap<PathBuf, bool>,
}

pub struct Absent {
    pub name: Name,
    /// Where it would lie, as a report shows that.
    pub shown: String,
    /// Its line, if a list names it.
    pub line: Option<usize>,
}

impl Tally {
    pub fn lock(&self) -> MutexGuard<'_, Counted> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn meet(&self, by: &str, names: impl IntoIterator<Item = Name>) {
        self.lock().met.extend(names.into_iter().map(|name| (by.to_owned(), name)));
    }
}
