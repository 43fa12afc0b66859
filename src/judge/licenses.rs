//! What the policy's lists of licences say of one package.

use crate::facts::components::Package;
use crate::facts::licenses::{self, Term};
use crate::policy::LicenseLists;
use crate::util::pattern::Pattern;

/// Without an allow list, everything is allowed. The side of an `OR` that is allowed must not be denied, or each list
/// could be met by another side.
pub fn allows(lists: &LicenseLists, package: &Package<'_>) -> bool {
    lists.allowed.is_none() || (!package.licenses.is_empty() && has_choice(package, |term| will_do(lists, term)))
}

pub fn denies(lists: &LicenseLists, package: &Package<'_>) -> bool {
    !has_choice(package, |term| !denies_term(lists, term))
}

/// Whether each file of the policy is content with the package, but only by another side of an `OR`.
pub fn lacks_common_choice(all: &[&LicenseLists], package: &Package<'_>) -> bool {
    all.len() > 1
        && !has_choice(package, |term| all.iter().all(|lists| will_do(lists, term)))
        && all.iter().all(|lists| allows(lists, package) && !denies(lists, package))
}

pub fn is_known(all: &[&LicenseLists], package: &Package<'_>) -> bool {
    let is_named = |name: &String| all.iter().any(|lists| allows_in_full(lists, name));
    !package.licenses.is_empty() && has_choice(package, |term| term.is_known || term.names.iter().any(is_named))
}

fn has_choice(package: &Package<'_>, will_do: impl Fn(&Term) -> bool + Copy) -> bool {
    licenses::applicable(&package.licenses).all(|license| licenses::satisfies(license, will_do))
}

fn will_do(lists: &LicenseLists, term: &Term) -> bool {
    // A `*` is meant for the rest of one licence's name, and not for a second licence.
    let is_one_or_named = || !term.names_several() || term.names.iter().any(|name| allows_in_full(lists, name));
    lists.allowed.as_ref().is_none_or(|allowed| is_among(term, allowed) && is_one_or_named())
        && !denies_term(lists, term)
}

/// A licence with an exception may be allowed by its full name, although the licence alone is denied.
fn denies_term(lists: &LicenseLists, term: &Term) -> bool {
    is_among(term, &lists.denied) && !term.with_exception.as_ref().is_some_and(|full| allows_in_full(lists, full))
}

/// Whether the allow list has this very name, without a `*`.
fn allows_in_full(lists: &LicenseLists, name: &str) -> bool {
    lists.allowed.iter().flatten().any(|pattern| pattern.as_str().eq_ignore_ascii_case(name))
}

fn is_among(term: &Term, patterns: &[Pattern]) -> bool {
    let mut names = term.names.iter().chain(&term.with_exception);
    names.any(|name| patterns.iter().any(|pattern| pattern.matches_in_any_case(name)))
}
