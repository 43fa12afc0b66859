//! Tells which licence a name means. Names are compared by their words, so `GPLv3`, `gpl-3.0` and
//! `GNU General Public License, Version 3` are one.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use spdx::identifiers::{EXCEPTIONS, LICENSES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    /// On SPDX's list.
    Id(&'static str),
    /// A name without a version, such as `AGPL` or `BSD`. We do not guess one.
    Family(&'static str),
}

/// Words that tell no two licences apart.
const NOISE: [&str; 8] = ["the", "license", "licence", "licenses", "licensed", "version", "ver", "v"];

/// Each is applied to the end of the words so far, so that one can lead to the next.
const REWRITES: &[(&str, &str)] = &[
    (" osi approved", ""),
    (" at your option", ""),
    (" general public", " gpl"),
    (" gnu public", " gpl"),
    (" gnu gpl", " gpl"),
    (" lesser gpl", " lgpl"),
    (" library gpl", " lgpl"),
    (" library or lgpl", " lgpl"),
    (" gnu lgpl", " lgpl"),
    (" affero gpl", " agpl"),
    (" gnu agpl", " agpl"),
    (" apache software", " apache"),
    (" asl", " apache"),
    (" noncommercial", " non commercial"),
    (" sharealike", " share alike"),
    (" noderivatives", " no derivatives"),
    (" any later", " later"),
    (" or later", " later"),
    (" or newer", " later"),
    (" or higher", " later"),
    (" or greater", " later"),
    (" or above", " later"),
];

/// Short forms, and those of PyPI's classifiers that SPDX's own names do not cover.
const ALIASES: &[(&str, Name)] = &[
    ("Affero", Name::Family("AGPL")),
    ("GNU Affero", Name::Family("AGPL")),
    ("BSD", Name::Family("BSD")),
    ("Public Domain", Name::Family("Public Domain")),
    ("GNU Free Documentation License (FDL)", Name::Family("GFDL")),
    ("Aladdin Free Public License (AFPL)", Name::Id("Aladdin")),
    ("Blue Oak Model License (BlueOak-1.0.0)", Name::Id("BlueOak-1.0.0")),
    ("BSD 2", Name::Id("BSD-2-Clause")),
    ("2-Clause BSD", Name::Id("BSD-2-Clause")),
    ("Simplified BSD", Name::Id("BSD-2-Clause")),
    ("BSD 3", Name::Id("BSD-3-Clause")),
    ("3-Clause BSD", Name::Id("BSD-3-Clause")),
    ("New BSD", Name::Id("BSD-3-Clause")),
    ("Modified BSD", Name::Id("BSD-3-Clause")),
    ("Revised BSD", Name::Id("BSD-3-Clause")),
    ("Zero-Clause BSD", Name::Id("0BSD")),
    ("CC0 1.0 Universal", Name::Id("CC0-1.0")),
    ("CC0 1.0 Universal (CC0 1.0) Public Domain Dedication", Name::Id("CC0-1.0")),
    ("CEA CNRS Inria Logiciel Libre License 2.1", Name::Id("CECILL-2.1")),
    ("Expat", Name::Id("MIT")),
    ("ISCL", Name::Id("ISC")),
    ("Mulan Permissive Software License v2", Name::Id("MulanPSL-2.0")),
    ("Nokia Open Source License (NOKOS)", Name::Id("Nokia")),
    ("Python License (CNRI Python License)", Name::Id("CNRI-Python")),
    ("Qt Public License", Name::Family("QPL")),
    ("zlib/libpng", Name::Id("Zlib")),
];

/// No name that we know is longer.
pub const LONGEST_NAME: usize = 200;
const MOST_WORDS: usize = 10;

/// By their words. The first to claim some words keeps them, so an id goes before any other name.
static NAMES: LazyLock<HashMap<String, Name>> = LazyLock::new(|| {
    let mut listed: Vec<_> = LICENSES.iter().filter(|license| license.name != "NOASSERTION").collect();
    // An older id may have the same full name as the one that replaced it.
    listed.sort_by_key(|license| (license.flags & spdx::flags::IS_DEPRECATED, !license.name.ends_with("-only")));
    let ids = listed.iter().map(|license| (words(license.name), Name::Id(license.name)));
    let aliases = ALIASES.iter().map(|(alias, name)| (words(alias), *name));
    let full_names = listed.iter().map(|license| (words(license.full_name), Name::Id(license.name)));
    let mut families = Vec::new();
    for license in &listed {
        let is_version = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let Some((family, version)) = license.name.rsplit_once('-') else { continue };
        if version.contains('.') && is_version(version) {
            families.push((words(family), Name::Family(family)));
            let full_name = words(license.full_name);
            let without_version = full_name.rsplit_once(' ').filter(|(_, last)| is_version(last));
            families.extend(without_version.map(|(rest, _)| (rest.to_owned(), Name::Family(family))));
        }
    }
    let mut names = HashMap::new();
    for (words, name) in ids.chain(aliases).chain(full_names).chain(families) {
        names.entry(words).or_insert(name);
    }
    names
});

static EXCEPTION_IDS: LazyLock<HashMap<String, &str>> =
    LazyLock::new(|| EXCEPTIONS.iter().map(|exception| (words(exception.name), exception.name)).collect());

/// The words and numbers of a text in small letters, each after a space.
fn words(text: &str) -> String {
    let (text, mut words) = (text.to_lowercase(), String::new());
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '0'..='9' => rest.find(|c: char| !c.is_ascii_digit() && c != '.'),
            _ if first.is_alphabetic() => rest.find(|c: char| !c.is_alphabetic()),
            _ => Some(first.len_utf8()),
        };
        let (word, after) = rest.split_at(length.unwrap_or(rest.len()));
        rest = after;
        match first {
            '0'..='9' => add_word(&mut words, word.trim_end_matches('.').trim_end_matches(".0")),
            '+' => add_word(&mut words, "later"),
            '<' => add_word(&mut words, "before"),
            _ if !first.is_alphanumeric() => {}
            _ if rest.starts_with(|c: char| c.is_ascii_digit()) => add_word(&mut words, word.trim_end_matches('v')),
            _ => add_word(&mut words, word),
        }
    }
    // R writes `GPL (>= 2)`.
    if text.contains(">=") {
        add_word(&mut words, "later");
    }
    words
}

