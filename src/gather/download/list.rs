//! A checksum list, an index or an evidence bundle, as far as it speaks of one file. No path in it is ever opened.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::index::{Index, Parser};
use super::name::{Name, Sought};
use crate::formats::checksums::indexes::{self, Entry, Lists};
use crate::formats::checksums::{self, Line, names};
use crate::model::{Code, Finding, Place, quote};
use crate::read::{digest_mismatch, size_mismatch};
use crate::trust::{Attempt, TrustPolicy};
use crate::util::digest::{Algorithm, Digest};
use crate::util::time::{self, Time};

/// In the index, this stands for any digest.
const ANY: &[u8] = &[];

/// The empty indexes of a suite all have one digest.
const MOST_EQUAL_INDEXES: usize = 1_000;

pub struct List {
    /// Its name in its folder, and its path as a report shows it.
    pub name: String,
    pub path: String,
    /// Empty if they were not kept. Only the digests that are known by then can pin it.
    pub bytes: Vec<u8>,
    pub size: u64,
    digests: Mutex<Vec<Digest>>,
    /// Whether the caller named it, so that it need not lie where its paths begin.
    pub is_apart: bool,
    /// If it is an index, that has its entries, and there are no lines.
    pub index: Option<Arc<Index>>,
    /// Its chains are followed once for all its files.
    ends: Mutex<HashMap<Route, Arc<Ends>>>,
    /// Its signatures are only checked once it covers a file.
    pub attempts: OnceLock<Vec<Attempt>>,
    /// Whether it holds only lone digests, so that nothing but its own name says which file it is about.
    pub is_nameless: bool,
    /// With their numbers.
    lines: Vec<(usize, Line)>,
    /// For each digest and name, the first line of each algorithm. Thousands of files may share a name or a digest, and
    /// must not each look at the lines of all the others.
    by_digest: BTreeMap<(Box<[u8]>, Name), Vec<usize>>,
    /// The algorithms of all lines, and those that their digests might be instead.
    pub algorithms: BTreeSet<Algorithm>,
    pub other_algorithms: BTreeSet<Algorithm>,
}

/// All that the chains from a list depend on.
#[derive(PartialEq, Eq, Hash)]
pub struct Route {
    pub scope: usize,
    /// How many lists a chain may still have.
    pub room: u64,
    /// The folder that the caller named, and the lowest one from there on that has lists.
    pub top: Option<PathBuf>,
    pub lowest: Option<PathBuf>,
}

/// A signature of a list, or of the last of the lists that pin it.
#[derive(Clone)]
pub struct End {
    pub pinned_by: Vec<String>,
    pub attempt: Attempt,
    /// Its place among the signatures of that list.
    pub number: usize,
    /// The finding, if a list on the way has run out.
    pub expired: Option<Finding>,
}

#[derive(Default)]
pub struct Ends {
    pub all: Vec<End>,
    /// Why a list that speaks of one on the way does not vouch for it.
    pub broken: Option<Finding>,
    /// Whether more lists pin one on the way than were followed.
    pub is_cut: bool,
    /// The last of the lists that pin it, which is the one to lack a signature if there is none.
    pub unsigned: Option<String>,
}

impl Ends {
    pub fn has_trusted(&self, trust: &TrustPolicy) -> bool {
        self.all.iter().any(|end| end.attempt.is_trusted(trust))
    }
}

/// What a list says of a file.
pub enum Says {
    Nothing,
    /// It has a strong digest of the file. `other_name` is given if that is only under another name.
    Covers {
        other_name: Option<String>,
    },
    /// It has only the file's MD5 or SHA-1.
    Weak,
    Changed(Box<Finding>),
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

impl List {
    /// Nothing, if no line is a checksum. Other lines do not matter, since they can cover no file.
    pub fn parse(name: &str, path: String, bytes: Vec<u8>) -> Option<Self> {
        if indexes::starting(&bytes).is_some() {
            let index = Parser::default().parse(&path, &bytes)?;
            return Some(Self::of_index(name, path, bytes, index));
        }
        let lines = checksums::readable_lines(name, &bytes);
        if lines.is_empty() {
            return None;
        }
        // In `app.sha256`, a lone digest is read as that of `app`. Read without the list's name, it has no path.
        let subject = names::subject_of(name);
        let is_nameless = lines.iter().all(|(_, line)| line.path.as_deref() == subject)
            && !checksums::readable_lines("", &bytes)
                .iter()
                .any(|(_, line)| subject.is_some() && line.path.as_deref() == subject);
        Some(Self { is_nameless, ..Self::new(name, path, bytes, lines) })
    }

