//! The gate on the coverage of changed lines.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Coverage, NO_REPORT};
use crate::facts::change::ScopedChange;
use crate::facts::coverage::{ChangedLines, Fault};
use crate::judge::Judge;
use crate::judge::rules::{Ruling, number};
use crate::model::items::{Ratio, first_few};
use crate::model::review::{FileGroup, Patch, PatchFile, percent};
use crate::model::{Code, Finding, quote, shown_path};
use crate::policy::Limit;
use crate::util::text::count;

const UNREPORTED_HELP: &str = "Test these files, and check that their report has arrived. If one has no code to run, list it in \
                               `exclude` on the base branch, or give `--waive policy-coverage --reason TEXT`.";

/// What the gate keeps of the changed lines, once the review has them.
pub struct Changed {
    lines: Ratio,
    /// The files with uncovered lines. The worst come first.
    missed: Vec<Missed>,
    /// As in "a report of this repository, and ...".
    needs: Option<String>,
    /// The same, where it is not even known which of the reports' files have changed.
    needs_for_files: Option<String>,
    /// Whether these are the files of no scope, which are held to what the scopes measure even without a report.
    is_remainder: bool,
}

struct Missed {
    path: String,
    lines: u64,
    is_unreported: bool,
}

impl Changed {
    pub fn record(judge: &mut Judge<'_>, change: &ScopedChange<'_>, found: ChangedLines<'_>) -> Self {
        let ChangedLines { files, faults } = found;
        let lines: Ratio = files.iter().map(|file| file.lines).sum();
        let mut missed = Vec::new();
        for PatchFile { path, group, lines, .. } in files.iter().filter(|file| !file.uncovered.is_empty()) {
            let is_unreported = *group == FileGroup::Unreported;
            missed.push(Missed { path: path.clone(), lines: lines.total - lines.covered, is_unreported });
        }
        missed.sort_by_key(|file| Reverse(file.lines));
        let needs = faults.first().map(needed);
        if let Some(needs) = &needs
            && !judge.has_rule(|limit| matches!(limit, Limit::MinChanged(..)))
        {
            judge.ledger.skipped(format!("the coverage of the change, which needs {needs}"));
        }
        let (base, head) = (change.whole.base.clone(), change.whole.head.clone());
        judge.outcome.review.patch = Some(Patch { base, head, lines, files });
        let needs_for_files =
            faults.iter().find(|fault| !matches!(fault, Fault::OnlyTotals { .. } | Fault::Hidden { .. })).map(needed);
        Self { lines, missed, needs, needs_for_files, is_remainder: !change.measured_elsewhere.is_empty() }
    }
}

impl Coverage<'_> {
    /// What an own rule lacks to tell which source files have changed.
    pub fn needs_for_files(&self) -> Option<String> {
        self.changed.as_ref()?.needs_for_files.clone()
    }

    pub fn min_changed(&self, judge: &mut Judge<'_>, least: f64, allowed: u64) -> Ruling {
        let Some(Changed { lines, missed, needs, is_remainder, .. }) = &self.changed else {
            return Ruling::NeedsChange;
        };
        if !self.has_reports && !is_remainder {
            return Ruling::Needs(NO_REPORT.into());
        }
        if let Some(needs) = needs {
            return Ruling::Needs(needs.clone());
        }
        let Some(share) = lines.percent() else {
            judge.ledger.also_done("the coverage of the change, in which nothing measurable changed");
            return self.unless_gone(Ruling::of(100, []));
        };
        if share < least && lines.total - lines.covered <= allowed {
            let missed = count((lines.total - lines.covered) as usize, "uncovered line");
            judge.ledger.also_done(format!("the coverage of the change, whose {missed} `allow-uncovered` permits"));
        }
        if share >= least || lines.total - lines.covered <= allowed {
            return self.unless_gone(Ruling::of(number(share), []));
        }
        let paths: HashSet<_> = missed.iter().map(|file| &file.path).collect();
        for file in judge.outcome.review.patch.iter_mut().flat_map(|patch| &mut patch.files) {
            file.is_breached |= paths.contains(&file.path);
        }
        let describe = |Missed { path, lines, is_unreported }: &Missed| {
            format!("{} ({lines}{})", quote(&shown_path(path)), if *is_unreported { ", in no report" } else { "" })
        };
        let message = format!(
            "expected at least {least}% of changed lines covered, found {} ({} of {}). Most are missed in {}",
            percent(share),
            lines.covered,
            lines.total,
            first_few(missed.iter().map(describe))
        );
        let mut breach = Finding::new(Code::PolicyCoverage, message);
        if missed.iter().any(|file| file.is_unreported) {
            breach = breach.help(UNREPORTED_HELP);
        }
        self.unless_gone(Ruling::of(number(share), [breach]))
    }
}

fn needed(fault: &Fault<'_>) -> String {
    let shown = |path: &str| quote(&shown_path(if path.is_empty() { "." } else { path }));
    match fault {
        Fault::Tie { report, places: [one, other] } => format!(
            "to know where the paths of {} begin, and they fit both {} and {}. Say it with `root` under `[[scope]]`",
            quote(&report.path),
            shown(one),
            shown(other)
        ),
        Fault::Foreign { report } => {
            format!("reports of this repository, and none of the files in {} is in it", quote(&report.path))
        }
        Fault::OnlyTotals { report } => format!(
            "to know which lines are covered, and {} only counts them. Add a report that lists them, such as LCOV",
            quote(&report.path)
        ),
        Fault::Stale { report, path, line, line_count } => format!(
            "reports of this commit, and {} is stale: it lists line {line} of {}, which ends at line {line_count}",
            quote(&report.path),
            shown(path)
        ),
        Fault::Hidden { path } => format!(
            "the changed lines of {}, and the change does not give them. Make a diff with `git diff --text`",
            shown(path)
        ),
    }
}
