//! Finds the patterns that match a name, in a time that does not grow with the number of the others.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;

use super::pattern::Pattern;
use super::text::folders_above;

#[derive(Clone, Debug, Default)]
pub struct PatternIndex {
    exact: HashMap<String, Vec<usize>>,
    /// Each pattern with a `*` is filed under one literal piece of it, which a name must hold to match.
    by_piece: IndexMap<String, Vec<(usize, Pattern)>>,
    /// It finds those pieces in a name. Without it, every pattern is tried.
    finder: Option<AhoCorasick>,
}

impl PatternIndex {
    /// Each pattern comes with a number, which several may share.
    pub fn new(patterns: impl IntoIterator<Item = (usize, String)>) -> Self {
        let (mut index, mut starred) = (Self::default(), Vec::new());
        for (number, pattern) in patterns {
            if pattern.contains('*') {
                starred.push((number, pattern));
            } else {
                index.exact.entry(pattern).or_default().push(number);
            }
        }
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for piece in starred.iter().flat_map(|(_, pattern)| pattern.split('*')) {
            *uses.entry(piece).or_default() += 1;
        }
        for (number, pattern) in &starred {
            // The start will not always do, since thousands of patterns may begin with `pkg:npm/*`.
            let pieces = pattern.split('*').filter(|piece| !piece.is_empty());
            let rarest = pieces.min_by_key(|piece| (uses.get(piece), std::cmp::Reverse(piece.len())));
            let filed = index.by_piece.entry(rarest.unwrap_or_default().to_owned()).or_default();
            filed.push((*number, Pattern::new(pattern)));
        }
        if !starred.is_empty() {
            index.finder = AhoCorasick::new(index.by_piece.keys()).ok();
        }
        index
    }

    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.by_piece.is_empty()
    }

    /// A pattern that names a folder names all that it holds.
    pub fn names_path(&self, path: &str) -> bool {
        !self.is_empty() && folders_above(path).chain([path]).any(|path| self.matching(path).next().is_some())
    }

    /// Whether a pattern without a `*` is this very name.
    pub fn has_exactly(&self, name: &str) -> bool {
        self.exact.contains_key(name)
    }

    /// The numbers of the patterns that match, in no order.
    pub fn matching<'a>(&'a self, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        let pieces: HashSet<_> = match self.finder.as_ref().map(|finder| finder.try_find_overlapping_iter(name)) {
            Some(Ok(found)) => found.map(|piece| piece.pattern().as_usize()).collect(),
            _ => (0..self.by_piece.len()).collect(),
        };
        let candidates = pieces.into_iter().filter_map(|piece| self.by_piece.get_index(piece)).flat_map(|(_, all)| all);
        let starred = candidates.filter(|(_, pattern)| pattern.matches(name)).map(|(number, _)| *number);
        self.exact.get(name).into_iter().flatten().copied().chain(starred)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_trying_each_pattern_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            |letters: &[char]| -> String { (0..random.usize(..6)).map(|_| random.choice(letters).unwrap()).collect() };
        let patterns: Vec<_> = (0..300).map(|_| text(&['a', 'b', 'é', '*'])).collect();
        let index = PatternIndex::new(patterns.iter().cloned().enumerate());
        for _ in 0..300 {
            let name = text(&['a', 'b', 'é']);
            let mut found: Vec<_> = index.matching(&name).collect();
            found.sort_unstable();
            let expected = patterns.iter().enumerate().filter(|(_, pattern)| Pattern::new(pattern).matches(&name));
            assert_eq!(found, expected.map(|(number, _)| number).collect::<Vec<_>>(), "{name}");
        }
    }
}
