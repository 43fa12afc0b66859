//! Secrets that are known only by the name before them, in whatever syntax. Their value must look like a secret.

use super::binary::InBinary;
use super::byte_set::{BASE64, ByteSet, LETTERS, LOWER_CASE, UPPER_CASE, URL_SAFE, VISIBLE};
use super::harmless::is_example_value;
use super::leading;
use super::placeholder::is_placeholder;
use super::rule::{Class, Extent, Rule};
use super::values::{is_made_up_password, is_name, is_random, is_random_with_signs};
use crate::util::text::{self, from, upto};

pub static RULES: &[Rule] = &[
    Rule::new("authorization-header", Class::Value, &["authorization"], authorization)
        .loose()
        .in_any_case()
        .like("Authorization: token @32", "Authorization: Basic dXNlcjpwYXNz"),
    Rule::new("named-secret", Class::Value, WORDS, named)
        .loose()
        .in_any_case()
        .in_binary(InBinary::RandomEnd)
        .like("  deploy_token: @32", "next_page_token: @32"),
    Rule::new("command-password", Class::Value, &[" -u", "--user", "-su ", "sSu ", "sLu ", "SLu ", " -p "], command)
        .loose()
        .like("curl -u ci:@20", "docker run -u 1000:1000 -p 8080:80"),
];

const WORDS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "_pass",
    "pwd",
    "credentials",
    "credential",
    "auth",
    "key",
];

/// Most keys are no secret, so `key` counts only after one of these.
const KINDS_OF_KEY: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "account",
    "auth",
    "app",
    "application",
    "master",
    "signing",
    "encryption",
    "license",
    "client",
    "consumer",
    "subscription",
    "deploy",
    "admin",
    "service",
    "role",
];

/// After one of these, any of the words stands for something that may be shown.
const PUBLIC_KINDS: &[&str] = &["hashed", "encrypted", "public", "publishable"];

/// Tokens that page through a list or name something.
const PUBLIC_TOKENS: &[&str] = &[
    "page",
    "next",
    "continuation",
    "pagination",
    "sync",
    "resume",
    "publickey",
    "cache",
    "cancellation",
    "idempotency",
    "client",
    "request",
    "change",
    "lock",
];

/// What may follow the word in a name. With `token_id` or `password_file`, the value is something else.
const ENDINGS: &[&str] =
    &["key", "base", "value", "string", "data", "prod", "production", "staging", "live", "b64", "base64"];

const LONGEST_VALUE: usize = 256;

const IN_NAME: ByteSet = URL_SAFE;
const IN_VALUE: ByteSet = VISIBLE.without(b"\"'`\\<>");
/// What is judged of a value ends where the next name may end, so that no text is judged twice.
const JUDGED: ByteSet = IN_VALUE.without(b"=:,;&()[]{}");

fn ends_with_one_of(text: &[u8], words: &[&str]) -> bool {
    let last = text.last().map(u8::to_ascii_lowercase);
    let mut likely = words.iter().map(|word| word.as_bytes()).filter(|word| word.last() == last.as_ref());
    likely.any(|word| from(text, text.len().saturating_sub(word.len())).eq_ignore_ascii_case(word))
}

/// The same for a whole word, so that `exchange` does not end with `change`.
fn ends_with_word(text: &[u8], words: &[&str]) -> bool {
    let is_whole = |word: &str| match from(text, text.len().saturating_sub(word.len() + 1)) {
        [last, first, ..] if text.len() > word.len() => {
            !last.is_ascii_alphabetic() || (last.is_ascii_lowercase() && first.is_ascii_uppercase())
        }
        _ => true,
    };
    ends_with_one_of(text, words) && words.iter().any(|word| ends_with_one_of(text, &[word]) && is_whole(word))
}

/// Whether the word stands shortly before the end of `before`.
fn follows(before: &[u8], word: &[u8]) -> bool {
    let near = from(before, before.len().saturating_sub(120));
    let mut ends = word.last().into_iter().flat_map(|last| memchr::memchr_iter(*last, near));
    ends.any(|end| upto(near, end + 1).ends_with(word))
}

