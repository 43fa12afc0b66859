//! Tells text from binary data as it streams by.

use super::text::{UTF8_BOM, upto, utf16_of};

/// Decodes a stream that may be UTF-16, or may be no text at all. Only the first chunk decides.
#[derive(Default)]
pub struct Decoder {
    form: Option<Form>,
    decoded: String,
}

enum Form {
    Bytes,
    Utf16(encoding_rs::Decoder),
    Binary,
}

impl Decoder {
    /// The chunk as UTF-8 or in its own one-byte encoding; nothing if the file is binary.
    pub fn decode<'a>(&'a mut self, chunk: &'a [u8]) -> Option<&'a [u8]> {
        let form = self.form.get_or_insert_with(|| match utf16_of(chunk) {
            Some(encoding) if !is_binary(encoding.decode(upto(chunk, 8192)).0.as_bytes()) => {
                Form::Utf16(encoding.new_decoder())
            }
            _ if is_binary(chunk) => Form::Binary,
            _ => Form::Bytes,
        });
        match form {
            Form::Bytes => Some(chunk),
            Form::Binary => None,
            Form::Utf16(decoder) => {
                self.decoded.clear();
                self.decoded.reserve(decoder.max_utf8_buffer_length(chunk.len())?);
                let _ = decoder.decode_to_string(chunk, &mut self.decoded, false);
                Some(self.decoded.as_bytes())
            }
        }
    }
}

/// A NUL does not decide, since logs have stray ones. A tenth of random bytes are other control characters.
fn is_binary(bytes: &[u8]) -> bool {
    const MAGIC: &[&[u8]] = &[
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
    let head = upto(bytes, 8192);
    let controls = head.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31)).count();
    // A report is text, whatever its tests printed into it.
    let report = [&b"<?xml"[..], b"<testsuite", b"{\"", b"{\n", b"{\r\n"]
        .iter()
        .any(|start| head.strip_prefix(UTF8_BOM).unwrap_or(head).starts_with(start));
    MAGIC.iter().any(|magic| head.starts_with(magic)) || (!report && controls >= 8 && controls * 25 > head.len())
}