fn add_word(words: &mut String, word: &str) {
    if word.is_empty() || NOISE.contains(&word) {
        return;
    }
    words.extend([" ", word]);
    while let Some((old, new)) = REWRITES.iter().find(|(old, _)| words.ends_with(old)) {
        words.truncate(words.len() - old.len());
        words.push_str(new);
    }
}

/// Only the GNU licences have an id of their own for "or later".
fn of_words(words: &str) -> Option<Name> {
    NAMES.get(words).or_else(|| NAMES.get(words.strip_suffix(" later")?)).copied()
}

pub fn exception(text: &str) -> Option<&'static str> {
    EXCEPTION_IDS.get(&words(text)).copied()
}

impl Name {
    /// The licence that the whole text names. It may say the same again in brackets, as in `MIT License (MIT)`.
    pub fn of(text: &str) -> Option<Self> {
        if text.len() > LONGEST_NAME {
            return None;
        }
        of_words(&words(text)).or_else(|| {
            let (before, (inside, after)) = text.split_once('(').and_then(|(a, b)| Some((a, b.split_once(')')?)))?;
            let (outer, inner) = (of_words(&words(&format!("{before} {after}")))?, of_words(&words(inside))?);
            match (outer, inner) {
                (Self::Family(family), other) | (other, Self::Family(family)) if other.family() == family => {
                    Some(other)
                }
                _ => (outer == inner).then_some(outer),
            }
        })
    }

