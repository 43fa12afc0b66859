//! The files inside a package or a compressed file, as it streams by. This is only for the secret scan, so unlike the
//! sources it reads whatever it can, and says what it could not.

mod ar;
mod budget;
mod lookahead;
mod tar;
mod zip;

use std::io::{self, Read};

pub use self::budget::{Budget, Windows};
use self::lookahead::Lookahead;
pub use self::zip::find_start as find_zip;
pub use super::codec::past_limit;
use super::codec::{self, FileReader};
use super::detect::{self, Format};
use crate::util::limits::Limit;
use crate::util::text::from;

/// It is shown each byte of an archive once: as a member's, or as one of the archive's own.
pub trait Visitor {
    /// What a compressed file holds has no name. An error is that of `content`.
    fn member(&mut self, name: Option<&str>, content: &mut dyn Read) -> io::Result<()>;

    /// Headers, comments, padding, and whatever could not be understood.
    fn own_bytes(&mut self, bytes: &[u8]);
}

/// Why a part of a file was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Limit(Limit),
    Format(&'static str),
    Corrupt,
}

impl Unread {
    pub fn of(error: &io::Error) -> Self {
        codec::limit_of(error).map_or(Self::Corrupt, Self::Limit)
    }

    pub fn is_limit(self) -> bool {
        matches!(self, Self::Limit(_))
    }
}

impl From<io::Error> for Unread {
    fn from(error: io::Error) -> Self {
        Self::of(&error)
    }
}

impl std::fmt::Display for Unread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Limit(limit) => write!(f, "it {limit}"),
            Self::Format(what) => write!(f, "we do not read {what}"),
            Self::Corrupt => f.write_str("it is cut short or corrupt"),
        }
    }
}

/// The first failure of the two, unless the later one is a limit. That can refuse an export, so nothing may hide it.
fn worse(first: Result<(), Unread>, later: Result<(), Unread>) -> Result<(), Unread> {
    if later.is_err_and(Unread::is_limit) { later } else { first.and(later) }
}

/// Whether a file that begins so holds other files, even in a way that we cannot read.
pub fn is_packed(head: &[u8]) -> bool {
    Format::of(head).is_some() || detect::package_name(head).is_some() || script_length(head).is_some()
}

/// Whether it is an installer, or a package in a format that is used for nothing else.
pub fn is_package(head: &[u8]) -> bool {
    Format::of(head).is_none() && is_packed(head)
}

/// Whether it is one compressed stream, and not an archive of several files.
pub fn is_compressed(head: &[u8]) -> bool {
    matches!(Format::of(head), Some(Format::Compressed(_) | Format::OtherCompression(_)))
}

/// A program that unpacks itself, such as a Python zipapp or an installer, is a script with a zip or a gzip behind it.
fn script_length(head: &[u8]) -> Option<usize> {
    let script = head.starts_with(b"#!").then_some(head)?;
    let mut line_starts = memchr::memchr_iter(b'\n', script).map(|end| end + 1);
    line_starts.find(|start| [zip::MEMBER, b"\x1f\x8b\x08"].iter().any(|magic| from(script, *start).starts_with(magic)))
}

/// Opens a file one level deep, and reads it to its end. `input` begins with `head`, and must repeat its errors.
pub fn each_member(
    head: &[u8],
    input: &mut dyn Read,
    budget: &Budget<'_, '_>,
    visitor: &mut dyn Visitor,
) -> Result<(), Unread> {
    let mut input = Lookahead::new(input);
    let result = open(head, &mut input, budget, visitor);
    worse(result, input.pass_over(u64::MAX, visitor).map_err(Unread::from))
}

fn open(
    head: &[u8],
    input: &mut Lookahead<'_>,
    budget: &Budget<'_, '_>,
    visitor: &mut dyn Visitor,
) -> Result<(), Unread> {
    match Format::of(head) {
        Some(Format::Zip) => zip::each_member(input, budget, visitor),
        Some(Format::Tar) => tar::each_member(input, visitor),
        Some(Format::Compressed(codec)) => {
            let content = FileReader::new(input, codec)?;
            Ok(visitor.member(None, &mut budget.charge(content))?)
        }
        Some(Format::OtherArchive(name) | Format::OtherCompression(name)) => Err(Unread::Format(name)),
        None if head.starts_with(ar::SIGNATURE) => ar::each_member(input, visitor),
        None => {
            let unknown = Unread::Format(detect::package_name(head).unwrap_or("its format"));
            let script = script_length(head).ok_or(unknown)?;
            visitor.member(None, &mut input.take(script as u64))?;
            open(from(head, script), input, budget, visitor)
        }
    }
}

/// Shows a member that stands plainly in its archive.
fn plain_member(name: &[u8], size: u64, input: &mut Lookahead<'_>, visitor: &mut dyn Visitor) -> Result<(), Unread> {
    let mut content = input.take(size);
    visitor.member(Some(&String::from_utf8_lossy(name)), &mut content)?;
    if content.limit() == 0 { Ok(()) } else { Err(Unread::Corrupt) }
}
