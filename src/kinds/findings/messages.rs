//! Which messages `--messages` shows. That of a finding about a secret may quote it in a form that no scan would know.

use super::Found;
use crate::json::Node;
use crate::model::shown_message;

/// These are written as [`letters`] gives them. The weaknesses are those of hard-coded passwords, keys and credentials.
const SECRET_WORDS: &[&str] = &[
    "secret",
    "password",
    "passwd",
    "passphrase",
    "token",
    "credential",
    "apikey",
    "privatekey",
    "accesskey",
    "cwe259",
    "cwe321",
    "cwe798",
];

/// Those whose names have none of the words above.
const SECRET_SCANNERS: &[&str] = &[
    "leaks",
    "trufflehog",
    "ggshield",
    "gitguardian",
    "noseyparker",
    "kingfisher",
    "talisman",
    "whispers",
    "credscan",
];

/// The message, masked and cut, unless the finding is about a secret.
pub fn shown(tool: &str, found: &Found<'_>) -> Option<Box<str>> {
    let parts = || found.message.iter().flatten().copied().collect::<Vec<_>>().join(" ");
    let message = found.whole_message.clone().unwrap_or_else(parts);
    let of_rule = [Some(tool), Some(found.rule), found.description, found.help_uri];
    let is_about_secret = found.is_about_secret
        || has_any(&letters(tool), SECRET_SCANNERS)
        || of_rule.into_iter().flatten().any(names_secret)
        || found.tags.is_some_and(any_names_secret)
        // If the report does not describe the rule, only the message says what it is about. There, a token is mostly a parser's.
        || (found.description.is_none() && has_any(&letters(&message).replace("token", ""), SECRET_WORDS));
    if is_about_secret { None } else { shown_message(&message).map(Into::into) }
}

/// Whether a string in this value does. The parser has bounded the depth.
pub fn any_names_secret(value: Node<'_>) -> bool {
    value.str().is_some_and(names_secret)
        || value.items().any(any_names_secret)
        || value.members().any(|(_, member)| any_names_secret(member))
}

fn names_secret(text: &str) -> bool {
    has_any(&letters(text), SECRET_WORDS)
}

fn has_any(letters: &str, words: &[&str]) -> bool {
    words.iter().any(|word| letters.contains(word))
}

/// `API_KEY`, `api-key` and `ApiKey` are one word.
fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}
