//! What the caller says about severities: `--strict`, `--accept`, `--waive` and the policy's waivers.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::{Code, Finding, Outcome, Severity, Waivability, quote};
use crate::util::pattern::Pattern;
use crate::util::pattern_index::PatternIndex;
use crate::util::time::{self, Time};

#[derive(Clone, Debug, Default)]
pub struct Excuses {
    pub strict: bool,
    /// The ids of entries that may be failed or blocked.
    pub accept: Vec<String>,
    /// Those of the policy come first.
    pub waivers: Vec<Waiver>,
    pub now: Time,
}

/// What the evidence is judged for. A policy is written for a finished release, which has findings that the other two
/// lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Release,
    Draft,
    /// It takes a failed entry as it is.
    Comparison,
}

/// What became of a waiver.
#[derive(Clone, Debug, serde::Serialize)]
pub struct WaiverResult {
    pub code: &'static str,
    /// The caller's own rule, or that of the secret scan, if the waiver is for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    pub entry: Option<String>,
    /// The pattern of a waiver for tests, findings or components.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub reason: String,
    pub expires: Option<String>,
    pub status: &'static str,
    pub findings: usize,
}

#[derive(Clone, Debug)]
pub struct Waiver {
    pub waived: Waived,
    /// The one rule that it is for: one of the caller's own, or one of the secret scan.
    pub rule: Option<String>,
    /// An entry's id or, if no entry has that id, a file's path.
    pub entry: Option<String>,
    /// The file that a finding is in. For a test or a package, that is its report.
    pub path: Option<Pattern>,
    pub reason: String,
    /// The last moment at which it holds. Only a waiver for one run has none.
    pub expires: Option<Time>,
    /// Whether it stands in a file that is only extended. Many projects share such a file, and few need all of it.
    pub is_shared: bool,
    /// The number of the scope that it is confined to.
    pub scope: Option<u16>,
}

#[derive(Clone, Debug)]
pub enum Waived {
    Code(Code),
    /// A scanner's rule.
    Finding(Pattern),
    Test(Pattern),
    Component(Pattern),
}

impl Waiver {
    pub fn for_one_run(code: Code, reason: String) -> Self {
        let waived = Waived::Code(code);
        Self { waived, rule: None, entry: None, path: None, reason, expires: None, is_shared: false, scope: None }
    }

    pub fn is_for_one_run(&self) -> bool {
        self.expires.is_none()
    }

    pub fn is_in_force(&self, now: Time) -> bool {
        self.expires.is_none_or(|expires| now <= expires)
    }

    pub fn is_for_items(&self) -> bool {
        self.item().is_some()
    }

    /// A waiver for items is listed under the code of their gates.
    fn code(&self) -> Code {
        match self.waived {
            Waived::Code(code) => code,
            Waived::Finding(_) => Code::PolicyFindings,
            Waived::Test(_) => Code::PolicyTests,
            Waived::Component(_) => Code::PolicyComponents,
        }
    }

    fn item(&self) -> Option<&str> {
        match &self.waived {
            Waived::Code(_) => None,
            Waived::Finding(pattern) | Waived::Test(pattern) | Waived::Component(pattern) => Some(pattern.as_str()),
        }
    }

    fn title(&self) -> String {
        let place = self.path.as_ref().map(|path| format!(" in {}", quote(path.as_str())));
        let rule = self.rule.as_ref().map(|rule| format!(" for the rule {}", quote(rule))).unwrap_or_default();
        format!("the waiver of {}{rule}{}", quote(self.item().unwrap_or(self.code().name())), place.unwrap_or_default())
    }

    fn covers_path(&self, finding: &Finding) -> bool {
        if self.scope.is_some() && self.scope != finding.scope {
            return false;
        }
        let Some(pattern) = &self.path else { return true };
        finding.place.path.iter().chain(&path_of_member(finding)).any(|path| pattern.matches(path))
    }

    /// To waive an entry's failure is to accept it, with all that `--accept` lifts.
    fn is_for(&self, finding: &Finding) -> bool {
        let Waived::Code(code) = self.waived else { return false };
        (code == finding.code || (code == Code::EntryNotPassing && finding.waivability == Waivability::ByAccepting))
            && finding.is_waivable()
            // A pull request may be forgiven what it does, but not a baseline that cannot be believed.
            && !(self.is_for_one_run() && code == Code::BaselineInvalid)
            && (self.rule.is_none() || self.rule.as_deref() == rule_of(finding))
    }

