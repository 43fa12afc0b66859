//! Which findings the VEX statements suppress, and which statements apply to nothing.
//!
//! Each statement is filed under its vulnerability and what it is about, and only the latest is kept in each place. So a
//! finding costs a few lookups, however many statements there are.

mod names;
mod products;

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use self::products::{Products, keys_of_targets};
use crate::model::items::{Items, Product, Rating, ReportFile, ScanResult, VexStatement};
use crate::util::time::Time;

/// npm's reader lists only so many advisories of one package, so a longer list may be a part of them.
const MAX_JOINED_IDS: usize = 16;

/// A statement that names the vulnerability of a finding, and is about none of those findings.
pub struct Unapplied {
    /// The number of its report.
    pub file: usize,
    pub vulnerability: String,
    pub reason: Reason,
    /// Whether one of those findings still counts.
    pub is_missed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    DatedAhead,
    OtherSubcomponents,
    OtherVersion,
    OtherProduct,
    NoProduct,
}

/// Marks the findings that a statement suppresses. `product` is what the policy calls this release.
pub fn apply(
    reports: &mut [ReportFile],
    product: Option<&str>,
    now: Time,
    is_waived: impl Fn(&ScanResult, &ReportFile) -> bool,
) -> Vec<Unapplied> {
    if reports.iter().all(|file| statements(file).is_empty()) {
        return Vec::new();
    }
    let mut index = Index::of(reports, product, now);
    let mut suppressed = Vec::new();
    for file in reports.iter() {
        let Items::Findings(scan) = &file.report.items else { continue };
        let targets: IndexSet<_> = keys_of_targets(scan).filter_map(|key| index.keys.get_index_of(&key)).collect();
        for result in &scan.results {
            // An SBOM's own analysis is one statement among the others, so a later one overrules it.
            let is_analysis = file.report.dialect.starts_with("cyclonedx");
            let is_suppressed = match index.clears(result, &targets) {
                Some(is_cleared) => is_cleared || (result.is_suppressed && !is_analysis),
                None => result.is_suppressed,
            };
            if !is_suppressed {
                index.note_active(result, || is_waived(result, file));
            }
            suppressed.push(is_suppressed);
        }
    }
    let unapplied = index.unapplied();
    let scans = reports.iter_mut().filter_map(|file| match &mut file.report.items {
        Items::Findings(scan) => Some(scan),
        _ => None,
    });
    for (result, is_suppressed) in scans.flat_map(|scan| &mut scan.results).zip(suppressed) {
        result.is_failing =
            !is_suppressed && (result.is_failing || (result.is_suppressed && result.rating >= Rating::High));
        result.is_suppressed = is_suppressed;
    }
    unapplied
}

fn statements(file: &ReportFile) -> &[VexStatement] {
    match &file.report.items {
        Items::Vex(statements) => statements,
        Items::Components(bom) => &bom.statements,
        _ => &[],
    }
}

/// The vulnerabilities of a finding, each with all its ids. One of npm's stands for every advisory of its package.
fn vulnerabilities(result: &ScanResult) -> Vec<Vec<String>> {
    if result.package.is_some() && result.rule.contains(',') && result.rule.split(',').count() < MAX_JOINED_IDS {
        return result.rule.split(',').map(|id| vec![spelling(id)]).collect();
    }
    vec![result.ids().map(spelling).collect()]
}

fn spelling(id: &str) -> String {
    id.trim().to_ascii_uppercase()
}

/// What a statement is about. The numbers are those of keys.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Package(usize),
    /// This release or, with a `target`, what some scans have scanned. A `part` is a subcomponent.
    Release {
        target: Option<usize>,
        part: Option<usize>,
    },
}

struct Place {
    /// The time of the latest statement, and whether that leaves the finding active. So in a tie, that is the greater.
    latest: (Time, bool),
    is_applied: bool,
}

