//! A first look at a file, which is enough to tell its format or its kind.

use std::sync::LazyLock;

use super::{FORMATS, bundle};
use crate::kinds;
use crate::kinds::sniffer::Sniffer;
use crate::read::content::Content;
use crate::source::{ReadError, Root, SafePath};
use crate::util::decoder::Decoder;
use crate::util::digest::Hasher;
use crate::util::{limits, text};

/// How much of a file a format may look at, beside its outline.
const HEAD: usize = 16 * 1024;

static MARKERS: LazyLock<Vec<&str>> =
    LazyLock::new(|| FORMATS.iter().flat_map(|format| format.markers.concat()).chain(kinds::MARKERS.clone()).collect());

pub struct Probe {
    pub sniffer: Sniffer,
    pub head: Vec<u8>,
}

impl Probe {
    pub fn unread() -> Self {
        Self { sniffer: Sniffer::watching(&MARKERS), head: Vec::new() }
    }

    pub fn of(mut content: Content<'_>) -> Self {
        let (mut look, mut decoder) = (Self::unread(), Decoder::default());
        let parsable = limits::PARSED_BYTES.check(content.size()).is_ok();
        while let Some(chunk) = content.next_chunk() {
            if look.head.is_empty() {
                look.head = text::upto(chunk, HEAD).to_vec();
            }
            let Some(text) = decoder.decode(chunk) else { break };
            look.sniffer.feed(text);
            if look.sniffer.is_done() || look.sniffer.has(bundle::VERSION_KEY) || !parsable {
                break;
            }
        }
        look
    }
}

pub fn probe_files(root: &Root, files: &[&SafePath], jobs: usize) -> Vec<Result<Probe, ReadError>> {
    root.read_each(files, jobs, |_| Hasher::default(), |_, content| Ok(Probe::of(content)))
}
