//! How the tests differ from the baseline's.

use std::collections::HashMap;

use serde_json::json;

use super::names::lasting;
use super::{JoinedTest, renames};
use crate::facts::pairing::Unpaired;
use crate::facts::{Combined, change_list};
use crate::model::identifier;
use crate::model::items::{Items, ReportFile, TestResult};
use crate::model::review::ChangeList;

#[derive(Default)]
pub struct TestChanges<'a> {
    pub added: Vec<JoinedTest<'a>>,
    pub removed: Vec<JoinedTest<'a>>,
    pub newly_skipped: Vec<JoinedTest<'a>>,
    pub newly_failing: Vec<JoinedTest<'a>>,
    /// These still run, but in fewer reports.
    pub in_fewer_reports: Vec<JoinedTest<'a>>,
    renamed: Vec<RenamedSuite<'a>>,
    /// The test reports without their copies.
    pub reports_before: Vec<&'a ReportFile>,
    pub reports_now: Vec<&'a ReportFile>,
}

struct RenamedSuite<'a> {
    from: &'a str,
    to: &'a str,
    tests: usize,
}

impl<'a> TestChanges<'a> {
    pub fn between(before: &Combined<'a>, now: &Combined<'a>) -> Self {
        let [reports_before, reports_now] = [before, now].map(|side| {
            side.originals.iter().copied().filter(|file| matches!(file.report.items, Items::Tests(_))).collect()
        });
        let mut changes = Self { reports_before, reports_now, ..Self::default() };
        let [before, now] = [before, now].map(|side| side.tests.as_deref().unwrap_or_default());
        let mut partners = Partners::by_name(before, now);
        for rename in renames::find(before, &partners.removed(), now, &partners.added()) {
            if let Some((old, new)) = rename.first().and_then(|(old, new)| before.get(*old).zip(now.get(*new))) {
                let (from, to) = (old.test.suite(), new.test.suite());
                changes.renamed.push(RenamedSuite { from, to, tests: rename.len() });
            }
            for (old, new) in rename {
                partners.pair(old, new);
            }
        }

        // Each of these has a test that ran more often in the baseline, and its partner if it has one.
        let (mut short, mut gains) = (Vec::new(), Vec::new());
        for (new, partner) in now.iter().zip(&partners.of_now) {
            let old = partner.and_then(|number| before.get(number));
            match old {
                None => changes.added.push(*new),
                Some(old) if old.runs > new.runs => short.push((old, Some(new))),
                Some(old) if old.runs < new.runs => gains.push((new, new.runs - old.runs)),
                Some(_) => {}
            }
            if new.result == TestResult::Failed && old.is_none_or(|old| old.result != TestResult::Failed) {
                changes.newly_failing.push(*new);
            }
        }
        short.extend(partners.removed().into_iter().filter_map(|number| Some((before.get(number)?, None))));
        changes.add_losses(&short, gains);
        changes
    }

    /// Namesakes are one test while they are in two reports, and two tests in one. So when shards are cut anew, the runs
    /// that one of them has lost turn up in another.
    fn add_losses(&mut self, short: &[Short<'_, 'a>], mut gains: Vec<(&JoinedTest<'a>, u32)>) {
        let missing = |(old, new): &Short<'_, '_>| old.runs - new.map_or(0, |new| new.runs);
        let gained: u64 = gains.iter().map(|(_, runs)| u64::from(*runs)).sum();
        // A new job of a matrix runs every test once more, which makes up for nothing.
        if self.reports_now.len() > self.reports_before.len() && gained > short.iter().map(missing).map(u64::from).sum()
        {
            gains.clear();
        }
        let mut spare: HashMap<_, u32> = HashMap::new();
        if !short.is_empty() {
            for (test, runs) in gains.into_iter().chain(self.added.iter().map(|test| (test, test.runs))) {
                let spare = spare.entry(lasting(test.id)).or_default();
                *spare = spare.saturating_add(runs);
            }
        }
        for one @ (old, new) in short {
            let found = spare.get_mut(&lasting(new.unwrap_or(old).id)).map_or(0, |spare| {
                let found = missing(one).min(*spare);
                *spare -= found;
                found
            });
            match new {
                _ if old.ran() && found == missing(one) => {}
                Some(new) if !new.ran() => self.newly_skipped.push(**new),
                Some(new) => self.in_fewer_reports.push(**new),
                None => self.removed.push(**old),
            }
        }
    }

    /// The tests that ran in the baseline, and are now absent or skipped in every report.
    pub fn not_run(&self) -> impl Iterator<Item = &JoinedTest<'a>> {
        self.removed.iter().filter(|test| test.ran()).chain(&self.newly_skipped)
    }

    pub fn lists(&self) -> [ChangeList; 6] {
        let describe = |test: &JoinedTest<'_>| {
            let name = identifier(test.id);
            (name.clone(), name.into())
        };
        let describe_suite = |suite: &RenamedSuite<'_>| {
            let [from, to] = [suite.from, suite.to].map(identifier);
            (format!("{from} to {to}"), json!({"from": from, "to": to, "tests": suite.tests}))
        };
        [
            change_list(["tests", "newlyFailing", "tests newly failing"], true, &self.newly_failing, describe),
            change_list(["tests", "removed", "tests removed"], true, &self.removed, describe),
            change_list(["tests", "newlySkipped", "tests newly skipped"], true, &self.newly_skipped, describe),
            change_list(["tests", "inFewerReports", "tests in fewer reports"], true, &self.in_fewer_reports, describe),
            change_list(["tests", "added", "tests added"], false, &self.added, describe),
            change_list(["tests", "renamed", "suites renamed"], false, &self.renamed, describe_suite),
        ]
    }
}

/// A test of the baseline, and what it is now.
type Short<'t, 'a> = (&'t JoinedTest<'a>, Option<&'t JoinedTest<'a>>);

/// Which test of the baseline each test is. Tests are known by their numbers.
struct Partners {
    of_now: Vec<Option<usize>>,
    /// For each test of the baseline.
    is_taken: Vec<bool>,
}

impl Partners {
    fn by_name(before: &[JoinedTest<'_>], now: &[JoinedTest<'_>]) -> Self {
        let mut partners = Self { of_now: vec![None; now.len()], is_taken: vec![false; before.len()] };
        // Most runs keep their order, and tests that stand in the same place need no lookup.
        let same_start = before.iter().zip(now).take_while(|(old, new)| old.id == new.id).count();
        let mut unpaired =
            Unpaired::of(before.iter().enumerate().skip(same_start).map(|(number, old)| (number, lasting(old.id))));
        for (number, new) in now.iter().enumerate() {
            if let Some(old) = if number < same_start { Some(number) } else { unpaired.take(&lasting(new.id)) } {
                partners.pair(old, number);
            }
        }
        partners
    }

    fn pair(&mut self, old: usize, new: usize) {
        if let (Some(is_taken), Some(partner)) = (self.is_taken.get_mut(old), self.of_now.get_mut(new)) {
            (*is_taken, *partner) = (true, Some(old));
        }
    }

    fn removed(&self) -> Vec<usize> {
        self.is_taken.iter().enumerate().filter(|(_, is_taken)| !**is_taken).map(|(number, _)| number).collect()
    }

    fn added(&self) -> Vec<usize> {
        self.of_now.iter().enumerate().filter(|(_, partner)| partner.is_none()).map(|(number, _)| number).collect()
    }
}
