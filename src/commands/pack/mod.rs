//! A tar whose bytes depend on nothing but its files' names and content.

pub mod silos;

use std::io::{self, Write};

use tar::{EntryType, Header};

use super::verified_files::{Piece, StreamError, Streamed, VerifiedFiles};

const BLOCK: u64 = 512;

pub struct Pack(pub VerifiedFiles);

impl Streamed for Pack {
    fn write(&self, out: &mut dyn Write) -> Result<(), StreamError> {
        let mut started = None;
        let result = self.0.each_piece(|piece| match piece {
            Piece::Start(file) => {
                started = Some(file.size);
                header(out, file.path.as_str().as_bytes(), EntryType::Regular, file.size)
            }
            Piece::Bytes(bytes) => out.write_all(bytes),
            Piece::End(file) => pad(out, file.size),
        });
        if result.is_err() && started == Some(0) {
            // tar forgives a missing end marker, so even an empty file must leave a member cut short.
            header(out, b"changed-while-packing", EntryType::Regular, BLOCK)?;
        }
        result?;
        Ok(out.write_all(&[0; 2 * BLOCK as usize])?)
    }
}

fn member(out: &mut dyn Write, name: &[u8], kind: EntryType, bytes: &[u8]) -> io::Result<()> {
    header(out, name, kind, bytes.len() as u64)?;
    out.write_all(bytes)?;
    pad(out, bytes.len() as u64)
}

fn header(out: &mut dyn Write, name: &[u8], kind: EntryType, size: u64) -> io::Result<()> {
    let mut header = Header::new_gnu();
    let field = &mut header.as_old_mut().name;
    if name.len() > field.len() {
        member(out, b"././@LongLink", EntryType::GNULongName, &[name, b"\0"].concat())?;
    }
    for (slot, byte) in field.iter_mut().zip(name) {
        *slot = *byte;
    }
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header.set_cksum();
    out.write_all(header.as_bytes())
}

fn pad(out: &mut dyn Write, size: u64) -> io::Result<()> {
    out.write_all(&vec![0; (size.next_multiple_of(BLOCK) - size) as usize])
}
