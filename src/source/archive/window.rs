//! A part of a file with a cursor of its own, so that threads can share one handle.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::time::SystemTime;

/// The size of a file, and when it was last written.
pub type Stamp = (u64, SystemTime);

/// Bytes that can be read at any offset. They are those of a file, except under the fuzzer.
pub trait ReadAt: Send + Sync {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    fn stamp(&self) -> Option<Stamp> {
        None
    }
}

impl ReadAt for std::fs::File {
    fn stamp(&self) -> Option<Stamp> {
        let metadata = self.metadata().ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    }

    #[cfg(unix)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(self, buffer, offset)
    }
}

#[derive(Clone)]
pub struct Window {
    file: Arc<dyn ReadAt>,
    at: u64,
    end: u64,
}

impl Window {
    pub fn new(file: Arc<dyn ReadAt>, end: u64) -> Self {
        Self { file, at: 0, end }
    }

    pub fn part(&self, start: u64, length: u64) -> Self {
        Self { file: self.file.clone(), at: start, end: start.saturating_add(length).min(self.end) }
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.file.stamp()
    }

    pub fn end(&self) -> u64 {
        self.end
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let (buffer, _) = buffer.split_at_mut(wanted);
        let length = self.file.read_at(buffer, self.at)?;
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => self.end.checked_add_signed(by),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}

/// A buffered window that keeps its buffer across short seeks, which the zip crate makes for every member.
pub struct Buffered(io::BufReader<Window>);

impl Buffered {
    pub fn new(window: Window) -> Self {
        Self(io::BufReader::with_capacity(4096, window))
    }
}

impl Read for Buffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let by = match to {
            SeekFrom::Start(at) => at.checked_signed_diff(self.0.stream_position()?),
            SeekFrom::Current(by) => Some(by),
            SeekFrom::End(_) => return self.0.seek(to),
        };
        self.0.seek_relative(by.ok_or(io::ErrorKind::InvalidInput)?)?;
        self.0.stream_position()
    }
}
