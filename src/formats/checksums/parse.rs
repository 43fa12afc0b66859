//! Checksum lists, as GNU coreutils, BSD, shasum, rhash and OpenSSL write them.

use super::names;
use super::tools::{self, Read};
use crate::util::digest::{Algorithm, Digest};
use crate::util::text::{self, Decoded};

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub digest: Digest,
    /// Absent for a lone digest.
    pub path: Option<String>,
    /// Whether the algorithm was only told from the length, so that another of that length may be meant.
    pub is_guessed: bool,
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

/// Cuts a list in two, between two lines that are each a whole record. It also gives the number of lines before the cut.
pub fn halves<'a>(list: &'a Decoded<'_>) -> Option<(Decoded<'a>, usize, Decoded<'a>)> {
    let (text, end) = (&*list.text, separator(&list.text));
    let middle = text.floor_char_boundary(text.len() / 2);
    let (first, second) = text.split_at_checked(middle + text.get(middle..)?.find(end)? + 1)?;
    let is_whole = |line: Option<&str>| line.is_some_and(|line| parse(line).is_ok_and(|line| line.path.is_some()));
    let is_between_records = is_whole(first.rsplit(end).nth(1)) && is_whole(second.split(end).next());
    let part = |text: &'a str| Decoded { text: text.into(), is_malformed: list.is_malformed };
    (is_between_records && separator(first) == end && separator(second) == end)
        .then(|| (part(first), line_count(first), part(second)))
}

/// The checksums of a list of this name, with the numbers of their lines. Blank lines and comments are left out.
pub fn lines<'a>(
    name: &'a str,
    list: &'a Decoded<'_>,
) -> impl Iterator<Item = (usize, Result<Line, &'static str>)> + 'a {
    // If several lists were concatenated, each of them may still begin with a byte-order mark.
    let all = list.text.split(separator(&list.text)).map(|line| line.strip_prefix('\u{feff}').unwrap_or(line));
    let has_content = |(_, line): &(usize, &str)| !matches!(line.trim_ascii_start().as_bytes(), [] | [b'#', ..]);
    let (mut rest, name) = ((1..).zip(all).filter(has_content).peekable(), ListName::new(name));
    std::iter::from_fn(move || {
        loop {
            let (number, line) = rest.next()?;
            if has_size(line) {
                return Some((number, Err("it has a size before the name, as a line of a Debian index has")));
            }
            let line = line.trim_ascii_start();
            if list.is_malformed && line.contains(char::REPLACEMENT_CHARACTER) {
                return Some((number, Err("it is not UTF-8")));
            }
            let parsed = match parse(line).map_err(|why| (why, tools::read(line, &mut rest))) {
                Ok(line) => Ok(line),
                Err((_, Some(Read::Nothing))) => continue,
                Err((_, Some(Read::Digest(parsed)))) => parsed,
                Err((why, None)) => Err(explain_other_layout(line).unwrap_or(why)),
            };
            return Some((number, parsed.map(|line| name.complete(line))));
        }
    })
}

/// Whether a line is ` DIGEST SIZE NAME`, whose size would pass for the start of a name.
fn has_size(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    line.starts_with([' ', '\t'])
        && words.next().and_then(digest_by_length).is_some()
        && words.next().is_some_and(|size| size.bytes().all(|byte| byte.is_ascii_digit()))
        && words.next().is_some()
}

/// What a list's name says that its lines may leave out.
struct ListName<'a> {
    subject: Option<&'a str>,
    algorithms: Vec<Algorithm>,
}

impl<'a> ListName<'a> {
    fn new(name: &'a str) -> Self {
        Self { subject: names::subject_of(name), algorithms: names::algorithms_of(name) }
    }

    fn complete(&self, Line { mut digest, mut path, mut is_guessed }: Line) -> Line {
        let by_length = digest.algorithm();
        is_guessed &= !by_length.is_weak();
        if is_guessed
            && let Some(&named) = self.algorithms.iter().find(|named| named.hex_digits() == by_length.hex_digits())
        {
            // A word such as `b2` may also be a part of a version, so only the name of SHA-2 rules the others out.
            (digest, is_guessed) = (digest.taken_as(named), named != by_length);
        }
        // These are the names that tools give their standard input.
        if matches!((path.as_deref(), self.subject), (None | Some("(stdin)"), _) | (Some("stdin"), Some(_))) {
            path = self.subject.map(str::to_owned);
        }
        Line { digest, path, is_guessed }
    }
}

fn parse(line: &str) -> Result<Line, &'static str> {
    let line = line.strip_suffix('\r').unwrap_or(line);
    // A backslash before the line says that the name in it is escaped.
    let is_escaped = line.starts_with('\\');
    let line = line.strip_prefix('\\').unwrap_or(line);
    let first_space = memchr::memchr2(b' ', b'\t', line.as_bytes()).unwrap_or(line.len());
    let ((digest, path), is_guessed) = match line.split_at_checked(first_space) {
        Some((hex, rest)) if hex.bytes().take(8).all(|byte| byte.is_ascii_hexdigit()) => (parse_gnu(hex, rest)?, true),
        // Older versions of OpenSSL name no algorithm for their standard input.
        Some(("(stdin)=", hex)) => (parse_gnu(hex.trim(), "")?, true),
        _ => (parse_bsd(line)?, false),
    };
    let path = match path {
        Some(path) if is_escaped => Some(unescape(path)?),
        path => path.map(str::to_owned),
    };
    Ok(Line { digest, path, is_guessed })
}

pub fn digest_by_length(hex: &str) -> Option<Digest> {
    Algorithm::COMMON.into_iter().find_map(|algorithm| Digest::parse(algorithm, hex))
}

/// Recognises what people type in place of a list, and says how to correct it.
fn explain_other_layout(line: &str) -> Option<&'static str> {
    let (_, last_word) = line.trim_end().rsplit_once([' ', '\t'])?;
    let has_name_first = digest_by_length(last_word).is_some() && !line.contains('(');
    has_name_first.then_some("it has the name before the digest; write `DIGEST  NAME`")
}

/// `DIGEST  NAME`, with `*` for the second space in binary mode. BSD's `md5 -r` writes only one space.
fn parse_gnu<'a>(hex: &str, rest: &'a str) -> Result<(Digest, Option<&'a str>), &'static str> {
    let digest = digest_by_length(hex).ok_or("its digest is not in hex, or has the length of no known algorithm")?;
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
    let is_padded = line.trim_end().ends_with('=');
    let line = line.trim_end().trim_end_matches('=');
    let shape = line.split_once('(').and_then(|(name, rest)| {
        let (path, hex) = rest.rsplit_once('=')?;
        Some((name.trim_end(), path.trim_end().strip_suffix(')')?, hex.trim()))
    });
    let (name, path, hex) = shape.ok_or("expected `DIGEST  NAME` or `ALGORITHM (NAME) = DIGEST`")?;
    let algorithm = Algorithm::named_in_list(name)
        .ok_or("its algorithm is none of MD5, SHA-1, SHA-2, SHA-3, BLAKE2b and BLAKE3")?;
    let digest = Digest::parse(algorithm, hex).or_else(|| {
        // OpenBSD's lists of packages are in base64.
        Digest::parse(algorithm, &base16ct::lower::encode_string(&text::base64(hex.as_bytes()).filter(|_| is_padded)?))
    });
    Ok((digest.ok_or("its digest does not match its algorithm")?, Some(path)))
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
