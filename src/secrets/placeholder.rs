//! Tells a stand-in for a secret from the secret.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{is_one_of, leading};
use crate::util::text::{from, upto};

#[expect(clippy::expect_used, reason = "the pattern is a constant, and every test of the scanner compiles it")]
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x-u) ^(?:
            \\?\$\$?[{(] | \{\{ | &lt; | \\u003[cC]
          | (?: <[^<>]*> | \[[A-Za-z\x20_*.:-]+\] | \{[A-Za-z0-9_.]*\} | \([A-Za-z\x20]+\)
              | [A-Za-z0-9_-]{0,12}(?:\*{3,}|\.{3})[A-Za-z0-9]{0,4} | \*+ | [xX]{3,}(?:-[xX]+)* | \#{3,} | _{3,} | -+
              | (?:\xE2\x80[\xA6\xA2]|\xE2\x97\x8F|\xE2\x96\x88)+ | (?:%2[Aa])+
              | (?:\\?\$\$?(?:[A-Z_][A-Z0-9_]*|[A-Za-z_]+[0-9]*|[0-9])[/:]?)+ | \$env:\w+ | %\w+% | %s
              | (?i: [*_]*(?:redacted|masked|hidden|filtered|removed|omitted|scrubbed|sanitized)(?:[*_]+[a-z]*)*
                   | placeholder | null | nil | none | undefined | unset | empty | true | false | n/a
                   | your[-_][a-z_-]+ | [a-z_-]+[-_]here )
            ) [.:!?)\]}]* (?: $ | [\x00-\x20\x22'`\\&;,<] )
        )",
    )
    .expect("the pattern is valid")
});

/// Whether the value at the start of `text` only stands for one.
pub fn is_placeholder(text: &[u8]) -> bool {
    PLACEHOLDER.is_match(upto(text, 256))
}

/// The length of a real value at the start of `text`, with its opening quote.
pub fn real_value(text: &[u8]) -> Option<usize> {
    let quotes: [&[u8]; 6] = [b"\\\"", b"&quot;", b"&#34;", b"\"", b"'", b"`"];
    let quote = quotes.into_iter().find(|quote| text.starts_with(quote)).unwrap_or_default();
    let value = from(text, quote.len());
    // A quote before a separator closes the string that held the name, and opens none.
    let absent = value.first().is_none_or(|byte| *byte <= b' ' || is_one_of(*byte, b"\"'`;,)]}>"))
        || [&b"\\n"[..], b"\\r", b"\\\"", b"</", b"/>", b"&quot;", b"&#"].iter().any(|end| value.starts_with(end));
    // In a shell, backquotes hold a command that gives the value.
    let command = quote == b"`" && leading(value, |byte| byte != b'`' && byte != b'\n').contains(&b' ');
    if absent || command || is_placeholder(value) {
        return None;
    }
    let length = match quote {
        [closing] => leading(value, |byte| byte != *closing && byte != b'\n').len(),
        _ => leading(value, |byte| byte > b' ').len(),
    };
    Some(quote.len() + length)
}
