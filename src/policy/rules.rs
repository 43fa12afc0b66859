//! Requirements, gates and the caller's own rules as one list. A new gate is a row of [`ROWS`], and a function in `judge/`.

use std::sync::Arc;

use chrono::TimeDelta;

use super::OwnRule;
use crate::facts::licenses::LicenseList;
use crate::facts::package_pattern::{PackagePattern, PackagePatterns};
use crate::json::Node;
use crate::model::items::Rating;
use crate::model::{Check, Status};
use crate::util::time::{self, Time};

/// One limit of one policy file.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Its number in [`ROWS`], which is the order in which rules are judged and shown.
    pub(super) row: usize,
    pub key: &'static str,
    pub needs: Need,
    pub limit: Limit,
    /// The name of its file, as it may be shown.
    pub file: String,
    /// Whether the file has it without saying so.
    pub is_implied: bool,
}

/// What a rule is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Signature,
    /// The entries, the dates and the statuses that any evidence may have.
    Entries,
    /// The items of reports. Such a rule is a gate.
    Reports,
    /// Those, and the items of a baseline.
    Baseline,
    /// Those, and the change that a pull request makes.
    Change,
    BaselineOrChange,
    BaselineAndChange,
}

#[derive(Clone, Debug)]
pub enum Limit {
    Signature,
    Entries(Vec<String>),
    Kinds(Vec<String>),
    MinStatus(Status),
    MaxAge(TimeDelta),
    MaxReportAge(TimeDelta),
    RetentionDays(i64),

    MinRun(u64),
    MaxSkipped(u64),
    MaxFlaky(u64),
    MaxLost(u64),

    /// On the findings of this rating or worse.
    MaxFindings(Rating, u64),
    MaxNewFindings(Rating, u64),
    MaxChangedFindings(Rating, u64),
    MaxSuppressed(u64),
    MaxNewSuppressed(u64),

    MinLines(f64),
    MinBranches(f64),
    MaxDrop(f64),
    /// With the number of uncovered lines that never breach it.
    MinChanged(f64, u64),

    AllowLicenses(Arc<LicenseLists>),
    DenyLicenses(Arc<LicenseLists>),
    Deny(Arc<PackagePatterns>),
    MaxNewComponents(u64),

    Own(Arc<OwnRule>),
}

/// The two lists of one file, each of which bears on what the other means.
#[derive(Debug)]
pub struct LicenseLists {
    pub allowed: Option<LicenseList>,
    pub denied: LicenseList,
}

/// Is given a key's value, and the whole file. A value of the wrong type gives no limit, since the schema has rejected
/// the policy for it.
type Read = fn(Node<'_>, Node<'_>) -> Result<Vec<Limit>, String>;

pub(super) const ROWS: &[(&str, Need, Read)] = &[
    ("require.signature", Need::Signature, |value, _| one(value.bool().filter(|is_on| *is_on), |_| Limit::Signature)),
    ("require.entries", Need::Entries, |value, _| one(names(value), Limit::Entries)),
    ("require.kinds", Need::Entries, |value, _| one(names(value), Limit::Kinds)),
    ("require.min-status", Need::Entries, |value, _| one(value.str().and_then(Status::parse), Limit::MinStatus)),
    ("require.max-age", Need::Entries, |value, _| one(span(value)?, Limit::MaxAge)),
    ("require.max-report-age", Need::Entries, |value, _| one(span(value)?, Limit::MaxReportAge)),
    ("require.retention-days", Need::Entries, |value, _| one(value.int(), Limit::RetentionDays)),
    ("tests.min-run", Need::Reports, |value, _| one(whole(value), Limit::MinRun)),
    ("tests.max-skipped", Need::Reports, |value, _| one(whole(value), Limit::MaxSkipped)),
    ("tests.max-flaky", Need::Reports, |value, _| one(whole(value), Limit::MaxFlaky)),
    ("tests.max-lost", Need::Baseline, |value, _| one(whole(value), Limit::MaxLost)),
    ("findings.max", Need::Reports, |value, _| by_rating(value, Limit::MaxFindings)),
    ("findings.max-new", Need::Baseline, |value, _| by_rating(value, Limit::MaxNewFindings)),
    ("findings.max-changed", Need::Change, |value, _| by_rating(value, Limit::MaxChangedFindings)),
    ("findings.max-suppressed", Need::Reports, |value, _| one(whole(value), Limit::MaxSuppressed)),
    ("findings.max-new-suppressed", Need::BaselineOrChange, |value, _| one(whole(value), Limit::MaxNewSuppressed)),
    ("coverage.min-lines", Need::Reports, |value, _| one(value.float(), Limit::MinLines)),
    ("coverage.min-branches", Need::Reports, |value, _| one(value.float(), Limit::MinBranches)),
    ("coverage.max-drop", Need::Baseline, |value, _| one(value.float(), Limit::MaxDrop)),
    ("coverage.min-changed", Need::Change, min_changed),
    ("components.allow-licenses", Need::Reports, |_, file| one(Some(license_lists(file)), Limit::AllowLicenses)),
    ("components.deny-licenses", Need::Reports, |_, file| one(Some(license_lists(file)), Limit::DenyLicenses)),
    ("components.deny", Need::Reports, |value, _| one(packages(value), Limit::Deny)),
    ("components.max-new", Need::Baseline, |value, _| one(whole(value), Limit::MaxNewComponents)),
];

