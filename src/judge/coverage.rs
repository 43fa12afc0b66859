//! The gates of `[coverage]`, and the warning for a drop. Every group of reports must meet a gate by itself, and a
//! gate's value is that of the worst group.

use super::Judge;
use super::rules::{Ruling, number};
use crate::facts::Combined;
use crate::facts::coverage::{CoverageChanges, Group, Pair};
use crate::model::items::{FileCoverage, Ratio, first_few};
use crate::model::review::percent;
use crate::model::{Code, Finding, quote, shown_path};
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
    Measure { noun: "lines", of_group: |group| Some(group.coverage.lines), of_file: |file| Some(file.lines) };
pub const BRANCHES: Measure =
    Measure { noun: "branches", of_group: |group| group.coverage.branches, of_file: |file| file.branches };

pub struct Coverage<'a> {
    groups: &'a [Group<'a>],
    has_groups_in_baseline: bool,
    changes: CoverageChanges<'a>,
}

impl<'a> Coverage<'a> {
    pub fn of(judge: &mut Judge<'_>, now: &'a Combined<'a>, before: Option<&'a Combined<'a>>) -> Self {
        let old_groups = before.map_or(&[][..], |before| &before.coverage);
        let changes = CoverageChanges::between(old_groups, &now.coverage);
        judge.outcome.review.overview.coverage = changes.overview();
        judge.list_changes([changes.list()]);
        Self { groups: &now.coverage, has_groups_in_baseline: !old_groups.is_empty(), changes }
    }

    fn files_gone(&self) -> Option<String> {
        let gone = first_few(self.changes.gone.iter().map(|group| quote(&group.name())));
        (!self.changes.gone.is_empty()).then(|| format!("the files that the baseline has in {gone}"))
    }

    fn lack(&self) -> Option<Ruling> {
        let none = || self.groups.is_empty().then(|| "a coverage report, and there is none".to_owned());
        self.files_gone().map(|files| format!("coverage of {files}")).or_else(none).map(Ruling::Needs)
    }

    pub fn max_drop(&self, most: f64) -> Ruling {
        if !self.has_groups_in_baseline {
            return Ruling::NeedsInBaseline("a coverage report");
        }
        let worst = self.changes.pairs.iter().map(Pair::points_lost).fold(0.0, f64::max);
        let opening =
            format!("expected a drop of at most {most} {}, but ", if most == 1.0 { "point" } else { "points" });
        let too_far = self.changes.pairs.iter().filter(|pair| pair.points_lost() > most);
        self.lack().unwrap_or_else(|| {
            Ruling::of(number(worst), too_far.map(|pair| dropped(Code::PolicyCoverage, &opening, pair)))
        })
    }

    pub fn warn_without_gate(&self, judge: &mut Judge<'_>) {
        if judge.has_rule(|limit| matches!(limit, Limit::MaxDrop(_))) {
            return;
        }
        for pair in self.changes.pairs.iter().filter(|pair| pair.points_lost() >= WARNING_DROP) {
            judge.findings.push(dropped(Code::CoverageDropped, "", pair));
        }
        if let Some(files) = self.files_gone() {
            judge.findings.push(Finding::new(Code::CoverageDropped, format!("no report covers {files}")));
        }
    }

    pub fn at_least(&self, measure: &Measure, least: f64) -> Ruling {
        if let Some(lack) = self.lack() {
            return lack;
        }
        let (mut worst, mut breaches) = (100.0_f64, Vec::new());
        for group in self.groups {
            let Some(share) = (measure.of_group)(group).and_then(Ratio::percent) else {
                return Ruling::Needs(format!(
                    "{} in every coverage report, and {} has none",
                    measure.noun,
                    quote(&group.name())
                ));
            };
            worst = worst.min(share);
            if share < least {
                let mut message =
                    format!("expected at least {least}% of {} covered, found {}", measure.noun, percent(share));
                let missed = |file: &FileCoverage| {
                    (measure.of_file)(file).map_or(0, |ratio| ratio.total.saturating_sub(ratio.covered))
                };
                let mut files: Vec<_> = group.coverage.files.iter().filter(|file| missed(file) > 0).collect();
                files.sort_by_key(|file| std::cmp::Reverse(missed(file)));
                if !files.is_empty() {
                    message += &format!(
                        ". Most are missed in {}",
                        first_few(files.iter().map(|file| quote(&shown_path(&file.path))))
                    );
                }
                breaches.push(
                    Finding::new(Code::PolicyCoverage, message).in_file(&group.file.path).for_entry(&group.file.id),
                );
            }
        }
        Ruling::of(number(worst), breaches)
    }
}

fn dropped(code: Code, opening: &str, pair: &Pair<'_>) -> Finding {
    let [before, now] =
        [pair.before, pair.now.coverage.lines].map(|lines| lines.percent().map(percent).unwrap_or_default());
    let mut message = format!("{opening}the coverage of lines fell from {before} to {now}");
    if !pair.losses.is_empty() {
        message += &format!(", most in {}", first_few(pair.losses.iter().map(|loss| quote(&shown_path(loss.path)))));
    }
    Finding::new(code, message).in_file(&pair.now.file.path).for_entry(&pair.now.file.id)
}
