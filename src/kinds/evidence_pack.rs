//! `evidence-pack`: the record of one run, which may only call itself complete if it is.

use super::{EvidenceKind, contract};
use crate::json::{self, Node};
use crate::model::{BundleVersion, Code, Finding};
use crate::util::limits;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "evidence-pack",
    since: BundleVersion::V1_0,
    markers: &[&["contractVersion", "skill"]],
    inspect: |input, _| contract::inspect(input, &json::EVIDENCE_PACK, "status", check),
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
    if started.time().zip(ended.time()).is_some_and(|(start, end)| end < start) {
        findings.push(ended.finding(Code::Completion, "the run ends before it starts").detail("ends-before-start"));
    }
    let changed = pack.at("changedState.changed");
    if changed.bool() == Some(true) && AUDIT_ONLY.iter().any(|skill| pack.at("skill.name").is(skill)) {
        findings.push(
            changed
                .finding(Code::Completion, "a skill that only audits changed something")
                .detail("audit-changed-state"),
        );
    }
    if pack.get("status").is("complete") {
        incomplete(pack, |node, detail, what| {
            if limits::FAULTS.check(findings.len()).is_ok() {
                findings
                    .push(node.finding(Code::Completion, format!("the status is complete, but {what}")).detail(detail));
            }
        });
    }
    for command in pack.get("commands").items().filter(|command| succeeded(*command)) {
        let exit = command.get("exitStatus");
        if exit.int().is_some_and(|status| status != 0) {
            findings
                .push(exit.finding(Code::CommandExitNonzero, "a command succeeded with an exit status other than 0"));
        }
    }
    findings
}

fn incomplete<'a>(pack: Node<'a>, mut fault: impl FnMut(Node<'a>, &str, &str)) {
    pack.get("failures").items().for_each(|node| fault(node, "failure", "a failure is recorded"));
    pack.get("unresolvedQuestions")
        .items()
        .for_each(|node| fault(node, "unresolved-question", "a question is unresolved"));
    for check in pack.get("skippedChecks").items() {
        if check.get("completionPermitted").bool() == Some(false) {
            fault(check, "required-check-skipped", "a required check was skipped");
        }
        if is_blank(check.get("reason")) || is_blank(check.get("consequence")) {
            fault(check, "skip-unexplained", "a skipped check lacks its reason or its consequence");
        }
    }
    for command in pack.get("commands").items().filter(|command| !succeeded(*command)) {
        fault(command.get("resultStatus"), "command-unsuccessful", "a command did not succeed");
    }
    for risk in
        pack.get("risks").items().map(|risk| risk.get("summary")).filter(|summary| says(*summary, &["material"]))
    {
        fault(risk, "material-risk", "a risk is called material");
    }
    let (state, reason, repository) =
        (pack.at("changedState.summary"), pack.at("confidence.reason"), pack.get("repository"));
    if says(state, &UNSURE) {
        fault(state, "state-unknown", "it is not known what changed");
    }
    if is_blank(reason) {
        fault(reason, "confidence-unexplained", "the confidence has no reason");
    }
    if is_blank(repository.get("root")) && is_blank(repository.get("head")) {
        fault(repository, "repository-unidentified", "neither the repository's root nor its head is given");
    }
    let shown = pack.get("findings").items().any(|finding| finding.get("evidence").items().len() > 0);
    if !shown && !pack.get("commands").items().any(succeeded) {
        fault(pack.get("status"), "no-evidence", "there is neither a successful command nor a finding with evidence");
    }
}

fn succeeded(command: Node<'_>) -> bool {
    command.get("resultStatus").is("success")
}

fn is_blank(node: Node<'_>) -> bool {
    node.str().is_none_or(|text| text.chars().all(|c| c.is_whitespace() || c == '\u{feff}'))
}

/// Whether the text has one of the phrases as whole words, in any case.
fn says(node: Node<'_>, phrases: &[&str]) -> bool {
    let text = node.str().unwrap_or_default().to_ascii_lowercase();
    let in_word = |at: Option<usize>| {
        at.and_then(|at| text.as_bytes().get(at)).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    };
    let mut found = phrases.iter().flat_map(|phrase| text.match_indices(phrase));
    found.any(|(at, phrase)| !in_word(at.checked_sub(1)) && !in_word(Some(at + phrase.len())))
}