impl Limit {
    pub fn rating(&self) -> Option<Rating> {
        match self {
            Self::MaxFindings(rating, _) | Self::MaxNewFindings(rating, _) | Self::MaxChangedFindings(rating, _) => {
                Some(*rating)
            }
            _ => None,
        }
    }
}

impl Rule {
    pub fn is_gate(&self) -> bool {
        !matches!(self.needs, Need::Signature | Need::Entries)
    }

    pub fn own(&self) -> Option<&OwnRule> {
        if let Limit::Own(own) = &self.limit { Some(own) } else { None }
    }

    /// Whether it is judged in each scope, if it stands at the top. Documents are judged only once.
    pub fn holds_in_each_scope(&self) -> bool {
        self.is_gate() && self.own().is_none_or(|own| own.path.is_none())
    }

    /// Of downloads, all other rules are judged for each file by itself.
    pub fn is_for_all_downloads(&self) -> bool {
        matches!(self.limit, Limit::Entries(_)) || self.own().is_some_and(|own| own.path.is_some())
    }

    /// Whether it only warns at this moment.
    pub fn is_early(&self, now: Time) -> bool {
        self.own().and_then(|own| own.from).is_some_and(|from| now < from)
    }

    /// As its row in a report has it.
    pub fn name(&self) -> String {
        let last = self.own().map(|own| own.name.as_str()).or(self.limit.rating().map(Rating::name));
        last.map_or(self.key.to_owned(), |last| format!("{}.{last}", self.key))
    }

    pub fn check(&self) -> Check {
        Check::Policy(self.key.trim_start_matches("require."))
    }
}

fn one<T>(value: Option<T>, limit: fn(T) -> Limit) -> Result<Vec<Limit>, String> {
    Ok(Vec::from_iter(value.map(limit)))
}

fn whole(value: Node<'_>) -> Option<u64> {
    value.int()?.try_into().ok()
}

fn span(value: Node<'_>) -> Result<Option<TimeDelta>, String> {
    value.str().map(time::parse_span).transpose()
}

fn patterns<T>(list: Node<'_>, pattern: fn(&str) -> T) -> Option<Vec<T>> {
    list.is_array().then(|| list.items().filter_map(Node::str).map(pattern).collect())
}

fn names(list: Node<'_>) -> Option<Vec<String>> {
    patterns(list, str::to_owned).filter(|names| !names.is_empty())
}

/// Once there is such a gate, it decides in place of a scan's status. A limit on milder findings must not thereby let
/// through the high and critical ones that fail without it.
fn by_rating(limits: Node<'_>, limit: fn(Rating, u64) -> Limit) -> Result<Vec<Limit>, String> {
    let named = |rating: Rating| whole(limits.get(rating.name()));
    let implied = |rating| (rating == Rating::High && named(Rating::Critical).is_none()).then_some(0);
    Ok(Rating::WORST_FIRST
        .into_iter()
        .filter_map(|rating| Some(limit(rating, named(rating).or(implied(rating))?)))
        .collect())
}

fn min_changed(least: Node<'_>, file: Node<'_>) -> Result<Vec<Limit>, String> {
    let allowed = whole(file.at("coverage.allow-uncovered")).unwrap_or(0);
    Ok(Vec::from_iter(least.float().map(|least| Limit::MinChanged(least, allowed))))
}

fn packages(list: Node<'_>) -> Option<Arc<PackagePatterns>> {
    patterns(list, PackagePattern::new).map(|patterns| PackagePatterns::new(patterns).into())
}

fn license_lists(file: Node<'_>) -> Arc<LicenseLists> {
    let list = |key| patterns(file.get("components").get(key), str::to_owned).map(LicenseList::new);
    LicenseLists { allowed: list("allow-licenses"), denied: list("deny-licenses").unwrap_or_default() }.into()
}
