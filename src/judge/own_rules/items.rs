//! Gives a rule each item of its kind. A waived item is left out, and its waiver counts as used if the item would be in breach.

use std::collections::{HashMap, HashSet};

use super::Judged;
use super::tally::{File, Tally, is_breach};
use crate::expression::Answer;
use crate::facts::Waivers;
use crate::facts::components::Package;
use crate::facts::findings::JoinedResult;
use crate::facts::test_results::{self, lasting};
use crate::facts::view::{FindingItem, Seen, Subject, TestItem};
use crate::judge::Judge;
use crate::judge::components::{self, Packages};
use crate::judge::coverage::Coverage;
use crate::judge::rules::Ruling;
use crate::judge::scans::Scans;
use crate::judge::test_gates::{self, Tests};
use crate::model::items::{Items, ReportFile, is_absolute};
use crate::model::{quote, shown_path};

/// Each report with a number that its copies share.
fn numbered(reports: &[ReportFile]) -> impl Iterator<Item = (usize, &ReportFile, &Items)> {
    let mut first = HashMap::new();
    reports.iter().enumerate().map(move |(number, file)| {
        let content = file.sha256.as_ref().map(|sha256| (sha256, file.report.kind, file.number));
        (content.map_or(number, |content| *first.entry(content).or_insert(number)), file, &file.report.items)
    })
}

fn place(file: &ReportFile) -> Option<File<'_>> {
    Some((&file.path, Some(&file.id)))
}

/// No rule could name the folder of the checkout that an absolute path begins with.
fn usable_path<'p>(written: &'p str, in_repository: Option<&'p str>) -> &'p str {
    in_repository.filter(|_| is_absolute(written)).unwrap_or(written)
}

pub fn tests(judge: &mut Judge<'_>, tally: &mut Tally<'_>, tests: &Tests<'_>) -> Judged {
    let new: HashSet<_> = match &tests.changes {
        _ if !tally.rule.needs_baseline() => HashSet::new(),
        Some(changes) => changes.added.iter().map(|test| lasting(test.id)).collect(),
        None => return Err(Ruling::NeedsInBaseline("a test that ran")),
    };
    tests.all.ok_or_else(test_gates::no_report)?;
    let mut has_times = false;
    for (report, file, items) in numbered(judge.reports) {
        let Items::Tests(run) = items else { continue };
        for (number, test) in test_results::of_report(file, run, judge.policy.reading.retries).iter().enumerate() {
            has_times |= test.test.seconds().is_some();
            let (item, is_new) = (
                TestItem { run, test: test.test, result: test.result },
                !new.is_empty() && new.contains(&lasting(test.id)),
            );
            let answer = tally.answer(Subject::Test(Some(Seen { item, file, is_new, is_changed: false })));
            if !(if is_breach(&answer) { judge.waivers.excuse_test(test) } else { judge.waivers.has_test(test) }) {
                tally.count((report, number), answer, place(file), || quote(test.id));
            }
        }
    }
    if tally.rule.reads("seconds") && !has_times {
        return Err(Ruling::Needs("the times of tests, and no report has any".into()));
    }
    Ok(None)
}

pub fn findings(judge: &mut Judge<'_>, tally: &mut Tally<'_>, scans: &mut Scans<'_>) -> Judged {
    let rule = tally.rule;
    let is_new = scans.for_rule(judge, rule.needs_baseline(), rule.needs_change())?;
    let (change, mut breaching) = (judge.change.map(|change| change.whole).filter(|_| rule.needs_change()), Vec::new());
    for (report, file, items) in numbered(judge.reports) {
        let Items::Findings(scan) = items else { continue };
        for (number, result) in scan.results.iter().enumerate().filter(|(_, result)| !result.is_suppressed) {
            let found = JoinedResult { result, file, placed: judge.waivers.place_of(result) };
            let (is_new, is_changed) = (is_new(&found), change.is_some_and(|change| found.is_on(change)));
            let path = usable_path(&result.path, found.placed);
            // A finding about several packages must meet the rule for each of them.
            let mut answer = Answer::DoesNotApply;
            for package in result.packages().map(Some).chain(result.packages().next().is_none().then_some(None)) {
                let item = FindingItem { result, path, package };
                match tally.answer(Subject::Finding(Some(Seen { item, file, is_new, is_changed }))) {
                    Answer::DoesNotApply => {}
                    _ if is_breach(&answer) => break,
                    other => answer = other,
                }
            }
            let is_breach = is_breach(&answer);
            if !(if is_breach {
                judge.waivers.excuse_result(result, file)
            } else {
                judge.waivers.has_result(result, file)
            }) {
                breaching.extend(is_breach.then(|| result.address()));
                tally.count((report, number), answer, place(file), || found.name());
            }
        }
    }
    if rule.from.is_none_or(|from| from <= judge.options.now) {
        scans.breaching.extend(breaching);
    }
    Ok(scans.gone.clone())
}

