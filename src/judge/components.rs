//! The gates of `[components]`.

use super::Judge;
use super::licenses::{allows, denies, is_known, lacks_common_choice};
use super::rules::Ruling;
use crate::facts::Combined;
use crate::facts::components::{ComponentChanges, Package};
use crate::facts::package_pattern::PackagePattern;
use crate::model::items::first_few;
use crate::model::review::Beside;
use crate::model::{Code, Finding, quote};
use crate::policy::{LicenseLists, Limit};
use crate::util::text::count;

pub struct Packages<'a> {
    all: Option<&'a [Package<'a>]>,
    /// Absent unless the baseline has a bill of materials.
    changes: Option<ComponentChanges<'a>>,
}

impl<'a> Packages<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let (all, old) = (now.components.as_deref(), before.and_then(|before| before.components.as_deref()));
        let total = |packages: &[Package<'_>]| packages.len() as u64;
        judge.outcome.review.overview.components = Beside { now: all.map(total), before: old.map(total) };
        let changes = before.map(|_| ComponentChanges::between(old.unwrap_or_default(), all.unwrap_or_default()));
        judge.list_changes(changes.iter().flat_map(ComponentChanges::lists));
        Self { all, changes: changes.filter(|_| old.is_some()) }
    }

    pub fn allow_licenses(&self, judge: &mut Judge<'_>, lists: &LicenseLists) -> Ruling {
        let all = all_lists(judge);
        self.none_of(judge, "whose licence is not allowed", |package| {
            !allows(lists, package) || lacks_common_choice(&all, package)
        })
    }

    pub fn deny_licenses(&self, judge: &mut Judge<'_>, lists: &LicenseLists) -> Ruling {
        let all = all_lists(judge);
        self.none_of(judge, "whose licence is denied", |package| {
            denies(lists, package) || lacks_common_choice(&all, package)
        })
    }

    pub fn deny(&self, judge: &mut Judge<'_>, patterns: &[PackagePattern]) -> Ruling {
        self.none_of(judge, "that the policy denies", |package| patterns.iter().any(|pattern| pattern.matches(package)))
    }

    pub fn max_new(&self, judge: &mut Judge<'_>, most: u64) -> Ruling {
        let Some(changes) = &self.changes else { return Ruling::NeedsInBaseline("a bill of materials") };
        if self.all.is_none() {
            return no_report();
        }
        let mut counted = Vec::new();
        for versions in &changes.added {
            counted.extend(versions.iter().find(|package| !judge.waivers.excuse_package(package)));
        }
        let breach = (counted.len() as u64 > most).then(|| {
            let message = format!("expected at most {most} new packages, found {}: {}", counted.len(), names(&counted));
            Finding::new(Code::PolicyComponents, message)
        });
        Ruling::of(counted.len(), breach)
    }

    /// The gate's value is the number of packages that breach it.
    fn none_of(&self, judge: &mut Judge<'_>, what: &str, breaches: impl Fn(&Package<'_>) -> bool) -> Ruling {
        let Some(packages) = self.all else { return no_report() };
        let counted: Vec<_> =
            packages.iter().filter(|package| breaches(package) && !judge.waivers.excuse_package(package)).collect();
        let breach = counted.first().map(|first| {
            let message = format!("found {} {what}: {}", count(counted.len(), "package"), names(&counted));
            Finding::new(Code::PolicyComponents, message).in_file(&first.file.path)
        });
        Ruling::of(counted.len(), breach)
    }

    /// A deny list cannot judge a licence that has no id.
    pub fn warn_of_unknown_licenses(&self, judge: &mut Judge<'_>) {
        if !judge.has_rule(|limit| matches!(limit, Limit::DenyLicenses(_))) {
            return;
        }
        let all = all_lists(judge);
        let is_in_breach = |package| all.iter().any(|lists| denies(lists, package) || !allows(lists, package));
        let unknown =
            self.all.into_iter().flatten().filter(|package| !is_known(&all, package) && !is_in_breach(package));
        let unknown: Vec<_> = unknown.filter(|package| !judge.waivers.excuse_package(package)).collect();
        if let Some(first) = unknown.first() {
            let message =
                format!("found {} without a licence id: {}", count(unknown.len(), "package"), names(&unknown));
            judge.findings.push(Finding::new(Code::LicenseUnknown, message).in_file(&first.file.path));
        }
    }
}

fn no_report() -> Ruling {
    Ruling::Needs("a bill of materials, and there is none".into())
}

/// The lists of each file of the policy that has any.
fn all_lists<'a>(judge: &Judge<'a>) -> Vec<&'a LicenseLists> {
    let lists = |limit: &'a Limit| match limit {
        Limit::AllowLicenses(lists) => Some(&**lists),
        Limit::DenyLicenses(lists) if lists.allowed.is_none() => Some(&**lists),
        _ => None,
    };
    judge.options.policy.rules.iter().filter_map(|rule| lists(&rule.limit)).collect()
}

fn names(packages: &[&Package<'_>]) -> String {
    first_few(
        packages.iter().map(|package| format!("{} ({})", quote(&package.title()), quote(&package.license_text()))),
    )
}
