//! The policy's requirements. One that a format has no answer to is breached, and never skipped.

use chrono::TimeDelta;

use crate::model::items::{Items, ReportFile, first_few};
use crate::model::{Check, Code, Entry, Finding, Ledger, Outcome, SignatureCheck, Status, quote};
use crate::util::text::count;
use crate::util::time::{self, Time};

pub const SIGNATURE: Check = Check::Policy("signature");
const ENTRIES: Check = Check::Policy("entries");
const KINDS: Check = Check::Policy("kinds");
const MIN_STATUS: Check = Check::Policy("min-status");
const MAX_AGE: Check = Check::Policy("max-age");
const MAX_REPORT_AGE: Check = Check::Policy("max-report-age");
const RETENTION_DAYS: Check = Check::Policy("retention-days");

#[derive(Clone, Debug, Default)]
pub struct Requirements {
    pub signature: bool,
    pub entries: Vec<String>,
    pub kinds: Vec<String>,
    pub min_status: Option<Status>,
    pub max_age: Option<TimeDelta>,
    pub max_report_age: Option<TimeDelta>,
    pub retention_days: Option<i64>,
}

impl Requirements {
    /// The checks to open a ledger with. A new requirement does not compile until it is listed here.
    pub fn checks(&self) -> Vec<Check> {
        let Self { signature, entries, kinds, min_status, max_age, max_report_age, retention_days } = self;
        let required = [
            (SIGNATURE, *signature),
            (ENTRIES, !entries.is_empty()),
            (KINDS, !kinds.is_empty()),
            (MIN_STATUS, min_status.is_some()),
            (MAX_AGE, max_age.is_some()),
            (MAX_REPORT_AGE, max_report_age.is_some()),
            (RETENTION_DAYS, retention_days.is_some()),
        ];
        required.into_iter().filter(|(_, is_required)| *is_required).map(|(check, _)| check).collect()
    }

    pub fn is_about_reports(&self) -> bool {
        !self.kinds.is_empty() || self.max_report_age.is_some()
    }

    /// Those that are about a bundle as such, and those that several files and folders can meet together.
    pub fn split(&self) -> (Self, Self) {
        let Self { signature, entries, kinds, min_status, max_age, max_report_age, retention_days } = self.clone();
        (
            Self { signature, max_age, retention_days, ..Self::default() },
            Self { entries, kinds, min_status, max_report_age, ..Self::default() },
        )
    }

    pub fn check(&self, outcome: &Outcome, reports: &[ReportFile], now: Time, ledger: &mut Ledger) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.signature {
            findings.extend(signature(outcome, ledger));
        }
        if !self.entries.is_empty() {
            findings.extend(entries(&self.entries, outcome, ledger));
        }
        if !self.kinds.is_empty() {
            findings.extend(kinds(&self.kinds, outcome, reports, ledger));
        }
        if let Some(least) = self.min_status {
            findings.extend(statuses(least, outcome, ledger));
        }
        if let Some(most) = self.max_age {
            findings.extend(age(MAX_AGE, most, outcome, now, ledger));
        }
        if let Some(most) = self.max_report_age {
            findings.extend(report_ages(most, reports, now, ledger));
        }
        if let Some(days) = self.retention_days {
            findings.extend(retention(days, outcome, ledger));
        }
        findings
    }
}

fn signature(outcome: &Outcome, ledger: &mut Ledger) -> Option<Finding> {
    if matches!(outcome.signature, SignatureCheck::Verified { .. }) {
        ledger.done(SIGNATURE, format!("{SIGNATURE}: a verified signature"));
        return None;
    }
    let finding = Finding::new(Code::PolicySignatureRequired, "expected a verified signature, found none");
    Some(ledger.cannot_check(SIGNATURE, finding))
}

/// A file that `--ignore-missing` skipped is listed, but it is no evidence.
fn present(outcome: &Outcome) -> impl Iterator<Item = &Entry> {
    outcome.entries.iter().filter(|entry| entry.bytes.is_some())
}

fn listed(names: &[String]) -> String {
    names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ")
}

fn entries(ids: &[String], outcome: &Outcome, ledger: &mut Ledger) -> Vec<Finding> {
    ledger.done(ENTRIES, format!("{ENTRIES}: {}", listed(ids)));
    let mut findings = Vec::new();
    for id in ids {
        if !present(outcome).any(|entry| entry.id == *id) {
            let message = format!("expected the entry {}, found none", quote(id));
            findings.push(Finding::new(Code::PolicyEntryMissing, message).for_entry(id));
        }
    }
    findings
}

