//! The part of a test's name that lasts from one run to the next.

use std::borrow::Cow;

/// One hash in half a million is shorter, while a version such as that in `Node@18` usually is.
const HASH_DIGITS: std::ops::RangeInclusive<usize> = 4..=8;

/// The name of a lambda's class goes on with a number and an address, which differ between runs too.
const LAMBDA: &str = "$$Lambda";

/// JUnit and TestNG put a test's arguments into its name, and Java prints an object as `org.example.Input@1b6d3586`.
pub fn lasting(name: &str) -> Cow<'_, str> {
    let Some((first, others)) = name.split_once('@') else { return Cow::Borrowed(name) };
    let (mut kept, mut before) = (String::with_capacity(name.len()), first);
    for after in others.split('@') {
        let rest = without_hash(after).filter(|_| ends_in_class(before));
        match before.rsplit_once(LAMBDA) {
            Some((owner, address)) if rest.is_some() && address.chars().all(is_in_class) => {
                kept.extend([owner, LAMBDA])
            }
            _ => kept.push_str(before),
        }
        kept.push('@');
        before = rest.unwrap_or(after);
    }
    kept.push_str(before);
    Cow::Owned(kept)
}

/// The class of an array is written as `[I` or `[Ljava.lang.String;`.
fn is_in_class(c: char) -> bool {
    c.is_alphanumeric() || "_$./;".contains(c)
}

fn ends_in_class(text: &str) -> bool {
    text.chars().rev().take_while(|c| is_in_class(*c)).any(|c| c.is_uppercase() || c == '$')
}

/// What follows the hash with which the text begins. A word that goes on, as a host or a version does, is no hash.
fn without_hash(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c| matches!(c, '0'..='9' | 'a'..='f'));
    let goes_on = rest.strip_prefix(['.', '-']).unwrap_or(rest).starts_with(char::is_alphanumeric);
    (HASH_DIGITS.contains(&(text.len() - rest.len())) && !goes_on).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_address_of_an_object_is_left_out() {
        assert_eq!(lasting("a(Input$$Lambda$7/0x08@1b6d3586)"), "a(Input$$Lambda@)");
        for name in ["Mail to kim@1234", "a$$Lambda1@host", "a$$Lambda and kim@host"] {
            assert_eq!(lasting(name), name);
        }
    }
}
