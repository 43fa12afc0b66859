//! TAP, the Test Anything Protocol, in versions 12 to 14. A file may hold the output of several test programs.

mod line;
mod notes;
mod subtests;

use self::line::{Line, Point};
use self::notes::FailureSearch;
use self::subtests::Subtests;
use super::{inspection, values};
use crate::kinds::dialect::{Dialect, Head, Syntax, Text};
use crate::kinds::{Context, Invalid};
use crate::model::items::TestRun;
use crate::model::{Code, Finding, Inspection, Place};
use crate::util::limits;

pub const DIALECT: Dialect = Dialect {
    name: "tap",
    title: "TAP",
    syntax: Syntax::Text {
        line_starts: &["TAP version ", "KTAP version ", "1..", "ok 1", "not ok 1", "# Subtest"],
        recognises,
        read,
    },
};

const SUBTEST_INDENT: usize = 4;
/// TAP without a version line is of this version.
const UNSTATED_VERSION: u64 = 12;

/// A plan alone could be a range of numbers in any text, so it needs a test, or nothing but comments around it.
fn recognises(head: Head<'_>) -> bool {
    let (mut has_plan, mut has_test, mut has_other_text) = (false, false, false);
    for text in head.text.lines() {
        match Line::parse(text) {
            Line::Version(_) => return true,
            Line::Plan(0) if text.contains('#') => return true,
            Line::Plan(_) => has_plan = true,
            Line::Point(_) | Line::BailOut => has_test = true,
            Line::Comment(comment) => has_test |= comment.starts_with("Subtest"),
            Line::Other => has_other_text |= !text.trim().is_empty(),
        }
        if has_plan && has_test {
            return true;
        }
    }
    (has_plan && !has_other_text) || (!head.is_whole_file && counts_from_one(head.text))
}

/// A plan that stands last may lie beyond the head of a long file. Then the numbers of the tests must do.
fn counts_from_one(text: &str) -> bool {
    let mut numbers = text.lines().filter_map(|line| match Line::parse(line.trim_start_matches(' ')) {
        Line::Point(point) => point.number,
        _ => None,
    });
    numbers.next() == Some(1) && numbers.take(2).filter(|number| *number <= 3).count() == 2
}

fn read(text: Text<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let is_numbered = |line| matches!(Line::parse(line), Line::Point(Point { number: Some(_), .. }));
    let mut reader = Reader::new(context, text.text.lines().any(is_numbered));
    for (number, line) in text.lines() {
        let content = line.trim_start_matches(' ');
        if let Err(limit) = reader.read_line(line.len() - content.len(), content.trim_end()) {
            let place = Place::line(text.path, number);
            return Err(Finding::new(Code::LimitExceeded, format!("the TAP {limit}")).at(place).into());
        }
    }
    Ok(inspection(reader.finish(), None))
}

/// The plan of a test program or a subtest, and the tests that it ran.
#[derive(Default)]
struct Plan {
    planned: Option<u64>,
    numbers: Vec<u64>,
}

impl Plan {
    fn add(&mut self, point: Point<'_>) {
        self.numbers.push(point.number.unwrap_or(self.numbers.len() as u64 + 1));
    }

    fn is_unused(&self) -> bool {
        self.planned.is_none() && self.numbers.is_empty()
    }

    fn is_full(&self) -> bool {
        self.planned.is_some_and(|planned| self.numbers.len() as u64 >= planned)
    }

    /// The tests may come in any order, but each must come once.
    fn is_met(&mut self) -> bool {
        self.numbers.sort_unstable();
        self.planned.is_some_and(|planned| self.numbers.iter().copied().eq(1..=planned))
    }
}

/// Where a line stands in relation to a block of YAML, whose text may look like TAP.
#[derive(Clone, Copy)]
enum Yaml {
    Outside,
    /// A block may follow the test point that has this indentation.
    Allowed(usize),
    Inside(usize),
}

