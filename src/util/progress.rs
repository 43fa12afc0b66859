//! How much has been read so far. The caller passes one in, and may watch it to draw a progress bar.

use std::sync::atomic::{AtomicU64, Ordering};

use super::parallel::PerThread;

#[derive(Debug, Default)]
pub struct Progress {
    pub files_wanted: Counter,
    pub files_read: Counter,
    pub bytes_read: Counter,
    /// Downloads are opened one by one, and some more than once, so the files above do not say how far a run on them is.
    pub downloads_met: Counter,
    pub downloads_done: Counter,
}

#[derive(Debug, Default)]
pub struct Counter(PerThread<AtomicU64>);

impl Counter {
    pub fn add(&self, amount: usize) {
        self.0.here().fetch_add(amount as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.all().map(|part| part.load(Ordering::Relaxed)).sum()
    }
}
