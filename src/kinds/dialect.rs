//! A dialect is one way of writing a kind of report. This file chooses a file's dialect, and has it read.

use super::locate::{Located, holds_report, locate};
use super::sniffer::{Markers, Sniffer};
use super::xml::Xml;
use super::{Context, Invalid, KINDS, MARKERS};
use crate::json::Node;
use crate::model::{Code, Finding, Inspection, Place};
use crate::read::Input;
use crate::source::ReadError;
use crate::util::{limits, text};

pub struct Dialect {
    pub name: &'static str,
    /// What people call it.
    pub title: &'static str,
    pub syntax: Syntax,
}

pub enum Syntax {
    Xml {
        /// The local names that the root may have, in any letter case.
        roots: &'static [&'static str],
        /// Tells the dialect from other XML with such a root. It is given the text after the root's name.
        recognises: fn(&str) -> bool,
        /// It is given the document from its start, and must read it to its end.
        read: fn(&mut Xml<'_>, &Context<'_>) -> Result<Inspection, Invalid>,
    },
    Json {
        markers: Markers,
        read: fn(Node<'_>, &Context<'_>) -> Result<Inspection, Invalid>,
    },
    Text {
        /// `recognises` is only asked about a text in which some line starts with one of these.
        line_starts: &'static [&'static str],
        recognises: fn(Head<'_>) -> bool,
        read: fn(Text<'_>, &Context<'_>) -> Result<Inspection, Invalid>,
    },
}

/// The start of a file, which may hold the output of other programs too.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub text: &'a str,
    /// If it is not, the last line may be a part of one.
    pub is_whole_file: bool,
}

/// A report that is made of lines.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

impl<'a> Text<'a> {
    /// Each line with its number, and without its LF or CRLF.
    pub fn lines(self) -> impl Iterator<Item = (usize, &'a str)> {
        (1..).zip(self.text.lines())
    }

    /// The message must not quote the file.
    pub fn invalid(self, line: usize, message: impl Into<String>) -> Invalid {
        Finding::new(Code::EntryContentInvalid, message).at(Place::line(self.path, line)).into()
    }
}

/// Reads a file as one of these dialects.
pub fn inspect(
    dialects: &'static [Dialect],
    input: &mut Input<'_>,
    context: &Context<'_>,
) -> Result<Inspection, ReadError> {
    let path = input.path();
    let Located { dialect, start } = match choose(dialects, Text { path, text: &text::decode(input.load()?).text }) {
        Ok(located) => located,
        Err(finding) => return Ok(Inspection::broken(*finding)),
    };
    let read = match dialect.syntax {
        Syntax::Xml { roots, read, .. } => input.xml(|file| {
            check_root(Xml::new(path, file, start), roots, dialects)?;
            let mut xml = Xml::new(path, file, start);
            let inspection = read(&mut xml, context)?;
            if holds_report(xml.after_root()) { Err(xml.invalid(SECOND_REPORT)) } else { Ok(inspection) }
        })?,
        Syntax::Text { read, .. } => input.text(|text| {
            let lines = limits::REPORT_LINES.check(text::line_count(text.as_bytes()));
            lines.map_err(|limit| Finding::past(limit, "the content").in_file(path))?;
            let mut inspection = read(Text { path, text }, context)?;
            // A reader of lines passes over those that it does not know, and they may be a report of another kind.
            let head = Head { text, is_whole_file: true };
            let shown = KINDS.iter().filter(|kind| locate(kind.dialects().iter(), head).is_some());
            inspection.facts.shown_kinds.extend(shown.map(|kind| kind.name));
            Ok(inspection)
        })?,
        Syntax::Json { .. } => {
            input.pass_over(start)?;
            return super::inspect_json(input, |root| read_json(dialects, root, context));
        }
    };
    Ok(read.map_or_else(|finding: Invalid| Inspection::broken(*finding), |inspection| named(dialect, inspection)))
}

const SECOND_REPORT: &str = "expected one report, found a second one after it";

fn choose(dialects: &'static [Dialect], file: Text<'_>) -> Result<Located, Invalid> {
    let Some(located) = locate(dialects.iter(), Head { text: file.text, is_whole_file: true }) else {
        let unknown = || {
            file.invalid(1, format!("expected {}, found something else: the tool may have crashed", titles(dialects)))
        };
        return first_of_syntax(dialects, file.text).ok_or_else(unknown);
    };
    if holds_report(file.text.get(..located.start).unwrap_or_default()) {
        return Err(file.invalid(text::line_at(file.text.as_bytes(), located.start), SECOND_REPORT));
    }
    Ok(located)
}

fn named(dialect: &Dialect, mut inspection: Inspection) -> Inspection {
    if let Some(report) = inspection.facts.reports.first_mut().filter(|report| report.dialect.is_empty()) {
        report.dialect = dialect.name;
    }
    inspection
}

/// If no dialect's markers show, the first dialect says what is missing.
fn read_json(dialects: &[Dialect], root: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let sniffer = Sniffer::of_document(&MARKERS, root);
    let shown = dialects.iter().filter(|dialect| dialect.is_shown_by(&sniffer));
    for dialect in shown.chain(dialects) {
        if let Syntax::Json { read, .. } = dialect.syntax {
            return Ok(named(dialect, read(root, context)?));
        }
    }
    Err(super::invalid(root, &titles(dialects)))
}

fn check_root(mut xml: Xml<'_>, roots: &[&str], dialects: &[Dialect]) -> Result<(), Invalid> {
    while xml.open_elements().is_empty() && xml.next_event()?.is_some() {}
    match xml.open_elements() {
        [root] if is_among(root, roots) => Ok(()),
        _ => Err(xml.invalid(format!("expected the root element of {}", titles(dialects)))),
    }
}

fn is_among(root: &str, roots: &[&str]) -> bool {
    roots.iter().any(|known| known.eq_ignore_ascii_case(root))
}

fn titles(dialects: &[Dialect]) -> String {
    let titles: Vec<_> = dialects.iter().map(|dialect| dialect.title).collect();
    match titles.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => titles.concat(),
    }
}

/// For a file that shows no dialect: the one whose parser can best say what is wrong with it.
fn first_of_syntax(dialects: &'static [Dialect], text: &str) -> Option<Located> {
    let fits = |dialect: &&Dialect| match dialect.syntax {
        Syntax::Xml { .. } => dialects.len() == 1 || text.trim_start().starts_with('<'),
        Syntax::Json { .. } => dialects.len() == 1 || text.trim_start().starts_with(['{', '[']),
        Syntax::Text { .. } => false,
    };
    Some(Located { dialect: dialects.iter().find(fits)?, start: 0 })
}

impl Dialect {
    pub fn markers(&self) -> Markers {
        if let Syntax::Json { markers, .. } = self.syntax { markers } else { &[] }
    }

    /// Whether JSON is of this dialect.
    pub fn is_shown_by(&self, sniffer: &Sniffer) -> bool {
        sniffer.shows(self.markers())
    }

    /// Whether XML is of this dialect. Without the text after the root's name, that name alone decides.
    pub fn has_root(&self, root: &str, after: Option<&str>) -> bool {
        matches!(self.syntax, Syntax::Xml { roots, recognises, .. } if is_among(root, roots) && after.is_none_or(recognises))
    }
}
