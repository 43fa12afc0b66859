//! Which files a manifest pins, for telling evidence that stands alone from what is only an entry.

use std::collections::HashSet;

use super::Gatherer;
use super::detect::Manifest;
use crate::formats::Rank;
use crate::read::{Loader, ScanMode};
use crate::source::{Root, SafePath};

/// Nothing is verified here. What is wrong with the manifest is reported when it is.
pub fn pinned_by(manifest: &Manifest, root: &Root, gatherer: &Gatherer<'_>) -> Vec<SafePath> {
    let mut loader = Loader::new(root, &gatherer.reader, ScanMode::Off);
    let Some(loaded) = manifest.format.load(&mut loader, &manifest.path, gatherer.format_options()) else {
        return Vec::new();
    };
    let pinned =
        loaded.inventory().files.into_iter().filter(|file| !file.digests.is_empty() && file.path != manifest.path);
    pinned.map(|file| file.path).collect()
}

/// Leaves out each list of a folder that another list there pins, since it is only an entry of that one.
pub fn without_pinned_lists(root: &Root, mut manifests: Vec<Manifest>, gatherer: &Gatherer<'_>) -> Vec<Manifest> {
    let is_list = |manifest: &Manifest| manifest.format.rank() == Rank::List;
    let lists: Vec<_> = manifests.iter().filter(|manifest| is_list(manifest)).collect();
    if lists.len() < 2 {
        return manifests;
    }
    let paths: HashSet<_> = lists.iter().map(|list| &list.path).collect();
    let pinned_lists =
        |list| pinned_by(list, root, gatherer).into_iter().filter_map(|path| paths.get(&path).copied()).collect();
    let pins: Vec<HashSet<&SafePath>> = lists.iter().map(|list| pinned_lists(list)).collect();
    let pinned_by_any: HashSet<_> = pins.iter().flatten().copied().collect();
    // Only a list that is verified itself can answer for another. Two that pin each other are both verified.
    let mut entries = HashSet::new();
    for (list, pins) in lists.iter().zip(&pins) {
        if !pinned_by_any.contains(&list.path) {
            entries.extend(pins.iter().copied().cloned());
        }
    }
    manifests.retain(|manifest| !is_list(manifest) || !entries.contains(&manifest.path));
    manifests
}
