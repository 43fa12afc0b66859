//! What the policy's lists of licences say of packages. Each function gives one answer for each package.

use std::collections::{HashMap, HashSet};

use crate::facts::components::Package;
use crate::facts::licenses::{LicenseList, Name, Term, Tree};
use crate::policy::LicenseLists;

/// What one side of each `OR` must be, apart from not being denied.
#[derive(Clone, Copy)]
enum Wish<'a> {
    AllowedBy(&'a LicenseList),
    /// It has an id, or an allow list spells it out.
    Known,
}

/// Whether one choice among its licences meets all of these lists. Otherwise each could be met by another side of an `OR`.
pub fn are_accepted(all: &[&LicenseLists], packages: &[&Package<'_>]) -> Vec<bool> {
    let wishes: Vec<_> = all.iter().filter_map(|lists| lists.allowed.as_ref()).map(Wish::AllowedBy).collect();
    meet(&wishes, all, packages)
}

pub fn are_not_denied(lists: &LicenseLists, packages: &[&Package<'_>]) -> Vec<bool> {
    meet(&[], &[lists], packages)
}

/// Whether a choice that is not denied is also one that a deny list can judge.
pub fn are_known(all: &[&LicenseLists], packages: &[&Package<'_>]) -> Vec<bool> {
    meet(&[Wish::Known], all, packages)
}

/// What is kept of one licence, which thousands of packages may have.
struct Answer {
    will_do: bool,
    /// If it is a name without a version, and is not denied.
    bare_family: Option<&'static str>,
    families_of_ids: HashSet<&'static str>,
}

/// Every licence of a package counts. But a name without a version adds nothing beside an id of its family: PyPI's
/// classifier for `Apache-2.0` is `Apache Software License`.
fn meet(wishes: &[Wish<'_>], all: &[&LicenseLists], packages: &[&Package<'_>]) -> Vec<bool> {
    let mut answers = HashMap::new();
    for license in packages.iter().flat_map(|package| &package.licenses) {
        answers.entry(*license).or_insert_with(|| answer(&Tree::of(license), wishes, all));
    }
    let meets = |package: &&Package<'_>| {
        let own: Vec<_> = package.licenses.iter().filter_map(|license| answers.get(license)).collect();
        let families: HashSet<_> = own.iter().flat_map(|answer| &answer.families_of_ids).collect();
        (wishes.is_empty() || !own.is_empty())
            && own.iter().all(|one| one.will_do || one.bare_family.is_some_and(|family| families.contains(&family)))
    };
    packages.iter().map(meets).collect()
}

fn answer(tree: &Tree, wishes: &[Wish<'_>], all: &[&LicenseLists]) -> Answer {
    let ids = tree.terms().into_iter().filter_map(|term| term.name).filter(|name| matches!(name, Name::Id(_)));
    let bare = tree.only_name().filter(|name| matches!(name, Name::Family(_)) && will_do(tree, &[], all));
    Answer {
        will_do: will_do(tree, wishes, all),
        bare_family: bare.map(Name::as_str),
        families_of_ids: ids.map(Name::family).collect(),
    }
}

/// A wish is met by a term itself, or by what the term stands for. Either can deny it.
fn will_do(tree: &Tree, wishes: &[Wish<'_>], all: &[&LicenseLists]) -> bool {
    match tree {
        Tree::All(parts) => parts.iter().all(|part| will_do(part, wishes, all)),
        Tree::Any(parts) => parts.iter().any(|part| will_do(part, wishes, all)),
        Tree::Term(term) => {
            let open: Vec<_> = wishes.iter().copied().filter(|wish| !is_met(*wish, term, all)).collect();
            !all.iter().any(|lists| denies(lists, term))
                && term.meaning.as_ref().map_or(open.is_empty(), |meaning| will_do(meaning, &open, all))
        }
    }
}

fn is_met(wish: Wish<'_>, term: &Term, all: &[&LicenseLists]) -> bool {
    match wish {
        Wish::AllowedBy(list) => {
            list.matches_any(&term.spellings) || list.spells_out_any(&term.full_texts) || list.takes_anything()
        }
        Wish::Known => {
            let spells_out =
                |list: &LicenseList| list.spells_out_any(&term.spellings) || list.spells_out_any(&term.full_texts);
            matches!(term.name, Some(Name::Id(_)))
                || all.iter().filter_map(|lists| lists.allowed.as_ref()).any(spells_out)
        }
    }
}

/// A licence with an exception may be allowed by its full name, although the licence alone is denied.
fn denies(LicenseLists { allowed, denied }: &LicenseLists, term: &Term) -> bool {
    (denied.matches_any(&term.spellings) || denied.matches_any(&term.mentions))
        && !allowed.as_ref().is_some_and(|allowed| allowed.spells_out_any(&term.with_exception))
}
