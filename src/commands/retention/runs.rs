//! Which runs a clean-up would remove. A run is a folder directly inside the one that the caller named.

use std::collections::HashSet;
use std::path::Path;

use chrono::TimeDelta;

use super::bundles::Bundle;
use crate::source::{Kind, ReadError, Root, SafePath, host};
use crate::util::time::Time;

const WITHIN_LIMITS: &str = "within-limits";

pub struct CleanupLimits {
    pub max_age: Option<TimeDelta>,
    pub max_runs: Option<usize>,
    pub keep: Vec<String>,
}

pub struct Run {
    pub name: String,
    pub bytes: u64,
    pub is_due: bool,
    pub reason: &'static str,
    modified: Option<Time>,
}

/// The runs, oldest first. One that is exempt does not count towards `--max-runs`.
pub fn judge(
    folder: &Path,
    root: &Root,
    bundles: &[Bundle],
    limits: &CleanupLimits,
    now: Time,
) -> Result<Vec<Run>, ReadError> {
    // The folders of a bundle are not runs.
    if bundles.iter().any(|bundle| bundle.path.is_root()) {
        return Ok(Vec::new());
    }
    let protecting = bundles.iter().filter(|bundle| bundle.protects_its_run);
    let protected: HashSet<_> = protecting.filter_map(|bundle| bundle.path.as_str().split('/').next()).collect();
    let mut runs = Vec::new();
    for member in root.list(&SafePath::root())? {
        if member.kind != Kind::Folder || !member.exact || member.name == ".git" {
            continue;
        }
        let usage = host::Usage::of(&folder.join(&member.name));
        let (is_due, reason) = match &usage {
            _ if limits.keep.iter().any(|kept| kept.trim_end_matches('/') == member.name) => (false, "kept"),
            _ if protected.contains(member.name.as_str()) => (false, "retained-bundle"),
            Err(_) => (false, "unreadable"),
            Ok(usage) if usage.is_empty => (true, "empty"),
            Ok(usage) if limits.max_age.is_some_and(|most| now - usage.modified > most) => (true, "max-age"),
            Ok(_) => (false, WITHIN_LIMITS),
        };
        let (bytes, modified) = usage.map_or((0, None), |usage| (usage.bytes, Some(usage.modified)));
        runs.push(Run { name: member.name, bytes, is_due, reason, modified });
    }
    runs.sort_by_key(|run| run.modified);
    if let Some(most) = limits.max_runs {
        for run in runs.iter_mut().rev().filter(|run| run.reason == WITHIN_LIMITS).skip(most) {
            (run.is_due, run.reason) = (true, "max-runs");
        }
    }
    Ok(runs)
}
