//! Zip. Every byte must belong to exactly one member or to the directory, so that a tool which
//! streams the file sees what a tool which reads the directory sees.

use std::io::{self, BufReader, Read, Seek};

use flate2::{Crc, Decompress, FlushDecompress, Status};
use zip::{CompressionMethod, ZipArchive};

use super::index::{Bodies, Index};
use super::window::{Buffered, Window};
use super::{Opened, ambiguous, invalid, past};
use crate::model::{Finding, quote};
use crate::source::{File, Kind, Visit};
use crate::util::text::{from, upto};
use crate::util::{limits, parallel};

/// The lengths that a data descriptor can have, with and without its signature and 64-bit sizes.
const DESCRIPTORS: [u64; 5] = [0, 12, 16, 20, 24];

struct Body {
    start: u64,
    stored: u64,
    size: u64,
    crc: u32,
    deflated: bool,
}

struct Zip(Window);

pub fn open(whole: Window) -> Result<Opened, Vec<Finding>> {
    let mut index = Index::new();
    match read_directory(&whole, &mut index) {
        Ok(()) => index.finish(Zip(whole)),
        Err(fault) => Err(index.abandon(*fault)),
    }
}

fn read_directory(whole: &Window, index: &mut Index<Body>) -> Result<(), Box<Finding>> {
    let broken = |error: zip::result::ZipError| invalid(format!("it is cut short or corrupt ({error})"));
    let mut archive = ZipArchive::new(Buffered::new(whole.clone())).map_err(broken)?;
    let directory = archive.central_directory_start();
    let names = raw_names(whole.part(directory, u64::MAX))?;
    if names.len() != archive.len() {
        names.iter().try_for_each(|name| {
            index.add(name, if name.ends_with(b"/") { Kind::Folder } else { Kind::File }, Body::NONE)
        })?;
        return Err(ambiguous("its directory has a name twice, or more members than it counts").into());
    }
    let (mut extents, mut expanded) = (Vec::with_capacity(names.len()), 0u64);
    for (number, raw) in names.iter().enumerate() {
        let member = archive.by_index_raw(number).map_err(broken)?;
        // Info-ZIP writes UTF-8 without saying so.
        let declared = member.name().map_err(broken)?;
        let name = str::from_utf8(member.name_raw()).unwrap_or(&declared).replace('\\', "/");
        if raw.is_ascii() && raw != member.name_raw() && !raw.contains(&b'?') {
            return Err(ambiguous(format!("{} has two names", quote(&name))).into());
        }
        let deflated = member.compression() == CompressionMethod::DEFLATE;
        if member.encrypted() || (!deflated && member.compression() != CompressionMethod::STORE) {
            let why = if member.encrypted() { "is encrypted" } else { "is neither stored nor deflated" };
            return Err(invalid(format!("{} {why}", quote(&name))).into());
        }
        let kind = match member.unix_mode().unwrap_or_default() & 0o170_000 {
            0o120_000 => Kind::Symlink,
            _ if name.ends_with('/') && member.size() == 0 => Kind::Folder,
            _ if name.ends_with('/') => {
                return Err(ambiguous(format!("the folder {} has content", quote(&name))).into());
            }
            // `zip -` records the pipe that it read, and unpacks as a file.
            0 | 0o100_000 | 0o010_000 => Kind::File,
            _ => Kind::Special,
        };
        let body = Body {
            start: member.data_start().unwrap_or_default(),
            stored: member.compressed_size(),
            size: member.size(),
            crc: member.crc32(),
            deflated,
        };
        extents.push((member.header_start(), body.start.saturating_add(body.stored)));
        expanded = expanded.saturating_add(body.size);
        limits::expansion(whole.end()).check(expanded).map_err(past)?;
        index.add(name.as_bytes(), kind, body)?;
    }
    extents.sort_unstable();
    let ends = [0].into_iter().chain(extents.iter().map(|(_, end)| *end));
    for (end, next) in ends.zip(extents.iter().map(|(start, _)| *start).chain([directory])) {
        match next.checked_sub(end) {
            None => return Err(ambiguous("two members overlap").into()),
            Some(gap) if gap == 0 || (end > 0 && DESCRIPTORS.contains(&gap)) => {}
            Some(_) => return Err(ambiguous("it has data outside its members").into()),
        }
    }
    archive
        .validate_header_consistency()
        .map_err(|_| ambiguous("a member's own header disagrees with the directory").into())
}