struct Filed<'a> {
    file: usize,
    statement: &'a VexStatement,
    ids: Vec<usize>,
    places: Vec<usize>,
}

struct Index<'a> {
    products: Products<'a>,
    now: Time,
    /// The ids that findings have, each with whether one of those still counts.
    ids: IndexMap<String, bool>,
    keys: IndexSet<String>,
    places: IndexMap<(usize, Scope), Place>,
    filed: Vec<Filed<'a>>,
    /// The ids that statements name.
    named: HashSet<usize>,
    /// The ids that findings have, each with the keys of their packages. It only serves to give a reason.
    found_in: HashSet<(usize, usize)>,
}

impl<'a> Index<'a> {
    fn of(reports: &'a [ReportFile], product: Option<&str>, now: Time) -> Self {
        let mut ids = IndexMap::new();
        for file in reports {
            if let Items::Findings(scan) = &file.report.items {
                let all = scan.results.iter().flat_map(vulnerabilities).flatten();
                ids.extend(all.filter(|id| !id.is_empty()).map(|id| (id, false)));
            }
        }
        let (keys, places, filed, named, found_in) = Default::default();
        let mut index =
            Self { products: Products::of(reports, product), now, ids, keys, places, filed, named, found_in };
        for (number, file) in reports.iter().enumerate() {
            for statement in statements(file) {
                index.add(number, statement);
            }
        }
        index
    }

    fn is_dated_ahead(&self, statement: &VexStatement) -> bool {
        // The clock is read in whole seconds, and a statement may have been made within this one.
        statement.time.is_some_and(|stamp| stamp.earliest().timestamp() > self.now.timestamp())
    }

    fn add(&mut self, file: usize, statement: &'a VexStatement) {
        let ids: Vec<_> = statement.ids().filter_map(|id| self.ids.get_index_of(&spelling(id))).collect();
        if ids.is_empty() {
            return;
        }
        self.named.extend(&ids);
        let is_affected = !statement.status.clears();
        // A statement without a date may be the latest, so it counts as that if it is the worse one.
        let undated = if is_affected { Time::MAX_UTC } else { Time::MIN_UTC };
        let said = (statement.time.map_or(undated, |stamp| stamp.time), is_affected);
        let (counts, mut places) = (!self.is_dated_ahead(statement), Vec::new());
        for product in statement.products.iter().filter(|_| counts) {
            for scope in self.scopes(product) {
                for id in &ids {
                    let entry = self.places.entry((*id, scope));
                    places.push(entry.index());
                    let place = entry.or_insert(Place { latest: said, is_applied: false });
                    place.latest = place.latest.max(said);
                }
            }
        }
        self.filed.push(Filed { file, statement, ids, places });
    }

    fn scopes(&mut self, product: &Product) -> Vec<Scope> {
        let name = self.products.name(&product.name, product.version.as_deref());
        let (mut scopes, mut releases) = (Vec::new(), IndexSet::new());
        for key in name.stated_keys() {
            let (is_release, is_target) = (self.products.release.contains(&key), self.products.targets.contains(&key));
            let key = self.keys.insert_full(key).0;
            scopes.push(Scope::Package(key));
            if is_release || is_target {
                releases.insert((!is_release).then_some(key));
            }
        }
        self.keys.extend(name.keys_of_any_version());
        for target in releases {
            scopes.extend(product.subcomponents.is_empty().then_some(Scope::Release { target, part: None }));
            for key in product.subcomponents.iter().flat_map(|part| self.products.name(part, None).stated_keys()) {
                scopes.push(Scope::Release { target, part: Some(self.keys.insert_full(key).0) });
            }
        }
        scopes
    }