pub fn components(judge: &mut Judge<'_>, tally: &mut Tally<'_>, packages: &Packages<'_>) -> Judged {
    let known: HashSet<_> = match &packages.before {
        _ if !tally.rule.needs_baseline() => HashSet::new(),
        Some(before) => before.iter().map(|package| &package.key).collect(),
        None => return Err(Ruling::NeedsInBaseline("a bill of materials")),
    };
    packages.now.as_ref().ok_or_else(components::no_report)?;
    for (report, file, items) in numbered(judge.reports) {
        let Items::Components(bom) = items else { continue };
        for (number, item) in bom.components.iter().enumerate() {
            let (package, _) = Package::of(item, file);
            let is_new = !known.contains(&package.key);
            let answer = tally.answer(Subject::Component(Some(Seen { item, file, is_new, is_changed: false })));
            if !(if is_breach(&answer) {
                judge.waivers.excuse_package(&package)
            } else {
                judge.waivers.has_package(&package)
            }) {
                tally.count((report, number), answer, place(file), || quote(&package.title()));
            }
        }
    }
    Ok(packages.gone.clone())
}

pub fn sboms(judge: &Judge<'_>, tally: &mut Tally<'_>, packages: &Packages<'_>) -> Judged {
    packages.now.as_ref().ok_or_else(components::no_report)?;
    for (report, file, items) in numbered(judge.reports) {
        let Items::Components(bom) = items else { continue };
        let answer = tally.answer(Subject::Sbom(Some((bom, file))));
        tally.count((report, 0), answer, place(file), || quote(&file.path));
    }
    Ok(packages.gone.clone())
}

pub fn attestations(judge: &Judge<'_>, tally: &mut Tally<'_>) -> Judged {
    let mut judged = Err(Ruling::Needs("an attestation, and there is none".into()));
    for (report, file, items) in numbered(judge.reports) {
        let Items::Attestations(all) = items else { continue };
        for (number, attestation) in all.iter().enumerate() {
            let answer = tally.answer(Subject::Attestation(Some((attestation, file))));
            let name = || format!("{} in {}", quote(&attestation.predicate_type), quote(&file.path));
            tally.count((report, number), answer, place(file), name);
            judged = Ok(None);
        }
    }
    judged
}

pub fn sources(judge: &Judge<'_>, tally: &mut Tally<'_>, coverage: &Coverage<'_>) -> Judged {
    let sources = || coverage.groups.iter().flat_map(|group| group.files.iter().map(move |source| (group, source)));
    if let Some(needs) = coverage.needs_for_files().filter(|_| tally.rule.needs_change()) {
        return Err(Ruling::Needs(needs));
    }
    if sources().next().is_none() {
        return Err(Ruling::Needs("a coverage report that lists its source files, and there is none".into()));
    }
    if let Some(group) = coverage.groups.iter().find(|group| group.files.is_empty()) {
        return Err(Ruling::Needs(format!(
            "the source files of every coverage report, and {} lists none",
            quote(&group.name())
        )));
    }
    if tally.rule.reads("branches") && sources().all(|(_, source)| source.coverage.branches.is_none()) {
        return Err(Ruling::Needs("the coverage of branches, and no report has any".into()));
    }
    for (number, (group, source)) in sources().enumerate() {
        let is_changed = judge.change.is_some_and(|change| source.is_changed_by(change.whole));
        let path = usable_path(&source.coverage.path, Some(source.path()));
        let answer = tally.answer(Subject::Source(Some((path, &source.coverage, is_changed))));
        tally.count((0, number), answer, place(group.file), || quote(&shown_path(source.path())));
    }
    Ok(coverage.gone())
}

pub fn entries(judge: &Judge<'_>, tally: &mut Tally<'_>) -> Judged {
    let mut judged = Err(Ruling::Needs("a file, and there is none".into()));
    for (number, entry) in judge.outcome.entries.iter().filter(|entry| judge.is_about(entry)).enumerate() {
        let answer = tally.answer(Subject::Entry(Some(entry)));
        tally.count((0, number), answer, Some((&entry.path, Some(&entry.id))), || quote(&entry.path));
        judged = Ok(None);
    }
    judged
}
