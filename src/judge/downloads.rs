//! Holds each download by itself against the rules of its scope. Its reports are what trusted signers attest about it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use super::adjustments::adjust;
use super::item_waivers::ItemWaivers;
use super::scopes::{View, has_report_for};
use super::statuses::Allowance;
use super::{Judge, judge_view, rules};
use crate::gather::Evidence;
use crate::model::{Code, Finding, quote};
use crate::options::{Job, Options};
use crate::policy::Rule;

/// `number` is that of its scope.
pub fn judge_download(evidence: &mut Evidence, number: usize, options: &Options<'_>) {
    let Evidence { outcome, findings, ledger, parts, reports, has_items, unknown, .. } = evidence;
    let (top, scopes) = (&options.policy, &options.policy.scopes);
    let scope = scopes.all.get(number);
    let policy = scope.map_or(top, |scope| &scope.policy);
    let has_gates = policy.rules.iter().any(|rule| rule.is_gate() && !rule.is_for_all_downloads());
    for (path, unread) in unknown.iter() {
        if has_gates {
            let help = "No gate can see what it says. Ask the publisher for a report in a format that we read.";
            findings
                .push(Finding::new(Code::ReportNotRecognised, format!("{} {}", quote(path), unread.why)).help(help));
        } else {
            ledger.skipped(format!("what is in {}, which {}", quote(path), unread.why));
        }
    }
    let adjustments = adjust(if *has_items { reports } else { &mut [] }, policy, scopes.waiver_number(number), options);
    let view = View { number, scope, policy: Cow::Borrowed(policy), reports, before: None, change: None };
    let mut judge = Judge {
        job: Job::Download,
        options,
        policy: top,
        scope: None,
        change: None,
        baseline: None,
        waivers: ItemWaivers::of(&options.excuses, scopes.waiver_number(number)),
        parts,
        reports,
        documents: &[],
        outcome,
        findings,
        ledger,
    };
    let allowances = judge_view(&mut judge, &view, adjustments, *has_items, &[], &mut |_, _| HashSet::new());
    for rule in top.rules.iter().filter(|rule| scope.is_some() && !rule.is_gate() && !rule.is_for_all_downloads()) {
        rules::require(&mut judge, rule, &allowances);
    }
    // Without a gate on its kind, the question was only who made the file, and a report's own status has no say.
    for file in judge.reports {
        let is_gate_on_it = |rule: &Rule| rule.own().is_none() && has_report_for(rule, std::slice::from_ref(file));
        if let Some(Allowance::None(why)) =
            allowances.of_report(file).filter(|_| policy.rules.iter().any(is_gate_on_it))
        {
            let message = format!("the report in {} does not pass; {why}", quote(&file.path));
            judge.findings.push(Finding::new(Code::EntryNotPassing, message));
        }
    }
}

/// The few rules that are about all the downloads of the run, or of a scope that has any.
pub fn judge_all(whole: &mut Judge<'_>) {
    let options = whole.options;
    let used: BTreeSet<_> = whole.outcome.artifacts.iter().filter_map(|artifact| artifact.scope.clone()).collect();
    let scopes = options.policy.scopes.all.iter().enumerate().filter(|(_, scope)| used.contains(&scope.name));
    for (scope, policy) in
        [(None, &options.policy)].into_iter().chain(scopes.map(|(number, scope)| (Some(number), &scope.policy)))
    {
        whole.scope = scope;
        for rule in policy.rules.iter().filter(|rule| rule.is_for_all_downloads()) {
            rules::apply_to_whole(whole, rule, &Default::default());
        }
    }
}
