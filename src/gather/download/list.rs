//! A checksum list or an evidence bundle, as far as it speaks of one file. No path in it is ever opened.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::name::Name;
use crate::formats::checksums::{self, Line, names};
use crate::model::{Code, Finding, Place, quote};
use crate::trust::Attempt;
use crate::util::digest::{Algorithm, Digest};

/// In the index, this stands for any digest.
const ANY: &[u8] = &[];

pub struct List {
    /// Its name in its folder, and its path as a report shows it.
    pub name: String,
    pub path: String,
    pub bytes: Vec<u8>,
    /// Its signatures are only checked once it covers a file.
    pub attempts: OnceLock<Vec<Attempt>>,
    /// Whether it holds only lone digests, so that nothing but its own name says which file it is about.
    pub is_nameless: bool,
    /// With their numbers.
    lines: Vec<(usize, Line)>,
    /// For each digest and name, the first line of each algorithm. Thousands of files may share a name or a digest, and
    /// must not each look at the lines of all the others.
    index: BTreeMap<(Box<[u8]>, Name), Vec<usize>>,
    /// The algorithms of all lines, and those that their digests might be instead.
    pub algorithms: BTreeSet<Algorithm>,
    pub other_algorithms: BTreeSet<Algorithm>,
}

/// The name under which a file is looked for in one list.
pub struct Sought<'a> {
    pub name: Name,
    /// Whether that is its whole path from the list's folder, and not only the last part.
    pub is_whole: bool,
    /// Whether a listed path is that of another file on disk.
    pub is_another_file: Box<dyn Fn(&str) -> bool + 'a>,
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

fn agrees(line: &Line, digests: &[Digest]) -> bool {
    digests
        .iter()
        .any(|digest| line.digest == *digest || (line.is_guessed && line.digest.as_bytes() == digest.as_bytes()))
}

impl List {
    /// Nothing, if no line is a checksum. Other lines do not matter, since they can cover no file.
    pub fn parse(name: &str, path: String, bytes: Vec<u8>) -> Option<Self> {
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

    pub fn new(name: &str, path: String, bytes: Vec<u8>, lines: Vec<(usize, Line)>) -> Self {
        let mut index = BTreeMap::<_, Vec<usize>>::new();
        let (mut algorithms, mut other_algorithms) = (BTreeSet::new(), BTreeSet::new());
        let sort = |at: usize| lines.get(at).map(|(_, line)| (line.digest.algorithm(), line.is_guessed));
        for (at, (_, line)) in lines.iter().enumerate() {
            let name = line.path.as_deref().map_or_else(Name::default, Name::of);
            for digest in [ANY, line.digest.as_bytes()] {
                let known = index.entry((digest.into(), name.clone())).or_default();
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
        let (name, attempts) = (name.to_owned(), OnceLock::new());
        Self { name, path, bytes, attempts, is_nameless: false, lines, index, algorithms, other_algorithms }
    }

    fn lines_of(&self, digest: &[u8], name: &Name) -> impl Iterator<Item = &(usize, Line)> + use<'_> {
        let found = self.index.get(&(digest.into(), name.clone()));
        found.into_iter().flatten().filter_map(|at| self.lines.get(*at))
    }

    /// The names that are listed with this digest, and that end with `end`.
    fn names_ending(&self, digest: &[u8], end: Name) -> impl Iterator<Item = Name> {
        let following = self.index.range((digest.into(), end.clone())..).map(|(key, _)| key);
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
        self.fitting(ANY, sought).next().is_some()
    }

    /// The lines of a name that have one of the file's digests.
    fn agreeing(&self, name: &Name, digests: &[Digest]) -> impl Iterator<Item = &Line> {
        let lines = digests.iter().flat_map(|digest| self.lines_of(digest.as_bytes(), name));
        lines.map(|(_, line)| line).filter(|line| agrees(line, digests))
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
    pub fn says(&self, sought: Option<&Sought<'_>>, shown: &str, digests: &[Digest]) -> Says {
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
                return Says::Changed(self.mismatch(*number, line, shown, digests).into());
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

    fn mismatch(&self, number: usize, line: &Line, shown: &str, digests: &[Digest]) -> Finding {
        let finding = crate::read::digest_mismatch(shown, &line.digest, digests, Code::HashMismatch);
        let finding =
            finding.unwrap_or_else(|| Finding::new(Code::HashMismatch, format!("{} has changed", quote(shown))));
        let help = format!("Download it again. If it still differs from {}, do not use it.", quote(&self.path));
        finding.against(Place::line(&self.path, number)).help(help)
    }
}
