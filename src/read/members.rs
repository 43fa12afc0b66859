//! The files in an archive, for finding reports among them. Nothing is scanned here, since the archive was
//! scanned whole when it was first read.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use super::{CHUNK, Content, Input, Reader, ScanMode};
use crate::source::File;
use crate::source::archive::contents::{self, Budget, Unread, Visitor, Windows};
use crate::util::digest::Hasher;

/// Is given a member's name and its bytes, and says whether the others are still wanted. What a compressed file holds has
/// no name.
pub type Visit<'a> = dyn FnMut(Option<&str>, &mut dyn Read, &Budget<'_, '_>) -> io::Result<bool> + 'a;

/// An installer or a package of a distribution is not opened. If `visit` parses, it waits for memory itself, and a thread may not wait twice.
pub fn each_member(content: &mut Content<'_>, is_parsed: bool, visit: &mut Visit<'_>) -> Result<(), Unread> {
    let (windows, is_done) = (Windows::new(content.turns().filter(|_| !is_parsed)), Cell::new(false));
    let budget = Budget::for_file_of(content.size(), &windows);
    let head = content.next_chunk().unwrap_or_default().to_vec();
    let mut input = Chunks { content, chunk: Cursor::new(head.clone()), is_done: &is_done };
    walk(&head, &mut input, &budget, &is_done, visit)
}

/// The same for a member that is an archive itself. `input` begins with `head`.
pub fn each_inner_member(
    head: &[u8],
    input: &mut dyn Read,
    budget: &Budget<'_, '_>,
    visit: &mut Visit<'_>,
) -> Result<(), Unread> {
    walk(head, input, budget, &Cell::new(false), visit)
}

fn walk(
    head: &[u8],
    input: &mut dyn Read,
    budget: &Budget<'_, '_>,
    is_done: &Cell<bool>,
    visit: &mut Visit<'_>,
) -> Result<(), Unread> {
    if contents::is_package(head) {
        return Ok(());
    }
    let mut members = Members { visit, budget, is_done, is_decompressed: false, inner: Ok(()) };
    let result = contents::each_member(head, input, budget, &mut members).and(members.inner);
    if is_done.get() { Ok(()) } else { result }
}

/// Hands the bytes of a member to a parser.
pub fn as_input<T>(reader: &Reader, path: &str, mut bytes: &[u8], parse: impl FnOnce(&mut Input<'_>) -> T) -> T {
    let file = File { size: bytes.len() as u64, reader: &mut bytes, hard_linked: false };
    parse(&mut Input::new(Content::new(path, file, Hasher::default(), reader, &|| false), ScanMode::Off))
}

struct Chunks<'a, 'c> {
    content: &'a mut Content<'c>,
    chunk: Cursor<Vec<u8>>,
    is_done: &'a Cell<bool>,
}

impl Read for Chunks<'_, '_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 && !self.is_done.get() {
            self.content.next_chunk().unwrap_or_default().clone_into(self.chunk.get_mut());
            self.chunk.set_position(0);
        }
        self.chunk.read(output)
    }
}

struct Members<'a, 'v, 'w> {
    visit: &'a mut Visit<'v>,
    budget: &'a Budget<'a, 'w>,
    is_done: &'a Cell<bool>,
    is_decompressed: bool,
    /// What became of the archive inside the compression.
    inner: Result<(), Unread>,
}

impl Visitor for Members<'_, '_, '_> {
    fn member(&mut self, name: Option<&str>, content: &mut dyn Read) -> io::Result<()> {
        let mut head = Vec::new();
        // A compressed tar is one level.
        if name.is_none() && !std::mem::replace(&mut self.is_decompressed, true) {
            content.take(CHUNK as u64).read_to_end(&mut head)?;
            if contents::is_packed(&head) {
                self.inner = contents::each_member(&head, &mut head.as_slice().chain(content), self.budget, self);
                return Ok(());
            }
        }
        if !self.is_done.get() {
            self.is_done.set(!(self.visit)(name, &mut head.as_slice().chain(&mut *content), self.budget)?);
        }
        io::copy(content, &mut io::sink()).map(drop)
    }

    fn own_bytes(&mut self, _: &[u8]) {}
}
