//! The members of a zip, from one header to the next. The zip crate needs the directory at the end for members whose
//! size follows their content, as in every jar.

use std::io::{self, BufRead, Read};

use flate2::bufread::DeflateDecoder;
use memchr::memmem;

use super::budget::Decode;
use super::lookahead::Lookahead;
use super::{Budget, Unread, Visitor, worse};
use crate::source::archive::codec::{Codec, Decoder, FileReader, StreamReader};
use crate::util::text::{from, upto};

pub const MEMBER: &[u8] = b"PK\x03\x04";
/// This many bytes tell a descriptor, with or without its signature.
const DESCRIPTOR_BYTES: usize = 14;

const IS_ENCRYPTED: u16 = 1;
const LZMA_HAS_END_MARKER: u16 = 2;
const SIZE_FOLLOWS: u16 = 8;

const STORED: u16 = 0;
const DEFLATE: u16 = 8;
const DEFLATE64: u16 = 9;
const BZIP2: u16 = 12;
const LZMA: u16 = 14;
const OLD_ZSTD: u16 = 20;
const ZSTD: u16 = 93;
const XZ: u16 = 95;

struct Header {
    name: String,
    flags: u16,
    method: u16,
    /// Absent if it follows the content.
    stored_size: Option<u64>,
    size: Option<u64>,
}

/// Where a zip begins within other bytes, as in a program that unpacks itself. Any program that reads zips holds their
/// signature, so the rest of the header must be plausible too.
pub fn find_start(bytes: &[u8]) -> Option<usize> {
    memmem::find_iter(bytes, MEMBER).find(|start| {
        let Some((header, rest)) = from(bytes, *start).split_first_chunk::<30>() else { return false };
        let [_, _, _, _, version, _, _, _, m0, m1, .., n0, n1, _, _] = *header;
        let name = upto(rest, u16::from_le_bytes([n0, n1]).into());
        (10..=63).contains(&version)
            && [STORED, DEFLATE, DEFLATE64, BZIP2, LZMA, ZSTD, XZ].contains(&u16::from_le_bytes([m0, m1]))
            && !name.is_empty()
            && !name.iter().any(u8::is_ascii_control)
    })
}

pub fn each_member(
    input: &mut Lookahead<'_>,
    budget: &Budget<'_, '_>,
    visitor: &mut dyn Visitor,
) -> Result<(), Unread> {
    let mut result = Ok(());
    let walked = walk(input, budget, visitor, &mut result);
    worse(result, walked)
}

/// A member that cannot be read is noted in `result`, and does not stop the walk.
fn walk(
    input: &mut Lookahead<'_>,
    budget: &Budget<'_, '_>,
    visitor: &mut dyn Visitor,
    result: &mut Result<(), Unread>,
) -> Result<(), Unread> {
    // One inflater serves all members, since making one costs more than reading a small file does.
    let mut inflater = DeflateDecoder::new(input);
    while find_member(inflater.get_mut(), visitor)? {
        let header = Header::read(inflater.get_mut(), visitor)?;
        let read = if header.stored_size == Some(0) {
            visitor.member(Some(&header.name), &mut io::empty()).map_err(Unread::from)
        } else if header.flags & IS_ENCRYPTED != 0 {
            Err(Unread::Format("encrypted members"))
        } else if header.method == DEFLATE {
            inflater.reset_data();
            visitor.member(Some(&header.name), &mut budget.charge(&mut inflater)).map_err(Unread::from)
        } else {
            other_member(&header, inflater.get_mut(), budget, visitor)
        };
        *result = worse(*result, read);
    }
    Ok(())
}

fn other_member(
    header: &Header,
    input: &mut Lookahead<'_>,
    budget: &Budget<'_, '_>,
    visitor: &mut dyn Visitor,
) -> Result<(), Unread> {
    let (name, mut stored) = (Some(header.name.as_str()), Stored::new(input, header.stored_size));
    let mut streams = |stored, codec| visitor.member(name, &mut budget.charge(FileReader::new(stored, codec)?));
    let decoder = match header.method {
        STORED => return Ok(visitor.member(name, &mut stored)?),
        BZIP2 => return Ok(streams(stored, Codec::Bzip2)?),
        ZSTD | OLD_ZSTD => return Ok(streams(stored, Codec::Zstd)?),
        XZ => return Ok(streams(stored, Codec::Xz)?),
        DEFLATE64 => Decoder::Deflate64(Box::new(deflate64::InflaterManaged::new())),
        LZMA if header.flags & LZMA_HAS_END_MARKER != 0 => Decoder::start_zip_lzma(&mut stored, u64::MAX, true)?,
        LZMA => Decoder::start_zip_lzma(&mut stored, header.size.ok_or(Unread::Corrupt)?, false)?,
        _ => return Err(Unread::Format("the method with which a member is compressed")),
    };
    let content = OneStream { stream: StreamReader::new(decoder, None), stored };
    Ok(visitor.member(name, &mut budget.charge(content))?)
}

