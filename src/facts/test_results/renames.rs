//! Finds the suites that have only changed their names.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::JoinedTest;
use super::names::lasting;
use crate::facts::pairing::Unpaired;

/// A suite that has also gained tests is looked for in this many new suites, which keeps the time linear.
const MAX_CANDIDATES: usize = 32;

/// The numbers of a suite's tests in the baseline, each with its number now.
pub type Rename = Vec<(usize, usize)>;

/// The numbers of a suite's tests, by their names.
type Suite<'a> = IndexMap<Cow<'a, str>, Vec<usize>>;

/// `removed` and `added` are the numbers of the tests that have no partner.
pub fn find(before: &[JoinedTest<'_>], removed: &[usize], now: &[JoinedTest<'_>], added: &[usize]) -> Vec<Rename> {
    if added.is_empty() {
        return Vec::new();
    }
    let mut gone = suites_of_one_side(before, removed, now);
    if gone.is_empty() {
        return Vec::new();
    }
    let mut new = suites_of_one_side(now, added, before);
    // A small suite must not take the only place that a large one fits into.
    gone.sort_by_key(|suite| Reverse(suite.len()));
    new.sort_by_key(Suite::len);

    // When a package is renamed, many suites may have the same names. Each then finds one with the same results.
    let mut twins = Unpaired::of(new.iter().map(|suite| content(suite, now)).enumerate());
    let mut renames = Vec::new();
    gone.retain(|old| {
        let twin = twins.take(&content(old, before)).and_then(|number| new.get_mut(number));
        twin.map(|twin| renames.push(move_into(old, twin))).is_none()
    });

    let mut homes: HashMap<_, Vec<usize>> = HashMap::new();
    for (number, suite) in new.iter().enumerate().rev() {
        for (name, _) in suite.iter().filter(|(_, left)| !left.is_empty()) {
            homes.entry(name.clone()).or_default().push(number);
        }
    }
    for old in &gone {
        let Some(rarest) = old.keys().min_by_key(|name| homes.get(*name).map_or(0, Vec::len)) else { continue };
        let Some(candidates) = homes.get_mut(rarest) else { continue };
        let room = |number: usize, name: &str| new.get(number).and_then(|suite| suite.get(name)).map_or(0, Vec::len);
        while candidates.pop_if(|number| room(*number, rarest) == 0).is_some() {}
        let fits = |number: &usize| old.iter().all(|(name, tests)| room(*number, name) >= tests.len());
        let home = candidates.iter().rev().take(MAX_CANDIDATES).copied().find(fits);
        renames.extend(home.and_then(|number| new.get_mut(number)).map(|home| move_into(old, home)));
    }
    renames.sort_unstable();
    renames
}

/// The suites of these tests, without those that the other side has too.
fn suites_of_one_side<'a>(own: &[JoinedTest<'a>], numbers: &[usize], other: &[JoinedTest<'a>]) -> Vec<Suite<'a>> {
    let mut members: IndexMap<_, Vec<_>> = IndexMap::new();
    for (number, joined) in numbers.iter().filter_map(|number| Some((*number, own.get(*number)?))) {
        members.entry(lasting(joined.test.suite())).or_default().push((number, joined.test));
    }
    if members.is_empty() {
        return Vec::new();
    }
    let neighbours = other.chunk_by(|one, next| one.test.suite() == next.test.suite());
    for joined in neighbours.filter_map(<[_]>::first) {
        members.swap_remove(&lasting(joined.test.suite()));
    }
    let mut members: Vec<_> = members.into_values().collect();
    members.sort_by_key(|tests| tests.first().map(|(number, _)| *number));
    let mut suites = Vec::new();
    for tests in members {
        let mut suite = Suite::new();
        for (number, test) in tests {
            suite.entry(lasting(test.name())).or_default().push(number);
        }
        suites.push(suite);
    }
    suites
}

fn content<'a>(suite: &Suite<'a>, all: &[JoinedTest<'a>]) -> Vec<(Cow<'a, str>, &'static str, u32)> {
    let tests = suite.values().flatten().filter_map(|number| all.get(*number));
    let mut content: Vec<_> = tests.map(|one| (lasting(one.test.name()), one.result.name(), one.runs)).collect();
    content.sort_unstable();
    content
}

/// A test of the new suite can stand for only one of the baseline's, so it is taken out.
fn move_into<'a>(old: &Suite<'a>, new: &mut Suite<'a>) -> Rename {
    let mut pairs = Vec::new();
    for (name, tests) in old {
        if let Some(left) = new.get_mut(name) {
            let taken = left.split_off(left.len().saturating_sub(tests.len()));
            pairs.extend(tests.iter().copied().zip(taken));
        }
    }
    pairs
}
