//! Text as editors save it, and small wording helpers.

use std::borrow::Cow;

use encoding_rs::Encoding;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use unicode_normalization::UnicodeNormalization;

pub const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

pub const LFS_HELP: &str =
    "This is a Git LFS pointer, not the file that it stands for. Run `git lfs pull`, and verify the checkout.";

pub fn is_lfs_pointer(head: &[u8]) -> bool {
    head.len() < 1024 && head.starts_with(b"version https://git-lfs.github.com/spec/")
}

/// Whether a text is what a server sends in place of a file that is not there.
pub fn is_web_page(text: &str) -> bool {
    let start = upto(text.trim_start().as_bytes(), 16).to_ascii_lowercase();
    start.starts_with(b"<!doctype html") || start.starts_with(b"<html")
}

/// A file's text, without its byte-order mark.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    /// Some bytes were not valid in the file's encoding, and U+FFFD stands in their place.
    pub is_malformed: bool,
}

/// The one way in which a file's bytes become text. Well-formed UTF-8 is borrowed, not copied.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, is_malformed) = encoding_of(bytes).decode_with_bom_removal(bytes);
    Decoded { text, is_malformed }
}

/// For text that is signed: without the mark or the UTF-16 that an editor added, but otherwise byte for byte.
pub fn utf8_or_raw(bytes: &[u8]) -> Cow<'_, [u8]> {
    match decode(bytes) {
        Decoded { is_malformed: true, .. } => Cow::Borrowed(bytes),
        Decoded { text: Cow::Borrowed(text), .. } => Cow::Borrowed(text.as_bytes()),
        Decoded { text: Cow::Owned(text), .. } => Cow::Owned(text.into_bytes()),
    }
}

/// The encoding of a file that starts with `bytes`: UTF-8, unless a byte-order mark says UTF-16.
///
/// Some Windows tools write UTF-16 without a mark, and lists and reports that were stored that way must keep
/// opening. So two ASCII characters that each have a NUL beside them also mean UTF-16. No UTF-8 text starts so.
pub fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    match bytes {
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => encoding_rs::UTF_16BE,
        _ => encoding_rs::UTF_8,
    }
}

/// The Unicode normal form in which names are compared.
pub fn nfc(name: &str) -> String {
    name.nfc().collect()
}

/// The line, from 1, that a byte is on.
pub fn line_at(bytes: &[u8], at: usize) -> usize {
    memchr::memchr_iter(b'\n', upto(bytes, at)).count() + 1
}

/// How many lines end in LF, CR or both.
pub fn line_count(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count().max(memchr::memchr_iter(b'\r', bytes).count())
}

/// Base64 in either alphabet, with or without padding and line breaks.
pub fn base64(text: &[u8]) -> Option<Vec<u8>> {
    use base64::Engine;
    let standard = |byte: &u8| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => *other,
    };
    let mut plain: Vec<u8> = text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(standard).collect();
    while plain.pop_if(|byte| *byte == b'=').is_some() {}
    base64::engine::general_purpose::STANDARD_NO_PAD.decode(plain).ok()
}

/// A path as it stands in a URL.
pub fn percent_encode(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    percent_encoding::utf8_percent_encode(path, ESCAPED).to_string()
}

/// Strict UTF-8 without its byte-order mark. Unlike [`decode`], it makes no copy of a file that may be very large.
pub fn into_utf8(mut bytes: Vec<u8>) -> Result<String, std::string::FromUtf8Error> {
    if bytes.starts_with(UTF8_BOM) {
        bytes.drain(..UTF8_BOM.len());
    }
    String::from_utf8(bytes)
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

/// Lower-case letters and digits in groups joined by `-`.
pub fn slug(text: &str) -> String {
    let plain: String = text.nfd().filter(|c| !unicode_normalization::char::is_combining_mark(*c)).collect();
    ascii_slug(&plain)
}

/// The same, where a letter with an accent separates two groups.
pub fn ascii_slug(text: &str) -> String {
    let mut slug = String::new();
    for group in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|group| !group.is_empty()) {
        slug.extend([if slug.is_empty() { "" } else { "-" }, group]);
    }
    slug.make_ascii_lowercase();
    slug
}

/// The folders on the way to a path, from the outermost.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').filter_map(|(at, _)| path.get(..at))
}
