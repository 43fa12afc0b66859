//! A first look at a file, which is enough to tell its format.

use std::sync::LazyLock;

use super::{FORMATS, bundle};
use crate::kinds::sniffer::Sniffer;
use crate::read::Content;
use crate::source::Root;
use crate::util::decoder::{Chunk, Decoder};
use crate::util::{limits, text};

/// How much of the start of a file a format may look at.
const HEAD_BYTES: usize = 16 * 1024;

static MARKERS: LazyLock<Vec<&str>> =
    LazyLock::new(|| FORMATS.iter().flat_map(|format| format.markers().concat()).collect());

pub struct Probe {
    pub sniffer: Sniffer,
    pub head: Vec<u8>,
}

impl Probe {
    /// The probe of a file that cannot be read. A format may still recognise the file by its name, and reject it.
    pub fn unread() -> Self {
        Self { sniffer: Sniffer::watching(&MARKERS), head: Vec::new() }
    }

    pub fn of(mut content: Content<'_>) -> Self {
        let (mut probe, mut decoder) = (Self::unread(), Decoder::default());
        let is_too_large_to_parse = limits::PARSED_BYTES.check(content.size()).is_err();
        while let Some(chunk) = content.next_chunk() {
            if probe.head.is_empty() {
                probe.head = text::upto(chunk, HEAD_BYTES).to_vec();
            }
            let (Chunk::Plain(text) | Chunk::Decoded(text)) = decoder.decode(chunk) else { break };
            probe.sniffer.feed(text);
            if probe.sniffer.is_done() || probe.sniffer.has(bundle::VERSION_KEY) || is_too_large_to_parse {
                break;
            }
        }
        probe
    }
}

/// A file that may be a manifest.
pub struct Candidate<'a> {
    /// The folder that it lies in.
    pub root: &'a Root,
    pub name: &'a str,
    pub sniffer: &'a Sniffer,
    pub head: &'a [u8],
    pub purpose: Purpose,
}

/// Why a file is looked at. A file that the caller did not name needs stronger evidence to count as a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The caller named this very file.
    Named,
    /// The caller named its folder, and we are looking for the manifest.
    InFolder,
    /// We are making sure that nothing is passed over.
    Search,
}
