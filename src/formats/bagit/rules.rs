//! What RFC 8493 asks of a bag's tag files.

use std::collections::HashSet;

pub use super::listing::{Listing, Mention, completeness};
use super::parse::{self, Declaration, FETCH, INFO, is_payload};
use crate::model::{Code, Finding, Place, quote};
use crate::read::paths;
use crate::source::SafePath;
use crate::util::text::count;

/// What is known before any manifest is read.
pub struct Bag<'a> {
    pub declaration: Declaration,
    pub on_disk: HashSet<&'a str>,
}

/// What `Payload-Oxum` claims.
pub struct Oxum {
    line: usize,
    bytes: u64,
    files: usize,
}

impl Bag<'_> {
    /// A path of a tag manifest, or else of the payload. The finding has no place yet.
    pub fn admit(&self, written: &str, of_tags: bool) -> Result<SafePath, Box<Finding>> {
        // bagit-python encodes line breaks also in bags of version 0.97.
        let encoded = !self.declaration.is_rfc() && written.contains("%0") && !self.on_disk.contains(written);
        let path =
            paths::ENTRY.admit(encoded.then(|| parse::decode_line_breaks(written)).as_deref().unwrap_or(written))?;
        if is_payload(path.as_str()) != of_tags {
            return Ok(path);
        }
        let side = if of_tags { "in" } else { "not in" };
        Err(incomplete(format!("{} is {side} data/, and may not be listed here", quote(written))).into())
    }

    pub fn check_fetch_list(&self, text: &str, payload: &Listing<'_>) -> Vec<Finding> {
        let fault = |line| {
            let (number, written): (usize, String) = match line {
                Ok(line) => line,
                Err(malformed) => return Some(Finding::bad_line(Code::BagTagFileInvalid, FETCH, malformed)),
            };
            let finding = match self.admit(&written, false) {
                Ok(path) if payload.files.contains_key(&path) => return None,
                Ok(path) => incomplete(format!("{} is to be fetched, but no manifest lists it", quote(path.as_str()))),
                Err(finding) => *finding,
            };
            Some(finding.at(Place::line(FETCH, number)))
        };
        self.declaration.fetched(text).filter_map(fault).collect()
    }

    pub fn read_info(&self, text: &str, findings: &mut Vec<Finding>) -> Option<Oxum> {
        let mut claim = None;
        for line in self.declaration.info(text) {
            let read = line.and_then(|(line, label, value)| match label.eq_ignore_ascii_case("Payload-Oxum") {
                true if claim.is_some() => Err((line, "Payload-Oxum is given twice")),
                true => parse::oxum(value)
                    .map(|(bytes, files)| claim = Some(Oxum { line, bytes, files }))
                    .ok_or((line, "expected `Payload-Oxum: BYTES.FILES`")),
                false => Ok(()),
            });
            findings.extend(read.err().map(|malformed| Finding::bad_line(Code::BagTagFileInvalid, INFO, malformed)));
        }
        claim
    }
}

impl Oxum {
    pub fn check(self, bytes: u64, files: usize) -> Option<Finding> {
        ((bytes, files) != (self.bytes, self.files)).then(|| {
            let (claimed, found) = (count(self.files, "file"), count(files, "file"));
            let message = format!("expected {} bytes in {claimed}, found {bytes} listed bytes and {found}", self.bytes);
            Finding::new(Code::BagOxumMismatch, message).at(Place::line(INFO, self.line))
        })
    }
}

pub fn incomplete(message: impl Into<String>) -> Finding {
    Finding::new(Code::BagManifestIncomplete, message)
}
