//! A file as its parser gets it. Whatever is handed out here has been hashed and scanned for secrets.

use std::io::{self, BufRead, Read};

use super::escapes::{JSON_ASCII_ESCAPE, replace_lone_surrogates, unescape_json, unescape_xml};
use super::scan::ScanResult;
use super::{CHUNK, Content, Scan, ScanMode, SecretCodes, inside, locations_warn};
use crate::json::{Document, Quoting};
use crate::model::items::SCORE_KEY;
use crate::model::{Code, Finding};
use crate::source::ReadError;
use crate::source::archive::contents;
use crate::util::digest::Digests;
use crate::util::{limits, text};

pub struct Input<'a> {
    path: &'a str,
    content: Content<'a>,
    scan: Scan<'a>,
    is_scanned: bool,
    /// The bytes that `load` has read, until a parser takes them.
    loaded: Option<Vec<u8>>,
    /// Whether a parser was given only a part of the file.
    is_partly_parsed: bool,
}

/// How one sort of JSON file is parsed and reported.
#[derive(Clone, Copy)]
pub struct JsonRules {
    /// The code for a file that is not JSON.
    pub invalid: Code,
    pub quoting: Quoting,
    pub secrets: SecretCodes,
    /// Reports by other tools may be UTF-16, as PowerShell saves them, and may hold half a surrogate pair where a
    /// message was cut. They may also repeat a score. Manifests and contracts may not.
    pub is_lenient: bool,
    /// Only a list of files or a report may hold very many values, and its reader must then bound its own findings.
    pub may_be_large: bool,
}

impl JsonRules {
    /// For a file whose values may be shown in a finding.
    pub const fn manifest(invalid: Code) -> Self {
        Self { invalid, quoting: Quoting::Masked, secrets: locations_warn, is_lenient: false, may_be_large: false }
    }

    /// For a file whose content is never shown.
    pub const fn evidence(invalid: Code) -> Self {
        Self { quoting: Quoting::Never, ..Self::manifest(invalid) }
    }

    pub const fn large(self) -> Self {
        Self { may_be_large: true, ..self }
    }
}

pub type Parsed = Result<Document, Box<Finding>>;

impl<'a> Input<'a> {
    pub(super) fn new(content: Content<'a>, mode: ScanMode) -> Self {
        let path = content.path;
        Self {
            path,
            content,
            scan: Scan::new(path, mode),
            is_scanned: mode != ScanMode::Off,
            loaded: None,
            is_partly_parsed: false,
        }
    }

