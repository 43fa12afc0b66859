//! Tells a file's kind from a stream of its text, in constant memory.

use std::sync::LazyLock;

use aho_corasick::packed::Searcher;

use super::dialect::{Dialect, Head, Syntax};
use super::locate::{all_dialects, behind_output, has_fence, is_one_document, json_starts, locate};
use super::shape::Shape;
use super::sniffer::{EMPTY_LIST, Sniffer};
use super::{EvidenceKind, KINDS, MARKERS, file, unknown};
use crate::read::{CHUNK, Content, Reader};
use crate::source::{Root, SafePath};
use crate::util::decoder::{Chunk, Decoder};
use crate::util::digest::Hasher;
use crate::util::limits;
use crate::util::text::{from, upto};

/// This much of a chunk is looked at again with the next one, since a report may begin at its very end.
const OVERLAP: usize = 8 * 1024;

const LONGEST_SIGN: usize = 64;

pub struct Detector {
    sniffer: Sniffer,
    /// Only kept if someone will ask why the file is not a report.
    shape: Option<Shape>,
    /// Absent until the first chunk has been seen.
    has_root_in_first_chunk: Option<bool>,
    /// The kind of a report that is made of lines or of XML, or that stands behind other output.
    located: Option<&'static EvidenceKind>,
    /// Present while the file is other output, behind which a report may yet begin.
    output: Option<Output>,
}

#[derive(Default)]
struct Output {
    /// The last lines of the chunk before.
    window: Vec<u8>,
    /// For JSON that has not ended yet, whose keys may stand far apart.
    open_json: Option<Sniffer>,
    is_in_fence: bool,
}

/// A kind for each file. One that cannot be read is a `file`, so that the error is reported when it is read as that.
pub fn detect_each(reader: &Reader, root: &Root, paths: &[SafePath]) -> Vec<&'static EvidenceKind> {
    let detect = |index: usize, content: Content<'_>| {
        Ok(paths.get(index).map(|path| Detector::of(content).kind_for(path.name())))
    };
    let detected = reader.each(root, &Vec::from_iter(paths), |_| Hasher::default(), detect);
    detected.into_iter().map(|kind| kind.ok().flatten().unwrap_or(&file::KIND)).collect()
}

impl Detector {
    pub fn new(names_unknown: bool) -> Self {
        let (sniffer, shape) = (Sniffer::watching(&MARKERS), names_unknown.then(Shape::default));
        Self { sniffer, shape, has_root_in_first_chunk: None, located: None, output: None }
    }

    /// Reads as much of a file as it takes to choose a kind for it. A report far behind other output is found later, when
    /// the file is read as a plain one.
    fn of(mut content: Content<'_>) -> Self {
        let (mut detector, mut decoder, size) = (Self::new(false), Decoder::default(), content.size());
        while let Some(chunk) = content.next_chunk() {
            let (Chunk::Plain(text) | Chunk::Decoded(text)) = decoder.decode(chunk) else { break };
            detector.feed(text, size <= CHUNK as u64);
            // A later key cannot take a marker away, unless the marker is that a key is absent.
            let is_certain = detector.shown().is_some_and(|kind| !kind.depends_on_absent_keys());
            if is_certain || detector.sniffer.is_done() || limits::PARSED_BYTES.check(size).is_err() {
                break;
            }
        }
        detector
    }

    pub fn feed(&mut self, text: &[u8], is_whole_file: bool) {
        self.sniffer.feed(text);
        if let Some(shape) = &mut self.shape {
            shape.feed(text);
        }
        if self.has_root_in_first_chunk.is_some() {
            return self.search_further(text);
        }
        self.has_root_in_first_chunk = Some(self.sniffer.root_element().is_some());
        let head = String::from_utf8_lossy(text);
        let head = Head { text: head.trim_start_matches('\u{feff}'), is_whole_file };
        self.located = locate(all_dialects(), head).and_then(|found| kind_of(found.dialect));
        self.located = self.located.or_else(|| super::attestation::among_lines(head));
        if self.located.is_none() && !is_whole_file && !is_one_document(head.text) {
            self.output.insert(Output { is_in_fence: has_fence(head.text), ..Output::default() }).go_on_after(text);
        }
    }

