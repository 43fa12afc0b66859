//! Text as editors save it, and small wording helpers.

use std::borrow::Cow;

pub const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

/// The UTF-16 encoding that a file's first bytes announce or betray.
pub fn utf16_of(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    }
}

/// The file as UTF-8 without a byte-order mark, if it was UTF-8 or well-formed UTF-16. Other bytes stay as they are.
pub fn to_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    match utf16_of(bytes).map(|encoding| encoding.decode_with_bom_removal(bytes)) {
        Some((text, false)) => Cow::Owned(text.into_owned().into_bytes()),
        _ => Cow::Borrowed(bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes)),
    }
}

/// `bytes[at..]`, or nothing past the end.
pub fn from(bytes: &[u8], at: usize) -> &[u8] {
    bytes.get(at..).unwrap_or_default()
}

/// `bytes[..at]`, or everything past the end.
pub fn upto(bytes: &[u8], at: usize) -> &[u8] {
    bytes.get(..at).unwrap_or(bytes)
}

/// `1 entry`, `2 entries`.
pub fn count(amount: usize, noun: &str) -> String {
    match (amount, noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e']))) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{amount} {stem}ies"),
        _ => format!("{amount} {noun}s"),
    }
}
