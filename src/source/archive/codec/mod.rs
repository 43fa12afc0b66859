//! Decompression. The decoders are driven here step by step, rather than through their own readers, so that the
//! same rules hold for all: where a stream ends, what may follow it, and how much memory it may take.

mod decoder;
mod zstd_header;

use std::io::{self, BufRead, Read};

pub use self::decoder::Decoder;
use crate::util::limits::{self, Limit};

/// A compression whose streams begin with a signature, so that a whole file can be in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Codec {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        }
    }

    /// Whether a stream says itself how much memory its decoder needs.
    pub fn has_large_window(self) -> bool {
        matches!(self, Self::Zstd | Self::Xz)
    }
}

/// The content of one compressed stream. It reads no input past the stream's end.
pub struct StreamReader {
    decoder: Decoder,
    /// The size that the content is said to have, if that is known beforehand.
    expected_size: Option<u64>,
    produced: u64,
    ended: bool,
}

impl StreamReader {
    pub fn new(decoder: Decoder, expected_size: Option<u64>) -> Self {
        Self { decoder, expected_size, produced: 0, ended: false }
    }

    pub fn into_decoder(self) -> Decoder {
        self.decoder
    }

    /// A window holds what was decoded, so a large one costs nothing until there is content to fill it.
    pub fn window_bytes(&self) -> u64 {
        self.decoder.window_bytes(self.produced.max(self.expected_size.unwrap_or(0)))
    }

    /// Returns 0 at the end of the stream. `output` must not be empty.
    pub fn read(&mut self, input: &mut impl BufRead, output: &mut [u8]) -> io::Result<usize> {
        while !self.ended {
            let available = input.fill_buf()?;
            let is_exhausted = available.is_empty();
            let step = self.decoder.step(available, output)?;
            input.consume(step.consumed);
            self.produced += step.produced as u64;
            self.ended = step.ended;
            limits::DECODER_WINDOW.check(self.window_bytes()).map_err(past_limit)?;
            if step.produced > 0 {
                return Ok(step.produced);
            }
            if step.consumed == 0 && !step.ended {
                return Err(if is_exhausted { cut_short() } else { io::Error::other("the decoder cannot go on") });
            }
        }
        Ok(0)
    }
}

/// The content of a compressed file. It may have several streams in a row, as pbzip2 and bgzip write, and then
/// zeros, as a tar writes that fills its last block. Anything else after a stream is an error.
pub struct FileReader<R> {
    input: R,
    codec: Codec,
    stream: StreamReader,
}

impl<R: BufRead> FileReader<R> {
    pub fn new(mut input: R, codec: Codec) -> io::Result<Self> {
        let stream = StreamReader::new(Decoder::start(codec, &mut input)?, None);
        Ok(Self { input, codec, stream })
    }

    pub fn window_bytes(&self) -> u64 {
        self.stream.window_bytes()
    }

    /// Returns 0 at the end of each stream. `output` must not be empty.
    pub fn read_in_stream(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.stream.read(&mut self.input, output)
    }

    /// Says whether there is one.
    pub fn start_next_stream(&mut self) -> io::Result<bool> {
        let zeros = self.skip_zeros()?;
        if self.input.fill_buf()?.is_empty() {
            return Ok(false);
        }
        // Only xz defines padding between streams. The other tools stop at a zero, and would not show the rest.
        let may_go_on = zeros == 0 || (self.codec == Codec::Xz && zeros.is_multiple_of(4));
        if !may_go_on {
            return Err(io::Error::other("more follows its padding"));
        }
        self.stream = StreamReader::new(Decoder::start(self.codec, &mut self.input)?, None);
        Ok(true)
    }

    /// Returns how many zeros there were.
    fn skip_zeros(&mut self) -> io::Result<u64> {
        let mut skipped = 0;
        loop {
            let zeros = self.input.fill_buf()?.iter().take_while(|byte| **byte == 0).count();
            if zeros == 0 {
                return Ok(skipped);
            }
            self.input.consume(zeros);
            skipped += zeros as u64;
        }
    }
}

impl<R: BufRead> Read for FileReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if output.is_empty() {
            return Ok(0);
        }
        loop {
            let length = self.read_in_stream(output)?;
            if length > 0 || !self.start_next_stream()? {
                return Ok(length);
            }
        }
    }
}

fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the compressed data is cut short")
}

/// Carries a limit through the interface of `Read`.
#[derive(Debug)]
struct PastLimit(Limit);

impl std::fmt::Display for PastLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "it {}", self.0)
    }
}

impl std::error::Error for PastLimit {}

pub fn past_limit(limit: Limit) -> io::Error {
    io::Error::other(PastLimit(limit))
}

/// The limit that stopped a decoder, if one did.
pub fn limit_of(error: &io::Error) -> Option<Limit> {
    error.get_ref()?.downcast_ref::<PastLimit>().map(|past| past.0)
}
