//! Room for one chunk of a file.

use std::sync::{Mutex, PoisonError};

use crate::util::parallel::PerThread;

/// Large enough to make system calls cheap, and small enough to stay in a core's cache.
pub const CHUNK: usize = 128 * 1024;
const PAGE: usize = 4096;

/// A buffer starts on a page boundary. The allocator puts a block of this size just past one, and on AMD
/// processors the kernel copies to such an address far more slowly.
#[derive(Debug)]
pub struct Buffer {
    bytes: Vec<u8>,
    start: usize,
}

impl Buffer {
    /// What stays behind when a buffer is taken away.
    pub const NONE: Self = Self { bytes: Vec::new(), start: 0 };

    pub fn new() -> Self {
        let bytes = vec![0; CHUNK + PAGE];
        Self { start: bytes.as_ptr().addr().wrapping_neg() % PAGE, bytes }
    }

    pub fn first(&self, length: usize) -> &[u8] {
        self.bytes.get(self.start..self.start + length).unwrap_or_default()
    }

    pub fn after(&mut self, length: usize) -> &mut [u8] {
        self.bytes.get_mut(self.start + length..self.start + CHUNK).unwrap_or_default()
    }
}

/// Buffers that are not in use. Making one costs more than reading a small file does, and so does one that another
/// core has in its cache.
#[derive(Debug, Default)]
pub struct BufferPool(PerThread<Mutex<Vec<Buffer>>>);

impl BufferPool {
    pub fn take(&self) -> Buffer {
        let spare = self.0.here().lock().unwrap_or_else(PoisonError::into_inner).pop();
        spare.unwrap_or_else(Buffer::new)
    }

    pub fn give_back(&self, buffer: Buffer) {
        self.0.here().lock().unwrap_or_else(PoisonError::into_inner).push(buffer);
    }
}