    /// A list that the caller named, which may also be a compressed index.
    pub fn parse_named(name: &str, path: String, bytes: Vec<u8>) -> Option<Self> {
        let list = match Parser::default().parse(&path, &bytes) {
            Some(index) => Self::of_index(name, path, bytes, index),
            None => Self::parse(name, path, bytes)?,
        };
        Some(Self { is_apart: true, ..list })
    }

    pub fn new(name: &str, path: String, bytes: Vec<u8>, lines: Vec<(usize, Line)>) -> Self {
        let mut by_digest = BTreeMap::<_, Vec<usize>>::new();
        let (mut algorithms, mut other_algorithms) = (BTreeSet::new(), BTreeSet::new());
        let sort = |at: usize| lines.get(at).map(|(_, line)| (line.digest.algorithm(), line.is_guessed));
        for (at, (_, line)) in lines.iter().enumerate() {
            let name = line.path.as_deref().map_or_else(Name::default, Name::of);
            for digest in [ANY, line.digest.as_bytes()] {
                let known = by_digest.entry((digest.into(), name.clone())).or_default();
                if known.iter().all(|earlier| sort(*earlier) != sort(at)) {
                    known.push(at);
                }
            }
            let algorithm = line.digest.algorithm();
            algorithms.insert(algorithm);
            if line.is_guessed && !algorithm.is_weak() {
                other_algorithms.extend(algorithm.of_same_length());
            }
        }
        Self {
            name: name.to_owned(),
            path,
            size: bytes.len() as u64,
            bytes,
            digests: Mutex::default(),
            is_apart: false,
            index: None,
            ends: Mutex::default(),
            attempts: OnceLock::new(),
            is_nameless: false,
            lines,
            by_digest,
            algorithms,
            other_algorithms,
        }
    }

    pub fn of_index(name: &str, path: String, bytes: Vec<u8>, index: Arc<Index>) -> Self {
        Self { algorithms: index.algorithms(), index: Some(index), ..Self::new(name, path, bytes, Vec::new()) }
    }

    /// What it lists, if it is an index.
    pub fn lists(&self) -> Option<Lists> {
        self.index.as_ref().map(|index| index.lists)
    }

    /// Whether it is meant as a list. A program that a trusted list names may have a checksum among its lines too.
    pub fn may_be_pinned(&self) -> bool {
        self.index.is_some()
            || self.is_apart
            || names::is_only_a_list(&self.name)
            || checksums::is_nothing_but_checksums(&self.bytes)
    }

    /// After this, a list can pin it, but no signature of its own counts.
    pub fn keep_only_digests(&mut self) {
        self.digests(&[Algorithm::Sha256, Algorithm::Sha512].into());
        (self.bytes, self.attempts) = (Vec::new(), Vec::new().into());
    }

    /// The digests of its own bytes, with at least these algorithms if it still has those.
    pub fn digests(&self, algorithms: &BTreeSet<Algorithm>) -> Vec<Digest> {
        let mut known = locked(&self.digests);
        let is_new = |algorithm: &Algorithm| known.iter().all(|digest| digest.algorithm() != *algorithm);
        let new: Vec<_> = algorithms.iter().copied().filter(is_new).collect();
        if !new.is_empty() && !self.bytes.is_empty() {
            known.extend(Digest::all_of(&self.bytes, new));
        }
        known.clone()
    }

    pub fn sha256(&self) -> Option<Digest> {
        self.digests(&[Algorithm::Sha256].into()).into_iter().find(|digest| digest.algorithm() == Algorithm::Sha256)
    }

    /// `follow` asks other lists in turn, so no lock is held while it runs.
    pub fn ends(&self, route: Route, follow: impl FnOnce() -> Ends) -> Arc<Ends> {
        let known = locked(&self.ends).get(&route).cloned();
        known.unwrap_or_else(|| {
            let ends = Arc::new(follow());
            locked(&self.ends).insert(route, ends.clone());
            ends
        })
    }

    /// Whether a file of this scope has found a trusted signer through it.
    pub fn has_led_to_trusted(&self, scope: usize, trust: &TrustPolicy) -> bool {
        locked(&self.ends).iter().any(|(route, ends)| route.scope == scope && ends.has_trusted(trust))
    }

