//! What the caller expects of a release: its project, version, tag, commit and age. An expectation to which a part of the
//! evidence has no answer is not met.

use super::{Judge, requirements};
use crate::gather::Part;
use crate::model::{Check, Code, Expectations, Finding, is_expected_commit, quote};
use crate::util::text;

pub fn check(judge: &mut Judge<'_>) {
    let Expectations { project, version, tag, commit, max_age } = &judge.options.expect;
    for part in judge.parts {
        if let Some(expected) = project {
            // `draft` writes a project's name in this form.
            same(judge, Check::Project, Code::ProjectMismatch, "project", &text::slug(expected), &part.release.project);
        }
        if let Some(expected) = tag {
            let expected = expected.strip_prefix("refs/tags/").unwrap_or(expected);
            same(judge, Check::Tag, Code::SourceTagMismatch, "tag", expected, &part.release.tag);
        }
        if let Some(expected) = version {
            same_version(judge, expected, part);
        }
        if let Some(expected) = commit {
            same_commit(judge, expected, part);
        }
    }
    // A format that has a date of its own to judge by, such as that of a certification, has already answered.
    if let Some(most) = max_age.filter(|_| !judge.ledger.is_done(Check::MaxAge)) {
        requirements::age(judge, Check::MaxAge, most);
    }
}

fn lacks(judge: &mut Judge<'_>, check: Check, code: Code, noun: &str, expected: &str) {
    judge.cannot_check(
        check,
        code,
        format!("expected the {noun} {}, but the target records no {noun}", quote(expected)),
    );
}

fn other(check: Check, code: Code, noun: &str, expected: &str, found: &str) -> Finding {
    Finding::new(code, format!("expected the {noun} {} ({check}), found {}", quote(expected), quote(found)))
}

fn same(judge: &mut Judge<'_>, check: Check, code: Code, noun: &str, expected: &str, found: &Option<String>) {
    let Some(found) = found else { return lacks(judge, check, code, noun, expected) };
    judge.ledger.done(check, format!("{check}: {}", quote(expected)));
    if found != expected {
        judge.findings.push(other(check, code, noun, expected, found));
    }
}

fn same_version(judge: &mut Judge<'_>, expected: &str, part: &Part) {
    let (check, code) = (Check::Version, Code::CurrentVersionMismatch);
    let Some(stated) = &part.version else { return lacks(judge, check, code, "version", expected) };
    judge.ledger.done(check, format!("{check}: {}", quote(expected)));
    if stated.value != expected.strip_prefix(['v', 'V']).unwrap_or(expected) {
        judge.findings.push(other(check, code, "version", expected, &stated.value).at(stated.place.clone()));
    }
}

fn same_commit(judge: &mut Judge<'_>, expected: &str, part: &Part) {
    let (check, code) = (Check::Commit, Code::SourceCommitMismatch);
    if part.commits.is_empty() {
        return lacks(judge, check, code, "commit", expected);
    }
    judge.ledger.done(check, format!("{check}: {}", quote(expected)));
    if let Some(stated) = part.commits.iter().find(|stated| !is_expected_commit(&stated.value, expected)) {
        judge.findings.push(other(check, code, "commit", expected, &stated.value).at(stated.place.clone()));
    }
}
