//! Entry ids that stay the same from release to release.

use std::collections::{HashMap, HashSet};

use regex::bytes::Regex;

use crate::util::digest::Digest;
use crate::util::text::{self, slug};

/// Finds a release's version and commit in file names.
pub struct ReleaseMarks {
    /// It is absent for a version so long that its pattern is refused. The names then keep their marks.
    pattern: Option<Regex>,
    commit: String,
}

impl ReleaseMarks {
    /// Packagers respell a version: `1.4.0-rc.1` is also `1.4.0rc1`, `1.4.0~rc.1` and `1_4_0`.
    pub fn new(version: &str, commit: &str) -> Self {
        let spelled = |part: &str, separator| slug(part).replace('-', separator);
        let (release, build) = version.split_once('+').unwrap_or((version, ""));
        let (core, pre) = release.split_once('-').unwrap_or((release, ""));
        let endings: String = [pre, build]
            .iter()
            .filter(|part| !part.is_empty())
            .map(|part| format!("(?:[-._~+]?{})?", spelled(part, "[-._]?")))
            .collect();
        let pattern = format!(
            r"(?i-u)(^|[^a-z0-9])v?{0}{endings}|([a-z]){0}{endings}|\b[0-9a-f]{{7,64}}\b",
            spelled(core, "[-._]")
        );
        Self { pattern: Regex::new(&pattern).ok(), commit: commit.to_ascii_lowercase() }
    }

    /// The path with a NUL in place of each mark. No name has a NUL of its own.
    pub fn blank(&self, path: &str) -> String {
        let path = text::nfc(path);
        let Some(pattern) = &self.pattern else { return path };
        let blanked = pattern.replace_all(path.as_bytes(), |found: &regex::bytes::Captures<'_>| {
            let (whole, lead) = (found.get_match(), found.get(1).or(found.get(2)));
            let digit_at =
                |at: Option<usize>| at.and_then(|at| path.as_bytes().get(at)).is_some_and(u8::is_ascii_digit);
            let in_longer_number = digit_at(Some(whole.end()))
                || (whole.as_bytes().starts_with(b".") && digit_at(whole.start().checked_sub(1)));
            match lead {
                Some(lead) if !in_longer_number => [lead.as_bytes(), b"\0"].concat(),
                None if self.commit.as_bytes().starts_with(whole.as_bytes()) => vec![0],
                _ => whole.as_bytes().to_vec(),
            }
        });
        String::from_utf8_lossy(&blanked).into_owned()
    }
}

/// Gives an id to each file that has none. `names` are the blanked paths.
pub fn fill(known: Vec<Option<String>>, names: &[String]) -> Vec<String> {
    let mut taken: HashSet<String> = known.iter().flatten().cloned().collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    for name in names {
        *uses.entry(slug(name)).or_default() += 1;
    }
    let mut new_id = |name: &String| {
        let plain = slug(name);
        if !plain.is_empty() && uses.get(&plain) == Some(&1) && taken.insert(plain.clone()) {
            return plain;
        }
        // A digest tells names apart. A number in order of appearance would move to another file when one is added.
        let digest: String = Digest::sha256(name.as_bytes()).hex().chars().take(8).collect();
        let marked = slug(&format!("{plain} {digest}"));
        let (mut id, mut number) = (marked.clone(), 1);
        while !taken.insert(id.clone()) {
            number += 1;
            id = format!("{marked}-{number}");
        }
        id
    };
    known.into_iter().zip(names).map(|(id, name)| id.unwrap_or_else(|| new_id(name))).collect()
}
