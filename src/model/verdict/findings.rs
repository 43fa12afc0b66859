//! The findings of a run. They can be added to and read, but none can be taken out or made milder.

use std::collections::BTreeSet;

use crate::model::Finding;

/// How many findings one run lists. Past that, a report has only the first of each code.
pub const FINDINGS_BUDGET: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub(super) kept: Vec<Finding>,
    /// The errors past the budget, which are only counted.
    pub(super) omitted_errors: usize,
    /// The codes of the kept errors that nothing can lift.
    final_codes: BTreeSet<&'static str>,
}

impl Findings {
    /// Past the budget, an error that nothing can lift is only counted if one like it has been kept. That spares the
    /// memory for it while the run goes on.
    pub fn push(&mut self, finding: Finding) {
        let is_final = finding.is_error() && !finding.code.may_stand_in_a_waiver() && finding.detail.is_none();
        if is_final && !self.final_codes.insert(finding.code.name()) && self.kept.len() > FINDINGS_BUDGET {
            self.omitted_errors += 1;
        } else {
            self.kept.push(finding);
        }
    }

    pub fn append(&mut self, other: Self) {
        self.omitted_errors += other.omitted_errors;
        self.extend(other.kept);
    }

    /// For evidence that is only an input of the job. Its errors are the job's, and its warnings are its own business.
    pub fn without_warnings(mut self) -> Self {
        self.kept.retain(Finding::is_error);
        self
    }

    /// Gives the files and the entries the names under which the caller knows them.
    pub fn rename(&mut self, path: impl Fn(&mut String), entry: impl Fn(&mut Option<String>)) {
        for finding in &mut self.kept {
            for place in [Some(&mut finding.place), finding.related.as_deref_mut()].into_iter().flatten() {
                place.path.iter_mut().for_each(&path);
            }
            entry(&mut finding.entry);
        }
    }

    /// For the findings of a folder, which are to be shown from the folder above. It may be empty.
    pub fn move_below(&mut self, folder: &str) {
        if !folder.is_empty() {
            self.rename(|path| *path = format!("{folder}/{path}"), |_| {});
        }
    }

    /// Places each finding that has no file of its own in this one.
    pub fn default_to_file(&mut self, path: &str) {
        for finding in &mut self.kept {
            finding.place.path.get_or_insert_with(|| path.to_owned());
        }
    }

    /// Gives each finding about a file the scope of that file.
    pub fn assign_scopes(&mut self, scope_of: impl Fn(&str) -> Option<u16>) {
        for finding in &mut self.kept {
            finding.scope = finding.place.path.as_deref().and_then(&scope_of);
        }
    }

    /// Says that all of them are about one scope. `opening` goes before each message.
    pub fn confine(&mut self, scope: Option<u16>, opening: &str) {
        for finding in &mut self.kept {
            finding.message.insert_str(0, opening);
            finding.scope = scope;
        }
    }

    pub fn has_error(&self) -> bool {
        self.kept.iter().any(Finding::is_error)
    }

    pub fn has_unwaivable_error(&self) -> bool {
        self.kept.iter().any(|finding| finding.is_error() && !finding.is_waivable())
    }
}

impl std::ops::Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.kept
    }
}

impl Extend<Finding> for Findings {
    fn extend<T: IntoIterator<Item = Finding>>(&mut self, findings: T) {
        for finding in findings {
            self.push(finding);
        }
    }
}

impl From<Vec<Finding>> for Findings {
    fn from(all: Vec<Finding>) -> Self {
        let mut findings = Self::default();
        findings.extend(all);
        findings
    }
}

impl From<Finding> for Findings {
    fn from(finding: Finding) -> Self {
        vec![finding].into()
    }
}

impl From<Box<Finding>> for Findings {
    fn from(finding: Box<Finding>) -> Self {
        (*finding).into()
    }
}
