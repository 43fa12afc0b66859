//! The credentials that need a matcher of their own.

use super::binary::InBinary::{KeyBody, RandomBody, RandomBodyOfOpenAi, RandomCapitals};
use super::byte_set::{ALPHANUMERIC, BASE64, URL_SAFE, VISIBLE};
use super::harmless::{is_bare_header, is_example, is_example_bearer, is_example_url, is_setting};
use super::key_lines::KEY_BODY_STARTS;
use super::named::is_token_as_user;
use super::placeholder::{is_placeholder, real_value};
use super::rule::Class::{Key, Token, Value};
use super::rule::{Extent, Rule};
use super::{is_one_of, leading, starts_word, trailing};
use crate::util::text::{from, upto};

#[rustfmt::skip]
pub static RULES: &[Rule] = &[
    Rule::new("private-key", Key, &["BEGIN "], private_key)
        .in_binary(KeyBody).unless(is_bare_header).like("-----BEGIN PRIVATE KEY-----\n@64\n", "[-----BEGIN PRIVATE KEY-----] ok."),
    Rule::new("private-key-body", Key, &KEY_BODY_STARTS, private_key_body).like("RWRTY0Iy@200", "RWRTY0Iy@55"),
    Rule::new("bearer-token", Value, &["earer", "EARER"], bearer)
        .unless(is_example_bearer).like("Bearer @24", "Authorization: Bearer test-token"),
    Rule::new("json-web-token", Value, &["eyJ"], json_web_token)
        .unless(is_example).like("eyJhbGciOiJIUzI1NiJ9.e30.@20", "eyJ2ZXJzaW9uIjozfQ=="),
    Rule::new("url-password", Value, &["://", r":\/\/"], url_password)
        .unless(is_example_url).like("https://ci:@12@example.org", "http://user:pass@host"),
    Rule::new("secret-assignment", Value, &["TOKEN", "SECRET", "PASSWORD", "PRIVATE_KEY", "DATABASE_URL", "API_KEY"], assignment)
        .unless(is_setting).like("NPM_TOKEN=@12", "MAX_TOKEN=4096"),
    Rule::new("github-token", Token, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], github)
        .in_binary(RandomBody(36)).like("ghp_@36", "highs_solver_options_table"),
    Rule::new("aws-access-key", Token, &["AKIA", "ASIA"], aws_access_key)
        .in_binary(RandomCapitals).unless(is_example).like("AKIA@16^", "AKIAIOSFODNN7EXAMPLE"),
    Rule::new("aws-secret-key", Token, &["_access_key", "_ACCESS_KEY"], aws_secret_key)
        .in_binary(RandomBody(44)).unless(is_example).like("aws_secret_access_key = @40", "aws_secret_access_key = none"),
    Rule::new("gitlab-token", Token, &["glpat-", "glrt-", "gldt-", "glptt-"], |_, text| token_after(text, b'-', 20))
        .in_binary(RandomBody(20)).like("glpat-@20", "glpat-@19"),
    Rule::new("slack-token", Token, &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-1-"], |_, text| token_after(text, b'-', 10))
        .in_binary(RandomBody(48)).like("xoxb-@48", "xoxb-@9"),
    Rule::new("slack-webhook", Token, &["slack.com/services/T"], slack_webhook)
        .in_binary(RandomBody(44)).like("hooks.slack.com/services/T@44", "hooks.slack.com/services/T@8"),
    Rule::new("google-api-key", Token, &["AIza"], google_api_key).in_binary(RandomBody(35)).like("AIza@35", "sha512-xAIza@60"),
    Rule::new("google-oauth-secret", Token, &["GOCSPX-"], |_, text| token_after(text, b'-', 20))
        .in_binary(RandomBody(28)).like("GOCSPX-@28", "GOCSPX-@19"),
    Rule::new("stripe-key", Token, &["k_live_", "k_test_"], stripe).in_binary(RandomBody(24)).like("sk_live_@24", "pk_live_@24"),
    Rule::new("npm-token", Token, &["npm_"], |_, text| token(4, ALPHANUMERIC.leading(from(text, 4)), 30))
        .in_binary(RandomBody(36)).like("npm_@36", "npm_config_registry_that_is_a_long_name"),
    Rule::new("pypi-token", Token, &["pypi-Ag"], |_, text| token_after(text, b'-', 30))
        .in_binary(RandomBody(64)).like("pypi-Ag@80", "pypi-Agent"),
    Rule::new("anthropic-key", Token, &["sk-ant-"], |_, text| token(7, URL_SAFE.leading(from(text, 7)), 20))
        .in_binary(RandomBody(64)).like("sk-ant-@80", "sk-ant-@19"),
    Rule::new("openai-key", Token, &["sk-"], openai).in_binary(RandomBodyOfOpenAi).like("sk-@48", "sk-learn-is-a-library-for-python"),
];

