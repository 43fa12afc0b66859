//! Finds the files of each report in the repository, and which of them are excluded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::paths::{below, extension_of, folder_of, sources};
use super::{CoverageReports, Exclusions};
use crate::facts::change::{Change, RepositoryFiles, ScopedChange, Tie};
use crate::model::items::{Coverage, FileCoverage, PathStyle, ReportFile};

/// A fit is found from each path below each source folder. Past this many of those, a sample of the paths will do.
const SPELLINGS_FITTED: usize = 50_000;

pub struct PlacedReport<'a> {
    pub(super) file: &'a ReportFile,
    pub(super) coverage: &'a Coverage,
    pub(super) files: Vec<PlacedFile<'a>>,
    pub(super) tie: Option<Tie>,
}

pub(super) struct PlacedFile<'a> {
    pub coverage: &'a FileCoverage,
    /// Its path in the repository. There are several if several source folders have such a file.
    pub places: Vec<String>,
    pub is_excluded: bool,
}

impl PlacedFile<'_> {
    pub fn place(&self) -> Option<&str> {
        if let [only] = self.places.as_slice() { Some(only) } else { None }
    }
}

impl PlacedReport<'_> {
    pub(super) fn is_in_repository(&self) -> bool {
        self.files.iter().any(|file| !file.places.is_empty())
    }
}

