//! Reads the bytes of a zip's members.

use std::io::{self, Read};

use flate2::{Crc, Decompress, FlushDecompress, Status};

use crate::source::archive::members::MemberReader;
use crate::source::archive::window::Window;
use crate::source::{File, Visit};
use crate::util::parallel;
use crate::util::text::upto;

/// What the directory says of a member's bytes.
#[derive(Default)]
pub struct Location {
    pub start: u64,
    pub stored_size: u64,
    pub size: u64,
    pub crc: u32,
    pub deflated: bool,
}

pub struct Zip(pub Window);

impl MemberReader for Zip {
    type Location = Location;

    fn read_each(&self, wanted: Vec<(usize, &Location)>, jobs: usize, visit: &Visit<'_>) {
        parallel::for_each(
            wanted.len(),
            jobs,
            || (Decompress::new(false), vec![0; 64 * 1024]),
            |(inflater, input), at| {
                let Some((number, location)) = wanted.get(at) else { return };
                inflater.reset(false);
                let mut reader = Unpacked {
                    location,
                    stored: self.0.part(location.start, location.stored_size),
                    inflater,
                    input,
                    unused: 0..0,
                    crc: Crc::new(),
                    ended: false,
                };
                visit(*number, Ok(File { reader: &mut reader, size: location.size, hard_linked: false }));
            },
        );
    }
}

/// One member's bytes. The inflater and its buffer are the thread's, since making them costs more than a small file does.
struct Unpacked<'a> {
    location: &'a Location,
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
                _ if self.ended && self.inflater.total_in() != self.location.stored_size => {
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
        let length = if self.location.deflated && self.location.stored_size > 0 {
            self.inflate(buffer)?
        } else {
            self.stored.read(buffer)?
        };
        self.crc.update(upto(buffer, length));
        if length == 0 && self.crc.sum() != self.location.crc {
            return Err(io::Error::other("the zip is corrupt: this member does not have its CRC"));
        }
        Ok(length)
    }
}
