//! Reads the XML of a report as a stream of events, and refuses what is not well-formed or is cut short.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::events::Event as RawEvent;
use quick_xml::events::attributes::Attributes;

use super::Invalid;
use crate::model::{Code, Finding, Place};
use crate::util::{limits, text};

const BAD_ATTRIBUTE: &str = "an attribute is malformed or repeated";

pub struct Xml<'a> {
    path: &'a str,
    /// The whole file, of which `reader` has the part from `start`.
    file: &'a str,
    start: usize,
    is_behind_other_output: bool,
    reader: Reader<&'a [u8]>,
    /// Where the current event starts in the file.
    at: usize,
    /// The local names of the open elements.
    open: Vec<&'a str>,
    attributes: Vec<(&'a str, Cow<'a, str>)>,
    /// Whether the current start tag also ends its element.
    is_empty_element: bool,
    has_root: bool,
    elements: usize,
    /// Where the last event inside the root ended.
    root_end: usize,
}

/// Names are local ones, without a namespace prefix.
#[derive(Debug)]
pub enum Event<'a> {
    Start(&'a str),
    End(&'a str),
    /// A piece of an element's text, with its escapes resolved.
    Text(Cow<'a, str>),
    Comment(&'a str),
}

impl<'a> Xml<'a> {
    /// What stands before `start` is the output of another program.
    pub fn new(path: &'a str, file: &'a str, start: usize) -> Self {
        let (is_behind_other_output, xml) = (start > 0, file.get(start..).unwrap_or_default());
        // quick-xml passes over a second byte-order mark without counting it in its positions.
        let start = file.len() - xml.strip_prefix('\u{feff}').unwrap_or(xml).len();
        let reader = Reader::from_str(xml);
        let (open, attributes) = (Vec::new(), Vec::new());
        Self {
            path,
            file,
            start,
            is_behind_other_output,
            reader,
            at: start,
            open,
            attributes,
            is_empty_element: false,
            has_root: false,
            elements: 0,
            root_end: start,
        }
    }

    /// Once the document has been read: the output that follows it.
    pub fn after_root(&self) -> &'a str {
        if self.is_behind_other_output { self.file.get(self.root_end..).unwrap_or_default() } else { "" }
    }

    /// The current event, as it is written.
    pub fn raw_event(&self) -> &'a str {
        self.file.get(self.at..self.position()).unwrap_or_default()
    }

    /// How often a text stands in the whole file.
    pub fn occurrences(&self, text: &str) -> u64 {
        memchr::memmem::find_iter(self.file.as_bytes(), text).count() as u64
    }

    pub fn path(&self) -> &'a str {
        self.path
    }

    /// The names of the open elements, from the root. After `Start` they include that element, and after `End` not.
    pub fn open_elements(&self) -> &[&'a str] {
        &self.open
    }

    /// An attribute of the latest start tag, with its escapes resolved. An unknown escape stays as it is written.
    pub fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        let (_, raw) = self.attributes.iter().find(|(key, _)| *key == name)?;
        match raw {
            Cow::Borrowed(raw) => Some(quick_xml::escape::unescape(raw).unwrap_or(Cow::Borrowed(raw))),
            Cow::Owned(_) => Some(raw.clone()),
        }
    }

    /// An attribute of the latest start tag, as it is written.
    pub fn raw_attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|(_, raw)| &**raw)
    }

    /// An error at the current event. The message must not quote the file.
    pub fn invalid(&self, message: impl Into<String>) -> Invalid {
        self.error(Code::EntryContentInvalid, message.into())
    }

    fn error(&self, code: Code, message: String) -> Invalid {
        Finding::new(code, message).at(Place::line(self.path, text::line_at(self.file.as_bytes(), self.at))).into()
    }

    /// The next event, or `None` once the whole document has been read and found well-formed.
    pub fn next_event(&mut self) -> Result<Option<Event<'a>>, Invalid> {
        if std::mem::take(&mut self.is_empty_element) {
            return Ok(self.open.pop().map(Event::End));
        }
        loop {
            self.at = self.position();
            let event = match self.reader.read_event() {
                Ok(event) => event,
                Err(_) => return Err(self.invalid("not well-formed XML: the file may be cut short")),
            };
            let raw = self.raw_event();
            if !self.open.is_empty() || !self.has_root {
                self.root_end = self.position();
            }
            let inside =
                |opening, closing| raw.strip_prefix(opening).and_then(|rest: &'a str| rest.strip_suffix(closing));
            match event {
                RawEvent::Start(_) => return self.start_element(inside("<", ">")).map(Some),
                RawEvent::Empty(_) => {
                    self.is_empty_element = true;
                    return self.start_element(inside("<", "/>")).map(Some);
                }
                RawEvent::End(_) => return Ok(self.open.pop().map(Event::End)),
                RawEvent::Comment(_) => return Ok(Some(Event::Comment(inside("<!--", "-->").unwrap_or_default()))),
                RawEvent::DocType(declaration) if has_declarations(&declaration) => {
                    return Err(self.invalid("XML entity declarations are refused"));
                }
                RawEvent::Text(_) | RawEvent::CData(_) | RawEvent::GeneralRef(_) if self.open.is_empty() => {
                    // A report that was captured from a console may also have other output after it.
                    if !raw.trim().is_empty() && !self.is_behind_other_output {
                        return Err(self.invalid("expected XML, found text outside its root"));
                    }
                }
                RawEvent::Text(_) => return Ok(Some(Event::Text(raw.into()))),
                RawEvent::CData(_) => {
                    return Ok(Some(Event::Text(inside("<![CDATA[", "]]>").unwrap_or_default().into())));
                }
                RawEvent::GeneralRef(_) => {
                    return Ok(Some(Event::Text(quick_xml::escape::unescape(raw).unwrap_or(Cow::Borrowed(raw)))));
                }
                RawEvent::Eof if !self.has_root => return Err(self.invalid("expected a report, found no element")),
                RawEvent::Eof if !self.open.is_empty() => {
                    return Err(self.invalid("the file is cut short: an element is still open"));
                }
                RawEvent::Eof => return Ok(None),
                RawEvent::DocType(_) | RawEvent::Decl(_) | RawEvent::PI(_) => {}
            }
        }
    }

    /// After `Start`: reads to the end of that element, and gives all the text in it without the space around it.
    pub fn element_text(&mut self) -> Result<String, Invalid> {
        let (depth, mut text) = (self.open.len(), String::new());
        while self.open.len() >= depth
            && let Some(event) = self.next_event()?
        {
            if let Event::Text(piece) = event {
                text.push_str(&piece);
            }
        }
        Ok(text.trim().to_owned())
    }

    fn position(&self) -> usize {
        self.start + self.reader.buffer_position() as usize
    }

    /// `tag` is what stands between the brackets.
    fn start_element(&mut self, tag: Option<&'a str>) -> Result<Event<'a>, Invalid> {
        let tag = tag.ok_or_else(|| self.invalid("not well-formed XML"))?;
        if self.open.is_empty() && std::mem::replace(&mut self.has_root, true) {
            return Err(self.invalid("expected one root element, found a second"));
        }
        let name_length =
            tag.bytes().position(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).unwrap_or(tag.len());
        let name = tag.get(..name_length).unwrap_or_default();
        let local_name = name.split_once(':').map_or(name, |(_, local)| local);
        self.attributes.clear();
        // quick-xml's own check for repeated attributes would allocate for every tag.
        for attribute in Attributes::new(tag, name_length).with_checks(false) {
            let attribute = attribute.map_err(|_| self.invalid(BAD_ATTRIBUTE))?;
            self.attributes.push((attribute.key.into_inner(), attribute.value));
            self.check(limits::XML_ATTRIBUTES, self.attributes.len())?;
        }
        self.attributes.sort_unstable_by_key(|(key, _)| (key.len(), *key));
        if self.attributes.array_windows().any(|[(first, _), (second, _)]| first == second) {
            return Err(self.invalid(BAD_ATTRIBUTE));
        }
        self.open.push(local_name);
        self.elements += 1;
        self.check(limits::NESTING, self.open.len())?;
        self.check(limits::XML_ELEMENTS, self.elements)?;
        Ok(Event::Start(local_name))
    }

    #[inline]
    fn check(&self, limit: limits::Limit, amount: usize) -> Result<(), Invalid> {
        limit.check(amount).map_err(|limit| self.error(Code::LimitExceeded, format!("the XML {limit}")))
    }
}

/// Whether a document type declares anything itself. The XML writer of .NET adds empty brackets to every one.
fn has_declarations(doctype: &str) -> bool {
    doctype.contains('<') || doctype.split_once('[').is_some_and(|(_, subset)| subset.trim() != "]")
}
