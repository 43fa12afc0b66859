//! Finds what has become of each source file of the baseline's reports.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::groups::{Group, SourceFile};
use super::identity::shape;
use super::paths::{below, ending, name_of, shared_parts};
use crate::model::items::{ReportFile, is_absolute};

/// A path or an ending that more files than this have, such as `src/index.js`, says nothing about any of them.
const MAX_FILES_PER_KEY: usize = 32;

/// A source file, with the number of its group.
pub struct Member<'g> {
    pub group: usize,
    report: &'g ReportFile,
    pub file: &'g SourceFile<'g>,
    shape: u64,
}

pub struct Pairing<'g> {
    pub old: Vec<Member<'g>>,
    pub new: Vec<Member<'g>>,
    /// For each of the baseline's groups, the group that has most of its files now.
    pub heirs: Vec<Option<usize>>,
    /// The new file of an old one, both by their numbers. It is in the dialect of the heir.
    pub successors: HashMap<usize, usize>,
    /// The new files that the baseline has in any dialect.
    pub known: HashSet<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'g> {
    Place(&'g str),
    Ending(&'g str),
    Shape(&'g str, u64),
    Report(&'g str, &'g str),
}

impl<'g> Member<'g> {
    fn all(groups: &'g [Group<'g>]) -> Vec<Self> {
        let mut all = Vec::new();
        for (group, Group { file: report, files, .. }) in groups.iter().enumerate() {
            all.extend(files.iter().map(|file| Self { group, report, file, shape: shape(&file.coverage) }));
        }
        all
    }

    fn dialect(&self) -> &'static str {
        self.report.report.dialect
    }

    fn keys(&self) -> impl Iterator<Item = Key<'g>> {
        let (file, report) = (self.file, self.report);
        let path = file.coverage.path.as_str();
        let mut endings = Vec::from([2, 3, 5, usize::MAX].map(|parts| ending(path, parts)));
        endings.dedup();
        let others = [Key::Shape(ending(path, 2), self.shape), Key::Report(ending(path, 2), &report.path)];
        endings.into_iter().map(Key::Ending).chain(others).chain(file.place.as_deref().map(Key::Place))
    }

    /// How many parts the two paths share at their ends. It is absent if they cannot be one file's.
    fn likeness(&self, other: &Self) -> Option<usize> {
        if let (Some(own), Some(others)) = (&self.file.place, &other.file.place) {
            return (own == others).then_some(usize::MAX);
        }
        let [own, others] = [self, other].map(|member| &member.file.coverage.path);
        (own == others || is_absolute(own) || is_absolute(others))
            .then(|| shared_parts(&below(self.file.source, own), &below(other.file.source, others)))
    }
}

impl<'g> Pairing<'g> {
    pub fn between(before: &'g [Group<'g>], now: &'g [Group<'g>]) -> Self {
        let (old, new) = (Member::all(before), Member::all(if before.is_empty() { &[] } else { now }));
        let pairs = by_paths(&old, &new);
        let mut shares: Vec<BTreeMap<usize, (bool, usize)>> = vec![BTreeMap::new(); before.len()];
        for ((_, old), (_, new)) in &pairs {
            if let Some(shares) = shares.get_mut(old.group) {
                shares.entry(new.group).or_insert((old.dialect() == new.dialect(), 0)).1 += 1;
            }
        }
        // A report that has only totals is known by nothing but its own name, unless it is the only one.
        let name = |group: &'g Group<'g>| (group.file.report.dialect, &group.file.path, group.file.number);
        let without_files: HashMap<_, _> = (0..)
            .zip(now)
            .filter(|(_, group)| group.files.is_empty())
            .map(|(number, group)| (name(group), number))
            .collect();
        let only = (before.len() == 1 && now.len() == 1).then_some(0);
        let mut heirs = Vec::new();
        for (group, shares) in before.iter().zip(shares) {
            heirs.push(if group.files.is_empty() {
                without_files.get(&name(group)).copied().or(only)
            } else {
                shares.into_iter().max_by_key(|(_, share)| *share).map(|(number, _)| number)
            });
        }
        let (mut successors, mut known) = (HashMap::new(), HashSet::new());
        for ((old_number, old), (new_number, new)) in pairs {
            let heir = heirs.get(old.group).and_then(|heir| now.get((*heir)?));
            if heir.is_some_and(|heir| heir.file.report.dialect == new.dialect()) {
                successors.insert(old_number, new_number);
            }
            known.insert(new_number);
        }
        let mut pairing = Self { old, new, heirs, successors, known };
        pairing.follow_moves();
        pairing
    }

    /// Where no change tells of renames, a file that is gone may have come back in its group with the same name, or with the
    /// same lines and functions.
    fn follow_moves(&mut self) {
        let mut taken = self.known.clone();
        for (by_name, by_shape) in [(true, true), (true, false), (false, true)] {
            let key = |group: usize, member: &Member<'g>| {
                let file = member.file;
                (group, by_name.then(|| name_of(&file.coverage.path)), by_shape.then_some(member.shape))
            };
            let mut arrivals = HashMap::<_, Vec<_>>::new();
            for (number, new) in self.new.iter().enumerate().rev().filter(|(number, _)| !taken.contains(number)) {
                arrivals.entry(key(new.group, new)).or_default().push(number);
            }
            for (number, old) in self.old.iter().enumerate().filter(|(_, old)| old.file.place.is_none()) {
                if !self.successors.contains_key(&number)
                    && let Some(&Some(heir)) = self.heirs.get(old.group)
                    && let Some(new) = arrivals.get_mut(&key(heir, old)).and_then(Vec::pop)
                {
                    self.successors.insert(number, new);
                    taken.insert(new);
                }
            }
        }
        self.known = taken;
    }
}

type Numbered<'m, 'g> = (usize, &'m Member<'g>);

/// Between any two dialects, a file is paired only once, and with the one that it is most like. Otherwise a package could
/// stand in for another one that also has a `src/index.js`.
fn by_paths<'m, 'g>(old: &'m [Member<'g>], new: &'m [Member<'g>]) -> Vec<(Numbered<'m, 'g>, Numbered<'m, 'g>)> {
    let mut by_key = HashMap::<_, Vec<_>>::new();
    for (number, member) in old.iter().enumerate() {
        for key in member.keys() {
            by_key.entry(key).or_default().push((number, member));
        }
    }
    let (mut candidates, mut shared) = (Vec::new(), HashMap::<_, usize>::new());
    for (number, member) in new.iter().enumerate() {
        let lists = member.keys().filter_map(|key| by_key.get(&key)).filter(|list| list.len() <= MAX_FILES_PER_KEY);
        for (old_number, old) in BTreeMap::from_iter(lists.flatten().copied()) {
            if let Some(likeness) = old.likeness(member) {
                *shared.entry((old.group, member.group)).or_default() += 1;
                candidates.push((likeness, (old_number, old), (number, member)));
            }
        }
    }
    candidates.sort_by_cached_key(|(likeness, (_, old), (_, new))| {
        let of_groups = shared.get(&(old.group, new.group)).copied();
        Reverse((*likeness, old.shape == new.shape, of_groups, old.report.path == new.report.path))
    });
    let (mut old_taken, mut new_taken, mut pairs) = (HashSet::new(), HashSet::new(), Vec::new());
    for (_, old, new) in candidates {
        let (old_key, new_key) = ((old.0, new.1.dialect()), (new.0, old.1.dialect()));
        if !old_taken.contains(&old_key) && new_taken.insert(new_key) {
            old_taken.insert(old_key);
            pairs.push((old, new));
        }
    }
    pairs
}
