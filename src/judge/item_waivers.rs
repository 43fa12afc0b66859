//! Waivers for single tests, findings and packages. An item that one of them names leaves the gates' values.

use std::collections::{BTreeMap, HashSet};

use crate::facts::Waivers;
use crate::facts::components::Package;
use crate::facts::findings::Places;
use crate::facts::package_pattern::{PackagePattern, PackagePatterns};
use crate::facts::test_results::JoinedTest;
use crate::model::items::{ReportFile, ScanResult, is_absolute};
use crate::model::{Excuses, Waived, Waiver};
use crate::util::pattern::Pattern;
use crate::util::pattern_index::PatternIndex;

/// The waivers that have not expired. Ask it only about an item that would count against the release, since a
/// waiver is reported as unused if it excuses nothing.
pub struct ItemWaivers<'a> {
    waivers: Vec<InForce<'a>>,
    /// These give the places in `waivers` of those that name an item.
    tests: PatternIndex,
    results: PatternIndex,
    /// By rule and path together, since many waivers may share either.
    results_with_path: PatternIndex,
    packages: PackagePatterns,
    places_of_packages: Vec<usize>,
    in_repository: Option<&'a Places<'a>>,
}

struct InForce<'a> {
    /// In the policy.
    number: usize,
    waiver: &'a Waiver,
    /// The addresses of the items that it has excused.
    excused: HashSet<usize>,
}

impl<'a> ItemWaivers<'a> {
    pub fn of(excuses: &'a Excuses, scope: Option<u16>) -> Self {
        let (mut waivers, mut tests, mut results, mut packages) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut with_path, mut places_of_packages) = (Vec::new(), Vec::new());
        for (number, waiver) in
            excuses.waivers.iter().enumerate().filter(|(_, waiver)| {
                waiver.is_in_force(excuses.now) && (waiver.scope.is_none() || waiver.scope == scope)
            })
        {
            let place = waivers.len();
            match (&waiver.waived, waiver.path.as_ref().map(Pattern::as_str)) {
                (Waived::Code(_), _) => continue,
                (Waived::Test(name), _) => tests.push((place, name.as_str().to_owned())),
                (Waived::Finding(rule), Some(path)) => with_path.push((place, format!("{}\0*{path}", rule.as_str()))),
                (Waived::Finding(rule), None) => results.push((place, rule.as_str().to_owned())),
                (Waived::Component(name), _) => {
                    packages.push(PackagePattern::new(name.as_str()));
                    places_of_packages.push(place);
                }
            }
            waivers.push(InForce { number, waiver, excused: HashSet::new() });
        }
        let (tests, results, packages) =
            (PatternIndex::new(tests), PatternIndex::new(results), PackagePatterns::new(packages));
        let results_with_path = PatternIndex::new(with_path);
        Self { waivers, tests, results, results_with_path, packages, places_of_packages, in_repository: None }
    }

    /// A waiver's `path` may then be that of the repository, as well as that of the report.
    pub fn with_places(self, places: &'a Places<'a>) -> Self {
        Self { in_repository: Some(places), ..self }
    }

    /// Its path in the repository.
    pub fn place_of(&self, result: &ScanResult) -> Option<&'a str> {
        self.in_repository?.get(result)
    }

    pub fn excuse_test(&mut self, test: &JoinedTest<'_>) -> bool {
        self.excuse(test.id.as_ptr().addr(), Item::Test(test))
    }

    pub fn excuse_result(&mut self, result: &ScanResult, file: &ReportFile) -> bool {
        self.excuse(result.address(), Item::Result(result, file))
    }

    pub fn excuse_package(&mut self, package: &Package<'_>) -> bool {
        self.excuse(std::ptr::from_ref(package.component).addr(), Item::Package(package))
    }

    fn excuse(&mut self, address: usize, item: Item<'_>) -> bool {
        let places = self.naming(item);
        for place in &places {
            self.waivers.get_mut(*place).map(|waiver| waiver.excused.insert(address));
        }
        !places.is_empty()
    }

    fn has(&self, item: Item<'_>) -> bool {
        !self.naming(item).is_empty()
    }

    fn naming(&self, item: Item<'_>) -> Vec<usize> {
        if self.waivers.is_empty() {
            return Vec::new();
        }
        let placed = if let Item::Result(result, _) = item { self.place_of(result) } else { None };
        let (mut places, file, path): (Vec<_>, _, _) = match item {
            Item::Test(test) => (self.tests.matching(test.id).collect(), test.file, &*test.file.path),
            Item::Result(result, file) => (self.naming_result(result, placed), file, &*result.path),
            Item::Package(package) => {
                let numbers = self.packages.matching(package).into_iter();
                (
                    numbers.filter_map(|number| self.places_of_packages.get(number).copied()).collect(),
                    package.file,
                    &*package.file.path,
                )
            }
        };
        places.retain(|place| {
            self.waivers.get(*place).is_some_and(|InForce { waiver, .. }| {
                waiver.entry.as_ref().is_none_or(|entry| *entry == file.id)
                    && waiver.path.as_ref().is_none_or(|pattern| matches_path(pattern, path, placed))
            })
        });
        places
    }

    fn naming_result(&self, result: &ScanResult, placed: Option<&str>) -> Vec<usize> {
        let has_rule = |place: &usize| match self.waivers.get(*place).map(|known| &known.waiver.waived) {
            Some(Waived::Finding(rule)) => result.ids().any(|id| rule.matches(id)),
            _ => false,
        };
        let mut places: Vec<_> = result.ids().flat_map(|id| self.results.matching(id)).collect();
        for path in [&*result.path].into_iter().chain(placed).filter(|_| !self.results_with_path.is_empty()) {
            for id in result.ids() {
                places.extend(self.results_with_path.matching(&format!("{id}\0{path}")).filter(has_rule));
            }
        }
        places
    }

    /// How many items each has excused, by its number in the policy.
    pub fn counts(self) -> BTreeMap<usize, usize> {
        self.waivers.into_iter().map(|waiver| (waiver.number, waiver.excused.len())).collect()
    }
}

impl Waivers for ItemWaivers<'_> {
    fn has_test(&self, test: &JoinedTest<'_>) -> bool {
        self.has(Item::Test(test))
    }

    fn has_result(&self, result: &ScanResult, file: &ReportFile) -> bool {
        self.has(Item::Result(result, file))
    }

    fn has_package(&self, package: &Package<'_>) -> bool {
        self.has(Item::Package(package))
    }
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Test(&'a JoinedTest<'a>),
    Result(&'a ScanResult, &'a ReportFile),
    Package(&'a Package<'a>),
}

/// An absolute path begins with a checkout's folder. Unless its place in the repository is known, any end of it may be meant.
fn matches_path(pattern: &Pattern, path: &str, placed: Option<&str>) -> bool {
    if placed.is_some_and(|placed| pattern.matches(placed)) {
        return true;
    }
    // `tests/../src/a.py` is not below `tests`.
    if path.trim_start_matches("../").contains("/../") {
        return pattern.as_str() == path;
    }
    match (is_absolute(path) && !is_absolute(pattern.as_str()), placed) {
        (false, _) => pattern.matches(path),
        (true, Some(_)) => false,
        (true, None) => pattern.matches(path) || Pattern::new(&format!("*/{}", pattern.as_str())).matches(path),
    }
}
