//! What runners say about a test beside its result. TAP has no standard for it.

use super::line::Line;
use crate::kinds::test_reports::values::in_seconds;
use crate::model::items::TestDetails;

/// node-tap ends a test's line with `# time=2.5ms`.
pub fn time_directive(line: &str) -> Option<TestDetails<'static>> {
    let (_, time) = line.strip_suffix('s')?.rsplit_once("# time=")?;
    let seconds = match time.strip_suffix('m') {
        Some(milliseconds) => in_seconds(milliseconds.parse().ok()?),
        None => time.parse().ok()?,
    };
    Some(TestDetails { seconds: Some(seconds), ..TestDetails::default() })
}

/// A line of YAML with a key of the block itself, as Node, tape and Bats write them.
pub fn yaml_key(line: &str) -> Option<TestDetails<'_>> {
    match line.split_once(": ")? {
        ("duration_ms", time) => {
            Some(TestDetails { seconds: Some(in_seconds(time.parse().ok()?)), ..TestDetails::default() })
        }
        ("location" | "at", place) => {
            // tape writes the function first, and then its place in brackets.
            let place = unquoted(place);
            let place =
                place.strip_suffix(')').and_then(|call| call.split_once(" (")).map_or(place, |(_, place)| place);
            let (place, _column) = place.rsplit_once(':')?;
            file_and_line(place.rsplit_once(':')?)
        }
        _ => None,
    }
}

/// A line of YAML beneath the key `at`, as node-tap writes it.
pub fn yaml_place(line: &str) -> Option<TestDetails<'_>> {
    match line.split_once(": ")? {
        ("fileName" | "file", file) => {
            Some(TestDetails { file: Some(unquoted(file).into()), ..TestDetails::default() })
        }
        ("lineNumber" | "line", line) => Some(TestDetails { line: Some(line.parse().ok()?), ..TestDetails::default() }),
        _ => None,
    }
}

/// The last line of the trace that Bats prints for a failed test, such as `(in test file a.bats, line 2)`. The name of
/// a function may stand first, and the bracket opens on an earlier line if the trace has several.
pub fn bats_trace(line: &str) -> Option<TestDetails<'_>> {
    let frame = line.strip_suffix(')')?.trim_start_matches('(');
    let place = match frame.strip_prefix("from function ") {
        Some(call) => call.split_once(" in test file ")?.1,
        None => frame.strip_prefix("in test file ")?,
    };
    Some(place.rsplit_once(", line ").or_else(|| place.rsplit_once(':')).and_then(file_and_line).unwrap_or_default())
}

/// How far the search for the first line of a failure has come, in the lines beneath a `not ok`.
#[derive(Clone, Copy)]
pub enum FailureSearch {
    Over,
    /// The test point has this indentation.
    AfterPoint(usize),
    InYaml,
    /// The key has been read, and its text begins on the next line.
    AtText,
}

impl FailureSearch {
    pub fn read<'a>(&mut self, indent: usize, text: &'a str) -> Option<&'a str> {
        let (next, found) = match *self {
            Self::Over => return None,
            Self::AfterPoint(_) if text == "---" => (Self::InYaml, None),
            // Test::More and Bats indent what they say of a failure. Another comment may be the next test's title.
            Self::AfterPoint(_) if text.starts_with("#   ") => (Self::Over, text.strip_prefix('#')),
            Self::AfterPoint(_) if text.starts_with('#') => return None,
            // Mocha only indents it.
            Self::AfterPoint(point) => {
                (Self::Over, (indent > point && matches!(Line::parse(text), Line::Other)).then_some(text))
            }
            Self::InYaml => match text.split_once(": ") {
                Some(("message" | "error", value)) if value.starts_with(['|', '>']) => (Self::AtText, None),
                Some(("message" | "error", value)) => (Self::Over, Some(unquoted(value))),
                _ => (if text == "..." { Self::Over } else { Self::InYaml }, None),
            },
            Self::AtText => (Self::Over, Some(text)),
        };
        *self = next;
        found
    }
}

fn file_and_line<'a>((file, line): (&'a str, &str)) -> Option<TestDetails<'a>> {
    Some(TestDetails { file: Some(file.into()), line: Some(line.parse().ok()?), seconds: None })
}

fn unquoted(value: &str) -> &str {
    value.trim_matches(['\'', '"'])
}
