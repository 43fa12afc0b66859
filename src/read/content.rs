//! A file's bytes, hashed as they are handed out, so that what is parsed is what was hashed.

use std::io::ErrorKind;

use super::Reader;
use super::buffer::{Buffer, CHUNK};
use super::hashing::Hashing;
use super::reader::WORKING_MEMORY;
use crate::source::{File, ReadError};
use crate::util::digest::{Digests, Hasher};
use crate::util::limits;
use crate::util::memory::{Share, Turns};

/// With this many bytes still to read, hashing on a second core is worth the cost of starting a thread.
const WORTH_A_THREAD: u64 = 2 * 1024 * 1024;

pub struct Content<'a> {
    pub(super) path: &'a str,
    file: File<'a>,
    reader: &'a Reader,
    hashing: Hashing,
    has_idle_core: &'a (dyn Fn() -> bool + Sync),
    buffer: Buffer,
    /// How much of `buffer` was handed out. It is hashed before the buffer is filled again.
    unhashed: usize,
    read: u64,
    ended: bool,
    /// The error is kept here, so that a parser which ignores it cannot turn it into a pass.
    error: Option<ReadError>,
    /// Held until the file's parser is done.
    memory: Option<Share<'a>>,
}

impl<'a> Content<'a> {
    pub(super) fn new(
        path: &'a str,
        file: File<'a>,
        hasher: Hasher,
        reader: &'a Reader,
        has_idle_core: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        Self {
            path,
            file,
            reader,
            hashing: Hashing::Here(hasher),
            has_idle_core,
            buffer: reader.buffers.take(),
            unhashed: 0,
            read: 0,
            ended: false,
            error: None,
            memory: None,
        }
    }

    pub fn size(&self) -> u64 {
        self.file.size
    }

    pub fn hard_linked(&self) -> bool {
        self.file.hard_linked
    }

    /// The next bytes, or `None` at the end or after an error. Every chunk but the last is full,
    /// so the places where chunks end do not depend on the source.
    pub fn next_chunk(&mut self) -> Option<&[u8]> {
        if self.unhashed > 0 {
            if self.size().saturating_sub(self.read) > WORTH_A_THREAD && (self.has_idle_core)() {
                self.hashing.move_to_own_thread();
            }
            self.hashing.take(&mut self.buffer, std::mem::take(&mut self.unhashed));
        }
        if self.ended {
            return None;
        }
        let mut filled = 0;
        while !self.ended && filled < CHUNK {
            match self.file.reader.read(self.buffer.after(filled)) {
                Ok(0) => self.ended = true,
                Ok(length) => filled += length,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.fail(ReadError::Unreadable(error.to_string()));
                    return None;
                }
            }
        }
        self.read += filled as u64;
        self.reader.progress.bytes_read.add(filled);
        if self.read > self.size() || (self.ended && self.read < self.size()) {
            self.fail(ReadError::Unreadable("its size changed while it was read".into()));
            return None;
        }
        self.unhashed = filled;
        (filled > 0).then(|| self.buffer.first(filled))
    }

    fn fail(&mut self, error: ReadError) {
        self.ended = true;
        self.error = Some(error);
    }

    /// For memory that is only needed while the file is read. Nothing if the file has had its turn already.
    pub(super) fn turns(&self) -> Option<&'a Turns> {
        self.memory.is_none().then_some(&self.reader.memory)
    }

    fn wait_for_memory(&mut self, bytes: u64) {
        if self.memory.is_none() {
            self.memory = self.reader.memory.wait_for(bytes);
        }
    }

    /// All the remaining bytes, for a file that is to be parsed. Each chunk is also shown to `look`.
    pub fn whole(&mut self, mut look: impl FnMut(&[u8])) -> Result<Vec<u8>, ReadError> {
        if let Err(limit) = limits::PARSED_BYTES.check(self.size()) {
            self.fail(limit.into());
            return Err(limit.into());
        }
        self.wait_for_memory(memory_for_parsing(self.size()));
        let mut bytes = Vec::with_capacity(self.size() as usize);
        while let Some(chunk) = self.next_chunk() {
            look(chunk);
            bytes.extend_from_slice(chunk);
        }
        match &self.error {
            Some(error) => Err(error.clone()),
            None => Ok(bytes),
        }
    }

    /// Reads what is left, and gives the digests of the whole file.
    pub fn finish(mut self) -> Result<Digests, ReadError> {
        while self.next_chunk().is_some() {}
        let digests = std::mem::replace(&mut self.hashing, Hashing::Here(Hasher::default())).finish();
        match self.error.take() {
            Some(error) => Err(error),
            None => digests.ok_or_else(|| ReadError::Unreadable("it could not be hashed".into())),
        }
    }
}

impl Drop for Content<'_> {
    fn drop(&mut self) {
        self.reader.buffers.give_back(std::mem::replace(&mut self.buffer, Buffer::NONE));
    }
}

/// A file of small values takes many times its size, until the limit on values stops it. Then its copies count.
fn memory_for_parsing(size: u64) -> u64 {
    (size * 24).min(WORKING_MEMORY / 2).max(size * 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_files_are_parsed_one_at_a_time() {
        for (mebibytes, at_once) in [(50, 2), (300, 1), (512, 1)] {
            assert_eq!(WORKING_MEMORY / memory_for_parsing(mebibytes << 20), at_once);
        }
    }
}
