//! The policy's requirements. One that a format has no answer to is breached, not skipped.

use chrono::TimeDelta;

use crate::model::{Code, Finding, Outcome, SignatureCheck, quote};
use crate::pipeline::request::Request;
use crate::util::time::{self, Time};

/// Clocks differ by this much without anyone lying.
pub const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(5);

pub fn check(outcome: &Outcome, request: &Request) -> Vec<Finding> {
    let (require, claims) = (&request.policy.require, &outcome.claims);
    let mut findings = Vec::new();
    if require.signature && !matches!(outcome.signature, SignatureCheck::Verified { .. }) {
        findings.push(Finding::new(Code::PolicySignatureRequired, "expected a verified signature, found none"));
    }
    // A file that --ignore-missing skipped is listed, but is no evidence.
    let present = || outcome.entries.iter().filter(|entry| entry.bytes.is_some());
    for id in require.entries.iter().filter(|id| present().all(|entry| entry.id != **id)) {
        findings.push(
            Finding::new(Code::PolicyEntryMissing, format!("expected the entry {}, found none", quote(id)))
                .for_entry(id),
        );
    }
    for kind in require.kinds.iter().filter(|kind| present().all(|entry| entry.kind != **kind)) {
        findings.push(Finding::new(
            Code::PolicyKindMissing,
            format!("expected an entry of the kind {}, found none", quote(kind)),
        ));
    }
    if let Some(least) = require.min_status {
        let ungraded = || {
            Finding::new(
                Code::PolicyStatusTooLow,
                format!("expected at least `{least}`, but this format has no statuses"),
            )
        };
        findings.extend((!claims.graded && claims.status.is_none()).then(ungraded));
        let overall = claims.status.filter(|status| status.rank() < least.rank());
        findings.extend(overall.map(|status| {
            Finding::new(Code::PolicyStatusTooLow, format!("expected at least `{least}`, found `{status}`"))
        }));
        for entry in outcome.entries.iter().filter(|entry| claims.graded && entry.status.rank() < least.rank()) {
            let message = format!("{}: expected at least `{least}`, found `{}`", quote(&entry.id), entry.status);
            findings.push(Finding::new(Code::PolicyStatusTooLow, message).in_file(&entry.path).for_entry(&entry.id));
        }
    }
    if let Some(why) = require.max_age.and_then(|most| staleness(claims.created, Some(most), request.now)) {
        findings.push(Finding::new(Code::PolicyTooOld, why));
    }
    let kept = claims.created.zip(claims.retain_until).map(|(start, end)| time::days_between(start, end));
    if let Some(days) = require.retention_days.filter(|days| kept.is_none_or(|kept| kept < *days)) {
        let found = kept.map_or("no retention".into(), |kept| kept.to_string());
        findings.push(Finding::new(
            Code::PolicyRetentionTooShort,
            format!("expected a retention of {days} days, found {found}"),
        ));
    }
    findings
}

/// Why evidence made at `created` is not fresh. A date in the future would never grow old.
pub fn staleness(created: Option<Time>, max_age: Option<TimeDelta>, now: Time) -> Option<String> {
    let Some(created) = created else { return Some("expected a date to tell the age from, found none".into()) };
    let made = time::format(created);
    if created - now > CLOCK_SKEW {
        return Some(format!("it is dated {made}, which is in the future"));
    }
    let most = max_age.filter(|most| now - created > *most)?;
    Some(format!(
        "expected an age of at most {}, but it was made at {made}",
        humantime::format_duration(most.to_std().unwrap_or_default())
    ))
}
