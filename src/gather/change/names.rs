//! The names of files, as the headers of a diff write them.

use crate::util::limits;
use crate::util::text::{from, upto};

/// The longest end of `other` that `one` has too, in whole parts.
pub fn shared_end<'a>(one: &str, other: &'a str) -> &'a str {
    let shared = one.rsplit('/').zip(other.rsplit('/')).take_while(|(own, others)| own == others);
    let length = shared.map(|(part, _)| part.len() + 1).sum::<usize>().saturating_sub(1);
    other.get(other.len() - length..).unwrap_or_default()
}

/// Two names with `between` between them, which either may also hold. They are cut where they end most alike.
pub fn pair(text: &[u8], between: &[u8]) -> Option<(String, String)> {
    limits::PATH_BYTES.check(text.len() / 2).ok()?;
    let cuts = memchr::memmem::find_iter(text, between).take(64);
    let pairs = cuts.filter_map(|at| Some((one(upto(text, at))?, one(from(text, at + between.len()))?)));
    pairs.max_by_key(|(old, new)| shared_end(old, new).len())
}

/// A name, which may stand in quotes with the escapes of C. Without quotes, a backslash is the separator of Windows.
pub fn one(text: &[u8]) -> Option<String> {
    limits::PATH_BYTES.check(text.len() / 4).ok()?;
    let name = match text.strip_prefix(b"\"") {
        Some(quoted) => String::from_utf8_lossy(&unescape(quoted.strip_suffix(b"\"")?)?).into_owned(),
        None => String::from_utf8_lossy(text).replace('\\', "/"),
    };
    Some(name.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/"))
}

fn unescape(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match text {
            [] => return Some(bytes),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), rest)
            }
            [b'\\', letter, rest @ ..] => {
                let known = b"abtnvfr\"\\".iter().position(|known| known == letter)?;
                (*b"\x07\x08\t\n\x0b\x0c\r\"\\".get(known)?, rest)
            }
            [b'"' | b'\\', ..] => return None,
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        text = rest;
    }
}
