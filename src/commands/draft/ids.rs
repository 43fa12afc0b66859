//! Entry ids that stay the same from release to release.

use std::collections::{HashMap, HashSet};

use regex::bytes::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::util::digest::Digest;
use crate::util::text;

/// Lower-case letters and digits in groups joined by `-`.
pub fn slug(text: &str) -> String {
    let plain: String = text.nfd().filter(|c| !unicode_normalization::char::is_combining_mark(*c)).collect();
    let groups: Vec<_> = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|group| !group.is_empty()).collect();
    groups.join("-").to_ascii_lowercase()
}

/// Finds a release's version and commit in file names.
pub struct ReleaseMarks {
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

    /// The path with a NUL, which no name has, in place of each mark.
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
pub fn fill(ids: &mut [Option<String>], names: &[String]) {
    let mut taken: HashSet<String> = ids.iter().flatten().cloned().collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    names.iter().for_each(|name| *uses.entry(slug(name)).or_default() += 1);
    for (id, name) in ids.iter_mut().zip(names).filter(|(id, _)| id.is_none()) {
        let plain = slug(name);
        // A number in order of appearance would move to another file when one is added.
        let marked = slug(&format!("{plain} {}", Digest::sha256(name.as_bytes()).hex().get(..8).unwrap_or_default()));
        let distinct = !plain.is_empty() && uses.get(&plain) == Some(&1);
        let mut choices = distinct
            .then_some(plain)
            .into_iter()
            .chain([marked.clone()])
            .chain((2..).map(|number| format!("{marked}-{number}")));
        *id = choices.find(|choice| taken.insert(choice.clone()));
    }
}
