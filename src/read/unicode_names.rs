//! Finds a file whose name is stored in another Unicode normal form than it is listed in.

use std::collections::HashMap;

use crate::source::{Root, SafePath};
use crate::util::text::nfc;

/// For each folder that was needed, its names by their NFC form.
pub struct Spellings<'a> {
    root: &'a Root,
    folders: HashMap<SafePath, HashMap<String, Vec<String>>>,
}

impl<'a> Spellings<'a> {
    pub fn new(root: &'a Root) -> Self {
        Self { root, folders: HashMap::new() }
    }

    /// The path itself, or the only one that differs from it just in normal form.
    pub fn on_disk(&mut self, path: &SafePath) -> Option<SafePath> {
        path.as_str().split('/').try_fold(SafePath::root(), |folder, part| {
            let name = if part.is_ascii() { part } else { self.name_in(&folder, part)? };
            Some(folder.join(&SafePath::found(name).ok()?))
        })
    }

    fn name_in(&mut self, folder: &SafePath, name: &str) -> Option<&str> {
        let names = self.folders.entry(folder.clone()).or_insert_with(|| {
            let mut names: HashMap<String, Vec<String>> = HashMap::new();
            for member in self
                .root
                .list(folder)
                .unwrap_or_default()
                .into_iter()
                .filter(|member| member.exact && !member.name.is_ascii())
            {
                names.entry(nfc(&member.name)).or_default().push(member.name);
            }
            names
        });
        match names.get(&nfc(name))?.as_slice() {
            [only] => Some(only),
            several => several.iter().map(String::as_str).find(|spelling| *spelling == name),
        }
    }
}
