//! Says which files of several reports are one source file. To take two files for one would let the tests of either cover
//! the other, so in doubt they are two.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::paths::{below, ending, shared_parts, sources};
use super::placing::{PlacedFile, PlacedReport};
use crate::model::items::{FileCoverage, is_absolute};

/// Files are looked up by this many of their last parts, the most first, so that each finds the one that it is most like.
const ENDINGS: [usize; 8] = [usize::MAX, 8, 6, 5, 4, 3, 2, 1];

/// Bounds the source folders, the spellings and the namesakes that one file is compared by.
const MOST_COMPARED: usize = 8;

/// A hash of the lines and the functions that a report lists for a file, whether they ran or not.
pub fn shape(file: &FileCoverage) -> u64 {
    let mut hasher = DefaultHasher::new();
    for of_one_line in file.line_probes.chunk_by(|one, next| one.line == next.line) {
        of_one_line.first().map(|probe| probe.line).hash(&mut hasher);
    }
    (file.line_probes.is_empty().then_some(file.lines.total), &file.functions).hash(&mut hasher);
    hasher.finish()
}

/// One report's mention of a file.
#[derive(PartialEq)]
struct Mention<'a> {
    dialect: &'static str,
    shape: u64,
    path: &'a str,
    /// It is present if another module of the report has this path too.
    module: Option<u32>,
    /// The path below each source folder.
    spellings: Vec<String>,
}

#[derive(Default)]
struct Source<'a> {
    mentions: Vec<Mention<'a>>,
    /// The number of the last report that has it. No report has a file under two spellings.
    report: usize,
}

/// Gives each source file a number.
#[derive(Default)]
pub struct Identities<'a> {
    paths_are_files: bool,
    sources: Vec<Source<'a>>,
    by_place: HashMap<(&'static str, &'a str), usize>,
    by_ending: HashMap<u64, Vec<usize>>,
    paths: HashSet<(&'static str, &'a str)>,
    /// The paths that stand for several files.
    pub namesakes: BTreeSet<&'a str>,
}

impl<'a> Identities<'a> {
    pub fn new(paths_are_files: bool) -> Self {
        Self { paths_are_files, ..Self::default() }
    }

    /// The numbers of these files of the report, in their order. Each report has a number of its own.
    pub fn of(&mut self, number: usize, report: &PlacedReport<'_>, files: &[&'a PlacedFile<'a>]) -> Vec<usize> {
        let dialect = report.file.report.dialect;
        let mut found = Vec::new();
        for namesakes in files.chunk_by(|one, next| one.coverage.path == next.coverage.path) {
            for &file in namesakes {
                let path = file.coverage.path.as_str();
                found.push(match file.place() {
                    Some(place) => (Some(self.at_place(dialect, place)), None),
                    None => {
                        let spellings = sources(report.coverage).take(MOST_COMPARED).map(|source| below(source, path));
                        let (shape, module) =
                            (shape(file.coverage), (namesakes.len() > 1).then_some(file.coverage.module));
                        (None, Some(Mention { dialect, shape, path, module, spellings: spellings.collect() }))
                    }
                });
            }
        }
        for parts in ENDINGS {
            for (source, mention) in found.iter_mut().filter(|(source, _)| source.is_none()) {
                *source = mention.as_ref().and_then(|mention| self.claim(number, mention, parts));
            }
        }
        let mut numbers = Vec::new();
        for (source, mention) in found {
            let source = source.unwrap_or_else(|| self.add_source(number, mention.as_ref()));
            if let Some(mention) = mention {
                self.remember(source, mention);
            }
            numbers.push(source);
        }
        numbers
    }

    fn at_place(&mut self, dialect: &'static str, place: &'a str) -> usize {
        *self.by_place.entry((dialect, place)).or_insert_with(|| {
            self.sources.push(Source::default());
            self.sources.len() - 1
        })
    }

    fn add_source(&mut self, report: usize, mention: Option<&Mention<'a>>) -> usize {
        if let Some(&Mention { dialect, path, .. }) = mention
            && !self.paths.insert((dialect, path))
        {
            self.namesakes.insert(path);
        }
        self.sources.push(Source { mentions: Vec::new(), report });
        self.sources.len() - 1
    }

