//! SSH `.pub` files and allowed-signers files, as ssh-keygen(1) describes them.

use chrono::NaiveDateTime;

use super::schemes::ssh;
use super::{Key, KeyFileError, NAMESPACE};
use crate::util::time::Time;

pub fn parse(text: &str) -> Result<Vec<Key>, KeyFileError> {
    let mut keys = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(key) = parse_line(line).map_err(|why| (number, why))? {
            keys.push(key);
        }
    }
    Ok(keys)
}

/// Reads `[PRINCIPALS [OPTIONS]] TYPE KEY [COMMENT]`. A certificate authority is not a signer, so its line gives no key.
fn parse_line(line: &str) -> Result<Option<Key>, String> {
    let words = split(line, |c| c == ' ' || c == '\t');
    let is_key = |[algorithm, base64]: &[&str; 2]| {
        ["ssh-", "ecdsa-", "sk-"].iter().any(|start| algorithm.starts_with(start)) && base64.starts_with("AAAA")
    };
    let (at, [algorithm, base64]) = (words.array_windows().take(3).enumerate().find(|(_, pair)| is_key(pair)))
        .ok_or("expected an SSH public key, an allowed-signers line, a minisign public key or a PEM public key")?;
    let mut key = ssh::parse_key(algorithm, base64)?;
    let options = match words.get(..at) {
        Some([_, options]) => options,
        // If we took these options for a principal, their restrictions would be dropped in silence.
        Some([principals]) if principals.contains('=') || principals.eq_ignore_ascii_case("cert-authority") => {
            return Err("expected the principals before the options".into());
        }
        _ => "",
    };
    let mut seen = Vec::new();
    for option in split(options, |c| c == ',') {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let (name, value) = (name.to_ascii_lowercase(), value.trim_matches('"'));
        if seen.contains(&name) {
            return Err(format!("the option {name} is given twice"));
        }
        match name.as_str() {
            "cert-authority" => return Ok(None),
            "namespaces" => key.allows_our_namespace = in_pattern_list(value, NAMESPACE),
            "valid-after" => key.not_before = Some(parse_time(value)?),
            "valid-before" => key.not_after = Some(parse_time(value)?),
            _ => {
                return Err("expected only the options namespaces, valid-after, valid-before and cert-authority".into());
            }
        }
        seen.push(name);
    }
    Ok(Some(key))
}

/// Splits at separators outside double quotes.
fn split(text: &str, separates: impl Fn(char) -> bool) -> Vec<&str> {
    let mut quoted = false;
    let parts = text.split(|c| {
        quoted ^= c == '"';
        !quoted && separates(c)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// A time is always UTC. ssh-keygen reads a time without `Z` as local, which would make a verdict depend on the machine.
fn parse_time(text: &str) -> Result<Time, String> {
    let digits = text.trim_end_matches(['Z', 'z']).trim_end_matches("UTC");
    let well_formed = matches!(digits.len(), 8 | 12 | 14) && digits.bytes().all(|byte| byte.is_ascii_digit());
    match NaiveDateTime::parse_from_str(&format!("{digits:0<14}"), "%Y%m%d%H%M%S") {
        Ok(time) if well_formed => Ok(time.and_utc()),
        _ => Err("expected a time as YYYYMMDD or YYYYMMDDHHMM[SS]".into()),
    }
}

/// A pattern that starts with `!` overrules every other.
fn in_pattern_list(list: &str, name: &str) -> bool {
    let denied = list.split(',').filter_map(|pattern| pattern.strip_prefix('!')).any(|pattern| matches(pattern, name));
    !denied && list.split(',').any(|pattern| matches(pattern, name))
}

/// Matches a pattern with `*` and `?`, without backtracking.
fn matches(pattern: &str, name: &str) -> bool {
    // The lengths of the prefixes of `name` that the pattern so far can match, in rising order.
    let mut lengths = vec![0];
    for symbol in pattern.bytes() {
        let Some(&shortest) = lengths.first() else { return false };
        if symbol == b'*' {
            lengths = (shortest..=name.len()).collect();
        } else {
            let accepts = |at: &usize| name.as_bytes().get(*at).is_some_and(|byte| symbol == b'?' || symbol == *byte);
            lengths = lengths.into_iter().filter(accepts).map(|at| at + 1).collect();
        }
    }
    lengths.contains(&name.len())
}
