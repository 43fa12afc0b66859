//! Finds a file whose name is stored in another Unicode normal form than it is listed in. macOS and some archivers
//! rewrite the accents in names.

use std::collections::{HashMap, HashSet};

use super::{ExpectedFile, paths};
use crate::model::Finding;
use crate::source::{Root, SafePath};
use crate::util::text::nfc;

pub struct UnicodeNames<'a> {
    root: &'a Root,
    /// For each folder that was needed, its names that are not ASCII, by their NFC form.
    folders: HashMap<SafePath, HashMap<String, Vec<String>>>,
}

impl<'a> UnicodeNames<'a> {
    pub fn new(root: &'a Root) -> Self {
        Self { root, folders: HashMap::new() }
    }

    /// The path itself, or the only one that differs from it just in normal form.
    pub fn on_disk(&mut self, path: &SafePath) -> Option<SafePath> {
        let mut found = SafePath::root();
        for part in path.as_str().split('/') {
            let name = if part.is_ascii() { part } else { self.name_in(&found, part)? };
            found = found.join(&SafePath::found(name).ok()?);
        }
        Some(found)
    }

    fn name_in(&mut self, folder: &SafePath, name: &str) -> Option<&str> {
        if !self.folders.contains_key(folder) {
            let mut names: HashMap<String, Vec<String>> = HashMap::new();
            // If the folder cannot be listed, the file keeps its listed name, and reading it reports the error.
            for member in self.root.list(folder).into_iter().flatten() {
                if member.exact && !member.name.is_ascii() {
                    names.entry(nfc(&member.name)).or_default().push(member.name);
                }
            }
            self.folders.insert(folder.clone(), names);
        }
        match self.folders.get(folder)?.get(&nfc(name))?.as_slice() {
            [only] => Some(only),
            several => several.iter().map(String::as_str).find(|spelling| *spelling == name),
        }
    }
}

/// Gives each listed name the spelling that it has on disk, and a warning by its number if that differs.
/// Two names never share one file, so a spelling that is listed itself is not given to another.
pub fn match_unicode_names(root: &Root, files: &mut [ExpectedFile<'_>]) -> Vec<(usize, Finding)> {
    let has_accents = |file: &ExpectedFile<'_>| !file.path.as_str().is_ascii();
    let mut taken: HashSet<_> = files.iter().filter(|file| has_accents(file)).map(|file| file.path.clone()).collect();
    let mut names = UnicodeNames::new(root);
    let mut warnings = Vec::new();
    for (index, file) in files.iter_mut().enumerate() {
        if has_accents(file)
            && let Some(on_disk) = names.on_disk(&file.path)
            && taken.insert(on_disk.clone())
        {
            warnings.push((index, paths::other_normal_form(&on_disk).against(file.origin.place("path"))));
            file.path = on_disk;
        }
    }
    warnings
}
