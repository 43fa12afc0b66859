//! A checksum list or an evidence bundle, as far as it speaks of one file. No path in it is ever opened.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use crate::formats::checksums::{self, Line};
use crate::model::{Code, Finding, Place, quote};
use crate::trust::Attempt;
use crate::util::digest::{Algorithm, Digest};
use crate::util::text::nfc;

pub struct List {
    /// Its name in its folder, and its path as a report shows it.
    pub name: String,
    pub path: String,
    pub bytes: Vec<u8>,
    /// Its signatures are only checked once it covers a file.
    pub attempts: OnceLock<Vec<Attempt>>,
    /// With their numbers. A path has `/` between its parts, and is in the normal form.
    lines: Vec<(usize, Line)>,
    by_path: HashMap<String, Vec<usize>>,
    /// For each last part of a path: its first line, and the algorithms of all its lines.
    by_last_part: HashMap<String, (usize, BTreeSet<Algorithm>)>,
    by_digest: HashMap<Box<[u8]>, Vec<usize>>,
    /// The strong algorithms of all lines, and those that their digests might be instead.
    algorithms: BTreeSet<Algorithm>,
    other_algorithms: BTreeSet<Algorithm>,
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

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn fits(line: &Line, digests: &[Digest]) -> bool {
    digests
        .iter()
        .any(|digest| line.digest == *digest || (line.is_guessed && line.digest.as_bytes() == digest.as_bytes()))
}

impl List {
    /// Nothing, if no line is a checksum. Other lines do not matter, since they can cover no file.
    pub fn parse(name: &str, path: String, bytes: Vec<u8>) -> Option<Self> {
        let lines = checksums::readable_lines(name, &bytes);
        if lines.is_empty() { None } else { Some(Self::new(name, path, bytes, lines)) }
    }

    pub fn new(name: &str, path: String, bytes: Vec<u8>, mut lines: Vec<(usize, Line)>) -> Self {
        let (mut by_path, mut by_digest) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        let mut by_last_part = HashMap::new();
        let (mut algorithms, mut other_algorithms) = (BTreeSet::new(), BTreeSet::new());
        for (index, (_, line)) in lines.iter_mut().enumerate() {
            if let Some(path) = &mut line.path {
                *path = nfc(path.replace('\\', "/").trim_start_matches("./"));
                by_path.entry(path.clone()).or_default().push(index);
                let (_, algorithms) =
                    by_last_part.entry(last_part(path).to_owned()).or_insert((index, BTreeSet::new()));
                algorithms.insert(line.digest.algorithm());
            }
            by_digest.entry(line.digest.as_bytes().into()).or_default().push(index);
            if !line.digest.algorithm().is_weak() {
                algorithms.insert(line.digest.algorithm());
                other_algorithms.extend(line.digest.algorithm().of_same_length().filter(|_| line.is_guessed));
            }
        }
        let (name, attempts) = (name.to_owned(), OnceLock::new());
        Self { name, path, bytes, attempts, lines, by_path, by_last_part, by_digest, algorithms, other_algorithms }
    }

    fn lines_at<'a>(&'a self, indexes: Option<&'a Vec<usize>>) -> impl Iterator<Item = &'a (usize, Line)> {
        indexes.into_iter().flatten().filter_map(|index| self.lines.get(*index))
    }

    /// `path` leads from the list's folder to the file, here and below.
    pub fn names(&self, path: &str) -> bool {
        self.by_last_part.contains_key(last_part(path))
    }

    pub fn names_exactly(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
    }

    /// The algorithms of the lines that name the file.
    pub fn algorithms_for(&self, path: &str) -> impl Iterator<Item = Algorithm> + use<'_> {
        self.by_last_part.get(last_part(path)).into_iter().flat_map(|(_, algorithms)| algorithms).copied()
    }

    pub fn strong_algorithms(&self) -> &BTreeSet<Algorithm> {
        &self.algorithms
    }

    pub fn other_algorithms(&self) -> &BTreeSet<Algorithm> {
        &self.other_algorithms
    }

    /// A line of a listed path that the file contradicts. The file must fit the path in each of its algorithms, since
    /// a matching MD5 makes up for no SHA-256.
    fn contradiction(&self, listed: &str, digests: &[Digest]) -> Option<&(usize, Line)> {
        let lines = || self.lines_at(self.by_path.get(listed));
        let fitting: BTreeSet<_> =
            lines().filter(|(_, line)| fits(line, digests)).map(|(_, line)| line.digest.algorithm()).collect();
        lines().find(|(_, line)| !fitting.contains(&line.digest.algorithm()))
    }

    /// `path` is absent if the caller gave only a digest. `shown` is the file's name in a report.
    pub fn says(&self, path: Option<&str>, shown: &str, digests: &[Digest]) -> Says {
        // The lines of this very path come first, so that thousands of equal files do not each look at all the others.
        let own = path.and_then(|path| self.by_path.get(path));
        let matching = || {
            let indexes = [own].into_iter().chain(digests.iter().map(|digest| self.by_digest.get(digest.as_bytes())));
            indexes.flat_map(|found| self.lines_at(found)).map(|(_, line)| line).filter(|line| fits(line, digests))
        };
        let namesake = path.and_then(|path| self.by_last_part.get(last_part(path)));
        let is_namesake = |listed: &&str| path.is_some_and(|path| last_part(listed) == last_part(path));

        // Of the listed paths that end in the file's name, one must fit.
        let mut namesakes = matching().filter_map(|line| line.path.as_deref()).filter(is_namesake);
        if let Some((first, _)) = namesake
            && !namesakes.any(|listed| self.contradiction(listed, digests).is_none())
            && let Some((_, Line { path: Some(listed), .. })) =
                self.lines.get(*own.and_then(|own| own.first()).unwrap_or(first))
            && let Some((number, line)) = self.contradiction(listed, digests)
        {
            return Says::Changed(self.mismatch(*number, line, shown, digests).into());
        }

        // Where the list has this very path, a namesake in another folder is another file.
        let has_own_name = |line: &Line| match (line.path.as_deref(), path) {
            (Some(listed), Some(path)) => listed == path || (own.is_none() && is_namesake(&listed)),
            _ => true,
        };
        let strong = || matching().filter(|line| !line.digest.algorithm().is_weak());
        match strong().next() {
            Some(_) if strong().any(has_own_name) => Says::Covers { other_name: None },
            Some(line) => Says::Covers { other_name: line.path.clone() },
            None if namesake.is_none() => Says::Nothing,
            None => Says::Weak,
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
