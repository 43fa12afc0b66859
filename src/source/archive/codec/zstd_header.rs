//! The header of a zstd frame (RFC 8878, section 3.1.1.1).
//!
//! libzstd allocates the whole window that a header declares, which is 2 GiB for any input that `zstd --long=31` reads
//! from a pipe. So we lower the declared window to our limit before libzstd sees it. That changes nothing for content
//! within the limit, and the caller stops any content that is longer.

use std::io::{self, Read};

use super::past_limit;
use crate::util::limits::DECODER_WINDOW;

const MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
/// The base-2 logarithm of the largest window that libzstd is given.
pub const WINDOW_LOG: u32 = DECODER_WINDOW.max.ilog2();
/// The exponent in a header counts from a window of 1 KiB.
const SMALLEST_WINDOW_LOG: u32 = 10;

pub struct Header {
    /// What was read, with the window lowered.
    pub bytes: Vec<u8>,
    /// The window that the frame declares.
    pub window: u64,
}

pub fn read(input: &mut impl Read) -> io::Result<Header> {
    let mut bytes = Vec::new();
    read_number(input, 4, &mut bytes)?;
    if bytes != MAGIC {
        // This is a frame to be skipped, or no frame at all, and libzstd knows which.
        return Ok(Header { bytes, window: 0 });
    }
    let flags = read_number(input, 1, &mut bytes)?;
    let is_single_segment = flags & 0x20 != 0;
    let mut window = 0;
    if !is_single_segment {
        let descriptor = read_number(input, 1, &mut bytes)?;
        let base = 1 << (u64::from(SMALLEST_WINDOW_LOG) + (descriptor >> 3));
        window = base + base / 8 * (descriptor & 7);
        if window > DECODER_WINDOW.max {
            bytes.pop();
            bytes.push(((WINDOW_LOG - SMALLEST_WINDOW_LOG) << 3) as u8);
        }
    }
    let dictionary_id_width = match flags & 3 {
        3 => 4,
        width => width,
    };
    read_number(input, dictionary_id_width, &mut bytes)?;
    let size_width = match flags >> 6 {
        0 => u64::from(is_single_segment),
        exponent => 1 << exponent,
    };
    // This is 0 if the size is not stated. A size of two bytes is 256 too low, which is far from any limit.
    let content_size = read_number(input, size_width, &mut bytes)?;
    if is_single_segment {
        window = content_size;
    }
    DECODER_WINDOW.check(window.min(content_size)).map_err(past_limit)?;
    Ok(Header { bytes, window })
}

/// Reads a little-endian number of up to 8 bytes, and appends those to `bytes`.
fn read_number(input: &mut impl Read, width: u64, bytes: &mut Vec<u8>) -> io::Result<u64> {
    let mut number = 0;
    for place in 0..width {
        let mut byte = [0];
        input.read_exact(&mut byte)?;
        bytes.extend(byte);
        number |= u64::from(u8::from_le_bytes(byte)) << (8 * place);
    }
    Ok(number)
}
