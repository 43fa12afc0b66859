//! Divides the reports, the baseline's reports and the change among the policy's scopes. Without scopes, there is one view of
//! everything.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::adjustments::{Adjustments, adjust};
use super::{Judge, coverage};
use crate::facts::change::{Change, ScopedChange};
use crate::facts::coverage::extension_of;
use crate::facts::view::Each;
use crate::model::items::{Items, ReportFile};
use crate::model::{Code, Entry, Finding, quote};
use crate::options::Options;
use crate::policy::{Limit, Need, Policy, Rule, Scope};
use crate::util::text::folders_above;

/// What one scope, or the remainder, is judged by.
pub struct View<'a> {
    /// Among the scopes.
    pub number: usize,
    pub scope: Option<&'a Scope>,
    pub policy: Cow<'a, Policy>,
    pub reports: &'a [ReportFile],
    pub before: Option<&'a [ReportFile]>,
    pub change: Option<ScopedChange<'a>>,
}

/// Puts the reports of each scope together, and adjusts them by its policy. The baseline's reports go through this too, so
/// that like is compared with like.
pub fn prepare(reports: &mut [ReportFile], options: &Options<'_>) -> Vec<Adjustments> {
    let scopes = &options.policy.scopes;
    reports.sort_by_cached_key(|file| scopes.number_of(file.entry_path()));
    let policies = scopes.all.iter().map(|scope| &scope.policy).chain([&options.policy]);
    let mut adjustments = Vec::new();
    for (number, policy) in policies.enumerate() {
        let range = range_of(number, reports, &options.policy);
        adjustments.push(adjust(
            reports.get_mut(range).unwrap_or_default(),
            policy,
            scopes.waiver_number(number),
            options,
        ));
    }
    adjustments
}

fn range_of(number: usize, reports: &[ReportFile], top: &Policy) -> std::ops::Range<usize> {
    let start = |number| reports.partition_point(|file| top.scopes.number_of(file.entry_path()) < number);
    start(number)..start(number + 1)
}

/// One for each scope, and then one for the remainder. Both sides have been prepared.
pub fn views<'a>(
    reports: &'a [ReportFile],
    before: Option<&'a [ReportFile]>,
    entries: &[Entry],
    options: &'a Options<'a>,
) -> Vec<View<'a>> {
    let top = &options.policy;
    let mut views = Vec::new();
    for (number, scope) in top.scopes.all.iter().map(Some).chain([None]).enumerate() {
        let own = |all: &'a [ReportFile]| all.get(range_of(number, all, top)).unwrap_or_default();
        let root = scope.and_then(|scope| scope.root.as_deref());
        let unfilled = |whole| ScopedChange { whole, files: Vec::new(), root, measured_elsewhere: BTreeSet::new() };
        views.push(View {
            number,
            scope,
            policy: Cow::Borrowed(scope.map_or(top, |scope| &scope.policy)),
            reports: own(reports),
            before: before.map(own),
            change: options.change.as_deref().map(unfilled),
        });
    }
    if let Some(change) = options.change.as_deref() {
        divide(change, &mut views, top);
    }
    if let Some((remainder, scopes)) = views.split_last_mut().filter(|(_, scopes)| !scopes.is_empty()) {
        let has_files = entries.iter().any(|entry| top.scopes.number_of(&entry.path) == remainder.number);
        narrow(remainder, has_files, scopes);
    }
    views
}

/// A changed file belongs to the scopes with the longest root above it, unless they measure no such files and the reports of
/// others have it. Below no root, it belongs to those whose reports have it, or else to the remainder.
fn divide<'a>(change: &'a Change, views: &mut [View<'a>], top: &Policy) {
    let (mut by_root, mut by_report) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    let (mut measured, mut unrooted) = (Vec::new(), vec![views.len().saturating_sub(1)]);
    let has_gate = |policy: &Policy| policy.rules.iter().any(|rule| matches!(rule.limit, Limit::MinChanged(..)));
    for view in views.iter().filter(|_| !top.scopes.all.is_empty()) {
        measured.push(measured_in(view));
        match view.scope.map(|scope| scope.root.as_deref()) {
            // A scope without reports is not judged, and must not take its files with it.
            _ if view.reports.is_empty() => continue,
            Some(Some(root)) => by_root.entry(root).or_default().push(view.number),
            // Nothing else would hold a new file to the gate of a scope that has no root.
            Some(None) if has_gate(&view.policy) && !has_gate(top) => unrooted.push(view.number),
            _ => {}
        }
        for path in view.change.iter().flat_map(|scoped| coverage::placed_files(view.reports, scoped)) {
            by_report.entry(path).or_default().push(view.number);
        }
    }
    for (path, file) in &change.files {
        let rooted = [""].into_iter().chain(folders_above(path)).filter_map(|folder| by_root.get(folder)).last();
        let extension = extension_of(path).unwrap_or_default();
        let is_measured_by = |number: &usize| measured.get(*number).is_some_and(|all| all.contains(&extension));
        let owners = rooted.filter(|numbers| numbers.iter().any(is_measured_by)).or(by_report.get(path)).or(rooted);
        for number in owners.unwrap_or(&unrooted) {
            if let Some(scoped) = views.get_mut(*number).and_then(|view| view.change.as_mut()) {
                scoped.files.push((path, file));
            }
        }
    }
}

