//! The gates on whole reports. Every group of reports must meet a gate by itself, and a gate's value is that of the worst group.

use std::cmp::Reverse;

use super::{Coverage, NO_REPORT, named};
use crate::facts::coverage::{Group, Shift};
use crate::judge::Judge;
use crate::judge::rules::{Ruling, number};
use crate::model::items::{FileCoverage, Ratio};
use crate::model::review::percent;
use crate::model::{Code, Finding, quote};
use crate::policy::Limit;

/// Without a gate, a drop of this many percentage points warns.
const WARNING_DROP: f64 = 1.0;

/// What a gate measures, in a whole report and in one file.
pub struct Measure {
    noun: &'static str,
    of_group: fn(&Group<'_>) -> Option<Ratio>,
    of_file: fn(&FileCoverage) -> Option<Ratio>,
}

pub const LINES: Measure =
    Measure { noun: "lines", of_group: |group| Some(group.lines), of_file: |file| Some(file.lines) };
pub const BRANCHES: Measure =
    Measure { noun: "branches", of_group: |group| group.branches, of_file: |file| file.branches };

impl Coverage<'_> {
    fn lack(&self) -> Option<Ruling> {
        let what = if self.has_reports { "lines to count, and `exclude` leaves none" } else { NO_REPORT };
        self.groups.is_empty().then(|| Ruling::Needs(what.into()))
    }

    pub fn max_drop(&self, most: f64) -> Ruling {
        if !self.has_groups_in_baseline {
            return Ruling::NeedsInBaseline("a coverage report");
        }
        if let Some(lack) = self.lack() {
            return lack;
        }
        let worst = self.changes.shifts.iter().map(Shift::points_lost).fold(0.0, f64::max);
        let opening =
            format!("expected a drop of at most {most} {}, but ", if most == 1.0 { "point" } else { "points" });
        let too_far = self.changes.shifts.iter().filter(|shift| shift.points_lost() > most);
        self.unless_gone(Ruling::of(number(worst), too_far.map(|shift| dropped(Code::PolicyCoverage, &opening, shift))))
    }

    pub fn warn_without_gate(&self, judge: &mut Judge<'_>) {
        if judge.has_rule(|limit| matches!(limit, Limit::MaxDrop(_))) {
            return;
        }
        for shift in self.changes.shifts.iter().filter(|shift| shift.points_lost() >= WARNING_DROP) {
            judge.findings.push(dropped(Code::CoverageDropped, "", shift));
        }
        if let Some(files) = self.reports_gone() {
            judge.findings.push(Finding::new(Code::CoverageDropped, format!("no report covers {files}")));
        }
    }

    pub fn at_least(&self, measure: &Measure, least: f64) -> Ruling {
        if let Some(lack) = self.lack() {
            return lack;
        }
        let (noun, mut worst, mut breaches) = (measure.noun, 100.0_f64, Vec::new());
        for group in &self.groups {
            let Some(share) = (measure.of_group)(group).and_then(Ratio::percent) else {
                return Ruling::Needs(format!(
                    "{noun} in every coverage report, and {} has none",
                    quote(&group.name())
                ));
            };
            worst = worst.min(share);
            if share < least {
                let mut message = format!("expected at least {least}% of {noun} covered, found {}", percent(share));
                let missed = |file: &FileCoverage| {
                    (measure.of_file)(file).map_or(0, |ratio| ratio.total.saturating_sub(ratio.covered))
                };
                let mut files: Vec<_> = group.files.iter().filter(|file| missed(&file.coverage) > 0).collect();
                files.sort_by_key(|file| Reverse(missed(&file.coverage)));
                if !files.is_empty() {
                    message += &format!(". Most are missed in {}", named(files.iter().map(|file| file.path())));
                }
                breaches.push(
                    Finding::new(Code::PolicyCoverage, message).in_file(&group.file.path).for_entry(&group.file.id),
                );
            }
        }
        self.unless_gone(Ruling::of(number(worst), breaches))
    }
}

fn dropped(code: Code, opening: &str, shift: &Shift<'_>) -> Finding {
    let [before, now] = [shift.before, shift.now].map(|lines| lines.percent().map(percent).unwrap_or_default());
    let mut message = format!("{opening}the coverage of lines fell from {before} to {now}");
    if !shift.causes.is_empty() {
        message += &format!(", most in {}", named(shift.causes.iter()));
    }
    Finding::new(code, message).in_file(&shift.file.path).for_entry(&shift.file.id)
}
