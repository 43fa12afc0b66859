//! Finds a private key whose lines are separate strings. Only its header looks like a secret, so masking
//! each string by itself would show the rest.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::binary::looks_random;
use super::{Class, hits_in};

/// Every header and every END line of a private key holds these words.
const KEY_LABEL: &str = "PRIVATE KEY";

/// The fixed text near the start of a private key's base64, by which it is known even without its header.
pub(super) const KEY_BODY_STARTS: [&str; 7] = [
    // OpenSSH.
    "b3BlbnNzaC1rZXktdjEAAAAA",
    // minisign, with and without a password.
    "RWRTY0Iy",
    "RWQAAEIy",
    // PKCS #8, for Ed25519, P-256 and RSA.
    "MC4CAQAwBQYDK2VwBCIEI",
    "AgEGCCqGSM49AwEHBG0wawIBAQQg",
    "IBADANBgkqhkiG9w0BAQEFAASC",
    // SEC 1, for P-256.
    "MHcCAQEEI",
];

static KEY_MARKS: LazyLock<Vec<Finder<'static>>> =
    LazyLock::new(|| KEY_BODY_STARTS.into_iter().chain([KEY_LABEL]).map(Finder::new).collect());

/// Tools write lines of 64 to 76 characters, and every key has at least one full line.
pub(super) const SHORTEST_KEY_LINE: usize = 32;

/// False if no part of the text can be the start or the end of a private key.
pub fn may_hold_key(text: &str) -> bool {
    KEY_MARKS.iter().any(|mark| mark.find(text.as_bytes()).is_some())
}

/// The first line of a key's base64 counts as its header too, since someone may have cut the real one off.
pub fn holds_key_header(text: &str) -> bool {
    may_hold_key(text) && hits_in(text).iter().any(|hit| hit.rule.class == Class::Key)
}

/// The string with the header of a key that goes on in other strings. Their order does not matter,
/// since a tool may have sorted them.
pub fn header_of_split_key<'a, T>(strings: impl Iterator<Item = (T, &'a str)>) -> Option<T> {
    let mut header = None;
    let (mut has_line_with_header, mut has_separate_line, mut has_separate_end) = (false, false, false);
    for (id, text) in strings {
        if !holds_key_header(text) {
            has_separate_line = has_separate_line || holds_key_line(text);
            has_separate_end |= text.contains(KEY_LABEL) && text.contains("END ");
        } else if !holds_end_of_last_key(text) {
            has_line_with_header |= holds_key_line(text);
            header.get_or_insert(id);
        }
    }
    if has_separate_line || (has_line_with_header && has_separate_end) { header } else { None }
}

fn holds_end_of_last_key(text: &str) -> bool {
    text.rfind("-END ") > text.rfind("BEGIN ")
}

/// Whether the text is a line of base64, or has a random one among other words. A digest in hex is neither.
fn holds_key_line(text: &str) -> bool {
    let text = text.trim();
    let is_line = |run: &str| {
        run.len() >= SHORTEST_KEY_LINE
            && run.contains(|c: char| c.is_ascii_uppercase())
            && run.contains(|c: char| !c.is_ascii_hexdigit())
            && (run == text || looks_random(run.as_bytes()))
    };
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c)).any(is_line)
}
