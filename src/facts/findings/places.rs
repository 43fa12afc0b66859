//! Which file of the repository each finding is in.
//!
//! A scan lists few files, and some may be generated ones or those of an image, so the best fit can rest on one namesake. A
//! finding in no file of the repository is always on the change. In doubt, a finding is therefore left without a place.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use crate::facts::change::{Fit, RepositoryFiles, ScopedChange, Tie};
use crate::model::items::{Items, ReportFile, ScanResult, is_absolute};

/// These hold other people's packages, which are full of namesakes such as `package.json`.
const INSTALLED: [&str; 3] = ["node_modules", "site-packages", "dist-packages"];
/// These lie in a checkout, and are seldom the checkout itself.
const DERIVED: [&str; 8] = ["build", "dist", "gen", "generated", "out", "target", "third_party", "vendor"];

/// Without a change, it is empty.
#[derive(Default)]
pub struct Places<'a> {
    by_address: HashMap<usize, &'a str>,
    /// The first report whose paths fit two folders equally well.
    pub tie: Option<(&'a ReportFile, Tie)>,
}

impl<'a> Places<'a> {
    pub fn of(reports: &'a [ReportFile], change: Option<&ScopedChange<'a>>) -> Self {
        change.map_or_else(Self::default, |change| Self::among(&change.whole.repository, change.root, reports, Some))
    }

    /// The paths are those before the change, so they include files that it has renamed or deleted.
    pub fn of_baseline(reports: &'a [ReportFile], change: Option<&ScopedChange<'a>>) -> Self {
        let has_results = reports.iter().any(|file| !results_of(file).is_empty());
        let Some(&ScopedChange { whole, root, .. }) = change.filter(|_| has_results) else { return Self::default() };
        let mut paths: HashSet<_> = whole.repository.paths().filter(|path| !whole.files.contains_key(*path)).collect();
        paths.extend(whole.files.values().filter_map(|file| file.old_path.as_deref()));
        paths.extend(whole.deleted.iter().map(String::as_str));
        let before = RepositoryFiles::of(paths.iter().map(|path| (*path).to_owned()));
        Self::among(&before, root, reports, |path| paths.get(path).copied())
    }

    pub fn get(&self, result: &ScanResult) -> Option<&'a str> {
        self.by_address.get(&result.address()).copied()
    }

    /// `lasting` gives the same path, but one that outlives `repository`.
    fn among<'r>(
        repository: &'r RepositoryFiles,
        root: Option<&str>,
        reports: &'a [ReportFile],
        lasting: impl Fn(&'r str) -> Option<&'a str>,
    ) -> Self {
        let mut places = Self::default();
        for file in reports {
            let mut parts: IndexMap<_, Vec<_>> = IndexMap::new();
            for result in results_of(file) {
                parts.entry(part_of(result)).or_default().push(result);
            }
            for results in parts.values() {
                let paths: IndexSet<_> = results.iter().map(|result| &*result.path).collect();
                let is_own = |path: &&str| !is_installed(path) || repository.has(path);
                match best_fit(repository, root, &Vec::from_iter(paths.into_iter().filter(is_own))) {
                    Ok(Some(fit)) => {
                        let place = |result: &&ScanResult| Some((result.address(), lasting(fit.place(&result.path)?)?));
                        places.by_address.extend(results.iter().filter_map(place));
                    }
                    Ok(None) => {}
                    Err(tie) => _ = places.tie.get_or_insert((file, tie)),
                }
            }
        }
        places
    }
}

/// The paths in one part of a report begin in one folder. Each of its scanners may have run in another.
pub(super) fn part_of(result: &ScanResult) -> (&str, bool) {
    (&result.tool, is_absolute(&result.path))
}

fn results_of(file: &ReportFile) -> &[ScanResult] {
    if let Items::Findings(scan) = &file.report.items { &scan.results } else { &[] }
}

fn is_installed(path: &str) -> bool {
    path.split('/').any(|part| INSTALLED.contains(&part))
}

fn best_fit<'r>(repository: &'r RepositoryFiles, root: Option<&str>, paths: &[&str]) -> Result<Option<Fit<'r>>, Tie> {
    let first = repository.fit(paths.iter().copied(), root)?;
    let of_the_rest = repository.fit(paths.iter().copied().filter(|path| first.place(path).is_none()), root).ok();
    // A scope's scanner may report on a file outside its root.
    let beyond_root = root.and_then(|_| repository.fit(paths.iter().copied(), None).ok());
    let fits = [Some(first), of_the_rest, beyond_root].into_iter().flatten();
    // The checkout holds all the files. So if one fit drops a folder below that of another, it has only found namesakes.
    let is_below = |one: &str, other: &str| one != other && one.starts_with(other);
    Ok(fits
        .filter(|fit| is_credible(fit, root, paths))
        .reduce(|best, fit| if is_below(best.prefixes().0, fit.prefixes().0) { fit } else { best }))
}

fn is_credible(fit: &Fit<'_>, root: Option<&str>, paths: &[&str]) -> bool {
    let (dropped, added) = fit.prefixes();
    let placed: Vec<_> = paths.iter().filter_map(|path| fit.place(path)).take(2).collect();
    let Some(first) = placed.first() else { return false };
    let is_more_than_a_name = placed.len() > 1 || first.strip_prefix(added).is_some_and(|kept| kept.contains('/'));
    let root = root.filter(|root| !root.is_empty()).map_or(String::new(), |root| format!("{root}/"));
    if dropped.is_empty() {
        return first.starts_with(&root) || is_more_than_a_name;
    }

    let folders: Vec<_> = dropped.split('/').filter(|part| !part.is_empty()).collect();
    // A Go module's path begins with a host.
    let begins_elsewhere = is_absolute(dropped)
        || folders.first().is_some_and(|top| *top == ".." || top.find('.').is_some_and(|at| at > 0));
    // Another machine may well keep its checkouts in `/build`.
    let suspects = if begins_elsewhere { folders.len().saturating_sub(1).max(1) } else { 0 };
    if folders.iter().skip(suspects).any(|folder| DERIVED.contains(folder)) {
        return false;
    }
    match (begins_elsewhere, root.starts_with(added)) {
        (true, true) => true,
        (true, false) | (false, true) => is_more_than_a_name,
        // This would take `lib/a.js` for `src/a.js`.
        (false, false) => false,
    }
}
