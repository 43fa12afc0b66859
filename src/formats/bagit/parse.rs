//! The tag files of a bag: RFC 8493, and the drafts before it.

use std::borrow::Cow;

use encoding_rs::Encoding;

use crate::util::digest::{Algorithm, Digest};
use crate::util::text;

pub const DECLARATION: &str = "bagit.txt";
pub const INFO: &str = "bag-info.txt";
pub const FETCH: &str = "fetch.txt";

/// A line's number, and why it cannot be read.
pub type LineError = (usize, &'static str);

#[derive(Debug)]
pub struct Declaration {
    pub version: String,
    encoding: TagEncoding,
}

#[derive(Clone, Copy, Debug)]
enum TagEncoding {
    /// This is a case of its own, because encoding_rs would read the label as windows-1252.
    Latin1,
    /// The byte order is told from the byte-order mark, or else from where the NUL bytes are.
    Utf16,
    Other(&'static Encoding),
}

/// A payload manifest lists the files in `data/`, and a tag manifest lists the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ManifestKind {
    Payload,
    Tag,
}

pub struct ManifestLine {
    pub digest: Digest,
    pub path: String,
    pub starred: bool,
}

pub fn is_payload(path: &str) -> bool {
    path.starts_with("data/")
}

/// Lines end in LF, CR or CRLF.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all = text.lines().flat_map(|line| line.split('\r'));
    (1..).zip(all).filter(|(_, line)| !line.trim().is_empty())
}

/// Parses the names `manifest-ALG.txt` and `tagmanifest-ALG.txt` into what the manifest lists and its algorithm.
pub fn manifest_kind(name: &str) -> Option<(ManifestKind, &str)> {
    let (kind, rest) = match name.strip_prefix("tag") {
        Some(rest) => (ManifestKind::Tag, rest),
        None => (ManifestKind::Payload, name),
    };
    Some((kind, rest.strip_prefix("manifest-")?.strip_suffix(".txt")?))
}

impl Declaration {
    pub fn parse(bytes: &[u8]) -> Result<Self, LineError> {
        if bytes.starts_with(text::UTF8_BOM) || text::encoding_of(bytes) != encoding_rs::UTF_8 {
            return Err((1, "expected UTF-8 without a byte-order mark"));
        }
        let declaration = text::decode(bytes);
        if declaration.is_malformed {
            return Err((1, "expected UTF-8"));
        }
        let mut lines = lines(&declaration.text);
        let mut value = |label: &str| lines.next()?.1.strip_prefix(label)?.strip_prefix([' ', '\t']).map(str::trim_end);
        let known = |version: &&str| ["1.0", "0.97", "0.96", "0.95", "0.94", "0.93"].contains(version);
        let version =
            value("BagIt-Version:").filter(known).ok_or((1, "expected `BagIt-Version: 1.0`, or 0.93 to 0.97"))?;
        let label = value("Tag-File-Character-Encoding:")
            .ok_or((2, "expected `Tag-File-Character-Encoding: ` and an encoding"))?;
        let encoding = match label.to_ascii_lowercase().as_str() {
            "iso-8859-1" | "latin1" => TagEncoding::Latin1,
            "utf-16" => TagEncoding::Utf16,
            label => TagEncoding::Other(
                Encoding::for_label_no_replacement(label.as_bytes()).ok_or((2, "the encoding is not known"))?,
            ),
        };
        if let Some((number, _)) = lines.next() {
            return Err((number, "expected only two lines"));
        }
        Ok(Self { version: version.to_owned(), encoding })
    }

    /// The declaration that we assume when the real one is broken, so that the same run reports other errors too.
    pub fn assumed() -> Self {
        Self { version: "0.97".into(), encoding: TagEncoding::Other(encoding_rs::UTF_8) }
    }

    pub fn is_rfc(&self) -> bool {
        self.version == "1.0"
    }

    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Option<Cow<'a, str>> {
        let encoding = match self.encoding {
            TagEncoding::Latin1 => return Some(encoding_rs::mem::decode_latin1(bytes)),
            TagEncoding::Utf16 if text::encoding_of(bytes) == encoding_rs::UTF_16LE => encoding_rs::UTF_16LE,
            TagEncoding::Utf16 => encoding_rs::UTF_16BE,
            TagEncoding::Other(encoding) => encoding,
        };
        let (text, malformed) = encoding.decode_with_bom_removal(bytes);
        if malformed || text.contains('\0') { None } else { Some(text) }
    }

    pub fn manifest<'a>(
        &'a self,
        text: &'a str,
        algorithm: Algorithm,
    ) -> impl Iterator<Item = Result<(usize, ManifestLine), LineError>> {
        lines(text).map(move |(number, line)| {
            let (hex, path) = split_first_word(line).ok_or((number, "expected a checksum and a path"))?;
            let digest = Digest::parse(algorithm, hex)
                .ok_or((number, "its checksum does not match the manifest's algorithm"))?;
            let starred = path.starts_with('*');
            let path = self.path(path.strip_prefix('*').unwrap_or(path));
            Ok((number, ManifestLine { digest, path, starred }))
        })
    }

    /// The paths that `fetch.txt` names.
    pub fn fetched<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Result<(usize, String), LineError>> {
        lines(text).map(|(number, line)| {
            let error = (number, "expected a URL, a length or `-`, and a path");
            let (_url, rest) = split_first_word(line).ok_or(error)?;
            let (length, path) = split_first_word(rest).ok_or(error)?;
            if length != "-" && length.parse::<u64>().is_err() {
                return Err(error);
            }
            Ok((number, self.path(path)))
        })
    }

    /// The labels and values of `bag-info.txt`, without the lines that continue a value.
    pub fn info<'a>(&self, text: &'a str) -> impl Iterator<Item = Result<(usize, &'a str, &'a str), LineError>> {
        let strict = self.is_rfc();
        let starts = lines(text).enumerate().filter(|(index, (_, line))| *index == 0 || !line.starts_with([' ', '\t']));
        starts.map(move |(_, (number, line))| {
            let (label, value) = line
                .split_once(':')
                .filter(|(label, _)| !label.trim().is_empty())
                .ok_or((number, "expected `Label: value`"))?;
            if strict && label.trim() != label {
                return Err((number, "expected no space around the label"));
            }
            Ok((number, label.trim(), value.trim()))
        })
    }

    /// From version 1.0, CR, LF and `%` are percent-encoded in a path. Earlier versions encode nothing.
    fn path(&self, written: &str) -> String {
        if self.is_rfc() && written.contains('%') {
            decode_line_breaks(written).replace("%25", "%")
        } else {
            written.to_owned()
        }
    }
}

pub fn decode_line_breaks(path: &str) -> String {
    path.replace("%0A", "\n").replace("%0a", "\n").replace("%0D", "\r").replace("%0d", "\r")
}

fn split_first_word(line: &str) -> Option<(&str, &str)> {
    let (first, rest) = line.trim_start().split_once([' ', '\t'])?;
    let rest = rest.trim_start_matches([' ', '\t']);
    if rest.is_empty() { None } else { Some((first, rest)) }
}

/// Parses the value of `Payload-Oxum`, which is `BYTES.FILES`.
pub fn oxum(value: &str) -> Option<(u64, usize)> {
    // Rust's `parse` accepts a leading `+`, but BagIt does not.
    if value.contains('+') {
        return None;
    }
    let (bytes, files) = value.split_once('.')?;
    Some((bytes.parse().ok()?, files.parse().ok()?))
}
