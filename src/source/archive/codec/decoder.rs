//! The decoders of five crates behind one interface.

use std::io::{self, Read};

use lzma_rust2::{Action, LzmaStream, XzStream};
use zstd::stream::raw::{DParameter, Operation};

use super::{Codec, zstd_header};
use crate::util::text::upto;

/// What an xz decoder needs beside its dictionary is less than this.
const XZ_OVERHEAD: u64 = 1024 * 1024;

/// The decoder of one stream.
pub enum Decoder {
    /// Deflate, bare or with the header and the checksum of gzip.
    Deflate(flate2::Decompress),
    Deflate64(Box<deflate64::InflaterManaged>),
    Bzip2(bzip2::Decompress),
    Zstd {
        decoder: zstd::stream::raw::Decoder<'static>,
        window: u64,
    },
    Xz(Box<XzStream>),
    Lzma {
        decoder: Box<LzmaStream>,
        dictionary: u64,
    },
}

/// What one call of a decoder did.
pub struct Step {
    pub consumed: usize,
    pub produced: usize,
    pub ended: bool,
}

impl Decoder {
    /// The decoder of the stream that `input` is at. Its header may be read here.
    pub fn start(codec: Codec, input: &mut impl Read) -> io::Result<Self> {
        Ok(match codec {
            Codec::Gzip => Self::Deflate(flate2::Decompress::new_gzip(15)),
            Codec::Bzip2 => Self::Bzip2(bzip2::Decompress::new(false)),
            Codec::Xz => Self::Xz(Box::new(XzStream::new(false))),
            Codec::Zstd => {
                let header = zstd_header::read(input)?;
                let mut decoder = zstd::stream::raw::Decoder::new()?;
                decoder.set_parameter(DParameter::WindowLogMax(zstd_header::WINDOW_LOG))?;
                decoder.run_on_buffers(&header.bytes, &mut [])?;
                Self::Zstd { decoder, window: header.window }
            }
        })
    }

    /// The decoder of a zip's LZMA member, whose header is read here (APPNOTE 5.8.8). Without an end marker, the
    /// stream ends after `size` bytes.
    pub fn start_zip_lzma(input: &mut impl Read, size: u64, has_end_marker: bool) -> io::Result<Self> {
        let mut header = [0; 9];
        input.read_exact(&mut header)?;
        let [_version, _, 5, 0, properties, dictionary @ ..] = header else {
            return Err(io::Error::other("the header of LZMA is corrupt"));
        };
        // A dictionary that is larger than the content is never filled.
        let dictionary = u32::from_le_bytes(dictionary).min(u32::try_from(size).unwrap_or(u32::MAX));
        let ends_after = if has_end_marker { u64::MAX } else { size };
        let decoder = LzmaStream::new_with_props(ends_after, properties, dictionary, None)?;
        Ok(Self::Lzma { decoder: Box::new(decoder), dictionary: dictionary.into() })
    }

    /// The most memory that the window takes for this many bytes of content.
    pub fn window_bytes(&self, content: u64) -> u64 {
        match self {
            // These formats fix their windows, at less than 4 MiB.
            Self::Deflate(_) | Self::Deflate64(_) | Self::Bzip2(_) => 0,
            Self::Zstd { window, .. } => content.min(*window),
            Self::Lzma { dictionary, .. } => content.min(*dictionary),
            Self::Xz(decoder) => {
                // Nothing is allocated before the first block. After it, the dictionary doubles whenever it is full.
                let declared = u64::from(decoder.memory_usage().unwrap_or(0)) * 1024;
                content.saturating_mul(2).min(declared.saturating_sub(XZ_OVERHEAD))
            }
        }
    }

    /// Decodes some of `input` into `output`. An empty `input` means that there is no more.
    pub fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<Step> {
        let action = if input.is_empty() { Action::Finish } else { Action::Run };
        match self {
            Self::Deflate(decoder) => {
                let (read, written) = (decoder.total_in(), decoder.total_out());
                let status = match decoder.decompress(input, output, flate2::FlushDecompress::None) {
                    // The scan must see what came before the damage. The decoder repeats its error at the next step.
                    Err(_) if decoder.total_out() > written => flate2::Status::Ok,
                    result => result?,
                };
                Ok(Step {
                    consumed: (decoder.total_in() - read) as usize,
                    produced: (decoder.total_out() - written) as usize,
                    ended: status == flate2::Status::StreamEnd,
                })
            }
            Self::Bzip2(decoder) => {
                let (read, written) = (decoder.total_in(), decoder.total_out());
                let status = decoder.decompress(input, output).map_err(io::Error::other)?;
                if status == bzip2::Status::MemNeeded {
                    return Err(io::ErrorKind::OutOfMemory.into());
                }
                Ok(Step {
                    consumed: (decoder.total_in() - read) as usize,
                    produced: (decoder.total_out() - written) as usize,
                    ended: status == bzip2::Status::StreamEnd,
                })
            }
            Self::Deflate64(decoder) => step_deflate64(decoder, input, output),
            Self::Zstd { decoder, .. } => {
                let status = decoder.run_on_buffers(input, output)?;
                Ok(Step { consumed: status.bytes_read, produced: status.bytes_written, ended: status.remaining == 0 })
            }
            Self::Xz(decoder) => Ok(decoder.process(input, output, action)?.into()),
            Self::Lzma { decoder, .. } => {
                let step = decoder.process(input, output, action)?.into();
                // This decoder reads ahead, and keeps what it did not need.
                if !decoder.unused_input().is_empty() {
                    return Err(io::Error::other("the zip has data after this member's end"));
                }
                Ok(step)
            }
        }
    }
}

/// This decoder takes up to three bytes more than it needs, which would hide data after a stream. So it is given the
/// last byte of the input only once it can do nothing without it.
fn step_deflate64(decoder: &mut deflate64::InflaterManaged, input: &[u8], output: &mut [u8]) -> io::Result<Step> {
    let mut result = decoder.inflate(upto(input, input.len().saturating_sub(1)), output);
    let is_stuck = result.bytes_consumed == 0 && result.bytes_written == 0 && decoder.available_output() == 0;
    if is_stuck && !decoder.input_finished() {
        result = decoder.inflate(input, output);
    }
    if decoder.errored() {
        return Err(io::Error::other("the Deflate64 data is corrupt"));
    }
    // The decoder may return before it has handed over what it decoded.
    if result.bytes_written == 0 && decoder.available_output() > 0 {
        result.bytes_written = decoder.inflate(&[], output).bytes_written;
    }
    Ok(Step { consumed: result.bytes_consumed, produced: result.bytes_written, ended: decoder.finished() })
}

impl From<lzma_rust2::StreamResult> for Step {
    fn from(result: lzma_rust2::StreamResult) -> Self {
        let ended = result.status == lzma_rust2::Status::StreamEnd;
        Self { consumed: result.bytes_consumed, produced: result.bytes_produced, ended }
    }
}
