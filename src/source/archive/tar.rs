//! Tar. The tar crate reads the fields of a header; the walk is ours, since it must bound long names
//! and refuse what tools read differently.

use std::io::{self, BufRead, BufReader, Read};

use tar::{EntryType, Header, PaxExtensions};

use super::index::{Bodies, Index};
use super::window::Window;
use super::{Opened, ambiguous, invalid, past};
use crate::model::Finding;
use crate::source::{File, Kind, Visit};
use crate::util::limits::Limit;
use crate::util::text::{from, upto};
use crate::util::{limits, parallel};

const BLOCK: u64 = 512;
/// Room for a long name and for extended attributes.
const LARGEST_EXTENSION: u64 = 1024 * 1024;
/// Below this, a header's own field can hold a size.
const LARGEST_PLAIN_SIZE: u64 = 8 << 30;

#[derive(Clone, Copy)]
pub struct Extent {
    pub start: u64,
    pub size: u64,
}

/// A tar that is read front to back.
pub struct Stream<R> {
    reader: R,
    at: u64,
    expansion: Limit,
}

type Walked<T> = Result<T, Box<Finding>>;

pub fn is_header(block: &[u8]) -> bool {
    let Some(block) = block.first_chunk::<512>() else { return false };
    let sum = |value: fn(u8) -> i64| {
        upto(block, 148).iter().chain(b"        ").chain(from(block, 156)).map(|byte| value(*byte)).sum::<i64>()
    };
    let stated = Header::from_byte_slice(block).cksum().map(i64::from);
    // Old tars summed signed bytes.
    stated.is_ok_and(|stated| stated == sum(i64::from) || stated == sum(|byte| (byte as i8).into()))
}

impl<R: BufRead> Stream<R> {
    pub fn new(reader: R, expansion: Limit) -> Self {
        Self { reader, at: 0, expansion }
    }

    /// Shows each stretch of bytes up to `end` to `look`.
    fn advance(&mut self, end: u64, mut look: impl FnMut(&[u8])) -> io::Result<()> {
        while self.at < end {
            let chunk = upto(self.reader.fill_buf()?, (end - self.at).try_into().unwrap_or(usize::MAX));
            let length = Some(chunk.len()).filter(|length| *length > 0).ok_or(io::ErrorKind::UnexpectedEof)?;
            look(chunk);
            self.reader.consume(length);
            self.at += length as u64;
        }
        Ok(())
    }

    pub fn skip_to(&mut self, start: u64) -> io::Result<()> {
        self.advance(start, |_| {})
    }

    /// Appends the bytes of an extent that lies ahead.
    pub fn copy(&mut self, extent: Extent, to: &mut Vec<u8>) -> io::Result<()> {
        self.skip_to(extent.start)?;
        self.advance(extent.start + extent.size, |chunk| to.extend_from_slice(chunk))
    }

    /// Adds every member to the index. `body` may copy a file's bytes.
    pub fn walk<T>(
        &mut self,
        index: &mut Index<T>,
        mut body: impl FnMut(&mut Self, &[u8], Extent) -> io::Result<T>,
    ) -> Walked<()> {
        let (mut block, mut extension) = (Vec::new(), Extension::default());
        loop {
            block.clear();
            self.copy(Extent { start: self.at.next_multiple_of(BLOCK), size: BLOCK }, &mut block).map_err(broken)?;
            if block.iter().all(|byte| *byte == 0) {
                return if extension.seen.is_empty() {
                    self.end()
                } else {
                    Err(invalid("it ends after a long name").into())
                };
            }
            let header = is_header(&block)
                .then(|| Header::from_byte_slice(&block))
                .ok_or_else(|| invalid("it is no tar, or a header is corrupt"))?;
            let (kind, stated) =
                (header.entry_type(), header.entry_size().map_err(|_| invalid("a header's size is corrupt"))?);
            let is_extension = kind.is_gnu_longname()
                || kind.is_gnu_longlink()
                || kind.is_pax_local_extensions()
                || kind.is_pax_global_extensions();
            let extent = Extent { start: self.at, size: extension.size.filter(|_| !is_extension).unwrap_or(stated) };
            self.expansion.check(extent.start.saturating_add(extent.size)).map_err(past)?;
            if is_extension {
                let mut bytes = Vec::new();
                (stated <= LARGEST_EXTENSION).then_some(()).ok_or_else(|| past(limits::PATH_BYTES))?;
                self.copy(extent, &mut bytes).map_err(broken)?;
                extension.read(kind, &bytes)?;
                continue;
            }
            let name = std::mem::take(&mut extension).name.map_or_else(|| header.path_bytes(), Into::into);
            let kind = kind_of(kind, &name)?;
            if (extent.size != stated && extent.size < LARGEST_PLAIN_SIZE) || (kind != Kind::File && extent.size > 0) {
                return Err(ambiguous("a member has two sizes, or a folder or link has content").into());
            }
            let body = body(self, &name, extent).map_err(broken)?;
            index.add(&name, kind, body)?;
            self.skip_to(extent.start + extent.size).map_err(broken)?;
        }
    }

