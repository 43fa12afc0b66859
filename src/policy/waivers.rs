//! The one place where the caller changes a finding's severity: `--strict`, `--accept` and waivers.

use super::file::Waiver;
use crate::model::{Code, Finding, Outcome, Severity, WaiverResult};
use crate::pipeline::request::Request;
use crate::util::time;

pub fn apply(outcome: &mut Outcome, request: &Request) {
    let strictness = if request.strict { Severity::Error } else { Severity::Warning };
    for finding in &mut outcome.findings {
        finding.severity = finding.severity.min(strictness);
        if finding.code == Code::EntryNotPassing && finding.entry.as_ref().is_some_and(|id| request.accept.contains(id))
        {
            excuse(finding, "accepted", "The caller accepts this with --accept.");
        }
    }
    let mut idle = Vec::new();
    for waiver in &request.policy.waivers {
        let expired = request.now > waiver.expires;
        let matching = outcome.findings.iter_mut().filter(|finding| !expired && covers(waiver, finding));
        let findings = matching
            .map(|finding| excuse(finding, "waived", "The policy waives this; see its reason under Waivers."))
            .count();
        let (code, expires) = (waiver.code.name(), time::format(waiver.expires));
        let (status, warning) = match findings {
            _ if expired => (
                "expired",
                Some(Finding::new(Code::WaiverExpired, format!("the waiver of `{code}` expired at {expires}"))),
            ),
            0 => ("unused", Some(Finding::new(Code::WaiverUnused, format!("the waiver of `{code}` matches nothing")))),
            _ => ("applied", None),
        };
        idle.extend(warning.map(|warning| Finding { entry: waiver.entry.clone(), ..warning.severity(strictness) }));
        outcome.waivers.push(WaiverResult {
            code,
            entry: waiver.entry.clone(),
            reason: waiver.reason.clone(),
            expires,
            status,
            findings,
        });
    }
    outcome.findings.append(&mut idle);
}

fn covers(waiver: &Waiver, finding: &Finding) -> bool {
    let named = waiver.entry.is_none() || [&finding.entry, &finding.place.path].contains(&&waiver.entry);
    finding.code == waiver.code && named
}

fn excuse(finding: &mut Finding, how: &str, help: &str) {
    finding.severity = Severity::Warning;
    finding.message = format!("{} ({how})", finding.message);
    finding.help = Some(help.to_owned());
}