    pub fn path(&self) -> &'a str {
        self.path
    }

    /// Shows the rest of the file's text to `look`, in constant memory. A binary file shows nothing.
    pub fn stream(&mut self, mut look: impl FnMut(&[u8])) {
        while let Some(chunk) = self.content.next_chunk() {
            let archive = self.scan.opens(chunk);
            self.scan.feed(chunk, &mut look);
            if let Some(start) = archive {
                let (head, size, turns) = (text::from(chunk, start).to_vec(), self.size(), self.content.turns());
                let mut whole = Tee { input: self, look: &mut look, chunk: io::Cursor::new(head.clone()) };
                self.scan.inside = inside::scan(&head, &mut whole, size, turns);
            }
        }
    }

    pub fn size(&self) -> u64 {
        self.content.size()
    }

    /// Whether what has been streamed holds other files.
    pub fn is_archive(&self) -> bool {
        self.scan.is_packed
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>, ReadError> {
        if let Some(bytes) = self.loaded.take() {
            return Ok(bytes);
        }
        self.scan.streamed.is_parsed = true;
        let bytes = self.content.whole(|chunk| self.scan.feed(chunk, &mut |_| {}))?;
        // The label of a report must not keep an archive from being opened.
        let head = text::upto(&bytes, CHUNK);
        if self.is_scanned && contents::is_packed(head) {
            self.scan.inside = inside::scan(head, &mut bytes.as_slice(), self.size(), self.content.turns());
        }
        Ok(bytes)
    }

    /// The whole file, for choosing a parser. The parser is then given the same bytes.
    pub fn load(&mut self) -> Result<&[u8], ReadError> {
        let bytes = self.bytes()?;
        Ok(self.loaded.insert(bytes))
    }

    /// Hides from the parser the start of the file's text, which is other output. Every line stays where it is.
    pub fn pass_over(&mut self, length: usize) -> Result<(), ReadError> {
        if length > 0 {
            let mut bytes = text::decode(&self.bytes()?).text.into_owned().into_bytes();
            self.scan_broken_json(text::upto(&bytes, length));
            for byte in bytes.iter_mut().take(length).filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
            (self.loaded, self.is_partly_parsed) = (Some(bytes), true);
        }
        Ok(())
    }

    /// Gives the text of a file that is made of lines to `parse`. Its lines may be JSON.
    pub fn text<T>(&mut self, parse: impl FnOnce(&str) -> T) -> Result<T, ReadError> {
        let bytes = self.bytes()?;
        let text = text::decode(&bytes).text;
        self.scan.decoded_text(&unescape_json(&text));
        self.scan.is_wholly_decoded = true;
        Ok(parse(&text))
    }

    /// Gives the text of an XML file to `parse`.
    pub fn xml<T>(&mut self, parse: impl FnOnce(&str) -> T) -> Result<T, ReadError> {
        let bytes = self.bytes()?;
        // Only the markup is judged, and that is ASCII in every one-byte encoding, so malformed UTF-8 does no harm.
        let xml = text::decode(&bytes).text;
        self.scan.decoded_text(&unescape_xml(&xml));
        self.scan.is_wholly_decoded = true;
        Ok(parse(&xml))
    }

    pub fn json(&mut self, rules: JsonRules) -> Result<Parsed, ReadError> {
        let mut bytes = self.bytes()?;
        if rules.is_lenient {
            bytes = utf16_as_utf8(bytes);
            replace_lone_surrogates(&mut bytes);
        }
        // Parsing takes the bytes, so what the scan would need after a failure is put aside first.
        let has_escapes = memchr::memmem::find(&bytes, JSON_ASCII_ESCAPE.as_bytes()).is_some();
        let spare = if has_escapes { bytes.clone() } else { Vec::new() };
        let repeatable = rules.is_lenient.then_some(SCORE_KEY);
        let parsed = Document::parse_with_repeatable(self.path, bytes, rules.quoting, rules.invalid, repeatable);
        match &parsed {
            Ok(document) => {
                self.scan.decoded_json(document, rules.secrets, |place| place);
                self.scan.is_wholly_decoded = !self.is_partly_parsed;
            }
            Err(_) => self.scan_broken_json(&spare),
        }
        if rules.may_be_large {
            return Ok(parsed);
        }
        Ok(parsed.and_then(|document| document.root().check_is_small().map(|()| document)))
    }

    /// Reads a file that is one JSON document, or has one on each line. `visit` is given each document with the
    /// number of lines before it, and the scan for whatever it decodes from the document.
    pub fn json_lines(
        &mut self,
        invalid: Code,
        mut visit: impl FnMut(Parsed, usize, &mut Scan<'_>),
    ) -> Result<(), ReadError> {
        let bytes = utf16_as_utf8(self.bytes()?);
        let parse = |text: &[u8]| Document::parse(self.path, text.to_vec(), Quoting::Never, invalid);
        let lines = bytes.split(|byte| *byte == b'\n').zip(0..).filter(|(line, _)| !is_blank(line));
        let has_one_per_line =
            lines.clone().next().is_some_and(|(first, _)| first.trim_ascii().ends_with(b"}") && parse(first).is_ok());
        let documents: Vec<(&[u8], usize)> = if has_one_per_line {
            limits::ENTRIES.check(lines.clone().count())?;
            lines.collect()
        } else {
            vec![(&bytes, 0)]
        };
        let mut all_parsed = true;
        for (text, lines_before) in documents {
            let parsed = parse(text);
            match &parsed {
                Ok(document) => {
                    self.scan.decoded_json(document, locations_warn, |place| place.further_down(lines_before))
                }
                Err(_) => all_parsed = false,
            }
            visit(parsed, lines_before, &mut self.scan);
        }
        self.scan.is_wholly_decoded = all_parsed;
        if !all_parsed {
            self.scan_broken_json(&bytes);
        }
        Ok(())
    }

    fn scan_broken_json(&mut self, bytes: &[u8]) {
        self.scan.unparsed(unescape_json(&text::decode(bytes).text).as_bytes(), None);
    }

    /// Hashes and scans whatever the parser has left unread.
    pub(super) fn finish(mut self) -> Result<(Digests, ScanResult), ReadError> {
        if self.is_scanned {
            self.stream(|_| {});
        }
        Ok((self.content.finish()?, self.scan.finish()))
    }
}

/// The bytes of a file for a decompressor, which are hashed and scanned as they go by.
struct Tee<'t, 'a, L> {
    input: &'t mut Input<'a>,
    look: &'t mut L,
    chunk: io::Cursor<Vec<u8>>,
}

impl<L: FnMut(&[u8])> Read for Tee<'_, '_, L> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty()
            && let Some(next) = self.input.content.next_chunk()
        {
            self.input.scan.feed(next, self.look);
            next.clone_into(self.chunk.get_mut());
            self.chunk.set_position(0);
        }
        self.chunk.read(buffer)
    }
}

fn is_blank(line: &[u8]) -> bool {
    line.strip_prefix(text::UTF8_BOM).unwrap_or(line).trim_ascii().is_empty()
}

/// Anything but well-formed UTF-16 stays as it is, so that the JSON parser can say where it is wrong.
fn utf16_as_utf8(bytes: Vec<u8>) -> Vec<u8> {
    if text::encoding_of(&bytes) == encoding_rs::UTF_8 {
        return bytes;
    }
    match text::decode(&bytes) {
        decoded if decoded.is_malformed => bytes,
        decoded => decoded.text.into_owned().into_bytes(),
    }
}