    pub fn expired(&self, now: Time) -> Option<Finding> {
        let until = self.index.as_ref()?.valid_until.filter(|until| *until < now)?;
        let message = format!("{} is past its Valid-Until, {}", quote(&self.path), time::format(until));
        Some(Finding::new(Code::ListExpired, message).in_file(&self.path))
    }

    /// Every path in it, with the number of its line.
    pub fn paths(&self) -> impl Iterator<Item = (usize, &str)> {
        let entries = self.index.iter().flat_map(|index| &index.entries).map(|entry| (entry.line, &*entry.path));
        self.lines.iter().filter_map(|(number, line)| Some((*number, line.path.as_deref()?))).chain(entries)
    }

    /// The names in it that a file with these digests answers to, be it intact or not.
    pub fn names_met(&self, sought: Option<&Sought<'_>>, digests: &[Digest]) -> Vec<Name> {
        let name_of = |entry: &Entry| Name::of(&entry.path);
        let digests_as_bytes = digests.iter().map(Digest::as_bytes);
        let (agreeing, first): (Vec<_>, _) = match (&self.index, sought) {
            (Some(index), Some(sought)) => {
                let entries = index.about(sought).0.into_iter();
                let agreeing = entries.clone().filter(|entry| digests.contains(&entry.digest));
                (agreeing.map(name_of).collect(), entries.map(name_of).next())
            }
            (Some(index), None) => (index.with_digest(digests).map(name_of).collect(), None),
            (None, Some(sought)) => (
                digests_as_bytes.flat_map(|digest| self.fitting(digest, sought).take(1)).collect(),
                self.fitting(ANY, sought).next(),
            ),
            (None, None) => {
                (digests_as_bytes.flat_map(|digest| self.names_ending(digest, Name::default())).collect(), None)
            }
        };
        if agreeing.is_empty() { Vec::from_iter(first) } else { agreeing }
    }

    fn lines_of(&self, digest: &[u8], name: &Name) -> impl Iterator<Item = &(usize, Line)> + use<'_> {
        let found = self.by_digest.get(&(digest.into(), name.clone()));
        found.into_iter().flatten().filter_map(|at| self.lines.get(*at))
    }

    /// The names that are listed with this digest, and that end with `end`.
    fn names_ending(&self, digest: &[u8], end: Name) -> impl Iterator<Item = Name> {
        let following = self.by_digest.range((digest.into(), end.clone())..).map(|(key, _)| key);
        following
            .take_while(move |(found, name)| **found == *digest && name.ends_with(&end))
            .map(|(_, name)| name.clone())
    }

    /// The names that are listed with this digest, and that fit the file: of the two paths, one ends with the other.
    fn fitting(&self, digest: &[u8], sought: &Sought<'_>) -> impl Iterator<Item = Name> {
        // A line with the file's exact path decides alone.
        let is_exact = sought.is_whole && self.lines_of(ANY, &sought.name).next().is_some();
        let others = sought.name.endings().chain(self.names_ending(digest, sought.name.clone()));
        let candidates = is_exact.then(|| sought.name.clone()).into_iter().chain(others.take_while(move |_| !is_exact));
        candidates.filter(move |name| {
            let path = self.lines_of(digest, name).next().and_then(|(_, line)| line.path.as_deref());
            path.is_some_and(|path| is_exact || !(sought.is_another_file)(path))
        })
    }

    /// Whether a line fits the file, whatever its digest.
    pub fn names(&self, sought: &Sought<'_>) -> bool {
        match &self.index {
            Some(index) => !index.about(sought).0.is_empty(),
            None => self.fitting(ANY, sought).next().is_some(),
        }
    }

    /// The lines of a name that have one of the file's digests. One that names its algorithm must have that digest.
    fn agreeing(&self, name: &Name, digests: &[Digest]) -> impl Iterator<Item = &Line> {
        let lines = digests.iter().flat_map(|digest| self.lines_of(digest.as_bytes(), name));
        lines.map(|(_, line)| line).filter(|line| line.is_guessed || digests.contains(&line.digest))
    }

    /// A line of a name that the file contradicts. The file must agree in each algorithm, since a matching MD5 makes up
    /// for no SHA-256. Only if the caller gave a digest in place of a file can there be one that we do not have.
    fn contradiction(&self, name: &Name, digests: &[Digest]) -> Option<&(usize, Line)> {
        self.lines_of(ANY, name).find(|(_, line)| {
            let algorithm = line.digest.algorithm();
            digests.iter().any(|digest| digest.algorithm() == algorithm)
                && !self.agreeing(name, digests).any(|line| line.digest.algorithm() == algorithm)
        })
    }

