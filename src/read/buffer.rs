//! Room for one chunk of a file.

/// Large enough to make system calls cheap, small enough to stay in a core's cache.
pub const CHUNK: usize = 128 * 1024;
const PAGE: usize = 4096;

/// It starts on a page: on AMD processors, the kernel copies far more slowly to an address just past one,
/// which is where the allocator puts a block of this size.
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
