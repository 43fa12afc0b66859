//! Tells a file's kind from a stream of its text, in constant memory.

use super::dialect::Head;
use super::locate::{all_dialects, locate};
use super::sniffer::Sniffer;
use super::{EvidenceKind, KINDS, MARKERS, file};
use crate::read::{CHUNK, Content, Reader};
use crate::source::{Root, SafePath};
use crate::util::decoder::{Chunk, Decoder};
use crate::util::digest::Hasher;
use crate::util::limits;

pub struct Detector {
    sniffer: Sniffer,
    size: u64,
    /// What the first chunk shows. Only there do we look for a report behind other output.
    first_chunk: Option<FirstChunk>,
}

struct FirstChunk {
    kind: Option<&'static EvidenceKind>,
    has_root_element: bool,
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
    pub fn for_file_of(size: u64) -> Self {
        Self { sniffer: Sniffer::watching(&MARKERS), size, first_chunk: None }
    }

    /// Reads as much of a file as it takes to choose a kind for it.
    fn of(mut content: Content<'_>) -> Self {
        let (mut detector, mut decoder) = (Self::for_file_of(content.size()), Decoder::default());
        let is_too_large_to_parse = limits::PARSED_BYTES.check(content.size()).is_err();
        while let Some(chunk) = content.next_chunk() {
            let (Chunk::Plain(text) | Chunk::Decoded(text)) = decoder.decode(chunk) else { break };
            detector.feed(text);
            // A later key cannot take a marker away, unless the marker is that a key is absent.
            let is_certain = detector.shown().is_some_and(|kind| !kind.depends_on_absent_keys());
            if is_certain || detector.sniffer.is_done() || is_too_large_to_parse {
                break;
            }
        }
        detector
    }

    pub fn feed(&mut self, text: &[u8]) {
        self.sniffer.feed(text);
        if self.first_chunk.is_none() {
            let is_whole_file = self.size <= CHUNK as u64;
            let head = Head { text: &String::from_utf8_lossy(text), is_whole_file };
            let head = Head { text: head.text.trim_start_matches('\u{feff}'), ..head };
            let located = locate(all_dialects(), head);
            let has = |kind: &&EvidenceKind| {
                located.is_some_and(|found| kind.dialects().iter().any(|own| own.name == found.dialect.name))
            };
            let kind = KINDS.iter().find(has).or_else(|| super::attestation::among_lines(head));
            self.first_chunk = Some(FirstChunk { kind, has_root_element: self.sniffer.root_element().is_some() });
        }
    }

    /// The kind that the content shows, even if the file turns out to be broken.
    pub fn shown(&self) -> Option<&'static EvidenceKind> {
        let first_chunk = self.first_chunk.as_ref()?;
        if let Some(kind) = KINDS.iter().find(|kind| kind.is_shown_by(&self.sniffer)) {
            return Some(kind);
        }
        // No padding before the root may hide a report.
        if let Some(root) = self.sniffer.root_element().filter(|_| !first_chunk.has_root_element) {
            return KINDS.iter().find(|kind| kind.dialects().iter().any(|dialect| dialect.has_root(root, None)));
        }
        first_chunk.kind
    }

    /// The kind that the content shows, or else the one that the file's name suggests.
    fn kind_for(&self, name: &str) -> &'static EvidenceKind {
        let name = name.to_ascii_lowercase();
        let suggested = || KINDS.iter().find(|kind| (kind.suggested_by)(&name, &self.sniffer));
        self.shown().or_else(suggested).unwrap_or(&file::KIND)
    }
}
