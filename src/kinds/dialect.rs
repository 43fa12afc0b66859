//! A dialect is one way of writing a kind of report. This file finds the dialect in a file, and has it read.

use super::sniffer::{Markers, Sniffer};
use super::xml::Xml;
use super::{Context, Invalid, KINDS, MARKERS};
use crate::json::Node;
use crate::model::{Code, Finding, Inspection, Place};
use crate::read::Input;
use crate::source::ReadError;
use crate::util::text;

/// Each try costs a pass over a line, and a log may have nothing but lines of JSON.
const JSON_LINES_TRIED: usize = 16;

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

/// A report in a text. Whatever stands before `start` is other output.
#[derive(Clone, Copy)]
pub struct Located {
    pub dialect: &'static Dialect,
    pub start: usize,
}

/// Reads a file as one of these dialects.
pub fn inspect(
    dialects: &'static [Dialect],
    input: &mut Input<'_>,
    context: &Context<'_>,
) -> Result<Inspection, ReadError> {
    let path = input.path();
    let located = {
        let text = text::decode(input.load()?).text;
        let located = locate(dialects.iter(), Head { text: &text, is_whole_file: true });
        let before =
            Head { text: text.get(..located.map_or(0, |found| found.start)).unwrap_or_default(), is_whole_file: true };
        if text_dialect(KINDS.iter().flat_map(|kind| kind.dialects()), before).is_some() {
            let message = "expected one report, found a second one after it";
            let place = Place::line(path, text::line_count(before.text.as_bytes()) + 1);
            return Ok(Inspection::broken(Finding::new(Code::EntryContentInvalid, message).at(place)));
        }
        located.or_else(|| first_of_syntax(dialects, &text))
    };
    let Some(Located { dialect, start }) = located else { return Ok(Inspection::broken(unknown(dialects, path))) };
    let read = match dialect.syntax {
        Syntax::Xml { roots, read, .. } => input.xml(|file| {
            check_root(Xml::new(path, file, start), roots, dialects)?;
            Ok(named(dialect, read(&mut Xml::new(path, file, start), context)?))
        })?,
        Syntax::Text { read, .. } => input.text(|text| Ok(named(dialect, read(Text { path, text }, context)?)))?,
        Syntax::Json { .. } => {
            input.pass_over(start)?;
            return super::inspect_json(input, |root| read_json(dialects, root, context));
        }
    };
    Ok(read.unwrap_or_else(|finding: Invalid| Inspection::broken(*finding)))
}

fn named(dialect: &Dialect, mut inspection: Inspection) -> Inspection {
    if let Some(report) = &mut inspection.facts.report {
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

fn unknown(dialects: &[Dialect], path: &str) -> Finding {
    let message = format!("expected {}, found something else: the tool may have crashed", titles(dialects));
    Finding::new(Code::EntryContentInvalid, message).at(Place::line(path, 1))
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

/// Finds a report that is XML or lines, or that is JSON behind other output. A file that is one JSON document is not
/// looked into, since its keys tell its dialect.
pub fn locate(dialects: impl Iterator<Item = &'static Dialect> + Clone, head: Head<'_>) -> Option<Located> {
    let text = head.text;
    if text.trim_start().starts_with('<') {
        let mut sniffer = Sniffer::watching(&[]);
        let after = text.get(text.len() - sniffer.feed(text.as_bytes()).len()..);
        let root = sniffer.root_element()?;
        return Some(Located { dialect: dialects.clone().find(|dialect| dialect.has_root(root, after))?, start: 0 });
    }
    if is_one_json_document(text) {
        return text_dialect(dialects, Head { text: text.lines().next()?, ..head })
            .map(|dialect| Located { dialect, start: 0 });
    }
    let behind_output =
        xml_behind_output(dialects.clone(), text).or_else(|| json_behind_output(dialects.clone(), text));
    // A fence means that this is a page which shows a report as an example.
    let before = |found: &Located| text.get(..found.start).unwrap_or_default();
    if let Some(found) = behind_output.filter(|found| !has_fence(before(found))) {
        return Some(found);
    }
    text_dialect(dialects, head).map(|dialect| Located { dialect, start: 0 })
}

/// Whether a text begins as a JSON object, and its first line is not a whole one with more after it.
fn is_one_json_document(text: &str) -> bool {
    let text = text.trim_start();
    let Some((first, rest)) = text.split_once('\n') else { return text.starts_with('{') };
    text.starts_with('{')
        && (!first.trim_end().ends_with('}')
            || rest.trim_start().is_empty()
            || rest.trim_start().starts_with([',', '}', ']']))
}

fn has_fence(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("```"))
}

fn text_dialect(dialects: impl Iterator<Item = &'static Dialect> + Clone, head: Head<'_>) -> Option<&'static Dialect> {
    let mut first_bytes = [false; 256];
    for dialect in dialects.clone() {
        if let Syntax::Text { line_starts, .. } = dialect.syntax {
            for byte in line_starts.iter().filter_map(|start| start.bytes().next()) {
                if let Some(is_watched) = first_bytes.get_mut(usize::from(byte)) {
                    *is_watched = true;
                }
            }
        }
    }
    let mut asked: Vec<&str> = Vec::new();
    for line in head.text.lines() {
        if line.bytes().next().and_then(|byte| first_bytes.get(usize::from(byte))) != Some(&true) {
            continue;
        }
        for dialect in dialects.clone() {
            if let Syntax::Text { line_starts, recognises, .. } = dialect.syntax
                && line_starts.iter().any(|start| line.starts_with(start))
                && !asked.contains(&dialect.name)
            {
                let before = head.text.get(..line.as_ptr().addr() - head.text.as_ptr().addr()).unwrap_or_default();
                if recognises(head) && !has_fence(before) {
                    return Some(dialect);
                }
                asked.push(dialect.name);
            }
        }
    }
    None
}

/// The root must start a line, or the text must end with its end tag. Otherwise the text only speaks of XML.
fn xml_behind_output(dialects: impl Iterator<Item = &'static Dialect> + Clone, text: &str) -> Option<Located> {
    let last_end_tag = text.trim_end().strip_suffix('>').and_then(|rest| rest.rsplit_once("</")).map(|(_, name)| name);
    for start in memchr::memchr_iter(b'<', text.as_bytes()) {
        let (before, tag) = text.split_at_checked(start + 1)?;
        let name_length = tag.bytes().take(32).position(|byte| !byte.is_ascii_alphanumeric() && byte != b'-');
        let Some((name, after)) = name_length.and_then(|length| tag.split_at_checked(length)) else { continue };
        let is_in_place = before.ends_with("\n<") || before.ends_with("?><") || last_end_tag == Some(name);
        if is_in_place
            && after.starts_with([' ', '>', '\r', '\n', '\t'])
            && let Some(dialect) = dialects.clone().find(|dialect| dialect.has_root(name, Some(after)))
        {
            return Some(Located { dialect, start });
        }
    }
    None
}

fn json_behind_output(dialects: impl Iterator<Item = &'static Dialect> + Clone, text: &str) -> Option<Located> {
    for newline in memchr::memmem::find_iter(text.as_bytes(), b"\n{").take(JSON_LINES_TRIED) {
        let mut sniffer = Sniffer::watching(&MARKERS);
        sniffer.feed(text::from(text.as_bytes(), newline));
        if let Some(dialect) = dialects.clone().find(|dialect| dialect.is_shown_by(&sniffer)) {
            return Some(Located { dialect, start: newline + 1 });
        }
    }
    None
}