/// A token that starts at its anchor, if its body is long enough.
fn token(prefix: usize, body: &[u8], at_least: usize) -> Option<Extent> {
    if body.len() < at_least {
        return None;
    }
    Some(Extent { back: 0, forward: prefix + body.len() })
}

/// A token whose prefix ends at the first `separator`.
fn token_after(text: &[u8], separator: u8, at_least: usize) -> Option<Extent> {
    let prefix = leading(text, |byte| byte != separator).len() + 1;
    token(prefix, URL_SAFE.leading(from(text, prefix)), at_least)
}

fn private_key(before: &[u8], text: &[u8]) -> Option<Extent> {
    let label = leading(upto(text, 64), |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let fence = trailing(before, |byte| byte == b'-' || byte == b' ').len();
    if fence < 3 || memchr::memmem::find(label, b"PRIVATE KEY").is_none() {
        return None;
    }
    // A key without an end stops where the next one begins, so that no text is searched twice.
    let text = upto(text, memchr::memmem::find(from(text, 1), b"-BEGIN ").map_or(text.len(), |next| next + 1));
    let end = memchr::memmem::find(text, b"END ").unwrap_or(text.len());
    Some(Extent { back: fence, forward: end })
}

fn private_key_body(before: &[u8], text: &[u8]) -> Option<Extent> {
    // A key fills a line of 64 characters, and the fixed text is near its start. A program that only knows that
    // text does not go on, and in a long run of base64 it may turn up by chance.
    let back = Some(BASE64.trailing(from(before, before.len().saturating_sub(21))).len()).filter(|back| *back <= 20)?;
    let forward = BASE64.leading(text).len();
    (back + forward >= 64).then_some(Extent { back, forward })
}

fn bearer(before: &[u8], text: &[u8]) -> Option<Extent> {
    let before = before.strip_suffix(b"B").or_else(|| before.strip_suffix(b"b"))?;
    let gap = leading(from(text, 5), |byte| byte == b' ' || byte == b'\t').len();
    let value = from(text, 5 + gap);
    if gap == 0 {
        return None;
    }
    let length = real_value(value)?;
    let token = const { URL_SAFE.with(b".~+/=") }.leading(value);
    let separator = trailing(before, |byte| is_one_of(byte, b" \t:=\"'\\,>"));
    let header = trailing(upto(before, before.len() - separator.len()), |byte| byte.is_ascii_alphabetic());
    let header = from(header, header.len().saturating_sub(13));
    let real = if header.eq_ignore_ascii_case(b"authorization") {
        let word = token.strip_suffix(b".").unwrap_or(token);
        ![&b"token"[..], b"header", b"scheme"].iter().any(|prose| word.eq_ignore_ascii_case(prose))
    } else {
        // Without the header's name, "bearer" is often just prose.
        let mixed = from(token, 1).iter().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        token.len() >= 24 || (token.len() >= 12 && mixed)
    };
    if !real {
        return None;
    }
    Some(Extent { back: 1, forward: 5 + gap + length })
}

fn github(before: &[u8], text: &[u8]) -> Option<Extent> {
    let prefix = if text.starts_with(b"github_pat_") { 11 } else { 4 };
    // `highs_solver_options_table` is a name, not a token.
    let inside_name = !starts_word(before) && prefix == 4 && ALPHANUMERIC.leading(from(text, prefix)).len() < 16;
    if inside_name {
        return None;
    }
    token(prefix, const { ALPHANUMERIC.with(b"_") }.leading(from(text, prefix)), 16)
}

fn json_web_token(before: &[u8], text: &[u8]) -> Option<Extent> {
    // We follow only the first anchor in a run of base64, so that the time stays linear.
    let mut earlier = before.windows(3).rev().take_while(|three| URL_SAFE.covers(three));
    if earlier.any(|three| three == b"eyJ") {
        return None;
    }
    let header = URL_SAFE.leading(text);
    let claims = URL_SAFE.leading(from(text, header.len()).strip_prefix(b".")?);
    let signed = header.len() + 1 + claims.len();
    let signature = URL_SAFE.leading(from(text, signed).strip_prefix(b".")?);
    let real = header.len() >= 10 && claims.len() >= 3 && (signature.len() >= 8 || claims.starts_with(b"eyJ"));
    if !real {
        return None;
    }
    Some(Extent { back: 0, forward: signed + 1 + signature.len() })
}

/// The password of the URL whose `://` starts `text`, and where it ends. JSON may escape the slashes.
pub fn password_of(text: &[u8]) -> Option<(&[u8], usize)> {
    let start = if text.starts_with(b"://") { 3 } else { 5 };
    let rest = from(text, start);
    // Most URLs have no colon before their path, and so no password.
    from(rest, const { VISIBLE.without(b"/\"\\:") }.leading(rest).len()).strip_prefix(b":")?;
    let authority = const { VISIBLE.without(b"/\"\\") }.leading(rest);
    let credentials = upto(rest, memchr::memrchr(b'@', authority).or_else(|| end_of_pasted_password(rest))?);
    let colon = memchr::memchr(b':', credentials)?;
    let (user, password) = (upto(credentials, colon), from(credentials, colon + 1));
    // `docker://alpine:3.19@sha256:…` is an image's tag and digest.
    if [b"@sha256:", b"@sha512:"].iter().any(|digest| from(rest, credentials.len()).starts_with(*digest)) {
        return None;
    }
    // In `host:8080?mail=a@b` the colon comes before a port.
    let port = leading(password, |byte| byte.is_ascii_digit()).len();
    let is_port = port > 0 && password.get(port).is_some_and(|next| is_one_of(*next, b"/?#,;'<)|"));
    if is_port || user.iter().any(|byte| is_one_of(*byte, b"?#',[")) {
        return None;
    }
    Some((password, start + credentials.len()))
}

/// The place of the `@` after a random base64 password. Such a password may hold a `/`, which people do not escape.
fn end_of_pasted_password(url: &[u8]) -> Option<usize> {
    let user = const { URL_SAFE.with(b".") }.leading(upto(url, 128));
    let after = from(url, user.len()).strip_prefix(b":")?;
    let password = BASE64.leading(upto(after, 128));
    if after.get(password.len()) != Some(&b'@') {
        return None;
    }
    // In `host:PORT/api/v1/users/kim@example.org`, a stand-in for the port and a path look like one.
    let first_part = leading(password, |byte| byte != b'/');
    let is_mixed = first_part.iter().any(u8::is_ascii_uppercase) && first_part.iter().any(u8::is_ascii_lowercase);
    let has_word = password.windows(5).any(|letters| letters.iter().all(u8::is_ascii_lowercase));
    let random = password.len() >= 16 && is_mixed && !has_word && password.iter().any(u8::is_ascii_digit);
    random.then_some(user.len() + 1 + password.len())
}

fn url_password(_: &[u8], text: &[u8]) -> Option<Extent> {
    let (password, end) = password_of(text)?;
    let user = || const { VISIBLE.without(b"/") }.trailing(upto(text, end - 1));
    if (password.is_empty() && !is_token_as_user(user(), password)) || is_placeholder(password) {
        return None;
    }
    Some(Extent { back: 0, forward: end })
}

fn assignment(_: &[u8], text: &[u8]) -> Option<Extent> {
    let names: [&[u8]; 6] = [b"TOKEN", b"SECRET", b"PASSWORD", b"PRIVATE_KEY", b"DATABASE_URL", b"API_KEY"];
    let rest = names.into_iter().find_map(|name| text.strip_prefix(name))?;
    let operator = leading(rest, |byte| byte == b' ' || byte == b'=');
    let value = from(rest, operator.len());
    // With spaces it is source code, where only a literal is a value.
    let literal = operator == b" = " && value.first().is_some_and(|byte| is_one_of(*byte, b"\"'"));
    if operator != b"=" && !literal {
        return None;
    }
    // A masked URL is no hit and so is not skipped, which is why only the start of the value is searched for one.
    let start = upto(value, real_value(upto(value, 128))?);
    let url = memchr::memmem::find(start, b"://").and_then(|at| password_of(from(value, at)));
    let masked_url = url.is_some_and(|(password, _)| is_placeholder(password));
    if masked_url {
        return None;
    }
    Some(Extent { back: 0, forward: text.len() - value.len() + real_value(value)? })
}

fn aws_access_key(before: &[u8], text: &[u8]) -> Option<Extent> {
    let upper = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    let key = leading(upto(text, 21), upper);
    let inside_word = before.last().is_some_and(u8::is_ascii_uppercase) && !starts_word(before);
    let inside_base64 = !starts_word(before) && text.get(20).is_some_and(|next| BASE64.has(*next));
    if key.len() != 20 || inside_word || inside_base64 {
        return None;
    }
    Some(Extent { back: 0, forward: 20 })
}

fn aws_secret_key(before: &[u8], text: &[u8]) -> Option<Extent> {
    if !from(before, before.len().saturating_sub(6)).eq_ignore_ascii_case(b"secret") {
        return None;
    }
    let prefix = 11 + leading(from(text, 11), |byte| is_one_of(byte, b" =:\"'")).len();
    token(prefix, const { BASE64.without(b"=") }.leading(from(text, prefix)), 40)
}

fn slack_webhook(_: &[u8], text: &[u8]) -> Option<Extent> {
    token(19, const { ALPHANUMERIC.with(b"/") }.leading(from(text, 19)), 30)
}

fn google_api_key(before: &[u8], text: &[u8]) -> Option<Extent> {
    let body = URL_SAFE.leading(upto(from(text, 4), 64));
    // Four fixed letters turn up by chance in the base64 digests of a lock file.
    let stands_alone =
        starts_word(before) && body.len() == 35 && !text.get(39).is_some_and(|next| is_one_of(*next, b"+/="));
    if !stands_alone && !body.starts_with(b"Sy") {
        return None;
    }
    token(4, body, 35)
}

fn stripe(before: &[u8], text: &[u8]) -> Option<Extent> {
    let secret = before.ends_with(b"s") || before.ends_with(b"r");
    let body = ALPHANUMERIC.leading(from(text, 7));
    let inside_name = !starts_word(upto(before, before.len().saturating_sub(1))) && body.len() < 24;
    if !secret || body.len() < 16 || inside_name {
        return None;
    }
    Some(Extent { back: 1, forward: 7 + body.len() })
}

fn openai(before: &[u8], text: &[u8]) -> Option<Extent> {
    let rest = from(text, 3);
    let scoped = [&b"proj-"[..], b"svcacct-", b"admin-"].iter().any(|scope| rest.starts_with(scope));
    // `task-` or `disk-` before a digest or a list of words is a name, and has only one case.
    let body_within = |length| if scoped { URL_SAFE.leading(upto(rest, length)) } else { ALPHANUMERIC.leading(rest) };
    let has_both_cases =
        |body: &[u8]| body.iter().any(u8::is_ascii_uppercase) && body.iter().any(u8::is_ascii_lowercase);
    if !starts_word(before) && !has_both_cases(body_within(48)) {
        return None;
    }
    let body = body_within(256);
    let shortest = if scoped {
        25
    } else if starts_word(before) {
        32
    } else {
        48
    };
    token(3, body, shortest)
}
