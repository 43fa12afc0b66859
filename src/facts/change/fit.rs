//! Matches the paths of a report to those of the repository, by whole parts and with letter case. A *fit* drops one prefix
//! and adds another, for all the paths together, so that no file borrows the lines of a namesake.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Each path is held against all its namesakes, and thousands of files may be called `index.js`. The paths with the fewest
/// come first, and these many pairs for each path are enough to find the fits that are worth counting.
const PAIRS_FOR_EACH_PATH: usize = 32;
const PAIRS_AT_LEAST: usize = 20_000;
const FITS_COUNTED: usize = 16;

#[derive(Debug, Default)]
pub struct RepositoryFiles {
    paths: HashSet<Box<str>>,
    by_name: HashMap<Box<str>, Vec<Box<str>>>,
}

#[derive(Clone, Debug)]
pub struct Fit<'a> {
    repository: &'a RepositoryFiles,
    /// Each is empty or ends with `/`.
    dropped: String,
    added: &'a str,
}

/// Two folders of the repository that the paths fit equally well.
#[derive(Clone, Debug)]
pub struct Tie(pub [String; 2]);

impl RepositoryFiles {
    pub fn of(paths: impl IntoIterator<Item = String>) -> Self {
        let mut files = Self::default();
        for path in paths {
            if files.paths.insert(path.as_str().into()) {
                files.by_name.entry(name_of(&path).into()).or_default().push(path.into());
            }
        }
        files
    }

    /// In no order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(|path| &**path)
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    /// The fit that places most paths wins. Among those, one that adds nothing does, and then the one that drops least. If no
    /// path has a namesake, the fit places none.
    ///
    /// With a `root`, paths begin there unless another fit places far more. Otherwise it only decides between fits that drop
    /// as much, since a scope's report may well be about a file outside it.
    pub fn fit<'p>(&self, paths: impl IntoIterator<Item = &'p str>, root: Option<&str>) -> Result<Fit<'_>, Tie> {
        let root = root.filter(|root| !root.is_empty()).map_or(String::new(), |root| format!("{root}/"));
        let paths: BTreeSet<_> = paths.into_iter().map(tidy).collect();
        let mut ranked = Vec::new();
        for (dropped, added) in self.likely_fits(&paths, &root) {
            let fit = Fit { repository: self, dropped: dropped.to_owned(), added };
            let placed = paths.iter().filter(|path| fit.place(path).is_some()).count();
            ranked.push((placed, fit));
        }
        let most = ranked.iter().map(|(placed, _)| *placed).max().unwrap_or(0);
        let rank = |(placed, fit): (usize, _)| {
            let Fit { dropped, added, .. } = &fit;
            let is_as_told = !root.is_empty() && dropped.is_empty() && *added == root && 2 * placed >= most;
            let is_inside = !root.is_empty() && added.starts_with(&root) && !dropped.starts_with("../");
            let (adds_nothing, drop) = (root.starts_with(added), Reverse(dropped.matches('/').count()));
            (
                (
                    is_as_told,
                    placed,
                    adds_nothing || !root.is_empty(),
                    drop,
                    is_inside,
                    adds_nothing,
                    Reverse(added.len() * usize::from(adds_nothing)),
                ),
                fit,
            )
        };
        let mut ranked: Vec<_> = ranked.into_iter().map(rank).collect();
        ranked.sort_by(|(one, _), (other, _)| other.cmp(one));
        let mut ranked = ranked.into_iter();
        match (ranked.next(), ranked.next()) {
            // Two fits that add the same differ in the paths that they place, so neither takes a file for another.
            (Some((rank, one)), Some((next, other))) if rank == next && one.added != other.added => {
                Err(Tie([one.added, other.added].map(|folder| folder.trim_end_matches('/').to_owned())))
            }
            (Some((_, best)), _) => Ok(best),
            (None, _) => Ok(Fit { repository: self, dropped: "\0".into(), added: "" }),
        }
    }

    fn likely_fits<'p>(&self, paths: &'p BTreeSet<Cow<'_, str>>, root: &str) -> Vec<(&'p str, &str)> {
        let mut pairs: Vec<_> =
            paths.iter().filter_map(|path| Some((path, self.by_name.get(name_of(path))?))).collect();
        pairs.sort_by_key(|(_, namesakes)| namesakes.len());
        let (mut votes, mut budget) = (HashMap::<_, usize>::new(), PAIRS_AT_LEAST + PAIRS_FOR_EACH_PATH * paths.len());
        for (path, namesakes) in pairs {
            for namesake in namesakes {
                *votes.entry(prefixes(path, namesake)).or_default() += 1;
            }
            budget = budget.saturating_sub(namesakes.len());
            if budget == 0 {
                break;
            }
        }
        let mut fits: Vec<_> = votes.into_iter().collect();
        fits.sort_by_key(|&((dropped, added), votes)| {
            let is_as_told = dropped.is_empty() && added == root;
            (
                !is_as_told,
                Reverse(votes),
                !root.starts_with(added),
                !added.starts_with(root),
                dropped.len(),
                dropped,
                added,
            )
        });
        fits.into_iter().take(FITS_COUNTED).map(|(fit, _)| fit).collect()
    }
}

