//! Orcy's export of the code evidence of a task or mission.

use crate::json::Node;
use crate::kinds::sniffer::Markers;
use crate::model::Status;

/// Each of the export's four lists stops at this length without saying so.
pub const CAP: usize = 100;

pub const TRAILERS: [&str; 2] = ["Orcy-Task", "Orcy-Mission"];

/// Any three of the four keys, so that an export which lacks one is still known, and refused.
pub const MARKERS: Markers = &[
    &["target", "completeness", "groups"],
    &["target", "completeness", "activeGaps"],
    &["target", "groups", "activeGaps"],
    &["completeness", "groups", "activeGaps"],
];

#[derive(Clone, Copy)]
pub struct Export<'a>(pub Node<'a>);

impl<'a> Export<'a> {
    pub fn active_links(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.0.get("groups").items().flat_map(|group| group.get("items").items())
    }

    pub fn corrected_links(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        self.0.at("history.links").items()
    }

    pub fn links(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.active_links().chain(self.corrected_links())
    }

    pub fn active_gaps(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        self.0.get("activeGaps").items()
    }

    pub fn resolved_gaps(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        self.0.at("history.resolvedGaps").items()
    }

    pub fn gaps(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.active_gaps().chain(self.resolved_gaps())
    }

    /// The completeness that the links and gaps give, and the status that it counts as.
    pub fn completeness(self) -> (&'static str, Status) {
        match (self.active_links().next().is_some(), self.active_gaps().len() > 0) {
            _ if self.0.at("completeness.status").is("not_applicable") => ("not_applicable", Status::Pass),
            (true, false) => ("complete", Status::Complete),
            (true, true) => ("partial", Status::Partial),
            (false, false) => ("unknown", Status::Blocked),
            (false, true) => ("missing", Status::Blocked),
        }
    }
}

/// The type that Orcy gives a URL, with its number or commit id; nothing for an external one.
pub fn classify(url: &str) -> Option<(&'static str, &str)> {
    let github = || {
        Some((url.strip_prefix("https://github.com/")?.splitn(3, '/').nth(2)?, ["pull/", "commit/", "actions/runs/"]))
    };
    let gitlab = || {
        Some((
            url.strip_prefix("https://gitlab.com/")?.split_once("/-/")?.1,
            ["merge_requests/", "commit/", "pipelines/"],
        ))
    };
    let (rest, routes) = github().or_else(gitlab)?;
    routes.into_iter().zip(["pull_request", "commit", "pipeline_run"]).find_map(|(route, kind)| {
        let in_id = |c: char| c.is_ascii_digit() || (kind == "commit" && matches!(c, 'a'..='f'));
        let id = rest.strip_prefix(route)?.split(|c| !in_id(c)).next()?;
        (id.len() >= if kind == "commit" { 7 } else { 1 }).then_some((kind, id))
    })
}
