//! Checksum lists, as GNU coreutils, BSD, shasum, rhash and OpenSSL write them.

use crate::util::digest::{Algorithm, Digest};
use crate::util::text::Decoded;

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub digest: Digest,
    /// Absent for a lone digest.
    pub path: Option<String>,
}

/// `sha256sum -z` ends its lines with NUL, and its names may then hold a line break.
fn separator(text: &str) -> char {
    if text.ends_with('\0') {
        return '\0';
    }
    ['\n', '\r', '\0'].into_iter().find(|end| text.contains(*end)).unwrap_or('\n')
}

pub fn line_count(text: &str) -> usize {
    memchr::memchr_iter(separator(text) as u8, text.as_bytes()).count()
}

/// The lines that are neither blank nor comments, with their numbers.
pub fn lines<'a>(list: &'a Decoded<'_>) -> impl Iterator<Item = (usize, Result<Line, &'static str>)> + 'a {
    let all = list.text.split(separator(&list.text));
    // If several lists were concatenated, each of them may still begin with a byte-order mark.
    let trimmed = all.map(|line| line.strip_prefix('\u{feff}').unwrap_or(line).trim_ascii_start());
    let is_malformed = list.is_malformed;
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(move |(number, line)| {
        if is_malformed && line.contains(char::REPLACEMENT_CHARACTER) {
            return (number, Err("it is not UTF-8"));
        }
        (number, parse(line).map_err(|why| explain_other_layout(line).unwrap_or(why)))
    })
}

fn parse(line: &str) -> Result<Line, &'static str> {
    let line = line.strip_suffix('\r').unwrap_or(line);
    // A backslash before the line says that the name in it is escaped.
    let is_escaped = line.starts_with('\\');
    let line = line.strip_prefix('\\').unwrap_or(line);
    let first_space = memchr::memchr2(b' ', b'\t', line.as_bytes()).unwrap_or(line.len());
    let (digest, path) = match line.split_at_checked(first_space) {
        Some((hex, rest)) if hex.bytes().take(8).all(|byte| byte.is_ascii_hexdigit()) => parse_gnu(hex, rest)?,
        _ => parse_bsd(line)?,
    };
    let path = match path {
        Some(path) if is_escaped => Some(unescape(path)?),
        path => path.map(str::to_owned),
    };
    Ok(Line { digest, path })
}

fn digest_by_length(hex: &str) -> Option<Digest> {
    Algorithm::ALL.into_iter().find_map(|algorithm| Digest::parse(algorithm, hex))
}

/// Recognises what Windows tools print, or people type, in place of a list, and says how to correct it.
fn explain_other_layout(line: &str) -> Option<&'static str> {
    let is_digest = |word: &str| digest_by_length(word).is_some();
    let line = line.get(..line.floor_char_boundary(4096))?;
    Some(match line.split_whitespace().collect::<Vec<_>>().as_slice() {
        [name, "hash", "of", ..] if Algorithm::named(name).is_some() => "it is certutil's output; write `DIGEST  NAME`",
        [name, hex, _, ..] if Algorithm::named(name).is_some() && is_digest(hex) => {
            "it is a row of Get-FileHash; write `DIGEST  NAME`, with the name as seen from the list"
        }
        [_, .., hex] if is_digest(hex) && !line.contains('(') => {
            "it has the name before the digest; write `DIGEST  NAME`"
        }
        _ => return None,
    })
}

/// `DIGEST  NAME`, with `*` for the second space in binary mode. BSD's `md5 -r` writes only one space.
fn parse_gnu<'a>(hex: &str, rest: &'a str) -> Result<(Digest, Option<&'a str>), &'static str> {
    let digest = digest_by_length(hex).ok_or("its digest is none of MD5, SHA-1 and SHA-2 in hex")?;
    if rest.trim().is_empty() {
        return Ok((digest, None));
    }
    let rest = rest.get(1..).unwrap_or_default();
    let path = rest.strip_prefix([' ', '*']).unwrap_or(rest);
    // `sha256sum < file` names its input `-`.
    Ok((digest, if path == "-" { None } else { Some(path) }))
}

/// `ALGORITHM (NAME) = DIGEST`.
fn parse_bsd(line: &str) -> Result<(Digest, Option<&str>), &'static str> {
    let shape = line.split_once('(').and_then(|(name, rest)| {
        let (path, hex) = rest.rsplit_once('=')?;
        Some((name.trim_end(), path.trim_end().strip_suffix(')')?, hex.trim()))
    });
    let (name, path, hex) = shape.ok_or("expected `DIGEST  NAME` or `ALGORITHM (NAME) = DIGEST`")?;
    let algorithm = Algorithm::named(name).ok_or("its algorithm is none of MD5, SHA-1 and SHA-2")?;
    Ok((Digest::parse(algorithm, hex).ok_or("its digest does not match its algorithm")?, Some(path)))
}

fn unescape(name: &str) -> Result<String, &'static str> {
    let (mut plain, mut chars) = (String::new(), name.chars());
    while let Some(c) = chars.next() {
        if c != '\\' {
            plain.push(c);
            continue;
        }
        plain.push(match chars.next() {
            Some('\\') => '\\',
            Some('n') => '\n',
            Some('r') => '\r',
            _ => return Err("its name has an escape other than \\\\, \\n and \\r"),
        });
    }
    Ok(plain)
}

/// The file that a list called `NAME.sha256` is about.
pub fn subject_of(list: &str) -> Option<&str> {
    let (subject, ending) = list.rsplit_once('.')?;
    let is_algorithm = Algorithm::named(ending.to_ascii_lowercase().trim_end_matches("sum")).is_some();
    is_algorithm.then_some(subject)
}

/// Whether the name is like `SHA256SUMS`, `md5sum.txt`, `app_1.0_checksums.txt` or `app.tar.gz.sha256`.
pub fn is_usual_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let stem = name.strip_suffix(".txt").unwrap_or(&name);
    let last_word = stem.rsplit(['.', '_', '-']).next().unwrap_or_default();
    let summed = last_word.strip_suffix("sums").or_else(|| last_word.strip_suffix("sum"));
    subject_of(stem).is_some()
        || last_word.starts_with("shasums")
        || summed.is_some_and(|what| what == "check" || Algorithm::named(what).is_some())
}

/// The algorithm in a list's name, if it is one that we do not support. Its digests are as long as those of SHA-2,
/// so they would otherwise be reported as mismatches without a reason.
pub fn unsupported_algorithm(list: &str) -> Option<&'static str> {
    let list = list.to_ascii_lowercase();
    let mut words = list.split(|c: char| !c.is_ascii_alphanumeric());
    words.find_map(|word| match word.trim_end_matches("sums").trim_end_matches("sum") {
        "b2" | "blake2" | "blake2b" => Some("BLAKE2"),
        "b3" | "blake3" => Some("BLAKE3"),
        "sha3" => Some("SHA-3"),
        _ => None,
    })
}