/// A stored bundle may list a report as `file`.
fn kinds(kinds: &[String], outcome: &Outcome, reports: &[ReportFile], ledger: &mut Ledger) -> Vec<Finding> {
    ledger.done(KINDS, format!("{KINDS}: {}", listed(kinds)));
    let mut findings = Vec::new();
    for kind in kinds {
        let is_of_kind = |found: &str| found == kind || (kind == "tests" && found == "junit");
        if !present(outcome).any(|entry| is_of_kind(&entry.kind))
            && !reports.iter().any(|file| is_of_kind(file.report.kind))
        {
            let message = format!("expected an entry of the kind {}, found none", quote(kind));
            findings.push(Finding::new(Code::PolicyKindMissing, message));
        }
    }
    findings
}

fn statuses(least: Status, outcome: &Outcome, ledger: &mut Ledger) -> Vec<Finding> {
    let release = &outcome.release;
    if !release.has_entry_statuses && release.status.is_none() {
        let message = format!("expected at least `{least}`, but this format has no statuses");
        return vec![ledger.cannot_check(MIN_STATUS, Finding::new(Code::PolicyStatusTooLow, message))];
    }
    ledger.done(MIN_STATUS, format!("{MIN_STATUS}: `{least}`"));
    let mut findings = Vec::new();
    if let Some(status) = release.status.filter(|status| status.rank() < least.rank()) {
        findings.push(Finding::new(Code::PolicyStatusTooLow, format!("expected at least `{least}`, found `{status}`")));
    }
    for entry in &outcome.entries {
        if release.has_entry_statuses && entry.status.rank() < least.rank() {
            let message = format!("{}: expected at least `{least}`, found `{}`", quote(&entry.id), entry.status);
            findings.push(Finding::new(Code::PolicyStatusTooLow, message).in_file(&entry.path).for_entry(&entry.id));
        }
    }
    findings
}

/// `check` is the policy's `max-age`, or the flag of that name.
pub fn age(check: Check, most: TimeDelta, outcome: &Outcome, now: Time, ledger: &mut Ledger) -> Option<Finding> {
    let Some(created) = outcome.release.created else {
        let finding = Finding::new(Code::PolicyTooOld, "expected a date to tell the age from, found none");
        return Some(ledger.cannot_check(check, finding));
    };
    ledger.done(check, format!("{check}: {}", time::format_span(most)));
    time::staleness(created, Some(most), now).map(|why| Finding::new(Code::PolicyTooOld, why))
}

/// Many reports give local time without its zone, which may be this far ahead of UTC.
const LARGEST_ZONE_OFFSET: TimeDelta = TimeDelta::hours(14);

/// VEX statements and attestations stay true as they age, so only the other reports count.
fn report_ages(most: TimeDelta, reports: &[ReportFile], now: Time, ledger: &mut Ledger) -> Vec<Finding> {
    let (mut findings, mut dated, mut undated) = (Vec::new(), 0, Vec::new());
    for file in reports.iter().filter(|file| !matches!(file.report.items, Items::Vex(_) | Items::Attestations(_))) {
        let Some(created) = file.report.created else {
            undated.push(quote(&file.path));
            continue;
        };
        dated += 1;
        let created = if created > now && created - now <= LARGEST_ZONE_OFFSET { now } else { created };
        if let Some(why) = time::staleness(created, Some(most), now) {
            let message = format!("{}: {why}", quote(&file.path));
            findings.push(Finding::new(Code::PolicyTooOld, message).in_file(&file.path).for_entry(&file.id));
        }
    }
    if dated == 0 {
        let finding =
            Finding::new(Code::PolicyTooOld, "expected a report with a date to tell its age from, found none");
        return vec![ledger.cannot_check(MAX_REPORT_AGE, finding)];
    }
    ledger
        .done(MAX_REPORT_AGE, format!("{MAX_REPORT_AGE}: {}, in {}", time::format_span(most), count(dated, "report")));
    if !undated.is_empty() {
        ledger.skipped(format!("the age of reports without a date: {}", first_few(undated.into_iter())));
    }
    findings
}

fn retention(days: i64, outcome: &Outcome, ledger: &mut Ledger) -> Option<Finding> {
    let too_short = |found: String| {
        Finding::new(Code::PolicyRetentionTooShort, format!("expected a retention of {days} days, found {found}"))
    };
    let (Some(start), Some(end)) = (outcome.release.created, outcome.release.retain_until) else {
        return Some(ledger.cannot_check(RETENTION_DAYS, too_short("no retention".into())));
    };
    ledger.done(RETENTION_DAYS, format!("{RETENTION_DAYS}: {days}"));
    let kept = time::days_between(start, end);
    (kept < days).then(|| too_short(kept.to_string()))
}
