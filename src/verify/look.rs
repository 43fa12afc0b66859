//! A first look at a file, which is enough to tell its format or its kind.

use std::sync::LazyLock;

use super::formats::{FORMATS, bundle};
use crate::base::decoder::Decoder;
use crate::base::digest::Hasher;
use crate::base::{limits, text};
use crate::format::outline::Outline;
use crate::rules::kinds;
use crate::source::{Content, Fault, Root, SafePath};

/// How much of a file a format may look at, beside its outline.
const HEAD: usize = 16 * 1024;

static SIGNS: LazyLock<Vec<&str>> =
    LazyLock::new(|| FORMATS.iter().flat_map(|format| format.signs.concat()).chain(kinds::SIGNS.clone()).collect());

pub struct Look {
    pub outline: Outline,
    pub head: Vec<u8>,
}

impl Look {
    pub fn unread() -> Self {
        Self { outline: Outline::watching(&SIGNS), head: Vec::new() }
    }

    pub fn of(mut content: Content<'_>) -> Self {
        let (mut look, mut decoder) = (Self::unread(), Decoder::default());
        let parsable = limits::PARSED_BYTES.check(content.size()).is_ok();
        while let Some(chunk) = content.next_chunk() {
            if look.head.is_empty() {
                look.head = text::upto(chunk, HEAD).to_vec();
            }
            let Some(text) = decoder.decode(chunk) else { break };
            look.outline.feed(text);
            if look.outline.is_done() || look.outline.has(bundle::TELLING_KEY) || !parsable {
                break;
            }
        }
        look
    }
}

pub fn look_at(root: &Root, files: &[&SafePath], jobs: usize) -> Vec<Result<Look, Fault>> {
    root.read_each(files, jobs, |_| Hasher::default(), |_, content| Ok(Look::of(content)))
}
