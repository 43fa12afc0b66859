//! Gives the bytes of one file, as they go by, to the scanner that suits them.

use crate::secrets::Scanner;
use crate::util::decoder::{Chunk, Decoder, is_terminal_log};

#[derive(Default)]
pub struct Streamed {
    decoder: Decoder,
    pub text: Scanner,
    /// For the undecoded bytes of a file that is not plain text.
    pub raw: Option<Scanner>,
    /// A file that is parsed is scanned as text, even if it begins like a binary file.
    pub is_parsed: bool,
    pub is_binary: bool,
}

impl Streamed {
    /// Gives the chunk's text, of which a binary file has none.
    pub fn feed<'a>(&'a mut self, chunk: &'a [u8], is_scanned: bool) -> Option<&'a [u8]> {
        let (text, is_plain) = match self.decoder.decode(chunk) {
            Chunk::Plain(text) => (Some(text), true),
            Chunk::Decoded(text) => (Some(text), false),
            Chunk::Binary if self.is_parsed => (Some(chunk), true),
            Chunk::Binary => (None, false),
        };
        self.is_binary = text.is_none();
        if is_scanned && let Some(text) = text {
            self.text.feed(text);
        }
        // A file may begin like UTF-16 and go on in ASCII, which decoding would turn into something else.
        if is_scanned && !is_plain {
            let is_log = || text.is_none() && is_terminal_log(chunk);
            self.raw
                .get_or_insert_with(|| if is_log() { Scanner::default() } else { Scanner::for_binary() })
                .feed(chunk);
        }
        text
    }
}