struct Reader<'a> {
    run: TestRun,
    subtests: Subtests<'a>,
    /// Whether the file gives its tests numbers.
    is_numbered: bool,
    /// The version line of the current test program.
    version: Option<u64>,
    plan: Plan,
    /// The open subtests, each with its place in `subtests`.
    open: Vec<(Plan, usize)>,
    yaml: Yaml,
    /// The indentation of the block's own keys. tape's stand further in than its `---`.
    key_indent: Option<usize>,
    /// Whether the latest key of that block is `at`, beneath which node-tap writes a test's place.
    is_in_place: bool,
    /// The line of the latest test point, if it says `not ok`.
    failed_line: Option<&'a str>,
    failure_search: FailureSearch,
    /// The failures that a comment since the last test counts. Before a test, such words may be its title.
    stated_failures: u64,
    /// The `not ok` lines of the current test program, at any depth. AVA counts a `TODO` among its failures.
    points_not_ok: u64,
}

impl<'a> Reader<'a> {
    fn new(context: &Context<'_>, is_numbered: bool) -> Self {
        Self {
            run: super::new_run(context),
            subtests: Subtests::default(),
            is_numbered,
            version: None,
            plan: Plan::default(),
            open: Vec::new(),
            yaml: Yaml::Outside,
            key_indent: None,
            is_in_place: false,
            failed_line: None,
            failure_search: FailureSearch::Over,
            stated_failures: 0,
            points_not_ok: 0,
        }
    }

    fn read_line(&mut self, indent: usize, text: &'a str) -> Result<(), limits::Limit> {
        if text.is_empty() {
            return Ok(());
        }
        if let Some(line) = self.failure_search.read(indent, text) {
            self.subtests.explain_last(line);
        }
        if self.reads_as_yaml(indent, text) {
            return Ok(());
        }
        let depth = indent / SUBTEST_INDENT;
        match Line::parse(text) {
            Line::BailOut => self.run.is_cut_short = true,
            _ if !indent.is_multiple_of(SUBTEST_INDENT) => {}
            Line::Point(point) => {
                limits::NESTING.check(depth)?;
                self.add_point(depth, point);
                (self.yaml, self.key_indent) = (Yaml::Allowed(indent), None);
                self.failed_line = (!point.is_ok).then_some(text);
                let is_wanted = !point.is_ok && self.run.keeps_messages();
                self.failure_search = if is_wanted { FailureSearch::AfterPoint(indent) } else { FailureSearch::Over };
                if let Some(details) = notes::time_directive(text) {
                    self.subtests.describe_last(details);
                }
            }
            Line::Plan(planned) => {
                limits::NESTING.check(depth)?;
                self.add_plan(depth, planned);
            }
            Line::Version(version) if depth == 0 => {
                // Some programs print their plan before their version.
                if self.version.is_some() || self.plan.is_full() || !self.plan.numbers.is_empty() {
                    self.end_program();
                }
                self.version = Some(version);
            }
            Line::Comment(comment) if depth == 0 => self.add_comment(comment),
            Line::Other if text == "}" && self.open.len() == depth + 1 => {
                if let Some(point) = self.open.last().and_then(|(_, start)| self.subtests.take_point_before(*start)) {
                    self.end_subtest(Some(point));
                }
            }
            // This is the verdict of prove, which also knows the exit codes.
            Line::Other if depth == 0 && text == "Result: FAIL" => {
                self.run.has_other_failure |= self.has_no_failed_test()
            }
            _ => {}
        }
        Ok(())
    }

    fn reads_as_yaml(&mut self, indent: usize, text: &'a str) -> bool {
        match self.yaml {
            Yaml::Allowed(point) if indent > point && text == "---" => self.yaml = Yaml::Inside(indent),
            Yaml::Inside(block) if indent == block && text == "..." => self.yaml = Yaml::Outside,
            Yaml::Inside(block) if indent == block && text == "type: 'suite'" => self.subtests.mark_last_as_suite(),
            Yaml::Inside(block) if indent >= block => self.add_yaml(indent, text),
            Yaml::Allowed(_) if text.starts_with('#') => return false,
            // A block that is never closed must not hide the tests after it.
            _ => {
                self.yaml = Yaml::Outside;
                return false;
            }
        }
        true
    }

    fn add_yaml(&mut self, indent: usize, text: &'a str) {
        let details = if indent <= *self.key_indent.get_or_insert(indent) {
            self.is_in_place = text == "at:";
            notes::yaml_key(text)
        } else if self.is_in_place {
            notes::yaml_place(text)
        } else {
            return self.look_for_bats_trace(text);
        };
        if let Some(details) = details {
            self.subtests.describe_last(details);
        }
    }