/// Goes to the next member's header, and says whether there is one.
fn find_member(input: &mut Lookahead<'_>, visitor: &mut dyn Visitor) -> io::Result<bool> {
    loop {
        let available = input.peek(MEMBER.len())?;
        if available.len() < MEMBER.len() {
            return Ok(false);
        }
        let found = memmem::find(available, MEMBER);
        let length = found.unwrap_or(available.len() + 1 - MEMBER.len());
        input.pass_over(length as u64, visitor)?;
        if found.is_some() {
            return Ok(true);
        }
    }
}

impl Header {
    fn read(input: &mut Lookahead<'_>, visitor: &mut dyn Visitor) -> Result<Self, Unread> {
        let fixed: [u8; 30] = input.header(visitor)?;
        let [_, _, _, _, _, _, f0, f1, m0, m1, .., s0, s1, s2, s3, u0, u1, u2, u3, n0, n1, e0, e1] = fixed;
        let name = input.field(u16::from_le_bytes([n0, n1]).into(), visitor)?;
        // The scan must not take the next field for the rest of the name.
        visitor.own_bytes(&[0]);
        let extra = input.field(u16::from_le_bytes([e0, e1]).into(), visitor)?;
        let widened = |size: [u8; 4], at: usize| match u32::from_le_bytes(size) {
            u32::MAX => from(zip64_field(&extra), at).first_chunk().copied().map(u64::from_le_bytes),
            size => Some(size.into()),
        };
        let flags = u16::from_le_bytes([f0, f1]);
        let method = u16::from_le_bytes([m0, m1]);
        let is_known =
            |size: &u64| *size > 0 || flags & SIZE_FOLLOWS == 0 || (method == STORED && name.ends_with(b"/"));
        Ok(Self {
            stored_size: widened([s0, s1, s2, s3], 8).filter(is_known),
            size: widened([u0, u1, u2, u3], 0),
            name: String::from_utf8_lossy(&name).into_owned(),
            flags,
            method,
        })
    }
}

/// The extra field in which zip64 keeps the expanded size, and then the stored one.
fn zip64_field(mut extra: &[u8]) -> &[u8] {
    while let [id0, id1, l0, l1, rest @ ..] = extra {
        if [*id0, *id1] == [1, 0] {
            return rest;
        }
        extra = from(rest, u16::from_le_bytes([*l0, *l1]).into());
    }
    &[]
}

/// A member's bytes as they are stored. If the header has no size, they end at the descriptor that states it.
struct Stored<'i, 'a> {
    input: &'i mut Lookahead<'a>,
    read: u64,
    /// The member is known to have this many bytes.
    known: u64,
    is_end_known: bool,
}

impl<'i, 'a> Stored<'i, 'a> {
    fn new(input: &'i mut Lookahead<'a>, size: Option<u64>) -> Self {
        Self { input, read: 0, known: size.unwrap_or(0), is_end_known: size.is_some() }
    }

    fn look_for_end(&mut self) -> io::Result<()> {
        let available = self.input.peek(DESCRIPTOR_BYTES)?;
        // A zip that is stored in this one has descriptors too, but those count from the starts of its own members.
        let states_size = |end: usize, field: usize| {
            from(available, end + field).starts_with(&((self.read + end as u64) as u32).to_le_bytes())
        };
        let end = memmem::find_iter(available, b"PK").find_map(|at| match from(available, at + 2) {
            [7, 8, ..] => states_size(at, 8).then_some(at),
            // Old tools write no signature, so their descriptor is known by the header behind it.
            _ => at.checked_sub(12).filter(|end| states_size(*end, 4) && states_size(*end, 8)),
        });
        let before_any_end = available.len().checked_sub(DESCRIPTOR_BYTES).map_or(available.len(), |last| last + 1);
        self.known += end.unwrap_or(before_any_end) as u64;
        self.is_end_known = end.is_some();
        Ok(())
    }
}

impl BufRead for Stored<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.read == self.known && !self.is_end_known {
            self.look_for_end()?;
        }
        if self.read == self.known && self.is_end_known {
            return Ok(&[]);
        }
        match self.input.fill_buf()? {
            [] => Err(io::ErrorKind::UnexpectedEof.into()),
            available => Ok(upto(available, usize::try_from(self.known - self.read).unwrap_or(usize::MAX))),
        }
    }

    fn consume(&mut self, amount: usize) {
        self.input.consume(amount);
        self.read += amount as u64;
    }
}

impl Read for Stored<'_, '_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(output)?;
        self.consume(length);
        Ok(length)
    }
}

struct OneStream<'i, 'a> {
    stream: StreamReader,
    stored: Stored<'i, 'a>,
}

impl Decode for OneStream<'_, '_> {
    fn decode(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.stream.read(&mut self.stored, output)
    }

    fn window(&self) -> u64 {
        self.stream.window_bytes()
    }
}

impl<R: BufRead> Decode for &mut DeflateDecoder<R> {
    fn decode(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.read(output)
    }

    fn window(&self) -> u64 {
        0
    }
}