impl<'a> Fit<'a> {
    /// What it drops, and what it adds.
    pub fn prefixes(&self) -> (&str, &str) {
        (&self.dropped, self.added)
    }

    /// The repository's path of a report's path, if the repository has that file.
    pub fn place(&self, path: &str) -> Option<&'a str> {
        let path = format!("{}{}", self.added, tidy(path).strip_prefix(&self.dropped)?);
        self.repository.paths.get(&*tidy(&path)).map(|path| &**path)
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What stands before the longest end that two paths share.
fn prefixes<'a, 'b>(one: &'a str, other: &'b str) -> (&'a str, &'b str) {
    let shared = one.rsplit('/').zip(other.rsplit('/')).take_while(|(own, others)| own == others);
    let length = shared.map(|(part, _)| part.len() + 1).sum::<usize>().saturating_sub(1);
    (one.get(..one.len() - length).unwrap_or_default(), other.get(..other.len() - length).unwrap_or_default())
}

/// With slashes, and without the parts `.` and those that `..` takes back.
fn tidy(path: &str) -> Cow<'_, str> {
    if !path.contains(['\\']) && !path.contains("./") && !path.contains("//") {
        return path.into();
    }
    let mut parts = Vec::from_iter(path.starts_with(['/', '\\']).then_some(""));
    for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| !matches!(*last, "" | "..")) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the first of the paths is placed.
    fn place(files: &str, paths: &str, root: Option<&str>) -> Option<String> {
        let repository = RepositoryFiles::of(files.split(' ').map(str::to_owned));
        repository.fit(paths.split(' '), root).ok()?.place(paths.split(' ').next()?).map(str::to_owned)
    }

    #[test]
    fn a_root_decides_unless_another_fit_places_more_than_twice_as_many() {
        let files = "a/w a/x w x y z a/src/v b/src/v";
        for (paths, expected) in [("w x y z", "a/w"), ("x y z", "x"), ("v", "a/src/v")] {
            assert_eq!(place(files, paths, Some("a")).as_deref(), Some(expected), "{paths}");
        }
        assert_eq!(place("x lib/src/x", "src/x", None).as_deref(), Some("x"));
    }

    #[test]
    fn the_right_fit_is_found_among_any_number_of_namesakes() {
        let packages = |file: &str| Vec::from_iter((10..50).map(|number| format!("p{number}/{file}"))).join(" ");
        let (index, main) = (packages("index"), packages("main"));
        for (files, paths, root, expected) in [
            (format!("{index} z/index z/main"), "index main", None, "z/index"),
            (format!("{index} {main} z/index"), "index main", Some("z"), "z/index"),
            (format!("{index} index"), "index", None, "index"),
            (format!("{index} z/index"), "index", Some("z/sub"), "z/index"),
            (format!("{index} z/src/index"), "index", Some("z"), "z/src/index"),
        ] {
            assert_eq!(place(&files, paths, root).as_deref(), Some(expected));
        }
    }

    #[test]
    fn each_spelling_of_a_path_is_tidied() {
        assert_eq!(
            ["a\\b", "./a/b", "a//b", "a/c/../b", "../../a", "/../a"].map(tidy),
            ["a/b", "a/b", "a/b", "a/b", "../../a", "/../a"]
        );
    }
}
