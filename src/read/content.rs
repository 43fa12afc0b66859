//! A file's bytes, hashed as they are handed out: what is parsed is what was hashed.

use std::cell::Cell;
use std::io::ErrorKind;

use super::buffer::{Buffer, CHUNK};
use super::hashing::Hashing;
use crate::source::{File, ReadError};
use crate::util::digest::{Digest, Hasher};
use crate::util::{limits, progress};

const WORTH_A_THREAD: u64 = 4 * 1024 * 1024;

thread_local! {
    static SPARE_BUFFER: Cell<Option<Buffer>> = const { Cell::new(None) };
}

pub struct Content<'a> {
    file: File<'a>,
    hashing: Hashing,
    has_idle_core: &'a (dyn Fn() -> bool + Sync),
    buffer: Buffer,
    /// How much of `buffer` was handed out, and is hashed before the buffer is filled again.
    unhashed: usize,
    read: u64,
    ended: bool,
    /// Kept so that a reader which drops an error cannot turn it into a pass.
    fault: Option<ReadError>,
}

impl<'a> Content<'a> {
    pub fn new(file: File<'a>, hasher: Hasher, has_idle_core: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let buffer = SPARE_BUFFER.take().unwrap_or_else(Buffer::new);
        Self {
            file,
            hashing: Hashing::Here(hasher),
            has_idle_core,
            buffer,
            unhashed: 0,
            read: 0,
            ended: false,
            fault: None,
        }
    }

    pub fn size(&self) -> u64 {
        self.file.size
    }

    pub fn hard_linked(&self) -> bool {
        self.file.hard_linked
    }

    /// The next bytes, or `None` at the end or after a fault. Every chunk but the last is full,
    /// so where chunks end does not depend on the source.
    pub fn next_chunk(&mut self) -> Option<&[u8]> {
        if self.unhashed > 0 {
            if self.size().saturating_sub(self.read) > WORTH_A_THREAD && (self.has_idle_core)() {
                self.hashing.move_beside();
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
                Err(error) => return self.fail(ReadError::Unreadable(error.to_string())),
            }
        }
        self.read += filled as u64;
        progress::BYTES_READ.add(filled);
        if self.fault.is_none() && (self.read > self.size() || (self.ended && self.read < self.size())) {
            return self.fail(ReadError::Unreadable("its size changed while it was read".into()));
        }
        let chunk = self.buffer.first(filled);
        self.unhashed = filled;
        (filled > 0).then_some(chunk)
    }

    fn fail<T>(&mut self, fault: ReadError) -> Option<T> {
        self.ended = true;
        self.fault = Some(fault);
        None
    }

    /// All the remaining bytes, for a file that is to be parsed.
    pub fn whole(&mut self) -> Result<Vec<u8>, ReadError> {
        if let Err(limit) = limits::PARSED_BYTES.check(self.size()) {
            self.fail::<()>(limit.into());
        }
        let mut bytes = Vec::with_capacity(if self.ended { 0 } else { self.size() as usize });
        while let Some(chunk) = self.next_chunk() {
            bytes.extend_from_slice(chunk);
        }
        self.fault.clone().map_or(Ok(bytes), Err)
    }

    /// Reads what is left, and gives the digests of the whole file.
    pub fn finish(mut self) -> Result<Vec<Digest>, ReadError> {
        while self.next_chunk().is_some() {}
        let digests = std::mem::replace(&mut self.hashing, Hashing::Here(Hasher::default())).finish();
        self.fault.take().map_or(digests.ok_or_else(|| ReadError::Unreadable("it could not be hashed".into())), Err)
    }
}

impl Drop for Content<'_> {
    fn drop(&mut self) {
        SPARE_BUFFER.set(Some(std::mem::replace(&mut self.buffer, Buffer::NONE)));
    }
}
