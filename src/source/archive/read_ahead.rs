//! Spares a compressed tar with many bundles a pass for each of them. Bundles are verified in the order of their
//! names, so a pass for one also keeps the files whose names come next, wherever they lie in the archive.

use std::collections::HashMap;
use std::io::{self, BufRead};
use std::sync::{Arc, Mutex, PoisonError};

use super::tar::{Extent, Stream};
use crate::util::text::{from, upto};

/// One bundle needs no more passes than this, and is not worth the memory.
const PLAIN_PASSES: usize = 4;

pub struct ReadAhead {
    budget: u64,
    /// The files that the first pass did not keep, in the order of their names.
    files: Vec<Extent>,
    /// For the start of each, its place in `files`.
    places: HashMap<u64, usize>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    passes: usize,
    kept: Arc<Kept>,
}

#[derive(Default)]
pub struct Kept {
    bytes: Vec<u8>,
    /// For a file's start in the archive, its start in `bytes`.
    starts: HashMap<u64, usize>,
}

impl Kept {
    pub fn get(&self, file: Extent) -> Option<&[u8]> {
        Some(upto(from(&self.bytes, *self.starts.get(&file.start)?), file.size as usize))
    }
}

impl ReadAhead {
    pub fn new(mut named: Vec<(Vec<u8>, Extent)>, budget: u64) -> Self {
        let is_slash = |byte: &u8| *byte == b'/';
        named.sort_by(|(a, _), (b, _)| a.split(is_slash).cmp(b.split(is_slash)));
        let files: Vec<_> = named.into_iter().map(|(_, extent)| extent).collect();
        let places = files.iter().enumerate().map(|(place, file)| (file.start, place)).collect();
        Self { budget, files, places, state: Mutex::default() }
    }

    /// Memory that holds all the wanted files, or nothing if the caller is to make a pass of its own.
    pub fn keep<R: BufRead>(
        &self,
        wanted: &[Extent],
        decode: impl FnOnce() -> io::Result<Stream<R>>,
    ) -> io::Result<Option<Arc<Kept>>> {
        // The other threads are at neighbouring bundles, so they do best to wait for this pass.
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if wanted.iter().any(|file| state.kept.get(*file).is_none()) {
            state.passes += 1;
            let is_worth_it = state.passes > PLAIN_PASSES;
            let Some(chosen) = is_worth_it.then(|| self.choose(wanted)).flatten() else { return Ok(None) };
            state.kept = Arc::default();
            let (mut stream, mut kept) = (decode()?, Kept::default());
            kept.bytes.reserve_exact(chosen.iter().map(|file| file.size as usize).sum());
            for file in chosen {
                kept.starts.insert(file.start, kept.bytes.len());
                stream.copy(file, &mut kept.bytes)?;
            }
            state.kept = Arc::new(kept);
        }
        Ok(Some(state.kept.clone()))
    }

    /// The wanted files, a few before them and many after them, in the archive's order.
    fn choose(&self, wanted: &[Extent]) -> Option<Vec<Extent>> {
        let mut left = self.budget.checked_sub(wanted.iter().map(|file| file.size).sum())?;
        let (before, after) = self.files.split_at_checked(*self.places.get(&wanted.first()?.start)?)?;
        let mut chosen = wanted.to_vec();
        let mut take = |files: &mut dyn Iterator<Item = &Extent>, most: u64| {
            let mut room = most;
            for file in files.filter(|file| file.size <= self.budget / 2) {
                let Some(rest) = room.checked_sub(file.size) else { break };
                room = rest;
                chosen.push(*file);
            }
            most - room
        };
        left -= take(&mut before.iter().rev(), left / 8);
        take(&mut after.iter(), left);
        chosen.sort_by_key(|file| file.start);
        chosen.dedup_by_key(|file| file.start);
        Some(chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_in_any_order_cost_one_pass_for_each_budget() {
        let archive: Vec<u8> = (0..2000).map(|at| (at / 10) as u8).collect();
        let extent = |number: u64| Extent { start: number * 77 % 200 * 10, size: 10 };
        let named = (0..200).map(|number| (format!("{number:03}/log").into_bytes(), extent(number)));
        let (ahead, mut passes) = (ReadAhead::new(named.rev().collect(), 500), 0);
        for file in (0..200).flat_map(|number| [extent(number); 2]) {
            let decode = || {
                passes += 1;
                Ok(Stream::new(archive.as_slice(), crate::util::limits::expansion(0)))
            };
            match ahead.keep(&[file], decode).unwrap() {
                Some(kept) => assert_eq!(kept.get(file).unwrap(), [(file.start / 10) as u8; 10]),
                None => passes += 1,
            }
        }
        assert_eq!(passes, PLAIN_PASSES + 5);
        assert!(ahead.choose(&Vec::from_iter((0..51).map(extent))).is_none());
    }
}
