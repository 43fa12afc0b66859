//! Waivers for single tests, findings and packages. An item that one of them names leaves the gates' values.

use std::collections::{BTreeMap, HashSet};

use crate::facts::Waivers;
use crate::facts::components::Package;
use crate::facts::package_pattern::PackagePattern;
use crate::facts::test_results::JoinedTest;
use crate::model::items::{ReportFile, ScanResult, is_absolute};
use crate::model::{Excuses, Waived, Waiver};
use crate::util::pattern::Pattern;

/// The waivers that have not expired. Ask it only about an item that would count against the release, since a
/// waiver is reported as unused if it excuses nothing.
pub struct ItemWaivers<'a> {
    waivers: Vec<InForce<'a>>,
}

struct InForce<'a> {
    /// In the policy.
    number: usize,
    waiver: &'a Waiver,
    package: Option<PackagePattern>,
    /// The addresses of the items that it has excused.
    excused: HashSet<usize>,
}

impl<'a> ItemWaivers<'a> {
    pub fn of(excuses: &'a Excuses) -> Self {
        let mut waivers = Vec::new();
        for (number, waiver) in excuses.waivers.iter().enumerate() {
            if waiver.is_for_items() && excuses.now <= waiver.expires {
                let package = match &waiver.waived {
                    Waived::Component(name) => Some(PackagePattern::new(name.as_str())),
                    _ => None,
                };
                waivers.push(InForce { number, waiver, package, excused: HashSet::new() });
            }
        }
        Self { waivers }
    }

    pub fn excuse_test(&mut self, test: &JoinedTest<'_>) -> bool {
        self.excuse(test.id.as_ptr().addr(), Item::Test(test))
    }

    pub fn excuse_result(&mut self, result: &ScanResult, file: &ReportFile) -> bool {
        self.excuse(std::ptr::from_ref(result).addr(), Item::Result(result, file))
    }

    pub fn excuse_package(&mut self, package: &Package<'_>) -> bool {
        self.excuse(std::ptr::from_ref(package.component).addr(), Item::Package(package))
    }

    fn excuse(&mut self, address: usize, item: Item<'_>) -> bool {
        let mut is_excused = false;
        for waiver in &mut self.waivers {
            if item.is_named_by(waiver) {
                waiver.excused.insert(address);
                is_excused = true;
            }
        }
        is_excused
    }

    fn has(&self, item: Item<'_>) -> bool {
        self.waivers.iter().any(|waiver| item.is_named_by(waiver))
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

impl Item<'_> {
    fn is_named_by(self, InForce { waiver, package: named, .. }: &InForce<'_>) -> bool {
        let (file, path) = match (self, &waiver.waived) {
            (Self::Test(test), Waived::Test(pattern)) if pattern.matches(test.id) => (test.file, &*test.file.path),
            (Self::Result(result, file), Waived::Finding(pattern)) if result.ids().any(|id| pattern.matches(id)) => {
                (file, &*result.path)
            }
            (Self::Package(package), _) if named.as_ref().is_some_and(|named| named.matches(package)) => {
                (package.file, &*package.file.path)
            }
            _ => return false,
        };
        waiver.entry.as_ref().is_none_or(|entry| *entry == file.id)
            && waiver.path.as_ref().is_none_or(|pattern| matches_path(pattern, path))
    }
}

/// An absolute path begins with a checkout's folder that we do not know, so any end of it may be meant.
fn matches_path(pattern: &Pattern, path: &str) -> bool {
    // `tests/../src/a.py` is not below `tests`.
    if path.trim_start_matches("../").contains("/../") {
        return pattern.as_str() == path;
    }
    pattern.matches(path) || (is_absolute(path) && Pattern::new(&format!("*/{}", pattern.as_str())).matches(path))
}
