//! What `gpg --print-md`, certutil and PowerShell's Get-FileHash print. Each may take several lines for one file.

use std::iter::Peekable;

use super::parse::{Line, digest_by_length};
use crate::util::digest::{Algorithm, Digest};

/// What a line turns out to be.
pub enum Read {
    Digest(Result<Line, &'static str>),
    /// A heading or a closing line.
    Nothing,
}

const CUT_SHORT: &str = "Get-FileHash has cut the row short; add `| Format-List`";

/// Reads the record that `line` begins, and takes its other lines from `rest`.
pub fn read<'a>(line: &str, rest: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>) -> Option<Read> {
    let words: Vec<_> = line.get(..line.floor_char_boundary(4096))?.split_whitespace().collect();
    match words.as_slice() {
        ["Algorithm", "Hash", "Path"] | ["---------", "----", "----"] => Some(Read::Nothing),
        ["CertUtil:", "-hashfile", "command", "completed", "successfully."] => Some(Read::Nothing),
        [algorithm, "hash", "of", ..] => certutil(Algorithm::named(algorithm)?, line, rest).map(Read::Digest),
        ["Algorithm", ":", algorithm] => get_file_hash_list(Algorithm::named(algorithm)?, rest).map(Read::Digest),
        [algorithm, hex, ..] if Algorithm::named(algorithm).is_some() && hex.len() > 8 => {
            let (_, path) = line.split_once(hex)?;
            Some(Read::Digest(get_file_hash(Algorithm::named(algorithm)?, hex, path.trim())))
        }
        _ => gpg(line, rest),
    }
}

fn stated(algorithm: Algorithm, hex: &str, path: Option<&str>) -> Result<Line, &'static str> {
    let digest = Digest::parse(algorithm, hex).ok_or("its digest does not match its algorithm")?;
    Ok(Line { digest, path: path.map(str::to_owned), is_guessed: false })
}

/// These tools print the full path on the machine that they ran on, of which only the last part can mean anything here.
fn without_windows_folders(path: &str) -> String {
    let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
    if is_absolute { path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned() } else { path.replace('\\', "/") }
}

/// `SHA256 hash of NAME:`, and the digest on the next line. Before Windows 10 it said `of file NAME`, and put a space
/// between the bytes.
fn certutil<'a>(
    algorithm: Algorithm,
    line: &str,
    rest: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
) -> Option<Result<Line, &'static str>> {
    let name = line.split_once(" hash of ")?.1.trim_end().strip_suffix(':')?;
    let Some((_, hex)) = rest.next() else { return Some(Err("certutil's digest does not follow it")) };
    let name = if hex.trim().contains(' ') { name.strip_prefix("file ").unwrap_or(name) } else { name };
    Some(stated(algorithm, &hex.trim().replace(' ', ""), Some(&without_windows_folders(name))))
}

fn get_file_hash(algorithm: Algorithm, hex: &str, path: &str) -> Result<Line, &'static str> {
    let is_cut = |text: &str| text.ends_with("...") || text.ends_with('…');
    if is_cut(hex) {
        return Err(CUT_SHORT);
    }
    // Without its path, the row is like a lone digest.
    let name = (!path.is_empty() && !is_cut(path)).then(|| without_windows_folders(path));
    stated(algorithm, hex, name.as_deref())
}

/// `Algorithm : `, `Hash : ` and `Path : `, where a long value goes on in indented lines.
fn get_file_hash_list<'a>(
    algorithm: Algorithm,
    rest: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
) -> Option<Result<Line, &'static str>> {
    let mut value_of = |key: &str| {
        let (_, line) = rest.next_if(|(_, line)| line.starts_with(key))?;
        let mut value = line.split_once(':')?.1.trim().to_owned();
        while let Some((_, more)) = rest.next_if(|(_, line)| line.starts_with("    ")) {
            value.push_str(more.trim());
        }
        Some(value)
    };
    let hex = value_of("Hash")?;
    Some(get_file_hash(algorithm, &hex, &value_of("Path").unwrap_or_default()))
}

/// `NAME: 29D806B7 F395EE07 ...` in groups, which go on in indented lines. `--print-mds` adds `ALGORITHM =`.
fn gpg<'a>(line: &str, rest: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>) -> Option<Read> {
    // Its groups are short and in capitals, which keeps a line such as `commit: 4be1d07...` from passing for one.
    let is_group =
        |group: &str| group.len() <= 8 && group.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
    let is_groups = |text: &str| text.split_whitespace().all(is_group);
    let (name, value) = line.rsplit_once(':').map_or((None, line), |(name, value)| (Some(name), value));
    let (algorithm, groups) = value.split_once('=').map_or((None, value), |(name, groups)| (Some(name.trim()), groups));
    if !is_groups(groups) {
        return None;
    }
    let (mut hex, mut algorithm): (String, _) = (groups.split_whitespace().collect(), algorithm);
    // After a long name, the first line has nothing else.
    if hex.is_empty()
        && let Some((_, next)) = rest.next_if(|(_, next)| {
            next.split_once('=').is_some_and(|(_, groups)| is_groups(groups)) && !next.contains([':', '('])
        })
        && let Some((name, groups)) = next.split_once('=')
    {
        (hex, algorithm) = (groups.split_whitespace().collect(), Some(name.trim()));
    }
    // The row that follows a long name is not indented, and nor is any row of what gpg read from a pipe.
    while let Some((_, more)) = rest.next_if(|(_, next)| {
        hex.len() < 128 && is_groups(next) && (next.starts_with([' ', '\t']) || hex.is_empty() || name.is_none())
    }) {
        hex.extend(more.split_whitespace());
    }
    match algorithm {
        Some("RMD160") => Some(Read::Nothing),
        Some(algorithm) => Some(Read::Digest(stated(Algorithm::named(algorithm)?, &hex, name))),
        None => {
            let digest = digest_by_length(&hex)?;
            Some(Read::Digest(Ok(Line { digest, path: name.map(str::to_owned), is_guessed: true })))
        }
    }
}
