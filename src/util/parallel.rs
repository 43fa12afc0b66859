//! Spreads numbered work over threads.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// More threads than this only cost memory and file handles.
const MOST_THREADS: usize = 64;

/// Calls `work` once for each number below `count`. Each thread has its own `state`.
pub fn for_each<S>(count: usize, jobs: usize, state: impl Fn() -> S + Sync, work: impl Fn(&mut S, usize) + Sync) {
    let threads = jobs.min(count).clamp(1, MOST_THREADS);
    // Neighbours usually share a folder, so long lists are handed out in batches.
    let batch = (count / (threads * 64)).clamp(1, 64);
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut state = state();
        loop {
            let start = next.fetch_add(batch, Ordering::Relaxed);
            if start >= count {
                return;
            }
            for index in start..count.min(start + batch) {
                work(&mut state, index);
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // A thread that cannot start leaves its share to the others.
            let _ = std::thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
}

/// Runs two things side by side, or one after the other if there is only one job or no thread can start.
pub fn both<A, B: Send>(jobs: usize, first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        if jobs > 1
            && let Ok(thread) = std::thread::Builder::new().spawn_scoped(scope, &second)
        {
            // A panic is a bug of ours, so we pass it on, as `scope` does for its other threads.
            return (first(), thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        (first(), second())
    })
}

/// A value for each thread, so that cores do not take a cache line from each other for every small file. Two threads
/// may still share one, which only costs time.
#[derive(Debug)]
pub struct PerThread<T>(Box<[Apart<T>]>);

#[derive(Debug, Default)]
#[repr(align(64))]
struct Apart<T>(T);

impl<T: Default> Default for PerThread<T> {
    fn default() -> Self {
        Self((0..MOST_THREADS).map(|_| Apart::default()).collect())
    }
}

impl<T> PerThread<T> {
    pub fn here(&self) -> &T {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(std::thread::current().id());
        #[expect(clippy::indexing_slicing, reason = "the remainder is below the length")]
        &self.0[hash as usize % self.0.len()].0
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|value| &value.0)
    }
}

/// Results that threads fill in any order and that are read in the order of their numbers.
pub struct Slots<T>(Vec<OnceLock<T>>);

impl<T> Slots<T> {
    pub fn new(count: usize) -> Self {
        Self((0..count).map(|_| OnceLock::new()).collect())
    }

    pub fn set(&self, index: usize, value: T) {
        if let Some(slot) = self.0.get(index) {
            let _ = slot.set(value);
        }
    }

    pub fn into_values(self) -> impl Iterator<Item = Option<T>> {
        self.0.into_iter().map(OnceLock::into_inner)
    }
}