    fn search_further(&mut self, text: &[u8]) {
        let Some(output) = &mut self.output else { return };
        let seam = [&output.window, upto(text, LONGEST_SIGN)].concat();
        if output.open_json.is_none() && !has_sign(&seam) && !has_sign(text) {
            return output.keep_end_of(text);
        }
        let was_in_fence = output.is_in_fence;
        output.is_in_fence ^= memchr::memmem::find_iter(text, b"\n```").count() % 2 == 1;
        if let Some(json) = output.open_json.as_mut().filter(|_| !was_in_fence) {
            json.feed(text);
            self.located = KINDS.iter().find(|kind| kind.is_shown_by(json) && !kind.dialects().is_empty());
        }
        let mut window = std::mem::take(&mut output.window);
        window.extend(text);
        output.go_on_after(&window);
        let head = Head { text: &encoding_rs::UTF_8.decode_without_bom_handling(&window).0, is_whole_file: false };
        if !was_in_fence {
            self.located = self.located.or_else(|| kind_of(behind_output(all_dialects(), head)?.dialect));
            self.located = self.located.or_else(|| super::attestation::among_lines(head));
        }
        if self.located.is_some() {
            self.output = None;
        }
    }

    /// The kind that the content shows, even if the file turns out to be broken.
    pub fn shown(&self) -> Option<&'static EvidenceKind> {
        let has_root_in_first_chunk = self.has_root_in_first_chunk?;
        if let Some(kind) = KINDS.iter().find(|kind| kind.is_shown_by(&self.sniffer)) {
            return Some(kind);
        }
        // No padding before the root may hide a report.
        if let Some(root) = self.sniffer.root_element().filter(|_| !has_root_in_first_chunk) {
            return KINDS.iter().find(|kind| kind.dialects().iter().any(|dialect| dialect.has_root(root, None)));
        }
        self.located
    }

    /// The kind that the content shows, or else the one that the file's name suggests.
    pub fn kind_for(&self, name: &str) -> &'static EvidenceKind {
        let name = name.to_ascii_lowercase();
        let suggested = || KINDS.iter().find(|kind| (kind.suggested_by)(&name, &self.sniffer));
        // An empty list is a clean scan, but not where another report should be.
        let shown = self.shown().filter(|_| !self.sniffer.has(EMPTY_LIST));
        shown.or_else(suggested).or_else(|| self.shown()).unwrap_or(&file::KIND)
    }

    /// For a file that shows no kind, once all of it has been fed: why it may be a report all the same.
    pub fn why_unknown(&self, path: &str, size: u64) -> Option<String> {
        unknown::why(path, size, self.shape.as_ref()?, &self.sniffer)
    }
}

impl Output {
    fn keep_end_of(&mut self, text: &[u8]) {
        let end = from(text, text.len().saturating_sub(OVERLAP));
        // A line that began earlier must not seem to begin here.
        self.window = memchr::memchr(b'\n', end).map_or(b"-".into(), |newline| from(end, newline).to_vec());
    }

    fn go_on_after(&mut self, text: &[u8]) {
        self.keep_end_of(text);
        self.open_json = self.open_json.take().filter(|json| !json.is_done());
        if let Some(start) = json_starts(text).pop() {
            let mut json = Sniffer::watching(&MARKERS);
            json.feed(from(text, start));
            self.open_json = Some(json).filter(|json| !json.is_done()).or(self.open_json.take());
        }
    }
}

/// Whether a report or a fence may begin in this text. Most of a log has no such sign, and is passed over at this speed.
fn has_sign(text: &[u8]) -> bool {
    static LINE_STARTS: LazyLock<Option<Searcher>> = LazyLock::new(|| {
        let starts = all_dialects().flat_map(|dialect| match dialect.syntax {
            Syntax::Text { line_starts, .. } => line_starts,
            _ => &[],
        });
        Searcher::new(starts.chain(&["```"]).filter(|start| !start.starts_with('{')).map(|start| format!("\n{start}")))
    });
    memchr::memchr2(b'{', b'<', text).is_some() || LINE_STARTS.as_ref().is_none_or(|starts| starts.find(text).is_some())
}

fn kind_of(dialect: &Dialect) -> Option<&'static EvidenceKind> {
    KINDS.iter().find(|kind| kind.dialects().iter().any(|own| own.name == dialect.name && own.title == dialect.title))
}
