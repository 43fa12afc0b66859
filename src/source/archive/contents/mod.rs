//! The files inside a package or a compressed file, as it streams by. This is only for the secret scan, so unlike the
//! sources it reads whatever it can, and says what it could not.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::DeflateDecoder;

use super::codec::FileReader;
use super::detect::{self, Format, HEAD_BYTES};
use crate::util::limits::{self, Limit};
use crate::util::text::from;

/// It is given a member's name and its content. The name is empty for the content of one compressed file. The content
/// is absent if it stands plainly in the archive, and its end cannot be told.
pub type VisitMember<'a> = dyn FnMut(&str, Option<&mut dyn Read>) -> io::Result<()> + 'a;

const ZIP_MEMBER: &[u8] = b"PK\x03\x04";

/// Whether a file that begins so holds other files, even in a way that we cannot read.
pub fn is_packed(head: &[u8]) -> bool {
    Format::of(head).is_some() || detect::package_name(head).is_some() || script_length(head).is_some()
}

/// The most memory that the decoder of a file which begins so can take for its window.
pub fn largest_window(head: &[u8]) -> u64 {
    match Format::of(head) {
        Some(Format::Compressed(codec)) if codec.has_large_window() => limits::DECODER_WINDOW.max,
        _ => 0,
    }
}

/// A program that unpacks itself, such as a Python zipapp or an installer, is a script with a zip or a gzip behind it.
fn script_length(head: &[u8]) -> Option<usize> {
    let script = head.starts_with(b"#!").then_some(head)?;
    let mut line_starts = memchr::memchr_iter(b'\n', script).map(|end| end + 1);
    line_starts.find(|start| [ZIP_MEMBER, b"\x1f\x8b\x08"].iter().any(|magic| from(script, *start).starts_with(magic)))
}

/// The error says why a part of the file was not read.
pub fn each_member(head: &[u8], mut input: impl BufRead, size: u64, visit: &mut VisitMember<'_>) -> io::Result<()> {
    let script = script_length(head).unwrap_or(0);
    if script > 0 {
        visit("", Some(&mut input.by_ref().take(script as u64)))?;
    }
    let head = from(head, script);
    match Format::of(head) {
        Some(Format::Zip) => zip(input, visit),
        Some(Format::Tar) => tar(input, visit),
        Some(Format::Compressed(codec)) => {
            let limit = limits::expansion_for_scan(size);
            let mut content = Limited { inner: FileReader::new(&mut input, codec)?, read: 0, limit };
            let mut head = Vec::new();
            content.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
            let mut content = head.as_slice().chain(content);
            match Format::of(&head) {
                Some(Format::Tar) => tar(BufReader::with_capacity(64 * 1024, content), visit),
                _ => visit("", Some(&mut content)),
            }
        }
        Some(Format::OtherArchive(name) | Format::OtherCompression(name)) => Err(not_read(name)),
        None => Err(not_read(detect::package_name(head).unwrap_or("its format"))),
    }
}

fn not_read(what: &str) -> io::Error {
    io::Error::other(format!("we do not read {what}"))
}

struct Limited<R> {
    inner: R,
    read: u64,
    limit: Limit,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.limit.check(self.read).map_err(|limit| io::Error::other(format!("it {limit}")))?;
        let length = self.inner.read(buffer)?;
        self.read += length as u64;
        Ok(length)
    }
}

/// The entries are taken raw, since the crate would hold a long name of any size in memory.
fn tar(input: impl Read, visit: &mut VisitMember<'_>) -> io::Result<()> {
    let (mut archive, mut long_name) = (tar::Archive::new(input), None);
    archive.set_ignore_zeros(true);
    for entry in archive.entries()?.raw(true) {
        // The crate's own message quotes the header.
        let mut entry = entry.map_err(|_| io::Error::other("its tar is cut short, corrupt or too large"))?;
        let kind = entry.header().entry_type();
        let mut start = Vec::new();
        if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
            entry.by_ref().take(limits::PATH_BYTES.max).read_to_end(&mut start)?;
            let path = tar::PaxExtensions::new(&start).flatten().find(|field| field.key_bytes() == b"path");
            let name = if kind.is_gnu_longname() {
                start.split(|byte| *byte == 0).next()
            } else {
                path.map(|path| path.value_bytes())
            };
            long_name = name.map(<[u8]>::to_vec).or(long_name);
        }
        let name = long_name.take_if(|_| start.is_empty()).unwrap_or_else(|| entry.header().path_bytes().into_owned());
        visit(&String::from_utf8_lossy(&name), Some(&mut start.as_slice().chain(entry)))?;
    }
    Ok(())
}

