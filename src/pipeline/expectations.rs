//! What the caller expects a target to be about.

use super::request::Request;
use crate::json::Node;
use crate::model::{Code, Finding, ReleaseInfo, quote};

pub fn version(claim: Node<'_>, request: &Request) -> Option<Finding> {
    let expected = request.expect_version.as_deref()?;
    let differs = !claim.is(expected.strip_prefix(['v', 'V']).unwrap_or(expected));
    differs.then(|| claim.expected(Code::CurrentVersionMismatch, format!("{} (--expect-version)", quote(expected))))
}

pub fn commit(claim: Node<'_>, request: &Request) -> Option<Finding> {
    let expected = request.expect_commit.as_deref()?;
    let differs = !same_commit(claim.str()?, expected);
    let message = || {
        format!(
            "expected the commit {} (--expect-commit), found {}",
            quote(expected),
            quote(claim.str().unwrap_or_default())
        )
    };
    differs.then(|| claim.finding(Code::SourceCommitMismatch, message()))
}

/// Either id may be abbreviated, as git does, to seven digits or more.
pub fn same_commit(a: &str, b: &str) -> bool {
    a.len().min(b.len()) >= 7 && a.bytes().zip(b.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}

/// An expectation that a target has no answer to is not met.
pub fn unanswered(claims: &ReleaseInfo, request: &Request) -> Vec<Finding> {
    let questions = [
        (&request.expect_version, &claims.version, Code::CurrentVersionMismatch, "version"),
        (&request.expect_commit, &claims.commit, Code::SourceCommitMismatch, "commit"),
    ];
    let unanswered = questions.into_iter().filter_map(|(expected, claim, code, what)| {
        let expected = quote(expected.as_deref().filter(|_| claim.is_none())?);
        Some(Finding::new(code, format!("expected the {what} {expected}, but the target records no {what}")))
    });
    unanswered.collect()
}
