//! `evidence-pack`: the record of one run, which may only call itself complete if it is.

use super::{EvidenceKind, contract};
use crate::json::{self, Node};
use crate::model::{BundleVersion, Code, Finding};
use crate::util::limits;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "evidence-pack",
    since: BundleVersion::V1_0,
    states_own_status: true,
    reader: super::Reader::Own {
        markers: &[&["contractVersion", "skill"]],
        inspect: |input, _| contract::inspect(input, &json::EVIDENCE_PACK, "status", check),
    },
    ..super::file::KIND
};

const AUDIT_ONLY: [&str; 11] = [
    "repo-map",
    "route-trace",
    "env-audit",
    "secret-audit",
    "api-contract-audit",
    "migration-review",
    "github-handoff",
    "deployment-preflight",
    "git-preflight",
    "runtime-truth",
    "llm-drift-control",
];
const UNSURE: [&str; 4] = ["unknown", "not determined", "unverified", "could not be determined"];

fn check(pack: Node<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let (started, ended) = (pack.at("invocation.startedAt"), pack.at("invocation.endedAt"));
    if let (Some(start), Some(end)) = (started.time(), ended.time())
        && end < start
    {
        findings.push(ended.finding(Code::Completion, "the run ends before it starts").detail("ends-before-start"));
    }
    let changed = pack.at("changedState.changed");
    if changed.bool() == Some(true) && AUDIT_ONLY.iter().any(|skill| pack.at("skill.name").is(skill)) {
        let message = "a skill that only audits changed something";
        findings.push(changed.finding(Code::Completion, message).detail("audit-changed-state"));
    }
    if pack.get("status").is("complete") {
        check_complete(pack, &mut findings);
    }
    for command in pack.get("commands").items().filter(|command| succeeded(*command)) {
        let exit = command.get("exitStatus");
        if exit.int().is_some_and(|status| status != 0) {
            let message = "a command succeeded with an exit status other than 0";
            findings.push(exit.finding(Code::CommandExitNonzero, message));
        }
    }
    findings
}

/// Reports everything in the pack that contradicts the status `complete`.
fn check_complete(pack: Node<'_>, findings: &mut Vec<Finding>) {
    let mut report = |node: Node<'_>, detail: &str, what: &str| {
        // Past the limit the pack has long been rejected, and more findings would only use up memory.
        if limits::CONTENT_ERRORS.check(findings.len()).is_ok() {
            findings.push(node.finding(Code::Completion, format!("the status is complete, but {what}")).detail(detail));
        }
    };
    for failure in pack.get("failures").items() {
        report(failure, "failure", "a failure is recorded");
    }
    for question in pack.get("unresolvedQuestions").items() {
        report(question, "unresolved-question", "a question is unresolved");
    }
    for check in pack.get("skippedChecks").items() {
        if check.get("completionPermitted").bool() == Some(false) {
            report(check, "required-check-skipped", "a required check was skipped");
        }
        if is_blank(check.get("reason")) || is_blank(check.get("consequence")) {
            report(check, "skip-unexplained", "a skipped check lacks its reason or its consequence");
        }
    }
    for command in pack.get("commands").items().filter(|command| !succeeded(*command)) {
        report(command.get("resultStatus"), "command-unsuccessful", "a command did not succeed");
    }
    for risk in pack.get("risks").items() {
        if contains_phrase(risk.get("summary"), &["material"]) {
            report(risk.get("summary"), "material-risk", "a risk is called material");
        }
    }
    let state = pack.at("changedState.summary");
    let reason = pack.at("confidence.reason");
    let repository = pack.get("repository");
    if contains_phrase(state, &UNSURE) {
        report(state, "state-unknown", "it is not known what changed");
    }
    if is_blank(reason) {
        report(reason, "confidence-unexplained", "the confidence has no reason");
    }
    if is_blank(repository.get("root")) && is_blank(repository.get("head")) {
        report(repository, "repository-unidentified", "neither the repository's root nor its head is given");
    }
    let has_evidence = pack.get("findings").items().any(|finding| finding.get("evidence").items().len() > 0);
    if !has_evidence && !pack.get("commands").items().any(succeeded) {
        report(pack.get("status"), "no-evidence", "there is neither a successful command nor a finding with evidence");
    }
}

fn succeeded(command: Node<'_>) -> bool {
    command.get("resultStatus").is("success")
}

fn is_blank(node: Node<'_>) -> bool {
    node.str().is_none_or(|text| text.chars().all(|c| c.is_whitespace() || c == '\u{feff}'))
}

/// Whether the text has one of the phrases as whole words, in any case.
fn contains_phrase(node: Node<'_>, phrases: &[&str]) -> bool {
    let text = node.str().unwrap_or_default().to_ascii_lowercase();
    let is_word_character = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for (start, phrase) in phrases.iter().flat_map(|phrase| text.match_indices(phrase)) {
        let (before, _) = text.split_at(start);
        let (_, after) = text.split_at(start + phrase.len());
        if !before.ends_with(is_word_character) && !after.starts_with(is_word_character) {
            return true;
        }
    }
    false
}
