//! Links against a real repository. Orcy itself never looks a commit up.

use super::export::{Export, classify};
use crate::json::Node;
use crate::model::{Code, Finding};
use crate::source::git::History;
use crate::source::git::trailers::trailers;

pub fn check(export: Export<'_>, history: &dyn History) -> Vec<Finding> {
    let finding = |link: Node<'_>| match link.get("evidenceType").str()? {
        "commit" => commit(export, link, history),
        "branch" if !history.has_branch(link.get("title").str()?) => {
            Some(link.get("title").expected(Code::OrcyBranchNotFound, "a branch of the repository"))
        }
        _ => None,
    };
    export.active_links().filter_map(finding).collect()
}

fn commit(export: Export<'_>, link: Node<'_>, history: &dyn History) -> Option<Finding> {
    let (node, id) = match link.get("url").str().and_then(classify) {
        Some(("commit", id)) => (link.get("url"), id),
        _ => (link.get("title"), link.get("title").str().unwrap_or_default().trim_start_matches("commit ")),
    };
    let Some(message) = history.message_of(id) else {
        return Some(node.expected(Code::CommitNotFound, "the id of exactly one commit of the repository"));
    };
    let (key, target) = (format!("Orcy-{}", export.0.at("target.type").str()?), export.0.at("target.id"));
    let by_trailer = link.get("linkSources").items().any(|source| source.is("commit_trailer"));
    let named = trailers(&message).iter().any(|(found, value)| found.eq_ignore_ascii_case(&key) && target.is(value));
    (by_trailer && !named)
        .then(|| node.finding(Code::OrcyTrailerMissing, "the commit has no trailer that names this export's target"))
}
