//! A stream whose next bytes can be looked at before they are read.

use std::io::{self, BufRead, Read};

use super::{Unread, Visitor};
use crate::util::text::{from, upto};

const REFILL: usize = 64 * 1024;

pub struct Lookahead<'a> {
    input: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// Where the unread bytes of the buffer begin.
    start: usize,
}

impl<'a> Lookahead<'a> {
    pub fn new(input: &'a mut dyn Read) -> Self {
        Self { input, buffer: Vec::new(), start: 0 }
    }

    /// At least this many bytes, unless the stream ends or fails before.
    pub fn peek(&mut self, least: usize) -> io::Result<&[u8]> {
        if self.buffer.len() - self.start < least {
            self.buffer.drain(..std::mem::take(&mut self.start));
            let result = self.input.take(least.max(REFILL) as u64).read_to_end(&mut self.buffer);
            // What came before an error is scanned too. The input gives the error again afterwards.
            if self.buffer.is_empty() {
                result?;
            }
        }
        Ok(from(&self.buffer, self.start))
    }

    /// Shows up to this many bytes as the archive's own.
    pub fn pass_over(&mut self, mut length: u64, visitor: &mut dyn Visitor) -> io::Result<()> {
        while length > 0 {
            let bytes = upto(self.peek(1)?, usize::try_from(length).unwrap_or(usize::MAX));
            let passed = bytes.len();
            if passed == 0 {
                break;
            }
            visitor.own_bytes(bytes);
            self.consume(passed);
            length -= passed as u64;
        }
        Ok(())
    }

    /// Reads a part of a header, and shows it as the archive's own bytes.
    pub fn field(&mut self, length: usize, visitor: &mut dyn Visitor) -> Result<Vec<u8>, Unread> {
        let field = self.peek(length)?.get(..length).ok_or(Unread::Corrupt)?.to_vec();
        self.pass_over(length as u64, visitor)?;
        Ok(field)
    }

    pub fn header<const N: usize>(&mut self, visitor: &mut dyn Visitor) -> Result<[u8; N], Unread> {
        let header = *self.peek(N)?.first_chunk().ok_or(Unread::Corrupt)?;
        self.pass_over(N as u64, visitor)?;
        Ok(header)
    }
}

impl BufRead for Lookahead<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, amount: usize) {
        self.start = (self.start + amount).min(self.buffer.len());
    }
}

impl Read for Lookahead<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(output)?;
        self.consume(length);
        Ok(length)
    }
}
