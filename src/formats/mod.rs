//! The formats that a target can have. A new one is a folder and a line in [`FORMATS`].
//!
//! A format describes: it parses its manifest, says which files that lists and what is signed, and checks its own
//! rules. `gather/` does the rest for all formats alike. A format never hashes or scans a listed file, reads the
//! policy, or decides whom to trust.

mod bagit;
pub mod bundle;
pub mod checksums;
pub mod elizaos;
mod inventory;
mod orcy;
mod probe;
mod repeats;
pub mod reports;
mod riptide;

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::TimeDelta;
use serde_json::{Map, Value};

pub use self::inventory::{
    CrossCheck, Inventory, Labels, ReadFiles, Signature, Signed, SignedFile, SignedItem, UnlistedFiles,
};
pub use self::probe::{Candidate, Probe, Purpose};
use crate::facts::entries::Regression;
use crate::kinds::sniffer::Markers;
use crate::kinds::{Context, CustomKind};
use crate::model::{Finding, Inspection, Ledger, Severity, Status};
use crate::read::{ExpectedFile, Input, Loader};
use crate::source::git::History;
use crate::source::{ReadError, SafePath};
use crate::util::time::Time;

/// A file belongs to the first format that detects it.
pub const FORMATS: &[&dyn Format] =
    &[&bundle::Bundle, &elizaos::Elizaos, &riptide::Riptide, &bagit::Bagit, &orcy::Orcy, &checksums::Checksums];

pub trait Format: Sync {
    /// The value of `--kind`, and of `format` in reports.
    fn name(&self) -> &'static str;

    /// How to describe it to someone whose target is of no known format.
    fn description(&self) -> &'static str;

    /// If the file shows a target of this format, the name of that target's manifest.
    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str>;

    /// Reads the manifest and the other control files. It gives nothing if they are too broken to go on, and has
    /// then reported why.
    fn load<'a>(
        &self,
        loader: &mut Loader<'_>,
        manifest: &SafePath,
        options: Options<'a>,
    ) -> Option<Box<dyn Loaded + 'a>>;

    /// The JSON keys that `detect` may ask about.
    fn markers(&self) -> Markers {
        &[]
    }

    /// Whether a file name, other than `*.json`, is worth looking into first.
    fn is_suggested_by(&self, _name: &str) -> bool {
        false
    }

    fn rank(&self) -> Rank {
        Rank::OwnsFolder
    }

    /// Whether it only gives digests, and does not say what its files are.
    fn is_only_a_list(&self) -> bool {
        false
    }

    /// Whether the file belongs to this format although it cannot be verified, as a signature whose manifest is gone.
    fn leftover(&self, _file: &Candidate<'_>) -> Option<Leftover> {
        None
    }

    /// The folder, below a project's own, in which the format's tool leaves a folder for each target.
    fn nest(&self) -> Option<SafePath> {
        None
    }

    /// Whether the format itself promises that its files hold no secret, and that a second pass gives the same
    /// result. For other formats, both are checked only when the caller asks.
    fn is_always_scanned_and_replayed(&self) -> bool {
        false
    }

    /// What is worse in a later target, if the format has its own idea of that. It is given the two records.
    fn regressions(&self, _before: &Value, _after: &Value) -> Option<Vec<Finding>> {
        None
    }
}

/// A target whose control files have been read.
pub trait Loaded: Sync {
    fn inventory(&self) -> Inventory<'_>;

    /// Parses one of the files for which the inventory asks that.
    fn inspect(
        &self,
        _file: &ExpectedFile<'_>,
        _input: &mut Input<'_>,
        _context: &Context<'_>,
    ) -> Result<Option<Inspection>, ReadError> {
        Ok(None)
    }

    /// The status that the manifest records for a file, if that is only what the readers of its time made of it.
    fn recorded_status(&self, _file: &ExpectedFile<'_>) -> Option<Status> {
        None
    }

    /// Checks the format's own rules against what was read, and writes them into the ledger.
    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck;

    /// The sections of the report that the replay hash covers, if the format defines that hash itself.
    fn hashed_sections(&self, _findings: &[Finding], _regressions: &[Regression]) -> Option<Map<String, Value>> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Leftover {
    /// What to say of the file, after its name.
    pub what: &'static str,
    /// An error if evidence is certainly missing. A warning is left out if there is a manifest beside the file.
    pub severity: Severity,
}

impl Leftover {
    pub fn of_manifest(severity: Severity) -> Self {
        Self { what: "belongs to a manifest that is not there", severity }
    }
}

/// Among the manifests of one folder, the first in this order is the folder's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Everything beneath the manifest belongs to it.
    OwnsFolder,
    /// A file that stands alone, and is often an entry of the manifest beside it.
    Document,
    /// A list of some of the files around it.
    List,
}

/// The few things that a format may know of the caller's options.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub now: Time,
    pub jobs: usize,
    pub custom_kinds: &'a [Arc<CustomKind>],
    pub repository: Option<&'a dyn History>,
    /// Whether the manifest only lies near what the caller named.
    pub is_neighbour: bool,
    /// The files and folders that are no part of loose reports.
    pub left_out: &'a BTreeSet<String>,
    /// The loose files that are only to be scanned for secrets.
    pub ignored: &'a BTreeSet<String>,
    /// Whether a rule of the caller judges the file with this path.
    pub is_document: &'a (dyn Fn(&str) -> bool + Sync),
    pub has_trusted_keys: bool,
    pub max_age: Option<TimeDelta>,
    pub elizaos: &'a elizaos::Demands,
}

pub fn named(name: &str) -> Option<&'static dyn Format> {
    FORMATS.iter().copied().find(|format| format.name() == name)
}
