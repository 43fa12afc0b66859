//! Tells text from binary data as a file streams by, and decodes the text.

use super::text::{self, UTF8_BOM, upto};

/// Only the first chunk of a file decides what it is.
#[derive(Default)]
pub struct Decoder {
    form: Option<Form>,
    decoded: String,
}

enum Form {
    Plain,
    Utf16(encoding_rs::Decoder),
    Binary,
}

pub enum Chunk<'a> {
    /// Text in UTF-8 or a one-byte encoding. Everything that we look for is ASCII, so it needs no decoding.
    Plain(&'a [u8]),
    /// The UTF-8 form of a chunk of UTF-16.
    Decoded(&'a [u8]),
    Binary,
}

/// How much of a file is looked at to tell text from binary data.
const SAMPLE: usize = 8192;

impl Decoder {
    pub fn decode<'a>(&'a mut self, chunk: &'a [u8]) -> Chunk<'a> {
        match self.form.get_or_insert_with(|| form_of(upto(chunk, SAMPLE))) {
            Form::Plain => Chunk::Plain(chunk),
            Form::Binary => Chunk::Binary,
            Form::Utf16(decoder) => {
                // Two bytes of UTF-16 give at most three of UTF-8, and the last chunk may have left a character open.
                self.decoded.clear();
                self.decoded.reserve(2 * chunk.len() + 16);
                let _ = decoder.decode_to_string(chunk, &mut self.decoded, false);
                Chunk::Decoded(self.decoded.as_bytes())
            }
        }
    }
}

fn form_of(sample: &[u8]) -> Form {
    let encoding = text::encoding_of(sample);
    if encoding != encoding_rs::UTF_8 && !is_binary(text::decode(sample).text.as_bytes()) {
        Form::Utf16(encoding.new_decoder())
    } else if is_binary(sample) {
        Form::Binary
    } else {
        Form::Plain
    }
}

const BINARY_MAGIC: &[&[u8]] = &[
    b"\x7fELF",
    b"\x1f\x8b\x08",
    b"PK\x03\x04",
    b"\x28\xb5\x2f\xfd",
    b"\xfd7zXZ\0",
    b"7z\xbc\xaf",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"%PDF-",
    b"\0asm",
    b"MZ\x90\0",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
];

/// A report is text, whatever its tests printed into it.
const REPORT_STARTS: &[&[u8]] = &[b"<?xml", b"<testsuite", b"{\"", b"{\n", b"{\r\n"];

/// Logs have stray NULs, so those do not decide. The other control characters do: they make up a tenth of
/// random bytes, and text has almost none.
fn is_binary(sample: &[u8]) -> bool {
    has_binary_form(sample, |byte| matches!(byte, 1..=6 | 14..=26 | 28..=31))
}

/// Under tmux and screen, each colour is reset with a control character, which makes a log look like binary data.
pub fn is_terminal_log(sample: &[u8]) -> bool {
    !has_binary_form(sample, |byte| matches!(byte, 0..=6 | 16..=26 | 28..=31))
}

fn has_binary_form(sample: &[u8], is_control: impl Fn(u8) -> bool) -> bool {
    let sample = upto(sample, SAMPLE);
    // A short key in DER may have too few control characters to be told by them.
    if BINARY_MAGIC.iter().any(|magic| sample.starts_with(magic)) || matches!(sample, [0x30, _, 2, 1, 0 | 1, ..]) {
        return true;
    }
    let unmarked = sample.strip_prefix(UTF8_BOM).unwrap_or(sample);
    if REPORT_STARTS.iter().any(|start| unmarked.starts_with(start)) {
        return false;
    }
    let controls = sample.iter().filter(|byte| is_control(**byte)).count();
    controls >= 8 && controls * 25 > sample.len()
}