const ZIP_IS_ENCRYPTED: u16 = 1;
const ZIP_SIZE_FOLLOWS: u16 = 8;
const ZIP_STORED: u16 = 0;
const ZIP_DEFLATE: u16 = 8;

/// Goes from one member's header to the next. The zip crate needs the directory at the end for members whose size
/// follows their content, as in every jar.
fn zip(input: impl BufRead, visit: &mut VisitMember<'_>) -> io::Result<()> {
    let (mut inflater, mut result) = (DeflateDecoder::new(input), Ok(()));
    while skip_past(inflater.get_mut(), ZIP_MEMBER)? {
        let (mut header, mut name, mut extra) = ([0; 26], Vec::new(), Vec::new());
        inflater.get_mut().read_exact(&mut header)?;
        let [_, _, f0, f1, m0, m1, .., s0, s1, s2, s3, _, _, _, _, n0, n1, e0, e1] = header;
        let (flags, size) = (u16::from_le_bytes([f0, f1]), u32::from_le_bytes([s0, s1, s2, s3]));
        inflater.get_mut().take(u16::from_le_bytes([n0, n1]).into()).read_to_end(&mut name)?;
        inflater.get_mut().take(u16::from_le_bytes([e0, e1]).into()).read_to_end(&mut extra)?;
        let size = if size == u32::MAX { zip64_size(&extra) } else { Some(size.into()) };
        let (name, size) =
            (String::from_utf8_lossy(&name), size.filter(|size| *size > 0 || flags & ZIP_SIZE_FOLLOWS == 0));
        let read = match u16::from_le_bytes([m0, m1]) {
            _ if size == Some(0) => Ok(()),
            _ if flags & ZIP_IS_ENCRYPTED != 0 => Err(not_read("encrypted members")),
            ZIP_STORED => match size {
                Some(size) => visit(&name, Some(&mut inflater.get_mut().take(size))),
                None if name.ends_with('/') => Ok(()),
                None => visit(&name, None),
            },
            ZIP_DEFLATE => {
                inflater.reset_data();
                visit(&name, Some(&mut inflater))
            }
            _ => Err(not_read("members that are compressed with another method than Deflate")),
        };
        result = result.and(read);
    }
    result
}

/// The stored size, from the extra field in which zip64 keeps it behind the expanded one.
fn zip64_size(mut extra: &[u8]) -> Option<u64> {
    while let [id0, id1, l0, l1, rest @ ..] = extra {
        if [*id0, *id1] == [1, 0] {
            return from(rest, 8).first_chunk().copied().map(u64::from_le_bytes);
        }
        extra = from(rest, u16::from_le_bytes([*l0, *l1]).into());
    }
    None
}

/// Says whether the signature was found. Its first byte must not stand in it again.
fn skip_past(input: &mut impl BufRead, signature: &[u8]) -> io::Result<bool> {
    let mut matched = 0;
    loop {
        let available = input.fill_buf()?;
        if available.is_empty() {
            return Ok(false);
        }
        let end = available.iter().position(|byte| {
            matched = if signature.get(matched) == Some(byte) {
                matched + 1
            } else {
                usize::from(signature.first() == Some(byte))
            };
            matched == signature.len()
        });
        let passed = end.map_or(available.len(), |end| end + 1);
        input.consume(passed);
        if end.is_some() {
            return Ok(true);
        }
    }
}