impl<'a> CoverageReports<'a> {
    /// Without a change there is no repository, and no file has a place.
    pub fn place(&self, change: Option<&ScopedChange<'_>>, exclusions: &Exclusions) -> Vec<PlacedReport<'a>> {
        self.place_in(
            change.map(|change| Repository { files: &change.whole.repository, root: change.root }),
            exclusions,
        )
    }

    /// For a baseline's reports, which are of the repository before the change. A renamed file is given its new path.
    pub fn place_before(&self, change: Option<&ScopedChange<'_>>, exclusions: &Exclusions) -> Vec<PlacedReport<'a>> {
        let Some(ScopedChange { whole, root, .. }) = change.filter(|_| !self.all.is_empty()) else {
            return self.place_in(None, exclusions);
        };
        let Change { files, deleted, repository, .. } = whole;
        let new_paths: HashMap<&str, &String> =
            files.iter().filter_map(|(path, file)| Some((file.old_path.as_deref()?, path))).collect();
        let unchanged = repository.paths().filter(|path| !files.contains_key(*path));
        let old_paths = unchanged.chain(new_paths.keys().copied()).chain(deleted.iter().map(String::as_str));
        let before = RepositoryFiles::of(old_paths.map(str::to_owned));
        let mut reports = self.place_in(Some(Repository { files: &before, root: *root }), exclusions);
        for file in reports.iter_mut().flat_map(|report| &mut report.files) {
            if let Some(new_path) = file.place().and_then(|old_path| new_paths.get(old_path)) {
                file.is_excluded |= exclusions.has(new_path);
                file.places = vec![(*new_path).clone()];
            }
        }
        reports
    }

    fn place_in(&self, repository: Option<Repository<'_>>, exclusions: &Exclusions) -> Vec<PlacedReport<'a>> {
        let mut reports = Vec::new();
        for &(file, coverage) in &self.all {
            let unplaced = |coverage: &'a FileCoverage| PlacedFile {
                coverage,
                places: Vec::new(),
                is_excluded: exclusions.has(&coverage.path),
            };
            let mut files: Vec<_> = coverage.files.iter().map(unplaced).collect();
            let tie = repository.and_then(|repository| match coverage.paths {
                PathStyle::Packages => repository.place_packages(&mut files),
                PathStyle::Folders | PathStyle::Imports => repository.place_below_sources(coverage, &mut files),
            });
            for (file, by_its_end) in files.iter_mut().zip(exclusions.by_their_ends(coverage)) {
                file.is_excluded |= file.place().map_or(by_its_end, |place| exclusions.has(place));
            }
            reports.push(PlacedReport { file, coverage, files, tie });
        }
        reports
    }
}

#[derive(Clone, Copy)]
struct Repository<'r> {
    files: &'r RepositoryFiles,
    root: Option<&'r str>,
}

impl Repository<'_> {
    /// The source folders of a report are mostly in one checkout, so one fit is tried for all. A folder in which that finds
    /// nothing, such as that of an installed package, is then fitted by itself.
    fn place_below_sources(self, coverage: &Coverage, files: &mut [PlacedFile<'_>]) -> Option<Tie> {
        let sources: Vec<_> = sources(coverage).collect();
        let (used, mut tie) = match self.place(&sources, &mut Vec::from_iter(&mut *files), |_, _| true) {
            Ok(used) => (used, None),
            Err(tie) => (HashSet::new(), Some(tie)),
        };
        for source in sources.iter().filter(|source| sources.len() > 1 && !used.contains(*source)) {
            let taken: HashSet<_> = files.iter().flat_map(|file| file.places.iter().cloned()).collect();
            let mut rest: Vec<_> = files.iter_mut().filter(|file| file.places.is_empty()).collect();
            if rest.is_empty() {
                break;
            }
            if let Err(found) = self.place(&[source], &mut rest, |_, place| !taken.contains(place)) {
                tie = tie.or(self.if_plain(found, &rest));
            }
        }
        tie.filter(|_| files.iter().any(|file| file.places.is_empty() && !file.is_excluded))
    }

    /// A module's packages mostly lie below one folder, which tells its `Config.java` from that of another module. What that
    /// leaves is fitted for each package and language.
    fn place_packages(self, files: &mut [PlacedFile<'_>]) -> Option<Tie> {
        // Java's folders spell out the package, so a generated class is not taken for a namesake. Kotlin's need not.
        let is_in_package = |path: &str, place: &str| {
            !path.ends_with(".java")
                || place.strip_suffix(path).is_some_and(|start| start.is_empty() || start.ends_with('/'))
        };
        let (mut modules, mut tie) = (BTreeMap::<_, Vec<_>>::new(), None);
        for file in files {
            modules.entry(file.coverage.module).or_default().push(file);
        }
        for mut module in modules.into_values() {
            // After a tie, all of the module is left for its packages.
            let is_tied = self.place(&[""], &mut module, is_in_package).is_err();
            let mut packages = BTreeMap::<_, Vec<_>>::new();
            for file in module.into_iter().filter(|file| file.places.is_empty()) {
                let path = &file.coverage.path;
                packages.entry((folder_of(path), extension_of(path))).or_default().push(file);
            }
            let is_all = is_tied && packages.len() == 1;
            for mut package in packages.into_values() {
                if let Err(found) = self.place(&[""], &mut package, is_in_package)
                    && package.iter().any(|file| !file.is_excluded)
                {
                    tie = tie.or(if is_all { Some(found) } else { self.if_plain(found, &package) });
                }
            }
        }
        tie
    }

    /// What is left over after a fit is often generated code, whose namesakes tie by chance. That is no reason to fail,
    /// since a file without a place covers nothing. It is one if the folders have the very paths.
    fn if_plain(self, tie: Tie, files: &[&mut PlacedFile<'_>]) -> Option<Tie> {
        let Tie([folder, _]) = &tie;
        let is_there = |path: &str| self.files.has(format!("{folder}/{path}").trim_start_matches('/'));
        files.iter().any(|file| is_there(&file.coverage.path)).then_some(tie)
    }

    /// Places files by one fit, and gives the source folders in which it found any.
    fn place<'s>(
        self,
        sources: &[&'s str],
        files: &mut [&mut PlacedFile<'_>],
        may_be: impl Fn(&str, &str) -> bool,
    ) -> Result<HashSet<&'s str>, Tie> {
        let step = (sources.len() * files.len()).div_ceil(SPELLINGS_FITTED.max(files.len())).max(1);
        let mut spellings = Vec::new();
        for file in files.iter().step_by(step) {
            spellings.extend(sources.iter().map(|source| below(source, &file.coverage.path)));
        }
        let fit = self.files.fit(spellings.iter().map(String::as_str), self.root)?;
        let mut used = HashSet::new();
        for file in files {
            for source in sources {
                if let Some(place) = fit.place(&below(source, &file.coverage.path))
                    && may_be(&file.coverage.path, place)
                {
                    used.insert(*source);
                    file.places.push(place.to_owned());
                }
            }
            // Of several source folders that have such a file, one below the scope's root is meant.
            let is_below_root = |place: &String| self.root.is_some_and(|root| Path::new(place).starts_with(root));
            if file.places.iter().any(is_below_root) {
                file.places.retain(is_below_root);
            }
            file.places.sort_unstable();
            file.places.dedup();
        }
        Ok(used)
    }
}
