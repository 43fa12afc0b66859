//! What an attestation says of other entries, compared with those entries.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::AttestedSubject;
use crate::read::{ExpectedFile, FileResult};
use crate::source::normalize;
use crate::util::digest::{Algorithm, Digest};

/// If more entries than this have the same path ending, that ending is too vague to identify any of them.
const MAX_ENTRIES_PER_ENDING: usize = 32;

/// Finds the entries that a subject's name means. Tools name a file by its path, by a longer one (`dist/app` for
/// `app`), or by the end of it (`app` for `dist/app`). Entries are known by their numbers in the inventory.
pub struct EntryNames<'a> {
    paths: HashMap<&'a str, Vec<usize>>,
    endings: HashMap<&'a str, Vec<usize>>,
}

/// `b/c` and `c` for `a/b/c`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1)).skip(1)
}

impl<'a> EntryNames<'a> {
    pub fn of(files: &'a [ExpectedFile<'_>]) -> Self {
        let mut names = Self { paths: HashMap::new(), endings: HashMap::new() };
        for (entry, file) in files.iter().enumerate() {
            names.paths.insert(file.path.as_str(), vec![entry]);
            for ending in endings(file.path.as_str()) {
                names.endings.entry(ending).or_default().push(entry);
            }
        }
        names
    }

    /// The entries that a name may mean, and whether it is exactly the path of one.
    fn find(&self, name: &str) -> (&[usize], bool) {
        let name = name.replace('\\', "/");
        let name = normalize(&name);
        if let Some(exact) = self.paths.get(&*name) {
            return (exact, true);
        }
        // The name may be the end of an entry's path.
        if let Some(entries) = self.endings.get(&*name)
            && entries.len() <= MAX_ENTRIES_PER_ENDING
        {
            return (entries, false);
        }
        // Or an entry's path may be the end of the name.
        let entries = endings(&name).take(128).find_map(|ending| self.paths.get(ending));
        (entries.map_or(&[], Vec::as_slice), false)
    }

    /// The algorithms that each entry must be hashed with, so that it can be compared with these subjects.
    pub fn algorithms_for<'s>(
        &self,
        subjects: impl Iterator<Item = &'s AttestedSubject>,
    ) -> HashMap<usize, BTreeSet<Algorithm>> {
        let mut wanted: HashMap<usize, BTreeSet<Algorithm>> = HashMap::new();
        for subject in subjects {
            for entry in self.find(&subject.name).0 {
                wanted.entry(*entry).or_default().extend(subject.digests.iter().map(Digest::algorithm));
            }
        }
        wanted
    }

    /// The entries that one attestation's subjects name with another digest than they have.
    pub fn contradicted_by(&self, subjects: &[AttestedSubject], results: &[FileResult]) -> Vec<usize> {
        let matches = |subject: &AttestedSubject, entry: usize| {
            let file = results.get(entry).and_then(|result| result.file.as_ref());
            !subject.digests.is_empty()
                && file.is_some_and(|file| subject.digests.iter().all(|digest| file.digests.contains(digest)))
        };
        let (mut matched_entries, mut matched_names, mut unmatched) = (HashSet::new(), HashSet::new(), Vec::new());
        for subject in subjects {
            let named = self.find(&subject.name).0;
            let matching: Vec<usize> = named.iter().copied().filter(|entry| matches(subject, *entry)).collect();
            if matching.is_empty() {
                unmatched.push(subject);
            } else {
                matched_entries.extend(matching);
                matched_names.insert(&subject.name);
            }
        }
        let mut contradicted = Vec::new();
        for subject in unmatched {
            // The subjects `linux/app` and `mac/app` both resemble the entry `app`, and only one can be it.
            let (named, is_exact) = self.find(&subject.name);
            let is_another_file = !is_exact
                && !matched_names.contains(&subject.name)
                && named.iter().all(|entry| matched_entries.contains(entry));
            if !is_another_file && let Some(entry) = named.first() {
                contradicted.push(*entry);
            }
        }
        contradicted
    }
}
