//! Files that hold a message and its signature: OpenPGP's clear-signed text, and signify's embedded form.
//!
//! The format that reads the message and the scheme that verifies it both come here, so they see the same bytes.

use crate::util::text;

const CLEAR_SIGNED: &[u8] = b"-----BEGIN PGP SIGNED MESSAGE-----";
const SIGNATURE_BEGIN: &[u8] = b"-----BEGIN PGP SIGNATURE-----";
const SIGNATURE_END: &[u8] = b"-----END PGP SIGNATURE-----";
const COMMENT: &[u8] = b"untrusted comment:";

pub struct Inline {
    /// Exactly the bytes that are signed.
    pub message: Vec<u8>,
    /// How many lines of the file come before the message.
    pub lines_before: usize,
    pub(super) signature: Vec<u8>,
    pub(super) is_openpgp: bool,
}

/// A line of the file, and what is wrong there.
pub type InlineError = (usize, &'static str);

/// Nothing, if the file has neither form.
pub fn split(bytes: &[u8]) -> Option<Result<Inline, InlineError>> {
    let bytes = &*text::utf8_or_raw(bytes);
    if let Some((signature, message)) = split_signify(bytes) {
        let (signature, message) = (signature.to_vec(), message.to_vec());
        return Some(Ok(Inline { message, lines_before: 2, signature, is_openpgp: false }));
    }
    let starts_a_line = |at: &usize| matches!(text::upto(bytes, *at).last(), None | Some(b'\n'));
    memchr::memmem::find_iter(bytes, CLEAR_SIGNED).find(starts_a_line)?;
    Some(split_clear_signed(bytes))
}

/// As much of the message as the start of a file shows, or that start itself. It only serves to tell a format.
pub fn preview(head: &str) -> &str {
    if let Some((signature, _)) = split_signify(head.as_bytes()) {
        return head.get(signature.len()..).unwrap_or_default();
    }
    if !head.trim_start().as_bytes().starts_with(CLEAR_SIGNED) {
        return head;
    }
    let head = head.trim_start();
    let header: usize = head.split_inclusive('\n').take_while(|line| !line.trim().is_empty()).map(str::len).sum();
    let rest = head.get(header..).unwrap_or_default();
    rest.find("-----BEGIN").and_then(|end| rest.get(..end)).unwrap_or(rest)
}

/// The two lines of a signature, and what follows them.
fn split_signify(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    if !bytes.starts_with(COMMENT) {
        return None;
    }
    let (signature, message) = bytes.split_at(memchr::memchr_iter(b'\n', bytes).nth(1)? + 1);
    let start = message.trim_ascii_start();
    let is_detached = start.is_empty() || start.starts_with(b"trusted comment:") || start.starts_with(COMMENT);
    let has_signature = signature.split(|byte| *byte == b'\n').nth(1)?.starts_with(b"RW");
    if is_detached || !has_signature { None } else { Some((signature, message)) }
}

/// Follows section 7 of RFC 9580.
fn split_clear_signed(bytes: &[u8]) -> Result<Inline, InlineError> {
    const OUTSIDE: &str = "it is text outside the signed part, which anyone could have added";
    let mut lines = (1..).zip(bytes.split(|byte| *byte == b'\n').map(without_trailing_blanks));
    let cut_short = || (text::line_at(bytes, bytes.len()), "the signed text is cut short");
    let (number, first) = lines.find(|(_, line)| !line.is_empty()).ok_or_else(cut_short)?;
    if first != CLEAR_SIGNED {
        return Err((number, OUTSIDE));
    }
    let lines_before = loop {
        match lines.next().ok_or_else(cut_short)? {
            (number, []) => break number,
            (_, line) if line.strip_prefix(b"Hash:").is_some_and(is_list_of_names) => {}
            (number, _) => return Err((number, OUTSIDE)),
        }
    };

    let mut message = Vec::new();
    loop {
        match lines.next().ok_or_else(cut_short)? {
            (_, SIGNATURE_BEGIN) => break,
            // An escaped empty line has lost its space by now.
            (_, b"-") => {}
            (_, [b'-', b' ', line @ ..]) => message.extend(line),
            (number, [b'-', ..]) => return Err((number, "a signed line that starts with `-` must be escaped")),
            (_, line) => message.extend(line),
        }
        message.extend(b"\r\n");
    }
    message.truncate(message.len().saturating_sub(2));

    let mut signature = [SIGNATURE_BEGIN, b"\n"].concat();
    loop {
        let (_, line) = lines.next().ok_or_else(cut_short)?;
        signature.extend([line, b"\n"].concat());
        if line == SIGNATURE_END {
            break;
        }
    }
    match lines.find(|(_, line)| !line.is_empty()) {
        Some((number, _)) => Err((number, OUTSIDE)),
        None => Ok(Inline { message, lines_before, signature, is_openpgp: true }),
    }
}

fn without_trailing_blanks(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b' ' | b'\t' | b'\r'] = line {
        line = rest;
    }
    line
}

fn is_list_of_names(text: &[u8]) -> bool {
    let is_name =
        |name: &[u8]| name.len() <= 12 && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    text.split(|byte| *byte == b',').all(|name| is_name(name.trim_ascii()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_header_has_only_short_names() {
        assert!(is_list_of_names(b"SHA256, SHA3-512"));
        assert!(!is_list_of_names(b"SHA256, $(x)") && !is_list_of_names(b"TheReleaseIsWithdrawn"));
    }
}
