//! Checks an export's links against a real repository. Orcy itself never looks a commit up.

use super::export::{Export, classify};
use crate::json::Node;
use crate::model::{Code, Finding};
use crate::source::git::History;
use crate::source::git::trailers::trailers;

pub fn check(export: Export<'_>, history: &dyn History) -> Vec<Finding> {
    let mut findings = Vec::new();
    for link in export.active_links() {
        match link.get("evidenceType").str() {
            Some("commit") => findings.extend(check_commit(export, link, history)),
            Some("branch") => findings.extend(check_branch(link, history)),
            _ => {}
        }
    }
    findings
}

fn check_branch(link: Node<'_>, history: &dyn History) -> Option<Finding> {
    let title = link.get("title");
    if history.has_branch(title.str()?) {
        return None;
    }
    Some(title.expected(Code::OrcyBranchNotFound, "a branch of the repository"))
}

fn check_commit(export: Export<'_>, link: Node<'_>, history: &dyn History) -> Option<Finding> {
    let (node, id) = match link.get("url").str().and_then(classify) {
        Some(("commit", id)) => (link.get("url"), id),
        _ => (link.get("title"), link.get("title").str().unwrap_or_default().trim_start_matches("commit ")),
    };
    let Some(message) = history.message_of(id) else {
        return Some(node.expected(Code::CommitNotFound, "the id of exactly one commit of the repository"));
    };
    if !link.get("linkSources").items().any(|source| source.is("commit_trailer")) {
        return None;
    }
    let key = format!("Orcy-{}", export.0.at("target.type").str()?);
    let target = export.0.at("target.id");
    if trailers(&message).iter().any(|(found, value)| found.eq_ignore_ascii_case(&key) && target.is(value)) {
        return None;
    }
    Some(node.finding(Code::OrcyTrailerMissing, "the commit has no trailer that names this export's target"))
}
