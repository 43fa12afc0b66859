//! The formats that a target can have. A new one is a module and a line in [`FORMATS`].

mod bagit;
pub mod bundle;
mod checksums;
mod elizaos;
mod files;
mod orcy;
mod riptide;

use crate::base::digest::Digest;
use crate::format::outline::Outline;
use crate::options::Options;
use crate::report::{Code, Finding, Outcome, Pinned};
use crate::rules::paths::Role;
use crate::schema::{Document, Quoting};
use crate::source::{Root, SafePath};

/// A file belongs to the first format that claims it.
pub const FORMATS: &[Format] =
    &[bundle::FORMAT, elizaos::FORMAT, riptide::FORMAT, bagit::FORMAT, orcy::FORMAT, checksums::FORMAT];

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
    /// The flags that it answers itself. Any other that asks for a check fails, or is answered from its claims.
    pub flags: &'static [&'static str],
    /// Its own idea of what is worse in a later target, instead of entries that vanish or get worse.
    pub regressions: Option<fn(&Outcome, &Outcome) -> Vec<Finding>>,
}

impl Format {
    const DEFAULTS: Self = Self {
        name: "",
        looks_for: "",
        rank: 1,
        replays: false,
        suggested_by: |_| false,
        claims: |_| None,
        verify: |_, _, _| Outcome::of(vec![Finding::new(Code::FormatUnknown, "this format cannot be verified")]),
        flags: &[],
        regressions: None,
    };

    /// Whether everything beneath its manifest belongs to it.
    pub fn owns_folder(&self) -> bool {
        self.rank == Self::DEFAULTS.rank
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }
}

/// A file that may be a manifest.
pub struct Candidate<'a> {
    pub root: &'a Root,
    pub name: &'a str,
    pub outline: &'a Outline,
    pub head: &'a [u8],
    /// Whether the caller named this very file.
    pub is_target: bool,
}

impl Candidate<'_> {
    fn has_sibling(&self, name: &str) -> bool {
        SafePath::new(name).is_ok_and(|path| self.root.kind(&path).is_ok())
    }
}

impl Outcome {
    /// Reads a file that describes others, and pins it in the outcome.
    fn read_control(&mut self, root: &Root, path: &SafePath, role: &Role) -> Option<Vec<u8>> {
        let bytes = root.read(path).map_err(|fault| self.findings.push(role.refuse(path.as_str(), &fault))).ok()?;
        self.pin(path, &bytes);
        Some(bytes)
    }

    fn read_named(&mut self, root: &Root, name: &str, role: &Role) -> Option<Vec<u8>> {
        let path = self.accept(role.admit(name))?;
        self.read_control(root, &path, role)
    }

    /// Ends a pass over a format of others by giving it a replay hash.
    fn seal(mut self, options: &Options) -> Self {
        self.replay_hash = super::replay::hash_of_pins(&self);
        if !options.scan_secrets {
            self.not_checked.push("secrets (--scan-secrets)".into());
        }
        self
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
