//! The formats that a target can have. A new one is a module and a line in [`FORMATS`].

mod bagit;
pub mod bundle;
mod checksums;
pub mod elizaos;
mod files;
mod orcy;
pub mod probe;
mod riptide;

use crate::kinds::sniffer::{Markers, Sniffer};
use crate::model::{Code, Finding, Outcome};
use crate::pipeline::request::Request;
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
    /// What `claims` may ask of a file's outline.
    pub markers: Markers,
    /// If the file shows a target of this format, the name of its manifest.
    pub claims: for<'a> fn(&Candidate<'a>) -> Option<&'a str>,
    /// The folder below this one in which its tool leaves a target.
    pub nested_in: fn(&Root) -> Option<SafePath>,
    /// One pass over the target, from fresh reads.
    pub verify: fn(&Root, &SafePath, &Request) -> Outcome,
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
        markers: &[],
        claims: |_| None,
        nested_in: |_| None,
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
    pub sniffer: &'a Sniffer,
    pub head: &'a [u8],
    /// Whether the caller named this very file.
    pub is_target: bool,
}

impl Candidate<'_> {
    fn has_sibling(&self, name: &str) -> bool {
        SafePath::new(name).is_ok_and(|path| self.root.kind(&path).is_ok())
    }
}
