//! What holds for every commit of a branch that only evidence tools wrote.

use std::collections::HashSet;

use super::marker::{MESSAGE_PREFIX, is_marker, no_mistakes_folder};
use crate::gather::Evidence;
use crate::model::{Check, Code, Finding, quote};
use crate::source::git::{Change, Commit, ObjectId, Objects, ReplacedTrees};
use crate::source::{ReadError, Revision};
use crate::util::text::count;

/// What no-mistakes publishes at most in one commit.
const MOST_FILES: usize = 500;
const LARGEST_FILE: u64 = 64 << 20;
const LARGEST_COMMIT: u64 = 256 << 20;

/// Gives the number of commits that were checked.
pub fn check(
    evidence: &mut Evidence,
    revision: &Revision,
    marker: &str,
    since: Option<&str>,
) -> Result<usize, ReadError> {
    let objects = revision.repository.objects();
    let mut ours = HashSet::new();
    let commits = objects.ancestors([revision.commit], &mut ours)?;
    let tip_marker = commits.first().map(|tip| objects.entry_at_root(tip, marker)).transpose()?.flatten();
    let (mut checked, mut replaced) = (0, ReplacedTrees::default());
    for commit in &commits {
        let mut report =
            |code, what: &str| evidence.findings.push(Finding::new(code, format!("the commit {} {what}", commit.id)));
        if objects.entry_at_root(commit, marker)? != tip_marker {
            // Beyond this lies the history of something else, which would only repeat the finding.
            report(Code::BranchMarkerInvalid, "lacks the marker, or has another one");
            evidence.ledger.skipped(format!("the commit {} and the history before it", commit.id));
            break;
        }
        checked += 1;
        if commit.is_boundary {
            report(Code::BranchHistoryShallow, "is the oldest that this clone has");
            continue;
        }
        let mut changes = objects.changes_of(commit, &mut replaced)?;
        changes.retain(|change| !is_marker(&change.path));
        for what in breaches(&objects, commit, &changes)? {
            report(Code::BranchHistoryInvalid, &what);
        }
        if let Some(what) = foreign_trait(commit, &changes) {
            report(Code::BranchForeignCommit, what);
        }
    }
    evidence.ledger.also_done(format!("the marker and the changes of {}", count(checked, "commit")));
    match shares_history(&objects, &ours, marker) {
        Ok(shared) => evidence.findings.extend(shared),
        Err(_) => evidence.ledger.skipped("that no other branch shares its history, since one cannot be read"),
    }
    check_since(evidence, &objects, &ours, since);
    Ok(checked)
}

/// What a commit does that no evidence tool would.
fn breaches(objects: &Objects, commit: &Commit, changes: &[Change]) -> Result<Vec<String>, ReadError> {
    let mut found = Vec::new();
    if commit.parents.len() > 1 {
        found.push("is a merge".into());
    }
    if changes.is_empty() {
        found.push("adds nothing".into());
    }
    if let Some(change) = changes.iter().find(|change| change.after.is_none()) {
        found.push(format!("deletes {}", quote(&change.path)));
    }
    if let Some(change) = changes.iter().find(|change| change.is_special()) {
        found.push(format!("adds a link or submodule, {}", quote(&change.path)));
    }
    if let Some(change) = changes.iter().find(|change| change.path.contains(|c: char| c.is_ascii_control())) {
        found.push(format!("has a control character in {}", quote(&change.path)));
    }
    if commit.message.starts_with("no-mistakes:") && is_too_large_for_no_mistakes(objects, changes)? {
        found.push("is larger than no-mistakes publishes: 500 files, 64 MiB each, 256 MiB in all".into());
    }
    Ok(found)
}

fn is_too_large_for_no_mistakes(objects: &Objects, changes: &[Change]) -> Result<bool, ReadError> {
    let blobs = changes.iter().filter(|change| !change.is_special()).filter_map(|change| change.after);
    let sizes: Vec<_> = blobs.map(|(_, id)| objects.size(id)).collect::<Result<_, _>>()?;
    Ok(sizes.len() > MOST_FILES
        || sizes.iter().any(|size| *size > LARGEST_FILE)
        || sizes.iter().sum::<u64>() > LARGEST_COMMIT)
}

/// What suggests that a person made the commit by hand.
fn foreign_trait(commit: &Commit, changes: &[Change]) -> Option<&'static str> {
    let message = commit.message.trim_end();
    let all_under = |folder: &str| changes.iter().all(|change| change.path.starts_with(folder));
    let is_in_place = match (message.strip_prefix(MESSAGE_PREFIX), no_mistakes_folder(message)) {
        (Some(folder), _) if !message.contains('\n') => all_under(&format!("{folder}/")),
        (_, Some(slug)) if !message.contains('\n') => {
            // Its message names only the last parts of the folder, which lies below one that its user has chosen.
            let path = changes.first().map(|change| format!("/{}", change.path)).unwrap_or_default();
            let folder = format!("/{slug}/");
            path.match_indices(&folder).any(|(at, _)| path.get(1..at + folder.len()).is_some_and(all_under))
        }
        _ => return Some("has a message that no evidence tool writes"),
    };
    if !is_in_place {
        return Some("changes files outside the folder that its message names");
    }
    (!commit.authored_by_committer).then_some("has another author than its committer")
}

/// Finds a commit of another branch that builds on one of ours, and that merges or has no marker.
fn shares_history(objects: &Objects, ours: &HashSet<ObjectId>, marker: &str) -> Result<Option<Finding>, ReadError> {
    for commit in objects.ancestors(objects.all_branch_tips()?, &mut ours.clone())? {
        if commit.parents.iter().any(|parent| ours.contains(parent))
            && (commit.parents.len() > 1 || objects.entry_at_root(&commit, marker)?.is_none())
        {
            let message = format!("another branch shares its history, from the commit {}", commit.id);
            return Ok(Some(Finding::new(Code::BranchHistoryInvalid, message)));
        }
    }
    Ok(None)
}

fn check_since(evidence: &mut Evidence, objects: &Objects, ours: &HashSet<ObjectId>, since: Option<&str>) {
    let Some(earlier) = since else {
        return evidence.ledger.skipped("that the history was not rewritten (--since COMMIT)");
    };
    if objects.resolve(earlier).is_ok_and(|id| ours.contains(&id)) {
        return evidence.ledger.done(Check::History, format!("that the history still holds {}", quote(earlier)));
    }
    let message = format!("the branch's history does not hold {}", quote(earlier));
    evidence
        .findings
        .push(evidence.ledger.cannot_check(Check::History, Finding::new(Code::BranchHistoryRewritten, message)));
}
