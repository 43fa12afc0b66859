//! The formats that a target can have. A new one is a module and a line in [`FORMATS`].

pub mod bundle;

use crate::base::digest::Digest;
use crate::format::outline::Outline;
use crate::options::Options;
use crate::report::{Code, Finding, Outcome, Pinned};
use crate::rules::paths::Role;
use crate::schema::{Document, Quoting};
use crate::source::{Root, SafePath};

/// A file belongs to the first format that claims it.
pub const FORMATS: &[Format] = &[bundle::FORMAT];

pub struct Format {
    /// The value of `--kind`, and of `format` in reports.
    pub name: &'static str,
    pub looks_for: &'static str,
    /// In a folder, a manifest counts only where none of a lower rank does.
    pub rank: u8,
    /// Whether a second pass is the default.
    pub replays: bool,
    /// Whether a name, other than `*.json`, is worth looking into first.
    pub suggested_by: fn(&str) -> bool,
    /// If the file shows a target of this format, the name of its manifest.
    pub claims: for<'a> fn(&Candidate<'a>) -> Option<&'a str>,
    /// One pass over the target, from fresh reads.
    pub verify: fn(&Root, &SafePath, &Options) -> Outcome,
}

/// A file that may be a manifest.
pub struct Candidate<'a> {
    pub root: &'a Root,
    pub name: &'a str,
    pub outline: &'a Outline,
    pub head: &'a [u8],
}

impl Outcome {
    /// Reads a file that describes others, and pins it in the outcome.
    fn read_control(&mut self, root: &Root, path: &SafePath, role: &Role) -> Option<Vec<u8>> {
        let bytes = root.read(path).map_err(|fault| self.findings.push(role.refuse(path.as_str(), &fault))).ok()?;
        self.pin(path, &bytes);
        Some(bytes)
    }

    fn pin(&mut self, path: &SafePath, bytes: &[u8]) {
        self.control_files.push(Pinned {
            path: path.to_string(),
            sha256: Digest::sha256(bytes),
            bytes: bytes.len() as u64,
        });
    }

    fn read_json(&mut self, root: &Root, path: &SafePath, role: &Role, invalid: Code) -> Option<Document> {
        let bytes = self.read_control(root, path, role)?;
        self.accept(Document::parse(path.as_str(), bytes, Quoting::Masked, invalid))
    }

    /// The value, or nothing and the finding recorded.
    fn accept<T>(&mut self, result: Result<T, Box<Finding>>) -> Option<T> {
        result.map_err(|finding| self.findings.push(*finding)).ok()
    }
}
