//! Keeps several large files from being parsed at once, so that more cores do not take more memory.

use std::sync::{Condvar, Mutex, PoisonError};

const BUDGET: u64 = 2 * 1024 * 1024 * 1024;
/// Smaller files are not worth a lock.
const SMALLEST: u64 = 128 * 1024;

#[derive(Debug, Default)]
pub struct ParseMemory {
    in_use: Mutex<u64>,
    freed: Condvar,
}

/// A part of the budget, which is given back when it is dropped.
pub struct Share<'a> {
    memory: &'a ParseMemory,
    bytes: u64,
}

impl ParseMemory {
    /// Waits until a file of this size may be parsed. The caller must not hold another share.
    pub fn share_for(&self, size: u64) -> Option<Share<'_>> {
        if size < SMALLEST {
            return None;
        }
        // A file of small values takes many times its size, until the limit on values stops it. Then its copies count.
        let bytes = size.saturating_mul(24).min(BUDGET / 2).max(size.saturating_mul(4)).min(BUDGET);
        let in_use = self.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |in_use: &mut u64| *in_use + bytes > BUDGET;
        *self.freed.wait_while(in_use, is_full).unwrap_or_else(PoisonError::into_inner) += bytes;
        Some(Share { memory: self, bytes })
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.memory.in_use.lock().unwrap_or_else(PoisonError::into_inner) -= self.bytes;
        self.memory.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn large_files_take_turns() {
        for (mebibytes, at_once) in [(50, 2), (300, 1), (512, 1)] {
            let (memory, parsing) = (ParseMemory::default(), AtomicUsize::new(0));
            let parse = |(): &mut (), _| {
                let _share = memory.share_for(mebibytes << 20);
                assert!(parsing.fetch_add(1, SeqCst) < at_once);
                std::thread::sleep(std::time::Duration::from_millis(2));
                parsing.fetch_sub(1, SeqCst);
            };
            crate::util::parallel::for_each(16, 8, || (), parse);
        }
    }
}
