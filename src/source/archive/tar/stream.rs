//! The bytes of a tar, read front to back.

use std::io::{self, BufRead, Read, Seek};

use crate::util::limits::Limit;
use crate::util::text::upto;

/// A range of bytes in the tar.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: u64,
    pub size: u64,
}

pub struct Stream<R> {
    reader: R,
    position: u64,
    /// Moves forward without reading, if the reader can.
    jump: Option<fn(&mut R, i64) -> io::Result<()>>,
    /// How far the tar may reach.
    pub expansion: Limit,
}

impl<R: BufRead> Stream<R> {
    pub fn new(reader: R, expansion: Limit) -> Self {
        Self { reader, position: 0, jump: None, expansion }
    }

    pub fn seekable(reader: R, expansion: Limit) -> Self
    where
        R: Seek,
    {
        Self { jump: Some(R::seek_relative), ..Self::new(reader, expansion) }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn skip_to(&mut self, start: u64) -> io::Result<()> {
        // The last byte is still read, which shows a tar that is cut short.
        let distance = start.saturating_sub(self.position).saturating_sub(1);
        if let (Some(jump), Ok(by @ 1..)) = (self.jump, i64::try_from(distance)) {
            jump(&mut self.reader, by)?;
            self.position += distance;
        }
        self.advance(start, |_| {})
    }

    /// Appends the bytes of an extent that lies ahead.
    pub fn copy(&mut self, extent: Extent, to: &mut Vec<u8>) -> io::Result<()> {
        self.skip_to(extent.start)?;
        self.advance(extent.start + extent.size, |chunk| to.extend_from_slice(chunk))
    }

    /// Reads up to the position `end`, and passes each chunk to `take`.
    fn advance(&mut self, end: u64, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        while self.position < end {
            let wanted = usize::try_from(end - self.position).unwrap_or(usize::MAX);
            let chunk = upto(self.fill_buf()?, wanted);
            if chunk.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            take(chunk);
            let length = chunk.len();
            self.consume(length);
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Stream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl<R: BufRead> BufRead for Stream<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.reader.consume(length);
        self.position += length as u64;
    }
}
