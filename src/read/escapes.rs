//! Resolves the escapes of XML and JSON without parsing them, so that the secret scan sees what a reader would.
//! Every line stays where it is.

use std::borrow::Cow;

pub fn unescape_xml(xml: &str) -> Cow<'_, str> {
    replace_escapes(xml, "&", |rest| {
        let (name, after) = rest.split_once(';')?;
        Some((quick_xml::escape::unescape(&format!("&{name};")).ok()?.into_owned(), after))
    })
}

/// How JSON escapes an ASCII character. The scanner knows the other escapes of JSON itself.
pub const JSON_ASCII_ESCAPE: &str = "\\u00";

pub fn unescape_json(json: &str) -> Cow<'_, str> {
    replace_escapes(json, JSON_ASCII_ESCAPE, |rest| {
        let (digits, after) = rest.split_at_checked(2)?;
        Some((char::from(u8::from_str_radix(digits, 16).ok()?).to_string(), after))
    })
}

/// `resolve` is given the text after an `opening`, and gives what the escape stands for and the text after it.
fn replace_escapes<'a>(text: &'a str, opening: &str, resolve: fn(&str) -> Option<(String, &str)>) -> Cow<'a, str> {
    let found = memchr::memmem::find(text.as_bytes(), opening.as_bytes());
    let Some((first, rest)) = found.and_then(|at| text.get(..at).zip(text.get(at + opening.len()..))) else {
        return text.into();
    };
    let mut plain = String::with_capacity(text.len());
    plain.push_str(first);
    for piece in rest.split(opening) {
        match resolve(piece) {
            Some((resolved, after)) => plain.extend([resolved.replace('\n', " ").as_str(), after]),
            None => plain.extend([opening, piece]),
        }
    }
    plain.into()
}

/// Writes the escape of U+FFFD over each escape of half a surrogate pair, which JSON allows and Unicode does not.
pub fn replace_lone_surrogates(json: &mut [u8]) {
    let unit_at = |json: &[u8], at: usize| {
        let digits = std::str::from_utf8(json.get(at..at + 6)?.strip_prefix(b"\\u")?).ok()?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        match (unit_at(json, at), unit_at(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 12,
            (Some(0xD800..=0xDFFF), _) => {
                if let Some(digits) = json.get_mut(at + 2..at + 6) {
                    digits.copy_from_slice(b"FFFD");
                }
            }
            _ => at += 2,
        }
    }
}
