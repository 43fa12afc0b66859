//! What Orcy accepts, but would not choose itself. These only warn.

use std::collections::HashMap;

use super::export::{CAP, Export, classify};
use crate::json::Node;
use crate::model::{Code, Finding};

const GAP_REASONS: &str = "work_outside_orcy pr_commit_not_created_yet provider_webhook_missing local_branch_deleted \
    evidence_unavailable_permissions waiting_for_reviewer_provider other";
const NOT_APPLICABLE_REASONS: &str =
    "research_only planning_design documentation_only_no_code triage_support review_only other";
const CORRECTION_REASONS: &str =
    "wrong_task wrong_mission duplicate_evidence external_repo obsolete_link bad_url other";

pub fn check(export: Export<'_>) -> Vec<Finding> {
    let reasons = (export.gaps().map(|gap| (gap.get("reasonCode"), GAP_REASONS)))
        .chain(export.corrected_links().map(|link| (link.get("correctionReason"), CORRECTION_REASONS)))
        .chain([(export.0.at("completeness.reasonCode"), NOT_APPLICABLE_REASONS)]);
    let unlisted = reasons.filter(|(reason, known)| reason.is_set() && !known.split(' ').any(|name| reason.is(name)));
    let mut odd: Vec<_> = unlisted.map(|(reason, _)| (reason, "one of the reasons that Orcy lists")).collect();
    odd.extend(export.links().flat_map(|link| [confidence(link), url(link)]).flatten());
    let backwards = |gap: &Node<'_>| {
        gap.get("resolvedAt").time().zip(gap.get("reportedAt").time()).is_some_and(|(end, start)| end < start)
    };
    odd.extend(export.gaps().filter(backwards).map(|gap| (gap.get("resolvedAt"), "a time after the gap was reported")));
    let links: HashMap<_, _> = export.links().filter_map(|link| Some((link.get("linkId").str()?, link))).collect();
    for link in export.corrected_links().take(CAP).filter(|link| link.get("status").is("superseded")) {
        let chain = std::iter::successors(Some(link), |link| links.get(link.get("replacementLinkId").str()?).copied());
        // A chain that is longer than the history has come back on itself.
        if !(2..=CAP + 1).contains(&chain.take(CAP + 2).count()) {
            odd.push((link.get("replacementLinkId"), "a replacement in this export that does not lead back"));
        }
    }
    odd.into_iter().map(|(node, expected)| node.expected(Code::OrcyUnusual, expected)).collect()
}

fn confidence(link: Node<'_>) -> Option<(Node<'_>, &'static str)> {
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
    ((node.float()? - usual).abs() > 1e-6).then_some((node, "the confidence of the link's first source"))
}

fn url(link: Node<'_>) -> Option<(Node<'_>, &'static str)> {
    let (url, kind) = (link.get("url"), link.get("evidenceType").str()?);
    let title = link.get("title").str().map(|title| title.trim_start_matches("commit "));
    match classify(url.str()?) {
        Some((shown, _)) if shown != kind => Some((url, "a URL of the link's type")),
        Some(("commit", id)) if title.is_some_and(|title| !id.starts_with(title)) => {
            Some((link.get("title"), "the start of the commit id in the URL"))
        }
        // A link without an id was made from its URL alone.
        None if kind != "external_url" && !link.get("evidenceId").is_set() => Some((url, "a URL of the link's type")),
        _ => None,
    }
}
