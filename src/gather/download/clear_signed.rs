//! A download that holds its own signature.

use crate::gather::{Gatherer, signatures};
use crate::trust::{Attempt, Context, SignatureError, Source};

const BEGIN: &[u8] = b"-----BEGIN PGP SIGNED MESSAGE-----";
const SIGNATURE: &[u8] = b"\n-----BEGIN PGP SIGNATURE-----";

/// Programs write a `Version` and a `Comment` or two.
const MOST_HEADERS: usize = 4;
const LONGEST_HEADER: usize = 120;

pub fn is_start(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(BEGIN)
}

#[derive(Default)]
pub struct OwnSignatures {
    pub attempts: Vec<Attempt>,
    /// Whether their armour has a comment, which they do not cover.
    pub has_comment: bool,
}

pub fn verify(path: &str, bytes: &[u8], context: &Context, gatherer: &Gatherer<'_>) -> OwnSignatures {
    let mut attempts = signatures::verify_inline(path, bytes, &gatherer.trust, Source::Beside, context);
    let headers = headers(bytes);
    for attempt in attempts.iter_mut().filter(|attempt| headers.is_none() && attempt.result.is_ok()) {
        attempt.result = Err(SignatureError::Damaged("its armour has text that anyone could have added".into()));
    }
    OwnSignatures { attempts, has_comment: headers.is_some_and(|headers| headers > 0) }
}

/// How many headers the armour has. Nothing, if it has anything but plain headers and base64: it is a part of the file
/// that nobody has signed, and must not hold what a shell or a browser would run.
fn headers(bytes: &[u8]) -> Option<usize> {
    let armour = bytes.get(memchr::memmem::find(bytes, SIGNATURE)? + SIGNATURE.len()..)?;
    let mut lines = armour.split(|byte| *byte == b'\n').skip(1).map(<[u8]>::trim_ascii_end).peekable();
    let has_only =
        |line: &[u8], others: &[u8]| line.iter().all(|byte| byte.is_ascii_alphanumeric() || others.contains(byte));
    let mut headers = 0;
    while let Some(line) = lines.next_if(|line| line.starts_with(b"Version: ") || line.starts_with(b"Comment: ")) {
        headers += 1;
        if headers > MOST_HEADERS || line.len() > LONGEST_HEADER || !has_only(line, b" .,:/-_+=@()") {
            return None;
        }
    }
    let mut data = lines.filter(|line| !line.is_empty()).take_while(|line| !line.starts_with(b"-----END")).peekable();
    while data.next_if(|line| has_only(line, b"+/")).is_some() {}
    // After the padding only the checksum may follow, since a decoder would not look at anything else there.
    data.next_if(|line| line.ends_with(b"=") && has_only(line, b"+/="));
    data.next_if(|line| line.len() == 5 && line.starts_with(b"=") && has_only(line, b"+/="));
    data.next().is_none().then_some(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_armour_holds_only_a_few_plain_headers_and_base64() {
        let of = |lines: &str| {
            headers(format!("text\n-----BEGIN PGP SIGNATURE-----\n{lines}\n-----END PGP SIGNATURE-----\n").as_bytes())
        };
        let comment = |length: usize| format!("{:x<length$}\n", "Comment: ");
        assert_eq!(of("\nAAAA\nAA==\n=AAAA"), Some(0));
        assert_eq!(of(&comment(LONGEST_HEADER).repeat(MOST_HEADERS)), Some(MOST_HEADERS));
        for lines in [
            &comment(LONGEST_HEADER + 1),
            &comment(10).repeat(MOST_HEADERS + 1),
            "AAAA\n$(x)=",
            "AA==\n=$(x)",
            "AA==\n=AAAAA",
            "AA==\nAAAAA",
        ] {
            assert_eq!(of(lines), None, "{lines}");
        }
    }
}
