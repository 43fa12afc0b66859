//! A file's size and digests against those that were listed.

use crate::model::{Code, Finding, quote};
use crate::util::digest::{Digest, Hasher};
use crate::util::text::{LFS_HELP, UTF8_BOM, is_lfs_pointer};

pub fn size(path: &str, listed: Option<u64>, found: u64) -> Option<Finding> {
    let listed = listed.filter(|listed| *listed != found)?;
    let message = format!("{} has changed: expected {listed} bytes, found {found}", quote(path));
    Some(Finding::new(Code::SizeMismatch, message).in_file(path))
}

pub fn digest(path: &str, listed: &Digest, found: &[Digest], code: Code) -> Option<Finding> {
    if found.contains(listed) {
        return None;
    }
    let found = found.iter().find(|found| found.algorithm() == listed.algorithm()).map(Digest::hex).unwrap_or_default();
    let message =
        format!("{} has changed: expected {} {listed}, found {found}", quote(path), listed.algorithm().name());
    Some(Finding::new(code, message).in_file(path))
}

/// Works out whether a tool, rather than a person, changed a file. The file fails either way.
pub struct Conversion<'a> {
    listed: &'a Digest,
    /// For line ends as they are, LF and CRLF: the file without a byte-order mark, and with one.
    variants: [[Hasher; 2]; 3],
    had_mark: Option<bool>,
    pending_return: bool,
    lfs_pointer: bool,
}

impl<'a> Conversion<'a> {
    pub fn new(listed: &'a Digest) -> Self {
        let pair = || {
            let mut marked = Hasher::new([listed.algorithm()]);
            marked.update(UTF8_BOM);
            [Hasher::new([listed.algorithm()]), marked]
        };
        Self { listed, variants: [pair(), pair(), pair()], had_mark: None, pending_return: false, lfs_pointer: false }
    }

    pub fn feed(&mut self, mut chunk: &[u8]) {
        if self.had_mark.is_none() {
            self.had_mark = Some(chunk.starts_with(UTF8_BOM));
            self.lfs_pointer = is_lfs_pointer(chunk);
            chunk = chunk.strip_prefix(UTF8_BOM).unwrap_or(chunk);
        }
        let (mut unix, mut windows) = (Vec::new(), Vec::new());
        for byte in chunk {
            if std::mem::replace(&mut self.pending_return, *byte == b'\r') && *byte != b'\n' {
                unix.push(b'\r');
                windows.push(b'\r');
            }
            match byte {
                b'\r' => continue,
                b'\n' => windows.extend(b"\r\n"),
                _ => windows.push(*byte),
            }
            unix.push(*byte);
        }
        for (pair, bytes) in self.variants.iter_mut().zip([chunk, &unix, &windows]) {
            pair.iter_mut().for_each(|hasher| hasher.update(bytes));
        }
    }

    pub fn help(self) -> Option<String> {
        if self.lfs_pointer {
            return Some(LFS_HELP.into());
        }
        let variant = self.variants.into_iter().flatten().position(|hasher| hasher.finish().contains(self.listed))?;
        let mark_differs = (variant % 2 == 1) != self.had_mark.unwrap_or_default();
        let cause = match (variant / 2, mark_differs) {
            (0, _) => "a byte-order mark",
            (_, false) => "its line ends (CRLF against LF)",
            (_, true) => "its line ends (CRLF against LF) and a byte-order mark",
        };
        Some(format!(
            "The file differs only in {cause}. Hashes cover the raw bytes: restore the file, and keep editors and git (`* -text` in .gitattributes) from converting it."
        ))
    }
}
