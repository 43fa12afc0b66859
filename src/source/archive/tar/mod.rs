//! Tar. The tar crate reads the fields of a header; the walk is ours, since it must bound long names
//! and refuse what tools read differently.

mod extended;
mod stream;

use std::io::{self, BufRead, BufReader};

use tar::{EntryType, Header};

use self::extended::{ExtendedHeaders, is_extended_header, sparse_file};
pub use self::stream::{Extent, Stream};
use super::index::Index;
use super::members::MemberReader;
use super::window::Window;
use super::{Checked, Opened, ambiguous, codec, invalid, past, unsupported};
use crate::model::Finding;
use crate::source::{File, Kind, Visit};
use crate::util::memory::Allowance;
use crate::util::text::{from, upto};
use crate::util::{limits, parallel};

const BLOCK: u64 = 512;
/// This leaves room for a long name and for extended attributes.
const LARGEST_EXTENDED_HEADER: u64 = 1024 * 1024;
/// Below this, a header's own field can hold a size.
const LARGEST_PLAIN_SIZE: u64 = 8 << 30;

/// Whether the bytes begin with a block whose checksum is right.
pub fn is_header(bytes: &[u8]) -> bool {
    let Some(block) = bytes.first_chunk::<512>() else { return false };
    let Ok(stated) = Header::from_byte_slice(block).cksum() else { return false };
    // The checksum's own field counts as spaces. Old tars summed signed bytes.
    let (mut unsigned, mut signed) = (0, 0);
    for byte in upto(block, 148).iter().chain(b"        ").chain(from(block, 156)) {
        unsigned += i64::from(*byte);
        signed += i64::from(byte.cast_signed());
    }
    i64::from(stated) == unsigned || i64::from(stated) == signed
}

/// Adds every member to the index. `locate` is given each member's name and extent, and may copy its bytes.
pub fn walk<R: BufRead, T>(
    stream: &mut Stream<R>,
    index: &mut Index<T>,
    mut locate: impl FnMut(&mut Stream<R>, &[u8], Extent) -> io::Result<T>,
) -> Checked<()> {
    let mut block = Vec::new();
    let mut extended = ExtendedHeaders::default();
    loop {
        block.clear();
        let start = stream.position().next_multiple_of(BLOCK);
        stream.copy(Extent { start, size: BLOCK }, &mut block).map_err(unreadable)?;
        if block.iter().all(|byte| *byte == 0) {
            if extended.awaits_member() {
                return Err(invalid("it ends after a long name").into());
            }
            return check_end(stream);
        }
        if !is_header(&block) {
            return Err(invalid("it is no tar, or a header is corrupt").into());
        }
        let header = Header::from_byte_slice(&block);
        // A volume label leaves its size blank, so it must be named before the size is read.
        if let Some(extension) = gnu_extension(header.entry_type()) {
            return Err(unsupported(extension).into());
        }
        let stated_size = header.entry_size().map_err(|_| invalid("a header's size is corrupt"))?;
        if is_extended_header(header.entry_type()) {
            extended.read(header.entry_type(), &read_extended_header(stream, stated_size)?)?;
            continue;
        }
        let ExtendedHeaders { name, size, .. } = std::mem::take(&mut extended);
        let extent = next_extent(stream, size.unwrap_or(stated_size))?;
        let name = name.map_or_else(|| header.path_bytes(), Into::into);
        let kind = kind_of(header.entry_type(), &name)?;
        // A tool that ignores pax records, or the size of a folder, would look for the next header elsewhere.
        let has_two_sizes = extent.size != stated_size && extent.size < LARGEST_PLAIN_SIZE;
        if has_two_sizes || (kind != Kind::File && extent.size > 0) {
            return Err(ambiguous("a member has two sizes, or a folder or link has content").into());
        }
        let location = locate(stream, &name, extent).map_err(unreadable)?;
        index.add(&name, kind, location)?;
        stream.skip_to(extent.start + extent.size).map_err(unreadable)?;
    }
}

