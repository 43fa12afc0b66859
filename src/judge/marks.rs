//! What deserves an annotation on its own file and line.

use super::Judge;
use crate::facts::findings::JoinedResult;
use crate::model::review::Mark;
use crate::model::{identifier, shown_path};

/// No one reads more marks than this, and the gates count all findings.
const MAX_MARKS: usize = 1000;

/// Each finding comes with whether it fails the run.
pub fn findings<'f>(judge: &mut Judge<'_>, all: impl Iterator<Item = (&'f JoinedResult<'f>, bool)>, is_new: bool) {
    let unwaived = all.filter(|(found, _)| !judge.waivers.excuse_result(found.result, found.file));
    for (JoinedResult { result, .. }, is_error) in unwaived.take(MAX_MARKS) {
        let below = |folder: &str| result.path.strip_prefix(folder)?.strip_prefix('/');
        judge.outcome.review.marks.push(Mark {
            tool: identifier(&result.tool),
            rule: identifier(&result.rule),
            rating: result.rating,
            path: shown_path(judge.options.shown.working_folder.as_deref().and_then(below).unwrap_or(&result.path)),
            line: result.line,
            is_new,
            is_error,
        });
    }
}