    /// Finds the file that an earlier report has under a path that ends alike.
    fn claim(&mut self, report: usize, mention: &Mention<'_>, parts: usize) -> Option<usize> {
        let is_it = |source: &Source<'_>| {
            source.report != report && source.mentions.iter().all(|known| self.are_one(known, mention))
        };
        let lists = self.keys(mention, parts).into_iter().filter_map(|key| self.by_ending.get(&key));
        let mut candidates = lists.flat_map(|list| list.iter().take(MOST_COMPARED).copied());
        let number = candidates.find(|number| self.sources.get(*number).is_some_and(is_it))?;
        self.sources.get_mut(number)?.report = report;
        Some(number)
    }

    fn remember(&mut self, number: usize, mention: Mention<'a>) {
        let is_wanted =
            |source: &Source<'_>| source.mentions.len() < MOST_COMPARED && !source.mentions.contains(&mention);
        if !self.sources.get(number).is_some_and(is_wanted) {
            return;
        }
        for parts in ENDINGS {
            for key in self.keys(&mention, parts) {
                let list = self.by_ending.entry(key).or_default();
                if list.len() < MOST_COMPARED && !list.contains(&number) {
                    list.push(number);
                }
            }
        }
        if let Some(source) = self.sources.get_mut(number) {
            source.mentions.push(mention);
        }
    }

    fn keys(&self, mention: &Mention<'_>, parts: usize) -> Vec<u64> {
        let shape = (!self.paths_are_files).then_some(mention.shape);
        let key = |path: &str| {
            let mut hasher = DefaultHasher::new();
            (mention.dialect, shape, mention.module, ending(path, parts)).hash(&mut hasher);
            hasher.finish()
        };
        mention
            .spellings
            .iter()
            .map(String::as_str)
            .chain(self.paths_are_files.then_some(mention.path))
            .map(key)
            .collect()
    }

    fn are_one(&self, one: &Mention<'_>, other: &Mention<'_>) -> bool {
        let is_alike = one.shape == other.shape;
        if (one.dialect, one.module) != (other.dialect, other.module) || !(is_alike || self.paths_are_files) {
            return false;
        }
        let is_spelled = |own: &String| other.spellings.iter().any(|others| are_spellings(own, others, is_alike));
        (self.paths_are_files && one.path == other.path) || one.spellings.iter().any(is_spelled)
    }
}

/// Whether two paths may be one file's. It takes one more part in common if the reports list other lines for them.
fn are_spellings(one: &str, other: &str, is_alike: bool) -> bool {
    let (shared, more) = (shared_parts(one, other), usize::from(!is_alike));
    let parts = |path: &str| path.split('/').count();
    match (is_absolute(one), is_absolute(other)) {
        _ if one == other => true,
        (false, false) => false,
        (true, false) => shared == parts(other) && shared > more,
        (false, true) => shared == parts(one) && shared > more,
        (true, true) if machine(one) != machine(other) => shared >= 2 + more,
        // Below one top folder, two packages are likelier than two checkouts, unless a runner has numbered its folders.
        (true, true) => {
            let has_digit = |part: &str| part.contains(|c: char| c.is_ascii_digit());
            let mut differing = one.split('/').zip(other.split('/')).filter(|(own, others)| own != others);
            shared >= 3 + more
                && parts(one) == parts(other)
                && differing.all(|(own, others)| has_digit(own) || has_digit(others))
        }
    }
}

/// The start of an absolute path, in which two sorts of runner differ: its drive or top folder, and the user of a home folder.
fn machine(path: &str) -> [Option<&str>; 2] {
    let mut parts = path.split('/').filter(|part| !part.is_empty());
    let top = parts.next();
    [top, parts.next().filter(|_| matches!(top, Some("home" | "Users")))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_spellings_share_more_parts_if_their_lines_differ() {
        // Each case has the answer for files whose lines are alike, and then for those whose lines differ.
        for (one, other, expected) in [
            ("/ci/src/a", "src/a", [true, true]),
            ("/ci/src/a", "a", [true, false]),
            ("/ci/src/x/a", "lib/x/a", [false, false]),
            ("/home/kim/src/a", "/home/ci/src/a", [true, false]),
            ("/one/a", "/other/a", [false, false]),
            ("/ci/1/shop/src/a", "/ci/work/shop/src/a", [true, false]),
            ("/ci/1/src/a", "/ci/2/src/a", [false, false]),
        ] {
            for (one, other) in [(one, other), (other, one)] {
                assert_eq!(
                    [true, false].map(|is_alike| are_spellings(one, other, is_alike)),
                    expected,
                    "{one} {other}"
                );
            }
        }
    }
}