    /// Every licence that a text names anywhere.
    pub fn all_in(text: &str) -> BTreeSet<Self> {
        let (words, mut names) = (words(text), BTreeSet::new());
        let mut rest = words.as_str();
        while !rest.is_empty() {
            let ends = rest.match_indices(' ').skip(1).map(|(end, _)| end).chain([rest.len()]);
            let ends: Vec<_> = ends.take(MOST_WORDS).collect();
            let longest = ends.iter().rev().find_map(|end| Some((*end, *NAMES.get(rest.get(..*end)?)?)));
            names.extend(longest.map(|(_, name)| name));
            let end = longest.map(|(end, _)| end).or(ends.first().copied());
            rest = end.and_then(|end| rest.get(end..)).unwrap_or_default();
        }
        names
    }

    pub fn as_str(self) -> &'static str {
        let (Self::Id(text) | Self::Family(text)) = self;
        text
    }

    /// What stands before the version, as `BSD` does in `BSD-3-Clause`.
    pub fn family(self) -> &'static str {
        let id = self.as_str();
        let is_version = |at: &usize| id.as_bytes().get(at + 1).is_some_and(u8::is_ascii_digit);
        id.match_indices('-').map(|(at, _)| at).find(is_version).and_then(|at| id.get(..at)).unwrap_or(id)
    }

    /// The names by which a policy may mean it. SPDX has renamed `GPL-2.0` to `GPL-2.0-only`, and `GPL-2.0+` to
    /// `GPL-2.0-or-later`. Reports and policies use both.
    pub fn spellings(self) -> Vec<String> {
        let id = self.as_str();
        let others = match (self, id.strip_suffix("-only"), id.strip_suffix("-or-later"), id.split_once("-with-")) {
            // Whatever its version is, `GPL-*` means it.
            (Self::Family(_), ..) => vec![format!("{id}-")],
            _ if !spdx::license_id(id).is_some_and(spdx::LicenseId::is_gnu) => Vec::new(),
            (_, Some(base), ..) => vec![base.to_owned()],
            (_, _, Some(base), _) => vec![base.to_owned(), format!("{base}+")],
            (.., Some((base, _))) => vec![base.to_owned(), format!("{base}-only")],
            _ => vec![format!("{id}-only")],
        };
        [id.to_owned()].into_iter().chain(others).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_id_or_full_name_is_taken_for_another_licence() {
        for license in LICENSES.iter().filter(|license| license.flags & spdx::flags::IS_DEPRECATED == 0) {
            if license.name != "NOASSERTION" {
                assert_eq!(Name::of(license.name), Some(Name::Id(license.name)));
                let meant = Name::of(license.full_name).and_then(|name| spdx::license_id(name.as_str()));
                assert_eq!(meant.map(|meant| meant.full_name), Some(license.full_name));
            }
        }
        for known in EXCEPTIONS {
            assert_eq!(exception(known.name), Some(known.name));
        }
        for (alias, name) in ALIASES {
            assert_eq!(Name::of(alias), Some(*name));
            assert!(matches!(name, Name::Family(_)) || spdx::license_id(name.as_str()).is_some(), "{alias}");
        }
    }

    #[test]
    fn what_only_resembles_a_name_is_none() {
        assert_eq!(Name::of(&format!("{:LONGEST_NAME$}", "MIT")), Some(Name::Id("MIT")));
        for text in ["GPL (< 3)", "MITv", "Unicode-DFS", "GPL (MIT)", "NOASSERTION", &format!("{:201}", "MIT")] {
            assert_eq!(Name::of(text), None, "{text}");
        }
        assert_eq!(Name::Id("MIT").spellings(), ["MIT"]);
        let shared = "GNU Free Documentation License v1.1 only - invariants";
        assert_eq!(Name::of(shared), Some(Name::Id("GFDL-1.1-invariants-only")));
    }
}
