//! The gates of `[components]`.

use serde_json::Value;

use super::judge::{Judge, Rule};
use super::{ALLOW_LICENSES, DENY, DENY_LICENSES, MAX_NEW_COMPONENTS};
use crate::facts::Combined;
use crate::facts::components::{ComponentChanges, Package};
use crate::facts::licenses::{self, Term};
use crate::model::items::first_few;
use crate::model::review::Beside;
use crate::model::{Code, Finding, quote};
use crate::policy::Pattern;
use crate::util::text::count;

const NEEDS: &str = "a bill of materials, and there is none";

pub fn judge(judge: &mut Judge<'_>, now: &Combined<'_>, before: Option<&Combined<'_>>) {
    let (gates, packages) = (judge.gates, now.components.as_deref());
    let old_packages = before.and_then(|before| before.components.as_deref());
    let total = |packages: &[Package<'_>]| packages.len() as u64;
    judge.outcome.review.overview.components = Beside { now: packages.map(total), before: old_packages.map(total) };

    let (allowed, denied) = (gates.allow_licenses.as_deref(), gates.deny_licenses.as_deref());
    let lists = LicenseLists { allowed: allowed.unwrap_or_default(), denied: denied.unwrap_or_default() };
    if let Some(allowed) = allowed {
        let rule = Rule::new(ALLOW_LICENSES, written(allowed.iter()));
        none_of(judge, rule, packages, "whose licence is not allowed", |package| !lists.allows(package));
    }
    if let Some(denied) = denied {
        let rule = Rule::new(DENY_LICENSES, written(denied.iter()));
        none_of(judge, rule, packages, "whose licence is denied", |package| lists.denies(package));
        warn_of_unknown_licenses(judge, packages.unwrap_or_default(), &lists);
    }
    if let Some(patterns) = &gates.deny {
        let rule = Rule::new(DENY, written(patterns.iter().map(|pattern| &pattern.written)));
        none_of(judge, rule, packages, "that the policy denies", |package| {
            patterns.iter().any(|pattern| pattern.matches(package))
        });
    }

    let changes =
        before.map(|_| ComponentChanges::between(old_packages.unwrap_or_default(), packages.unwrap_or_default()));
    judge.list_changes(changes.iter().flat_map(ComponentChanges::lists));
    let Some(most) = gates.max_new_components else { return };
    let rule = Rule::new(MAX_NEW_COMPONENTS, most);
    match changes.filter(|_| old_packages.is_some()) {
        None => judge.missing_baseline(rule, "a bill of materials"),
        Some(_) if packages.is_none() => judge.missing(rule, NEEDS),
        Some(changes) => {
            let mut counted = Vec::new();
            for versions in changes.added {
                counted.extend(versions.iter().find(|package| !judge.waivers.excuse_package(package)));
            }
            let breach = (counted.len() as u64 > most).then(|| {
                let message =
                    format!("expected at most {most} new packages, found {}: {}", counted.len(), names(&counted));
                Finding::new(Code::PolicyComponents, message)
            });
            judge.record(rule, counted.len(), breach);
        }
    }
}

fn written<'p>(patterns: impl Iterator<Item = &'p Pattern>) -> Value {
    patterns.map(Pattern::as_str).collect()
}

fn names(packages: &[&Package<'_>]) -> String {
    first_few(
        packages.iter().map(|package| format!("{} ({})", quote(&package.title()), quote(&package.license_text()))),
    )
}

/// The gate's value is the number of packages that breach it.
fn none_of(
    judge: &mut Judge<'_>,
    rule: Rule,
    packages: Option<&[Package<'_>]>,
    what: &str,
    breaches: impl Fn(&Package<'_>) -> bool,
) {
    let Some(packages) = packages else { return judge.missing(rule, NEEDS) };
    let counted: Vec<_> =
        packages.iter().filter(|package| breaches(package) && !judge.waivers.excuse_package(package)).collect();
    let breach = counted.first().map(|first| {
        let message = format!("found {} {what}: {}", count(counted.len(), "package"), names(&counted));
        Finding::new(Code::PolicyComponents, message).in_file(&first.file.path)
    });
    judge.record(rule, counted.len(), breach);
}

fn warn_of_unknown_licenses(judge: &mut Judge<'_>, packages: &[Package<'_>], lists: &LicenseLists<'_>) {
    let is_known = |package: &Package<'_>| {
        let mut all = licenses::applicable(&package.licenses);
        !package.licenses.is_empty()
            && all.all(|license| {
                licenses::satisfies(license, |term| {
                    term.is_known || term.names.iter().any(|name| lists.allows_in_full(name))
                })
            })
    };
    let is_in_breach = |package| lists.denies(package) || (!lists.allowed.is_empty() && !lists.allows(package));
    let unknown = packages.iter().filter(|package| !is_known(package) && !is_in_breach(package));
    let unknown: Vec<_> = unknown.filter(|package| !judge.waivers.excuse_package(package)).collect();
    if let Some(first) = unknown.first() {
        let message = format!("found {} without a licence id: {}", count(unknown.len(), "package"), names(&unknown));
        judge.outcome.findings.push(Finding::new(Code::LicenseUnknown, message).in_file(&first.file.path));
    }
}

struct LicenseLists<'a> {
    allowed: &'a [Pattern],
    denied: &'a [Pattern],
}

impl LicenseLists<'_> {
    /// The side of an `OR` that is allowed must not be denied, or each list could be met by another side.
    fn allows(&self, package: &Package<'_>) -> bool {
        let will_do = |term: &Term| {
            // A `*` is meant for the rest of one licence's name, and not for a second licence.
            let is_one_or_named = !term.names_several() || term.names.iter().any(|name| self.allows_in_full(name));
            is_among(term, self.allowed) && is_one_or_named && !self.denies_term(term)
        };
        !package.licenses.is_empty()
            && licenses::applicable(&package.licenses).all(|license| licenses::satisfies(license, will_do))
    }

    fn denies(&self, package: &Package<'_>) -> bool {
        licenses::applicable(&package.licenses)
            .any(|license| !licenses::satisfies(license, |term| !self.denies_term(term)))
    }

    /// A licence with an exception may be allowed by its full name, although the licence alone is denied.
    fn denies_term(&self, term: &Term) -> bool {
        is_among(term, self.denied) && !term.with_exception.as_ref().is_some_and(|full| self.allows_in_full(full))
    }

    /// Whether the allow list has this very name, without a `*`.
    fn allows_in_full(&self, name: &str) -> bool {
        self.allowed.iter().any(|pattern| pattern.as_str().eq_ignore_ascii_case(name))
    }
}

fn is_among(term: &Term, patterns: &[Pattern]) -> bool {
    term.names
        .iter()
        .chain(&term.with_exception)
        .any(|name| patterns.iter().any(|pattern| pattern.matches_in_any_case(name)))
}
