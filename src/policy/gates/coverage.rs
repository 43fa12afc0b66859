//! The gates of `[coverage]`, and the warning for a drop. Every group of reports must meet a gate by itself, and a
//! gate's value is that of the worst group.

use serde_json::Value;

use super::judge::{Judge, Rule};
use super::{MAX_DROP, MIN_BRANCHES, MIN_LINES};
use crate::facts::Combined;
use crate::facts::coverage::{CoverageChanges, Group, Pair};
use crate::model::items::{FileCoverage, Ratio, first_few};
use crate::model::review::percent;
use crate::model::{Code, Finding, quote, shown_path};

/// Without a gate, a drop of this many percentage points warns.
const WARNING_DROP: f64 = 1.0;

/// What a gate measures, in a whole report and in one file.
struct Measure {
    noun: &'static str,
    of_group: fn(&Group<'_>) -> Option<Ratio>,
    of_file: fn(&FileCoverage) -> Option<Ratio>,
}

const LINES: Measure =
    Measure { noun: "lines", of_group: |group| Some(group.coverage.lines), of_file: |file| Some(file.lines) };
const BRANCHES: Measure =
    Measure { noun: "branches", of_group: |group| group.coverage.branches, of_file: |file| file.branches };

pub fn judge(judge: &mut Judge<'_>, now: &Combined<'_>, before: Option<&Combined<'_>>) {
    let (gates, old_groups) = (judge.gates, before.map_or(&[][..], |before| &before.coverage));
    let changes = CoverageChanges::between(old_groups, &now.coverage);
    judge.outcome.review.overview.coverage = changes.overview();
    judge.list_changes([changes.list()]);

    let gone = first_few(changes.gone.iter().map(|group| quote(&group.name())));
    let needs = if !changes.gone.is_empty() {
        Some(format!("coverage of the files that the baseline has in {gone}"))
    } else if now.coverage.is_empty() {
        Some("a coverage report, and there is none".to_owned())
    } else {
        None
    };
    for (key, least, measure) in [(MIN_LINES, gates.min_lines, LINES), (MIN_BRANCHES, gates.min_branches, BRANCHES)] {
        match (least, &needs) {
            (None, _) => {}
            (Some(least), Some(needs)) => judge.missing(Rule::new(key, number(least)), needs),
            (Some(least), None) => at_least(judge, Rule::new(key, number(least)), least, &measure, &now.coverage),
        }
    }
    match (gates.max_drop, &needs) {
        (Some(most), _) if old_groups.is_empty() => {
            judge.missing_baseline(Rule::new(MAX_DROP, number(most)), "a coverage report")
        }
        (Some(most), Some(needs)) => judge.missing(Rule::new(MAX_DROP, number(most)), needs),
        (Some(most), None) => {
            let worst = changes.pairs.iter().map(Pair::points_lost).fold(0.0, f64::max);
            let too_far = changes.pairs.iter().filter(|pair| pair.points_lost() > most);
            let breaches = too_far.map(|pair| {
                dropped(Code::PolicyCoverage, &format!("expected a drop of at most {most} points, but "), pair)
            });
            judge.record(Rule::new(MAX_DROP, number(most)), number(worst), breaches);
        }
        (None, _) => {
            for pair in changes.pairs.iter().filter(|pair| pair.points_lost() >= WARNING_DROP) {
                judge.outcome.findings.push(dropped(Code::CoverageDropped, "", pair));
            }
            if !changes.gone.is_empty() {
                let message = format!("no report covers the files that the baseline has in {gone}");
                judge.outcome.findings.push(Finding::new(Code::CoverageDropped, message));
            }
        }
    }
}

/// A whole number is shown as the policy has it, without `.0`.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}

fn at_least(judge: &mut Judge<'_>, rule: Rule, least: f64, measure: &Measure, groups: &[Group<'_>]) {
    let (mut worst, mut breaches) = (100.0_f64, Vec::new());
    for group in groups {
        let Some(share) = (measure.of_group)(group).and_then(Ratio::percent) else {
            return judge.missing(
                rule,
                &format!("{} in every coverage report, and {} has none", measure.noun, quote(&group.name())),
            );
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
            breaches
                .push(Finding::new(Code::PolicyCoverage, message).in_file(&group.file.path).for_entry(&group.file.id));
        }
    }
    judge.record(rule, number(worst), breaches);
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
