//! The policy's requirements. One that the evidence has no answer to is breached, and never skipped.

use chrono::TimeDelta;

use super::Judge;
use super::statuses::Allowances;
use crate::model::items::{Items, first_few};
use crate::model::{Check, Code, Entry, Finding, Outcome, Status, quote};
use crate::policy::Limit;
use crate::util::text::count;
use crate::util::time;

impl Judge<'_> {
    pub(super) fn cannot_check(&mut self, check: Check, code: Code, message: impl Into<String>) {
        self.findings.push(self.ledger.cannot_check(check, Finding::new(code, message)));
    }
}

pub fn signature(judge: &mut Judge<'_>, check: Check) {
    if judge.parts.iter().all(|part| part.is_signed) {
        judge.ledger.done(check, format!("{check}: a verified signature"));
    } else {
        judge.cannot_check(check, Code::PolicySignatureRequired, "expected a verified signature, found none");
    }
}

/// A signature can only be made from the draft. Keys alone are of use for the signature of a baseline.
pub fn leave_signature_for_later(judge: &mut Judge<'_>) {
    let trust = &judge.options.trust;
    if judge.has_rule(|limit| matches!(limit, Limit::Signature))
        || !trust.terms_checked().is_empty()
        || trust.requires_provenance()
        || (trust.requires_signature() && judge.baseline.is_none())
    {
        let message = "the policy requires a signature, which a draft cannot have yet";
        judge.findings.push(Finding::new(Code::PolicyNotApplied, message));
    }
}

/// A file that `--ignore-missing` skipped is listed, but it is no evidence.
fn present<'j>(judge: &'j Judge<'_>) -> impl Iterator<Item = &'j Entry> {
    judge.outcome.entries.iter().filter(|entry| entry.bytes.is_some() && judge.is_about(entry))
}

fn unread(finding: Finding, outcome: &Outcome) -> Finding {
    const HELP: &str = "The reports in a checksum list or a bag are only read under a gate. Add one, such as `min-run = 1` in [tests].";
    if ["checksums", "bagit"].contains(&outcome.format) && !outcome.release.has_entry_statuses {
        finding.help(HELP)
    } else {
        finding
    }
}

fn listed(names: &[String]) -> String {
    names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ")
}

pub fn entries(judge: &mut Judge<'_>, check: Check, ids: &[String]) {
    judge.ledger.done(check, format!("{check}: {}", listed(ids)));
    for id in ids {
        if !present(judge).any(|entry| entry.id == *id) {
            let message = format!("expected the entry {}, found none", quote(id));
            judge.findings.push(Finding::new(Code::PolicyEntryMissing, message).for_entry(id));
        }
    }
}

/// An SBOM that only lists what does not affect it says nothing of any scan.
fn is_no_scan(items: &Items) -> bool {
    matches!(items, Items::Findings(scan) if scan.tools.is_empty())
}

/// A bundle may list a report as `file`.
pub fn kinds(judge: &mut Judge<'_>, check: Check, kinds: &[String]) {
    judge.ledger.done(check, format!("{check}: {}", listed(kinds)));
    for kind in kinds {
        let is_scan = |kind: &str| matches!(kind, "sarif" | "findings");
        let is_of_kind =
            |found: &str| found == kind || (kind == "tests" && found == "junit") || (is_scan(kind) && is_scan(found));
        if !present(judge).any(|entry| is_of_kind(&entry.kind))
            && !judge.reports.iter().any(|file| is_of_kind(file.report.kind) && !is_no_scan(&file.report.items))
        {
            let message = format!("expected an entry of the kind {}, found none", quote(kind));
            judge.findings.push(unread(Finding::new(Code::PolicyKindMissing, message), judge.outcome));
        }
    }
}

pub fn statuses(judge: &mut Judge<'_>, check: Check, least: Status, allowances: &Allowances) {
    let (has_entry_statuses, whole) = (judge.outcome.release.has_entry_statuses, judge.outcome.release.status);
    if !has_entry_statuses && whole.is_none() {
        let message = format!("expected at least `{least}`, but this format has no statuses");
        let finding = unread(Finding::new(Code::PolicyStatusTooLow, message), judge.outcome);
        return judge.findings.push(judge.ledger.cannot_check(check, finding));
    }
    judge.ledger.done(check, format!("{check}: `{least}`"));
    if let Some(status) = whole.filter(|status| status.rank() < least.rank()) {
        let message = format!("expected at least `{least}`, found `{status}`");
        judge.findings.push(Finding::new(Code::PolicyStatusTooLow, message));
    }
    let is_too_low = |entry: &&Entry| has_entry_statuses && judge.is_about(entry) && !allowances.reaches(entry, least);
    for entry in judge.outcome.entries.iter().filter(is_too_low).collect::<Vec<_>>() {
        let message =
            format!("{}: expected at least `{least}`, found `{}`", quote(&entry.id), allowances.status(entry));
        judge.findings.push(Finding::new(Code::PolicyStatusTooLow, message).in_file(&entry.path).for_entry(&entry.id));
    }
}

/// `check` is the policy's `max-age`, or the flag of that name.
pub fn age(judge: &mut Judge<'_>, check: Check, most: TimeDelta) {
    for part in judge.parts {
        let Some(created) = part.release.created else {
            return judge.cannot_check(check, Code::PolicyTooOld, "expected a date to tell the age from, found none");
        };
        judge.ledger.done(check, format!("{check}: {}", time::format_span(most)));
        let why = time::staleness(created, Some(most), judge.options.now);
        judge.findings.extend(why.map(|why| Finding::new(Code::PolicyTooOld, why)));
    }
}

/// VEX statements and attestations stay true as they age, so only the other reports count.
pub fn report_ages(judge: &mut Judge<'_>, check: Check, most: TimeDelta) {
    let (now, mut dated, mut undated) = (judge.options.now, 0, Vec::new());
    for file in judge.reports.iter().filter(|file| !matches!(file.report.items, Items::Vex(_) | Items::Attestations(_)))
    {
        let Some(created) = file.report.created else {
            undated.push(quote(&file.path));
            continue;
        };
        dated += 1;
        if let Some(why) = created.staleness(Some(most), now) {
            let message = format!("{}: {why}", quote(&file.path));
            judge.findings.push(Finding::new(Code::PolicyTooOld, message).in_file(&file.path).for_entry(&file.id));
        }
    }
    if dated == 0 {
        let message = "expected a report with a date to tell its age from, found none";
        return judge.cannot_check(check, Code::PolicyTooOld, message);
    }
    judge.ledger.done(check, format!("{check}: {}, in {}", time::format_span(most), count(dated, "report")));
    if !undated.is_empty() {
        judge.ledger.skipped(format!("the age of reports without a date: {}", first_few(undated.into_iter())));
    }
}

pub fn retention(judge: &mut Judge<'_>, check: Check, days: i64) {
    let too_short = |found: &dyn std::fmt::Display| format!("expected a retention of {days} days, found {found}");
    for part in judge.parts {
        let (Some(start), Some(end)) = (part.release.created, part.release.retain_until) else {
            return judge.cannot_check(check, Code::PolicyRetentionTooShort, too_short(&"no retention"));
        };
        judge.ledger.done(check, format!("{check}: {days}"));
        let kept = time::days_between(start, end);
        if kept < days {
            judge.findings.push(Finding::new(Code::PolicyRetentionTooShort, too_short(&kept)));
        }
    }
}
