//! Spreads numbered work over threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// More threads than this only cost memory and file handles.
const MOST_THREADS: usize = 64;

/// Calls `work` once for each number below `count`. Each thread has its own `state`.
pub fn for_each<S>(count: usize, jobs: usize, state: impl Fn() -> S + Sync, work: impl Fn(&mut S, usize) + Sync) {
    let threads = jobs.min(count).clamp(1, MOST_THREADS);
    // Neighbours usually share a folder, so long lists are handed out in runs.
    let run = (count / (threads * 64)).clamp(1, 64);
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut state = state();
        loop {
            let start = next.fetch_add(run, Ordering::Relaxed);
            if start >= count {
                return;
            }
            (start..count.min(start + run)).for_each(|index| work(&mut state, index));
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

/// Runs two things side by side if it may and can, or else one after the other.
pub fn both<A, B: Send>(jobs: usize, first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let beside = (jobs > 1).then(|| std::thread::Builder::new().spawn_scoped(scope, &second).ok()).flatten();
        (first(), beside.and_then(|thread| thread.join().ok()).unwrap_or_else(&second))
    })
}

/// Results that threads fill in any order and that are read in one.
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
