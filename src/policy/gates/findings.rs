//! The gates of `[findings]`, and the warning for new findings.

use super::judge::{Judge, Rule};
use super::{MAX_FINDINGS, MAX_NEW_FINDINGS, MAX_SUPPRESSED};
use crate::facts::Combined;
use crate::facts::findings::{self, FindingChanges, Findings, JoinedResult};
use crate::model::items::{Rating, first_few};
use crate::model::review::{Beside, Mark};
use crate::model::{Code, Finding, identifier, quote, shown_path};

/// No one reads more marks than this, and the gates count all findings.
const MAX_MARKS: usize = 1000;

/// Says whether `max` or `max-new` was evaluated.
pub fn judge(judge: &mut Judge<'_>, now: &Combined<'_>, before: Option<&Combined<'_>>) -> bool {
    let (gates, scans, old_scans) =
        (judge.gates, now.findings.as_ref(), before.and_then(|before| before.findings.as_ref()));
    judge.outcome.review.overview.findings =
        Beside { now: scans.map(Findings::totals), before: old_scans.map(Findings::totals) };
    let changes = before.map(|_| FindingChanges::between(old_scans, scans));
    if let Some(changes) = &changes {
        judge.list_changes(changes.lists(&judge.waivers));
    }

    let gone = changes.as_ref().map_or(&[][..], |changes| &changes.tools_gone);
    let gone_names = first_few(gone.iter().map(|tool| quote(tool)));
    if !gone.is_empty() {
        judge.ledger.skipped(format!("what {gone_names} would find, which ran for the baseline and not now"));
    }
    let scans = match scans.filter(|scans| !scans.tools.is_empty()) {
        _ if !gone.is_empty() => Err(format!("a finished scan by {gone_names}, as the baseline has")),
        Some(scans) => Ok(scans),
        None => Err("a finished scan, and there is none".to_owned()),
    };

    // Findings of this rating or worse have breached a gate.
    let (mut breached, mut breached_by_new, mut was_evaluated) = (None, None, false);
    for (rating, most) in &gates.max_findings {
        match &scans {
            Err(needs) => judge.missing(rule(MAX_FINDINGS, *rating, *most), needs),
            Ok(scans) => {
                was_evaluated = true;
                let counted = scans.active().filter(|found| found.result.rating >= *rating);
                if !at_most(judge, rule(MAX_FINDINGS, *rating, *most), *most, &or_worse(*rating), counted) {
                    breached = Some(*rating);
                }
            }
        }
    }
    let comparable = changes.as_ref().filter(|_| old_scans.is_some_and(|old| !old.tools.is_empty()));
    for (rating, most) in &gates.max_new_findings {
        match (comparable, &scans) {
            (None, _) => judge.missing_baseline(rule(MAX_NEW_FINDINGS, *rating, *most), "a finished scan"),
            (_, Err(needs)) => judge.missing(rule(MAX_NEW_FINDINGS, *rating, *most), needs),
            (Some(changes), Ok(_)) => {
                was_evaluated = true;
                let counted = changes.new.iter().filter(|found| found.result.rating >= *rating);
                let what = format!("new {}", or_worse(*rating));
                if !at_most(judge, rule(MAX_NEW_FINDINGS, *rating, *most), *most, &what, counted) {
                    breached_by_new = Some(*rating);
                }
            }
        }
    }
    match (gates.max_suppressed, &scans) {
        (None, _) => {}
        (Some(most), Err(needs)) => judge.missing(Rule::new(MAX_SUPPRESSED, most), needs),
        (Some(most), Ok(scans)) => {
            let counted = scans.all.iter().filter(|found| found.is_suppressed);
            at_most(judge, Rule::new(MAX_SUPPRESSED, most), most, "suppressed findings", counted);
        }
    }

    let is_error = |found: &JoinedResult<'_>, is_new: bool| {
        let reaches = |least: Option<Rating>| least.is_some_and(|least| found.result.rating >= least);
        reaches(breached) || (is_new && reaches(breached_by_new)) || (!was_evaluated && found.result.is_failing)
    };
    if let Some(changes) = &changes {
        if gates.max_new_findings.is_empty() {
            warn_of_new(judge, changes);
        }
        mark(judge, changes.new.iter().map(|found| (found, is_error(found, true))), true);
    } else {
        let failing = now.findings.iter().flat_map(Findings::active).filter(|found| is_error(found, false));
        mark(judge, failing.map(|found| (found, true)), false);
    }
    was_evaluated
}

fn rule(key: &'static str, rating: Rating, most: u64) -> Rule {
    Rule { name: format!("{key}.{}", rating.name()), ..Rule::new(key, most) }
}

fn or_worse(rating: Rating) -> String {
    match rating {
        Rating::Critical => "critical findings".into(),
        Rating::Low => "findings".into(),
        _ => format!("findings that are {} or worse", rating.name()),
    }
}

/// The worst are named first.
fn names(found: &mut [&JoinedResult<'_>]) -> String {
    found.sort_by_key(|found| std::cmp::Reverse(found.result.rating));
    first_few(found.iter().map(|found| findings::name(found.result)))
}

/// Says whether the gate holds.
fn at_most<'f>(
    judge: &mut Judge<'_>,
    rule: Rule,
    most: u64,
    what: &str,
    all: impl Iterator<Item = &'f JoinedResult<'f>>,
) -> bool {
    let mut counted: Vec<_> = all.filter(|found| !judge.waivers.excuse_result(found.result, found.file)).collect();
    let (amount, holds) = (counted.len(), counted.len() as u64 <= most);
    let breach = (!holds).then(|| {
        Finding::new(
            Code::PolicyFindings,
            format!("expected at most {most} {what}, found {amount}: {}", names(&mut counted)),
        )
    });
    judge.record(rule, amount, breach);
    holds
}

fn warn_of_new(judge: &mut Judge<'_>, changes: &FindingChanges<'_>) {
    let severe = changes.new.iter().filter(|found| found.result.rating >= Rating::High);
    let mut severe: Vec<_> = severe.filter(|found| !judge.waivers.excuse_result(found.result, found.file)).collect();
    if !severe.is_empty() {
        let amount = crate::util::text::count(severe.len(), "new finding");
        let message = format!("{amount}, high or critical: {}", names(&mut severe));
        judge.outcome.findings.push(Finding::new(Code::NewFindings, message));
    }
}

/// Each finding comes with whether it fails the run.
fn mark<'f>(judge: &mut Judge<'_>, all: impl Iterator<Item = (&'f JoinedResult<'f>, bool)>, is_new: bool) {
    let unwaived = all.filter(|(found, _)| !judge.waivers.excuse_result(found.result, found.file));
    for (JoinedResult { result, .. }, is_error) in unwaived.take(MAX_MARKS) {
        let below = |folder: &str| result.path.strip_prefix(folder)?.strip_prefix('/');
        judge.outcome.review.marks.push(Mark {
            tool: identifier(&result.tool),
            rule: identifier(&result.rule),
            rating: result.rating,
            path: shown_path(judge.working_folder.and_then(below).unwrap_or(&result.path)),
            line: result.line,
            is_new,
            is_error,
        });
    }
}
