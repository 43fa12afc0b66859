//! What the policy changes in the scans' results before anything is judged: `only-fixable`, `severity` and VEX.
//!
//! A scan's own totals and status stay as they are, since a manifest records those.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::Judge;
use super::item_waivers::ItemWaivers;
use crate::facts::Waivers;
use crate::facts::severities::Severities;
use crate::facts::vex::{self, Reason, Unapplied};
use crate::model::items::{Fix, Items, Rating, ReportFile, ScanResult, first_few};
use crate::model::{Code, Finding, FindingList, quote};
use crate::options::Options;
use crate::policy::Policy;
use crate::util::text::count;

#[derive(Default)]
pub struct Adjustments {
    without_fix: usize,
    lowered: usize,
    raised: usize,
    unapplied: Vec<Unapplied>,
    has_unused_vex: bool,
}

/// The reports and the policy are those of one scope.
pub fn adjust(reports: &mut [ReportFile], policy: &Policy, scope: Option<u16>, options: &Options<'_>) -> Adjustments {
    let (rules, mut made) = (&policy.scans, Adjustments::default());
    let severities = Severities::of(&rules.severities);
    // A copy of a report is changed as its original is, but counts once.
    let is_original = crate::facts::are_originals(reports);
    for (file, is_original) in reports.iter_mut().zip(is_original) {
        let Items::Findings(scan) = &mut file.report.items else { continue };
        let (listed, weight) = (scan.results.len(), usize::from(is_original));
        if rules.only_fixable {
            scan.results.retain(|result| result.package.as_ref().is_none_or(|package| package.fix != Fix::None));
            made.without_fix += weight * (listed - scan.results.len());
        }
        for result in &mut scan.results {
            let Some(rating) = severities.of_result(result) else { continue };
            let before = (result.rating, result.is_failing);
            rate(result, rating);
            made.lowered += weight * usize::from((rating, result.is_failing) < before);
            made.raised += weight * usize::from((rating, result.is_failing) > before);
        }
    }
    if rules.vex {
        let waivers = ItemWaivers::of(&options.excuses, scope);
        let is_waived = |result: &ScanResult, file: &ReportFile| waivers.has_result(result, file);
        made.unapplied = vex::apply(reports, rules.product.as_deref(), options.now, is_waived);
    }
    let has = |is_it: fn(&Items) -> bool| reports.iter().any(|file| is_it(&file.report.items));
    made.has_unused_vex = !rules.vex
        && has(|items| matches!(items, Items::Vex(_)))
        && has(|items| matches!(items, Items::Findings(scan) if scan.totals.active() > 0));
    made
}

/// The scanner's level gives way too, or an error would fail its scan however low it is rated.
fn rate(result: &mut ScanResult, rating: Rating) {
    result.rating = rating;
    result.is_failing = !result.is_suppressed && rating >= Rating::High;
    result.is_warning = rating == Rating::Medium;
}

impl Adjustments {
    pub(super) fn record(self, judge: &mut Judge<'_>) {
        let Self { without_fix, lowered, raised, unapplied, has_unused_vex } = self;
        if has_unused_vex {
            judge.ledger.skipped("the VEX statements: set `vex = true` under [findings] to believe them");
        }
        if without_fix > 0 {
            judge
                .ledger
                .skipped(format!("{} without a fix, which `only-fixable` leaves out", count(without_fix, "finding")));
        }
        if lowered + raised > 0 {
            let findings = count(lowered + raised, "finding");
            judge
                .ledger
                .also_done(format!("{findings} that `severity` has rated anew: {lowered} lower, {raised} higher"));
        }
        let mut groups: BTreeMap<_, IndexSet<_>> = BTreeMap::new();
        for Unapplied { file, vulnerability, reason, is_missed } in unapplied {
            groups.entry((file, reason, is_missed)).or_default().insert(vulnerability);
        }
        let mut warnings = FindingList::default();
        for ((file, reason, is_missed), vulnerabilities) in groups {
            let Some(file) = judge.reports.get(file) else { continue };
            let names = first_few(vulnerabilities.iter().map(|name| quote(name)));
            let (what, why) = (format!("what {} states about {names}", quote(&file.path)), explain(reason));
            if is_missed {
                let message = format!("{what} applies to no finding: {why}");
                warnings.push(
                    Finding::new(Code::VexNotApplied, message)
                        .in_file(&file.path)
                        .for_entry(&file.id)
                        .help(cure(reason)),
                );
            } else {
                judge.ledger.skipped(format!("{what}: {why}"));
            }
        }
        judge.findings.extend(warnings.finish("the VEX statements"));
    }
}

fn explain(reason: Reason) -> &'static str {
    match reason {
        Reason::DatedAhead => "it is dated in the future",
        Reason::OtherSubcomponents => "its subcomponents do not include the finding's package in that version",
        Reason::OtherVersion => "it is about a version or build that is not known to be this one",
        Reason::OtherProduct => "its product is neither the finding's package nor known to be this release",
        Reason::NoProduct => "it names no product",
    }
}

fn cure(reason: Reason) -> &'static str {
    match reason {
        Reason::DatedAhead => "Correct the statement's `timestamp` or `last_updated`.",
        Reason::OtherSubcomponents => "Add the finding's package to them. `evidence facts` shows its name and version.",
        Reason::OtherVersion => {
            "If it is about this release, write the same version into `findings.product`, as in `pkg:oci/shop@1.0`. If it is about a \
             package, it must have the version that `evidence facts` shows for the finding."
        }
        Reason::OtherProduct | Reason::NoProduct => Code::VexNotApplied.fix(),
    }
}