    /// `sought` is absent for a bare digest, which matches any line. `shown` is the file's name in a report.
    pub fn says(&self, sought: Option<&Sought<'_>>, shown: &str, digests: &[Digest], size: Option<u64>) -> Says {
        if let Some(index) = &self.index {
            return self.index_says(index, sought, shown, digests, size);
        }
        let strong = |name: &Name| self.agreeing(name, digests).find(|line| !line.digest.algorithm().is_weak());
        let mut is_weak = false;
        if let Some(sought) = sought {
            // Of several names that fit, one must have the file's digest.
            for name in digests.iter().flat_map(|digest| self.fitting(digest.as_bytes(), sought)) {
                if self.contradiction(&name, digests).is_some() {
                    continue;
                }
                if strong(&name).is_some() {
                    return Says::Covers { other_name: None };
                }
                is_weak |= self.agreeing(&name, digests).next().is_some();
            }
            let first = self.fitting(ANY, sought).next().filter(|_| !is_weak);
            if let Some((number, line)) = first.and_then(|name| self.contradiction(&name, digests)) {
                return self.changed(*number, digest_mismatch(shown, &line.digest, digests, Code::HashMismatch), shown);
            }
        }
        // A line without a name comes first, and is about whichever file has its digest.
        let strong_digests = digests.iter().filter(|digest| !digest.algorithm().is_weak());
        let mut names = strong_digests.flat_map(|digest| self.names_ending(digest.as_bytes(), Name::default()));
        match names.find_map(|name| strong(&name)) {
            Some(line) if sought.is_none() || line.path.is_none() => Says::Covers { other_name: None },
            _ if is_weak => Says::Weak,
            Some(line) => Says::Covers { other_name: line.path.clone() },
            None => Says::Nothing,
        }
    }

    fn index_says(
        &self,
        index: &Index,
        sought: Option<&Sought<'_>>,
        shown: &str,
        digests: &[Digest],
        size: Option<u64>,
    ) -> Says {
        let difference = |entry: &Entry| {
            let is_comparable = digests.iter().any(|digest| digest.algorithm() == entry.digest.algorithm());
            let of_digest =
                digest_mismatch(shown, &entry.digest, digests, Code::HashMismatch).filter(|_| is_comparable);
            Some((entry.line, of_digest.or_else(|| size_mismatch(shown, entry.size, size?))?))
        };
        let is_strong = |entry: &&Entry| !entry.digest.algorithm().is_weak();
        let (entries, is_exact) = sought.map(|sought| index.about(sought)).unwrap_or_default();
        let agreeing: Vec<_> = entries
            .iter()
            .copied()
            .filter(|entry| digests.contains(&entry.digest) && difference(entry).is_none())
            .collect();
        // Of several entries with a lone file's name, one must agree. Every suite has a `Packages`, so that name says nothing.
        let must_agree = is_exact || (agreeing.is_empty() && index.lists != Lists::Indexes);
        if let Some((line, finding)) = entries.into_iter().filter(|_| must_agree).find_map(difference) {
            return self.changed(line, Some(finding), shown);
        }
        if !agreeing.is_empty() {
            return if agreeing.iter().any(is_strong) { Says::Covers { other_name: None } } else { Says::Weak };
        }
        let is_copy = |entry: &&Entry| {
            index.lists == Lists::Indexes
                && sought.is_some_and(|sought| sought.name.is_copy_of(&entry.path, &entry.digest.hex()))
        };
        let with_digest = || index.with_digest(digests).filter(is_strong);
        let copied = with_digest().take(MOST_EQUAL_INDEXES).find(is_copy);
        let Some(entry) = copied.or_else(|| with_digest().next()) else { return Says::Nothing };
        if let Some((line, finding)) = difference(entry) {
            return self.changed(line, Some(finding), shown);
        }
        let is_renamed = sought.is_some() && copied.is_none();
        Says::Covers { other_name: is_renamed.then(|| entry.path.to_string()) }
    }

    fn changed(&self, number: usize, finding: Option<Finding>, shown: &str) -> Says {
        let finding =
            finding.unwrap_or_else(|| Finding::new(Code::HashMismatch, format!("{} has changed", quote(shown))));
        let help = format!("Download it again. If it still differs from {}, do not use it.", quote(&self.path));
        Says::Changed(finding.against(Place::line(&self.path, number)).help(help).into())
    }
}