/// The names in the central directory, which must run to the end record, and that to the end of the file.
fn raw_names(directory: Window) -> Result<Vec<Vec<u8>>, Box<Finding>> {
    let (end, mut reader, mut names) = (directory.end(), BufReader::new(directory), Vec::new());
    let mut next = |length: u64| {
        let mut bytes = Vec::new();
        let read = reader.by_ref().take(length).read_to_end(&mut bytes).is_ok_and(|read| read as u64 == length);
        let at_end = reader.stream_position().is_ok_and(|at| at == end);
        read.then_some((bytes, at_end)).ok_or_else(|| Box::new(invalid("it is cut short")))
    };
    let field = |record: &[u8], at: usize, width: usize| {
        upto(from(record, at), width).iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
    };
    loop {
        match next(4)?.0.as_slice() {
            b"PK\x01\x02" => {
                let record = next(42)?.0;
                names.push(next(field(&record, 24, 2))?.0);
                next(field(&record, 26, 2) + field(&record, 28, 2))?;
                limits::ENTRIES.check(names.len()).map_err(past)?;
            }
            b"PK\x06\x06" => _ = next(8).and_then(|(length, _)| next(field(&length, 0, 8).min(1 << 16)))?,
            b"PK\x06\x07" => _ = next(16)?,
            b"PK\x05\x06" => match next(18).and_then(|(record, _)| next(field(&record, 16, 2)))? {
                (comment, true) if memchr::memmem::find(&comment, b"PK\x05\x06").is_none() => return Ok(names),
                _ => return Err(ambiguous("it has data after its end").into()),
            },
            _ => return Err(ambiguous("it has data inside its directory").into()),
        }
    }
}

impl Body {
    const NONE: Self = Self { start: 0, stored: 0, size: 0, crc: 0, deflated: false };
}

impl Bodies for Zip {
    type Body = Body;

    fn read_each(&self, wanted: Vec<(usize, &Body)>, jobs: usize, visit: &Visit<'_>) {
        parallel::for_each(
            wanted.len(),
            jobs,
            || (Decompress::new(false), vec![0; 64 * 1024]),
            |(inflater, input), at| {
                let Some((number, body)) = wanted.get(at) else { return };
                inflater.reset(false);
                let mut reader = Unpacked {
                    body,
                    stored: self.0.part(body.start, body.stored),
                    inflater,
                    input,
                    unused: 0..0,
                    crc: Crc::new(),
                    ended: false,
                };
                visit(*number, Ok(File { reader: &mut reader, size: body.size, hard_linked: false }));
            },
        );
    }
}

/// One member's bytes. The inflater and its buffer are the thread's, since making them costs more than a small file does.
struct Unpacked<'a> {
    body: &'a Body,
    stored: Window,
    inflater: &'a mut Decompress,
    input: &'a mut [u8],
    unused: std::ops::Range<usize>,
    crc: Crc,
    ended: bool,
}

impl Unpacked<'_> {
    fn inflate(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.ended {
            if self.unused.is_empty() {
                self.unused = 0..self.stored.read(self.input)?;
            }
            let before = (self.inflater.total_in(), self.inflater.total_out());
            let input = self.input.get(self.unused.clone()).unwrap_or_default();
            self.ended = self.inflater.decompress(input, buffer, FlushDecompress::None)? == Status::StreamEnd;
            let (used, made) = (self.inflater.total_in() - before.0, self.inflater.total_out() - before.1);
            self.unused.start += used as usize;
            match (used, made) {
                _ if self.ended && self.inflater.total_in() != self.body.stored => {
                    return Err(io::Error::other("the zip has data after this member's end"));
                }
                (0, 0) if !self.ended => return Err(io::Error::other("the zip's compressed data is cut short")),
                (_, 0) => {}
                _ => return Ok(made as usize),
            }
        }
        Ok(0)
    }
}

impl Read for Unpacked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = if self.body.deflated && self.body.stored > 0 {
            self.inflate(buffer)?
        } else {
            self.stored.read(buffer)?
        };
        self.crc.update(upto(buffer, length));
        if length == 0 && self.crc.sum() != self.body.crc {
            return Err(io::Error::other("the zip is corrupt: this member does not have its CRC"));
        }
        Ok(length)
    }
}
