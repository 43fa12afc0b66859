//! Whether a git repository has the commit and the tag that the evidence names.

use super::{Evidence, Gatherer};
use crate::model::{Check, Code, Finding, Ledger, quote, same_commit};
use crate::source::Target;
use crate::source::git::{History, Repository};

pub fn check(Evidence { outcome, findings, ledger, .. }: &mut Evidence, target: &Target, gatherer: &Gatherer<'_>) {
    let Some(commit) = &outcome.release.commit else { return };
    let repository = match (gatherer.repository, &target.revision) {
        (Some(repository), _) => {
            ledger.done(Check::Repository, format!("{}: the commit {}", Check::Repository, quote(commit)));
            if repository.message_of(commit).is_none() {
                let message = format!("the repository has no commit {}", quote(commit));
                findings.push(Finding::new(Code::CommitNotFound, message));
            }
            repository
        }
        // A repository that the evidence is read from may be only its store, with tags of its own.
        (None, Some(revision)) if gatherer.expect.tag.is_some() && revision.repository.message_of(commit).is_some() => {
            &revision.repository
        }
        (None, _) => return,
    };
    if let Some(tag) = &outcome.release.tag {
        findings.extend(tag_in(repository, tag, commit, ledger));
    }
}

/// Evidence is often made before its tag is, so a tag that is not there is only said to be unchecked.
fn tag_in(repository: &Repository, tag: &str, commit: &str, ledger: &mut Ledger) -> Option<Finding> {
    let Some(tagged) = repository.tag(tag) else {
        ledger.skipped(format!("the tag {}, which the repository does not have", quote(tag)));
        return None;
    };
    ledger.done(Check::Repository, format!("{}: the tag {}", Check::Repository, quote(tag)));
    let found = match repository.resolve(&tagged.to_string()) {
        Ok(found) if same_commit(&found.to_string(), commit) => return None,
        Ok(found) => found.to_string(),
        Err(_) => "no commit".into(),
    };
    let message = format!("expected the tag {} to point at {}, found {}", quote(tag), quote(commit), quote(&found));
    Some(Finding::new(Code::SourceTagMismatch, message))
}
