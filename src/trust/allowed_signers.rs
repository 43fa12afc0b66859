//! SSH `.pub` files and allowed-signers files, as ssh-keygen(1) describes them.

use chrono::NaiveDateTime;

use super::key::Key;
use super::key_file::{KeyFile, KeyFileError};
use super::schemes::ssh;
use crate::util::time::Time;

pub fn parse(text: &str) -> Result<KeyFile, KeyFileError> {
    let mut file = KeyFile::default();
    for (number, line) in lines(text) {
        parse_line(line, number, &mut file).map_err(|why| (number, why))?;
    }
    Ok(file)
}

/// Reads the lines that are not armoured in a file of another scheme. A revocation there counts, and a key is
/// reported as skipped, so that neither is taken for prose.
pub fn read_prose(text: &str, file: &mut KeyFile) -> Result<(), KeyFileError> {
    for (number, line) in lines(text) {
        if line.to_ascii_lowercase().starts_with("@revoked") {
            parse_line(line, number, file).map_err(|why| (number, why))?;
        } else if split(line, is_blank).array_windows().any(is_key) || (line.starts_with("RW") && line.len() == 56) {
            file.add(number, Err("it is of another kind than the file's other keys; give it a file of its own".into()));
        }
    }
    Ok(())
}

/// The lines that are neither blank nor comments. In files that were joined, any line may begin with a byte-order mark.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines =
        text.lines().flat_map(|line| line.split('\r')).map(|line| line.trim().trim_start_matches('\u{feff}').trim());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn is_blank(c: char) -> bool {
    c == ' ' || c == '\t'
}

fn is_key([algorithm, base64]: &[&str; 2]) -> bool {
    ["ssh-", "ecdsa-", "sk-"].iter().any(|start| algorithm.starts_with(start)) && base64.starts_with("AAAA")
}

/// Reads `[@revoked] [PRINCIPALS [OPTIONS]] TYPE KEY [COMMENT]`. A certificate authority is not a signer, so its line
/// gives no key.
fn parse_line(line: &str, number: usize, file: &mut KeyFile) -> Result<(), String> {
    let mut words = split(line, is_blank);
    let (at, &[algorithm, base64]) = (words.array_windows().take(4).enumerate().find(|(_, pair)| is_key(pair)))
        .ok_or("expected a public key of SSH, minisign, signify, PEM or OpenPGP, or an allowed-signers line")?;
    words.truncate(at);
    let key = ssh::parse_key(algorithm, base64);
    if words.iter().any(|word| word.eq_ignore_ascii_case("@revoked")) {
        // To skip a revocation would be to trust its key, so one that cannot be read is an error.
        let mut key = key?;
        key.revoked.clone_from(&key.raw_keys);
        file.keys.push(key);
        return Ok(());
    }
    let (principals, options) = match *words.as_slice() {
        [first, ..] if first.eq_ignore_ascii_case("@cert-authority") => ("", "cert-authority"),
        [first, ..] if first.to_ascii_lowercase().starts_with("@revok") => return Err("expected `@revoked`".into()),
        [] => ("", ""),
        // If we took these options for a principal, their restrictions would be dropped in silence.
        [first] if first.contains('=') || first.eq_ignore_ascii_case("cert-authority") => {
            return Err("expected the principals before the options".into());
        }
        [principals] => (principals, ""),
        [principals, options] => (principals, options),
        _ => return Err("expected the principals and the options, each without spaces, before the key".into()),
    };
    let Some(Options { namespaces, not_before, not_after }) = parse_options(options)? else {
        file.has_authority = true;
        return Ok(());
    };
    let principals = principals.trim_matches('"').split(',').filter(|name| !name.is_empty() && !name.starts_with('!'));
    let principals = principals.map(str::to_owned).collect();
    file.add(
        number,
        key.map(|key| ssh::weak_unless_usable(Key { principals, namespaces, not_before, not_after, ..key })),
    );
    Ok(())
}

#[derive(Default)]
struct Options {
    namespaces: Option<String>,
    not_before: Option<Time>,
    not_after: Option<Time>,
}

/// Nothing, for a certificate authority.
fn parse_options(text: &str) -> Result<Option<Options>, String> {
    let (mut options, mut seen) = (Options::default(), Vec::new());
    for option in split(text, |c| c == ',') {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let (name, value) = (name.to_ascii_lowercase(), value.trim_matches('"'));
        if seen.contains(&name) {
            return Err(format!("the option {name} is given twice"));
        }
        match name.as_str() {
            "cert-authority" => return Ok(None),
            "namespaces" => options.namespaces = Some(value.to_owned()),
            "valid-after" => options.not_before = Some(parse_time(value)?),
            "valid-before" => options.not_after = Some(parse_time(value)?),
            _ => {
                return Err("expected only the options namespaces, valid-after, valid-before and cert-authority".into());
            }
        }
        seen.push(name);
    }
    Ok(Some(options))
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
pub fn in_pattern_list(list: &str, name: &str) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_that_lacks_a_digit_is_not_filled_up() {
        assert_eq!(parse_time("20260110"), parse_time("202601100000Z"));
        for text in ["2026011", "2026011012"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }
}
