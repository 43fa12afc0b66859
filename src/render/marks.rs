//! The failed tests and the findings that a reader should act on: their order, and their wording.

use std::collections::HashSet;

use crate::model::review::{Mark, Marked, MarkedFinding};
use crate::model::{Code, Report};

/// A mark as the verdict leaves it.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub mark: &'a Mark,
    /// It is false if `--accept` or a waiver has excused the error that the mark is a part of.
    pub is_error: bool,
}

/// The errors come first, and among them the tests. A test that fails in each job of a matrix is here once.
pub fn all(report: &Report) -> Vec<Shown<'_>> {
    let errors = || report.findings().iter().filter(|finding| finding.is_error());
    let failing_entries: HashSet<_> = errors().filter_map(|finding| finding.entry.as_ref()).collect();
    let is_gate_breached = has_error(report, Code::PolicyFindings);
    let mut all = Vec::new();
    for mark in &report.review.marks {
        let is_unexcused = failing_entries.contains(&mark.entry) || (is_gate_breached && !is_test(mark));
        all.push(Shown { mark, is_error: mark.is_error && is_unexcused });
    }
    all.sort_by_key(|shown| (!shown.is_error, !is_test(shown.mark)));
    let mut seen = HashSet::new();
    all.retain(|Shown { mark, .. }| seen.insert((&mark.about, &mark.path, mark.line, &mark.message)));
    all
}

pub fn has_error(report: &Report, code: Code) -> bool {
    report.findings().iter().any(|finding| finding.is_error() && finding.code == code)
}

fn is_test(mark: &Mark) -> bool {
    matches!(mark.about, Marked::Test(_))
}

impl<'a> Shown<'a> {
    /// `failed test`, or `new high finding`.
    pub fn sort(self) -> String {
        match &self.mark.about {
            Marked::Test(_) => "failed test".into(),
            Marked::Finding(MarkedFinding { rating, is_new, .. }) => {
                format!("{}{} finding", if *is_new { "new " } else { "" }, rating.name())
            }
        }
    }

    /// `cart::rounds`, or `F821 (ruff)`.
    pub fn name(self) -> String {
        match &self.mark.about {
            Marked::Test(name) => name.clone(),
            Marked::Finding(MarkedFinding { tool, rule, .. }) if tool.is_empty() => rule.clone(),
            Marked::Finding(MarkedFinding { tool, rule, .. }) => format!("{rule} ({tool})"),
        }
    }

    /// `src/app.py:12`, or the report if that names no file.
    pub fn place(self) -> String {
        match self.mark {
            Mark { path, report, .. } if path.is_empty() => report.clone(),
            Mark { path, line: Some(line), .. } => format!("{path}:{line}"),
            Mark { path, line: None, .. } => path.clone(),
        }
    }

    /// Those that it has of the rule's description, its own message and the rule's link. All are a stranger's text.
    pub fn details(self) -> impl Iterator<Item = &'a str> {
        let (description, link) = match &self.mark.about {
            Marked::Test(_) => (None, None),
            Marked::Finding(found) => (found.description.as_deref(), found.link.as_deref()),
        };
        let message = self.mark.message.as_deref().filter(|message| Some(*message) != description);
        [description, message, link].into_iter().flatten()
    }
}