    /// The narrowest thing that it names. It is only tried on the findings that have a key which this matches.
    fn key(&self) -> String {
        match (&self.path, &self.entry, &self.rule, self.scope) {
            (Some(path), ..) => format!("place {}", path.as_str()),
            (_, Some(entry), ..) => format!("place {entry}"),
            (.., Some(rule), _) => format!("rule {rule}"),
            (.., Some(scope)) => format!("scope {scope}"),
            _ => String::new(),
        }
    }
}

fn keys_of(finding: &Finding) -> Vec<String> {
    let places = finding.entry.iter().chain(&finding.place.path).cloned().chain(path_of_member(finding));
    let mut keys: Vec<_> = places.map(|place| format!("place {place}")).collect();
    keys.extend(rule_of(finding).map(|rule| format!("rule {rule}")));
    keys.extend(finding.scope.map(|scope| format!("scope {scope}")));
    keys.push(String::new());
    keys
}

fn rule_of(finding: &Finding) -> Option<&str> {
    finding.own_rule.as_deref().or(finding.secret.as_ref().map(|secret| secret.rule))
}

/// A file inside an archive has the archive's path before its own.
fn path_of_member(finding: &Finding) -> Option<String> {
    Some(format!("{}/{}", finding.place.path.as_ref()?, finding.secret.as_ref()?.member.as_ref()?))
}

impl Excuses {
    /// The codes that `--waive` names.
    pub fn waived_for_one_run(&self) -> BTreeSet<&'static str> {
        self.waivers.iter().filter(|waiver| waiver.is_for_one_run()).map(|waiver| waiver.code().name()).collect()
    }

    /// `other_ids` are the ids of entries that the outcome does not list itself.
    pub(super) fn apply(
        &self,
        findings: &mut Vec<Finding>,
        outcome: &Outcome,
        other_ids: &[String],
        purpose: Purpose,
    ) -> Vec<WaiverResult> {
        let reaches = Reach::of_each(&self.waivers, findings, outcome, other_ids);
        let in_force = self.waivers.iter().enumerate().filter(|(_, it)| !it.is_for_items() && it.is_in_force(self.now));
        let index = PatternIndex::new(in_force.map(|(number, waiver)| (number, waiver.key())));
        let accepted: HashSet<_> = self.accept.iter().collect();
        let (mut lifted, mut is_needed) = (outcome.waived_items.clone(), vec![false; self.waivers.len()]);
        let for_one_run = self.waived_for_one_run();
        for finding in findings.iter_mut() {
            if self.strict {
                finding.severity = Severity::Error;
            }
            let is_accepted = finding.entry.as_ref().is_some_and(|id| accepted.contains(id));
            if is_accepted && finding.waivability == Waivability::ByAccepting {
                excuse(finding, "accepted", "The caller accepts this with --accept.");
            }
            let keys = if index.is_empty() { Vec::new() } else { keys_of(finding) };
            let numbers: BTreeSet<_> = keys.iter().flat_map(|key| index.matching(key)).collect();
            let reaching: Vec<_> = numbers
                .into_iter()
                .filter(|number| reaches.get(*number).is_some_and(|reach| reach.holds(finding)))
                .filter_map(|number| Some((number, self.waivers.get(number).filter(|it| it.covers_path(finding))?)))
                .collect();
            for (number, waiver) in reaching.iter().copied() {
                if !waiver.is_for(finding) {
                    continue;
                }
                if finding.waivability == Waivability::IfEntryIsAccepted
                    && !is_accepted
                    && purpose != Purpose::Comparison
                {
                    let accepting = reaching.iter().find(|(_, other)| other.code() == Code::EntryNotPassing);
                    let Some(needed) = accepting.and_then(|(other, _)| is_needed.get_mut(*other)) else { continue };
                    *needed = true;
                }
                let help = if waiver.is_for_one_run() {
                    "The caller excuses this for one run with --waive."
                } else {
                    "A waiver in the policy excuses this."
                };
                excuse(finding, "waived", help);
                *lifted.entry(number).or_default() += 1;
            }
            // Such a waiver never warns, so the error itself says that it was seen.
            if finding.is_error() && for_one_run.contains(finding.code.name()) {
                finding.message.push_str(" (--waive does not lift this)");
            }
        }

        let (mut results, mut idle, left) = (Vec::new(), Vec::new(), Left::by_code(findings));
        for ((number, waiver), is_needed) in self.waivers.iter().enumerate().zip(is_needed) {
            let (amount, expires) = (lifted.get(&number).copied().unwrap_or(0), waiver.expires.map(time::format));
            let (status, warning) = if let Some(expires) = expires.as_ref().filter(|_| !waiver.is_in_force(self.now)) {
                ("expired", Some(Finding::new(Code::WaiverExpired, format!("{} expired at {expires}", waiver.title()))))
            } else if amount > 0 || is_needed {
                ("applied", None)
            } else {
                ("unused", unused(waiver, &left, purpose).filter(|_| !waiver.is_for_one_run()))
            };
            let severity = if self.strict { Severity::Error } else { Severity::Warning };
            idle.extend(warning.map(|warning| Finding { entry: waiver.entry.clone(), ..warning.severity(severity) }));
            results.push(WaiverResult {
                code: waiver.code().name(),
                rule: waiver.rule.clone(),
                entry: waiver.entry.clone(),
                item: waiver.item().map(str::to_owned),
                path: waiver.path.as_ref().map(|path| path.as_str().to_owned()),
                reason: waiver.reason.clone(),
                expires,
                status,
                findings: amount,
            });
        }
        findings.append(&mut idle);
        results
    }
}