    /// Each of its vulnerabilities must be cleared in each of its packages. Nothing, if it is not and no statement says that it is affected.
    fn clears(&mut self, result: &ScanResult, targets: &IndexSet<usize>) -> Option<bool> {
        let named = |ids: &Vec<String>| -> Vec<usize> {
            ids.iter().filter_map(|id| self.ids.get_index_of(id)).filter(|id| self.named.contains(id)).collect()
        };
        let vulnerabilities: Vec<_> = vulnerabilities(result).iter().map(named).collect();
        if vulnerabilities.iter().all(Vec::is_empty) {
            return None;
        }
        let keys_of =
            |package| names::fitting_package(package).iter().filter_map(|key| self.keys.get_index_of(key)).collect();
        let packages = result.package.as_deref().into_iter().chain(&result.several_packages);
        let mut packages: Vec<Vec<_>> = packages.map(keys_of).collect();
        if packages.is_empty() {
            packages.push(Vec::new());
        }
        let (mut is_cleared, mut is_affected) = (true, false);
        for ids in &vulnerabilities {
            for package in &packages {
                let said = self.latest(ids, package, targets).map(|(_, is_affected)| is_affected);
                (is_cleared, is_affected) = (is_cleared && said == Some(false), is_affected || said == Some(true));
            }
        }
        (is_cleared || is_affected).then_some(is_cleared)
    }

    fn latest(&mut self, ids: &[usize], package: &[usize], targets: &IndexSet<usize>) -> Option<(Time, bool)> {
        let mut scopes: Vec<_> = package.iter().copied().map(Scope::Package).collect();
        for target in targets.iter().copied().map(Some).chain([None]) {
            scopes.extend(package.iter().copied().map(Some).chain([None]).map(|part| Scope::Release { target, part }));
        }
        let mut latest = None;
        for id in ids {
            self.found_in.extend(package.iter().map(|key| (*id, *key)));
            for scope in &scopes {
                if let Some(place) = self.places.get_mut(&(*id, *scope)) {
                    place.is_applied = true;
                    latest = latest.max(Some(place.latest));
                }
            }
        }
        latest
    }

    fn note_active(&mut self, result: &ScanResult, is_waived: impl Fn() -> bool) {
        for id in vulnerabilities(result).iter().flatten() {
            if let Some((number, _, counts)) = self.ids.get_full_mut(id)
                && self.named.contains(&number)
            {
                *counts = *counts || !is_waived();
            }
        }
    }

    fn unapplied(&self) -> Vec<Unapplied> {
        let is_applied = |place: &usize| self.places.get_index(*place).is_some_and(|(_, place)| place.is_applied);
        let unapplied = self.filed.iter().filter(|filed| !filed.places.iter().any(is_applied));
        let describe = |filed: &Filed<'_>| Unapplied {
            file: filed.file,
            vulnerability: filed.statement.vulnerability.clone(),
            reason: self.reason(filed),
            is_missed: filed.ids.iter().any(|id| self.ids.get_index(*id).is_some_and(|(_, counts)| *counts)),
        };
        unapplied.map(describe).collect()
    }

    /// That of the product which comes nearest.
    fn reason(&self, Filed { statement, ids, .. }: &Filed<'_>) -> Reason {
        if self.is_dated_ahead(statement) {
            return Reason::DatedAhead;
        }
        let is_release = |key: &String| self.products.release.contains(key) || self.products.targets.contains(key);
        let is_package = |key: &String| {
            self.keys.get_index_of(key).is_some_and(|key| ids.iter().any(|id| self.found_in.contains(&(*id, key))))
        };
        let of_product = |product: &Product| {
            let name = self.products.name(&product.name, product.version.as_deref());
            match (name.stated_keys().iter().any(is_release), product.subcomponents.is_empty()) {
                (true, false) => Reason::OtherSubcomponents,
                (false, _) if name.keys_of_any_version().iter().any(|key| is_release(key) || is_package(key)) => {
                    Reason::OtherVersion
                }
                _ => Reason::OtherProduct,
            }
        };
        statement.products.iter().map(of_product).min().unwrap_or(Reason::NoProduct)
    }
}
