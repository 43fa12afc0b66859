//! A single compressed file that is in memory.

use std::io::Read;

use super::codec::{self, Codec, FileReader};
use crate::source::ReadError;

/// Whether the bytes are gzip or xz. If so, it adds up to `most` bytes of their content, also before an error.
pub fn expand(bytes: &[u8], most: u64, content: &mut Vec<u8>) -> Result<bool, ReadError> {
    let codec = match bytes {
        [0x1f, 0x8b, ..] => Codec::Gzip,
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Codec::Xz,
        _ => return Ok(false),
    };
    match FileReader::new(bytes, codec).and_then(|reader| reader.take(most).read_to_end(content)) {
        Ok(_) => Ok(true),
        Err(error) => Err(codec::limit_of(&error).map_or_else(|| ReadError::Unreadable(error.to_string()), Into::into)),
    }
}