    /// Bats does not escape a `#` in a name, and has no directive that excuses a failure. Only its trace shows that it
    /// wrote the line.
    fn look_for_bats_trace(&mut self, text: &'a str) {
        if let Some(line) = self.failed_line
            && let Some(details) = notes::bats_trace(text)
            && let Some(point) = Point::without_directive(line)
        {
            self.failed_line = None;
            self.subtests.replace_last(point);
            self.subtests.describe_last(details);
        }
    }

    fn add_point(&mut self, depth: usize, point: Point<'a>) {
        if depth == 0 && self.open.is_empty() {
            // prove and other programs print `ok` lines of their own around a report.
            let is_outside_report = self.plan.is_full() || (self.plan.is_unused() && self.version.is_none());
            if is_outside_report && self.is_numbered && point.is_ok && point.number.is_none() {
                return;
            }
            self.move_tests_to_run();
        }
        if self.is_between_tests(depth) && self.plan.is_full() && point.number == Some(1) {
            self.end_program();
        }
        self.stated_failures = 0;
        self.points_not_ok += u64::from(!point.is_ok);
        self.leave_subtests(depth + 1);
        if self.open.len() > depth {
            self.end_subtest(Some(point));
        } else {
            self.enter_subtests(depth);
            self.subtests.add(point);
        }
        self.current_plan().add(point);
    }

    fn add_plan(&mut self, depth: usize, planned: u64) {
        self.leave_subtests(depth);
        // A second plan belongs to the next test program, and so does a subtest after a plan that is full.
        if self.is_between_tests(depth) && (self.plan.is_full() || (depth == 0 && self.plan.planned.is_some())) {
            self.end_program();
        }
        self.enter_subtests(depth);
        self.run.is_cut_short |= self.current_plan().planned.replace(planned).is_some();
    }

    /// Node, tape and Mocha close with their totals. Perl's Test::More tells of a program that died after its last test.
    fn add_comment(&mut self, comment: &'a str) {
        self.look_for_bats_trace(comment);
        if let Some(("fail" | "failed" | "cancelled", count)) = comment.split_once(' ') {
            self.stated_failures = self.stated_failures.max(values::count(count).unwrap_or(0));
        }
        self.stated_failures = self.stated_failures.max(comment.starts_with("Looks like you failed").into());
        self.run.has_other_failure |= comment.starts_with("Looks like your test exited with");
    }

    /// Whether a line at this depth belongs to no test that has begun. One that opened a brace has not ended yet.
    fn is_between_tests(&self, depth: usize) -> bool {
        self.open.is_empty() && (depth == 0 || !self.subtests.has_open_brace())
    }

    fn current_plan(&mut self) -> &mut Plan {
        self.open.last_mut().map_or(&mut self.plan, |(plan, _)| plan)
    }

    fn enter_subtests(&mut self, depth: usize) {
        while self.open.len() < depth {
            self.open.push((Plan::default(), self.subtests.start()));
        }
    }

    /// Ends the subtests below this depth, which no test point has summed up.
    fn leave_subtests(&mut self, depth: usize) {
        while self.open.len() > depth {
            self.end_subtest(None);
        }
    }

    /// The test point shows that a subtest ended, so it needs no plan.
    fn end_subtest(&mut self, point: Option<Point<'a>>) {
        if let Some((mut plan, start)) = self.open.pop() {
            self.subtests.end(start, point, plan.planned.is_none() || plan.is_met());
        }
    }

    fn move_tests_to_run(&mut self) {
        self.leave_subtests(0);
        self.subtests.move_to(&mut self.run, self.version.unwrap_or(UNSTATED_VERSION));
    }

    fn has_no_failed_test(&mut self) -> bool {
        self.move_tests_to_run();
        self.run.totals.failed == 0
    }

    fn end_program(&mut self) {
        self.move_tests_to_run();
        let (mut plan, version) = (std::mem::take(&mut self.plan), self.version.take());
        if version.is_some() || !plan.is_unused() {
            self.run.is_cut_short |= !plan.is_met();
            self.run.has_other_failure |= self.stated_failures > self.points_not_ok;
        }
        (self.stated_failures, self.points_not_ok) = (0, 0);
    }

    fn finish(mut self) -> TestRun {
        self.end_program();
        self.run.is_cut_short |= matches!(self.yaml, Yaml::Inside(_));
        self.run
    }
}
