//! What the caller expects of a release: its project, version, tag, commit and age, and that a repository agrees.
//! An expectation to which a target has no answer is not met.

use super::Request;
use super::pass::Run;
use crate::formats::Inventory;
use crate::json::Node;
use crate::model::{Check, Code, Finding, Ledger, Place, is_expected_commit, quote, same_commit};
use crate::policy::requirements;
use crate::source::git::{History, Repository};
use crate::util::text;

/// What a target states about itself, kept for as long as the caller's expectations need it.
#[derive(Default)]
pub struct Statements {
    version: Option<Statement>,
    commits: Vec<Statement>,
}

struct Statement {
    value: String,
    place: Place,
}

impl Statements {
    /// Finding a place takes a walk through the whole manifest, so only what is expected is kept.
    pub fn of(inventory: &Inventory<'_>, request: &Request) -> Self {
        let statement = |node: &Node<'_>| Some(Statement { value: node.str()?.to_owned(), place: node.place() });
        let mut statements = Self::default();
        if request.expect_version.is_some() {
            statements.version = inventory.version.as_ref().and_then(statement);
        }
        if request.expect_commit.is_some() {
            statements.commits = inventory.commits.iter().filter_map(statement).collect();
        }
        statements
    }
}

pub fn check(run: &mut Run, request: &Request) {
    if let Some(expected) = &request.expect_project {
        // `draft` writes a project's name in this form.
        let (expected, found) = (text::slug(expected), run.outcome.release.project.clone());
        let finding = same(Check::Project, Code::ProjectMismatch, "project", &expected, found, run);
        run.outcome.findings.extend(finding);
    }
    if let Some(expected) = &request.expect_tag {
        let (expected, found) =
            (expected.strip_prefix("refs/tags/").unwrap_or(expected), run.outcome.release.tag.clone());
        let finding = same(Check::Tag, Code::SourceTagMismatch, "tag", expected, found, run);
        run.outcome.findings.extend(finding);
    }
    if let Some(expected) = &request.expect_version {
        let finding = version(expected, run);
        run.outcome.findings.extend(finding);
    }
    if let Some(expected) = &request.expect_commit {
        let finding = commit(expected, run);
        run.outcome.findings.extend(finding);
    }
    // A format that has a date of its own to judge by, such as that of a certification, has already answered.
    if let Some(most) = request.max_age
        && run.ledger.is_open(Check::MaxAge)
    {
        let finding = requirements::age(Check::MaxAge, most, &run.outcome, request.now, &mut run.ledger);
        run.outcome.findings.extend(finding);
    }
    if let (Some(repository), Some(commit)) = (&request.repository, &run.outcome.release.commit) {
        run.ledger.done(Check::Repository, format!("{}: the commit {}", Check::Repository, quote(commit)));
        if repository.message_of(commit).is_none() {
            let message = format!("the repository has no commit {}", quote(commit));
            run.outcome.findings.push(Finding::new(Code::CommitNotFound, message));
        }
        if let Some(tag) = &run.outcome.release.tag {
            run.outcome.findings.extend(tag_in(repository, tag, commit, &mut run.ledger));
        }
    }
    // A repository that the evidence is read from may be only its store, with tags of its own.
    if let (None, Some(revision), Some(_)) = (&request.repository, &request.revision, &request.expect_tag)
        && let (Some(commit), Some(tag)) = (&run.outcome.release.commit, &run.outcome.release.tag)
        && revision.repository.message_of(commit).is_some()
    {
        run.outcome.findings.extend(tag_in(&revision.repository, tag, commit, &mut run.ledger));
    }
}

fn same(check: Check, code: Code, noun: &str, expected: &str, found: Option<String>, run: &mut Run) -> Option<Finding> {
    let Some(found) = found else {
        let message = format!("expected the {noun} {}, but the target records no {noun}", quote(expected));
        return Some(run.ledger.cannot_check(check, Finding::new(code, message)));
    };
    run.ledger.done(check, format!("{check}: {}", quote(expected)));
    let message = format!("expected the {noun} {} ({check}), found {}", quote(expected), quote(&found));
    (found != expected).then(|| Finding::new(code, message))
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

fn version(expected: &str, run: &mut Run) -> Option<Finding> {
    let Some(stated) = &run.statements.version else {
        let message = format!("expected the version {}, but the target records no version", quote(expected));
        return Some(run.ledger.cannot_check(Check::Version, Finding::new(Code::CurrentVersionMismatch, message)));
    };
    run.ledger.done(Check::Version, format!("{}: {}", Check::Version, quote(expected)));
    if stated.value == expected.strip_prefix(['v', 'V']).unwrap_or(expected) {
        return None;
    }
    let message =
        format!("expected the version {} (--expect-version), found {}", quote(expected), quote(&stated.value));
    Some(Finding::new(Code::CurrentVersionMismatch, message).at(stated.place.clone()))
}

fn commit(expected: &str, run: &mut Run) -> Option<Finding> {
    if run.statements.commits.is_empty() {
        let message = format!("expected the commit {}, but the target records no commit", quote(expected));
        return Some(run.ledger.cannot_check(Check::Commit, Finding::new(Code::SourceCommitMismatch, message)));
    }
    run.ledger.done(Check::Commit, format!("{}: {}", Check::Commit, quote(expected)));
    let other = run.statements.commits.iter().find(|stated| !is_expected_commit(&stated.value, expected))?;
    let message = format!("expected the commit {} (--expect-commit), found {}", quote(expected), quote(&other.value));
    Some(Finding::new(Code::SourceCommitMismatch, message).at(other.place.clone()))
}
