//! Values that Orcy accepts but would not write itself. They only give warnings.

use std::collections::HashMap;

use super::export::{Export, MAX_LIST_LENGTH, classify};
use crate::json::Node;
use crate::model::{Code, Finding};

const GAP_REASONS: &str = "work_outside_orcy pr_commit_not_created_yet provider_webhook_missing local_branch_deleted \
    evidence_unavailable_permissions waiting_for_reviewer_provider other";
const NOT_APPLICABLE_REASONS: &str =
    "research_only planning_design documentation_only_no_code triage_support review_only other";
const CORRECTION_REASONS: &str =
    "wrong_task wrong_mission duplicate_evidence external_repo obsolete_link bad_url other";

pub fn check(export: Export<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for gap in export.gaps() {
        findings.extend(check_reason(gap.get("reasonCode"), GAP_REASONS));
    }
    for link in export.corrected_links() {
        findings.extend(check_reason(link.get("correctionReason"), CORRECTION_REASONS));
    }
    findings.extend(check_reason(export.0.at("completeness.reasonCode"), NOT_APPLICABLE_REASONS));
    for link in export.links() {
        findings.extend(check_confidence(link));
        findings.extend(check_url(link));
    }
    for gap in export.gaps() {
        if let (Some(reported), Some(resolved)) = (gap.get("reportedAt").time(), gap.get("resolvedAt").time())
            && resolved < reported
        {
            findings.push(unusual(gap.get("resolvedAt"), "a time after the gap was reported"));
        }
    }
    findings.extend(check_replacements(export));
    findings
}

fn unusual(node: Node<'_>, expected: &str) -> Finding {
    node.expected(Code::OrcyUnusual, expected)
}

fn check_reason(reason: Node<'_>, known: &str) -> Option<Finding> {
    if !reason.is_set() || known.split(' ').any(|name| reason.is(name)) {
        return None;
    }
    Some(unusual(reason, "one of the reasons that Orcy lists"))
}

fn check_replacements(export: Export<'_>) -> Vec<Finding> {
    let links: HashMap<_, _> = export.links().filter_map(|link| Some((link.get("linkId").str()?, link))).collect();
    let replacement_of = |link: &Node<'_>| links.get(link.get("replacementLinkId").str()?).copied();
    let mut findings = Vec::new();
    for link in export.corrected_links().take(MAX_LIST_LENGTH).filter(|link| link.get("status").is("superseded")) {
        let chain = std::iter::successors(replacement_of(&link), replacement_of);
        // A chain of replacements that is longer than the history can be must be a cycle.
        let length = chain.take(MAX_LIST_LENGTH + 1).count();
        if length == 0 || length > MAX_LIST_LENGTH {
            let expected = "a replacement in this export that does not lead back";
            findings.push(unusual(link.get("replacementLinkId"), expected));
        }
    }
    findings
}

fn check_confidence(link: Node<'_>) -> Option<Finding> {
    let usual = match link.get("linkSources").item(0).str()? {
        _ if link.get("evidenceType").is("external_url") => 0.5,
        "webhook" | "commit_trailer" => 1.0,
        "branch_pattern" => 0.9,
        "human_manual" | "api" => 0.8,
        "agent_reported" => 0.75,
        "migration" | "artifact_mirror" => 0.6,
        _ => 0.5,
    };
    let node = link.get("confidence");
    if (node.float()? - usual).abs() > 1e-6 {
        return Some(unusual(node, "the confidence of the link's first source"));
    }
    None
}

fn check_url(link: Node<'_>) -> Option<Finding> {
    let (url, link_type) = (link.get("url"), link.get("evidenceType").str()?);
    let title = link.get("title").str().map(|title| title.trim_start_matches("commit "));
    match classify(url.str()?) {
        Some((url_type, _)) if url_type != link_type => Some(unusual(url, "a URL of the link's type")),
        Some(("commit", id)) if title.is_some_and(|title| !id.starts_with(title)) => {
            Some(unusual(link.get("title"), "the start of the commit id in the URL"))
        }
        // A link without an id was made from its URL alone, so Orcy must have recognised that URL.
        None if link_type != "external_url" && !link.get("evidenceId").is_set() => {
            Some(unusual(url, "a URL of the link's type"))
        }
        _ => None,
    }
}
