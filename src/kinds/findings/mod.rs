//! `findings`: the scanners' own formats. A new one is a file that says where its fields lie, and a line in [`KIND`].

mod collector;
mod empty_list;

pub use self::collector::{Collector, Found, Level, MAX_ALIASES, Package};
use super::{EvidenceKind, Reader};
use crate::model::BundleVersion;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "findings",
    since: BundleVersion::V1_4,
    reader: Reader::Dialects(&[
        // Findings about packages.

        // Findings about code.
        empty_list::DIALECT,
    ]),
    ..super::file::KIND
};
