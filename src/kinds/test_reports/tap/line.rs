//! What one line of TAP says.

use std::borrow::Cow;

use crate::kinds::test_reports::values::is_among;

pub enum Line<'a> {
    Version(u64),
    Plan(u64),
    Point(Point<'a>),
    BailOut,
    Comment(&'a str),
    Other,
}

/// An `ok` or `not ok` line.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub is_ok: bool,
    pub number: Option<u64>,
    pub directive: Option<Directive>,
    /// Test2 and node-tap may print a test before its subtests, which then stand in braces.
    pub opens_brace: bool,
    /// The description with its escapes, or else the number.
    name: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Skip,
    Todo,
}

impl<'a> Line<'a> {
    /// `text` is the line without its indentation.
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim_end();
        if let Some(point) = Point::parse(text) {
            Self::Point(point)
        } else if let Some(comment) = text.strip_prefix('#') {
            Self::Comment(comment.trim_start())
        } else if let Some(count) = plan(text) {
            Self::Plan(count)
        } else if let Some(version) = version(text) {
            Self::Version(version)
        } else if text.get(..9).is_some_and(|start| is_among(start, &["Bail out!"])) {
            Self::BailOut
        } else {
            Self::Other
        }
    }
}

/// KTAP is the TAP of the Linux kernel.
fn version(text: &str) -> Option<u64> {
    text.strip_prefix('K').unwrap_or(text).strip_prefix("TAP version ")?.parse().ok()
}

fn plan(text: &str) -> Option<u64> {
    let (digits, rest) = split_digits(text.strip_prefix("1..")?);
    let rest = rest.trim_start();
    if rest.is_empty() || rest.starts_with('#') || rest.starts_with("todo ") { number(digits) } else { None }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at_checked(text.bytes().take_while(u8::is_ascii_digit).count()).unwrap_or(("", text))
}

/// One that is too large saturates, so that a plan with it is still a plan.
fn number(digits: &str) -> Option<u64> {
    if digits.is_empty() { None } else { Some(digits.parse().unwrap_or(u64::MAX)) }
}

fn is_word_end(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([' ', '\t'])
}

impl<'a> Point<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        Self::parse_with(text, split_directive)
    }

    /// For a line in which a `#` is only a part of the name.
    pub fn without_directive(text: &'a str) -> Option<Self> {
        Self::parse_with(text, |rest, _| (rest, None))
    }

    fn parse_with(text: &'a str, split_directive: fn(&str, bool) -> (&str, Option<Directive>)) -> Option<Self> {
        let (is_ok, rest) = match text.strip_prefix("not ok") {
            // Harnesses take `not ok: name` for a failure too.
            Some(rest) if !rest.starts_with(char::is_alphanumeric) => (false, rest),
            _ => (true, text.strip_prefix("ok").filter(|rest| is_word_end(rest))?),
        };
        let (digits, rest) = match split_digits(rest.trim_start()) {
            (digits, rest) if is_word_end(rest) => (digits, rest),
            _ => ("", rest),
        };
        let (description, directive) = split_directive(rest, is_ok);
        let opens_brace = rest.ends_with(" {") || description.ends_with(" {");
        let description = description.strip_suffix(" {").unwrap_or(description).trim();
        let description = description.strip_prefix('-').filter(|rest| is_word_end(rest)).unwrap_or(description).trim();
        let name = if description.is_empty() { digits } else { description };
        Some(Self { is_ok, number: number(digits), directive, opens_brace, name })
    }

    pub fn name(&self) -> Cow<'a, str> {
        if !self.name.contains('\\') {
            return self.name.into();
        }
        let mut name = String::new();
        for (number, piece) in self.name.split("\\\\").enumerate() {
            name.extend([if number > 0 { "\\" } else { "" }, &piece.replace("\\#", "#")]);
        }
        name.into()
    }
}

/// A directive follows a `#` that has space before it, so an escaped `#` or one in a URL starts none.
fn split_directive(text: &str, is_ok: bool) -> (&str, Option<Directive>) {
    for (at, _) in text.match_indices('#') {
        let (Some(before), Some(after)) = (text.get(..at), text.get(at + 1..)) else { break };
        if !before.is_empty() && !before.ends_with([' ', '\t']) {
            continue;
        }
        let after = after.trim_start();
        let word = after.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default();
        if is_among(word, &["skip", "skipped", "skipping"]) {
            return (before.trim_end(), Some(Directive::Skip));
        } else if is_among(word, &["todo"]) {
            return (before.trim_end(), Some(Directive::Todo));
        } else if after.starts_with("time=") {
            return (before.trim_end(), None);
        }
        // Bats does not escape a `#` in a name, so a later one may be the directive. Only the first excuses a failure.
        if !is_ok {
            break;
        }
    }
    (text, None)
}