/// The next `size` bytes, if they lie within the limit on expansion.
fn next_extent(stream: &Stream<impl BufRead>, size: u64) -> Checked<Extent> {
    stream.expansion.check(stream.position().saturating_add(size)).map_err(past)?;
    Ok(Extent { start: stream.position(), size })
}

fn read_extended_header(stream: &mut Stream<impl BufRead>, size: u64) -> Checked<Vec<u8>> {
    let extent = next_extent(stream, size)?;
    if size > LARGEST_EXTENDED_HEADER {
        return Err(past(limits::PATH_BYTES).into());
    }
    let mut bytes = Vec::new();
    stream.copy(extent, &mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// A second empty block must follow the first, and after that only zeros may.
fn check_end(stream: &mut Stream<impl BufRead>) -> Checked<()> {
    let start = stream.position();
    loop {
        let chunk = stream.fill_buf().map_err(unreadable)?;
        if chunk.is_empty() {
            break;
        }
        if chunk.iter().any(|byte| *byte != 0) {
            return Err(ambiguous("it has data after its end").into());
        }
        let length = chunk.len();
        stream.consume(length);
        stream.expansion.check(stream.position()).map_err(past)?;
    }
    if stream.position() - start < BLOCK {
        return Err(invalid("it is cut short").into());
    }
    Ok(())
}

pub fn unreadable(error: io::Error) -> Finding {
    if let Some(limit) = codec::limit_of(&error) {
        return past(limit).help("Have it compressed again with a smaller window, or unpack it and verify the folder.");
    }
    // The xz decoder calls a chain of filters invalid data, and only its message shows that the archive is sound.
    if error.kind() == io::ErrorKind::Unsupported || error.to_string().contains("not supported") {
        return unsupported(format!("its compression uses a rare option ({error})"));
    }
    match error.kind() {
        io::ErrorKind::OutOfMemory => invalid("there is not enough memory to decompress it"),
        io::ErrorKind::UnexpectedEof => invalid("it is cut short, or has data after its end"),
        _ => invalid(format!("it is corrupt, or has data after its end ({error})")),
    }
}

fn kind_of(kind: EntryType, name: &[u8]) -> Checked<Kind> {
    Ok(match kind {
        EntryType::Directory => Kind::Folder,
        // Old tars mark a folder only by its name.
        EntryType::Regular | EntryType::Continuous if name.ends_with(b"/") => Kind::Folder,
        EntryType::Regular | EntryType::Continuous => Kind::File,
        EntryType::Symlink | EntryType::Link => Kind::Symlink,
        EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
        EntryType::GNUSparse => return Err(sparse_file().into()),
        _ => return Err(unsupported("it has a member of an unknown type").into()),
    })
}

/// Describes the kinds of member that only GNU tar knows how to unpack.
fn gnu_extension(kind: EntryType) -> Option<&'static str> {
    match kind.as_byte() {
        b'D' => Some("it is an incremental backup of GNU tar"),
        b'M' => Some("it is a later volume of a split tar"),
        b'V' => Some("it has a volume label of GNU tar"),
        _ => None,
    }
}

/// A tar that is not compressed, whose members can be read in any order.
struct PlainTar(Window);

pub fn open(whole: Window, allowance: &Allowance) -> Result<Opened, Vec<Finding>> {
    let mut index = Index::new(allowance);
    let mut stream =
        Stream::seekable(BufReader::with_capacity(128 * 1024, whole.clone()), limits::expansion(whole.end()));
    match walk(&mut stream, &mut index, |_, _, extent| Ok(extent)) {
        Ok(()) => index.finish(PlainTar(whole)),
        Err(error) => Err(index.abandon(*error)),
    }
}

impl MemberReader for PlainTar {
    type Location = Extent;

    fn read_each(&self, wanted: Vec<(usize, &Extent)>, jobs: usize, visit: &Visit<'_>) {
        let read_one = |(): &mut (), at: usize| {
            let Some((number, Extent { start, size })) = wanted.get(at) else { return };
            visit(*number, Ok(File { reader: &mut self.0.part(*start, *size), size: *size, hard_linked: false }));
        };
        parallel::for_each(wanted.len(), jobs, || (), read_one);
    }
}