fn after_quote(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'"' | b'\'' | b'`', rest @ ..] | [b'\\', b'"', rest @ ..] => Some(rest),
        [b'&', rest @ ..] => {
            [&b"quot;"[..], b"#34;", b"apos;", b"#39;"].iter().find_map(|name| rest.strip_prefix(*name))
        }
        _ => None,
    }
}

/// What stands between a name and its value. The quotes and spaces around it are passed over.
fn after_operator(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'=', b'>', rest @ ..] | [b':', b'=', rest @ ..] | [b'=' | b':' | b'>', rest @ ..] => Some(rest),
        [b'v' | b'V', rest @ ..] => rest.strip_prefix(b"alue="),
        _ => None,
    }
}

fn after_spaces(text: &[u8]) -> &[u8] {
    from(text, leading(text, |byte| byte == b' ' || byte == b'\t').len())
}

fn named(before: &[u8], text: &[u8]) -> Option<Extent> {
    let start = text.first_chunk::<2>()?.map(|byte| byte.to_ascii_lowercase());
    let is_word = |word: &&&str| {
        word.as_bytes().starts_with(&start) && upto(text, word.len()).eq_ignore_ascii_case(word.as_bytes())
    };
    let word = WORDS.iter().find(is_word)?;
    let (ending, lead) = (
        IN_NAME.leading(upto(from(text, word.len()), 16)),
        before.strip_suffix(b"_").or(before.strip_suffix(b"-")).unwrap_or(before),
    );
    let rest = from(text, word.len() + ending.len());
    // Most of these words stand in prose or inside a name, so that is ruled out first.
    if rest.first().is_none_or(|next| const { IN_NAME.with(b"./();") }.has(*next)) {
        return None;
    }
    let name_start = || IN_NAME.trailing(from(before, before.len().saturating_sub(40)));
    // A flag takes its value after a space, and so do a Dockerfile's variable and the password of a netrc file.
    let takes_space = || {
        name_start().starts_with(b"--")
            || upto(before, before.len() - name_start().len()).ends_with(b"ENV ")
            || (*word == "password" && name_start().is_empty() && follows(before, b"login"))
    };
    let value = value_after(rest, takes_space)?;
    let is_ending = |part: &[u8]| {
        part.iter().all(u8::is_ascii_digit) || ENDINGS.iter().any(|known| part.eq_ignore_ascii_case(known.as_bytes()))
    };
    if !ending.split(|byte| *byte == b'_' || *byte == b'-').all(is_ending) {
        return None;
    }
    let is_secret_name = match *word {
        "key" => ends_with_one_of(lead, KINDS_OF_KEY),
        "auth" | "pwd" => !before.last().is_some_and(u8::is_ascii_lowercase),
        "token" if ends_with_word(lead, PUBLIC_TOKENS) => false,
        _ => !ends_with_word(lead, PUBLIC_KINDS),
    };
    if !is_secret_name {
        return None;
    }
    // In a table of digests, the names are those of files.
    let is_file = || !rest.starts_with(b"=") && upto(before, before.len() - name_start().len()).ends_with(b"/");
    // An image called `auth` is tagged with a commit.
    let is_image = *word == "auth" && matches!(rest, [b':', digit, ..] if digit.is_ascii_hexdigit());
    let is_password = word.contains("pass") || *word == "pwd";
    let is_other_name = || is_rule_id(rest) || is_next_in_list(name_start(), upto(text, word.len()), rest, value);
    (!is_image && looks_secret(value, is_password) && !is_file() && !is_other_name()).then(|| extent_of(value, text))
}

/// Scanners join a package and a licence or an advisory, as in `passwd:BSD-3-Clause`. `rest` is the text after the name.
fn is_rule_id(rest: &[u8]) -> bool {
    let Some(id) = rest.strip_prefix(b":").map(|id| JUDGED.leading(upto(id, LONGEST_VALUE))) else { return false };
    let scheme = leading(id, |byte| byte != b'-');
    let has_scheme = scheme.len() < id.len()
        && (scheme == b"LicenseRef" || ((2..=6).contains(&scheme.len()) && UPPER_CASE.covers(scheme)));
    (has_scheme && const { URL_SAFE.with(b".+") }.covers(id) && !is_random(id))
        || std::str::from_utf8(id).is_ok_and(|id| spdx::license_id(id).is_some())
}

