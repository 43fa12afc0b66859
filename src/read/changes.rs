//! Words the difference between a file and its listing, and says so if a tool rather than a person is to blame.

use super::{ExpectedFile, FileResult, Reader};
use crate::model::{Code, FINDINGS_BUDGET, Finding, quote};
use crate::source::Root;
use crate::util::digest::{Digest, Hasher};
use crate::util::text::{LFS_HELP, UTF8_BOM, is_lfs_pointer};

/// A changed file is only explained up to this size, since that means reading it once more.
const EXPLAINED_BYTES: u64 = 32 * 1024 * 1024;

pub fn size_mismatch(path: &str, listed: Option<u64>, found: u64) -> Option<Finding> {
    let listed = listed.filter(|listed| *listed != found)?;
    let message = format!("{} has changed: expected {listed} bytes, found {found}", quote(path));
    Some(Finding::new(Code::SizeMismatch, message).in_file(path))
}

pub fn digest_mismatch(path: &str, listed: &Digest, found: &[Digest], code: Code) -> Option<Finding> {
    if found.contains(listed) {
        return None;
    }
    let found = found.iter().find(|found| found.algorithm() == listed.algorithm()).map_or("none".into(), Digest::hex);
    let message =
        format!("{} has changed: expected {} {listed}, found {found}", quote(path), listed.algorithm().name());
    Some(Finding::new(code, message).in_file(path))
}

fn is_change(finding: &Finding) -> bool {
    matches!(finding.code, Code::HashMismatch | Code::SizeMismatch)
}

/// Reads the files that have changed once more, to see whether only their line ends differ. This affects the help
/// of their findings and nothing else.
pub fn explain_changes(reader: &Reader, root: &Root, files: &[ExpectedFile<'_>], results: &mut [FileResult]) {
    let (mut changed, mut their_results) = (Vec::new(), Vec::new());
    for (file, result) in files.iter().zip(results) {
        let is_small = result.file.as_ref().is_some_and(|file| file.size <= EXPLAINED_BYTES);
        if is_small && result.findings.iter().any(is_change) && changed.len() < FINDINGS_BUDGET {
            changed.push(file);
            their_results.push(result);
        }
    }
    let paths: Vec<_> = changed.iter().map(|file| &file.path).collect();
    let helps = reader.each(
        root,
        &paths,
        |_| Hasher::default(),
        |index, mut content| {
            let Some(listed) = changed.get(index).and_then(|file| file.digests.first()) else { return Ok(None) };
            let mut conversions = Conversions::new(listed);
            while let Some(chunk) = content.next_chunk() {
                conversions.feed(chunk);
            }
            Ok(conversions.help())
        },
    );
    for (result, help) in their_results.into_iter().zip(helps) {
        let Ok(Some(help)) = help else { continue };
        for finding in result.findings.iter_mut().filter(|finding| is_change(finding)) {
            finding.help = Some(help.as_str().into());
        }
    }
}

/// Hashes a file as editors and git might have found it before they converted it.
struct Conversions<'a> {
    listed: &'a Digest,
    /// With the line ends as they are, as LF and as CRLF: the file without a byte-order mark, and with one.
    variants: [[Hasher; 2]; 3],
    has_mark: Option<bool>,
    after_carriage_return: bool,
    is_lfs_pointer: bool,
}

impl<'a> Conversions<'a> {
    fn new(listed: &'a Digest) -> Self {
        let pair = || {
            let mut marked = Hasher::new([listed.algorithm()]);
            marked.update(UTF8_BOM);
            [Hasher::new([listed.algorithm()]), marked]
        };
        let variants = [pair(), pair(), pair()];
        Self { listed, variants, has_mark: None, after_carriage_return: false, is_lfs_pointer: false }
    }

    fn feed(&mut self, mut chunk: &[u8]) {
        if self.has_mark.is_none() {
            self.has_mark = Some(chunk.starts_with(UTF8_BOM));
            self.is_lfs_pointer = is_lfs_pointer(chunk);
            chunk = chunk.strip_prefix(UTF8_BOM).unwrap_or(chunk);
        }
        let (mut unix, mut windows) = (Vec::new(), Vec::new());
        for byte in chunk {
            // A carriage return that ends no line is content.
            if self.after_carriage_return && *byte != b'\n' {
                unix.push(b'\r');
                windows.push(b'\r');
            }
            self.after_carriage_return = *byte == b'\r';
            match byte {
                b'\r' => continue,
                b'\n' => windows.extend(b"\r\n"),
                _ => windows.push(*byte),
            }
            unix.push(*byte);
        }
        for (pair, bytes) in self.variants.iter_mut().zip([chunk, &unix, &windows]) {
            for hasher in pair {
                hasher.update(bytes);
            }
        }
    }

    fn help(self) -> Option<String> {
        if self.is_lfs_pointer {
            return Some(LFS_HELP.into());
        }
        let variant = self.variants.into_iter().flatten().position(|hasher| hasher.finish().contains(self.listed))?;
        let line_ends_differ = variant >= 2;
        let mark_differs = self.has_mark.is_some_and(|has_mark| has_mark) != (variant % 2 == 1);
        let cause = match (line_ends_differ, mark_differs) {
            (false, _) => "a byte-order mark",
            (true, false) => "its line ends (CRLF against LF)",
            (true, true) => "its line ends (CRLF against LF) and a byte-order mark",
        };
        Some(format!(
            "The file differs only in {cause}. Hashes cover the raw bytes: restore the file, and keep editors and git \
             (`* -text` in .gitattributes) from converting it."
        ))
    }
}
