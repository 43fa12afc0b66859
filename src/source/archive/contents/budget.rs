//! Bounds the time and the memory that the decoders of one file take together.

use std::cell::{Cell, OnceCell};
use std::io::{self, BufRead, Read};

use crate::source::archive::codec::{FileReader, limit_of, past_limit};
use crate::util::limits::{self, Limit};
use crate::util::memory::{Share, Turns};

/// Starting a decoder takes about as long as decoding this many bytes, so empty streams are not free.
const COST_OF_A_STREAM: u64 = 4096;

/// A decoder of one or more streams.
pub trait Decode {
    /// Returns 0 at the end of each stream. `output` is not empty.
    fn decode(&mut self, output: &mut [u8]) -> io::Result<usize>;

    fn window(&self) -> u64;

    fn start_next(&mut self) -> io::Result<bool> {
        Ok(false)
    }
}

impl<R: BufRead> Decode for FileReader<R> {
    fn decode(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.read_in_stream(output)
    }

    fn window(&self) -> u64 {
        self.window_bytes()
    }

    fn start_next(&mut self) -> io::Result<bool> {
        self.start_next_stream()
    }
}

/// The windows of the decoders that are open, one inside the other.
pub struct Windows<'a> {
    bytes: Cell<u64>,
    turns: Option<&'a Turns>,
    /// The first large window takes a share for all that the limit allows, since a thread may hold only one.
    share: OnceCell<Option<Share<'a>>>,
}

impl<'a> Windows<'a> {
    pub fn new(turns: Option<&'a Turns>) -> Self {
        Self { bytes: Cell::new(0), turns, share: OnceCell::new() }
    }

    fn grow(&self, growth: u64) {
        self.share.get_or_init(|| self.turns?.wait_for(limits::DECODER_WINDOW.max));
        self.bytes.update(|bytes| bytes + growth);
    }
}

pub struct Budget<'a, 'w> {
    limit: Limit,
    spent: Cell<u64>,
    windows: &'a Windows<'w>,
}

impl<'a, 'w> Budget<'a, 'w> {
    pub fn for_file_of(size: u64, windows: &'a Windows<'w>) -> Self {
        Self { limit: limits::expansion_for_scan(size), spent: Cell::new(0), windows }
    }

    /// Charges whatever a decoder gives to this budget.
    pub(super) fn charge<R: Decode>(&'a self, decoder: R) -> Charged<'a, 'w, R> {
        self.spend(COST_OF_A_STREAM);
        Charged { decoder, budget: self, window: 0, has_failed: false, stopped_by: None }
    }

    fn spend(&self, bytes: u64) {
        self.spent.update(|spent| spent.saturating_add(bytes));
    }
}

pub struct Charged<'a, 'w, R> {
    decoder: R,
    budget: &'a Budget<'a, 'w>,
    /// This decoder's part of the windows.
    window: u64,
    /// A failure is repeated, so that it reaches this decoder's archive even if a reader further in passes over it.
    has_failed: bool,
    stopped_by: Option<Limit>,
}

impl<R: Decode> Charged<'_, '_, R> {
    fn decode(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let Budget { limit, spent, windows } = self.budget;
        loop {
            limit.check(spent.get()).map_err(past_limit)?;
            limits::DECODER_WINDOW.check(windows.bytes.get()).map_err(past_limit)?;
            let length = self.decoder.decode(output)?;
            self.budget.spend(length as u64);
            let growth = self.decoder.window().saturating_sub(self.window);
            if growth > 0 {
                windows.grow(growth);
                self.window += growth;
            }
            if length > 0 || !self.decoder.start_next()? {
                return Ok(length);
            }
            self.budget.spend(COST_OF_A_STREAM);
        }
    }
}

impl<R: Decode> Read for Charged<'_, '_, R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.has_failed {
            return Err(self.stopped_by.map_or(io::ErrorKind::InvalidData.into(), past_limit));
        }
        let result = if output.is_empty() { Ok(0) } else { self.decode(output) };
        if let Err(error) = &result {
            (self.has_failed, self.stopped_by) = (true, limit_of(error));
        }
        result
    }
}

impl<R> Drop for Charged<'_, '_, R> {
    fn drop(&mut self) {
        self.budget.windows.bytes.update(|bytes| bytes - self.window);
    }
}
