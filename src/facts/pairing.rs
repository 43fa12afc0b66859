//! Pairs items that have equal keys, the n-th with the n-th, in time that is linear in their number.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use indexmap::IndexMap;

/// The items of one side that are still without a partner. Items are known by their numbers.
pub struct Unpaired<K> {
    /// For each key, the position in `chain` of its first item.
    first: IndexMap<K, Option<usize>>,
    /// The index in `first` of the key that was taken last.
    latest: usize,
    /// Each item, and the position of the next one with its key.
    chain: Vec<(usize, Option<usize>)>,
}

impl<K: Hash + Eq> Unpaired<K> {
    pub fn of(items: impl DoubleEndedIterator<Item = (usize, K)>) -> Self {
        let (mut first, mut chain) = (IndexMap::with_capacity(items.size_hint().0), Vec::new());
        for (item, key) in items.rev() {
            let next = first.insert(key, Some(chain.len())).flatten();
            chain.push((item, next));
        }
        Self { latest: first.len(), first, chain }
    }

    pub fn take(&mut self, key: &K) -> Option<usize> {
        // Most items keep their neighbours, and looking there first saves a miss of the processor's cache.
        let neighbour = self.latest.wrapping_sub(1);
        let is_neighbour = self.first.get_index(neighbour).is_some_and(|(known, _)| known == key);
        self.latest = if is_neighbour { neighbour } else { self.first.get_index_of(key)? };
        let (_, first) = self.first.get_index_mut(self.latest)?;
        let (item, next) = *self.chain.get((*first)?)?;
        *first = next;
        Some(item)
    }
}

/// Collects the items of several files. Equal keys in one file are separate items, and across files the n-th
/// joins the n-th.
pub struct Joiner<K, T> {
    items: Vec<T>,
    places: HashMap<K, Places>,
    file: usize,
}

/// Where the items with one key are, and how many of them the latest file with that key has had.
struct Places {
    first: usize,
    later: Vec<usize>,
    file: usize,
    used: usize,
}

impl<K: Hash + Eq, T> Joiner<K, T> {
    pub fn new() -> Self {
        Self { items: Vec::new(), places: HashMap::new(), file: 0 }
    }

    pub fn start_file(&mut self) {
        self.file += 1;
    }

    /// If an earlier file has the item, this one replaces it where `beats` says so.
    pub fn add(&mut self, key: K, item: T, beats: impl FnOnce(&T, &T) -> bool) {
        self.merge(key, item, |item, earlier| {
            if beats(&item, earlier) {
                *earlier = item;
            }
        });
    }

    /// If an earlier file has the item, `merge` is given this one and that.
    pub fn merge(&mut self, key: K, item: T, merge: impl FnOnce(T, &mut T)) {
        let places = match self.places.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(Places { first: self.items.len(), later: Vec::new(), file: self.file, used: 1 });
                return self.items.push(item);
            }
        };
        if places.file != self.file {
            (places.file, places.used) = (self.file, 0);
        }
        let place = if places.used == 0 { Some(places.first) } else { places.later.get(places.used - 1).copied() };
        places.used += 1;
        match place.and_then(|place| self.items.get_mut(place)) {
            Some(earlier) => merge(item, earlier),
            None => {
                places.later.push(self.items.len());
                self.items.push(item);
            }
        }
    }

    pub fn finish(self) -> Vec<T> {
        self.items
    }
}
