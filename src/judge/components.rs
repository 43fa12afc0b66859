//! The gates of `[components]`.

use std::collections::{BTreeMap, HashSet};

use super::Judge;
use super::licenses::{are_accepted, are_known, are_not_denied};
use super::rules::Ruling;
use crate::facts::Combined;
use crate::facts::boms::{self, BomFile};
use crate::facts::components::{ComponentChanges, Package};
use crate::facts::package_pattern::PackagePatterns;
use crate::model::items::first_few;
use crate::model::review::Beside;
use crate::model::{Code, Finding, quote};
use crate::policy::{LicenseLists, Limit};
use crate::util::text::count;

/// The packages that the gates judge. Each list is absent without a bill of materials.
pub struct Packages<'a> {
    pub now: Option<Vec<&'a Package<'a>>>,
    pub before: Option<Vec<&'a Package<'a>>>,
    /// The bills of materials that only the baseline has, as a gate asks for them.
    pub gone: Option<String>,
}

impl<'a> Packages<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let (all, old) = (now.components.as_deref(), before.and_then(|before| before.components.as_deref()));
        let total = |packages: &[Package<'_>]| packages.len() as u64;
        judge.outcome.review.overview.components = Beside { now: all.map(total), before: old.map(total) };
        let changes = before.map(|_| ComponentChanges::between(old.unwrap_or_default(), all.unwrap_or_default()));
        judge.list_changes(changes.iter().flat_map(ComponentChanges::lists));

        let gone = before.map(|before| boms::gone(before, now)).filter(|gone| !gone.is_empty()).map(|gone| {
            let names = first_few(gone.iter().map(title));
            judge.ledger.skipped(format!("the packages of {names}, whose bill of materials only the baseline has"));
            format!("a bill of materials for {names}, as the baseline has")
        });

        let skips_dev = judge.policy.reading.skip_dev;
        let left_out = all.into_iter().flatten().filter(|package| skips_dev && package.is_dev).count();
        if left_out > 0 {
            let packages = count(left_out, "package");
            judge
                .ledger
                .skipped(format!("{packages} that only development needs, which `skip-dev` leaves out of the gates"));
        }
        // The baseline loses them too, so that a package is new once it begins to be shipped.
        let judged = |all: &'a [Package<'a>]| all.iter().filter(|package| !(skips_dev && package.is_dev)).collect();
        Self { now: all.map(judged), before: old.map(judged), gone }
    }

    pub fn allow_licenses(&self, judge: &mut Judge<'_>, lists: &LicenseLists) -> Ruling {
        let Some(packages) = &self.now else { return no_report() };
        let are_fine = with_common_choice(are_accepted(&[lists], packages), &all_lists(judge), packages);
        none_of(judge, "whose licence is not allowed", packages, are_fine).without(self.gone.clone())
    }

    pub fn deny_licenses(&self, judge: &mut Judge<'_>, lists: &LicenseLists) -> Ruling {
        let Some(packages) = &self.now else { return no_report() };
        let are_fine = with_common_choice(are_not_denied(lists, packages), &all_lists(judge), packages);
        none_of(judge, "whose licence is denied", packages, are_fine).without(self.gone.clone())
    }

    pub fn deny(&self, judge: &mut Judge<'_>, patterns: &PackagePatterns) -> Ruling {
        let Some(packages) = &self.now else { return no_report() };
        let are_fine = packages.iter().map(|package| !patterns.may_match(package)).collect();
        none_of(judge, "that the policy denies", packages, are_fine).without(self.gone.clone())
    }

    pub fn max_new(&self, judge: &mut Judge<'_>, most: u64) -> Ruling {
        let Some(before) = &self.before else { return Ruling::NeedsInBaseline("a bill of materials") };
        let Some(packages) = &self.now else { return no_report() };
        let (mut known, mut counted) = (before.iter().map(|package| &package.key).collect::<HashSet<_>>(), Vec::new());
        for package in packages {
            // All the versions of a package count as one.
            if !known.contains(&package.key) && !judge.waivers.excuse_package(package) {
                known.insert(&package.key);
                counted.push(*package);
            }
        }
        let breach = (counted.len() as u64 > most).then(|| {
            let message = format!("expected at most {most} new packages, found {}: {}", counted.len(), names(&counted));
            Finding::new(Code::PolicyComponents, message)
        });
        Ruling::of(counted.len(), breach).without(self.gone.clone())
    }

    /// A deny list cannot judge a licence that has no id.
    pub fn warn_of_unknown_licenses(&self, judge: &mut Judge<'_>) {
        let Some(packages) = &self.now else { return };
        if !judge.has_rule(|limit| matches!(limit, Limit::DenyLicenses(_))) {
            return;
        }
        // A package that is in breach needs no warning as well.
        let all = all_lists(judge);
        let answers = are_known(&all, packages).into_iter().zip(are_accepted(&all, packages));
        let are_fine = answers.map(|(is_known, is_accepted)| is_known || !is_accepted).collect();
        for (path, unknown) in by_file(&unexcused(judge, packages, are_fine)) {
            let message =
                format!("found {} without a licence id: {}", count(unknown.len(), "package"), names(&unknown));
            judge.findings.push(Finding::new(Code::LicenseUnknown, message).in_file(path));
        }
    }
}

