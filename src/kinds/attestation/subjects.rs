//! What an attestation says of other entries, compared with those entries.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::{AttestedSubject, Code, Finding, quote};
use crate::source::normalize;
use crate::util::digest::{Algorithm, Digest};

/// If more entries than this have the same path ending, that ending is too vague to identify any of them.
const MAX_ENTRIES_PER_ENDING: usize = 32;

/// Finds the entries that a subject's name means. Tools name a file by its path, by a longer one (`dist/app` for
/// `app`), or by the end of it (`app` for `dist/app`). Entries are known by their numbers in the inventory.
pub struct EntryNames<'a> {
    all: Vec<&'a str>,
    paths: HashMap<&'a str, Vec<usize>>,
    endings: HashMap<&'a str, Vec<usize>>,
}

/// `b/c` and `c` for `a/b/c`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1)).skip(1)
}

impl<'a> EntryNames<'a> {
    pub fn of(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut names = Self { all: Vec::new(), paths: HashMap::new(), endings: HashMap::new() };
        for (entry, path) in paths.enumerate() {
            names.all.push(path);
            names.paths.insert(path, vec![entry]);
            for ending in endings(path) {
                names.endings.entry(ending).or_default().push(entry);
            }
        }
        names
    }

    pub fn has(&self, name: &str) -> bool {
        !self.find(name).0.is_empty()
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

    /// A finding for each entry that the subjects of the attestation at `path` name with another digest than it has.
    pub fn contradictions<'d>(
        &self,
        path: &str,
        subjects: &[&AttestedSubject],
        digests_of: impl Fn(usize) -> Option<&'d [Digest]>,
    ) -> Vec<Finding> {
        let matches = |subject: &AttestedSubject, entry: usize| {
            !subject.digests.is_empty()
                && digests_of(entry).is_some_and(|own| subject.digests.iter().all(|digest| own.contains(digest)))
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
            // Builders for several platforms give one name to several subjects, and only one can be the entry.
            if matched_names.contains(&subject.name) {
                continue;
            }
            // The subjects `linux/app` and `mac/app` both resemble the entry `app`, and only one can be it.
            let (named, is_exact) = self.find(&subject.name);
            let is_another_file = !is_exact && named.iter().all(|entry| matched_entries.contains(entry));
            if !is_another_file && let Some(entry) = named.first().and_then(|entry| self.all.get(*entry)) {
                let message = format!("the attestation is about {}, but does not have its digest", quote(entry));
                contradicted.push(Finding::new(Code::AttestationSubjectMismatch, message).in_file(path));
            }
        }
        contradicted
    }
}
