//! Chooses an id and a kind for each file of a draft.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::DraftInput;
use super::ids::{self, ReleaseMarks};
use crate::gather::Gatherer;
use crate::kinds;
use crate::model::{Code, Entry, Finding, quote};
use crate::source::{Root, SafePath};

/// The caller's choice comes first, then the baseline's, and then what the file's name and content suggest.
/// `files` are sorted.
pub fn entries(
    root: &Root,
    files: &[SafePath],
    input: &DraftInput<'_>,
    gatherer: &Gatherer<'_>,
    findings: &mut Vec<Finding>,
) -> Vec<Entry> {
    let mut chosen = HashMap::new();
    for choice in &input.named {
        if files.binary_search_by_key(&choice.path.as_str(), SafePath::as_str).is_err() {
            let message = format!("--entry names {}, which is no file in the folder", quote(&choice.path));
            findings.push(Finding::new(Code::EntryMissing, message));
        }
        chosen.insert(choice.path.as_str(), choice);
    }
    let mut before = baseline_by_name(input);
    let marks = ReleaseMarks::new(&input.release.version, &input.release.commit);
    let names: Vec<_> = files.iter().map(|path| marks.blank(path.as_str())).collect();
    let (mut known_ids, mut known_kinds) = (Vec::new(), Vec::new());
    for (path, name) in files.iter().zip(&names) {
        let (id, kind) = match (chosen.get(path.as_str()), before.remove(name)) {
            (Some(choice), _) => (Some(choice.id.clone()), choice.kind.clone()),
            // A kind that the policy defines cannot be told from the content, so it is carried over.
            (None, Some(old)) if old.kind.starts_with("x-") => (Some(old.id.clone()), Some(old.kind.to_string())),
            (None, Some(old)) => (Some(old.id.clone()), None),
            (None, None) => (None, None),
        };
        known_ids.push(id);
        known_kinds.push(kind);
    }

    let all_ids = ids::fill(known_ids, &names);
    let detected = kinds::detect_each(&gatherer.reader, root, files);
    let mut entries = Vec::new();
    for ((path, id), (known, detected)) in files.iter().zip(all_ids).zip(known_kinds.into_iter().zip(detected)) {
        let kind = known.map_or(Cow::Borrowed(detected.name), Cow::Owned);
        entries.push(Entry::unread(&id, path.as_str(), kind));
    }
    entries
}

/// The baseline's entries by their blanked paths, without those whose ids the caller has given to other files.
fn baseline_by_name<'a>(input: &DraftInput<'a>) -> HashMap<String, &'a Entry> {
    let Some(baseline) = input.baseline else { return HashMap::new() };
    let release = &baseline.release;
    let marks = ReleaseMarks::new(release.version.as_deref().unwrap_or(""), release.commit.as_deref().unwrap_or(""));
    let chosen: HashSet<_> = input.named.iter().map(|choice| &choice.id).collect();
    let free = baseline.entries.iter().filter(|entry| !chosen.contains(&entry.id));
    free.map(|entry| (marks.blank(&entry.path), entry)).collect()
}