/// A package is also in breach if each file of the policy is content with it, but only by another side of an `OR`.
fn with_common_choice(are_fine: Vec<bool>, all: &[&LicenseLists], packages: &[&Package<'_>]) -> Vec<bool> {
    if all.len() < 2 {
        return are_fine;
    }
    let mut lack_one: Vec<_> = are_accepted(all, packages).into_iter().map(|is_accepted| !is_accepted).collect();
    for lists in all {
        for (lacks_one, is_accepted) in lack_one.iter_mut().zip(are_accepted(&[lists], packages)) {
            *lacks_one &= is_accepted;
        }
    }
    are_fine.into_iter().zip(lack_one).map(|(is_fine, lacks_one)| is_fine && !lacks_one).collect()
}

/// The gate's value is the number of packages that breach it.
fn none_of(judge: &mut Judge<'_>, what: &str, packages: &[&Package<'_>], are_fine: Vec<bool>) -> Ruling {
    let counted = unexcused(judge, packages, are_fine);
    let breaches = by_file(&counted).into_iter().map(|(path, packages)| {
        let message = format!("found {} {what}: {}", count(packages.len(), "package"), names(&packages));
        Finding::new(Code::PolicyComponents, message).in_file(path)
    });
    Ruling::of(counted.len(), breaches)
}

/// A waiver of a code may be for one file, and must then lift nothing of another that has the same package.
fn by_file<'a>(packages: &[&'a Package<'a>]) -> BTreeMap<&'a String, Vec<&'a Package<'a>>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for package in packages {
        for file in [&package.file].into_iter().chain(&package.other_files) {
            all.entry(&file.path).or_default().push(*package);
        }
    }
    all
}

/// The packages that are neither fine nor waived.
fn unexcused<'a>(judge: &mut Judge<'_>, packages: &[&'a Package<'a>], are_fine: Vec<bool>) -> Vec<&'a Package<'a>> {
    let others = packages.iter().zip(are_fine).filter(|(_, is_fine)| !is_fine).map(|(package, _)| *package);
    others.filter(|package| !judge.waivers.excuse_package(package)).collect()
}

fn title(bom: &BomFile<'_>) -> String {
    let path = quote(&bom.file.path);
    bom.name().map_or(path.clone(), |name| format!("{} ({path})", quote(name)))
}

pub fn no_report() -> Ruling {
    Ruling::Needs("a bill of materials, and there is none".into())
}

/// The lists of each file of the policy that has any.
fn all_lists<'a>(judge: &Judge<'a>) -> Vec<&'a LicenseLists> {
    let lists = |limit: &'a Limit| match limit {
        Limit::AllowLicenses(lists) => Some(&**lists),
        Limit::DenyLicenses(lists) if lists.allowed.is_none() => Some(&**lists),
        _ => None,
    };
    judge.policy.rules.iter().filter_map(|rule| lists(&rule.limit)).collect()
}

fn names(packages: &[&Package<'_>]) -> String {
    first_few(
        packages.iter().map(|package| format!("{} ({})", quote(&package.title()), quote(&package.license_text()))),
    )
}