    /// Only zeros may follow the first empty block.
    fn end(&mut self) -> Walked<()> {
        let marker = self.at;
        while let chunk @ [_, ..] = self.reader.fill_buf().map_err(broken)? {
            if chunk.iter().any(|byte| *byte != 0) {
                return Err(ambiguous("it has data after its end").into());
            }
            let length = chunk.len();
            self.reader.consume(length);
            self.at += length as u64;
            self.expansion.check(self.at).map_err(past)?;
        }
        if self.at - marker < BLOCK { Err(invalid("it is cut short").into()) } else { Ok(()) }
    }
}

impl<R: BufRead> Read for Stream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.at += length as u64;
        Ok(length)
    }
}

fn broken(error: io::Error) -> Finding {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => invalid("it is cut short, or has data after its end"),
        _ => invalid(format!("it is corrupt, or has data after its end ({error})")),
    }
}

fn kind_of(kind: EntryType, name: &[u8]) -> Walked<Kind> {
    Ok(match kind {
        EntryType::Directory => Kind::Folder,
        EntryType::Regular | EntryType::Continuous => {
            if name.ends_with(b"/") {
                Kind::Folder
            } else {
                Kind::File
            }
        }
        EntryType::Symlink | EntryType::Link => Kind::Symlink,
        EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
        _ => return Err(invalid("it has a sparse file, or a member of an unknown type").into()),
    })
}

/// What the headers before a member say of it.
#[derive(Default)]
struct Extension {
    seen: Vec<EntryType>,
    name: Option<Vec<u8>>,
    size: Option<u64>,
}

impl Extension {
    fn read(&mut self, kind: EntryType, bytes: &[u8]) -> Walked<()> {
        let twice = || Box::new(ambiguous("a member has two extended headers, names or sizes"));
        let global = kind.is_pax_global_extensions();
        if self.seen.contains(&kind) {
            return Err(twice());
        }
        self.seen.extend((!global).then_some(kind));
        if kind.is_gnu_longname() {
            return self
                .name
                .replace(bytes.strip_suffix(b"\0").unwrap_or(bytes).to_vec())
                .map_or(Ok(()), |_| Err(twice()));
        }
        for record in PaxExtensions::new(if kind.is_gnu_longlink() { &[] } else { bytes }) {
            let record = record.map_err(|_| invalid("an extended header is corrupt"))?;
            let repeated = match record.key_bytes() {
                b"path" => self.name.replace(record.value_bytes().to_vec()).is_some() || global,
                b"size" => {
                    self.size
                        .replace(record.value().ok().and_then(|size| size.parse().ok()).ok_or_else(twice)?)
                        .is_some()
                        || global
                }
                key if key.starts_with(b"GNU.sparse") => return Err(invalid("it has a sparse file").into()),
                _ => false,
            };
            if repeated {
                return Err(twice());
            }
        }
        Ok(())
    }
}

/// A tar that is not compressed, whose members can be read in any order.
struct Plain(Window);

pub fn open(whole: Window) -> Result<Opened, Vec<Finding>> {
    let mut index = Index::new();
    let mut stream = Stream::new(BufReader::with_capacity(128 * 1024, whole.clone()), limits::expansion(whole.end()));
    match stream.walk(&mut index, |_, _, extent| Ok(extent)) {
        Ok(()) => index.finish(Plain(whole)),
        Err(fault) => Err(index.abandon(*fault)),
    }
}

impl Bodies for Plain {
    type Body = Extent;

    fn read_each(&self, wanted: Vec<(usize, &Extent)>, jobs: usize, visit: &Visit<'_>) {
        parallel::for_each(
            wanted.len(),
            jobs,
            || (),
            |(), at| {
                let Some((number, Extent { start, size })) = wanted.get(at) else { return };
                visit(*number, Ok(File { reader: &mut self.0.part(*start, *size), size: *size, hard_linked: false }));
            },
        );
    }
}
