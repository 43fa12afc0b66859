//! How much has been read, for a progress bar to look at. Nothing else depends on it.

use std::sync::atomic::{AtomicU64, Ordering};

pub struct Counter(AtomicU64);

pub static FILES_WANTED: Counter = Counter(AtomicU64::new(0));
pub static FILES_READ: Counter = Counter(AtomicU64::new(0));
pub static BYTES_READ: Counter = Counter(AtomicU64::new(0));

impl Counter {
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
