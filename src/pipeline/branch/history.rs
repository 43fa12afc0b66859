//! What holds for every commit of a branch that only evidence tools wrote.

use std::collections::HashSet;

use super::marker::{MESSAGE_PREFIX, is_marker, no_mistakes_folder};
use crate::model::{Code, Finding, Outcome, quote};
use crate::pipeline::request::Revision;
use crate::source::ReadError;
use crate::source::git::{Change, Commit, Objects};
use crate::util::text::count;

/// What no-mistakes publishes at most in one commit.
const MOST_FILES: usize = 500;
const LARGEST_FILE: u64 = 64 << 20;
const LARGEST_COMMIT: u64 = 256 << 20;

pub fn check(outcome: &mut Outcome, revision: &Revision, marker: &str) -> Result<(), ReadError> {
    let objects = revision.repository.objects();
    let mut ours = HashSet::new();
    let commits = objects.ancestors([revision.commit], &mut ours)?;
    let tip_marker = commits.first().map(|tip| objects.entry_at_root(tip, marker)).transpose()?.flatten();
    for commit in &commits {
        let mut fault =
            |code, what: &str| outcome.findings.push(Finding::new(code, format!("the commit {} {what}", commit.id)));
        if objects.entry_at_root(commit, marker)? != tip_marker {
            // Beyond this lies the history of something else, which would only repeat the finding.
            fault(Code::BranchMarkerInvalid, "lacks the marker, or has another one");
            break;
        }
        if commit.is_boundary {
            fault(Code::BranchHistoryShallow, "is the oldest that this clone has");
            continue;
        }
        let mut changes = objects.changes_of(commit)?;
        changes.retain(|change| !is_marker(&change.path));
        breaches(&objects, commit, &changes)?.into_iter().for_each(|what| fault(Code::BranchHistoryInvalid, &what));
        foreign(commit, &changes).into_iter().for_each(|what| fault(Code::BranchForeignCommit, what));
    }
    outcome.checked.push(format!("the marker and the changes of {}", count(commits.len(), "commit")));
    match shares_history(&objects, &ours, marker) {
        Ok(shared) => outcome.findings.extend(shared),
        Err(_) => outcome.not_checked.push("that no other branch shares its history, since one cannot be read".into()),
    }
    since(outcome, &objects, &ours, revision.since.as_deref());
    Ok(())
}

fn breaches(objects: &Objects, commit: &Commit, changes: &[Change]) -> Result<Vec<String>, ReadError> {
    let first = |test: fn(&Change) -> bool, verb: &str| {
        changes.iter().find(|change| test(change)).map(|change| format!("{verb} {}", quote(&change.path)))
    };
    let mut found = vec![
        (commit.parents.len() > 1).then(|| "is a merge".into()),
        changes.is_empty().then(|| "adds nothing".into()),
        first(|change| change.after.is_none(), "deletes"),
        first(Change::is_special, "adds a link or submodule,"),
        first(|change| change.path.contains(|c: char| c.is_ascii_control()), "has a control character in"),
    ];
    if commit.message.starts_with("no-mistakes:") {
        let blobs = changes.iter().filter(|change| !change.is_special()).filter_map(|change| change.after);
        let sizes: Vec<_> = blobs.map(|(_, id)| objects.size(id)).collect::<Result<_, _>>()?;
        let too_large = sizes.len() > MOST_FILES
            || sizes.iter().any(|size| *size > LARGEST_FILE)
            || sizes.iter().sum::<u64>() > LARGEST_COMMIT;
        found.push(
            too_large.then(|| "is larger than no-mistakes publishes: 500 files, 64 MiB each, 256 MiB in all".into()),
        );
    }
    Ok(found.into_iter().flatten().collect())
}

fn foreign(commit: &Commit, changes: &[Change]) -> Option<&'static str> {
    let message = Some(commit.message.trim_end()).filter(|message| !message.contains('\n')).unwrap_or_default();
    let all_under = |folder: &str| changes.iter().all(|change| change.path.starts_with(folder));
    let in_place = if let Some(folder) = message.strip_prefix(MESSAGE_PREFIX) {
        all_under(&format!("{folder}/"))
    } else if let Some(slug) = no_mistakes_folder(message) {
        let path = changes.first().map(|change| format!("/{}", change.path)).unwrap_or_default();
        path.match_indices(&format!("/{slug}/")).any(|(at, found)| path.get(1..at + found.len()).is_some_and(all_under))
    } else {
        return Some("has a message that no evidence tool writes");
    };
    let misplaced = (!in_place).then_some("changes files outside the folder that its message names");
    misplaced.or((!commit.authored_by_committer).then_some("has another author than its committer"))
}

/// Whether a commit of another branch, which merges or has no marker, builds on one of ours.
fn shares_history(
    objects: &Objects,
    ours: &HashSet<crate::source::git::ObjectId>,
    marker: &str,
) -> Result<Option<Finding>, ReadError> {
    for commit in objects.ancestors(objects.all_branch_tips()?, &mut ours.clone())? {
        if commit.parents.iter().any(|parent| ours.contains(parent))
            && (commit.parents.len() > 1 || objects.entry_at_root(&commit, marker)?.is_none())
        {
            return Ok(Some(Finding::new(
                Code::BranchHistoryInvalid,
                format!("another branch shares its history, from the commit {}", commit.id),
            )));
        }
    }
    Ok(None)
}

fn since(outcome: &mut Outcome, objects: &Objects, ours: &HashSet<crate::source::git::ObjectId>, since: Option<&str>) {
    match since {
        None => outcome.not_checked.push("that the history was not rewritten (--since COMMIT)".into()),
        Some(earlier) if objects.resolve(earlier).is_ok_and(|id| ours.contains(&id)) => {
            outcome.checked.push(format!("that the history still holds {}", quote(earlier)))
        }
        Some(earlier) => outcome.findings.push(Finding::new(
            Code::BranchHistoryRewritten,
            format!("the branch's history does not hold {}", quote(earlier)),
        )),
    }
}
