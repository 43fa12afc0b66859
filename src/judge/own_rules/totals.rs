//! A rule without `each`, which is judged once.

use std::collections::BTreeSet;

use super::Judged;
use super::tally::{Tally, is_breach};
use crate::facts::view::{ComponentTotals, FindingTotals, RunTotals, Subject, Totals};
use crate::facts::{Combined, Waivers};
use crate::judge::Judge;
use crate::judge::item_waivers::ItemWaivers;
use crate::judge::rules::{Readings, Ruling};
use crate::model::items::{Items, Ratio, ScanTotals, TestResult, TestTotals};
use crate::policy::OwnRule;

/// Each variable, the report that it needs, and whether the totals have it.
const PARTS: [(&str, &str, fn(&Totals<'_>) -> bool); 4] = [
    ("tests", "a test report", |it| it.tests.is_some()),
    ("findings", "a finished scan", |it| it.findings.is_some()),
    ("coverage", "a coverage report", |it| it.coverage.is_some()),
    ("components", "a bill of materials", |it| it.components.is_some()),
];

pub fn judge(judge: &mut Judge<'_>, tally: &mut Tally<'_>, readings: &Readings<'_>) -> Judged {
    let (rule, coverage) = (tally.rule, &readings.coverage);
    let both = |waivers| {
        (
            totals(readings.now, coverage.totals, waivers),
            readings.before.map(|old| totals(old, coverage.totals_before, waivers)),
        )
    };
    let (now, before) = both(None);
    check_needs(rule, &now, before.as_ref())?;
    let mut answer = tally.answer(Subject::Totals(Some(&now), before.as_ref()));
    // The totals are those of `evidence facts`, unless it is the waived items that breach the rule.
    if is_breach(&answer) {
        let (now, before) = both(Some(&judge.waivers));
        let without_waived = tally.answer(Subject::Totals(Some(&now), before.as_ref()));
        if !is_breach(&without_waived) {
            answer = without_waived;
            excuse(&mut judge.waivers, rule, readings.now);
        }
    }
    tally.count((0, 0), answer, None, || "the totals".into());
    let gone = [
        ("findings", readings.scans.gone.clone()),
        ("coverage", coverage.gone()),
        ("components", readings.packages.gone.clone()),
    ];
    Ok(gone.into_iter().find_map(|(variable, gone)| gone.filter(|_| rule.uses(variable))))
}

fn check_needs(rule: &OwnRule, now: &Totals<'_>, before: Option<&Totals<'_>>) -> Result<(), Ruling> {
    let lacks_branches =
        |totals: &Totals<'_>| rule.reads("branches") && totals.coverage.is_some_and(|(_, branches)| branches.is_none());
    for (name, report, has) in PARTS {
        if rule.uses(name) && !has(now) {
            return Err(Ruling::Needs(format!("{report}, and there is none")));
        }
        if rule.reads(name) && !before.is_some_and(has) {
            return Err(Ruling::NeedsInBaseline(report));
        }
    }
    if rule.uses("coverage") && lacks_branches(now) {
        return Err(Ruling::Needs("the coverage of branches, and no report has any".into()));
    }
    if rule.reads("coverage") && before.is_some_and(lacks_branches) {
        return Err(Ruling::NeedsInBaseline("the coverage of branches"));
    }
    Ok(())
}

/// With `waivers`, the items that they name are left out. A test that has passed stays, as it does for `min-run`.
fn totals<'a>(
    side: &Combined<'a>,
    coverage: Option<(Ratio, Option<Ratio>)>,
    waivers: Option<&ItemWaivers<'_>>,
) -> Totals<'a> {
    let tests = side.tests.as_ref().map(|all| {
        let mut sum = RunTotals { counts: TestTotals::default(), has_other_failure: false, is_cut_short: false };
        for test in all
            .iter()
            .filter(|test| test.result == TestResult::Passed || !waivers.is_some_and(|all| all.has_test(test)))
        {
            sum.counts.add(test.result);
        }
        for file in &side.originals {
            if let Items::Tests(run) = &file.report.items {
                sum.has_other_failure |= run.has_other_failure;
                sum.is_cut_short |= run.is_cut_short;
            }
        }
        sum
    });
    let findings = side.findings.as_ref().filter(|scans| !scans.tools.is_empty()).map(|scans| {
        let mut counts = ScanTotals::default();
        for found in
            scans.all.iter().filter(|found| !waivers.is_some_and(|all| all.has_result(found.result, found.file)))
        {
            counts.add(found.result.rating, found.result.is_suppressed);
        }
        FindingTotals { counts, tools: scans.tools.values().map(|tool| tool.name).collect() }
    });
    let components = side.components.as_ref().map(|all| {
        let mut sum = ComponentTotals { total: 0, licenses: BTreeSet::new() };
        for package in all.iter().filter(|package| !waivers.is_some_and(|all| all.has_package(package))) {
            sum.total += 1;
            sum.licenses.extend(&package.licenses);
        }
        sum
    });
    Totals { tests, findings, coverage, components }
}

fn excuse(waivers: &mut ItemWaivers<'_>, rule: &OwnRule, now: &Combined<'_>) {
    for test in
        now.tests.iter().filter(|_| rule.uses("tests")).flatten().filter(|test| test.result != TestResult::Passed)
    {
        waivers.excuse_test(test);
    }
    for found in now.findings.iter().filter(|_| rule.uses("findings")).flat_map(|scans| &scans.all) {
        waivers.excuse_result(found.result, found.file);
    }
    for package in now.components.iter().filter(|_| rule.uses("components")).flatten() {
        waivers.excuse_package(package);
    }
}
