//! What deserves an annotation on its own file and line.

use std::collections::HashSet;

use super::Judge;
use crate::facts::findings::JoinedResult;
use crate::facts::test_results::JoinedTest;
use crate::model::items::{ReportFile, TestRun};
use crate::model::review::{Mark, Marked, MarkedFinding};
use crate::model::{MASK, identifier, shown_first_line, shown_path};

/// No one reads more marks of one sort than this, and the gates count them all.
const MAX_MARKS: usize = 1000;

/// The tests of one report that failed, and that no waiver excuses.
pub struct Failures<'a> {
    pub file: &'a ReportFile,
    pub run: &'a TestRun,
    pub tests: Vec<JoinedTest<'a>>,
}

/// Each finding comes with whether it fails the run.
pub fn findings<'f>(judge: &mut Judge<'_>, all: impl Iterator<Item = (&'f JoinedResult<'f>, bool)>, is_new: bool) {
    let mut unwaived: Vec<_> =
        all.filter(|(found, _)| !judge.waivers.excuse_result(found.result, found.file)).collect();
    unwaived.sort_by_cached_key(|(found, is_error)| {
        std::cmp::Reverse((*is_error, changed_line(judge, found).is_some(), found.result.rating))
    });
    judge.outcome.review.marks_left_out += unwaived.len().saturating_sub(MAX_MARKS);
    for (found, is_error) in unwaived.into_iter().take(MAX_MARKS) {
        let result = found.result;
        let unmasked = |text: &String| text != MASK;
        let about = MarkedFinding {
            tool: identifier(&result.tool),
            rule: identifier(&result.rule),
            rating: result.rating,
            description: result.about.description.as_deref().and_then(shown_first_line).filter(unmasked),
            link: result.about.help_uri.as_deref().map(identifier).filter(unmasked),
            is_new,
        };
        let mark = Mark {
            about: Marked::Finding(about),
            path: path(judge, found.placed, &result.path),
            line: changed_line(judge, found).or(result.line),
            message: result.shown_message.as_deref().map(str::to_owned),
            entry: found.file.id.clone(),
            report: found.file.path.clone(),
            is_error,
        };
        judge.outcome.review.marks.push(mark);
    }
}

/// A finding about a package, or without a line, is about its whole file.
fn changed_line(judge: &Judge<'_>, JoinedResult { result, placed, .. }: &JoinedResult<'_>) -> Option<u32> {
    let file = judge.change?.whole.files.get((*placed)?)?;
    let own = result.line.and_then(|line| file.first_changed(line, result.end_line.unwrap_or(line).max(line)));
    let is_about_file = result.line.is_none() || result.is_about_a_package();
    if own.is_none() && is_about_file { file.first_changed(1, u32::MAX) } else { own }
}

pub fn tests(judge: &mut Judge<'_>, reports: &[Failures<'_>]) {
    let mut room = MAX_MARKS;
    for Failures { file, run, tests } in reports {
        // Names may repeat, so a test is known by where its name is kept.
        let marked: HashSet<_> = tests.iter().take(room).map(|test| test.id.as_ptr()).collect();
        judge.outcome.review.marks_left_out += tests.len().saturating_sub(room);
        room = room.saturating_sub(tests.len());
        if marked.is_empty() {
            continue;
        }
        // In a tie the path stays as the report has it, since no verdict rests on it.
        let fit = judge.change.and_then(|change| change.whole.repository.fit(run.files(), change.root).ok());
        for (number, test) in run.tests.iter().enumerate().filter(|(_, test)| marked.contains(&test.id().as_ptr())) {
            let written = run.file_of(test).unwrap_or_default();
            let mark = Mark {
                about: Marked::Test(identifier(test.id())),
                path: path(judge, fit.as_ref().and_then(|fit| fit.place(written)), written),
                line: test.line.map(Into::into),
                message: run.message_of(number).map(str::to_owned),
                entry: file.id.clone(),
                report: file.path.clone(),
                is_error: true,
            };
            judge.outcome.review.marks.push(mark);
        }
    }
}

/// The repository's path if it is known, and otherwise the report's, from the working folder.
fn path(judge: &Judge<'_>, placed: Option<&str>, written: &str) -> String {
    let written = written.trim_start_matches("file://").trim_start_matches("./");
    let below = |folder: &str| written.strip_prefix(folder)?.strip_prefix('/');
    shown_path(placed.or(judge.options.shown.working_folder.as_deref().and_then(below)).unwrap_or(written))
}
