//! The one place where the caller changes a finding's severity: `--strict`, `--accept` and the policy's waivers.
//! It runs after every check, so it can neither switch one off nor change what another finds.

use crate::model::{Code, Finding, Outcome, Severity, WaiverResult};
use crate::util::time::{self, Time};

#[derive(Clone, Debug)]
pub struct Waiver {
    pub code: Code,
    /// An entry's id or, if no entry has that id, a file's path.
    pub entry: Option<String>,
    pub reason: String,
    /// The last moment at which it holds.
    pub expires: Time,
}

/// What the caller says about severities.
pub struct Severities<'a> {
    pub strict: bool,
    /// The ids of entries that may be failed or blocked.
    pub accept: &'a [String],
    pub waivers: &'a [Waiver],
    pub now: Time,
}

impl Severities<'_> {
    /// `other_ids` are the ids of entries that the outcome does not list itself, such as those of a baseline.
    pub fn apply(&self, outcome: &mut Outcome, other_ids: &[String]) {
        let least_severity = if self.strict { Severity::Error } else { Severity::Warning };
        for finding in &mut outcome.findings {
            if self.strict {
                finding.severity = Severity::Error;
            }
            let is_accepted = finding.entry.as_ref().is_some_and(|id| self.accept.contains(id));
            if finding.code == Code::EntryNotPassing && is_accepted {
                excuse(finding, "accepted", "The caller accepts this with --accept.");
            }
        }
        let mut idle = Vec::new();
        for waiver in self.waivers {
            let is_expired = self.now > waiver.expires;
            let findings = if is_expired { 0 } else { waive(waiver, outcome, other_ids) };
            let (code, expires) = (waiver.code.name(), time::format(waiver.expires));
            let (status, warning) = if is_expired {
                let message = format!("the waiver of `{code}` expired at {expires}");
                ("expired", Some(Finding::new(Code::WaiverExpired, message)))
            } else if findings == 0 {
                ("unused", Some(unused(waiver, outcome)))
            } else {
                ("applied", None)
            };
            if let Some(warning) = warning {
                idle.push(Finding { entry: waiver.entry.clone(), ..warning.severity(least_severity) });
            }
            let (entry, reason) = (waiver.entry.clone(), waiver.reason.clone());
            outcome.waivers.push(WaiverResult { code, entry, reason, expires, status, findings });
        }
        outcome.findings.append(&mut idle);
    }
}

/// Turns the waiver's findings into warnings, and counts them.
fn waive(waiver: &Waiver, outcome: &mut Outcome, other_ids: &[String]) -> usize {
    // A bundle chooses its paths. If a path could stand for an id, the bundle could move a waiver to another entry.
    let names_an_id = waiver.entry.as_ref().is_some_and(|name| is_known_id(name, outcome, other_ids));
    let mut waived = 0;
    for finding in &mut outcome.findings {
        let is_named = match &waiver.entry {
            None => true,
            entry if names_an_id => finding.entry == *entry,
            path => finding.place.path == *path,
        };
        if finding.code == waiver.code && is_named && finding.is_waivable() {
            excuse(finding, "waived", "The policy waives this; see its reason under Waivers.");
            waived += 1;
        }
    }
    waived
}

/// An entry that only the baseline or the policy has is known from the finding that says that it is missing.
fn is_known_id(name: &String, outcome: &Outcome, other_ids: &[String]) -> bool {
    outcome.entries.iter().any(|entry| entry.id == *name)
        || outcome.findings.iter().any(|finding| finding.entry.as_ref() == Some(name))
        || other_ids.contains(name)
}

fn unused(waiver: &Waiver, outcome: &Outcome) -> Finding {
    let code = waiver.code.name();
    if outcome.findings.iter().any(|finding| finding.code == waiver.code && !finding.is_waivable()) {
        let message =
            format!("the waiver of `{code}` lifts nothing, since that finding means that a check was not made");
        return Finding::new(Code::WaiverUnused, message);
    }
    Finding::new(Code::WaiverUnused, format!("the waiver of `{code}` matches nothing"))
}

fn excuse(finding: &mut Finding, how: &str, help: &str) {
    finding.severity = Severity::Warning;
    finding.message = format!("{} ({how})", finding.message);
    finding.help = Some(help.to_owned());
}