/// The findings of its code that a waiver is for.
enum Reach<'a> {
    All,
    Entry(&'a String),
    Path(&'a String),
}

impl<'a> Reach<'a> {
    fn of_each(waivers: &'a [Waiver], findings: &[Finding], outcome: &Outcome, other_ids: &[String]) -> Vec<Self> {
        let mut unknown: HashSet<_> = waivers.iter().filter_map(|waiver| waiver.entry.as_ref()).collect();
        // An entry that only the baseline or the policy has is known from the finding that says that it is missing.
        let of_findings = findings.iter().filter_map(|finding| finding.entry.as_ref());
        for id in outcome.entries.iter().map(|entry| &entry.id).chain(of_findings).chain(other_ids) {
            if unknown.is_empty() {
                break;
            }
            unknown.remove(id);
        }
        // A bundle chooses its paths. If a path could stand for an id, it could move a waiver to another entry.
        let reach = |waiver: &'a Waiver| match &waiver.entry {
            None => Self::All,
            Some(name) if unknown.contains(name) => Self::Path(name),
            Some(name) => Self::Entry(name),
        };
        waivers.iter().map(reach).collect()
    }

    fn holds(&self, finding: &Finding) -> bool {
        match *self {
            Self::All => true,
            Self::Entry(id) => finding.entry.as_ref() == Some(id),
            Self::Path(path) => finding.place.path.as_ref() == Some(path),
        }
    }
}

/// What is left of one code's findings once the waivers have been applied.
#[derive(Clone, Copy, Default)]
struct Left {
    has_error: bool,
    has_unwaivable: bool,
    has_unread_report: bool,
}

impl Left {
    fn by_code(findings: &[Finding]) -> HashMap<Code, Self> {
        let mut all = HashMap::<_, Self>::new();
        for finding in findings {
            let left = all.entry(finding.code).or_default();
            left.has_error |= finding.is_error();
            left.has_unwaivable |= !finding.is_waivable();
            left.has_unread_report |= finding.is_error() && finding.waivability == Waivability::IfEntryIsAccepted;
        }
        all
    }
}

/// The warning for a waiver that has lifted nothing.
fn unused(waiver: &Waiver, left: &HashMap<Code, Left>, purpose: Purpose) -> Option<Finding> {
    let left = left.get(&waiver.code()).copied().unwrap_or_default();
    // Where a waiver need not match, it is only worth a word if it may have missed an error that it was meant for.
    if (waiver.is_shared || waiver.scope.is_some() || purpose != Purpose::Release) && !left.has_error {
        return None;
    }
    let why = if left.has_unwaivable {
        "lifts nothing, since that finding means that a check was not made"
    } else if left.has_unread_report {
        "lifts nothing by itself: a report that cannot be read may have failed, so accept it too with --accept ID"
    } else {
        "matches nothing"
    };
    Some(Finding::new(Code::WaiverUnused, format!("{} {why}", waiver.title())))
}

fn excuse(finding: &mut Finding, how: &str, help: &str) {
    finding.severity = Severity::Warning;
    finding.message = format!("{} ({how})", finding.message);
    finding.help = Some(help.into());
}