/// Two names in a list of functions stand as a name and its value do in a pair. The name is `lead` and `word`, and
/// `rest` is the text after it.
fn is_next_in_list(lead: &[u8], word: &[u8], rest: &[u8], value: &[u8]) -> bool {
    let second = after_quote(rest).and_then(|rest| after_spaces(rest).strip_prefix(b",")).map(<[u8]>::trim_ascii_start);
    let Some(quoted) = second.filter(|second| second.len() == value.len()).and_then(after_quote) else { return false };
    let name = JUDGED.leading(upto(quoted, LONGEST_VALUE));
    let after = after_quote(from(quoted, name.len())).unwrap_or_default();
    let third = after.strip_prefix(b",").and_then(|after| after_quote(upto(after, 64).trim_ascii_start()));
    let is_function = !lead.is_empty() && LOWER_CASE.is_in(word) && !after.starts_with(b")");
    !lead.starts_with(b"-") && (is_function || third.is_some()) && is_name(name, 50)
}

/// Passes over what stands between the end of a name and its value, and leaves the value's opening quote.
fn value_after(text: &[u8], takes_space: impl Fn() -> bool) -> Option<&[u8]> {
    let closed = after_quote(text);
    let rest = closed.unwrap_or(text);
    let rest = after_spaces(rest.strip_prefix(b"]").unwrap_or(rest));
    if let Some(value) = after_operator(rest) {
        let value = start_of_value(value, rest.starts_with(b":"), closed.is_some());
        // Python and Rust mark some strings with a letter.
        return Some(if matches!(value, [b'b' | b'r' | b'u', b'"' | b'\'', ..]) { from(value, 1) } else { value });
    }
    // A pair, as in `("TOKEN", "…")` and `{"name": "TOKEN", "value": "…"}`.
    if let (Some(_), Some(second)) = (closed, rest.strip_prefix(b",")) {
        let second = second.trim_ascii_start();
        let labelled = after_quote(second)?.strip_prefix(b"value").and_then(after_quote);
        return Some(labelled.and_then(|rest| rest.strip_prefix(b":")).map_or(second, after_spaces));
    }
    // Kubernetes writes the value on the line after the name.
    if let Some(value) = upto(text, 64 + LONGEST_VALUE).trim_ascii_start().strip_prefix(b"value:") {
        return Some(after_spaces(from(text, upto(text, 64 + LONGEST_VALUE).len() - value.len())));
    }
    (rest.len() < text.len() && takes_space()).then_some(rest)
}

/// Passes over a type, and over what opens a longer text in YAML, Python and XML.
fn start_of_value(text: &[u8], is_after_colon: bool, is_name_quoted: bool) -> &[u8] {
    let text = after_spaces(text);
    let after_type = from(text, const { LETTERS.with(b"&") }.leading(upto(text, 12)).len());
    let text = after_type.strip_prefix(b" = ").filter(|_| is_after_colon).unwrap_or(text);
    let next_line = |rest| from(rest, leading(upto(rest, 64), |byte| byte.is_ascii_whitespace()).len());
    match text {
        [b'>' | b'|', b'-', rest @ ..] | [b'>' | b'|', rest @ ..] if is_after_colon => next_line(rest),
        [b'\r' | b'\n', ..] if is_after_colon && is_name_quoted => next_line(text),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => from(text, 2),
        _ => text.strip_prefix(b"<![CDATA[").unwrap_or(text),
    }
}

/// From the start of `text` to the end of the value that begins at `value`. That may be far, so this is only for a
/// match, which the search then passes over.
fn extent_of(value: &[u8], text: &[u8]) -> Extent {
    let rest = after_quote(value).unwrap_or(value);
    Extent { back: 0, forward: text.len() - rest.len() + IN_VALUE.leading(rest).len() }
}

