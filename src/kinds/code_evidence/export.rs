//! Orcy's export of the code evidence of a task or mission.

use crate::json::Node;
use crate::kinds::sniffer::Markers;
use crate::model::Status;

/// Each of the export's four lists stops at this length without saying so.
pub const MAX_LIST_LENGTH: usize = 100;

pub const TRAILERS: [&str; 2] = ["Orcy-Task", "Orcy-Mission"];

/// Any three of the four keys are enough, so that an export which lacks one is still recognised, and then rejected.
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
        if self.0.at("completeness.status").is("not_applicable") {
            return ("not_applicable", Status::Pass);
        }
        let has_links = self.active_links().next().is_some();
        let has_gaps = self.active_gaps().len() > 0;
        match (has_links, has_gaps) {
            (true, false) => ("complete", Status::Complete),
            (true, true) => ("partial", Status::Partial),
            (false, false) => ("unknown", Status::Blocked),
            (false, true) => ("missing", Status::Blocked),
        }
    }
}

/// The type that Orcy gives a URL, with its number or commit id. An external URL has none.
pub fn classify(url: &str) -> Option<(&'static str, &str)> {
    let (route, prefixes) = if let Some(path) = url.strip_prefix("https://github.com/") {
        // The route follows OWNER/REPOSITORY/.
        (path.splitn(3, '/').nth(2)?, ["pull/", "commit/", "actions/runs/"])
    } else {
        let path = url.strip_prefix("https://gitlab.com/")?;
        (path.split_once("/-/")?.1, ["merge_requests/", "commit/", "pipelines/"])
    };
    for (prefix, kind) in prefixes.into_iter().zip(["pull_request", "commit", "pipeline_run"]) {
        let Some(rest) = route.strip_prefix(prefix) else { continue };
        let (digits, min_length) = if kind == "commit" { ("0123456789abcdef", 7) } else { ("0123456789", 1) };
        let id = rest.split(|c| !digits.contains(c)).next()?;
        if id.len() >= min_length {
            return Some((kind, id));
        }
    }
    None
}