fn measured_in(view: &View<'_>) -> BTreeSet<String> {
    [view.reports]
        .into_iter()
        .chain(view.before)
        .flat_map(|side| coverage::measured_extensions(side, &view.policy))
        .collect()
}

/// The gates at the top hold in the remainder only for the kinds of report that it has. Its changed files must be covered
/// if any scope measures files of their extension.
fn narrow(remainder: &mut View<'_>, has_files: bool, scopes: &[View<'_>]) {
    if let Some(change) = &mut remainder.change {
        change.measured_elsewhere.extend(scopes.iter().flat_map(measured_in));
    }
    let is_measured = remainder.change.as_ref().is_some_and(|change| !change.measured_elsewhere.is_empty());
    let mut policy = remainder.policy.gates_alone();
    policy.rules.retain(|rule| {
        has_report_for(rule, remainder.reports)
            || (has_files && rule.own().is_some_and(|own| own.each == Each::Entry))
            || (is_measured && rule.needs == Need::Change && table_of(rule) == "coverage")
    });
    remainder.policy = Cow::Owned(policy);
}

fn table_of(rule: &Rule) -> &str {
    rule.key.split('.').next().unwrap_or_default()
}

pub fn has_report_for(rule: &Rule, reports: &[ReportFile]) -> bool {
    let is_for = |table: &str, items: &[Each]| {
        rule.own()
            .map_or(table_of(rule) == table, |own| items.contains(&own.each) || own.uses(table) || own.reads(table))
    };
    reports.iter().any(|file| match file.report.items {
        Items::Tests(_) => is_for("tests", &[Each::Test]),
        Items::Findings(_) => is_for("findings", &[Each::Finding]),
        Items::Coverage(_) => is_for("coverage", &[Each::Source]),
        Items::Components(_) => is_for("components", &[Each::Component, Each::Sbom]),
        Items::Attestations(_) => is_for("", &[Each::Attestation]),
        Items::Vex(_) => false,
    })
}

/// Whether the view is to be judged. If not, the ledger or a finding says why.
pub fn admit(judge: &mut Judge<'_>, view: &View<'_>, all: &[View<'_>]) -> bool {
    let (options, before) = (judge.options, view.before.unwrap_or_default());
    if !options.chooses(view.scope) {
        let name = view
            .scope
            .map_or("the files that are in no scope".into(), |scope| format!("the scope {}", quote(&scope.name)));
        if view.scope.is_some()
            || !view.reports.is_empty()
            || view.change.as_ref().is_some_and(|change| !change.files.is_empty())
        {
            judge.ledger.skipped(format!("{name}, which --scope leaves out"));
        }
        return false;
    }
    let Some(scope) = view.scope else {
        let gates = options.policy.rules.iter().filter(|rule| rule.is_gate());
        let gone: BTreeSet<_> = gates
            .filter(|rule| has_report_for(rule, before) && !has_report_for(rule, view.reports))
            .map(|rule| if rule.own().is_some() { rule.name() } else { format!("[{}]", table_of(rule)) })
            .collect();
        for table in gone {
            let message =
                format!("`{table}` needs the reports that the baseline has outside every scope, and there are none");
            judge.findings.push(Finding::new(Code::PolicyEvidenceMissing, message));
        }
        return true;
    };
    let is_own = |path: &str| options.policy.scopes.number_of(path) == view.number;
    if !view.reports.is_empty() || judge.documents.iter().any(|document| is_own(&document.path)) {
        return true;
    }
    let message = format!("expected a report in the scope {}, found none", quote(&scope.name));
    let help = "Let its job write its reports under one of the scope's `paths`. To judge only some scopes, name them with `--scope`.";
    let finding = Finding::new(Code::PolicyEvidenceMissing, message).help(help);
    // Only a scope that the baseline had can be retired by a waiver, and its rules then go with it. Something else must be left to judge.
    let is_final =
        before.is_empty() || !all.iter().any(|other| options.chooses(other.scope) && !other.reports.is_empty());
    for rule in &scope.policy.rules {
        if is_final {
            judge.ledger.blocked(rule.check())
        } else {
            judge.ledger.done(rule.check(), "that each scope has reports")
        }
    }
    let finding = Finding { scope: options.policy.scopes.waiver_number(view.number), ..finding };
    judge.findings.push(if is_final { finding.unwaivable() } else { finding });
    false
}

/// Runs `judge` with a review and findings of its own, and then adds those to the whole under the scope's name.
pub fn apart<T>(whole: &mut Judge<'_>, view: &View<'_>, judge: impl FnOnce(&mut Judge<'_>) -> T) -> T {
    let earlier = (std::mem::take(&mut whole.outcome.review), std::mem::take(whole.findings));
    let result = judge(whole);
    let review = std::mem::replace(&mut whole.outcome.review, earlier.0);
    let mut findings = std::mem::replace(whole.findings, earlier.1);
    let name = view.scope.map(|scope| scope.name.as_str());
    whole.outcome.review.include(review, name);
    let place = name.map_or("outside the scopes".into(), |name| format!("in the scope {}", quote(name)));
    findings.confine(whole.options.policy.scopes.waiver_number(view.number), &format!("{place}, "));
    whole.findings.append(findings);
    result
}