/// Whether the value at the start of `text`, with its opening quote, looks like a secret.
fn looks_secret(text: &[u8], is_password: bool) -> bool {
    let quoted = after_quote(text);
    let rest = quoted.unwrap_or(text);
    let value = JUDGED.leading(upto(rest, LONGEST_VALUE));
    let is_code = quoted.is_none()
        && matches!(from(rest, value.len()), [b'(' | b'[' | b'<', b'A'..=b'Z' | b'a'..=b'z' | b')' | b'&', ..] | [b':', b':', ..]);
    let is_secret = is_random(value)
        || (is_password && is_made_up_password(value, quoted.is_some()))
        || (quoted.is_some() && is_random_with_signs(IN_VALUE.leading(upto(rest, LONGEST_VALUE))));
    is_secret && !is_code && !is_example_value(value) && !is_placeholder(rest)
}

/// The rule for bearer tokens has that scheme.
fn authorization(_: &[u8], text: &[u8]) -> Option<Extent> {
    let value = value_after(from(text, "authorization".len()), || false)?;
    let value = after_quote(value).unwrap_or(value);
    let scheme = IN_NAME.leading(upto(value, 16));
    let has_scheme = value.get(scheme.len()) == Some(&b' ');
    let credentials = if has_scheme { after_spaces(from(value, scheme.len())) } else { value };
    if scheme.eq_ignore_ascii_case(b"bearer") {
        return None;
    }
    if !scheme.eq_ignore_ascii_case(b"basic") {
        return looks_secret(credentials, false).then(|| extent_of(credentials, text));
    }
    let encoded = BASE64.leading(credentials);
    let decoded = text::base64(encoded)?;
    let (user, password) = decoded.split_at_checked(memchr::memchr(b':', &decoded)?)?;
    let password = from(password, 1);
    let is_example =
        user.len() < 20 && (password.is_empty() || password == b"open sesame" || is_example_value(password));
    let forward = text.len() - credentials.len() + encoded.len();
    (decoded.iter().all(|byte| *byte >= b' ') && !is_example).then_some(Extent { back: 0, forward })
}

/// `curl -u USER:PASSWORD` or `-u TOKEN:`, and `-p PASSWORD` after `docker login`, `twine upload` or `sshpass`.
fn command(before: &[u8], text: &[u8]) -> Option<Extent> {
    if let Some(value) = text.strip_prefix(b" -p ") {
        let is_login = || follows(before, b" login") || follows(before, b" upload") || before.ends_with(b"sshpass");
        return (looks_secret(value, true) && is_login()).then(|| extent_of(value, text));
    }
    let argument = match text {
        [b' ', b'-', b'u', argument @ ..] | [b'-', b'-', _, _, _, _, b' ' | b'=', argument @ ..] => argument,
        // The flag may be the last of several, as in `-fsSu`.
        [b'-', _, b'u', argument @ ..] if before.ends_with(b" ") => argument,
        [_, _, b'u', argument @ ..] if follows(before, b"curl ") => argument,
        _ => return None,
    };
    let argument = after_spaces(argument);
    let argument = after_quote(argument).unwrap_or(argument);
    let user = const { IN_NAME.with(b".@+/=") }.leading(upto(argument, LONGEST_VALUE));
    let password = from(argument, user.len()).strip_prefix(b":")?;
    if looks_secret(password, true) {
        return Some(extent_of(password, text));
    }
    is_token_as_user(user, const { IN_VALUE.without(b";)") }.leading(upto(password, LONGEST_VALUE)))
        .then(|| extent_of(argument, text))
}

/// Many services take a token as the user's name, with no password or with a fixed one such as `X`. Beside a masked
/// password, a random name is only a client's id.
pub fn is_token_as_user(user: &[u8], password: &[u8]) -> bool {
    let is_no_password = password.is_empty()
        || password.eq_ignore_ascii_case(b"x")
        || password == b"api_token"
        || password == b"x-oauth-basic";
    is_no_password && !user.contains(&b'@') && looks_secret(user, false)
}
