//! `evidence links`: the code evidence that commit trailers give each work item.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::kinds::code_evidence::export::TRAILERS;
use crate::model::{Case, Outcome, Table, Verdict};
use crate::source::ReadError;
use crate::source::git::Repository;
use crate::source::git::trailers::trailers;
use crate::util::text::count;

/// A trailer's key, and the id that it gives.
type Name<'a> = (&'a str, String);

#[derive(Default)]
struct WorkItem {
    commits: Vec<String>,
    files: BTreeSet<String>,
}

pub fn links(repository: &Repository, range: &str, more_keys: &[String]) -> Result<Verdict, ReadError> {
    let objects = repository.objects();
    let commits = objects.range(range)?;
    let keys: Vec<&str> = TRAILERS.into_iter().chain(more_keys.iter().map(|key| key.trim_end_matches(':'))).collect();
    let (mut items, mut unlinked) = (BTreeMap::<Name<'_>, WorkItem>::new(), Vec::new());
    for commit in &commits {
        let names = names_in(&commit.message, &keys);
        if names.is_empty() {
            unlinked.push(commit.id.to_string());
            continue;
        }
        let changes = objects.changes_of(commit, &mut Default::default())?;
        for name in names {
            let item = items.entry(name).or_default();
            item.commits.push(commit.id.to_string());
            item.files.extend(changes.iter().map(|change| change.path.clone()));
        }
    }
    let mut outcome = describe(&items, unlinked);
    outcome.headline = Some(format!("{} in {}", count(items.len(), "work item"), count(commits.len(), "commit")));
    let mut case = Case::of(outcome, Vec::new());
    if commits.iter().any(|commit| commit.is_boundary) {
        case.ledger.skipped("the history before this shallow clone, and the files of its first commit");
    }
    Ok(case.without_excuses())
}

fn names_in<'a>(message: &str, keys: &[&'a str]) -> BTreeSet<Name<'a>> {
    let mut names = BTreeSet::new();
    for (key, id) in trailers(message) {
        if let Some(known) = keys.iter().find(|known| known.eq_ignore_ascii_case(key))
            && !id.is_empty()
        {
            names.insert((*known, id));
        }
    }
    names
}

fn describe(items: &BTreeMap<Name<'_>, WorkItem>, unlinked: Vec<String>) -> Outcome {
    let (mut outcome, mut rows, mut objects) = (Outcome::default(), Vec::new(), Vec::new());
    for ((key, id), item) in items {
        let row = |what: &str, which: &String| vec![(*key).to_owned(), id.clone(), what.to_owned(), which.clone()];
        rows.extend(item.commits.iter().map(|commit| row("commit", commit)));
        rows.extend(item.files.iter().map(|file| row("file", file)));
        objects.push(json!({"trailer": key, "id": id, "commits": item.commits, "files": item.files}));
    }
    outcome.tables.push(Table { title: "Work items", header: &["trailer", "id", "has", "which"], rows });
    let rows = unlinked.iter().map(|id| vec![id.clone()]).collect();
    outcome.tables.push(Table { title: "Commits that name no work item", header: &["commit"], rows });
    outcome.detail("items", objects);
    outcome.detail("unlinked", unlinked);
    outcome
}
