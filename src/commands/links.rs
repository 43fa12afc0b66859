//! `evidence links`: the code evidence that commit trailers give each work item.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::kinds::code_evidence::export::TRAILERS;
use crate::model::{Outcome, Table};
use crate::source::ReadError;
use crate::source::git::Repository;
use crate::source::git::trailers::trailers;
use crate::util::text::count;

#[derive(Default)]
struct Item {
    commits: Vec<String>,
    files: BTreeSet<String>,
}

pub fn links(repository: &Repository, range: &str, more_keys: &[String]) -> Result<Outcome, ReadError> {
    let objects = repository.objects();
    let commits = objects.range(range)?;
    let keys: Vec<&str> = TRAILERS.into_iter().chain(more_keys.iter().map(|key| key.trim_end_matches(':'))).collect();
    let (mut items, mut unlinked): (BTreeMap<(&str, String), Item>, Vec<String>) = Default::default();
    for commit in &commits {
        let known = |(key, id): (&str, String)| {
            Some((*keys.iter().find(|known| known.eq_ignore_ascii_case(key))?, id)).filter(|(_, id)| !id.is_empty())
        };
        let named: BTreeSet<_> = trailers(&commit.message).into_iter().filter_map(known).collect();
        if named.is_empty() {
            unlinked.push(commit.id.to_string());
            continue;
        }
        let changes = objects.changes_of(commit)?;
        for name in named {
            let item = items.entry(name).or_default();
            item.commits.push(commit.id.to_string());
            item.files.extend(changes.iter().map(|change| change.path.clone()));
        }
    }
    let mut outcome = Outcome {
        headline: Some(format!("{} in {}", count(items.len(), "work item"), count(commits.len(), "commit"))),
        ..Outcome::default()
    };
    if commits.iter().any(|commit| commit.is_boundary) {
        outcome.not_checked.push("the history before this shallow clone, and the files of its first commit".into());
    }
    let rows = items.iter().flat_map(|((key, id), item)| {
        let parts =
            item.commits.iter().map(|commit| ("commit", commit)).chain(item.files.iter().map(|file| ("file", file)));
        parts.map(move |(what, value)| vec![(*key).to_owned(), id.clone(), what.to_owned(), value.clone()])
    });
    outcome.tables.push(Table {
        title: "Work items",
        header: &["trailer", "id", "has", "which"],
        rows: rows.collect(),
    });
    outcome.tables.push(Table {
        title: "Commits that name no work item",
        header: &["commit"],
        rows: unlinked.iter().map(|id| vec![id.clone()]).collect(),
    });
    outcome.detail(
        "items",
        items
            .iter()
            .map(|((key, id), item)| json!({"trailer": key, "id": id, "commits": item.commits, "files": item.files}))
            .collect::<Value>(),
    );
    outcome.detail("unlinked", unlinked);
    Ok(outcome)
}
