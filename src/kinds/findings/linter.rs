//! What the formats of linters have in common with each other, and with SARIF.

use crate::json::Node;
use crate::kinds::{Invalid, invalid};
use crate::model::items::{Rating, SCORE_KEY};

/// A string that may be absent or null, and is then empty.
pub fn text_if_set(text: Node<'_>) -> Result<&str, Invalid> {
    if text.is_set() { text.str().ok_or_else(|| invalid(text, "a string")) } else { Ok("") }
}

/// For a format that leaves the words to the linter. A finding that has none is an error.
pub fn rating_of_level(level: &str) -> Rating {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(level.trim()));
    if is_among(&["error", "fatal", ""]) {
        Rating::High
    } else if is_among(&["warning", "warn"]) {
        Rating::Medium
    } else {
        Rating::of_word(level).unwrap_or(Rating::Low)
    }
}

/// By the score among these properties. As on GitHub, a score of 0 means that there is none.
/// OWASP Dependency-Check gives one for each version of CVSS, under the same key.
pub fn rating_of_score(properties: Node<'_>) -> Option<Rating> {
    let rating = |stated: Node<'_>| {
        let word = stated.str().map(str::trim);
        // Semgrep's rules may give the word in place of a score.
        let is_named = |rating: &Rating| word.is_some_and(|word| rating.name().eq_ignore_ascii_case(word));
        let score = stated.float().or(word.and_then(|text| text.parse().ok()));
        score.and_then(Rating::of_score).or_else(|| Rating::WORST_FIRST.into_iter().find(is_named))
    };
    properties.get_each(SCORE_KEY).filter_map(rating).max()
}

/// A fingerprint as `Found` takes it.
pub fn fingerprint(name: &str, value: Node<'_>) -> Option<Box<str>> {
    // Semgrep writes these words for every result, unless its user has an account.
    let value = value.str().filter(|value| !value.is_empty() && *value != "requires login")?;
    Some([name, value].join("\0").into())
}
