//! Retention windows and the expiry advisory.

use super::{Constant, check_constants, check_range};
use crate::formats::bundle::manifest::Manifest;
use crate::json::Node;
use crate::model::{Code, Finding};
use crate::util::time::{self, Time};

pub const LONGEST_DAYS: i64 = 3650;

pub fn shortest_days(release: bool) -> i64 {
    if release { 90 } else { 30 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advisory {
    Retained,
    ReviewSoon,
    Expired,
    Unknown,
}

impl Advisory {
    /// The advisory at a moment, and the whole days that are left.
    pub fn at(moment: Option<Time>, retain_until: Option<Time>, threshold_days: Option<i64>) -> (Self, i64) {
        let (Some(moment), Some(end), Some(threshold @ 1..)) = (moment, retain_until, threshold_days) else {
            return (Self::Unknown, 0);
        };
        let status = if end <= moment {
            Self::Expired
        } else if chrono::TimeDelta::try_days(threshold).is_none_or(|span| end - moment <= span) {
            Self::ReviewSoon
        } else {
            Self::Retained
        };
        (status, time::days_between(moment, end))
    }

    /// The advisory as of `generatedAt`. It is part of the replay hash, so it must not depend on today's date.
    pub fn of(manifest: &Manifest<'_>) -> (Self, i64) {
        let retain_until = manifest.root.at("retention.retainUntil").time();
        Self::at(manifest.generated_at.time(), retain_until, review_days(manifest))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Retained => "retained",
            Self::ReviewSoon => "review-soon",
            Self::Expired => "expired-review-required",
            Self::Unknown => "unknown",
        }
    }
}

pub fn review_days(manifest: &Manifest<'_>) -> Option<i64> {
    manifest.advisory?.get("reviewThresholdDays").int()
}

pub fn check(manifest: &Manifest<'_>, now: Time) -> Vec<Finding> {
    use Code::*;
    let Some(retention) = manifest.retention else { return Vec::new() };
    let mut findings = check_constants(
        retention,
        &[("redaction", Constant::Text("secret-values-prohibited"), RetentionRedactionWeakened)],
    );
    findings.extend(check_range(
        retention.get("minimumDays"),
        shortest_days(manifest.is_release_evidence())..=LONGEST_DAYS,
        [RetentionMinimumDaysInvalid, RetentionWindowTooShort, RetentionWindowTooLong],
    ));
    findings.extend(check_window(manifest.generated_at, retention));
    if let Some(advisory) = manifest.advisory {
        findings.extend(check_constants(
            advisory,
            &[
                ("mode", Constant::Text("retention-expiry-review"), RetentionAdvisoryModeInvalid),
                ("action", Constant::Text("manual-review-only"), RetentionAdvisoryActionInvalid),
                ("advisoryOnly", Constant::Flag(true), RetentionAdvisoryNotAdvisory),
                ("deleteAutomatically", Constant::Flag(false), RetentionAdvisoryDeleteEnabled),
            ],
        ));
        let codes =
            [RetentionAdvisoryThresholdInvalid, RetentionAdvisoryThresholdTooSmall, RetentionAdvisoryThresholdTooLarge];
        findings.extend(check_range(advisory.get("reviewThresholdDays"), 1..=365, codes));
    }
    findings.extend(check_review_due(retention.get("retainUntil"), review_days(manifest), now));
    findings
}

fn check_window(generated_at: Node<'_>, retention: Node<'_>) -> Vec<Finding> {
    let retain_until = retention.get("retainUntil");
    let (Some(start), Some(end)) = (generated_at.time(), retain_until.time()) else {
        let unreadable = if generated_at.time().is_none() { generated_at } else { retain_until };
        return vec![unreadable.expected(Code::RetentionDateInvalid, "an RFC 3339 time")];
    };
    let wrong_end = |code, distance: String| {
        let expected = format!("a time {distance}after generatedAt ({})", time::format(start));
        retain_until.expected(code, expected).against(generated_at.place())
    };
    let mut findings = Vec::new();
    let minimum = retention.get("minimumDays").int().unwrap_or_default();
    if end <= start {
        findings.push(wrong_end(Code::RetentionExpired, String::new()));
    } else if time::days_between(start, end) < minimum {
        findings.push(wrong_end(Code::RetentionRetainUntilTooSoon, format!("at least {minimum} days ")));
    }
    if end - start > chrono::TimeDelta::days(LONGEST_DAYS) {
        findings.push(wrong_end(Code::RetentionWindowTooLong, format!("at most {LONGEST_DAYS} days ")));
    }
    findings
}

fn check_review_due(retain_until: Node<'_>, threshold_days: Option<i64>, now: Time) -> Option<Finding> {
    let end = retain_until.time()?;
    let tense = match Advisory::at(Some(now), Some(end), threshold_days).0 {
        Advisory::Expired => "ended",
        Advisory::ReviewSoon => "ends",
        Advisory::Retained | Advisory::Unknown => return None,
    };
    Some(retain_until.finding(Code::RetentionReviewDue, format!("the retention {tense} on {}", end.date_naive())))
}
